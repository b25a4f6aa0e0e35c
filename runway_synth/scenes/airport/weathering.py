"""What shows on pavement only from a few metres: joints, cracks, sealant, stains and worn paint."""

import math

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.scenes.airport.pavement import RUBBER
from runway_synth.scenes.plan import PATCH, Axis, Layer, Plan, boxes, join, ribbon


class Paving:
    """The pavement and paint around one place."""

    def __init__(self, plan: Plan, place: Axis, reach_m: float) -> None:
        patches = join(plan.patches, PATCH)
        corners_m = patches["corners_m"] - place[:2]
        near = patches[((corners_m.min(1) < reach_m) & (corners_m.max(1) > -reach_m)).all(1)]
        self.paint, self._paved = near[near["marking"] != 0], near[near["surface"] != 0]
        below = self._paved[self._inside(np.array([place[:2]]))[0]]
        self.albedo = below["albedo"][below["layer"].argmax()] if len(below) else np.full(3, 0.15)

    @property
    def is_concrete(self) -> bool:
        return bool(self.albedo[1] > 0.2)

    def _inside(self, points_m: Array) -> Array:
        starts = self._paved["corners_m"]
        edges = np.roll(starts, -1, axis=1) - starts
        lines = np.stack(
            [
                -edges[..., 1],
                edges[..., 0],
                starts[..., 0] * edges[..., 1] - starts[..., 1] * edges[..., 0],
            ]
        )
        sides = (np.c_[points_m, np.ones(len(points_m))] @ lines.reshape(3, -1)).reshape(
            len(points_m), -1, 4
        ) > 0
        return np.asarray(
            (sides[..., 0] == sides[..., 1])
            & (sides[..., 1] == sides[..., 2])
            & (sides[..., 2] == sides[..., 3])
        )

    def holds(self, points_m: Array) -> Array:
        return np.asarray(self._inside(points_m).any(1)) if len(points_m) else np.zeros(0, bool)


def _wandering(
    start_m: Array, heading: float, step_m: float, steps: int, rng: RandomStream
) -> Array:
    headings = heading + rng.normal(0, 0.35, steps) + rng.normal(0, 5 / steps, steps).cumsum()
    return np.asarray(start_m + step_m * np.c_[np.cos(headings), np.sin(headings)].cumsum(0))


def _blot(middle_m: Array, radius_m: float, rng: RandomStream) -> Array:
    """A ragged round patch, as a fan of quads."""
    angles = np.arange(25) * math.tau / 24
    waves = np.arange(1, 7)[:, None]
    radii = 1 + (
        rng.normal(0, 0.2, (6, 1)) / waves * np.sin(waves * angles + rng.uniform(0, 7, (6, 1)))
    ).sum(0)
    rim = middle_m + radius_m * radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    return np.stack([np.broadcast_to(middle_m, (12, 2)), rim[:-1:2], rim[1::2], rim[2::2]], axis=1)


def _chip_paint(
    plan: Plan, paving: Paving, place: Axis, reach_m: float, age: float, rng: RandomStream
) -> None:
    """Flakes are too small to count against a marking's label."""
    corners_m, count = place.to_local(paving.paint["corners_m"]), int(1500 * age**2)
    if not (len(corners_m) and count):
        return
    quads_m = corners_m[rng.integers(len(corners_m), size=count)]
    starts_m, ends_m = (
        a + (b - a) * rng.uniform(0, 1, (count, 1))
        for a, b in (quads_m[:, :2].swapaxes(0, 1), quads_m[:, 2:].swapaxes(0, 1))
    )
    way_m = ends_m - starts_m
    squared = np.square(way_m).sum(1)
    shares = ((rng.normal(0, reach_m / 3, (count, 2)) - starts_m) * way_m).sum(1) / squared
    middles_m = (starts_m + way_m * shares[:, None])[(shares > 0) & (shares < 1)]
    sizes_m = rng.uniform(0.0003, 0.0016, (len(middles_m), 4, 1)) * reach_m**0.8 * 2
    flakes_m = middles_m[:, None] + sizes_m * np.array([(-2, 0), (0, 1), (2, 0), (0, -1)])
    plan.cover(place, flakes_m, Layer.DEPOSIT, paving.albedo, 0.8)


def weather_pavement(
    plan: Plan, paving: Paving, place: Axis, reach_m: float, wet: bool, rng: RandomStream
) -> None:
    """Within `reach_m` of a place whose axis runs along the pavement."""
    age, fine_m = rng.between(0.1, 1), min(reach_m / 150, 0.012)
    marks: list[tuple[Array, Layer, Array | float, float]] = []

    def anywhere() -> Array:
        return rng.uniform(-0.7, 0.7, 2) * reach_m

    if paving.is_concrete and rng.happens(0.75 if reach_m > 1 else 0.25):
        slab_m, half_m = rng.between(3.5, 7), rng.between(0.005, 0.016)
        reach = int(reach_m / slab_m) + 1
        lines_m = slab_m * np.arange(-reach, reach + 1) + rng.between(-1, 1) * min(reach_m, slab_m)
        starts_m = np.arange(-reach_m - 1.5, reach_m, 1.5)[:, None]
        joints = boxes(starts_m, starts_m + 1.5, lines_m - half_m, lines_m + half_m)
        marks.append(
            (
                np.concatenate([joints, joints[..., ::-1] + (0.4 * slab_m, 0)]),
                Layer.WEAR,
                paving.albedo * 0.2,
                1,
            )
        )
    for _ in range(int(age * rng.between(0, min(2 + reach_m, 4) + reach_m / 2.5))):
        # From close by, a crack is far longer than the frame is wide.
        heading = rng.integer(0, 3) * math.pi / 2 + rng.jitter(0.3)
        step_m, steps = (
            reach_m * rng.between(0.008, 0.025),
            rng.integer(25, 70) + 120 * (reach_m < 3),
        )
        crack = _wandering(np.zeros(2), heading, step_m, steps, rng)
        crack += anywhere() - crack[steps // 2]
        half_m = fine_m * (
            rng.between(1.5, 4) if rng.happens(0.3 * min(reach_m, 1)) else rng.between(0.1, 0.6)
        )
        marks.append(
            (
                ribbon(crack, (-half_m, half_m)),
                Layer.DEPOSIT,
                np.array(RUBBER),
                rng.between(0.5, 0.9),
            )
        )
    for _ in range(rng.integer(0, 7 if reach_m > 1 else 3)):
        middle_m, radius_m = anywhere(), min(reach_m * rng.log_between(0.02, 0.3), 1.2)
        tone = paving.albedo * rng.one_of((0.25, 0.4, 0.6, 1.5)) * np.array([1.1, 1, 0.85])
        rings = [_blot(middle_m, radius_m * share, rng) for share in np.linspace(0.4, 1.2, 9)]
        marks.append((np.concatenate(rings), Layer.DEPOSIT, tone, rng.between(0.015, 0.08)))
    for _ in range(rng.integer(0, 8) if reach_m > 5 else rng.happens(0.15)):
        along_m, half_m = np.linspace(-reach_m, reach_m, 30), rng.between(0.06, 0.2)
        track = np.c_[
            along_m,
            rng.jitter(min(reach_m, 3))
            + rng.jitter(0.03) * along_m
            + rng.jitter(0.002) * along_m**2,
        ]
        marks.append(
            (
                ribbon(track, (-half_m, half_m)),
                Layer.DEPOSIT,
                np.array(RUBBER),
                rng.between(0.05, 0.3),
            )
        )
    for _ in range(rng.integer(2, 7) if wet and reach_m > 2 else 0):
        # Standing water is darker still, and shows some of the sky.
        puddle = _blot(anywhere(), min(reach_m * rng.log_between(0.08, 0.45), 2.5), rng)
        marks.append(
            (puddle, Layer.DEPOSIT, paving.albedo * 0.3 + np.array([0.035, 0.042, 0.055]), 0.65)
        )
    specks_m = rng.uniform(-0.7, 0.7, (int(250 * age), 1, 2)) * reach_m
    marks.append(
        (
            specks_m + rng.normal(0, 0.35 * fine_m, (len(specks_m), 4, 2)),
            Layer.DEPOSIT,
            paving.albedo * 0.3,
            0.8,
        )
    )
    for quads_m, layer, albedo, opacity in marks:
        plan.cover(
            place, quads_m[paving.holds(place.to_world(quads_m.mean(1)))], layer, albedo, opacity
        )
    _chip_paint(plan, paving, place, reach_m, age, rng)
