"""Square maps of real land, centred on the airport, in the form that kernels take."""

from typing import NamedTuple

import numpy as np

from runway_synth.core.kernels import helper, inline
from runway_synth.core.scalars import mix
from runway_synth.core.types import Array

HEIGHT, SEASHORE = range(2)  # The planes of measured land.
CLEARANCE, WATERSIDE, WOODS, TOWNS = range(4)  # Those of mapped land.


class Grid(NamedTuple):
    planes: Array  # (planes, rows northward, columns eastward)
    cells_per_m: float  # Zero where there is no map.

    @classmethod
    def of(cls, cell_m: float, *planes: Array) -> "Grid":
        return cls(np.array(planes, np.float32, order="C"), 1 / cell_m)


NO_GRID = Grid(np.zeros((1, 3, 3), np.float32), 0.0)


@inline
def _cell(grid: Grid, metres: float, margin: float) -> float:
    last = grid.planes.shape[1] - 1
    return min(max(metres * grid.cells_per_m + last / 2, margin), last - margin - 1e-6)


@helper
def value_in(grid: Grid, plane: int, x: float, y: float) -> float:
    """Beyond the map, the value at its edge."""
    u, v, cells = _cell(grid, x, 0.0), _cell(grid, y, 0.0), grid.planes
    left, low = int(u), int(v)
    south = mix(cells[plane, low, left], cells[plane, low, left + 1], u - left)
    north = mix(cells[plane, low + 1, left], cells[plane, low + 1, left + 1], u - left)
    return float(mix(south, north, v - low))


@helper
def spline_in(grid: Grid, x: float, y: float) -> float:
    """The first plane as a quadratic spline's coefficients, so that its slope never jumps."""
    u, v, total = _cell(grid, x, 0.5), _cell(grid, y, 0.5), 0.0
    column, row = int(u + 0.5), int(v + 0.5)
    a, b = u - column, v - row
    across = 0.5 * (0.5 - a) ** 2, 0.75 - a * a, 0.5 * (0.5 + a) ** 2
    along = 0.5 * (0.5 - b) ** 2, 0.75 - b * b, 0.5 * (0.5 + b) ** 2
    for j in range(3):
        for i in range(3):
            total += along[j] * across[i] * grid.planes[0, row + j - 1, column + i - 1]
    return total
