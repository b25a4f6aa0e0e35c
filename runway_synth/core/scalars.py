"""Arithmetic on single numbers and colours, for use in kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from runway_synth.core.kernels import inline
from runway_synth.core.types import Array, Rgb

# Numba widens arithmetic to 64 bits. Casting back doubles the lanes of a vectorised loop.
f32: Callable[[Any], Any] = np.float32
i16: Callable[[Any], Any] = np.int16
i32: Callable[[Any], Any] = np.int32
i64: Callable[[Any], Any] = np.int64
u16: Callable[[Any], Any] = np.uint16
u32: Callable[[Any], Any] = np.uint32


@inline
def saturate(value: float) -> float:
    return min(max(f32(value), f32(0)), f32(1))


@inline
def smooth(value: float) -> float:
    """Ease from 0 to 1 as the value goes from 0 to 1."""
    share = saturate(value)
    return share * share * (f32(3) - f32(2) * share)


@inline
def mix(start: float, end: float, share: float) -> float:
    return start + (end - start) * share


@inline
def mix_rgb(start: Rgb, end: Rgb, share: float) -> Rgb:
    return mix(start[0], end[0], share), mix(start[1], end[1], share), mix(start[2], end[2], share)


@inline
def scale_rgb(colour: Rgb, gain: float) -> Rgb:
    return colour[0] * gain, colour[1] * gain, colour[2] * gain


@inline
def add_rgb(first: Rgb, second: Rgb) -> Rgb:
    return first[0] + second[0], first[1] + second[1], first[2] + second[2]


@inline
def tint_rgb(first: Rgb, second: Rgb) -> Rgb:
    return first[0] * second[0], first[1] * second[1], first[2] * second[2]


@inline
def put(target: Array, values: tuple[float, float, float]) -> None:
    target[0], target[1], target[2] = values


@inline
def decay(exponent: float) -> float:
    """exp(-exponent) to 0.2% up to 4. Unlike libm's exp, it vectorises."""
    step = min(f32(exponent), f32(30)) * f32(1 / 128)
    result = f32(1) - step * (f32(1) - f32(0.5) * step)
    for _ in range(7):
        result *= result
    return result


def rgb(values: Any) -> Rgb:
    """A colour in the one type that kernels are compiled for."""
    return f32(values[0]), f32(values[1]), f32(values[2])


@inline
def index(value: float) -> int:
    """Spares the check for negative indices, which stops loops from vectorising."""
    return np.uint64(value)  # type: ignore[return-value]


@inline
def rows_around(row: int, rows_per_px: float, rows: int) -> tuple[int, int, float]:
    """The two rows of a coarse plane that a picture's row lies between, and the second's weight."""
    place = min(max((row + 0.5) * rows_per_px - 0.5, 0.0), rows - 1.0)
    return int(place), min(int(place) + 1, rows - 1), f32(place % 1)
