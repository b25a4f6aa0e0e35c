"""Taxiways beside a runway, with their lines, holding positions and lights."""

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import LampKind, Marking, Surface
from runway_synth.geometry.polygons import spaced, subdivided
from runway_synth.scenes.airport.lights import BLUE, GREEN
from runway_synth.scenes.airport.pavement import pavement_albedo
from runway_synth.scenes.airport.runways import Strip, clear_of
from runway_synth.scenes.plan import Axis, Hold, Layer, Plan, Route, boxes, ribbon

YELLOW_PAINT = (0.62, 0.42, 0.03)


def _rounded(corners_m: list[tuple[float, float]], radius_m: float, fine: bool) -> Array:
    """A path through these corners, each replaced by a curve."""
    bend = np.linspace(0, 1, 29 if fine else 7)[:, None]
    points = np.array(corners_m)
    path = [points[:1]]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        entry, leave = (
            (other - corner) * min(0.48, radius_m / np.hypot(*(other - corner)))
            for other in (before, after)
        )
        path.append(corner + entry * (1 - bend) ** 2 + leave * bend**2)
    return np.concatenate([*path, points[-1:]])


def _paint_finely(
    plan: Plan,
    strip: Strip,
    others: tuple[Strip, ...],
    paths: list[Array],
    half_m: float,
    albedo: Array,
    rng: RandomStream,
) -> None:
    """Centrelines that lead on to the runway, and double edge lines with gaps at the exits."""
    axis, line_m = strip.axis, rng.one_of((0.075, 0.1, 0.15))
    yellow = np.array(YELLOW_PAINT) + rng.between(0, 1) * np.array([0.06, 0.06, 0.1])
    pieces = [subdivided(path, 14) for path in paths]
    centrelines = [ribbon(path, (-line_m, line_m)) for path in pieces]
    # The loop meets the runway square on, where a line would cross the threshold's stripes.
    centrelines[0] = clear_of((strip,), axis, centrelines[0], 2)
    quads = clear_of(others, axis, np.concatenate(centrelines), 7)
    plan.cover(axis, quads, Layer.PAINT, yellow, rng.between(0.75, 1), marking=Marking.TAXIWAY_LINE)
    if albedo[1] > 0.2 and rng.happens(0.6):  # Black borders, where the pavement is pale.
        borders = np.concatenate([ribbon(path, (-line_m - 0.15, line_m + 0.15)) for path in pieces])
        plan.cover(axis, clear_of((strip, *others), axis, borders, 2), Layer.WEAR, 0.03, 0.85)
    if rng.happens(0.35):
        return
    exits_m = np.concatenate([np.empty((0, 2)), *(spaced(path, 6) for path in paths[1:])])
    for edge_m in np.outer((-1, 1), (half_m - 0.4, half_m - 0.7)).ravel():
        quads = ribbon(pieces[0], (edge_m - 0.075, edge_m + 0.075))
        apart_m = np.abs(quads.mean(1) @ (1, 1j) - (exits_m @ (1, 1j))[:, None]).min(
            0, initial=np.inf
        )
        quads = clear_of((strip, *others), axis, quads[apart_m > half_m - 1], 3 * half_m)
        plan.cover(axis, quads, Layer.PAINT, yellow, 0.85, marking=Marking.TAXIWAY_EDGE)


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
    fine: bool,
    rng: RandomStream,
) -> None:
    """A taxiway `offset_m` to the right of a stretch of runway, and the exits that reach it.

    `fine` is for cameras close to it: smooth curves, and all of the paint.
    """
    half_m = min(11.5, strip.width_m / 4) * rng.between(1, 1.25)
    first_m, last_m = span_m[0] + half_m + 2, span_m[1] - half_m - 2
    radius_m, side = 3.5 * half_m, float(np.sign(offset_m))
    loop = [(first_m, 0.0), (first_m, offset_m), (last_m, offset_m), (last_m, 0.0)]
    paths, holds_m = [_rounded(loop, radius_m, fine)], [first_m, last_m]
    exits = int((last_m - first_m) / rng.between(240, 650))
    for along_m in np.linspace(first_m, last_m, exits + 2)[1:-1] + rng.uniform(-50, 50, exits):
        onward = 1 if along_m > (first_m + last_m) / 2 else -1
        rapid = strip.width_m >= 40 and rng.happens(0.55)
        join_m = along_m + onward * abs(offset_m) * 1.5 * rapid
        if first_m + 2 * radius_m < join_m < last_m - 2 * radius_m:
            route = [(along_m - onward * 3 * radius_m, 0.0), (along_m, 0.0), (join_m, offset_m)]
            paths.append(
                _rounded([*route, (join_m + onward * 2 * radius_m, offset_m)], radius_m, fine)
            )
            holds_m += [] if rapid else [along_m]

    axis, flare_m = strip.axis, strip.width_m / 2
    spread = rng.between(2.2, 5)
    fillet = np.array([(-spread, 0), (spread, 0), (1, spread), (-1, spread)]) * (
        half_m,
        side * half_m,
    )
    fillets = np.array([fillet + (along_m, side * flare_m) for along_m in holds_m])
    fillets[..., 0] = fillets[..., 0].clip(0, strip.length_m)
    for quads in [fillets, *(ribbon(path, (-half_m, half_m)) for path in paths)]:
        plan.cover(axis, quads, Layer.TAXIWAY, albedo * rng.between(0.85, 1.15), 1, Surface.TAXIWAY)

    if strip.width_m >= 40 and rng.happens(0.6):
        outer_m = half_m + rng.between(4, 11)
        shoulders = np.concatenate(
            [ribbon(path, (-outer_m, -half_m), (half_m, outer_m)) for path in paths]
        )
        plan.cover(
            axis,
            shoulders,
            Layer.VERGE,
            pavement_albedo(rng.happens(0.5), rng),
            1,
            Surface.TAXIWAY,
        )

    # Lines come in short pieces, so that they can stop at every runway that they meet.
    pieces = [spaced(path, 14) for path in paths]

    def paint(quads: Array, marking: Marking) -> None:
        plan.cover(
            axis, clear_of(strips, axis, quads, 7), Layer.PAINT, YELLOW_PAINT, 0.9, marking=marking
        )

    if fine:
        others = tuple(other for other in strips if other is not strip)
        _paint_finely(plan, strip, others, paths, half_m, albedo, rng.fork("paint", offset_m))
    else:
        paint(
            np.concatenate([ribbon(path, (-0.13, 0.13)) for path in pieces]), Marking.TAXIWAY_LINE
        )
        outer_m = side * (half_m - 0.4)
        paint(ribbon(pieces[0], (outer_m - 0.15, outer_m + 0.15)), Marking.TAXIWAY_EDGE)
    hold_m = side * max(min(90, abs(offset_m) - radius_m - 3), flare_m + 9)
    holds = [_holding_position(along_m, hold_m, half_m) for along_m in holds_m]
    paint(np.concatenate(holds), Marking.HOLDING_POSITION)

    plan.routes += [Route(axis.to_world(path), half_m, strip, path is paths[0]) for path in paths]
    for along_m in holds_m:
        place = axis.moved(along_m, hold_m + side * 2)
        plan.holds.append(
            Hold(Axis.towards(*place[:2], axis.heading_deg - 90 * side), half_m, strip)
        )
    edges_m = [
        ribbon(path[::3], (-half_m - 1, half_m + 1))[:, :2] for path in pieces if len(path) > 3
    ]
    blue_m = clear_of(strips, axis, np.concatenate(edges_m).reshape(-1, 2), 6)
    plan.light(axis, blue_m, BLUE * 50, LampKind.TAXIWAY_EDGE)
    if strip.width_m >= 40 and rng.happens(0.6):
        plan.light(
            axis,
            clear_of(strips, axis, np.concatenate(pieces)[::2], 3),
            GREEN * 130,
            LampKind.TAXIWAY_CENTRELINE,
            height_m=0.02 if fine else 0.35,
        )
