"""Which lamps the camera sees, how much of their light arrives, and the pools below them."""

import math
from typing import Any

import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.scalars import f32, index
from runway_synth.core.types import Array, Vector
from runway_synth.effects.glow import SPOT
from runway_synth.effects.haze import clear_air_path, transmittance
from runway_synth.geometry.camera import PackedCamera, sphere_in_view, to_camera
from runway_synth.geometry.lenses import depth_of, to_pixel
from runway_synth.render.frame import Band, Frame
from runway_synth.render.outlines import Outlines, add_box, listed, project, rows_in
from runway_synth.render.relief import Survey, above_skyline
from runway_synth.scenes.sky import Air, Torch

POOL_REACH = 3.2  # In lamp heights.


@kernel
def _sight(
    solid_depth_m: Array,
    camera: PackedCamera,
    grid: Survey,
    air: Air,
    points_m: Array,
    spots: Array,
    seen: Array,
) -> None:
    width, height = camera.size_wh
    for point in range(len(points_m)):
        x, y, z = points_m[point, 0], points_m[point, 1], points_m[point, 2]
        if not sphere_in_view(camera, x, y, z, 0.0):
            continue
        right, down, forward = to_camera(camera, x, y, z)
        depth_m = depth_of(camera.lens, right, down, forward)
        column, row = to_pixel(camera.lens, right, down, forward)
        if not (0 <= column < width and 0 <= row < height and above_skyline(grid, x, y, z)):
            continue
        if solid_depth_m[int(row), int(column)] < depth_m - 2:
            continue
        range_m = math.sqrt(right * right + down * down + forward * forward)
        kept = transmittance(air, clear_air_path(air, camera.position_m[2], x, y, z, range_m))
        spot, seen[point] = spots[point], True
        spot.pixel[0], spot.pixel[1], spot.range_m = column, row, range_m
        spot.transmittance = kept[1]
        for channel in range(3):
            spot.lux[channel] = kept[channel] / (range_m * range_m)


def sight(
    frame: Frame, camera: PackedCamera, grid: Survey, air: Air, points_m: Array
) -> tuple[Array, Array]:
    """Spots for lamps of one candela, by Allard's law, and which are in plain view."""
    spots, seen = np.zeros(len(points_m), SPOT), np.zeros(len(points_m), bool)
    _sight(frame.solid_depth_m, camera, grid, air, np.ascontiguousarray(points_m), spots, seen)
    return spots, seen


@kernel
def _project(outlines: Outlines, numbers: Array, camera: PackedCamera, lamps: Array) -> None:
    width, height = camera.size_wh
    for number in range(len(lamps)):
        lamp = lamps[number]
        x, y, z, mast_m = lamp.position_m[0], lamp.position_m[1], lamp.position_m[2], lamp.setting
        reach_m = POOL_REACH * mast_m
        if not sphere_in_view(camera, x, y, z - mast_m, reach_m):
            continue
        left, right, top, bottom = 1e9, -1e9, 1e9, -1e9
        for corner in range(4):
            across, down, depth_m = to_camera(
                camera,
                x + reach_m * (corner % 2 * 2 - 1),
                y + reach_m * (corner // 2 * 2 - 1),
                z - mast_m,
            )
            depth_m = depth_m if camera.lens.fisheye else max(depth_m, 1.0)
            column_px, row_px = to_pixel(camera.lens, across, down, depth_m)
            left = min(left, column_px)
            right = max(right, column_px)
            top = min(top, row_px)
            bottom = max(bottom, row_px)
        east, north = f32(camera.position_m[0] - x), f32(camera.position_m[1] - y)
        if camera.lens.bends and east**2 + north**2 < (2.5 * reach_m) ** 2:  # Its edges bulge.
            left, right, top, bottom = 0.0, float(width), 0.0, float(height)
        first, stop = int(min(max(left, 0.0), width)), int(min(max(right + 1, 0.0), width))
        upper, lower = int(min(max(top, 0.0), height)), int(min(max(bottom + 1, 0.0), height))
        place = add_box(outlines, (first, stop, upper, lower), 0)
        if place >= 0:
            numbers[place] = number


def project_pools(camera: PackedCamera, lamps: Array) -> tuple[Any, ...]:
    """What `pool_light` takes."""
    return *project(_project, [np.int64], camera, lamps), camera.position_m, lamps


@kernel
def pool_light(band: Band, outlines: Outlines, numbers: Array, eye_m: Vector, lamps: Array) -> None:
    """Light the ground under street lamps and floodlights."""
    for plane in range(3):
        for row in range(len(band.ground_span)):
            target = band.lamplight[plane, row, band.ground_span[row, 0] : band.ground_span[row, 1]]
            for column in range(len(target)):
                target[column] = 0
    for number in range(listed(outlines)):
        top, bottom = rows_in(band, outlines, number)
        lamp = lamps[numbers[number]]
        mast_m, reach_m = lamp.setting, f32(POOL_REACH) * lamp.setting
        east, north = f32(eye_m[0] - lamp.position_m[0]), f32(eye_m[1] - lamp.position_m[1])
        for row in range(top, bottom):
            first = max(outlines.columns[number, 0], band.ground_span[row, 0])
            stop = min(outlines.columns[number, 1], band.ground_span[row, 1])
            for column in range(index(first), index(stop)):
                depth_m = band.depth_m[row, column]
                squared = (east + depth_m * band.rays[0, row, column]) ** 2 + (
                    north + depth_m * band.rays[1, row, column]
                ) ** 2
                if squared > reach_m * reach_m:
                    continue
                slant_m = np.sqrt(squared + mast_m * mast_m)
                gain = (
                    (f32(1) - squared / f32(reach_m * reach_m))
                    * mast_m
                    / (slant_m**3 * f32(0.5 * math.pi))
                )
                for plane in range(3):
                    band.lamplight[plane, row, column] += gain * lamp.intensity_cd[plane]


def confine_to_beam(band: Band, eye_m: Array, torch: Torch) -> None:
    """Darkens what lies outside a torch's pool. The scene was lit as if all lay inside it."""
    offsets_m = (eye_m[:2] - torch.middle_m).astype(np.float32)[:, None, None]
    rows = len(band.depth_m)
    squared = np.square(offsets_m + band.rays[:2, :rows] * band.haze_depth_m).sum(0)
    pool = np.exp(-(np.minimum(squared / torch.radius_m**2, 30) ** torch.hardness))
    band.radiance[:, band.top : band.top + rows] *= torch.spill + (1 - torch.spill) * pool
