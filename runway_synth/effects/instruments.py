"""Dials, screens and switches for cockpit panels. Each is drawn once, and then stamped in rows."""

import math
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.scalars import f32, i32, index
from runway_synth.core.types import Array
from runway_synth.effects.sketch import Sketch

WHITE, AMBER, GREEN, CYAN, MAGENTA = LEGENDS = np.array(
    [
        (225, 225, 215, 0),
        (235, 160, 60, 0),
        (70, 220, 100, 0),
        (90, 200, 230, 0),
        (215, 110, 215, 0),
    ]
)
SKY, EARTH, GLASS = np.array([(45, 115, 215, 0), (125, 78, 40, 0), (5, 6, 9, 0)])
# A stamp's fourth channel is no opacity, but how much of the panel's own colour it has.
TRIM = np.array([0, 0, 0, 64])
SIDES_PX = (160, 112, 80, 56, 40, 28, 20, 14, 10, 7)
EACH = 8
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def _way(angle: float) -> Array:
    return np.array([math.cos(angle), math.sin(angle)])


def _arc(centre: tuple[float, float], radius: float, first: float, last: float) -> Array:
    return np.array([radius * _way(angle) + centre for angle in np.linspace(first, last, 12)])


def _dial(sketch: Sketch, rng: RandomStream) -> None:
    for screw in ((0.1, 0.1), (0.9, 0.1), (0.1, 0.9), (0.9, 0.9)):
        sketch.disc(screw, 0.025, 1.7 * TRIM)
    for shift, radius, tone in ((0.02, 0.46, 0.2), (0, 0.45, 1.3), (0, 0.4, 0.15)):
        sketch.disc((0.5, 0.5 + shift), radius, tone * TRIM)
    if rng.happens(0.25):  # An artificial horizon.
        bank = rng.jitter(0.15)
        sketch.polygon(_arc((0.5, 0.5), 0.33, bank - math.pi, bank), 0.6 * SKY)
        sketch.polygon(_arc((0.5, 0.5), 0.33, bank, bank + math.pi), 0.6 * EARTH)
        return sketch.line([(0.33, 0.5), (0.67, 0.5)], 0.02, AMBER)
    for tick in range(24):
        way = _way(tick * math.tau / 24)
        sketch.line([0.5 + (0.33 if tick % 2 else 0.3) * way, 0.5 + 0.37 * way], 0.008, 0.8 * WHITE)
        if tick % 4 == 0:
            sketch.text(str(tick // 2), 0.5 + 0.22 * way + (-0.04, 0.03), 0.07, 0.7 * WHITE, _FONT)
    start = rng.between(0, math.tau)
    sketch.line(_arc((0.5, 0.5), 0.37, start, start + rng.between(0, 2)), 0.02, 0.6 * GREEN)
    sketch.line([(0.5, 0.5), 0.5 + 0.32 * _way(rng.between(0, math.tau))], 0.022, WHITE)


def _screen(sketch: Sketch, rng: RandomStream) -> None:
    sketch.box((0, 0), (0.97, 0.97), 0.9 * TRIM)
    sketch.box((0.06, 0.06), (0.85, 0.85), GLASS)
    page = rng.integer(0, 2)
    if page == 0:  # Attitude, between tapes of speed and height.
        level = rng.between(0.4, 0.55)
        sketch.box((0.25, 0.2), (0.46, level - 0.2), SKY)
        sketch.box((0.25, level), (0.46, 0.72 - level), EARTH)
        for step in range(5):
            y = 0.27 + 0.1 * step
            sketch.line([(0.42, y), (0.54, y)], 0.006, WHITE)
            for left in (0.1, 0.75):
                sketch.box((left, y - 0.06), (0.12, 0.1), 0.25 * WHITE)
                sketch.text(str(180 - 10 * step), (left, y), 0.04, WHITE, _FONT)
    elif page == 1:  # A compass rose and the route.
        for reach in (0.25, 0.5):
            sketch.line(_arc((0.48, 0.78), reach, -2.45, -0.7), 0.007, WHITE)
        route = np.c_[0.48 + rng.normal(0, 0.07, 4).cumsum(), (0.78, 0.6, 0.45, 0.25)]
        sketch.line(route, 0.01, rng.one_of((GREEN, MAGENTA)))
    else:  # Engines.
        for centre in ((0.25, 0.25), (0.55, 0.25), (0.25, 0.5), (0.55, 0.5)):
            sketch.line(_arc(centre, 0.1, -3.8, -0.4), 0.008, WHITE)
            sketch.line([centre, centre + 0.1 * _way(rng.between(-3, -1))], 0.012, GREEN)
    for left, top in zip(rng.uniform(0.08, 0.75, 7), (0.13, 0.17, 0.82, 0.88) * 2, strict=False):
        sketch.text(str(rng.integer(10, 999)), (left, top), 0.04, rng.one_of(list(LEGENDS)), _FONT)


def _switch(sketch: Sketch, rng: RandomStream, corner: Array | float = 0, size: float = 1) -> None:
    def at(x: float, y: float) -> Array:
        return corner + size * np.array([x, y])

    sketch.box(at(0, 0), (0.97 * size, 0.94 * size), rng.between(0.6, 1.1) * TRIM)
    if rng.happens(0.5):
        sketch.disc(at(0.55, 0.64), 0.26 * size, 0.25 * TRIM)
        sketch.disc(at(0.5, 0.58), 0.21 * size, rng.between(1, 2.8) * TRIM)
        sketch.line(
            [at(0.5, 0.58), at(0.5, 0.58) + 0.2 * size * _way(rng.between(-3, 0))], 0.02, WHITE
        )
    else:
        sketch.box(at(0.15, 0.38), (0.7 * size, 0.4 * size), 0.2 * TRIM)
        lit = rng.one_of((WHITE, AMBER, GREEN)) * rng.between(0.3, 1) ** 2
        sketch.text(str(rng.integer(100, 999)), at(0.22, 0.68), 0.2 * size, lit, _FONT)
    sketch.box(at(0.25, 0.13), (0.5 * size, 0.05 * size), 0.5 * WHITE)


def _switches(sketch: Sketch, rng: RandomStream) -> None:
    count = rng.integer(2, 4)
    for cell in np.ndindex(count, count):
        _switch(sketch, rng, np.array(cell) / count, 1 / count)


_KINDS: tuple[Callable[[Sketch, RandomStream], None], ...] = (_switch, _switches, _screen, _dial)


@cache
def _stamps(side_px: int) -> Array:
    """(stamps, side, side, 4), with EACH of every kind in turn."""
    if side_px != SIDES_PX[0]:
        size_wh, largest = (side_px, side_px), _stamps(SIDES_PX[0])
        return np.array([cv2.resize(s, size_wh, interpolation=cv2.INTER_AREA) for s in largest])
    sketches = [Sketch((side_px, side_px), 1) for _ in range(EACH * len(_KINDS))]
    for number, sketch in enumerate(sketches):
        sketch.pixels[:] = 0.55 * TRIM
        _KINDS[number // EACH](sketch, RandomStream("instrument", number))
    return np.array([sketch.pixels for sketch in sketches])


@kernel
def _stamp(pixels: Array, stamps: Array, places: Array, side_px: int, tints: Array) -> None:
    """`places` are rows of left, top and stamp. `tints` holds the panel's colour, then the glow."""
    (height, width, _), per_px = pixels.shape, f32(stamps.shape[1] / side_px)
    trim, glow = (tints[0, 0], tints[0, 1], tints[0, 2]), (tints[1, 0], tints[1, 1], tints[1, 2])
    for place in range(len(places)):
        left, top, stamp = places[place, 0], places[place, 1], stamps[places[place, 2]]
        for y in range(max(top, 0), min(top + side_px, height)):
            source, target = stamp[i32((f32(y - top) + f32(0.5)) * per_px)], pixels[y]
            for x in range(max(left, 0), min(left + side_px, width)):
                u = index(i32((f32(x - left) + f32(0.5)) * per_px))
                for channel in range(3):
                    level = (
                        f32(source[u, 3]) * trim[channel] + f32(source[u, channel]) * glow[channel]
                    )
                    target[index(x), channel] = i32(min(level, f32(255)))
                target[index(x), 3] = 255


def fill_panel(
    sketch: Sketch,
    edge: Array,
    depth: float,
    trim: Array,
    gauges: bool,
    rng: RandomStream,
    scale: float = 1.0,
) -> None:
    """Rows of controls that hang from an edge, as far down as `depth` or the frame goes."""
    glass, drop, width_px = rng.happens(0.6), 0.0, sketch.pixels.shape[1]
    glow = rng.between(0.45, 0.95) * np.array((1, 1, 1) if sketch.daylight > 0.4 else (1, 0.8, 0.6))
    tints = np.array([trim / TRIM[3], glow], np.float32)
    depth = min(depth, sketch.aspect - edge[:, 1].min())
    while drop < depth:
        large = gauges and (drop > 0 or not glass)
        size = scale * rng.between(
            *((0.1, 0.16) if glass else (0.07, 0.1)) if large else (0.028, 0.042)
        )
        lefts = np.arange(rng.between(-size, 0), 1, size)
        tops = np.interp(lefts + size / 2, edge[:, 0], edge[:, 1]) + drop
        kept, kind, which = rng.random((3, len(lefts)))
        kinds = np.searchsorted((0.25, 0.85 if glass else 0.36), kind) + 1 if large else 0
        places = np.array([lefts * width_px, tops * width_px, EACH * (kinds + which)], np.int64)
        side_px = max(round(size * width_px), 1)
        stamps = _stamps(min(SIDES_PX, key=lambda side: abs(side - side_px)))
        _stamp(sketch.pixels, stamps, np.ascontiguousarray(places.T[kept > 0.1]), side_px, tints)
        drop += size
