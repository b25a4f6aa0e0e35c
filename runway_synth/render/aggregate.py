"""Gives nearby pavement its stones, pits, grit, stains and sheen."""

import math

import numpy as np

from runway_synth.core.kernels import helper, kernel
from runway_synth.core.noise import chance, value_noise
from runway_synth.core.scalars import f32, mix, saturate, smooth
from runway_synth.geometry.camera import PackedCamera
from runway_synth.render.frame import PAVED, SUNLIT, Band
from runway_synth.scenes.airport.finish import Finish
from runway_synth.scenes.sky import Light

FARTHEST_PIXEL_M = 0.03  # A pixel that spans more shows none of this.
SPECK_CELLS_M = (0.011, 0.029, 0.083)


@helper
def _speck(
    x: float, y: float, pixel: float, share: float, size: float, seed: int, sun: tuple[float, float]
) -> tuple[float, float, float]:
    """A lump in some of the unit cells: how much of the pixel it covers, its tone, and its slope.

    Tone and slope run from -1 to 1. The slope is positive on the side that faces the sun.
    """
    x += 0.37 * math.floor(y)  # Staggered, or the cells would show as a grid.
    column, row = math.floor(x), math.floor(y)
    if chance(column, row, seed) > share:
        return 0.0, 0.0, 0.0
    radius = size * (0.3 + 0.7 * chance(column, row, seed + 1) ** 2)
    room = 1 - 2 * radius
    across = x - column - radius - room * chance(column, row, seed + 2)
    down = y - row - radius - room * chance(column, row, seed + 3)
    ragged = 1.2 + 0.5 * value_noise(x * 0.9 / radius, y * 0.9 / radius, seed)
    away = math.sqrt(across * across + down * down) * ragged
    cover = saturate((radius - away) / pixel + 0.5) * min(2 * radius / pixel, 1.0)
    slope = (across * sun[0] + down * sun[1]) / radius
    return np.float64(cover), 2.0 * chance(column, row, seed + 4) - 1, slope


@helper
def _rough(x: float, y: float, wavelength_m: float, pixel_m: float, seed: int) -> float:
    """Noise with ever finer detail, down to what a pixel can show."""
    total, weight = 0.0, 0.7
    while wavelength_m > 2 * pixel_m and weight > 0.05:
        x, y = 0.8 * x + 0.6 * y, 0.8 * y - 0.6 * x
        total += weight * value_noise(x / wavelength_m, y / wavelength_m, seed)
        wavelength_m, weight = wavelength_m / 2.3, weight * 0.66
    return total


@helper
def _gain(
    finish: Finish, x: float, y: float, pixel_m: float, sun: tuple[float, float], direct: float
) -> tuple[float, float]:
    """A factor on the pavement's brightness, and how wet or stained the spot is."""
    gain, seed, relief = 1.0, finish.seed, finish.relief * (0.25 + direct)
    for layer in range(3):
        cell_m = finish.stone_m * (0.8 + 0.55 * layer * layer)
        u, v = (0.8 * x + 0.6 * y, 0.8 * y - 0.6 * x) if layer == 1 else (x, y)
        if cell_m > 0.4 * pixel_m:
            cover, tone, slope = _speck(
                u / cell_m,
                v / cell_m,
                pixel_m / cell_m,
                1 - 0.3 * layer,
                0.5,
                seed + 8 * layer,
                sun,
            )
            lit = 1 + finish.stones * tone * (1.3 if tone > 0 else 0.9) + relief * slope
            gain = mix(gain, lit, cover) - 0.25 * relief * (1 - cover) * (layer == 0)
    # Sand that is finer than a pixel still leaves a grain.
    grain_m = max(0.6 * finish.stone_m, 2.0 ** math.ceil(math.log2(pixel_m)))
    gain += 0.3 * (finish.stones + relief) * value_noise(x / grain_m, y / grain_m, seed + 30)
    for layer in range(len(SPECK_CELLS_M)):
        cell_m = SPECK_CELLS_M[layer]
        u, v, pixel = x / cell_m, y / cell_m, pixel_m / cell_m
        size = 0.0022 / cell_m * (1 + 0.8 * layer)
        cover, tone, slope = _speck(u, v, pixel, finish.pits, size, seed + 40 + 8 * layer, sun)
        gain *= 1 - cover * (0.5 + 0.3 * tone + 0.5 * direct * slope)
        cover, tone, slope = _speck(
            u, v, pixel, finish.grit, 0.8 * size, seed + 70 + 8 * layer, sun
        )
        gain *= 1 + cover * (0.3 + 0.7 * tone + (0.3 + direct) * slope)
    gain += (
        finish.broom * value_noise(x / 0.004, y / 0.15, seed + 99) * saturate(2 - pixel_m / 0.002)
    )
    damp = 0.0
    if finish.stains:
        gain *= 1 + 0.55 * finish.stains * _rough(x, y, 0.25, pixel_m, seed + 100)
        gain *= 1 - finish.stains * smooth(3.5 * _rough(x, y, 0.045, pixel_m, seed + 101) - 2)
    if finish.damp:
        damp = finish.damp * smooth(1.3 * _rough(x, y, 0.6, pixel_m, seed + 102) + 0.1)
    return max(gain, 0.08), damp


@kernel
def finish_pavement(band: Band, camera: PackedCamera, finish: Finish, light: Light) -> None:
    eye_x, eye_y = (
        camera.position_m[0] - finish.origin_m[0],
        camera.position_m[1] - finish.origin_m[1],
    )
    sun = np.float64(light.sun_direction[0]), np.float64(light.sun_direction[1])
    sun_up = max(light.sun_direction[2], 0.0)
    direct = light.sun[1] * sun_up / (light.sun[1] * sun_up + light.ambient[1])
    for row in range(len(band.depth_m)):
        for column in range(band.ground_span[row, 0], band.ground_span[row, 1]):
            depth_m, paved = band.depth_m[row, column], band.cover[PAVED, row, column]
            east, north, up = (
                band.rays[0, row, column],
                band.rays[1, row, column],
                band.rays[2, row, column],
            )
            pixel_m = depth_m / camera.focal_px / math.sqrt(min(abs(up), 1.0) + 1e-3)
            share = paved * saturate(2 - 2 * pixel_m / FARTHEST_PIXEL_M)
            if share < 0.01 or band.masked[row, column]:
                continue
            x, y, sunlit = (
                eye_x + depth_m * east,
                eye_y + depth_m * north,
                band.land[SUNLIT, row, column],
            )
            gain, damp = _gain(finish, x, y, pixel_m, sun, direct * sunlit)
            # The ground mirrors the sun, or the brightest part of a dull sky, as a broad patch.
            toward = (east * sun[0] + north * sun[1] - up * sun_up) / math.sqrt(
                east**2 + north**2 + up**2
            )
            sheen = finish.gloss * sunlit * max(toward, 0.0) ** 40 * gain * gain
            for channel in range(3):
                wetted = (1 - damp * (0.8 + 0.2 * channel)) * finish.tint[channel]
                gleam = sheen * (0.2 * light.sun[channel] + 0.3 * light.ambient[channel])
                before = band.radiance[channel, band.top + row, column]
                band.radiance[channel, band.top + row, column] = before * f32(
                    mix(1.0, gain * wetted, share)
                ) + f32(share * gleam)
