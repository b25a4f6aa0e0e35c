"""Anti-aliased drawing on a premultiplied RGBA sheet, in units of the frame's width."""

from typing import Any

import cv2
import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.scalars import f32, i32
from runway_synth.core.types import Array

_SHIFT = 4  # OpenCV takes coordinates in sixteenths of a pixel.


class Sketch:
    def __init__(self, size_wh: tuple[int, int], daylight: float) -> None:
        self.pixels = np.zeros((size_wh[1], size_wh[0], 4), np.uint8)
        self.aspect = size_wh[1] / size_wh[0]
        self.daylight = daylight  # 1 by day, near 0 at night.
        self._width_px = size_wh[0]

    def _fixed(self, points: Any) -> Array:
        return (np.asarray(points) * (self._width_px << _SHIFT)).astype(np.int32)

    @staticmethod
    def _ink(colour: Any) -> tuple[float, ...]:
        return float(colour[0]), float(colour[1]), float(colour[2]), 255.0

    def polygon(self, points: Any, colour: Any, smooth: bool = True) -> None:
        edges = cv2.LINE_AA if smooth else cv2.LINE_8
        cv2.fillPoly(self.pixels, [self._fixed(points)], self._ink(colour), edges, _SHIFT)

    def box(self, corner: Any, size: Any, colour: Any) -> None:
        (left, top), scale = corner, self._width_px
        area = (
            round(left * scale),
            round(top * scale),
            round(size[0] * scale) or 1,
            round(size[1] * scale) or 1,
        )
        cv2.rectangle(self.pixels, area, self._ink(colour), -1)

    def line(self, points: Any, width: float, colour: Any) -> None:
        width_px = max(1, round(width * self._width_px))
        cv2.polylines(
            self.pixels,
            [self._fixed(points)],
            False,
            self._ink(colour),
            width_px,
            cv2.LINE_AA,
            _SHIFT,
        )

    def disc(self, centre: Any, radius: float, colour: Any) -> None:
        scale = self._width_px << _SHIFT
        place = int(centre[0] * scale), int(centre[1] * scale)
        cv2.circle(
            self.pixels, place, int(radius * scale), self._ink(colour), -1, cv2.LINE_AA, _SHIFT
        )


@kernel
def _lay_over(image: Array, overlay: Array, gains: Array) -> None:
    for row in range(len(image)):
        target, source, gain = image[row], overlay[row], gains[row]
        for x in range(len(gain)):
            open_share = f32(255 - source[4 * x + 3]) * f32(1 / 255)
            for channel in range(3):
                level = f32(target[3 * x + channel]) * open_share + f32(
                    source[4 * x + channel]
                ) * f32(gain[x]) * f32(1 / 128)
                target[3 * x + channel] = i32(min(level + f32(0.5), f32(255)))


def lay_over(image: Array, overlay: Array, rng: np.random.Generator) -> None:
    """Put an overlay on a picture in place, under uneven light so that it doesn't look flat."""
    height, width, _ = image.shape
    patches = cv2.resize(
        rng.integers(85, 175, (4, 6), np.uint8), (48, 32), interpolation=cv2.INTER_CUBIC
    )
    _lay_over(
        image.reshape(height, -1), overlay.reshape(height, -1), cv2.resize(patches, (width, height))
    )
