"""Samples the country around an airport: its colours, landforms and way of building."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from runway_synth.core.noise import TABLE_SIZE, landform_tables, look_up
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.scalars import rgb
from runway_synth.core.types import Array, Rgb
from runway_synth.scenes.airport.profile import Profile
from runway_synth.scenes.land.terrain import FAR_M, SHORE_TEXEL_M, Terrain
from runway_synth.scenes.plan import Axis

MOTORWAY, RAILWAY, CANAL, ROAD = range(4)
# The line of a motorway, railway, canal or road: a parabola through a point.
CORRIDOR = np.dtype(
    [(name, "f8") for name in ("x_m", "y_m", "east", "north", "curvature_per_m", "half_width_m")]
    + [("kind", "i8")]
)
Span = tuple[float, float]


class Region(NamedTuple):
    """Ranges for one background. Shares are of the land's area."""

    woods: Span
    towns: Span
    farms: Span
    dryness: Span
    hills_m: Span
    mountain_chance: float
    coast_chance: float


REGIONS = {
    "urban": Region((0.05, 0.3), (0.7, 0.97), (0.2, 0.8), (0, 0.7), (3, 90), 0.35, 0.15),
    "rural": Region((0.05, 0.3), (0.03, 0.2), (0.7, 0.99), (0, 0.6), (3, 110), 0.2, 0.0),
    "coastal": Region((0.04, 0.55), (0.05, 0.6), (0.02, 0.6), (0, 0.9), (5, 140), 0.5, 1.0),
    "mountainous": Region((0.2, 0.65), (0.05, 0.45), (0.1, 0.7), (0, 0.7), (60, 250), 1.0, 0.1),
    "desert": Region((0.001, 0.03), (0.01, 0.3), (0.001, 0.2), (0.9, 1), (3, 90), 0.55, 0.05),
    "forest": Region((0.65, 0.97), (0.005, 0.12), (0.01, 0.35), (0, 0.35), (5, 160), 0.25, 0.05),
}
GRASS = {
    "spring": (0.085, 0.135, 0.035),
    "summer": (0.08, 0.115, 0.036),
    "autumn": (0.11, 0.118, 0.045),
    "winter": (0.125, 0.118, 0.065),
}
SOILS = ((0.15, 0.105, 0.07), (0.22, 0.125, 0.075), (0.085, 0.068, 0.052), (0.25, 0.2, 0.14))
SANDS = ((0.42, 0.32, 0.2), (0.36, 0.22, 0.13), (0.46, 0.4, 0.3), (0.25, 0.2, 0.15))
WATERS = ((0.008, 0.028, 0.05), (0.008, 0.045, 0.085), (0.02, 0.042, 0.04), (0.045, 0.055, 0.048))
ROOFS = (
    (0.27, 0.11, 0.07),
    (0.1, 0.1, 0.11),
    (0.2, 0.2, 0.2),
    (0.45, 0.44, 0.42),
    (0.17, 0.11, 0.08),
)


class Palette(NamedTuple):
    """Linear albedos of open ground."""

    lush: Rgb
    dry: Rgb
    soil: Rgb
    rock: Rgb
    sand: Rgb
    foliage: Rgb
    deep_water: Rgb
    shallow_water: Rgb
    dryness: float
    shallows_m: float
    water_gloss: float  # Calm water mirrors more of the sky.
    snowline_m: float


class LandUse(NamedTuple):
    """How land is divided, planted and built on."""

    seed: int
    grid_axis: tuple[float, float]
    block_m: tuple[float, float]
    disorder: float
    field_m: float
    hedges: float
    lone_trees: float
    garden_trees: float
    conifers: float
    bare_trees: float
    turned_leaves: float
    tree_height_m: float
    industry: float
    high_rise: float
    terraces_from: float  # How far into a town its houses start to adjoin; see `township`.
    shipping: float
    roof: Rgb
    road: Rgb
    lamp_cd: Rgb
    crops: Array
    corridors: Array  # Of CORRIDOR.


@dataclass(frozen=True)
class Landscape:
    terrain: Terrain
    palette: Palette
    land_use: LandUse


def _varied(colour: tuple[float, ...] | Array, spread: float, rng: RandomStream) -> Array:
    return np.array(colour) * np.exp(rng.jitter(2 * spread) + rng.normal(0, spread / 2, 3))


def sample_palette(background: str, season: str, rng: RandomStream) -> Palette:
    dryness = rng.between(*REGIONS[background].dryness)
    sand = _varied(rng.one_of(SANDS), 0.06, rng)
    lush, dry = _varied(GRASS[season], 0.1, rng), _varied((0.24, 0.195, 0.105), 0.1, rng)
    soil = _varied(rng.one_of(SOILS), 0.08, rng)
    if background == "desert":
        lush, dry, soil = 0.4 * lush + 0.45 * sand, sand, 0.5 * (soil + sand)
    water = _varied(rng.one_of(WATERS), 0.12, rng)
    tropical = rng.happens(0.15 + 0.3 * dryness)
    return Palette(
        lush=rgb(lush),
        dry=rgb(dry),
        soil=rgb(soil),
        rock=rgb(0.4 * soil + _varied((0.1, 0.1, 0.1), 0.1, rng)),
        sand=rgb(0.6 * sand + 0.17),
        foliage=rgb(_varied((0.036 + 0.025 * dryness, 0.066, 0.024), 0.1, rng)),
        deep_water=rgb(water),
        shallow_water=rgb((0.06, 0.21, 0.21) if tropical else water + (0.025, 0.04, 0.025)),
        dryness=dryness,
        shallows_m=rng.log_between(40, 700),
        water_gloss=rng.log_between(0.2, 1.2),
        snowline_m=rng.between(500, 1100) if season == "winter" and dryness < 0.6 else 1900.0,
    )


def airfield_grass(palette: Palette, rng: RandomStream) -> Array:
    dried = min(1.0, max(0.0, palette.dryness + rng.between(-0.25, 0.3)))
    return _varied(
        np.array(palette.lush) * (1.15 - 1.15 * dried) + np.array(palette.dry) * dried, 0.06, rng
    )


def _level(span: Span, present: bool, rng: RandomStream) -> float:
    """The level that a unit normal field exceeds over a share of the land drawn from `span`."""
    level = -NormalDist().inv_cdf(rng.between(*span))
    return level if present else FAR_M


def sample_terrain(
    profile: Profile,
    zones: Array,
    valley: Axis,
    background: str,
    ingredients: frozenset[str],
    rng: RandomStream,
) -> Terrain:
    region, water = REGIONS[background], rng.fork("water")
    wet, alpine = "water" in ingredients, background == "mountainous"
    # The coast is pinned to a place near the threshold, so that a coastal row shows its sea.
    origin = rng.between(0, TABLE_SIZE), rng.between(0, TABLE_SIZE)
    side, ragged_m = water.sign(), water.log_between(120, 900)
    seaward = Axis.towards(0.0, 0.0, valley.heading_deg + side * water.between(15, 105))
    beach = valley.moved(water.between(-700, 350), side * water.between(0, 350))
    wobble = look_up(landform_tables()[0], *np.add(origin, np.divide(beach[:2], SHORE_TEXEL_M)))
    coast_m = seaward.to_local(beach[:2])[0] - ragged_m * wobble
    has_coast = wet and water.happens(region.coast_chance)
    bank = Axis.towards(0.0, 0.0, water.between(0, 360))
    has_river = wet and background != "desert" and water.happens(0.35)
    river_m = bank.to_local(valley.moved(water.between(0, 1500), water.jitter(700))[:2])[0]

    hilly = "relief" in ingredients
    mountains_m = rng.between(900, 2300) if alpine else rng.log_between(200, 1400)
    return Terrain(
        *landform_tables(),
        zones=zones.astype(np.float32),
        origin=origin,
        main_axis=profile.main_axis,  # type: ignore[arg-type]
        profile=profile.profile,
        airfield=profile.airfield,
        hills_m=rng.log_between(*region.hills_m) * hilly,
        mountains_m=mountains_m * rng.happens(region.mountain_chance) * hilly,
        foothills_m=rng.between(2200, 6000) if alpine else rng.between(7000, 20_000),
        valleys=np.array([valley], float),
        coast=(*seaward[2:], float(coast_m) if has_coast else FAR_M, ragged_m),
        lake_level=_level(
            (0.001, 0.05), wet and background != "desert" and water.happens(0.4), water
        ),
        river=(*bank[2:], float(river_m) if has_river else FAR_M, water.log_between(15, 160)),
        wood_level=_level(region.woods, "trees" in ingredients, rng),
        town_level=_level(region.towns, "towns" in ingredients, rng),
        farm_level=_level(region.farms, "fields" in ingredients, rng),
    )


def _corridors(valley: Axis, count: int, rng: RandomStream) -> Array:
    """Roads, railways and canals. Half of them run the way of the approach, as a runway does."""
    rows = []
    for _ in range(count):
        kind = rng.weighted({MOTORWAY: 0.4, RAILWAY: 0.17, CANAL: 0.08, ROAD: 0.35})
        through = valley.moved(rng.between(200, 3000), rng.sign() * rng.between(100, 1300))
        turn_deg = rng.jitter(14) if rng.happens(0.5) else rng.between(0, 180)
        axis = Axis.towards(through.x_m, through.y_m, valley.heading_deg + turn_deg)
        half_width_m = rng.between(*((11, 20), (5, 13), (9, 24), (4, 8))[kind])
        rows.append((*axis, rng.jitter(7e-5), half_width_m, kind))
    return np.array(rows, CORRIDOR)


def sample_land_use(
    background: str,
    season: str,
    palette: Palette,
    valley: Axis,
    ingredients: frozenset[str],
    rng: RandomStream,
) -> LandUse:
    lush, dry, soil = np.array(palette[:3])
    green = np.array(GRASS[season])
    ripe = {"spring": 0.15, "summer": 0.4, "autumn": 0.55, "winter": 0.55}[
        season
    ] + 0.3 * palette.dryness
    crops = [
        _varied(rng.one_of((dry, soil, 1.25 * dry, 0.5 * (dry + soil))), 0.1, rng)
        if rng.happens(ripe)
        else _varied(rng.one_of((lush, 0.7 * green, 0.7 * lush + 0.3 * dry)), 0.11, rng)
        for _ in range(16)
    ]
    heading, block_m = rng.between(0, math.tau), rng.between(300, 520)
    trees = float("trees" in ingredients) * (0.3 if background == "desert" else 1)
    busy = 2 * (background == "urban")
    return LandUse(
        seed=rng.seed(),
        grid_axis=(math.sin(heading), math.cos(heading)),
        block_m=(block_m, block_m * rng.between(0.7, 1.2)),
        disorder=rng.between(0.3, 1) * rng.happens(0.8),
        field_m=rng.log_between(70, 330),
        hedges=trees * rng.between(0, 0.75),
        lone_trees=trees * rng.log_between(0.01, 0.2) * (1 + 3 * palette.dryness),
        garden_trees=trees * rng.between(0.3, 1),
        conifers=rng.between(0, 1) ** 2 * (palette.dryness < 0.6),
        bare_trees=rng.between(0.5, 1) * (season == "winter"),
        turned_leaves=rng.between(0.1, 0.7) * (season == "autumn"),
        tree_height_m=rng.between(12, 21) * (1 - 0.68 * palette.dryness**2),
        industry=rng.between(0.05, 0.35),
        high_rise=rng.between(0, 0.5) if busy else rng.between(0, 0.08),
        terraces_from=2.5 * rng.draw_for("terraces") - 0.5,
        shipping=rng.draw_for("shipping") * ("transport" in ingredients),
        roof=rgb(palette.sand if background == "desert" else rng.one_of(ROOFS)),
        road=rgb(np.array((1.03, 1, 0.95)) * rng.log_between(0.09, 0.3)),
        lamp_cd=rgb(rng.one_of(((1.7, 0.85, 0.2), (1.45, 0.92, 0.4), (1.0, 1.0, 0.95)))),
        crops=np.array(crops, np.float32),
        corridors=_corridors(valley, rng.integer(1, 4 + busy) * ("transport" in ingredients), rng),
    )
