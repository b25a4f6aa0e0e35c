"""A model's detections as a row's labels, and such labels as detections again."""

from dataclasses import replace

import numpy as np
from pycocotools import mask as coco_mask

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import AIRCRAFT, CATEGORIES, RUNWAY
from runway_synth.geometry.lenses import Lens
from runway_synth.geometry.polygons import clipped
from runway_synth.geometry.pose_solver import solve_pose
from runway_synth.labels.objects import ObjectLabel, RunwayLabel, pixels_of
from runway_synth.labels.predicted import PREDICTED
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import Detection

# What is known of a picture whatever is in it. Every other column would be the source's label.
KEPT_COLUMNS = (
    *("weather", "lighting", "background", "season", "surface_state", "airport", "visibility_m"),
    *("sun_elevation_deg", "rvr_m", "cloud_base_m", "time_s", "scene", "frame_index", "gsd_m"),
)


def _object(found: Detection, size_wh: tuple[int, int]) -> ObjectLabel | None:
    kind = None if found.class_name in CATEGORIES else found.class_name
    category, label = AIRCRAFT if kind else CATEGORIES.index(found.class_name), None
    if found.rle:
        label = ObjectLabel.from_mask(category, coco_mask.decode(found.rle) > 0)
    if not label and found.corners is not None and np.isfinite(found.corners).all():
        label = ObjectLabel.from_polygons(category, clipped([found.corners], size_wh))
    start, end = np.cumsum(np.reshape(found.bbox, (2, 2)), 0).clip(0, size_wh)
    if not label and (end > start).all():
        label = ObjectLabel(category, (*start, *(end - start)), float(np.prod(end - start)))
    return label and replace(label, kind=kind)


def labelled(sample: Sample, detections: list[Detection]) -> Sample:
    """The sample's picture with only these for labels, the most confident first."""
    objects: list[ObjectLabel] = []
    runways: list[RunwayLabel] = []
    confidences: list[float] = []
    for found in sorted(detections, key=lambda found: -found.confidence):
        if label := _object(found, sample.size_wh):
            if label.category == RUNWAY:
                label = replace(label, runway=len(runways))
                runways.append(RunwayLabel(corners=found.corners, id=len(objects)))
            objects.append(replace(label, id=len(objects)))
            confidences.append(found.confidence)
    columns = {name: sample.columns.get(name) for name in KEPT_COLUMNS}
    return Sample(
        sample.id,
        sample.group,
        sample.picture,
        objects=objects,
        runways=runways,
        columns=columns | {"origin": PREDICTED, "confidence": confidences},
        provenance=sample.provenance,
    )


def posed(sample: Sample, lens: Lens, corners_m: Array) -> Sample:
    """With the pose that its most confident runway gives, if that one is as `runway_corners_m`."""
    first, *others = sample.runways or [RunwayLabel()]
    solved = None if first.corners is None else solve_pose(lens, first.corners, corners_m)
    if not solved:
        return sample
    offset_m, along_m, height_m = solved.camera.position_m.tolist()
    heading_deg, pitch_deg, roll_deg = solved.camera.attitude_deg
    runways = [replace(first, is_target=True), *(replace(r, is_target=False) for r in others)]
    return replace(sample, camera=solved.camera, runways=runways).with_columns(
        distance_m=-along_m,
        offset_m=offset_m,
        height_m=height_m,
        yaw_deg=(heading_deg + 180) % 360 - 180,
        pitch_deg=pitch_deg,
        roll_deg=roll_deg,
        reprojection_px=solved.reprojection_px,
    )


def detections_in(sample: Sample) -> list[Detection]:
    """Labels that no model made are taken as certain."""
    confidences, detections = sample.columns.get("confidence"), []
    for label in sample.objects or ():
        pixels = np.asfortranarray(pixels_of(label, sample.size_wh), np.uint8)
        detections.append(
            Detection(
                label.kind or CATEGORIES[label.category],
                confidences[label.id] if confidences else 1.0,
                label.bbox,
                dict(coco_mask.encode(pixels)) if label.polygons else None,
                sample.corners_of(label),
            )
        )
    return detections
