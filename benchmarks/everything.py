"""Times every recipe, stage, importer, exporter and evaluator, by command line and from Python.

Each case runs in a process of its own on one worker, so its start-up and its peak memory count.
"""

import argparse
import itertools
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from measuring import Cost, run_cli, run_python

RENDERED: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in ("approach", "sequences", "ground", "debris", "overhead")},
    "night": ("approach", {"conditions.lighting": "night"}),
    "rain": ("approach", {"conditions.weather": "rain"}),
    "city": ("approach", {"conditions.background": "urban"}),
}
FORMATS = (
    "coco",
    "yolo-detect",
    "yolo-segment",
    "yolo-pose",
    "voc",
    "labelme",
    "lard",
    "imagefolder",
)
# These time features beside peers that need more than a number to stand for them.
WITH_PEERS = ("effects", "reading", "diffusion")


class Case(NamedTuple):
    name: str
    arguments: list[Any]
    call: str  # The same thing in Python.


def _build(
    name: str, recipe: str, settings: dict[str, Any], rows: int, out: Path, workers: int = 1
) -> Case:
    options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    return Case(
        name,
        ["build", recipe, "--out", out, "--split", f"train={rows}", "--workers", workers, *options],
        f"build({recipe!r}, {str(out)!r}, splits={{'train': {rows}}}, workers={workers}, "
        f"overrides={settings!r})",
    )


def cases(size: str, rows: int, folder: Path, models: dict[str, str]) -> Iterator[Case]:
    """The first builds the dataset that later ones read."""
    stored, out = str(folder / "set"), folder / "out"
    fresh = {"size": size, "seed": 11}  # Nothing was tuned on this seed.
    for name, (recipe, settings) in RENDERED.items():
        yield _build(
            name, recipe, fresh | settings, rows, Path(stored) if name == "approach" else out
        )
    yield _build("two workers", "approach", fresh, rows, out, workers=2)
    yield _build("variants", "variants", {"source.path": stored}, rows, out)
    for name, settings in {
        "adapt": {"adapt.reference": stored},
        **{key: {key: path} for key, path in models.items()},
    }.items():
        colour = {"line_labeller.colour": "yellow"} if name.startswith("line_labeller") else {}
        yield _build(name, "approach", settings | colour | {"source.path": stored}, rows, out)
    yield Case("verify", ["verify", stored, "--workers", 1], f"verify({stored!r}, 1)")
    for name in FORMATS:
        yield Case(
            f"export {name}",
            ["export", name, stored, "--out", out],
            f"export_dataset({name!r}, {stored!r}, {str(out)!r})",
        )
        files = str(folder / name)
        yield Case(
            f"import {name}",
            ["import", name, files, "--out", out, "--workers", 1],
            f"import_dataset({name!r}, {files!r}, {str(out)!r}, workers=1)",
        )
    yield Case(
        "evaluate quality",
        ["evaluate", "quality", stored, "--reference", stored, "--out", out],
        f"evaluate_quality({stored!r}, {str(out)!r}, reference={stored!r})",
    )
    test = str(folder / "test")
    yield Case(
        "evaluate transfer",
        ["evaluate", "transfer", "--train", stored, "--test", test, "--steps", 50, "--out", out],
        f"evaluate_transfer({stored!r}, {test!r}, {str(out)!r}, steps=50)",
    )


def measure(case: Case, interface: str, size: str, folder: Path) -> Cost:
    for leftover in ("out", "cache", *["set"] * (case.name == "approach")):
        shutil.rmtree(folder / leftover, ignore_errors=True)
    kind, _, name = case.name.partition(" ")
    if kind == "import" and not (folder / name).exists():
        run_cli("export", name, folder / "set", "--out", folder / name)
    if name == "transfer":
        run_cli("build", "--out", folder / "test", "--split", "test=20", "--size", size)
    environment = {"RUNWAY_SYNTH_CACHE": str(folder / "cache")}
    if interface == "cli":
        return run_cli(*case.arguments, **environment)
    return run_python("-c", f"import runway_synth; runway_synth.{case.call}", **environment)


def start_up(cold: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        one = ["build", "--split", "train=1", "--out"]
        run_cli("build", "--split", "train=40", "--workers", 1, "--out", f"{scratch}/warm-up")
        print(f"--help: {run_cli('--help').wall_s:.2f} s")
        print(f"one row, warm: {run_cli(*one, f'{scratch}/warm').wall_s:.1f} s")
        if cold:
            print(
                "one row, cold: "
                f"{run_cli(*one, f'{scratch}/cold', NUMBA_CACHE_DIR=scratch).wall_s:.1f} s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cycles-s",
        type=float,
        required=True,
        help="Blender Cycles' CPU time for a 1280x720 frame",
    )
    parser.add_argument("--sizes", nargs="+", default=["320x192", "1280x720", "3840x2160"])
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 10_000])
    parser.add_argument(
        "--interfaces", nargs="+", choices=("cli", "python"), default=["cli", "python"]
    )
    parser.add_argument("--only", default="", help="a pattern for the names of the cases to run")
    parser.add_argument(
        "--model", action="append", default=[], metavar="model.path=DIR|line_labeller.finder=DIR"
    )
    given = parser.parse_args()
    start_up(cold=bool(re.search(given.only, "cold")))
    print(
        "| Case | Size | Rows | Through | CPU ms a row | Wall s | Peak MB | Peer |\n"
        + "| --- " * 8
        + "|"
    )
    for size, rows in itertools.product(given.sizes, given.rows):
        with tempfile.TemporaryDirectory() as scratch:
            listed = cases(
                size, rows, Path(scratch), dict(text.split("=", 1) for text in given.model)
            )
            for case, interface in itertools.product(listed, given.interfaces):
                if case.name == "approach" or re.search(given.only, case.name):
                    cost = measure(case, interface, size, Path(scratch))
                    row_s = cost.cpu_s / rows
                    peer = f"{given.cycles_s / row_s:.1f}x Cycles" * (
                        case.name in RENDERED and size == "1280x720"
                    )
                    cells = (
                        case.name,
                        size,
                        rows,
                        interface,
                        f"{1000 * row_s:.1f}",
                        f"{cost.wall_s:.1f}",
                        f"{cost.peak_mb:.0f}",
                        peer,
                    )
                    print("|", " | ".join(map(str, cells)), "|", flush=True)
    for name in WITH_PEERS:
        if re.search(given.only, name):
            subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)


if __name__ == "__main__":
    main()
