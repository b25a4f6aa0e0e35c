"""Fills pixels front to back, and tells which are still open."""

import numpy as np

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.scalars import f32, index
from runway_synth.core.types import Array, Rgb
from runway_synth.render.frame import BLUE, COVERAGE, DEPTH, GREEN, RED, SKY_M, Band, Canvas

FULL = 0.94


@inline
def deposit(
    band: Band,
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
    band.solid_depth_m[y, x] = min(band.solid_depth_m[y, x], depth_m if owns else f32(SKY_M))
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
def may_show(band: Band, canvas: Canvas, box: tuple[int, int, int, int], beyond_m: float) -> bool:
    """False if a box of pixels is filled already, or has nearer terrain at each of its corners."""
    first, stop, top, bottom = box
    if first >= stop or not any_open(canvas, first, stop, top, bottom):
        return False
    for y in (index(top), index(bottom - 1)):
        if max(band.depth_m[y, index(first)], band.depth_m[y, index(stop - 1)]) >= beyond_m:
            return True
    return False


@kernel
def clear(band: Band, canvas: Canvas, masked_bits: Array) -> None:
    """Ready a band for drawing. `masked_bits` are the whole frame's."""
    for row in range(len(band.depth_m)):
        surface, marking, instance = band.surface[row], band.marking[row], band.instance[row]
        runway_bits, solid_depth_m = band.runway_bits[row], band.solid_depth_m[row]
        for x in range(len(surface)):
            surface[x] = marking[x] = instance[x] = runway_bits[x] = 0
            solid_depth_m[x] = SKY_M
        for word in range(masked_bits.shape[1]):
            canvas.open_bits[row, word] = ~masked_bits[band.top + row, word]


def as_bits(masked: Array) -> Array:
    packed = np.zeros((len(masked), 8 * (masked.shape[1] // 64 + 1)), np.uint8)
    packed[:, : -(-masked.shape[1] // 8)] = np.packbits(masked, axis=1, bitorder="little")
    return packed.view(np.int64)
