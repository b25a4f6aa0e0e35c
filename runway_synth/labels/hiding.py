"""How each kind of label changes when some of its picture can no longer be seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import RUNWAY, Marking
from runway_synth.geometry.polygons import resampled
from runway_synth.labels.objects import (
    ObjectLabel,
    PaintedLine,
    RunwayLabel,
    pixels_around,
)
from runway_synth.labels.sample import Sample


def values_at(plane: Array, points: Any) -> Array:
    """For each of (n, 2) points. One outside the frame counts as at its edge."""
    columns, rows = np.nan_to_num(points).clip(0, np.subtract(plane.shape[::-1], 1)).astype(int).T
    return np.asarray(plane[rows, columns])


@dataclass(frozen=True)
class Hiding:
    """The pixels of a sample that are covered, or lost in fog or darkness."""

    sample: Sample
    where: Array
    depth_m: float | None = None  # Of what covers them, if it is solid.

    def covers(self, points: Any) -> Array:
        return values_at(self.where, points)

    def ids(self, plane: Array) -> Array:
        return np.asarray(plane * ~self.where)


def hidden_depth(depth_m: Array, hiding: Hiding) -> Array:
    if hiding.depth_m is None:
        return depth_m
    return np.where(hiding.where, np.float32(hiding.depth_m), depth_m)


def _rest_of(label: ObjectLabel, hiding: Hiding) -> ObjectLabel | None:
    (rows, columns), pixels = pixels_around(label)
    covered = hiding.where[rows, columns]
    if not (pixels & covered).any():
        return label
    corner_px = columns.start, rows.start
    rest = label.with_shape_of(
        ObjectLabel.from_mask(label.category, pixels & ~covered, None, corner_px)
    )
    return rest and replace(rest, polygons=label.polygons and rest.polygons)


def hidden_objects(objects: list[ObjectLabel], hiding: Hiding) -> list[ObjectLabel]:
    return [rest for label in objects if (rest := _rest_of(label, hiding))]


def hidden_runways(runways: list[RunwayLabel], hiding: Hiding) -> list[RunwayLabel]:
    return [
        replace(r, corners_visible=(r.corners_visible & ~hiding.covers(r.corners)).tolist())
        if r.corners is not None and r.corners_visible
        else r
        for r in _with_shares_left(runways, hiding)
    ]


def _with_shares_left(runways: list[RunwayLabel], hiding: Hiding) -> list[RunwayLabel]:
    """For runways without an outline; the share of the others is counted from it."""
    runways = list(runways)
    for label in hiding.sample.objects or ():
        if label.category == RUNWAY and label.runway is not None:
            window, pixels = pixels_around(label)
            if covered := np.count_nonzero(pixels & hiding.where[window]):
                runway, share = runways[label.runway], 1 - covered / np.count_nonzero(pixels)
                share *= runway.visible_fraction or 1
                runways[label.runway] = replace(runway, visible_fraction=float(share))
    return runways


def lines_that_show(lines: list[PaintedLine], marking_mask: Array) -> list[PaintedLine]:
    """A line runs on behind what hides part of it, but one that is hidden whole is left out."""

    def shows(marking: str, points: Array) -> bool:
        probes = np.concatenate([points, (points[1:] + points[:-1]) / 2])
        columns, rows = np.minimum(probes, np.subtract(marking_mask.shape[::-1], 1)).astype(int).T
        return bool((marking_mask[rows, columns] == Marking[marking.upper()].value).any())

    return [line for line in lines if shows(*line)]


def probes(line: PaintedLine) -> Array:
    """Many points along a stored line, which keeps only its bends."""
    return resampled(line.points, range(len(line.points)), np.arange(0, len(line.points), 0.05))


def hidden_lines(lines: list[PaintedLine], hiding: Hiding) -> list[PaintedLine]:
    return [line for line in lines if not hiding.covers(probes(line)).all()]
