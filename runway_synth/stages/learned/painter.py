"""Runs a model from `runway-synth train` over samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import torch

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.labels.objects import ObjectLabel
from runway_synth.labels.sample import Sample
from runway_synth.models.backbone import as_images, as_tensor
from runway_synth.models.denoiser import Denoiser
from runway_synth.models.devices import device_for
from runway_synth.models.generators import network_for, with_noise
from runway_synth.models.guides import guide
from runway_synth.models.saving import load_weights
from runway_synth.models.translator import Translator
from runway_synth.recipe.model_runs import Compute
from runway_synth.stages.learned.stage import ModelSettings
from runway_synth.stages.stage import noise_seed

SMALLEST_RUNWAY_PX = 12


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
    def __call__(self, samples: Sequence[Sample], attempts: Sequence[int]) -> list[Sample]:
        network, mode, device = self._network, self.model["mode"], device_for(self.compute.device)
        seeds = [noise_seed(self.seed, b, n) for b, n in zip(samples, attempts, strict=True)]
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
        for sample, planes, seed in zip(samples, as_images(output), seeds, strict=True):
            stage = {
                "name": self.model["kind"],
                "mode": mode,
                "revision": self.model["revision"],
                "seed": seed,
            }
            stage["labels"] = {"joint": "generated", "unconditional": None}.get(mode, "kept")
            made = sample.through(
                stage | sample.model_inputs, picture=np.ascontiguousarray(planes[..., :3])
            )
            painted.append(_with_generated_mask(made, planes[..., 3]) if mode == "joint" else made)
        return painted
