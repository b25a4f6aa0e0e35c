"""The country around a real airport: its heights, water, woods and towns, and its sun."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import SEASONS
from runway_synth.errors import RunwaySynthError
from runway_synth.geo import elevation
from runway_synth.recipe.conditions import ConditionSettings
from runway_synth.recipe.values import Choice, as_weights
from runway_synth.scenes.land.grids import HEIGHT, NO_GRID, SEASHORE, WATERSIDE, Grid
from runway_synth.scenes.land.terrain import FAR_M, Terrain
from runway_synth.scenes.real.airport import RealAirport
from runway_synth.scenes.real.mapped_areas import grounds, shapes_of

MAP_HALF_M, MAP_CELL_M = 9000.0, 20.0
MAP_SIDE = round(2 * MAP_HALF_M / MAP_CELL_M) + 1
GENTLE_HILLS_M = 35.0  # Invented hills must never stand in the way of a real flight.
LEVEL_BACKGROUNDS = ("rural", "urban", "forest")


def _signed_distances_m(inside: Array, cell_m: float) -> Array:
    """Negative inside."""
    if not inside.any():
        return np.full(inside.shape, FAR_M, np.float32)
    out, within = (
        cv2.distanceTransform(m.view(np.uint8), cv2.DIST_L2, 5) for m in (~inside, inside)
    )
    return np.asarray(cv2.blur(np.minimum(out, 1e4) - np.minimum(within, 1e4), (3, 3)) * cell_m)


@lru_cache(maxsize=8)
def measured_land(airport: RealAirport) -> Grid:
    """Water is where the heights are dead level: the sea at zero, and lakes anywhere."""
    if (heights_m := airport.heights_m) is None:
        return NO_GRID
    level = cv2.morphologyEx(heights_m, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) < 1e-3
    # Plains measured to the whole metre are level in patches, but not across half a kilometre.
    broad = cv2.morphologyEx(level.view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    count, labels = cv2.connectedComponents(level.view(np.uint8), connectivity=4)
    pieces: Array = labels
    wet = np.isin(np.arange(count), np.unique(pieces[broad > 0]))
    middle = len(pieces) // 2
    wet[0] = False
    wet[pieces[middle, middle]] &= abs(heights_m[middle, middle]) < 0.01
    water = cv2.dilate(wet[pieces].view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    shore_m = _signed_distances_m(water, elevation.CELL_M)
    return Grid.of(elevation.CELL_M, heights_m - airport.frame.elevation_m, shore_m)


def _drawn(areas: Iterable[Any]) -> Array:
    import rasterio.features

    corner_m, areas = -MAP_HALF_M - MAP_CELL_M / 2, [area for area in areas if not area.is_empty]
    place = rasterio.Affine(MAP_CELL_M, 0, corner_m, 0, MAP_CELL_M, corner_m)
    cells = np.zeros((MAP_SIDE, MAP_SIDE), np.uint8)
    inside = (
        rasterio.features.rasterize(areas, out=cells, transform=place) if areas else cells
    ) > 0
    inside[[0, -1]] = inside[:, [0, -1]] = False  # The edge stands for all that lies beyond.
    return np.asarray(inside)


def _sea(airport: RealAirport) -> list[Any]:
    """It lies to the right of a coastline, as far as the coastline reaches."""
    import shapely

    lines = [
        parts[0]
        for feature, parts in airport.features
        if feature.kind == "coast" and len(parts[0]) > 1
    ]
    if not lines:
        return []
    coast = shapely.MultiLineString(lines)
    ends_m = shapely.get_coordinates(coast.boundary)
    reach_m = min(np.abs(ends_m).max(1).min(initial=MAP_HALF_M) - 1, MAP_HALF_M)
    frame = shapely.box(-reach_m, -reach_m, reach_m, reach_m)
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all([coast, frame.exterior])]))
    middles_m = np.concatenate([(line[1:] + line[:-1]) / 2 for line in lines])
    right_m = np.concatenate([np.diff(line, axis=0)[:, ::-1] for line in lines]) * (1e-3, -1e-3)

    def count(face: Any, points_m: Array) -> int:
        return int(shapely.get_num_coordinates(face.intersection(shapely.multipoints(points_m))))

    return [f for f in faces if count(f, middles_m + right_m) > count(f, middles_m - right_m)]


@lru_cache(maxsize=8)
def mapped_land(airport: RealAirport) -> Grid:
    if not airport.features:
        return NO_GRID
    import shapely

    def areas(*kinds: str) -> list[Any]:
        return [area for _, area in shapes_of(airport, *kinds)]

    def cover(kind: str) -> Array:
        """Between a map's patches of it there is none; beyond them all, nothing is known."""
        known = _drawn([shapely.envelope(shapely.GeometryCollection(areas(kind)))])
        return np.asarray(2.0 * _drawn(areas(kind)) - known)

    built = _drawn([grounds(airport)])
    houses = cv2.dilate(
        _drawn(a.buffer(MAP_CELL_M / 2) for a in areas("building")).view(np.uint8),
        np.ones((11, 11), np.uint8),
    )
    water = _drawn([*areas("water", "river"), *_sea(airport)])
    # Where a map has the houses themselves, none is invented among them.
    towns = np.where(houses, -1, cover("town"))
    clearance_m = _signed_distances_m(built, MAP_CELL_M) - 15
    return Grid.of(
        MAP_CELL_M, clearance_m, _signed_distances_m(water, MAP_CELL_M), cover("wood"), towns
    )


def background_of(airport: RealAirport, wanted: Choice) -> str:
    """What its land shows, among those that the recipe allows; else one drawn for the airport."""
    weights, land, seen = as_weights(wanted), measured_land(airport), []
    if land.cells_per_m:
        middle = land.planes.shape[1] // 2
        near = land.planes[:, middle - 200 : middle + 200, middle - 200 : middle + 200]
        seen = ["coastal"] * bool(land.planes[SEASHORE, middle, middle] < 4000)
        seen += ["mountainous"] * bool(np.ptp(near[HEIGHT]) > 700)
    level = {name: weights[name] for name in LEVEL_BACKGROUNDS if name in weights}
    drawn = airport.rng.fork("background").weighted(level or weights)
    return next((name for name in seen if name in weights), drawn)


def as_surveyed(terrain: Terrain, airport: RealAirport, background: str) -> Terrain:
    """Drawn land, with what the files give in place of what was drawn."""
    ends = [strip.threshold(end).reversed() for strip in airport.layout.strips for end in (0, 1)]
    measured, mapped = measured_land(airport), mapped_land(airport)
    terrain = terrain._replace(valleys=np.array(ends, float), measured=measured, mapped=mapped)
    if background != "mountainous":
        terrain = terrain._replace(hills_m=min(terrain.hills_m, GENTLE_HILLS_M), mountains_m=0.0)
    has_water = measured.cells_per_m or (
        mapped.cells_per_m and mapped.planes[WATERSIDE, 0, 0] < FAR_M / 2
    )
    no_coast, no_river = (*terrain.coast[:2], FAR_M, 0.0), (*terrain.river[:2], FAR_M, 0.0)
    coast = no_coast if has_water or background != "coastal" else terrain.coast
    return terrain._replace(coast=coast, river=no_river, lake_level=FAR_M)


def at_time(settings: ConditionSettings, airport: RealAirport, time: datetime) -> ConditionSettings:
    """With the sun, the lighting and the season of that moment there."""
    import astral.sun

    if not airport.located:
        raise RunwaySynthError(
            f"conditions.time needs the place of {airport.survey.ident}, which its file doesn't "
            "give"
        )
    frame = airport.frame
    observer, time = astral.Observer(frame.latitude_deg, frame.longitude_deg), time.astimezone(UTC)
    elevation_deg, azimuth_deg = (
        astral.sun.elevation(observer, time),
        astral.sun.azimuth(observer, time),
    )
    twilight = "dawn" if azimuth_deg < 180 else "dusk"
    lighting = "day" if elevation_deg >= 6 else "night" if elevation_deg < -6 else twilight
    season = SEASONS[((time.month - 3) // 3 + 2 * (frame.latitude_deg < 0)) % 4]
    sun = {
        "sun_elevation_deg": elevation_deg,
        "sun_azimuth_deg": azimuth_deg,
        "sun_bearing_deg": None,
    }
    return settings.model_copy(update=sun | {"lighting": lighting, "season": season})
