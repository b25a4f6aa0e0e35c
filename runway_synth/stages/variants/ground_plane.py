"""Guesses where the ground lies in a photo, so that weather can thicken with distance."""

import math
from dataclasses import replace

import cv2
import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.lenses import Lens
from runway_synth.labels.objects import RunwayLabel
from runway_synth.labels.sample import Sample

USUAL_WIDTH_M, USUAL_HEIGHT_M = 45.0, 100.0


def has_corners(runway: RunwayLabel) -> bool:
    return runway.corners is not None and bool(np.isfinite(runway.corners).all())


def _camera(size_wh: tuple[int, int], up: Array, height_m: float) -> Camera:
    """`up` is the ground's normal in camera axes."""
    attitude_deg = 0.0, math.degrees(math.asin(up[2])), math.degrees(math.atan2(-up[0], -up[1]))
    fov_deg = 2 * math.degrees(math.atan(size_wh[0] / max(size_wh) / 2))
    return Camera.looking(np.array([0, 0, height_m]), attitude_deg, Lens.centred(size_wh, fov_deg))


def _from_corners(
    corners: Array, size_wh: tuple[int, int], distance_m: float | None
) -> Camera | None:
    """The horizon passes through the point where the runway's edges meet, parallel to its ends."""
    near, far = corners[:2].mean(0), corners[2:].mean(0)
    across, far_across = corners[1] - corners[0], corners[2] - corners[3]
    width_px, level = float(np.hypot(*across)), across + far_across
    if width_px < 1 or abs(level[1]) > level[0]:
        return None
    # A far end of a few pixels is measured badly, so the ratio of depths is kept believable.
    ratio = np.clip(width_px / max(float(np.hypot(*far_across)), 1e-3), 1.2, 60)
    vanishing, focal_px = near + (far - near) * ratio / (ratio - 1), max(size_wh)
    ahead, threshold = (
        np.append((point - np.divide(size_wh, 2)) / focal_px, 1) for point in (vanishing, near)
    )
    up = np.cross(np.append(level, 0), ahead)
    up /= np.linalg.norm(up)
    height_m = -float(threshold @ up) * (distance_m or focal_px * USUAL_WIDTH_M / width_px)
    return _camera(size_wh, up, height_m) if height_m > 1 else None


def _horizon_row(sample: Sample, image: Array) -> float:
    """Just above the labelled things; without any, where brightness falls the most."""
    if boxes := [label.bbox for label in sample.objects or ()]:
        return min(top - 0.3 * height for _, top, _, height in boxes) - 0.01 * len(image)
    levels = cv2.resize(image[..., 2], (1, 48), interpolation=cv2.INTER_AREA)[:, 0].astype(float)
    return float(np.argmax(levels[:-4] - levels[4:]) + 2.5) / 48 * len(image)


def ground_camera(sample: Sample, image: Array) -> Camera:
    """A camera above the level ground z = 0: the row's own if it has one, else a likely one."""
    runways = sorted(sample.runways or (), key=lambda runway: not runway.is_target)
    if sample.camera:
        floor_m = next(
            (r.corners_world_m[0, 2] for r in runways if r.corners_world_m is not None), 0.0
        )
        floor_m = min(floor_m, sample.camera.position_m[2] - 1)
        return replace(
            sample.camera,
            translation_m=sample.camera.translation_m + floor_m * sample.camera.rotation[:, 2],
        )
    size_wh = image.shape[1], image.shape[0]
    for runway in filter(has_corners, runways):
        distance_m = sample.columns.get("distance_m") if runway.is_target else None
        if camera := _from_corners(np.asarray(runway.corners), size_wh, distance_m):
            return camera
    row, focal_px, height_m = _horizon_row(sample, image), max(size_wh), USUAL_HEIGHT_M
    for label in sample.objects or ():
        if label.category == RUNWAY:  # Its near end gives the scale.
            _, top, width, height = label.bbox
            height_m = float(np.clip(USUAL_WIDTH_M * (top + height - row) / width, 10, 500))
            break
    pitch = math.atan((row - size_wh[1] / 2) / focal_px)
    return _camera(size_wh, np.array([0, -math.cos(pitch), math.sin(pitch)]), height_m)
