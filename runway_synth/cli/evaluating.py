"""The `evaluate` commands."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import runway_synth
from runway_synth.cli.options import Overwrite, Seed, Settings, command_group, given, pairs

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
Margin = Annotated[float, Option(help="Pixels to pad exact boxes by, to meet loosely drawn ones.")]
Recipe = Annotated[str, Option(help="The recipe to start from.")]


def _say(metrics: dict[str, Any], prefix: str = "") -> None:
    from runway_synth.evaluate.page import cell_text

    typer.echo(
        prefix
        + ", ".join(
            f"{name} {cell_text(value)}" for name, value in metrics.items() if value is not None
        )
    )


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
    _say(report["metrics"])
    typer.echo(f"Wrote {out / 'report.html'}")


@app.command(context_settings={"allow_extra_args": True})
def transfer(
    context: typer.Context,
    test: Test,
    out: Out,
    train: Annotated[
        list[str] | None, Option(metavar="DIR ...", help="By default, their train splits.")
    ] = None,
    checkpoint: Annotated[Path | None, Option(help="Score this model folder or YOLO file.")] = None,
    predictions: Annotated[Path | None, Option(help="Score this COCO results file.")] = None,
    annotations: Annotated[
        Path | None, Option(help="The COCO file whose ids the results use.")
    ] = None,
    column: Column = None,
    crop: Annotated[str | None, Option(help="For a column: none or below-horizon.")] = None,
    classes: Classes = None,
    steps: Steps = None,
    seed: Seed = None,
    backbone: Backbone = None,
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
            yolo=yolo,
        ),
    )
    _say(report["metrics"])
    typer.echo(f"Wrote {out / 'report.html'}")


@app.command()
def experiment(
    real: Annotated[str, Option(metavar="DIR")],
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
    )
    report = runway_synth.evaluate_experiment(
        real, synthetic, test, out, box_margin_px=box_margin, overwrite=overwrite, **options
    )
    for name, found in report["arms"].items():
        headline = report["headline"]
        _say(
            {
                headline: found["metrics"][headline],
                "over the control": (found["gain_over_control"] or {}).get(headline),
            },
            f"{name}: ",
        )
    typer.echo(f"Wrote {out / 'report.html'}")


@app.command()
def steer(
    report: Annotated[Path, Argument(help="A report of `transfer` on a validation split.")],
    out: Annotated[Path, Option(help="The new recipe file.")],
    recipe: Recipe = "approach",
    settings: Settings = None,
) -> None:
    """Write a recipe weighted toward a model's failures."""
    runway_synth.steer(report, out, recipe, pairs(settings))
    typer.echo(f"Wrote {out}")


@app.command()
def loop(
    validation: Annotated[str, Option(metavar="DIR", help="By default, its validation split.")],
    test: Test,
    out: Out,
    recipe: Recipe = "approach",
    settings: Settings = None,
    rounds: Annotated[int | None, Option(help="By default 2.")] = None,
    rows: Annotated[int | None, Option(help="Rows in each round; by default 1,000.")] = None,
    column: Column = None,
    classes: Classes = None,
    steps: Steps = None,
    seed: Seed = None,
    backbone: Backbone = None,
    box_margin: Margin = 0,
    overwrite: Overwrite = False,
) -> None:
    """Build, train and steer for several rounds, beside uniform sampling."""
    options = given(
        rounds=rounds,
        rows=rows,
        column=column,
        classes=classes,
        steps=steps,
        seed=seed,
        backbone=backbone,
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
    for name, key in (
        ("steered", "metrics"),
        ("uniform", "uniform"),
        ("gain", "gain_over_uniform"),
    ):
        _say(report[key], f"{name}: ")
    typer.echo(f"Wrote {out / 'report.html'}")
