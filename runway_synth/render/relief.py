"""Finds the terrain under every pixel, through a polar survey around the camera.

Along each bearing, the running maximum of the terrain's slope from the eye tells which ring a
ray meets. Interpolating inverse range is exact on planes, and the skyline is anti-aliased.
"""

import math
from typing import NamedTuple

import numpy as np

from runway_synth.core.kernels import helper, inline, kernel
from runway_synth.core.scalars import f32, index, mix, saturate
from runway_synth.core.types import Array
from runway_synth.geometry.camera import PackedCamera
from runway_synth.render.frame import ROCK, SHORE, SKY_M, SUNLIT, WOOD, Frame
from runway_synth.render.sky import sunshine
from runway_synth.scenes.land.terrain import Terrain, airfield_height, survey, woodland
from runway_synth.scenes.sky import Clouds, Light

HORIZON_M, LAST_RELIEF_M = 150_000.0, 32_000.0
RING_GROWTH = 1.028
BEARING_STEP_PX, MAX_BEARINGS = 8.0, 700
STRIDE_PX = 8
_OPEN_SKY, _SKYLINE = -1, 0
_FAR_APART = 3  # Between pixels this many rings apart, a crest may hide some ground.


class Survey(NamedTuple):
    eye_m: tuple[float, float, float]
    ahead: tuple[float, float]
    first_bearing: float
    bearings_per_unit: float
    ranges_m: Array
    slopes: Array  # (bearings, rings): rise over range, from the eye.
    skyline: Array  # The running maximum of `slopes` along each bearing.
    land: Array  # (bearings, rings, 4), as Frame.land.


@inline
def _bearing(ahead: tuple[float, float], east: float, north: float) -> float:
    """A stand-in for the angle from `ahead`: 1 per quarter turn, and cheap to invert."""
    along = f32(east) * f32(ahead[0]) + f32(north) * f32(ahead[1])
    across = f32(east) * f32(ahead[1]) - f32(north) * f32(ahead[0])
    turn = f32(1) - along / (abs(along) + abs(across) + f32(1e-20))
    return turn if across >= 0 else -turn


@inline
def _column(grid: Survey, east: float, north: float) -> float:
    """Where a direction lies among the survey's bearings."""
    place = (_bearing(grid.ahead, east, north) - grid.first_bearing) * grid.bearings_per_unit
    return min(max(place, 0.0), len(grid.slopes) - 1.001)


@inline
def _direction(grid: Survey, column: int) -> tuple[float, float]:
    bearing = grid.first_bearing + column / grid.bearings_per_unit
    along = 1 - abs(bearing)
    across = math.copysign(1 - abs(along), bearing)
    length = math.sqrt(along * along + across * across)
    east, north = grid.ahead
    return (along * east + across * north) / length, (along * north - across * east) / length


@kernel
def _measure(
    grid: Survey, terrain: Terrain, light: Light, clouds: Clouds, heights_m: Array
) -> None:
    eye_x, eye_y, eye_z = grid.eye_m
    columns, rings = grid.slopes.shape
    for column in range(columns):
        east, north = _direction(grid, column)
        highest = -1e9
        for ring in range(rings):
            range_m = grid.ranges_m[ring]
            x, y = eye_x + east * range_m, eye_y + north * range_m
            z, clearance_m, shore_m = survey(terrain, x, y)
            if range_m > LAST_RELIEF_M:
                z = airfield_height(terrain, x, y)
            highest = max(highest, (z - eye_z) / range_m)
            heights_m[column, ring], grid.slopes[column, ring] = z, (z - eye_z) / range_m
            grid.skyline[column, ring] = highest
            grid.land[column, ring, SHORE] = min(max(shore_m, -3000.0), 3000.0)
            grid.land[column, ring, WOOD] = saturate(0.5 + 4 * woodland(terrain, x, y)) * saturate(
                clearance_m / 30
            )

    sun_x, sun_y, sun_z = light.sun_direction
    for column in range(columns):
        left, right = max(column - 1, 0), min(column + 1, columns - 1)
        east, north = _direction(grid, column)
        left_way, right_way = _direction(grid, left), _direction(grid, right)
        arc = math.sqrt((left_way[0] - right_way[0]) ** 2 + (left_way[1] - right_way[1]) ** 2)
        for ring in range(rings):
            inner, outer, range_m = max(ring - 1, 0), min(ring + 1, rings - 1), grid.ranges_m[ring]
            outward = (heights_m[column, outer] - heights_m[column, inner]) / (
                grid.ranges_m[outer] - grid.ranges_m[inner]
            )
            sideways = (heights_m[right, ring] - heights_m[left, ring]) / (arc * range_m)
            rise_x, rise_y = outward * east + sideways * north, outward * north - sideways * east
            steep = rise_x * rise_x + rise_y * rise_y
            facing = max(sun_z - rise_x * sun_x - rise_y * sun_y, 0.0) / math.sqrt(1 + steep)
            shine = sunshine(clouds, eye_x + east * range_m, eye_y + north * range_m)
            grid.land[column, ring, SUNLIT] = facing * shine
            grid.land[column, ring, ROCK] = 1.1 * steep + heights_m[column, ring] / 1700


@inline
def _between(values: Array, left: int, across: float, ring: int) -> float:
    return mix(values[left, index(ring)], values[index(left + index(1)), index(ring)], across)


@helper
def _meet(grid: Survey, frame: Frame, focal_px: float, row: int, pixels: Array, met: Array) -> None:
    """Trace some pixels of a row. `met` gets the ring of each, or else _OPEN_SKY or _SKYLINE."""
    rings = len(grid.ranges_m)
    ring, y = 1, index(row)
    for pixel in pixels:
        x = index(pixel)
        east, north = frame.rays[0, y, x], frame.rays[1, y, x]
        shrink = f32(1) / np.sqrt(east * east + north * north + f32(1e-12))
        place = _column(grid, east, north)
        left = index(place)
        across, slope = f32(place - left), frame.rays[2, y, x] * shrink
        top = _between(grid.skyline, left, across, rings - 1)
        share = (top - slope) * focal_px + f32(0.5)
        met[x] = _OPEN_SKY if share < -STRIDE_PX else _SKYLINE
        if share <= 0:
            continue
        slope = min(slope, top - f32(0.25) / focal_px)
        while ring > 1 and _between(grid.skyline, left, across, ring - 1) >= slope:
            ring -= 1
        while ring < rings - 1 and _between(grid.skyline, left, across, ring) < slope:
            ring += 1
        if share > STRIDE_PX / 2:
            met[x] = ring
        low = _between(grid.slopes, left, across, ring - 1)
        high = _between(grid.slopes, left, across, ring)
        outward = min((slope - low) / max(high - low, f32(1e-12)), f32(1))
        inner, outer = index(ring - 1), index(ring)
        near = f32(1 / grid.ranges_m[inner])
        if outward >= 0:
            near = mix(near, f32(1 / grid.ranges_m[outer]), outward)
        else:  # Inside the first ring, which only a downward camera sees, the ground is level.
            near, outward = near * max(slope / low, f32(1)), f32(0)
        frame.depth_m[y, x], frame.opacity[y, x] = shrink / near, min(share, f32(1))
        right = index(left + index(1))
        for plane in range(4):
            frame.land[plane, y, x] = mix(
                mix(grid.land[left, inner, plane], grid.land[right, inner, plane], across),
                mix(grid.land[left, outer, plane], grid.land[right, outer, plane], across),
                outward,
            )


@inline
def _interpolate(frame: Frame, y: int, start: int) -> None:
    """Fill the pixels between two that are a stride apart on the same stretch of ground."""
    left, right = index(start), index(start + STRIDE_PX)
    near, far = f32(1) / frame.depth_m[y, left], f32(1) / frame.depth_m[y, right]
    for step in range(1, STRIDE_PX):
        x = index(start + step)
        frame.depth_m[y, x] = f32(1) / mix(near, far, f32(step / STRIDE_PX))
        frame.opacity[y, x] = 1
    for plane in range(4):
        first, last = frame.land[plane, y, left], frame.land[plane, y, right]
        for step in range(1, STRIDE_PX):
            frame.land[plane, y, index(start + step)] = mix(first, last, f32(step / STRIDE_PX))


@kernel
def _trace(grid: Survey, camera: PackedCamera, frame: Frame, scratch: Array) -> None:
    """Trace one pixel of each stride, and the others only where the ground may be uneven."""
    width, height = camera.size_wh
    pixels, met = scratch[0], scratch[1]
    for row in range(height):
        depth_m, opacity, masked = frame.depth_m[row], frame.opacity[row], frame.masked[row]
        for x in range(width):
            depth_m[x], opacity[x] = SKY_M, 0
        first, stop = 0, width
        while first < stop and masked[index(first)]:
            first += 1
        while first < stop and masked[index(stop - 1)]:
            stop -= 1
        strides = range(first, stop, STRIDE_PX)
        for count, start in enumerate(strides):
            pixels[count] = start
        _meet(grid, frame, f32(camera.focal_px), row, pixels[: len(strides)], met)
        count = 0
        for start in strides:
            here = met[start]
            there = met[start + STRIDE_PX] if start + STRIDE_PX < stop else _SKYLINE
            if here == there == _OPEN_SKY:
                continue
            if min(here, there) > 0 and abs(here - there) < _FAR_APART:
                _interpolate(frame, index(row), start)
                continue
            for x in range(start + 1, min(start + STRIDE_PX, stop)):
                pixels[count] = x
                count += 1
        _meet(grid, frame, f32(camera.focal_px), row, pixels[:count], met)
        while first < stop and opacity[index(first)] == 0:
            first += 1
        while first < stop and opacity[index(stop - 1)] == 0:
            stop -= 1
        frame.ground_span[row, 0], frame.ground_span[row, 1] = first, stop


@helper
def above_skyline(grid: Survey, x: float, y: float, z: float) -> bool:
    """Whether the terrain in front leaves a point in the frame visible."""
    east, north = x - grid.eye_m[0], y - grid.eye_m[1]
    range_m = math.sqrt(east * east + north * north) + 1e-6
    rings = len(grid.ranges_m)
    ring = min(int(math.log(range_m / grid.ranges_m[0]) / math.log(RING_GROWTH)) - 1, rings - 2)
    if ring < 0:
        return True
    place = _column(grid, east, north)
    left = int(place)
    skyline = _between(grid.skyline, index(left), place - left, ring)
    return (z - grid.eye_m[2]) / range_m >= skyline


@kernel
def _frame_limits(rays: Array, ahead: tuple[float, float], stride: int) -> tuple[float, ...]:
    """The least and greatest bearing and slope, on the border and on rows a stride apart."""
    _, height, width = rays.shape
    least, greatest, lowest, highest = 2.0, -2.0, 0.0, -30.0
    for row in range(height):
        for column in range(
            0, width, 1 if row in (0, height - 1) or row % stride == 0 else width - 1
        ):
            east, north, up = rays[0, row, column], rays[1, row, column], rays[2, row, column]
            bearing = _bearing(ahead, east, north)
            least, greatest = min(least, bearing), max(greatest, bearing)
            slope = up / math.sqrt(east * east + north * north + 1e-12)
            lowest, highest = min(lowest, slope), max(highest, slope)
    return least, greatest, lowest, highest


def draw_relief(
    frame: Frame,
    camera: PackedCamera,
    terrain: Terrain,
    light: Light,
    clouds: Clouds,
    eye_height_m: float,
) -> Survey:
    """Fill the frame's depth, opacity and land planes."""
    heading = math.atan2(camera.forward[0], camera.forward[1])
    ahead = math.sin(heading), math.cos(heading)
    least, greatest, lowest, highest = _frame_limits(
        frame.rays, ahead, 16 if camera.lens.fisheye else 1 << 20
    )
    if greatest - least > 3:
        least, greatest, lowest = -2.0, 2.0, -30.0
    columns = (
        int(min((greatest - least) * 1.3 * camera.focal_px / BEARING_STEP_PX, MAX_BEARINGS)) + 24
    )
    nearest_m = min(0.6 * eye_height_m / max(-lowest, 0.05), 300)
    # A camera that looks steeply down sees only what is near, even over a valley.
    farthest_m = min(2 * eye_height_m / -highest if highest < -0.1 else math.inf, LAST_RELIEF_M)
    farthest_m = max(farthest_m, 2 * nearest_m)
    rings = int(math.log(farthest_m / nearest_m, RING_GROWTH)) + 2 * (highest < -0.1) + 1
    ranges_m = np.append(nearest_m * RING_GROWTH ** np.arange(rings), HORIZON_M)
    slopes, skyline = np.empty((2, columns, rings + 1), np.float32)
    land = np.empty((columns, rings + 1, 4), np.float32)
    grid = Survey(
        camera.position_m,
        ahead,
        least,
        (columns - 1) / (greatest - least),
        ranges_m,
        slopes,
        skyline,
        land,
    )
    _measure(grid, terrain, light, clouds, np.empty(slopes.shape))
    _trace(grid, camera, frame, np.empty((2, camera.size_wh[0]), np.int64))
    return grid
