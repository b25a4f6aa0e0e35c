"""A whole flight deck in perspective, with its crew, from a camera behind or beside them.

Places are in metres to the right, down and forward from between the pilots' eyes.
"""

import itertools
import math
from typing import Any

import cv2
import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.effects.instruments import fill_panel
from runway_synth.effects.sketch import Sketch
from runway_synth.geometry.camera import facing
from runway_synth.geometry.polygons import box_corners

NEAR_M, SEAT_M = 0.1, 0.53
CLOTH, SKIN = 0.16, 0.05  # How deeply each is creased.
MIRROR = np.array([-1, 1, 1])
# The windscreen and two side windows, on the right.
PANES_M = np.array(
    [
        [(0.04, 0.1, 1.02), (0.72, 0.14, 0.72), (0.58, -0.29, 0.5), (0.04, -0.33, 0.66)],
        [(0.8, 0.16, 0.63), (1.02, 0.24, 0.02), (0.82, -0.28, 0.02), (0.66, -0.28, 0.42)],
        [(1.04, 0.2, -0.08), (1.1, 0.15, -0.55), (0.9, -0.25, -0.5), (0.84, -0.26, -0.08)],
    ]
)
# Each panel's top left and bottom left corners, its sheet in pixels, how large its controls
# are on that, and whether it has gauges.
PANELS = (
    ((-0.33, -0.56, 0.0), (-0.3, -0.36, 0.6), (300, 300), 2.4, False),
    ((-0.88, 0.28, 0.74), (-0.88, 0.7, 0.68), (480, 230), 1.7, True),
    ((-0.2, 0.7, 0.68), (-0.22, 0.85, 0.05), (200, 300), 4.5, False),
    ((-0.45, 0.185, 0.62), (-0.45, 0.27, 0.63), (600, 56), 1.2, False),
)
LININGS = ((1, 1, 1.03), (0.85, 1, 1.15), (1.2, 1, 0.78), (1, 1, 0.95))
SKINS = ((225, 175, 150), (195, 140, 110), (140, 95, 70), (85, 58, 45))
HAIR = ((20, 17, 15), (55, 38, 26), (130, 105, 70), (125, 125, 122))


def _smoothed(outlines_m: Array) -> Array:
    """With their corners cut three times over, which rounds them."""
    for share in (0.1, 0.25, 0.25):
        steps_m = np.roll(outlines_m, -1, 1) - outlines_m
        cuts_m = [outlines_m + share * steps_m, outlines_m + (1 - share) * steps_m]
        outlines_m = np.stack(cuts_m, 2).reshape(len(outlines_m), -1, 3)
    return outlines_m


class _Deck:
    """Draws in the cabin's axes, from a camera that sees `aim` through a window."""

    def __init__(self, sketch: Sketch, aim: Array, rng: RandomStream) -> None:
        self.sketch, self.aim, side = sketch, aim, rng.sign()
        self.eye_m = np.array(
            rng.one_of(
                ((0.1, -0.1, -0.65), (0.2, -0.05, -0.3), (0.82, -0.1, -0.25), (0.55, -0.1, 0.05))
            )
        ) + rng.normal(0, (0.05, 0.04, 0.08))
        self.focal = 0.5 / math.tan(math.radians(rng.between(80, 112)) / 2)
        self.middle = np.array([0.5, sketch.aspect / 2])
        pane_m, across, up = (
            PANES_M[int(rng.happens(0.12))],
            rng.between(0.3, 0.75),
            rng.between(0.35, 0.6),
        )
        lower_m, upper_m = (a + across * (b - a) for a, b in (pane_m[:2], pane_m[:1:-1]))
        way = (lower_m + up * (upper_m - lower_m) - self.eye_m) * (side, 1, 1)
        self.eye_m *= (side, 1, 1)
        self.turn = facing(np.r_[aim - self.middle, self.focal]).T @ facing(way, rng.jitter(0.1))

    def local(self, points_m: Any) -> Array:
        return np.asarray((points_m - self.eye_m) @ self.turn.T)

    def flat(self, local_m: Array) -> Array:
        return np.asarray(self.middle + self.focal * local_m[..., :2] / local_m[..., 2:])

    def outline(self, points_m: Array) -> Array:
        """The part of a convex outline that lies ahead."""
        starts_m = self.local(points_m)
        if starts_m[:, 2].min() > NEAR_M:
            return self.flat(starts_m)
        ends_m = np.roll(starts_m, -1, 0)
        shares = (NEAR_M - starts_m[:, 2:]) / (ends_m[:, 2:] - starts_m[:, 2:] + 1e-12)
        both_m = np.stack([starts_m, starts_m + shares * (ends_m - starts_m)], 1)
        return self.flat(both_m[np.c_[starts_m[:, 2] > NEAR_M, (shares > 0) & (shares < 1)]])

    def face(self, points_m: Any, colour: Any) -> None:
        if len(outline := self.outline(np.array(points_m))):
            self.sketch.polygon(outline, colour)

    def limb(
        self, start_m: Any, end_m: Any, radii_m: tuple[float, float], colour: Any, folds: float = 0
    ) -> None:
        """Left out if it is so near that it would fill the view."""
        local_m = self.local(np.array([start_m, end_m]))
        if local_m[:, 2].min() > max(2 * max(radii_m), 0.2):
            start, end = self.flat(local_m)
            self.sketch.limb(
                start, end, self.focal * np.divide(radii_m, local_m[:, 2]), colour, folds
            )

    def hides_aim(self, place_m: Array, radius_m: float) -> bool:
        local_m = self.local(place_m)
        reach = self.focal * radius_m / max(local_m[2], NEAR_M)
        return bool(local_m[2] > 0 and math.dist(self.flat(local_m), self.aim) < reach + 0.06)


def _windows(deck: _Deck, lining: Array, rng: RandomStream) -> None:
    panes_m = PANES_M * rng.uniform(0.94, 1.08, 3)
    panes_m = _smoothed(np.concatenate([panes_m, panes_m * MIRROR]))
    panes_m = panes_m[deck.local(panes_m)[..., 2].max(1) > NEAR_M]
    middles_m = panes_m.mean(1, keepdims=True)
    for size, tone in (
        (1.5, 0.75),
        (1.42, 1.05),
        (1.25, rng.between(1, 1.9)),
        (1.13, 0.45),
        (1.07, rng.between(0.8, 2.4)),
        (1.035, 0.15),
    ):
        for frame_m in middles_m + size * (panes_m - middles_m):
            deck.face(frame_m, np.minimum(lining * tone, 235))
    for pane_m in panes_m:
        if len(outline := deck.outline(pane_m)):
            deck.sketch.cut_out(outline)


def _panels(deck: _Deck, trim: Array, rng: RandomStream) -> None:
    for number, (top_m, bottom_m, size_wh, scale, gauges) in enumerate(PANELS):
        corners_m = np.array([top_m, top_m * MIRROR, bottom_m * MIRROR, bottom_m])
        deck.face(corners_m, trim * 0.5)
        shrink = min(deck.sketch.pixels.shape[1] / 800, 1)
        sheet = Sketch(
            (round(size_wh[0] * shrink), math.ceil(size_wh[1] * shrink)), deck.sketch.daylight
        )
        sheet.fill(trim * 0.5)
        edge = np.array([(0, 0.004), (1, 0.004)])
        fill_panel(sheet, edge, sheet.aspect, trim, gauges, rng.fork(number), scale)
        # The main panel is drawn as two halves, so that one may be behind the camera.
        middles_m = corners_m * (0, 1, 1)
        halves_m = [
            np.r_[corners_m[:1], middles_m[1:3], corners_m[3:]],
            np.r_[middles_m[:1], corners_m[1:3], middles_m[3:]],
        ]
        for part_m in halves_m if gauges else [corners_m]:
            if (local_m := deck.local(part_m))[:, 2].min() > NEAR_M:
                deck.sketch.paste(sheet, deck.flat(local_m))


def _chart(deck: _Deck, side: Array, ink: Array, rng: RandomStream) -> None:
    """Clipped below a side window. Its lines are much like a runway's paint."""
    corner_m = np.array([0.72, 0.26, 0.52]) + rng.normal(0, 0.02, 3)
    axes_m = np.array([(0.1, 0.01, -0.13), (-0.06, 0.19, -0.04)])
    marks = [((0.0, 0.0, 1.0, 1.0), np.full(3, rng.between(150, 235) * deck.sketch.daylight))]
    for top in np.arange(0.08, 0.93, 0.07).tolist():
        marks.append(((rng.between(0.05, 0.3), top, rng.between(0.2, 0.65), 0.018), ink))
    for bbox, colour in marks:
        deck.face((corner_m + box_corners(bbox) @ axes_m) * side, colour)


def _fittings(deck: _Deck, lining: Array, trim: Array, rng: RandomStream) -> None:
    shield = np.array([(0.0, 0.11, 1.02), (0.74, 0.155, 0.72), (0.76, 0.19, 0.6), (0, 0.18, 0.62)])
    for side in ((1, 1, 1), MIRROR):
        deck.face(shield * side, trim * rng.fork("shield").between(0.6, 2.6))
        ledge_m = np.array(
            [(0.8, 0.3, 0.62), (1.02, 0.36, -0.1), (0.85, 0.5, -0.1), (0.72, 0.45, 0.6)]
        )
        deck.face(ledge_m * side, lining * 1.3)
        handle_m = np.array([(0.3, -0.38, 0.5), (0.48, -0.37, 0.43)]) * side
        deck.limb(handle_m[0], handle_m[1], (0.012, 0.012), trim)
        if rng.happens(0.6):
            _chart(deck, np.array(side), trim, rng)
        yoke_m = (
            np.array([(0.41, 0.4, 0.42), (0.42, 0.53, 0.42), (0.64, 0.53, 0.42), (0.65, 0.4, 0.42)])
            * side
        )
        for start_m, end_m in itertools.pairwise(yoke_m):
            deck.limb(start_m, end_m, (0.02, 0.02), trim * 0.5)
        deck.limb(
            np.multiply((0.05, 0.75, 0.35), side),
            np.multiply((0.05, 0.6, 0.38), side),
            (0.008, 0.02),
            lining * 1.6,
        )


def _pilot(deck: _Deck, side: int, rng: RandomStream) -> None:
    light = deck.sketch.daylight * rng.between(0.5, 1)
    skin, hair = (np.array(rng.one_of(tones)) * light for tones in (SKINS, HAIR))
    shirt = (
        np.array(rng.one_of(((235, 236, 240), (235, 236, 240), (165, 195, 225), (35, 40, 58))))
        * light
    )
    head_m, dark = (
        np.array([side * SEAT_M, 0.02, -0.08]) + rng.normal(0, 0.025, 3),
        np.full(3, 22 * light),
    )
    if deck.hides_aim(head_m, 0.14) or math.dist(head_m, deck.eye_m) < 0.26:
        return
    seat = np.array(rng.one_of(LININGS)) * 70 * light
    # Each part's ends, their radii, its colour and its folds.
    parts: list[tuple[Any, Any, tuple[float, float], Array, float]] = [
        ((0, 0.38, -0.03), (0, 0.62, 0), (0.18, 0.17), shirt, CLOTH),
        ((0, 0.08, 0), (0, 0.18, -0.02), (0.052, 0.056), skin, SKIN),
        ((0, 0.17, -0.035), (0, 0.2, -0.035), (0.062, 0.072), shirt, CLOTH),
        ((0, 0, 0.025), (0, 0.065, 0.045), (0.078, 0.058), skin, SKIN),
        ((0, 0.01, 0.1), (0, 0.04, 0.115), (0.008, 0.014), skin, SKIN),
        ((0, -0.03, 0), (0, 0.005, -0.028), (0.086, 0.078), hair, 3 * CLOTH),
        ((0, 0.36, -0.24), (0, 0.8, -0.2), (0.18, 0.21), seat, CLOTH),
    ]
    for way in (-1, 1):
        elbow = np.array([0.25 * way, 0.52, rng.between(0.05, 0.2)])
        reach = rng.between(0.1, 0.42 if way == -side else 0.25) * way
        wrist, shoulder = np.array([reach, rng.between(0.3, 0.55), 0.46]), (0.18 * way, 0.28, -0.02)
        sleeve, knuckles = 0.7 * elbow + 0.3 * np.array(shoulder), wrist + (0, -0.03, 0.06)
        parts += [
            ((0.04 * way, 0.235, -0.035), shoulder, (0.06, 0.068), shirt, CLOTH),
            (shoulder, sleeve, (0.064, 0.055), shirt, CLOTH),
            (sleeve, elbow + (0, 0.01, 0.03), (0.044, 0.04), skin, SKIN),
            (elbow, wrist, (0.042, 0.026), skin, SKIN),
            (wrist, knuckles, (0.028, 0.036), skin, SKIN),
            (knuckles, knuckles + (-0.04 * way, -0.025, 0.01), (0.014, 0.01), skin, SKIN),
            ((0.1 * way, 0.2, -0.05), (0.19 * way, 0.222, -0.05), (0.014, 0.016), dark, 0),
            ((0.1 * way, 0.22, -0.1), (0.05 * way, 0.36, -0.2), (0.02, 0.022), dark, CLOTH),
            ((0.09 * way, 0.02, 0), (0.09 * way, 0.04, 0), (0.028, 0.028), dark, 0),
            ((0.092 * way, 0, 0), (0.07 * way, -0.085, 0), (0.007, 0.008), dark, 0),
            ((0.07 * way, -0.085, 0), (0, -0.118, 0), (0.008, 0.009), dark, 0),
        ]
    ends_m = head_m + np.array([part[:2] for part in parts])
    for n in np.argsort(-np.linalg.norm(ends_m.mean(1) - deck.eye_m, axis=1)).tolist():
        deck.limb(*ends_m[n], *parts[n][2:])


def draw_flight_deck(sketch: Sketch, aim: Array, crewed: bool, rng: RandomStream) -> Array:
    deck = _Deck(sketch, aim, rng.fork("camera"))
    lining = np.array(rng.one_of(LININGS)) * rng.log_between(22, 105) * sketch.daylight
    trim = np.array(rng.one_of(LININGS)) * rng.log_between(22, 70) * sketch.daylight
    sketch.fill(lining * 0.6)
    _windows(deck, lining, rng.fork("windows"))
    _panels(deck, trim, rng.fork("panels"))
    _fittings(deck, lining, trim, rng.fork("fittings"))
    for side in sorted((-1, 1) * crewed, key=lambda side: side * deck.eye_m[0]):
        _pilot(deck, side, rng.fork("pilot", side))
    return cv2.blur(sketch.pixels, (3, 3))
