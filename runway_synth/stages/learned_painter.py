"""Runs a model from `runway-synth train` over briefs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import torch

from runway_synth.jit import Array
from runway_synth.networks.denoiser import Denoiser, seeded_noise
from runway_synth.networks.devices import device_for
from runway_synth.networks.saving import load_weights
from runway_synth.networks.translator import Translator
from runway_synth.networks.trunk import as_images, as_tensor
from runway_synth.recipe_stages import Compute, ModelSettings
from runway_synth.schema import ObjectLabel, Row, Sample
from runway_synth.stages.learned import GUIDE_CHANNELS, guide
from runway_synth.stages.painting import Brief
from runway_synth.vocabulary import RUNWAY

SMALLEST_RUNWAY_PX = 12


def network_for(model: Row) -> Denoiser | Translator:
    if model["kind"] == "ddpm":
        return Denoiser(model, GUIDE_CHANNELS)
    paired = model["mode"] == "masks"
    return Translator(GUIDE_CHANNELS + 1 if paired else 3, model["width"], 8 if paired else 3)


def with_noise(guides: torch.Tensor, seeds: Sequence[int]) -> torch.Tensor:
    """A mask is flat inside, and a translator can make no texture out of nothing."""
    return torch.cat([guides, seeded_noise((1, *guides.shape[2:]), seeds).to(guides)], 1)


def _with_generated_mask(sample: Sample, levels: Array) -> Sample:
    count, pieces, boxes, _ = cv2.connectedComponentsWithStats((levels > 127).view(np.uint8))
    large = [n for n in range(1, count) if boxes[n, cv2.CC_STAT_AREA] >= SMALLEST_RUNWAY_PX]
    labels = [ObjectLabel.from_mask(RUNWAY, pieces == number) for number in large]
    return replace(
        sample, mask=np.isin(pieces, large).view(np.uint8), objects=list(filter(None, labels))
    )


@dataclass
class LearnedPainter:
    settings: ModelSettings
    model: Row
    compute: Compute
    seed: int

    @cached_property
    def _network(self) -> Denoiser | Translator:
        network = network_for(self.model)
        load_weights(network, self.settings.path)
        return network.to(device_for(self.compute.device), memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.no_grad()
    def __call__(self, briefs: Sequence[Brief], attempts: Sequence[int]) -> list[Sample]:
        network, mode, device = self._network, self.model["mode"], device_for(self.compute.device)
        samples = [brief.sample for brief in briefs]
        seeds = [b.noise_seed(self.seed, n) for b, n in zip(briefs, attempts, strict=True)]
        guides = as_tensor(np.stack(list(map(guide, samples))), device) if mode == "masks" else None
        if isinstance(network, Denoiser):
            output = network.sample(
                seeds, self.settings.steps, guides, [s.columns for s in samples]
            )
        elif guides is None:
            output = network(as_tensor(np.stack([sample.image for sample in samples]), device))
        else:
            output = network(with_noise(guides, seeds))
        painted = []
        for brief, planes, seed in zip(briefs, as_images(output), seeds, strict=True):
            stage = {
                "name": self.model["kind"],
                "mode": mode,
                "revision": self.model["revision"],
                "seed": seed,
            }
            stage["labels"] = {"joint": "generated", "unconditional": None}.get(mode, "kept")
            sample = brief.sample.through(
                stage | brief.inputs, picture=np.ascontiguousarray(planes[..., :3])
            )
            painted.append(
                _with_generated_mask(sample, planes[..., 3]) if mode == "joint" else sample
            )
        return painted
