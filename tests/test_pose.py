"""Poses from corners, against closed forms, and the report of their errors."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import stand_ins
from helpers import BARE, bare, cli, samples
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import runway_synth
from runway_synth import Detection, RunwaySynthError
from runway_synth.evaluate.intervals import weighted_quantiles
from runway_synth.evaluate.pose_errors import Attempt, Truth, truth_of
from runway_synth.evaluate.slices import slice_holding
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.lenses import Lens
from runway_synth.geometry.polygons import bounding_box
from runway_synth.geometry.pose_solver import runway_corners_m, solve_pose


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swept") / "swept"
    sweep = {"visibility_m": [8000, 50_000], "sun_elevation_deg": [10, 25, 40]}
    settings = {key: BARE[key] for key in BARE if not key.endswith(("visibility_m", "depth"))}
    settings |= {"pose.distance_m": [300, 1200], "sweep": sweep}
    runway_synth.build(
        out=folder, splits={"test": 24}, size="480x270", overrides=settings, workers=1
    )
    return folder


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("approach", {"effects.distortion": 1, "airport.grade_percent": 1.4}),
        ("approach", {"effects.fisheye": 1, "pose.lateral_angle_deg": [-50, 50]}),
        ("approach", {"camera.shutter": "rolling", "camera.mount.roll_deg": 180}),
        ("variants", {"variants.flip": 1}),
    ],
)
def test_exact_corners_give_the_exact_pose_through_any_lens(name, settings):
    rows = samples(settings | {"pose.distance_m": [200, 9000]}, 8, (160, 96), name)
    errors = [t.errors_of(t.corners) for t in map(truth_of, rows) if isinstance(t, Truth)]
    assert len(errors) > 4
    assert max(e["position_error_m"] for e in errors) < 1e-3
    assert max(e["attitude_error_deg"] for e in errors) < 1e-4


def test_each_error_lies_along_its_own_axis():
    truth = truth_of(bare({"pose.yaw_deg": 12}))
    heading_deg, pitch_deg, roll_deg = truth.camera.attitude_deg
    ahead = truth.corners_m[3] - truth.corners_m[0]
    ahead /= np.linalg.norm(ahead)
    moved_m = truth.camera.position_m + 7 * ahead + 3 * np.cross(ahead, (0, 0, 1)) + (0, 0, 2)
    camera = Camera.looking(moved_m, (heading_deg + 1.5, pitch_deg, roll_deg), truth.camera.lens)
    errors = truth.errors_of(camera.project(truth.corners_m))
    names = ["along_track_error_m", "cross_track_error_m", "height_error_m", "yaw_error_deg"]
    assert [errors[name] for name in names] == pytest.approx([7, 3, 2, 1.5], abs=0.01)
    assert errors["pitch_error_deg"] + errors["roll_error_deg"] < 1e-4


@pytest.mark.parametrize("distance_m", [400, 1500])
def test_noise_costs_what_the_cramer_rao_bound_says(distance_m):
    truth = truth_of(bare({"pose.distance_m": distance_m}, (1280, 720)))
    camera, ahead = truth.camera, truth.corners_m[3] - truth.corners_m[0]
    axes = np.array([ahead, np.cross(ahead, (0, 0, 1)), (0, 0, 1)])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    # OpenCV's own derivatives, with the world's origin at the camera.
    points_m, turn = truth.corners_m - camera.position_m, cv2.Rodrigues(camera.rotation)[0]
    slopes = cv2.projectPoints(points_m, turn, np.zeros(3), camera.intrinsics, None)[1][:, :6]
    to_axes = axes @ camera.rotation.T
    expected_m = (
        0.5 * np.diag(to_axes @ np.linalg.inv(slopes.T @ slopes)[3:, 3:] @ to_axes.T) ** 0.5
    )
    draws = [truth.errors_under_noise(draw, 0.5) for draw in range(1000)]
    names = "along_track_error_m", "cross_track_error_m", "height_error_m"
    measured_m = np.sqrt([np.mean([errors[name] ** 2 for errors in draws]) for name in names])
    print(distance_m, measured_m, expected_m)
    assert measured_m == pytest.approx(expected_m, rel=0.08)


@given(arrays(float, (4, 2), elements=st.floats(-2000, 2000) | st.just(np.nan), fill=st.nothing()))
def test_any_corners_give_a_finite_pose_or_none(corners):
    for lens in (Lens.centred((640, 360), 60, 0.1), Lens.action((640, 360), 150, 0)):
        solved = solve_pose(lens, corners, runway_corners_m(3000, 45))
        assert (
            solved is None or np.isfinite([*solved.camera.position_m, solved.reprojection_px]).all()
        )


@given(st.integers(0, 1000))
def test_weighted_quantiles_are_those_of_repeated_values(seed):
    rng = np.random.default_rng(seed)
    values, weights = np.r_[rng.normal(size=9), np.nan], rng.integers(0, 4, (3, 10))
    weights[:, 0] += 1
    expected = [np.nanquantile(values.repeat(own), [0.5, 0.95]) for own in weights]
    assert pytest.approx(np.array(expected)) == weighted_quantiles(values, weights, [0.5, 0.95]).T


def test_a_false_alarm_counts_against_the_model_and_another_runway_does_not():
    truth = truth_of(bare())

    def runway(corners, confidence):
        return Detection("runway", confidence, bounding_box(corners), corners=corners)

    beside = truth.corners + (200, 0)
    found = [runway(beside, 0.9), runway(truth.corners, 0.8)]
    assert Attempt.of(truth, found, 0.4).errors["corner_error_px"] == pytest.approx(200)
    other = replace(truth.sample.objects[0], bbox=bounding_box(beside), runway=1)
    both = replace(truth, sample=replace(truth.sample, objects=[*truth.sample.objects, other]))
    assert Attempt.of(both, found, 0.4).errors["position_error_m"] < 1e-6
    assert not Attempt.of(both, found, 0.85).answered


def test_exact_predictions_score_under_a_centimetre_in_every_slice(swept, tmp_path, out, page):
    runway_synth.export_dataset("coco", swept, tmp_path / "coco")
    file = tmp_path / "coco/annotations/instances_test.json"
    result = cli("evaluate", "pose", "--predictions", file, "--test", swept, "--out", out)
    report = json.loads((out / "report.json").read_text())
    assert report["position_error_m"]["p99"] < 0.01 and report["no_answer_share"] == 0
    assert "within 0 m" in result.stdout and "scoring slices" in result.stderr
    assert list(report["breakdown"]["sun_elevation_deg"]) == ["10", "25", "40"]
    assert [part["rows"] for part in report["breakdown"]["visibility_m"].values()] == [12, 12]
    assert report["at_1_px_of_noise"]["position_error_m"]["median"] > 5
    page.goto((out / "report.html").as_uri())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 99)")
    verdict, plot, table = (
        page.locator(s).first.bounding_box()["y"] for s in (".verdict", "img", "table")
    )
    assert verdict < plot < table


def test_a_model_that_swaps_near_and_far_stands_out_in_both_reports(swept, out):
    pose = runway_synth.evaluate_pose(stand_ins.near_for_far, swept, out)
    assert pose["misordered_share"] == pose["failed_share"] == 1
    boxes = runway_synth.evaluate_transfer(
        None, swept, out, checkpoint=stand_ins.near_for_far, classes=["runway"]
    )
    assert boxes["metrics"]["ap50"]["value"] == 1 and "sun_elevation_deg" in boxes["breakdown"]
    for report in (pose, boxes):
        assert "wrong order" in report["verdict"][0] and len(report["worst"]) == 12


def test_silence_and_gross_errors_are_counted_apart(swept, out):
    def model(image, sample):
        corners, sun_deg = stand_ins.exact(image, sample), sample.columns["sun_elevation_deg"]
        return {10: None, 25: corners, 40: 2 * corners - corners.mean(1)}[round(sun_deg)]

    report = runway_synth.evaluate_pose(model, swept, out)
    assert [report["no_answer_share"], report["gross_share"]] == pytest.approx(
        [1 / 3] * 2, abs=1e-3
    )
    parts = report["breakdown"]["sun_elevation_deg"]
    assert parts["10"]["position_error_m"]["median"] is None and parts["40"]["gross_share"] == 1
    assert "no pose" in runway_synth.evaluate_pose(lambda image: None, swept, out)["verdict"][0]


def test_rows_that_cannot_be_scored_are_counted_or_refused(built, out, tmp_path):
    report = runway_synth.evaluate_pose(stand_ins.exact, f"{built}:train", out)
    assert report["test"]["rows"] + sum(report["test"]["left_out"].values()) == 24
    runway_synth.export_dataset("coco", built, tmp_path / "coco", split="test")
    runway_synth.import_dataset("coco", tmp_path / "coco", tmp_path / "bare")
    with pytest.raises(RunwaySynthError, match="6 rows have no camera"):
        runway_synth.evaluate_pose(stand_ins.exact, tmp_path / "bare", out)


def test_a_value_finds_its_slice():
    names = ["under -2", "-2 to 1.5e+03", "1500 up"]
    assert [slice_holding(names, value) for value in (-3, -2, 1500)] == names
    assert slice_holding(["100", "300"], 220) == "300" and slice_holding(["0 to 5"], 7) is None
