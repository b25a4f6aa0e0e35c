"""What lies between the lens and the scene without hiding it: drops, dirt, glare, rain and snow."""

import math

import cv2
import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.noise import value_noise
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.scalars import f32, i32, mix, rows_around, saturate
from runway_synth.core.types import Array
from runway_synth.effects.sensor import quantile

VEIL_WIDTH_PX = 160


class Veil:
    """Soft light and shade, gathered coarsely and then laid on the picture in one pass."""

    def __init__(self, size_wh: tuple[int, int]) -> None:
        self._size_wh = size_wh
        self._aspect = size_wh[1] / size_wh[0]
        columns = min(VEIL_WIDTH_PX, max(size_wh[0] // 3, 32))
        rows = round(columns * self._aspect)
        self._xs = ((np.arange(columns) + 0.5) / columns).astype(np.float32)[None]
        self._ys = ((np.arange(rows) + 0.5) / rows * self._aspect).astype(np.float32)[:, None]
        self._light = np.zeros((3, rows, columns), np.float32)  # Negative darkens.

    def _add(self, shape: Array, colour: tuple[float, ...] | Array) -> None:
        self._light += shape * np.array(colour, np.float32)[:, None, None]

    def _squared(self, x: float, y: float, stretch: float = 1.0) -> Array:
        return (self._xs - f32(x)) ** 2 + ((self._ys - f32(y)) / f32(stretch)) ** 2

    def add_glare(self, sun_px: Array, colour: Array, rng: RandomStream) -> None:
        """A wash around the sun, and ghosts on the line from it through the frame's centre."""
        sun, centre = sun_px / self._size_wh[0], np.array([0.5, self._aspect / 2])
        squared = self._squared(*sun)
        self._add(0.5 / (1 + squared * 500) + rng.between(0.08, 0.3) / (1 + squared * 9), colour)
        for _ in range(rng.integer(0, 4)):
            squared = self._squared(*(centre + (sun - centre) * rng.between(-1.3, 0.6)))
            ghost = np.clip(2 - 2 * squared / rng.log_between(0.008, 0.05) ** 2, 0, 1)
            self._add(ghost, colour * rng.uniform(0.02, 0.16, 3))

    def add_reflections(self, strength: float, rng: RandomStream) -> None:
        """Pale shapes of the cabin, mirrored in the glass."""
        for _ in range(rng.integer(1, 3)):
            slant = self._ys + f32(rng.jitter(0.5)) * self._xs - f32(rng.between(0, self._aspect))
            band = np.clip((rng.between(0.02, 0.14) - np.abs(slant)) * rng.log_between(8, 70), 0, 1)
            fade = np.exp(
                -(((self._xs - f32(rng.between(0, 1))) / f32(rng.between(0.1, 0.6))) ** 2)
            )
            self._add(band * fade, strength * rng.between(0.04, 0.16) * rng.uniform(0.85, 1.1, 3))

    def add_dirt(self, strength: float, rng: RandomStream) -> None:
        for _ in range(rng.integer(3, 12)):
            squared = self._squared(
                rng.between(0, 1), rng.between(0, self._aspect), rng.log_between(0.8, 3)
            )
            tone = (
                rng.between(-0.2, -0.05) if rng.happens(0.55) else strength * rng.between(0.05, 0.2)
            )
            self._add(1 / (1 + (squared / rng.log_between(0.003, 0.009) ** 2) ** 2), (tone,) * 3)

    def add_propeller(self, hub: tuple[float, float], rng: RandomStream) -> None:
        """Blades smeared by their motion, or cut into bars by a rolling shutter."""
        east, south = self._xs - f32(hub[0]), self._ys - f32(hub[1] * self._aspect)
        shutter = f32(rng.between(0, 22) * rng.happens(0.5))
        wave = np.cos(
            2 * (np.arctan2(east, -south) + shutter * south) + f32(rng.between(0, math.tau))
        )
        disc = np.clip((rng.between(0.45, 0.7) - np.hypot(east, south)) * 25, 0, 1)
        blade = np.clip((wave - rng.between(0.75, 0.95)) * 9, 0, 1)
        self._add(disc * (0.1 + blade), (-rng.between(0.15, 0.42),) * 3)

    def apply(self, image: Array) -> None:
        if self._light.any():
            rows = np.ascontiguousarray(self._light.clip(-1, 1).transpose(1, 2, 0))
            wide = cv2.resize(rows, (self._size_wh[0], len(rows)))
            _apply_veil(image.reshape(len(image), -1), wide.reshape(len(rows), -1))


@kernel
def _apply_veil(image: Array, veil: Array) -> None:
    for row in range(len(image)):
        upper, lower, down = rows_around(row, len(veil) / len(image), len(veil))
        above, below, target = veil[upper], veil[lower], image[row]
        for x in range(len(target)):
            light, level = mix(above[x], below[x], down), f32(target[x])
            target[x] = i32(level + light * (f32(255) - level if light > 0 else level) + f32(0.5))


@kernel
def _refract(image: Array, blurred: Array, drops: Array) -> None:
    """Each drop is a small lens that shows its surroundings upside down."""
    height, width, _ = image.shape
    rows, columns, _ = blurred.shape
    for drop in range(len(drops)):
        x, y, wide, tall = drops[drop, 0], drops[drop, 1], drops[drop, 2], drops[drop, 3]
        for row in range(max(int(y - tall), 0), min(int(y + tall) + 1, height)):
            for column in range(max(int(x - wide), 0), min(int(x + wide) + 1, width)):
                across, down = (column - x) / wide, (row - y) / tall
                squared = across * across + down * down
                share, rim = 0.75 * saturate(2.2 * (1 - squared)), 1.06 - 0.25 * squared * squared
                source_row = min(max(int((y - 7 * down * wide) * rows / height), 0), rows - 1)
                source_column = min(
                    max(int((x - 7 * across * wide) * columns / width), 0), columns - 1
                )
                for channel in range(3):
                    seen = min(max(blurred[source_row, source_column, channel] * rim, 0.0), 255.0)
                    image[row, column, channel] = (
                        mix(float(image[row, column, channel]), seen, share) + 0.5
                    )


def add_drops(image: Array, rng: RandomStream) -> None:
    height, width, _ = image.shape
    count = int(rng.log_between(15, 220))
    wide_px = np.maximum(width * rng.between(0.002, 0.005) * np.exp(rng.normal(0, 0.4, count)), 0.7)
    tall_px = wide_px * (1 + rng.between(0, 2) * rng.uniform(0, 1, count) ** 2)
    drops = np.stack(
        [rng.uniform(0, width, count), rng.uniform(0, height, count), wide_px, tall_px], axis=1
    )
    _refract(image, cv2.blur(np.ascontiguousarray(image[::4, ::4]), (5, 5)), drops)


def add_rivulets(image: Array, frame: int, rng: RandomStream) -> None:
    """Water that the airflow drives up the glass and outward, as chains of small lenses."""
    height, width, _ = image.shape
    count, steps = int(rng.log_between(25, 110)), 60
    starts = rng.uniform(0, (1, height / width), (count, 2))
    headings = np.arctan2(*(starts - (rng.between(0.2, 0.8), 1.3 * height / width)).T[::-1])
    headings = (
        headings[:, None]
        + rng.normal(0, 0.07, (count, steps)).cumsum(1) / 2
        + rng.normal(0, 0.2, (count, steps))
    )
    radii = rng.uniform(0.0012, 0.003, (count, 1)) * rng.uniform(0.7, 1.3, (count, steps))
    paths = starts[:, None] + (
        1.3 * radii[..., None] * np.dstack([np.cos(headings), np.sin(headings)])
    ).cumsum(1)
    # Each has a head that runs along it from frame to frame, and a tail that dries.
    behind = (rng.uniform(0, steps, (count, 1)) + 9 * frame - np.arange(steps)) % steps
    radii *= np.where(behind < 2, 1.7, 1.15 - behind / steps)
    lenses = np.dstack([paths, radii, radii]).reshape(-1, 4) * width
    _refract(
        image, cv2.blur(np.ascontiguousarray(image[::4, ::4]), (5, 5)), lenses[lenses[:, 2] > 0.6]
    )


@kernel
def _streak(image: Array, streaks: Array, colour: tuple[float, float, float]) -> None:
    height, width, _ = image.shape
    for streak in range(len(streaks)):
        x = streaks[streak, 0]
        y = streaks[streak, 1]
        run_x = streaks[streak, 2]
        run_y = streaks[streak, 3]
        radius, opacity = streaks[streak, 4] + 0.5, streaks[streak, 5]
        length_squared = run_x * run_x + run_y * run_y + 1e-6
        # Only the columns near the line are visited, so long streaks stay cheap.
        slope = run_x / (run_y if abs(run_y) > 1e-3 else 1e-3)
        slack = radius * (1 + abs(slope))
        left = min(x, x + run_x) - radius
        right = max(x, x + run_x) + radius
        for row in range(
            max(int(min(y, y + run_y) - radius), 0),
            min(int(max(y, y + run_y) + radius) + 1, height),
        ):
            middle = x + slope * (row - y)
            for column in range(
                int(max(middle - slack, left, 0.0)), int(min(middle + slack + 1, right + 1, width))
            ):
                along = saturate(((column - x) * run_x + (row - y) * run_y) / length_squared)
                squared = (column - x - along * run_x) ** 2 + (row - y - along * run_y) ** 2
                share = opacity * saturate(1 - squared / (radius * radius))
                for channel in range(3):
                    image[row, column, channel] = (
                        mix(float(image[row, column, channel]), colour[channel], share) + 0.5
                    )


def add_precipitation(
    image: Array, snow: bool, visibility_m: float, source_px: Array, rng: RandomStream
) -> None:
    """Rain or snow that streams out from the point the aircraft is flying at, and falls."""
    height, width, _ = image.shape
    scale = width / 1280
    heaviness = min(6000 / visibility_m, 12) ** 0.6
    count = int(rng.log_between(350, 750) * heaviness * height / width * 16 / 9) + 1
    places_px = rng.uniform(0, (width, height), (count, 2))
    nearness = rng.uniform(0, 1, (count, 1)) ** 3
    outward = (places_px - np.nan_to_num(source_px).clip(0, (width, height))) / width + (0, 0.12)
    runs_px = (
        outward
        * (0.25 + nearness)
        * width
        * (rng.log_between(0.008, 0.07) if snow else rng.between(0.06, 0.16))
    )
    radii_px = scale * ((0.5 + 2.2 * nearness) if snow else (0.35 + 0.6 * nearness))
    opacity = rng.uniform(0.3, 1, (count, 1)) * (0.5 if snow else 0.22) * min(1, scale**0.3)
    sky = quantile(image[::24, ::24].reshape(-1, 3), 0.92)
    colour = tuple(np.minimum(sky * 1.08 + 30, 255).tolist())
    _streak(image, np.hstack([places_px, runs_px, radii_px, opacity]), colour)


@kernel
def _smear(image: Array, smears: Array) -> None:
    height, width, _ = image.shape
    for smear in range(len(smears)):
        x, y, half_px = smears[smear, 0], smears[smear, 1], smears[smear, 2]
        lean, breadth, strength = smears[smear, 3], smears[smear, 4], smears[smear, 5]
        strength *= min(image[int(y), int(x), 1] / 100, 1.0)
        reach_px = half_px * (breadth + abs(lean))
        for row in range(max(int(y - half_px), 0), min(int(y + half_px) + 1, height)):
            for column in range(max(int(x - reach_px), 0), min(int(x + reach_px) + 1, width)):
                across, down = (column - x) / half_px, (row - y) / half_px
                squared = ((across + lean * down) / breadth) ** 2 + down * down
                ragged = 0.55 + 0.75 * value_noise(2.5 * across + x, 2.5 * down + y, smear)
                change = max(1 - squared, 0.0) * ragged * strength + 0.5
                for channel in range(3):
                    level = image[row, column, channel] + change
                    image[row, column, channel] = min(max(level, 0.0), 255.0)


def add_smears(image: Array, rng: RandomStream) -> None:
    """Insects and dried drops: faint upright marks, much the size and shape of a far runway."""
    (height, width, _), count = image.shape, rng.integer(8, 45)
    x, y, size, breadth, strength, darker = rng.random((6, count))
    half_px, leans = np.maximum(0.004 * 3.5**size * width, 2), rng.normal(0, 0.3, count)
    levels = np.where(darker < 0.5, -10, 10) * 7**strength
    columns = x * width, y * height, half_px, leans, 0.15 + 0.55 * breadth, levels
    _smear(image, np.stack(columns, axis=1))
