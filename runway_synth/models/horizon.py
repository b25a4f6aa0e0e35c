"""Finds the horizon in a picture taken from on or near the ground."""

import cv2
import numpy as np

from runway_synth.core.types import Array

WIDTH_PX, BAND_PX = 160, 3
SLOPES = np.linspace(-0.06, 0.06, 7)
# The frame's sides are often cockpit.
MIDDLE = np.s_[WIDTH_PX // 4 : WIDTH_PX - WIDTH_PX // 8]
# A white cowling ends in a stronger step than the sky does, but lies below it.
STRONG_ENOUGH = 0.35


def _steps(blue: Array, slope: float) -> Array:
    """For each row, how far the light drops there below all that is above, along a slope."""
    rows = len(blue)
    level = np.array([[1, 0, 0], [-slope, 1, slope * WIDTH_PX / 2]])
    levelled = cv2.warpAffine(blue, level, (WIDTH_PX, rows), borderMode=cv2.BORDER_REPLICATE)
    bands = cv2.blur(levelled[:, MIDDLE], (1, BAND_PX))
    above, below = (bands[(np.arange(rows) + shift).clip(0, rows - 1)] for shift in (-3, 2))
    lower = cv2.blur(levelled[:, MIDDLE], (1, 4 * BAND_PX), anchor=(0, 0))
    sky = cv2.blur(levelled[:, MIDDLE], (1, 5 * BAND_PX), anchor=(0, 5 * BAND_PX - 1))
    return np.asarray(np.minimum(np.median(above - below, axis=1), np.median(sky - lower, axis=1)))


def find_horizon(image: Array) -> Array:
    """Its ends at the left and right of the frame. Hills and woods raise it a little."""
    height, width, _ = image.shape
    rows = max(WIDTH_PX * height // width, 4 * BAND_PX)
    # Even a grey sky has more blue than grass, soil or pavement.
    blue = cv2.resize(image, (WIDTH_PX, rows), interpolation=cv2.INTER_AREA)[..., 2].astype(
        np.float32
    )
    steps = np.array([_steps(blue, slope) * (1 - abs(slope)) for slope in SLOPES])
    best = steps.max(0)
    first = int(np.argmax(best >= min(STRONG_ENOUGH * best.max(), best.max())))
    row = first + int(best[first : first + 3 * BAND_PX].argmax())
    rise = SLOPES[steps[:, row].argmax()] * WIDTH_PX / 2
    return np.array([(0, row - rise), (WIDTH_PX, row + rise)]) * (width / WIDTH_PX, height / rows)
