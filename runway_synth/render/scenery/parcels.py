"""Divides the land in view into parcels and fills them with crops, trees and buildings.

Everything is a hash of its place on the grid, so the country holds still as the camera moves.
Things too small to see are thinned out, and those that remain grow to cover the same ground.
"""

import math

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.noise import chance, value_noise
from runway_synth.core.references import by_reference
from runway_synth.core.scalars import f32, mix_rgb, scale_rgb
from runway_synth.core.types import Array
from runway_synth.geometry.camera import PackedCamera, sphere_in_view
from runway_synth.render.scenery.fields import farm
from runway_synth.render.scenery.harbours import add_boat, add_pier
from runway_synth.render.scenery.lots import (
    FIELD,
    Detail,
    Salt,
    part_of,
    point_in,
    seen_from,
    sides_m,
)
from runway_synth.render.scenery.tables import (
    Point,
    Scenery,
    Site,
    add_patch,
    empty_scenery,
    viewer_of,
)
from runway_synth.render.scenery.towns import FLATS, HOUSES, SHEDS, TERRACES, build_up, lay_street
from runway_synth.render.scenery.transport import lay_corridors
from runway_synth.render.scenery.woods import plant_hedges, plant_wood
from runway_synth.scenes.land.landscape import Landscape, LandUse
from runway_synth.scenes.land.terrain import farmland, survey, township, woodland

FIELD_RANGE_M, OBJECT_RANGE_M = 13_000.0, 10_000.0
# Where a pixel spans more, fields are left out; and likewise trees and houses.
LARGEST_FIELD_PIXEL_M, LARGEST_OBJECT_PIXEL_M = 28.0, 12.0
# Detail stops growing at this focal length, which bounds the work for long lenses.
MAX_DETAIL_FOCAL_PX = 2600.0
THINNEST_FIELD_PX = 0.2  # Where 150 m of ground look thinner, only what stands on it is drawn.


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
    x, y = point_in(block, 0.5, 0.5)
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
            width_m = 4 + 7 * chance(line, side, Salt.STREET_WIDTH) + 4 * (town > 0)
            lay_street(site, block, side, line, width_m, town > 0, range_m / focal_px)

    width_m, depth_m = sides_m(block)
    parcel_m = 120.0 if town > 0 else land_use.field_m if farmed else 200.0
    columns = max(1, round(width_m / parcel_m * (0.6 + 0.9 * chance(key, 0, Salt.PARCEL_SHAPE))))
    rows = max(1, round(depth_m / parcel_m * (1.3 - 0.8 * chance(key, 0, Salt.PARCEL_SHAPE))))
    industrial = chance(key, 0, Salt.INDUSTRY) < land_use.industry
    for across in range(columns):
        for down in range(rows):
            quad = part_of(
                block, across / columns, (across + 1) / columns, down / rows, (down + 1) / rows
            )
            x, y = point_in(quad, 0.5, 0.5)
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
            pixel_m, keep = seen_from(eye_m, (x, y, z), rise, focal_px)
            now_pixel_m, now_keep = seen_from(camera.position_m, (x, y, z), rise, focal_px)
            detail = Detail(pixel_m, keep, now_pixel_m, now_keep)
            luck, wooded = chance(parcel, 0, Salt.PARCEL_USE), woodland(terrain, x, y)
            if (town > 0 and luck < 0.9 and wooded < 0.7) or (town > -0.5 and luck < 0.05):
                flats = chance(parcel, 0, Salt.FLATS) < land_use.high_rise * (0.5 + town)
                central = town > land_use.terraces_from + chance(parcel, 0, Salt.TERRACES)
                use = SHEDS if industrial else FLATS if flats else TERRACES if central else HOUSES
                yard = mix_rgb(land_use.road, site.palette.lush, f32((0.6, 0.3, 0.05, 0.2)[use]))
                yard = scale_rgb(yard, f32((0.62, 0.62, 0.9, 0.5)[use]))
                add_patch(site, quad, yard, 0.92, FIELD)
                for side in range(2):
                    if down if side == 0 else across:
                        lay_street(site, quad, side, parcel, 7.0, True, pixel_m)
                if near:
                    build_up(site, quad, parcel, pixel_m, keep, use)
            elif farmed and wooded < 0:
                farm(site, quad, parcel, pixel_m)
                if near:
                    plant_hedges(site, quad, parcel, detail)
                if near and luck > 0.92:
                    build_up(
                        site, part_of(quad, 0.02, 0.3, 0.02, 0.22), parcel, pixel_m, 1.0, HOUSES
                    )
            elif near and z < site.palette.snowline_m:
                if farmed:
                    add_patch(site, quad, site.palette.foliage, 0.8, FIELD)
                plant_wood(site, quad, parcel, detail, not farmed)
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
