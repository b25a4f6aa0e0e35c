"""A few small rows of every recipe, which may change only together with the generator number.

To change rows on purpose, raise `GENERATOR` in runway_synth/_version.py and run this file.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

import runway_synth
from runway_synth._version import GENERATOR
from runway_synth.labels.columns import SCORE_COLUMNS

PINS = Path(__file__).with_name("fixtures") / "pinned_rows.npz"
SIZE, ROWS = (128, 80), 3
NEAR = {"pose.distance_m": [100, 500]}
CASES = {
    "approach": ("approach", {}),
    "near": ("approach", NEAR | {"effects.distortion": 1, "world.aircraft_on_runway": 1}),
    "night fog": ("approach", NEAR | {"conditions.lighting": "night", "conditions.weather": "fog"}),
    "rain": ("approach", NEAR | {"conditions.weather": "rain", "conditions.background": "urban"}),
    "sequences": ("sequences", {"sequence.frames": ROWS, "sequence.duration_s": 20}),
    "ground": ("ground", {}),
    "debris": ("debris", {}),
    "overhead": ("overhead", {"overhead.gsd_m": 1.5, "overhead.chips": 2}),
    "variants": ("variants", NEAR),
    "adapt": ("approach", {"adapt.reference": PINS.with_name("format_1")}),
    "diffusion": ("diffusion", {"filter": False, "diffusion.steps": 2, "diffusion.strength": 0.5}),
}


def _tiny_model(folder):
    import random_models
    import torch

    torch.manual_seed(0)
    return random_models.save_as_published(*random_models.stable_diffusion(False), folder, "sd")


def rows_of(case):
    """For each row: its picture, its two masks, and all else as JSON."""
    recipe, overrides = CASES[case]
    with tempfile.TemporaryDirectory() as folder:
        overrides = overrides | (_tiny_model(Path(folder)) if recipe == "diffusion" else {})
        rows = list(runway_synth.stream(recipe, n=ROWS, size=SIZE, overrides=overrides, raw=True))
    for row in rows:
        image, *masks = (np.array(row.pop(name)) for name in ("image", "mask", "marking_mask"))
        for name in ("depth", "provenance", *SCORE_COLUMNS):  # Scores follow the pixels.
            del row[name]
        yield {"image": image, "masks": np.array(masks), "labels": json.dumps(row)}


if __name__ == "__main__":
    if str(np.load(PINS)["generator"]) == GENERATOR:
        raise SystemExit("raise GENERATOR in runway_synth/_version.py first")
    np.savez_compressed(
        PINS,
        generator=GENERATOR,
        **{
            f"{case}/{number}/{part}": value
            for case in CASES
            for number, row in enumerate(rows_of(case))
            for part, value in row.items()
        },
    )
