"""Turns a map's pavement, paint, stands, buildings and roads into a plan."""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import AIRCRAFT, LampKind, Marking, Surface
from runway_synth.geo.airports.survey import MapFeature
from runway_synth.geometry.polygons import run_along, simplified, spaced, subdivided
from runway_synth.scenes.airport.building import WHITE_PAINT
from runway_synth.scenes.airport.lights import BLUE, GREEN
from runway_synth.scenes.airport.pavement import pavement_albedo
from runway_synth.scenes.airport.runways import clear_of
from runway_synth.scenes.airport.taxiways import YELLOW_PAINT
from runway_synth.scenes.airport.terminal import CLADDING, FLEET, FLOODLIGHT_CD, LIVERIES, TOWERED_M
from runway_synth.scenes.airport.unpaved import ALBEDOS
from runway_synth.scenes.assets.meshes import BLOCK, HANGAR, HOUSE, TOWER
from runway_synth.scenes.plan import LAMP, SOLID, Axis, Layer, Plan, Route, boxes, join, ribbon
from runway_synth.scenes.real.airport import RealAirport

WORLD = Axis(0, 0, 0, 1)
PAVING = ("asphalt", "concrete", "gravel", "dirt")
# For each kind of line: its marking, and the left and right edge of each stripe.
PAINT = {
    "centreline": (Marking.TAXIWAY_LINE, ((-0.12, 0.12),)),
    "broken": (Marking.TAXIWAY_EDGE, ((-0.1, 0.1),)),
    "edge": (Marking.TAXIWAY_EDGE, ((-0.22, -0.07), (0.07, 0.22))),
    "hold": (
        Marking.HOLDING_POSITION,
        ((-1.05, -0.75), (-0.45, -0.15), (0.15, 0.45), (0.75, 1.05)),
    ),
    "white": (Marking.NONE, ((-0.08, 0.08),)),
}
LIGHTS = {
    "blue_lights": (BLUE * 50, LampKind.TAXIWAY_EDGE, 30, 0.35),
    "green_lights": (GREEN * 130, LampKind.TAXIWAY_CENTRELINE, 30, 0.03),
}
BUILDING_HEIGHTS_M = {"terminal": 16, "hangar": 12, "building": 7}
MOST_AIRCRAFT = 250
LONGEST_LEAD_IN_M = 80  # A shorter centreline leads to a stand.


def shapes_of(airport: RealAirport, *kinds: str) -> Iterator[tuple[MapFeature, Any]]:
    """As valid shapely areas. A band is a line with a width."""
    import shapely

    usual_m = min(23, max(7.5, airport.layout.strips[0].width_m / 2))
    for feature, parts_m in airport.features:
        if feature.kind.removesuffix("_band") not in kinds:
            continue
        if feature.kind.endswith("_band") or feature.kind == "river":
            if len(parts_m[0]) > 1:
                cap = "flat" if len(parts_m[0]) == 2 and feature.size else "round"
                yield (
                    feature,
                    shapely.LineString(parts_m[0]).buffer(
                        (feature.size or usual_m) / 2, 4, cap_style=cap
                    ),
                )
        elif len(parts_m[0]) > 3:
            area = shapely.Polygon(parts_m[0], [hole for hole in parts_m[1:] if len(hole) > 3])
            yield feature, shapely.make_valid(area, method="structure", keep_collapsed=False)


@lru_cache(maxsize=8)
def pavements(airport: RealAirport) -> dict[str, Any]:
    """The area of each material. What a file lists first lies on top, and grass makes islands."""
    import shapely

    pieces: dict[str, list[Any]] = {}
    islands = shapely.Polygon()
    for feature, area in shapes_of(airport, *PAVING, "grass"):
        if (material := feature.kind.removesuffix("_band")) == "grass":
            islands = islands if feature.kind.endswith("_band") else islands.union(area)
        else:
            pieces.setdefault(material, []).append(area.difference(islands))
    return {
        name: shapely.union_all(areas, grid_size=0.01).simplify(0.25)
        for name, areas in pieces.items()
    }


@lru_cache(maxsize=8)
def grounds(airport: RealAirport) -> Any:
    """The land that is the airfield's: within its fence, and between its runways and pavements."""
    import shapely

    strips = airport.layout.strips
    runways = [
        shapely.Polygon(s.axis.to_world(boxes(0, s.length_m, -s.width_m, s.width_m)[0]))
        for s in strips
    ]
    fenced = [area for _, area in shapes_of(airport, "grounds", "terminal", "hangar")]
    # A fence may be drawn far too wide, or be a neighbour's.
    near = shapely.MultiPolygon(runways).convex_hull.buffer(1200)
    parts = [
        *runways,
        *(area.simplify(8) for area in pavements(airport).values()),
        *(a.intersection(near) for a in fenced),
    ]
    return shapely.union_all([part.buffer(200, 3) for part in parts]).buffer(-180, 3).simplify(5)


def _triangles(area: Any) -> Array:
    """As quads whose first side is the shortest, which is how they are cut into fewest pieces."""
    import shapely

    polygons = [part for part in shapely.get_parts(area) if part.geom_type == "Polygon"]
    parts = shapely.get_parts(shapely.constrained_delaunay_triangles(polygons))
    corners = shapely.get_coordinates(parts).reshape(-1, 4, 2)
    first = np.linalg.norm(np.diff(corners, axis=1), axis=2).argmin(1)
    return np.asarray(
        corners[np.arange(len(corners))[:, None], (first[:, None] + (0, 1, 2, 2)) % 3]
    )


def _paths(airport: RealAirport, kind: str) -> Iterator[tuple[MapFeature, Array]]:
    """Without repeated points, or the hairpins that no ribbon can follow."""
    for feature, (path_m, *_) in (pair for pair in airport.features if pair[0].kind == kind):
        path_m = path_m[np.r_[True, np.hypot(*np.diff(path_m, axis=0).T) > 0.01]]
        path_m = simplified(path_m, False, 0.05) if len(path_m) > 2 else path_m
        steps_m = np.diff(path_m, axis=0)
        cuts = np.flatnonzero((steps_m[1:] * steps_m[:-1]).sum(1) <= 0) + 1
        for first, last in zip([0, *cuts], [*cuts, len(path_m) - 1], strict=True):
            if last > first and math.dist(path_m[first], path_m[first + 1]) > 0:
                yield feature, path_m[first : last + 1]


def _cover(plan: Plan, quads_m: Array, *looks: Any, **labels: Any) -> None:
    plan.cover(WORLD, quads_m[..., ::-1], *looks, **labels)


def _hold_bars(airport: RealAirport, centrelines: list[Array]) -> Iterator[Array]:
    """Across the taxiway, where a map has only a point on its centreline."""
    starts_m = np.concatenate([np.empty((0, 2)), *(path[:-1] for path in centrelines)])
    steps_m = np.concatenate([np.empty((0, 2)), *(np.diff(path, axis=0) for path in centrelines)])
    for feature, (place_m, *_) in airport.features if len(starts_m) else ():
        if feature.kind == "hold_point":
            shares = (((place_m - starts_m) * steps_m).sum(1) / (steps_m**2).sum(1)).clip(0, 1)
            apart_m = np.hypot(*(starts_m + shares[:, None] * steps_m - place_m).T)
            east, north = steps_m[apart_m.argmin()] / np.hypot(*steps_m[apart_m.argmin()])
            if apart_m.min() < 3:
                yield place_m + np.outer((-10, 10), (north, -east))


def _paint(plan: Plan, airport: RealAirport) -> None:
    strips = airport.layout.strips
    paths = {kind: [path for _, path in _paths(airport, kind)] for kind in (*PAINT, *LIGHTS)}
    paths["hold"] += _hold_bars(airport, paths["centreline"])
    for kind, (marking, bands_m) in PAINT.items():
        for band_m in bands_m if paths[kind] else ():
            quads_m = np.concatenate([ribbon(subdivided(path, 30), band_m) for path in paths[kind]])
            # A map's taxiways run on to the middle of a runway, where they would cross its paint.
            quads_m = clear_of(strips, WORLD, quads_m[..., ::-1], -4)[..., ::-1]
            _cover(
                plan,
                quads_m,
                Layer.PAINT,
                YELLOW_PAINT if marking else WHITE_PAINT,
                0.9,
                marking=marking,
            )
    taxiways = [path for path in paths["centreline"] if run_along(path)[-1] > LONGEST_LEAD_IN_M]
    if not any(paths[kind] for kind in LIGHTS) and any(strip.length_m > 1500 for strip in strips):
        paths["green_lights"] = taxiways
    for kind, (intensity_cd, lamp, step_m, height_m) in LIGHTS.items():
        places_m = np.concatenate(
            [np.empty((0, 2)), *(spaced(path, step_m) for path in paths[kind])]
        )
        plan.light(
            WORLD, clear_of(strips, WORLD, places_m[:, ::-1], 3), intensity_cd, lamp, height_m
        )
    for path_m in taxiways:
        plan.routes += [Route(path_m, 7.0, strip, False) for strip in strips]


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


def _build(plan: Plan, airport: RealAirport, paved: Any, rng: RandomStream) -> None:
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


def _park(plan: Plan, airport: RealAirport, rng: RandomStream) -> None:
    """At about half the stands, the largest aircraft that fits between its neighbours."""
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
        kind = max(
            (k for k, (_, sizes_m, _) in FLEET.items() if sizes_m[0] <= max(room_m - 4, 8)),
            key=lambda k: FLEET[k][1],
        )
        mesh, (low_m, high_m), _ = FLEET[kind]
        length_m = rng.between(low_m, max(low_m, min(high_m, room_m - 4)))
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
            albedo = (0.78, 0.78, 0.8), rng.one_of(LIVERIES)
            plan.stand(
                place,
                mesh,
                (length_m,) * 3,
                albedo,
                instance=plan.new_instance(AIRCRAFT, kind=kind),
            )
    floodlit_m = np.reshape([place.moved(40)[:2] for place in plan.stands[::3]], (-1, 2))
    plan.light(
        WORLD,
        floodlit_m[:, ::-1],
        FLOODLIGHT_CD * largest_m / 70,
        LampKind.STREET,
        10 + largest_m / 4,
    )


@lru_cache(maxsize=8)
def _mapped_plan(airport: RealAirport, ingredients: frozenset[str]) -> Plan:
    import shapely

    plan, rng, areas = Plan(), airport.rng, pavements(airport)
    _cover(plan, _triangles(grounds(airport).simplify(15)), Layer.AIRFIELD, 0.0)
    for material, area in areas.items() if "taxiways" in ingredients else ():
        drawn = pavement_albedo(material == "concrete", rng.fork(material))
        _cover(
            plan, _triangles(area), Layer.TAXIWAY, ALBEDOS.get(material, drawn), 1, Surface.TAXIWAY
        )
    if areas and "taxiways" in ingredients:
        _paint(plan, airport)
    if "terminals" in ingredients:
        _build(plan, airport, shapely.union_all(list(areas.values())), rng.fork("buildings"))
        if areas:
            _park(plan, airport, rng.fork("stands"))
    roads = [
        ribbon(path, (-half, half))
        for f, path in _paths(airport, "road")
        for half in [(f.size or 6) / 2]
    ]
    if roads and "transport" in ingredients:
        _cover(plan, np.concatenate(roads), Layer.ROAD, (0.13, 0.13, 0.125))
    for tables, dtype in ((plan.solids, SOLID), (plan.outlying, SOLID), (plan.lamps, LAMP)):
        tables[:] = [join(tables, dtype)]
    return plan


def mapped_plan(airport: RealAirport, switches: frozenset[str], grass: Array) -> Plan:
    if not airport.features:
        return Plan()
    plan = _mapped_plan(airport, switches & {"taxiways", "terminals", "transport"}).copy()
    plan.patches[0] = turf = plan.patches[0].copy()  # Its colour alone changes with the season.
    turf["albedo"] = grass
    return plan
