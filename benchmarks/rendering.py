"""CPU time and memory of whole rows, from scene to shard, through the command line."""

import argparse
import tempfile
from pathlib import Path

from measuring import Cost, run_cli

CASES = {
    "night": ["--set", "conditions.lighting=night"],
    "rain": ["--set", "conditions.weather=rain"],
    "city": ["--set", "conditions.background=urban"],
    "320x192": ["--size", "320x192"],
    "3840x2160": ["--size", "3840x2160"],
}


def build(rows: int, *options: str, workers: int = 1) -> tuple[Cost, float]:
    """The cost, and the megabytes written."""
    with tempfile.TemporaryDirectory() as out:
        cost = run_cli(
            "build",
            "--out",
            out,
            "--split",
            f"train={rows}",
            "--seed",
            11,
            "--workers",
            workers,
            *options,
        )
        return cost, sum(path.stat().st_size for path in Path(out).rglob("*.parquet")) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cycles-s", type=float, required=True, help="Blender Cycles' CPU time a frame"
    )
    parser.add_argument("--rows", type=int, default=1000)
    arguments = parser.parse_args()
    build(40)  # Compiles the kernels.
    one, _ = build(1)
    print(f"--help {run_cli('--help').wall_s:.2f} s; a one-row build {one.wall_s:.1f} s")
    for rows in (arguments.rows // 10, arguments.rows):
        cost, size_mb = build(rows)
        row_s = cost.cpu_s / rows
        print(
            f"{rows} rows, start-up included: {1000 * row_s:.0f} ms CPU a row, "
            f"{arguments.cycles_s / row_s:.1f}x Cycles; peak {cost.peak_mb:.0f} MB; "
            f"{size_mb:.0f} MB written"
        )
    pair, _ = build(arguments.rows, workers=2)
    print(
        f"two workers: {pair.wall_s:.0f} s, {cost.wall_s / pair.wall_s:.2f}x one; peak "
        f"{pair.peak_mb:.0f} MB"
    )
    for name, options in CASES.items():
        rows = arguments.rows // (50 if name == "3840x2160" else 10)
        cost, _ = build(rows, *options)
        print(
            f"{name}: {1000 * (cost.cpu_s - one.cpu_s) / (rows - 1):.0f} ms CPU a row without "
            f"start-up; peak {cost.peak_mb:.0f} MB"
        )


if __name__ == "__main__":
    main()
