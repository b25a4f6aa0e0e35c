"""Exports through their trainers' rules, and back again."""

import csv

import numpy as np
import pytest
import yaml
from helpers import cli, stored_rows, visible_files
from pycocotools.coco import COCO
from sources import coco, imported, photo, read_splits, write

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.geometry.polygons import rasterise

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Runways that are cut by the frame, split by the cockpit, holed by aircraft, or tiny."""
    folder = tmp_path_factory.mktemp("awkward")
    overrides = {
        "effects.cockpit": 0.8,
        "world.aircraft_on_runway": 0.5,
        "pose.distance_m": {20: 1, 150: 1, 6000: 1},
        "pose.no_runway_share": 0.1,
    }
    runway_synth.build(
        out=folder,
        splits={"train": 40, "validation": 5},
        size=(320, 192),
        overrides=overrides,
        workers=1,
    )
    runways = [
        label
        for sample in read_splits(folder)["train"]
        for label in sample.objects
        if label.category == RUNWAY
    ]
    assert (
        any(len(label.polygons) > 1 for label in runways)
        and min(label.area for label in runways) < 4
    )
    return folder


def round_trip(format, folder, tmp_path, **options):
    runway_synth.export_dataset(format, folder, tmp_path / "export", **options)
    back = {
        sample.id: sample for sample in imported(format, tmp_path / "export", tmp_path / "back")
    }
    assert list(read_splits(tmp_path / "back")) == ["train", "validation"]
    pairs = [
        (sample, back[sample.id])
        for samples in read_splits(folder).values()
        for sample in samples
        if sample.id in back
    ]
    assert len(pairs) == 45 or (format == "lard" and len(pairs) > 35)
    for old, new in pairs:
        assert (new.picture, new.group) == (old.picture, old.group)
        # Like the camera, the aircraft's pose has no place in these formats.
        assert new.columns == old.columns | {"aircraft": None}
    return pairs


@pytest.mark.parametrize(
    ("format", "options", "has_masks"),
    [
        ("coco", {}, True),
        ("coco", {"rle": True}, True),
        ("labelme", {}, True),
        ("yolo-segment", {}, True),
        ("yolo-detect", {}, False),
        ("voc", {}, False),
    ],
)
def test_boxes_and_masks_come_back(format, options, has_masks, awkward, tmp_path):
    for old, new in round_trip(format, awkward, tmp_path, **options):
        assert [label.category for label in new.objects] == [
            label.category for label in old.objects
        ]
        for before, after in zip(old.objects, new.objects, strict=True):
            assert after.bbox == pytest.approx(before.bbox, abs=1e-3)
            assert not has_masks or np.array_equal(
                *(rasterise(x.polygons, old.size_wh) for x in (before, after))
            )
        assert np.array_equal(new.mask == 1, old.mask == 1) if has_masks else new.mask is None


@pytest.mark.parametrize("format", ["coco", "labelme", "yolo-pose", "lard"])
def test_corners_come_back(format, awkward, tmp_path):
    for old, new in round_trip(format, awkward, tmp_path):
        seen = [runway for runway in old.runways if runway.visible_fraction]
        for before, after in zip(seen, new.runways, strict=True):
            expected = before.corners.copy()
            if format == "yolo-pose":  # It can't hold a point outside the image.
                expected[~((expected >= 0) & (expected <= old.size_wh)).all(1)] = np.nan
            if np.isfinite(expected).any():
                np.testing.assert_allclose(after.corners, expected, atol=1e-3)
                assert format == "lard" or after.corners_visible == before.corners_visible


def test_mask_folders_come_back(awkward, tmp_path):
    for old, new in round_trip("imagefolder", awkward, tmp_path):
        assert np.array_equal(new.mask, old.mask) and np.array_equal(
            new.marking_mask, old.marking_mask
        )


@pytest.mark.parametrize("rle", [False, True])
def test_pycocotools_reads_every_mask(rle, awkward, tmp_path):
    runway_synth.export_dataset("coco", awkward, tmp_path / "out", rle=rle)
    labels = COCO(tmp_path / "out/annotations/instances_train.json")
    for image_id, sample in zip(labels.getImgIds(), read_splits(awkward)["train"], strict=True):
        notes = labels.loadAnns(labels.getAnnIds(image_id))
        assert [labels.annToMask(note).sum() for note in notes] == [
            label.area for label in sample.objects
        ]
        union = sum(
            (labels.annToMask(note) for note in notes if note["category_id"] == 1),
            np.zeros_like(sample.mask),
        )
        assert np.array_equal(union > 0, sample.mask == 1)


@pytest.mark.parametrize(("task", "columns"), [("detect", 5), ("pose", 17), ("segment", None)])
def test_yolo_files_keep_ultralytics_rules(task, columns, awkward, tmp_path):
    assert cli("export", f"yolo-{task}", awkward, "--out", tmp_path).returncode == 0
    settings = yaml.safe_load((tmp_path / "data.yaml").read_text())
    assert (settings["val"], settings["names"][0], "path" in settings) == (
        "images/validation",
        "runway",
        False,
    )
    assert settings.get("flip_idx") == ([1, 0, 3, 2] if task == "pose" else None)
    files = list(tmp_path.glob("labels/*/*.txt"))
    assert len(files) == len(list(tmp_path.glob("images/*/*.jpg"))) == 45
    for row in (
        np.array(line.split(), float) for file in files for line in file.read_text().splitlines()
    ):
        assert len(row) == columns or (columns is None and len(row) >= 7 and len(row) % 2)
        coordinates = np.delete(row, [0, 7, 10, 13, 16] if task == "pose" else 0)
        assert row[0] in settings["names"] and 0 <= coordinates.min() <= coordinates.max() <= 1


def test_ids_stay_text_in_names_and_spreadsheets(tmp_path):
    ids = ["../../escape", "=SUM(A1)", "a/b", "A_B", "nul"]
    for number in range(len(ids)):
        photo(tmp_path / f"src/{number}.jpg")
    write(
        tmp_path / "src/rows.csv",
        "file_name,id\n" + "".join(f"{n}.jpg,{name}\n" for n, name in enumerate(ids)),
    )
    imported("imagefolder", tmp_path / "src", tmp_path / "set")
    runway_synth.export_dataset("imagefolder", tmp_path / "set", tmp_path / "out")
    assert len({path.name.lower() for path in tmp_path.glob("out/images/train/*.jpg")}) == 5
    with (tmp_path / "out/rows.csv").open() as file:
        assert [row["id"] for row in csv.DictReader(file)][1] == "'=SUM(A1)"
    assert {row.id for row in imported("imagefolder", tmp_path / "out", tmp_path / "back")} == set(
        ids
    )


def test_an_export_that_would_mislead_or_overwrite_is_refused(built, tmp_path):
    photo(tmp_path / "src/a.jpg")
    imported("coco", coco(tmp_path / "src", [{"bbox": [1, 1, 9, 9]}]), tmp_path / "boxes")
    imported("imagefolder", tmp_path / "src", tmp_path / "unlabelled")
    before = visible_files(tmp_path)
    for format, folder, out, message in (
        ("yolo-segment", tmp_path / "boxes", "out", "has only boxes"),
        ("coco", tmp_path / "unlabelled", "out", "only 1 unlabelled rows"),
        ("coco", built, "src", "is not empty"),
    ):
        with pytest.raises(RunwaySynthError, match=message):
            runway_synth.export_dataset(format, folder, tmp_path / out)
    assert visible_files(tmp_path) == before


def test_an_imported_dataset_stands_alone(tmp_path):
    image = photo(tmp_path / "src/a.jpg")
    data = image.read_bytes()
    imported("imagefolder", tmp_path / "src", tmp_path / "set")
    image.unlink()
    assert stored_rows((tmp_path / "set").rename(tmp_path / "moved"))[0]["image"] == {
        "bytes": data,
        "path": None,
    }
    assert "license: other" in (tmp_path / "moved/README.md").read_text()
