"""A lens at a place in the world, whose axes are east, north and up, in metres."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.scalars import f32, i32, index, mix
from runway_synth.core.types import Array, Row, Size
from runway_synth.geometry.lenses import PINHOLE, Lens, PackedLens, RollingShutter, depth_of

NEAR_M = 0.05
_STORED = ("intrinsics", "distortion", "rotation", "translation_m")


def rotation_of(heading_deg: float, pitch_deg: float, roll_deg: float) -> Array:
    """The rows are right, down and forward, in the world's axes."""
    heading, pitch, roll = np.radians((heading_deg, pitch_deg, roll_deg))
    level = np.array([math.sin(heading), math.cos(heading), 0.0])
    forward = level * math.cos(pitch) + [0, 0, math.sin(pitch)]
    right = np.array([level[1], -level[0], 0.0])
    down = level * math.sin(pitch) - [0, 0, math.cos(pitch)]
    cos, sin = math.cos(roll), math.sin(roll)
    return np.array([cos * right + sin * down, cos * down - sin * right, forward])


def facing(direction: Array, roll_rad: float = 0.0) -> Array:
    """Turns a camera toward a direction in its own axes. The rows are right, down and forward."""
    forward = direction / np.linalg.norm(direction)
    right = np.cross((math.sin(roll_rad), math.cos(roll_rad), 0), forward)
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(forward, right), forward])


def attitude_of(rotation: Array) -> tuple[float, float, float]:
    right, down, forward = rotation
    heading, pitch = math.atan2(*forward[:2]), math.atan2(forward[2], math.hypot(*forward[:2]))
    roll = math.atan2(-right[2], -down[2])
    return math.degrees(heading) % 360, math.degrees(pitch), math.degrees(roll)


class PackedCamera(NamedTuple):
    """A camera in the form that kernels take."""

    position_m: tuple[float, float, float]
    right: tuple[float, float, float]
    down: tuple[float, float, float]
    forward: tuple[float, float, float]
    lens: PackedLens
    focal_px: float  # For choosing how much detail to draw.
    size_wh: tuple[int, int]
    reach: tuple[float, float]  # The largest |x| and |y| in the frame at a depth of one.
    widest: tuple[float, float]  # The largest angle from the axis, and its cosine.


@dataclass(frozen=True)
class Camera:
    lens: Lens
    rotation: Array
    translation_m: Array
    name: str | None = None  # Among those of a rig.

    @classmethod
    def looking(
        cls, position_m: Array, attitude_deg: tuple[float, float, float], lens: Lens
    ) -> "Camera":
        """A camera at (heading, pitch up, roll right)."""
        rotation = rotation_of(*attitude_deg)
        return cls(lens, rotation, -rotation @ position_m)

    @classmethod
    def from_row(cls, stored: Row, size_wh: Size) -> "Camera":
        intrinsics, distortion, rotation, shift_m = (np.array(stored[name]) for name in _STORED)
        rolling = stored["rolling_shutter"]
        shutter = rolling and RollingShutter(**{name: tuple(rolling[name]) for name in rolling})
        model, circle_deg = stored["model"] or PINHOLE, stored["circle_deg"]
        lens = Lens(size_wh, intrinsics, distortion, model, circle_deg, shutter)
        return cls(lens, rotation, shift_m, stored["name"])

    def to_row(self) -> Row:
        parts = self.lens.intrinsics, self.lens.distortion, self.rotation, self.translation_m
        lens, shutter = self.lens, self.lens.shutter
        return {name: part.tolist() for name, part in zip(_STORED, parts, strict=True)} | {
            "model": lens.model,
            "name": self.name,
            "circle_deg": lens.circle_deg,
            "rolling_shutter": shutter and {k: list(v) for k, v in shutter._asdict().items()},
        }

    @property
    def size_wh(self) -> Size:
        return self.lens.size_wh

    @property
    def intrinsics(self) -> Array:
        return self.lens.intrinsics

    @property
    def distortion(self) -> Array:
        return self.lens.distortion

    @cached_property
    def position_m(self) -> Array:
        return -self.rotation.T @ self.translation_m

    @property
    def attitude_deg(self) -> tuple[float, float, float]:
        """Heading from north, pitch up and roll right."""
        return attitude_of(self.rotation)

    def depth_m(self, points_m: Array) -> Array:
        return points_m @ self.rotation[2] + self.translation_m[2]

    def project(self, points_m: Array, nearest_m: float = 0.0) -> Array:
        """Pixels of (n, 3) world points; NaN for those that the lens can't take in.

        A pinhole throws points beside it endlessly far out, which `nearest_m` cuts short.
        """
        local_m = points_m @ self.rotation.T + self.translation_m
        pixels = self.lens.project(local_m)
        if nearest_m and not self.lens.fisheye:
            pixels[local_m[:, 2] < nearest_m] = np.nan
        return pixels

    def axial_shares(self, rays: Array) -> Array | float:
        """What turns the kernels' depths along these world rays into metres along the axis."""
        return (
            np.tensordot(self.rotation[2].astype(np.float32), rays, 1) if self.lens.fisheye else 1.0
        )

    @cached_property
    def packed(self) -> PackedCamera:
        right, down, forward = (tuple(axis) for axis in self.rotation.tolist())
        lens, (wide, tall, angle) = self.lens.packed, self.lens.reach
        position_m = tuple(self.position_m.tolist())
        return PackedCamera(
            position_m,
            right,
            down,
            forward,
            lens,
            lens.focal_px[0],
            self.size_wh,
            (wide, tall),
            (angle, math.cos(angle)),
        )

    @cached_property
    def _solved_rays(self) -> Array:
        rays = self.lens.solved_rays @ self.rotation
        return np.ascontiguousarray(rays.transpose(2, 0, 1), np.float32)

    def ray_rows(self, width: int) -> Array:
        """(3, rows, width): the few rows of rays from which `fill_rays` finds all others."""
        wide = np.empty((*self._solved_rays.shape[:2], width), np.float32)
        _widen(self._solved_rays, wide)
        return wide

    def rays(self, out: Array) -> Array:
        """Fill (3, h, w) with world directions, scaled so that point = position + depth * ray.

        A smaller `out` covers the same frame more coarsely.
        """
        _, height, width = out.shape
        fill_rays(self.ray_rows(width), 0, height, height, out)
        return out


@kernel
def _widen(solved: Array, wide: Array) -> None:
    (_, rows, columns), width = solved.shape, wide.shape[2]
    step = f32((columns - 2) / width)
    for axis in range(3):
        for row in range(rows):
            source, target = solved[axis, row], wide[axis, row]
            for x in range(width):
                place = (f32(x) + f32(0.5)) * step + f32(0.5)
                left = index(i32(place))
                target[x] = mix(source[left], source[left + index(1)], place - f32(i32(place)))


@kernel
def fill_rays(wide: Array, top: int, bottom: int, height: int, out: Array) -> None:
    """The rays of some rows of a picture that is `height` high, into the first rows of `out`."""
    _, rows, width = wide.shape
    for axis in range(3):
        for y in range(top, bottom):
            place = (y + 0.5) * (rows - 2) / height + 0.5
            above, below = wide[axis, int(place)], wide[axis, int(place) + 1]
            down, line = f32(place % 1), out[axis, y - top]
            for x in range(width):
                line[x] = mix(above[x], below[x], down)


@inline
def to_camera(camera: PackedCamera, x: float, y: float, z: float) -> tuple[float, float, float]:
    x, y, z = x - camera.position_m[0], y - camera.position_m[1], z - camera.position_m[2]
    return (
        x * camera.right[0] + y * camera.right[1] + z * camera.right[2],
        x * camera.down[0] + y * camera.down[1] + z * camera.down[2],
        x * camera.forward[0] + y * camera.forward[1] + z * camera.forward[2],
    )


@inline
def sphere_in_view(camera: PackedCamera, x: float, y: float, z: float, radius_m: float) -> bool:
    """False only if a sphere lies wholly outside the frame."""
    right, down, depth = to_camera(camera, x, y, z)
    wide, tall = camera.reach
    if camera.lens.fisheye:
        range_m, slack_m = depth_of(camera.lens, right, down, depth), 2 * radius_m
        within = (abs(right) - slack_m < wide * range_m) & (abs(down) - slack_m < tall * range_m)
        return within & (depth + slack_m > camera.widest[1] * range_m)
    inside_x = abs(right) - depth * wide < radius_m * (1 + 0.5 * wide * wide)
    inside_y = abs(down) - depth * tall < radius_m * (1 + 0.5 * tall * tall)
    return inside_x and inside_y and depth > -radius_m


@inline
def depth_to(camera: PackedCamera, x: float, y: float, z: float) -> float:
    right, down, forward = to_camera(camera, x, y, z)
    return depth_of(camera.lens, right, down, forward)
