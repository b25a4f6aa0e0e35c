"""Polygons to pixels: clipping, lens projection, exact area coverage, and centre sampling."""

import math

from runway_synth.core.kernels import helper, inline
from runway_synth.core.scalars import index, mix
from runway_synth.core.types import Array
from runway_synth.geometry.camera import NEAR_M, PackedCamera
from runway_synth.geometry.lenses import to_pixel
from runway_synth.geometry.polygons import clip_to_plane
from runway_synth.render.fisheye import project_through_fisheye
from runway_synth.render.frame import Band, Canvas

# Under distortion, straight edges are drawn as chords no longer than this share of the frame.
CHORD = 1 / 40
NO_MORE = 1e9
STEEPEST_RUN = 1e-4  # An upright edge is taken to lean by this many columns in a row.


@helper
def project_polygon(camera: PackedCamera, points: Array, count: int) -> int:
    """Turn `count` points in camera axes, in points[0], into pixels in points[2]; count those."""
    local, spare, pixels = points[0], points[1], points[2]
    if camera.lens.fisheye:
        return project_through_fisheye(camera, local, count, pixels)
    wide, tall = camera.reach
    any_outside, all_outside = 0, 31
    for point in range(count):
        x, y, z = local[point, 0], local[point, 1], local[point, 2]
        outside = (
            (z < NEAR_M)
            + 2 * (x < -wide * z)
            + 4 * (x > wide * z)
            + 8 * (y < -tall * z)
            + 16 * (y > tall * z)
        )
        any_outside, all_outside = any_outside | outside, all_outside & outside
    if all_outside:
        return 0
    if any_outside:
        planes = (
            (0.0, 0.0, 1.0, -NEAR_M),
            (1.0, 0.0, wide, 0.0),
            (-1.0, 0.0, wide, 0.0),
            (0.0, 1.0, tall, 0.0),
            (0.0, -1.0, tall, 0.0),
        )
        for plane in planes:
            count = clip_to_plane(local, count, spare, plane)
            if count < 3:
                return 0
            local, spare = spare, local
    made = 0
    # Just under a whole number of chords spans the frame, so rounding can't change their count.
    chords_per_unit = camera.lens.bends * (1 - 1e-9) / (2 * CHORD * max(wide, tall))
    from_x = local[count - 1, 0] / local[count - 1, 2]
    from_y = local[count - 1, 1] / local[count - 1, 2]
    from_nearness = 1 / local[count - 1, 2]
    for point in range(count):
        to_nearness = 1 / local[point, 2]
        to_x, to_y = local[point, 0] * to_nearness, local[point, 1] * to_nearness
        chords = int(max(abs(to_x - from_x), abs(to_y - from_y)) * chords_per_unit) + 1
        for chord in range(chords - 1, -1, -1):
            back = chord / chords
            z = 1 / mix(to_nearness, from_nearness, back)
            pixel = to_pixel(
                camera.lens, z * mix(to_x, from_x, back), z * mix(to_y, from_y, back), z
            )
            pixels[made, 0], pixels[made, 1] = pixel
            made += 1
        from_x, from_y, from_nearness = to_x, to_y, to_nearness
    return made


@inline
def widen(span: Array, row: int, first: int, stop: int) -> None:
    y = index(row)
    span[y, 0], span[y, 1] = min(span[y, 0], first), max(span[y, 1], stop)


@inline
def take(span: Array, row: int, width: int) -> tuple[int, int]:
    """A row's touched columns, which are then forgotten."""
    first, stop = span[row, 0], span[row, 1]
    span[row, 0], span[row, 1] = width, 0
    return first, max(first, min(stop, width))


@inline
def _bend(edges: Array, row: int, x: float, change: float) -> int:
    """From `x` on, coverage grows faster along the row by so much. Gives the column of `x`."""
    column, y = int(x), index(row)
    late = x - column
    first, last = 0.5 * change * (1 - late) ** 2, 0.5 * change * late * late
    edges[y, index(column)] += first
    edges[y, index(column + 1)] += change - first - last
    edges[y, index(column + 2)] += last
    return column


@helper
def _trace(edges: Array, edge_span: Array, pixels: Array, top: int, height: int) -> None:
    """Coverage is a ramp across each edge. Noting only its two bends takes no loop or branch."""
    width, count = edges.shape[1] - 3.0, len(pixels)
    for point in range(count):
        last = index(point - 1 if point else count - 1)
        x0, y0 = pixels[last, 0], pixels[last, 1] - top
        x1, y1 = pixels[index(point), 0], pixels[index(point), 1] - top
        upmost, lowest = max(min(y0, y1), 0.0), min(max(y0, y1), float(height))
        if lowest - upmost < 1e-9:
            continue
        slope = (x1 - x0) / (y1 - y0)
        run = max(abs(slope), STEEPEST_RUN)
        per_px = math.copysign(1 / run, y1 - y0)
        for row in range(int(upmost), math.ceil(lowest)):
            upper, lower = max(upmost, row), min(lowest, row + 1)
            middle, half = x0 + slope * (0.5 * (upper + lower) - y0), 0.5 * run * (lower - upper)
            left, right = middle - half, middle + half
            if left < 0:  # What lies left of the frame is a step at its first pixel.
                step = per_px * min(-left, 2 * half)
                edges[row, 0] += step
                edges[row, 1] -= step
            first = _bend(edges, row, min(max(left, 0.0), width), per_px)
            stop = _bend(edges, row, min(max(right, 0.0), width), -per_px) + 1
            widen(edge_span, row, first, stop)


@inline
def trace(canvas: Canvas, band: Band, polygon: Array) -> None:
    """Add a projected polygon's edges to the canvas.

    `sum_row` then gives the exact share of each pixel that the polygon covers, which is what
    keeps paint steady when a whole marking is smaller than a pixel.
    """
    _trace(canvas.edges, canvas.edge_span, polygon, band.top, len(band.depth_m))


@inline
def sum_row(canvas: Canvas, row: int) -> tuple[int, int]:
    """Turn a traced row into `canvas.shares`, and return the columns that those hold for."""
    width, y, growth, area = len(canvas.shares), index(row), 0.0, 0.0
    first, stop = take(canvas.edge_span, y, width)
    if first < stop:
        widen(canvas.layer_span, row, first, stop)
    for x in range(index(first), index(stop)):
        growth += canvas.edges[y, x]
        area += growth
        canvas.edges[y, x], canvas.shares[x] = 0, abs(area)
    for x in range(3):
        canvas.edges[y, index(stop + x)] = 0
    return first, stop


@helper
def centre_span(pixels: Array, row: int, width: int, after: float) -> tuple[int, int, float]:
    """The next run of pixel centres inside a polygon, right of `after`, and where that run ends.

    Call it until the end is NO_MORE: a distorted polygon can cross a row twice.
    """
    y, left, right, count = row + 0.5, NO_MORE, NO_MORE, len(pixels)
    for point in range(count):
        low, high = (point - 1 if point else count - 1), point
        if pixels[low, 1] > pixels[high, 1]:
            low, high = high, low
        if pixels[low, 1] <= y < pixels[high, 1]:
            share = (y - pixels[low, 1]) / (pixels[high, 1] - pixels[low, 1])
            x = pixels[low, 0] + share * (pixels[high, 0] - pixels[low, 0])
            if x > after:
                left, right = min(left, x), min(right, max(left, x))
    if right == NO_MORE:
        return 0, 0, NO_MORE
    return max(math.ceil(left - 0.5), 0), min(math.ceil(right - 0.5), width), right
