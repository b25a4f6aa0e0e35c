"""How the surface of a solid looks: stains, wear, reflections and windows."""

import math
from typing import NamedTuple

from runway_synth.core.kernels import helper, inline
from runway_synth.core.noise import chance, value_noise
from runway_synth.core.scalars import add_rgb, f32, mix, mix_rgb, saturate, scale_rgb, tint_rgb
from runway_synth.core.types import Rgb, Vector
from runway_synth.scenes.sky import Clouds, Light

BAY_M, STOREY_M = 3.4, 3.1


class Illumination(NamedTuple):
    light: Light
    clouds: Clouds
    snow: float
    window_luminance: float  # Of a lit window; zero by day.
    street_luminance: float  # Of a white wall under street lamps.


@inline
def stained(
    colour: Rgb, east_m: float, north_m: float, up_m: float, facing_up: float, seed: int
) -> Rgb:
    """Stains, and the gloom at the foot of a wall."""
    stain = value_noise(east_m * 0.22 + north_m * 0.1, north_m * 0.22 + up_m * 0.15, seed)
    foot = saturate(1 - up_m / 7) * f32(facing_up < 0.1)
    return scale_rgb(colour, f32(1.04) + f32(0.13) * stain - f32(0.42) * foot)


@inline
def scuffed(colour: Rgb, x: float, y: float, wear: float) -> Rgb:
    """Dirt and rust, in blotches and specks."""
    dirt = wear * saturate(
        f32(0.2) + value_noise(x, y, 3) + f32(0.6) * value_noise(5 * x, 5 * y, 4)
    )
    return tint_rgb(
        colour, (f32(1) - f32(0.5) * dirt, f32(1) - f32(0.62) * dirt, f32(1) - f32(0.72) * dirt)
    )


@helper
def reflected(light: Light, ray: Vector, normal: Vector, shine: float) -> Rgb:
    """What a dull mirror shows: the sky above, dark ground below, and a broad glint of the sun."""
    shrink = 1 / math.sqrt(ray[0] ** 2 + ray[1] ** 2 + ray[2] ** 2)
    twice = 2 * (ray[0] * normal[0] + ray[1] * normal[1] + ray[2] * normal[2])
    east = (ray[0] - twice * normal[0]) * shrink
    north = (ray[1] - twice * normal[1]) * shrink
    up = (ray[2] - twice * normal[2]) * shrink
    sun = light.sun_direction
    glint = max(0.5 + 0.5 * (east * sun[0] + north * sun[1] + up * sun[2]), 0.0) ** 7
    sky = scale_rgb(light.ambient, f32(0.25) + f32(1.3) * saturate(1.5 * up + 0.2))
    return add_rgb(sky, scale_rgb(light.sun, f32(shine * (0.12 + 1.8 * glint))))


@inline
def with_windows(
    wall: Rgb,
    illumination: Illumination,
    along_m: float,
    up_m: float,
    pixel_m: float,
    amount: float,
    key: int,
) -> Rgb:
    bay, storey = along_m / BAY_M, up_m / STOREY_M
    column, floor = math.floor(bay), math.floor(storey)
    pane = saturate((0.3 - abs(bay - column - 0.5)) * BAY_M / pixel_m + 0.5)
    pane *= saturate((0.23 - abs(storey - floor - 0.62)) * STOREY_M / pixel_m + 0.5)
    pane = mix(pane, f32(0.27), saturate(pixel_m / 1.2 - 0.6)) * f32(amount)
    lit = f32(illumination.window_luminance * max(chance(column, floor, key) - 0.76, 0.0))
    glass = add_rgb(
        scale_rgb(illumination.light.horizon, f32(0.09)), (lit * f32(1.3), lit, lit * f32(0.55))
    )
    return mix_rgb(wall, glass, pane)
