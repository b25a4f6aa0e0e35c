"""Grass, gravel and dirt strips, with their markers; and the buildings of a small airfield."""

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import Surface
from runway_synth.scenes.airport.parking import park_aircraft
from runway_synth.scenes.airport.pavement import streaks
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.airport.terminal import CLADDING
from runway_synth.scenes.assets.meshes import BLOCK, HANGAR, HOUSE
from runway_synth.scenes.plan import SOLID, Apron, Axis, Layer, Plan, both_sides, boxes, grid

ALBEDOS = {"gravel": (0.3, 0.28, 0.25), "dirt": (0.27, 0.19, 0.12), "snow": (0.55, 0.57, 0.62)}
MARKER = (0.8, 0.8, 0.78)


def _markers(plan: Plan, strip: Strip, rng: RandomStream) -> None:
    """Low boards along both edges, and an L of them at each corner."""
    axis, length_m, edge_m = strip.threshold(0), strip.landing_m, strip.width_m / 2 + 0.8
    along_m = np.linspace(0, length_m, int(length_m / rng.between(45, 100)) + 2)
    corners_m = np.r_[grid((3.5, length_m - 3.5), edge_m), grid((0, length_m), edge_m + 3)]
    places_m = both_sides(np.r_[grid(along_m, edge_m), corners_m])
    boards = np.zeros(len(places_m), SOLID)
    boards["base_m"][:, :2], boards["direction"] = axis.to_world(places_m), axis[2:]
    boards["size_m"], boards["mesh"] = (
        rng.one_of(((3, 1, 0.25), (1, 1.6, 0.5), (0.7, 0.7, 0.7))),
        BLOCK,
    )
    boards["albedo"] = rng.one_of((MARKER, MARKER, (0.7, 0.25, 0.03)))
    plan.solids.append(boards)


def lay_unpaved(
    plan: Plan, strip: Strip, number: int, grass: Array, snow: bool, marked: bool, rng: RandomStream
) -> None:
    turf, half_m, length_m = (
        strip.surface == "grass" and not snow,
        strip.width_m / 2,
        strip.landing_m,
    )
    if turf:  # Short grass is paler than long, unless the land around is dry and it is watered.
        watered, mown = grass[0] > 1.05 * grass[1], grass * rng.between(1.5, 2.0) * (1.08, 1, 1)
        albedo = np.array((0.06, 0.11, 0.03)) if watered else mown
    else:
        albedo = np.array(ALBEDOS["snow" if snow else strip.surface]) * rng.log_between(0.75, 1.3)
        # It must stand out from bare land, too.
        albedo *= 1.5 if abs(np.log(albedo[1] / grass[1])) < 0.3 and not snow else 1
    layer, wear = (Layer.TURF, Layer.TURF_WEAR) if turf else (Layer.RUNWAY, Layer.WEAR)
    axis = strip.threshold(0)
    plan.cover(axis, boxes(0, length_m, -half_m, half_m), layer, albedo, 1, Surface.RUNWAY)[
        "runway_bit"
    ] = 1 << number
    ends_m = boxes(
        [-strip.displaced_m[0], length_m], [0, length_m + strip.displaced_m[1]], -half_m, half_m
    )
    plan.cover(axis, ends_m, layer, albedo, 1, Surface.OTHER_PAVEMENT)
    lanes_m = np.linspace(-half_m, half_m, int(strip.width_m / rng.between(2, 5)) + 2)
    tones = np.exp(
        rng.between(0, 0.12) * (-1.0) ** np.arange(len(lanes_m) - 1)
        + rng.normal(0, 0.05, len(lanes_m) - 1)
    )
    plan.cover(
        axis, boxes(0, length_m, lanes_m[:-1], lanes_m[1:]), wear, albedo * tones[:, None], 0.8
    )
    count = 50
    lengths_m = rng.uniform(0.04, 0.3, count) * length_m
    across_m = (rng.choice((-1.3, 0, 1.3), count) + rng.normal(0, 0.12 * half_m, count)).clip(
        1 - half_m, half_m - 1
    )
    ruts = streaks(
        rng.uniform(lengths_m / 2, length_m - lengths_m / 2),
        across_m,
        lengths_m,
        rng.uniform(0.3, 1.8, count),
    )
    bare = np.array(ALBEDOS["dirt"]) * 0.8 if turf else albedo * rng.one_of((0.65, 1.3))
    plan.cover(axis, ruts, wear, bare, rng.uniform(0.1, rng.between(0.3, 1.5), count))
    if marked:
        _markers(plan, strip, rng)


def add_clubhouse(
    plan: Plan, strip: Strip, strips: tuple[Strip, ...], side: int, parked: bool, rng: RandomStream
) -> None:
    """A hut, a few small hangars and light aircraft, in a row beside the strip."""
    axis = strip.axis.moved(
        rng.between(0.1, 0.6) * strip.length_m, side * (strip.width_m / 2 + rng.between(20, 40))
    )
    count, along_m = rng.integer(1, 2 + int(strip.length_m / 250)), 0.0
    for number in range(count):
        size_m = (
            (rng.between(12, 26), rng.between(10, 18), rng.between(4, 6.5))
            if number
            else (10, 6, 4)
        )
        place, along_m = axis.moved(along_m, side * 25), along_m + size_m[0] + rng.between(8, 16)
        if any(other.holds(np.array(place[:2]), 25, 400) for other in strips):
            continue
        plan.stand(
            place,
            HANGAR if number else HOUSE,
            size_m,
            (rng.one_of(CLADDING), rng.one_of(CLADDING)),
            0.5 * (not number),
        )
        if parked and strip.length_m > 300 and rng.happens(0.7):
            spot = place.moved(0, -side * 22)
            park_aircraft(
                plan, Axis.towards(spot.x_m, spot.y_m, axis.heading_deg - 90 * side), False, rng
            )
    plan.keep_clear(axis.moved(0, side * 15), along_m, 35.0)
    if strip.length_m > 300:
        plan.aprons.append(Apron(axis.moved(0, -side * 8), along_m, 22.0, side))
