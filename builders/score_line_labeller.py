"""Pixel F1 of the line labeller against the exact masks of a `ground` dataset, for each colour."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.splits import Role
from runway_synth.formats.collection import open_image_set
from runway_synth.labels.sample import Sample
from runway_synth.models.training.paint import MARKINGS
from runway_synth.recipe.loading import load_recipe
from runway_synth.stages.line_labeller import PAINT, LineLabeller, LineLabellerSettings


def scores(
    samples: Iterable[Sample], label: Callable[[Sample], Sample]
) -> dict[str, dict[str, float]]:
    """Yellow is scored on frames from taxiways, and white on those from runways."""
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(4))
    for sample in samples:
        colour = "white" if sample.columns["view"] == "runway" else "yellow"
        truth, ids = (
            np.isin(np.asarray(sample.marking_mask), MARKINGS[colour]),
            np.asarray(label(sample).marking_mask),
        )
        sums[colour] += (truth & (ids == PAINT[colour])).sum(), (ids != 0).sum(), truth.sum(), 1
    return {
        colour: {
            "f1": 2 * right / (found + true),
            "precision": right / max(found, 1),
            "recall": right / true,
            "frames": frames,
        }
        for colour, (right, found, true, frames) in sums.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("finder")
    parser.add_argument("classifier")
    given = parser.parse_args()
    rows = open_image_set(given.dataset, Role.TEST)
    settings = LineLabellerSettings(finder=given.finder, classifier=given.classifier)
    label = partial(LineLabeller("line_labeller", settings, load_recipe()), rng=RandomStream())
    samples = (rows.sample(number, ["marking_mask"]) for number in range(len(rows)))
    for colour, found in scores(samples, label).items():
        print(f"{colour}:", ", ".join(f"{key} {value:.3g}" for key, value in found.items()))


if __name__ == "__main__":
    main()
