"""Roofs with plant on them, and the car parks, roads and sheds behind a terminal."""

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.scenes.airport.pavement import pavement_albedo
from runway_synth.scenes.apron.equipment import add_containers, add_vehicles, vehicle_colours
from runway_synth.scenes.apron.surface import WHITE_PAINT, arc, mark_service_road
from runway_synth.scenes.assets.meshes import BLOCK, HANGAR, HOUSE, TANK
from runway_synth.scenes.plan import Axis, Layer, Plan, boxes, grid, ribbon

ROOFS = (
    *((0.8, 0.8, 0.78), (0.7, 0.69, 0.65), (0.5, 0.5, 0.5), (0.35, 0.35, 0.36), (0.2, 0.2, 0.21)),
    *(
        (0.45, 0.4, 0.32),
        (0.09, 0.1, 0.11),
        (0.62, 0.63, 0.66),
        (0.2, 0.3, 0.42),
        (0.35, 0.16, 0.1),
    ),
)
PLOT_M, ASPHALT = 85.0, 0.1


def sample_roof(rng: RandomStream) -> Array:
    return np.array(ROOFS[int(len(ROOFS) * rng.between(0, 1) ** 1.5)]) * rng.between(0.85, 1.1)


def furnish_roof(
    plan: Plan, middle: Axis, size_m: Array, roof: Array, sun: Array, rng: RandomStream
) -> None:
    """Panels, ribs and machines on a flat roof. `sun` is the ground that a metre's shadow spans."""
    half_m, height_m = size_m[:2] / 2, size_m[2]
    count = rng.integer(1, 6)
    panels_m = half_m * rng.uniform(0.2, 1.2, (count, 2))
    places_m = rng.uniform(-1, 1, (count, 2)) * (half_m - panels_m / 2)
    tones = (roof * np.exp(rng.normal(-0.1, 0.3, (count, 1)))).clip(0, 0.85)
    plan.stand_blocks(
        middle, places_m, np.c_[panels_m, rng.uniform(0.05, 0.1, count)], tones, 0, height_m
    )
    if rng.happens(0.5):
        places_m = grid(np.arange(3 - half_m[0], half_m[0] - 2, rng.between(4, 14)), [0])
        rib_m = rng.between(0.4, 2.5), size_m[1] * rng.between(0.3, 0.98), 0.2
        plan.stand_blocks(
            middle, places_m, rib_m, np.tile(sample_roof(rng), (len(places_m), 1)), 0, height_m
        )
    count = int(size_m[0] * size_m[1] / 130 * rng.between(0.1, 1))
    sizes_m = np.c_[1 + rng.exponential(1.8, (count, 2)), rng.uniform(0.8, 3, count)]
    places_m = rng.uniform(-1, 1, (count, 2)) * np.maximum(half_m - sizes_m[:, :2] / 2 - 2, 0)
    plan.stand_blocks(middle, places_m, sizes_m, rng.uniform(0.15, 0.8, (count, 1)), 0, height_m)
    # Shadows fall only on the ground, so these are dark boards.
    shadows_m = places_m + sizes_m[:, 2:] * (middle.to_local(sun + middle[:2])).clip(-0.8, 0.8)
    plan.stand_blocks(
        middle,
        shadows_m,
        sizes_m * (1, 1, 0) + (0, 0, 0.3),
        np.tile(0.25 * roof, (count, 1)),
        0,
        height_m,
    )


def add_car_park(plan: Plan, corner: Axis, size_m: float, rng: RandomStream) -> None:
    rows_m = np.arange(8, size_m - 6, rng.between(15.5, 18))
    bays_m = grid(np.arange(3, size_m - 3, 2.6), np.r_[rows_m - 2.6, rows_m + 2.6])
    x, y = bays_m.T
    plan.cover(corner, boxes(x + 1.25, x + 1.35, y - 2.5, y + 2.5), Layer.PAINT, WHITE_PAINT, 0.6)
    cars_m = bays_m[rng.random(len(bays_m)) < rng.between(0.2, 0.95)]
    plan.stand_blocks(corner, cars_m, (1.8, 4.4, 1.4), vehicle_colours(len(cars_m), rng))


def _add_sheds(plan: Plan, corner: Axis, size_m: float, rng: RandomStream) -> None:
    cuts = rng.integer(1, 3)
    for middle_m in (grid(np.arange(cuts), np.arange(cuts)) + 0.5) * size_m / cuts:
        shed_m = np.r_[size_m / cuts * rng.uniform(0.35, 0.92, 2), rng.between(4, 16)]
        mesh = rng.weighted({BLOCK: 6, HANGAR: 2, HOUSE: 2, TANK: 0.5})
        plan.stand(corner.moved(*middle_m), mesh, shed_m, (sample_roof(rng), sample_roof(rng)))
    add_vehicles(plan, corner, rng.uniform(0, size_m, (rng.integer(3, 25), 2)), rng)


def _add_yard(plan: Plan, corner: Axis, size_m: float, rng: RandomStream) -> None:
    for _ in range(rng.integer(2, 5)):
        start = corner.moved(*rng.uniform(0, 0.6 * size_m, 2))
        add_containers(plan, start, rng.integer(2, 9), rng.integer(4, 11), rng)
    lorries_m = grid(np.arange(6, size_m - 6, 4.2), [size_m - 12])
    lorries_m = lorries_m[rng.random(len(lorries_m)) < 0.6]
    plan.stand_blocks(corner, lorries_m, (2.5, 13, 3.8), vehicle_colours(len(lorries_m), rng))


def _add_ramps(plan: Plan, corner: Axis, size_m: float, rng: RandomStream) -> None:
    for _ in range(rng.integer(1, 3)):
        start_deg, half_m = 90 * rng.integer(0, 3), rng.between(2, 6)
        path_m = arc(
            (size_m / 2, size_m / 2),
            rng.between(0.2, 0.5) * size_m,
            start_deg,
            start_deg + rng.between(90, 220),
        )
        plan.cover(
            corner,
            ribbon(path_m, (-half_m, half_m)),
            Layer.RELAID,
            pavement_albedo(rng.happens(0.6), rng),
        )
        plan.cover(corner, ribbon(path_m, (half_m, half_m + 0.5)), Layer.PAINT, WHITE_PAINT, 0.8)


def develop_plot(plan: Plan, corner: Axis, rng: RandomStream) -> None:
    """A square of land behind the terminal, with a road along one side."""
    use = rng.weighted({add_car_park: 3, _add_sheds: 4, _add_yard: 1.5, _add_ramps: 1.5})
    if use is not _add_ramps:
        albedo = pavement_albedo(rng.happens(0.4), rng) * 0.8
        plan.cover(
            corner, boxes(0, PLOT_M - 8, 0, PLOT_M - 8), Layer.VERGE, albedo, rng.between(0.7, 1)
        )
    use(plan, corner, PLOT_M - 8, rng)
    road = corner.moved(0, PLOT_M - 4)
    plan.cover(
        road, boxes([0, PLOT_M - 8], PLOT_M, [-4, 4 - PLOT_M], [4, -4]), Layer.VERGE, ASPHALT
    )
    mark_service_road(plan, road, PLOT_M)
