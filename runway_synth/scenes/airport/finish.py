"""What pavement is made of, as it shows from a few steps away."""

from typing import NamedTuple

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.scalars import rgb
from runway_synth.core.types import Rgb
from runway_synth.scenes.plan import Axis


class Finish(NamedTuple):
    """Strengths are shares of the pavement's own albedo."""

    origin_m: tuple[float, float]  # Single precision would be too coarse far from it.
    seed: int
    tint: Rgb
    mottling: float  # How much is left of the blotches that pavement has from afar.
    stone_m: float
    stones: float  # How much they differ in tone.
    relief: float
    pits: float  # This and the next are the share of cells that hold one.
    grit: float
    stains: float
    damp: float
    broom: float  # Of brushed or grooved concrete.
    gloss: float


def sample_finish(place: Axis, concrete: bool, wet: bool, rng: RandomStream) -> Finish:
    # Trowelled concrete shows only sand; worn concrete and asphalt show their stones.
    smooth = rng.happens(0.7 if concrete else 0.4)
    warmth = rng.jitter(0.04) - 0.05 + rng.happens(0.2) * rng.between(0.1, 0.3)
    return Finish(
        (float(place.x_m), float(place.y_m)),
        rng.seed(),
        rgb(np.exp(warmth * np.array([0.8, 0, -0.9]))),
        mottling=rng.log_between(0.05, 0.5),
        stone_m=rng.log_between(0.0008, 0.003) if smooth else rng.log_between(0.0015, 0.009),
        stones=rng.between(0.04, 0.25) if smooth else rng.between(0.15, 0.7),
        relief=rng.between(0.03, 0.2) if smooth else rng.between(0.15, 0.7),
        pits=rng.log_between(0.008, 0.25),
        grit=rng.log_between(0.004, 0.2),
        stains=rng.log_between(0.1, 0.6) * rng.happens(0.45),
        damp=rng.between(0.15, 0.5) * (wet or rng.happens(0.2)),
        broom=rng.between(0.04, 0.25) * (concrete and rng.happens(0.25)),
        gloss=rng.between(0.3, 1) * (wet or (smooth and rng.happens(0.4))),
    )
