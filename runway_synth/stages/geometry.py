"""Flips, rolls, zooms and crops a sample, moving every label with the pixels."""

import math
from dataclasses import replace

import cv2
import numpy as np

from runway_synth.camera import Camera
from runway_synth.jit import Array, f32, i32, kernel, mix
from runway_synth.polygons import (
    bounding_box,
    box_corners,
    clipped,
    pieces_inside,
    rasterise,
    transformed,
)
from runway_synth.recipe import VariantSettings
from runway_synth.schema import ObjectLabel, PaintedLine, RunwayLabel, Sample
from runway_synth.seeding import Dice
from runway_synth.stages.relabelling import with_objects
from runway_synth.vocabulary import RUNWAY, Surface

Size = tuple[int, int]
_MIRRORED_LINES = {"left_edge": "right_edge", "right_edge": "left_edge"}
_LENGTHWISE = ("left_edge", "right_edge", "centreline")
_MIRRORED_CORNERS = [1, 0, 3, 2]
_FLIP_X = np.diag([-1.0, 1, 1])


def _shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def _warp(plane: Array, affine: Array, size_wh: Size, flags: int, **border: object) -> Array:
    """OpenCV counts from pixel centres; our coordinates count from their corners."""
    centred = _shift(-0.5, -0.5) @ affine @ _shift(0.5, 0.5)
    return np.asarray(cv2.warpAffine(plane, centred[:2], size_wh, flags=flags, **border))  # type: ignore[call-overload]


@kernel
def _fade_into(image: Array, soft: Array, shares: Array) -> None:
    """`soft` and `shares` have few rows, which are stretched on the way."""
    for row in range(len(image)):
        place = max((row + 0.5) * len(soft) / len(image) - 0.5, 0.0)
        upper, lower, down = int(place), min(int(place) + 1, len(soft) - 1), f32(place % 1)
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
    warped = _warp(image, resized, size_wh, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    _fill_border(warped, (width, height), affine)
    return warped


def _roll_rad(affine: Array) -> float:
    """The turn of the picture's downward axis; anticlockwise is the camera rolling right."""
    return math.atan2(affine[0, 1], affine[1, 1])


def _moved_camera(camera: Camera, affine: Array, mirrored: bool, size_wh: Size) -> Camera | None:
    """A mirrored picture shows the world with east and west swapped. None if the map is sheared."""
    cos, sin = math.cos(_roll_rad(affine)), math.sin(_roll_rad(affine))
    world = _FLIP_X if mirrored else np.eye(3)
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ world
    intrinsics = affine @ camera.intrinsics @ turn.T
    if abs(intrinsics[0, 1]) > 1e-7 * intrinsics[0, 0]:
        return None
    return Camera(
        size_wh,
        np.triu(intrinsics),
        camera.distortion,
        turn @ camera.rotation @ world,
        turn @ camera.translation_m,
    )


def _moved_runway(
    runway: RunwayLabel, affine: Array, mirrored: bool, source_wh: Size, size_wh: Size
) -> RunwayLabel:
    order = _MIRRORED_CORNERS if mirrored else [0, 1, 2, 3]
    corners = None if runway.corners is None else transformed(runway.corners, affine)[order]
    visible = runway.corners_visible
    if corners is not None and visible:
        visible = (
            np.array(visible)[order] & ((corners >= 0) & (corners <= size_wh)).all(1)
        ).tolist()
    outlines = [] if runway.outline is None else clipped([runway.outline], source_wh)
    outlines = clipped([transformed(points, affine) for points in outlines], size_wh)
    lines = {name: transformed(line, affine) for name, line in runway.lines.items()}
    if mirrored:
        lines = {
            _MIRRORED_LINES.get(name, name): line if name in _LENGTHWISE else line[::-1]
            for name, line in lines.items()
        }
    world_m = runway.corners_world_m
    return replace(
        runway,
        # Mirrored numerals spell no designator.
        designator=None if mirrored else runway.designator,
        corners=corners,
        corners_visible=visible,
        corners_world_m=(world_m @ _FLIP_X)[order] if mirrored and world_m is not None else world_m,
        outline=outlines[0] if outlines else None,
        lines=lines,
    )


def _moved_object(
    label: ObjectLabel,
    old: list[RunwayLabel],
    new: list[RunwayLabel],
    affine: Array,
    source_wh: Size,
    size_wh: Size,
) -> ObjectLabel | None:
    shapes = clipped(
        [transformed(points, affine) for points in label.polygons or [box_corners(label.bbox)]],
        size_wh,
    )
    if shapes and not label.polygons:
        bbox = bounding_box(shapes[0])
        return replace(label, bbox=bbox, area=bbox[2] * bbox[3])
    if (
        label.category != RUNWAY
        or label.runway is None
        or (before := old[label.runway].outline) is None
    ):
        moved = ObjectLabel.from_polygons(label.category, shapes, label.runway)
        return moved and replace(moved, kind=label.kind)
    if (after := new[label.runway].outline) is None or not shapes:
        return None
    # Enlarged pixels would show as steps, so the outline is drawn anew, less what was hidden.
    hidden = rasterise([before], source_wh) & ~rasterise(label.polygons or (), source_wh)
    mask = rasterise([after], size_wh) & (
        _warp(hidden.view(np.uint8), affine, size_wh, cv2.INTER_NEAREST) == 0
    )
    return ObjectLabel.from_mask(RUNWAY, mask, label.runway)


def move_labels(sample: Sample, affine: Array, image: Array) -> Sample:
    """The sample with `image` for its picture, which is the old one under a 3x3 affine map."""
    source_wh, size_wh = sample.size_wh, (image.shape[1], image.shape[0])
    mirrored = bool(np.linalg.det(affine) < 0)
    old = sample.runways or []
    runways = [_moved_runway(runway, affine, mirrored, source_wh, size_wh) for runway in old]
    objects = [
        _moved_object(label, old, runways, affine, source_wh, size_wh)
        for label in sample.objects or ()
    ]
    lines = [
        PaintedLine(marking, piece)
        for marking, points in sample.painted_lines or ()
        for piece in pieces_inside(transformed(points, affine), size_wh)
    ]
    mask, marking_mask = (
        None if ids is None else _warp(ids, affine, size_wh, cv2.INTER_NEAREST)
        for ids in (sample.mask, sample.marking_mask)
    )
    if mask is not None and sample.objects is not None:
        mask[mask == Surface.RUNWAY.value] = Surface.BACKGROUND
        paved = [
            points
            for label in objects
            if label and label.category == RUNWAY
            for points in label.polygons or ()
        ]
        mask[rasterise(paved, size_wh)] = Surface.RUNWAY
    columns = dict(sample.columns)
    for name in ("yaw_deg", "roll_deg", "lateral_angle_deg"):
        if columns.get(name) is not None:
            turned = (-1 if mirrored else 1) * columns[name] + (name == "roll_deg") * math.degrees(
                _roll_rad(affine)
            )
            columns[name] = turned - 360 * round(turned / 360)
    if columns.get("gsd_m"):
        columns["gsd_m"] /= math.sqrt(abs(np.linalg.det(affine)))
    moved = replace(
        sample,
        picture=image,
        mask=mask,
        marking_mask=marking_mask,
        depth_m=None
        if sample.depth_m is None
        else _warp(sample.depth_m, affine, size_wh, cv2.INTER_NEAREST, borderValue=math.nan),
        runways=sample.runways and runways,
        camera=sample.camera and _moved_camera(sample.camera, affine, mirrored, size_wh),
        columns=columns,
        painted_lines=sample.painted_lines and lines,
        horizon=None if sample.horizon is None else transformed(sample.horizon, affine),
    )
    # A runway leaves the list when it leaves the frame, but not when it is merely hidden.
    seen_before = {label.runway for label in sample.objects or () if label.category == RUNWAY}
    seen_now = {label.runway for label in objects if label and label.category == RUNWAY}
    gone = {
        n
        for n, runway in enumerate(runways)
        if n not in seen_now
        and runway.outline is None
        and (n in seen_before or old[n].outline is not None)
    }
    return with_objects(moved, objects, gone)


def warped(sample: Sample, affine: Array, size_wh: Size) -> Sample:
    return move_labels(sample, affine, warp_image(sample.image, affine, size_wh))


def _target_box(sample: Sample) -> tuple[float, ...] | None:
    runways = sample.runways or []

    def priority(label: ObjectLabel) -> tuple[bool, bool, float]:
        is_runway = label.category == RUNWAY
        return (
            is_runway and label.runway is not None and bool(runways[label.runway].is_target),
            is_runway,
            label.area,
        )

    return max(sample.objects, key=priority).bbox if sample.objects else None


def sample_window(
    sample: Sample, settings: VariantSettings, size_wh: Size | None, dice: Dice
) -> tuple[Array, Size]:
    """An affine map to the variant's pixels, and its size. The main object stays in the frame."""
    source, target = np.array(sample.size_wh, float), _target_box(sample)
    chip = settings.crop == "chip" and target is not None
    size = np.array(size_wh or (source if settings.crop == "none" else np.full(2, source.min())))
    flip, roll = dice.happens(settings.flip), math.radians(dice.setting(settings.roll_deg, 0))
    if any(not label.polygons for label in sample.objects or ()):
        roll = 0.0  # A box alone can't be turned without growing loose.
    cos, sin = math.cos(roll), math.sin(roll)
    turn = np.array([[cos, sin], [-sin, cos]]) * ((-1 if flip else 1), 1)
    # The half extent that the output covers in the source, at a scale of one.
    reach = np.abs(turn).T @ size / 2
    scale = (size / source).max() * dice.setting(settings.zoom, 1)
    if chip and target:
        scale = size.min() / max(max(target[2:]) * dice.setting(settings.chip_margin, 1), 32)
    if settings.border == "crop":
        scale = max(scale, (2 * reach / source).max())
    shift = np.array([dice.setting(settings.shift, 0) for _ in "xy"])
    middle = source / 2 if target is None else np.add(target[:2], np.divide(target[2:], 2))
    centre = (middle if chip else source / 2) - shift @ turn * size / scale
    if target:
        margin = np.maximum(0.45 * size - scale * np.array(target[2:]) / 2, 0)
        centre = middle - (turn @ (middle - centre) * scale).clip(-margin, margin) @ turn / scale
    if settings.border == "crop":
        slack = np.maximum(source / 2 - reach / scale, 0)
        centre = centre.clip(source / 2 - slack, source / 2 + slack)
    affine = np.eye(3)
    affine[:2, :2], affine[:2, 2] = scale * turn, size / 2 - scale * turn @ centre
    return affine, (int(size[0]), int(size[1]))
