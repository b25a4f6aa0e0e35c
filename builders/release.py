"""Builds the full release. Run it under `accelerate launch` to share it between machines."""

import argparse
import math
from typing import Any

import runway_synth

Config = tuple[str, dict[str, int], dict[str, Any]]
VISIBILITIES_M = [200, 400, 800, 1500, 3000, 10_000]
CONFIGS: dict[str, Config] = {
    "approach": ("approach", {"train": 100_000, "validation": 5000, "test": 5000}, {}),
    "lard_v2_cone": (
        "approach",
        {"train": 20_000, "test": 2000},
        {
            "seed": 1,
            "size": "1024x1024",
            "pose.preset": "lard_v2",
            "effects.cockpit": False,
            "effects.distortion": False,
        },
    ),
    "visibility_sweep": (
        "approach",
        {"test": 6000},
        {
            "seed": 2,
            "conditions.weather": "fog",
            "pose.distance_m": [100, 2000],
            "sweep": {"visibility_m": VISIBILITIES_M, "lighting": ["day", "night"]},
        },
    ),
    "sequences": ("sequences", {"train": 24_000, "validation": 3000, "test": 3000}, {"seed": 3}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="runway-synth-release")
    parser.add_argument("--share", type=float, default=1.0, help="of the rows, for a trial run")
    arguments = parser.parse_args()
    for name, (recipe, splits, overrides) in CONFIGS.items():
        rows = {split: math.ceil(count * arguments.share) for split, count in splits.items()}
        runway_synth.build(recipe, arguments.out, name=name, splits=rows, overrides=overrides)


if __name__ == "__main__":
    main()
