"""The `evaluate` commands."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import runway_synth
from runway_synth.cli.options import (
    MODEL_HELP,
    Confidence,
    Overwrite,
    Seed,
    Settings,
    Size,
    command_group,
    given,
    pairs,
)

app = command_group(
    "Measure a dataset, or a model trained on it. A DIR may be DIR:SPLIT or DIR:CONFIG/SPLIT."
)

Out = Annotated[Path, Option(help="A folder for report.json and report.html.")]
Test = Annotated[str, Option(metavar="DIR", help="By default, its test split.")]
Steps = Annotated[int | None, Option(min=1, help="Training steps; by default 1,500.")]
Column = Annotated[str | None, Option(help="Classify this column instead of detecting objects.")]
Classes = Annotated[
    list[str] | None, Option("--class", help="A class to detect; by default all in the test set.")
]
Backbone = Annotated[
    str | None, Option(help="A ResNet's Hub id or folder; by default microsoft/resnet-18.")
]
Embedding = Annotated[
    str | None,
    Option(help="The DINOv2 that names debris, or none; by default facebook/dinov2-small."),
]
Margin = Annotated[float, Option(help="Pixels to pad exact boxes by, to meet loosely drawn ones.")]
Predictions = Annotated[
    Path | None, Option(help="Score this COCO results file, or dataset from `predict`.")
]
Annotations = Annotated[Path | None, Option(help="The COCO file whose ids the results use.")]
Recipe = Annotated[str, Option(help="The recipe to start from.")]


def _announce(report: dict[str, Any], out: Path) -> None:
    typer.echo("\n".join([*report["verdict"], f"Wrote {out / 'report.html'}"]))


@app.command()
def pose(
    test: Test,
    out: Out,
    model: Annotated[str | None, Option(metavar="MODEL", help=MODEL_HELP)] = None,
    predictions: Predictions = None,
    annotations: Annotations = None,
    confidence: Confidence = None,
) -> None:
    """A model's error in metres and degrees, by range and condition."""
    options = given(predictions=predictions, annotations=annotations, confidence=confidence)
    _announce(runway_synth.evaluate_pose(model, test, out, **options), out)


@app.command()
def envelope(
    model: Annotated[str, Option(metavar="MODEL", help=MODEL_HELP)],
    out: Out,
    recipe: Recipe = "approach",
    settings: Settings = None,
    rows: Annotated[int | None, Option(help="Frames to try; by default 600.")] = None,
    tolerance: Annotated[
        float | None,
        Option(help="The position error allowed, as a share of range; by default 0.1."),
    ] = None,
    confidence: Confidence = None,
    size: Size = None,
    seed: Seed = None,
) -> None:
    """Where a model stops working. It renders its own frames."""
    options = given(rows=rows, tolerance=tolerance, confidence=confidence, size=size, seed=seed)
    report = runway_synth.evaluate_envelope(
        model, out, recipe=recipe, overrides=pairs(settings), **options
    )
    _announce(report, out)


@app.command()
def quality(
    dataset: Annotated[str, Argument(metavar="DIR")],
    out: Out,
    reference: Annotated[
        str | None, Option(metavar="DIR", help="Real pictures: a dataset or a folder.")
    ] = None,
    templates: Annotated[
        str | None, Option(metavar="DIR", help="The dataset that rows were made from.")
    ] = None,
    embedding: Annotated[
        str | None, Option(help="A DINOv2 or CLIP model; by default facebook/dinov2-small.")
    ] = None,
    inception: Annotated[str | None, Option(help="Weights for FID and KID, or none.")] = None,
    limit: Annotated[
        int | None, Option(help="Rows of each set for the networks; by default 2,500.")
    ] = None,
    window: Annotated[
        int | None, Option(min=16, help="Compare windows of this size, not whole frames.")
    ] = None,
) -> None:
    """Realism, variety, duplicates and contents."""
    options = given(
        reference=reference,
        templates=templates,
        embedding=embedding,
        inception=inception,
        limit=limit,
        window_px=window,
    )
    if inception == "none":
        options["inception"] = None
    report = runway_synth.evaluate_quality(dataset, out, **options)
    _announce(report, out)


@app.command()
def predictions(
    results: Annotated[Path, Argument(help="A COCO results file, or a dataset from `predict`.")],
    test: Test,
    out: Out,
    annotations: Annotations = None,
    classes: Classes = None,
    intervals: Annotated[bool, Option(help="Give each score a 95% interval.")] = True,
) -> None:
    """Score a model's stored detections, by condition and range."""
    options = given(annotations=annotations, classes=classes, intervals=intervals)
    _announce(runway_synth.evaluate_predictions(results, test, out, **options), out)


@app.command(context_settings={"allow_extra_args": True})
def transfer(
    context: typer.Context,
    test: Test,
    out: Out,
    train: Annotated[
        list[str] | None, Option(metavar="DIR ...", help="By default, their train splits.")
    ] = None,
    checkpoint: Annotated[str | None, Option(metavar="MODEL", help=MODEL_HELP)] = None,
    predictions: Predictions = None,
    annotations: Annotations = None,
    column: Column = None,
    crop: Annotated[str | None, Option(help="For a column: none or below-horizon.")] = None,
    classes: Classes = None,
    steps: Steps = None,
    seed: Seed = None,
    backbone: Backbone = None,
    embedding: Embedding = None,
    yolo: Annotated[
        str | None, Option(metavar="MODEL", help="Train this Ultralytics model instead.")
    ] = None,
    box_margin: Margin = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train a small model, and score it by condition and range."""
    report = runway_synth.evaluate_transfer(
        [*(train or ()), *context.args],
        test,
        out,
        checkpoint=checkpoint,
        predictions=predictions,
        annotations=annotations,
        box_margin_px=box_margin,
        overwrite=overwrite,
        **given(
            column=column,
            crop=crop,
            classes=classes,
            steps=steps,
            seed=seed,
            backbone=backbone,
            embedding=embedding,
            yolo=yolo,
        ),
    )
    _announce(report, out)


@app.command()
def experiment(
    real: Annotated[
        list[str], Option(metavar="DIR", help="Repeat it to compare few real rows with many.")
    ],
    synthetic: Annotated[str, Option(metavar="DIR")],
    test: Test,
    out: Out,
    adapted: Annotated[
        str | None, Option(metavar="DIR", help="By default, made with the adapt stage.")
    ] = None,
    arm: Annotated[list[str] | None, Option(help="Run only these arms, and the control.")] = None,
    rows: Annotated[int | None, Option(help="Rows that each arm adds; by default 2,000.")] = None,
    column: Column = None,
    classes: Classes = None,
    steps: Steps = None,
    seed: Seed = None,
    backbone: Backbone = None,
    embedding: Embedding = None,
    box_margin: Margin = 0,
    overwrite: Overwrite = False,
) -> None:
    """Compare real, augmented, synthetic and adapted training data at equal cost."""
    options = given(
        adapted=adapted,
        arms=arm,
        rows=rows,
        column=column,
        classes=classes,
        steps=steps,
        seed=seed,
        backbone=backbone,
        embedding=embedding,
    )
    report = runway_synth.evaluate_experiment(
        real, synthetic, test, out, box_margin_px=box_margin, overwrite=overwrite, **options
    )
    _announce(report, out)


@app.command()
def steer(
    report: Annotated[
        Path, Argument(help="A report of `envelope`, or of `transfer` on validation data.")
    ],
    out: Annotated[Path, Option(help="The new recipe file.")],
    recipe: Recipe = "approach",
    settings: Settings = None,
) -> None:
    """Write a recipe weighted toward a model's failures."""
    runway_synth.steer(report, out, recipe, pairs(settings))
    typer.echo(f"Wrote {out}")


@app.command()
def loop(
    out: Out,
    validation: Annotated[
        str | None, Option(metavar="DIR", help="Steer by this set, and not by the envelope.")
    ] = None,
    test: Annotated[
        str | None, Option(metavar="DIR", help="By default, one is rendered across the envelope.")
    ] = None,
    recipe: Recipe = "approach",
    settings: Settings = None,
    rounds: Annotated[int | None, Option(help="By default 2.")] = None,
    rows: Annotated[int | None, Option(help="Rows in each round; by default 1,000.")] = None,
    seeds: Annotated[int | None, Option(help="Whole runs to average; by default 1.")] = None,
    envelope_rows: Annotated[int | None, Option(help="By default 400.")] = None,
    test_rows: Annotated[int | None, Option(help="By default 900.")] = None,
    column: Column = None,
    classes: Classes = None,
    steps: Steps = None,
    seed: Seed = None,
    backbone: Backbone = None,
    embedding: Embedding = None,
    box_margin: Margin = 0,
    overwrite: Overwrite = False,
) -> None:
    """Build, train and steer for several rounds, beside uniform sampling."""
    options = given(
        rounds=rounds,
        seeds=seeds,
        envelope_rows=envelope_rows,
        test_rows=test_rows,
        rows=rows,
        column=column,
        classes=classes,
        steps=steps,
        seed=seed,
        backbone=backbone,
        embedding=embedding,
    )
    report = runway_synth.evaluate_loop(
        validation,
        test,
        out,
        recipe=recipe,
        overrides=pairs(settings),
        box_margin_px=box_margin,
        overwrite=overwrite,
        **options,
    )
    _announce(report, out)
