"""`python benchmarks` times every feature beside its best peer, in about half an hour.

Each case and each peer runs in a process of its own, on one worker and one thread, so its start-up
and its peak memory count.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cases import Case, Scale, cases
from measuring import Cost, run_cli, run_python

HERE = Path(__file__).parent
SMALL, LARGE = ("320x192", 100), ("1280x720", 150)  # A size, and so many rows.
# These compare features with their peers within one process.
SCRIPTS = ("effects", "scoring", "reading")
COLUMNS = ("Case", "Size", "Rows", "CLI ms", "Python ms", "Wall s", "MB", "Peer", "Its ms", "Ratio")


def timed(command: list[object], scale: Scale) -> Cost:
    for leftover in (scale.out, scale.folder / "cache"):
        shutil.rmtree(leftover, ignore_errors=True)
    return run_python(
        *command,
        RUNWAY_SYNTH_CACHE=str(scale.folder / "cache"),
        HF_DATASETS_CACHE=str(scale.folder / "cache"),
    )


def measure(case: Case, scale: Scale, cycles_s: float | None) -> list[str]:
    """The cells of a case's line. Times are CPU milliseconds a row."""
    for name in case.inputs:
        if not (scale.folder / name).exists():
            run_python(HERE / "inputs.py", name, scale.folder)
    commands: dict[str, list[object] | None] = {
        "cli": ["-m", "runway_synth", *case.arguments] if case.arguments else None,
        "python": ["-c", f"from runway_synth import {case.imports}; {case.call}"],
    }
    # The two interfaces differ only in their start, so large inputs take just one.
    names = [name for name, command in commands.items() if command][: 2 - scale.large]
    costs = {name: timed(commands[name] or [], scale) for name in names}
    if case.name == "approach":  # Later cases read its rows.
        scale.out.rename(scale.stored)
    rows, first = case.rows or scale.rows, next(iter(costs.values()))
    peer_s = cycles_s if case.peer == "Cycles" else None
    if case.peer_call:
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
        for number, name in enumerate(("cold", "warm")):
            cost = run_cli(*one, f"{scratch}/{number}", NUMBA_CACHE_DIR=scratch)
            print(f"one row, {name}: {cost.wall_s:.1f} s", flush=True)


def time_cases(scale: Scale, only: str, cycles_s: float | None) -> None:
    for case in cases(scale):
        if case.name == "approach" or re.search(only, case.name):
            print("|", " | ".join(measure(case, scale, cycles_s)), "|", flush=True)


def report_in_process(module: str, *arguments: object) -> None:
    call = f"import {module}; {module}.report(*{arguments!r})"
    subprocess.run([sys.executable, "-c", call], cwd=HERE, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cycles-s",
        nargs="+",
        default=[],
        metavar="SIZE=SECONDS",
        help="Blender Cycles' CPU time for a frame, as in 1280x720=1.2",
    )
    parser.add_argument("--only", default="", help="a pattern for the names of the cases to run")
    given = parser.parse_args()
    cycles_s = {size: float(s) for size, s in (pair.split("=") for pair in given.cycles_s)}
    run_python(HERE / "inputs.py", "kernels", "")
    for size, _ in (SMALL, LARGE) if re.search(given.only, "rows") else ():
        report_in_process("rows", size, cycles_s.get(size))
    if re.search(given.only, "start-up"):
        time_start_up()
    for module in (module for module in SCRIPTS if re.search(given.only, module)):
        report_in_process(module)
    print("|", " | ".join(COLUMNS), "|\n" + "| --- " * len(COLUMNS) + "|")
    for size, rows in (SMALL, LARGE):
        with tempfile.TemporaryDirectory() as scratch:
            scale = Scale(size, rows, Path(scratch), (size, rows) == LARGE)
            time_cases(scale, given.only, cycles_s.get(size))


if __name__ == "__main__":
    main()
