"""The camera model: OpenCV's, with pixel (0, 0) covering [0, 1) x [0, 1).

World axes are east, north and up, in metres.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from runway_synth.jit import Array, f32, inline, kernel

NEAR_M = 0.05


class View(NamedTuple):
    """A camera in the form that kernels take."""

    position_m: tuple[float, float, float]
    right: tuple[float, float, float]
    down: tuple[float, float, float]
    forward: tuple[float, float, float]
    focal_px: float
    centre_px: tuple[float, float]
    radial: tuple[float, float]
    size_wh: tuple[int, int]
    reach: tuple[float, float]  # Largest |x / z| and |y / z| in the frame, with a margin.


@dataclass(frozen=True)
class Camera:
    size_wh: tuple[int, int]
    intrinsics: Array
    distortion: Array
    rotation: Array
    translation_m: Array

    @classmethod
    def looking(
        cls,
        position_m: Array,
        attitude_deg: tuple[float, float, float],
        size_wh: tuple[int, int],
        fov_deg: float,
        barrel: float = 0.0,
    ) -> "Camera":
        """A centred camera at (heading, pitch up, roll right) with a horizontal field of view.

        `barrel` is the share by which the lens draws the frame's corners in, to first order.
        """
        heading, pitch, roll = np.radians(attitude_deg)
        level = np.array([math.sin(heading), math.cos(heading), 0.0])
        forward = level * math.cos(pitch) + [0, 0, math.sin(pitch)]
        right = np.array([level[1], -level[0], 0.0])
        down = level * math.sin(pitch) - [0, 0, math.cos(pitch)]
        cos, sin = math.cos(roll), math.sin(roll)
        rotation = np.array([cos * right + sin * down, cos * down - sin * right, forward])
        width, height = size_wh
        focal_px = width / 2 / math.tan(math.radians(fov_deg) / 2)
        intrinsics = np.array([[focal_px, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]])
        k1 = -barrel * (2 * focal_px / math.hypot(width, height)) ** 2
        # k2 = k1 squared keeps the mapping monotonic: no far point folds back into the frame.
        distortion = np.array([k1, k1 * k1, 0, 0, 0]) + 0.0
        return cls(size_wh, intrinsics, distortion, rotation, -rotation @ position_m)

    @classmethod
    def from_row(cls, stored: dict[str, Any], size_wh: tuple[int, int]) -> "Camera":
        return cls(size_wh, **{name: np.array(value) for name, value in stored.items()})

    def to_row(self) -> dict[str, Any]:
        names = ("intrinsics", "distortion", "rotation", "translation_m")
        return {name: getattr(self, name).tolist() for name in names}

    @property
    def position_m(self) -> Array:
        return -self.rotation.T @ self.translation_m

    @property
    def attitude_deg(self) -> tuple[float, float, float]:
        """Heading from north, pitch up and roll right."""
        right, down, forward = self.rotation
        heading, pitch = math.atan2(*forward[:2]), math.atan2(forward[2], math.hypot(*forward[:2]))
        roll = math.atan2(-right[2], -down[2])
        return math.degrees(heading) % 360, math.degrees(pitch), math.degrees(roll)

    def depth_m(self, points_m: Array) -> Array:
        return points_m @ self.rotation[2] + self.translation_m[2]

    def project(self, points_m: Array) -> Array:
        """Pixels of (n, 3) world points; NaN for those behind the camera."""
        local = points_m @ self.rotation.T + self.translation_m
        pixels, _ = cv2.projectPoints(
            local, np.zeros(3), np.zeros(3), self.intrinsics, self.distortion
        )
        return np.where(local[:, 2:] > 0, pixels[:, 0], np.nan)

    @cached_property
    def _stretch(self) -> Array:
        """Polynomial in squared image radius that undoes the distortion, lowest power first."""
        k1, k2 = self.distortion[:2]
        if k1 == k2 == 0:
            return np.eye(8)[0]
        corner = math.hypot(*self._half_frame)
        radii = np.linspace(1e-3, 2 * corner, 200)
        shrink = 1 + k1 * radii**2 + k2 * radii**4
        inside = radii * shrink <= 1.02 * corner
        return np.polynomial.polynomial.polyfit(
            (radii * shrink)[inside] ** 2, 1 / shrink[inside], 7
        )

    @property
    def _half_frame(self) -> Array:
        centre = self.intrinsics[:2, 2]
        return np.maximum(centre, self.size_wh - centre) / self.intrinsics[0, 0]

    @cached_property
    def view(self) -> View:
        half = self._half_frame
        stretch = max(1.0, float(np.polynomial.polynomial.polyval(half @ half, self._stretch)))
        right, down, forward = (tuple(axis) for axis in self.rotation.tolist())
        return View(
            tuple(self.position_m.tolist()),
            right,
            down,
            forward,
            float(self.intrinsics[0, 0]),
            tuple(self.intrinsics[:2, 2].tolist()),
            tuple(self.distortion[:2].tolist()),
            self.size_wh,
            tuple((half * stretch * 1.02).tolist()),
        )

    def rays(self, out: Array) -> Array:
        """Fill (3, h, w) with world directions, scaled so that point = position + depth * ray.

        A smaller `out` covers the same frame more coarsely.
        """
        _cast_rays(self.view, tuple(self._stretch.astype(np.float32)), out)
        return out


@kernel
def _cast_rays(view: View, stretch: tuple[float, ...], out: Array) -> None:
    _, height, width = out.shape
    step = f32(view.size_wh[0] / width / view.focal_px)
    first = f32(0.5 * step - view.centre_px[0] / view.focal_px)
    for row in range(height):
        y = f32(((row + 0.5) * view.size_wh[1] / height - view.centre_px[1]) / view.focal_px)
        for axis in range(3):
            right, down = f32(view.right[axis]), f32(view.down[axis])
            forward, line = f32(view.forward[axis]), out[axis, row]
            for column in range(width):
                x = first + f32(column) * step
                squared, gain = x * x + y * y, f32(0)
                for power in range(7, -1, -1):
                    gain = gain * squared + stretch[power]
                line[column] = forward + gain * (x * right + y * down)


@inline
def to_camera(view: View, x: float, y: float, z: float) -> tuple[float, float, float]:
    x, y, z = x - view.position_m[0], y - view.position_m[1], z - view.position_m[2]
    return (
        x * view.right[0] + y * view.right[1] + z * view.right[2],
        x * view.down[0] + y * view.down[1] + z * view.down[2],
        x * view.forward[0] + y * view.forward[1] + z * view.forward[2],
    )


@inline
def to_pixel(view: View, x: float, y: float) -> tuple[float, float]:
    """The pixel of a direction (x, y, 1) in camera axes."""
    squared = x * x + y * y
    gain = view.focal_px * (1 + squared * (view.radial[0] + squared * view.radial[1]))
    return view.centre_px[0] + gain * x, view.centre_px[1] + gain * y


@inline
def sphere_in_view(view: View, x: float, y: float, z: float, radius_m: float) -> bool:
    """False only if a sphere lies wholly outside the frame."""
    right, down, depth = to_camera(view, x, y, z)
    wide, tall = view.reach
    inside_x = abs(right) - depth * wide < radius_m * (1 + 0.5 * wide * wide)
    inside_y = abs(down) - depth * tall < radius_m * (1 + 0.5 * tall * tall)
    return inside_x and inside_y and depth > -radius_m
