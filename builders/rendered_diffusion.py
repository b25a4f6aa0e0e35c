"""Builds a diffusion dataset that needs no template photos. Launch one rank for each GPU."""

import argparse

import runway_synth
from runway_synth.recipe.loading import parse_assignments

CONFIGS: dict[str, dict[str, object]] = {
    "restyled": {"diffusion.mode": "image"},
    "new_scenery": {"seed": 1, "diffusion.mode": "inpaint"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="runway-synth-diffusion")
    parser.add_argument("--rows", type=int, default=20_000, help="in each config's train split")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    splits = {"train": given.rows, "validation": max(given.rows // 20, 1)}
    for name, settings in CONFIGS.items():
        overrides = settings | parse_assignments(given.set, "--set")
        runway_synth.build("diffusion", given.out, name=name, splits=splits, overrides=overrides)


if __name__ == "__main__":
    main()
