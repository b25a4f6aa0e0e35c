"""The filter on known cases, and the loop that retries and drops what it rejects."""

from dataclasses import replace

import cv2
import datasets
import numpy as np
import pytest
from helpers import BARE, bare, samples, stored_rows
from score_label_filter import label_filter, rendered, verdicts

import runway_synth
from runway_synth.recipe.model_runs import TemplateSettings
from runway_synth.recipe.parts import STAGES
from runway_synth.stages.diffusion.templates import unfit
from runway_synth.stages.label_filter import FilteredStage, condition_score
from runway_synth.stages.stage import Rejected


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
    shifted = replace(shifted, templates=(sample.image,))
    assert label_filter(enabled=False)(shifted).columns["drift"] == pytest.approx(shift, abs=0.03)
    assert isinstance(label_filter()(shifted), Rejected) == bool(shift)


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
        judge = label_filter()
        judge.find_runways = lambda _, b=boxes: (np.array(b, float), np.ones(len(b)))
        assert getattr(judge(replace(sample, templates=(sample.image,))), "reason", None) == reason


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


painted = []


def _erase(samples, attempts):
    """Erases the picture on as many attempts as the row's number, less fours."""
    painted.extend(samples)
    return [
        replace(sample, picture=sample.image * (attempt >= sample.provenance["index"] % 4))
        for sample, attempt in zip(samples, attempts, strict=True)
    ]


class Clumsy(FilteredStage):
    uses, painter = ("filter", "compute"), staticmethod(_erase)

    def __call__(self, sample, rng):
        return replace(sample, templates=(sample.image,))


@pytest.fixture
def clumsy(monkeypatch):
    monkeypatch.setitem(STAGES, "clumsy", Clumsy)
    painted.clear()


def test_a_picture_that_a_later_stage_copies_is_painted_once(out, clumsy):
    stages = {"stages": ["clumsy", {"variants": {"count": 3}}], "filter": False}
    report = runway_synth.build(out=out, splits={"train": 3}, size=(96, 64), overrides=stages)
    assert report.rows == {"train": 3} and len(painted) == 1
    assert [row["id"][-6:] for row in stored_rows(out)] == ["0-v0.0", "0-v0.1", "0-v0.2"]


@pytest.mark.parametrize("batch_size", [1, 3])
def test_retries_are_bounded_and_counted_and_a_build_with_gaps_resumes(out, clumsy, batch_size):
    settings = BARE | {"stages": ["clumsy"], "compute.batch_size": batch_size, "shard_rows": 1}
    for _ in range(2):
        report = runway_synth.build(
            out=out, splits={"train": 8}, size=(320, 180), overrides=settings
        )
        assert (report.rows, report.rejections) == ({"train": 6}, {"runway lost": 12})
        assert len(painted) == 18
    assert [row["id"][-1] for row in stored_rows(out)] == list("012456")
    assert runway_synth.verify(out) == len(datasets.load_dataset(str(out), split="train")) == 6
    assert "| rejected: runway lost | 12 |" in (out / "README.md").read_text()
