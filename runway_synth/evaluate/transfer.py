"""Does this data help? One model on one test set, or several arms side by side."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runway_synth.api.building import build
from runway_synth.api.models import ModelLike, model_path
from runway_synth.core.splits import Role
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate.bench import Bench, Training
from runway_synth.evaluate.intervals import estimate
from runway_synth.evaluate.page import Page
from runway_synth.evaluate.results import evaluate_predictions
from runway_synth.evaluate.score_report import describe, gain_sentence
from runway_synth.formats.collection import ImageSet, open_dataset
from runway_synth.models.saving import read_description
from runway_synth.models.training.crops import MOST_ROWS

CONTROL = "real+augmented"
# The sets that each arm adds to the real one.
ARMS = {
    "real": (),
    "synthetic": ("synthetic",),
    CONTROL: ("augmented",),
    "real+synthetic": ("synthetic",),
    "real+adapted": ("adapted",),
    "all": ("augmented", "synthetic", "adapted"),
}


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
        training: `column`, `crop`, `classes`, `steps`, `seed`, `backbone` or `yolo`.

    Example:
        runway_synth.evaluate_transfer(["my-set"], "real:test", "reports/transfer")
    """
    if sum(map(bool, (train, checkpoint, predictions))) != 1:
        raise RunwaySynthError("give just one of: training data, a checkpoint, or predictions")
    out, how, tested = Path(out).expanduser(), Training(**training), open_dataset(test, Role.TEST)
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


def _derived(
    recipe: str, source: ImageSet, out: Path, rows: int, overwrite: bool, settings: Row
) -> ImageSet:
    if len(source.splits) > 1:
        raise RunwaySynthError(f"name one split of {source.name}")
    origin = {"source.path": source.folder, "source.config": source.config}
    build(
        recipe,
        out,
        splits=dict.fromkeys(source.splits, rows),
        overrides=origin | settings,
        overwrite=overwrite,
    )
    return open_dataset(out, Role.TRAIN)


def evaluate_experiment(
    real: str | Path,
    synthetic: str | Path,
    test: str | Path,
    out: str | Path,
    *,
    adapted: str | Path | None = None,
    arms: Sequence[str] | None = None,
    rows: int = 2000,
    box_margin_px: float = 0,
    overwrite: bool = False,
    **training: Any,
) -> Row:
    """Train on real rows with and without ours, for the same steps, and compare.

    Args:
        real: The real training set.
        synthetic: The rendered set.
        test: The set to score on, as DIR, DIR:SPLIT or DIR:CONFIG/SPLIT.
        out: The folder to write.
        adapted: Rendered rows that are adapted already.
        arms: Which mixtures to train; docs/evaluation.md lists them.
        rows: How many rows an arm adds to the real ones.
        box_margin_px: Added to each side of predicted boxes, for loosely labelled tests.
        overwrite: Replace what is there, if it was made otherwise.
        training: `column`, `crop`, `classes`, `steps`, `seed`, `backbone` or `yolo`.

    Example:
        runway_synth.evaluate_experiment("real", "my-set", "real", "reports/arms")
    """
    if unknown := set(arms or ()) - set(ARMS):
        raise RunwaySynthError(f"arm '{min(unknown)}' is not one of {', '.join(ARMS)}")
    if rows < len(ARMS["all"]):
        raise RunwaySynthError(f"an arm adds at least {len(ARMS['all'])} rows")
    out, how = Path(out).expanduser(), Training(**training)
    bench = Bench(open_dataset(test, Role.TEST), how, box_margin_px, overwrite)
    reals, sets = open_dataset(real, Role.TRAIN), {"synthetic": open_dataset(synthetic, Role.TRAIN)}
    if adapted:
        sets["adapted"] = open_dataset(adapted, Role.TRAIN)
    bench.admit([reals, *sets.values()])
    rows = min(rows, *map(len, sets.values()))
    chosen = {name: added for name, added in ARMS.items() if name in (CONTROL, *(arms or ARMS))}
    count = min(math.ceil(rows / len(reals)), 1000)
    sets["augmented"] = _derived(
        "variants",
        reals,
        out / "augmented",
        rows,
        overwrite,
        {"variants.count": count, "seed": how.seed},
    )
    if not adapted and any("adapted" in added for added in chosen.values()):
        reference = f"{reals.folder}:{reals.config}/{next(iter(reals.splits))}"
        sets["adapted"] = _derived(
            "approach",
            sets["synthetic"],
            out / "adapted",
            rows,
            overwrite,
            {"adapt.reference": reference},
        )
    results = {}
    for name, added in chosen.items():
        sources = [
            [(reals, MOST_ROWS)] * (name != "synthetic"),
            [(sets[part], rows // len(added)) for part in added],
        ]
        results[name] = bench.run([source for source in sources if source], out / "models" / name)
    headline = results[CONTROL].scores.headline
    gains = {
        name: result.gain_over(results[CONTROL])
        for name, result in results.items()
        if name != CONTROL
    }
    page = Page(f"Arms tested on {bench.test.name}")
    page.text(
        f"Each arm trained for {how.steps:,} steps. There are {len(reals):,} real rows, and "
        f"{rows:,} are added to them."
    )
    page.intervals(headline, {name: result.metrics[headline] for name, result in results.items()})
    page.verdict(
        *(
            gain_sentence(f"'{name}'", gains[name][headline], headline, f"'{CONTROL}'")
            for name in gains
        )
    )
    page.intervals("Gain over the control", {n: gains[n][headline] for n in gains}, shares=False)
    page.table("Arms", {name: result.metrics for name, result in results.items()})
    page.table("Gain over the augmented control", gains)
    best = max(results, key=lambda name: results[name].draws[headline][0])
    page.verdict(f"The best arm is '{best}'.")
    page.heading(f"The best arm: {best}")
    report: Row = describe(bench, results[best], page) | {
        "best": best,
        "steps": how.steps,
        "real_rows": len(reals),
        "added_rows": rows,
    }
    report["arms"] = {
        name: {"metrics": result.metrics, "gain_over_control": gains.get(name)}
        for name, result in results.items()
    }
    for name in results:
        errors = [1 - results[arm].draws[headline] for arm in (name, "real") if arm in results]
        if len(errors) == 2 and errors[1].all():
            report["arms"][name]["error_ratio_to_real"] = estimate(errors[0] / errors[1])
    return page.write(report, out)
