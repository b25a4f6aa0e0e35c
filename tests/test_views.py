"""The ground, debris and overhead views, and the line labeller."""

import csv
import itertools
import json
from collections import Counter

import cv2
import numpy as np
import pytest
from helpers import NO_EFFECTS, recipe_of, samples, stored_rows, unproject
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.core.vocabulary import (
    AIRCRAFT,
    CATEGORIES,
    DEBRIS,
    DEBRIS_CLASSES,
    Marking,
    Surface,
)
from runway_synth.geometry.polygons import pieces_inside, rasterise
from runway_synth.labels.checks import label_faults
from runway_synth.labels.columns import from_row
from runway_synth.models.horizon import find_horizon
from runway_synth.models.paint_finder import PaintFinder
from runway_synth.models.training.paint import MARKINGS
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.scenes.assets.aircraft import AIRCRAFT_TYPES, aircraft_parts
from runway_synth.scenes.assets.debris import catalogue
from runway_synth.stages.line_labeller import find_paint, view_of

DAY = {
    "conditions.weather": "clear",
    "conditions.lighting": "day",
    "conditions.surface_state": "dry",
}
PLAIN = DAY | NO_EFFECTS | {"output.depth": True, "output.image_format": "png"}


def debris_in(sample):
    return [label for label in sample.objects if label.category >= DEBRIS]


@pytest.mark.parametrize("name", ["ground", "debris", "overhead"])
def test_the_label_rules_hold_in_every_view_and_in_its_variants(name, tmp_path):
    settings = (
        {"effects.distortion": 0.3, "overhead.gsd_m": [0.5, 2]}
        if name == "overhead"
        else {"debris.count": [0, 4]}
    )
    if name == "ground":  # So small a frame shows only large debris.
        settings["debris.classes"] = ["MetalSheet", "Hose", "LuggagePart"]
    runway_synth.build(
        name, tmp_path / "a", splits={"train": 80}, size=(192, 128), overrides=settings, workers=1
    )
    runway_synth.build(
        "variants",
        tmp_path / "b",
        splits={"train": 30},
        overrides={"source.path": tmp_path / "a"},
        workers=1,
    )
    assert (runway_synth.verify(tmp_path / "a", 1), runway_synth.verify(tmp_path / "b", 1)) == (
        80,
        30,
    )
    rows = [from_row(row) for row in stored_rows(tmp_path / "a")]
    for sample in rows:
        polygons = [points for label in debris_in(sample) for points in label.polygons]
        assert np.array_equal(rasterise(polygons, sample.size_wh), sample.mask == Surface.DEBRIS)
    assert {s.columns["view"] for s in rows} == (
        {"overhead"} if name == "overhead" else {"runway", "taxiway"}
    )
    assert name == "overhead" or sum(map(bool, map(debris_in, rows))) > (
        50 if name == "debris" else 0
    )


@pytest.mark.parametrize(
    ("phase", "view"),
    [
        ("taxiing", "taxiway"),
        ("holding", "taxiway"),
        ("lining_up", "runway"),
        ("rolling", "runway"),
    ],
)
def test_the_view_column_says_what_is_underfoot(phase, view):
    settings = PLAIN | {"ground": {"phase": phase, "camera": "cockpit"}, "airport.runways": 1}
    rows = list(samples(settings, 12, name="ground"))
    assert {sample.columns["view"] for sample in rows} == {view}
    underfoot = [sample.mask[-1, 160] for sample in rows]
    assert sum(surface in ((1, 3) if view == "runway" else (2,)) for surface in underfoot) >= 10
    assert phase != "holding" or all(
        (s.marking_mask == Marking.HOLDING_POSITION).any() for s in rows
    )


def test_polylines_run_along_their_paint_and_the_horizon_is_level():
    checked, on_paint = Counter(), []
    for sample in samples(
        PLAIN | {"effects.distortion": 1, "ground.camera": "cockpit"}, 24, (640, 360), "ground"
    ):
        drawn = np.zeros(sample.mask.shape, np.uint8)
        # Farther off, a line across the view is under a pixel tall, and its mask has gaps.
        eye_m = sample.camera.position_m[2] - unproject(sample, np.array([[320, 359]]))[0, 2]
        solid_m = (0.15 * eye_m * sample.camera.intrinsics[1, 1]) ** 0.5
        for marking, points in sample.painted_lines:
            own = np.zeros_like(drawn)
            cv2.polylines(own, [((points - 0.5) * 16).astype(np.int32)], False, 1, shift=4)
            drawn |= own * (marking == "taxiway_line")
            near = (own > 0) & (sample.depth_m < solid_m)
            paint = cv2.dilate((sample.marking_mask != 0).view(np.uint8), np.ones((5, 5)))
            on_paint += paint[near].tolist()
            checked[marking] += near.any()
        close = (sample.marking_mask == Marking.TAXIWAY_LINE) & (sample.depth_m < 25)
        away_px = cv2.distanceTransform(1 - drawn, cv2.DIST_L2, 3)
        assert (
            not close.any()
            or np.percentile((away_px * sample.depth_m)[close], 90)
            < 0.3 * sample.camera.intrinsics[0, 0]
        )
        flat = cv2.undistortPoints(
            sample.horizon[:, None], sample.camera.intrinsics, sample.camera.distortion
        )[:, 0]
        assert np.abs((np.c_[flat, np.ones(len(flat))] @ sample.camera.rotation)[:, 2]).max() < 2e-3
    assert len(+checked) >= 4 and np.mean(on_paint) > 0.99


@given(arrays(float, (6, 2), elements=st.floats(-50, 150)))
def test_the_pieces_of_a_polyline_are_as_long_as_its_part_in_the_frame(line):
    line = line + 0.123
    dense = np.concatenate([np.linspace(a, b, 2000) for a, b in itertools.pairwise(line)])
    inside = ((dense > 0) & (dense < 100)).all(1)[1:]
    expected = np.hypot(*np.diff(dense, axis=0).T)[inside].sum()
    found = sum(
        np.hypot(*np.diff(piece, axis=0).T).sum() for piece in pieces_inside(line, (100, 100))
    )
    assert found == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("name", DEBRIS_CLASSES)
def test_each_class_of_debris_lies_on_the_ground_at_its_true_size(name):
    settings = PLAIN | {
        "debris": {"classes": name.lower(), "count": 1, "viewpoint": "handheld"},
        "seed": len(name),
    }
    sample = next(samples(settings, size=(256, 256), name="debris"))
    (label,) = debris_in(sample)
    points_m = unproject(sample, np.argwhere(sample.mask == Surface.DEBRIS)[:, ::-1])
    ground_m = np.median(
        unproject(sample, np.argwhere(sample.mask != Surface.DEBRIS)[::50, ::-1])[:, 2]
    )
    length_m = 2 * cv2.minEnclosingCircle((points_m - points_m[0])[:, :2].astype(np.float32))[1]
    low_m, high_m = catalogue()["classes"][name]["size_m"]
    assert CATEGORIES[label.category] == name and 0.6 * low_m < length_m < 1.7 * high_m
    pixel_m = np.median(sample.depth_m) / sample.camera.intrinsics[0, 0]
    assert (
        -2 * pixel_m - 0.001 < points_m[:, 2].min() - ground_m < 0.4 * length_m
        and label_faults(sample) == []
    )


def test_debris_can_lie_ahead_of_a_taxiing_aircraft():
    settings = DAY | {"debris": {"classes": ["SodaCan", "MetalSheet"], "count": 3}}
    rows = list(samples(settings, 10, (960, 540), "ground"))
    assert sum(map(bool, map(debris_in, rows))) >= 7 and not any(map(label_faults, rows))


def test_a_rare_class_can_be_boosted():
    rows = samples({"debris.boost": {"Nail": 30}, "debris.count": 4}, 25, (128, 128), "debris")
    names = Counter(CATEGORIES[label.category] for sample in rows for label in debris_in(sample))
    assert 0.3 < names["Nail"] / names.total() < 0.7


def test_cutouts_become_classes_and_voc_keeps_the_conditions(src, out, tmp_path):
    (src / "Glove").mkdir(parents=True)
    picture = np.zeros((90, 90, 4), np.uint8)
    picture[10:80, 30:60] = (250, 20, 240, 255)
    Image.fromarray(picture).save(src / "Glove" / "one.PNG")
    settings = {
        "debris.cutouts": src,
        "debris.count": 2,
        "debris.viewpoint": "handheld",
        "conditions.lighting": ["day", "dusk"],
    }
    runway_synth.build(
        "debris",
        out,
        splits={"train": 8, "test": 2},
        size=(160, 160),
        overrides=settings | NO_EFFECTS,
    )
    assert runway_synth.verify(out) == 10
    rows = [from_row(row) for split in ("train", "test") for row in stored_rows(out, split)]
    gloves = [(s, label) for s in rows for label in debris_in(s) if label.kind == "Glove"]
    for sample, label in gloves:
        red, green, _ = np.median(sample.image[rasterise(label.polygons, sample.size_wh)], axis=0)
        assert red > green + 25 and label.category == DEBRIS
    runway_synth.export_dataset("voc", out, tmp_path / "voc", classes=["fod-a", "glove"])
    texts = "".join(path.read_text() for path in (tmp_path / "voc/Annotations").iterdir())
    assert texts.count("<name>Glove<") == len(gloves) > 3 and "<name>runway" not in texts
    with next((tmp_path / "voc").rglob("FOD_categorization_annotations.csv")).open() as file:
        listed = [(line["Weather"], line["Light"]) for line in csv.DictReader(file)]
    assert listed == [
        (str(int(s.columns["surface_state"] == "wet")), str(int(s.columns["lighting"] == "dusk")))
        for s in rows
    ]
    Image.new("RGB", (9, 9)).save(src / "opaque.png")
    with pytest.raises(runway_synth.RunwaySynthError, match="transparent background"):
        runway_synth.build("debris", tmp_path / "more", overrides=settings)


@pytest.mark.parametrize("off_nadir_deg", [0, 30])
def test_a_pixel_spans_the_chosen_ground_distance(off_nadir_deg):
    settings = PLAIN | {"overhead": {"gsd_m": 0.8, "off_nadir_deg": off_nadir_deg, "aim": "runway"}}
    sample = next(samples(settings, size=(200, 200), name="overhead"))
    ends_m = unproject(sample, np.array([(90, 100), (110, 100)]))
    assert np.linalg.norm(ends_m[1] - ends_m[0]) / 20 == pytest.approx(0.8, rel=0.01)
    assert (sample.columns["gsd_m"], sample.columns["pitch_deg"]) == pytest.approx(
        (0.8, off_nadir_deg - 90)
    )


def test_aircraft_types_are_as_frequent_as_asked():
    settings = {
        "overhead": {
            "aircraft": {"wide_body": 1, "light_aircraft": 3},
            "aim": "apron",
            "gsd_m": 1.5,
        }
    }
    rows = samples(settings, 25, (400, 400), "overhead")
    kinds = Counter(
        label.kind for sample in rows for label in sample.objects if label.category == AIRCRAFT
    )
    assert set(kinds) == {"wide_body", "light_aircraft"}
    assert kinds["wide_body"] / kinds.total() == pytest.approx(0.25, abs=0.07)


@pytest.mark.parametrize("name", AIRCRAFT_TYPES)
def test_each_type_of_aircraft_has_its_published_length_and_span(name):
    own = AIRCRAFT_TYPES[name]
    points = np.concatenate([part[0].reshape(-1, 3) for part in aircraft_parts(own)])
    assert np.ptp(points, axis=0)[:2] * own.length_m == pytest.approx(
        (own.length_m, own.span_m), rel=0.05
    )


def test_parked_aircraft_seldom_touch():
    settings = PLAIN | {"overhead": {"aim": "apron", "gsd_m": 0.8, "off_nadir_deg": 0}}
    touching = count = 0
    for sample in samples(settings, 10, (400, 400), "overhead"):
        labels = [label for label in sample.objects if label.category == AIRCRAFT]
        masks = [rasterise(label.polygons, sample.size_wh) for label in labels]
        grown = [cv2.dilate(mask.view(np.uint8), np.ones((3, 3))) for mask in masks]
        others = [np.sum(masks, axis=0) - mask for mask in masks]
        touching += sum((own * rest).any() for own, rest in zip(grown, others, strict=True))
        count += len(masks)
    assert count > 40 and touching < 0.03 * count


def test_chips_are_windows_of_one_scene():
    settings = PLAIN | {"overhead": {"chips": 2, "overlap": 0.25, "gsd_m": 1, "off_nadir_deg": 20}}
    chips = list(samples(settings, 5, (160, 120), "overhead"))
    whole = pipeline_for(
        recipe_of(PLAIN | {"overhead": {"gsd_m": 1, "off_nadir_deg": 20}}, (280, 210), "overhead"),
        "train",
    ).sample(0)
    for chip, (left, top) in zip(chips, [(0, 0), (120, 0), (0, 90), (120, 90)], strict=False):
        assert (chip.mask == whole.mask[top : top + 120, left : left + 160]).mean() > 0.999
        assert chip.group == whole.group and label_faults(chip) == []
    assert whole.mask.any() and chips[4].group != whole.group


def test_the_horizon_is_found_past_cowlings():
    rows = samples(DAY | {"conditions.background": "rural"}, 20, (480, 270), "ground")
    errors = [abs(find_horizon(s.image)[:, 1].mean() - np.interp(240, *s.horizon.T)) for s in rows]
    assert np.percentile(errors, 75) < 12


def test_the_colour_threshold_sharpens_a_rough_guess():
    sample = next(
        samples(
            PLAIN | {"ground": {"phase": "taxiing", "camera": "cockpit"}},
            size=(640, 360),
            name="ground",
        )
    )
    truth = np.isin(sample.marking_mask, MARKINGS["yellow"])
    rough = 0.45 * cv2.dilate(truth.astype(np.float32), np.ones((3, 3)))
    rough[::8] = 0.8 * truth[::8]  # Each piece of paint needs a sure pixel.

    def f1(found):
        return 2 * (found & truth).sum() / (found.sum() + truth.sum())

    assert 1 - f1(find_paint(sample.image, rough, "yellow")) < (1 - f1(rough > 0.4)) / 3


def test_much_paint_of_one_colour_overrules_a_doubtful_view():
    nothing, stripes = np.zeros((2, 100, 100))
    stripes[:, :10] = 1
    assert view_of("taxiway", 0.9, {"white": stripes, "yellow": nothing}) == "runway"
    assert view_of("runway", 0.9, {"white": nothing, "yellow": stripes}) == "taxiway"
    for guess in ("runway", "taxiway"):
        assert view_of(guess, 0.6, {"white": nothing, "yellow": nothing}) == guess


def test_a_paint_finder_without_a_point_head_is_refused(tmp_path):
    (tmp_path / "runway-synth-model.json").write_text('{"kind": "paint", "backbone": {}}')
    with pytest.raises(RunwaySynthError, match="train it again"):
        PaintFinder.load(tmp_path)


def test_the_labeller_marks_its_labels_as_automatic_and_takes_its_colour_from_the_view(
    resnet, src, out, tmp_path
):
    runway_synth.build(
        "ground", src, splits={"train": 8, "test": 4}, size=(320, 180), overrides=DAY
    )
    runway_synth.train_model(
        "paint", src, tmp_path / "paint", backbone=resnet, steps=2, batch_size=2
    )
    runway_synth.evaluate_transfer(
        src, src, tmp_path / "view", column="view", crop="below-horizon", backbone=resnet, steps=2
    )
    models = {"finder": str(tmp_path / "paint"), "classifier": str(tmp_path / "view/model")}
    runway_synth.build(out=out, overrides={"source.path": src, "line_labeller": models})
    assert runway_synth.verify(out) == 12
    for row in stored_rows(out):
        stage = json.loads(row["provenance"])["stages"][-1]
        assert (stage["labels"], stage["colour"]) == (
            "automatic",
            {"runway": "white", "taxiway": "yellow"}[row["view"]],
        )
        assert set(np.unique(from_row(row).marking_mask)) <= {
            0,
            Marking.YELLOW_PAINT,
            Marking.WHITE_PAINT,
        }
