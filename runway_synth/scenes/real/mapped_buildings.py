"""A map's buildings, and the aircraft at its stands."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.vocabulary import LampKind
from runway_synth.geometry.polygons import spaced
from runway_synth.scenes.airport.parking import MILITARY_KINDS, sample_livery, stand_aircraft
from runway_synth.scenes.airport.terminal import (
    CLADDING,
    FLOODLIGHT_CD,
    TOWERED_M,
)
from runway_synth.scenes.assets.aircraft import AIRCRAFT_TYPES
from runway_synth.scenes.assets.meshes import BLOCK, HANGAR, HOUSE, TOWER
from runway_synth.scenes.plan import Axis, Plan
from runway_synth.scenes.real.airport import RealAirport
from runway_synth.scenes.real.mapped_areas import (
    WORLD,
    shapes_of,
)

BUILDING_HEIGHTS_M = {"terminal": 16, "hangar": 12, "building": 7}
CIVIL = sorted(
    (name for name, own in AIRCRAFT_TYPES.items() if own.kind not in MILITARY_KINDS),
    key=lambda name: AIRCRAFT_TYPES[name].span_m,
)
CHOICES = 4  # Among the largest types that fit a stand.
MOST_AIRCRAFT = 250


def _boxes_of(area: Any, depth: int = 0) -> Iterator[tuple[Axis, float, float]]:
    """Rectangles that together cover a footprint and little else: middle, length and width."""
    import shapely

    for part in (part for part in shapely.get_parts(area) if part.area > 12):
        box = part.minimum_rotated_rectangle
        corners_m = np.array(box.exterior.coords)
        a, b, c, d = (
            corners_m[1:]
            if math.dist(*corners_m[:2]) < math.dist(*corners_m[1:3])
            else corners_m[:4]
        )
        if part.area > 0.8 * box.area or depth == 6 or box.area < 500:
            middle = Axis(*((a + c) / 2).tolist(), *((b - a) / math.dist(a, b)).tolist())
            yield middle, math.dist(a, b), math.dist(b, c) * max(part.area / box.area, 0.7)
            continue
        for half in ((a, (a + b) / 2, (c + d) / 2, d), ((a + b) / 2, b, c, (c + d) / 2)):
            yield from _boxes_of(part.intersection(shapely.Polygon(half)), depth + 1)


def _off_runways(airport: RealAirport, place_m: Any, margin_m: float, overrun_m: float) -> bool:
    return not any(
        s.holds(np.array(place_m[:2]), margin_m, overrun_m) for s in airport.layout.strips
    )


def add_buildings(plan: Plan, airport: RealAirport, paved: Any, rng: RandomStream) -> None:
    """A map's own buildings; or, if it has none on the airfield, some along its pavement."""
    import shapely

    land, main, on_airfield = Plan(), airport.layout.strips[0], False
    for feature, area in shapes_of(airport, *BUILDING_HEIGHTS_M):
        height_m = min(
            feature.size or BUILDING_HEIGHTS_M[feature.kind] * rng.between(0.8, 1.2), 400
        )
        albedo, on_airfield = (
            (rng.one_of(CLADDING), rng.one_of(CLADDING)),
            on_airfield or feature.kind != "building",
        )
        for place, length_m, width_m in _boxes_of(area):
            mesh = HOUSE if length_m < 20 and height_m < 10 else BLOCK
            if _off_runways(airport, place, 5, 50):
                land.stand(
                    place,
                    mesh,
                    (length_m, width_m, height_m),
                    albedo,
                    0.7 * (feature.kind != "hangar"),
                )
    for feature, (place_m, *_) in airport.features:
        # A simulator's "tower" is only a viewpoint, which every strip has.
        if (
            feature.kind == "tower"
            and main.length_m > TOWERED_M
            and _off_runways(airport, place_m[0], 60, 300)
        ):
            land.stand(
                Axis(place_m[0, 0], place_m[0, 1], 0, 1),
                TOWER,
                (13, 13, min(max(feature.size or 45, 15), 110)),
                (CLADDING[0], CLADDING[2]),
            )
    plan.outlying += land.solids
    if on_airfield or paved.is_empty:
        return
    scale = 1.0 if main.length_m > 1800 else 0.35
    rims = [p.exterior for p in shapely.get_parts(paved.buffer(45 * scale))]
    stands_m = np.array(
        [parts[0][0] for feature, parts in airport.features if feature.kind == "stand"]
    ).reshape(-1, 2)
    places = [
        Axis(*start, *(end - start) / math.dist(start, end))
        for rim in rims
        for start, end in itertools.pairwise(spaced(np.array(rim.coords), 95 * scale))
        if math.dist(start, end) > 80 * scale and _off_runways(airport, start, 220 * scale, 1500)
    ]
    places.sort(
        key=lambda p: np.hypot(*(stands_m - p[:2]).T).min(initial=1e6) + rng.between(0, 150)
    )
    places = [
        p
        for p in places
        if np.hypot(*(stands_m - p[:2]).T).min(initial=1e6) < 300 or not len(stands_m)
    ]
    for number, place in enumerate(places[: int(3 + 22 * scale**2)]):
        size_m = tuple(scale * rng.between(*span) for span in ((55, 90), (35, 55), (12, 22)))
        mesh = BLOCK if number % 3 else HANGAR
        plan.stand(
            place, mesh, size_m, (rng.one_of(CLADDING), rng.one_of(CLADDING)), 0.8 * (mesh == BLOCK)
        )
        plan.keep_clear(place, 1.0, 60 * scale)


def park_at_stands(plan: Plan, airport: RealAirport, rng: RandomStream) -> None:
    """At about half the stands, one of the largest aircraft that fit between its neighbours."""
    stands = [
        (f, parts[0][0])
        for f, parts in airport.features
        if f.kind == "stand" and _off_runways(airport, parts[0][0], 25, 100)
    ]
    places_m, main = np.array([place for _, place in stands]), airport.layout.strips[0]
    largest_m, parked = (
        (70 if main.length_m > 2700 else 42 if main.length_m > 1700 else 11),
        np.empty((0, 3)),
    )
    for number in rng.permutation(len(stands))[:MOST_AIRCRAFT]:
        feature, place_m = stands[number]
        room_m = min(
            np.delete(np.hypot(*(places_m - place_m).T), number).min(initial=70), largest_m
        )
        fitting = [n for n in CIVIL if max(AIRCRAFT_TYPES[n][1:3]) <= max(room_m - 2, 11)]
        name = rng.one_of(fitting[-CHOICES:])
        length_m = AIRCRAFT_TYPES[name].length_m
        place = Axis.towards(
            float(place_m[0]),
            float(place_m[1]),
            main.axis.heading_deg + 90 if feature.heading_deg is None else feature.heading_deg,
        )
        plan.stands.append(place := place.moved(-0.35 * length_m))
        if (
            rng.happens(0.55)
            and (np.hypot(*(parked[:, :2] - place[:2]).T) > 0.55 * (parked[:, 2] + length_m)).all()
        ):
            parked = np.vstack([parked, (*place[:2], length_m)])
            livery = sample_livery(AIRCRAFT_TYPES[name].kind, rng)
            stand_aircraft(plan, place, name, livery, typed=True)
    floodlit_m = np.reshape([place.moved(40)[:2] for place in plan.stands[::3]], (-1, 2))
    plan.light(
        WORLD,
        floodlit_m[:, ::-1],
        FLOODLIGHT_CD * largest_m / 70,
        LampKind.STREET,
        10 + largest_m / 4,
    )
