"""Lenses: from directions in camera axes (right, down, forward) to pixels, and back.

Labels and kernels call the same `to_pixel`. Pixel (0, 0) covers [0, 1) x [0, 1).
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.types import Array, Size


class PackedLens(NamedTuple):
    """A lens in the form that kernels take."""

    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    radial: tuple[float, float, float]
    tangential: tuple[float, float]
    distorts: bool


@inline
def _distorted(lens: PackedLens, u: float, v: float) -> tuple[float, float]:
    """The pixel of a point on the plane z = 1, by OpenCV's model."""
    (k1, k2, k3), (p1, p2), squared = lens.radial, lens.tangential, u * u + v * v
    gain = 1 + squared * (k1 + squared * (k2 + squared * k3)) + 2 * (p1 * v + p2 * u)
    return (
        lens.centre_px[0] + lens.focal_px[0] * (gain * u + p2 * squared),
        lens.centre_px[1] + lens.focal_px[1] * (gain * v + p1 * squared),
    )


@inline
def to_pixel(lens: PackedLens, x: float, y: float, z: float) -> tuple[float, float]:
    return _distorted(lens, x / z, y / z)


@kernel
def _project(lens: PackedLens, directions: Array, out: Array) -> None:
    for n in range(len(out)):
        out[n, 0], out[n, 1] = to_pixel(lens, directions[n, 0], directions[n, 1], directions[n, 2])


@kernel
def _unproject(lens: PackedLens, pixels: Array, out: Array) -> None:
    """Newton's method on `_distorted`, so that the model is written only once."""
    step = 1e-6
    for n in range(len(out)):
        u = (pixels[n, 0] - lens.centre_px[0]) / lens.focal_px[0]
        v = (pixels[n, 1] - lens.centre_px[1]) / lens.focal_px[1]
        for _ in range(30 * lens.distorts):
            x, y = _distorted(lens, u, v)
            miss_x, miss_y = pixels[n, 0] - x, pixels[n, 1] - y
            if abs(miss_x) + abs(miss_y) < 1e-6:
                break
            (a, c), (b, d) = _distorted(lens, u + step, v), _distorted(lens, u, v + step)
            a, b, c, d = a - x, b - x, c - y, d - y
            gain = step / (a * d - b * c)
            u, v = u + gain * (d * miss_x - b * miss_y), v + gain * (a * miss_y - c * miss_x)
        out[n, 0], out[n, 1], out[n, 2] = u, v, 1.0


@dataclass(frozen=True)
class Lens:
    """OpenCV's pinhole model. `distortion` is its k1, k2, p1, p2 and k3."""

    size_wh: Size
    intrinsics: Array
    distortion: Array

    @classmethod
    def centred(cls, size_wh: Size, fov_deg: float, barrel: float = 0.0) -> "Lens":
        """With a horizontal field of view. `barrel` draws the corners in by about that share."""
        width, height = size_wh
        focal_px = width / 2 / math.tan(math.radians(fov_deg) / 2)
        intrinsics = np.array([[focal_px, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]])
        k1 = -barrel * (2 * focal_px / math.hypot(width, height)) ** 2
        # k2 = k1 squared keeps the mapping monotonic: no far point folds back into the frame.
        return cls(size_wh, intrinsics, np.array([k1, k1 * k1, 0, 0, 0]) + 0.0)

    @cached_property
    def packed(self) -> PackedLens:
        (fx, _, cx), (_, fy, cy), _ = self.intrinsics.astype(float).tolist()
        k1, k2, p1, p2, k3 = self.distortion.astype(float).tolist()
        return PackedLens((fx, fy), (cx, cy), (k1, k2, k3), (p1, p2), bool(self.distortion.any()))

    def project(self, directions: Array) -> Array:
        """The pixels of (n, 3) directions; NaN for those that the lens can't take in."""
        pixels = np.empty((len(directions), 2))
        _project(self.packed, np.array(directions, float, order="C"), pixels)
        pixels[~(directions[:, 2] > 0)] = np.nan
        return pixels

    def directions(self, pixels: Array) -> Array:
        """What (n, 2) pixels look at, each at a depth of one."""
        directions = np.empty((len(pixels), 3))
        _unproject(self.packed, np.array(pixels, float, order="C"), directions)
        return directions

    def rays(self, size_wh: Size, margin: int = 0) -> Array:
        """(h, w, 3) directions through the cells of a grid over the frame, and `margin` beyond."""
        xs, ys = (
            (np.arange(-margin, cells + margin) + 0.5) * side_px / cells
            for cells, side_px in zip(size_wh, self.size_wh, strict=True)
        )
        pixels = np.stack(np.meshgrid(xs, ys), axis=2)
        return self.directions(pixels.reshape(-1, 2)).reshape(len(ys), len(xs), 3)

    @cached_property
    def border(self) -> Array:
        """The directions of points around the edge of the frame."""
        shares = np.linspace(0, 1, 9)
        sides = np.r_[np.c_[shares, 0 * shares], np.c_[0 * shares, shares]]
        return self.directions(np.r_[sides, 1 - sides] * self.size_wh)
