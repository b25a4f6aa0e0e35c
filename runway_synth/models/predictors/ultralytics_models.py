"""Ultralytics' models. That library is AGPL, so nothing imports it unless it is asked for."""

import uuid
from pathlib import Path
from typing import Any

import numpy as np

from runway_synth.core.files import checksum
from runway_synth.errors import RunwaySynthError, require
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import LEAST_CONFIDENCE, Detection
from runway_synth.models.predictors.outputs import detections_from
from runway_synth.models.predictors.predictor import Predictor

WEIGHTS = "yolo.pt"  # In the folder of a model that was trained here.


def open_yolo(weights: str | Path) -> Any:
    require("yolo", "an Ultralytics model")
    from ultralytics import YOLO

    try:
        return YOLO(str(weights))
    except Exception as error:  # It raises whatever unpickling a stranger's file does.
        cause = " ".join(str(error).split())[:200]
        raise RunwaySynthError(f"Ultralytics can't open {weights}: {cause}") from None


def of_ultralytics(model: Any, name: str = "YOLO", fingerprint: str | None = None) -> Predictor:
    def detect(sample: Sample) -> list[Detection]:
        bgr = np.ascontiguousarray(sample.image[..., ::-1])
        (result,) = model.predict(
            bgr, conf=LEAST_CONFIDENCE, retina_masks=True, max_det=100, verbose=False
        )
        if result.boxes is None:
            raise RunwaySynthError(f"{name} gives no boxes; it must detect, segment or find poses")
        cornered = result.keypoints and result.keypoints.xy.shape[1] == 4
        columns = {
            "boxes": result.boxes.xyxy,
            "scores": result.boxes.conf,
            "labels": result.boxes.cls,
            "corners": result.keypoints.xy if cornered else None,
            "masks": result.masks.data if result.masks else None,
        }
        return detections_from(columns, sample.size_wh, result.names)

    return Predictor(name, fingerprint or uuid.uuid4().hex, detect)


def of_ultralytics_file(path: Path) -> Predictor:
    return of_ultralytics(open_yolo(path), path.name, checksum(path))
