"""The lie of the land: height, water and cover as pure functions of position."""

import math
from typing import NamedTuple

import numpy as np

from runway_synth.core.kernels import helper, inline, kernel
from runway_synth.core.noise import look_up
from runway_synth.core.references import by_reference
from runway_synth.core.scalars import f32, mix, saturate, smooth
from runway_synth.core.types import Array
from runway_synth.geometry.geodesy import EARTH_RADIUS_M
from runway_synth.scenes.land.grids import (
    CLEARANCE,
    HEIGHT,
    NO_GRID,
    SEASHORE,
    TOWNS,
    WATERSIDE,
    WOODS,
    Grid,
    spline_in,
    value_in,
)

FAR_M = 1e6
SHORE_TEXEL_M = 17.0


class Terrain(NamedTuple):
    rolling: Array
    ridged: Array
    zones: Array  # The airfield, as rows of x, y, east, north, length and radius.
    origin: tuple[float, float]  # Where this scene lies in the noise tables.
    main_axis: tuple[float, float, float, float]  # From the middle of the main runway.
    profile: tuple[float, float, float]  # Half length in metres, grade, hump in metres.
    hills_m: float
    mountains_m: float
    foothills_m: float  # How far from the airfield the mountains reach full height.
    valleys: Array  # Lines of approach, kept free of obstacles, as rows of x, y, east and north.
    coast: tuple[float, float, float, float]  # Seaward east and north, distance, raggedness.
    lake_level: float
    river: tuple[float, float, float, float]  # Normal east and north, distance, half width.
    wood_level: float
    town_level: float
    farm_level: float
    airfield: Grid = NO_GRID  # At a real airport, in place of `profile`.
    measured: Grid = NO_GRID  # In place of hills, mountains and the coast.
    mapped: Grid = NO_GRID


@inline
def curvature_drop(x: float, y: float) -> float:
    return (x * x + y * y) / (2 * EARTH_RADIUS_M)


@inline
def airfield_height(terrain: Terrain, x: float, y: float) -> float:
    """A grade and a hump along the main runway, level beyond its ends."""
    if terrain.airfield.cells_per_m > 0:
        return spline_in(terrain.airfield, x, y) - curvature_drop(x, y)
    origin_x, origin_y, east, north = terrain.main_axis
    half_m, grade, hump_m = terrain.profile
    along = ((x - origin_x) * east + (y - origin_y) * north) / half_m
    # It levels off gently, since a crossing runway may lead over this place.
    past = min(max(abs(along) - 1, 0.0) / 0.1, 1.0)
    along = math.copysign(
        min(abs(along), 1.0) + 0.1 * past * (1 - past * past * (1 - past / 2)), along
    )
    return grade * half_m * along + hump_m * (1 - along * along)


@inline
def clearance(terrain: Terrain, x: float, y: float) -> float:
    """Metres outside the airfield; negative within it."""
    nearest_m, zones = f32(FAR_M), terrain.zones
    for zone in range(len(zones)):
        east, north = f32(x) - zones[zone, 0], f32(y) - zones[zone, 1]
        along = min(max(east * zones[zone, 2] + north * zones[zone, 3], f32(0)), zones[zone, 4])
        east, north = east - along * zones[zone, 2], north - along * zones[zone, 3]
        nearest_m = min(nearest_m, np.sqrt(east * east + north * north) - zones[zone, 5])
    if terrain.mapped.cells_per_m > 0:
        return min(nearest_m, f32(value_in(terrain.mapped, CLEARANCE, x, y)))
    return nearest_m


@inline
def _field(terrain: Terrain, x: float, y: float, texel_m: float, shift: float) -> float:
    """One of many independent smooth fields, with mean 0 and deviation 1."""
    start_x, start_y = terrain.origin
    return look_up(terrain.rolling, start_x + shift + x / texel_m, start_y - shift + y / texel_m)


@inline
def shore(terrain: Terrain, x: float, y: float, clearance_m: float) -> float:
    """Roughly the metres to the nearest water; negative on it. The airfield is always dry."""
    wobble = _field(terrain, x, y, SHORE_TEXEL_M, 0.0)
    seaward_x, seaward_y, coast_m, ragged_m = terrain.coast
    inland_m = coast_m - x * seaward_x - y * seaward_y + wobble * ragged_m
    inland_m = min(inland_m, (terrain.lake_level + wobble) * 700)
    normal_x, normal_y, river_m, half_width_m = terrain.river
    bank_m = abs(x * normal_x + y * normal_y - river_m + wobble * 420) - half_width_m
    if terrain.measured.cells_per_m > 0:
        inland_m = value_in(terrain.measured, SEASHORE, x, y)
    if terrain.mapped.cells_per_m > 0:
        inland_m = min(inland_m, value_in(terrain.mapped, WATERSIDE, x, y))
    return max(min(inland_m, bank_m), 25 + 12 * wobble * wobble - clearance_m)


@inline
def headroom(terrain: Terrain, x: float, y: float) -> float:
    """How far anything may rise above the airfield without blocking the approach."""
    least_m, lines = FAR_M, terrain.valleys
    for n in range(len(lines)):
        from_x, from_y, east, north = x - lines[n, 0], y - lines[n, 1], lines[n, 2], lines[n, 3]
        along_m, aside_m = from_x * east + from_y * north, abs(from_x * north - from_y * east) - 120
        least_m = min(least_m, 0.012 * max(along_m, 0.0) + 0.3 * max(aside_m, -along_m - 2000, 0.0))
    return least_m


@inline
def relief(terrain: Terrain, x: float, y: float, clearance_m: float, shore_m: float) -> float:
    """Height above the airfield's own surface."""
    if clearance_m <= 0 or shore_m <= 0:
        return 0.0
    rise_m = terrain.hills_m * (0.6 + 0.5 * _field(terrain, x, y, 21.0, 300.0))
    rise_m *= smooth(clearance_m / 1400)
    if terrain.mountains_m > 0:
        start_x, start_y = terrain.origin
        ridge = look_up(terrain.ridged, start_y + x / 38, start_x + y / 38)
        rise_m += (
            terrain.mountains_m * (0.12 + ridge * ridge) * smooth(clearance_m / terrain.foothills_m)
        )
    rise_m *= saturate(shore_m / (300 + 1.5 * abs(rise_m)))
    limit_m = headroom(terrain, x, y) + 1e-3
    return rise_m if rise_m < 0 else rise_m * limit_m / math.sqrt(rise_m**2 + limit_m**2)


@helper
def survey(terrain: Terrain, x: float, y: float) -> tuple[float, float, float]:
    """Height, clearance from the airfield and distance from water, in metres."""
    clearance_m = clearance(terrain, x, y)
    if clearance_m < -10:
        return airfield_height(terrain, x, y), clearance_m, 400.0
    shore_m = shore(terrain, x, y, clearance_m)
    height_m = airfield_height(terrain, x, y)
    if terrain.measured.cells_per_m > 0:
        real_m = value_in(terrain.measured, HEIGHT, x, y) - curvature_drop(x, y)
        height_m = mix(height_m, real_m, smooth(clearance_m / 220))
    else:
        height_m += relief(terrain, x, y, clearance_m, shore_m)
    return height_m, clearance_m, shore_m


@inline
def _as_mapped(terrain: Terrain, plane: int, x: float, y: float, drawn: float) -> float:
    """A map holds 1 or -1 where it knows, and 0 where it doesn't."""
    if terrain.mapped.cells_per_m == 0:
        return drawn
    known = value_in(terrain.mapped, plane, x, y)
    return known + drawn * (1 - abs(known))


@inline
def woodland(terrain: Terrain, x: float, y: float) -> float:
    """Positive in woods."""
    return _as_mapped(terrain, WOODS, x, y, _field(terrain, y, x, 4.3, 500.0) - terrain.wood_level)


@inline
def township(terrain: Terrain, x: float, y: float) -> float:
    """Positive in towns, and largest at their centres."""
    return _as_mapped(terrain, TOWNS, x, y, _field(terrain, x, y, 9.0, 700.0) - terrain.town_level)


@inline
def farmland(terrain: Terrain, x: float, y: float) -> float:
    """Positive where fields are worked."""
    return _field(terrain, y, x, 12.0, 150.0) - terrain.farm_level


@kernel
def _lift(terrain: Terrain, points_m: Array) -> None:
    for point in range(len(points_m)):
        points_m[point, 2] += airfield_height(terrain, points_m[point, 0], points_m[point, 1])


def on_airfield(terrain: Terrain, points_m: Array) -> Array:
    """World points for (n, 2) places on the airfield, or (n, 3) places above it."""
    lifted_m = np.zeros((len(points_m), 3))
    lifted_m[:, : points_m.shape[1]] = points_m
    _lift(terrain, lifted_m)
    return lifted_m


@kernel
def height_at(terrain: Terrain, x: float, y: float) -> float:
    return survey(by_reference(terrain), x, y)[0]


@kernel
def stand_on_land(terrain: Terrain, points_m: Array) -> None:
    land = by_reference(terrain)
    for point in range(len(points_m)):
        points_m[point, 2] += survey(land, points_m[point, 0], points_m[point, 1])[0]
