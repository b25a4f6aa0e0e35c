"""Logged flights and LARD scenarios."""

import json
import warnings

import numpy as np
import places
import pytest
import yaml
from cameras import rows
from helpers import stored_rows
from places import as_csv, as_garmin, as_gpx, as_ulog, flight

import runway_synth
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.checks import label_faults
from runway_synth.recipe.loading import load_recipe
from runway_synth.sources.rendered import RenderedSource


@pytest.fixture
def fly(tmp_path):
    (tmp_path / "apt.dat").write_text(places.APT_DAT)

    def fly(log, **changes):
        """The placer of a log's landing, its frames, and what was said of it."""
        (tmp_path / "log").write_bytes(log if isinstance(log, bytes) else log.encode())
        overrides = {"airport.file": tmp_path / "apt.dat", "flight.log": tmp_path / "log"}
        overrides |= {key.replace("__", "."): value for key, value in changes.items()}
        with warnings.catch_warnings(record=True, action="always") as said:
            recipe = load_recipe("sequences", overrides)
        scene = RenderedSource(recipe, "train").photographer(0).scene
        return scene, recipe.splits["train"], " ".join(str(note.message) for note in said)

    return fly


def at_distance(scene, frames, distance_m):
    poses = [scene.placer.own_pose(frame) for frame in range(frames)]
    return min(poses, key=lambda pose: abs(pose.distance_m - distance_m))


def in_feet(log, turn_deg=0):
    return log * (1, 1, 1, 1 / 0.3048, 1, 1, 1) - (0, 0, 0, 0, turn_deg, 0, 0)


LOGS = {
    "csv": lambda log: as_csv(log),
    "feet": lambda log: as_csv(
        in_feet(log), "Time (s),Latitude,Longitude,Altitude [ft],Heading,Pitch,Bank"
    ),
    "no unit": lambda log: as_csv(in_feet(log), "t,lat,lng,alt,yaw,pitch,roll"),
    "magnetic": lambda log: as_csv(in_feet(log, 3.2), "t,lat,lon,alt_ft,heading,pitch,roll"),
    "radians": lambda log: as_csv(
        np.c_[log[:, :4], np.radians(log[:, 4:])],
        "time_s,lat_deg,lon_deg,alt_m,yaw_rad,pitch_rad,roll_rad",
    ),
    "european": lambda log: (
        "Mein Flug\n\n" + as_csv(log).replace(",", ";").replace(".", ",").upper()
    ),
    "units row": lambda log: as_csv(in_feet(log), "t,lat,lon,alt,yaw,pitch,roll").replace(
        "\n", "\ns,deg,deg,ft,,,\n", 1
    ),
    "spreadsheet days": lambda log: as_csv(np.c_[46_194.48 + log[:, 0] / 86_400, log[:, 1:]]),
    "spreadsheet date": lambda log: as_garmin(log, "46194"),
    "garmin": as_garmin,
    "day first": lambda log: as_garmin(log, "%d/%m/%Y"),
    "ulog": as_ulog,
}


@pytest.mark.parametrize("kind", LOGS)
def test_every_log_gives_the_same_landing_resting_on_the_runway(fly, kind):
    scene, frames, said = fly(LOGS[kind](flight(error_m=9)))
    assert "lands at XAAA on runway 09" in said and (
        "corrected by -9." in said or "corrected by -8.9" in said
    )
    far, down = at_distance(scene, frames, 1500), at_distance(scene, frames, -500)
    assert far.height_m == pytest.approx(2 + (far.distance_m + 300) * 0.05241 - 0.5, abs=0.5)
    assert (far.offset_m, far.yaw_deg, far.pitch_deg) == pytest.approx((0, 4, 2), abs=0.3)
    assert scene.placer.clearance_m(down) == pytest.approx(2, abs=0.01)
    assert scene.placer.view.columns(far, 0)["attitude_source"] == "logged"


def test_a_logs_own_time_places_the_sun_unless_the_recipe_does(fly):
    assert fly(as_garmin(flight()))[0].conditions.sun_elevation_deg == pytest.approx(66.9, abs=0.3)
    assert fly(as_garmin(flight()), conditions__lighting="night")[0].conditions.lighting == "night"


def test_a_track_without_attitude_is_marked(fly):
    scene, frames, said = fly(as_gpx(flight()))
    pose = at_distance(scene, frames, 1500)
    assert (
        "inferred" in said and scene.placer.view.columns(pose, 0)["attitude_source"] == "inferred"
    )
    assert (pose.yaw_deg, pose.pitch_deg, pose.roll_deg) == pytest.approx((0, 0, 0), abs=0.3)


def test_a_noisy_adsb_track_that_ends_in_the_air_is_smoothed_on_to_the_path(fly):
    log, rng = in_feet(flight(error_m=48))[:68], np.random.default_rng(0)
    log[:, 1:3] += rng.normal(0, 5e-5, (68, 2))
    log[30, 3] = 9000
    fixes = [
        {
            "icao24": "abc",
            "timestamp": 1.7e12 + 1000 * r[0],
            "latitude": r[1],
            "longitude": r[2],
            "geoaltitude": 25 * round(r[3] / 25),
        }
        for r in log
    ]
    scene, frames, said = fly(json.dumps(fixes))
    poses = [scene.placer.own_pose(frame) for frame in range(frames)]
    assert "only in ft" in said and "glide path" in said
    assert max(abs(p.roll_deg) for p in poses) < 3 and max(abs(p.offset_m) for p in poses) < 8
    assert 2.8 < at_distance(scene, frames, 1000).vertical_angle_deg < 3.9


def test_gaps_and_rows_with_no_fix_are_bridged_smoothly(fly):
    log = np.delete(flight(10), range(300, 380), axis=0)
    log[500:510, 1:3] = 0
    scene, frames, said = fly(as_csv(log), sequence__frame_rate_hz=20, sequence__start_m=2500)
    assert "10 rows with no fix" in said and "gaps of up to 8 s" in said
    poses = np.array(
        [(p.distance_m, p.height_m) for p in map(scene.placer.own_pose, range(frames))]
    )
    assert poses[0, 0] == pytest.approx(2500, abs=5) and np.diff(poses[:1200, 0]) == pytest.approx(
        -2, abs=0.01
    )
    assert np.abs(np.diff(poses[:, 1], 2)).max() * 400 < 8


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (
            lambda: as_csv(flight(right_m=70)),
            "70.. m right of the centreline, which is off the runway",
        ),
        (lambda: as_csv(flight(error_m=-200)), "200 m off the height of the runway"),
        (lambda: as_csv(flight(error_m=-60)[:70]), "below the runway"),
        (
            lambda: as_csv(flight()[::-1] * (-1, 1, 1, 1, 1, 1, 1) + (0, 1, 0, 0, 0, 0, 0)),
            "no final approach",
        ),
        (lambda: as_garmin(flight(), "03/%m/%Y"), "flight.day_first"),
        (lambda: as_csv(flight(), "time,lat,lon"), "no column named altitude"),
        (lambda: as_ulog(flight())[:40], "no position|can't be read"),
    ],
)
def test_what_is_wrong_or_unclear_in_a_log_is_named(fly, log, message):
    with pytest.raises(RunwaySynthError, match=message):
        fly(log())


def test_a_track_beside_the_runway_can_be_aligned(fly):
    scene, frames, said = fly(as_csv(flight(right_m=70)), flight__align=True)
    assert "moved 70 m sideways" in said and abs(at_distance(scene, frames, -400).offset_m) < 0.1


@pytest.mark.filterwarnings("ignore:.*lands at")
def test_a_flight_builds_on_several_workers(tmp_path):
    (tmp_path / "apt.dat").write_text(places.APT_DAT)
    (tmp_path / "log.csv").write_text(as_csv(flight()))
    overrides = {
        "airport.file": tmp_path / "apt.dat",
        "flight.log": tmp_path / "log.csv",
        "sequence.frames": 40,
    }
    runway_synth.build("sequences", tmp_path / "set", size="96x64", overrides=overrides, workers=2)
    stored = stored_rows(tmp_path / "set")
    assert (
        runway_synth.verify(tmp_path / "set") == 40
        and str(tmp_path) not in (tmp_path / "set/manifest.json").read_text()
    )
    assert stored[-1]["altitude_m"] == pytest.approx(459.2, abs=0.05)
    assert stored[0]["specific_force_m_s2"][2] == pytest.approx(-9.8, abs=0.2)


def test_a_lard_scenario_gives_its_poses_camera_and_times(tmp_path):
    # Corners that were clicked on a map make no true rectangle.
    corners = [
        (*places.place(*p), h)
        for p, h in (((0, -21), 100), ((0.4, 22), 100), ((2500, 23), 109), ((2499, -22), 109))
    ]
    listed = {
        k: {"coordinate": dict(zip(("latitude", "longitude", "altitude"), c, strict=True))}
        for k, c in zip("CDAB", corners, strict=True)
    }
    (tmp_path / "runways_database.json").write_text(json.dumps({"XAAA": {"09": listed}}))
    poses = [
        [*places.place(-m, 20)[::-1], 116 + 0.05 * m, 87, 85, roll]
        for m, roll in ((5000, 9), (250, -6))
    ]
    time = {"year": 2020, "month": 1, "day": 1, "minute": 0, "second": 1}
    shots = [
        {"airport": "XAAA", "runway": "09", "pose": pose, "time": time | {"hour": hour}}
        for pose, hour in zip(poses, (12, 23), strict=True)
    ]
    scenario = {
        "image": {"width": 1224, "height": 1024, "fov": 33.5},
        "poses": shots,
        "runways_database": "data/runways_database.json",
    }
    (tmp_path / "scenario.yaml").write_text(yaml.safe_dump(scenario))
    made = rows({"flight.log": tmp_path / "scenario.yaml"}, 2)
    assert [(row.size_wh, row.columns["lighting"]) for row in made] == [
        ((1224, 1024), "day"),
        ((1224, 1024), "night"),
    ]
    for row, pose in zip(made, poses, strict=True):
        np.testing.assert_allclose(
            row.runways[0].corners,
            places.pixels_by_pyproj(corners, pose, (1224, 1024), 33.5),
            atol=0.1,
        )
        assert label_faults(row) == []
