"""The rules that the labels of one sample must keep."""

from collections.abc import Iterator

import cv2
import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import (
    BACKGROUNDS,
    CATEGORIES,
    LIGHTINGS,
    OCCLUSIONS,
    RUNWAY,
    WEATHERS,
    Marking,
    Surface,
)
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.polygons import rasterise
from runway_synth.labels.objects import ObjectLabel, RunwayLabel
from runway_synth.labels.sample import Sample

CORNER_TOLERANCE_PX = 0.05
OUTLINE_TOLERANCE_PX = 0.3
_VOCABULARIES = {
    "weather": WEATHERS,
    "lighting": LIGHTINGS,
    "background": BACKGROUNDS,
    "occlusion": OCCLUSIONS,
}


def _inset_px(outline: Array, point: Array) -> float:
    """How far inside an outline a point lies; negative outside."""
    return cv2.pointPolygonTest(outline.astype(np.float32), point.tolist(), True)


def _corner_faults(
    runway: RunwayLabel, camera: Camera | None, size_wh: tuple[int, int]
) -> Iterator[str]:
    if runway.corners is None:
        return
    if camera and runway.corners_world_m is not None:
        projected = camera.project(runway.corners_world_m)
        if not np.allclose(projected, runway.corners, 1e-9, CORNER_TOLERANCE_PX, equal_nan=True):
            yield "the camera doesn't project a runway's world corners onto its corners"
    for corner, visible in zip(runway.corners, runway.corners_visible or (), strict=False):
        if visible and not ((corner >= 0) & (corner <= size_wh)).all():
            yield "a corner outside the image is marked visible"
        elif visible and runway.outline is not None and abs(_inset_px(runway.outline, corner)) > 1:
            yield "a visible corner is off its runway's outline"


def _object_faults(label: ObjectLabel, sample: Sample, size_wh: tuple[int, int]) -> Iterator[str]:
    box = np.cumsum(np.reshape(label.bbox, (2, 2)), axis=0)
    if not 0 <= label.category < len(CATEGORIES):
        yield f"category {label.category} is unknown"
    if not ((box[0] >= 0) & (box[1] > box[0]) & (box[1] <= np.add(size_wh, 1e-6))).all():
        yield "a box is empty or leaves the image"
    if label.polygons:
        points = np.concatenate(label.polygons)
        if not np.allclose([points.min(0), points.max(0)], box, atol=1e-3):
            yield "a box doesn't fit its segmentation"
    if label.runway is not None:
        if not 0 <= label.runway < len(sample.runways or ()):
            yield "an object points at a runway that isn't listed"
        elif (sample.runways or [])[label.runway].visible_fraction == 0:
            yield "a hidden runway has a visible object"


def _mask_faults(sample: Sample, size_wh: tuple[int, int]) -> Iterator[str]:
    instances = [
        label for label in sample.objects or () if label.category == RUNWAY and label.polygons
    ]
    if sample.mask is None or sample.objects is None:
        return
    drawn = rasterise((points for label in instances for points in label.polygons or ()), size_wh)
    if not np.array_equal(drawn, sample.mask == Surface.RUNWAY.value):
        yield "the runway pixels of the mask aren't those of the runway objects"
    for label in instances:
        runway = (sample.runways or [])[label.runway] if label.runway is not None else None
        if runway is None or runway.outline is None:
            continue
        own, whole = rasterise(label.polygons or (), size_wh), rasterise([runway.outline], size_wh)
        area = int(np.count_nonzero(own))
        strays = np.c_[np.divmod(np.flatnonzero(own > whole), size_wh[0])[::-1]] + 0.5
        if any(_inset_px(runway.outline, centre) < -OUTLINE_TOLERANCE_PX for centre in strays):
            yield "a runway's mask leaves its outline"
        share = area / max(int(np.count_nonzero(whole)), area, 1)
        if runway.visible_fraction is not None and abs(share - runway.visible_fraction) > 0.01:
            yield "a runway's visible_fraction disagrees with its mask"


def _light_faults(lights: Array, sample: Sample) -> Iterator[str]:
    points, placed = lights["point"], lights[np.isfinite(lights["position_world_m"][:, 0])]
    if not ((points >= 0) & (points <= sample.size_wh)).all():
        yield "a light lies outside the image"
    if (lights["runway"] >= len(sample.runways or ())).any():
        yield "a light points at a runway that isn't listed"
    if sample.camera and not np.allclose(
        sample.camera.project(placed["position_world_m"]), placed["point"], 0, CORNER_TOLERANCE_PX
    ):
        yield "the camera doesn't project a light's position onto its point"


def label_faults(sample: Sample) -> list[str]:
    size_wh, faults = sample.size_wh, []
    planes = {
        "mask": (sample.mask, max(Surface).value),
        "marking_mask": (sample.marking_mask, max(Marking).value),
        "depth": (sample.depth_m, np.inf),
    }
    for name, (plane, largest) in planes.items():
        if plane is not None and plane.shape != size_wh[::-1]:
            return [f"{name} and image differ in size"]
        # A fisheye can see behind itself.
        signed = name == "depth" and sample.camera and sample.camera.lens.fisheye
        if plane is not None and not signed and ((plane < 0).any() or (plane > largest).any()):
            faults.append(f"{name} holds a value out of range")
    for column, values in _VOCABULARIES.items():
        if sample.columns.get(column) not in (*values, None):
            faults.append(f"{column} '{sample.columns[column]}' is unknown")
    for runway in sample.runways or ():
        faults += _corner_faults(runway, sample.camera, size_wh)
    for label in sample.objects or ():
        faults += _object_faults(label, sample, size_wh)
    if sample.lights is not None:
        faults += _light_faults(sample.lights, sample)
    return faults or list(_mask_faults(sample, size_wh))
