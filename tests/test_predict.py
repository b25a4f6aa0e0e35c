"""`predict`, and each kind of model behind it."""

import json
import os
import subprocess
import sys

import av
import numpy as np
import pytest
import stand_ins
import torch
import yaml
from helpers import BARE, ROOT, cli, stored_rows, visible_files
from killer import corner_model
from PIL import Image

import runway_synth
from runway_synth import Detection, RunwaySynthError
from runway_synth.api import models
from runway_synth.api.models import open_model
from runway_synth.formats.films import write_film
from runway_synth.geometry.polygons import rasterise
from runway_synth.labels.columns import from_row
from runway_synth.labels.sample import Sample
from runway_synth.models.predictors.outputs import detections_from, with_corners

CORNERS = [[20, 50], [60, 50], [44, 20], [36, 20]]
NEAR = BARE | {"pose.distance_m": [150, 400], "pose.offset_m": [-20, 20], "output.depth": False}
NEAR |= {"pose.lateral_angle_deg": None, "pose.yaw_deg": [-5, 5], "pose.roll_deg": [-5, 5]}


@pytest.fixture(scope="module")
def near(tmp_path_factory):
    folder = tmp_path_factory.mktemp("near") / "near"
    splits = {"train": 40, "test": 6}
    runway_synth.build(out=folder, splits=splits, size=(256, 144), overrides=NEAR, workers=1)
    return folder


@pytest.fixture(scope="module")
def model(near, resnet, tmp_path_factory):
    out = tmp_path_factory.mktemp("model") / "model"
    return runway_synth.train_model("detector", near, out, backbone=resnet, steps=120)


def samples_of(folder, split="test"):
    return [from_row(row) for row in stored_rows(folder, split)]


@pytest.mark.parametrize(
    "output",
    [
        CORNERS,
        np.ravel(CORNERS),
        torch.tensor([CORNERS]),
        {"corners": CORNERS, "confidence": 1},
        [{"boxes": [[20, 20, 60, 50]], "labels": [1], "keypoints": [np.c_[CORNERS, [1] * 4]]}],
        [Detection("RWY", 1, (20, 20, 40, 30), corners=CORNERS)],
    ],
)
def test_every_form_of_answer_means_the_same(output):
    (found,) = detections_from(output, (80, 60))
    assert (found.class_name, found.confidence, found.bbox) == ("runway", 1, (20, 20, 40, 30))
    assert found.corners.tolist() == CORNERS


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (np.divide(CORNERS, 100), "must be in pixels"),
        ({"boxes": [[20, 20, 10, 10]]}, "ends before it starts"),
        ({"boxes": [[1, 1, 9, 9]] * 2, "labels": [1, 2]}, "nothing names them"),
        ({"corners": CORNERS, "scores": [88]}, "not from 0 to 1"),
        (np.ones((17, 2)), r"shape \(17, 2\)"),
        ({"points": CORNERS}, "neither boxes nor corners"),
        ("runway", "can't be read"),
    ],
)
def test_an_unclear_answer_is_refused(output, message):
    with pytest.raises(RunwaySynthError, match=message):
        detections_from(output, (80, 60))


def test_other_classes_and_fitted_corners_are_announced():
    mask = rasterise([np.array(CORNERS, float)], (80, 60))
    output = {"boxes": [[20, 20, 60, 50]] * 2, "labels": ["cow", "Runway"], "masks": [mask] * 2}
    with pytest.warns(UserWarning, match="'cow' is none of ours"):
        (found,) = detections_from(output, (80, 60))
    with pytest.warns(UserWarning, match="fitted to its masks"):
        assert np.abs(with_corners(found).corners - CORNERS).max() < 2
    assert detections_from([], (80, 60)) == detections_from(np.zeros((0, 4, 2)), (80, 60)) == []


def test_predictions_are_a_sound_dataset_that_says_who_labelled_it(near, out, tmp_path):
    runway_synth.predict(stand_ins.exact, near, out)
    assert (
        runway_synth.verify(out, 1) == 46
        and "Model-labelled by exact" in (out / "README.md").read_text()
    )
    for true, made in zip(samples_of(near), samples_of(out), strict=True):
        assert (made.id, made.group, made.picture) == (true.id, true.group, true.picture)
        assert made.columns["origin"] == "predicted" and made.mask is None is made.lights
        true_pose = true.columns | {"offset_m": true.columns["aircraft"]["offset_m"]}
        for name in ("distance_m", "offset_m", "height_m", "yaw_deg", "pitch_deg", "roll_deg"):
            assert made.columns[name] == pytest.approx(true_pose[name], abs=0.01)
    for format in ("coco", "labelme", "yolo-pose"):
        assert runway_synth.export_dataset(format, out, tmp_path / format) == 46
    report = runway_synth.evaluate_pose(None, near, tmp_path / "pose", predictions=out)
    assert report["position_error_m"]["p99"] < 0.01
    with pytest.warns(UserWarning, match="is model-labelled"):
        runway_synth.evaluate_transfer(None, out, tmp_path / "self", checkpoint=lambda _: CORNERS)
    before = visible_files(out)
    with pytest.raises(RunwaySynthError, match="--overwrite"):
        runway_synth.predict(lambda image: None, near, out)
    assert visible_files(out) == before


def test_a_video_with_a_calibration_gives_every_frames_pose_and_a_film(near, out, tmp_path):
    true = samples_of(near)[0]
    write_film(iter([true.image] * 7), video := tmp_path / "my landing.MP4", 25)
    # Calibrated at twice the video's size, and counting from the first pixel's centre.
    matrix = true.camera.intrinsics * [[2], [2], [1]] - np.outer((0.5, 0.5, 0), (0, 0, 1))
    lens = {"distortion_model": "plumb_bob", "distortion_coefficients": {"data": [0] * 5}}
    lens |= {
        "image_width": 512,
        "image_height": 288,
        "camera_matrix": {"data": matrix.ravel().tolist()},
    }
    (calibration := tmp_path / "ost.yaml").write_text(yaml.safe_dump(lens))
    options = {"calibration": calibration, "runway": "45 x 3000", "film": tmp_path / "film.mp4"}
    with pytest.warns(UserWarning, match="taken to be level"):
        runway_synth.predict(lambda image: true.runways[0].corners, video, out, **options)
    rows = samples_of(out, "train")
    assert [row.columns["time_s"] for row in rows] == pytest.approx(np.arange(7) / 25)
    assert rows[3].columns["distance_m"] == pytest.approx(true.columns["distance_m"], abs=0.01)
    assert rows[3].columns["reprojection_px"] < 0.01
    with av.open(options["film"]) as film:
        frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in film.decode(video=0)]
        assert len(frames) == 7 and film.streams.video[0].average_rate == 25
    assert (frames[0][..., 0] - frames[0][..., 1] > 100).sum() > 50
    for changes, message in (
        ({"runway": None}, "both --calibration and --runway"),
        ({"runway": "3000"}, "length by its width"),
        ({"film": video}, "is the source"),
        ({"camera": "left"}, "name one of them"),
    ):
        with pytest.raises(RunwaySynthError, match=message):
            runway_synth.predict(stand_ins.exact, video, tmp_path / "other", **options | changes)


def test_our_model_finds_corners_and_its_onnx_file_finds_the_same(
    model, near, tmp_path, monkeypatch
):
    monkeypatch.setattr("runway_synth.models.devices.has_fast_bfloat16", lambda device: False)
    file = runway_synth.export_onnx(model, tmp_path / "model.onnx", size="256x144")
    assert sys.prefix.encode() not in file.read_bytes()
    ours, exported, misses_px = open_model(model), open_model(file), []
    for sample in samples_of(near):
        first, second = ours.detect(sample)[0], exported.detect(sample)[0]
        assert second.confidence == pytest.approx(first.confidence, abs=1e-3)
        assert second.corners == pytest.approx(first.corners, abs=0.05)
        misses_px.append(np.hypot(*(first.corners - sample.runways[0].corners).T))
    assert np.median(misses_px) < 4
    larger = Sample("a", "a", np.array(Image.fromarray(sample.image).resize((512, 288), 0)))
    assert exported.detect(larger)[0].corners == pytest.approx(2 * first.corners, abs=0.1)
    for leaky in (model, file):
        with pytest.raises(RunwaySynthError, match="share group"):
            runway_synth.evaluate_pose(leaky, f"{near}:train", tmp_path / "report")


def test_a_strangers_onnx_file_gets_the_picture_in_its_own_layout(tmp_path):
    file = corner_model(tmp_path / "theirs.onnx")
    (found,) = open_model(file).detect(Sample("a", "a", np.full((120, 160, 3), 10, np.uint8)))
    assert found.corners.tolist() == (2 * np.array(CORNERS)).tolist()


def test_the_command_takes_a_folder_of_pictures_and_resumes(model, near, src, out):
    src.mkdir()
    for number, sample in enumerate(samples_of(near)[:3]):
        Image.fromarray(sample.image).save(src / f"picture {'abc'[number]}.PNG")
    result = cli("predict", model, src, "--out", out, "--confidence", 0.05)
    assert "train 3 (3 rows made now)" in result.stdout, result.stderr
    assert all(row.runways and row.columns["confidence"] for row in samples_of(out, "train"))
    assert runway_synth.predict(model, src, out, confidence=0.05).rows_made == 0


def test_what_is_no_model_or_no_source_is_refused(built, tmp_path, out):
    (tmp_path / "broken.onnx").write_text("not a graph")
    (tmp_path / "notes.txt").write_text("")
    (tmp_path / "empty").mkdir()
    for model, source, message in (
        (tmp_path / "absent", built, "doesn't exist"),
        (tmp_path / "notes.txt", built, "must end in .pt or .onnx"),
        (tmp_path / "broken.onnx", built, "can't be opened as ONNX"),
        (tmp_path / "empty", built, "not a finished runway-synth model"),
        (stand_ins.exact, tmp_path / "empty", "no picture or video"),
    ):
        with pytest.raises(RunwaySynthError, match=message):
            runway_synth.predict(model, source, out)
    assert not out.exists()


def test_the_built_in_model_is_trained_once(resnet, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("RUNWAY_SYNTH_CACHE", str(tmp_path))
    small = {"ROWS": 4, "TRAINING": {"steps": 1, "backbone": resnet}}
    for name, value in small.items():
        monkeypatch.setattr(models, f"BUILT_IN_{name}", value)
    assert open_model("built-in").fingerprint == open_model("Built-In").fingerprint
    assert capsys.readouterr().err.count("Making the built-in model") == 1
    assert not list(tmp_path.rglob("*.parquet"))


def test_ultralytics_loads_our_labels_trains_and_predicts(near, tmp_path):
    """In a process of its own, as importing Ultralytics patches Pillow and OpenCV."""
    (settings := tmp_path / "settings" / "Ultralytics").mkdir(parents=True)
    (settings / "Arial.ttf").touch()  # Or it would be downloaded.
    environment = {"YOLO_CONFIG_DIR": str(settings.parent), "YOLO_OFFLINE": "true"}
    script = [sys.executable, ROOT / "tests/with_ultralytics.py", near, tmp_path]
    result = subprocess.run(
        script, env=os.environ | environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr[-3000:]
    assert json.loads((tmp_path / "report/report.json").read_text())["test"]["rows"] == 6
