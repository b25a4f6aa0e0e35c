"""Between masks and polygons, exactly: a pixel is inside if its centre is."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from runway_synth.jit import Array, kernel


@kernel
def _fill(points: Array, toggles: Array, out: Array) -> None:
    height, width = out.shape
    top, bottom = height, 0
    for point in range(len(points)):
        low, high = (point - 1) % len(points), point
        if points[low, 1] > points[high, 1]:
            low, high = high, low
        x0, y0, x1, y1 = points[low, 0], points[low, 1], points[high, 0], points[high, 1]
        first, stop = (
            math.ceil(min(max(y0 - 0.5, 0.0), height)),
            math.ceil(min(max(y1 - 0.5, 0.0), height)),
        )
        top, bottom = min(top, first), max(bottom, stop)
        for row in range(first, stop):
            x = x0 + (row + 0.5 - y0) / (y1 - y0) * (x1 - x0)
            toggles[row, math.ceil(min(max(x - 0.5, 0.0), width))] ^= True
    for row in range(top, bottom):
        inside = False
        for column in range(width):
            inside ^= toggles[row, column]
            toggles[row, column] = False
            out[row, column] |= inside


def rasterise(polygons: Iterable[Array], size_wh: tuple[int, int]) -> Array:
    """The union of (n, 2) polygons, as a boolean mask."""
    width, height = size_wh
    mask, toggles = np.zeros((height, width), bool), np.zeros((height, width + 1), bool)
    for points in polygons:
        _fill(np.array(points, float, order="C"), toggles, mask)
    return mask


def pixel_count(polygon: Array, size_wh: tuple[int, int]) -> int:
    corner = np.floor(polygon.min(0)).clip(0, size_wh)
    width, height = (np.ceil(polygon.max(0)).clip(0, size_wh) - corner).astype(int)
    return int(np.count_nonzero(rasterise([polygon - corner], (width, height))))


def bridge(first: Array, second: Array) -> Array:
    """One polygon from two, joined there and back by a cut that encloses nothing."""
    near = int(np.square(first - second[0]).sum(1).argmin())
    other = int(np.square(second - first[near]).sum(1).argmin())
    return np.concatenate([first[: near + 1], second[other:], second[: other + 1], first[near:]])


def outline(mask: Array) -> list[Array]:
    """Polygons along the pixel edges of a mask, one for each piece, holes included."""
    # At twice the size, each boundary pixel lies beside just one corner of the original grid.
    doubled = cv2.resize(
        mask.astype(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST_EXACT
    )
    contours, tree = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    pieces: dict[int, Array] = {}
    for number in sorted(range(len(contours)), key=lambda n: tree[0, n, 3]):
        points = (contours[number][:, 0] + 1) // 2
        points = points[np.diff(points, axis=0, append=points[:1]).any(1)]
        parent = int(tree[0, number, 3])
        if parent < 0:
            pieces[number] = points
        else:
            pieces[parent] = bridge(pieces[parent], points)
    return [points.astype(float) for points in pieces.values()]


def simplified(points: Array, closed: bool, tolerance_px: float = 0.02) -> Array:
    """Without the points that lie on a straight line between their neighbours."""
    single = points.astype(np.float32)
    kept = cv2.approxPolyDP(single, tolerance_px, closed)[:, 0]
    return points[np.isin(single.view(np.int64), kept.view(np.int64))[:, 0]]
