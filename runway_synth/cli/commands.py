"""Each command, as a thin call into the library."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import runway_synth
from runway_synth.cli import evaluating
from runway_synth.cli.options import (
    MODEL_HELP,
    Confidence,
    Config,
    Folder,
    Overwrite,
    Seed,
    Settings,
    Size,
    Workers,
    command_group,
    given,
    pairs,
)
from runway_synth.errors import RunwaySynthError, tallied

if TYPE_CHECKING:
    from runway_synth.pipeline.runner import BuildReport

# Read off the folder, as loading the recipes' module would slow `--help` down.
_RECIPES = ", ".join(
    sorted(p.stem for p in Path(__file__).parents[1].glob("recipe/built_in/*.yaml"))
)
app = command_group("Exactly labelled runway images for vision-based landing.")
app.add_typer(evaluating.app, name="evaluate")


def _announce(report: "BuildReport") -> None:
    counts = ", ".join(f"{split} {rows:,}" for split, rows in report.rows.items())
    if report.finished:
        typer.echo(
            f"{report.path} holds config '{report.config}': {counts} ({report.rows_made:,} rows "
            "made now)"
        )
        if report.rejections:
            typer.echo(f"Rejected attempts: {tallied(report.rejections)}")
    else:
        typer.echo(f"This rank made {report.rows_made:,} rows; the last to finish writes the card.")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(runway_synth.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def build(
    recipe: Annotated[
        str | None, Argument(help=f"A YAML file, or one of {_RECIPES}; by default approach.")
    ] = None,
    out: Annotated[Path, Option(help="The dataset folder.")] = Path("runway-synth"),
    name: Config = None,
    split: Annotated[
        list[str] | None, Option(metavar="NAME=ROWS", help="A split to build; may be repeated.")
    ] = None,
    size: Size = None,
    seed: Seed = None,
    workers: Workers = None,
    settings: Settings = None,
    overwrite: Overwrite = False,
    source: Annotated[
        str | None,
        Option("--from", metavar="DIR_OR_REPO_ID", help="Take the recipe from this dataset."),
    ] = None,
    from_config: Config = None,
) -> None:
    """Make Parquet shards and a card from a recipe. Run it again to resume."""
    report = runway_synth.build(
        recipe,
        out,
        splits=pairs(split, "--split") or None,
        name=name,
        seed=seed,
        size=size,
        overrides=pairs(settings),
        workers=workers,
        overwrite=overwrite,
        from_dataset=source,
        from_config=from_config,
    )
    _announce(report)


@app.command()
def preview(
    source: Annotated[str, Argument(metavar="DIR|RECIPE")] = "approach",
    out: Annotated[Path, Option(help="A sheet (.png, .jpg), or one landing (.mp4, .gif).")] = Path(
        "sheet.png"
    ),
    rows: Annotated[int, Option(min=1, max=400, help="Rows on the sheet.")] = 16,
    name: Config = None,
    split: Annotated[str | None, Option(help="By default the first.")] = None,
    overlays: Annotated[
        str, Option(help="Any of mask, markings, boxes, corners, lines, lights, depth; or none.")
    ] = "mask,boxes,corners,lights",
    size: Size = None,
    seed: Seed = None,
    settings: Settings = None,
) -> None:
    """Draw rows with their labels and conditions."""
    from runway_synth.api.preview import write_preview

    chosen = {word.strip().lower() for word in overlays.split(",")} - {"none", ""}
    write_preview(source, out, rows, name, split, chosen, pairs(settings), size=size, seed=seed)
    typer.echo(f"Wrote {out}")


@app.command()
def verify(folder: Folder, workers: Workers = None) -> None:
    """Check checksums, schema, labels, and that no group or picture is in two splits."""
    typer.echo(f"{folder} is sound: {runway_synth.verify(folder, workers):,} rows")


@app.command("import")
def import_(
    format: Annotated[
        str,
        Argument(
            help="lard, gard, fs2020, labelme, coco, voc, alina, yolo-detect, yolo-segment, "
            "yolo-pose, imagefolder or video."
        ),
    ],
    source: Annotated[str, Argument(help="A folder or a file; for lard, also a Hub id.")],
    out: Annotated[Path, Option(help="The dataset folder.")],
    split: Annotated[
        list[str] | None,
        Option(metavar="NAME[=SHARE]", help="One split for all, or shares to divide groups by."),
    ] = None,
    group_by: Annotated[
        str | None,
        Option(
            metavar="RULE", help="folder, file, or a regular expression for the clip in a name."
        ),
    ] = None,
    name: Annotated[str, Option(metavar="CONFIG")] = "imported",
    classes: Annotated[
        list[str] | None,
        Option("--class", metavar="THEIRS=OURS", help="Map a class, or ignore it."),
    ] = None,
    weather: Annotated[str | None, Option(help="Stamp this on every row.")] = None,
    lighting: Annotated[str | None, Option(help="Stamp this on every row.")] = None,
    credit: Annotated[str | None, Option(help="The owner and licence, for the card.")] = None,
    root: Annotated[Path | None, Option(help="The folder that labels may name files in.")] = None,
    source_config: Annotated[str | None, Option(help="The config of a Hub source.")] = None,
    skip_faulty: Annotated[
        bool, Option("--skip-faulty", help="List images with faults, and leave them out.")
    ] = False,
    start: Annotated[float, Option(help="Video: seconds to skip.")] = 0.0,
    end: Annotated[float | None, Option(help="Video: the second to stop at.")] = None,
    fps: Annotated[float, Option(help="Video: frames to keep each second.")] = 2.0,
    keep_duplicates: Annotated[
        bool, Option("--keep-duplicates", help="Video: keep frames that barely change.")
    ] = False,
    list_files: Annotated[
        bool, Option("--list-files", help="Say what became of each file.")
    ] = False,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Convert a dataset or video into our schema."""
    single = split[0] if split and len(split) == 1 and "=" not in split[0] else None
    report = runway_synth.import_dataset(
        format,
        source,
        out,
        split=single or pairs(split, "--split") or None,
        group_by=group_by,
        name=name,
        classes=pairs(classes, "--class"),
        weather=weather,
        lighting=lighting,
        credit=credit,
        root=root,
        source_config=source_config,
        skip_faulty=skip_faulty,
        start_s=start,
        end_s=end,
        frames_per_s=fps,
        keep_duplicates=keep_duplicates,
        workers=workers,
        overwrite=overwrite,
    )
    for path, fate in report.files.items() if list_files else ():
        typer.echo(f"{path}: {fate}")
    if report.files:
        typer.echo(
            f"Files: {tallied(Counter(fate.partition(':')[0] for fate in report.files.values()))}"
        )
    _announce(report)


@app.command()
def export(
    format: Annotated[
        str,
        Argument(
            help="yolo-detect, yolo-segment, yolo-pose, coco, voc, labelme, lard, euroc or "
            "imagefolder; for a model, onnx."
        ),
    ],
    folder: Annotated[Path, Argument(metavar="DIR", help="A dataset, or a model of ours.")],
    out: Annotated[Path, Option(help="A new folder; for a model, a new file.")],
    name: Config = None,
    split: Annotated[str | None, Option(help="By default all.")] = None,
    classes: Annotated[
        list[str] | None,
        Option(
            "--class", help="A class to write, such as runway or light; by default all but lights."
        ),
    ] = None,
    rle: Annotated[bool, Option("--rle", help="COCO: run-length masks, not polygons.")] = False,
    size: Annotated[
        str | None, Option(metavar="WxH", help="ONNX: of its pictures; by default 1280x720.")
    ] = None,
) -> None:
    """Write a dataset in a trainer's format, or a model as ONNX."""
    is_model = format.lower() == "onnx"
    if (name or split or classes or rle) if is_model else size:
        raise RunwaySynthError("--size is for onnx alone, and the other options are for datasets")
    if is_model:
        typer.echo(f"Wrote {runway_synth.export_onnx(folder, out, size=size)}")
        return
    rows = runway_synth.export_dataset(
        format, folder, out, config=name, split=split, classes=classes, rle=rle
    )
    typer.echo(f"Wrote {rows:,} rows to {out}")


@app.command()
def predict(
    model: Annotated[str, Argument(help=MODEL_HELP)],
    source: Annotated[str, Argument(help="A picture, a video, a folder of either, or a dataset.")],
    out: Annotated[Path, Option(help="The dataset folder.")],
    film: Annotated[Path | None, Option(help="An .mp4 or .gif with the corners drawn on.")] = None,
    calibration: Annotated[
        Path | None, Option(help="The camera's file. With --runway, rows get a pose.")
    ] = None,
    camera: Annotated[str | None, Option(help="Which camera of that file.")] = None,
    camera_model: Annotated[
        str | None, Option(help="pinhole or fisheye, if the file doesn't say.")
    ] = None,
    runway: Annotated[
        str | None, Option(metavar="LENGTHxWIDTH", help="In metres, such as 3000x45.")
    ] = None,
    rise: Annotated[
        float | None, Option(help="Metres that the far threshold is above the near one.")
    ] = None,
    confidence: Confidence = None,
    fps: Annotated[float | None, Option(help="Video: frames a second; by default all.")] = None,
    start: Annotated[float | None, Option(help="Video: seconds to skip.")] = None,
    end: Annotated[float | None, Option(help="Video: the second to stop at.")] = None,
    name: Config = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a model, and store what it finds as a model-labelled dataset."""
    report = runway_synth.predict(
        model,
        source,
        out,
        film=film,
        calibration=calibration,
        camera=camera,
        camera_model=camera_model,
        runway=runway,
        rise_m=rise,
        frames_per_s=fps,
        start_s=start,
        end_s=end,
        overwrite=overwrite,
        **given(confidence=confidence, name=name),
    )
    _announce(report)
    if film:
        typer.echo(f"Wrote {film}")


@app.command()
def remake(
    source: Annotated[str, Argument(metavar="DIR_OR_REPO_ID")],
    row_id: Annotated[str, Argument(metavar="ID")],
    out: Annotated[Path, Option(help="The image; its labels go beside it.")] = Path("row.png"),
    name: Config = None,
    size: Size = None,
    settings: Settings = None,
) -> None:
    """Make one row again, at another size or under other conditions."""
    from runway_synth.api.preview import write_row

    row = runway_synth.remake(source, row_id, config=name, size=size, overrides=pairs(settings))
    typer.echo("Wrote " + ", ".join(map(str, write_row(row, out))))


@app.command()
def browse(
    folder: Folder,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    reference: Annotated[
        str | None, Option(metavar="DIR", help="Real pictures for the blind rating.")
    ] = None,
    predictions: Annotated[
        str | None, Option(metavar="DIR", help="A dataset from `predict`, to draw over the labels.")
    ] = None,
) -> None:
    """Serve a page, to this machine only, for looking through and reviewing a dataset."""
    from runway_synth.browse.server import make_server

    with make_server(folder, port, reference, predictions) as server:
        typer.echo(f"Browse http://127.0.0.1:{server.server_port}/ (Ctrl-C stops)")
        server.serve_forever()


@app.command()
def train(
    kind: Annotated[str, Argument(help="detector, cyclegan, ddpm, lora or paint.")],
    data: Annotated[str, Argument(metavar="DIR", help="A dataset or a folder of images.")],
    out: Annotated[Path, Option(help="The model's folder.")],
    reference: Annotated[
        str | None, Option(metavar="DIR", help="cyclegan: the real pictures to take after.")
    ] = None,
    steps: Annotated[int | None, Option(min=1)] = None,
    seed: Seed = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Such as size=64.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a model that builds can then use. Run it again to resume."""
    options = pairs(settings) | given(steps=steps, seed=seed)
    if reserved := options.keys() & {"kind", "data", "out", "reference", "overwrite"}:
        raise RunwaySynthError(f"{min(reserved)} is an argument of its own, not a setting")
    runway_synth.train_model(kind, data, out, reference=reference, overwrite=overwrite, **options)
    samples = ", and its samples in samples.jpg" * (out / "samples.jpg").exists()
    typer.echo(f"{out} holds the model{samples}")


@app.command()
def publish(
    folder: Folder,
    repo_id: Annotated[str, Argument(metavar="NAMESPACE/NAME")],
    public: Annotated[bool, Option("--public", help="Let anyone read it.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would change.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Verify a dataset and upload it to the Hugging Face Hub, privately unless --public."""
    result = runway_synth.publish(folder, repo_id, public, dry_run, overwrite)
    for path, size_bytes in result.uploads.items():
        typer.echo(f"upload {path} ({size_bytes:,} bytes)")
    for path in result.deletions:
        typer.echo(f"delete {path}")
    typer.echo(f"Published {result.url}" if result.url else "Dry run: nothing was changed.")
