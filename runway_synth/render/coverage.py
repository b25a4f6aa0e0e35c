"""Fills pixels front to back, and tells which are still open."""

import numpy as np

from runway_synth.core.kernels import inline
from runway_synth.core.scalars import f32, index
from runway_synth.core.types import Array, Rgb
from runway_synth.render.frame import BLUE, COVERAGE, DEPTH, GREEN, RED, SKY_M, Canvas, Frame

FULL = 0.94


@inline
def deposit(
    frame: Frame,
    canvas: Canvas,
    y: int,
    x: int,
    share: float,
    colour: Rgb,
    depth_m: float,
    instance: int,
) -> None:
    """Add `share` of a pixel. Whatever takes it past half full owns its labels."""
    before = canvas.layer[COVERAGE, y, x]
    canvas.layer[RED, y, x] += share * colour[0]
    canvas.layer[GREEN, y, x] += share * colour[1]
    canvas.layer[BLUE, y, x] += share * colour[2]
    canvas.layer[COVERAGE, y, x] = before + share
    canvas.layer[DEPTH, y, x] += share * depth_m
    canvas.open_bits[y, np.int64(x) >> 6] &= ~(
        int(before + share > f32(FULL)) << (np.int64(x) & 63)
    )
    owns = (before < f32(0.5)) & (before + share >= f32(0.5))
    frame.solid_depth_m[y, x] = min(frame.solid_depth_m[y, x], depth_m if owns else f32(SKY_M))
    if instance and owns:
        canvas.owners[y, x] = instance


@inline
def open_in(canvas: Canvas, row: int, word: int, first: int, stop: int) -> int:
    """The bits of one word for the open pixels from `first` to before `stop`."""
    bits = canvas.open_bits[row, word] & (-1 << max(first - 64 * word, 0))
    return bits & ~(-1 << (stop - 64 * word)) if stop - 64 * word < 64 else bits


@inline
def any_open(canvas: Canvas, first: int, stop: int, top: int, bottom: int) -> bool:
    """Whether anything in a box of pixels is still to be filled."""
    for row in range(top, bottom):
        for word in range(first >> 6, ((stop - 1) >> 6) + 1):
            if open_in(canvas, row, word, first, stop):
                return True
    return False


@inline
def may_show(frame: Frame, canvas: Canvas, box: tuple[int, int, int, int], beyond_m: float) -> bool:
    """False if a box of pixels is filled already, or has nearer terrain at each of its corners."""
    first, stop, top, bottom = box
    if first >= stop or not any_open(canvas, first, stop, top, bottom):
        return False
    for y in (index(top), index(bottom - 1)):
        if max(frame.depth_m[y, index(first)], frame.depth_m[y, index(stop - 1)]) >= beyond_m:
            return True
    return False


@inline
def box_around(pixels: Array, corners: int, size_wh: tuple[int, int]) -> tuple[int, int, int, int]:
    left, right, top, bottom = 1e9, 0.0, 1e9, 0.0
    for corner in range(corners):
        left, right = min(left, pixels[corner, 0]), max(right, pixels[corner, 0])
        top, bottom = min(top, pixels[corner, 1]), max(bottom, pixels[corner, 1])
    first, stop = max(int(left), 0), min(int(right) + 1, size_wh[0])
    return first, stop, max(int(top), 0), min(int(bottom) + 1, size_wh[1])
