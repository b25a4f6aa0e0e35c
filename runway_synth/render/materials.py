"""How the surface of a solid looks: stains, wear, reflections and windows."""

import math
from typing import NamedTuple

import numpy as np

from runway_synth.core.kernels import helper, inline
from runway_synth.core.noise import chance, value_noise
from runway_synth.core.scalars import (
    add_rgb,
    f32,
    mix,
    mix_rgb,
    saturate,
    scale_rgb,
    smooth,
    tint_rgb,
)
from runway_synth.core.types import Array, Rgb, Vector
from runway_synth.scenes.assets.meshes import GLOSS, GLOW, METAL, PRINT, WEAR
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
    along = east_m * f32(0.22) + north_m * f32(0.1)
    stain = value_noise(along, north_m * f32(0.22) + up_m * f32(0.15), seed)
    foot = saturate(f32(1) - up_m * f32(1 / 7)) * f32(facing_up < 0.1)
    return scale_rgb(colour, f32(1.04) + f32(0.13) * stain - f32(0.42) * foot)


@inline
def _dot(first: Vector, second: Vector) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@inline
def _unit(vector: Vector) -> Vector:
    return scale_rgb(vector, 1 / math.sqrt(_dot(vector, vector)))


@inline
def _lettering(x: float, y: float) -> float:
    """Lines of strokes that pass for words: 1 on the ink."""
    across, down = 46 * x, 34 * y + 2.5
    column, row = math.floor(across), math.floor(down)
    in_word = chance(column // 12, row // 7, 1) < 0.75 and column % 3 < 2 and row % 7 < 5
    return f32(in_word and abs(x) < 0.36 and chance(column, row // 2, 2) < 0.78)


@helper
def _worn_albedo(material: Array, x: float, y: float) -> Rgb:
    """With its print, and with dirt and rust in blotches and specks."""
    albedo = f32(material[0]), f32(material[1]), f32(material[2])
    blotch, speck = value_noise(9 * x, 9 * y, 3), value_noise(43 * x, 43 * y, 4)
    if material[PRINT]:
        seed = int(1e4 * material[0])
        swoosh = saturate(20 * value_noise(2.5 * x, 2 * y + x, seed) - 10)
        level = f32(0.03 if albedo[1] > 0.3 else 0.7)
        albedo = mix_rgb(albedo, (level, level, level), max(swoosh, _lettering(x, y)))
    dirt = f32(material[WEAR]) * saturate(f32(0.2) + blotch + f32(0.6) * speck)
    return tint_rgb(
        albedo, (f32(1) - f32(0.5) * dirt, f32(1) - f32(0.6) * dirt, f32(1) - f32(0.7) * dirt)
    )


@helper
def _mirrored(light: Light, way: Vector, gloss: float, shine: float) -> Rgb:
    """What lies in a direction: lit ground, an uneven sky, and the sun, as sharp as the gloss."""
    sun, sharpness = light.sun_direction, 3 + 60 * gloss**3
    toward = 0.5 + 0.5 * (way[0] * sun[0] + way[1] * sun[1] + way[2] * sun[2])
    glint = 0.22 * sharpness * max(toward, 0.0) ** (2 * sharpness) + 0.25 * toward**4
    # Clouds, buildings and whoever holds the camera darken parts of the sky.
    opening = smooth(0.5 + 2.2 * gloss * value_noise(3.1 * way[0] + 9, 3.1 * way[1] + 9, 6))
    sky = 0.1 + smooth(1.4 * way[2] + 0.25) * (0.1 + 1.25 * opening)
    return add_rgb(
        scale_rgb(light.ambient, f32(sky)), scale_rgb(light.sun, f32(shine * (0.04 + glint)))
    )


@helper
def own_colour(
    material: Array, light: Light, ray: Vector, normal: Vector, spot: Vector, shine: float
) -> Rgb:
    """Of a face with a material of its own, at a spot that is given in lengths of its solid."""
    (x, y, z), gloss, metal = spot, material[GLOSS], f32(material[METAL])
    albedo, dents = _worn_albedo(material, x, y), 0.1 * gloss + 0.3 * material[WEAR] ** 2
    folds = 4 + 6 * material[WEAR]
    u, v = folds * x, folds * y
    tilt = dents * value_noise(u, v, 7), dents * value_noise(u, v, 8), 0.0
    normal, ray, sun = _unit(add_rgb(normal, tilt)), _unit(ray), light.sun_direction
    facing = max(normal[0] * sun[0] + normal[1] * sun[1] + normal[2] * sun[2], 0.0)
    falling = add_rgb(
        scale_rgb(light.ambient, f32(0.58 + 0.42 * normal[2])),
        scale_rgb(light.sun, f32(shine * facing)),
    )
    slant = _dot(ray, normal)
    mirrored = _mirrored(light, add_rgb(ray, scale_rgb(normal, -2 * slant)), gloss, shine)
    fresnel = f32(gloss * (0.06 + 0.4 * (1 - abs(slant)) ** 4)) * (f32(1) - metal)
    colour = add_rgb(
        tint_rgb(albedo, mix_rgb(falling, mirrored, metal)), scale_rgb(mirrored, fresnel)
    )
    # The ground keeps the sky from whatever is near it and doesn't face up.
    gloom = 0.6 * saturate(1 - 12 * z) * saturate(1.5 - 1.5 * normal[2]) * (material[WEAR] > 0)
    return add_rgb(scale_rgb(colour, f32(1 - gloom)), scale_rgb(albedo, f32(material[GLOW])))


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
    bay, storey, sharpness = along_m * f32(1 / BAY_M), up_m * f32(1 / STOREY_M), f32(1) / pixel_m
    column, floor = np.floor(bay), np.floor(storey)
    pane = saturate((f32(0.3) - abs(bay - column - f32(0.5))) * f32(BAY_M) * sharpness + f32(0.5))
    pane *= saturate(
        (f32(0.23) - abs(storey - floor - f32(0.62))) * f32(STOREY_M) * sharpness + f32(0.5)
    )
    pane = mix(pane, f32(0.27), saturate(pixel_m / f32(1.2) - f32(0.6))) * f32(amount)
    lit = f32(0)
    if illumination.window_luminance:
        luck = chance(int(column), int(floor), key)
        lit = f32(illumination.window_luminance * max(luck - 0.76, 0.0))
    glass = add_rgb(
        scale_rgb(illumination.light.horizon, f32(0.09)), (lit * f32(1.3), lit, lit * f32(0.55))
    )
    return mix_rgb(wall, glass, pane)
