"""The courses of the detector and the classifier."""

import copy
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from torch.nn import functional

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.geometry.polygons import rasterise
from runway_synth.labels.sample import Sample
from runway_synth.models import detector as planes
from runway_synth.models.backbone import Backbone, as_tensor, pretrained
from runway_synth.models.box_classifier import BoxClassifier
from runway_synth.models.classifier import Classifier, classifier_input
from runway_synth.models.corner_finder import CROP_PX as FINDER_PX
from runway_synth.models.corner_finder import CornerFinder
from runway_synth.models.detector import LARGEST_PX, MASK_STRIDE, STRIDE, Detector
from runway_synth.models.locating import Located
from runway_synth.models.training.box_classifying import fit_box_classifier
from runway_synth.models.training.corners import LEAST_PX, corner_example, corner_loss
from runway_synth.models.training.crops import cut, labels_of, relit, window_around
from runway_synth.models.training.loop import TrainingTask

CROP_PX, BATCH = 192, 16
CORNER_CROPS = 2  # Of one runway in each picture of a batch.
CELLS = CROP_PX // STRIDE
# A target is a cell, its weight, and its object: class, offset, size, corners, scale, looseness.
_CELL, _WEIGHT, _CLASS = np.s_[:3], 3, 4
_OFFSET, _SIZE, _CORNERS, _SCALE, _LOOSE = np.s_[5:7], np.s_[7:9], np.s_[9:17], 17, 18
Sources = Sequence[Sequence[Sample]]


def is_imported(sample: Sample) -> bool:
    """Whether people, and not the renderer, made its labels."""
    return any(stage["name"] == "import" for stage in sample.provenance.get("stages", ()))


def _optimiser(network: torch.nn.Module, rate: float) -> torch.optim.Optimizer:
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    return torch.optim.AdamW(weights, rate, fused=True)


def _draw_sources(sources: Sources, rng: np.random.Generator) -> list[int]:
    """By the root of their sizes: a few real rows are neither drowned out nor learnt by heart."""
    shares = np.sqrt([len(source) for source in sources]).cumsum()
    places = (np.arange(BATCH) + rng.random()) / BATCH * shares[-1]
    return list(shares.searchsorted(places).tolist())


def mask_loss(logits: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    """Cross-entropy and Dice, over the planes that aren't NaN."""
    known, masks = masks.isfinite(), masks.nan_to_num()
    shares = logits.sigmoid() * known
    overlap = (2 * (shares * masks).sum((2, 3)) + 4) / ((shares + masks).sum((2, 3)) + 4)
    errors = functional.binary_cross_entropy_with_logits(logits, masks, known.float())
    return 4 * errors + 4 * ((1 - overlap) * (masks.amax((2, 3)) > 0)).mean()


class DetectorTask(TrainingTask):
    network: Detector

    def __init__(
        self,
        backbone: Backbone,
        sources: Sources,
        classes: Sequence[str],
        embedding: Located | None = None,
    ) -> None:
        self._sources, self._classes = sources, list(classes)
        labels = [
            (s, label) for source in sources for s in source for label in labels_of(s, classes)
        ]
        masks = any(label.polygons for _, label in labels)
        corners = any(sample.corners_of(label) is not None for sample, label in labels)
        finder = CornerFinder(copy.deepcopy(backbone)) if corners else None
        classifier = BoxClassifier(pretrained(embedding), len(classes)) if embedding else None
        self.network = Detector(backbone, classes, masks, corners, box_classifier=classifier)
        self.optimisers = [_optimiser(self.network, 1.2e-3)]
        self.optimisers += [_optimiser(finder, 2e-3)] if finder else []
        self.network.corner_finder = finder
        self.description = self.network.description

    def finish(self, steps: int, rng: np.random.Generator) -> None:
        if classifier := self.network.box_classifier:
            fit_box_classifier(classifier, self._sources, self._classes, steps, rng)

    def _corner_examples(
        self, sample: Sample, image: Array, rng: np.random.Generator
    ) -> list[tuple[torch.Tensor, torch.Tensor]]:
        runways = [
            (label.bbox, corners)
            for label in labels_of(sample, self._classes)
            if (corners := sample.corners_of(label)) is not None and max(label.bbox[2:]) >= LEAST_PX
        ]
        # Rendered rows list the target first.
        chosen = runways[rng.integers(len(runways)) * (rng.random() < 0.3)] if runways else None
        return [corner_example(image, *chosen, rng) for _ in range(CORNER_CROPS)] if chosen else []

    def _example(
        self, sample: Sample, image: Array, rng: np.random.Generator
    ) -> tuple[Array, Array, Array, list[Array]]:
        """A crop, its heat, its masks (NaN if unknown), and targets for the cells near centres."""
        labels = labels_of(sample, self._classes)
        side = (
            CROP_PX
            * max(1, max(image.shape) / planes.WORKING_SIDE_PX)
            * 2 ** rng.uniform(-0.6, 0.5)
        )
        aim = labels[rng.integers(len(labels))].bbox if labels and rng.random() < 0.8 else None
        if aim and max(aim[2:]) * CROP_PX / side > LARGEST_PX:
            side = max(aim[2:]) * CROP_PX / rng.uniform(planes.LEAST_PX, LARGEST_PX)
        elif not aim:
            side = min(side * rng.choice((1, 1, 2, 4)), *image.shape[:2])
        left, top, side = window = window_around(aim, side, image.shape[1::-1], rng)
        scale, flip = CROP_PX / side, rng.random() < 0.5

        def placed(points: Array) -> Array:
            points = (points - (left, top)) * scale
            return points * (-1, 1) + (CROP_PX, 0) if flip else points

        heat, targets = np.zeros((CELLS, CELLS), np.float32), []
        middles = np.indices((CELLS, CELLS))[::-1].transpose(1, 2, 0) + 0.5
        for label in labels:
            size = np.array(label.bbox[2:]) * scale
            centre = placed(np.add(label.bbox[:2], np.divide(label.bbox[2:], 2)))
            if size.max() > 1.15 * LARGEST_PX or not ((centre >= 0) & (centre < CROP_PX)).all():
                continue
            offsets = centre / STRIDE - middles
            bell = np.exp(-0.5 * np.square(offsets / np.maximum(size / STRIDE / 6, 0.6)).sum(2))
            bell /= bell.max()
            cells = np.argwhere((bell > 0.3) & (bell > heat))
            heat = np.maximum(heat, bell)
            corners = sample.corners_of(label)
            shape = (
                np.full((4, 2), np.nan) if corners is None else (placed(corners) - centre) / size
            )
            shape = shape[[1, 0, 3, 2]] if flip else shape
            own = np.r_[
                size,
                np.where(np.abs(shape) < 0.75, shape, np.nan).ravel(),
                scale,
                is_imported(sample) and not label.polygons,
            ]
            number, total = (
                self.network.head_label(str(label.class_among(self._classes))),
                bell[*cells.T].sum(),
            )
            targets += [
                np.r_[cell, bell[*cell] / total, number, offsets[*cell], own] for cell in cells
            ]
        masks = np.full((2, CROP_PX // MASK_STRIDE, CROP_PX // MASK_STRIDE), np.nan, np.float32)
        if self.network.masks and all(label.polygons for label in labels):
            for plane in (0, 1):
                polygons = (
                    placed(p)
                    for o in labels
                    if (o.category != RUNWAY) == plane
                    for p in o.polygons or ()
                )
                fine = rasterise(polygons, (CROP_PX, CROP_PX)).astype(np.float32)
                masks[plane] = cv2.resize(fine, masks.shape[1:], interpolation=cv2.INTER_AREA)
        crop = relit(cut(image, window, CROP_PX), rng)
        return crop[:, ::-1] if flip else crop, heat, masks, targets

    def _object_loss(self, output: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        examples, rows, columns = targets[:, _CELL].long().T
        found, size = output[examples, :, rows, columns], targets[:, _SIZE]
        exact = found[:, planes.LOG_SIZE].clamp(max=6).exp() * STRIDE
        drawn = self.network.loosened(exact, targets[:, _SCALE, None])
        sizes = torch.where(targets[:, _LOOSE, None] > 0, drawn, exact)
        known = targets[:, _CORNERS].isfinite()
        errors = (
            (found[:, planes.OFFSET] - targets[:, _OFFSET]).abs().sum(1)
            + 2 * (sizes / size.clamp(min=1)).log().abs().sum(1)
            + ((found[:, planes.CORNERS] - targets[:, _CORNERS].nan_to_num()).abs() * known).sum(1)
            + functional.cross_entropy(
                found[:, planes.CLASSES], targets[:, _CLASS].long(), reduction="none"
            )
        )
        return (errors * targets[:, _WEIGHT]).sum()

    def losses(self, rng: np.random.Generator, device: torch.device) -> Iterator[torch.Tensor]:
        sources = (self._sources[number] for number in _draw_sources(self._sources, rng))
        samples = (source[int(rng.integers(len(source)))] for source in sources)
        decoded = [(sample, sample.image) for sample in samples]
        yield self._detection_loss([self._example(*pair, rng) for pair in decoded], device)
        if finder := self.network.corner_finder:
            examples = [e for pair in decoded for e in self._corner_examples(*pair, rng)]
            # A batch without a runway still takes its step, as the other ranks do.
            blank = torch.zeros(3, FINDER_PX, FINDER_PX), torch.full((4, 2), torch.nan)
            batch = (
                torch.stack(part).to(device) for part in zip(*examples or [blank], strict=True)
            )
            yield corner_loss(finder, *batch)

    def _detection_loss(
        self, examples: list[tuple[Array, Array, Array, list[Array]]], device: torch.device
    ) -> torch.Tensor:
        crops, heats, masks, cells = zip(*examples, strict=True)
        targets = np.reshape(
            [np.r_[n, t] for n, own in enumerate(cells) for t in own], (-1, _LOOSE + 1)
        )
        heat, mask, target = (
            torch.tensor(np.array(a), dtype=torch.float32, device=device)
            for a in (heats, masks, targets)
        )
        output, mask_logits = self.network(as_tensor(np.stack(crops), device))
        # CornerNet's focal loss, which forgives a peak beside the true one.
        logits, centres = output[:, planes.HEAT], (heat == 1).float()
        surprise = functional.binary_cross_entropy_with_logits(logits, centres, reduction="none")
        focus = (centres - logits.sigmoid()) ** 2 * (centres + (1 - heat) ** 4)
        loss = ((surprise * focus).sum() + self._object_loss(output, target)) / centres.sum().clamp(
            min=1
        )
        return loss if mask_logits is None else loss + mask_loss(mask_logits, mask)


class ClassifierTask(TrainingTask):
    network: Classifier

    def __init__(self, backbone: Backbone, sources: Sources, column: str, crop: str) -> None:
        values = sorted({sample.columns[column] for source in sources for sample in source})
        self.network = Classifier(backbone, column, values, crop)
        self.optimisers, self.description = (
            [_optimiser(self.network, 6e-4)],
            self.network.description,
        )
        self._sources = sources
        self._inputs: dict[tuple[int, int], Array] = {}

    def _example(self, source: int, rng: np.random.Generator) -> tuple[Array, int]:
        number, network = int(rng.integers(len(self._sources[source]))), self.network
        sample = self._sources[source][number]
        if (source, number) not in self._inputs:
            self._inputs[source, number] = classifier_input(sample.image, network.crop)
        image = self._inputs[source, number]
        size = np.array(image.shape[1::-1])
        zoom = rng.uniform(1, 1.3, 2)
        affine = np.c_[np.diag(zoom), -rng.uniform(0, 1, 2) * (1, 0.3) * (zoom - 1) * size]
        image = cv2.warpAffine(image[:, :: rng.choice((-1, 1))], affine, size.tolist())
        # Brightness and colour are what several columns are about.
        return relit(image, rng, 0.4), network.values.index(sample.columns[network.column])

    def losses(self, rng: np.random.Generator, device: torch.device) -> Iterator[torch.Tensor]:
        images, numbers = zip(
            *(self._example(n, rng) for n in _draw_sources(self._sources, rng)), strict=True
        )
        logits = self.network(as_tensor(np.stack(images), device))
        yield functional.cross_entropy(
            logits, torch.tensor(numbers, device=device), label_smoothing=0.02
        )
