"""Scores what a model has already found, without loading any model."""

from collections.abc import Sequence
from pathlib import Path

from runway_synth.core.files import expanded
from runway_synth.core.splits import Role
from runway_synth.core.types import Row
from runway_synth.evaluate.page import Page
from runway_synth.evaluate.predictions import read_predictions
from runway_synth.evaluate.score_report import describe
from runway_synth.evaluate.scorer import Scorer
from runway_synth.formats.collection import open_dataset
from runway_synth.models.training.crops import all_rows

# A score needs none of these, and they are most of the cost of reading a row.
UNSCORED = ("lights", "painted_lines", "horizon")


def evaluate_predictions(
    predictions: str | Path,
    test: str | Path,
    out: str | Path,
    *,
    annotations: str | Path | None = None,
    classes: Sequence[str] = (),
    intervals: bool = True,
) -> Row:
    """Score a model's stored detections, overall and by condition.

    Args:
        predictions: A COCO results file, a whole COCO file, or a dataset from `predict`.
        test: The set to score on, as DIR, DIR:SPLIT or DIR:CONFIG/SPLIT.
        out: The folder for report.json and report.html.
        annotations: The COCO file whose ids those predictions use.
        classes: The classes to score; by default, all in the test set.
        intervals: Whether each score gets a 95% interval. It is quicker without.

    Example:
        report = runway_synth.evaluate_predictions("results.json", "my-set", "reports/scores")
        print(report["metrics"]["ap50"]["value"])
    """
    path, tested = expanded(predictions), open_dataset(test, Role.TEST)
    scorer = Scorer(tested, all_rows(tested, without=UNSCORED), classes, intervals=intervals)
    listing = expanded(annotations) if annotations else None
    result = scorer.score(read_predictions(path, listing, tested, scorer.samples))
    page = Page(f"{path.name}, tested on {tested.name}")
    return page.write({"model": path.name} | describe(scorer, result, page), expanded(out))
