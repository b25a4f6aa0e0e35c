"""Stored labels against OpenCV, pycocotools and closed forms."""

import math

import cv2
import numpy as np
import pytest
from cameras import opencv_pixels
from helpers import BARE, bare, recipe_of, samples, unproject
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_mask

from runway_synth.core.vocabulary import AIMING, AIRCRAFT, RUNWAY, THRESHOLD, Marking, Surface
from runway_synth.geometry.polygons import outline, rasterise
from runway_synth.labels.checks import label_faults
from runway_synth.pipeline.pipeline import pipeline_for


def coco_rasterise(polygons, size_wh):
    encoded = coco_mask.frPyObjects([p.ravel().tolist() for p in polygons], *size_wh[::-1])
    return coco_mask.decode(coco_mask.merge(encoded)).astype(bool)


def test_opencv_reproduces_corners_and_recovers_the_pose():
    solved = 0
    for sample in samples(count=240):
        camera = sample.camera
        lens = camera.intrinsics, camera.distortion
        for runway in sample.runways:
            ahead = camera.rotation[2] @ (runway.corners_world_m - camera.position_m).T > 0
            assert np.isfinite(runway.corners[ahead]).all()
            assert camera.lens.fisheye or np.isnan(runway.corners[~ahead]).all()
            projected = opencv_pixels(camera, runway.corners_world_m)
            np.testing.assert_allclose(
                projected[ahead], runway.corners[ahead], rtol=1e-6, atol=1e-3
            )
            if runway.is_target and all(runway.corners_visible) and not camera.lens.fisheye:
                points = runway.corners_world_m, runway.corners
                _, turn, shift = cv2.solvePnP(*points, *lens, flags=cv2.SOLVEPNP_SQPNP)
                turn, shift = cv2.solvePnPRefineLM(*points, *lens, turn, shift)
                position_m = -cv2.Rodrigues(turn)[0].T @ shift[:, 0]
                assert math.dist(position_m, camera.position_m) < 0.05
                solved += 1
    assert solved > 100


def test_masks_agree_with_outlines_over_thousands_of_scenes():
    # Nothing stands in the way here, so every pixel inside an outline must be in the mask.
    hiding = ("relief", "trees", "towns", "terminals", "transport", "aircraft_on_runway", "fields")
    clear = {f"world.{name}": False for name in hiding}
    clear |= {"effects.cockpit": False, "effects.undercarriage": False}
    clear |= {
        "conditions.visibility_m": 1e6,
        "conditions.lighting": "day",
        "pose.distance_m": [20, 900],
    }
    job, total = pipeline_for(recipe_of(clear, (128, 72)), "train"), 0
    for sample in map(job.sample, range(2000)):
        assert label_faults(sample) == []
        expected = rasterise([runway.outline for runway in sample.runways], sample.size_wh)
        contours = [runway.outline.astype(np.float32) for runway in sample.runways]
        for centre in (
            np.argwhere(expected != (sample.mask == Surface.RUNWAY))[:, ::-1] + 0.5
        ).tolist():
            # Outlines are chords of curves, so centres right on them can go either way.
            assert min(abs(cv2.pointPolygonTest(c, centre, True)) for c in contours) < 0.1, (
                sample.id
            )
        total += np.count_nonzero(expected)
    assert total > 100_000


def test_a_level_runway_fills_exactly_the_polygon_of_its_corners():
    sample = bare({"pose.roll_deg": 17, "pose.lateral_angle_deg": 6, "pose.distance_m": 150})
    corners = sample.runways[0].corners.astype(np.float32)
    rows, columns = np.indices(sample.mask.shape).reshape(2, -1) + 0.5
    inside = [
        cv2.pointPolygonTest(corners, point, False) > 0 for point in zip(columns, rows, strict=True)
    ]
    assert np.array_equal(inside, sample.mask.ravel() == Surface.RUNWAY)


def test_corners_match_the_pinhole_formula():
    focal_px, height_m = 320 / math.tan(math.radians(30)), 705 * math.tan(math.radians(3))
    expected = [(-22.5, 400), (22.5, 400), (22.5, 3400), (-22.5, 3400)]
    expected = [(320 + focal_px * x / z, 180 + focal_px * height_m / z) for x, z in expected]
    sample = bare()
    np.testing.assert_allclose(sample.runways[0].corners, expected, atol=1e-6)
    assert sample.columns["height_m"] == pytest.approx(height_m)
    lines = sample.runways[0].lines
    np.testing.assert_allclose(lines["left_edge"], [expected[0], expected[3]], atol=1e-6)
    np.testing.assert_allclose(lines["centreline"][:, 0], 320, atol=1e-6)
    assert (lines["papi"][:, 0] < lines["aiming_point_front"][0, 0]).all()


@pytest.mark.parametrize(
    ("setting", "measure"),
    [
        ("yaw_deg", lambda c: 320 - c[:, 0].mean()),  # Nose right: the runway moves left.
        ("pitch_deg", lambda c: c[2, 1] - 186.1),  # Nose up: it moves down.
        ("roll_deg", lambda c: c[0, 1] - c[1, 1]),  # Right wing down: its right side rises.
        ("lateral_angle_deg", lambda c: c[2:, 0].mean() - c[:2, 0].mean()),
    ],
)
def test_each_angle_has_its_documented_sign(setting, measure):
    for value in (-5, 5):
        sample = bare({f"pose.{setting}": value})
        assert sample.columns[setting] == pytest.approx(value)
        assert measure(sample.runways[0].corners) * value > 10


@pytest.mark.parametrize(
    "pose", [{}, {"pose.roll_deg": 25, "pose.distance_m": 90, "effects.distortion": True}]
)
def test_depth_puts_the_runway_on_its_own_surface(pose):
    sample = bare({"airport.grade_percent": 1} | pose)
    points_m = unproject(sample, np.argwhere(sample.mask == Surface.RUNWAY)[:, ::-1])
    near_left, near_right, _, far_left = sample.runways[0].corners_world_m
    normal = np.cross(near_right - near_left, far_left - near_left)
    above_m = (points_m - near_left) @ normal / np.linalg.norm(normal)
    assert np.abs(above_m).max() < 0.001 * sample.columns["height_m"]
    assert np.isinf(sample.depth_m[0]).all()


def test_labels_follow_a_hump():
    sample = bare(
        {"airport.hump_m": 4, "pose.distance_m": 100, "pose.fov_deg": 25, "pose.pitch_deg": -4}
    )
    heights_m = unproject(sample, np.argwhere(sample.mask == Surface.RUNWAY)[:, ::-1])[:, 2]
    assert heights_m.max() == pytest.approx(4, abs=0.1)
    assert len(sample.runways[0].lines["left_edge"]) > 4
    assert label_faults(sample) == []


def test_parallel_runways_are_separate_instances_in_the_pilots_order():
    found = 0
    for sample in samples(
        {"airport.runways": 2, "pose.distance_m": 2500, "effects.cockpit": False}
        | {"pose.roll_deg": 0},
        60,
        (640, 360),
    ):
        by_side = {
            runway.designator[-1]: runway for runway in sample.runways if runway.visible_fraction
        }
        if by_side.keys() == {"L", "R"} and abs(sample.columns["yaw_deg"]) < 45:
            assert by_side["L"].corners[2, 0] < by_side["R"].corners[2, 0]
            assert [label.runway for label in sample.objects if label.category == RUNWAY] == [0, 1]
            found += 1
    assert found >= 5


def test_paint_lies_under_its_labels():
    sample = bare(
        {
            "pose.distance_m": 200,
            "pose.vertical_angle_deg": 25,
            "pose.pitch_deg": -32,
            "pose.fov_deg": 50,
            "airport.standard": "faa",
        },
        (1600, 1200),
    )
    grey = sample.image[..., 1]
    bare_level = np.median(grey[(sample.mask == Surface.RUNWAY) & (sample.marking_mask == 0)])
    for marking in list(Marking)[1:7]:
        assert np.percentile(grey[sample.marking_mask == marking], 5) > bare_level + 30, marking
    assert [label.category for label in sample.objects][:4] == [RUNWAY, THRESHOLD, AIMING, AIMING]


def test_an_aircraft_cuts_its_shape_out_of_the_runway():
    close = {"pose.fov_deg": 12, "pose.pitch_deg": -3}
    empty, occupied = bare(close), bare(close | {"world.aircraft_on_runway": True})
    (aircraft,) = (label for label in occupied.objects if label.category == AIRCRAFT)
    shape = coco_rasterise(aircraft.polygons, occupied.size_wh)
    runway = empty.mask == Surface.RUNWAY
    assert (shape & runway).any()
    assert np.array_equal(occupied.mask == Surface.RUNWAY, runway & ~shape)
    assert np.array_equal(
        coco_rasterise(occupied.objects[0].polygons, occupied.size_wh), runway & ~shape
    )


@pytest.mark.parametrize("flight_deck", [False, True])
def test_nothing_is_labelled_behind_the_cockpit(flight_deck):
    hidden, effects = 0, {"effects.cockpit": True, "effects.flight_deck": flight_deck}
    for sample in samples(BARE | effects | {"pose.distance_m": 60, "pose.pitch_deg": -8}, 12):
        assert not sample.mask[sample.depth_m < 1].any()
        hidden += sample.columns["occlusion"] in ("partial", "heavy")
    assert hidden


@given(arrays(bool, (9, 12), elements=st.booleans(), fill=st.nothing()))
def test_any_mask_survives_as_polygons(mask):
    polygons = outline(mask)
    assert np.array_equal(rasterise(polygons, (12, 9)), mask)
    assert not polygons or np.array_equal(coco_rasterise(polygons, (12, 9)), mask)


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "pose.distance_m": st.floats(1, 12_000),
            "pose.vertical_angle_deg": st.floats(1, 30),
            "pose.lateral_angle_deg": st.floats(-60, 60),
            "pose.yaw_deg": st.floats(-180, 180),
            "pose.pitch_deg": st.floats(-90, 45),
            "pose.roll_deg": st.floats(-180, 180),
            "pose.fov_deg": st.floats(10, 110),
            "airport.runways": st.integers(1, 4),
            "airport.length_m": st.floats(500, 5500),
            "airport.width_m": st.floats(15, 80),
            "airport.hump_m": st.floats(0, 4),
            "airport.grade_percent": st.floats(-1.5, 1.5),
            "airport.displaced_threshold_m": st.floats(0, 600),
            "airport.blast_pad_m": st.floats(0, 300),
            "airport.markings": st.sampled_from(["visual", "precision"]),
            "conditions.visibility_m": st.floats(20, 1e6),
            "conditions.sun_elevation_deg": st.floats(-90, 90),
            "effects.distortion": st.booleans(),
            "seed": st.integers(0, 2**40),
        },
    ),
    st.tuples(st.integers(64, 256), st.integers(64, 256)),
)
@settings(max_examples=250)
def test_any_recipe_gives_sound_labels(overrides, size):
    (sample,) = samples(overrides | {"output.depth": True}, size=size)
    assert label_faults(sample) == []
    assert sample.size_wh == size and sample.image.any()
