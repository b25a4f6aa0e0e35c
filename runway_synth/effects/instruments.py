"""Dials, screens and switches for cockpit panels."""

import math

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.effects.sketch import Sketch

LEGENDS = ((225, 225, 215), (235, 160, 60), (70, 220, 100), (90, 200, 230), (215, 110, 215))


def _dial(
    sketch: Sketch, corner: Array, size: float, trim: Array, ink: Array, rng: RandomStream
) -> None:
    centre, radius = corner + size / 2, 0.45 * size
    sketch.disc(centre, radius, trim * 1.2)
    sketch.disc(centre, 0.88 * radius, trim * 0.15)
    for tick in range(10):
        way = np.array([math.cos(tick * math.tau / 10), math.sin(tick * math.tau / 10)]) * radius
        sketch.line([centre + 0.64 * way, centre + 0.8 * way], 0.0008, ink)
    needle = rng.between(0, math.tau)
    sketch.line(
        [centre, centre + 0.7 * radius * np.array([math.cos(needle), math.sin(needle)])],
        0.0016,
        ink,
    )


def _screen(sketch: Sketch, corner: Array, size: float, trim: Array, rng: RandomStream) -> None:
    sketch.box(corner, (0.96 * size, 0.96 * size), trim * 0.9)
    sketch.box(corner + 0.06 * size, (0.84 * size, 0.84 * size), (5, 6, 9))
    glow = rng.between(0.5, 0.95)
    if rng.happens(0.5):
        sketch.box(
            corner + 0.24 * size, (0.48 * size, 0.24 * size), np.array([45, 115, 215]) * glow
        )
        sketch.box(
            corner + (0.24 * size, 0.48 * size),
            (0.48 * size, 0.22 * size),
            np.array([125, 78, 40]) * glow,
        )
    else:
        turn = np.linspace(-2.5, -0.64, 12)
        for reach in (0.25, 0.45):
            rose = corner + size * (
                (0.48, 0.7) + reach * np.stack([np.cos(turn), np.sin(turn)], axis=1)
            )
            sketch.line(rose, 0.0008, np.array(LEGENDS[0]) * glow)
    for place in rng.uniform(0.1, 0.78, (9, 2)):
        sketch.box(
            corner + size * place, (0.08 * size, 0.02 * size), np.array(rng.one_of(LEGENDS)) * glow
        )


def _switches(
    sketch: Sketch, corner: Array, size: float, trim: Array, ink: Array, rng: RandomStream
) -> None:
    sketch.box(corner, (0.97 * size, 0.94 * size), trim * rng.between(0.6, 1.1))
    centre = corner + size * np.array([0.5, 0.58])
    if rng.happens(0.5):
        sketch.disc(centre + 0.05 * size, 0.26 * size, trim * 0.25)
        sketch.disc(centre, 0.21 * size, trim * rng.between(1, 2.6))
    else:
        sketch.box(centre - (0.35 * size, 0.2 * size), (0.7 * size, 0.4 * size), trim * 0.2)
        lit = np.array(rng.one_of(LEGENDS[:3])) * rng.between(0.2, 1)
        sketch.box(centre - (0.22 * size, 0.06 * size), (0.44 * size, 0.12 * size), lit)
    sketch.box(corner + size * np.array([0.25, 0.13]), (0.5 * size, 0.05 * size), ink * 0.7)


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
    glass, drop = rng.happens(0.6), 0.0
    ink = np.array(LEGENDS[0 if sketch.daylight > 0.4 else 1]) * rng.between(0.4, 0.8)
    while drop < depth:
        large = gauges and (drop > 0 or not glass)
        size = scale * (
            rng.between(0.1, 0.16)
            if large and glass
            else rng.between(0.07, 0.1)
            if large
            else rng.between(0.028, 0.042)
        )
        for x in np.arange(rng.between(-size, 0), 1, size):
            corner = np.array([x, np.interp(x + size / 2, edge[:, 0], edge[:, 1]) + drop])
            if not -size < corner[1] < sketch.aspect or rng.happens(0.15):
                continue
            if not large:
                _switches(sketch, corner, size, trim, ink, rng)
            elif rng.happens(0.25):
                for part in np.array([(0, 0), (0.5, 0), (0, 0.5), (0.5, 0.5)]):
                    _switches(sketch, corner + part * size, size / 2, trim, ink, rng)
            elif rng.happens(0.8 if glass else 0.15):
                _screen(sketch, corner, size, trim, rng)
            else:
                _dial(sketch, corner, size, trim, ink, rng)
        drop += size
