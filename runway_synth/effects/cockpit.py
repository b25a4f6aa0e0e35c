"""The parts of one's own aircraft that block the view: nose, panel, window frames and wipers."""

import itertools
import math

import cv2
import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.effects.instruments import fill_panel
from runway_synth.effects.sketch import Sketch

DEPTH_M = 0.8
TRIMS = ((1, 1, 1.04), (0.85, 1, 1.2), (1.15, 1, 0.82), (1, 1, 1))
PAINTS = (
    (225, 225, 228),
    (200, 202, 205),
    (150, 152, 155),
    (40, 70, 130),
    (140, 35, 35),
    (45, 45, 48),
)


def _arc(aim: Array, gap: float, bend: float, tilt: float, middle: float) -> Array:
    """A parabola across the frame that passes `gap` below the point to keep in view."""
    xs = np.linspace(-0.1, 1.1, 40)
    # Seen from one side, a curve is flatter, or its top would fill the view.
    ys = bend / (1 + 12 * bend * (aim[0] - middle) ** 2) * (xs - middle) ** 2 + tilt * xs
    return np.stack([xs, ys - np.interp(aim[0], xs, ys) + aim[1] + gap], axis=1)


def _fill_beyond(sketch: Sketch, edge: Array, direction: int, colour: Array) -> None:
    """Fill from an edge to the bottom (direction 1) or the top (-1) of the frame."""
    sketch.polygon(np.concatenate([edge, edge[[-1, 0]] + (0, 4 * direction)]), colour)


def _rounded_lip(sketch: Sketch, edge: Array, depth: float, bright: Array, dark: Array) -> None:
    """A surface that curves away from the light, as bands from its far edge to its near one."""
    steps = min(18, 2 + int(abs(depth) * sketch.pixels.shape[1] / 5))
    for step in range(steps):
        upper, lower = (edge + (0, depth * n / steps) for n in (step, step + 1.6))
        tone = bright + (dark - bright) * (step / steps) ** 0.7
        # Only the outer edge has enough contrast to be worth anti-aliasing.
        sketch.polygon(np.concatenate([upper, lower[::-1]]), tone, smooth=step == 0)


def _seal(sketch: Sketch, edge: Array, trim: Array, rng: RandomStream) -> None:
    """A window's edge: strips of bright metal and black rubber, with a row of screws."""
    drop = 0.0
    for strip in range(rng.integer(2, 6)):
        width = rng.log_between(0.002, 0.014)
        tone = (
            np.full(3, rng.between(110, 235) * sketch.daylight)
            if strip % 2 == rng.happens(0.8)
            else trim * 0.3
        )
        taper = np.linspace(rng.between(0.5, 1.5), rng.between(0.5, 1.5), len(edge))[:, None] * (
            0,
            1,
        )
        sketch.polygon(
            np.concatenate([edge + (0, drop), (edge + (0, drop) + 1.6 * width * taper)[::-1]]), tone
        )
        drop += width
    if rng.happens(0.5):
        for x in np.arange(0, 1, rng.log_between(0.008, 0.04)):
            sketch.disc((x, np.interp(x, *edge.T) + drop / 2), 0.0016, trim * 0.5)
    if rng.happens(0.3):  # The slots of a demister, which look much like threshold stripes.
        start, pitch, lean = (
            rng.between(0, 0.7),
            rng.log_between(0.004, 0.012),
            rng.jitter(0.008),
        )
        tone = rng.one_of((trim * 0.2, np.full(3, 190 * sketch.daylight)))
        for x in np.arange(start, start + rng.between(0.1, 0.5), pitch):
            y = np.interp(x, *edge.T) + drop
            sketch.line([(x, y), (x + lean, y + 1.5 * pitch)], 0.35 * pitch, tone)


def _pillar(sketch: Sketch, x: float, trim: Array, rng: RandomStream) -> None:
    lean, half = rng.jitter(0.2), rng.between(0.012, 0.05)
    heights = np.linspace(-0.1, sketch.aspect + 0.1, 14)
    place = heights / sketch.aspect - 0.5
    spine = x + lean * place + rng.jitter(0.05) * place**2
    widths = half * (1 + rng.between(0, 5) * place**4 + rng.between(-0.4, 0.4) * place)
    cuts = (-1, -0.85, -0.4, 0.55, 0.85, 1)
    tones = (0.3, rng.between(1, 2.6), 1, rng.between(0.5, 1.6), 0.3)
    for left, tone in zip(cuts, tones, strict=False):
        sides = [np.stack([spine + cut * widths, heights], axis=1) for cut in (left, 1)]
        sketch.polygon(np.concatenate([sides[0], sides[1][::-1]]), trim * tone)
    if rng.happens(0.5):
        shine = np.full(3, rng.between(90, 230) * sketch.daylight)
        sketch.line(
            np.stack([spine + rng.sign() * 0.8 * widths, heights], axis=1),
            rng.between(0.002, 0.007),
            shine,
        )
    for height, middle in zip(heights, spine, strict=True):
        sketch.disc((middle, height), 0.0022, trim * 0.45)
    if rng.happens(0.4):
        compass = np.array([np.interp(0.2, heights, spine), rng.between(0.08, 0.3)])
        sketch.box(compass - (0.035, 0.028), (0.07, 0.056), trim * 0.4)
        sketch.box(compass - (0.02, 0.01), (0.04, 0.018), trim * 1.5)


def _wiper(sketch: Sketch, edge: Array, rng: RandomStream, raised: bool) -> None:
    foot = edge[rng.integer(5, 34)] + (0, 0.01)
    angle = (
        rng.between(0.5, 2.6)
        if raised
        else rng.between(0.04, 0.3)
        if rng.happens(0.5)
        else rng.between(2.85, 3.1)
    )
    way = np.array([math.cos(angle), -math.sin(angle)])
    tip = foot + way * rng.between(0.14, 0.3)
    grey = np.full(3, rng.between(8, 45) * sketch.daylight)
    blade = way + way[::-1] * (1, -1) * rng.jitter(0.12)
    sketch.line([foot, tip], rng.between(0.004, 0.009), grey)
    sketch.line([foot + (0, -0.002), tip + (0, -0.002)], 0.0012, grey * 2.5)
    sketch.line(
        [tip - blade * 0.09 + (0, 0.006), tip + blade * 0.09 + (0, 0.006)], 0.004, grey * 0.6
    )
    sketch.disc(foot, 0.011, grey)


def _visor(sketch: Sketch, aim: Array, trim: Array, rng: RandomStream) -> None:
    """Folded down from the roof, with a padded edge."""
    left, right = aim[0] + rng.between(-0.45, 0.15) + np.array([0, rng.between(0.2, 0.35)])
    low, tilt = min(aim[1] - rng.between(0.09, 0.2), 0.16), rng.jitter(0.02)
    outline = [(left - 0.05, -0.3), (left, low), (right, low + tilt), (right + 0.05, -0.3)]
    tone = trim * rng.between(0.5, 1.3)
    sketch.polygon(outline, tone * 0.7)
    for start, end in itertools.pairwise(outline):
        sketch.limb(start, end, (0.009,), tone, 0.1)


def _blade(sketch: Sketch, hub: Array, rng: RandomStream) -> None:
    """A propeller blade at idle, frozen by a short exposure and bent by the rolling shutter."""
    shares = np.linspace(0, 1, 14)
    angles = rng.between(-1, 1) + rng.jitter(0.3) * shares
    outward = np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    spine = hub + (rng.jitter(0.05), 0) + outward * shares[:, None] * rng.between(0.22, 0.36)
    widths = (
        outward[:, ::-1]
        * (1, -1)
        * np.interp(shares, (0, 0.45, 0.9, 1), (0.6, 1, 0.7, 0.35))[:, None]
    )
    widths *= rng.between(0.016, 0.028)
    sketch.polygon(
        np.concatenate([spine - widths, (spine + widths)[::-1]]),
        np.full(3, rng.between(25, 70) * sketch.daylight),
    )


def draw_undercarriage(
    size_wh: tuple[int, int], aim_px: Array, daylight: float, rng: RandomStream
) -> Array:
    """What a camera under the fuselage has in view: the belly, an engine or two, and a leg."""
    sketch = Sketch(size_wh, daylight)
    aim = np.nan_to_num(aim_px / size_wh[0], nan=0.3).clip(0, (1, sketch.aspect))
    paint = np.array(rng.one_of(PAINTS)) * daylight * rng.between(0.4, 0.9)
    steel, rubber = np.full(3, 130 * daylight), np.full(3, 22 * daylight)
    top = max(aim[1] - rng.between(0.12, 0.3), 0.0)
    x = aim[0] + rng.sign() * rng.between(0.07, 0.3)
    length, tyre = rng.between(0.08, 0.2), rng.between(0.012, 0.024)
    sketch.line([(x, -0.1), (x, top + length)], 0.6 * tyre, steel * 0.6)
    sketch.line([(x + 0.15 * tyre, top), (x + 0.15 * tyre, top + length)], 0.15 * tyre, steel * 1.6)
    for side in (-1, 1):
        sketch.line(
            [(x + side * 2 * tyre, top), (x, top + 0.55 * length)], 0.25 * tyre, steel * 0.5
        )
        hub = np.array([x + side * 0.9 * tyre, top + length])
        sketch.line([hub - (0, 0.7 * tyre), hub + (0, 0.7 * tyre)], tyre, rubber)
        engine, radius = np.array([x + side * rng.between(0.3, 0.55), top - 0.03]), 5 * tyre
        # From behind, an engine is a cowl, a hot nozzle and a cone, on a pylon from the wing.
        back = np.array([0.7 * side, -0.25]) * radius
        sketch.limb(engine - (0, 0.5), engine, (0.45 * radius, 0.25 * radius), paint * 0.7)
        sketch.limb(engine, engine + back, (radius, 0.9 * radius), paint)
        sketch.disc(engine + back, 0.8 * radius, rubber)
        sketch.limb(
            engine + back,
            engine + 1.7 * back,
            (0.62 * radius, 0.45 * radius),
            steel * (0.8, 0.7, 0.6),
        )
        sketch.disc(engine + 1.7 * back, 0.38 * radius, rubber)
        sketch.limb(
            engine + 1.7 * back, engine + 2.3 * back, (0.25 * radius, 0.03 * radius), steel * 0.6
        )
    belly = _arc(np.array([x, top]), 0, -rng.between(0.6, 2.5), 0, x)
    _fill_beyond(sketch, belly, -1, paint * 0.6)
    _rounded_lip(sketch, belly, -0.08, paint, paint * 0.6)
    return cv2.blur(sketch.pixels, (3, 3))


def draw_wiper(size_wh: tuple[int, int], daylight: float, rng: RandomStream) -> Array:
    """An overlay of just a wiper, reaching in from below."""
    sketch = Sketch(size_wh, daylight)
    _wiper(sketch, _arc(np.array([0.5, sketch.aspect]), 0, 0, 0, 0.5), rng, raised=True)
    return cv2.blur(sketch.pixels, (3, 3))


def draw_cockpit(
    size_wh: tuple[int, int],
    aim_px: Array,
    daylight: float,
    airliner: bool,
    wipers: bool,
    raining: bool,
    blade: bool,
    rng: RandomStream,
) -> Array:
    """A premultiplied RGBA overlay that leaves the view around `aim_px` mostly open."""
    sketch = Sketch(size_wh, daylight)
    aim = sketch.aim_at(aim_px)
    trim = np.array(rng.one_of(TRIMS)) * rng.log_between(18, 115) * daylight
    room = sketch.aspect - aim[1]
    gap = 0.025 + room * rng.between(0.22, 0.95) ** 2
    edge = _arc(
        aim,
        gap,
        rng.between(0, 0.25 if airliner else 0.6),
        rng.jitter(0.16),
        rng.between(0.2, 0.8),
    )

    if blade:
        _blade(sketch, aim + (0, gap + 0.03), rng.fork("blade"))
    if rng.happens(0.3 if airliner else 0.7) or blade:
        paint = np.array(rng.one_of(PAINTS)) * daylight * rng.between(0.7, 1.05)
        nose = _arc(
            aim,
            gap * rng.between(0.6, 0.9),
            rng.between(0.3, 1.2),
            rng.jitter(0.05),
            rng.between(0.3, 0.7),
        )
        _fill_beyond(sketch, nose, 1, paint * 0.6)
        _rounded_lip(sketch, nose, 0.12, paint * 0.8 + 45 * daylight, paint * 0.6)
        for rivet in nose[::2] + (0, 0.03):
            sketch.disc(rivet, 0.0012, paint * 0.45)
    if wipers and airliner:
        for wiper in range(rng.integer(1, 2)):
            _wiper(sketch, edge, rng.fork("wiper", wiper), raining)

    if rng.happens(0.15):
        _visor(sketch, aim, trim, rng.fork("visor"))
    if rng.happens(0.45):
        brow = _arc(
            aim,
            -0.04 - aim[1] * rng.between(0.3, 0.9),
            -rng.between(-0.2, 0.2),
            rng.jitter(0.1),
            0.5,
        )
        _fill_beyond(sketch, brow, -1, trim * rng.between(0.5, 1.1))
        sketch.line(brow - (0, 0.012), 0.008, trim * 1.6)
        sketch.line(brow, 0.006, trim * 0.3)
        if rng.happens(0.4):
            _seal(sketch, brow, trim, rng.fork("lintel"))
        if airliner:
            fill_panel(sketch, brow - (0, 0.2), 0.16, trim, False, rng.fork("overhead"))
    for pillar in range(rng.weighted({0: 0.35, 1: 0.45, 2: 0.2} if airliner else {0: 0.6, 1: 0.4})):
        x = aim[0] + (-1) ** (pillar + (aim[0] > 0.5)) * rng.between(0.07, 0.55)
        _pillar(sketch, x, trim * rng.between(0.7, 2), rng)

    shield = rng.between(0.04, 0.16)
    _fill_beyond(sketch, edge, 1, trim * 0.55)
    _rounded_lip(sketch, edge, shield, trim * rng.between(0.8, 1.9), trim * 0.5)
    sketch.line(edge, 0.004, trim * rng.one_of((0.25, 2.2)))
    if rng.happens(0.6):
        _seal(sketch, edge, trim, rng.fork("sill"))
    sketch.line(edge + (0, shield), 0.012, trim * 0.2)
    if rng.happens(0.4):
        for vent in _arc(aim, gap + 0.4 * shield, 0, 0, 0.5)[:, 0][rng.integer(2, 20) :][
            :12
        ] * 0.4 + rng.between(0, 0.5):
            sketch.box(
                (vent, np.interp(vent, *edge.T) + 0.35 * shield), (0.006, 0.25 * shield), trim * 0.2
            )
    fill_panel(sketch, edge + (0, shield + 0.012), sketch.aspect, trim, True, rng.fork("panel"))
    softness_px = rng.log_between(0.5, 3) * size_wh[0] / 1280
    side = 2 * round(softness_px) + 1
    return cv2.blur(sketch.pixels, (side, side)) if side > 1 else sketch.pixels
