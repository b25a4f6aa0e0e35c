"""Chooses the pictures that are worth repainting: those with a large, clear, well-lit runway."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from tqdm.auto import tqdm

from runway_synth.core.splits import Role, role_of, with_role
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.core.workers import mapped
from runway_synth.errors import RunwaySynthError, tallied
from runway_synth.labels.objects import pixels_of
from runway_synth.labels.sample import Sample
from runway_synth.recipe.model_runs import TemplateSettings
from runway_synth.sources.rendered import RenderedSource
from runway_synth.sources.stored import StoredSource
from runway_synth.stages.alignment import NARROWEST_PX, width_px

MEASURED_WIDTH_PX, SCENES_PER_TEMPLATE = 96, 32
CAMERA_FAULTS = (
    *("glare", "dirt", "reflections", "exposure_error", "colour_cast", "vignette", "blur"),
    *("sharpening", "noise", "compression"),
)


def unfit(sample: Sample, settings: TemplateSettings, whole: bool = False) -> str | None:
    """Why a sample is no template. With `whole`, no runway may touch the frame's edge."""
    runways = [label for label in sample.objects or () if label.category == RUNWAY]
    if not runways or not all(label.polygons for label in runways):
        return "without an outlined runway"
    boxes = np.array([label.bbox for label in runways])
    if whole and min(boxes[:, :2].min(), (sample.size_wh - boxes[:, :2] - boxes[:, 2:]).min()) < 1:
        return "cut by the frame"
    mask = pixels_of(max(runways, key=lambda label: label.area), sample.size_wh)
    width = width_px(mask)
    if width < max(settings.min_width * sample.size_wh[0], NARROWEST_PX):
        return "too small"
    left, top, across, down = cv2.boundingRect(mask.view(np.uint8))
    margin = width // 8 + 2
    window = np.s_[
        max(top - margin, 0) : top + down + margin, max(left - margin, 0) : left + across + margin
    ]
    grey = cv2.cvtColor(sample.image[window], cv2.COLOR_RGB2GRAY)
    if width > MEASURED_WIDTH_PX:
        size_wh = [max(side * MEASURED_WIDTH_PX // width, 3) for side in grey.shape[::-1]]
        grey = cv2.resize(grey, size_wh, interpolation=cv2.INTER_AREA)
    dark, middle, light = np.percentile(grey, (2, 50, 98))
    if middle < settings.min_brightness:
        return "too dark"
    if (light - dark) / 255 < settings.min_contrast:
        return "too faint"
    # The steepest steps between neighbours, as a share of the whole range.
    steps = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    return (
        "too blurred"
        if np.percentile(steps, 99) < settings.min_sharpness * (light - dark)
        else None
    )


def no_templates(reasons: Counter[str]) -> RunwaySynthError:
    return RunwaySynthError(
        f"no row is fit to be a template ({tallied(reasons)}); see `templates` in docs/diffusion.md"
    )


def _judge(
    source: StoredSource, settings: TemplateSettings, whole: bool, number: int
) -> str | None:
    sample, split = source(number), source.split
    before = (stage.get("split") or "" for stage in sample.provenance["stages"])
    if role_of(split) is not Role.TEST and with_role(before, Role.TEST):
        raise RunwaySynthError(
            f"row {sample.id} was in its source's test split, so it can't be a template for "
            f"split '{split}'; import it without --split"
        )
    return unfit(sample, settings, whole)


def select(source: StoredSource, settings: TemplateSettings, whole: bool) -> StoredSource:
    judge, workers = (
        partial(_judge, source, settings, whole),
        1 if len(source) < 300 else None,
    )
    with mapped(judge, range(len(source)), workers) as results:
        reasons = list(tqdm(results, "templates", len(source), unit="row", leave=False))
    chosen = [number for number, reason in zip(source.chosen, reasons, strict=True) if not reason]
    if not chosen:
        raise no_templates(Counter(filter(None, reasons)))
    return replace(source, chosen=chosen)


@dataclass(frozen=True)
class RenderedTemplates:
    """For each number, the first of its scenes that is fit."""

    source: RenderedSource
    settings: TemplateSettings
    whole: bool
    count = None

    @property
    def split(self) -> str:
        return self.source.split

    def __call__(self, index: int) -> Sample:
        reasons = Counter[str]()
        for scene in range(index * SCENES_PER_TEMPLATE, (index + 1) * SCENES_PER_TEMPLATE):
            sample = self.source(scene)
            if not (reason := unfit(sample, self.settings, self.whole)):
                return sample
            reasons[reason] += 1
        raise no_templates(reasons)
