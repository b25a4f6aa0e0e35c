"""What a model that paints from masks is shown, in training and in use."""

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import Surface
from runway_synth.effects.framing import Framing, sample_window, warped
from runway_synth.labels.sample import Sample

GUIDE_CHANNELS = 4
CHIP = Framing(crop="chip", chip_margin=(1.25, 2.4), roll_deg=0, shift=(-0.3, 0.3))


def guide(sample: Sample) -> Array:
    """(h, w, 4) bytes: runway, taxiway, other pavement, and paint."""
    mask = np.asarray(sample.mask)
    paint = np.zeros_like(mask) if sample.marking_mask is None else sample.marking_mask
    planes = [
        mask == Surface.RUNWAY.value,
        mask == Surface.TAXIWAY.value,
        mask == Surface.OTHER_PAVEMENT.value,
        paint != 0,
    ]
    return np.stack(planes, axis=2).view(np.uint8) * np.uint8(255)


def chip(sample: Sample, side_px: int, rng: RandomStream) -> tuple[Sample, Array]:
    """A square around the main runway, and the map that cut it."""
    affine, size_wh = sample_window(sample, CHIP, (side_px, side_px), rng)
    return warped(sample, affine, size_wh), affine
