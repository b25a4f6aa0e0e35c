"""What a user's trained model is given for each row, and which labels its picture may keep."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from pydantic import Field

from runway_synth.core.files import contents_digest, expanded
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Row
from runway_synth.core.vocabulary import AIRCRAFT, RUNWAY, Surface
from runway_synth.errors import RunwaySynthError, require
from runway_synth.labels.captions import caption_of
from runway_synth.labels.sample import Sample
from runway_synth.models.guides import chip, guide
from runway_synth.recipe.values import Section
from runway_synth.sources.source import Source
from runway_synth.stages.label_filter import FilteredStage
from runway_synth.stages.stage import Rejected

# What a model that paints from masks can't know or doesn't show, unless it was conditioned on it.
_UNSEEN = (
    "weather",
    "lighting",
    "background",
    "season",
    "surface_state",
    "visibility_m",
    "sun_elevation_deg",
    *("sun_azimuth_deg", "sun_bearing_deg", "rvr_m", "cloud_base_m", "light_intensity"),
)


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
        lights=None,
        painted_lines=sample.painted_lines if painted else None,
        objects=objects,
        columns=columns | {"caption": caption_of(columns, objects)},
    )


class ModelSettings(Section):
    paths = ("path",)
    path: str
    steps: int = Field(default=25, ge=1, le=1000)


@dataclass(frozen=True)
class _Blanks:
    """For a model that paints from noise alone."""

    prefix: str
    side_px: int
    count: int | None
    split: str

    def __call__(self, index: int) -> Sample:
        name, blank = (
            f"{self.prefix}-{index:07d}",
            np.zeros((self.side_px, self.side_px, 3), np.uint8),
        )
        return Sample(
            name, name, blank, columns={"origin": "generated"}, provenance={"parent": None}
        )


class Learned(FilteredStage):
    Settings, uses = ModelSettings, ("filter", "compute")

    def open(self) -> None:
        require("diffusion", "model.path")
        from runway_synth.models.saving import WEIGHTS, read_description
        from runway_synth.stages.learned.painter import LearnedPainter

        super().open()
        settings, recipe = self.settings, self.recipe
        self.model = model = read_description(settings.path, ("cyclegan", "ddpm"))
        model["revision"] = contents_digest(expanded(settings.path) / WEIGHTS)
        self.fingerprints = {**self.fingerprints, "model.path": model["revision"]}
        self.painter = LearnedPainter(settings, model, recipe.compute, recipe.seed)
        self.credits, self._from_noise = (
            model["credits"],
            model["mode"] in ("unconditional", "joint"),
        )
        if model["mode"] == "unpaired":  # It has no randomness, so a second try would be the same.
            self.retries = 0
        if self._from_noise and recipe.stages[0].settings is not settings:
            raise RunwaySynthError(
                f"{settings.path} paints from noise alone, so no stage can come before it"
            )

    def source_for(self, source: Source) -> Source:
        if not self._from_noise:
            return source
        prefix = f"{self.model['revision'][:8]}-{self.recipe.seed}-{source.split}"
        return _Blanks(prefix, self.model["size"], source.count, source.split)

    def __call__(self, sample: Sample, rng: RandomStream) -> Sample | Rejected:
        model, seed, inputs = self.model, self.recipe.seed, {}
        if self._from_noise:
            return sample
        if model["mode"] == "unpaired":
            image = sample.image
            return replace(sample, picture=image, templates=(image,)).child(f"t{seed}", "adapted")
        if sample.mask is None or not (sample.mask == Surface.RUNWAY.value).any():
            return Rejected("no runway mask to paint from")
        if model["kind"] == "ddpm":
            sample, affine = chip(sample, model["size"], RandomStream(seed, sample.id, "chip"))
            inputs["affine"] = affine[:2].tolist()
        sample = _as_told(sample, model).child(f"g{seed}", "generated")
        # The model is told the masks and not the template's tones, so it may follow either.
        drawn = cv2.transform(guide(sample), np.tile((0.6, 0.3, 0.3, 0.4), (3, 1)))
        return replace(sample, templates=(sample.image, drawn), model_inputs=inputs)
