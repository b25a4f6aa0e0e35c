"""Variants: labels move with the pixels, and weather obeys depth."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace

import albumentations
import cv2
import numpy as np
import pytest
from helpers import NO_EFFECTS, ROOT, bare, stored_rows, unproject, visible_files
from hypothesis import given
from hypothesis import strategies as st
from sources import coco, imported, photo, read_splits

import runway_synth
from runway_synth import Albumented, RunwaySynthError
from runway_synth.effects.sensor import Sensor, develop, undevelop
from runway_synth.labels.checks import label_faults
from runway_synth.labels.objects import ObjectLabel, RunwayLabel
from runway_synth.labels.sample import Sample
from runway_synth.recipe.loading import load_recipe
from runway_synth.stages.variants.ground_plane import ground_camera
from runway_synth.stages.variants.stage import Variants, VariantSettings, variant_counts
from runway_synth.stages.variants.weather import depths_m

UNCHANGED = NO_EFFECTS | {
    "conditions.weather": "clear",
    "conditions.lighting": "day",
    "variants.flip": False,
}
UNCHANGED |= {"variants.roll_deg": 0, "variants.zoom": 1, "variants.shift": 0}


def variant(parent, changes=None, index=0):
    recipe = load_recipe("variants", UNCHANGED | (changes or {}))
    result = Variants("variants", recipe.settings_of("variants"), recipe).make(parent, index, index)
    assert label_faults(result) == []
    return result


@pytest.fixture(scope="module")
def rendered():
    sample = bare(
        {
            "pose.distance_m": 250,
            "pose.lateral_angle_deg": 4,
            "pose.yaw_deg": -6,
            "pose.roll_deg": 5,
            "pose.pitch_deg": -4,
        }
    )
    planes = {name: getattr(sample, name) for name in ("mask", "marking_mask", "depth_m")} | {
        "picture": sample.image
    }
    for plane in planes.values():
        plane.flags.writeable = False
    return replace(sample, **planes)


@pytest.fixture(scope="module")
def photographed(rendered):
    """The same picture as an import would give it: corners, but no camera or depth."""
    corners = rendered.runways[0].corners
    runways = [RunwayLabel(is_target=True, corners=corners)]
    return Sample(
        "p",
        "g",
        rendered.image,
        objects=[ObjectLabel.from_polygons(0, [corners], 0)],
        runways=runways,
    )


def test_no_change_leaves_every_pixel_and_label(rendered):
    same = variant(rendered)
    assert np.array_equal(same.image, rendered.image) and np.array_equal(
        same.depth_m, rendered.depth_m
    )
    assert np.count_nonzero(same.mask != rendered.mask) < 5
    ramp = np.arange(256 * 3, dtype=np.uint8).reshape(1, 256, 3)
    assert np.array_equal(develop(undevelop(ramp, 700), 700, Sensor(), 0), ramp)


@given(
    st.fixed_dictionaries(
        {
            "variants.flip": st.booleans(),
            "variants.roll_deg": st.floats(-40, 40),
            "variants.zoom": st.floats(1, 3),
            "variants.shift": st.floats(-0.5, 0.5),
            "variants.crop": st.sampled_from(["none", "square", "chip"]),
            "variants.border": st.sampled_from(["crop", "fill"]),
        },
        optional={"size": st.sampled_from(["256x256", "400x160", "900x700"])},
    )
)
def test_pixels_masks_depth_and_camera_move_together(rendered, changes):
    marked = rendered.image.copy()
    marked[rendered.mask == 1] = (255, 0, 255)
    moved = variant(replace(rendered, picture=marked), changes)
    (runway,), paved = moved.runways, moved.mask == 1
    np.testing.assert_allclose(
        moved.camera.project(runway.corners_world_m), runway.corners, atol=1e-6
    )
    assert np.linalg.det(moved.camera.rotation) == pytest.approx(1)
    coloured = (moved.image[..., 1] < 60) & (moved.image[..., 0] > 170)
    assert (coloured & paved).sum() > 0.9 * (coloured | paved).sum()
    points_m = unproject(moved, np.argwhere(paved)[:, ::-1])
    assert np.median(np.abs(points_m[:, 2])) < 0.02 * moved.columns["height_m"]
    right, down = moved.camera.rotation[:2, 2]
    assert moved.columns["roll_deg"] == pytest.approx(np.degrees(np.arctan2(-right, -down)))
    assert changes["variants.border"] == "fill" or not np.isnan(moved.depth_m).any()


def test_a_flip_keeps_the_pilots_left_and_drops_mirrored_numerals(rendered):
    flipped = variant(rendered, {"variants.flip": True})
    (old,), (new,) = rendered.runways, flipped.runways
    assert np.array_equal(flipped.image, rendered.image[:, ::-1])
    assert new.corners[0].tolist() == [640 - old.corners[1, 0], old.corners[1, 1]]
    np.testing.assert_allclose(new.lines["left_edge"], new.corners[[0, 3]], atol=1e-6)
    assert [
        flipped.columns[f"{name}_deg"] for name in ("yaw", "roll", "lateral_angle")
    ] == pytest.approx([6, -5, -4])
    assert old.designator and new.designator is None


def test_an_exposed_border_is_filled_without_a_seam_or_a_label(rendered):
    small = variant(
        rendered, {"variants.border": "fill", "variants.zoom": 0.6, "variants.roll_deg": 12}
    )
    outside = np.isnan(small.depth_m)
    seam = (
        cv2.morphologyEx(outside.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    )
    steps = np.abs(cv2.Laplacian(small.image[..., 1], cv2.CV_32F))
    assert outside.mean() > 0.5 and not small.mask[outside].any() and small.image[outside].min() > 5
    assert steps[seam].mean() <= steps[~outside].mean()


def test_a_bare_box_is_never_turned(rendered):
    boxed = Sample("b", "g", rendered.image, objects=[ObjectLabel(0, (300, 150, 40, 30), 1200)])
    moved = variant(boxed, {"variants.roll_deg": 25, "variants.zoom": 2})
    assert moved.objects[0].bbox == pytest.approx((280, 120, 80, 60)) and moved.mask is None


def test_corners_alone_give_the_grounds_depth(rendered, photographed):
    camera = ground_camera(photographed, photographed.image)
    guessed_m = depths_m(photographed, camera, camera.rays(np.empty((3, 360, 640), np.float32)))
    ground = rendered.depth_m < 1500
    # The lens is taken to be 53 degrees and is 60, which alone makes 15%.
    errors = np.abs(guessed_m[ground] / rendered.depth_m[ground] - 1)
    assert np.median(errors) < 0.2 and np.percentile(errors, 95) < 0.3
    assert (guessed_m[:100] > 1e6).all()


@pytest.mark.parametrize("visibility_m", [500, 2000])
def test_fog_on_a_photo_follows_its_visibility(visibility_m, rendered):
    near = (rendered.mask == 1) & (rendered.depth_m < 0.5 * visibility_m + 60)
    near[:, np.arange(near.shape[1]) % 16 == 0] = False  # The fog takes its tone from these.

    def light(level):
        picture = rendered.image.copy()
        picture[near] = level
        fog = {
            "conditions.weather": "fog",
            "conditions.visibility_m": visibility_m,
            "conditions.lighting": "day",
        }
        foggy = variant(
            replace(rendered, picture=picture, runways=[], objects=[], mask=None, lights=None), fog
        )
        assert (foggy.columns["weather"], foggy.columns["visibility_m"]) == (
            "fog" if visibility_m < 1000 else "mist",
            pytest.approx(visibility_m, rel=0.01),
        )
        return undevelop(foggy.image, 1)[1] / undevelop(np.full((1, 1, 3), 200, np.uint8), 1)[1]

    expected = 0.05 ** (rendered.depth_m[near] / visibility_m)
    assert np.median((light(200) - light(0))[near] / expected) == pytest.approx(1, abs=0.08)


def test_a_runway_that_fog_hides_is_no_longer_labelled(rendered):
    lost = variant(rendered, {"conditions.weather": "fog", "conditions.visibility_m": 20})
    assert lost.objects == [] and not (lost.mask == 1).any()
    assert (lost.runways[0].visible_fraction, lost.columns["occlusion"]) == (0, "full")


def test_night_puts_lights_along_the_runway(photographed):
    night = variant(photographed, {"conditions.lighting": "night"})
    grey = night.image.max(2)
    (near_left, near_right, far_right, far_left) = photographed.runways[0].corners
    assert night.columns["lighting"] == "night" and np.median(grey) < 60 and night.objects
    for near, far in ((near_left, far_left), (near_right, far_right)):
        column, row = (0.3 * near + 0.7 * far).astype(int)
        assert grey[row - 4 : row + 5, column - 4 : column + 5].max() > 150


def test_a_night_photo_is_not_relit(photographed):
    parent = replace(photographed, columns={"lighting": "night", "weather": "snow"})
    again = variant(parent, {"conditions.lighting": "dusk", "conditions.weather": "overcast"})
    assert np.array_equal(again.image, parent.image)
    assert (again.columns["lighting"], again.columns["weather"]) == ("night", "snow")


def test_a_wiper_is_cut_out_of_the_labels(rendered):
    close = variant(rendered, {"variants.crop": "chip", "variants.chip_margin": 1})
    wiped = [variant(close, {"effects.wipers": True}, index) for index in range(30)]
    assert any(row.objects[0].area < close.objects[0].area for row in wiped)
    assert not any(row.mask[row.depth_m < 1].any() for row in wiped)


def test_rare_values_get_more_variants_up_to_the_cap():
    settings = VariantSettings(count=1, balance="category", target=12, cap=5)
    assert variant_counts([[0]] * 20 + [[1]] * 3 + [[0, 2]], settings) == [1] * 20 + [4] * 3 + [5]


def test_variants_stay_in_their_parents_group_and_split(built, tmp_path):
    options = {"overrides": {"source.path": built, "variants.count": 2}}
    runway_synth.build("variants", tmp_path / "one", workers=1, **options)
    runway_synth.build("variants", tmp_path / "two", workers=2, **options)
    assert runway_synth.verify(tmp_path / "one") == 60
    assert visible_files(tmp_path / "one") == visible_files(tmp_path / "two")
    assert str(built.parent) not in (tmp_path / "one/manifest.json").read_text()
    for split, rows in read_splits(tmp_path / "one").items():
        parents = [(row["id"], row["group"]) for row in stored_rows(built, split) for _ in range(2)]
        assert [(row.provenance["parent"], row.group) for row in rows] == parents
        assert {(row.size_wh, row.columns["origin"]) for row in rows} == {((256, 144), "variant")}


def test_balancing_by_a_condition_keeps_that_condition(built, tmp_path):
    settings = {
        "source.path": built,
        "variants": {"count": 1, "balance": "weather", "target": 14, "cap": 14},
    }
    rows = runway_synth.build("variants", tmp_path, overrides=settings, workers=1) and stored_rows(
        tmp_path
    )
    parents = Counter(row["weather"] for row in stored_rows(built))
    assert Counter(row["weather"] for row in rows) == {
        name: max(14, count) for name, count in parents.items()
    }


def test_a_changed_source_changes_the_variants(tmp_path):
    def rows(box):
        imported("coco", coco(tmp_path / "src", [{"bbox": box}]), tmp_path / "set", overwrite=True)
        return runway_synth.generate(
            "variants", 2, overrides=UNCHANGED | {"source.path": tmp_path / "set"}
        )

    photo(tmp_path / "src/a.jpg")
    assert rows([10, 10, 30, 30])[0]["objects"]["bbox"] == [[10, 10, 30, 30]]
    assert rows([50, 10, 30, 30])[1]["objects"]["bbox"] == [[50, 10, 30, 30]]


def test_without_a_source_the_renderer_gives_the_parents():
    rows = list(runway_synth.stream("variants", n=4, size=(128, 72)))
    assert [row["id"][-12:] for row in rows] == [
        "0000000-v0.0",
        "0000000-v0.1",
        "0000000-v0.2",
        "0000001-v0.0",
    ]


def test_labels_follow_an_albumentations_pipeline(rendered):
    rng = np.random.default_rng(0)
    steps = [
        albumentations.HorizontalFlip(p=1),
        albumentations.Crop(40, 20, 600, 340),
        albumentations.RandomGamma(p=1),
    ]
    moved = Albumented(albumentations.Compose(steps))(rendered, rng)
    np.testing.assert_allclose(
        moved.runways[0].corners[0],
        rendered.runways[0].corners[1] * (-1, 1) + (600, -20),
        atol=1e-4,
    )
    assert label_faults(moved) == [] and moved.camera is not None
    with pytest.raises(RunwaySynthError, match="bends or mirrors"):
        Albumented(albumentations.Compose([albumentations.GridDistortion(p=1)]))(rendered, rng)


@pytest.mark.parametrize("flip", [0, 1])
def test_what_a_dropout_covers_loses_its_labels(rendered, flip):
    holes = albumentations.CoarseDropout((40, 40), (0.1, 0.2), (0.1, 0.2), fill=(255, 0, 255), p=1)
    pipeline = albumentations.Compose([albumentations.HorizontalFlip(p=flip), holes])
    made = Albumented(pipeline)(rendered, np.random.default_rng(0))
    covered, was = (made.image == (255, 0, 255)).all(2), rendered.mask[:, :: 1 - 2 * flip]
    assert was[covered].any() and not made.mask[covered].any()
    assert ((made.mask > 0) != (was > 0))[~covered].mean() < 0.002
    assert label_faults(made) == [] and holes.fill_mask is None


def test_a_stage_may_use_the_package_itself(tmp_path):
    def stamp(sample, rng):
        return sample.with_columns(version=runway_synth.__version__)

    runway_synth.build(out=tmp_path, splits={"train": 1}, size="64x64", stages=[stamp], workers=1)
    assert stored_rows(tmp_path)[0]["version"] == runway_synth.__version__


def test_a_stage_that_breaks_labels_is_caught(tmp_path):
    def crop(sample, rng):
        return replace(sample, picture=sample.image[10:])

    with pytest.raises(RunwaySynthError, match=r"stage crop left row .* with wrong labels"):
        runway_synth.build(out=tmp_path, splits={"train": 1}, size="64x64", stages=[crop])
    assert visible_files(tmp_path) == {}


def test_the_custom_stage_example_runs_and_resumes(built, tmp_path):
    for _ in range(2):
        subprocess.run(
            [sys.executable, ROOT / "builders/custom_stage.py", built, tmp_path], check=True
        )
    assert runway_synth.verify(tmp_path) == 90
    stages = read_splits(tmp_path)["test"][0].provenance["stages"]
    assert [stage["name"] for stage in stages] == [
        "render",
        "variants",
        "dead_pixels",
        "Albumented",
    ]
