"""A test set and a task: trains models for it, and scores them on it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from runway_synth.api.models import ModelLike, model_path, open_model
from runway_synth.core.files import contents_digest
from runway_synth.core.types import Row
from runway_synth.core.vocabulary import DEBRIS_CLASSES
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate import yolo
from runway_synth.evaluate.leaks import refuse_leaks
from runway_synth.evaluate.predictions import detect_all
from runway_synth.evaluate.scorer import Result, Scorer
from runway_synth.formats.collection import ImageSet, lineage, refuse_test_split
from runway_synth.labels.columns import TEXT_COLUMNS
from runway_synth.models.backbone import Backbone, pretrained
from runway_synth.models.box_classifier import DEFAULT_EMBEDDING
from runway_synth.models.classifier import INPUT_SIZES, Classifier
from runway_synth.models.detections import Detection
from runway_synth.models.locating import Located, locate
from runway_synth.models.saving import describe, load_weights, read_lineage, write_lineage
from runway_synth.models.training.box_classifying import embedding_for
from runway_synth.models.training.crops import MOST_ROWS, all_rows, in_memory, labels_of
from runway_synth.models.training.loop import fit, is_trained
from runway_synth.models.training.recognising import (
    BATCH,
    ClassifierTask,
    DetectorTask,
    is_imported,
)

# A source is some sets that are drawn from as one, each with a limit on its rows.
Sources = Sequence[Sequence[tuple[ImageSet, int]]]


@dataclass(frozen=True)
class Training:
    """What to learn, and how."""

    column: str | None = None  # Classify this column, instead of detecting objects.
    crop: str = "none"
    classes: Sequence[str] = ()
    steps: int = 1500
    seed: int = 0
    backbone: str = "microsoft/resnet-18"
    embedding: str = DEFAULT_EMBEDDING
    yolo: str | None = None

    def __post_init__(self) -> None:
        faults = {
            f"the column must be one of {', '.join(TEXT_COLUMNS)}": self.column
            not in (None, *TEXT_COLUMNS),
            f"the crop must be {' or '.join(INPUT_SIZES)}": self.crop not in INPUT_SIZES,
            "a crop is for classifying a column": self.crop != "none" and not self.column,
            "YOLO is for detecting, not for classifying a column": self.yolo and self.column,
            "steps must be 1 or more": self.steps < 1,
        }
        for message in (message for message, wrong in faults.items() if wrong):
            raise RunwaySynthError(message)


def _merged(detections: list[Detection], classes: Sequence[str]) -> list[Detection]:
    """The names given to one box count once, where they are all scored as debris."""
    merged: dict[object, Detection] = {}
    for number, found in enumerate(detections):
        coarse = found.class_name in DEBRIS_CLASSES and found.class_name not in classes
        if first := merged.get(key := found.bbox if coarse else number):
            found = replace(first, confidence=min(first.confidence + found.confidence, 1))
        merged[key] = found
    return list(merged.values())


def _padded(found: Detection, margin_px: float) -> Detection:
    return replace(found, bbox=tuple(np.add(found.bbox, np.array([-1, -1, 2, 2]) * margin_px)))


class Bench(Scorer):
    def __init__(
        self, test: ImageSet, training: Training, box_margin_px: float = 0, overwrite: bool = False
    ) -> None:
        super().__init__(test, all_rows(test), training.classes, training.column)
        self.training, self._box_margin_px, self._overwrite = training, box_margin_px, overwrite

    @cached_property
    def _loose(self) -> bool:
        return any(
            is_imported(s) and not label.polygons for s in self.samples for label in s.objects or ()
        )

    def admit(self, sets: Sequence[ImageSet]) -> set[str]:
        """The lineage of some training data, which must be no test split, nor akin to this one."""
        marks = set().union(*map(lineage, sets))
        refuse_leaks(marks, self.test)
        for samples in sets:
            refuse_test_split(samples.name, samples.splits, "no model is trained on one")
        return marks

    def train(self, sources: Sources, out: Path, start: Path | None = None) -> Path:
        """A detector goes on from the weights of the model in `start`, if one is given."""
        sets, training = [samples for source in sources for samples, _ in source], self.training
        marks = self.admit(sets).union(read_lineage(start) if start else ())
        backbone = None if training.yolo else locate(training.backbone, "backbone")
        detects = backbone and not training.column
        embedding = embedding_for(self.classes, training.embedding) if detects else None
        settings = asdict(training) | {
            "classes": [] if training.column else self.classes,
            "backbone": backbone and backbone.to_row(),
            "data": [
                [(s.name, s.fingerprint[:16], min(len(s), n)) for s, n in source]
                for source in sources
            ],
        }
        del settings["embedding"]
        settings |= {"embedding": embedding.to_row()} if embedding else {}
        settings |= {"start": contents_digest(start)[:16]} if start else {}
        if not is_trained(out, settings, self._overwrite):
            self._fit(sources, backbone, embedding, out, settings, start)
        write_lineage(out, marks)
        return out

    def _fit(
        self,
        sources: Sources,
        backbone: Located | None,
        embedding: Located | None,
        out: Path,
        settings: Row,
        start: Path | None,
    ) -> None:
        training = self.training
        if backbone is None:
            sets = [samples for source in sources for samples, _ in source]
            weights = start / yolo.WEIGHTS if start else training.yolo
            yolo.train_yolo(str(weights), sets, self.classes, out, settings)
            return describe(out, {"kind": "yolo", "settings": settings})
        most = min(MOST_ROWS, training.steps * BATCH)
        rows = [
            [row for s, n in source for row in self._labelled(s, in_memory(s, min(n, most)))]
            for source in sources
        ]
        torch.manual_seed(training.seed)
        resnet = Backbone(pretrained(backbone))
        if training.column:
            return fit(ClassifierTask(resnet, rows, training.column, training.crop), out, settings)
        task = DetectorTask(resnet, rows, self.classes, embedding)
        if start:
            load_weights(task.network, start)
        return fit(task, out, settings)

    def predict(self, model: ModelLike) -> list[Any]:
        if self.training.column:
            folder = model_path(str(model))
            refuse_leaks(read_lineage(folder), self.test)
            classify = Classifier.load(folder).classify
            return [
                classify(s.image) for s in tqdm(self.samples, "testing", unit="row", leave=False)
            ]
        masked = all(o.polygons for s in self.samples for o in labels_of(s, self.classes))
        predictor = open_model(model, masks=masked)
        refuse_leaks(predictor.trained_on, self.test)
        loosely = predictor.detect_loosely
        margin_px = 0 if loosely else self._box_margin_px
        found = detect_all(loosely if loosely and self._loose else predictor.detect, self.samples)
        return [[_padded(d, margin_px) for d in _merged(own, self.classes)] for own in found]

    def run(self, sources: Sources, out: Path) -> Result:
        return self.score(self.predict(self.train(sources, out)))
