"""Haze and fog by Koschmieder's law: L = L0 t + airlight (1 - t), t = exp(-extinction range)."""

import numpy as np

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.noise import value_noise
from runway_synth.core.scalars import add_rgb, decay, f32, scale_rgb
from runway_synth.core.types import Array, Rgb
from runway_synth.scenes.sky import Air, Light

FOG_BANK_M = 450.0
# Thin where it drapes a mountain; dense around an aircraft that is well inside it.
CLOUD_EXTINCTION_PER_M, DENSE_CLOUD_PER_M, CLOUD_SKIRT_M = 0.004, 0.02, 30.0


@inline
def airlight(light: Light, east: float, north: float, up: float) -> Rgb:
    """The luminance of endless air along a unit direction: brightest towards the sun."""
    sun = light.sun_direction
    away = f32(1) - (east * sun[0] + north * sun[1] + up * sun[2])
    lobe = f32(1) / (f32(1) + f32(4) * away)
    return add_rgb(light.horizon, scale_rgb(light.glow, f32(0.7) * lobe * lobe))


@inline
def clear_air_path(air: Air, eye_z: float, x: float, y: float, z: float, range_m: float) -> float:
    """The length of air at the stated visibility that dims as much as the ray to a point does."""
    rise_m = max(f32(z) - f32(eye_z), f32(1e-3))
    in_layer = min(f32(air.top_m - eye_z) / rise_m, f32(1))
    in_cloud = max(f32(z) - f32(air.ceiling_m), f32(0)) / rise_m
    bank = value_noise(f32(x) * f32(1 / FOG_BANK_M), f32(y) * f32(1 / FOG_BANK_M), air.seed)
    cloud = f32(CLOUD_EXTINCTION_PER_M) / air.extinction_per_m[1]
    inside_m = max(f32(eye_z - air.ceiling_m), f32(0))
    leaving = inside_m / max(f32(eye_z) - f32(z), inside_m + f32(1e-3))
    around = f32(DENSE_CLOUD_PER_M) * inside_m / (inside_m + f32(CLOUD_SKIRT_M))
    in_cloud = min(in_cloud, f32(1))
    return f32(range_m) * (
        in_layer * (f32(1) + f32(air.patchiness) * bank)
        + in_cloud * in_cloud * cloud
        + leaving * around / air.extinction_per_m[1]
    )


@inline
def transmittance(air: Air, path_m: float) -> Rgb:
    red, green, blue = air.extinction_per_m
    return decay(red * path_m), decay(green * path_m), decay(blue * path_m)


@kernel
def add_haze(
    radiance: Array,
    top: int,
    depth_m: Array,
    opacity: Array,
    rays: Array,
    eye_m: tuple[float, float, float],
    light: Light,
    air: Air,
) -> None:
    """Veil (3, h, w) radiance in place. It is premultiplied by `opacity`, and stays so.

    The other planes hold its rows from `top` on.
    `depth_m` is used up: each pixel's becomes the share of its light that arrives.
    """
    height, width = depth_m.shape
    eye_x, eye_y, eye_z = f32(eye_m[0]), f32(eye_m[1]), f32(eye_m[2])
    for row in range(height):
        east, north, up = rays[0, row], rays[1, row], rays[2, row]
        red = radiance[0, top + row]
        green = radiance[1, top + row]
        blue = radiance[2, top + row]
        shares = opacity[row]
        depths_m = depth_m[row]
        filled = 0
        for x in range(width):
            filled += shares[x] > 0
        for x in range(0 if filled else width):
            depths_m[x] = 0
        for x in range(width if filled else 0):
            length = np.sqrt(east[x] * east[x] + north[x] * north[x] + up[x] * up[x])
            reach_m = depths_m[x]
            path_m = clear_air_path(
                air,
                eye_z,
                eye_x + reach_m * east[x],
                eye_y + reach_m * north[x],
                eye_z + reach_m * up[x],
                reach_m * length,
            )
            kept = transmittance(air, path_m)
            depths_m[x] = kept[1]
            veil = scale_rgb(
                airlight(light, east[x] / length, north[x] / length, up[x] / length), shares[x]
            )
            red[x] = veil[0] + (red[x] - veil[0]) * kept[0]
            green[x] = veil[1] + (green[x] - veil[1]) * kept[1]
            blue[x] = veil[2] + (blue[x] - veil[2]) * kept[2]


@kernel
def _transmit(air: Air, eye_m: tuple[float, float, float], points_m: Array, out: Array) -> None:
    for n in range(len(out)):
        x, y, z = points_m[n, 0], points_m[n, 1], points_m[n, 2]
        range_m = np.sqrt((x - eye_m[0]) ** 2 + (y - eye_m[1]) ** 2 + (z - eye_m[2]) ** 2)
        out[n] = transmittance(air, clear_air_path(air, eye_m[2], x, y, z, range_m))[1]


def transmittance_to(air: Air, eye_m: tuple[float, float, float], points_m: Array) -> Array:
    """The share of the light from each of (n, 3) points that reaches an eye."""
    kept = np.empty(len(points_m))
    _transmit(air, eye_m, np.array(points_m, float, order="C"), kept)
    return kept
