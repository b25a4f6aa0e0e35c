"""A test set and a task: trains models for it, and scores them on it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from tqdm.auto import tqdm

from runway_synth.core.files import write_file
from runway_synth.core.splits import Role
from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate import yolo
from runway_synth.evaluate.intervals import Bootstrap, estimate
from runway_synth.evaluate.leaks import lineage, refuse_leaks
from runway_synth.evaluate.page import Page
from runway_synth.evaluate.scoring import CONFIDENT, ClassScores, DetectionScores, Scores
from runway_synth.formats.collection import ImageSet, open_image_set, refuse_test_split
from runway_synth.labels.columns import TEXT_COLUMNS
from runway_synth.labels.drawing import annotated
from runway_synth.labels.sample import Sample
from runway_synth.models.backbone import Backbone, pretrained
from runway_synth.models.classifier import INPUT_SIZES, Classifier
from runway_synth.models.detector import Detection, Detector
from runway_synth.models.locating import Located, locate
from runway_synth.models.saving import describe, read_description
from runway_synth.models.training.crops import MOST_ROWS, in_memory, labels_of
from runway_synth.models.training.loop import fit, is_trained
from runway_synth.models.training.recognising import (
    BATCH,
    ClassifierTask,
    DetectorTask,
    is_imported,
)
from runway_synth.store.classes import classes_in, classes_named

WORST_CASES = 12
LINEAGE = "trained-on.json"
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


@dataclass(frozen=True)
class Result:
    scores: Scores
    answers: Sequence[Any]  # For each row: its detections, or a value and its probability.
    draws: dict[str, Array]

    @property
    def metrics(self) -> Row:
        return {name: estimate(values) for name, values in self.draws.items()}

    def gain_over(self, other: "Result") -> Row:
        """Both were scored on the same draws, so the interval is of the paired difference."""
        return {
            name: estimate(values - other.draws[name])
            for name, values in self.draws.items()
            if name in other.draws
        }


def open_dataset(name: str | Path, usual_role: Role) -> ImageSet:
    samples = open_image_set(name, usual_role)
    if samples.files:
        raise RunwaySynthError(
            f"{name} holds images but no dataset; `runway-synth import` makes one"
        )
    return samples


def _padded(found: Detection, margin_px: float) -> Detection:
    return replace(found, bbox=tuple(np.add(found.bbox, np.array([-1, -1, 2, 2]) * margin_px)))


class Bench:
    def __init__(
        self, test: ImageSet, training: Training, box_margin_px: float = 0, overwrite: bool = False
    ) -> None:
        self.test, self.training = test, training
        self._box_margin_px, self._overwrite = box_margin_px, overwrite
        present = classes_in(test.folder, test.splits.values())
        self.classes = classes_named(training.classes, present) if training.classes else present
        if len(test) > MOST_ROWS:
            raise RunwaySynthError(
                f"a test set holds at most {MOST_ROWS:,} rows, and {test.name} has more"
            )
        self.samples = self._labelled(test, MOST_ROWS)
        self.bootstrap = Bootstrap(self.samples)

    def _labelled(self, samples: ImageSet, limit: int) -> list[Sample]:
        column = self.training.column
        rows = [
            s
            for s in in_memory(samples, limit)
            if (s.columns[column] if column else s.objects) is not None
        ]
        if not (rows if column else any(labels_of(sample, self.classes) for sample in rows)):
            raise RunwaySynthError(
                f"no row of {samples.name} has "
                f"{f'a {column}' if column else 'an object of a class to detect'}"
            )
        return rows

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

    def train(self, sources: Sources, out: Path) -> Path:
        sets, training = [samples for source in sources for samples, _ in source], self.training
        marks = self.admit(sets)
        backbone = None if training.yolo else locate(training.backbone, "backbone")
        settings = asdict(training) | {
            "classes": [] if training.column else self.classes,
            "backbone": backbone and backbone.to_row(),
            "data": [
                [(s.name, s.fingerprint[:16], min(len(s), n)) for s, n in source]
                for source in sources
            ],
        }
        if not is_trained(out, settings, self._overwrite):
            self._fit(sources, backbone, out, settings)
        write_file(out / LINEAGE, json.dumps(sorted(marks)).encode())
        return out

    def _fit(self, sources: Sources, backbone: Located | None, out: Path, settings: Row) -> None:
        training = self.training
        if backbone is None:
            sets = [samples for source in sources for samples, _ in source]
            yolo.train_yolo(str(training.yolo), sets, self.classes, out, settings)
            return describe(out, {"kind": "yolo", "settings": settings})
        most = min(MOST_ROWS, training.steps * BATCH)
        rows = [
            [row for s, n in source for row in self._labelled(s, min(n, most))]
            for source in sources
        ]
        torch.manual_seed(training.seed)
        resnet = Backbone(pretrained(backbone))
        if training.column:
            return fit(ClassifierTask(resnet, rows, training.column, training.crop), out, settings)
        return fit(DetectorTask(resnet, rows, self.classes), out, settings)

    def predict(self, model: Path) -> list[Any]:
        if (model / LINEAGE).exists():
            refuse_leaks(json.loads((model / LINEAGE).read_bytes()), self.test)
        images = (sample.image for sample in tqdm(self.samples, "testing", unit="row", leave=False))
        if self.training.column:
            return list(map(Classifier.load(model).classify, images))
        detector: Detector | yolo.YoloDetector
        margin_px = self._box_margin_px
        if model.is_file() or read_description(model, ("detector", "yolo"))["kind"] == "yolo":
            detector = yolo.YoloDetector(model if model.is_file() else model / yolo.WEIGHTS)
        else:
            detector = Detector.load(model)
            margin_px *= not detector.looseness.any()
        return [
            [_padded(d, margin_px) for d in detector.detect(image, self._loose)] for image in images
        ]

    def score(self, answers: Sequence[Any]) -> Result:
        column = self.training.column
        scores: Scores = (
            ClassScores([sample.columns[column] for sample in self.samples], answers)
            if column
            else DetectionScores(self.samples, answers, self.classes)
        )
        return Result(scores, answers, self.bootstrap.draws(scores))

    def run(self, sources: Sources, out: Path) -> Result:
        return self.score(self.predict(self.train(sources, out)))

    def _pictured(self, number: int, answer: Any) -> tuple[Array, str]:
        sample, column = self.samples[number], self.training.column
        picture = annotated(sample, 560, ())
        if column:
            return (
                picture,
                f"{sample.id}: {sample.columns[column]}, taken for {answer[0]} ({answer[1]:.2f})",
            )
        truth = [(label.bbox, (60, 255, 90)) for label in labels_of(sample, self.classes)]
        for bbox, colour in truth + [
            (d.bbox, (255, 50, 50)) for d in answer if d.confidence >= CONFIDENT
        ]:
            cv2.rectangle(picture, [round(v * 560 / sample.size_wh[0]) for v in bbox], colour, 2)
        return picture, sample.id

    def describe(self, result: Result, page: Page) -> Row:
        """Add one model's scores by condition, and its worst cases, to the page and the report."""
        headline, breakdown = result.scores.headline, self.bootstrap.breakdown(result.scores)
        if breakdown:
            page.heading("By condition and range")
        for name, parts in breakdown.items():
            page.intervals(
                f"{headline} by {name}", {value: part[headline] for value, part in parts.items()}
            )
        for name, parts in breakdown.items():
            page.table(parts, name)
        errors = result.scores.errors
        worst = [
            int(n) for n in np.argsort(-errors, kind="stable")[:WORST_CASES] if errors[n] > 1e-6
        ]
        page.heading(
            "Worst cases" + ("" if self.training.column else ": labels in green, detections in red")
        )
        page.pictures(self._pictured(number, result.answers[number]) for number in worst)
        groups = len({sample.group for sample in self.samples})
        page.text(
            f"Tested on {len(self.samples):,} rows of {self.test.name} in {groups:,} groups. "
            "Intervals cover 95% of draws of whole groups."
        )
        return {
            "test": {
                "name": self.test.name,
                "splits": list(self.test.splits),
                "rows": len(self.samples),
                "groups": groups,
            },
            "task": self.training.column or {"classes": self.classes},
            "headline": headline,
            "metrics": result.metrics,
            "breakdown": breakdown,
            "worst": [self.samples[number].id for number in worst],
        }
