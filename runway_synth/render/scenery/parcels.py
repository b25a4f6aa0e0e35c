"""Divides the land in view into parcels and fills them with crops, trees and buildings.

Everything is a hash of its place on the grid, so the country holds still as the camera moves.
Things too small to see are thinned out, and those that remain grow to cover the same ground.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from runway_synth.core.kernels import helper, inline, kernel
from runway_synth.core.noise import chance, value_noise
from runway_synth.core.references import by_reference
from runway_synth.core.scalars import f32, mix, mix_rgb, rgb, saturate, scale_rgb
from runway_synth.core.types import Array, Rgb, Vector
from runway_synth.geometry.camera import PackedCamera, sphere_in_view
from runway_synth.render.scenery.harbours import add_boat, add_pier
from runway_synth.render.scenery.tables import (
    Point,
    Quad,
    Scenery,
    Site,
    add_building,
    add_lamp,
    add_patch,
    add_tree,
    empty_scenery,
    viewer_of,
)
from runway_synth.render.scenery.transport import lay_corridors
from runway_synth.scenes.assets.meshes import (
    BLOCK,
    CROSS_GABLED,
    GARAGED,
    HANGAR,
    HIPPED,
    HOUSE,
    STEPPED,
)
from runway_synth.scenes.land.landscape import Landscape, LandUse
from runway_synth.scenes.land.terrain import farmland, survey, township, woodland
from runway_synth.scenes.plan import Layer

FIELD_RANGE_M, OBJECT_RANGE_M = 13_000.0, 10_000.0
# Where a pixel spans more, fields are left out; and likewise trees and houses.
LARGEST_FIELD_PIXEL_M, LARGEST_OBJECT_PIXEL_M = 28.0, 12.0
TREE_SPACING_M, HEDGE_SPACING_M, LOT_M = 8.5, 6.0, 21.0
WOOD_SPACING_PX, HEDGE_SPACING_PX = 6.6, 2.5  # Trees that would be nearer are thinned out.
# Detail stops growing at this focal length, which bounds the work for long lenses.
MAX_DETAIL_FOCAL_PX = 2600.0
THINNEST_FIELD_PX = 0.2  # Where 150 m of ground look thinner, only what stands on it is drawn.
PLAIN_BEYOND_M = 1.6  # Where a pixel spans more, houses are plain and fields have no verges.
VERGE_STEP_M = 14.0
# Brick, ochre, cream and pale blue.
_PAINTS = tuple(
    map(rgb, ((0.26, 0.11, 0.07), (0.5, 0.36, 0.17), (0.66, 0.6, 0.46), (0.36, 0.44, 0.5)))
)
_HOUSES, _FLATS, _SHEDS, _TERRACES = range(4)  # What a street block is built up with.
_FIELD, _VERGE, _ROAD = int(Layer.FIELD), int(Layer.FIELD_EDGE), int(Layer.ROAD)


# Each names one thing that is drawn, so that no two draws from a key are alike.
_Salt: Any = IntEnum(  # type: ignore[misc]
    "_Salt",
    "TREE_KEPT TREE_U TREE_V LONE_STATURE HEDGED HEDGE_STATURE HEDGE_GAP "
    "CROP CROP_TONE HAS_LANES LANE_PITCH LANE_WIDTH LANE_FADE SHED_LOT "
    "LOT_USE LOT_LOOK LOT_BULK LOT_KEPT GARDEN WALL_TONE HOUSE_HEIGHT "
    "STREET_TONE LAMP_GAP STREET_WIDTH PARCEL_SHAPE INDUSTRY PARCEL_USE FLATS "
    "WALL_WARMTH HOUSE_SHAPE HOUSE_TURN WALL_HUE VERGE_TONE TERRACES TREE_TURN",
)


@inline
def _grid_corner(land_use: LandUse, column: int, row: int) -> tuple[float, float]:
    seed, disorder = land_use.seed, land_use.disorder
    u = column + disorder * (
        1.1 * value_noise(column / 5, row / 5, seed) + 0.4 * chance(column, row, seed)
    )
    v = row + disorder * (
        1.1 * value_noise(row / 5, column / 5, ~seed) + 0.4 * chance(row, column, ~seed)
    )
    u, v = u * land_use.block_m[0], v * land_use.block_m[1]
    east, north = land_use.grid_axis
    return u * east + v * north, u * north - v * east


@inline
def _at(quad: Quad, u: float, v: float) -> tuple[float, float]:
    return (
        mix(mix(quad[0][0], quad[1][0], u), mix(quad[3][0], quad[2][0], u), v),
        mix(mix(quad[0][1], quad[1][1], u), mix(quad[3][1], quad[2][1], u), v),
    )


@helper
def _part(quad: Quad, u0: float, u1: float, v0: float, v1: float) -> Quad:
    return _at(quad, u0, v0), _at(quad, u1, v0), _at(quad, u1, v1), _at(quad, u0, v1)


@inline
def _sides_m(quad: Quad) -> tuple[float, float]:
    return (
        math.sqrt((quad[1][0] - quad[0][0]) ** 2 + (quad[1][1] - quad[0][1]) ** 2),
        math.sqrt((quad[3][0] - quad[0][0]) ** 2 + (quad[3][1] - quad[0][1]) ** 2),
    )


@inline
def _stride(spacing_m: float, least_m: float) -> int:
    """The power of two that thins a grid until its spacing is at least `least_m`."""
    stride = 1
    while spacing_m * stride < least_m:
        stride *= 2
    return stride


class Detail(NamedTuple):
    """How much of a parcel can be seen: when the camera is nearest to it, and from where it is."""

    pixel_m: float
    keep: float  # The share of things that is drawn. From low down, each hides many behind it.
    now_pixel_m: float
    now_keep: float


@inline
def _seen_from(eye_m: Vector, place_m: Vector, rise: Point, focal_px: float) -> Point:
    """A Detail's `pixel_m` and `keep`, for ground of this slope."""
    east, north, up = place_m[0] - eye_m[0], place_m[1] - eye_m[1], place_m[2] - eye_m[2]
    range_m = math.sqrt(east * east + north * north + up * up)
    facing = (rise[0] * east + rise[1] * north - up) / range_m
    return range_m / focal_px, min(1.0, 0.13 + 7 * max(facing, 0.0) + 250 / range_m)


@inline
def _growth(detail: Detail, spacing_m: float, least_px: float) -> float:
    """How much wider apart things are drawn while a moving camera is still far from them."""
    farther = min(detail.now_pixel_m / detail.pixel_m, math.sqrt(2))
    return max(1.0, least_px * farther * detail.now_pixel_m / spacing_m)


@inline
def _presence(tree: int, shown: float) -> float:
    """As the share that is shown grows, each tree fades in at its turn, so that none pops up."""
    return saturate((1.2 - chance(tree, 0, _Salt.TREE_TURN) / shown) / 0.2)


@helper
def _plant(site: Site, quad: Quad, key: int, detail: Detail, wild: bool) -> None:
    """Woods where the land is wooded (everywhere, unless `wild`), and lone trees between."""
    (width_m, depth_m), keep = _sides_m(quad), detail.keep
    columns, rows = int(width_m / TREE_SPACING_M) + 1, int(depth_m / TREE_SPACING_M) + 1
    stride = _stride(TREE_SPACING_M, WOOD_SPACING_PX * detail.pixel_m)
    growth = _growth(detail, TREE_SPACING_M * stride, WOOD_SPACING_PX)
    shown = min(detail.now_keep / keep, 1.0) / (growth * growth)
    for column in range(0, columns, stride):
        for row in range(0, rows, stride):
            tree = key + column * 131 + row * 7919
            luck, presence = chance(tree, 0, _Salt.TREE_KEPT), _presence(tree, shown)
            if luck > keep or presence == 0:
                continue
            u = (column + stride * chance(tree, 0, _Salt.TREE_U)) / columns
            v = (row + stride * chance(tree, 0, _Salt.TREE_V)) / rows
            x, y = _at(quad, u - math.floor(u), v - math.floor(v))
            if not wild or woodland(site.terrain, x, y) > 0.4 * (luck / keep - 0.5):
                crown_m = TREE_SPACING_M * stride * 1.25 * growth
                add_tree(site, x, y, tree, 1.0, crown_m, False, presence)
            elif luck < site.land_use.lone_trees * keep * (0.6 + value_noise(x / 90, y / 90, 5)):
                stature = 0.25 + 0.6 * chance(tree, 0, _Salt.LONE_STATURE) ** 2
                add_tree(site, x, y, tree, stature, 2.5 * detail.now_pixel_m, True, presence)


@helper
def _hedge(site: Site, quad: Quad, key: int, detail: Detail) -> None:
    stride = _stride(HEDGE_SPACING_M, HEDGE_SPACING_PX * detail.pixel_m)
    growth = _growth(detail, HEDGE_SPACING_M * stride, HEDGE_SPACING_PX)
    for side in range(2):
        if chance(key, side, _Salt.HEDGED) > site.land_use.hedges:
            continue
        count = int(_sides_m(quad)[side] / HEDGE_SPACING_M) + 1
        stature = 0.25 + 0.7 * chance(key, side, _Salt.HEDGE_STATURE)
        for step in range(0, count, stride):
            tree = key + step * 17 + side
            presence = _presence(tree, 1 / growth)
            if presence == 0:
                continue
            along = (step + chance(key, step, _Salt.HEDGE_GAP)) / count
            x, y = _at(quad, 0.0, along) if side else _at(quad, along, 0.0)
            tall = stature * (0.85 + 0.55 * value_noise(x / 25, y / 25, 9))
            add_tree(site, x, y, tree, tall, 7.5 * stride * growth, True, presence)


@helper
def _verges(site: Site, quad: Quad, key: int, pixel_m: float) -> None:
    """Rough grass of uneven width along two sides of a field, which hides its ruled edge."""
    opacity = min(1.0, 2 * (PLAIN_BEYOND_M - pixel_m)) * 0.9
    for side in range(2):
        length_m, across_m = _sides_m(quad)[side], _sides_m(quad)[1 - side]
        count, dryness = int(length_m / VERGE_STEP_M) + 1, chance(key, side, _Salt.VERGE_TONE)
        albedo = scale_rgb(mix_rgb(site.palette.lush, site.palette.dry, f32(dryness)), f32(0.8))
        last_inner = last_outer = (0.0, 0.0)
        for step in range(count + 1):
            inward = (3.5 + 3.2 * value_noise(step / 2.3, side, key)) / across_m
            outward = (-3.5 + 3.2 * value_noise(step / 2.3, side + 7, key)) / across_m
            along = step / count
            inner = _at(quad, inward, along) if side else _at(quad, along, inward)
            outer = _at(quad, outward, along) if side else _at(quad, along, outward)
            if step:
                add_patch(site, (last_outer, outer, inner, last_inner), albedo, opacity, _VERGE)
            last_inner, last_outer = inner, outer


@helper
def _farm(site: Site, quad: Quad, key: int, pixel_m: float) -> None:
    crop = site.land_use.crops[int(16 * chance(key, 0, _Salt.CROP))]
    albedo = scale_rgb(
        (crop[0], crop[1], crop[2]), f32(0.85 + 0.3 * chance(key, 0, _Salt.CROP_TONE))
    )
    add_patch(site, quad, albedo, 0.92, _FIELD)
    if pixel_m < PLAIN_BEYOND_M:
        _verges(site, quad, key, pixel_m)
    width_m, _ = _sides_m(quad)
    if pixel_m < 2.2 and chance(key, 0, _Salt.HAS_LANES) < 0.6:
        lanes = int(width_m / (9 + 16 * chance(key, 0, _Salt.LANE_PITCH))) + 1
        for lane in range(lanes):
            end = (lane + 0.1 + 0.4 * chance(key, 0, _Salt.LANE_WIDTH)) / lanes
            fade = min(1.0, 2.2 - pixel_m) * (0.2 + 0.3 * chance(key, lane, _Salt.LANE_FADE))
            add_patch(
                site,
                _part(quad, lane / lanes, end, 0.02, 0.98),
                scale_rgb(albedo, f32(0.62)),
                fade,
                _ROAD,
            )


@inline
def _grey(level: float, warmth: float) -> Rgb:
    return (f32(level * (1 + warmth)), f32(level), f32(level * (1 - 1.6 * warmth)))


@helper
def _build_up(site: Site, quad: Quad, key: int, pixel_m: float, keep: float, use: int) -> None:
    land_use, (width_m, depth_m) = site.land_use, _sides_m(quad)
    lot_m = (LOT_M, 42.0, 45 + 90 * chance(key, 0, _Salt.SHED_LOT), 27.0)[use]
    columns = max(1, int(width_m / lot_m))
    rows = max(1, int(depth_m / (lot_m * (1.0, 1.0, 0.8, 0.9)[use])))
    stride = _stride(lot_m, 6.8 * pixel_m)
    east, north = (quad[1][0] - quad[0][0]) / width_m, (quad[1][1] - quad[0][1]) / width_m
    for column in range(0, columns, stride):
        for row in range(0, rows, stride):
            lot = key + column * 131 + row * 7919
            luck, look, bulk = (
                chance(lot, 0, _Salt.LOT_USE),
                chance(lot, 0, _Salt.LOT_LOOK),
                chance(lot, 0, _Salt.LOT_BULK),
            )
            if chance(lot, 0, _Salt.LOT_KEPT) > max(keep, (0.0, 0.8, 1.0, 0.3)[use]):
                continue
            u, v = (column + 0.35 + 0.3 * look) / columns, (row + 0.35 + 0.3 * bulk) / rows
            x, y = _at(quad, 0.05 + 0.9 * u, 0.05 + 0.9 * v)
            for tree in range(
                int(
                    chance(lot, 0, _Salt.GARDEN)
                    + land_use.garden_trees * (1.3, 1.9, 0.7, 0.35)[use]
                )
            ):
                aside_m = lot_m * (0.45 - 0.8 * tree)
                place_x, place_y, stature = x + aside_m, y + 0.4 * lot_m, 0.5 + 0.5 * look
                add_tree(site, place_x, place_y, lot + tree, stature, 7.0 * stride, True, 1.0)
            if luck < 0.13:
                continue
            walls = _grey(
                0.14 + 0.55 * chance(lot, 0, _Salt.WALL_TONE),
                0.3 * chance(lot, 0, _Salt.WALL_WARMTH) ** 2,
            )
            roof = _grey(0.07 + 0.55 * look * look, 0.06 * bulk - 0.03)
            growth, shape = 0.5 + 0.5 * stride, chance(lot, 0, _Salt.HOUSE_SHAPE)
            if use in (_HOUSES, _TERRACES):
                mesh = HOUSE if luck < 0.8 else BLOCK
                if luck < 0.8 and shape > 0.25 and pixel_m < PLAIN_BEYOND_M:
                    mesh = (HIPPED, CROSS_GABLED, GARAGED)[int(4 * shape) - 1]
                hue = chance(lot, 0, _Salt.WALL_HUE)
                walls = mix_rgb(
                    walls, _PAINTS[int(40 * hue) % len(_PAINTS)], f32(0.8 * (hue < 0.4))
                )
                size_m = (
                    (10 + 8 * bulk) * growth,
                    (8 + 3 * look) * growth,
                    4.5 + 5.5 * chance(lot, 0, _Salt.HOUSE_HEIGHT),
                )
                if use == _TERRACES:  # Wall to wall along the street.
                    size_m = 0.92 * width_m / columns * growth, 1.6 * size_m[1], 4 + 1.4 * size_m[2]
                tiles = land_use.roof if luck < 0.62 else (f32(0.17), f32(0.08), f32(0.055))
                roof = mix_rgb(
                    roof, scale_rgb(tiles, f32(0.6 + 0.6 * bulk)), f32(0.92 * (luck < 0.74))
                )
            elif use == _FLATS:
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
            turn = math.pi / 2 * int(4 * chance(lot, 1, _Salt.HOUSE_TURN)) * (use < _SHEDS)
            turn += (
                0.5 * land_use.disorder * (chance(lot, 0, _Salt.HOUSE_TURN) - 0.5) * (use < _SHEDS)
            )
            cos, sin = math.cos(turn), math.sin(turn)
            heading = east * cos - north * sin, east * sin + north * cos
            add_building(
                site, x, y, heading, size_m, mesh, walls, roof, (0.45, 0.8, 0.0, 0.65)[use]
            )


@helper
def _street(
    site: Site, quad: Quad, side: int, key: int, width_m: float, lit: bool, pixel_m: float
) -> None:
    """A road along one side of a block."""
    length_m, across_m = _sides_m(quad)[side], _sides_m(quad)[1 - side]
    half = width_m / 2 / across_m
    road = _part(quad, -half, half, 0.0, 1.0) if side else _part(quad, 0.0, 1.0, -half, half)
    if width_m > 1.2 * pixel_m:
        add_patch(
            site,
            road,
            scale_rgb(site.land_use.road, f32(0.75 + 0.6 * chance(key, side, _Salt.STREET_TONE))),
            1.0,
            _ROAD,
        )
    if lit:
        count = int(length_m / 42) + 1
        stride = _stride(42.0, 9 * pixel_m)
        for step in range(0, count, stride):
            along = (step + 0.6 * stride * chance(key, step, _Salt.LAMP_GAP)) / count
            x, y = _at(quad, half, along) if side else _at(quad, along, half)
            add_lamp(site, x, y, key + step, 130.0 * stride)


@inline
def _field_range_m(camera: PackedCamera) -> float:
    return min(FIELD_RANGE_M, LARGEST_FIELD_PIXEL_M * camera.focal_px)


@inline
def _populate_block(
    site: Site, camera: PackedCamera, column: int, row: int, first_corner: Point
) -> None:
    terrain, land_use = site.terrain, site.land_use
    block = (
        first_corner,
        _grid_corner(land_use, column + 1, row),
        _grid_corner(land_use, column + 1, row + 1),
        _grid_corner(land_use, column, row + 1),
    )
    x, y = _at(block, 0.5, 0.5)
    eye_x, eye_y, eye_z = viewer_of(site, x, y)
    range_m = math.sqrt((x - eye_x) ** 2 + (y - eye_y) ** 2)
    if range_m > _field_range_m(camera):
        return
    z = survey(terrain, x, y)[0]
    if not sphere_in_view(camera, x, y, z, 1.1 * max(land_use.block_m)):
        return
    rise_x, rise_y = survey(terrain, x + 120, y)[0] - z, survey(terrain, x, y + 120)[0] - z
    gentle = rise_x**2 + rise_y**2 < 22**2 and z < 450
    town = township(terrain, x, y) if gentle else -1.0
    farmed = gentle and farmland(terrain, x, y) > 0
    key = int(chance(column, row, land_use.seed) * 2**30)
    focal_px, patches_before = min(camera.focal_px, MAX_DETAIL_FOCAL_PX), site.out.counts[0]
    eye_z = max(eye_z, 0.5 * site.track_m[0][2])  # What is seen from on high is kept to the end.
    above_m = eye_z - z + (rise_x * (x - eye_x) + rise_y * (y - eye_y)) / 120
    edge_on = range_m > 1500 and abs(above_m) * focal_px * 150 < THINNEST_FIELD_PX * range_m**2
    object_range_m = min(OBJECT_RANGE_M, LARGEST_OBJECT_PIXEL_M * focal_px)
    if edge_on and range_m > object_range_m + 300 and not len(site.out.lamps):
        return
    for side in range(2):
        line = column if side else row
        if gentle and (town > 0 or chance(line, side, land_use.seed) < (0.45 if farmed else 0.14)):
            width_m = 4 + 7 * chance(line, side, _Salt.STREET_WIDTH) + 4 * (town > 0)
            _street(site, block, side, line, width_m, town > 0, range_m / focal_px)

    width_m, depth_m = _sides_m(block)
    parcel_m = 120.0 if town > 0 else land_use.field_m if farmed else 200.0
    columns = max(1, round(width_m / parcel_m * (0.6 + 0.9 * chance(key, 0, _Salt.PARCEL_SHAPE))))
    rows = max(1, round(depth_m / parcel_m * (1.3 - 0.8 * chance(key, 0, _Salt.PARCEL_SHAPE))))
    industrial = chance(key, 0, _Salt.INDUSTRY) < land_use.industry
    for across in range(columns):
        for down in range(rows):
            quad = _part(
                block, across / columns, (across + 1) / columns, down / rows, (down + 1) / rows
            )
            x, y = _at(quad, 0.5, 0.5)
            z, clearance_m, shore_m = survey(terrain, x, y)
            radius_m = 0.6 * (width_m / columns + depth_m / rows) + 30
            if clearance_m < -radius_m or not sphere_in_view(camera, x, y, z, radius_m + 100):
                continue
            parcel = key + across * 1_000_003 + down * 50_021
            if shore_m < -30 and range_m < object_range_m:
                add_boat(site, x, y, z, -shore_m, parcel)
                if town > -0.5 and shore_m > -200:
                    add_pier(site, x, y, shore_m, parcel)
            if shore_m < -radius_m:
                continue
            eye_m, rise = viewer_of(site, x, y), (rise_x / 120, rise_y / 120)
            near = (x - eye_m[0]) ** 2 + (y - eye_m[1]) ** 2 < object_range_m**2
            pixel_m, keep = _seen_from(eye_m, (x, y, z), rise, focal_px)
            now_pixel_m, now_keep = _seen_from(camera.position_m, (x, y, z), rise, focal_px)
            detail = Detail(pixel_m, keep, now_pixel_m, now_keep)
            luck, wooded = chance(parcel, 0, _Salt.PARCEL_USE), woodland(terrain, x, y)
            if (town > 0 and luck < 0.9 and wooded < 0.7) or (town > -0.5 and luck < 0.05):
                flats = chance(parcel, 0, _Salt.FLATS) < land_use.high_rise * (0.5 + town)
                central = town > land_use.terraces_from + chance(parcel, 0, _Salt.TERRACES)
                use = (
                    _SHEDS if industrial else _FLATS if flats else _TERRACES if central else _HOUSES
                )
                yard = mix_rgb(land_use.road, site.palette.lush, f32((0.6, 0.3, 0.05, 0.2)[use]))
                yard = scale_rgb(yard, f32((0.62, 0.62, 0.9, 0.5)[use]))
                add_patch(site, quad, yard, 0.92, _FIELD)
                for side in range(2):
                    if down if side == 0 else across:
                        _street(site, quad, side, parcel, 7.0, True, pixel_m)
                if near:
                    _build_up(site, quad, parcel, pixel_m, keep, use)
            elif farmed and wooded < 0:
                _farm(site, quad, parcel, pixel_m)
                if near:
                    _hedge(site, quad, parcel, detail)
                if near and luck > 0.92:
                    _build_up(
                        site, _part(quad, 0.02, 0.3, 0.02, 0.22), parcel, pixel_m, 1.0, _HOUSES
                    )
            elif near and z < site.palette.snowline_m:
                if farmed:
                    add_patch(site, quad, site.palette.foliage, 0.8, _FIELD)
                _plant(site, quad, parcel, detail, not farmed)
    if edge_on:  # Take back the block's fields and streets.
        site.out.counts[0] = patches_before


@kernel
def _populate(whole_site: Site, whole_camera: PackedCamera) -> None:
    site, camera = by_reference(whole_site), by_reference(whole_camera)
    lay_corridors(site, camera)
    east, north = site.land_use.grid_axis
    x, y, _ = camera.position_m
    width_m, depth_m = site.land_use.block_m
    column, row = int((x * east + y * north) / width_m), int((x * north - y * east) / depth_m)
    # Ring by ring, so that a full table loses only the farthest things.
    end_m = site.track_m[1]
    farthest_m = _field_range_m(camera) + math.sqrt((end_m[0] - x) ** 2 + (end_m[1] - y) ** 2)
    for ring in range(int(farthest_m / min(width_m, depth_m)) + 3):
        for across in range(-ring, ring + 1):
            for down in range(-ring, ring + 1, 1 if abs(across) == ring else 2 * ring):
                corner = _grid_corner(site.land_use, column + across, row + down)
                if sphere_in_view(
                    camera,
                    corner[0],
                    corner[1],
                    0.0,
                    2.5 * max(width_m, depth_m) + 0.1 * ring * width_m,
                ):
                    _populate_block(site, camera, column + across, row + down, corner)


def scenery_in_view(
    landscape: Landscape, camera: PackedCamera, lamps_lit: bool, track_m: Array | None = None
) -> tuple[Array, ...]:
    """The patches, solids, trees and lamps of the country that a camera sees."""
    out: Scenery = empty_scenery(lamps_lit)
    start_m, end_m = [camera.position_m] * 2 if track_m is None else map(tuple, track_m.tolist())
    _populate(
        Site(landscape.terrain, landscape.palette, landscape.land_use, out, (start_m, end_m)),
        camera,
    )
    return tuple(table[:count] for table, count in zip(out[:4], out.counts, strict=True))
