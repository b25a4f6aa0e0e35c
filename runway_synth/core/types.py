"""Type aliases that every folder shares."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Rgb = tuple[float, float, float]
Vector = tuple[float, float, float]
Record = Any  # One row of a structured array, whose fields kernels read as attributes.

Row = dict[str, Any]

Size = tuple[int, int]  # Width and height in pixels.
Window = tuple[slice, slice]
