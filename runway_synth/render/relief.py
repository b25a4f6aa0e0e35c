"""Finds the terrain under every pixel, through a polar survey around the camera.

Along each bearing, the running maximum of the terrain's slope from the eye tells which ring a
ray meets. Interpolating inverse range is exact on planes, and the skyline is anti-aliased.
"""

import math
from typing import NamedTuple

import numpy as np

from runway_synth.camera import View
from runway_synth.jit import Array, f32, helper, inline, kernel, mix, saturate
from runway_synth.render.frame import ROCK, SHORE, SKY_M, SUNLIT, WOOD, Frame
from runway_synth.render.raster import index
from runway_synth.render.sky import sunshine
from runway_synth.scene.sky import Clouds, Light
from runway_synth.scene.terrain import Terrain, airfield_height, survey, woodland

HORIZON_M, LAST_RELIEF_M = 150_000.0, 32_000.0
RING_GROWTH = 1.024
BEARING_STEP_PX, MAX_BEARINGS = 8.0, 700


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


@kernel
def _trace(grid: Survey, view: View, frame: Frame, scratch: Array) -> None:
    width, height = view.size_wh
    columns, rings = grid.slopes.shape
    places, slopes, shrinks, nearness = scratch[0], scratch[1], scratch[2], scratch[3]
    for ring in range(rings):
        nearness[ring] = 1 / grid.ranges_m[ring]
    summit = f32(-1e9)
    for column in range(columns):
        summit = max(summit, grid.skyline[column, rings - 1])
    focal_px = f32(view.focal_px)
    first = f32(grid.first_bearing)
    scale = f32(grid.bearings_per_unit)
    ring, last = 1, index(rings - 1)
    for row in range(height):
        east, north, up = frame.rays[0, row], frame.rays[1, row], frame.rays[2, row]
        depth_m, opacity, masked = frame.depth_m[row], frame.opacity[row], frame.masked[row]
        below = 0
        for x in range(width):
            shrinks[x] = f32(1) / np.sqrt(east[x] * east[x] + north[x] * north[x] + f32(1e-12))
            slopes[x] = up[x] * shrinks[x]
            place = (_bearing(grid.ahead, east[x], north[x]) - first) * scale
            places[x] = min(max(place, f32(0)), f32(columns - 1.001))
            below += (slopes[x] < summit + f32(1) / focal_px) & ~masked[x]
        for x in range(width):
            depth_m[x], opacity[x] = SKY_M, 0
        start, stop = width, 0
        for pixel in range(width if below else 0):
            u = index(pixel)
            if masked[u]:
                continue
            left = index(places[u])
            right, across = index(left + index(1)), places[u] - f32(left)
            top = mix(grid.skyline[left, last], grid.skyline[right, last], across)
            share = (top - slopes[u]) * focal_px + f32(0.5)
            if share <= 0:
                continue
            slope = min(slopes[u], top - f32(0.25) / focal_px)
            while (
                ring > 1
                and mix(
                    grid.skyline[left, index(ring - 1)],
                    grid.skyline[right, index(ring - 1)],
                    across,
                )
                >= slope
            ):
                ring -= 1
            while (
                ring < rings - 1
                and mix(grid.skyline[left, index(ring)], grid.skyline[right, index(ring)], across)
                < slope
            ):
                ring += 1
            inner, outer = index(ring - 1), index(ring)
            low = mix(grid.slopes[left, inner], grid.slopes[right, inner], across)
            high = mix(grid.slopes[left, outer], grid.slopes[right, outer], across)
            outward = min((slope - low) / max(high - low, f32(1e-12)), f32(1))
            # Inside the first ring, which only a downward camera sees, the ground counts as level.
            near = (
                mix(nearness[inner], nearness[outer], outward)
                if outward >= 0
                else nearness[inner] * max(slope / low, f32(1))
            )
            depth_m[u], opacity[u] = shrinks[u] / near, min(share, f32(1))
            outward = max(outward, f32(0))
            for plane in range(4):
                frame.land[plane, index(row), u] = mix(
                    mix(grid.land[left, inner, plane], grid.land[right, inner, plane], across),
                    mix(grid.land[left, outer, plane], grid.land[right, outer, plane], across),
                    outward,
                )
            start, stop = min(start, pixel), pixel + 1
        frame.ground_span[row, 0], frame.ground_span[row, 1] = min(start, stop), stop


@helper
def above_skyline(grid: Survey, x: float, y: float, z: float) -> bool:
    """Whether the terrain in front leaves a point in the frame visible."""
    east, north = x - grid.eye_m[0], y - grid.eye_m[1]
    range_m = math.sqrt(east * east + north * north) + 1e-6
    columns, rings = grid.slopes.shape
    ring = min(int(math.log(range_m / grid.ranges_m[0]) / math.log(RING_GROWTH)) - 1, rings - 2)
    if ring < 0:
        return True
    place = (_bearing(grid.ahead, east, north) - grid.first_bearing) * grid.bearings_per_unit
    place = min(max(place, 0.0), columns - 1.001)
    left = int(place)
    skyline = mix(grid.skyline[left, ring], grid.skyline[left + 1, ring], place - left)
    return (z - grid.eye_m[2]) / range_m >= skyline


@kernel
def _frame_limits(rays: Array, ahead: tuple[float, float]) -> tuple[float, ...]:
    """The least and greatest bearing and slope on the border of the frame."""
    _, height, width = rays.shape
    least, greatest, lowest, highest = 2.0, -2.0, 0.0, -30.0
    for row in range(height):
        for column in range(0, width, 1 if row in (0, height - 1) else width - 1):
            east, north, up = rays[0, row, column], rays[1, row, column], rays[2, row, column]
            bearing = _bearing(ahead, east, north)
            least, greatest = min(least, bearing), max(greatest, bearing)
            slope = up / math.sqrt(east * east + north * north + 1e-12)
            lowest, highest = min(lowest, slope), max(highest, slope)
    return least, greatest, lowest, highest


def draw_relief(
    frame: Frame, view: View, terrain: Terrain, light: Light, clouds: Clouds, eye_height_m: float
) -> Survey:
    """Fill the frame's depth, opacity and land planes."""
    heading = math.atan2(view.forward[0], view.forward[1])
    ahead = math.sin(heading), math.cos(heading)
    least, greatest, lowest, highest = _frame_limits(frame.rays, ahead)
    if greatest - least > 3:
        least, greatest, lowest = -2.0, 2.0, -30.0
    columns = (
        int(min((greatest - least) * 1.3 * view.focal_px / BEARING_STEP_PX, MAX_BEARINGS)) + 24
    )
    nearest_m = min(0.4 * eye_height_m / max(-lowest, 0.05), 300)
    # A camera that looks steeply down sees only what is near, even over a valley.
    farthest_m = min(2 * eye_height_m / -highest if highest < -0.1 else math.inf, LAST_RELIEF_M)
    farthest_m = max(farthest_m, 2 * nearest_m)
    rings = int(math.log(farthest_m / nearest_m, RING_GROWTH)) + 2 * (highest < -0.1) + 1
    ranges_m = np.append(nearest_m * RING_GROWTH ** np.arange(rings), HORIZON_M)
    slopes, skyline = np.empty((2, columns, rings + 1), np.float32)
    land = np.empty((columns, rings + 1, 4), np.float32)
    grid = Survey(
        view.position_m,
        ahead,
        least,
        (columns - 1) / (greatest - least),
        ranges_m,
        slopes,
        skyline,
        land,
    )
    _measure(grid, terrain, light, clouds, np.empty(slopes.shape))
    _trace(grid, view, frame, np.empty((4, max(view.size_wh[0], rings + 1)), np.float32))
    return grid
