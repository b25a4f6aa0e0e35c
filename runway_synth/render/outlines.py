"""Shapes that are projected once for a picture, and then drawn in each band that they touch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from runway_synth.core.kernels import inline
from runway_synth.core.types import Array
from runway_synth.render.frame import MOST_CORNERS, Band

Box = tuple[int, int, int, int]  # The first column and the one after the last, then the rows'.
_SHAPES, _CORNERS = range(2)
_FIRST_ROOM, _CORNERS_EACH = 1 << 15, 6


class Outlines(NamedTuple):
    """Polygons in pixels, or mere boxes. Whoever lists them keeps a table of how each looks."""

    rows: Array  # (n, 2), apart from the rest since every band searches them.
    columns: Array
    starts: Array  # Of each polygon in `corners`.
    corners: Array
    counts: Array  # Of _SHAPES and _CORNERS, including any that found no room.
    points: Array  # Scratch for `project_polygon`.


@inline
def add_box(outlines: Outlines, box: Box, corners: int) -> int:
    """List a box, with so many corners from `points[2]`. Gives its number, or else -1."""
    first, stop, top, bottom = box
    if first >= stop or top >= bottom:
        return -1
    number, start = outlines.counts[_SHAPES], outlines.counts[_CORNERS]
    outlines.counts[_SHAPES], outlines.counts[_CORNERS] = number + 1, start + corners
    if number >= len(outlines.rows) or start + corners > len(outlines.corners):
        return -1
    outlines.columns[number, 0], outlines.columns[number, 1] = first, stop
    outlines.rows[number, 0], outlines.rows[number, 1] = top, bottom
    outlines.starts[number], outlines.starts[number + 1] = start, start + corners
    for corner in range(corners):
        outlines.corners[start + corner, 0] = outlines.points[2, corner, 0]
        outlines.corners[start + corner, 1] = outlines.points[2, corner, 1]
    return int(number)


@inline
def add_polygon(outlines: Outlines, corners: int, size_wh: tuple[int, int]) -> int:
    """List what `project_polygon` left in `points`."""
    left, right, top, bottom, pixels = 1e9, -1.0, 1e9, -1.0, outlines.points[2]
    for corner in range(corners):
        left, right = min(left, pixels[corner, 0]), max(right, pixels[corner, 0])
        top, bottom = min(top, pixels[corner, 1]), max(bottom, pixels[corner, 1])
    first, stop = max(int(left), 0), min(int(right + 1), size_wh[0])
    return add_box(
        outlines, (first, stop, max(int(top), 0), min(int(bottom + 1), size_wh[1])), corners
    )


@inline
def listed(outlines: Outlines) -> int:
    return int(outlines.counts[_SHAPES])


@inline
def rows_in(band: Band, outlines: Outlines, number: int) -> tuple[int, int]:
    """The band's own rows that a shape touches. There are none unless the second is greater."""
    top, bottom = outlines.rows[number, 0] - band.top, outlines.rows[number, 1] - band.top
    return max(top, 0), min(bottom, len(band.depth_m))


def project(kernel: Callable[..., None], kinds: list[Any], *inputs: Any) -> tuple[Any, ...]:
    """Run `kernel(outlines, *tables, *inputs)`, and give its outlines and a table of each kind."""
    shapes, corners = _FIRST_ROOM, _FIRST_ROOM * _CORNERS_EACH
    while True:
        outlines = Outlines(
            np.empty((shapes, 2), np.int32),
            np.empty((shapes, 2), np.int32),
            np.empty(shapes + 1, np.int32),
            np.empty((corners, 2)),
            np.zeros(2, np.int64),
            np.empty((3, MOST_CORNERS, 3)),
        )
        tables = [np.empty(shapes, kind) for kind in kinds]
        kernel(outlines, *tables, *inputs)
        if (outlines.counts <= (shapes, corners)).all():
            return outlines, *tables
        shapes, corners = outlines.counts.tolist()
