"""Scores a model's answers on the rows of a test set. Nothing here needs PyTorch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate.intervals import Bootstrap, estimate
from runway_synth.evaluate.scoring import ClassScores, DetectionScores, Scores
from runway_synth.formats.collection import ImageSet
from runway_synth.labels.sample import Sample
from runway_synth.models.training.crops import labels_of
from runway_synth.store.classes import classes_in, classes_named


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


class Scorer:
    """For detecting these classes, by default all that are there; or for classifying a column."""

    def __init__(
        self,
        test: ImageSet,
        samples: list[Sample],
        classes: Sequence[str] = (),
        column: str | None = None,
        intervals: bool = True,
    ) -> None:
        self.test, self.column = test, column
        present = classes_in(test.folder, test.splits.values())
        self.classes = classes_named(classes, present) if classes else present
        self.samples = self._labelled(test, samples)
        self.bootstrap = Bootstrap(self.samples, intervals)

    def _labelled(self, samples: ImageSet, read: list[Sample]) -> list[Sample]:
        column = self.column
        rows = [s for s in read if (s.columns[column] if column else s.objects) is not None]
        if not (rows if column else any(labels_of(sample, self.classes) for sample in rows)):
            raise RunwaySynthError(
                f"no row of {samples.name} has "
                f"{f'a {column}' if column else 'an object of a class to detect'}"
            )
        return rows

    def score(self, answers: Sequence[Any]) -> Result:
        scores: Scores = (
            ClassScores([sample.columns[self.column] for sample in self.samples], answers)
            if self.column
            else DetectionScores(self.samples, answers, self.classes)
        )
        return Result(scores, answers, self.bootstrap.draws(scores))
