"""Light, air and filtering against their laws."""

import importlib
import pkgutil
from dataclasses import replace

import numba
import numpy as np
import pytest
from helpers import BARE, NO_EFFECTS, bare, recipe_of, samples, unproject

import runway_synth
from runway_synth.core.vocabulary import BACKGROUNDS, LIGHTINGS, WEATHERS, Surface
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.recipe import Effects, World
from runway_synth.render.renderer import render
from runway_synth.scenes.plan import Layer
from runway_synth.scenes.scene import sample_scene


def scene_of(changes, size=(640, 360)):
    return sample_scene(recipe_of(BARE | changes, size), "train", 0)


def painted(scene, albedo):
    patches = scene.patches.copy()
    patches["albedo"][patches["layer"] == Layer.PAINT] = albedo
    return replace(scene, patches=patches)


def rendering_of(scene, pose=None):
    return render(scene, scene.placer.viewpoint(0, pose))


def paint_contrast(scene, pose=None):
    """How much brighter each pixel is with white paint than with black."""
    white = rendering_of(painted(scene, 0.8), pose).frame.radiance[1].copy()
    return white - rendering_of(painted(scene, 0), pose).frame.radiance[1]


@pytest.mark.parametrize("visibility_m", [400, 1500, 8000])
def test_contrast_follows_koschmieder(visibility_m):
    scene = scene_of(
        {
            "conditions.weather": "fog",
            "conditions.visibility_m": visibility_m,
            "pose.distance_m": 120,
        }
    )
    vacuum = replace(
        scene.sky, air=scene.sky.air._replace(extinction_per_m=(np.float32(1e-12),) * 3)
    )
    inherent, seen = paint_contrast(replace(scene, sky=vacuum)), paint_contrast(scene)
    frame = rendering_of(scene).frame
    rays = scene.placer.viewpoint(0).camera.rays(np.empty_like(frame.radiance))
    range_m = frame.depth_m * np.linalg.norm(rays, axis=0)
    paint = (inherent > 0.2 * inherent.max()) & (range_m < 1.2 * visibility_m)
    assert paint.sum() > 300
    np.testing.assert_allclose(
        seen[paint] / inherent[paint], 0.05 ** (range_m[paint] / visibility_m), rtol=0.01
    )


def test_stored_images_lose_contrast_as_visibility_falls():
    def contrast(visibility_m):
        sample = bare(
            {
                "conditions.weather": "fog",
                "conditions.visibility_m": visibility_m,
                "pose.distance_m": 150,
                "pose.pitch_deg": -5,
            }
        )
        return np.ptp(np.percentile(sample.image[..., 1][sample.marking_mask == 1], (90, 0)))

    assert contrast(5000) > 1.5 * contrast(600) > 3 * contrast(250)


def test_lights_follow_allard():
    scene = scene_of(
        {
            "conditions.lighting": "night",
            "conditions.weather": "fog",
            "conditions.visibility_m": 900,
        }
    )
    lamps = scene.lamps[scene.lamps["kind"] == 0]
    lamps["aim"], lamps["intensity_cd"] = 0, 1000
    spots = rendering_of(replace(scene, lamps=lamps)).spots
    spots = spots[spots["range_m"] < 1200]
    candela = spots["lux"][:, 1] * spots["range_m"] ** 2 / 0.05 ** (spots["range_m"] / 900)
    assert np.ptp(spots["range_m"]) > 600
    np.testing.assert_allclose(candela, candela[0], rtol=0.005)


def test_night_is_lit_by_the_runways_own_lights():
    sample = bare({"conditions.lighting": "night", "pose.distance_m": 900})
    grey = sample.image.max(2)
    left, top, width, height = map(int, sample.objects[0].bbox)
    assert np.median(grey[200:]) < 30
    assert grey[top : top + height, left : left + width].max() > 240


@pytest.mark.parametrize("distance_m", [1500, 6000])
def test_paint_holds_steady_as_the_camera_drifts_by_fractions_of_a_pixel(distance_m):
    scene, totals = scene_of({"pose.distance_m": distance_m}), []
    for nudge_deg in np.linspace(0, 0.1, 6):
        pose = replace(scene.placer.own_pose(0), yaw_deg=nudge_deg, pitch_deg=nudge_deg - 2)
        totals.append(paint_contrast(scene, pose).sum())
    assert min(totals) > 0 and np.ptp(totals) < 0.05 * np.mean(totals)


def test_a_runway_lost_in_fog_is_listed_but_not_labelled_visible():
    sample = bare(
        {"conditions.weather": "fog", "conditions.visibility_m": 150, "pose.distance_m": 2500}
    )
    (runway,) = sample.runways
    assert (runway.visible_fraction, runway.corners_visible) == (0, [False] * 4)
    assert sample.objects == [] and not sample.mask.any() and not sample.marking_mask.any()
    assert sample.columns["occlusion"] == "full"


def test_lights_keep_a_runway_visible_beyond_the_visibility():
    fog = {"conditions.weather": "fog", "conditions.visibility_m": 500, "pose.distance_m": 700}
    sample = bare(fog | {"conditions.lighting": "night", "airport.approach_lights": "alsf2"})
    assert (sample.mask == Surface.RUNWAY).any() and sample.image.max() > 200


def test_conditions_change_the_picture_but_not_the_scene():
    pictures = set()
    for name, values in (
        ("weather", WEATHERS),
        ("lighting", LIGHTINGS),
        ("background", BACKGROUNDS),
    ):
        seen = [
            next(samples({f"conditions.{name}": value, "pose.within_m": 12_000}))
            for value in values
        ]
        assert [sample.columns[name] for sample in seen] == list(values)
        assert len({sample.picture for sample in seen}) == len(values)
        pictures |= {sample.runways[0].corners.tobytes() for sample in seen}
    assert len(pictures) == 1


SUITED = {
    "patchy_fog": {"conditions.weather": "fog"},
    "layered_fog": {"conditions.weather": "fog"},
    "low_ceiling": {"conditions.weather": "rain"},
    "precipitation": {"conditions.weather": "snow"},
    "drops": {"conditions.weather": "rain"},
    "rivulets": {"conditions.weather": "rain", "effects.cockpit": True, "effects.drops": True},
    "captions": {"effects.cockpit": True},
    "crew": {"effects.cockpit": True, "effects.flight_deck": True},
    "landing_light": {"conditions.lighting": "night", "pose.distance_m": 100},
    "bloom": {"conditions.lighting": "night"},
    "glare": {
        "conditions.weather": "clear",
        "conditions.sun_elevation_deg": 8,
        "pose.fov_deg": 100,
    },
} | {
    name: {"effects.cockpit": True}
    for name in ("wipers", "propeller", "reflections", "flight_deck")
}


@pytest.mark.parametrize(
    "key",
    [f"effects.{n}" for n in Effects.model_fields] + [f"world.{n}" for n in World.model_fields],
)
def test_every_switch_changes_some_picture(key):
    base = NO_EFFECTS | SUITED.get(key.partition(".")[2], {})
    pairs = zip(samples(base | {key: False}, 25), samples(base | {key: True}, 25), strict=True)
    assert any(off.picture != on.picture for off, on in pairs)


@pytest.mark.parametrize("lighting", ["day", "night"])
def test_radiance_is_finite_even_where_lamplight_meets_the_sky(lighting):
    recipe = recipe_of(
        {"conditions.lighting": lighting, "conditions.background": "urban"}, (640, 360)
    )
    for index in range(40):
        radiance = rendering_of(sample_scene(recipe, "train", index)).frame.radiance
        assert np.isfinite(radiance).all() and radiance.min() >= 0


def test_a_row_does_not_depend_on_what_was_drawn_before():
    job = pipeline_for(recipe_of({"output.depth": True}), "train")
    assert [job.row(n) for n in range(40)] == [job.row(n) for n in reversed(range(40))][::-1]


def test_each_kernel_is_compiled_once_and_cached():
    # Numba's cache is only safe between processes while a kernel has a single signature.
    list(samples(count=60))
    names = [
        module.name for module in pkgutil.walk_packages(runway_synth.__path__, "runway_synth.")
    ]
    kernels = {
        value
        for name in names
        for value in vars(importlib.import_module(name)).values()
        if isinstance(value, numba.core.dispatcher.Dispatcher)
    }
    assert len(kernels) > 15
    assert [
        kernel for kernel in kernels if len(kernel.signatures) > 1 or not kernel.stats.cache_path
    ] == []


@pytest.mark.parametrize(("distance_m", "angle_deg"), [(30, 3), (2000, 3), (12_000, 30)])
def test_sky_meets_the_ground_without_a_gap(distance_m, angle_deg):
    pose = {"distance_m": distance_m, "vertical_angle_deg": angle_deg, "roll_deg": 25}
    changes = {f"pose.{name}": value for name, value in pose.items()}
    sample = bare(changes | {"pose.fov_deg": 110, "effects.distortion": True})
    sky = np.isinf(sample.depth_m)
    assert 0.3 < sky.mean() < 0.7 and sample.image[sky].max(1).min() > 80


def test_depth_between_traced_pixels_lies_on_the_ground():
    sample = bare({"pose.roll_deg": 20, "pose.pitch_deg": -10, "airport.approach_lights": "none"})
    pixels = np.argwhere((sample.depth_m < 3000) & (sample.mask == 0))[::7, ::-1]
    assert len(pixels) > 10_000 and np.abs(unproject(sample, pixels)[:, 2]).max() < 0.1
