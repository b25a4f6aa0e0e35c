"""Gives nearby pavement its stones, pits, grit, stains and sheen."""

import numpy as np

from runway_synth.core.kernels import helper, inline, kernel
from runway_synth.core.noise import scrambled, value_noise
from runway_synth.core.scalars import f32, i32, mix, saturate, smooth, u32
from runway_synth.core.types import Array
from runway_synth.geometry.camera import PackedCamera
from runway_synth.render.frame import PAVED, SUNLIT, Band
from runway_synth.scenes.airport.finish import Finish
from runway_synth.scenes.sky import Light

FARTHEST_PIXEL_M = 0.03  # A pixel that spans more shows none of this.
SPECK_CELLS_M = (0.011, 0.029, 0.083)
# The rows of the scratch table, which has a column for each pixel.
_EAST, _NORTH, _PIXEL_M, _DIRECT, _GAIN, _COVER, _TONE, _SLOPE, _NOISE, _SHEEN = range(10)


@inline
def _share_in(bits: int, shift: int) -> float:
    return f32(i32(u32(u32(bits) >> u32(shift)) & u32(63))) * f32(1 / 63)


@helper
def _specks(
    row: Array,
    count: int,
    cell_m: float,
    turn: float,
    share: float,
    size: float,
    seed: int,
    sun: tuple[float, float],
) -> None:
    """A lump in some cells of a grid: how much of each pixel it covers, its tone, and its slope.

    Tone and slope run from -1 to 1. The slope is positive on the side that faces the sun.
    """
    east, north, pixels_m = row[_EAST], row[_NORTH], row[_PIXEL_M]
    covers, tones, slopes = row[_COVER], row[_TONE], row[_SLOPE]
    per_m, sin, cos = f32(1 / cell_m), f32(turn), f32(np.sqrt(1 - turn * turn))
    for n in range(count):
        y = (cos * north[n] - sin * east[n]) * per_m
        # Staggered, or the cells would show as a grid.
        x = (cos * east[n] + sin * north[n]) * per_m + f32(0.37) * np.floor(y)
        left, top = np.floor(x), np.floor(y)
        key = u32(u32(i32(left)) * u32(0x1B873593)) ^ u32(u32(i32(top)) * u32(0x7FEB352D))
        luck = scrambled(u32(u32(key) + u32(seed)), 15)
        looks = scrambled(luck ^ u32(luck >> u32(16)), 13)
        radius = f32(size) * (f32(0.3) + f32(0.7) * _share_in(looks, 26) ** 2)
        room, per_radius = f32(1) - f32(2) * radius, f32(1) / radius
        across = x - left - radius - room * _share_in(looks, 20)
        down = y - top - radius - room * _share_in(looks, 14)
        ragged = value_noise(f32(0.9) * x * per_radius, f32(0.9) * y * per_radius, seed)
        away = np.sqrt(across * across + down * down) * (f32(1.2) + f32(0.5) * ragged)
        per_pixel = f32(cell_m) / pixels_m[n]
        cover = saturate((radius - away) * per_pixel + f32(0.5))
        cover *= min(f32(2) * radius * per_pixel, f32(1))
        covers[n] = cover * f32(f32(i32(luck >> u32(8))) < f32(share * 2**24))
        tones[n] = f32(2) * _share_in(looks, 8) - f32(1)
        slopes[n] = (across * sun[0] + down * sun[1]) * per_radius


@helper
def _rough(row: Array, count: int, wavelength_m: float, finest_m: float, seed: int) -> None:
    """Noise with ever finer detail, down to what a pixel can show."""
    east, north, pixels_m, total = row[_EAST], row[_NORTH], row[_PIXEL_M], row[_NOISE]
    cos, sin, weight = f32(1), f32(0), f32(0.7)
    for n in range(count):
        total[n] = 0
    while wavelength_m > 2 * finest_m and weight > 0.05:
        cos, sin = f32(0.8) * cos - f32(0.6) * sin, f32(0.6) * cos + f32(0.8) * sin
        per_m = f32(1 / wavelength_m)
        for n in range(count):
            u, v = cos * east[n] + sin * north[n], cos * north[n] - sin * east[n]
            resolved = saturate(f32(2) - f32(4) * pixels_m[n] * per_m)
            total[n] += weight * resolved * value_noise(u * per_m, v * per_m, seed)
        wavelength_m, weight = wavelength_m / 2.3, weight * f32(0.66)


@helper
def _roughen(row: Array, count: int, finish: Finish, sun: tuple[float, float]) -> None:
    """Find a factor on each pixel's brightness, and leave how damp it is in `_NOISE`."""
    east, north, pixels_m, direct = row[_EAST], row[_NORTH], row[_PIXEL_M], row[_DIRECT]
    gains, covers, tones, slopes = row[_GAIN], row[_COVER], row[_TONE], row[_SLOPE]
    seed, stones, noise = finish.seed, f32(finish.stones), row[_NOISE]
    finest_m = min(pixels_m[0], pixels_m[count // 2], pixels_m[count - 1])
    for n in range(count):
        gains[n] = 1
    for layer in range(3):
        cell_m, turn = finish.stone_m * (0.8 + 0.55 * layer * layer), 0.6 * (layer == 1)
        _specks(row, count, cell_m, turn, 1 - 0.3 * layer, 0.5, seed + 8 * layer, sun)
        for n in range(count):
            relief, tone = f32(finish.relief) * (f32(0.25) + direct[n]), tones[n]
            lit = f32(1) + stones * (f32(1.1) * tone + f32(0.2) * abs(tone)) + relief * slopes[n]
            gap = f32(0.25 * (layer == 0)) * relief * (f32(1) - covers[n])
            gains[n] = mix(gains[n], lit, covers[n]) - gap
    for n in range(count):
        # Sand that is finer than a pixel still leaves a grain, in cells that grow by doubling.
        grain_m = f32(0.6 * finish.stone_m)
        for _ in range(6):
            grain_m *= f32(2) if grain_m < pixels_m[n] else f32(1)
        grain = value_noise(east[n] / grain_m, north[n] / grain_m, seed + 30)
        gains[n] += f32(0.3) * (stones + f32(finish.relief) * (f32(0.25) + direct[n])) * grain
        brushed = value_noise(east[n] * f32(250), north[n] * f32(6.7), seed + 99)
        gains[n] += f32(finish.broom) * brushed * saturate(f32(2) - f32(500) * pixels_m[n])
    for layer in range(len(SPECK_CELLS_M)):
        cell_m = SPECK_CELLS_M[layer]
        size = 0.0018 / cell_m * (1 + 0.6 * layer)
        _specks(row, count, cell_m, 0.0, finish.pits, size, seed + 40 + 8 * layer, sun)
        for n in range(count):
            depth = f32(0.35) + f32(0.2) * tones[n] + f32(0.45) * direct[n] * slopes[n]
            gains[n] *= f32(1) - covers[n] * depth
        _specks(row, count, cell_m, 0.0, finish.grit, 0.8 * size, seed + 70 + 8 * layer, sun)
        for n in range(count):
            shine = f32(0.3) + f32(0.7) * tones[n] + (f32(0.3) + direct[n]) * slopes[n]
            gains[n] *= f32(1) + covers[n] * shine
    if finish.stains:
        _rough(row, count, 0.25, finest_m, seed + 100)
        for n in range(count):
            gains[n] *= f32(1) + f32(0.55 * finish.stains) * noise[n]
        _rough(row, count, 0.045, finest_m, seed + 101)
        for n in range(count):
            gains[n] *= f32(1) - f32(0.7 * finish.stains) * smooth(f32(3.5) * noise[n] - f32(2))
    _rough(row, count, 0.6 * (finish.damp > 0), finest_m, seed + 102)
    for n in range(count):
        gains[n] = max(gains[n], f32(0.08))
        noise[n] = f32(finish.damp) * smooth(f32(1.3) * noise[n] + f32(0.1))


@kernel
def _finish(band: Band, camera: PackedCamera, finish: Finish, light: Light, row: Array) -> None:
    eye_x = f32(camera.position_m[0] - finish.origin_m[0])
    eye_y = f32(camera.position_m[1] - finish.origin_m[1])
    sun, sun_up = light.sun_direction[:2], max(light.sun_direction[2], f32(0))
    direct = light.sun[1] * sun_up / (light.sun[1] * sun_up + light.ambient[1])
    xs, ys, pixels_m, directs = row[_EAST], row[_NORTH], row[_PIXEL_M], row[_DIRECT]
    gains, damps, sheens = row[_GAIN], row[_NOISE], row[_SHEEN]
    for y in range(len(band.depth_m)):
        first, stop = band.ground_span[y, 0], band.ground_span[y, 1]
        if first >= stop:
            continue
        depths_m, paved = band.depth_m[y, first:stop], band.cover[PAVED, y, first:stop]
        east, north = band.rays[0, y, first:stop], band.rays[1, y, first:stop]
        up, sunlit = band.rays[2, y, first:stop], band.land[SUNLIT, y, first:stop]
        for n in range(stop - first):
            depth_m = min(depths_m[n], f32(1e3))
            xs[n], ys[n] = eye_x + depth_m * east[n], eye_y + depth_m * north[n]
            slant = np.sqrt(min(abs(up[n]), f32(1)) + f32(1e-3))
            pixels_m[n], directs[n] = depth_m / (f32(camera.focal_px) * slant), direct * sunlit[n]
        for n in range(stop - first):
            # The ground mirrors the sun, or the brightest part of a dull sky, as a broad patch.
            toward = east[n] * sun[0] + north[n] * sun[1] - up[n] * sun_up
            toward /= np.sqrt(east[n] ** 2 + north[n] ** 2 + up[n] ** 2)
            sheens[n] = f32(finish.gloss) * sunlit[n] * max(toward, f32(0.2)) ** 40
        _roughen(row, stop - first, finish, sun)
        for channel in range(3):
            target, tint = band.radiance[channel, band.top + y, first:stop], finish.tint[channel]
            gleam = f32(0.2) * light.sun[channel] + f32(0.3) * light.ambient[channel]
            for n in range(stop - first):
                share = paved[n] * saturate(f32(2) - pixels_m[n] * f32(2 / FARTHEST_PIXEL_M))
                wetted = (f32(1) - damps[n] * f32(0.8 + 0.2 * channel)) * tint
                target[n] *= mix(f32(1), gains[n] * wetted, share)
                target[n] += share * gleam * sheens[n] * gains[n] * gains[n]


def finish_pavement(band: Band, camera: PackedCamera, finish: Finish, light: Light) -> None:
    _finish(band, camera, finish, light, np.empty((_SHEEN + 1, camera.size_wh[0]), np.float32))
