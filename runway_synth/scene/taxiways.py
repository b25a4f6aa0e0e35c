"""Taxiways beside a runway, with their lines, holding positions and lights."""

import numpy as np

from runway_synth.jit import Array
from runway_synth.scene.lights import BLUE, GREEN
from runway_synth.scene.pavement import pavement_albedo
from runway_synth.scene.plan import Layer, Plan, boxes, ribbon
from runway_synth.scene.runways import Strip, clear_of
from runway_synth.seeding import Dice
from runway_synth.vocabulary import Marking, Surface

YELLOW_PAINT = (0.62, 0.42, 0.03)
_BEND = np.linspace(0, 1, 7)[:, None]


def _rounded(corners_m: list[tuple[float, float]], radius_m: float) -> Array:
    """A path through these corners, each replaced by a curve."""
    points = np.array(corners_m)
    path = [points[:1]]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        entry, leave = (
            (other - corner) * min(0.48, radius_m / np.hypot(*(other - corner)))
            for other in (before, after)
        )
        path.append(corner + entry * (1 - _BEND) ** 2 + leave * _BEND**2)
    return np.concatenate([*path, points[-1:]])


def _spaced(path_m: Array, step_m: float) -> Array:
    """Points along a path, about a step apart."""
    run_m = np.concatenate([[0], np.hypot(*np.diff(path_m, axis=0).T).cumsum()])
    stations_m = np.linspace(0, run_m[-1], int(run_m[-1] / step_m) + 2)
    return np.stack([np.interp(stations_m, run_m, path_m[:, axis]) for axis in (0, 1)], axis=1)


def _holding_position(along_m: float, across_m: float, half_m: float) -> Array:
    """Two dashed lines on the runway's side, then two solid ones."""
    lines_m = (across_m + np.sign(across_m) * 0.6 * np.arange(4))[:, None]
    dashes_m = along_m + np.arange(-half_m, half_m - 0.9, 1.8)
    dashed = boxes(dashes_m, dashes_m + 0.9, lines_m[:2] - 0.15, lines_m[:2] + 0.15)
    solid = boxes(along_m - half_m, along_m + half_m, lines_m[2:] - 0.15, lines_m[2:] + 0.15)
    return np.concatenate([dashed, solid])


def add_taxiways(
    plan: Plan,
    strip: Strip,
    strips: tuple[Strip, ...],
    offset_m: float,
    span_m: tuple[float, float],
    albedo: Array,
    dice: Dice,
) -> None:
    """A taxiway `offset_m` to the right of a stretch of runway, and the exits that reach it."""
    half_m = min(11.5, strip.width_m / 4) * dice.between(1, 1.25)
    first_m, last_m = span_m[0] + half_m + 2, span_m[1] - half_m - 2
    radius_m, side = 3.5 * half_m, float(np.sign(offset_m))
    loop = [(first_m, 0.0), (first_m, offset_m), (last_m, offset_m), (last_m, 0.0)]
    paths, holds_m = [_rounded(loop, radius_m)], [first_m, last_m]
    exits = int((last_m - first_m) / dice.between(240, 650))
    for along_m in np.linspace(first_m, last_m, exits + 2)[1:-1] + dice.rng.uniform(-50, 50, exits):
        onward = 1 if along_m > (first_m + last_m) / 2 else -1
        rapid = strip.width_m >= 40 and dice.happens(0.55)
        join_m = along_m + onward * abs(offset_m) * 1.5 * rapid
        if first_m + 2 * radius_m < join_m < last_m - 2 * radius_m:
            route = [(along_m - onward * 3 * radius_m, 0.0), (along_m, 0.0), (join_m, offset_m)]
            paths.append(_rounded([*route, (join_m + onward * 2 * radius_m, offset_m)], radius_m))
            holds_m += [] if rapid else [along_m]

    axis, flare_m = strip.axis, strip.width_m / 2
    spread = dice.between(2.2, 5)
    fillet = np.array([(-spread, 0), (spread, 0), (1, spread), (-1, spread)]) * (
        half_m,
        side * half_m,
    )
    fillets = np.array([fillet + (along_m, side * flare_m) for along_m in holds_m])
    fillets[..., 0] = fillets[..., 0].clip(0, strip.length_m)
    for quads in [fillets, *(ribbon(path, (-half_m, half_m)) for path in paths)]:
        plan.cover(
            axis, quads, Layer.TAXIWAY, albedo * dice.between(0.85, 1.15), 1, Surface.TAXIWAY
        )

    if strip.width_m >= 40 and dice.happens(0.6):
        outer_m = half_m + dice.between(4, 11)
        shoulders = np.concatenate(
            [ribbon(path, (-outer_m, -half_m), (half_m, outer_m)) for path in paths]
        )
        plan.cover(
            axis,
            shoulders,
            Layer.VERGE,
            pavement_albedo(dice.happens(0.5), dice),
            1,
            Surface.TAXIWAY,
        )

    # Lines come in short pieces, so that they can stop at every runway that they meet.
    pieces = [_spaced(path, 14) for path in paths]

    def paint(quads: Array, marking: Marking) -> None:
        plan.cover(
            axis, clear_of(strips, axis, quads, 7), Layer.PAINT, YELLOW_PAINT, 0.9, marking=marking
        )

    paint(np.concatenate([ribbon(path, (-0.13, 0.13)) for path in pieces]), Marking.TAXIWAY_LINE)
    outer_m = side * (half_m - 0.4)
    paint(ribbon(pieces[0], (outer_m - 0.15, outer_m + 0.15)), Marking.TAXIWAY_EDGE)
    hold_m = side * max(min(90, abs(offset_m) - radius_m - 3), flare_m + 9)
    holds = [_holding_position(along_m, hold_m, half_m) for along_m in holds_m]
    paint(np.concatenate(holds), Marking.HOLDING_POSITION)

    edges_m = [
        ribbon(path[::3], (-half_m - 1, half_m + 1))[:, :2] for path in pieces if len(path) > 3
    ]
    plan.light(axis, clear_of(strips, axis, np.concatenate(edges_m).reshape(-1, 2), 6), BLUE * 50)
    if strip.width_m >= 40 and dice.happens(0.6):
        plan.light(axis, clear_of(strips, axis, np.concatenate(pieces)[::2], 3), GREEN * 130)
