"""The planes that the passes of one picture share."""

import math
import threading
from typing import Any, NamedTuple

import numpy as np

from runway_synth.core.types import Array

SKY_M = 1e7  # The depth of sky; kernels are compiled on the promise of finite numbers.
SUNLIT, SHORE, ROCK, WOOD = range(4)
RED, GREEN, BLUE, COVERAGE = range(4)
PAVED = DEPTH = 4  # The last plane of Frame.cover, and of Canvas.layer.
BYTES_PER_PIXEL = 124  # Of all planes together, with some to spare.


class Frame(NamedTuple):
    masked: Array  # Pixels that something in front of the lens will cover, so need no shading.
    rays: Array  # (3, h, w); see Camera.rays.
    depth_m: Array  # Of the terrain.
    opacity: Array  # The share of each pixel that isn't sky.
    ground_span: Array  # (h, 2): the columns of each row that hold terrain.
    land: Array  # (4, h, w): SUNLIT, SHORE, ROCK and WOOD.
    cover: Array  # (5, h, w): premultiplied albedo of patches, their opacity, and the paved share.
    lamplight: Array  # (3, h, w): light that lamps throw on the ground.
    radiance: Array  # (3, h, w), premultiplied by `opacity` until the sky is added.
    solid_depth_m: Array  # Where a solid or tree fills most of the pixel; SKY_M elsewhere.
    haze_depth_m: Array  # The mean depth of what is in the pixel; after haze, its transmittance.
    surface: Array
    marking: Array
    instance: Array
    runway_bits: Array  # Bit n is set on runway n, so crossing runways both own their crossing.


class Canvas(NamedTuple):
    """Scratch space for drawing. Whoever fills `layer` also clears it."""

    edges: Array  # (h, w + 2): signed areas, whose running sum along a row is coverage.
    edge_span: Array
    edge_origin: Array  # The pixel that the first of `edges` stands for.
    shares: Array  # (w): the coverage of the row that was last summed.
    layer: Array  # (5, h, w): sums of colour, coverage and depth.
    layer_span: Array
    owners: Array  # The instance of the labelled solid that fills most of a pixel.
    open_bits: Array  # (h, w / 64): a set bit is a pixel that solids have not filled yet.
    points: Array  # (3, n, 3): a polygon, its clipped copy, and its pixels.


_kept = threading.local()


def _allocate(width: int, height: int) -> tuple[Frame, Canvas]:
    # NumPy asks for huge pages only for a large array, so all the planes share one.
    arena, used = np.zeros(BYTES_PER_PIXEL * (height + 1) * (width + 64), np.uint8), 0

    def take(*shape: int, dtype: Any = np.float32) -> Array:
        nonlocal used
        start = used + -(arena.ctypes.data + used) % 64
        used = start + math.prod(shape) * np.dtype(dtype).itemsize
        return arena[start:used].view(dtype).reshape(shape)

    def planes(*count: int, dtype: Any = np.float32) -> Array:
        return take(*count, height, width, dtype=dtype)

    def staggered(count: int) -> Array:
        """With a spare row, or planes of common sizes would all compete for the same cache sets."""
        return take(count, height + 1, width)

    def spans() -> Array:
        return np.tile(np.array([width, 0]), (height, 1))

    return Frame(
        masked=planes(dtype=bool),
        rays=planes(3),
        depth_m=planes(),
        opacity=planes(),
        ground_span=spans(),
        land=staggered(4),
        cover=staggered(5),
        lamplight=planes(3),
        radiance=planes(3),
        solid_depth_m=planes(),
        haze_depth_m=planes(),
        surface=planes(dtype=np.uint8),
        marking=planes(dtype=np.uint8),
        instance=planes(dtype=np.uint16),
        runway_bits=planes(dtype=np.uint16),
    ), Canvas(
        edges=take(height, width + 2),
        edge_span=spans(),
        edge_origin=np.zeros(2, np.int64),
        shares=np.zeros(width, np.float32),
        layer=staggered(5),
        layer_span=spans(),
        owners=planes(dtype=np.uint16),
        open_bits=np.zeros((height, width // 64 + 1), np.int64),
        points=np.zeros((3, 4096, 3)),
    )


def borrow(size_wh: tuple[int, int], masked: Array | None) -> tuple[Frame, Canvas]:
    """This thread's planes, valid until its next picture. Fresh ones cost more than the drawing."""
    if getattr(_kept, "size_wh", None) != size_wh:
        _kept.planes, _kept.size_wh = _allocate(*size_wh), size_wh
    frame, canvas = _kept.planes
    for plane in (frame.surface, frame.marking, frame.instance, frame.runway_bits):
        plane.fill(0)
    frame.masked[:] = False if masked is None else masked
    frame.solid_depth_m.fill(SKY_M)
    return frame, canvas


def discard() -> None:
    """Drop planes that an interrupted picture may have left half drawn."""
    _kept.size_wh = None
