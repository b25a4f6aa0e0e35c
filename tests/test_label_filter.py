"""The filter on known cases, and the loop that retries and drops what it rejects."""

from dataclasses import dataclass, replace
from functools import partial

import cv2
import datasets
import numpy as np
import pytest
from helpers import bare, samples, stored_rows
from label_filter import rendered, verdicts

import runway_synth
from runway_synth.diffusion.templates import unfit
from runway_synth.jobs import Job
from runway_synth.recipe_stages import FilterSettings, TemplateSettings
from runway_synth.runner import run
from runway_synth.schema import Encoding
from runway_synth.stages.label_filter import LabelFilter, condition_score
from runway_synth.stages.painting import Brief, Painting
from runway_synth.store.manifest import Origin


def test_restyled_pictures_are_kept_and_harmed_ones_rejected():
    rejected = {
        name: np.mean([bool(reason) for reason in reasons])
        for name, reasons in verdicts(rendered(20, 7, "640x360"), 1).items()
    }
    assert rejected.pop("restyled") <= 0.1 and rejected.pop("duplicated") >= 0.6
    assert (
        set(rejected) == {"moved", "scaled", "erased", "noise"} and min(rejected.values()) >= 0.95
    )


@pytest.mark.parametrize("shift", [0, 0.1, 0.2])
def test_drift_is_the_shift_in_runway_widths(shift):
    sample = bare()
    width_px = np.count_nonzero(sample.mask == 1, axis=1).max()
    shifted = replace(sample, picture=np.roll(sample.image, round(shift * width_px), axis=1))
    scored, reason = LabelFilter(FilterSettings())(shifted, [sample.image])
    assert scored.columns["drift"] == pytest.approx(shift, abs=0.03)
    assert bool(reason) == bool(shift)


@pytest.mark.parametrize("asked", [{"lighting": "night"}, {"weather": "fog"}], ids=["night", "fog"])
def test_a_clear_day_fails_when_night_or_fog_was_asked_for(asked):
    day = {"conditions.weather": "clear", "conditions.lighting": "day", "effects.cockpit": False}
    changed = day | {f"conditions.{name}": value for name, value in asked.items()}
    scores = [
        (
            condition_score(right.image, [right.image, wrong.image], asked),
            condition_score(wrong.image, [right.image, wrong.image], asked),
        )
        for right, wrong in zip(samples(changed, 8), samples(day, 8), strict=True)
    ]
    assert all(right >= 1 for right, _ in scores) and sum(wrong < 1 for _, wrong in scores) >= 7


def test_a_detector_can_veto():
    sample = bare()
    box, elsewhere = sample.objects[0].bbox, (5, 5, 20, 20)
    cases = {
        None: [box],
        "detector missed the runway": [elsewhere],
        "detector found another runway": [box, elsewhere],
    }
    for reason, boxes in cases.items():
        judge = LabelFilter(
            FilterSettings(), lambda _, b=boxes: (np.array(b, float), np.ones(len(b)))
        )
        assert judge(sample, [sample.image])[1] == reason


def test_templates_are_chosen_by_size_light_contrast_and_sharpness():
    sample = bare()
    image = sample.image
    cases = {
        None: sample,
        "too small": bare({"pose.distance_m": 6000}),
        "too dark": replace(sample, picture=image // 6),
        "too faint": replace(sample, picture=image // 12 + 150),
        "too blurred": replace(sample, picture=cv2.GaussianBlur(image, (0, 0), 3)),
        "without an outlined runway": replace(sample, objects=None),
    }
    assert [unfit(case, TemplateSettings()) for case in cases.values()] == list(cases)


@dataclass
class Clumsy:
    """Erases the picture on as many attempts as the row's number, less fours."""

    calls: int = 0

    def __call__(self, briefs, attempts):
        self.calls += len(briefs)
        return [
            replace(
                brief.sample, picture=brief.sample.image * (attempt >= int(brief.sample.id) % 4)
            )
            for brief, attempt in zip(briefs, attempts, strict=True)
        ]


def _brief(sample, index):
    return Brief(replace(sample, id=str(index)), [sample.image])


@pytest.mark.parametrize("batch_size", [1, 3])
def test_retries_are_bounded_and_counted_and_a_build_with_gaps_resumes(out, batch_size):
    painter = Clumsy()
    painting = Painting(painter, LabelFilter(FilterSettings(retries=2)), batch_size)
    source, origin = partial(_brief, bare(size=(320, 180))), Origin(recipe={}, generator="test")
    job = Job("train", 8, source, Encoding(), origin, painting=painting)
    for _ in range(2):
        report = run([job], out, "painted", 1, workers=1)
        assert (report.rows, report.rejections) == ({"train": 6}, {"runway lost": 12})
        assert painter.calls == 18
    assert [row["id"] for row in stored_rows(out)] == list("012456")
    assert runway_synth.verify(out) == len(datasets.load_dataset(str(out), split="train")) == 6
    assert "| rejected: runway lost | 12 |" in (out / "README.md").read_text()
