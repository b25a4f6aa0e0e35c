"""How much air lies before each pixel of a finished picture, and what it does to the light."""

import cv2
import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.scalars import f32, mix, rows_around
from runway_synth.core.types import Array
from runway_synth.effects.framing import main_object
from runway_synth.effects.haze import add_haze
from runway_synth.geometry.camera import Camera
from runway_synth.labels.hiding import values_at
from runway_synth.labels.sample import Sample
from runway_synth.render.frame import SKY_M
from runway_synth.scenes.sky import Sky

SOFT_HORIZON_RAD = 0.05
GUESS_SIDE = 128  # Guessed depths are smooth, so this many cells along a side will do.


@kernel
def _level_depths(rays: Array, height_m: float, softness: float, depth_m: Array) -> None:
    """Of level ground, but rising gently through the horizon, whose place is only a guess."""
    for row in range(len(depth_m)):
        up, target = rays[2, row], depth_m[row]
        for x in range(len(target)):
            dip = f32(0.5) * (np.sqrt(up[x] * up[x] + f32(softness) ** 2) - up[x])
            target[x] = f32(height_m) / max(dip, f32(height_m / SKY_M))


def depths_m(sample: Sample, camera: Camera, rays: Array, softness: float = 0.0) -> Array:
    """The row's own depth where it has any; elsewhere that of level ground."""
    depth_m = np.empty(rays.shape[1:], np.float32)
    _level_depths(rays, float(camera.position_m[2]), softness, depth_m)
    if sample.depth_m is not None:
        with np.errstate(divide="ignore", invalid="ignore"):
            own_m = np.abs(sample.depth_m / camera.axial_shares(rays))
        np.minimum(own_m, SKY_M, out=depth_m, where=~np.isnan(own_m))
    return depth_m


@kernel
def _dim_and_veil(plane: Array, gains: Array, veil: Array) -> None:
    """`gains` and `veil` have few rows, which are stretched on the way."""
    for row in range(len(plane)):
        upper, lower, down = rows_around(row, len(veil) / len(plane), len(veil))
        light, gains_above, gains_below = plane[row], gains[upper], gains[lower]
        veil_above, veil_below = veil[upper], veil[lower]
        for x in range(len(light)):
            gain = mix(gains_above[x], gains_below[x], down)
            light[x] = light[x] * gain + mix(veil_above[x], veil_below[x], down)


def _rays_and_depths_m(sample: Sample, camera: Camera) -> tuple[Array, Array]:
    """For each pixel if the row knows its depth; else for coarse cells."""
    guessed, size_wh = sample.depth_m is None, np.array(camera.size_wh)
    cells_wh = np.minimum(size_wh, GUESS_SIDE) if guessed else size_wh
    rays = camera.rays(np.empty((3, *cells_wh[::-1]), np.float32))
    depth_m = depths_m(sample, camera, rays, SOFT_HORIZON_RAD)
    if guessed and (main := main_object(sample)):
        # A guess could be far out, so nothing is taken for much nearer or farther than the subject.
        middle = np.add(main.bbox[:2], np.divide(main.bbox[2:], 2)) * cells_wh / size_wh
        subject_m = float(values_at(depth_m, [middle])[0])
        np.clip(depth_m, 0.25 * subject_m, 3.5 * subject_m, out=depth_m)
    return rays, depth_m


def clear_transmittance(sample: Sample, camera: Camera, sky: Sky) -> Array:
    depth_m = _rays_and_depths_m(sample, camera)[1]
    return cv2.resize(cv2.exp(depth_m * -sky.air.extinction_per_m[1]), camera.size_wh)


def thicken(radiance: Array, sample: Sample, camera: Camera, sky: Sky) -> Array:
    """Add the sky's haze to the radiance, and return each pixel's transmittance."""
    rays, depth_m = _rays_and_depths_m(sample, camera)
    rest = np.ones_like(depth_m), rays, camera.packed.position_m, sky.light, sky.air
    if rays.shape == radiance.shape:
        add_haze(radiance, 0, depth_m, *rest)
        return depth_m
    # Haze is linear, so what it does to black and to one other level tells all.
    level = np.float32(sky.light.horizon[1] + 1)
    veils, greys = np.zeros_like(rays), np.full_like(rays, level)
    add_haze(greys, 0, depth_m.copy(), *rest)
    add_haze(veils, 0, depth_m, *rest)
    for plane, *coarse in zip(radiance, (greys - veils) / level, veils, strict=True):
        _dim_and_veil(plane, *(cv2.resize(c, (plane.shape[1], len(c))) for c in coarse))
    return cv2.resize(depth_m, camera.size_wh)
