"""Airports, lights, poses and conditions against published figures."""

import math
from collections import Counter

import numpy as np
import pytest
from helpers import recipe_of, samples

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.vocabulary import LampKind
from runway_synth.geometry.polygons import rasterise
from runway_synth.recipe.airport import AirportSettings
from runway_synth.recipe.recipe import PoseSettings
from runway_synth.scenes.airport import markings
from runway_synth.scenes.airport.glyphs import lettering
from runway_synth.scenes.airport.lights import (
    EndLights,
    approach_system,
    light_runway_end,
    seen_from,
)
from runway_synth.scenes.airport.markings import PaintScheme
from runway_synth.scenes.airport.runways import Strip, sample_layout
from runway_synth.scenes.conditions import sample_conditions
from runway_synth.scenes.plan import LAMP, Axis, Plan, join
from runway_synth.scenes.scene import sample_scene
from runway_synth.scenes.views.approach import sample_pose
from runway_synth.scenes.views.poses import GlidePath

FAA, ICAO = (PaintScheme(standard, "precision", True, True) for standard in ("faa", "icao"))


def strip(length_m=3000.0, width_m=45.0, designators=("09L", "27R")):
    return Strip(Axis.towards(0, 0, 0), length_m, width_m, (0, 0), designators)


@pytest.mark.parametrize("scheme", [FAA, ICAO])
@pytest.mark.parametrize(("width_m", "stripes"), [(18, 4), (23, 6), (30, 8), (45, 12), (60, 16)])
def test_threshold_stripes_count_the_width_and_all_paint_fits(scheme, width_m, stripes):
    runway = strip(width_m=width_m, designators=("24R", "06L"))
    assert len(markings.threshold_stripes(runway, scheme)) == stripes
    for quads in markings.end_markings(runway, scheme, 0, 0).values():
        assert np.abs(quads[..., 1]).max() < width_m / 2


@pytest.mark.parametrize(
    ("scheme", "length_m", "aiming_m", "bars"),
    [
        (FAA, 3000, 311, {152: 6, 457: 4, 610: 4, 762: 2, 914: 2}),
        (FAA, 1900, 311, {152: 6, 457: 4, 610: 4}),
        (ICAO, 3000, 400, {150: 6, 300: 6, 600: 4, 750: 4, 900: 2, 1050: 2}),
        (ICAO, 1000, 250, {150: 2, 450: 2}),
    ],
)
def test_aiming_point_and_touchdown_zone(scheme, length_m, aiming_m, bars):
    assert markings.aiming_point(strip(length_m), scheme)[..., 0].min() == aiming_m
    assert Counter(markings.touchdown_zone(strip(length_m), scheme)[:, 0, 0]) == bars


def test_designators_are_written_by_their_standard():
    assert (FAA.written("09L"), ICAO.written("09L")) == ("9L", "09L")
    assert np.ptp(lettering("8", 0, 18.3), axis=(0, 1)) == pytest.approx((18.3, 6.1))
    shapes = {
        c: rasterise((lettering(c, 3, 60)[..., ::-1] + (15, 0)) * 3, (90, 200))
        for c in "0123456789LCR"
    }
    assert len({shape.tobytes() for shape in shapes.values()}) == 13
    # Seen from the approach, an L has its foot nearest and its stem on the left.
    assert shapes["L"][20, 70] and shapes["L"][170, 20] and not shapes["L"][170, 70]


def test_layouts_number_their_runways_by_heading():
    layouts = [sample_layout(AirportSettings(), "X", RandomStream(n)) for n in range(1500)]
    assert {len(layout.strips) for layout in layouts} == {1, 2, 3, 4}
    for layout in layouts:
        names = [name for runway in layout.strips for name in runway.designators]
        assert len(set(names)) == len(names)
        for runway in layout.strips:
            for end, name in enumerate(runway.designators):
                assert (
                    abs((int(name[:2]) * 10 - runway.threshold(end).heading_deg + 180) % 360 - 180)
                    <= 15
                )


@pytest.mark.parametrize(("angle_deg", "reds"), [(2.3, 4), (2.7, 3), (3.0, 2), (3.3, 1), (3.7, 0)])
def test_papi_colours_follow_the_viewing_angle(angle_deg, reds):
    plan = Plan()
    light_runway_end(plan, (strip(),), 0, 0, EndLights("none", True, False, 300))
    lamps = join(plan.lamps, LAMP)
    papi = lamps[lamps["kind"] == LampKind.PAPI]
    colours = seen_from(papi, np.array([0, -2000, 2300 * math.tan(math.radians(angle_deg))]), 0)
    assert papi["position_m"][:, 0].tolist() == [-37.5, -46.5, -55.5, -64.5]
    assert (colours[:, 0] > 10 * colours[:, 1]).tolist() == [True] * reds + [False] * (4 - reds)


@pytest.mark.parametrize(
    ("name", "length_m", "reds", "flashers"),
    [("alsf2", 732, 54, 15), ("malsr", 732, 0, 5), ("calvert", 900, 54, 0), ("simple", 420, 0, 0)],
)
def test_approach_light_systems(name, length_m, reds, flashers):
    lamps = approach_system(name)
    assert (-np.concatenate(lamps)[:, 0].min(), len(lamps[1]), len(lamps[2])) == (
        length_m,
        reds,
        flashers,
    )


@pytest.mark.parametrize(
    ("preset", "limits"),
    [
        (
            "lard_v1",
            {
                "distance_m": (150, 5556),
                "vertical_angle_deg": (2.2, 3.8),
                "lateral_angle_deg": (-4, 4),
                "yaw_deg": (-10, 10),
                "pitch_deg": (-8, 0),
                "roll_deg": (-10, 10),
            },
        ),
        (
            "lard_v2",
            {
                "distance_m": (280, 6000),
                "vertical_angle_deg": (1.8, 5.2),
                "lateral_angle_deg": (-3, 3),
                "yaw_deg": (-24, 24),
                "pitch_deg": (-15, 5),
                "roll_deg": (-30, 30),
            },
        ),
        ("wide", {"distance_m": (-350, 6500), "fov_deg": (38, 90)}),
    ],
)
def test_presets_fill_their_cones(preset, limits):
    path = GlidePath(305, 0.0524, 4, 170)
    poses = [
        sample_pose(PoseSettings(preset=preset), path, 1, RandomStream(n)) for n in range(1500)
    ]
    for name, (low, high) in limits.items():
        values = [getattr(pose, name) for pose in poses]
        assert low - 1e-9 <= min(values) < low + 0.1 * (high - low)
        assert high - 0.1 * (high - low) < max(values) <= high + 1e-9


def test_the_default_mix_keeps_its_hard_conditions():
    drawn = [
        sample_conditions(recipe_of().conditions, {}, 1000, RandomStream(n)) for n in range(4000)
    ]
    assert np.mean([c.lighting != "day" for c in drawn]) > 0.265
    assert np.mean([c.weather in ("fog", "mist", "rain", "snow") for c in drawn]) > 0.265


def test_a_few_frames_show_no_runway():
    empty = [not sample.runways for sample in samples({"world.trees": False}, 200, (320, 180))]
    assert 0.01 <= np.mean(empty) <= 0.08


def test_a_given_sun_picks_a_lighting_that_fits():
    settings = recipe_of({"conditions.sun_elevation_deg": [-20, 20]}).conditions
    for conditions in (sample_conditions(settings, {}, 1000, RandomStream(n)) for n in range(200)):
        sun_deg = conditions.sun_elevation_deg
        assert conditions.lighting in (
            ("day",) if sun_deg >= 6 else ("night",) if sun_deg < -6 else ("dawn", "dusk")
        )


def test_quotas_are_exact_alone_and_together():
    weights = {
        "conditions.weather": {"clear": 0.5, "fog": 0.25, "rain": 0.25},
        "conditions.lighting": ["day", "night"],
    }
    recipe = recipe_of(weights | {"quotas": ["weather", "lighting"]})
    drawn = [sample_scene(recipe, "train", n).conditions for n in range(16)]
    assert Counter(c.weather for c in drawn[:4]) == {"clear": 2, "fog": 1, "rain": 1}
    assert Counter(c.lighting for c in drawn[:6]) == {"day": 3, "night": 3}
    pairs = Counter((c.weather, c.lighting) for c in drawn)
    assert pairs == {
        (w, t): 4 if w == "clear" else 2 for w in ("clear", "fog", "rain") for t in ("day", "night")
    }


def test_a_sweep_pairs_rows_of_one_scene():
    rows = list(
        samples({"sweep": {"visibility_m": [200, 10_000], "lighting": ["day", "night"]}}, 8)
    )
    steps = [(200, "day"), (200, "night"), (10_000, "day"), (10_000, "night")]
    assert [(row.columns["visibility_m"], row.columns["lighting"]) for row in rows] == 2 * steps
    assert [row.columns["scene"] for row in rows] == [0] * 4 + [1] * 4
    assert len({(row.group, row.camera.translation_m.tobytes()) for row in rows}) == 2


@pytest.mark.parametrize("seed", range(4))
def test_a_sequence_is_one_smooth_landing(seed):
    recipe = recipe_of({"sequence.frames": 120}, name="sequences", seed=seed)
    scene, again = (sample_scene(recipe, "train", n) for n in (0, 119))
    frames = [scene.placer.viewpoint(n) for n in range(120)]
    assert [(at.frame, at.time_s) for at in frames] == [(n, n / 2) for n in range(120)]
    assert (scene.airport, scene.conditions, scene.sky) == (
        again.airport,
        again.conditions,
        again.sky,
    )
    path_m = np.array([at.camera.position_m for at in frames])
    # Under 1 g, at 2 frames a second.
    assert np.abs(np.diff(path_m, 2, axis=0)).max() < 0.25 * 9.81
    assert 0.05 < np.abs(np.diff([at.pose.roll_deg for at in frames])).max() < 3
    first, last = frames[0], frames[-1]
    runway = scene.runways[scene.target[0]].strip
    assert first.pose.distance_m > 900 and 0 < -last.pose.distance_m < runway.landing_m
    assert last.pose.offset_m == 0 and path_m[-1, 2] < path_m[0, 2] - 40
    assert sample_scene(recipe, "train", 120).airport != scene.airport
