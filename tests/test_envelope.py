"""The envelope of a model whose limits are known, and the rows that it steers toward."""

import json

import numpy as np
import pytest
import stand_ins
from helpers import cli, recipe_of, samples, stored_rows
from scipy.special import expit

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.core.random_streams import RandomStream
from runway_synth.evaluate.envelope.axes import Choices, Span, axes_of, case_at
from runway_synth.evaluate.envelope.limits import Limits
from runway_synth.evaluate.envelope.search import search
from runway_synth.labels.columns import from_row
from runway_synth.recipe.loading import load_recipe

AXES = axes_of(load_recipe())


def true_limits(axis):
    low, high = stand_ins.LIMITS.get(axis.name, (None, None))
    return axis.place(low or axis.low), axis.place(high or axis.high)


def misses(limits):
    """Of every end of every span, as a share of that span."""
    spans = [(n, axis) for n, axis in enumerate(AXES) if isinstance(axis, Span)]
    return np.ravel([np.median(limits.of(n), 1) - true_limits(axis) for n, axis in spans])


def trial_with(luck, rng):
    return lambda places: stand_ins.within_limits(case_at(AXES, places, rng)) and rng.happens(luck)


def searched(count, luck, seed):
    rng = RandomStream(seed)
    return search(AXES, trial_with(luck, rng), count, rng).limits


def sampled_uniformly(count, luck, seed):
    rng = RandomStream(seed)
    places, limits = rng.random((count, len(AXES))), Limits(AXES, rng)
    limits.fit(places, np.array(list(map(trial_with(luck, rng), places))), sweeps=300)
    return limits


def test_the_search_does_better_than_as_many_uniform_rows():
    ours, uniform = (
        np.abs([misses(method(300, 0.9, seed)) for seed in range(4)]).mean()
        for method in (searched, sampled_uniformly)
    )
    assert ours < min(uniform, 0.006)


def test_a_gradual_limit_is_where_a_tenth_is_lost():
    def found(seed):
        rng = RandomStream(seed)

        def trial(places):
            return rng.happens(1 / (1 + np.exp((places[0] - 0.6) / 0.05)))

        return search([Span("distance_m", 0, 1)], trial, 400, rng).limits.of(0)[1]

    assert np.median([found(seed) for seed in range(3)]) == pytest.approx(
        0.6 - 0.05 * np.log(9), abs=0.05
    )


def test_limits_on_both_sides_are_shares_of_the_best_between_them():
    def rate(along):
        return expit((along - 0.35) / 0.1) * expit((0.65 - along) / 0.1)

    def found(rng):
        axis = Span("lateral_angle_deg", 0, 1)
        limits = search([axis], lambda places: rng.happens(rate(places[0])), 500, rng).limits
        return np.median(limits.of(0), 1)

    along = np.linspace(0, 1, 1001)
    inside = along[rate(along) > 0.9 * rate(along).max()]
    ends = np.mean([found(RandomStream(seed)) for seed in range(5)], 0)
    assert ends == pytest.approx(inside[[0, -1]], abs=0.04)


@pytest.fixture(scope="module")
def envelope(tmp_path_factory):
    out = tmp_path_factory.mktemp("envelope")
    return out, runway_synth.evaluate_envelope(stand_ins.limited, out, rows=300, size="96x54")


def test_rendered_trials_recover_the_limits(envelope, page):
    out, report = envelope
    for name, ends in stand_ins.LIMITS.items():
        for word, true in zip(("from", "to"), ends, strict=True):
            found = report["limits"][name][word]
            assert (
                found is None if true is None else found["value"] == pytest.approx(true, rel=0.08)
            )
    assert (
        report["limits"]["surface"]["fails"] == ["grass"]
        and report["limits"]["weather"]["fails"] == []
    )
    assert report["works_inside"]["value"] > 0.9
    page.goto((out / "report.html").as_uri())
    assert "distance_m is at most 2," in page.inner_text(".verdict")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 99)")


def test_every_frame_is_remade_from_its_id(envelope):
    out, report = envelope
    assert runway_synth.verify(out / "frames", 1) == 300
    stored = {row["id"]: from_row(row) for row in stored_rows(out / "frames", "envelope")}
    for row_id in [*report["worst"][:3], report["trials"][-1]["id"]]:
        again = runway_synth.remake(out / "frames", row_id)
        assert np.abs(np.array(again["image"], int) - stored[row_id].image).max() <= 3
        assert again["visibility_m"] == stored[row_id].columns["visibility_m"]
    changed = runway_synth.remake(out / "frames", row_id, overrides={"pose.distance_m": 123})
    assert changed["distance_m"] == 123 and changed["surface"] == again["surface"]


def test_steering_makes_rows_beyond_the_limits(envelope, out):
    assert cli("evaluate", "steer", envelope[0], "--out", out).returncode == 0
    rows = [sample.columns for sample in samples(count=40, size=(96, 54), name=out)]
    assert np.mean([stand_ins.within_limits(columns) for columns in rows]) < 0.15
    assert {row["surface"] == "grass" for row in rows} == {True, False}


def test_a_recipe_holds_narrows_or_replaces_an_axis():
    settings = {
        "pose.distance_m": [100, 900],
        "pose.offset_m": [-30, 30],
        "conditions.weather": "fog",
    }
    settings |= {"conditions.lighting": ["day", "night"], "airport.markings": "precision"}
    axes = {axis.name: axis for axis in axes_of(recipe_of(settings))}
    assert axes["distance_m"] == Span("distance_m", 100, 900, logarithmic=True)
    assert (
        axes["lighting"] == Choices("lighting", ("day", "night"))
        and axes["visibility_m"].high < 1000
    )
    assert "offset_m" in axes and not axes.keys() & {"weather", "surface", "lateral_angle_deg"}


def test_a_model_that_never_works_is_said_to(out):
    report = runway_synth.evaluate_envelope(lambda image: None, out, rows=20, size="96x54")
    assert "works in only 0 of 20" in report["verdict"][0]
    assert json.loads((out / "report.json").read_text()) == report
    for options, message in (
        ({"recipe": "debris"}, "single approaches"),
        ({"tolerance": 5}, "0.05"),
    ):
        with pytest.raises(RunwaySynthError, match=message):
            runway_synth.evaluate_envelope(stand_ins.exact, out, **options)


def test_cases_are_taken_in_turn_and_checked():
    cases = [{"surface": "grass", "pose.distance_m": 300}, {"weather": "snow", "distance_m": 900}]
    rows = [sample.columns for sample in samples({"cases": cases}, 4, (96, 54))]
    assert [row["distance_m"] for row in rows] == [300, 900] * 2
    assert (rows[2]["surface"], rows[3]["weather"]) == ("grass", "snow")
    assert len({row["airport"] for row in rows}) == 4
    for name, settings, message in (
        ("approach", {"cases": [{"distance_m": 1e6}]}, "distance_m"),
        ("approach", {"cases": cases, "quotas": "weather"}, "weather is under cases"),
        ("debris", {"cases": cases}, "nothing would use it"),
        ("variants", {"cases": cases}, "takes no cases"),
    ):
        with pytest.raises(RunwaySynthError, match=message):
            load_recipe(name, settings)


def test_the_loop_steers_by_the_envelope_over_seeds(resnet, out, monkeypatch):
    def opened(model, *_, **__):
        steered = model.name == "steered"
        return real(stand_ins.exact if steered else stand_ins.limited)

    real = runway_synth.api.models.open_model
    for module in ("bench", "envelope.command"):
        monkeypatch.setattr(f"runway_synth.evaluate.{module}.open_model", opened)
    monkeypatch.setattr("runway_synth.evaluate.loop_report.FEWEST_ROWS", 1)
    sizes = {"rows": 4, "envelope_rows": 40, "test_rows": 27, "rounds": 1, "seeds": 2, "steps": 1}
    report = runway_synth.evaluate_loop(
        out=out, overrides={"size": "128x72"}, backbone=resnet, **sizes
    )
    worst = report["position_error_of_range"]["the worst slices"]
    assert worst["cut"]["value"] == 1 and worst["uniform"]["value"] > 0.1
    assert load_recipe(out / "seed1/round1.yaml").cases
