"""Fits the box classifier: logistic regression on the features of crops around labelled objects."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional
from tqdm.auto import tqdm

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import AIRCRAFT_KINDS, CATEGORIES, DEBRIS, RUNWAY
from runway_synth.geometry.polygons import box_overlaps
from runway_synth.labels.objects import ObjectLabel
from runway_synth.labels.sample import Sample
from runway_synth.models.backbone import as_tensor
from runway_synth.models.box_classifier import CROP_PX, BoxClassifier, squares_around
from runway_synth.models.corner_finder import crops_of
from runway_synth.models.locating import Located, locate
from runway_synth.models.training.crops import labels_of, relit

BATCH, MOST_CROPS = 32, 20_000
CROPS_PER_STEP = 8  # So that it takes about a quarter as long as the detector.
EMPTY_SHARE = 0.08
WEIGHT_DECAY = 0.01
Box = tuple[Sample, tuple[float, ...], int]  # A bbox in a row, and the number of its class.


def embedding_for(classes: Sequence[str], name: str) -> Located | None:
    """The network under the box classifier, if these classes need one."""
    finer = set(classes) - {*CATEGORIES[: DEBRIS + 1], *AIRCRAFT_KINDS}
    return locate(name, "embedding") if len(finer) > 1 and name != "none" else None


def _things(sample: Sample, classes: list[str]) -> list[ObjectLabel]:
    return [label for label in labels_of(sample, classes) if label.category != RUNWAY]


def _boxes(sources: Sequence[Sequence[Sample]], classes: list[str]) -> tuple[list[Box], Array]:
    """With chances that are equal for each class, and go by the root of each source's size."""
    boxes, weights = [], []
    for source in sources:
        for sample in source:
            for label in _things(sample, classes):
                boxes.append((sample, label.bbox, classes.index(str(label.class_among(classes)))))
                weights.append(len(source) ** -0.5)
    numbers = np.array([number for *_, number in boxes], int)
    chances = weights / np.bincount(numbers, weights)[numbers]
    return boxes, chances / chances.sum()


def _beside(box: Box, classes: list[str], rng: np.random.Generator) -> Box:
    """An empty box elsewhere in the same row. If that place is taken, the given one."""
    sample, bbox, _ = box
    size = np.multiply(bbox[2:], rng.uniform(0.3, 1))
    moved = (*(rng.random(2) * (sample.size_wh - size)), *size)
    things = [label.bbox for label in _things(sample, classes)]
    taken = box_overlaps(np.array([moved]), np.reshape(things, (-1, 4))).any()
    return box if taken else (sample, moved, len(classes))


def _crop(box: Box, rng: np.random.Generator) -> torch.Tensor:
    """Framed as roughly as a detector would, and mirrored or turned by right angles."""
    sample, (left, top, width, height), _ = box
    ends = np.add(
        (left, top, left + width, top + height), rng.normal(0, 0.04 * max(width, height), 4)
    )
    window = squares_around(torch.tensor(ends[None], dtype=torch.float32))
    image = as_tensor(relit(sample.image, rng)[None], torch.device("cpu"))
    crop = crops_of(image, window, CROP_PX)[0].rot90(int(rng.integers(4)), (1, 2))
    return crop.flip(2) if rng.random() < 0.5 else crop


def _regress(head: torch.nn.Linear, features: torch.Tensor, numbers: torch.Tensor) -> None:
    mean, deviation = features.mean(0), features.std(0) + 1e-6
    standard = (features - mean) / deviation
    weights = torch.zeros_like(head.weight, requires_grad=True)
    biases = torch.zeros_like(head.bias, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, biases], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = functional.cross_entropy(standard @ weights.T + biases, numbers)
        value = value + WEIGHT_DECAY * weights.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    head.weight.data = weights.detach() / deviation
    head.bias.data = biases.detach() - head.weight @ mean


def fit_box_classifier(
    classifier: BoxClassifier,
    sources: Sequence[Sequence[Sample]],
    classes: list[str],
    steps: int,
    rng: np.random.Generator,
) -> None:
    (boxes, chances), device = _boxes(sources, classes), classifier.head.weight.device
    if not boxes:
        return
    features, numbers = [], []
    starts = range(0, min(steps * CROPS_PER_STEP, MOST_CROPS), BATCH)
    for _ in tqdm(starts, "learning classes", unit="batch", leave=False):
        drawn = [boxes[n] for n in rng.choice(len(boxes), BATCH, p=chances)]
        drawn = [_beside(b, classes, rng) if rng.random() < EMPTY_SHARE else b for b in drawn]
        features.append(classifier.features(torch.stack([_crop(b, rng) for b in drawn]).to(device)))
        numbers += [number for *_, number in drawn]
    _regress(classifier.head, torch.cat(features), torch.tensor(numbers, device=device))
