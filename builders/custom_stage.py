"""Makes variants of a dataset, then passes them through a stage of our own and Albumentations."""

import argparse
from dataclasses import replace

import albumentations
import numpy as np

import runway_synth
from runway_synth import Albumented, Sample


def dead_pixels(sample: Sample, rng: np.random.Generator) -> Sample:
    """Take randomness from `rng` alone, and rows repeat for any number of workers."""
    image = sample.image.copy()
    image[rng.random(image.shape[:2]) < 1e-4] = 255
    return replace(sample, picture=image)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("out")
    arguments = parser.parse_args()
    pipeline = albumentations.Compose(
        [albumentations.RandomGamma(), albumentations.RandomScale(0.2)]
    )
    runway_synth.build(
        "variants",
        arguments.out,
        overrides={"source.path": arguments.source},
        stages=[dead_pixels, Albumented(pipeline)],
    )
