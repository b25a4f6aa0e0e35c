"""Stages, views and columns plug in, and a scene renders any pose."""

import ast
import inspect
import pydoc
import re
import subprocess
import sys
from dataclasses import replace

import cv2
import datasets
import numpy as np
import pytest
from helpers import BARE, NO_EFFECTS, ROOT, samples, stored_rows
from hypothesis import given
from hypothesis import strategies as st

import runway_synth
from runway_synth import Column, Rejected, RunwaySynthError
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.lenses import Lens
from runway_synth.recipe.loading import load_recipe
from runway_synth.recipe.parts import STAGES, VIEWS

SMALL = {"size": (96, 64), "splits": {"train": 4}}


def test_the_examples_in_the_architecture_page_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known, names = (dict(STAGES), dict(VIEWS)), {"__name__": "examples"}
    text = (ROOT / "docs/architecture.md").read_text()
    try:
        for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(compile(ast.parse(block), "architecture.md", "exec"), names)
    finally:
        for table, before in zip((STAGES, VIEWS), known, strict=True):
            table.clear()
            table.update(before)
    assert np.asarray(names["dimmed"][0]["image"]).max() <= 70
    assert names["from_tower"][0]["height_m"] == pytest.approx(25, abs=5)
    for row in names["flipped"]:
        corners = np.array(row["runways"][0]["corners"])
        assert row["threshold_px"] == pytest.approx(corners[:2].mean(0))


def far_rows_go(sample, rng):
    if sample.provenance["index"] % 2:
        return Rejected("odd")
    return sample.with_columns(mean=sample.image.mean(), tags=["a"], wide=np.bool_(True))


def test_a_stage_can_reject_rows_and_add_columns_that_last(out, tmp_path):
    report = runway_synth.build(out=out, stages=[far_rows_go], workers=2, **SMALL)
    assert (report.rows, report.rejections) == ({"train": 2}, {"odd": 2})
    runway_synth.build(out=out, splits={"test": 1}, size=(96, 64))
    loaded = datasets.load_dataset(str(out))
    assert loaded["train"][0]["tags"] == ["a"] and loaded["train"][0]["wide"] is True
    assert loaded["test"][0]["mean"] is None and runway_synth.verify(out) == 3
    assert loaded["train"].features["objects"]["category"].feature.int2str(0) == "runway"
    streamed = runway_synth.stream(n=4, size=(96, 64), stages=[far_rows_go])
    generated = runway_synth.generate(n=4, size=(96, 64), stages=[far_rows_go])
    assert [row["mean"] for row in streamed] == generated["mean"][:] == loaded["train"]["mean"][:]
    runway_synth.build("variants", tmp_path / "more", overrides={"source.path": out})
    assert stored_rows(tmp_path / "more")[0]["mean"] == loaded["train"][0]["mean"]
    runway_synth.export_dataset("coco", out, tmp_path / "coco")
    assert "mean,tags,wide" in next((tmp_path / "coco").glob("*.csv")).read_text()


def test_a_function_can_read_a_stored_dataset(built, out):
    runway_synth.build(out=out, overrides={"source.path": built}, stages=[far_rows_go])
    assert runway_synth.verify(out) == 15


@pytest.mark.parametrize("early, late", [(None, 1.5), (1, 1.5), (1.5, "text")])
def test_a_value_that_the_first_rows_did_not_foretell_is_refused_until_declared(early, late):
    def stage(sample, rng):
        return sample.with_columns(score=early if sample.provenance["index"] < 4 else late)

    with pytest.raises(RunwaySynthError, match=r"column 'score'.*declare"):
        list(runway_synth.stream(n=5, size=(64, 64), stages=[stage]))
    if late == 1.5:
        stage.columns = [Column("score", float)]
        rows = runway_synth.stream(n=5, size=(64, 64), stages=[stage])
        assert [row["score"] for row in rows] == [early] * 4 + [late]


def test_stages_run_in_the_order_of_the_list(built, tiny, tmp_path):
    adapt = {"adapt": {"reference": str(built)}}
    paint = {"diffusion": {key.partition(".")[2]: value for key, value in tiny["sd"].items()}}
    for stages in ([adapt, "variants"], ["variants", adapt], [paint, adapt], [adapt, paint]):
        names = [name if isinstance(name, str) else next(iter(name)) for name in stages]
        settings = BARE | {"stages": stages} | ({"filter": False} if paint in stages else {})
        (sample,) = samples(settings | {"pose.distance_m": 80})
        assert [stage["name"] for stage in sample.provenance["stages"]] == ["render", *names]


def test_short_keys_are_the_list_in_its_usual_order():
    short = load_recipe({"adapt": {"reference": "photos"}, "variants": {"count": 2}})
    listed = {"stages": [{"variants": {"count": 5}}, {"adapt": {"reference": "photos"}}]}
    assert short == load_recipe(listed, {"variants.count": 2}) == load_recipe(short.to_dict())
    assert load_recipe("diffusion", {"variants.flip": 1}).stages[0].settings.framing.flip == 1


def test_the_label_filter_checks_a_stage_of_ones_own(out, monkeypatch):
    class Slide(runway_synth.Stage):
        def __call__(self, sample, rng):
            return replace(sample, picture=np.roll(sample.image, 9 * sample.provenance["index"], 1))

    monkeypatch.setitem(STAGES, "slide", Slide)
    settings = BARE | {"stages": ["slide", "label_filter"]}
    report = runway_synth.build(out=out, splits={"train": 3}, size=(640, 360), overrides=settings)
    assert report.rows == {"train": 1} and sum(report.rejections.values()) == 2


@pytest.mark.parametrize(
    "recipe, key, value",
    [
        ("approach", "filter.retries", 5),
        ("approach", "compute.device", "cpu"),
        ("approach", "source.config", "other"),
        ("approach", "airport.split_shares", {"train": 1}),
        ("overhead", "pose.fov_deg", 40),
        ("overhead", "sequence.frames", 9),
        ("overhead", "debris", {}),
        ("ground", "debris.viewpoint", "drone"),
        ("sequences", "world.aircraft_on_runway", 1),
        ("variants", "variants.target", 9),
        ("variants", "templates.min_width", 0.5),
        ({"extends": "variants", "source.path": "rows"}, "airport.length_m", 900),
        ({"extends": "diffusion", "source.path": "rows"}, "pose.distance_m", 90),
    ],
)
def test_a_setting_that_nothing_would_use_is_refused(recipe, key, value):
    load_recipe(recipe)
    with pytest.raises(RunwaySynthError, match=f"{key} is set, but nothing would use it"):
        load_recipe(recipe, {key: value})


def test_thick_fog_hides_a_variants_painted_lines_as_it_does_a_renders():
    fog = NO_EFFECTS | {"conditions.weather": "fog", "conditions.visibility_m": 20}
    fog |= {"conditions.lighting": "day", "variants": {"count": 1, "flip": 0, "zoom": 1}}
    foggy = samples(fog, 6, name="ground")
    clear = samples(fog | {"conditions.visibility_m": 1e5}, 6, name="ground")
    thick, thin = (sum(len(s.painted_lines) for s in rows) for rows in (foggy, clear))
    assert 0 < thick < 0.7 * thin


def test_a_scene_renders_its_own_row_and_any_other_pose():
    options = {"size": (320, 192), "overrides": BARE}
    scene = runway_synth.scene("approach", index=2, **options)
    own, stored = scene.render(), list(runway_synth.stream(n=3, raw=True, **options))[2]
    assert own.keys() == stored.keys() and own["runways"] == stored["runways"]
    assert np.array_equal(own["image"], stored["image"])
    pose = {"distance_m": 900, "offset_m": -12, "height_m": 60, "yaw_deg": 2, "pitch_deg": -4}
    row = scene.render(**pose)
    near_left, near_right, far_right, _ = np.array(row["runways"][0]["corners_world_m"])
    axes = [(near_right - far_right) / 3000, (near_right - near_left) / 45, (0, 0, 1)]
    position_m = -np.array(row["camera"]["translation_m"]) @ row["camera"]["rotation"]
    assert axes @ (position_m - (near_left + near_right) / 2) == pytest.approx([900, -12, 60])
    assert (row["height_m"], row["yaw_deg"], row["group"]) == (60, 2, own["group"])
    assert row["id"] != own["id"] and np.asarray(scene.render(height_m=5000)["image"]).std() > 1
    for wrong in ({"height_m": -1}, {"yaw_deg": float("nan")}, {"offset_m": "left"}):
        with pytest.raises(RunwaySynthError, match=next(iter(wrong))):
            scene.render(**wrong)


@given(st.lists(st.floats(-1, 1), min_size=8, max_size=8))
def test_a_lens_projects_as_opencv_does_and_its_rays_come_back(draws):
    stretch, right, down, *terms = draws
    intrinsics = np.array(
        [[500, 0, 320 + 20 * right], [0, 500 + 30 * stretch, 240 + 20 * down], [0, 0, 1]]
    )
    lens = Lens((640, 480), intrinsics, np.multiply(terms, (0.1, 0.02, 0.005, 0.005, 0.005)))
    rays = Camera(lens, np.eye(3), np.zeros(3)).rays(np.empty((3, 480, 640), np.float32))
    directions = rays[:, ::37, ::41].reshape(3, -1).T.astype(float)
    pixels = cv2.projectPoints(directions, np.zeros(3), np.zeros(3), intrinsics, lens.distortion)[0]
    assert np.abs(lens.project(directions) - pixels[:, 0]).max() < 1e-8
    assert (
        np.abs(pixels[:, 0] - np.mgrid[:480:37, :640:41][::-1].reshape(2, -1).T - 0.5).max() < 0.03
    )


def test_everything_public_shows_in_help_with_its_arguments_and_an_example():
    page = pydoc.render_doc(runway_synth, renderer=pydoc.plaintext)
    for name in set(dir(runway_synth)) - {"__version__", "RunwaySynthError"}:
        thing = getattr(runway_synth, name)
        assert name in page and "Example:" in thing.__doc__, name
        for argument in inspect.signature(thing).parameters if inspect.isfunction(thing) else ():
            assert re.search(rf"\b{argument}\b[\w, ]*:", thing.__doc__), (name, argument)


def test_a_scripts_own_stage_reaches_workers_and_resumes_until_its_code_changes(tmp_path):
    page = (ROOT / "docs/architecture.md").read_text()
    script = re.findall(r"```python\n(.*?)dimmed =", page, re.DOTALL)[0]
    script += "recipe = {'stages': ['dim'], 'splits': {'a': 4}, 'size': '64x64'}\n"
    script += "print(runway_synth.build(recipe, workers=2).rows_made)"

    def run(text):
        (tmp_path / "script.py").write_text(text)
        return subprocess.run(
            [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
        )

    assert [run(script).stdout for _ in range(2)] == ["4\n", "0\n"]
    assert "code of dim" in run(script.replace("image * self", "image * 0.9 * self")).stderr
