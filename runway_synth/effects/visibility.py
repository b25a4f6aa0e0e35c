"""Decides whether fog or darkness leaves anything of a runway or an object to be seen."""

import cv2
import numpy as np

from runway_synth.jit import Array

Window = tuple[slice, slice]
DARKEST_SURFACE = 0.012  # White paint darker than this share of white is lost in black.
FAINTEST_LIGHT = 0.04  # Of white: the least that shows against mid-grey fog.
# Of 255. Blur, noise and compression leave nothing of less.
FAINTEST_EDGE_LEVELS, FAINTEST_LIGHT_LEVELS = 6, 16
THIN_AIR = 0.6  # Above this transmittance, the air can't be what hides a thing.


def stands_out(grey: Array, window: Window, mask: Array) -> bool:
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


def surface_shows(
    transmittance: float, brightness: float, grey: Array, window: Window, mask: Array
) -> bool:
    """Whether an unlit surface can be told from the air and from black.

    `transmittance` is to its nearest point; `brightness` is white paint's, as a share of white.
    """
    if transmittance < 0.05 or transmittance * brightness < DARKEST_SURFACE:
        return False
    return min(transmittance, 2 * brightness) > THIN_AIR or stands_out(grey, window, mask)


def lights_show(spots: Array, focal_px: float, white: float, grey: Array) -> bool:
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
