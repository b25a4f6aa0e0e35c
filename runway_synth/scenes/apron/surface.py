"""An apron's slabs, stains and painted lines. Places are along the apron, and into it."""

from collections.abc import Callable

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import Marking
from runway_synth.scenes.airport.building import WHITE_PAINT
from runway_synth.scenes.airport.pavement import RUBBER, pavement_albedo, streaks
from runway_synth.scenes.airport.taxiways import YELLOW_PAINT
from runway_synth.scenes.plan import (
    Apron,
    Axis,
    Layer,
    Plan,
    Route,
    along_route,
    both_sides,
    boxes,
    grid,
    ribbon,
)

RED_PAINT = (0.45, 0.07, 0.05)
MOST_SLABS = 2500


def arc(middle_m: tuple[float, float], radius_m: float, first_deg: float, last_deg: float) -> Array:
    angles = np.radians(np.linspace(first_deg, last_deg, 10))
    return np.asarray(middle_m + radius_m * np.c_[np.cos(angles), np.sin(angles)])


def pave(plan: Plan, apron: Apron, rng: RandomStream) -> None:
    """Stretches of other pavement, slabs of other tones, joints, and the marks of traffic."""
    axis, length_m, depth_m, side = apron

    def cover(quads_m: Array, layer: Layer, albedo: object, opacity: object) -> None:
        plan.cover(axis, quads_m.clip(0, (length_m, depth_m)) * (1, side), layer, albedo, opacity)

    for _ in range(rng.integer(0, 5)):
        start_m, into_m = rng.between(-0.3, 0.9) * length_m, rng.between(-0.2, 0.8) * depth_m
        stretch = boxes(
            start_m, start_m + rng.log_between(60, 900), into_m, into_m + rng.between(25, 110)
        )
        cover(
            stretch, Layer.RELAID, pavement_albedo(rng.happens(0.5), rng) * rng.between(0.6, 1), 1
        )
    slab_m = rng.between(5, 10)
    count = min(int(length_m * depth_m / slab_m**2 * rng.between(0.1, 0.8)), MOST_SLABS)
    starts_m = slab_m * (rng.random((count, 2)) * (length_m, depth_m) // slab_m)
    ends_m = starts_m + slab_m * rng.geometric(rng.uniform(0.25, 0.9, 2), (count, 2))
    slabs = boxes(starts_m[:, 0], ends_m[:, 0], starts_m[:, 1], ends_m[:, 1])
    # Pale paint of one opacity would show far more on asphalt than on concrete.
    pale = rng.random((count, 1)) < 0.3
    cover(
        slabs,
        Layer.WEAR,
        0.5 * pale,
        rng.log_between(0.04, 0.25) * rng.random(count) / (1 + 2 * pale[:, 0]),
    )
    cuts_m, rows_m = np.arange(0, length_m, slab_m), np.arange(0, depth_m, slab_m)
    joints = boxes(cuts_m, cuts_m + 0.12, 0, depth_m), boxes(0, length_m, rows_m, rows_m + 0.12)
    cover(np.concatenate(joints), Layer.WEAR, RUBBER, rng.between(0, 0.8))
    count = int(length_m * depth_m / 250 * rng.between(0.1, 1))
    places_m, sizes_m = (
        rng.random((2, count)) * [[length_m], [depth_m]],
        rng.exponential(1, (2, count)),
    )
    stains = streaks(places_m[0], places_m[1], 2 + 14 * sizes_m[0] ** 1.5, 0.4 + 1.6 * sizes_m[1])
    turned = rng.random(count) < rng.between(0, 1)
    middles_m = stains[turned].mean(1, keepdims=True)
    stains[turned] = middles_m + (stains[turned] - middles_m)[..., ::-1]
    cover(stains, Layer.DEPOSIT, RUBBER, rng.uniform(0.02, rng.between(0.1, 0.4), count))


def add_dust(plan: Plan, apron: Apron, rng: RandomStream) -> None:
    axis, length_m, depth_m, side = apron
    earth = np.array((0.3, 0.21, 0.12)) * rng.log_between(0.6, 1.4) * rng.uniform(0.92, 1.08, 3)
    plan.cover(axis, boxes(0, length_m, 0, side * depth_m), Layer.WEAR, earth, 1)


def mark_lane(plan: Plan, axis: Axis, length_m: float, rng: RandomStream) -> None:
    """A taxilane's line, with the tracks of tyres and engines beside it."""
    line = boxes(0, length_m, -0.15, 0.15)
    plan.cover(axis, line, Layer.PAINT, YELLOW_PAINT, 0.9, marking=Marking.TAXIWAY_LINE)
    across_m, half_m = rng.normal(0, 4, 8), rng.uniform(0.3, 2.5, 8)
    tracks = boxes(0, length_m, across_m - half_m, across_m + half_m)
    plan.cover(axis, tracks, Layer.DEPOSIT, RUBBER, rng.between(0.02, 0.1))


def mark_service_road(plan: Plan, axis: Axis, length_m: float) -> None:
    dashes_m = np.arange(0, length_m - 3, 6.0)
    lines = boxes(0, length_m, [-4.1, 3.9], [-3.9, 4.1]), boxes(dashes_m, dashes_m + 3, -0.1, 0.1)
    plan.cover(axis, np.concatenate(lines), Layer.PAINT, WHITE_PAINT, 0.8)


def mark_stand(
    plan: Plan, nose: Axis, length_m: float, width_m: float, style: RandomStream, rng: RandomStream
) -> None:
    """`style` is the same for every stand of an airport."""
    back_m, half_m, turn_m = -length_m - 6, width_m / 2 - 1, 0.45 * width_m
    lead_in = [boxes(back_m, 2, -0.15, 0.15)]
    lead_in += [
        ribbon(arc((back_m, turn_m), turn_m, 270, 180) * (1, side), (-0.15, 0.15))
        for side in (-1, 1)
    ]
    plan.cover(
        nose, np.concatenate(lead_in), Layer.PAINT, YELLOW_PAINT, 0.9, marking=Marking.TAXIWAY_LINE
    )
    pad, outlined, numbered = (style.happens(share) for share in (0.35, 0.6, 0.6))
    if pad:
        albedo = pavement_albedo(True, style) * rng.between(0.9, 1.1)
        plan.cover(
            nose, boxes(-length_m, 3, -0.7 * half_m, 0.7 * half_m), Layer.RELAID, albedo, 0.9
        )
    if outlined:
        path_m = np.array([(back_m, half_m), (-0.35 * length_m, half_m), (3, 4), (3, -4)])
        path_m = np.r_[path_m, path_m[1::-1] * (1, -1)]
        colour = style.one_of((RED_PAINT, WHITE_PAINT))
        plan.cover(nose, ribbon(path_m, (-0.14, 0.14)), Layer.PAINT, colour, 0.85)
    if numbered:
        plan.cover(
            nose,
            boxes(back_m, back_m + 3, 1, 4),
            Layer.PAINT,
            style.one_of((YELLOW_PAINT, RUBBER)),
            0.9,
        )
    # Oil gathers under the engines, and grime where the vehicles work.
    spots_m = np.repeat(grid([-0.42 * length_m], [-0.15 * width_m, 0.15 * width_m]), 5, 0)
    spots_m = np.r_[
        spots_m + rng.normal(0, 1, (10, 2)),
        rng.normal((-0.3 * length_m, 0), 0.2 * width_m, (16, 2)),
    ]
    stains = streaks(*spots_m.T, *rng.uniform(0.03, 0.25, (2, 26)) * [[length_m], [0.5 * width_m]])
    plan.cover(nose, stains, Layer.DEPOSIT, RUBBER, rng.uniform(0.02, style.between(0.05, 0.3), 26))


def mark_taxiway(
    plan: Plan, route: Route, in_view: Callable[[Axis, float], bool], rng: RandomStream
) -> None:
    """Painted signs beside its line, and stripes across its shoulders."""
    striped, count = rng.happens(0.4), rng.integer(4, 14) if route.parallel else rng.integer(0, 2)
    for share, across_m, size_m in rng.uniform((0.1, -7, 2.5), (0.9, 7, 6), (count, 3)).tolist():
        place = along_route(route, share)
        if not in_view(place, 60) or route.strip.holds(np.array(place[:2]), 25):
            continue
        sign = boxes(0, size_m * 0.7, across_m, across_m + size_m)
        plan.cover(place, sign, Layer.WEAR, 0.03, 0.8)
        lefts_m = across_m + size_m * np.array([0.1, 0.55])
        letters = boxes(0.1 * size_m, 0.6 * size_m, lefts_m, lefts_m + 0.33 * size_m)
        plan.cover(place, letters, Layer.DEPOSIT, YELLOW_PAINT, 0.85)
        if striped and route.parallel:
            starts_m = np.arange(-45, 45, 15.0)
            stripes = both_sides(boxes(starts_m, starts_m + 1, route.half_m, route.half_m + 6))
            plan.cover(place, stripes, Layer.DEPOSIT, YELLOW_PAINT, 0.85)
