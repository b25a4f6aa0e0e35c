"""`evaluate envelope`: renders each trial, runs the model on it, and keeps the frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from runway_synth.api.building import SizeLike
from runway_synth.api.models import ModelLike, open_model
from runway_synth.core.files import expanded
from runway_synth.core.outcomes import Outcome
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate.envelope.axes import Axis, axes_of, case_at
from runway_synth.evaluate.envelope.describing import describe
from runway_synth.evaluate.envelope.search import Search, search
from runway_synth.evaluate.page import Page
from runway_synth.evaluate.pose_errors import (
    GROSS_DEG,
    OUT_OF_FRAME,
    Attempt,
    Truth,
    show_worst,
    truth_of,
)
from runway_synth.evaluate.worst_cases import WORST_CASES
from runway_synth.labels.columns import from_row, to_row
from runway_synth.labels.encoding import Encoding
from runway_synth.models.detections import CONFIDENT, check_confidence
from runway_synth.models.predictors.predictor import Predictor
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.pipeline.runner import run
from runway_synth.recipe.loading import RecipeLike, load_recipe, revised
from runway_synth.recipe.recipe import MAX_CASES, Recipe
from runway_synth.sources.rendered import RenderedSource
from runway_synth.store.folder import DatasetFolder
from runway_synth.store.manifest import Origin

SPLIT, FRAMES = "envelope", "frames"
FEWEST_ROWS, USUAL_ROWS, USUAL_TOLERANCE = 20, 600, 0.1


def searchable(recipe: Recipe) -> Recipe:
    """With one row for each scene, every one of them facing its runway."""
    if recipe.views or recipe.stages or recipe.source.path or recipe.sweep or recipe.cases:
        raise RunwaySynthError(
            "an envelope renders single approaches, so its recipe can have no other view, and no "
            "stage, source, sweep or cases"
        )
    changes: Row = {"quotas": [], "pose.no_runway_share": 0, "output.depth": False}
    if recipe.camera and recipe.cameras > 1:
        changes["camera.calibration"] = [recipe.camera.calibration[0].model_dump(mode="json")]
    return revised(recipe, changes)


@dataclass
class _Trials:
    recipe: Recipe
    axes: Sequence[Axis]
    predictor: Predictor
    confidence: float
    tolerance: float
    progress: "tqdm[Any]"
    cases: list[Row] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    attempts: list[Attempt | None] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._source, output = RenderedSource(self.recipe, SPLIT), self.recipe.output
        self._encoding = Encoding(output.image_format, output.jpeg_quality)

    def __call__(self, places: Array) -> bool | None:
        index = len(self.cases)
        self.cases.append(
            case_at(self.axes, places.tolist(), RandomStream(self.recipe.seed, SPLIT, index))
        )
        source = self._source.under(revised(self.recipe, {"cases": self.cases[-1:]}))
        self.rows.append(to_row(source(index), self._encoding))
        # The model sees the picture as it is stored, so a remade frame gives the same answer.
        truth, attempt = truth_of(from_row(self.rows[-1], planes=())), None
        if isinstance(truth, Truth):
            attempt = Attempt.of(truth, self.predictor.detect(truth.sample), self.confidence)
        self.attempts.append(attempt)
        self.progress.update()
        return attempt.works(self.tolerance) if attempt else None


@dataclass(frozen=True)
class _MadeRows:
    """The runner's job, for rows that are rendered already."""

    made: list[Row]
    origin: Origin
    split, base, kept = SPLIT, None, ()

    @property
    def rows(self) -> int:
        return len(self.made)

    @property
    def prepare(self) -> Callable[[int], Row]:
        return self.made.__getitem__

    def finish(self, prepared: Iterable[Row]) -> Iterator[Outcome[Row]]:
        return map(Outcome, prepared)


def _entries(trials: _Trials, found: Search) -> Iterator[Row]:
    within = found.limits.box().holds(found.places)
    for row, case, attempt, own in zip(
        trials.rows, trials.cases, trials.attempts, within, strict=True
    ):
        yield {
            "id": row["id"],
            "case": case,
            "beyond": [
                axis.name for axis, inside in zip(trials.axes, own, strict=True) if not inside
            ],
            "feasible": attempt and attempt.truth.feasible(trials.tolerance),
            "works": attempt and attempt.works(trials.tolerance),
            "position_error_m": round(attempt.errors["position_error_m"], 3)
            if attempt and attempt.answered
            else None,
        }


def evaluate_envelope(
    model: ModelLike,
    out: str | Path = "reports/envelope",
    *,
    recipe: RecipeLike = "approach",
    overrides: Mapping[str, Any] | None = None,
    rows: int = USUAL_ROWS,
    tolerance: float = USUAL_TOLERANCE,
    confidence: float = CONFIDENT,
    seed: int | None = None,
    size: SizeLike | None = None,
) -> Row:
    """Find where a model stops working, over range, offsets, visibility, sun, weather and surface.

    Args:
        model: Any model that `predict` takes.
        out: The folder for report.json, report.html and the dataset of the frames that were tried.
        recipe: Its camera and airport are used. A constant holds a setting still, and a range or a
            list is what is searched.
        overrides: Settings by dotted key, such as {"pose.distance_m": [200, 3000]}.
        rows: How many frames to try.
        tolerance: A frame works if its position is off by at most this share of its range.
        confidence: A fainter detection is no answer.
        seed: Replaces the recipe's.
        size: Replaces the recipe's, as (width, height) or "1280x720".

    Example:
        report = runway_synth.evaluate_envelope("built-in", "reports/envelope")
        print(report["limits"]["distance_m"]["to"])
    """
    check_confidence(confidence)
    if not FEWEST_ROWS <= rows <= MAX_CASES:
        raise RunwaySynthError(f"rows: {rows} is not from {FEWEST_ROWS} to {MAX_CASES:,}")
    if not 0 < tolerance <= 1:
        raise RunwaySynthError(f"tolerance: {tolerance:g} is no share of the range; 5% is 0.05")
    out = expanded(out)
    base = searchable(load_recipe(recipe, overrides, seed=seed, size=size, splits={SPLIT: rows}))
    axes, _ = axes_of(base), pipeline_for(base, SPLIT)  # Which checks the recipe's files.
    DatasetFolder(out / FRAMES).manifest()
    predictor = open_model(model, confidence)
    with tqdm(desc="searching", total=rows, unit="row") as progress:
        trials = _Trials(base, axes, predictor, confidence, tolerance, progress)
        found = search(axes, trials, rows, RandomStream(base.seed, SPLIT))
    origin = pipeline_for(revised(base, {"cases": trials.cases}), SPLIT).origin
    run(
        [_MadeRows(trials.rows, origin)],
        out / FRAMES,
        base.name,
        base.shard_rows,
        1,
        overwrite=True,
        shared=False,
    )

    page, entries = Page(f"Envelope of {predictor.name}"), list(_entries(trials, found))
    unscored = int(np.isnan(found.outcomes).sum())
    page.text(
        f"A frame works if its position is off by at most {100 * tolerance:g}% of the range, and "
        f"its attitude by at most {GROSS_DEG:g}°. {rows:,} frames were tried"
        + f", of which {unscored:,} were left out for having {OUT_OF_FRAME}" * bool(unscored)
        + "."
    )
    report = describe(found, page)
    failed = [
        (a, e["beyond"])
        for a, e in zip(trials.attempts, entries, strict=True)
        if a and not e["works"]
    ]
    inside, outside = (
        [a for a, beyond in failed if not beyond],
        [a for a, beyond in failed if beyond],
    )
    worst = show_worst(inside, WORST_CASES // 2, "Worst frames inside the limits", page)
    worst += show_worst(outside, WORST_CASES // 2, "Worst frames beyond them", page)
    page.text(
        f"To make a frame again, run `runway-synth remake {FRAMES} ID` in this report's folder."
    )
    report = {
        "model": predictor.name,
        "tolerance": tolerance,
        "rows": rows,
        "unscored": unscored,
    } | report
    return page.write(report | {"worst": worst, "trials": entries}, out)
