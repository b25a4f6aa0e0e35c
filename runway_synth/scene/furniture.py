"""Puts single things into the tables of a landscape, where there is room for them."""

from typing import NamedTuple

import numpy as np

from runway_synth.jit import Array, Rgb, f32, helper, inline, mix_rgb, put
from runway_synth.noise import chance, value_noise
from runway_synth.scene.landscape import Customs, Palette
from runway_synth.scene.plan import LAMP, PATCH, SOLID, TREE, LampKind
from runway_synth.scene.terrain import Terrain, airfield_height, headroom, survey

Point = tuple[float, float]
Quad = tuple[Point, Point, Point, Point]
# Tree shapes come in three families of this many: broadleaved, conifer and bare.
SHAPES_PER_FAMILY = 6
MAST_M = 9.0
_STREET = int(LampKind.STREET)


class Furniture(NamedTuple):
    patches: Array
    solids: Array
    trees: Array
    lamps: Array
    counts: Array


class Site(NamedTuple):
    terrain: Terrain
    palette: Palette
    customs: Customs
    out: Furniture


def new_furniture(lamps_lit: bool) -> Furniture:
    return Furniture(
        np.empty(80_000, PATCH),
        np.empty(80_000, SOLID),
        np.empty(250_000, TREE),
        np.empty(40_000 * lamps_lit, LAMP),
        np.zeros(4, np.int64),
    )


@helper
def add_patch(site: Site, quad: Quad, albedo: Rgb, opacity: float, layer: int) -> None:
    patches, counts = site.out.patches, site.out.counts
    if counts[0] == len(patches):
        return
    patch = patches[counts[0]]
    counts[0] += 1
    for corner in range(4):
        patch.corners_m[corner, 0], patch.corners_m[corner, 1] = quad[corner]
    put(patch.albedo, albedo)
    patch.opacity, patch.layer = opacity, layer
    patch.surface = patch.marking = patch.instance = patch.runway_bit = 0


@inline
def aside_from_way(ways: Array, way: int, x: float, y: float) -> float:
    east, north = x - ways[way, 0], y - ways[way, 1]
    along_m = east * ways[way, 2] + north * ways[way, 3]
    return east * ways[way, 3] - north * ways[way, 2] - ways[way, 4] * along_m * along_m


@inline
def _room(
    site: Site, x: float, y: float, radius_m: float, keep_off_ways: bool
) -> tuple[float, float]:
    """The ground's height, and how tall a thing may stand there: zero where nothing may."""
    ways = site.customs.ways
    for way in range(len(ways) * keep_off_ways):
        if abs(aside_from_way(ways, way, x, y)) < ways[way, 5] + radius_m:
            return 0.0, 0.0
    z, clearance_m, shore_m = survey(site.terrain, x, y)
    if min(clearance_m, shore_m - 12) < radius_m:
        return z, 0.0
    rise_m = z - airfield_height(site.terrain, x, y)
    return z, 6 + max(headroom(site.terrain, x, y) - rise_m, 0.0)


@helper
def add_tree(
    site: Site, x: float, y: float, key: int, stature: float, least_width_m: float, alone: bool
) -> None:
    trees, counts, customs = site.out.trees, site.out.counts, site.customs
    z, limit_m = _room(site, x, y, 5.0, True)
    if limit_m == 0 or counts[2] == len(trees):
        return
    tree = trees[counts[2]]
    counts[2] += 1
    stand, luck = value_noise(x / 170, y / 170, customs.seed), chance(key, 1, 1)
    family = 0
    if 0.5 + 0.4 * stand + 0.3 * (luck - 0.5) < customs.conifers * (0.5 if alone else 1.0):
        family = 1
    elif chance(key, 1, 2) < customs.bare_trees:
        family = 2
    height_m = min(
        limit_m, customs.tree_height_m * stature * (0.7 + 0.5 * chance(key, 1, 3) + 0.2 * stand)
    )
    albedo = site.palette.foliage
    if family == 1:
        albedo = mix_rgb(albedo, (f32(0.014), f32(0.032), f32(0.018)), f32(0.75))
    elif family == 2:
        albedo = f32(0.085), f32(0.068), f32(0.055)
    elif chance(key, 1, 4) < customs.turned_leaves:
        albedo = mix_rgb(albedo, (f32(0.125), f32(0.082), f32(0.026)), f32(luck))
    tone, warmth = 0.7 + 0.65 * chance(key, 1, 5) - 0.2 * stand, 0.85 + 0.45 * luck * luck
    put(tree.albedo, (albedo[0] * tone * warmth, albedo[1] * tone, albedo[2] * tone))
    put(tree.base_m, (x, y, z))
    tree.width_m = max(height_m * (0.55 if family == 1 else 0.85 + 0.35 * luck), least_width_m)
    tree.height_m, tree.stands_alone = height_m, alone
    tree.shape = SHAPES_PER_FAMILY * family + int(SHAPES_PER_FAMILY * chance(key, 1, 6))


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
    if counts[1] == len(solids):
        return
    solid = solids[counts[1]]
    counts[1] += 1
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
    if counts[3] == len(lamps):
        return
    lamp = lamps[counts[3]]
    counts[3] += 1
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
        colour = (f32(0.85), f32(1), f32(1.1)) if luck < 0.25 else site.customs.lamp_cd
        cd *= 0.25 + 2.2 * chance(key, int(y), int(x)) ** 3
        add_glow(
            site, (x, y, z + MAST_M), (colour[0] * cd, colour[1] * cd, colour[2] * cd), _STREET
        )
