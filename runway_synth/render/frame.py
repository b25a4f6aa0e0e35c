"""The planes that the passes of one picture share.

A picture is drawn in bands of rows, so that all that its passes hand on stays in the cache.
"""

import threading
from typing import NamedTuple

import numpy as np

from runway_synth.core.memory import zeros_in_huge_pages
from runway_synth.core.types import Array, Size

SKY_M = 1e7  # The depth of sky; kernels are compiled on the promise of finite numbers.
SUNLIT, SHORE, ROCK, WOOD = range(4)
RED, GREEN, BLUE, COVERAGE = range(4)
PAVED = DEPTH = 4  # The last plane of Band.cover, and of Canvas.layer.
BAND_PIXELS = 62_000
MOST_CORNERS = 4096  # Of a polygon, once the lens has bent its edges.


class Frame(NamedTuple):
    """What is kept of the whole picture."""

    masked: Array  # Pixels that something in front of the lens will cover, so need no shading.
    radiance: Array  # (3, h, w), premultiplied by `opacity` until the sky is added.
    depth_m: Array  # Of the terrain. This and the next are kept only if depth is wanted.
    opacity: Array  # The share of each pixel that isn't sky.
    solid_depth_m: Array  # Where a solid or tree fills most of the pixel; SKY_M elsewhere.
    haze_depth_m: Array  # The mean depth of what is in the pixel; after haze, its transmittance.
    surface: Array
    marking: Array
    instance: Array
    runway_bits: Array  # Bit n is set on runway n, so crossing runways both own their crossing.


class Band(NamedTuple):
    """Some rows of a frame's planes, and the planes that are needed only while they are drawn."""

    top: int
    masked: Array
    radiance: Array  # The whole frame's, so its rows count from the frame's top.
    depth_m: Array
    opacity: Array
    solid_depth_m: Array
    haze_depth_m: Array
    surface: Array
    marking: Array
    instance: Array
    runway_bits: Array
    rays: Array  # (3, rows, w); see Camera.rays.
    ground_span: Array  # (rows, 2): the columns of each row that hold terrain.
    land: Array  # (4, rows, w): SUNLIT, SHORE, ROCK and WOOD.
    cover: Array  # (5, rows, w): premultiplied albedo of patches, their opacity, the paved share.
    lamplight: Array  # (3, rows, w): light that lamps throw on the ground.


class Canvas(NamedTuple):
    """Scratch space for drawing a band. Whoever fills `layer` also clears it."""

    edges: Array  # (rows, w + 3): summed twice along a row, these give coverage.
    edge_span: Array
    shares: Array  # (w): the coverage of the row that was last summed.
    layer: Array  # (5, rows, w): sums of colour, coverage and depth.
    layer_span: Array
    owners: Array  # The instance of the labelled solid that fills most of a pixel.
    open_bits: Array  # (rows, w / 64): a set bit is a pixel that solids have not filled yet.


_kept = threading.local()


def _allocate(size_wh: Size, with_depth: bool) -> tuple[Frame, list[Band], Canvas]:
    width, height = size_wh
    rows = min(max(BAND_PIXELS // width, 24), height)
    # With a spare row, or planes of common sizes would all compete for the same cache sets.
    scratch = zeros_in_huge_pages((22, rows + 1, width), np.float32)
    rays, land, cover, lamplight, layer, depths = np.split(scratch, (3, 7, 12, 15, 20))
    whole = zeros_in_huge_pages((5 + 2 * with_depth, height, width), np.float32)
    depth_m, opacity = whole[5:] if with_depth else depths
    frame = Frame(
        np.zeros((height, width), bool),
        whole[:3],
        depth_m,
        opacity,
        *whole[3:5],
        *np.zeros((2, height, width), np.uint8),
        *np.zeros((2, height, width), np.uint16),
    )
    spans = np.tile(np.array([width, 0]), (3, rows, 1))
    bands = []
    for top in range(0, height, rows):
        count = min(rows, height - top)
        planes = {name: plane[top : top + count] for name, plane in frame._asdict().items()}
        planes["radiance"] = frame.radiance
        if not with_depth:
            planes |= {"depth_m": depth_m[:count], "opacity": opacity[:count]}
        own = {"rays": rays, "land": land, "cover": cover, "lamplight": lamplight}
        bands.append(Band(top, **planes, **own, ground_span=spans[0, :count]))
    canvas = Canvas(
        edges=np.zeros((rows, width + 3)),
        edge_span=spans[1],
        shares=np.zeros(width, np.float32),
        layer=layer,
        layer_span=spans[2],
        owners=np.zeros((rows, width), np.uint16),
        open_bits=np.zeros((rows, width // 64 + 1), np.int64),
    )
    return frame, bands, canvas


def borrow(size_wh: Size, with_depth: bool) -> tuple[Frame, list[Band], Canvas]:
    """This thread's planes, valid until its next picture. Fresh ones cost more than the drawing."""
    if getattr(_kept, "key", None) != (size_wh, with_depth):
        _kept.planes, _kept.key = _allocate(size_wh, with_depth), (size_wh, with_depth)
    frame, bands, canvas = _kept.planes
    return frame, bands, canvas


def discard() -> None:
    """Drop planes that an interrupted picture may have left half drawn."""
    _kept.key = None
