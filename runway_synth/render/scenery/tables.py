"""Puts single things into the tables of a landscape, where there is room for them."""

from typing import NamedTuple

import numpy as np

from runway_synth.core.kernels import helper, inline
from runway_synth.core.noise import chance, value_noise
from runway_synth.core.scalars import f32, mix, mix_rgb, put
from runway_synth.core.types import Array, Record, Rgb, Vector
from runway_synth.core.vocabulary import LampKind
from runway_synth.scenes.land.landscape import LandUse, Palette
from runway_synth.scenes.land.terrain import Terrain, airfield_height, headroom, survey
from runway_synth.scenes.plan import LAMP, PATCH, SOLID, TREE

Point = tuple[float, float]
Quad = tuple[Point, Point, Point, Point]
# Tree shapes come in three families of this many: broadleaved, conifer and bare.
SHAPES_PER_FAMILY = 6
MAST_M = 9.0
_PATCHES, _SOLIDS, _TREES, _LAMPS = range(4)
# What is drawn of a tree.
_TREE, (_SPECIES, _BARE, _HEIGHT, _TURNED, _TONE, _SHAPE) = 1, range(1, 7)
_STREET = int(LampKind.STREET)


class Scenery(NamedTuple):
    patches: Array
    solids: Array
    trees: Array
    lamps: Array
    counts: Array


class Site(NamedTuple):
    terrain: Terrain
    palette: Palette
    land_use: LandUse
    out: Scenery
    # The ends of the camera's way. Detail is chosen once for all of it, so that nothing pops up.
    track_m: tuple[Vector, Vector]


@helper
def viewer_of(site: Site, x: float, y: float) -> Vector:
    """The place on the camera's way from which a place is last seen ahead."""
    start, end = site.track_m
    east, north = end[0] - start[0], end[1] - start[1]
    along, aside = (
        (x - start[0]) * east + (y - start[1]) * north,
        (x - start[0]) * north - (y - start[1]) * east,
    )
    share = min(max((along - abs(aside)) / (east * east + north * north + 1e-9), 0.0), 1.0)
    return mix(start[0], end[0], share), mix(start[1], end[1], share), mix(start[2], end[2], share)


def empty_scenery(lamps_lit: bool) -> Scenery:
    return Scenery(
        np.empty(80_000, PATCH),
        np.empty(80_000, SOLID),
        np.empty(250_000, TREE),
        np.empty(40_000 * lamps_lit, LAMP),
        np.zeros(4, np.int64),
    )


@helper
def add_patch(site: Site, quad: Quad, albedo: Rgb, opacity: float, layer: int) -> None:
    patches, counts = site.out.patches, site.out.counts
    if counts[_PATCHES] == len(patches):
        return
    patch = patches[counts[_PATCHES]]
    counts[_PATCHES] += 1
    for corner in range(4):
        patch.corners_m[corner, 0], patch.corners_m[corner, 1] = quad[corner]
    put(patch.albedo, albedo)
    patch.opacity, patch.layer = opacity, layer
    patch.surface = patch.marking = patch.instance = patch.runway_bit = 0


@inline
def _aside_m(corridor: Record, x: float, y: float) -> float:
    east, north = x - corridor.x_m, y - corridor.y_m
    along_m = east * corridor.east + north * corridor.north
    return (
        east * corridor.north - north * corridor.east - corridor.curvature_per_m * along_m * along_m
    )


@inline
def _room(
    site: Site, x: float, y: float, radius_m: float, off_corridors: bool
) -> tuple[float, float]:
    """The ground's height, and how tall a thing may stand there: zero where nothing may."""
    for number in range(len(site.land_use.corridors) * off_corridors):
        corridor = site.land_use.corridors[number]
        if abs(_aside_m(corridor, x, y)) < corridor.half_width_m + radius_m:
            return 0.0, 0.0
    z, clearance_m, shore_m = survey(site.terrain, x, y)
    if min(clearance_m, shore_m - 12) < radius_m:
        return z, 0.0
    rise_m = z - airfield_height(site.terrain, x, y)
    return z, 6 + max(headroom(site.terrain, x, y) - rise_m, 0.0)


@helper
def add_tree(
    site: Site,
    x: float,
    y: float,
    key: int,
    stature: float,
    least_width_m: float,
    alone: bool,
    presence: float,
) -> None:
    trees, counts, land_use = site.out.trees, site.out.counts, site.land_use
    z, limit_m = _room(site, x, y, 5.0, True)
    if limit_m == 0 or counts[_TREES] == len(trees):
        return
    tree = trees[counts[_TREES]]
    counts[_TREES] += 1
    stand, luck = value_noise(x / 170, y / 170, land_use.seed), chance(key, _TREE, _SPECIES)
    family = 0
    if 0.5 + 0.4 * stand + 0.3 * (luck - 0.5) < land_use.conifers * (0.5 if alone else 1.0):
        family = 1
    elif chance(key, _TREE, _BARE) < land_use.bare_trees:
        family = 2
    height_m = min(
        limit_m,
        land_use.tree_height_m * stature * (0.7 + 0.5 * chance(key, _TREE, _HEIGHT) + 0.2 * stand),
    )
    albedo = site.palette.foliage
    if family == 1:
        albedo = mix_rgb(albedo, (f32(0.014), f32(0.032), f32(0.018)), f32(0.75))
    elif family == 2:
        albedo = f32(0.085), f32(0.068), f32(0.055)
    elif chance(key, _TREE, _TURNED) < land_use.turned_leaves:
        albedo = mix_rgb(albedo, (f32(0.125), f32(0.082), f32(0.026)), f32(luck))
    tone, warmth = 0.7 + 0.65 * chance(key, _TREE, _TONE) - 0.2 * stand, 0.85 + 0.45 * luck * luck
    put(tree.albedo, (albedo[0] * tone * warmth, albedo[1] * tone, albedo[2] * tone))
    put(tree.base_m, (x, y, z))
    tree.width_m = max(height_m * (0.55 if family == 1 else 0.85 + 0.35 * luck), least_width_m)
    tree.height_m, tree.stands_alone, tree.presence = height_m, alone, 255 * presence
    tree.shape = SHAPES_PER_FAMILY * family + int(SHAPES_PER_FAMILY * chance(key, _TREE, _SHAPE))


@helper
def add_solid(
    site: Site,
    base_m: tuple[float, float, float],
    direction: Point,
    size_m: tuple[float, float, float],
    mesh: int,
    body: Rgb,
    trim: Rgb,
    windows: float,
) -> None:
    solids, counts = site.out.solids, site.out.counts
    if counts[_SOLIDS] == len(solids):
        return
    solid = solids[counts[_SOLIDS]]
    counts[_SOLIDS] += 1
    put(solid.base_m, base_m)
    put(solid.size_m, size_m)
    put(solid.albedo[0], body)
    put(solid.albedo[1], trim)
    solid.direction[0], solid.direction[1] = direction
    solid.mesh, solid.windows, solid.instance = mesh, windows, 0


@helper
def add_building(
    site: Site,
    x: float,
    y: float,
    direction: Point,
    size_m: tuple[float, float, float],
    mesh: int,
    walls: Rgb,
    roof: Rgb,
    windows: float,
) -> None:
    z, limit_m = _room(site, x, y, 0.6 * max(size_m[0], size_m[1]), True)
    if limit_m > 0:
        # Sunk a little, so that no corner hangs in the air on a slope.
        sunk_m = (size_m[0], size_m[1], min(size_m[2], limit_m) + 1)
        add_solid(site, (x, y, z - 1), direction, sunk_m, mesh, walls, roof, windows)


@helper
def add_glow(
    site: Site, position_m: tuple[float, float, float], cd: tuple[float, float, float], kind: int
) -> None:
    lamps, counts = site.out.lamps, site.out.counts
    if counts[_LAMPS] == len(lamps):
        return
    lamp = lamps[counts[_LAMPS]]
    counts[_LAMPS] += 1
    put(lamp.position_m, position_m)
    put(lamp.intensity_cd, cd)
    lamp.aim[0] = lamp.aim[1] = 0
    lamp.kind, lamp.runway, lamp.setting = kind, -1, MAST_M


@helper
def add_lamp(site: Site, x: float, y: float, key: int, cd: float) -> None:
    """A street lamp: mostly the local kind, now and then a cold white one."""
    if len(site.out.lamps) == 0:
        return
    z, limit_m = _room(site, x, y, 0.0, False)
    if limit_m > 0:
        luck = chance(key, int(x), int(y))
        colour = (f32(0.85), f32(1), f32(1.1)) if luck < 0.25 else site.land_use.lamp_cd
        cd *= 0.25 + 2.2 * chance(key, int(y), int(x)) ** 3
        add_glow(
            site, (x, y, z + MAST_M), (colour[0] * cd, colour[1] * cd, colour[2] * cd), _STREET
        )
