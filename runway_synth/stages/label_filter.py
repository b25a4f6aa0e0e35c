"""Decides whether a repainted picture still fits the labels of its template."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from runway_synth.core.files import contents_digest, expanded
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.errors import require
from runway_synth.geometry.polygons import box_overlaps
from runway_synth.labels.columns import SCORE_COLUMNS
from runway_synth.labels.objects import pixels_of
from runway_synth.labels.sample import Sample
from runway_synth.stages.alignment import NARROWEST_PX, extra_runway_score, fit, width_px
from runway_synth.stages.stage import Rejected, Stage

# Median grey levels, and the mean of fine detail as a share of the level.
BRIGHTEST_NIGHT, DARKEST_DAY, MOST_DETAIL_IN_FOG = 70, 55, 0.018
# A picture may stray this far from a template that is itself beyond those limits.
LEEWAY = 1.3
# Fainter or narrower runways can't be told from their surroundings by edges alone.
SMALLEST_SEARCHED_PX = 20
RunwayFinder = Callable[[Array], tuple[Array, Array]]  # Boxes, and the confidence of each.


def _level_and_detail(image: Array) -> tuple[float, float]:
    size_wh = 256, max(256 * image.shape[0] // image.shape[1], 1)
    grey = cv2.cvtColor(
        cv2.resize(image, size_wh, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY
    )
    levels = grey.astype(np.float32) + 1
    around = cv2.blur(levels, (9, 9))
    return float(np.median(levels)), float((np.abs(levels - around) / (around + 20)).mean()) + 1e-4


def condition_score(image: Array, templates: Sequence[Array], columns: Row) -> float | None:
    """From 1 up, a picture is as dark, bright or foggy as its columns say."""
    (level, detail), (old_level, old_detail) = map(_level_and_detail, (image, templates[0]))
    margins = []
    if columns.get("lighting") == "night":
        margins.append(max(BRIGHTEST_NIGHT, LEEWAY * old_level) / level)
    if columns.get("lighting") == "day":
        margins.append(level / min(DARKEST_DAY, old_level / LEEWAY))
    if columns.get("weather") == "fog":
        limit = min(MOST_DETAIL_IN_FOG, _level_and_detail(templates[-1])[1] / LEEWAY)
        margins.append(max(limit, LEEWAY * old_detail) / detail)
    return min(margins, default=None)


def measure(sample: Sample, templates: Sequence[Array]) -> Row:
    """The score columns. `templates` fit the labels; the first is under the row's conditions."""
    image, scores = sample.image, dict.fromkeys(SCORE_COLUMNS)
    scores["condition_score"] = condition_score(image, templates, sample.columns)
    labels = [label for label in sample.objects or () if label.category == RUNWAY]
    masks = [pixels_of(label, sample.size_wh) for label in labels]
    wide = [mask for mask in masks if width_px(mask) >= NARROWEST_PX]
    if not wide:
        return scores
    tried = [[fit(template, image, mask) for template in templates] for mask in wide]
    fits = [max(each, key=lambda found: found.best) for each in tried]
    scores["edge_score"] = min(found.edges for found in fits)
    if sample.columns.get("lighting") != "night":  # Then the lights are all there is to see.
        painted = (each for each in tried if each[0].markings is not None)
        likenesses = (max(found.markings or 0 for found in each) for each in painted)
        scores["marking_score"] = min(likenesses, default=None)
    scores["drift"] = max(found.drift for found in fits)
    main = max(wide, key=np.count_nonzero)
    if width_px(main) >= SMALLEST_SEARCHED_PX:
        paved = np.any(masks, axis=0) if sample.mask is None else sample.mask != 0
        scores["extra_runway_score"] = extra_runway_score(templates[-1], image, main, paved)
    return scores


def _detector_objects(sample: Sample, find: RunwayFinder, min_confidence: float) -> str | None:
    boxes, confidences = find(sample.image)
    labelled = [label.bbox for label in sample.objects or () if label.category == RUNWAY]
    overlaps = box_overlaps(boxes[confidences >= min_confidence], np.reshape(labelled, (-1, 4)))
    if labelled and not (overlaps >= 0.3).any():
        return "detector missed the runway"
    return None if (overlaps > 0).any(1).all() else "detector found another runway"


class LabelFilter(Stage):
    """Scores a sample against its templates. Stages with a model run one on all that it paints."""

    uses, built_in, needs_templates = ("filter", "compute.device"), True, True
    find_runways: RunwayFinder | None = None

    def open(self) -> None:
        if folder := self.recipe.filter.detector:
            require("evaluate", "filter.detector")
            from runway_synth.models.detector import Detector

            self.find_runways = Detector.load(folder, self.recipe.compute.device).find_runways
            self.fingerprints = {"filter.detector": contents_digest(expanded(folder))}

    def __call__(self, sample: Sample, rng: RandomStream | None = None) -> Sample | Rejected:
        if sample.objects is None or not sample.templates:
            return sample
        limits, scores = self.recipe.filter, measure(sample, sample.templates)
        if sample.marking_mask is None and sample.columns.get("origin") == "generated":
            scores["marking_score"] = None  # The model was never told where the paint is.
        sample = replace(sample, columns=sample.columns | scores)
        if not limits.enabled:
            return sample
        # At dusk, lights take the place of a runway's edges, but its paint still shows.
        likeness = scores["edge_score"] and max(scores["edge_score"], scores["marking_score"] or 0)
        # Each rule is a reason, a score, and the range that the score must lie in.
        rules = (
            ("runway lost", likeness, limits.min_likeness, np.inf),
            ("runway moved", scores["drift"], 0, limits.max_drift),
            ("markings lost", scores["marking_score"], limits.min_marking_score, np.inf),
            ("second runway", scores["extra_runway_score"], 0, limits.max_extra_runway_score),
            ("wrong conditions", scores["condition_score"], limits.min_condition_score, np.inf),
        )
        for reason, score, low, high in rules:
            if score is not None and not low <= score <= high:
                return Rejected(reason)
        find = self.find_runways
        objection = find and _detector_objects(sample, find, limits.min_confidence)
        return Rejected(objection) if objection else sample


class FilteredStage(Stage):
    """One whose painter's work must pass the label filter."""

    built_in = True

    def open(self) -> None:
        self.judge = label_filter = LabelFilter("label_filter", None, self.recipe)
        self.fingerprints, self.retries = label_filter.fingerprints, self.recipe.filter.retries
