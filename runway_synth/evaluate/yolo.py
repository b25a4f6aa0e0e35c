"""Ultralytics YOLO as a back end. It is AGPL, so nothing imports it unless it is asked for."""

import math
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from pycocotools import mask as coco_mask

from runway_synth.api.exporting import export_dataset
from runway_synth.core.files import write_file
from runway_synth.core.types import Array, Row
from runway_synth.errors import require
from runway_synth.formats.collection import ImageSet
from runway_synth.models.detector import LEAST_CONFIDENCE, Detection

WEIGHTS, BATCH, SIDE_PX = "yolo.pt", 16, 640


def _open(weights: str | Path) -> Any:
    require("yolo", "the YOLO back end")
    from ultralytics import YOLO

    return YOLO(str(weights))


def train_yolo(
    name: str, sets: Sequence[ImageSet], classes: Sequence[str], out: Path, settings: Row
) -> None:
    """For the whole number of epochs that comes nearest to the steps asked for."""
    model = _open(name)
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        folders = []
        for number, samples in enumerate(sets):
            (split,) = samples.splits
            folder = Path(scratch, str(number))
            export_dataset(
                f"yolo-{model.task}",
                samples.folder,
                folder,
                config=samples.config,
                split=split,
                classes=classes,
            )
            data = yaml.safe_load((folder / "data.yaml").read_text())
            folders.append(str(folder / "images" / split))
        listing = Path(scratch, "data.yaml")
        listing.write_text(yaml.safe_dump(data | {"train": folders, "val": folders[0]}))
        epochs = max(round(settings["steps"] / math.ceil(sum(map(len, sets)) / BATCH)), 1)
        model.train(
            data=listing,
            epochs=epochs,
            batch=BATCH,
            imgsz=SIDE_PX,
            seed=settings["seed"],
            val=False,
            plots=False,
            project=scratch,
        )
        write_file(out / WEIGHTS, model.trainer.last.read_bytes())


class YoloDetector:
    def __init__(self, weights: Path) -> None:
        self._model = _open(weights)

    def detect(self, image: Array, loose: bool = False) -> list[Detection]:
        bgr = np.ascontiguousarray(image[..., ::-1])
        (result,) = self._model.predict(
            bgr, conf=LEAST_CONFIDENCE, retina_masks=True, max_det=100, verbose=False
        )
        result, detections = result.cpu().numpy(), []
        for number, (left, top, right, bottom, confidence, kind) in enumerate(
            result.boxes.data.tolist()
        ):
            mask = result.masks and np.asfortranarray(result.masks.data[number], np.uint8)
            corners = result.keypoints.xy[number] if result.keypoints else None
            detections.append(
                Detection(
                    result.names[int(kind)],
                    confidence,
                    (left, top, right - left, bottom - top),
                    None if mask is None else dict(coco_mask.encode(mask)),
                    corners if corners is not None and len(corners) == 4 else None,
                )
            )
        return detections
