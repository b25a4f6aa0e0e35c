"""The `diffusion` stage: a template's conditions, control maps and prompt, for a model to paint."""

from dataclasses import replace

import cv2
import numpy as np

from runway_synth.core.random_streams import RandomStream, digest
from runway_synth.core.types import Array, Size
from runway_synth.core.vocabulary import AIRCRAFT, RUNWAY
from runway_synth.effects.framing import Framing, sample_window, warped
from runway_synth.errors import require
from runway_synth.geometry.polygons import box_corners, rasterise, transformed
from runway_synth.labels.captions import caption_of
from runway_synth.labels.objects import pixels_of
from runway_synth.labels.sample import Sample
from runway_synth.models.diffusion.prompts import compose
from runway_synth.models.diffusion.settings import DiffusionSettings
from runway_synth.recipe.values import as_weights
from runway_synth.scenes.conditions import FARTHEST_M, quota_values, sample_conditions
from runway_synth.sources.rendered import RenderedSource
from runway_synth.sources.source import Source
from runway_synth.sources.stored import StoredSource
from runway_synth.stages.diffusion.controls import CONTROL_MAPS
from runway_synth.stages.diffusion.templates import (
    CAMERA_FAULTS,
    RenderedTemplates,
    select,
    unfit,
)
from runway_synth.stages.label_filter import FilteredStage
from runway_synth.stages.stage import Rejected
from runway_synth.stages.variants.stage import WEATHERING, weathered

DRAWS_OF_CONDITIONS = 8
STILL = Framing(flip=0, roll_deg=0, zoom=1, shift=0)
ZOOMED_OUT = Framing(zoom=(0.6, 0.9), border="fill")


def _runways_seen(sample: Sample) -> int:
    return sum(label.category == RUNWAY for label in sample.objects or ())


def _bare(sample: Sample) -> Array:
    return np.zeros(sample.size_wh[::-1], bool)


class Diffusion(FilteredStage):
    Settings = DiffusionSettings
    uses = ("size", "templates", "filter", "compute", "conditions.background", *WEATHERING)
    _rendered: RenderedSource | None = None

    def open(self) -> None:
        require("diffusion", "the diffusion stage")
        from runway_synth.models.diffusion.pipelines import find_models
        from runway_synth.stages.diffusion.painter import DiffusionPainter

        super().open()
        recipe, settings = self.recipe, self.settings
        self.mode = settings.mode_for(not recipe.source.path)
        self.copies = settings.prompts_per_template * settings.images_per_prompt
        models = find_models(settings, recipe.compute)
        self.painter = DiffusionPainter(models, settings, self.mode, recipe.compute, recipe.seed)
        self.fingerprints = {**self.fingerprints, "models": digest(models.to_row())}

    def source_for(self, source: Source) -> Source:
        limits, whole = self.recipe.templates, self.mode == "outpaint"
        if isinstance(source, RenderedSource):
            self._rendered = source
            return RenderedTemplates(source.by_clear_day(CAMERA_FAULTS), limits, whole)
        return select(source, limits, whole) if isinstance(source, StoredSource) else source

    def _window(self, template: Sample, rng: RandomStream) -> tuple[Array, Size]:
        geometry = self.settings.framing or (ZOOMED_OUT if self.mode == "outpaint" else STILL)
        affine, size_wh = sample_window(template, geometry, self.recipe.chosen_size, rng)
        shrink = self.settings.max_side_px / max(size_wh)
        if shrink >= 1 or self.recipe.chosen_size:
            return affine.round(9), size_wh
        width, height = (max(int(side * shrink), 1) for side in size_wh)
        return np.diag([shrink, shrink, 1]) @ affine, (width, height)

    def _rendered_anew(
        self, source: RenderedSource, template: Sample, turn: int, rng: RandomStream
    ) -> Sample:
        """The template's scene under other weather and light."""
        recipe = self.recipe
        settings = recipe.at(turn).conditions
        drawn = sample_conditions(settings, quota_values(settings, recipe.quotas, turn), 0, rng)
        kept = {name: template.columns[name] for name in ("background", "season")}
        fixed = settings.model_copy(
            update=kept | {"weather": drawn.weather, "lighting": drawn.lighting}
        )
        # Fog must not draw it nearer than the template is.
        pose = recipe.pose.model_copy(update={"within_m": recipe.pose.within_m or FARTHEST_M})
        changed = recipe.model_copy(
            update={"conditions": fixed, "pose": pose, "sweep": (), "quotas": ()}
        )
        return source.under(changed)(template.provenance["index"])

    def _shown(
        self, template: Sample, clean: Sample, affine: Array, turn: int, rng: RandomStream
    ) -> Sample:
        """The picture to start from, with the labels and columns that the row will have."""
        if self._rendered and len(template.provenance["stages"]) == 1:
            return _moved(
                self._rendered_anew(self._rendered, template, turn, rng), affine, clean.size_wh
            )
        shown = weathered(self.recipe, clean, turn, turn, rng)[0]
        if self.mode not in ("text", "inpaint"):
            return shown
        # These modes make the scenery anew, so it can be of any kind.
        background = rng.fork("scenery").weighted(as_weights(self.recipe.conditions.background))
        columns = shown.columns | {"background": background}
        return replace(shown, columns=columns | {"caption": caption_of(columns, shown.objects)})

    def _kept(self, shown: Sample, source_wh: Size, affine: Array) -> Array:
        """The pixels that stay as they are. No check would notice an aircraft painted away."""
        if self.mode == "outpaint":
            return rasterise([transformed(box_corners((0, 0, *source_wh)), affine)], shown.size_wh)
        kept = _bare(shown)
        for label in shown.objects or ():
            if label.category >= AIRCRAFT or self.mode == "inpaint":
                kept |= pixels_of(label, shown.size_wh)
        if self.mode == "inpaint":
            kept |= False if shown.mask is None else shown.mask != 0
            # The margin holds the runway's edges and its lights.
            kept = cv2.dilate(kept.view(np.uint8), np.ones((5, 5))).view(bool)
        return kept

    def make(self, template: Sample, index: int, place: int) -> Sample | Rejected:
        settings, seed, turn = (
            self.settings,
            self.recipe.seed,
            index // self.settings.images_per_prompt,
        )
        # The source gives only fit templates, but an earlier stage may have spoilt one.
        if self.recipe.stages[0].settings is not settings and (
            reason := unfit(template, self.recipe.templates, self.mode == "outpaint")
        ):
            return Rejected(f"template {reason}")
        rng = RandomStream(seed, "diffusion", template.id, place // settings.images_per_prompt)
        affine, size_wh = self._window(template, rng.fork("window"))
        clean = _moved(template, affine, size_wh)
        # The control maps show every runway, so conditions that hide one would leave it unlabelled.
        for draw in range(DRAWS_OF_CONDITIONS):
            shown = self._shown(template, clean, affine, turn, rng.fork("conditions", draw))
            if _runways_seen(shown) == _runways_seen(clean):
                break
        else:
            return Rejected("runway hidden by the conditions")
        kept = self._kept(shown, template.size_wh, affine)
        controls = [CONTROL_MAPS[name](clean) for name in settings.control]
        if self.mode == "outpaint":
            controls = [control * kept[..., None] for control in controls]
        stage = {
            "name": "diffusion",
            "mode": self.mode,
            "affine": affine[:2].tolist(),
            "parent_origin": template.columns.get("origin"),
            "prompt": compose(settings.prompt, shown.columns, settings),
            "negative_prompt": compose(settings.negative_prompt, shown.columns, settings),
        }
        start = shown.image
        sample = replace(shown, picture=start, depth_m=None).child(f"d{seed}.{place}", "diffusion")
        inputs = {"controls": controls, "kept": kept, "stage": stage}
        return replace(sample, templates=(start, clean.image), model_inputs=inputs)


def _moved(sample: Sample, affine: Array, size_wh: Size) -> Sample:
    still = size_wh == sample.size_wh and np.array_equal(affine, np.eye(3))
    return sample if still else warped(sample, affine, size_wh)
