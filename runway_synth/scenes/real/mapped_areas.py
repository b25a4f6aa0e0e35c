"""A map's features as areas and paths."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from runway_synth.core.types import Array
from runway_synth.geo.airports.survey import MapFeature
from runway_synth.geometry.polygons import simplified
from runway_synth.scenes.plan import Axis, Plan, boxes
from runway_synth.scenes.real.airport import RealAirport

WORLD = Axis(0, 0, 0, 1)
PAVING = ("asphalt", "concrete", "gravel", "dirt")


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


def triangles(area: Any) -> Array:
    """As quads whose first side is the shortest, which is how they are cut into fewest pieces."""
    import shapely

    polygons = [part for part in shapely.get_parts(area) if part.geom_type == "Polygon"]
    parts = shapely.get_parts(shapely.constrained_delaunay_triangles(polygons))
    corners = shapely.get_coordinates(parts).reshape(-1, 4, 2)
    first = np.linalg.norm(np.diff(corners, axis=1), axis=2).argmin(1)
    return np.asarray(
        corners[np.arange(len(corners))[:, None], (first[:, None] + (0, 1, 2, 2)) % 3]
    )


def paths_of(airport: RealAirport, kind: str) -> Iterator[tuple[MapFeature, Array]]:
    """Without repeated points, or the hairpins that no ribbon can follow."""
    for feature, (path_m, *_) in (pair for pair in airport.features if pair[0].kind == kind):
        path_m = path_m[np.r_[True, np.hypot(*np.diff(path_m, axis=0).T) > 0.01]]
        path_m = simplified(path_m, False, 0.05) if len(path_m) > 2 else path_m
        steps_m = np.diff(path_m, axis=0)
        cuts = np.flatnonzero((steps_m[1:] * steps_m[:-1]).sum(1) <= 0) + 1
        for first, last in zip([0, *cuts], [*cuts, len(path_m) - 1], strict=True):
            if last > first and math.dist(path_m[first], path_m[first + 1]) > 0:
                yield feature, path_m[first : last + 1]


def cover(plan: Plan, quads_m: Array, *looks: Any, **labels: Any) -> None:
    plan.cover(WORLD, quads_m[..., ::-1], *looks, **labels)
