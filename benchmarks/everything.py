"""Times every recipe, stage, importer, exporter and evaluator, by command line and from Python.

Each case and each peer runs in a process of its own, on one worker and one thread, so its start-up
and its peak memory count.
"""

import argparse
import itertools
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cases import Case, Scale, cases
from measuring import Cost, run_cli, run_python

HERE = Path(__file__).parent
# These compare features with their peers within one process.
SCRIPTS = ("effects", "reading", "diffusion")
# supervision holds a full-size mask for each object, and filled 23 GB at four times this.
MOST_SUPERVISION_PIXELS = 2 * 10**8
COLUMNS = ("Case", "Size", "Rows", "CLI ms", "Python ms", "Wall s", "MB", "Peer", "Its ms", "Ratio")


def timed(command: list[object], scale: Scale) -> Cost:
    for leftover in (scale.out, scale.folder / "cache"):
        shutil.rmtree(leftover, ignore_errors=True)
    return run_python(
        *command,
        RUNWAY_SYNTH_CACHE=str(scale.folder / "cache"),
        HF_DATASETS_CACHE=str(scale.folder / "cache"),
    )


def measure(case: Case, scale: Scale, interfaces: list[str], cycles_s: float | None) -> list[str]:
    """The cells of a case's line. Times are CPU milliseconds a row."""
    for name in case.inputs:
        if not (scale.folder / name).exists():
            run_python(HERE / "inputs.py", name, scale.folder)
    commands: dict[str, list[object] | None] = {
        "cli": ["-m", "runway_synth", *case.arguments] if case.arguments else None,
        "python": ["-c", f"from runway_synth import {case.imports}; {case.call}"],
    }
    costs = {
        name: timed(command, scale)
        for name in interfaces
        if (command := commands[name]) is not None
    }
    if not costs:
        return []
    if case.name == "approach":  # Later cases read its rows.
        scale.out.rename(scale.stored)
    rows, first = case.rows or scale.rows, next(iter(costs.values()))
    peer_s = cycles_s if case.peer == "Cycles" else None
    if case.peer_call and (case.peer != "supervision" or scale.pixels <= MOST_SUPERVISION_PIXELS):
        peer_s = timed([HERE / "peers.py", *case.peer_call], scale).cpu_s / rows
    own = [f"{1000 * costs[name].cpu_s / rows:.1f}" if name in costs else "" for name in commands]
    return [
        *(case.name, scale.size, str(rows), *own, f"{first.wall_s:.1f}"),
        f"{max(cost.peak_mb for cost in costs.values()):.0f}",
        *(
            (case.peer, f"{1000 * peer_s:.1f}", f"{peer_s * rows / first.cpu_s:.1f}x")
            if peer_s
            else ("", "", "")
        ),
    ]


def time_start_up() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        one = ["build", "--split", "train=1", "--overwrite", "--out"]
        print(f"--help: {run_cli('--help').wall_s:.2f} s")
        for number, name in enumerate(("cold", "warm", "warm", "warm")):
            cost = run_cli(*one, f"{scratch}/{number}", NUMBA_CACHE_DIR=scratch)
            print(f"one row, {name}: {cost.wall_s:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cycles-s",
        nargs="+",
        default=[],
        metavar="SIZE=SECONDS",
        help="Blender Cycles' CPU time for a frame, as in 1280x720=1.2",
    )
    parser.add_argument("--sizes", nargs="+", default=["320x192", "1280x720", "3840x2160"])
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 10_000])
    parser.add_argument(
        "--interfaces", nargs="+", choices=("cli", "python"), default=["cli", "python"]
    )
    parser.add_argument("--only", default="", help="a pattern for the names of the cases to run")
    given = parser.parse_args()
    cycles_s = {size: float(s) for size, s in (pair.split("=") for pair in given.cycles_s)}
    if re.search(given.only, "start-up"):
        time_start_up()
    run_python(HERE / "inputs.py", "kernels", "")
    print("|", " | ".join(COLUMNS), "|\n" + "| --- " * len(COLUMNS) + "|")
    for size, rows in itertools.product(given.sizes, given.rows):
        with tempfile.TemporaryDirectory() as scratch:
            scale = Scale(size, rows, Path(scratch))
            for case in cases(scale):
                wanted = case.name == "approach" or re.search(given.only, case.name)
                if wanted and (cells := measure(case, scale, given.interfaces, cycles_s.get(size))):
                    print("|", " | ".join(cells), "|", flush=True)
    for name in SCRIPTS:
        if re.search(given.only, name):
            subprocess.run([sys.executable, HERE / f"{name}.py"], check=True)


if __name__ == "__main__":
    main()
