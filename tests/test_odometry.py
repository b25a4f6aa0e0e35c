"""Landings as tracking and odometry need them: their timing, ids and IMU."""

import cv2
import numpy as np
import pytest
from cameras import (
    RIG,
    cameras_of,
    euroc_drift_m,
    rows,
)
from test_variants import variant

import runway_synth
from runway_synth.errors import RunwaySynthError
from runway_synth.recipe.loading import load_recipe
from runway_synth.render.scenery.parcels import scenery_in_view
from runway_synth.scenes.scene import sample_scene


def test_a_landing_starts_where_it_is_told_at_the_rate_it_is_told():
    start = {
        "frame_rate_hz": 20,
        "duration_s": 30,
        "start_m": 900,
        "offset_m": -40,
        "height_offset_m": 15,
        "speed_m_s": 50,
        "turbulence": 0,
    }
    recipe = load_recipe(
        "sequences", {"sequence": start, "pose.vertical_angle_deg": 3, "airport.length_m": 3000}
    )
    view = sample_scene(recipe, "train", 0).placer.view
    first, at_threshold = view.pose(0), view.pose(360)
    assert (view.time_s(1), view.rows_per_scene(recipe)) == (0.05, 600)
    assert (first.distance_m, first.offset_m, first.height_m) == pytest.approx(
        (900, -40, 63.15 + 15), abs=0.1
    )
    assert (at_threshold.distance_m, at_threshold.offset_m) == pytest.approx((0, 0), abs=1e-6)


@pytest.mark.parametrize("index", range(6))
def test_a_landings_acceleration_never_jumps(index):
    rough = {
        "sequence.frame_rate_hz": 25,
        "airport.grade_percent": [-1.5, 1.5],
        "airport.hump_m": 2,
        "airport.runways": 2,
    }
    placer = sample_scene(load_recipe("sequences", rough), "train", index * 1500).placer
    views = [placer.viewpoint(frame) for frame in range(850, 1500)]
    assert np.abs(np.diff([view.motion.acceleration_m_s2 for view in views], axis=0)).max() < 0.3
    assert min(placer.clearance_m(view.pose) for view in views) > 1.5


def test_objects_and_lights_keep_their_ids():
    first, second = rows(
        {"conditions.lighting": "dusk", "conditions.weather": "clear", "camera": {}},
        2,
        "sequences",
        190,
        size="640x360",
    )
    for old, new in ((first, second), (variant(first), second)):
        before = {label.id: label for label in old.objects}
        assert len(before) == len(old.objects) > 2
        for label in (label for label in new.objects if label.id in before):
            assert label.category == before[label.id].category
            assert np.abs(np.subtract(label.bbox, before[label.id].bbox)).max() < 30
    _, old, new = np.intersect1d(first.lights["id"], second.lights["id"], return_indices=True)
    assert len(old) > 20 and np.array_equal(
        *(s.lights["position_world_m"][n] for s, n in ((first, old), (second, new)))
    )


def test_scenery_is_the_same_from_frame_to_frame():
    scene = sample_scene(load_recipe("sequences", {"conditions.background": "urban"}), "train", 0)
    early, late = (scene.placer.viewpoint(frame).camera for frame in (20, 120))
    seen = []
    for camera in (early, late):
        solids = scenery_in_view(scene.landscape, camera.packed, False, scene.track_m)[1]
        pixels = [view.project(solids["base_m"]) for view in (early, late)]
        inside = np.all([((p > 20) & (p < (1260, 700))).all(1) for p in pixels], axis=0)
        seen.append({(*s["base_m"], *s["size_m"]) for s in solids[inside]})
    assert len(seen[0]) > 500 and len(seen[0] ^ seen[1]) < 0.002 * len(seen[0])


def test_the_imu_of_a_euroc_export_recovers_the_path(tmp_path):
    overrides = {
        "camera": {"calibration": RIG, "mount": {"position_m": [2, 0, 0.4]}},
        "sequence": {"frames": 100, "duration_s": 20},
        "world": False,
    }
    runway_synth.build(
        "sequences",
        tmp_path / "set",
        splits={"test": 200},
        size="94x60",
        overrides=overrides,
        workers=1,
    )
    assert runway_synth.export_dataset("euroc", tmp_path / "set", tmp_path / "out") == 200
    folder = tmp_path / "out/test/landing_0000/mav0"
    assert euroc_drift_m(folder) < 0.3
    listed = np.loadtxt(folder / "cam1/data.csv", str, delimiter=",")
    assert sorted(path.name for path in (folder / "cam1/data").iterdir()) == listed[:, 1].tolist()
    file = cv2.FileStorage(str(folder / "cam1/sensor.yaml"), cv2.FILE_STORAGE_READ)
    pose = file.getNode("T_BS").getNode("data")
    to_body = np.reshape([pose.at(n).real() for n in range(16)], (4, 4))
    np.testing.assert_allclose(
        to_body[:3], [[0, 0, 1, 2], [1, 0, 0, 0.5], [0, 1, 0, 0.4]], atol=1e-9
    )
    assert cameras_of(folder / "cam0/sensor.yaml")[0].cx == pytest.approx(361.8 / 8 - 0.5)


def test_single_frames_are_not_exported_as_a_landing(built, tmp_path):
    with pytest.raises(RunwaySynthError, match="sequences recipe"):
        runway_synth.export_dataset("euroc", built, tmp_path / "out")
