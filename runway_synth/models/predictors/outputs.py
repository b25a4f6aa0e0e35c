"""Turns what other people's models return into detections."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco_mask

from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.classes import ClassNames
from runway_synth.formats.entries import IGNORED, TAXIWAY
from runway_synth.geometry.corners import pilot_order
from runway_synth.geometry.polygons import bounding_box
from runway_synth.models.detections import LEAST_CONFIDENCE, Detection

_FORMS = (
    "a model returns None, a runway's four corners, a list of Detections, or a dict with any of "
    "boxes, scores, labels, corners and masks"
)
_KEYS = {"keypoints": "corners", "box": "boxes", "mask": "masks", "label": "labels"}
_KEYS |= dict.fromkeys(("score", "confidence", "confidences"), "scores") | {"class_name": "labels"}


def _numbers(values: Any) -> Array:
    return np.array(values.detach().cpu().numpy() if hasattr(values, "detach") else values, float)


def _corners(values: Any) -> Array:
    """(n, 4, 2). A keypoint at (0, 0) is one that isn't given, as in COCO and Ultralytics."""
    points = _numbers(values)
    if points.size and points.shape[-2:] not in ((4, 2), (4, 3)) and points.shape[-1:] != (8,):
        raise ValueError(f"its corners have the shape {points.shape}, and not (4, 2)")
    points = points.reshape(-1, 4, 3 if points.shape[-1] == 3 else 2)[..., :2]
    return np.where(points.any(2, keepdims=True), points, np.nan)


def _class_names(labels: Any, names: Mapping[int, str], count: int, cornered: bool) -> list[str]:
    if labels is None or (len(names) == 1 and cornered):  # Only runways have four corners.
        return ["runway"] * count
    given = np.ravel(labels.tolist() if hasattr(labels, "tolist") else labels).tolist()
    if all(isinstance(label, str) for label in given):
        return given
    if not names and len(set(given)) > 1:
        raise ValueError("its labels are numbers of several classes, and nothing names them")
    return [names[int(label)] if names else "runway" for label in given]


def _from_columns(given: Mapping[str, Any], names: Mapping[int, str]) -> Iterator[Detection]:
    columns = {_KEYS.get(key, key): value for key, value in given.items() if value is not None}
    corners = _corners(columns["corners"]) if "corners" in columns else None
    if "boxes" in columns:
        start, end = _numbers(columns["boxes"]).reshape(-1, 2, 2).transpose(1, 0, 2)
        boxes = np.c_[start, end - start]
    elif corners is not None:
        boxes = np.array(
            [
                bounding_box(c[k]) if (k := np.isfinite(c[:, 0])).any() else [np.nan] * 4
                for c in corners
            ]
        )
    else:
        raise ValueError(f"its dict has neither boxes nor corners, only {', '.join(given)}")
    count, masks = len(boxes), columns.get("masks")
    scores = _numbers(columns.get("scores", np.ones(count))).reshape(count)
    classes = _class_names(columns.get("labels"), names, count, corners is not None)
    for n in (
        np.flatnonzero(np.isfinite(boxes).all(1) & (scores >= LEAST_CONFIDENCE)) if count else ()
    ):
        mask = None if masks is None else np.squeeze(_numbers(masks[n])) > 0.5
        rle = None if mask is None else dict(coco_mask.encode(np.asfortranarray(mask, np.uint8)))
        own = None if corners is None or np.isnan(corners[n]).all() else corners[n]
        yield Detection(classes[n], float(scores[n]), tuple(boxes[n].tolist()), rle, own)


def _read(output: Any, names: Mapping[int, str]) -> Iterator[Detection]:
    if isinstance(output, Detection):
        corners = None if output.corners is None else _corners(output.corners)[0]
        yield replace(output, corners=corners)
    elif isinstance(output, Mapping):
        yield from _from_columns(output, names)
    elif isinstance(output, Sequence) and all(isinstance(o, Detection | Mapping) for o in output):
        yield from (detection for part in output for detection in _read(part, names))
    elif output is not None:
        yield from _from_columns({"corners": output}, names)


def _check(found: Detection, size_wh: tuple[int, int]) -> None:
    if not (np.isfinite(found.bbox).all() and min(found.bbox[2:]) >= 0):
        raise ValueError("a box ends before it starts; boxes are left, top, right and bottom")
    if not 0 <= found.confidence <= 1:
        raise ValueError(f"a confidence is {found.confidence:g}, and not from 0 to 1")
    if found.rle and tuple(found.rle["size"][::-1]) != size_wh:
        raise ValueError("a mask is not the size of its picture")
    left, top, width, height = found.bbox
    if min(left, top, width, height) > 0 and max(left + width, top + height) <= 1:
        raise ValueError("its coordinates all lie from 0 to 1; they must be in pixels")


def detections_from(
    output: Any, size_wh: tuple[int, int], names: Mapping[int, str] | None = None
) -> list[Detection]:
    """Under our names for classes. `names` are the model's, by number."""
    try:
        detections = list(_read(output, names or {}))
        for found in detections:
            _check(found, size_wh)
    except (ValueError, TypeError, KeyError, IndexError) as error:
        raise RunwaySynthError(
            f"the model's answer can't be read: {error}. In all, {_FORMS}"
        ) from None
    spelling, kept = ClassNames(), []
    for found in detections:
        if (name := spelling.known(found.class_name)) in (None, IGNORED, TAXIWAY):
            message = f"the model's class '{found.class_name}' is none of ours, and is left out"
            warnings.warn(message, stacklevel=1)
        else:
            kept.append(replace(found, class_name=str(name)))
    return kept


def with_corners(found: Detection) -> Detection:
    """A runway that a segmenter gave no corners gets those of the quadrilateral around its mask."""
    if found.class_name != "runway" or found.corners is not None or not found.rle:
        return found
    mask = coco_mask.decode(found.rle)
    if not mask.any() or mask[[0, -1]].any() or mask[:, [0, -1]].any():  # The frame cuts it off.
        return found
    hull = cv2.convexHull(np.argwhere(mask)[:, ::-1].astype(np.float32) + 0.5)
    if len(hull) < 4:
        return found
    warnings.warn("the model gives no corners, so they are fitted to its masks", stacklevel=1)
    corners = cv2.approxPolyN(hull, 4).reshape(4, 2).astype(float)
    return replace(found, corners=pilot_order(corners, mask.shape[::-1]))
