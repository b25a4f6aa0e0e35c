"""Anti-aliased drawing on a premultiplied RGBA sheet, in units of the frame's width."""

from typing import Any

import cv2
import numpy as np

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.noise import TABLE_SIZE, landform_tables, value_noise
from runway_synth.core.scalars import f32, i32, mix, rgb, rows_around, saturate, u32
from runway_synth.core.types import Array, Rgb
from runway_synth.geometry.polygons import box_corners

_SHIFT = 4  # OpenCV takes coordinates in sixteenths of a pixel.
LIGHT_MAP_PX = 200


@inline
def _channel(pixel: int, shift: int) -> float:
    return f32(i32(u32(u32(pixel) >> u32(shift)) & u32(255)))


@inline
def _packed(red: float, green: float, blue: float, opacity: float) -> int:
    """A pixel of a sheet as one word, in which form loops over it vectorise."""
    low = u32(i32(min(red, f32(255)))) | u32(u32(i32(min(green, f32(255)))) << u32(8))
    high = u32(i32(min(blue, f32(255)))) | u32(u32(i32(opacity)) << u32(8))
    return u32(u32(low) | u32(u32(high) << u32(16)))


@kernel
def _shade_limb(pixels: Array, start: Rgb, end: Rgb, colour: Rgb, folds: float) -> None:
    """Its ends are x, y and radius. The windows light it from above and from beyond."""
    (height, width), reach = pixels.shape, max(start[2], end[2]) + f32(1)
    run_x, run_y = end[0] - start[0] + f32(1e-3), end[1] - start[1]
    per_length, per_radius = f32(1) / np.sqrt(run_x * run_x + run_y * run_y), f32(1) / reach
    first = int(min(max(min(start[0], end[0]) - reach, 0), width))
    stop = int(min(max(max(start[0], end[0]) + reach + 1, 0), width))
    top, bottom = min(start[1], end[1]) - reach, max(start[1], end[1]) + reach + 1
    for row in range(int(min(max(top, 0), height)), int(min(max(bottom, 0), height))):
        line, down = pixels[row, first:stop], f32(row) + f32(0.5) - start[1]
        for x in range(len(line)):
            right = f32(i32(x)) + f32(first) + f32(0.5) - start[0]
            along = (right * run_x + down * run_y) * per_length
            across = (right * run_y - down * run_x) * per_length * per_radius
            share = saturate(along * per_length)
            radius = mix(start[2], end[2], share)
            east, south = right - share * run_x, down - share * run_y
            away = np.sqrt(east * east + south * south)
            crease = value_noise(f32(2.2) * (along * per_radius + across), f32(1.2) * across, 1)
            crease += f32(0.5) * value_noise(f32(5) * along * per_radius, f32(9) * across, 2)
            rim = min(away / radius, f32(1)) ** 6
            light = f32(0.66) - f32(0.3) * south / radius + f32(0.08) * east / radius
            light *= (f32(1) + folds * crease) * (f32(1) - f32(0.45) * rim * south / radius)
            cover, gain, old = saturate(radius - away + f32(0.5)), max(light, f32(0.1)), line[x]
            line[x] = _packed(
                mix(_channel(old, 0), colour[0] * gain, cover),
                mix(_channel(old, 8), colour[1] * gain, cover),
                mix(_channel(old, 16), colour[2] * gain, cover),
                mix(_channel(old, 24), f32(255.4), cover),
            )


class Sketch:
    def __init__(self, size_wh: tuple[int, int], daylight: float) -> None:
        self.pixels = np.zeros((size_wh[1], size_wh[0], 4), np.uint8)
        self.aspect = size_wh[1] / size_wh[0]
        self.daylight = daylight  # 1 by day, near 0 at night.
        self._width_px = size_wh[0]

    @classmethod
    def on(cls, pixels: Array) -> "Sketch":
        sketch = cls((pixels.shape[1], 1), 1)
        sketch.pixels, sketch.aspect = pixels, pixels.shape[0] / pixels.shape[1]
        return sketch

    def aim_at(self, aim_px: Array) -> Array:
        """The place to leave open, moved into the frame if it lies outside."""
        aim = np.nan_to_num(aim_px / self._width_px, nan=0.3)
        return np.asarray(aim.clip((0, 0.1 * self.aspect), (1, 0.8 * self.aspect)))

    def _fixed(self, points: Any) -> Array:
        return (np.asarray(points) * (self._width_px << _SHIFT)).astype(np.int32)

    @staticmethod
    def _ink(colour: Any) -> tuple[float, ...]:
        return (
            float(colour[0]),
            float(colour[1]),
            float(colour[2]),
            float(colour[3]) if len(colour) > 3 else 255.0,
        )

    def polygon(self, points: Any, colour: Any, smooth: bool = True) -> None:
        edges = cv2.LINE_AA if smooth else cv2.LINE_8
        cv2.fillPoly(self.pixels, [self._fixed(points)], self._ink(colour), edges, _SHIFT)

    def fill(self, colour: Any) -> None:
        self.pixels.view(np.uint32).fill(np.array(self._ink(colour), np.uint8).view(np.uint32)[0])

    def cut_out(self, points: Any) -> None:
        cv2.fillPoly(self.pixels, [self._fixed(points)], (0, 0, 0, 0), cv2.LINE_AA, _SHIFT)

    def limb(self, start: Any, end: Any, radii: Any, colour: Any, folds: float = 0.0) -> None:
        """A rounded, tapering bar; or a ball, if its ends coincide. Cloth and hair have `folds`."""
        ends = (*start, radii[0]), (*end, radii[-1])
        start_px, end_px = (rgb(np.multiply(place, self._width_px)) for place in ends)
        _shade_limb(self.pixels.view(np.uint32)[..., 0], start_px, end_px, rgb(colour), f32(folds))

    def text(self, text: str, corner: Any, height: float, colour: Any, font: int) -> None:
        scale = cv2.getFontScaleFromHeight(font, max(round(height * self._width_px), 4))
        place = (np.multiply(corner, self._width_px)).astype(int).tolist()
        weight = max(round(height * self._width_px / 9), 1)
        cv2.putText(self.pixels, text, place, font, scale, self._ink(colour), weight, cv2.LINE_AA)

    def paste(self, other: "Sketch", corners: Array) -> None:
        """Another sheet in perspective, with its corners clockwise from the top left at these."""
        height, width, _ = other.pixels.shape
        places = corners * self._width_px
        left, top = places.min(0).clip(0, self.pixels.shape[1::-1]).astype(int)
        right, bottom = places.max(0).clip(0, self.pixels.shape[1::-1]).astype(int)
        if right > left and bottom > top:
            source, target = (
                np.array(own, np.float32)
                for own in (box_corners((0, 0, width, height)), places - (left, top))
            )
            window = self.pixels[top:bottom, left:right]
            warp, size_wh = (
                cv2.getPerspectiveTransform(source, target),
                (right - left, bottom - top),
            )
            cv2.warpPerspective(
                other.pixels, warp, size_wh, window, borderMode=cv2.BORDER_TRANSPARENT
            )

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
def _lay_over(image: Array, overlay: Array) -> None:
    for row in range(len(image)):
        target, source = image[row], overlay[row]
        for x in range(len(source) // 4):
            open_share = f32(255 - source[4 * x + 3]) * f32(1 / 255)
            for channel in range(3):
                level = f32(target[3 * x + channel]) * open_share + f32(source[4 * x + channel])
                target[3 * x + channel] = i32(min(level + f32(0.5), f32(255)))


def lay_over(image: Array, overlay: Array) -> None:
    _lay_over(image.reshape(len(image), -1), overlay.reshape(len(image), -1))


@kernel
def _dim(overlay: Array, gains: Array) -> None:
    """`gains` are as wide as the overlay, and have fewer rows."""
    for row in range(len(overlay)):
        upper, lower, down = rows_around(row, len(gains) / len(overlay), len(gains))
        target, above, below = overlay[row], gains[upper], gains[lower]
        for x in range(len(above)):
            gain, old = mix(above[x], below[x], down), target[x]
            red, green, blue = _channel(old, 0), _channel(old, 8), _channel(old, 16)
            target[x] = _packed(red * gain, green * gain, blue * gain, _channel(old, 24))


def light_unevenly(overlay: Array, rng: np.random.Generator) -> None:
    """Light falls off away from the windows, and surfaces are worn, so nothing looks flat."""
    step = max(overlay.shape[1] // LIGHT_MAP_PX, 2)
    open_share = 1 - overlay[::step, ::step, 3] / np.float32(255)
    (rows, columns), reach = open_share.shape, open_share.shape[1] // 5 + 1
    patches = rng.uniform(0.7, 1.3, (4, 6)).astype(np.float32)
    gains = cv2.resize(patches, (columns, rows), interpolation=cv2.INTER_CUBIC)
    near = cv2.blur(cv2.blur(open_share, (reach, reach)), (reach, reach))
    gains *= 0.62 + 1.3 * near + 0.5 * cv2.blur(open_share, (3, 3))
    top, left = rng.integers(TABLE_SIZE // 4, size=2)
    wear = landform_tables()[0][top::2, left::2][:rows, :columns]
    wear = cv2.resize(np.ascontiguousarray(wear), (columns, rows))
    gains *= 1 + wear * np.float32(rng.uniform(0.5e-5, 2e-5))
    _dim(overlay.view(np.uint32)[..., 0], cv2.resize(gains, (overlay.shape[1], rows)))
