"""Numba settings shared by every kernel, and the scalar helpers that kernels use."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs

Array = np.ndarray[Any, Any]
Rgb = tuple[float, float, float]
Vector = tuple[float, float, float]
Record = Any  # One row of a structured array, whose fields kernels read as attributes.
Function = TypeVar("Function", bound=Callable[..., Any])

# Numba widens arithmetic to 64 bits. Casting back doubles the lanes of a vectorised loop.
f32: Callable[[Any], Any] = np.float32
i32: Callable[[Any], Any] = np.int32
u32: Callable[[Any], Any] = np.uint32

_PACKAGE = Path(__file__).parent
_NEVER_COMPILED = ("runway_synth.recipe", "runway_synth.schema", "runway_synth.seeding")
# Kernels never allocate, so reference counting (_nrt) would only slow their calls down.
# A C wrapper, which nothing here calls, would compile each function a second time.
_OPTIONS: dict[str, Any] = {
    "fastmath": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


@cache
def _source_digest(module: str) -> str:
    """Hash a module together with every module of this package that it imports."""
    path = _PACKAGE.joinpath(*module.split(".")[1:])
    if path.is_dir():
        return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(path.glob("*.py"))))).hexdigest()
    source = path.with_suffix(".py").read_bytes()
    imported = re.findall(rb"^from (runway_synth\.[\w.]+) import", source, re.MULTILINE)
    names = (name.decode() for name in imported)
    digests = "".join(
        _source_digest(name) for name in names if not name.startswith(_NEVER_COMPILED)
    )
    return hashlib.sha256(source + digests.encode()).hexdigest()[:16]


@cache
def _is_writable(folder: str) -> bool:
    with suppress(OSError):
        Path(folder).mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache the machine code for the user.

    Numba notices edits to a kernel's own file only, so the cache folder is named after
    everything that the kernel can inline.
    """
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("runway-synth")
    if not _is_writable(root):  # Numba's own choice of folder could serve stale code.
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, f"{root}/{_source_digest(function.__module__)}"
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = previous


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    # Left unsaid, forceinline would be inherited from an `inline` caller.
    return cast(Function, numba.extending.register_jitable(forceinline=False, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper that is merged into its callers, so that their loops can vectorise."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function))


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
