"""Projects a flat polygon through a fisheye, whose field of view no planes can bound.

Edges are followed in short arcs. Where one leaves the cone of view, the outline goes on around the
cone's rim, for as far as the polygon turns about the axis before it comes back in.
"""

import math

from runway_synth.core.kernels import helper, inline
from runway_synth.core.scalars import mix
from runway_synth.core.types import Array, Vector
from runway_synth.geometry.camera import PackedCamera
from runway_synth.geometry.lenses import distorted, to_pixel

ARC_SAG_PX = 0.05


@inline
def _unit(points: Array, point: int) -> tuple[Vector, float]:
    x, y, z = points[point, 0], points[point, 1], points[point, 2]
    range_m = math.sqrt(x * x + y * y + z * z) + 1e-12
    return (x / range_m, y / range_m, z / range_m), range_m


@inline
def _between(start: Vector, end: Vector, share: float) -> Vector:
    return mix(start[0], end[0], share), mix(start[1], end[1], share), mix(start[2], end[2], share)


@inline
def _inside(camera: PackedCamera, point: Vector) -> bool:
    return point[2] >= camera.widest[1] * math.sqrt(point[0] ** 2 + point[1] ** 2 + point[2] ** 2)


@inline
def _turn(start: Vector, end: Vector) -> float:
    """About the axis."""
    return math.atan2(start[0] * end[1] - start[1] * end[0], start[0] * end[0] + start[1] * end[1])


@helper
def _add_rim(
    camera: PackedCamera, start: float, sweep: float, step: float, pixels: Array, made: int
) -> int:
    arcs, radius = int(abs(sweep) * camera.widest[0] ** 0.5 / step) + 1, camera.widest[0]
    for arc in range(1, min(arcs, len(pixels) - made)):
        bearing = start + sweep * arc / arcs
        pixel = distorted(camera.lens, radius * math.cos(bearing), radius * math.sin(bearing))
        pixels[made, 0], pixels[made, 1] = pixel
        made += 1
    return made


@helper
def _spare_turn(local: Array, count: int) -> tuple[float, float]:
    """A whole turn if the polygon lies around the axis: that behind the camera, and that ahead."""
    winding, facing = 0, 0.0
    for point in range(count):
        a, b, o = local[point - 1 if point else count - 1], local[point], local[0]
        cross = a[0] * b[1] - a[1] * b[0]
        if (a[1] > 0) != (b[1] > 0) and (cross > 0) == (b[1] > 0):
            winding += 1 if cross > 0 else -1
        facing += (
            o[0] * (a[1] * b[2] - a[2] * b[1]) + o[1] * (a[2] * b[0] - a[0] * b[2]) + o[2] * cross
        )
    behind = winding * facing < 0
    return math.tau * winding * behind, math.tau * winding * (not behind)


@helper
def project_through_fisheye(camera: PackedCamera, local: Array, count: int, pixels: Array) -> int:
    """From `count` points in camera axes. Returns how many pixels it made."""
    step = min(math.sqrt(8 * ARC_SAG_PX / camera.focal_px), 0.05)
    small = True
    for point in range(count):  # Most polygons are far off, and need no arcs and no rim.
        x, y, z = local[point, 0], local[point, 1], local[point, 2]
        apart = (x - local[0, 0]) ** 2 + (y - local[0, 1]) ** 2 + (z - local[0, 2]) ** 2
        small &= _inside(camera, (x, y, z)) & (apart < step * step * (x * x + y * y + z * z))
    if small:
        for point in range(count):
            x, y, z = local[point, 0], local[point, 1], local[point, 2]
            pixels[point, 0], pixels[point, 1] = to_pixel(camera.lens, x, y, z)
        return count
    made, sweep, left_at, early_sweep, inside, leaves = 0, 0.0, 0.0, 0.0, False, False
    last = local[count - 1, 0], local[count - 1, 1], local[count - 1, 2]
    inside = started_inside = _inside(camera, last)
    behind, ahead = _spare_turn(local, count)
    for point in range(count):
        before = point - 1 if point else count - 1
        (start, start_m), (end, end_m) = _unit(local, before), _unit(local, point)
        chord = math.sqrt(
            (end[0] - start[0]) ** 2 + (end[1] - start[1]) ** 2 + (end[2] - start[2]) ** 2
        )
        angle = 2 * math.asin(min(chord / 2, 1.0)) if chord > step else 0.0
        arcs = int(angle / step) + 1
        for arc in range(1, arcs + 1):
            share = 1.0
            if arc < arcs:  # Even steps in angle, on the edge itself.
                near, far = math.sin(angle * arc / arcs), math.sin(angle * (arcs - arc) / arcs)
                share = near * start_m / (near * start_m + far * end_m + 1e-30)
            here = _between(
                (local[before, 0], local[before, 1], local[before, 2]),
                (local[point, 0], local[point, 1], local[point, 2]),
                share,
            )
            if _inside(camera, here) != inside:
                low, high = last, here
                for _ in range(16):
                    middle = _between(low, high, 0.5)
                    low, high = (
                        (middle, high) if _inside(camera, middle) == inside else (low, middle)
                    )
                if inside:
                    left_at, sweep, leaves = math.atan2(low[1], low[0]), 0.0, True
                elif leaves:
                    made = _add_rim(
                        camera, left_at, sweep + _turn(last, low) - behind, step, pixels, made
                    )
                    behind = 0.0
                else:  # The stretch that the polygon starts on is closed at the end.
                    early_sweep = sweep + _turn(last, low)
                if made < len(pixels):
                    pixels[made, 0], pixels[made, 1] = to_pixel(camera.lens, low[0], low[1], low[2])
                    made += 1
                inside, last = not inside, low
            if not inside:
                sweep += _turn(last, here)
            elif made < len(pixels):
                pixels[made, 0], pixels[made, 1] = to_pixel(camera.lens, here[0], here[1], here[2])
                made += 1
            last = here
    if started_inside:
        return made
    return _add_rim(
        camera, left_at, sweep + early_sweep - behind if made else ahead, step, pixels, made
    )
