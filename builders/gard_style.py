"""Rebuilds a dataset after the manner of GARD from a LARD folder, with its labels checked.

Each image stays in its template's split, so LARD's test photos give test rows only.
"""

import argparse
from pathlib import Path

import runway_synth
from runway_synth.recipe.loading import parse_assignments

BASE = {
    "size": "1024x1024",
    "diffusion.mode": "text",
    "diffusion.steps": 30,
    "diffusion.prompts_per_template": 6,
    "diffusion.images_per_prompt": 3,
}
VARIANTS = {"variants.count": 3, "variants.roll_deg": [-25, 25], "conditions.lighting": "day"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lard", type=Path)
    parser.add_argument("--out", type=Path, default=Path("gard-style"))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    templates = given.out.with_name(f"{given.out.name}-templates")
    runway_synth.import_dataset("lard", given.lard, templates)
    overrides = BASE | {"source.path": templates} | parse_assignments(given.set, "--set")
    runway_synth.build("diffusion", given.out, name="base", overrides=overrides)
    source = {"source.path": given.out, "source.config": "base"}
    for name, weather in (("variants", "clear"), ("occluded", ["fog", "rain", "snow"])):
        overrides = VARIANTS | source | {"conditions.weather": weather}
        runway_synth.build("variants", given.out, name=name, overrides=overrides)


if __name__ == "__main__":
    main()
