"""Builds up a parcel with houses, flats or sheds, and lays its streets."""

import math

from runway_synth.core.kernels import helper, inline
from runway_synth.core.noise import chance
from runway_synth.core.scalars import f32, mix_rgb, rgb, scale_rgb
from runway_synth.core.types import Rgb
from runway_synth.render.scenery.lots import (
    PLAIN_BEYOND_M,
    ROAD,
    Salt,
    part_of,
    point_in,
    sides_m,
    stride_for,
)
from runway_synth.render.scenery.tables import (
    Quad,
    Site,
    add_building,
    add_lamp,
    add_patch,
    add_tree,
)
from runway_synth.scenes.assets.meshes import (
    BLOCK,
    CROSS_GABLED,
    GARAGED,
    HANGAR,
    HIPPED,
    HOUSE,
    STEPPED,
)

LOT_M = 21.0
# Brick, ochre, cream and pale blue.
_PAINTS = tuple(
    map(rgb, ((0.26, 0.11, 0.07), (0.5, 0.36, 0.17), (0.66, 0.6, 0.46), (0.36, 0.44, 0.5)))
)
HOUSES, FLATS, SHEDS, TERRACES = range(4)  # What a street block is built up with.


@inline
def _grey(level: float, warmth: float) -> Rgb:
    return (f32(level * (1 + warmth)), f32(level), f32(level * (1 - 1.6 * warmth)))


@helper
def build_up(site: Site, quad: Quad, key: int, pixel_m: float, keep: float, use: int) -> None:
    land_use, (width_m, depth_m) = site.land_use, sides_m(quad)
    lot_m = (LOT_M, 42.0, 45 + 90 * chance(key, 0, Salt.SHED_LOT), 27.0)[use]
    columns = max(1, int(width_m / lot_m))
    rows = max(1, int(depth_m / (lot_m * (1.0, 1.0, 0.8, 0.9)[use])))
    stride = stride_for(lot_m, 6.8 * pixel_m)
    east, north = (quad[1][0] - quad[0][0]) / width_m, (quad[1][1] - quad[0][1]) / width_m
    for column in range(0, columns, stride):
        for row in range(0, rows, stride):
            lot = key + column * 131 + row * 7919
            luck, look, bulk = (
                chance(lot, 0, Salt.LOT_USE),
                chance(lot, 0, Salt.LOT_LOOK),
                chance(lot, 0, Salt.LOT_BULK),
            )
            if chance(lot, 0, Salt.LOT_KEPT) > max(keep, (0.0, 0.8, 1.0, 0.3)[use]):
                continue
            u, v = (column + 0.35 + 0.3 * look) / columns, (row + 0.35 + 0.3 * bulk) / rows
            x, y = point_in(quad, 0.05 + 0.9 * u, 0.05 + 0.9 * v)
            for tree in range(
                int(
                    chance(lot, 0, Salt.GARDEN) + land_use.garden_trees * (1.3, 1.9, 0.7, 0.35)[use]
                )
            ):
                aside_m = lot_m * (0.45 - 0.8 * tree)
                place_x, place_y, stature = x + aside_m, y + 0.4 * lot_m, 0.5 + 0.5 * look
                add_tree(site, place_x, place_y, lot + tree, stature, 7.0 * stride, True, 1.0)
            if luck < 0.13:
                continue
            walls = _grey(
                0.14 + 0.55 * chance(lot, 0, Salt.WALL_TONE),
                0.3 * chance(lot, 0, Salt.WALL_WARMTH) ** 2,
            )
            roof = _grey(0.07 + 0.55 * look * look, 0.06 * bulk - 0.03)
            growth, shape = 0.5 + 0.5 * stride, chance(lot, 0, Salt.HOUSE_SHAPE)
            if use in (HOUSES, TERRACES):
                mesh = HOUSE if luck < 0.8 else BLOCK
                if luck < 0.8 and shape > 0.25 and pixel_m < PLAIN_BEYOND_M:
                    mesh = (HIPPED, CROSS_GABLED, GARAGED)[int(4 * shape) - 1]
                hue = chance(lot, 0, Salt.WALL_HUE)
                walls = mix_rgb(
                    walls, _PAINTS[int(40 * hue) % len(_PAINTS)], f32(0.8 * (hue < 0.4))
                )
                size_m = (
                    (10 + 8 * bulk) * growth,
                    (8 + 3 * look) * growth,
                    4.5 + 5.5 * chance(lot, 0, Salt.HOUSE_HEIGHT),
                )
                if use == TERRACES:  # Wall to wall along the street.
                    size_m = 0.92 * width_m / columns * growth, 1.6 * size_m[1], 4 + 1.4 * size_m[2]
                tiles = land_use.roof if luck < 0.62 else (f32(0.17), f32(0.08), f32(0.055))
                roof = mix_rgb(
                    roof, scale_rgb(tiles, f32(0.6 + 0.6 * bulk)), f32(0.92 * (luck < 0.74))
                )
            elif use == FLATS:
                mesh = STEPPED if shape < 0.55 and pixel_m < 2 * PLAIN_BEYOND_M else BLOCK
                size_m = (18 + 18 * bulk, 13 + 11 * look, 10 + 14 * bulk + 65 * luck**14)
            else:
                mesh = BLOCK if luck < 0.72 else HANGAR
                size_m = (
                    width_m / columns * (0.5 + 0.32 * bulk),
                    depth_m / rows * 0.66,
                    6 + 8 * look,
                )
                if luck > 0.9:
                    roof = mix_rgb(roof, (f32(0.08), f32(0.2), f32(0.33)), f32(0.7))
            turn = math.pi / 2 * int(4 * chance(lot, 1, Salt.HOUSE_TURN)) * (use < SHEDS)
            turn += (
                0.5 * land_use.disorder * (chance(lot, 0, Salt.HOUSE_TURN) - 0.5) * (use < SHEDS)
            )
            cos, sin = math.cos(turn), math.sin(turn)
            heading = east * cos - north * sin, east * sin + north * cos
            add_building(
                site, x, y, heading, size_m, mesh, walls, roof, (0.45, 0.8, 0.0, 0.65)[use]
            )


@helper
def lay_street(
    site: Site, quad: Quad, side: int, key: int, width_m: float, lit: bool, pixel_m: float
) -> None:
    """A road along one side of a block."""
    length_m, across_m = sides_m(quad)[side], sides_m(quad)[1 - side]
    half = width_m / 2 / across_m
    road = part_of(quad, -half, half, 0.0, 1.0) if side else part_of(quad, 0.0, 1.0, -half, half)
    if width_m > 1.2 * pixel_m:
        add_patch(
            site,
            road,
            scale_rgb(site.land_use.road, f32(0.75 + 0.6 * chance(key, side, Salt.STREET_TONE))),
            1.0,
            ROAD,
        )
    if lit:
        count = int(length_m / 42) + 1
        stride = stride_for(42.0, 9 * pixel_m)
        for step in range(0, count, stride):
            along = (step + 0.6 * stride * chance(key, step, Salt.LAMP_GAP)) / count
            x, y = point_in(quad, half, along) if side else point_in(quad, along, half)
            add_lamp(site, x, y, key + step, 130.0 * stride)
