"""The folders of models that were trained here."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from runway_synth.core.files import checksum
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import Detection
from runway_synth.models.detector import Detector
from runway_synth.models.predictors import ultralytics_models
from runway_synth.models.predictors.predictor import Predictor
from runway_synth.models.saving import WEIGHTS, read_description, read_lineage


def of_folder(folder: Path, confidence: float, masks: bool) -> Predictor:
    name, trained_on = folder.resolve().name, read_lineage(folder)
    if read_description(folder, ("detector", "yolo"))["kind"] == "yolo":
        yolo = ultralytics_models.of_ultralytics_file(folder / ultralytics_models.WEIGHTS)
        return replace(yolo, name=name, trained_on=trained_on)
    detector = Detector.load(folder)

    def detect(sample: Sample, loose: bool = False) -> list[Detection]:
        return detector.detect(sample.image, loose, confidence, masks)

    loosely = partial(detect, loose=True) if detector.looseness.any() else None
    return Predictor(name, checksum(folder / WEIGHTS), detect, trained_on, loosely)
