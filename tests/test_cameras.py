"""Rows through the user's own calibration, mount and sensor."""

import io
import json

import cv2
import numpy as np
import pytest
import yaml
from cameras import (
    FISHEYE,
    PINHOLE,
    PLAIN,
    RIG,
    cameras_of,
    opencv_pixels,
    painted_corner_errors_px,
    rows,
    stereo_depth_errors,
)
from helpers import stored_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from test_variants import variant

import runway_synth
from runway_synth.core.vocabulary import LampKind
from runway_synth.effects.sensor import undevelop
from runway_synth.errors import RunwaySynthError
from runway_synth.geometry.camera import Camera
from runway_synth.labels.checks import label_faults
from runway_synth.recipe.loading import load_recipe
from runway_synth.scenes.scene import sample_scene
from runway_synth.sources.rendered import RenderedSource

MATRIX = np.array([[470, 0, 361.3], [0, 455, 251.9], [0, 0, 1]])
LENSES = pytest.mark.parametrize("calibration", [PINHOLE, FISHEYE], ids=["pinhole", "fisheye"])


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_opencv_files_read_as_the_typed_numbers(tmp_path, suffix):
    file = cv2.FileStorage(str(path := tmp_path / f"camera.{suffix}"), cv2.FILE_STORAGE_WRITE)
    for key, value in (
        ("image_width", 752),
        ("image_height", 480),
        ("camera_matrix", MATRIX),
        ("distortion_coefficients", np.array(PINHOLE["distortion"])),
    ):
        file.write(key, value)
    file.release()
    assert cameras_of(path) == cameras_of(PINHOLE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ros_files_and_topics_read_as_the_typed_numbers(tmp_path, encoding):
    matrix, five = MATRIX.ravel().tolist(), PINHOLE["distortion"]
    saved = {
        "image_width": 752,
        "image_height": 480,
        "camera_matrix": {"rows": 3, "cols": 3, "data": matrix},
    }
    saved |= {"distortion_model": "plumb_bob", "distortion_coefficients": {"data": five}}
    echoed = {
        "width": 752,
        "height": 480,
        "K": matrix,
        "D": [*five, 0, 0, 0],
        "distortion_model": "rational_polynomial",
    }
    for text in (yaml.safe_dump(saved), yaml.safe_dump(echoed) + "---\n"):
        (path := tmp_path / "ost.yaml").write_text(text, encoding, newline="\r\n")
        assert cameras_of(path) == cameras_of(PINHOLE)


@pytest.mark.parametrize("key", ["T_cn_cnm1", "T_cam_imu", "T_imu_cam"])
def test_a_kalibr_chain_is_a_rig(tmp_path, key):
    first, step = np.eye(4), np.eye(4)
    first[:3] = np.c_[cv2.Rodrigues(np.array([1.0, 2, 0.5]))[0], (0.1, 0.2, 0.3)]
    step[:3] = np.c_[cv2.Rodrigues(np.array([0, 0.05, 0]))[0], (-0.4, 0, 0)]
    poses = {
        "T_cn_cnm1": (first, step),
        "T_cam_imu": (first, step @ first),
        "T_imu_cam": np.linalg.inv([first, step @ first]),
    }[key]
    lens = {"camera_model": "pinhole", "distortion_model": "equidistant", "resolution": [512, 512]}
    lens |= {"intrinsics": [150, 152, 253.2, 258.4], "distortion_coeffs": FISHEYE["distortion"]}
    chain = {f"cam{n}": lens | {key: pose.tolist()} for n, pose in enumerate(poses)}
    (path := tmp_path / "chain.yaml").write_text("%YAML:1.0\n" + yaml.safe_dump(chain))
    left, right = (row.camera for row in rows({"camera.calibration": path}, 2, size="64x64"))
    assert (left.name, right.name, right.lens.model) == ("cam0", "cam1", "fisheye")
    turn = right.rotation @ left.rotation.T
    np.testing.assert_allclose(
        np.c_[turn, right.translation_m - turn @ left.translation_m], step[:3], atol=1e-9
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fx": 0}, "focal lengths"),
        ({"fx": 0.61, "fy": 0.6}, "must be in pixels"),
        ({"cx": 900}, "principal point"),
        ({"fy": "wide"}, "fy holds something other than numbers"),
        ({"distortion": [-0.6, 0, 0, 0, 0]}, "folds over"),
        ({"distortion": [0, 0, 0.4, 0.4, 0]}, "folds over"),
        ({"distortion": [0.1, 0, 0, 0]}, "set camera.model"),
        ({"distortion": [0.1] * 8}, "rational_polynomial is not supported"),
        ({"camera_model": "omni"}, "'omni' is not supported"),
        ({"model": "fisheye", "distortion": [-0.5, 0, 0, 0]}, "set camera.circle_deg"),
        ({"size": None}, "doesn't say the size"),
    ],
)
def test_a_bad_calibration_gets_one_message(change, message):
    with pytest.raises(RunwaySynthError, match=message):
        cameras_of(PINHOLE | change)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from([*PINHOLE, "K", "cam0", "model", "M1", "name"]),
        st.recursive(
            st.floats() | st.text(max_size=3) | st.none(),
            lambda inner: st.lists(inner, max_size=9) | st.dictionaries(st.just("data"), inner),
        ),
        max_size=2,
    )
)
def test_any_calibration_is_read_or_refused(change):
    try:
        assert cameras_of(PINHOLE | change)[0].fx > 0
    except RunwaySynthError as error:
        assert "\n" not in str(error)


def test_size_scales_a_calibration_and_nothing_else_sets_the_lens():
    (half,) = rows({"camera.calibration": PINHOLE}, size="376x240")
    np.testing.assert_allclose(half.camera.intrinsics[:2], [[235, 0, 180.9], [0, 227.5, 126.2]])
    for changes, message in (
        ({"size": "640x360"}, "another shape"),
        ({"pose.fov_deg": 60}, "is the lens"),
    ):
        with pytest.raises(RunwaySynthError, match=message):
            load_recipe("approach", {"camera.calibration": PINHOLE} | changes)


@LENSES
def test_opencv_reproduces_the_labels_of_rows_and_variants(calibration):
    made = rows({"camera.calibration": calibration, "conditions.lighting": "dusk"}, 6)
    turned = {"variants.flip": 0.5, "variants.roll_deg": [-30, 30], "variants.zoom": 1.2}
    for sample in [*made, *(variant(row, turned, n) for n, row in enumerate(made))]:
        points_m = np.vstack(
            [*(r.corners_world_m for r in sample.runways), sample.lights["position_world_m"]]
        )
        pixels = np.vstack([*(r.corners for r in sample.runways), sample.lights["point"]])
        ahead = (sample.camera.depth_m(points_m) > 0) & np.isfinite(pixels[:, 0])
        np.testing.assert_allclose(
            opencv_pixels(sample.camera, points_m[ahead]), pixels[ahead], 1e-7, 1e-4
        )
        assert label_faults(sample) == []


@pytest.mark.parametrize("shutter", ["global", "rolling"])
@LENSES
def test_painted_corners_lie_on_their_labels_to_the_frames_edge(calibration, shutter):
    errors_px, edge_px = painted_corner_errors_px(calibration, {"camera.shutter": shutter})
    assert len(errors_px) > 20 and errors_px.max() < 0.5 and edge_px < 30


@pytest.mark.parametrize(
    ("yaw_deg", "pitch_deg", "roll_deg"),
    [(0, 10, 0), (100, 3, 40), (180, 40, 0), (30, -90, 0), (-80, -20, 170)],
)
def test_a_fisheye_over_the_runway_labels_it_all_round(yaw_deg, pitch_deg, roll_deg):
    scene = runway_synth.scene(overrides=PLAIN | {"camera.calibration": FISHEYE})
    row = scene.render(-500, 6, 3, yaw_deg, pitch_deg, roll_deg)
    camera, mask = Camera.from_row(row["camera"], (512, 512)), np.array(row["mask"])
    local = camera.lens.rays((512, 512))
    rays, (near_left, near_right, _, far_left) = (
        local @ camera.rotation,
        np.array(row["runways"][0]["corners_world_m"]),
    )
    ranges_m = 3 / np.maximum(-rays[..., 2], 1e-9)
    shares = (camera.position_m + rays * ranges_m[..., None] - near_left) @ np.linalg.pinv(
        [near_right - near_left, far_left - near_left]
    )
    outside = local[..., 2] < np.cos(np.radians(95))
    expected = ((shares > 0) & (shares < 1)).all(2) & ~outside
    assert expected.sum() > 5000 and (expected != (mask == 1)).sum() < 0.003 * expected.sum()
    assert row["runways"][0]["visible_fraction"] > 0.99
    assert not np.array(row["image"])[outside].any() and not mask[outside].any()
    depth_m, near = np.array(row["depth"]), expected & (ranges_m < 100)
    np.testing.assert_allclose(depth_m[near], (ranges_m * local[..., 2])[near], 0.005, 0.01)
    assert np.isnan(depth_m[outside]).all()


def test_the_default_recipe_has_action_cameras_unless_distortion_is_off():
    def share(changes):
        recipe = load_recipe("approach", changes)
        return np.mean([sample_scene(recipe, "train", n).placer.view.fisheye for n in range(80)])

    assert 0.05 < share({}) < 0.3 and share({"effects.distortion": False}) == 0


def test_a_mount_moves_the_camera_and_not_the_aircraft():
    mount = {"position_m": [2, -1, 0.5], "pitch_deg": -5, "yaw_deg": 10}
    (plain,), (mounted,) = (
        rows(PLAIN | more, size="64x48") for more in ({}, {"camera.mount": mount})
    )
    assert mounted.columns["aircraft"] == plain.columns["aircraft"]
    said = [
        mounted.columns[name] - plain.columns[name]
        for name in ("distance_m", "height_m", "pitch_deg", "yaw_deg")
    ]
    assert said == pytest.approx([-2, -0.5, -5, 10])
    np.testing.assert_allclose(
        plain.camera.rotation @ (mounted.camera.position_m - plain.camera.position_m),
        (-1, 0.5, 2),
        atol=1e-9,
    )


def test_a_camera_is_clean_unless_the_recipe_asks_for_a_cockpit():
    def on(changes, name="approach"):
        return {effect for effect, share in load_recipe(name, changes).effects if share}

    clean = on({"camera": {}}, "ground")
    assert not clean & {"cockpit", "propeller", "dirt", "distortion", "fisheye", "compression"}
    assert on({"camera": {}, "effects.cockpit": True}) - on({"camera": {}}) >= {"cockpit", "wipers"}
    assert on({"effects": False}) == set() and on({"effects": False, "effects.noise": 1}) == {
        "noise"
    }


def test_a_rig_shows_one_instant_in_any_order(tmp_path):
    (path := tmp_path / "rig.json").write_text(json.dumps(RIG))
    overrides = {
        "camera.calibration": path,
        "conditions.lighting": "night",
        "conditions.weather": "rain",
    }
    runway_synth.build(
        out=tmp_path / "set", splits={"train": 4}, size="188x120", overrides=overrides, workers=1
    )
    path.unlink()
    stored = stored_rows(tmp_path / "set")
    assert [(row["scene"], row["camera"]["name"]) for row in stored] == [
        (n // 2, RIG[n % 2]["name"]) for n in range(4)
    ]
    assert (
        stored[0]["group"] == stored[1]["group"] and stored[0]["aircraft"] == stored[1]["aircraft"]
    )
    alone = runway_synth.remake(tmp_path / "set", stored[3]["id"])
    assert np.array_equal(alone["image"], Image.open(io.BytesIO(stored[3]["image"]["bytes"])))


def test_a_rig_shares_its_exposure():
    looking_up = PINHOLE | {
        "name": "up",
        "rotation": cv2.Rodrigues(np.array([-0.5, 0, 0]))[0].tolist(),
    }
    level, raised = rows(
        PLAIN | {"camera.calibration": [PINHOLE, looking_up], "pose.pitch_deg": -15}, 2
    )
    sky_m = (
        level.camera.position_m
        + 1e6 * level.camera.lens.directions(np.array([[376.0, 40]])) @ level.camera.rotation
    )
    first, second = (
        s.image[*s.camera.project(sky_m)[0, ::-1].astype(int)].astype(int) for s in (level, raised)
    )
    assert np.abs(first - second).max() <= 2


def test_a_stereo_matcher_recovers_the_depth():
    left, right = rows(
        {
            "camera.calibration": RIG,
            "pose.height_m": 6,
            "pose.pitch_deg": -15,
            "output.depth": True,
            "conditions.lighting": "day",
            "conditions.weather": "clear",
        },
        2,
    )
    errors = stereo_depth_errors(left, right)
    assert len(errors) > 50_000 and np.median(errors) < 0.03


@pytest.mark.parametrize(
    ("colour", "bits", "mode"), [("mono", 8, "L"), ("mono", 16, "I;16"), ("rgb", 16, "RGB")]
)
def test_sensors_of_one_channel_and_of_16_bits(tmp_path, colour, bits, mode):
    sensor = PLAIN | {"camera.colour": colour, "camera.bits": bits}
    runway_synth.build(
        out=tmp_path / "set", splits={"train": 2}, size="160x96", overrides=sensor, workers=1
    )
    data = stored_rows(tmp_path / "set")[0]["image"]["bytes"]
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    assert Image.open(io.BytesIO(data)).mode == mode and pixels.itemsize == bits // 8
    assert (len(np.unique(pixels)) > 1000) == (bits == 16)
    usual = rows(PLAIN, size="160x96")[0].image
    assert pixels.mean() / (2**bits - 1) == pytest.approx(usual.mean() / 255, abs=0.03)
    assert runway_synth.verify(tmp_path / "set") == 2
    dusk = {"source.path": tmp_path / "set", "conditions.lighting": "dusk"}
    assert rows(dusk, name="variants")[0].is_grey == (colour == "mono")


def test_motion_blur_is_as_long_as_the_way_that_a_lamp_takes():
    night = PLAIN | {
        "conditions.lighting": "night",
        "pose.distance_m": 5,
        "pose.pitch_deg": -20,
        "pose.fov_deg": 70,
    }
    night |= {"conditions.light_intensity": 0.0004, "airport.approach_lights": "alsf2"}
    (sharp,), (blurred,) = (
        rows(night | {"camera.exposure_s": s}, size="640x480") for s in (1e-5, 0.03)
    )
    assert np.array_equal(sharp.mask, blurred.mask)
    lamps = sharp.lights[sharp.lights["kind"] == LampKind.CENTRELINE]
    lamp = lamps[np.argsort(-lamps["point"][:, 1])[2]]
    way_m = np.outer((-0.015, 0.015), blurred.columns["velocity_m_s"])
    way_px = np.ptp(sharp.camera.project(lamp["position_world_m"] + way_m)[:, 1])
    column, row = lamp["point"].astype(int)
    light = undevelop(blurred.image, 1)[1, row - 12 : row + 13, column]
    assert way_px > 4 and (light > (light.max() + light.min()) / 2).sum() == pytest.approx(
        way_px, abs=1.5
    )


def test_a_rolling_shutter_shows_each_point_from_where_the_camera_was_at_its_row():
    landing = {
        "camera.calibration": PINHOLE,
        "sequence": {"frames": 60},
        "conditions.lighting": "dusk",
    }
    source = RenderedSource(
        load_recipe("sequences", landing | {"camera.shutter": "rolling"}), "train"
    )
    sample, placer = source(44), source.photographer(44).scene.placer
    shifts_px = []
    for light in sample.lights[np.argsort(sample.lights["point"][:, 1])[-12:]]:
        times_s = (light["point"][1] / 480 - 0.5) * 0.02, 0
        poses = (placer._above_threshold(placer.view.pose_after(44, time_s)) for time_s in times_s)
        then, now = (
            opencv_pixels(placer.camera(pose, 44), light["position_world_m"][None])[0]
            for pose in poses
        )
        assert np.abs(then - light["point"]).max() < 0.01
        shifts_px.append(np.abs(now - light["point"]).max())
    assert max(shifts_px) > 0.1 and label_faults(sample) == []
