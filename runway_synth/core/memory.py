"""Ways of getting memory that spare the system work."""

import math
from functools import cache
from typing import Any

import numpy as np

from runway_synth.core.types import Array

_HUGE_PAGE_BYTES = 2 << 20
# The largest block by which glibc's malloc adjusts its thresholds.
_LARGEST_BLOCK_BYTES = (32 << 20) - (64 << 10)


@cache
def keep_freed_memory() -> None:
    """Once it has freed a block this large, malloc keeps twice as much for the next request.

    Otherwise it hands each picture's arrays back, and page faults take a tenth of a row's time.
    See "dynamic mmap threshold" in mallopt(3). Other allocators are not affected.
    """
    np.empty(_LARGEST_BLOCK_BYTES, np.uint8)


def zeros_in_huge_pages(shape: tuple[int, ...], dtype: Any) -> Array:
    """Quicker to use at random, where the system grants such pages."""
    # NumPy asks for them from 4 MB up, and they start at multiples of their size.
    size_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size_bytes + 2 * _HUGE_PAGE_BYTES, np.uint8)
    return room[-room.ctypes.data % _HUGE_PAGE_BYTES :][:size_bytes].view(dtype).reshape(shape)


def in_huge_pages(table: Array) -> Array:
    copy = zeros_in_huge_pages(table.shape, table.dtype)
    copy[:] = table
    return copy
