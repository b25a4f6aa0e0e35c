"""What a user's trained model is given for each row, and which labels its picture may keep."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from runway_synth.jit import Array
from runway_synth.recipe import VariantSettings
from runway_synth.schema import Row, Sample, caption_of
from runway_synth.seeding import Dice
from runway_synth.stages.geometry import sample_window, warped
from runway_synth.stages.painting import Brief
from runway_synth.vocabulary import AIRCRAFT, RUNWAY, Surface

GUIDE_CHANNELS = 4
CHIP = VariantSettings(crop="chip", chip_margin=(1.25, 2.4), roll_deg=0, shift=(-0.3, 0.3))
# What a model that paints from masks can't know or doesn't show, unless it was conditioned on it.
_UNSEEN = (
    "weather",
    "lighting",
    "background",
    "season",
    "surface_state",
    "visibility_m",
    "sun_elevation_deg",
)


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


def chip(sample: Sample, side_px: int, dice: Dice) -> tuple[Sample, Array]:
    """A square around the main runway, and the map that cut it."""
    affine, size_wh = sample_window(sample, CHIP, (side_px, side_px), dice)
    return warped(sample, affine, size_wh), affine


def _as_told(sample: Sample, model: Row) -> Sample:
    """Without the labels of things that the model is never told about."""
    painted = model["markings"] and sample.marking_mask is not None
    objects = [
        o
        for o in sample.objects or ()
        if o.category == RUNWAY or (painted and o.category < AIRCRAFT)
    ]
    columns = sample.columns | {
        name: None
        for name in _UNSEEN
        if sample.columns.get(name) not in model["columns"].get(name, ())
    }
    return replace(
        sample,
        mask=np.asarray(sample.mask) * np.isin(np.asarray(sample.mask), model["surfaces"]),
        marking_mask=sample.marking_mask if painted else None,
        depth_m=None,
        horizon=None,
        painted_lines=sample.painted_lines if painted else None,
        objects=objects,
        columns=columns | {"caption": caption_of(columns, objects)},
    )


@dataclass(frozen=True)
class LearnedBriefs:
    source: Callable[[int], Sample]
    model: Row  # Its description.
    seed: int
    split: str

    def __call__(self, index: int) -> Brief:
        model, mode = self.model, self.model["mode"]
        if mode in ("unconditional", "joint"):
            name = f"{model['revision'][:8]}-{self.seed}-{self.split}-{index:07d}"
            blank = np.zeros((model["size"], model["size"], 3), np.uint8)
            return Brief(
                Sample(
                    name, name, blank, columns={"origin": "generated"}, provenance={"parent": None}
                )
            )
        sample, inputs = self.source(index), dict[str, object]()
        if mode == "unpaired":
            sample = replace(sample, picture=sample.image).child(f"t{self.seed}", "adapted")
            return Brief(sample, [sample.image])
        if sample.mask is None or not (sample.mask == Surface.RUNWAY.value).any():
            return Brief(sample, refusal="no runway mask to paint from")
        if model["kind"] == "ddpm":
            sample, affine = chip(sample, model["size"], Dice(self.seed, sample.id, "chip"))
            inputs["affine"] = affine[:2].tolist()
        sample = _as_told(sample, model).child(f"g{self.seed}", "generated")
        # The model is told the masks and not the template's tones, so it may follow either.
        drawn = cv2.transform(guide(sample), np.tile((0.6, 0.3, 0.3, 0.4), (3, 1)))
        return Brief(sample, [sample.image, drawn], inputs)
