"""Shades the ground: open country, patches, water and snow, each pixel once."""

from typing import NamedTuple

import numpy as np

from runway_synth.core.kernels import helper, inline, kernel
from runway_synth.core.noise import value_noise
from runway_synth.core.scalars import (
    add_rgb,
    decay,
    f32,
    mix,
    mix_rgb,
    saturate,
    scale_rgb,
    smooth,
    tint_rgb,
)
from runway_synth.core.types import Array, Rgb
from runway_synth.effects.haze import airlight
from runway_synth.geometry.camera import PackedCamera
from runway_synth.render.frame import (
    BLUE,
    COVERAGE,
    GREEN,
    PAVED,
    RED,
    ROCK,
    SHORE,
    SUNLIT,
    WOOD,
    Band,
)
from runway_synth.render.relief import LAST_RELIEF_M
from runway_synth.scenes.land.landscape import Palette
from runway_synth.scenes.sky import Light

# Wavelength in metres, then its weight in ground tone, in vegetation patches, and on pavement.
OCTAVES = np.array(
    [
        (900, 0.14, 0.6, 0),
        (370, -0.16, 0.55, 0),
        (150, 0.17, 0.5, 0.04),
        (61, -0.17, 0.42, 0.06),
        (25, 0.17, 0.34, 0.07),
        (10, -0.17, 0.28, 0.07),
        (4.1, 0.18, 0.22, 0.06),
        (1.7, -0.2, 0.16, 0.055),
        (0.69, 0.22, 0.1, 0.05),
        (0.28, -0.25, 0, 0.06),
        (0.11, 0.3, 0, 0.08),
        (0.045, -0.35, 0, 0.12),
        (0.018, 0.35, 0, 0.14),
        (0.0075, -0.35, 0, 0.17),
        (0.0031, 0.3, 0, 0.22),
    ],
    np.float32,
)
# A scratch row holds the albedo's channels, and then these.
EAST, NORTH, ACROSS, ALONG, TONE, PATCH, GRAIN, HEIGHT = range(3, 11)


class Surfaces(NamedTuple):
    seed: int
    wetness: float
    snow: float
    calm: float  # Waves higher than this break white.
    lamplit: bool
    landing_light_cd: float
    mottling: float  # Of pavement.


@helper
def _texture(row: Array, count: int, seed: int) -> None:
    """Sum the octaves of noise that each pixel's footprint can resolve."""
    east, north, across_m, along_m = row[EAST], row[NORTH], row[ACROSS], row[ALONG]
    tone, patch, grain = row[TONE], row[PATCH], row[GRAIN]
    finest_m = f32(1e9)
    for x in range(count):
        tone[x] = patch[x] = grain[x] = 0
    for x in range(count):
        finest_m = min(finest_m, max(f32(1.5) * across_m[x], f32(0.2) * along_m[x]))
    cos, sin = f32(0.8), f32(0.6)
    for octave in range(len(OCTAVES)):
        wavelength_m = OCTAVES[octave, 0]
        in_tone = OCTAVES[octave, 1]
        in_patch = OCTAVES[octave, 2]
        in_grain = OCTAVES[octave, 3]
        if wavelength_m < finest_m:
            break
        cos, sin = f32(0.8) * cos - f32(0.6) * sin, f32(0.6) * cos + f32(0.8) * sin
        per_m = f32(1) / wavelength_m
        for x in range(count):
            u = (east[x] * cos - north[x] * sin) * per_m
            v = (east[x] * sin + north[x] * cos) * per_m
            weight = saturate(f32(2) - f32(3) * across_m[x] * per_m) * saturate(
                f32(1) - along_m[x] * per_m / f32(5)
            )
            noise = weight * value_noise(u, v, seed + octave)
            tone[x] += in_tone * noise
            patch[x] += in_patch * noise
            grain[x] += in_grain * noise


@inline
def _open_country(palette: Palette, tone: float, patch: float, rock: float, wood: float) -> Rgb:
    albedo = mix_rgb(
        palette.lush, palette.dry, smooth(f32(palette.dryness) + f32(0.05) + f32(0.55) * patch)
    )
    albedo = mix_rgb(
        albedo, palette.soil, smooth(f32(2.4) * tone + f32(palette.dryness) * f32(0.6) - f32(0.6))
    )
    # Scrub follows the dry watercourses of arid land.
    wash = saturate(f32(1) - f32(11) * abs(patch - f32(0.25))) * saturate(f32(0.6) - f32(3) * tone)
    wood = max(wood, wash * f32(0.75 * palette.dryness))
    albedo = mix_rgb(albedo, scale_rgb(palette.foliage, f32(0.62)), wood)
    return mix_rgb(albedo, palette.rock, smooth(f32(3) * (rock + f32(0.22) * patch) - f32(1.7)))


@helper
def _albedo(
    band: Band, y: int, first: int, stop: int, row: Array, palette: Palette, surfaces: Surfaces
) -> None:
    rock = band.land[ROCK, y, first:stop]
    wood = band.land[WOOD, y, first:stop]
    shore_m = band.land[SHORE, y, first:stop]
    red = band.cover[RED, y, first:stop]
    green = band.cover[GREEN, y, first:stop]
    blue = band.cover[BLUE, y, first:stop]
    covered, paved = band.cover[COVERAGE, y, first:stop], band.cover[PAVED, y, first:stop]
    tones = row[TONE]
    patches = row[PATCH]
    grains = row[GRAIN]
    out_red = row[RED]
    out_green = row[GREEN]
    out_blue = row[BLUE]
    heights_m = row[HEIGHT]
    for x in range(stop - first):
        tone, patch, unpaved = tones[x], patches[x], f32(1) - paved[x]
        albedo = scale_rgb(
            _open_country(palette, tone, patch, rock[x], wood[x]), f32(1) - covered[x]
        )
        # Dry and lush spots show through crops and turf as well.
        drift = patch * unpaved
        albedo = add_rgb(
            albedo,
            (
                red[x] * (f32(1) + f32(0.24) * drift),
                green[x] * (f32(1) + f32(0.08) * drift),
                blue[x] * (f32(1) + f32(0.16) * drift),
            ),
        )
        albedo = mix_rgb(
            albedo,
            palette.sand,
            unpaved * smooth((f32(16) + f32(22) * patch - shore_m[x]) / f32(8)),
        )
        gain = f32(1) + mix(
            grains[x] * f32(surfaces.mottling),
            tone * (f32(1) - f32(0.4) * covered[x] + min(rock[x], f32(1))),
            unpaved,
        )
        albedo = scale_rgb(
            albedo,
            max(gain, f32(0.2))
            * (f32(1) - f32(surfaces.wetness) * (f32(0.15) + f32(0.15) * paved[x])),
        )
        lying = f32(surfaces.snow) * saturate(
            f32(0.95)
            - f32(0.5) * wood[x]
            + f32(0.6) * tone
            - f32(0.2) * abs(patch)
            - f32(1.2) * abs(red[x] - green[x])
        )
        # Snow on peaks thins out downward and leaves the crags bare, or it would look like sky.
        steep = rock[x] - heights_m[x] / f32(1700)
        above = (
            (heights_m[x] - f32(palette.snowline_m)) / f32(450) + f32(1.6) * tone + f32(0.3) * patch
        )
        lying = (
            max(lying, f32(0.85) * smooth(above) * saturate(f32(1.1) - steep + f32(2) * tone))
            * unpaved
        )
        out_red[x], out_green[x], out_blue[x] = mix_rgb(
            albedo, (f32(0.78), f32(0.8), f32(0.84)), lying
        )


@helper
def _illuminate(
    band: Band,
    y: int,
    first: int,
    stop: int,
    row: Array,
    palette: Palette,
    light: Light,
    surfaces: Surfaces,
) -> None:
    east = band.rays[0, y, first:stop]
    north = band.rays[1, y, first:stop]
    up = band.rays[2, y, first:stop]
    sunlit, shore_m = band.land[SUNLIT, y, first:stop], band.land[SHORE, y, first:stop]
    paved, opacity = band.cover[PAVED, y, first:stop], band.opacity[y, first:stop]
    red = band.radiance[0, band.top + y, first:stop]
    green = band.radiance[1, band.top + y, first:stop]
    blue = band.radiance[2, band.top + y, first:stop]
    tones = row[TONE]
    grains = row[GRAIN]
    across_m = row[ACROSS]
    in_red = row[RED]
    in_green = row[GREEN]
    in_blue = row[BLUE]
    for x in range(stop - first):
        shrink = f32(1) / np.sqrt(east[x] * east[x] + north[x] * north[x] + up[x] * up[x])
        water = saturate(
            f32(0.5) - (shore_m[x] + f32(9) * tones[x]) / (f32(2) * across_m[x] + f32(1))
        ) * (f32(1) - paved[x])
        depth = decay(max(-shore_m[x], f32(0)) * (f32(1) + tones[x]) ** 2 / f32(palette.shallows_m))
        albedo = mix_rgb(
            (in_red[x], in_green[x], in_blue[x]),
            mix_rgb(palette.deep_water, palette.shallow_water, depth),
            water,
        )
        foam = smooth(f32(30) * (grains[x] - f32(surfaces.calm))) + smooth(
            (shore_m[x] + f32(60) * grains[x] + f32(7)) / f32(4)
        ) * f32(0.4)
        albedo = mix_rgb(
            albedo, (f32(0.55), f32(0.58), f32(0.6)), water * min(foam, f32(1)) * f32(0.6)
        )
        colour = tint_rgb(albedo, add_rgb(light.ambient, scale_rgb(light.sun, sunlit[x])))
        # Waves and texture tilt the mirror, so it shows sky from well above the horizon.
        dip = abs(up[x]) * shrink
        mirrored = mix_rgb(
            light.zenith,
            airlight(light, east[x] * shrink, north[x] * shrink, dip),
            f32(0.2) + f32(0.5) * decay(f32(9) * dip),
        )
        gloss = water * f32(palette.water_gloss) + paved[x] * (
            f32(0.02) + f32(0.16) * f32(surfaces.wetness)
        )
        gloss *= (f32(0.08) + decay(f32(6) * dip)) * max(f32(1) + f32(2.6) * grains[x], f32(0))
        red[x], green[x], blue[x] = scale_rgb(
            mix_rgb(colour, mirrored, min(gloss, f32(0.95))), opacity[x]
        )


@helper
def _add_lamplight(
    band: Band,
    camera: PackedCamera,
    y: int,
    first: int,
    stop: int,
    row: Array,
    surfaces: Surfaces,
) -> None:
    depth_m, opacity, beam = band.depth_m[y, first:stop], band.opacity[y, first:stop], row[TONE]
    east = band.rays[0, y, first:stop]
    north = band.rays[1, y, first:stop]
    up = band.rays[2, y, first:stop]
    for x in range(stop - first):
        squared = east[x] * east[x] + north[x] * north[x] + up[x] * up[x]
        aside = east[x] * f32(camera.right[0]) + north[x] * f32(camera.right[1])
        cone = decay(f32(22) * (aside * aside + (up[x] + f32(0.07)) ** 2))
        # Rough ground throws light back at its source even at a grazing angle.
        beam[x] = (
            f32(surfaces.landing_light_cd / np.pi)
            * cone
            * (abs(up[x]) + f32(0.08))
            / (depth_m[x] ** 2 * squared + f32(2e4))
        )
    for channel in range(3):
        target = band.radiance[channel, band.top + y, first:stop]
        pools = band.lamplight[channel, y, first:stop]
        albedo = row[RED + channel]
        for x in range(stop - first):
            target[x] += albedo[x] * (pools[x] + beam[x]) * opacity[x]


@kernel
def _shade(
    band: Band,
    camera: PackedCamera,
    palette: Palette,
    light: Light,
    surfaces: Surfaces,
    row: Array,
) -> None:
    height, width = band.depth_m.shape
    eye_x, eye_y, per_px = (
        f32(camera.position_m[0]),
        f32(camera.position_m[1]),
        f32(1 / camera.focal_px),
    )
    for y in range(height):
        first, stop = band.ground_span[y, 0], band.ground_span[y, 1]
        for channel in range(3):
            target = band.radiance[channel, band.top + y]
            for x in range(width):
                target[x] = 0
        if first >= stop:
            continue
        depth_m, rock = band.depth_m[y, first:stop], band.land[ROCK, y, first:stop]
        east = band.rays[0, y, first:stop]
        north = band.rays[1, y, first:stop]
        up = band.rays[2, y, first:stop]
        out_east, out_north, across_m, along_m = row[EAST], row[NORTH], row[ACROSS], row[ALONG]
        heights_m = row[HEIGHT]
        for x in range(stop - first):
            reach_m = min(depth_m[x], f32(2e5))
            out_east[x], out_north[x] = eye_x + reach_m * east[x], eye_y + reach_m * north[x]
            across_m[x] = reach_m * per_px
            heights_m[x] = f32(camera.position_m[2]) + min(reach_m, f32(LAST_RELIEF_M)) * up[x]
            # Hillsides face the camera, so their pixels are far less stretched.
            along_m[x] = across_m[x] / (
                abs(up[x]) + f32(0.004) + f32(1.5) * saturate(rock[x] - f32(0.02))
            )
        _texture(row, stop - first, surfaces.seed)
        _albedo(band, y, first, stop, row, palette, surfaces)
        _illuminate(band, y, first, stop, row, palette, light, surfaces)
        if surfaces.lamplit:
            _add_lamplight(band, camera, y, first, stop, row, surfaces)


def shade_ground(
    band: Band, camera: PackedCamera, palette: Palette, light: Light, surfaces: Surfaces
) -> None:
    _shade(band, camera, palette, light, surfaces, np.empty((11, camera.size_wh[0]), np.float32))
