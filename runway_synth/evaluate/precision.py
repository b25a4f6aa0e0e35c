"""COCO's average precision, for many weightings of the test rows at once.

It follows pycocotools step by step, and a test holds the two equal.
"""

import numpy as np

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.types import Array

THRESHOLDS = np.linspace(0.5, 0.95, 10)
MOST_DETECTIONS = 100  # Of one class in one row. COCO ignores the rest.
RECALL_LEVELS = 101


@kernel
def _match(overlaps: Array, thresholds: Array, taken: Array, matches: Array) -> None:
    for level in range(len(thresholds)):
        taken[:] = False
        for found in range(len(overlaps)):
            best, least = -1, thresholds[level]
            for label in range(len(taken)):
                if overlaps[found, label] >= least and not taken[label]:
                    best, least = label, overlaps[found, label]
            matches[found, level] = best
            if best >= 0:
                taken[best] = True


def matched(overlaps: Array, thresholds: Array) -> Array:
    """(detections, thresholds): the label that each detection takes, or -1.

    The detections of the (detections, labels) overlaps choose in turn, so put the surest first.
    """
    matches = np.empty((len(overlaps), len(thresholds)), np.int64)
    _match(np.ascontiguousarray(overlaps), thresholds, np.empty(overlaps.shape[1], bool), matches)
    return matches


@inline
def _levels_passed(recall: float) -> float:
    """Besides zero. COCO's levels are rounded multiples of 0.01, so 0.35 just misses its own."""
    nearest = np.floor(recall * 100 + 0.5)
    return nearest - (nearest * 0.01 > recall)


@kernel
def _sum_precisions(
    weights: Array, places: Array, hits: Array, labelled: Array, work: Array, claimed: Array
) -> None:
    """Walks back from the faintest detection, with every weighting in step, so as to vectorise.

    `places` are the detections' rows in the (rows, draws) weights, or -1 for rows of no weight.
    `work` is (4, thresholds, draws) zeros, and its first plane takes the sums.
    """
    sums, right, envelope, passed = work[0], work[1], work[2], work[3]
    draws, levels = range(len(claimed)), range(hits.shape[1])
    for found in range(len(places)):
        if places[found] >= 0:
            weight = weights[places[found]]
            for draw in draws:
                claimed[draw] += weight[draw]
            for level in levels:
                if hits[found, level]:
                    for draw in draws:
                        right[level, draw] += weight[draw]
    for level in levels:
        for draw in draws:
            passed[level, draw] = _levels_passed(right[level, draw] / labelled[draw])
    for found in range(len(places) - 1, -1, -1):
        if places[found] >= 0:
            weight = weights[places[found]]
            for level in levels:
                if hits[found, level]:
                    own_sums, own_right = sums[level], right[level]
                    own_envelope, own_passed = envelope[level], passed[level]
                    for draw in draws:
                        best = max(own_envelope[draw], own_right[draw] / max(claimed[draw], 1))
                        own_right[draw] -= weight[draw]
                        before = _levels_passed(own_right[draw] / labelled[draw])
                        own_sums[draw] += best * (own_passed[draw] - before)
                        own_envelope[draw], own_passed[draw] = best, before
            for draw in draws:
                claimed[draw] -= weight[draw]
    for level in levels:
        for draw in draws:
            sums[level, draw] += envelope[level, draw]


class Precision:
    """From each detection's row, class, score and hits, and the (rows, classes) label counts.

    Detections come row by row, and within a row the surest first.
    """

    def __init__(
        self, rows: Array, classes: Array, scores: Array, hits: Array, labelled: Array
    ) -> None:
        self._classes = []
        for number in np.flatnonzero(labelled.any(0)):
            own = np.flatnonzero(classes == number)
            own = own[np.arange(len(own)) - rows[own].searchsorted(rows[own]) < MOST_DETECTIONS]
            own = own[np.argsort(-scores[own], kind="stable")]
            self._classes.append((labelled[:, number].astype(float), rows[own], hits[own]))
        self._row_count = len(labelled)

    def __call__(self, used: Array, weights: Array) -> Array:
        """(classes, thresholds, draws), from whole (rows, draws) weights of the rows `used`."""
        places, draws = np.full(self._row_count, -1), weights.shape[1]
        places[used] = np.arange(len(used))
        repeats = np.ascontiguousarray(weights, np.int16)  # Small enough to stay in the cache.
        values = np.empty((len(self._classes), len(THRESHOLDS), draws))
        for own, (labelled, rows, hits) in zip(values, self._classes, strict=True):
            totals, work = labelled[used] @ weights, np.zeros((4, *own.shape))
            claimed = np.zeros(draws, np.int32)
            _sum_precisions(repeats, places[rows], hits, totals.clip(1), work, claimed)
            own[:] = np.where(totals > 0, work[0] / RECALL_LEVELS, np.nan)
        return values
