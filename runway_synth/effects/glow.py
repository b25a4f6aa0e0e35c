"""Point lights as a camera records them: a small core, bloom, halos in fog, and wet reflections."""

import math

import cv2
import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.noise import value_noise
from runway_synth.core.scalars import decay, f32
from runway_synth.core.types import Array
from runway_synth.geometry.camera import PackedCamera

SPOT = np.dtype(
    [
        ("pixel", "f4", 2),
        ("lux", "f4", 3),
        ("range_m", "f4"),
        ("transmittance", "f4"),
        ("mirrored", "f4"),
    ]
)
LAMP_RADIUS_M = 0.05
CORE_PX = 0.62
FAINTEST = 0.004  # Of white: where a spot's skirt is cut off.
SPILL = 0.025  # The share of an overloaded colour that leaks into the others.
HALO_COARSENESS = 8
# Widths in radians and shares of the light. Together they fall off as scattered light does.
HALO_PROFILE = ((0.008, 0.12), (0.025, 0.3), (0.08, 0.58))


def core_px(spots: Array, focal_px: float) -> Array:
    """The deviation of each spot's Gaussian."""
    return np.asarray(
        np.hypot(CORE_PX, LAMP_RADIUS_M * focal_px / np.maximum(spots["range_m"], 15))
    )


@kernel
def _add_cores(
    radiance: Array, spots: Array, cores_px: Array, focal_px: float, white: float, skirt: float
) -> None:
    """A Gaussian each, plus `skirt` of its peak in a tail that falls with the radius cubed."""
    _, height, width = radiance.shape
    for number in range(len(spots)):
        spot, wide_px = spots[number], cores_px[number]
        # A pixel spans 1 / focal_px squared steradians, which turns lux into luminance.
        peak = f32(focal_px**2 / (2 * math.pi * wide_px**2))
        red, green, blue = spot.lux[0] * peak, spot.lux[1] * peak, spot.lux[2] * peak
        brightest = max(red, green, blue)
        strength = brightest / (white * FAINTEST)
        if strength < 1:
            continue
        reach = min(max(math.sqrt(2 * math.log(strength)), 2 * (strength * skirt) ** (1 / 3)), 28.0)
        x, y, reach_px = spot.pixel[0], spot.pixel[1], reach * wide_px
        first, stop = max(int(x - reach_px), 0), min(int(x + reach_px) + 1, width)
        floor = f32((1 + 0.25 * reach * reach) ** -1.5)
        for row in range(max(int(y - reach_px), 0), min(int(y + reach_px) + 1, height)):
            down = f32((row + 0.5 - y) / wide_px)
            reds = radiance[0, row, first:stop]
            greens = radiance[1, row, first:stop]
            blues = radiance[2, row, first:stop]
            for column in range(stop - first):
                squared = ((f32(column) + f32(first + 0.5 - x)) / f32(wide_px)) ** 2 + down * down
                tail = f32(1) + f32(0.25) * squared
                share = decay(f32(0.5) * squared) + f32(skirt) * max(
                    f32(1) / (tail * np.sqrt(tail)) - floor, f32(0)
                )
                spilt = f32(SPILL) * max(share * brightest - f32(2 * white), f32(0))
                reds[column] += share * red + spilt
                greens[column] += share * green + spilt
                blues[column] += share * blue + spilt


def add_cores(radiance: Array, spots: Array, focal_px: float, white: float, bloom: bool) -> None:
    """`white` is the luminance exposed as white."""
    _add_cores(radiance, spots, core_px(spots, focal_px), focal_px, white, 0.006 * bloom)


@kernel
def add_reflections(
    radiance: Array, spots: Array, wet: Array, camera: PackedCamera, white: float
) -> None:
    """A rippled streak on the wet pixels below each mirrored lamp, fading towards the camera."""
    _, height, width = radiance.shape
    focal_px, lean = camera.focal_px, camera.right[2] / min(camera.down[2], -0.3)
    for spot in spots:
        long_px = 1.5 + min(2.2 * focal_px / spot.range_m, 0.03 * focal_px)
        wide_px = 0.7 + min(0.16 * focal_px / spot.range_m, 0.004 * focal_px)
        gain = 0.05 * spot.mirrored * focal_px**2 / (2.5 * wide_px * long_px)
        peak = gain * max(spot.lux[0], spot.lux[1], spot.lux[2])
        if peak < FAINTEST * white:
            continue
        gain /= 1 + peak / (0.3 * white)  # Rough pavement shows a sheen, never a second lamp.
        for row in range(int(spot.pixel[1]) + 1, min(int(spot.pixel[1] + 4 * long_px), height)):
            below_px = row + 0.5 - spot.pixel[1]
            middle, spread_px = spot.pixel[0] + lean * below_px, wide_px * (1 + below_px / long_px)
            along = gain * decay(below_px / long_px) * wide_px / spread_px
            for x in range(
                max(int(middle - 3 * spread_px), 0), min(int(middle + 3 * spread_px) + 1, width)
            ):
                if wet[row, x]:
                    ripple = 1 + 0.7 * value_noise(f32(0.2 * x), f32(0.9 * row), 3)
                    share = along * ripple * decay(0.5 * ((x + 0.5 - middle) / spread_px) ** 2)
                    for channel in range(3):
                        radiance[channel, row, x] += share * spot.lux[channel]


@kernel
def _gather(spots: Array, per_px: tuple[float, float], out: Array) -> None:
    """Share each lamp's scattered light among the four cells around it."""
    rows, columns, _ = out.shape
    for spot in spots:
        thickness = -math.log(max(spot.transmittance, 1e-9))
        x = min(max(spot.pixel[0] * per_px[0] - 0.5, 0.0), columns - 1.001)
        y = min(max(spot.pixel[1] * per_px[1] - 0.5, 0.0), rows - 1.001)
        for corner in range(4):
            column, row = int(x) + corner % 2, int(y) + corner // 2
            share = (1 - abs(x - column)) * (1 - abs(y - row)) * 0.18 * thickness
            for channel in range(3):
                out[row, column, channel] += share * spot.lux[channel]


def halos(spots: Array, camera: PackedCamera, white: float) -> Array | None:
    """The lamps' light that the air scatters, as a coarse (h, w, 3) picture; None if too faint."""
    (width, height), focal = camera.size_wh, camera.focal_px / HALO_COARSENESS
    coarse = np.zeros((height // HALO_COARSENESS, width // HALO_COARSENESS, 3), np.float32)
    _gather(spots, (coarse.shape[1] / width, coarse.shape[0] / height), coarse)
    coarse *= focal**2
    if coarse.max() < 0.15 * white:
        return None
    widths = [(max(width_rad * focal, 0.9), share) for width_rad, share in HALO_PROFILE]
    return np.asarray(
        sum(share * cv2.GaussianBlur(coarse, (0, 0), cells) for cells, share in widths)
    )
