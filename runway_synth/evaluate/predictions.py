"""Reads a user's own predictions from a COCO results file."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from runway_synth.errors import RunwaySynthError
from runway_synth.exporting import file_stem
from runway_synth.networks.detector import Detection
from runway_synth.schema import Row, Sample
from runway_synth.tables import json_id, read_json


def _rows_by_name(samples: Sequence[Sample]) -> dict[str, int | None]:
    """By id, by exported file and by imported file; None for a name that two rows answer to."""
    taken: set[str] = set()
    rows: dict[str, int | None] = {}
    for number, sample in enumerate(samples):
        files = [
            Path(stage["file"]).stem for stage in sample.provenance["stages"] if "file" in stage
        ]
        for name in {sample.id, file_stem(sample.id, taken), *files}:
            rows[name] = None if name in rows else number
    return rows


def _rle(segmentation: Any, sample: Sample) -> Row | None:
    width, height = sample.size_wh
    if not segmentation:
        return None
    if isinstance(segmentation, list):
        return dict(coco_mask.merge(coco_mask.frPyObjects(segmentation, height, width)))
    if segmentation["size"] != [height, width]:
        raise ValueError("its mask is not the size of its image")
    packed = isinstance(segmentation["counts"], str)
    return dict(segmentation if packed else coco_mask.frPyObjects(segmentation, height, width))


def _detection(note: Row, class_name: str, sample: Sample) -> Detection:
    rle: Any = _rle(note.get("segmentation"), sample)
    bbox = np.array(note["bbox"] if "bbox" in note or not rle else coco_mask.toBbox(rle), float)
    if (
        bbox.shape != (4,)
        or not np.isfinite([*bbox, float(note["score"])]).all()
        or min(bbox[2:]) < 0
    ):
        raise ValueError("it needs a score, and a bbox of x, y, width and height")
    corners = np.reshape(note["keypoints"], (4, 3))[:, :2] if note.get("keypoints") else None
    return Detection(class_name, float(note["score"]), tuple(bbox.tolist()), rle, corners)


def read_predictions(
    path: Path, annotations: Path | None, samples: Sequence[Sample], exported_classes: Sequence[str]
) -> list[list[Detection]]:
    """Ids are those of `annotations`, or else those that `export coco` gives."""
    by_name = _rows_by_name(samples)
    rows = by_name | {str(number + 1): number for number in range(len(samples))}
    names = {str(number): name for number, name in enumerate(exported_classes, 1)}
    try:
        if annotations:
            coco, spelt = read_json(annotations), {name.lower(): name for name in exported_classes}
            files = {
                json_id(image["id"]): PurePosixPath(image["file_name"].replace("\\", "/"))
                for image in coco["images"]
            }
            rows = {
                key: by_name.get(str(file.with_suffix("")), by_name.get(file.stem))
                for key, file in files.items()
            }
            names = {
                json_id(c["id"]): spelt.get(c["name"].lower(), c["name"])
                for c in coco["categories"]
            }
    except (KeyError, TypeError, AttributeError):
        raise RunwaySynthError(
            f"{annotations} doesn't list images and categories as COCO does"
        ) from None
    notes, found = read_json(path), [list[Detection]() for _ in samples]
    if not isinstance(notes, list):
        raise RunwaySynthError(f"{path} is not a COCO results file, which is a list of detections")
    for number, note in enumerate(notes, 1):
        try:
            row, name = rows.get(json_id(note["image_id"])), names.get(json_id(note["category_id"]))
            if row is None or name is None:
                raise ValueError(
                    f"its {'image' if row is None else 'category'}_id isn't one of the test set's; "
                    "give the COCO file that numbers them as --annotations"
                )
            found[row].append(_detection(note, name, samples[row]))
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise RunwaySynthError(f"{path}, detection {number}: {cause}") from None
    return found
