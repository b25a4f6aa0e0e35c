"""Brings high-dynamic-range video, which phones now record by default, to sRGB.

The curves are those of ITU-R BT.2100, and diffuse white is where BT.2408 puts it.
"""

from functools import cache

import cv2
import numpy as np

from runway_synth.core.types import Array

PQ, HLG = 16, 18  # FFmpeg's numbers for the transfer functions.
BT2020 = 9  # And for the primaries.
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_KNEE = 0.8  # Of white. What is brighter is squeezed into the rest, so that skies keep their hue.


@cache
def _light(transfer: int) -> Array:
    """For each 16-bit code, its light as a share of diffuse white."""
    codes = np.linspace(0, 1, 1 << 16)
    if transfer == HLG:
        light = np.where(
            codes <= 0.5,
            codes**2 / 3,
            (np.exp((codes - 0.55991073) / 0.17883277) + 0.28466892) / 12,
        )
        return np.asarray(light / np.interp(0.75, codes, light), np.float32)
    power = codes ** (1 / 78.84375)
    nits = 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (
        1 / 0.1593017578125
    )
    return np.asarray(nits / 203, np.float32)


def to_srgb(codes: Array, transfer: int, primaries: int) -> Array:
    """(h, w, 3) 16-bit RGB codes as bytes."""
    light = _light(transfer)[codes]
    if primaries == BT2020:
        light = cv2.transform(light, _BT2020_TO_BT709).clip(min=0)
    peak = light.max(2, keepdims=True).clip(min=_KNEE)
    light *= (_KNEE + (1 - _KNEE) * np.tanh((peak - _KNEE) / (1 - _KNEE))) / peak
    levels = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return cv2.convertScaleAbs(levels, alpha=255)
