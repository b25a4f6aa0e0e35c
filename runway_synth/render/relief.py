"""Finds the terrain under every pixel, through a polar survey around the camera.

Along each bearing, the running maximum of the terrain's slope from the eye tells which ring a
ray meets. Interpolating inverse range is exact on planes, and the skyline is anti-aliased.
"""

import math
from typing import NamedTuple

import numpy as np

from runway_synth.core.kernels import helper, inline, kernel
from runway_synth.core.references import by_reference
from runway_synth.core.scalars import f32, i32, index, mix, saturate
from runway_synth.core.types import Array
from runway_synth.geometry.camera import Camera
from runway_synth.render.frame import ROCK, SHORE, SKY_M, SUNLIT, WOOD, Band
from runway_synth.render.sky import sunshine
from runway_synth.scenes.land.terrain import Terrain, airfield_height, survey, woodland
from runway_synth.scenes.sky import Clouds, Light

HORIZON_M, LAST_RELIEF_M = 150_000.0, 32_000.0
# Each ring is farther than the last by so many pixels' worth of angle, within these limits.
RING_STEP_PX, RING_STEPS = 26.0, (0.028, 0.055)
BEARING_STEP_PX, MAX_BEARINGS = 9.0, 700
STRIDE_PX = 8
_OPEN_SKY, _SKYLINE = -1, 0
# The first rows of a table of traced pixels are those of Band.land, and then come these.
_OPACITY, _NEARNESS, _RING, _PLACE, _SLOPE, _LENGTH = range(4, 10)
_FAR_APART = 3  # Between pixels this many rings apart, a crest may hide some ground.
_LATTICE = np.mgrid[0:1:17j, 0:1:11j].reshape(2, -1).T  # Across a frame, edges included.


class Survey(NamedTuple):
    eye_m: tuple[float, float, float]
    ahead: tuple[float, float]
    first_bearing: float
    bearings_per_unit: float
    ring_growth: float
    ranges_m: Array
    nearness: Array  # One over each range.
    slopes: Array  # (bearings, rings): rise over range, from the eye.
    skyline: Array  # The running maximum of `slopes` along each bearing.
    highest: Array  # The largest of all slopes, alone.
    land: Array  # (bearings, rings, 4), as Band.land.
    focal_px: float
    pixels: Array  # This and the next are scratch, for tracing a row.
    hits: Array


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
    turn = _bearing(grid.ahead, east, north) - f32(grid.first_bearing)
    return min(max(turn * f32(grid.bearings_per_unit), f32(0)), f32(len(grid.slopes) - 1.001))


@inline
def _direction(grid: Survey, column: int) -> tuple[float, float]:
    bearing = grid.first_bearing + column / grid.bearings_per_unit
    along = 1 - abs(bearing)
    across = math.copysign(1 - abs(along), bearing)
    length = math.sqrt(along * along + across * across)
    east, north = grid.ahead
    return (along * east + across * north) / length, (along * north - across * east) / length


@kernel
def _measure(grid: Survey, whole_terrain: Terrain, heights_m: Array) -> None:
    terrain, (eye_x, eye_y, eye_z) = by_reference(whole_terrain), grid.eye_m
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
            wooded = saturate(0.5 + 4 * woodland(terrain, x, y)) if clearance_m > 0 else f32(0)
            grid.land[column, ring, WOOD] = wooded * saturate(clearance_m / 30)


@kernel
def _light(grid: Survey, light: Light, clouds: Clouds, heights_m: Array, scratch: Array) -> None:
    """Find how much sun each place gets, and how rocky it is."""
    (columns, rings), ranges_m = grid.slopes.shape, grid.ranges_m
    eye_x, eye_y, (sun_x, sun_y, sun_z) = grid.eye_m[0], grid.eye_m[1], light.sun_direction
    outward, sunlit, rock = scratch[0], scratch[1], scratch[2]
    for column in range(columns):
        left, right = max(column - 1, 0), min(column + 1, columns - 1)
        east, north = _direction(grid, column)
        left_way, right_way = _direction(grid, left), _direction(grid, right)
        arc = math.sqrt((left_way[0] - right_way[0]) ** 2 + (left_way[1] - right_way[1]) ** 2)
        here_m, left_m, right_m = heights_m[column], heights_m[left], heights_m[right]
        for ring in range(rings - 2):
            rise_m, run_m = here_m[ring + 2] - here_m[ring], ranges_m[ring + 2] - ranges_m[ring]
            outward[ring + 1] = rise_m / run_m
        outward[0], outward[rings - 1] = outward[1], outward[rings - 2]
        for ring in range(rings):
            range_m = ranges_m[ring]
            sideways = (right_m[ring] - left_m[ring]) / (arc * range_m)
            rise_x = f32(outward[ring] * east + sideways * north)
            rise_y = f32(outward[ring] * north - sideways * east)
            steep = rise_x * rise_x + rise_y * rise_y
            facing = max(sun_z - rise_x * sun_x - rise_y * sun_y, f32(0)) / np.sqrt(f32(1) + steep)
            shine = sunshine(clouds, eye_x + east * range_m, eye_y + north * range_m)
            sunlit[ring], rock[ring] = facing * shine, 1.1 * steep + here_m[ring] / 1700
        for ring in range(rings):
            grid.land[column, ring, SUNLIT], grid.land[column, ring, ROCK] = (
                sunlit[ring],
                rock[ring],
            )


@inline
def _between(values: Array, left: int, across: float, ring: int) -> float:
    return mix(values[left, index(ring)], values[index(left + index(1)), index(ring)], across)


@helper
def _meet(grid: Survey, rays: Array, row: int, focal_px: float, pixels: Array, hits: Array) -> None:
    """Trace some pixels of a row, each into a column of `hits`."""
    count, rings, y = len(pixels), len(grid.ranges_m), index(row)
    places, slopes, lengths = hits[_PLACE], hits[_SLOPE], hits[_LENGTH]
    for n in range(count):
        x = index(pixels[n])
        places[n], lengths[n], slopes[n] = rays[0, y, x], rays[1, y, x], rays[2, y, x]
    for n in range(count):
        east, north = places[n], lengths[n]
        length = np.sqrt(east * east + north * north + f32(1e-12))
        places[n], slopes[n], lengths[n] = _column(grid, east, north), slopes[n] / length, length
    ring, sky_above = 1, grid.highest[0] + f32(STRIDE_PX + 1) / focal_px
    for n in range(count):
        hits[_RING, n], hits[_OPACITY, n], hits[_NEARNESS, n] = _OPEN_SKY, 0, 1 / SKY_M
        slope, left = slopes[n], index(i32(places[n]))
        if slope > sky_above:
            continue
        across = places[n] - f32(left)
        top = _between(grid.skyline, left, across, rings - 1)
        share = (top - slope) * focal_px + f32(0.5)
        hits[_RING, n] = _OPEN_SKY if share < -STRIDE_PX else _SKYLINE
        if share <= 0:
            continue
        slope = min(slope, top - f32(0.25) / focal_px)
        while ring > 1 and _between(grid.skyline, left, across, ring - 1) >= slope:
            ring -= 1
        while ring < rings - 1 and _between(grid.skyline, left, across, ring) < slope:
            ring += 1
        if share > STRIDE_PX / 2:
            hits[_RING, n] = ring
        low = _between(grid.slopes, left, across, ring - 1)
        high = _between(grid.slopes, left, across, ring)
        outward = min((slope - low) / max(high - low, f32(1e-12)), f32(1))
        inner, outer = index(ring - 1), index(ring)
        near = grid.nearness[inner]
        if outward >= 0:
            near = mix(near, grid.nearness[outer], outward)
        else:  # Inside the first ring, which only a downward camera sees, the ground is level.
            near, outward = near * max(slope / low, f32(1)), f32(0)
        hits[_NEARNESS, n], hits[_OPACITY, n] = near * lengths[n], min(share, f32(1))
        right = index(left + index(1))
        for plane in range(4):
            hits[plane, n] = mix(
                mix(grid.land[left, inner, plane], grid.land[right, inner, plane], across),
                mix(grid.land[left, outer, plane], grid.land[right, outer, plane], across),
                outward,
            )


@helper
def _spread(values: Array, out: Array) -> None:
    """Interpolate between values that are a stride apart, as far as whole strides go."""
    for n in range(len(out) // STRIDE_PX):
        first, last = values[n], values[n + 1]
        for step in range(STRIDE_PX):
            out[STRIDE_PX * n + step] = mix(first, last, f32(step / STRIDE_PX))


@inline
def _open_span(masked: Array) -> tuple[int, int]:
    first, stop = len(masked), 0
    for x in range(len(masked)):
        first = min(first, len(masked) if masked[x] else x)
        stop = max(stop, 0 if masked[x] else x + 1)
    return min(first, stop), stop


@kernel
def trace_relief(band: Band, whole_grid: Survey) -> bool:
    """Fill a band's depth, opacity and land planes, and tell whether it holds any ground.

    It traces one pixel of each stride, and the others only where the ground may be uneven.
    """
    grid, (height, width), has_ground = by_reference(whole_grid), band.depth_m.shape, False
    pixels, hits = grid.pixels, grid.hits
    for row in range(height):
        depth_m, opacity, masked = band.depth_m[row], band.opacity[row], band.masked[row]
        first, stop = _open_span(masked)
        strides = max(stop - first - 1, 0) // STRIDE_PX
        for n in range(strides + 1):
            pixels[n] = min(first + n * STRIDE_PX, width - 1)
        _meet(grid, band.rays, row, f32(grid.focal_px), pixels[: strides + 1], hits)
        # Only the strides from the first that may hold ground to the last are filled in.
        rings, begin, end = hits[_RING], 0, strides
        while begin < end and rings[begin] == rings[begin + 1] == _OPEN_SKY:
            begin += 1
        while begin < end and rings[end] == rings[end - 1] == _OPEN_SKY:
            end -= 1
        left, right = first + begin * STRIDE_PX, first + end * STRIDE_PX
        for x in range(width):
            depth_m[x], opacity[x] = SKY_M, 0
        for plane in range(4):
            _spread(hits[plane, begin:], band.land[plane, row, left:right])
        _spread(hits[_OPACITY, begin:], opacity[left:right])
        nearness = depth_m[left:right]
        _spread(hits[_NEARNESS, begin:], nearness)
        for x in range(len(nearness)):
            nearness[x] = f32(1) / nearness[x] if nearness[x] > f32(2 / SKY_M) else f32(SKY_M)
        count = 0
        for n in range(begin, end):
            here, there = rings[n], rings[n + 1]
            is_even = min(here, there) > 0 and abs(here - there) < _FAR_APART
            if not (is_even or here == there == _OPEN_SKY):
                for step in range(1, STRIDE_PX):
                    pixels[count] = first + n * STRIDE_PX + step
                    count += 1
        for x in range(first + strides * STRIDE_PX, stop):
            pixels[count] = x
            count += 1
        _meet(grid, band.rays, row, f32(grid.focal_px), pixels[:count], hits)
        for n in range(count):
            x = index(pixels[n])
            opacity[x] = hits[_OPACITY, n]
            depth_m[x] = f32(1) / hits[_NEARNESS, n] if opacity[x] > 0 else f32(SKY_M)
            for plane in range(4):
                band.land[plane, row, x] = hits[plane, n]
        first = left
        while first < stop and opacity[index(first)] == 0:
            first += 1
        while first < stop and opacity[index(stop - 1)] == 0:
            stop -= 1
        band.ground_span[row, 0], band.ground_span[row, 1] = first, stop
        has_ground |= first < stop
    return has_ground


@helper
def above_skyline(grid: Survey, x: float, y: float, z: float) -> bool:
    """Whether the terrain in front leaves a point in the frame visible."""
    east, north = x - grid.eye_m[0], y - grid.eye_m[1]
    range_m = math.sqrt(east * east + north * north) + 1e-6
    rings = len(grid.ranges_m)
    ring = min(
        int(math.log(range_m / grid.ranges_m[0]) / math.log(grid.ring_growth)) - 1, rings - 2
    )
    if ring < 0:
        return True
    place = _column(grid, east, north)
    left = int(place)
    skyline = _between(grid.skyline, index(left), place - left, ring)
    return (z - grid.eye_m[2]) / range_m >= skyline


@kernel
def _frame_limits(rays: Array, ahead: tuple[float, float]) -> tuple[float, ...]:
    """The least and greatest bearing and slope of (n, 3) rays."""
    least, greatest, lowest, highest = 2.0, -2.0, 0.0, -30.0
    for ray in range(len(rays)):
        east, north, up = rays[ray, 0], rays[ray, 1], rays[ray, 2]
        bearing = _bearing(ahead, east, north)
        least, greatest = min(least, bearing), max(greatest, bearing)
        slope = up / math.sqrt(east * east + north * north + 1e-12)
        lowest, highest = min(lowest, slope), max(highest, slope)
    return least, greatest, lowest, highest


def survey_relief(
    whole_camera: Camera, terrain: Terrain, light: Light, clouds: Clouds, eye_height_m: float
) -> Survey:
    camera = whole_camera.packed
    heading = math.atan2(camera.forward[0], camera.forward[1])
    ahead = math.sin(heading), math.cos(heading)
    rays = whole_camera.lens.directions(_LATTICE * camera.size_wh) @ whole_camera.rotation
    least, greatest, lowest, highest = _frame_limits(rays, ahead)
    # Every bearing is in view around a point straight below or above.
    if greatest - least > 3 or max(-lowest, highest) > 8:
        least, greatest, lowest = -2.0, 2.0, -30.0
    columns = (
        int(min((greatest - least) * 1.3 * camera.focal_px / BEARING_STEP_PX, MAX_BEARINGS)) + 24
    )
    nearest_m = min(0.6 * eye_height_m / max(-lowest, 0.05), 300)
    # A camera that looks steeply down sees only what is near, even over a valley.
    farthest_m = min(2 * eye_height_m / -highest if highest < -0.1 else math.inf, LAST_RELIEF_M)
    farthest_m = max(farthest_m, 2 * nearest_m)
    growth = 1 + min(max(RING_STEP_PX / camera.focal_px, RING_STEPS[0]), RING_STEPS[1])
    rings = int(math.log(farthest_m / nearest_m, growth)) + 2 * (highest < -0.1) + 1
    ranges_m = np.append(nearest_m * growth ** np.arange(rings), HORIZON_M)
    slopes, skyline = np.empty((2, columns, rings + 1), np.float32)
    land = np.empty((columns, rings + 1, 4), np.float32)
    grid = Survey(
        camera.position_m,
        ahead,
        least,
        (columns - 1) / (greatest - least),
        growth,
        ranges_m,
        (1 / ranges_m).astype(np.float32),
        slopes,
        skyline,
        np.empty(1, np.float32),
        land,
        camera.focal_px,
        np.empty(camera.size_wh[0] + 1, np.int32),
        np.zeros((_LENGTH + 1, camera.size_wh[0] + 1), np.float32),
    )
    heights_m = np.empty(slopes.shape)
    _measure(grid, terrain, heights_m)
    _light(grid, light, clouds, heights_m, np.empty((3, rings + 1), np.float32))
    grid.highest[0] = skyline[:, -1].max()
    return grid
