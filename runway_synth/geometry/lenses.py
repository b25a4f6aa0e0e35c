"""Lenses: from points in camera axes (right, down, forward) to pixels, and back.

Labels and kernels call the same `to_pixel`. Pixel (0, 0) covers [0, 1) x [0, 1).

Both of OpenCV's models lay a direction on a plane and then distort that plane. A pinhole lays it at
the tangent of its angle from the axis, and an equidistant fisheye at the angle itself.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from runway_synth.core.kernels import helper, inline, kernel
from runway_synth.core.types import Array, Size, Vector

PINHOLE, FISHEYE = "pinhole", "fisheye"
USUAL_CIRCLE_DEG = 190.0
PAST_CIRCLE_RAD = 0.15  # Rays are still smooth this far beyond a fisheye's circle.
# Rays are solved at this many points across 1280 px, or this angle apart, and then interpolated.
SOLVED_RAYS, SOLVED_RAD = 128, 0.025
_STILL = (0.0, 0.0, 0.0)
_BORDER = np.array([(x, y) for x in range(9) for y in range(9) if {x, y} & {0, 8}]) / 8


class RollingShutter(NamedTuple):
    """Pixel (x, y) is taken `timing_s` @ (x, y, 1) after the row's own time."""

    timing_s: Vector = _STILL
    velocity_m_s: Vector = _STILL  # This and the next are in camera axes.
    angular_rate_rad_s: Vector = _STILL


class PackedLens(NamedTuple):
    """A lens in the form that kernels take."""

    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    radial: tuple[float, float, float, float]
    tangential: tuple[float, float]
    limit: float  # The radius on the plane beyond which the distortion is held, lest it fold back.
    bends: bool  # Whether straight lines come out curved.
    fisheye: bool
    shutter: RollingShutter
    latest_s: float  # Of the pixels in and around the frame; zero for a global shutter.


@inline
def distorted(lens: PackedLens, u: float, v: float) -> tuple[float, float]:
    """The pixel of a point on the plane."""
    (k1, k2, k3, k4), (p1, p2) = lens.radial, lens.tangential
    squared = u * u + v * v
    held = min(squared, lens.limit * lens.limit)
    gain = 1 + held * (k1 + held * (k2 + held * (k3 + held * k4))) + 2 * (p1 * v + p2 * u)
    return (
        lens.centre_px[0] + lens.focal_px[0] * (gain * u + p2 * squared),
        lens.centre_px[1] + lens.focal_px[1] * (gain * v + p1 * squared),
    )


@inline
def _delay_s(lens: PackedLens, column: float, row: float) -> float:
    per_column, per_row, first = lens.shutter.timing_s
    return min(max(first + per_column * column + per_row * row, -lens.latest_s), lens.latest_s)


@inline
def _turned(lens: PackedLens, x: float, y: float, z: float, time_s: float) -> Vector:
    a, b, c = lens.shutter.angular_rate_rad_s
    return x + time_s * (b * z - c * y), y + time_s * (c * x - a * z), z + time_s * (a * y - b * x)


@inline
def _to_pixel_at_once(lens: PackedLens, x: float, y: float, z: float) -> tuple[float, float]:
    scale = 1 / z
    if lens.fisheye:
        aside = math.sqrt(x * x + y * y) + 1e-30
        scale = math.atan2(aside, z) / aside
    return distorted(lens, x * scale, y * scale)


@helper
def _to_pixel_while_moving(lens: PackedLens, x: float, y: float, z: float) -> tuple[float, float]:
    """Under a rolling shutter, a point shows in the row that is taken while it is there."""
    time_s, column, row, velocity = 0.0, 0.0, 0.0, lens.shutter.velocity_m_s
    for _ in range(20):
        u, v, w = _turned(lens, x, y, z, -time_s)
        u, v, w = u - time_s * velocity[0], v - time_s * velocity[1], w - time_s * velocity[2]
        column, row = _to_pixel_at_once(lens, u, v, w if lens.fisheye else max(w, 1e-3 * z))
        before_s, time_s = time_s, _delay_s(lens, column, row)
        if abs(time_s - before_s) < 1e-7:
            break
    return column, row


@inline
def to_pixel(lens: PackedLens, x: float, y: float, z: float) -> tuple[float, float]:
    if lens.latest_s > 0:
        return _to_pixel_while_moving(lens, float(x), float(y), float(z))
    return _to_pixel_at_once(lens, x, y, z)


@inline
def depth_of(lens: PackedLens, x: float, y: float, z: float) -> float:
    """What kernels call depth. A fisheye sees to the side and behind, so there it is the range."""
    return math.sqrt(x * x + y * y + z * z) if lens.fisheye else z


@kernel
def _project(lens: PackedLens, points: Array, out: Array) -> None:
    for n in range(len(out)):
        out[n, 0], out[n, 1] = to_pixel(lens, points[n, 0], points[n, 1], points[n, 2])


@kernel
def _unproject(lens: PackedLens, pixels: Array, out: Array) -> None:
    """Newton's method on `distorted`, so that the model is written only once."""
    step = 1e-6
    for n in range(len(out)):
        u = (pixels[n, 0] - lens.centre_px[0]) / lens.focal_px[0]
        v = (pixels[n, 1] - lens.centre_px[1]) / lens.focal_px[1]
        for _ in range(30 * lens.bends):
            x, y = distorted(lens, u, v)
            miss_x, miss_y = pixels[n, 0] - x, pixels[n, 1] - y
            if abs(miss_x) + abs(miss_y) < 1e-6:
                break
            (a, c), (b, d) = distorted(lens, u + step, v), distorted(lens, u, v + step)
            a, b, c, d = a - x, b - x, c - y, d - y
            gain = step / (a * d - b * c)
            u, v = u + gain * (d * miss_x - b * miss_y), v + gain * (a * miss_y - c * miss_x)
        w = 1.0
        if lens.fisheye:
            radius = math.sqrt(u * u + v * v) + 1e-30
            angle = min(radius, lens.limit)
            u, v, w = u * math.sin(angle) / radius, v * math.sin(angle) / radius, math.cos(angle)
        u, v, w = _turned(lens, u, v, w, _delay_s(lens, pixels[n, 0], pixels[n, 1]))
        depth = depth_of(lens, u, v, w)
        out[n, 0], out[n, 1], out[n, 2] = u / depth, v / depth, w / depth


@dataclass(frozen=True)
class Lens:
    """`distortion` is OpenCV's: k1, k2, p1, p2 and k3, or for a fisheye k1 to k4 and a zero."""

    size_wh: Size
    intrinsics: Array
    distortion: Array
    model: str = PINHOLE
    circle_deg: float | None = None  # A fisheye sees nothing outside a cone this wide.
    shutter: RollingShutter | None = None

    @classmethod
    def centred(cls, size_wh: Size, fov_deg: float, barrel: float = 0.0) -> "Lens":
        """With a horizontal field of view. `barrel` draws the corners in by about that share."""
        width, height = size_wh
        focal_px = width / 2 / math.tan(math.radians(fov_deg) / 2)
        intrinsics = np.array([[focal_px, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]])
        k1 = -barrel * (2 * focal_px / math.hypot(width, height)) ** 2
        # k2 = k1 squared keeps the mapping monotonic: no far point folds back into the frame.
        return cls(size_wh, intrinsics, np.array([k1, k1 * k1, 0, 0, 0]) + 0.0)

    @classmethod
    def action(cls, size_wh: Size, fov_deg: float, k1: float) -> "Lens":
        """An action camera's fisheye, with a horizontal field of view."""
        half_rad, (width, height) = math.radians(fov_deg) / 2, size_wh
        focal_px = width / 2 / (half_rad * (1 + k1 * half_rad**2))
        intrinsics = np.array([[focal_px, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]])
        return cls(size_wh, intrinsics, np.array([k1, 0, 0, 0, 0.0]), FISHEYE, USUAL_CIRCLE_DEG)

    def resized(self, size_wh: Size) -> "Lens":
        scale = np.append(np.divide(size_wh, self.size_wh), 1)[:, None]
        return replace(self, size_wh=size_wh, intrinsics=self.intrinsics * scale)

    @property
    def fisheye(self) -> bool:
        return self.model == FISHEYE

    @property
    def _radial(self) -> tuple[float, float, float, float]:
        a, b, c, d, e = self.distortion.astype(float).tolist()
        return (a, b, c, d) if self.fisheye else (a, b, e, 0.0)

    @cached_property
    def fold_rad(self) -> float:
        """The angle from the axis at which the distortion turns back, if it does."""
        widest = math.pi if self.fisheye else math.pi / 2
        if not self.distortion.any():
            return widest
        angles = np.linspace(0, widest, 361)[:-1]
        held, (k1, k2, k3, k4) = (angles if self.fisheye else np.tan(angles)) ** 2, self._radial
        slopes = 1 + held * (3 * k1 + held * (5 * k2 + held * (7 * k3 + held * 9 * k4)))
        return float(angles[slopes < 0.03].min(initial=widest))

    @property
    def circle_rad(self) -> float:
        """The angle from the axis up to which it sees."""
        return min(math.radians(self.circle_deg or 360) / 2, self.fold_rad)

    @cached_property
    def packed(self) -> PackedLens:
        (fx, _, cx), (_, fy, cy), _ = self.intrinsics.astype(float).tolist()
        tangential = (
            (0.0, 0.0) if self.fisheye else tuple(self.distortion[2:4].astype(float).tolist())
        )
        limit = min(self.circle_rad + PAST_CIRCLE_RAD, self.fold_rad)
        shutter = self.shutter or RollingShutter()
        (per_column, per_row, first_s), (width, height) = shutter.timing_s, self.size_wh
        corners_s = (
            first_s + per_column * x + per_row * y for x in (0, width) for y in (0, height)
        )
        latest_s = 1.4 * float(max(map(abs, corners_s)))
        bends = bool(self.distortion.any() or self.fisheye or latest_s)
        limit = limit if self.fisheye else math.tan(limit)
        return PackedLens(
            (fx, fy),
            (cx, cy),
            self._radial,
            tangential,
            limit,
            bends,
            self.fisheye,
            shutter,
            latest_s,
        )

    def project(self, points: Array) -> Array:
        """The pixels of (n, 3) points; NaN for those that the lens can't take in."""
        pixels = np.empty((len(points), 2))
        _project(self.packed, np.array(points, float, order="C"), pixels)
        angles = np.arctan2(np.hypot(points[:, 0], points[:, 1]), points[:, 2])
        pixels[~(angles < self.circle_rad)] = np.nan
        return pixels

    def directions(self, pixels: Array) -> Array:
        """What (n, 2) pixels look at, each at a depth of one."""
        directions = np.empty((len(pixels), 3))
        _unproject(self.packed, np.array(pixels, float, order="C"), directions)
        return directions

    def centres(self, size_wh: Size, margin: int = 0) -> Array:
        """(h, w, 2) middles of the cells of a grid over the frame, and `margin` cells beyond."""
        xs, ys = (
            (np.arange(-margin, cells + margin) + 0.5) * side_px / cells
            for cells, side_px in zip(size_wh, self.size_wh, strict=True)
        )
        centres = np.empty((len(ys), len(xs), 2))
        centres[..., 0], centres[..., 1] = xs, ys[:, None]
        return centres

    def rays(self, size_wh: Size, margin: int = 0) -> Array:
        """(h, w, 3) directions through those."""
        pixels = self.centres(size_wh, margin)
        return self.directions(pixels.reshape(-1, 2)).reshape(*pixels.shape[:2], 3)

    @cached_property
    def solved_rays(self) -> Array:
        """Enough to interpolate all others, with a margin of one cell."""
        width, height = self.size_wh
        fine = max(
            round(SOLVED_RAYS * (width / 1280) ** 0.5),
            self.fisheye * int(width / self.intrinsics[0, 0] / SOLVED_RAD),
        )
        columns = min(fine, width) if self.packed.bends else 1
        return self.rays((columns, math.ceil(columns * height / width)), 1)

    @cached_property
    def reach(self) -> tuple[float, float, float]:
        """The largest |x|, |y| and angle from the axis among its rays, with a margin."""
        rays = self.directions(_BORDER * self.size_wh)
        angle = float(np.arctan2(np.hypot(rays[:, 0], rays[:, 1]), rays[:, 2]).max())
        if self.fisheye:  # Its widest rays may lie inside the frame.
            rays = self.solved_rays[::2, ::2].reshape(-1, 3)
        margin = 1.2 if self.shutter else 1.02
        wide, tall = (np.abs(rays[:, :2]).max(0) * margin).tolist()
        return wide, tall, min(angle * margin, self.circle_rad)

    @cached_property
    def outside(self) -> Array | None:
        """The pixels beyond a fisheye's circle, if the frame has any."""
        if not self.fisheye or self.reach[2] < self.circle_rad:
            return None
        (width, height), lens = self.size_wh, self.packed
        radius = distorted(lens, self.circle_rad, 0.0)[0] - lens.centre_px[0]
        across = (np.arange(width, dtype=np.float32) + 0.5 - lens.centre_px[0]) / radius
        down = (np.arange(height, dtype=np.float32) + 0.5 - lens.centre_px[1]) / radius
        down *= lens.focal_px[0] / lens.focal_px[1]
        return np.asarray(across**2 > 1 - down[:, None] ** 2)
