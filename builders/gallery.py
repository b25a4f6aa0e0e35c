"""Draws the pictures in docs/images."""

from pathlib import Path

import numpy as np
from PIL import Image

from runway_synth.jit import Array
from runway_synth.jobs import job_for
from runway_synth.recipe_files import load_recipe
from runway_synth.schema import Sample
from runway_synth.store.sheet import annotated, contact_sheet
from runway_synth.vocabulary import BACKGROUNDS, LIGHTINGS, WEATHERS

FOLDER = Path(__file__).parents[1] / "docs" / "images"


def scene(index: int, distance_m: float, cockpit: bool = False, **conditions: str) -> Sample:
    overrides = {
        "conditions": {"weather": "clear", "lighting": "day"} | conditions,
        "pose.distance_m": distance_m,
        "effects.cockpit": cockpit,
        "effects.dirt": False,
    }
    return job_for(load_recipe("approach", overrides), "train").sample(index)


def save(name: str, pixels: Array) -> None:
    FOLDER.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(FOLDER / f"{name}.jpg", quality=85)


def main() -> None:
    for name, values, index in (
        ("weather", WEATHERS, 46),
        ("lighting", LIGHTINGS, 15),
        ("background", BACKGROUNDS, 14),
    ):
        samples = (scene(index, 900, False, **{name: value}) for value in values)
        save(name, contact_sheet(samples, 2 if len(values) == 4 else 3, 640, overlays=()))
    save(
        "default",
        contact_sheet(map(job_for(load_recipe(), "train").sample, range(16)), overlays=()),
    )
    shown = [
        scene(41, 420, background="mountainous"),
        scene(24, 700, cockpit=True, background="coastal"),
        scene(15, 500, background="urban", weather="rain", lighting="night"),
    ]
    rows = [
        np.hstack([annotated(sample, 560, overlays) for sample in shown])
        for overlays in ((), ("mask", "boxes", "corners"))
    ]
    save("readme", np.vstack(rows))


if __name__ == "__main__":
    main()
