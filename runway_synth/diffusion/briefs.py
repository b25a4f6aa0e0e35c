"""From a row's number to its template, conditions, control maps and prompt."""

from collections import Counter
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from runway_synth.diffusion.controls import CONTROL_MAPS
from runway_synth.diffusion.prompts import compose
from runway_synth.diffusion.templates import no_templates, unfit
from runway_synth.jit import Array
from runway_synth.polygons import box_corners, rasterise, transformed
from runway_synth.recipe import Recipe, VariantSettings
from runway_synth.recipe_stages import DiffusionSettings
from runway_synth.scene.conditions import quota_values, sample_conditions
from runway_synth.schema import Sample, caption_of
from runway_synth.seeding import Dice
from runway_synth.settings import as_weights
from runway_synth.stages.geometry import Size, sample_window, warped
from runway_synth.stages.painting import Brief
from runway_synth.stages.relabelling import pixels_of
from runway_synth.stages.rendered import RenderedSource, template_recipe
from runway_synth.stages.stored import StoredSource
from runway_synth.stages.variants import LastParent, weathered
from runway_synth.vocabulary import AIRCRAFT, RUNWAY

SCENES_PER_TEMPLATE, DRAWS_OF_CONDITIONS = 32, 8
STILL = VariantSettings(flip=0, roll_deg=0, zoom=1, shift=0)
ZOOMED_OUT = VariantSettings(zoom=(0.6, 0.9), border="fill")


def _runways_seen(sample: Sample) -> int:
    return sum(label.category == RUNWAY for label in sample.objects or ())


def _bare(sample: Sample) -> Array:
    return np.zeros(sample.size_wh[::-1], bool)


@dataclass
class Briefs:
    recipe: Recipe
    settings: DiffusionSettings
    origin: RenderedSource | StoredSource
    _last: LastParent = field(default_factory=LastParent)

    @property
    def mode(self) -> str:
        return self.settings.mode_for(isinstance(self.origin, RenderedSource))

    @property
    def rows_per_template(self) -> int:
        return self.settings.prompts_per_template * self.settings.images_per_prompt

    def _template(self, number: int) -> Sample:
        if isinstance(self.origin, StoredSource):
            return self.origin(number)
        source, reasons = (
            replace(self.origin, recipe=template_recipe(self.recipe)),
            Counter[str](),
        )
        for scene in range(number * SCENES_PER_TEMPLATE, (number + 1) * SCENES_PER_TEMPLATE):
            sample = source(scene)
            if not (reason := unfit(sample, self.recipe.templates, self.mode == "outpaint")):
                return sample
            reasons[reason] += 1
        raise no_templates(reasons)

    def _window(self, template: Sample, dice: Dice) -> tuple[Array, Size]:
        geometry = self.recipe.variants or (ZOOMED_OUT if self.mode == "outpaint" else STILL)
        affine, size_wh = sample_window(template, geometry, self.recipe.chosen_size, dice)
        shrink = self.settings.max_side_px / max(size_wh)
        if shrink >= 1 or self.recipe.chosen_size:
            return affine.round(9), size_wh
        width, height = (max(int(side * shrink), 1) for side in size_wh)
        return np.diag([shrink, shrink, 1]) @ affine, (width, height)

    def _rendered_anew(
        self, source: RenderedSource, template: Sample, turn: int, dice: Dice
    ) -> Sample:
        """The template's scene under other weather and light."""
        recipe = self.recipe
        settings = recipe.conditions_at(turn % (len(recipe.sweep) or 1))
        drawn = sample_conditions(settings, quota_values(settings, recipe.quotas, turn), 0, dice)
        kept = {name: template.columns[name] for name in ("background", "season")}
        fixed = settings.model_copy(
            update=kept | {"weather": drawn.weather, "lighting": drawn.lighting}
        )
        changed = recipe.model_copy(update={"conditions": fixed, "sweep": (), "quotas": ()})
        return replace(source, recipe=changed)(template.provenance["index"])

    def _shown(
        self, template: Sample, clean: Sample, affine: Array, turn: int, dice: Dice
    ) -> Sample:
        """The picture to start from, with the labels and columns that the row will have."""
        if isinstance(self.origin, RenderedSource):
            return _moved(
                self._rendered_anew(self.origin, template, turn, dice), affine, clean.size_wh
            )
        shown = weathered(self.recipe, clean, turn, turn, dice)[0]
        if self.mode not in ("text", "inpaint"):
            return shown
        # These modes make the scenery anew, so it can be of any kind.
        background = dice.fork("scenery").weighted(as_weights(self.recipe.conditions.background))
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

    def __call__(self, index: int) -> Brief:
        settings, seed = self.settings, self.recipe.seed
        number, place = divmod(index, self.rows_per_template)
        template, turn = self._last.get(number, self._template), index // settings.images_per_prompt
        if isinstance(self.origin, StoredSource):
            place += number // len(self.origin) * self.rows_per_template
        dice = Dice(seed, "diffusion", template.id, place // settings.images_per_prompt)
        affine, size_wh = self._window(template, dice.fork("window"))
        clean = _moved(template, affine, size_wh)
        # The control maps show every runway, so conditions that hide one would leave it unlabelled.
        for draw in range(DRAWS_OF_CONDITIONS):
            shown = self._shown(template, clean, affine, turn, dice.fork("conditions", draw))
            if _runways_seen(shown) == _runways_seen(clean):
                break
        else:
            return Brief(shown, refusal="runway hidden by the conditions")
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
        return Brief(
            sample, (start, clean.image), {"controls": controls, "kept": kept, "stage": stage}
        )


def _moved(sample: Sample, affine: Array, size_wh: Size) -> Sample:
    still = size_wh == sample.size_wh and np.array_equal(affine, np.eye(3))
    return sample if still else warped(sample, affine, size_wh)
