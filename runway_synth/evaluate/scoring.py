"""Scores predictions under any weighting of the test rows, which is all that a bootstrap needs."""

import io
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Protocol

import numpy as np
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from tqdm.auto import tqdm

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import AIRCRAFT_KINDS, CATEGORIES
from runway_synth.evaluate.intervals import ratio
from runway_synth.geometry.corners import misordered
from runway_synth.geometry.polygons import box_overlaps
from runway_synth.labels.objects import ObjectLabel, pixels_of
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import CONFIDENT, Detection
from runway_synth.models.training.crops import labels_of

MOST_CELLS = 2_000_000  # Draws times detections at once, which bounds the memory.
RECALLS = np.linspace(0, 1, 101)
# The columns of a row's tallies.
LABELLED, CLAIMED, HITS, BOX_IOU, MASK_IOU, CORNER_PX, CORNERS, QUADS, MISORDERED, CORNER_SHARE = (
    range(10)
)


class Scores(Protocol):
    headline: str
    errors: Array  # How badly each row went.

    def __call__(self, weights: Array) -> dict[str, Array]:
        """Each metric under each of (draws, rows) weightings; NaN where it is undefined."""


def _mean_of_known(values: Array) -> Array:
    return ratio(np.nansum(values, 0), np.isfinite(values).sum(0))


def _rle(label: ObjectLabel, sample: Sample) -> Row:
    return dict(
        coco_mask.encode(np.asfortranarray(pixels_of(label, sample.size_wh).view(np.uint8)))
    )


def _coco(notes: list[list[Row]], classes: Sequence[str]) -> COCO:
    coco = COCO()
    flat = [note | {"image_id": row} for row, own in enumerate(notes) for note in own]
    coco.dataset = {
        "images": [{"id": row, "height": 1, "width": 1} for row in range(len(notes))],
        "categories": [{"id": number} for number in range(len(classes))],
        "annotations": [
            note | {"id": n, "iscrowd": 0, "area": 1} for n, note in enumerate(flat, 1)
        ],
    }
    coco.createIndex()
    return coco


class _Precision:
    """COCO's matching by pycocotools, and its accumulation with weights."""

    def __init__(
        self, truth: list[list[Row]], found: list[list[Row]], classes: Sequence[str], kind: str
    ) -> None:
        with redirect_stdout(io.StringIO()):
            matcher = COCOeval(_coco(truth, classes), _coco(found, classes), kind)
            matcher.params.areaRng, matcher.params.maxDets = [[0, 2]], [100]
            matcher.evaluate()
        self._classes = []
        for number in range(len(classes)):
            results = [r for r in matcher.evalImgs if r and r["category_id"] == number]
            labelled = np.bincount(
                [r["image_id"] for r in results for _ in r["gtIds"]], minlength=len(truth)
            )
            if labelled.any():
                order = np.argsort(
                    [-score for r in results for score in r["dtScores"]], kind="stable"
                )
                rows = np.array([r["image_id"] for r in results for _ in r["dtIds"]], int)
                hits = np.concatenate([r["dtMatches"] for r in results], axis=1) > 0
                self._classes.append((labelled, rows[order], hits[:, order]))

    def __call__(self, weights: Array) -> Array:
        """(thresholds, draws), for overlaps from 0.5 to 0.95."""
        detections = max((len(rows) for _, rows, _ in self._classes), default=0)
        step = max(MOST_CELLS // (detections + 1), 1)
        return np.hstack([self._of(weights[n : n + step]) for n in range(0, len(weights), step)])

    def _of(self, weights: Array) -> Array:
        used = np.asarray(weights.any(0))
        values = np.full((len(self._classes), 10, len(weights)), np.nan)
        for own, (labelled, rows, hits) in zip(values, self._classes, strict=True):
            total, counted = weights @ labelled, weights[:, rows[used[rows]]]
            claimed = counted.cumsum(1)
            for threshold, hit in enumerate(hits[:, used[rows]]):
                right = counted[:, hit].cumsum(1)
                precision = right / np.maximum(claimed[:, hit], 1)
                envelope = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
                passed = RECALLS.searchsorted(right / np.maximum(total, 1)[:, None], "right")
                own[threshold] = (envelope * np.diff(passed, prepend=0)).sum(1) / len(RECALLS)
            own[:, total == 0] = np.nan
        return _mean_of_known(values)


def _tallies(
    sample: Sample, labels: list[ObjectLabel], truth: list[Row], found: list[Row]
) -> Array:
    found = sorted(
        (note for note in found if note["score"] >= CONFIDENT), key=lambda n: -n["score"]
    )
    tallies = np.zeros(10)
    tallies[[LABELLED, CLAIMED]] = len(truth), len(found)
    overlaps = box_overlaps(
        *(np.array([note["bbox"] for note in notes]) for notes in (found, truth))
    )
    overlaps *= np.equal.outer(
        *([note["category_id"] for note in notes] for notes in (found, truth))
    )
    for note, row in zip(found, overlaps, strict=True):
        if not row.any():
            continue
        match, overlap = row.argmax(), row.max()
        overlaps[:, match] = 0
        tallies[[HITS, BOX_IOU]] += overlap >= 0.5, overlap
        if note["segmentation"] and truth[match]["segmentation"]:
            tallies[MASK_IOU] += coco_mask.iou(
                [note["segmentation"]], [truth[match]["segmentation"]], [0]
            )[0, 0]
        corners = sample.corners_of(labels[match])
        if overlap >= 0.5 and corners is not None and note["corners"] is not None:
            errors_px = np.hypot(*(note["corners"] - corners).T)
            errors_px = errors_px[((corners >= 0) & (corners <= sample.size_wh)).all(1)]
            tallies[[CORNER_PX, CORNERS]] += np.nansum(errors_px), np.isfinite(errors_px).sum()
            tallies[CORNER_SHARE] += min(np.nansum(errors_px) / sum(labels[match].bbox[2:]), 1)
            if np.isfinite([note["corners"], corners]).all():
                tallies[[QUADS, MISORDERED]] += 1, misordered(note["corners"], corners)
    return tallies


def _among(detections: list[Detection], classes: Sequence[str]) -> Iterator[Detection]:
    """Under the names that are scored, so that a Bolt also counts as debris."""
    for found in detections:
        name = "aircraft" if found.class_name in AIRCRAFT_KINDS else found.class_name
        category = CATEGORIES.index(name) if name in CATEGORIES else None
        if found.class_name in classes:
            yield found
        elif category and (coarser := ObjectLabel(category, (), 0).class_among(classes)):
            yield replace(found, class_name=coarser)


class DetectionScores:
    headline = "ap50"

    def __init__(
        self,
        samples: Sequence[Sample],
        detections: Sequence[list[Detection]],
        classes: Sequence[str],
    ) -> None:
        labels = [labels_of(sample, classes) for sample in samples]
        detections = [list(_among(own, classes)) for own in detections]
        every = [detection for own in detections for detection in own]
        masks = (
            all(o.polygons for own in labels for o in own)
            and bool(every)
            and all(d.rle for d in every)
        )
        truth = [
            [
                {
                    "category_id": classes.index(o.class_among(classes)),
                    "bbox": list(o.bbox),
                    "segmentation": masks and _rle(o, sample),
                }
                for o in own
            ]
            for sample, own in zip(
                tqdm(samples, "reading labels", unit="row", leave=False), labels, strict=True
            )
        ]
        found = [
            [
                {
                    "category_id": classes.index(d.class_name),
                    "bbox": list(d.bbox),
                    "score": d.confidence,
                    "segmentation": d.rle,
                    "corners": d.corners,
                }
                for d in own
            ]
            for own in detections
        ]
        progress = tqdm(samples, "scoring", unit="row", leave=False)
        self._tallies = np.array(list(map(_tallies, progress, labels, truth, found)))
        self._boxes = _Precision(truth, found, classes, "bbox")
        self._masks = _Precision(truth, found, classes, "segm") if masks else None
        self.errors = self._tallies[:, [LABELLED, CLAIMED]].sum(1) - 2 * self._tallies[:, BOX_IOU]
        self.errors += self._tallies[:, [MISORDERED, CORNER_SHARE]].sum(1)

    def __call__(self, weights: Array) -> dict[str, Array]:
        sums, boxes = (weights @ self._tallies).T, self._boxes(weights)
        metrics = {
            "ap50": boxes[0],
            "ap": boxes.mean(0),
            "f1": ratio(2 * sums[HITS], sums[LABELLED] + sums[CLAIMED]),
            "box_iou": ratio(sums[BOX_IOU], sums[LABELLED]),
        }
        if self._masks:
            masks = self._masks(weights)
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
