"""COCO's run-length masks. pycocotools trusts them, and hangs or crashes on a damaged one."""

from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from runway_synth.core.kernels import kernel
from runway_synth.core.scalars import i64
from runway_synth.core.types import Array, Row, Size
from runway_synth.geometry.polygons import rasterise


@kernel
def _pixels_in(codes: Array) -> int:
    """The sum of packed runs, or -1. Each is signed, in groups of five bits, and from the fourth
    on it is the change from the run two before."""
    total = count = run = shift = last = before_last = 0
    for code in codes:
        bits = i64(code) - 48
        if not 0 <= bits < 64 or shift > 30:
            return -1
        run, shift = run | (bits & 31) << shift, shift + 5
        if not bits & 32:
            run += (before_last if count > 2 else 0) - ((bits >> 4) << shift)
            if run < 0:
                return -1
            total, count, before_last, last, run, shift = total + run, count + 1, last, run, 0, 0
    return -1 if shift else total


def checked_rle(counts: Any, size_wh: Size) -> Row:
    """From a list of runs, or their packed text."""
    width, height = size_wh
    rle = {"size": [height, width], "counts": counts}
    if isinstance(counts, str):
        if _pixels_in(np.frombuffer(counts.encode(), np.uint8)) == width * height:
            return rle
    elif sum(counts) == width * height and all(run >= 0 and run % 1 == 0 for run in counts):
        return dict(coco_mask.frPyObjects(rle, height, width))
    raise ValueError("the runs of a mask don't add up to its size")


def rle_of(polygons: list[Array], size_wh: Size) -> Row:
    """The mask that `rasterise` gives, drawn only where the polygons lie."""
    (width, height), points = size_wh, np.concatenate(polygons)
    corner = np.floor(points.min(0)).clip(0, size_wh).astype(int)
    window_wh = np.ceil(points.max(0)).clip(0, size_wh).astype(int) - corner
    window = rasterise([polygon - corner for polygon in polygons], tuple(window_wh))
    columns, rows = np.nonzero(np.diff(window.T, prepend=False, append=False))
    changes, times = np.unique_counts((columns + corner[0]) * height + rows + corner[1])
    # A run that goes on in the next column stays one, as pycocotools misreads empty runs.
    changes = np.sort(changes[(times == 1) & (changes < width * height)])
    runs = np.diff(changes, prepend=0, append=width * height)
    return dict(coco_mask.frPyObjects({"size": [height, width], "counts": runs}, height, width))
