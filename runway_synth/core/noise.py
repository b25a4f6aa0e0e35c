"""Hashes and value noise: randomness that is a pure function of position."""

from functools import cache

import cv2
import numpy as np

from runway_synth.core.kernels import inline
from runway_synth.core.memory import in_huge_pages
from runway_synth.core.scalars import f32, i32, mix, u32
from runway_synth.core.types import Array

TABLE_SIZE = 1024
_LEVELS_PER_UNIT = 6000  # Tables hold 16 bits, because lookups mostly wait for memory.


@inline
def scrambled(bits: int, shift: int) -> int:
    """32 bits, each of which depends on all of these."""
    bits = u32(u32(bits) * u32(0x2C1B3C6D))
    return u32(u32(bits ^ u32(bits >> u32(shift))) * u32(0x297A2D39))


@inline
def chance(first: int, second: int, salt: int) -> float:
    """A repeatable number in [0, 1) for three integers."""
    bits = u32(first * 0x1B873593) ^ u32(second * 0x7FEB352D + salt * 0x68E31DA5)
    return (f32(i32(scrambled(bits ^ (bits >> u32(13)), 15))) * f32(2.0**-31) + 1.0) * 0.4999999


@inline
def _squared(bits: int) -> float:
    """Cheaper than `scrambled`, and enough for bits that are well mixed already."""
    return f32(i32(u32(u32(bits) * u32(bits))))


@inline
def value_noise(x: float, y: float, seed: int) -> float:
    """Smooth noise in [-1, 1] with features one unit across."""
    cell_x, cell_y = np.floor(f32(x)), np.floor(f32(y))
    across, down = f32(x) - cell_x, f32(y) - cell_y
    across = across * across * (f32(3) - f32(2) * across)
    down = down * down * (f32(3) - f32(2) * down)
    left = u32(u32(i32(cell_x)) * u32(0x1B873593))
    top = u32(u32(u32(i32(cell_y)) * u32(0x7FEB352D)) + u32(seed))
    right, bottom = u32(left + u32(0x1B873593)), u32(top + u32(0x7FEB352D))
    upper = mix(_squared(left ^ top), _squared(right ^ top), across)
    lower = mix(_squared(left ^ bottom), _squared(right ^ bottom), across)
    return mix(upper, lower, down) * f32(2.0**-31)


@inline
def look_up(table: Array, x: float, y: float) -> float:
    """Sample a tiling table between its texels."""
    cell_x, cell_y = np.floor(x), np.floor(y)
    left, top = u32(int(cell_x) & (TABLE_SIZE - 1)), u32(int(cell_y) & (TABLE_SIZE - 1))
    right, bottom = u32(left + 1), u32(top + 1)
    upper = mix(table[top, left], table[top, right], x - cell_x)
    lower = mix(table[bottom, left], table[bottom, right], x - cell_x)
    return mix(upper, lower, y - cell_y) / _LEVELS_PER_UNIT


def _table(values: Array) -> Array:
    """The margin spares wrapping, and keeps rows from competing for the same cache sets."""
    return np.pad((values * _LEVELS_PER_UNIT).round().astype(np.int16), (0, 32), mode="wrap")


def _tiling_octave(rng: np.random.Generator, cells: int) -> Array:
    margin = 2 * TABLE_SIZE // cells
    grid = np.pad(rng.standard_normal((cells, cells), np.float32), 2, mode="wrap")
    size = TABLE_SIZE + 2 * margin
    octave = cv2.resize(grid, (size, size), interpolation=cv2.INTER_CUBIC)
    return np.roll(octave[margin:-margin, margin:-margin], rng.integers(TABLE_SIZE, size=2), (0, 1))


@cache
def landform_tables() -> tuple[Array, Array]:
    """Two tiling fractals: rolling (mean 0, deviation 1) and ridged (0 to 1)."""
    rng = np.random.default_rng(1)
    rolling, ridged = np.zeros((2, TABLE_SIZE, TABLE_SIZE), np.float32)
    crest: Array = np.ones_like(ridged)
    for level, cells in enumerate((8, 16, 32, 64, 128, 256)):
        octave = _tiling_octave(rng, cells)
        rolling += octave * 0.58**level
        # Finer ridges grow on the crests of coarser ones, which leaves the valleys smooth.
        ridge = np.square(1 - np.minimum(np.abs(octave) * 0.55, 1)) * crest
        ridged += ridge * 0.47**level
        crest = np.minimum(0.25 + 1.2 * ridge, 1)
    rolling, ridged = (rolling - rolling.mean()) / rolling.std(), ridged / ridged.max()
    return in_huge_pages(_table(rolling)), in_huge_pages(_table(ridged))
