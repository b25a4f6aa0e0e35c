"""From luminance to the 8-bit picture of an imperfect camera."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.noise import scrambled
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.scalars import f32, i16, i32, mix, rgb, saturate, u16, u32
from runway_synth.core.types import Array, Rgb

# At full gain a camera shows this luminance, in cd/m2, as white; darker scenes come out dark.
DARKEST_WHITE = 1.1
GREY = 0.31
SHARPENING_PX = 1.08


@dataclass(frozen=True)
class Sensor:
    exposure_stops: float = 0.0
    balance: Rgb = (1.0, 1.0, 1.0)
    saturation: float = 1.0
    contrast: float = 0.3
    black_level: float = 0.0
    clarity: float = (
        0.0  # The share of the picture's darkest level that is taken off, as phones do.
    )
    vignette: float = 0.0
    blur_px: float = 0.0
    colour_blur_px: float = 0.0
    sharpening: float = 0.0
    noise: float = 0.0  # Deviation in grey levels, in good light.
    jpeg_quality: int | None = None


Faults = dict[str, dict[str, Any]]  # For each switch, the fields of a Sensor that it sets.


def _of_a_video_camera(behind_glass: bool, murky: bool, rng: RandomStream) -> Faults:
    # Metering on a dark cockpit washes out the view.
    washed_out = rng.happens(0.18 if behind_glass else 0.04)
    stops = rng.between(0.8, 2) if washed_out else rng.jitter(0.6) - 0.25
    warmth, greenness = rng.jitter(0.075), rng.jitter(0.035)
    # In thick air, strong faults would take the little contrast that the labels rest on.
    return {
        "exposure_error": {"exposure_stops": stops * (0.4 if murky else 1)},
        "colour_cast": {
            "balance": rgb(np.exp((warmth, greenness, -warmth))),
            "saturation": rng.between(0.75, 1.4),
            "contrast": rng.between(0.1, 0.8),
            "black_level": 0.09 * rng.between(0, 1) ** 3,
            "clarity": rng.between(0.25, 0.95),
        },
        "vignette": {"vignette": rng.between(0.05, 0.45)},
        "blur": {"blur_px": rng.log_between(0.45, 0.9 if murky else 1.3)},
        "sharpening": {"sharpening": rng.between(0.4, 1.8)},
        "noise": {"noise": rng.log_between(0.2, 1 if murky else 1.6)},
        "compression": {"jpeg_quality": rng.integer(70 if murky else 30, 80)},
    }


def _of_a_close_up(behind_glass: bool, murky: bool, rng: RandomStream) -> Faults:
    """With nothing but pavement to meter on, cameras differ more."""
    own = rng.fork("plain ground")
    stops = own.between(1, 2) if own.happens(0.2) else own.between(-0.8, 0.7)
    error = {"exposure_stops": stops * (0.4 if murky else 1)}
    return _of_a_video_camera(behind_glass, murky, rng) | {"exposure_error": error}


def _of_a_satellite(behind_glass: bool, murky: bool, rng: RandomStream) -> Faults:
    """Its colour bands are coarser than its grey one, and its pictures are stretched afterward."""
    usual, rng = _of_a_video_camera(behind_glass, murky, rng), rng.fork("satellite")
    warmth = rng.jitter(0.07) + 0.03
    return usual | {
        "exposure_error": {"exposure_stops": rng.between(-1.3, 0.5)},
        "colour_cast": {
            "balance": rgb(np.exp(np.array([warmth, rng.jitter(0.025), -warmth]))),
            "saturation": rng.between(0.45, 1.1),
            "contrast": rng.between(0.45, 1),
            "black_level": 0.2 * rng.between(0, 1) ** 3,
            "clarity": rng.between(0.5, 1),
        },
        "blur": {"blur_px": rng.log_between(0.4, 0.95), "colour_blur_px": rng.between(0.5, 2.2)},
        "noise": {"noise": rng.log_between(0.6, 3.5)},
    }


SENSORS = {"video": _of_a_video_camera, "close_up": _of_a_close_up, "satellite": _of_a_satellite}


def sample_sensor(kind: str, switches: frozenset[str], murky: bool, rng: RandomStream) -> Sensor:
    faults = SENSORS[kind]("cockpit" in switches, murky, rng)
    return Sensor(**{k: v for name in faults.keys() & switches for k, v in faults[name].items()})


def quantile(values: Array, share: float) -> Array:
    """The nearest value along the first axis. NumPy's own takes ten times as long."""
    rank = round(share * (len(values) - 1))
    return np.asarray(np.partition(values, rank, axis=0)[rank])


def meter(readings: Array, sensor: Sensor) -> float:
    """The luminance that auto exposure maps to white, given (3, n) readings of the scene."""
    sparse = readings[1]
    typical = float(np.cbrt(np.minimum(sparse, 4 * sparse.mean())).mean()) ** 3
    # Cameras let twilight look somewhat dark instead of lifting it to daylight.
    twilight = 1 + 0.9 / (1 + typical / 40)
    return math.hypot(typical * twilight / GREY / 2**sensor.exposure_stops, DARKEST_WHITE)


@inline
def _tone(light: float, contrast: float, black_level: float, top: float) -> float:
    """A soft shoulder, a gamma near sRGB's, and an S-curve."""
    light = min(max(light, f32(0)), f32(50))
    root = np.sqrt(light / np.sqrt(f32(0.92) + f32(0.9) * light * light))
    level = min(root * (f32(1.12) - f32(0.12) * root), f32(1))
    level = mix(level, level * level * (f32(3) - f32(2) * level), contrast)
    return top * mix(black_level, f32(1), level) + f32(0.5)


@inline
def _develop(radiance: Array, gains: Rgb, curve: tuple[float, ...], out: Array) -> None:
    _, height, width = radiance.shape
    saturation, contrast, black_level, vignette, floor, top = curve
    falloff = f32(vignette * 4 / (width * width + height * height))
    for row in range(height):
        reds, greens, blues, target = radiance[0, row], radiance[1, row], radiance[2, row], out[row]
        down = f32(row - height / 2) ** 2
        for x in range(width):
            gain = f32(1) - falloff * ((f32(x) - f32(width / 2)) ** 2 + down)
            red = reds[x] * gains[0] * gain
            green = greens[x] * gains[1] * gain
            blue = blues[x] * gains[2] * gain
            red, green, blue = red - floor * gain, green - floor * gain, blue - floor * gain
            grey = f32(0.25) * red + f32(0.65) * green + f32(0.1) * blue
            # Boosting the colour of a highlight would make it darker than its surroundings.
            boost = mix(saturation, f32(1), saturate(max(red, green, blue) - f32(0.6)))
            target[3 * x] = i32(_tone(mix(grey, red, boost), contrast, black_level, top))
            target[3 * x + 1] = i32(_tone(mix(grey, green, boost), contrast, black_level, top))
            target[3 * x + 2] = i32(_tone(mix(grey, blue, boost), contrast, black_level, top))


# A kernel for each type of picture, since Numba's cache is safe only with one signature.
@kernel
def _develop_8(radiance: Array, gains: Rgb, curve: tuple[float, ...], out: Array) -> None:
    _develop(radiance, gains, curve, out)


@kernel
def _develop_16(radiance: Array, gains: Rgb, curve: tuple[float, ...], out: Array) -> None:
    _develop(radiance, gains, curve, out)


def develop(
    radiance: Array, white: float, sensor: Sensor, darkest: float, dtype: Any = np.uint8
) -> Array:
    """An (h, w, 3) RGB picture."""
    _, height, width = radiance.shape
    image = np.empty((height, width, 3), dtype)
    floor = sensor.clarity * min(darkest / white, 0.22)
    gains = np.array(sensor.balance) / white * (1 + floor / GREY)
    curve = (
        sensor.saturation,
        sensor.contrast,
        sensor.black_level,
        sensor.vignette,
        floor,
        np.iinfo(dtype).max,
    )
    develop_as = _develop_8 if image.itemsize == 1 else _develop_16
    develop_as(radiance, rgb(gains), tuple(map(f32, curve)), image.reshape(height, -1))
    return image


@kernel
def _tone_all(light: Array, per_white: float, contrast: float, out: Array) -> None:
    for n in range(len(out)):
        out[n] = _tone(light[n] * f32(per_white), f32(contrast), f32(0), f32(255))


def tone_levels(light: Array, white: float) -> Array:
    """The unrounded grey levels that a plain sensor gives to these luminances."""
    flat = np.array(light, np.float32, order="C").ravel()
    _tone_all(flat, 1 / white, Sensor.contrast, flat)
    return flat.reshape(light.shape)


def noisiness(white: float) -> float:
    """How many times noisier a picture is at this exposure than in good light."""
    return 1 + 2.2 / (1 + white / 30)


@cache
def _light_of_levels() -> Array:
    """The share of white that a plain sensor develops into each of the 256 levels."""
    ramp = np.linspace(0, 1.9, 20_000, dtype=np.float32) ** 2
    levels = develop(np.tile(ramp, (3, 1, 1)), 1.0, Sensor(), 0.0)[0, :, 1]
    return (np.bincount(levels, ramp) / np.bincount(levels)).astype(np.float32)


@kernel
def _undevelop(image: Array, light: Array, radiance: Array) -> None:
    for row in range(len(image)):
        levels, reds, greens, blues = (
            image[row],
            radiance[0, row],
            radiance[1, row],
            radiance[2, row],
        )
        for x in range(len(reds)):
            reds[x], greens[x] = light[levels[3 * x]], light[levels[3 * x + 1]]
            blues[x] = light[levels[3 * x + 2]]


def undevelop(image: Array, white: float) -> Array:
    """The (3, h, w) radiance that `develop` would turn back into this picture."""
    radiance = np.empty((3, *image.shape[:2]), np.float32)
    levels = np.require(image, requirements=("C", "W")).reshape(len(image), -1)
    _undevelop(levels, _light_of_levels() * np.float32(white), radiance)
    return radiance


@inline
def _hashed(place: int, seed: int) -> int:
    bits = u32(u32(u32(place) + u32(seed)) * u32(0x9E3779B1))
    return scrambled(bits ^ u32(bits >> u32(15)), 13)


@inline
def _bell(bits: int) -> float:
    """Nearly normal noise of deviation 1: the sum of a hash's four bytes."""
    pairs = u32(u32(bits & u32(0x00FF00FF)) + u32(u32(bits >> u32(8)) & u32(0x00FF00FF)))
    return (f32(i32(u32(pairs & u32(0xFFFF)) + u32(pairs >> u32(16)))) - f32(510)) * f32(1 / 147.8)


@kernel
def _add_noise(values: Array, deviation: float, seed: int) -> None:
    for pixel in range(len(values) // 3):
        grain, tints = _bell(_hashed(2 * pixel, seed)), _hashed(2 * pixel + 1, seed)
        for channel in range(3):
            level = f32(values[3 * pixel + channel])
            tint = f32(i32(u32(tints << u32(8 * channel)))) * f32(3**0.5 * 2.0**-31)
            speck = f32(0.9) * grain + f32(0.44) * tint
            # Gamma lifts the noise of shadows, and the shoulder flattens that of highlights.
            level += speck * f32(deviation) * (f32(1.3) - level * f32(1 / 255)) + f32(0.5)
            values[3 * pixel + channel] = i32(min(max(level, f32(0)), f32(255)))


def add_noise(image: Array, deviation: float, seed: int) -> None:
    _add_noise(image.reshape(-1), float(deviation), seed * 0x9E3779B1 & 0xFFFFFFFF)


@inline
def _weighed(taps: tuple[int, int, int], middle: int, beside: int, beyond: int) -> int:
    """Sixteen bits hold every step, which doubles the lanes of a vectorised loop."""
    total = u16(u16(u16(taps[0]) * u16(middle)) + u16(u16(taps[1]) * u16(beside)))
    return u16(u16(total + u16(u16(u16(taps[2]) * u16(beyond)) + u16(128))) >> u16(8))


@kernel
def _soften(image: Array, taps: tuple[int, int, int], kept: int, line: Array, out: Array) -> None:
    """A 5x5 blur of (h, 3 w) levels, mixed with `kept` 32nds of the picture. Taps are in 256ths."""
    height, length = image.shape
    for row in range(height):
        top, above, here = image[max(row - 2, 0)], image[max(row - 1, 0)], image[row]
        below, bottom = image[min(row + 1, height - 1)], image[min(row + 2, height - 1)]
        for x in range(length):
            line[x + 6] = _weighed(taps, here[x], above[x] + below[x], top[x] + bottom[x])
        for x in range(6):
            line[x], line[length + 6 + x] = line[6 + x % 3], line[length + 3 + x % 3]
        target = out[row]
        for x in range(length):
            soft = _weighed(taps, line[x + 6], line[x + 3] + line[x + 9], line[x] + line[x + 12])
            detail = i16(i16(i16(kept) * i16(i16(here[x]) - i16(soft))) + i16(16)) >> i16(5)
            target[x] = min(max(i16(i16(soft) + i16(detail)), i16(0)), i16(255))


def softened(image: Array, deviation_px: float, kept: float = 0.0) -> Array:
    """A Gaussian blur of up to 1.3 px. Keeping more than all of the picture sharpens it instead.

    It is several times as quick as OpenCV's blur and blend, which are a tenth of a row.
    """
    near, far = (math.exp(-0.5 * (step / deviation_px) ** 2) for step in (1, 2))
    near, far = (round(256 * tap / (1 + 2 * near + 2 * far)) for tap in (near, far))
    levels, out = image.reshape(len(image), -1), np.empty_like(image)
    line, taps = np.empty(levels.shape[1] + 12, np.uint16), (256 - 2 * (near + far), near, far)
    _soften(levels, taps, round(32 * kept), line, out.reshape(levels.shape))
    return out


def record(image: Array, sensor: Sensor, white: float, rng: RandomStream) -> Array:
    """Blur, noise and sharpening, in the order a camera applies them."""
    if sensor.blur_px:
        image = softened(image, sensor.blur_px)
    if sensor.colour_blur_px:
        bands = cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)
        bands[..., 1:] = cv2.GaussianBlur(bands, (0, 0), sensor.colour_blur_px)[..., 1:]
        image = cv2.cvtColor(bands, cv2.COLOR_YCrCb2RGB)
    if sensor.noise:
        add_noise(image, sensor.noise * noisiness(white), rng.seed())
    return softened(image, SHARPENING_PX, 1 + sensor.sharpening) if sensor.sharpening else image
