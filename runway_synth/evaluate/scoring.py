"""Scores predictions under any weighting of the test rows, which is all that a bootstrap needs."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np
from pycocotools import mask as coco_mask
from tqdm.auto import tqdm

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import AIRCRAFT_KINDS, CATEGORIES
from runway_synth.evaluate.intervals import ratio
from runway_synth.evaluate.precision import THRESHOLDS, Precision, matched
from runway_synth.formats.run_lengths import rle_of
from runway_synth.geometry.corners import misordered
from runway_synth.geometry.polygons import box_overlaps
from runway_synth.labels.objects import ObjectLabel
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import CONFIDENT, Detection
from runway_synth.models.training.crops import labels_of

_ANY_OVERLAP = np.array([1e-12])
# The columns of a row's tallies.
LABELLED, CLAIMED, HITS, BOX_IOU, MASK_IOU, CORNER_PX, CORNERS, QUADS, MISORDERED, CORNER_SHARE = (
    range(10)
)


class Scores(Protocol):
    headline: str
    errors: Array  # How badly each row went.

    def __call__(self, weights: Array) -> dict[str, Array]:
        """Each metric when rows count as often as (draws, rows) says; NaN where undefined."""


def _mean_of_known(values: Array) -> Array:
    return ratio(np.nansum(values, 0), np.isfinite(values).sum(0))


@cache
def _place_among(class_name: str, classes: tuple[str, ...]) -> int | None:
    """Among the classes that are scored, so that a Bolt also counts as debris."""
    if class_name in classes:
        return classes.index(class_name)
    name = "aircraft" if class_name in AIRCRAFT_KINDS else class_name
    coarser = name in CATEGORIES and ObjectLabel(CATEGORIES.index(name), (), 0).class_among(classes)
    return classes.index(coarser) if coarser else None


def _corner_tallies(sample: Sample, label: ObjectLabel, found: Array, tallies: Array) -> None:
    if (corners := sample.corners_of(label)) is None:
        return
    errors_px = np.hypot(*(found - corners).T)
    errors_px = errors_px[((corners >= 0) & (corners <= sample.size_wh)).all(1)]
    tallies[[CORNER_PX, CORNERS]] += np.nansum(errors_px), np.isfinite(errors_px).sum()
    tallies[CORNER_SHARE] += min(np.nansum(errors_px) / sum(label.bbox[2:]), 1)
    if np.isfinite([found, corners]).all():
        tallies[[QUADS, MISORDERED]] += 1, misordered(found, corners)


class _MatchedRow:
    """One row's detections, the surest first, and how they overlap the labels of their class."""

    def __init__(
        self, sample: Sample, found: list[Detection], classes: tuple[str, ...], masks: bool
    ) -> None:
        found, labels = sorted(found, key=lambda d: -d.confidence), labels_of(sample, classes)
        wanted = np.array([classes.index(label.class_among(classes)) for label in labels], int)
        self.labelled = np.bincount(wanted, minlength=len(classes))
        self.classes = np.array([_place_among(d.class_name, classes) for d in found], int)
        self.scores = np.array([d.confidence for d in found], float)
        alike = self.classes[:, None] == wanted
        boxes = alike * box_overlaps(*(np.array([t.bbox for t in own]) for own in (found, labels)))
        self.hits = {"bbox": matched(boxes, THRESHOLDS) >= 0}
        pixels = np.zeros(alike.shape)
        if masks:
            if alike.any():
                truth = [rle_of(label.polygons or [], sample.size_wh) for label in labels]
                pixels = alike * coco_mask.iou([d.rle for d in found], truth, [0] * len(truth))
            self.hits["segm"] = matched(pixels, THRESHOLDS) >= 0

        matches = matched(boxes[self.scores >= CONFIDENT], _ANY_OVERLAP)[:, 0]
        (paired,) = np.nonzero(matches >= 0)
        overlaps = boxes[paired, matches[paired]]
        hit = paired[overlaps >= 0.5].tolist()
        self.tallies = tallies = np.zeros(10)
        tallies[:BOX_IOU] = len(labels), len(matches), len(hit)
        tallies[BOX_IOU], tallies[MASK_IOU] = overlaps.sum(), pixels[paired, matches[paired]].sum()
        for number in hit:
            if (corners := found[number].corners) is not None:
                _corner_tallies(sample, labels[matches[number]], corners, tallies)


def _precision(rows: list[_MatchedRow], kind: str) -> Precision:
    return Precision(
        np.repeat(np.arange(len(rows)), [len(row.scores) for row in rows]),
        np.concatenate([row.classes for row in rows]),
        np.concatenate([row.scores for row in rows]),
        np.concatenate([row.hits[kind] for row in rows]),
        np.array([row.labelled for row in rows]),
    )


class DetectionScores:
    headline = "ap50"

    def __init__(
        self,
        samples: Sequence[Sample],
        detections: Sequence[list[Detection]],
        classes: Sequence[str],
    ) -> None:
        classes = tuple(classes)
        detections = [
            [d for d in own if _place_among(d.class_name, classes) is not None]
            for own in detections
        ]
        masks = (
            any(detections)
            and all(d.rle for own in detections for d in own)
            and all(label.polygons for sample in samples for label in labels_of(sample, classes))
        )
        progress = tqdm(samples, "scoring", unit="row", leave=False)
        rows = [
            _MatchedRow(sample, own, classes, masks)
            for sample, own in zip(progress, detections, strict=True)
        ]
        self._tallies = np.array([row.tallies for row in rows])
        self._boxes = _precision(rows, "bbox")
        self._masks = _precision(rows, "segm") if masks else None
        self.errors = self._tallies[:, [LABELLED, CLAIMED]].sum(1) - 2 * self._tallies[:, BOX_IOU]
        self.errors += self._tallies[:, [MISORDERED, CORNER_SHARE]].sum(1)

    def __call__(self, weights: Array) -> dict[str, Array]:
        used = np.flatnonzero(weights.any(0))
        weights = weights.T[used]
        sums, boxes = self._tallies[used].T @ weights, _mean_of_known(self._boxes(used, weights))
        metrics = {
            "ap50": boxes[0],
            "ap": boxes.mean(0),
            "f1": ratio(2 * sums[HITS], sums[LABELLED] + sums[CLAIMED]),
            "box_iou": ratio(sums[BOX_IOU], sums[LABELLED]),
        }
        if self._masks:
            masks = _mean_of_known(self._masks(used, weights))
            metrics |= {
                "mask_ap50": masks[0],
                "mask_ap": masks.mean(0),
                "mask_iou": ratio(sums[MASK_IOU], sums[LABELLED]),
            }
        if self._tallies[:, CORNERS].any():
            metrics["corner_error_px"] = ratio(sums[CORNER_PX], sums[CORNERS])
            metrics["misordered_share"] = ratio(sums[MISORDERED], sums[QUADS])
        return metrics


class ClassScores:
    headline = "accuracy"

    def __init__(self, truth: Sequence[str], answers: Sequence[tuple[str, float]]) -> None:
        given, confidences = (np.array(column) for column in zip(*answers, strict=True))
        values = np.union1d(truth, given)
        self._is, self._said = (np.array(column)[:, None] == values for column in (truth, given))
        self.errors = confidences * (given != np.array(truth))

    def __call__(self, weights: Array) -> dict[str, Array]:
        right = weights @ (self._is & self._said)
        each = ratio(2 * right, weights @ self._is + weights @ self._said)
        return {"accuracy": ratio(right.sum(1), weights.sum(1)), "f1": _mean_of_known(each.T)}
