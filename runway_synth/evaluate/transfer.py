"""Does this data help? One model, scored on one test set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runway_synth.api.models import ModelLike, model_path
from runway_synth.core.files import expanded
from runway_synth.core.splits import Role
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate.bench import Bench, Training
from runway_synth.evaluate.page import Page
from runway_synth.evaluate.results import evaluate_predictions
from runway_synth.evaluate.score_report import describe
from runway_synth.formats.collection import open_dataset
from runway_synth.models.saving import read_description
from runway_synth.models.training.crops import MOST_ROWS


def evaluate_transfer(
    train: Sequence[str | Path] | str | Path | None,
    test: str | Path,
    out: str | Path,
    *,
    checkpoint: ModelLike | None = None,
    predictions: str | Path | None = None,
    annotations: str | Path | None = None,
    box_margin_px: float = 0,
    overwrite: bool = False,
    **training: Any,
) -> Row:
    """Train a model, or take one or its predictions, and score it.

    Args:
        train: The sets to train on.
        test: The set to score on, as DIR, DIR:SPLIT or DIR:CONFIG/SPLIT.
        out: The folder to write.
        checkpoint: Any model that `predict` takes, or a classifier, in place of `train`.
        predictions: A COCO results file or a dataset from `predict`, in place of `train`.
        annotations: The COCO file whose ids those predictions use.
        box_margin_px: Added to each side of predicted boxes, for loosely labelled tests.
        overwrite: Replace what is there, if it was made otherwise.
        training: `column`, `crop`, `classes`, `steps`, `seed`, `backbone`, `embedding` or `yolo`.

    Example:
        runway_synth.evaluate_transfer(["my-set"], "real:test", "reports/transfer")
    """
    if sum(map(bool, (train, checkpoint, predictions))) != 1:
        raise RunwaySynthError("give just one of: training data, a checkpoint, or predictions")
    out, how, tested = expanded(out), Training(**training), open_dataset(test, Role.TEST)
    if isinstance(checkpoint, str | Path) and (folder := model_path(checkpoint)).is_dir():
        stored = read_description(folder, ("detector", "classifier", "yolo"))
        how = replace(
            how, column=stored.get("column"), classes=how.classes or stored["settings"]["classes"]
        )
    if predictions and how.column:
        raise RunwaySynthError("a COCO results file holds detections, not the values of a column")
    if predictions:
        return evaluate_predictions(
            predictions, test, out, annotations=annotations, classes=how.classes
        )
    bench = Bench(tested, how, box_margin_px, overwrite)
    if checkpoint:
        named = isinstance(checkpoint, str | Path)
        subject = Path(str(checkpoint)).name if named else getattr(checkpoint, "__name__", "model")
        result = bench.score(bench.predict(checkpoint))
    else:
        sets = [
            open_dataset(name, Role.TRAIN)
            for name in ([train] if isinstance(train, str | Path) else train or ())
        ]
        subject = " + ".join(samples.name for samples in sets)
        result = bench.run([[(samples, MOST_ROWS)] for samples in sets], out / "model")
    page = Page(f"{subject}, tested on {tested.name}")
    return page.write({"model": subject} | describe(bench, result, page), out)
