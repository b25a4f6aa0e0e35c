"""What is timed: each feature as a command and as a call, with its peer."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

SEED = 11  # Nothing was tuned on it.
# A network's cost a row is flat and large, so these cases take few rows.
NETWORK_ROWS, TEST_ROWS = 10, 30
RENDERED: dict[str, tuple[str, dict[str, str]]] = {
    **{name: (name, {}) for name in ("approach", "sequences", "ground", "debris", "overhead")},
    "night": ("approach", {"conditions.lighting": "night"}),
    "fog": ("approach", {"conditions.weather": "fog"}),
}
# supervision reads no Parquet, so to write a format it converts another with the same labels.
CONVERTED_FROM = {
    "coco": "yolo-segment",
    "yolo-detect": "voc",
    "yolo-segment": "coco",
    "voc": "yolo-detect",
    "labelme": "coco",
}
EXPORTED = (*CONVERTED_FROM, "yolo-pose", "lard", "imagefolder")
ONLY_IMPORTED = ("gard", "fs2020", "alina", "video")


class Scale(NamedTuple):
    size: str
    rows: int
    folder: Path
    large: bool

    @property
    def stored(self) -> Path:
        return self.folder / "set"

    @property
    def out(self) -> Path:
        return self.folder / "out"


class Case(NamedTuple):
    name: str
    arguments: Sequence[object]  # Empty if only Python can do it.
    imports: str
    call: str
    inputs: Sequence[str] = ()  # What `inputs.py` must make first.
    peer: str = ""
    peer_call: Sequence[object] = ()  # The arguments of `peers.py`.
    rows: int | None = None  # If not those of the scale.


def _case(name: str, arguments: list[Any], function: str, *given: Any, **options: Any) -> Case:
    words = [repr(str(value) if isinstance(value, Path) else value) for value in given]
    words += [f"{key}={value!r}" for key, value in options.items()]
    return Case(name, arguments, function, f"{function}({', '.join(words)})")


def _build(
    name: str, recipe: str, settings: dict[str, Any], scale: Scale, workers: int = 1
) -> Case:
    arguments = ["build", recipe, "--out", scale.out, "--split", f"train={scale.rows}"]
    arguments += [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    options = {"splits": {"train": scale.rows}, "workers": workers, "overrides": settings}
    return _case(name, [*arguments, "--workers", workers], "build", recipe, scale.out, **options)


def _recipes(scale: Scale) -> Iterator[Case]:
    fresh = {"size": scale.size, "seed": SEED}
    for name, (recipe, settings) in RENDERED.items():
        yield _build(name, recipe, fresh | settings, scale)._replace(peer="Cycles")
    width, height = map(int, scale.size.split("x"))
    lens = {"model": "fisheye", "size": scale.size, "fx": width / 2, "fy": width / 2}
    lens |= {"cx": width / 2, "cy": height / 2, "distortion": [0.01, 0, 0, 0]}
    field = {"airport.file": str(scale.folder / "airfield/runways.csv")}
    log = {"flight.log": str(scale.folder / "airfield/log.csv"), "sequence.frames": scale.rows}
    own_files: dict[str, tuple[str, dict[str, Any]]] = {
        "fisheye": ("approach", {"camera.calibration": lens}),
        "real airfield": ("approach", field),
        "logged flight": ("sequences", field | log),
    }
    for name, (recipe, given) in own_files.items():
        case = _build(name, recipe, fresh | given, scale)
        yield case._replace(inputs=["airfield"], peer="Cycles")
    yield _build("two workers", "approach", fresh, scale, workers=2)
    options = f"n={scale.rows}, size={scale.size!r}, seed={SEED}"
    for name, call in (
        ("generate", f"generate({options}, workers=1)"),
        ("stream", f"all(stream({options}))"),
    ):
        yield Case(name, (), name, call, peer="Cycles")


def _stages(scale: Scale) -> Iterator[Case]:
    stored, source = str(scale.stored), {"source.path": str(scale.stored)}
    for name, recipe, settings in (
        ("variants", "variants", source | {"variants.count": 1}),
        ("adapt", "approach", source | {"adapt.reference": stored}),
    ):
        yield _build(name, recipe, settings, scale)._replace(
            peer="Albumentations", peer_call=(name, stored, scale.out)
        )
    stage = "Albumented(__import__('albumentations').HorizontalFlip())"
    options = f"splits={{'train': {scale.rows}}}, size={scale.size!r}, seed={SEED}, workers=1"
    call = f"build(out={str(scale.out)!r}, {options}, stages=[{stage}])"
    yield Case("approach with a custom stage", (), "Albumented, build", call)
    few, gan, paint = (
        scale._replace(rows=NETWORK_ROWS),
        scale.folder / "gan",
        scale.folder / "paint",
    )
    for name, model, changes in (
        ("cyclegan", gan, {"model.path": str(gan), "filter.enabled": False}),
        (
            "line labeller",
            paint,
            {"line_labeller.finder": str(paint), "line_labeller.colour": "white"},
        ),
    ):
        yield _build(name, "approach", source | changes, few)._replace(
            inputs=[model.name], rows=NETWORK_ROWS
        )


def _formats(scale: Scale) -> Iterator[Case]:
    folder, stored, out = scale.folder, scale.stored, scale.out
    for name in EXPORTED:
        arguments = ["export", name, stored, "--out", out]
        case = _case(f"export {name}", arguments, "export_dataset", name, stored, out)
        if other := CONVERTED_FROM.get(name):
            peer_call = ("convert", other, folder / other, name, out)
            case = case._replace(inputs=[other], peer="supervision", peer_call=peer_call)
        yield case
    for name in (*EXPORTED, *ONLY_IMPORTED):
        arguments = ["import", name, folder / name, "--out", out, "--workers", 1]
        given = name, folder / name, out
        case = _case(f"import {name}", arguments, "import_dataset", *given, workers=1)
        if name in CONVERTED_FROM:
            case = case._replace(peer="supervision", peer_call=("store", *given))
        yield case._replace(inputs=[name])


def _evaluators(scale: Scale) -> Iterator[Case]:
    stored, out, test, results = (str(scale.folder / n) for n in ("set", "out", "test", "results"))
    yield _case("verify", ["verify", stored, "--workers", 1], "verify", stored, 1)
    for name, intervals in (("score with intervals", True), ("score without", False)):
        arguments = ["evaluate", "predictions", results, "--test", stored, "--out", out]
        arguments += ["--no-intervals"] * (not intervals)
        given = results, stored, out
        yield _case(name, arguments, "evaluate_predictions", *given, intervals=intervals)._replace(
            inputs=["coco", "results"],
            peer="pycocotools",
            peer_call=("score", scale.folder / "coco", results),
        )
    model = str(scale.folder / "detector")
    commands: dict[str, list[object]] = {
        "predict": ["predict", model, test],
        "evaluate pose": ["evaluate", "pose", "--model", model, "--test", test],
        "evaluate quality": ["evaluate", "quality", test, "--reference", test],
        "evaluate transfer": ["evaluate", "transfer", "--checkpoint", model, "--test", test],
        "evaluate envelope": ["evaluate", "envelope", "--model", model, "--size", scale.size],
    }
    commands["evaluate envelope"] += ["--rows", TEST_ROWS]
    calls: dict[str, tuple[list[object], dict[str, object]]] = {
        "predict": ([model, test, out], {}),
        "evaluate pose": ([model, test, out], {}),
        "evaluate quality": ([test, out], {"reference": test}),
        "evaluate transfer": ([None, test, out], {"checkpoint": model}),
        "evaluate envelope": ([model, out], {"rows": TEST_ROWS, "size": scale.size}),
    }
    for name, (values, options) in calls.items():
        command = [*commands[name], "--out", out]
        case = _case(name, command, name.replace(" ", "_"), *values, **options)
        yield case._replace(inputs=["test", "detector"], rows=TEST_ROWS)


def cases(scale: Scale) -> Iterator[Case]:
    for group in (_recipes, _stages, _formats, _evaluators):
        yield from group(scale)
