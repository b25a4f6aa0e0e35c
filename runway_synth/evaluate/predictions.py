"""A model's detections in each row of a test set: run now, or read from where they are stored."""

import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask
from tqdm.auto import tqdm

from runway_synth.api.exporting import file_stem
from runway_synth.core.tables import MISREADINGS, cause_of, json_id, read_json
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError, tallied
from runway_synth.formats.classes import ClassNames
from runway_synth.formats.coco import first_image_id
from runway_synth.formats.collection import ImageSet, open_dataset
from runway_synth.formats.entries import points_of
from runway_synth.formats.folders import IMAGE_SUFFIXES
from runway_synth.formats.run_lengths import checked_rle
from runway_synth.geometry.polygons import clipped
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import Detection
from runway_synth.models.predictors.predictor import Detect
from runway_synth.store.classes import classes_in
from runway_synth.store.manifest import Manifest

FARTHEST_PX = 1e15  # A corner beside the camera lies very far out, but not this far.
_ASK_FOR_IDS = "give the COCO file that the model's ids come from as --annotations"
_Find = Callable[[str], int | None]


class _RowNames:
    """Finds a test row by its id, or by the file that it was exported or imported as."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._rows: dict[str, set[int]] = defaultdict(set)
        taken: set[str] = set()
        for number, sample in enumerate(samples):
            files = [Path(s["file"]).stem for s in sample.provenance["stages"] if "file" in s]
            for name in {sample.id, file_stem(sample.id, taken), *files}:
                self._rows[name].add(number)

    def __call__(self, name: str) -> int | None:
        path = PurePosixPath(name.replace("\\", "/"))
        parts = (path.with_suffix("") if path.suffix.lower() in IMAGE_SUFFIXES else path).parts
        found = next(
            filter(None, (self._rows.get("/".join(parts[n:])) for n in range(len(parts)))), set()
        )
        if len(found) > 1:
            raise ValueError(f"'{name}' could be any of {len(found)} rows")
        return min(found, default=None)


@dataclass(frozen=True)
class _Ids:
    """What the ids of a results file mean, as far as that can be checked."""

    rows: dict[str, int | None]
    classes: dict[str, str]


def _ids_of_file(coco: Any, path: Path, samples: Sequence[Sample], find: _Find) -> _Ids:
    try:
        rows = {json_id(image["id"]): find(image["file_name"]) for image in coco["images"]}
        for image in coco["images"]:
            row, size_wh = rows[json_id(image["id"])], (image.get("width"), image.get("height"))
            if row is not None and all(size_wh) and size_wh != samples[row].size_wh:
                raise ValueError(
                    f"{image['file_name']} has another size than row {samples[row].id}"
                )
        return _Ids(rows, {json_id(c["id"]): c["name"] for c in coco["categories"]})
    except (KeyError, TypeError, AttributeError):
        raise RunwaySynthError(f"{path} doesn't list images and categories as COCO does") from None
    except ValueError as error:
        raise RunwaySynthError(f"{path}: {error}") from None


def _ids_of_export(test: ImageSet, count: int, classes: list[str]) -> _Ids:
    (split,) = test.splits.values()
    first = first_image_id(split, classes)
    return _Ids(
        {str(first + row): row for row in range(count)},
        {str(n): name for n, name in enumerate(classes, 1)},
    )


def _rle(segmentation: Any, sample: Sample) -> Row:
    width, height = sample.size_wh
    if isinstance(segmentation, dict):
        if segmentation["size"] != [height, width]:
            raise ValueError("its mask is not the size of its image")
        return checked_rle(segmentation["counts"], sample.size_wh)
    polygons = [points_of(polygon, 0) for polygon in segmentation]
    # pycocotools stores each pixel of an outline, however far from the frame it runs.
    if any(np.abs(points).max(initial=0) > 2 * max(width, height) for points in polygons):
        polygons = clipped(polygons, sample.size_wh)
    if flat := [points.ravel().tolist() for points in polygons if len(points) > 2]:
        return dict(coco_mask.merge(coco_mask.frPyObjects(flat, height, width)))
    return checked_rle([width * height], sample.size_wh)


def _detection(note: Row, class_name: str, sample: Sample) -> Detection:
    rle: Any = _rle(note["segmentation"], sample) if note.get("segmentation") else None
    given = note["bbox"] if "bbox" in note or not rle else coco_mask.toBbox(rle)
    bbox, score = tuple(map(float, given)), float(note["score"])
    if not (
        len(bbox) == 4
        and not isinstance(given, str)
        and math.hypot(*bbox, score) < FARTHEST_PX
        and min(bbox[2:]) >= 0
    ):
        raise ValueError("it needs a score, and a bbox of x, y, width and height")
    corners = None
    if class_name == "runway" and note.get("keypoints"):
        keypoints = np.array(note["keypoints"], float)
        if keypoints.size != 12 or (np.abs(keypoints) > FARTHEST_PX).any():
            raise ValueError("its keypoints must be four corners, each as x, y and visibility")
        # COCO writes a keypoint that isn't given as three zeros.
        keypoints = keypoints.reshape(4, 3)
        corners = np.where(keypoints.any(1, keepdims=True), keypoints[:, :2], np.nan)
    return Detection(class_name, score, bbox, rle, corners)


def detect_all(detect: Detect, samples: Sequence[Sample]) -> list[list[Detection]]:
    return [detect(sample) for sample in tqdm(samples, "testing", unit="row", leave=False)]


def _of_dataset(stored: ImageSet, samples: Sequence[Sample]) -> list[list[Detection]]:
    # It brings in the pose solver, whose import takes longer than scoring a small file.
    from runway_synth.models.predictors.labelling import detections_in

    numbers = {name: n for n, name in enumerate(stored.rows.columns(["id"])["id"].to_pylist())}
    found = []
    for sample in tqdm(samples, f"reading {stored.name}", unit="row", leave=False):
        own = stored.sample(numbers[sample.id]) if sample.id in numbers else None
        if not own or own.picture != sample.picture:
            raise RunwaySynthError(
                f"{stored.name} lacks the picture of row {sample.id}; run `predict` on the test set"
            )
        found.append(detections_in(own))
    return found


def read_predictions(
    path: Path, annotations: Path | None, test: ImageSet, samples: Sequence[Sample]
) -> list[list[Detection]]:
    """The detections of each row. An id counts only where it can be checked what it stands for."""
    if path.is_dir():
        return _of_dataset(open_dataset(path, None), samples)
    present = classes_in(test.folder, Manifest.of(test.folder).select(test.config).values())
    exported, find = list(dict.fromkeys(["runway", *present])), cache(_RowNames(samples))
    notes, certain = read_json(path), False
    if isinstance(notes, dict) and "annotations" in notes:  # It explains its own ids.
        ids, notes, certain = _ids_of_file(notes, path, samples, find), notes["annotations"], True
    elif annotations:
        ids = _ids_of_file(read_json(annotations), annotations, samples, find)
    else:
        ids = _ids_of_export(test, len(samples), exported)
    if not isinstance(notes, list):
        raise RunwaySynthError(f"{path} is not a COCO results file, which is a list of detections")
    # Without a list of classes, one number can only stand for the one class that there is.
    numbers = (json_id(note.get("category_id")) for note in notes if isinstance(note, dict))
    only = present[0] if len(present) == 1 and {*numbers} in ({"0"}, {"1"}) else None
    ours_for = cache(ClassNames(kinds=dict.fromkeys(exported, 0)).known)
    found, strangers = [list[Detection]() for _ in samples], Counter[str]()
    for number, note in enumerate(notes, 1):
        try:
            if not isinstance(note, dict):
                raise ValueError("it is not a map with an image_id, a bbox and a score")
            note = {"score": 1} | note if certain else note
            key = json_id(note["image_id"] if "image_id" in note else note.get("file_name"))
            if key in ids.rows:
                row, name = ids.rows[key], ids.classes.get(json_id(note.get("category_id")))
            else:  # A bare number could be anyone's; a name is the row's own.
                text = note.get("file_name") or (
                    "" if key.isdecimal() and key == str(int(key)) else key
                )
                row, name = find(text) if text else None, only
            if row is None:
                raise ValueError(f"its image_id {key} isn't one of the test set's; {_ASK_FOR_IDS}")
            if not isinstance(said := note.get("category_name") or name, str):
                raise ValueError(f"nothing says which class its category_id is; {_ASK_FOR_IDS}")
            if ours := ours_for(said):
                found[row].append(_detection(note, ours, samples[row]))
            else:
                strangers[said] += 1
        except MISREADINGS as error:
            raise RunwaySynthError(f"{path}, detection {number}: {cause_of(error)}") from None
    if strangers and not any(found):
        raise RunwaySynthError(f"{path} holds no class of the test set, only {tallied(strangers)}")
    if strangers:
        warnings.warn(f"left out detections of unknown classes: {tallied(strangers)}", stacklevel=2)
    return found
