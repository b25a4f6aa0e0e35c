"""What `everything.py` times: each feature as a command and as a call, with its peer."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

SEED = 11  # Nothing was tuned on it.
# A network's cost a row is flat and large, so these cases make few rows, and only at small scales.
NETWORK_ROWS, SMALL_ROWS = 10, 100
RENDERED: dict[str, tuple[str, dict[str, str]]] = {
    **{name: (name, {}) for name in ("approach", "sequences", "ground", "debris", "overhead")},
    "night": ("approach", {"conditions.lighting": "night"}),
    "rain": ("approach", {"conditions.weather": "rain"}),
    "city": ("approach", {"conditions.background": "urban"}),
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

    @property
    def stored(self) -> Path:
        return self.folder / "set"

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def pixels(self) -> int:
        return self.rows * math.prod(map(int, self.size.split("x")))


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
    if scale.rows > SMALL_ROWS:
        return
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
    command = ["evaluate", "transfer", "--out", out, "--test"]
    yield _case(
        "evaluate predictions",
        [*command, stored, "--predictions", results],
        *("evaluate_transfer", None, stored, out),
        predictions=results,
    )._replace(
        inputs=["coco", "results"],
        peer="pycocotools",
        peer_call=("score", scale.folder / "coco", results),
    )
    if scale.rows > SMALL_ROWS:
        return
    arguments = ["evaluate", "quality", stored, "--reference", test, "--out", out]
    quality = _case("evaluate quality", arguments, "evaluate_quality", stored, out, reference=test)
    arguments = [*command, test, "--train", stored, "--steps", "20"]
    transfer = _case(
        "evaluate transfer", arguments, "evaluate_transfer", stored, test, out, steps=20
    )
    yield from (case._replace(inputs=["test"]) for case in (quality, transfer))


def cases(scale: Scale) -> Iterator[Case]:
    for group in (_recipes, _stages, _formats, _evaluators):
        yield from group(scale)
