"""CycleGAN between two sets of pictures, or from masks to pictures where they come in pairs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from runway_synth.core.types import Array, Row
from runway_synth.labels.sample import Sample
from runway_synth.models.backbone import as_images, as_tensor
from runway_synth.models.generators import network_for, with_noise
from runway_synth.models.guides import GUIDE_CHANNELS, guide
from runway_synth.models.saving import save_weights
from runway_synth.models.training.crops import cut, grid_of, labels_of, window_around
from runway_synth.models.training.loop import TrainingTask
from runway_synth.models.translator import Critic

CYCLE_WEIGHT, STRUCTURE_WEIGHT, PAIRED_WEIGHT = 10, 1.5, 20


def structure_loss(before: torch.Tensor, after: torch.Tensor) -> torch.Tensor:
    """Zero if every edge stays where it is, however its colours and contrast change."""

    def edges(batch: torch.Tensor) -> torch.Tensor:
        grey = batch.mean(1, keepdim=True)
        return torch.cat([grey.diff(dim=2)[..., 1:], grey.diff(dim=3)[..., 1:, :]], 1)

    def local(values: torch.Tensor) -> torch.Tensor:
        return functional.avg_pool2d(values.sum(1, keepdim=True), 8, ceil_mode=True) + 1e-4

    first, second = edges(before), edges(after)
    return 1 - (local(first * second) / (local(first**2) * local(second**2)).sqrt()).mean()


def _least_squares(verdicts: torch.Tensor, wanted: float) -> torch.Tensor:
    return (verdicts - wanted).square().mean()


class TranslationTask(TrainingTask):
    def __init__(
        self,
        ours: Sequence[Sample],
        theirs: Sequence[Sample] | None,
        description: Row,
        settings: Row,
    ) -> None:
        self._ours, self._theirs, self._settings, self.description = (
            ours,
            theirs,
            settings,
            description,
        )
        width, count = description["width"], 1 if theirs is None else 2
        self._painters = torch.nn.ModuleList(network_for(description) for _ in range(count))
        self._critics = torch.nn.ModuleList(
            Critic(3 + GUIDE_CHANNELS * (theirs is None), width) for _ in range(count)
        )
        self.network = torch.nn.ModuleList([self._painters, self._critics])
        self.optimisers = [
            torch.optim.Adam(part.parameters(), settings["learning_rate"], (0.5, 0.999))
            for part in self.network
        ]

    def _crops(
        self,
        samples: Sequence[Sample],
        rng: np.random.Generator,
        device: torch.device,
        side_px: int = 0,
    ) -> torch.Tensor:
        """At their own scale, half of them around a runway. Guides follow as further channels."""
        crops, side_px = [], side_px or self._settings["size"]
        for number in rng.integers(len(samples), size=int(self._settings["batch_size"])):
            sample = samples[number]
            runways = (
                labels_of(sample, ["runway"])
                if rng.random() < (0.85 if self._theirs is None else 0.5)
                else []
            )
            window = window_around(
                runways[0].bbox if runways else None,
                min(side_px, *sample.size_wh),
                sample.size_wh,
                rng,
            )
            planes = [sample.image] if self._theirs else [sample.image, guide(sample)]
            crops.append(np.concatenate([cut(plane, window, side_px) for plane in planes], axis=2))
        return as_tensor(np.stack(crops), device)

    def _from_masks(self, pairs: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
        return torch.as_tensor(
            self._painters[0](
                with_noise(pairs[:, 3:], rng.integers(2**31, size=len(pairs)).tolist())
            )
        )

    def losses(self, rng: np.random.Generator, device: torch.device) -> Iterator[torch.Tensor]:
        ours = self._crops(self._ours, rng, device)
        if self._theirs is None:
            painted = self._from_masks(ours, rng)
            reals, fakes = [ours], [torch.cat([painted, ours[:, 3:]], 1)]
            loss = PAIRED_WEIGHT * functional.l1_loss(painted, ours[:, :3])
        else:
            theirs, (forth, back) = self._crops(self._theirs, rng, device), self._painters
            reals, fakes = [theirs, ours], [forth(ours), back(theirs)]
            loss = CYCLE_WEIGHT * (
                functional.l1_loss(back(fakes[0]), ours)
                + functional.l1_loss(forth(fakes[1]), theirs)
            )
            loss = loss + STRUCTURE_WEIGHT * (
                structure_loss(ours, fakes[0]) + structure_loss(theirs, fakes[1])
            )
        self._critics.requires_grad_(False)
        yield loss + sum(
            _least_squares(critic(fake), 1)
            for critic, fake in zip(self._critics, fakes, strict=True)
        )
        self._critics.requires_grad_(True)
        verdicts = (
            critic(torch.cat([real, fake.detach()])).chunk(2)
            for critic, real, fake in zip(self._critics, reals, fakes, strict=True)
        )
        yield torch.stack(
            [_least_squares(real, 1) + _least_squares(fake, 0) for real, fake in verdicts]
        ).sum()

    def sheet(self, device: torch.device) -> Array:
        """Inputs above their translations."""
        rng = np.random.default_rng(0)
        crops = self._crops(self._ours, rng, device, 2 * self._settings["size"])[:6]
        shown = (
            (crops, self._painters[0](crops))
            if self._theirs
            else (crops[:, 3:6], self._from_masks(crops, rng))
        )
        return grid_of(as_images(torch.cat(shown)), len(crops))

    def save(self, folder: Path) -> None:
        save_weights(self._painters[0], folder)
