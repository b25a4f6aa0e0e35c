"""What stands around a parked aircraft: its bridge, vehicles and containers."""

import math

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.scenes.assets.meshes import TANK
from runway_synth.scenes.plan import Axis, Plan

VEHICLE_COLOURS = np.array(
    [(0.8, 0.8, 0.8)] * 5 + [(0.45, 0.45, 0.47)] * 2 + [(0.04, 0.04, 0.05)] * 3
    + [(0.7, 0.5, 0.04), (0.04, 0.12, 0.4), (0.5, 0.05, 0.04), (0.15, 0.16, 0.17)]
)  # fmt: skip
# Tugs, loaders, vans, trucks, tankers and buses.
VEHICLES_M = np.array(
    [(3, 1.6, 1.5), (3.5, 1.8, 1.6), (7.5, 1.5, 1.8), (5, 2, 2), (8, 2.5, 3.2), (12, 2.7, 3)]
)


def vehicle_colours(count: int, rng: RandomStream) -> Array:
    return VEHICLE_COLOURS[rng.integers(len(VEHICLE_COLOURS), size=count)]


def add_vehicles(plan: Plan, axis: Axis, places_m: Array, rng: RandomStream) -> None:
    count = len(places_m)
    turns_deg = 90 * rng.integers(2, size=count) + rng.normal(0, 25, count) * (
        rng.random(count) < 0.5
    )
    sizes_m = VEHICLES_M[np.minimum(rng.geometric(0.3, count), len(VEHICLES_M)) - 1]
    plan.stand_blocks(axis, places_m, sizes_m, vehicle_colours(count, rng), turns_deg)


def add_containers(plan: Plan, axis: Axis, rows: int, columns: int, rng: RandomStream) -> None:
    places_m = np.argwhere(rng.random((columns, rows)) < 0.8) * (rng.between(2.6, 3.8), 3.0)
    tops = vehicle_colours(1, rng) * 0.5 + 0.5 * vehicle_colours(len(places_m), rng)
    plan.stand_blocks(axis, places_m, (2.3, 1.7, 1.7), tops)


def add_bridge(
    plan: Plan, nose: Axis, door_m: Array, gap_m: float, roof: Array, rng: RandomStream
) -> None:
    """From the wall `gap_m` ahead of the nose, by way of a rotunda, to the door."""
    rotunda_m = np.array([rng.between(-2, 0.7 * gap_m), door_m[1] - rng.between(9, 19)])
    path_m = np.array([(gap_m + 1, rotunda_m[1] + rng.jitter(3)), rotunda_m, door_m - (0, 1.5)])
    steps_m = np.diff(path_m, axis=0)
    sizes_m = np.c_[np.hypot(*steps_m.T), np.full((2, 2), (rng.between(2.4, 3.4), 2.6))]
    turns_deg = np.degrees(np.arctan2(steps_m[:, 1], steps_m[:, 0]))
    plan.stand_blocks(nose, path_m[:-1] + steps_m / 2, sizes_m, np.tile(roof, (2, 1)), turns_deg, 3)
    for joint_m in path_m[1:].tolist():
        plan.stand(nose.moved(*joint_m), TANK, (4.2, 4.2, 6), (0.6 * roof, roof))


def service(
    plan: Plan, nose: Axis, length_m: float, width_m: float, busy: float, rng: RandomStream
) -> None:
    """Vehicles keep mostly to the right of the fuselage, ahead of the wing and behind it."""
    count = int(rng.poisson(busy * length_m / 3.5))
    back = rng.choice((0.0, 0.15, 0.75), count, p=(0.3, 0.45, 0.25)) + rng.normal(0, 0.08, count)
    across = rng.uniform(0.11, 0.5, count) * rng.choice((-1, 1), count, p=(0.3, 0.7))
    add_vehicles(plan, nose, np.c_[-back * length_m, across * width_m], rng)
    for _ in range(rng.integer(0, math.ceil(2 * busy)) * (length_m > 25)):
        start = nose.moved(-rng.between(0.1, 0.8) * length_m, rng.sign() * 0.46 * width_m)
        add_containers(plan, start, rng.integer(1, 2), rng.integer(2, 7), rng)
