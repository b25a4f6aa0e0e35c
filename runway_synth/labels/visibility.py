"""Decides whether fog or darkness leaves anything of a runway or an object to be seen."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from runway_synth.core.types import Array, Window
from runway_synth.core.vocabulary import DEBRIS, RUNWAY
from runway_synth.labels.objects import ObjectLabel, pixels_around, runway_pixels
from runway_synth.labels.relabelling import hide_labels, without_objects
from runway_synth.labels.sample import Sample

DARKEST_SURFACE = 0.012  # White paint darker than this share of white is lost in black.
FAINTEST_LIGHT = 0.04  # Of white: the least that shows against mid-grey fog.
# Of 255. Blur, noise and compression leave nothing of less.
FAINTEST_EDGE_LEVELS, FAINTEST_LIGHT_LEVELS = 6, 16
THIN_AIR = 0.6  # Above this transmittance, the air can't be what hides a thing.


def _stands_out(grey: Array, window: Window, mask: Array) -> bool:
    """Whether a picture has edges in or around the masked pixels of a window."""
    top, left = max(window[0].start - 2, 0), max(window[1].start - 2, 0)
    around = grey[top : window[0].stop + 2, left : window[1].stop + 2]
    edges = cv2.morphologyEx(
        cv2.blur(around, (2, 2)), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)
    )
    edges = edges[window[0].start - top :, window[1].start - left :][
        : mask.shape[0], : mask.shape[1]
    ]
    return bool(
        np.count_nonzero(mask & (edges >= FAINTEST_EDGE_LEVELS))
        >= min(40, 0.3 * np.count_nonzero(mask))
    )


def _surface_shows(
    transmittance: float, brightness: float, grey: Array, window: Window, mask: Array
) -> bool:
    """Whether an unlit surface can be told from the air and from black.

    `transmittance` is to its nearest point; `brightness` is white paint's, as a share of white.
    """
    if transmittance < 0.05 or transmittance * brightness < DARKEST_SURFACE:
        return False
    return min(transmittance, 2 * brightness) > THIN_AIR or _stands_out(grey, window, mask)


def _lights_show(spots: Array, focal_px: float, white: float, grey: Array) -> bool:
    """Whether any of these lights stands out in a picture. Those within two pixels merge."""
    _, firsts, groups = np.unique(
        (spots["pixel"] // 2).astype(int) @ (1, 1 << 16), return_index=True, return_inverse=True
    )
    merged_lux = np.bincount(groups, spots["lux"].max(1), len(firsts))
    bright = firsts[merged_lux * focal_px**2 / 4 > FAINTEST_LIGHT * white]
    return any(
        np.ptp(grey[max(row - 6, 0) : row + 7, max(column - 6, 0) : column + 7])
        >= FAINTEST_LIGHT_LEVELS
        for column, row in spots["pixel"][bright].astype(int)
    )


@dataclass(frozen=True)
class Seeing:
    """The air, the light and the exposure that a picture was taken under."""

    depth_m: Array
    rays: Array
    extinction_per_m: float
    visibility_m: float
    brightness: float  # Of white paint, as a share of white.
    white: float
    grey: Array  # The picture, before anything on the glass or in the sensor.
    focal_px: float
    runway_spots: Mapping[int, Array]  # The lights of each entry of `runways`.

    def shows(self, label: ObjectLabel) -> bool:
        window, pixels = pixels_around(label)
        pixels = pixels if pixels.any() else ~pixels
        middle = [(span.start + span.stop) // 2 for span in window]
        nearest_m = float(self.depth_m[window].min(where=pixels, initial=np.inf))
        kept = math.exp(-self.extinction_per_m * nearest_m * math.hypot(*self.rays[:, *middle]))
        if _surface_shows(kept, self.brightness, self.grey, window, pixels):
            return True
        spots = self.runway_spots.get(label.runway or 0) if label.category == RUNWAY else None
        return spots is not None and _lights_show(spots, self.focal_px, self.white, self.grey)


def fade(sample: Sample, seeing: Seeing) -> Sample:
    """The sample without the labels of what fog or darkness hides."""
    lost = [label for label in sample.objects or () if not seeing.shows(label)]
    left = without_objects(sample, lost)
    anchored = any(label.category == RUNWAY for label in left.objects or ())
    if anchored and not any(o.category == RUNWAY or o.category >= DEBRIS for o in lost):
        return left
    where = runway_pixels(lost, sample.size_wh) & ~runway_pixels(left.objects or (), sample.size_wh)
    for label in (label for label in lost if label.category >= DEBRIS):
        window, pixels = pixels_around(label)
        where[window] |= pixels
    # With no runway to anchor them, pavements that the air hides aren't labelled either.
    return hide_labels(left, where if anchored else where | (seeing.depth_m > seeing.visibility_m))
