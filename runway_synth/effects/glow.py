"""Point lights as a camera records them: a small core, bloom, halos in fog, and wet reflections."""

import math

import cv2
import numpy as np

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.scalars import decay, f32
from runway_synth.core.types import Array, Record

SPOT = np.dtype([("pixel", "f4", 2), ("lux", "f4", 3), ("range_m", "f4"), ("mirrored", "f4")])
LAMP_RADIUS_M = 0.09
CORE_PX = 0.62
FAINTEST = 0.004  # Of white: where a spot's skirt is cut off.
HALO_COARSENESS = 8


@inline
def _splat(
    radiance: Array,
    spot: Record,
    y: float,
    wide_px: float,
    tall_px: float,
    peak: float,
    white: float,
    skirt: float,
) -> None:
    """Add a Gaussian, plus `skirt` of its peak in a tail that falls with the cube of the radius."""
    _, height, width = radiance.shape
    strength = max(spot.lux[0], spot.lux[1], spot.lux[2]) * peak / (white * FAINTEST)
    if strength < 1:
        return
    reach = min(max(math.sqrt(2 * math.log(strength)), 2 * (strength * skirt) ** (1 / 3)), 28.0)
    x = spot.pixel[0]
    first, stop = max(int(x - reach * wide_px), 0), min(int(x + reach * wide_px) + 1, width)
    red, green, blue = spot.lux[0] * f32(peak), spot.lux[1] * f32(peak), spot.lux[2] * f32(peak)
    floor = f32((1 + 0.25 * reach * reach) ** -1.5)
    for row in range(max(int(y - reach * tall_px), 0), min(int(y + reach * tall_px) + 1, height)):
        down = f32((row + 0.5 - y) / tall_px)
        reds = radiance[0, row, first:stop]
        greens = radiance[1, row, first:stop]
        blues = radiance[2, row, first:stop]
        for column in range(stop - first):
            squared = ((f32(column) + f32(first + 0.5 - x)) / f32(wide_px)) ** 2 + down * down
            tail = f32(1) + f32(0.25) * squared
            share = decay(f32(0.5) * squared) + f32(skirt) * max(
                f32(1) / (tail * np.sqrt(tail)) - floor, f32(0)
            )
            reds[column] += share * red
            greens[column] += share * green
            blues[column] += share * blue


@kernel
def _add_spots(radiance: Array, spots: Array, focal_px: float, white: float, skirt: float) -> None:
    for spot in spots:
        core_px = math.sqrt(CORE_PX**2 + (LAMP_RADIUS_M * focal_px / max(spot.range_m, 30)) ** 2)
        # A pixel spans 1 / focal_px squared steradians, which turns lux into luminance.
        peak = focal_px**2 / (2 * math.pi * core_px**2)
        _splat(radiance, spot, float(spot.pixel[1]), core_px, core_px, peak, white, skirt)
        if spot.mirrored > 0:
            tall_px = core_px + min(1.6 * focal_px / spot.range_m, 25.0)
            dimmed = 0.05 * spot.mirrored * peak * core_px / tall_px
            _splat(
                radiance, spot, spot.pixel[1] + 1.8 * tall_px, core_px, tall_px, dimmed, white, 0.0
            )


def add_spots(
    radiance: Array, spots: Array, focal_px: float, white: float, bloom: bool, halo: float
) -> None:
    """`white` is the luminance exposed as white; `halo` is the share that mist spreads."""
    _add_spots(radiance, spots, focal_px, white, 0.006 * bloom)
    if not (halo and len(spots)):
        return
    _, height, width = radiance.shape
    rows, columns = height // HALO_COARSENESS, width // HALO_COARSENESS
    cells = (spots["pixel"] * (columns / width, rows / height)).astype(int)
    cells = np.minimum(cells[:, 1], rows - 1) * columns + np.minimum(cells[:, 0], columns - 1)
    spread = 0.012 * focal_px / HALO_COARSENESS
    for plane, lux in zip(radiance, spots["lux"].T, strict=True):
        coarse = np.bincount(cells, lux, rows * columns).reshape(rows, columns).astype(np.float32)
        coarse *= halo * (focal_px / HALO_COARSENESS) ** 2 / 2
        coarse = cv2.GaussianBlur(coarse, (0, 0), spread) + cv2.GaussianBlur(
            coarse, (0, 0), 3.5 * spread
        )
        plane += cv2.resize(np.minimum(coarse, 0.6 * white), (width, height))
