"""Between masks and polygons, exactly: a pixel is inside if its centre is."""

import math
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco_mask

from runway_synth.core.kernels import helper, kernel
from runway_synth.core.types import Array


@helper
def clip_to_plane(
    source: Array, count: int, target: Array, plane: tuple[float, float, float, float]
) -> int:
    """Keep the part of a polygon where plane . (x, y, z, 1) >= 0."""
    kept, last = 0, count - 1
    before = (
        plane[0] * source[last, 0]
        + plane[1] * source[last, 1]
        + plane[2] * source[last, 2]
        + plane[3]
    )
    for point in range(count):
        after = (
            plane[0] * source[point, 0]
            + plane[1] * source[point, 1]
            + plane[2] * source[point, 2]
            + plane[3]
        )
        if (before < 0) != (after < 0):
            for axis in range(3):
                step = source[point, axis] - source[last, axis]
                target[kept, axis] = source[last, axis] + step * before / (before - after)
            kept += 1
        if after >= 0:
            for axis in range(3):
                target[kept, axis] = source[point, axis]
            kept += 1
        before, last = after, point
    return kept


@kernel
def _clip(points: Array, count: int, spare: Array, width: float, height: float) -> int:
    sides = (
        (1.0, 0.0, 0.0, 0.0),
        (-1.0, 0.0, 0.0, width),
        (0.0, 1.0, 0.0, 0.0),
        (0.0, -1.0, 0.0, height),
    )
    for side in sides:
        count = clip_to_plane(points, count, spare, side) if count else 0
        points, spare = spare, points
    return count


def clipped(polygons: Iterable[Array], size_wh: tuple[int, int]) -> list[Array]:
    """The parts of polygons inside an image, without those that have no area there."""
    parts = []
    for polygon in polygons:
        if polygon.min() < 0 or (polygon > size_wh).any():
            points, spare = np.zeros((2, 6 * len(polygon) + 8, 3))
            points[: len(polygon), :2] = polygon
            count = _clip(points, len(polygon), spare, float(size_wh[0]), float(size_wh[1]))
            polygon = points[:count, :2].clip(0, size_wh)
        if len(polygon) >= 3 and area(polygon) > 1e-6:
            parts.append(polygon)
    return parts


def pieces_inside(line: Array, size_wh: tuple[int, int]) -> list[Array]:
    """The stretches of a polyline that lie in an image. A point of NaN breaks it."""
    starts, steps = line[:-1], np.diff(line, axis=0)
    steps[steps == 0] = 1e-12
    crossings = np.stack([-starts / steps, (size_wh - starts) / steps])
    enter = crossings.min(0).max(1).clip(min=0)
    leave = crossings.max(0).min(1).clip(max=1)
    inside = np.flatnonzero(enter < leave)
    breaks = np.flatnonzero((np.diff(inside) > 1) | (leave[inside[:-1]] < 1)) + 1
    firsts, lasts = (starts + steps * share[:, None] for share in (enter, leave))
    runs = np.split(inside, breaks)
    return [np.vstack([firsts[run[0]], lasts[run]]).clip(0, size_wh) for run in runs if len(run)]


def area(polygon: Array) -> float:
    return cv2.contourArea(polygon.astype(np.float32))


def box_corners(bbox: tuple[float, ...]) -> Array:
    left, top, width, height = bbox
    return np.array([(0, height), (width, height), (width, 0), (0, 0)], float) + (left, top)


def bounding_box(points: Array) -> tuple[float, ...]:
    least = points.min(0)
    return *least.tolist(), *(points.max(0) - least).tolist()


def transformed(points: Array, affine: Array) -> Array:
    """(n, 2) points under a 2x3 or 3x3 affine matrix."""
    return points @ affine[:2, :2].T + affine[:2, 2]


@kernel
def _fill(points: Array, toggles: Array, out: Array) -> None:
    height, width = out.shape
    top, bottom = height, 0
    for point in range(len(points)):
        low, high = (point - 1) % len(points), point
        if points[low, 1] > points[high, 1]:
            low, high = high, low
        x0, y0, x1, y1 = points[low, 0], points[low, 1], points[high, 0], points[high, 1]
        first = math.ceil(min(max(y0 - 0.5, 0.0), height))
        stop = math.ceil(min(max(y1 - 0.5, 0.0), height))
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
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    if not width:
        return []
    # At twice the size, each boundary pixel lies beside just one corner of the original grid.
    window = mask[top : top + height, left : left + width].view(np.uint8)
    doubled = cv2.resize(window, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours, tree = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    pieces: dict[int, Array] = {}
    for number in sorted(range(len(contours)), key=lambda n: tree[0, n, 3]):
        points = (contours[number][:, 0] + 1) // 2
        words = points.view(np.int64)[:, 0]  # One for each point, so that they compare quickly.
        points = points[words != np.concatenate([words[1:], words[:1]])]
        parent = int(tree[0, number, 3])
        if parent < 0:
            pieces[number] = points
        else:
            pieces[parent] = bridge(pieces[parent], points)
    return [points + np.array([left, top], float) for points in pieces.values()]


def simplified(points: Array, closed: bool, tolerance_px: float = 0.02) -> Array:
    """Without the points that lie on a straight line between their neighbours."""
    single = points.astype(np.float32)
    kept = cv2.approxPolyDP(single, tolerance_px, closed)[:, 0]
    return points[(single.view(np.int64) == kept.view(np.int64).T).any(1)]


def box_overlaps(first: Array, second: Array) -> Array:
    """Intersection over union, for every pair from two sets of (n, 4) boxes."""
    if not (len(first) and len(second)):
        return np.zeros((len(first), len(second)))
    return np.asarray(coco_mask.iou(first.astype(float), second.astype(float), [0] * len(second)))


def run_along(path_m: Array) -> Array:
    """The distance along a path to each of its points."""
    return np.concatenate([[0], np.hypot(*np.diff(path_m, axis=0).T).cumsum()])


def resampled(path_m: Array, measures: Any, wanted: Any) -> Array:
    """The places on a path where a measure, given for its points, has the wanted values."""
    return np.stack([np.interp(wanted, measures, line) for line in path_m.T], axis=1)


def subdivided(path_m: Array, step_m: float) -> Array:
    """The same path, with no step longer than this."""
    counts = (np.hypot(*np.diff(path_m, axis=0).T) / step_m).astype(int) + 1
    places = np.r_[0, np.repeat(1 / counts, counts).cumsum()]
    return resampled(path_m, range(len(path_m)), places)


def spaced(path_m: Array, step_m: float) -> Array:
    """Points along a path, about a step apart."""
    run_m = run_along(path_m)
    stations_m = np.linspace(0, run_m[-1], int(run_m[-1] / step_m) + 2)
    return resampled(path_m, run_m, stations_m)
