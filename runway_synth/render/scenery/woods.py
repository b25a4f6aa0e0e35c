"""Plants woods, lone trees and hedges in a parcel."""

import math

from runway_synth.core.kernels import helper, inline
from runway_synth.core.noise import chance, value_noise
from runway_synth.core.scalars import saturate
from runway_synth.render.scenery.lots import (
    Detail,
    Salt,
    point_in,
    sides_m,
    stride_for,
)
from runway_synth.render.scenery.tables import (
    Quad,
    Site,
    add_tree,
)
from runway_synth.scenes.land.terrain import woodland

TREE_SPACING_M, HEDGE_SPACING_M = 8.5, 6.0
WOOD_SPACING_PX, HEDGE_SPACING_PX = 6.6, 2.5  # Trees that would be nearer are thinned out.


@inline
def _growth(detail: Detail, spacing_m: float, least_px: float) -> float:
    """How much wider apart things are drawn while a moving camera is still far from them."""
    farther = min(detail.now_pixel_m / detail.pixel_m, math.sqrt(2))
    return max(1.0, least_px * farther * detail.now_pixel_m / spacing_m)


@inline
def _presence(tree: int, shown: float) -> float:
    """As the share that is shown grows, each tree fades in at its turn, so that none pops up."""
    return saturate((1.2 - chance(tree, 0, Salt.TREE_TURN) / shown) / 0.2)


@helper
def plant_wood(site: Site, quad: Quad, key: int, detail: Detail, wild: bool) -> None:
    """Woods where the land is wooded (everywhere, unless `wild`), and lone trees between."""
    (width_m, depth_m), keep = sides_m(quad), detail.keep
    columns, rows = int(width_m / TREE_SPACING_M) + 1, int(depth_m / TREE_SPACING_M) + 1
    stride = stride_for(TREE_SPACING_M, WOOD_SPACING_PX * detail.pixel_m)
    growth = _growth(detail, TREE_SPACING_M * stride, WOOD_SPACING_PX)
    shown = min(detail.now_keep / keep, 1.0) / (growth * growth)
    for column in range(0, columns, stride):
        for row in range(0, rows, stride):
            tree = key + column * 131 + row * 7919
            luck, presence = chance(tree, 0, Salt.TREE_KEPT), _presence(tree, shown)
            if luck > keep or presence == 0:
                continue
            u = (column + stride * chance(tree, 0, Salt.TREE_U)) / columns
            v = (row + stride * chance(tree, 0, Salt.TREE_V)) / rows
            x, y = point_in(quad, u - math.floor(u), v - math.floor(v))
            if not wild or woodland(site.terrain, x, y) > 0.4 * (luck / keep - 0.5):
                crown_m = TREE_SPACING_M * stride * 1.25 * growth
                add_tree(site, x, y, tree, 1.0, crown_m, False, presence)
            elif luck < site.land_use.lone_trees * keep * (0.6 + value_noise(x / 90, y / 90, 5)):
                stature = 0.25 + 0.6 * chance(tree, 0, Salt.LONE_STATURE) ** 2
                add_tree(site, x, y, tree, stature, 2.5 * detail.now_pixel_m, True, presence)


@helper
def plant_hedges(site: Site, quad: Quad, key: int, detail: Detail) -> None:
    stride = stride_for(HEDGE_SPACING_M, HEDGE_SPACING_PX * detail.pixel_m)
    growth = _growth(detail, HEDGE_SPACING_M * stride, HEDGE_SPACING_PX)
    for side in range(2):
        if chance(key, side, Salt.HEDGED) > site.land_use.hedges:
            continue
        count = int(sides_m(quad)[side] / HEDGE_SPACING_M) + 1
        stature = 0.25 + 0.7 * chance(key, side, Salt.HEDGE_STATURE)
        for step in range(0, count, stride):
            tree = key + step * 17 + side
            presence = _presence(tree, 1 / growth)
            if presence == 0:
                continue
            along = (step + chance(key, step, Salt.HEDGE_GAP)) / count
            x, y = point_in(quad, 0.0, along) if side else point_in(quad, along, 0.0)
            tall = stature * (0.85 + 0.55 * value_noise(x / 25, y / 25, 9))
            add_tree(site, x, y, tree, tall, 7.5 * stride * growth, True, presence)
