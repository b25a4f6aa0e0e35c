"""Flips, rolls, zooms and crops pictures, with their labels."""

import math
from dataclasses import replace
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import model_validator

from runway_synth.core.kernels import kernel
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.scalars import f32, i32, mix, rows_around
from runway_synth.core.types import Array, Size
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.geometry.polygons import box_corners, rasterise, transformed
from runway_synth.labels.objects import ObjectLabel
from runway_synth.labels.relabelling import move_labels
from runway_synth.labels.sample import Sample
from runway_synth.labels.warping import pixel_aspect, warp_plane
from runway_synth.recipe.values import Number, Section, Share, restricted, within


class Framing(Section):
    flip: Share = 0.5
    roll_deg: Annotated[Number | None, within(-180, 180)] = (-10.0, 10.0)
    zoom: Annotated[Number | None, within(0.25, 8)] = (1.0, 1.35)
    shift: Annotated[Number | None, within(-0.5, 0.5)] = (-0.15, 0.15)
    crop: Literal["none", "square", "chip"] = "none"
    chip_margin: Annotated[Number | None, within(1, 50)] = (1.5, 4.0)
    border: Literal["crop", "fill"] = "crop"

    @model_validator(mode="after")
    def _fills_what_it_exposes(self) -> Self:
        if self.border == "crop" and self.zoom is not None and restricted(self.zoom, 0, 1):
            raise ValueError("a zoom below 1 exposes borders, so it needs border: fill")
        return self

    def idle(self) -> tuple[str, ...]:
        return ("chip_margin",) * (self.crop != "chip")


@kernel
def _fade_into(image: Array, soft: Array, shares: Array) -> None:
    """`soft` and `shares` have few rows, which are stretched on the way."""
    for row in range(len(image)):
        upper, lower, down = rows_around(row, len(soft) / len(image), len(soft))
        target = image[row]
        for x in range(len(target)):
            share = mix(f32(shares[upper, x]), f32(shares[lower, x]), down) * f32(1 / 255)
            level = mix(f32(soft[upper, x]), f32(soft[lower, x]), down)
            target[x] = i32(mix(f32(target[x]), level, share) + f32(0.5))


def _fill_border(image: Array, source_wh: Size, affine: Array) -> None:
    """Blur the smeared-out edge more with distance. Mirroring would add unlabelled runways."""
    height, width, _ = image.shape
    corners = transformed(box_corners((0, 0, width, height)), np.linalg.inv(affine))
    if ((corners > -0.5) & (corners < np.add(source_wh, 0.5))).all():
        return
    coarse_wh = max(width // 8, 1), max(height // 8, 1)
    frame = transformed(box_corners((0, 0, *source_wh)), affine)
    outside = ~rasterise([frame * np.divide(coarse_wh, (width, height))], coarse_wh)
    away = cv2.distanceTransform(outside.view(np.uint8), cv2.DIST_L2, 3)
    shares = np.dstack([np.clip((away - 1) * 102, 0, 255).astype(np.uint8)] * 3)
    soft = cv2.GaussianBlur(cv2.resize(image, coarse_wh), (0, 0), 3)
    wide = (cv2.resize(part, (width, len(part))).reshape(len(part), -1) for part in (soft, shares))
    _fade_into(image.reshape(height, -1), *wide)


def warp_image(image: Array, affine: Array, size_wh: Size) -> Array:
    height, width, _ = image.shape
    scale = math.sqrt(abs(np.linalg.det(affine)))
    if scale < 0.7:  # Interpolation alone would alias.
        image = cv2.resize(
            image,
            (max(round(width * scale), 1), max(round(height * scale), 1)),
            interpolation=cv2.INTER_AREA,
        )
    resized = affine @ np.diag([width / image.shape[1], height / image.shape[0], 1])
    warped = warp_plane(image, resized, size_wh, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    _fill_border(warped, (width, height), affine)
    return warped


def warped(sample: Sample, affine: Array, size_wh: Size) -> Sample:
    if size_wh == sample.size_wh and np.abs(affine - np.eye(3)).max() < 1e-9:
        return replace(sample, picture=sample.image)
    return move_labels(sample, affine, warp_image(sample.image, affine, size_wh))


def main_object(sample: Sample) -> ObjectLabel | None:
    runways = sample.runways or []

    def priority(label: ObjectLabel) -> tuple[bool, bool, float]:
        is_runway = label.category == RUNWAY
        return (
            is_runway and label.runway is not None and bool(runways[label.runway].is_target),
            is_runway,
            label.area,
        )

    return max(sample.objects, key=priority) if sample.objects else None


def sample_window(
    sample: Sample, settings: Framing, size_wh: Size | None, rng: RandomStream
) -> tuple[Array, Size]:
    """An affine map to the variant's pixels, and its size. The main object stays in the frame."""
    source, main = np.array(sample.size_wh, float), main_object(sample)
    target = main.bbox if main else None
    chip = settings.crop == "chip" and target is not None
    size = np.array(size_wh or (source if settings.crop == "none" else np.full(2, source.min())))
    flip, roll = rng.happens(settings.flip), math.radians(rng.setting(settings.roll_deg, 0))
    if any(not label.polygons for label in sample.objects or ()):
        roll = 0.0  # A box alone can't be turned without growing loose.
    cos, sin = math.cos(roll), math.sin(roll)
    turn = np.array([[cos, sin], [-sin, cos]]) * ((-1 if flip else 1), 1)
    aspect = np.array([1, pixel_aspect(sample)])
    turn *= aspect[:, None] / aspect  # The camera rolls, whatever the shape of its pixels.
    back = np.linalg.inv(turn)
    # The half extent that the output covers in the source, at a scale of one.
    reach = np.abs(back) @ size / 2
    scale = (size / source).max() * rng.setting(settings.zoom, 1)
    if chip and target:
        scale = size.min() / max(max(target[2:]) * rng.setting(settings.chip_margin, 1), 32)
    if settings.border == "crop":
        scale = max(scale, (2 * reach / source).max())
    shift = np.array([rng.setting(settings.shift, 0) for _ in "xy"])
    middle = source / 2 if target is None else np.add(target[:2], np.divide(target[2:], 2))
    centre = (middle if chip else source / 2) - back @ shift * size / scale
    if target:
        margin = np.maximum(0.45 * size - scale * np.array(target[2:]) / 2, 0)
        centre = middle - back @ (turn @ (middle - centre) * scale).clip(-margin, margin) / scale
    if settings.border == "crop":
        slack = np.maximum(source / 2 - reach / scale, 0)
        centre = centre.clip(source / 2 - slack, source / 2 + slack)
    affine = np.eye(3)
    affine[:2, :2], affine[:2, 2] = scale * turn, size / 2 - scale * turn @ centre
    return affine, (int(size[0]), int(size[1]))
