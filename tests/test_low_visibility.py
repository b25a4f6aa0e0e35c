"""Labels say what can be seen, and conditions mean what they say."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import BARE, bare, recipe_of, samples, stored_rows, unproject
from test_variants import variant

import runway_synth
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.vocabulary import LIGHT_COLOURS, LIGHT_KINDS, LampKind
from runway_synth.effects.glow import SPOT, add_reflections
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.checks import label_faults
from runway_synth.labels.sample import Sample
from runway_synth.recipe.loading import load_recipe
from runway_synth.scenes.airport.glyphs import lettering
from runway_synth.scenes.airport.lights import EndLights, colours_of, light_runway_end, seen_from
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.conditions import sample_conditions
from runway_synth.scenes.land.terrain import on_airfield
from runway_synth.scenes.plan import LAMP, SOLID, Axis, Plan, join
from runway_synth.scenes.scene import sample_scene
from runway_synth.scenes.views.poses import Pose
from runway_synth.scenes.visual_range import rvr_at, visibility_for
from runway_synth.stages.variants.stage import Variants

FOG = {"conditions.weather": "fog", "airport.approach_lights": "calvert", "pose.pitch_deg": -4}
UNLIT = FOG | {"conditions.light_intensity": 0}
NIGHT = FOG | {"conditions.lighting": "night"}
CAMERA_FAULTS = "vignette exposure_error colour_cast blur noise sharpening compression bloom dirt"


def ranges_m(sample, where):
    pixels = np.argwhere(where)[:, ::-1]
    return np.linalg.norm(unproject(sample, pixels) - sample.camera.position_m, axis=1)


def kinds(sample):
    return {LIGHT_KINDS[kind] for kind in sample.lights["kind"]}


def scenes(overrides=None, count=300, name="approach"):
    recipe = recipe_of(overrides, (1280, 720), name)
    return [sample_scene(recipe, "train", index) for index in range(count)]


def test_approach_lights_alone_dont_make_a_runway_seen():
    sample = bare(FOG | {"conditions.visibility_m": 550, "pose.distance_m": 840})
    (runway,) = sample.runways
    assert kinds(sample) == {"approach"} and sample.objects == []
    assert not sample.mask.any() and not sample.marking_mask.any()
    assert (runway.corners_visible, sample.columns["occlusion"]) == ([False] * 4, "full")
    clear = bare({"pose.distance_m": 840, "pose.pitch_deg": -4}).runways[0]
    assert (
        np.array_equal(runway.corners, clear.corners) and runway.lines.keys() == clear.lines.keys()
    )


@pytest.mark.parametrize("visibility_m", [150, 300, 900])
def test_an_unlit_runway_ends_within_the_visibility(visibility_m):
    sample = bare(UNLIT | {"conditions.visibility_m": visibility_m, "pose.distance_m": 40})
    assert 0.4 * visibility_m < ranges_m(sample, sample.mask == 1).max() < 1.06 * visibility_m
    assert not (sample.marking_mask[sample.mask == 0]).any() and len(sample.lights) == 0
    assert sample.runways[0].corners_visible[2:] == [False, False]
    assert label_faults(sample) == []


def test_its_own_lights_show_a_runway_beyond_the_visibility():
    sample = bare(NIGHT | {"conditions.visibility_m": 300, "pose.distance_m": 100})
    own = sample.lights[sample.lights["kind"] <= LampKind.TOUCHDOWN_ZONE]
    last_m = np.linalg.norm(own["position_world_m"] - sample.camera.position_m, axis=1).max()
    assert last_m > 500 and ranges_m(sample, sample.mask == 1).max() == pytest.approx(last_m, 0.1)
    assert ranges_m(sample, sample.marking_mask > 0).max(initial=0) < 320


def test_a_broad_faint_runway_is_labelled():
    mist = {"conditions.weather": "mist", "conditions.visibility_m": 4000, "pose.distance_m": 1500}
    sample = bare(UNLIT | mist | {"pose.vertical_angle_deg": 6}, size=(1280, 720))
    assert sample.runways[0].corners_visible[:2] == [True, True]


def test_camera_faults_change_no_label():
    murky = {"conditions.weather": ["fog", "mist"], "conditions.lighting": ["day", "night"]}
    plain, faulty = (
        samples(murky | {f"effects.{name}": on for name in CAMERA_FAULTS.split()}, 24)
        for on in (False, True)
    )
    for first, second in zip(plain, faulty, strict=True):
        assert first.picture != second.picture
        for name in ("mask", "marking_mask", "lights"):
            assert np.array_equal(getattr(first, name), getattr(second, name))
        assert [r.to_row() for r in first.runways] == [r.to_row() for r in second.runways]


def test_a_runway_thinner_than_a_pixel_is_listed():
    far = {"pose.distance_m": 12_000, "pose.vertical_angle_deg": 1, "pose.fov_deg": 110}
    sample = bare(far, size=(64, 48))
    assert sample.objects == [] and np.isfinite(sample.runways[0].corners).all()


def test_a_variant_fades_painted_lines_and_taxiways():
    ground = {"conditions.weather": "clear", "conditions.lighting": "day", "output.depth": True}
    ground |= {"ground.phase": "taxiing", "effects.cockpit": False}
    parent = next(samples(ground, name="ground", size=(640, 360)))
    foggy = variant(parent, {"conditions.weather": "fog", "conditions.visibility_m": 30})
    assert len(foggy.painted_lines) < len(parent.painted_lines)
    assert 0 < parent.depth_m[foggy.mask == 2].max() < 32 < parent.depth_m[parent.mask == 2].max()


def test_listed_lights_are_bright_spots_of_their_colour():
    sample = bare(NIGHT | {"conditions.visibility_m": 900, "pose.distance_m": 200}, (1280, 720))
    assert kinds(sample) >= {
        "edge",
        "threshold",
        "centreline",
        "touchdown_zone",
        "approach",
        "papi",
    }
    image, lights = sample.image.astype(int), sample.lights
    near = lights[
        np.linalg.norm(lights["position_world_m"] - sample.camera.position_m, axis=1) < 230
    ]
    columns, rows = near["point"].astype(int).T
    assert (image[rows, columns] >= image[rows - 5, columns]).all()  # None is darker than its glow.
    assert (image[rows, columns].max(1) > 200).all()
    for colour, channel in (("red", 0), ("green", 1)):
        own = near["colour"] == LIGHT_COLOURS.index(colour)
        glow = image[rows[own] - 2, columns[own]].mean(0)
        assert own.any() and glow.argmax() == channel


def test_lights_follow_a_mirrored_variant():
    parent = bare({"conditions.light_intensity": 1, "pose.yaw_deg": 10})
    flipped = variant(parent, {"variants.flip": True})
    assert len(parent.lights) > 20
    np.testing.assert_allclose(flipped.lights["point"], parent.lights["point"] * (-1, 1) + (640, 0))


def test_lights_are_exported_on_request(tmp_path):
    overrides = BARE | NIGHT | {"conditions.visibility_m": 900}
    runway_synth.build(
        out=tmp_path / "set", splits={"train": 1}, size="320x192", overrides=overrides
    )
    lights = stored_rows(tmp_path / "set")[0]["lights"]
    runway_synth.export_dataset("coco", tmp_path / "set", tmp_path / "coco", classes=["lights"])
    coco = json.loads((tmp_path / "coco/annotations/instances_train.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    assert [names[n["category_id"]] for n in coco["annotations"]] == [
        f"{k}_light" for k in lights["kind"]
    ]
    for folder, classes, count in (
        ("one", ["runway", "light"], len(lights["kind"])),
        ("no", ["runway"], 0),
    ):
        runway_synth.export_dataset(
            "yolo-detect", tmp_path / "set", tmp_path / folder, classes=classes
        )
        lines = np.loadtxt(next((tmp_path / folder / "labels/train").iterdir()), ndmin=2)
        np.testing.assert_allclose(
            lines[1:, 1:3] * (320, 192), np.array(lights["point"])[:count], atol=1e-3
        )


def test_weather_has_the_visibility_and_season_of_its_name():
    drawn = [
        sample_conditions(recipe_of().conditions, {}, 200, RandomStream(n)) for n in range(3000)
    ]

    def span_m(weather):
        return np.percentile([c.visibility_m for c in drawn if c.weather == weather], (0, 100))

    assert span_m("fog")[1] < 1000 <= span_m("mist")[0] and span_m("mist")[1] < 5000
    assert max(span_m("rain")[0], span_m("snow")[0]) < 1000 and span_m("snow")[1] > 10_000
    assert all(c.season != "summer" for c in drawn if "snow" in (c.weather, c.surface_state))


@pytest.mark.parametrize(
    ("asked", "visibility_m", "named"),
    [
        ("fog", 3000, "mist"),
        ("clear", 200, "fog"),
        ("mist", 9000, "overcast"),
        ("rain", 200, "rain"),
        ("fog", [400, 9000], "fog"),
    ],
)
def test_a_set_visibility_names_dry_weather(asked, visibility_m, named):
    settings = recipe_of({"conditions.weather": asked, "conditions.visibility_m": visibility_m})
    drawn = (sample_conditions(settings.conditions, {}, 0, RandomStream(n)) for n in range(20))
    assert {conditions.weather for conditions in drawn} == {named}


def test_fog_rows_mostly_show_the_airfield():
    rows = list(samples({"conditions.weather": "fog"}, 40, (640, 360)))
    assert np.mean([bool(row.objects) or len(row.lights) > 0 for row in rows]) >= 0.8


def test_sweeps_and_remake_keep_their_pose(tmp_path):
    swept = list(samples({"sweep": {"weather": ["fog", "clear"]}}, 2))
    assert np.array_equal(swept[0].camera.position_m, swept[1].camera.position_m)
    mixed = {"conditions.weather": ["fog", "clear"]}
    runway_synth.build(out=tmp_path, splits={"train": 6}, size="64x48", overrides=mixed, workers=1)
    for row in stored_rows(tmp_path):
        other = {"conditions.weather": "clear" if row["weather"] == "fog" else "fog"}
        assert runway_synth.remake(tmp_path, row["id"], overrides=other)["camera"] == row["camera"]


@pytest.mark.parametrize(
    ("name", "rvr_m", "base_m"), [("CAT I", 550, 75), ("cat2", 300, 45), ("CAT IIIA", 175, 30)]
)
def test_minima_by_name(name, rvr_m, base_m):
    for scene in scenes({"conditions.minima": name}, 6):
        said = scene.conditions
        assert (said.rvr_m, said.cloud_base_m) == (rvr_m, base_m) and said.visibility_m <= rvr_m
        assert LampKind.CENTRELINE in scene.lamps["kind"]
        assert scene.placer.own_pose(0).height_m < base_m


def test_runway_visual_range_obeys_allards_law():
    visibility_m = visibility_for(550, 0.1, "night")
    assert 900 * 0.05 ** (550 / visibility_m) / 550**2 == pytest.approx(8e-7)
    assert rvr_at(visibility_m, 0.1, "night") == pytest.approx(550, abs=0.1)
    assert visibility_for(550, 0, "night") == pytest.approx(550)


def test_above_the_cloud_base_there_is_only_cloud():
    under, over = (bare({"conditions.cloud_base_m": 60, "pose.distance_m": m}) for m in (500, 2500))
    assert under.columns["occlusion"] == "none" and over.columns["occlusion"] == "full"
    assert over.image.std() < 8


def test_the_sun_can_be_put_ahead_or_in_the_east():
    (ahead,), (east,) = (
        scenes({f"conditions.{key}": value}, 1)
        for key, value in (("sun_bearing_deg", 0), ("sun_azimuth_deg", 90))
    )
    threshold, (x, y, _) = ahead.placer.view.site.threshold, ahead.sky.light.sun_direction
    assert np.array([x, y]) / math.hypot(x, y) == pytest.approx(threshold[2:], abs=1e-5)
    assert east.sky.light.sun_direction[1] == pytest.approx(0, abs=1e-6)


def test_an_airport_has_the_same_lights_in_every_weather():
    lit = {
        "conditions.light_intensity": 1,
        "pose.distance_m": 60,
        "airport.approach_lights": "alsf2",
    }
    clear, foggy = (
        bare(lit | {"conditions.lighting": "dusk", "conditions.visibility_m": m})
        for m in (1e5, 500)
    )
    assert kinds(foggy) >= {"centreline", "edge"} and kinds(foggy) <= kinds(clear)


def test_thresholds_have_the_widths_of_real_footage():
    widths_px, heights_m = [], []
    for scene in scenes(count=500):
        view, site = scene.placer.viewpoint(0), scene.placer.view.site
        ends_m = site.threshold.to_world([(0, side * site.strip.width_m / 2) for side in (-1, 1)])
        ends = view.camera.project(on_airfield(scene.landscape.terrain, ends_m))
        widths_px += [math.dist(*ends)] * bool(((ends >= 0) & (ends <= (1280, 720))).all())
        heights_m.append(view.pose.height_m)
    assert np.percentile(widths_px, (10, 50, 90)) == pytest.approx((10, 42, 175), rel=0.25)
    assert np.mean(np.less(heights_m, 15)) > 0.025


def test_frames_are_placed_by_height_and_poses_are_swept():
    level = {
        key: value
        for key, value in BARE.items()
        if key not in ("pose.distance_m", "pose.vertical_angle_deg")
    }
    rows = list(samples(level | {"sweep": {"pose.height_m": [60, 15, 7]}}, 3))
    assert [row.columns["height_m"] for row in rows] == pytest.approx([60, 15, 7])
    at_decision, over_threshold, flaring = (row.columns["distance_m"] for row in rows)
    assert 740 < at_decision < 950 and abs(over_threshold) < 50 and flaring < -150
    assert len({row.group for row in rows}) == 1 and rows[2].columns["view"] == "runway"
    with pytest.raises(RunwaySynthError, match="nothing would use it"):
        recipe_of({"sweep": {"height_m": [3, 4]}}, name="ground")


@pytest.mark.parametrize("length_m", [500, 900, 3800])
@pytest.mark.parametrize("grade_percent", [-1.5, 0, 1.5])
def test_the_nominal_path_shows_two_reds_and_two_whites(length_m, grade_percent):
    airport = {"airport.length_m": length_m, "airport.grade_percent": grade_percent}
    for scene in scenes(
        airport | {"airport.surface": "paved", "airport.displaced_threshold_m": 0}, 3
    ):
        placer, lamps = scene.placer, scene.lamps
        threshold, path = placer.view.site.threshold, placer.view.glide_path
        papi = lamps[(lamps["kind"] == LampKind.PAPI) & (lamps["runway"] == scene.target[0])]
        papi = papi[papi["aim"] @ threshold[2:] < 0]
        for distance_m in (150, 3000):
            eye = placer.camera(Pose(distance_m, 0, path.height_m(distance_m), 0, 0, 0, 60), 0)
            assert colours_of(seen_from(papi, eye.position_m, 0)).tolist() == [1, 1, 0, 0]


def lamps_of(system, faa=False, displaced_m=(0, 0), length_m=1500):
    strip, plan = Strip(Axis(0, 0, 0, 1), length_m, 45, displaced_m, ("01", "19")), Plan()
    light_runway_end(plan, (strip,), 0, 0, EndLights(system, True, faa, 300, displaced_m[0]))
    return join(plan.lamps, LAMP), join(plan.solids, SOLID)


@pytest.mark.parametrize(("faa", "caution_m"), [(True, 610), (False, 500)])
def test_edge_lights_cover_displaced_sections_and_mark_the_caution_zone(faa, caution_m):
    edges = (lamps := lamps_of("malsr", faa, (200, 0), 1700)[0])[lamps["kind"] == LampKind.EDGE]
    colours, along_m = (
        np.array(LIGHT_COLOURS)[colours_of(edges["intensity_cd"])],
        edges["position_m"][:, 1],
    )
    assert along_m.min() == 0 and set(colours[along_m < 200]) == {"red"}
    assert 0 < along_m[colours == "yellow"].min() - (1700 - caution_m) <= 60


@pytest.mark.parametrize("system", ["calvert", "alsf2", "malsr", "simple"])
def test_approach_lamps_stand_apart_on_masts_and_shine_along_the_path(system):
    lamps, masts = lamps_of(system)
    own = lamps[lamps["kind"] == LampKind.APPROACH]
    apart_m = np.linalg.norm(own["position_m"][:, None] - own["position_m"], axis=2)
    assert np.sort(apart_m, axis=1)[:, 1].min() > 0.7
    assert np.abs(own["position_m"][:, None, 1] - masts["base_m"][:, 1]).min(1).max() < 0.01
    on_path, above = (
        seen_from(own[:1], own["position_m"][0] + (0, -100, up_m), 0) for up_m in (6, 60)
    )
    assert above.max() < 0.05 * on_path.max()


def test_a_lone_one_has_a_foot():
    lone, paired = (lettering(text, 0, 18.3) for text in ("1", "11"))
    assert np.ptp(lone[lone[..., 0] == 0][:, 1]) > 4 > np.ptp(paired[0, :, 1])


def test_wet_pavement_mirrors_lamps_and_grass_doesnt():
    radiance, wet = np.zeros((3, 100, 100), np.float32), np.zeros((100, 100), np.uint8)
    wet[:, :50] = 1
    spots = np.array([((x, 20), (1e-3,) * 3, 50, 1, 1) for x in (25, 75)], SPOT)
    add_reflections(radiance, spots, wet, bare().camera.packed, 1.0)
    assert not radiance[..., 50:].any() and not radiance[:, :20].any()
    assert 0.6 > radiance[1, 21:30, 25].mean() > 3 * radiance[1, 60:70, 25].mean() > 0


def test_default_variants_of_boxed_photos_keep_their_object():
    near = bare({"pose.distance_m": 1500, "pose.vertical_angle_deg": 5})
    (box,) = (replace(o, polygons=None, runway=None) for o in near.objects if o.category == 0)
    photo = Sample("photo", "clip", near.image, objects=[box], columns={"surface_state": "dry"})
    recipe = load_recipe("variants")
    stage = Variants("variants", recipe.settings_of("variants"), recipe)
    made = [stage.make(photo, index, index) for index in range(60)]
    assert all(row.objects and row.columns.get("lighting") != "night" for row in made)
    assert {
        row.columns["surface_state"] for row in made if row.columns.get("weather") == "rain"
    } == {"wet"}
    assert variant(photo, {"conditions.lighting": "night"}).columns["lighting"] == "night"
