"""The task of the line labeller's paint finder."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from torch.nn import functional

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import Marking
from runway_synth.labels.sample import Sample
from runway_synth.models.backbone import Backbone, as_images, as_tensor
from runway_synth.models.paint_finder import (
    COLOURS,
    ROUGH_WIDTH_PX,
    WORTH_JUDGING,
    PaintFinder,
    at_most_width,
    nearby_likelihood,
    point_inputs,
)
from runway_synth.models.training.crops import grid_of, relit
from runway_synth.models.training.loop import TrainingTask

CROP_WH = 320, 128  # In the small copy of a frame.
POINTS = 2048  # Pixels of each crop that are judged at full size.
_YELLOW = (
    Marking.TAXIWAY_LINE,
    Marking.TAXIWAY_EDGE,
    Marking.HOLDING_POSITION,
    Marking.CHEVRON,
    Marking.YELLOW_PAINT,
)
MARKINGS = {"yellow": _YELLOW, "white": tuple(m for m in Marking if m and m not in _YELLOW)}


def _crop(sample: Sample, rng: np.random.Generator) -> tuple[Array, Array]:
    """A window, mostly with paint in it, and its paint of each colour from 0 to 255."""
    image, ids = sample.image, np.asarray(sample.marking_mask)
    size = np.array(sample.size_wh)
    window = np.multiply(CROP_WH, size[0] / ROUGH_WIDTH_PX * 2 ** rng.uniform(-0.25, 0.25))
    window = window.astype(int).clip(1, size)
    corner = rng.uniform(0, 1, 2) * (size - window)
    if len(places := np.argwhere(ids[::4, ::4])) and rng.random() < 0.85:
        corner = 4 * rng.choice(places)[::-1] - rng.uniform(0.1, 0.9, 2) * window
    left, top = corner.clip(0, size - window).astype(int)
    part = np.s_[top : top + window[1], left : left + window[0]]
    tables = (np.isin(range(256), MARKINGS[colour]) * np.uint8(255) for colour in COLOURS)
    planes = relit(image[part], rng), cv2.merge([cv2.LUT(ids[part], table) for table in tables])
    if rng.random() < 0.5:
        planes = cv2.flip(planes[0], 1), cv2.flip(planes[1], 1)
    return at_most_width(planes[0], size[0]), at_most_width(planes[1], size[0])


def _small(planes: Sequence[Array], device: torch.device) -> torch.Tensor:
    copies = [cv2.resize(plane, CROP_WH, interpolation=cv2.INTER_AREA) for plane in planes]
    return as_tensor(np.stack(copies), device)


def _doubtful_pixels(logits: torch.Tensor, size_wh: Sequence[int]) -> torch.Tensor:
    """(POINTS, 2) pixels of a crop, drawn by how unsure its rough logits are."""
    shares = nearby_likelihood(logits).flatten()
    doubt = (shares * (1 - shares) + 0.02).sqrt() * (shares > WORTH_JUDGING) + 1e-4
    cells = torch.multinomial(doubt, POINTS, replacement=True)
    places = torch.stack([cells % CROP_WH[0], cells // CROP_WH[0]], 1)
    places = (places + torch.rand(POINTS, 2).to(doubt)) / doubt.new_tensor(CROP_WH)
    size = doubt.new_tensor(size_wh)
    return (places * size).minimum(size - 1).long()


def _rough_loss(logits: torch.Tensor, paint: torch.Tensor) -> torch.Tensor:
    """Mostly cross-entropy, since Dice leaves no doubt, and only doubtful pixels are judged."""
    shares, over = logits.sigmoid(), (0, 2, 3)
    overlap = (2 * (shares * paint).sum(over) + 4) / ((shares**2 + paint**2).sum(over) + 4)
    return 20 * functional.binary_cross_entropy_with_logits(logits, paint) + (1 - overlap).mean()


class PaintTask(TrainingTask):
    network: PaintFinder

    def __init__(self, backbone: Backbone, samples: Sequence[Sample], settings: Row) -> None:
        self.network, self._samples = PaintFinder(backbone), samples
        self._batch_size = int(settings["batch_size"])
        self.description = {"kind": "paint", "backbone": backbone.shape, "point_head": True}
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        self.optimisers = [torch.optim.AdamW(weights, settings["learning_rate"], fused=True)]

    def _crops(self, rng: np.random.Generator) -> list[tuple[Array, Array]]:
        numbers = rng.integers(len(self._samples), size=self._batch_size)
        return [_crop(self._samples[number], rng) for number in numbers.tolist()]

    def losses(self, rng: np.random.Generator, device: torch.device) -> Iterator[torch.Tensor]:
        images, paints = zip(*self._crops(rng), strict=True)
        features, logits = self.network(_small(images, device))
        inputs, truths = [], []
        for image, paint, own, rough in zip(images, paints, features, logits, strict=True):
            pixels = _doubtful_pixels(rough, image.shape[1::-1])
            inputs.append(point_inputs(as_tensor(image[None], device)[0], own, rough, pixels))
            truths.append(torch.from_numpy(paint).to(device)[*pixels.flip(1).T] / 255)
        judged = self.network.judged(torch.cat(inputs))
        point_loss = functional.binary_cross_entropy_with_logits(judged, torch.cat(truths))
        yield _rough_loss(logits, (_small(paints, device) + 1) / 2) + 4 * point_loss

    def sheet(self, device: torch.device) -> Array:
        pictures = _small([image for image, _ in self._crops(np.random.default_rng(0))[:4]], device)
        found = self.network(pictures)[1].sigmoid()[:, [0, 0, 1]] * 2 - 1
        return grid_of(as_images(torch.cat([pictures, found])), len(pictures))
