"""The pictures that hold a ControlNet to a template's layout."""

from collections.abc import Callable

import cv2
import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import AIRCRAFT, RUNWAY
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.objects import pixels_of
from runway_synth.labels.sample import Sample

CANNY_LEVELS = (60, 150)
DEPTH_STEP = 1.25  # Neighbours whose depths differ by this factor lie on different things.
# ADE20K's colours, which segmentation ControlNets were trained on.
GRASS, RUNWAY_GREEN, ROAD = (4, 250, 7), (153, 255, 0), (140, 140, 140)
SKY, AEROPLANE = (6, 230, 230), (0, 255, 82)


def _borders(differ: Callable[[Array, Array], Array], plane: Array) -> Array:
    borders = np.zeros(plane.shape, bool)
    borders[1:] = differ(plane[1:], plane[:-1])
    borders[:, 1:] |= differ(plane[:, 1:], plane[:, :-1])
    return borders


def _outlines(sample: Sample) -> Array:
    lines = np.zeros(sample.size_wh[::-1], bool)
    for label in sample.objects or ():
        if label.category == RUNWAY:
            lines |= _borders(np.not_equal, pixels_of(label, sample.size_wh))
    return lines


def _white_on_black(lines: Array) -> Array:
    return cv2.cvtColor(lines.view(np.uint8) * 255, cv2.COLOR_GRAY2RGB)


def _depth_m(sample: Sample) -> Array:
    """Without the infinities of the sky, or the gaps of an exposed border."""
    if sample.depth_m is None:
        raise RunwaySynthError(
            f"row {sample.id} has no depth, so diffusion.control can only be canny or segmentation"
        )
    return np.nan_to_num(sample.depth_m, nan=1e7, posinf=1e7)


def _canny(sample: Sample) -> Array:
    edges = cv2.Canny(cv2.GaussianBlur(sample.image, (3, 3), 0), *CANNY_LEVELS) > 0
    return _white_on_black(edges | _outlines(sample))


def _edges(sample: Sample) -> Array:
    depth_m = _depth_m(sample)
    lines = _borders(lambda a, b: np.maximum(a, b) > DEPTH_STEP * np.minimum(a, b), depth_m)
    if sample.mask is not None:
        lines &= sample.mask == 0  # Far pavement recedes that fast from one row to the next.
    for ids in (sample.mask, sample.marking_mask):
        lines |= False if ids is None else _borders(np.not_equal, ids)
    return _white_on_black(lines | _outlines(sample))


def _depth(sample: Sample) -> Array:
    """Inverse depth with the nearest things white, as MiDaS gives it."""
    nearness = 1 / _depth_m(sample)
    levels = (nearness * 255 / np.percentile(nearness, 99)).clip(0, 255).astype(np.uint8)
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB)


def _segmentation(sample: Sample) -> Array:
    colours = np.full((*sample.size_wh[::-1], 3), GRASS, np.uint8)
    if sample.depth_m is not None:
        colours[np.isinf(sample.depth_m)] = SKY
    if sample.mask is not None:
        colours[sample.mask != 0] = ROAD
    for label in sample.objects or ():
        if colour := {RUNWAY: RUNWAY_GREEN, AIRCRAFT: AEROPLANE}.get(label.category):
            colours[pixels_of(label, sample.size_wh)] = colour
    return colours


CONTROL_MAPS = {"canny": _canny, "edges": _edges, "depth": _depth, "segmentation": _segmentation}
