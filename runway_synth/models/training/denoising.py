"""A small diffusion model from scratch, on squares cut around runways."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn import functional
from tqdm.auto import tqdm

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Row
from runway_synth.labels.sample import Sample
from runway_synth.models.backbone import as_images, as_tensor
from runway_synth.models.denoiser import TIMESTEPS, Denoiser
from runway_synth.models.guides import GUIDE_CHANNELS, chip, guide
from runway_synth.models.training.crops import grid_of
from runway_synth.models.training.loop import TrainingTask

CHIPS = 3000  # Few rows are cut several times.


class DenoisingTask(TrainingTask):
    network: Denoiser

    def __init__(self, samples: Sequence[Sample], description: Row, settings: Row) -> None:
        self.network, self.description, self._settings = (
            Denoiser(description, GUIDE_CHANNELS),
            description,
            settings,
        )
        self.optimisers = [torch.optim.AdamW(self.network.parameters(), settings["learning_rate"])]
        laps, planes = min(max(CHIPS // len(samples), 1), 8), []
        for number in tqdm(range(len(samples)), "cutting chips", unit="row", leave=False):
            sample = samples[number]
            for lap in range(laps):
                square, _ = chip(
                    sample, settings["size"], RandomStream(settings["seed"], sample.id, lap)
                )
                guides = [] if description["mode"] == "unconditional" else [guide(square)]
                planes.append((np.concatenate([square.image, *guides], axis=2), sample.columns))
        self._planes, self._rows = (
            np.stack([plane for plane, _ in planes]),
            [row for _, row in planes],
        )

    def _batch(
        self, numbers: Array, device: torch.device
    ) -> tuple[torch.Tensor, torch.Tensor | None, list[Row]]:
        planes = as_tensor(self._planes[numbers], device)
        guides = planes[:, 3:] if self.description["mode"] == "masks" else None
        return (
            planes[:, : self.network.channels],
            guides,
            [self._rows[number] for number in numbers],
        )

    def losses(self, rng: np.random.Generator, device: torch.device) -> Iterator[torch.Tensor]:
        clean, guides, rows = self._batch(
            rng.integers(len(self._rows), size=int(self._settings["batch_size"])), device
        )
        noise, times = (
            torch.randn_like(clean),
            torch.randint(TIMESTEPS, (len(clean),), device=device),
        )
        schedule = self.network.schedule
        found = self.network(schedule.add_noise(clean, noise, times), times, guides, rows)
        errors = (found - schedule.get_velocity(clean, noise, times)).square()
        if guides is not None:
            # The runway's edges matter most, and are a small part of the picture.
            errors = errors * (2 + 1.5 * functional.max_pool2d(guides[:, :1], 5, 1, 2))
        yield errors.mean()

    def sheet(self, device: torch.device) -> Array:
        """Samples, above the masks that they were given or that came with them."""
        _, guides, rows = self._batch(
            np.random.default_rng(0).integers(len(self._rows), size=8), device
        )
        planes = self.network.sample(range(8), 20, guides, rows)
        masks = planes[:, 3:] if guides is None else guides[:, :1]
        shown = [planes[:, :3], *[masks.repeat(1, 3, 1, 1)] * masks.shape[1]]
        return grid_of(as_images(torch.cat(shown)), 8)
