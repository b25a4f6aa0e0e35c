"""Labels as other tools write them are understood, or refused by name."""

import base64
import csv
import io
import os
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import BARE, cli
from PIL import Image
from sources import CORNERS, coco, imported, lard_v2_rows, photo, read_splits, voc, write

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.core.vocabulary import AIRCRAFT, RUNWAY

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BOX = "0 .5 .5 .2 .2"


def boxes(sample):
    return [pytest.approx(label.bbox) for label in sample.objects]


@pytest.mark.parametrize(
    ("names_file", "text", "source"),
    [
        ("train/labels/classes.txt", "airplane\n", ""),
        ("train/_darknet.labels", "airplane", ""),
        ("obj.names", "airplane", ""),
        ("Data.YAML", "Names: {0: airplane}", "train"),
    ],
)
def test_yolo_names_are_found_in_or_just_above_the_source(names_file, text, source, src, out):
    photo(src / "train/images/a.jpg"), write(src / "train/labels/a.txt", BOX)
    write(src / names_file, text)
    assert imported("yolo-detect", src / source, out)[0].objects[0].category == AIRCRAFT


def test_yolo_names_that_may_be_elsewhere_are_not_guessed(src, out):
    photo(src / "images/a.jpg"), write(src / "labels/a.txt", BOX)
    write(src / "meta/notes.json", {"categories": [{"id": 0, "name": "airplane"}]})
    with pytest.raises(RunwaySynthError, match=r"notes\.json may hold them"):
        imported("yolo-detect", src, out)
    assert imported("yolo-detect", src, out, classes={"0": "aircraft"})[0].runways == []


@pytest.mark.parametrize("task", ["detect", "segment"])
def test_yolo_boxes_polygons_turned_boxes_and_missing_labels(task, src, out):
    for name in (
        "train/images/a",
        "train/images/b",
        "train/images/c",
        "val/images/d",
        "test/images/e",
    ):
        photo(src / f"{name}.jpg")
    write(src / "train/labels/a.txt", BOX), write(src / "train/labels/b.txt", "0 .1 .8 .5 .8 .3 .2")
    write(src / "val/labelTxt/d.txt", "10 34 46 8 50 14 14 40 runway 0")
    box, polygon, empty, turned, unlabelled = imported(f"yolo-{task}", src, out)
    assert (boxes(box), box.mask, boxes(polygon)) == ([(80, 40, 40, 20)], None, [(20, 20, 80, 60)])
    assert (empty.objects, unlabelled.objects, unlabelled.mask) == ([], None, None)
    assert (boxes(turned), turned.runways[0].corners) == ([(10, 8, 40, 32)], None)


def test_each_unknown_class_is_named_once(src, out):
    photo(src / "images/a.jpg"), write(src / "classes.txt", "runway\ntruck\nhangar")
    write(src / "labels/a.txt", "1 .5 .5 .2 .2\n" * 30 + "2 .5 .5 .2 .2")
    with pytest.raises(RunwaySynthError) as error:
        imported("yolo-detect", src, out)
    assert [str(error.value).count(f"class '{name}'") for name in ("truck", "hangar")] == [1, 1]


def test_voc_counts_pixels_from_one_and_includes_the_last(src, out, tmp_path):
    for name, box in (("a", (3, 5, 5, 8)), ("b", (1, 1, 1, 1))):
        photo(src / f"{name}.jpg"), voc(src / f"{name}.xml", box)
    assert [boxes(row) for row in imported("voc", src, out)] == [[(2, 4, 3, 4)], [(0, 0, 1, 1)]]
    runway_synth.export_dataset("voc", out, tmp_path / "back")
    edges = ElementTree.parse(tmp_path / "back/Annotations/a.xml").find("object/bndbox")
    assert [edge.text for edge in edges] == ["3", "5", "5", "8"]


def test_cvat_turns_boxes_about_their_centres(src, out, tmp_path):
    photo(src / "a.jpg")
    turn = "<attribute><name>rotation</name><value>90.0</value></attribute>"
    voc(src / "a.xml", (12, 21, 52, 27), extra=f"<attributes>{turn}</attributes>")
    coco(src, [{"bbox": [12, 21, 40, 6], "attributes": {"rotation": 90}}])
    for format in ("voc", "coco"):
        assert boxes(imported(format, src, tmp_path / format)[0]) == [(29, 4, 6, 40)]


def test_labelme_turned_boxes_and_masks(src, out):
    Image.new("L", (20, 10), 1).save(mask := io.BytesIO(), "PNG")
    shapes = [
        {"shape_type": "rotation", "points": [[110, 34], [146, 8], [150, 14], [114, 40]]},
        {
            "shape_type": "mask",
            "points": [[10, 10], [29, 19]],
            "mask": base64.b64encode(mask.getvalue()).decode(),
        },
    ]
    (
        photo(src / "a.jpg"),
        write(src / "a.json", {"shapes": [s | {"label": "runway"} for s in shapes]}),
    )
    (sample,) = imported("labelme", src, out)
    assert (
        boxes(sample) == [(110, 8, 40, 32), (10, 10, 20, 10)] and sample.mask[:, :99].sum() == 200
    )
    assert [runway.corners for runway in sample.runways] == [None, None]


@pytest.mark.parametrize(
    ("image", "mask", "legend", "text", "values"),
    [
        (
            "train/a.jpg",
            "train/a_mask.png",
            "train/_classes.csv",
            "Pixel Value, Class\n0, background\n1, plane\n2, runway",
            (1, 2),
        ),
        (
            "JPEGImages/a.jpg",
            "SegmentationClass/a.png",
            "labelmap.txt",
            "# name:rgb\nplane:9,0,0::\nrunway:250,50,83::",
            ((9, 0, 0), (250, 50, 83)),
        ),
        (
            "JPEGImages/a.jpg",
            "SegmentationClass/a.png",
            "labelmap.txt",
            "# name:rgb\rplane:9,0,0::\rrunway:250,50,83::",
            ((9, 0, 0), (250, 50, 83)),
        ),
    ],
)
def test_masks_follow_their_legend_and_are_no_photos(image, mask, legend, text, values, src, out):
    pixels = np.zeros((100, 200, *np.shape(values[0])), np.uint8)
    pixels[:5, :5], pixels[10:40, 20:40] = values
    photo(src / image), write(src / legend, text)
    Image.fromarray(pixels).save(write(src / mask, b""))
    (sample,) = imported("imagefolder", src, out)
    assert [(o.category, o.bbox) for o in sample.objects] == [
        (RUNWAY, (20, 10, 20, 30)),
        (AIRCRAFT, (0, 0, 5, 5)),
    ]
    assert sample.mask.sum() == 600


def test_a_data_yaml_that_does_not_parse_is_named(src, out):
    photo(src / "images/a.jpg"), write(src / "labels/a.txt", "0 0.5 0.5 0.2 0.2")
    write(src / "data.yaml", "names: [runway\ntest: images")
    with pytest.raises(RunwaySynthError, match=r"data\.yaml can't be read"):
        imported("yolo-detect", src, out)


def test_collate_teaches_nothing_about_taxiways_that_a_source_never_labelled(src, tmp_path):
    import datasets

    photo(src / "a.jpg")
    shapes = [
        {"label": "runway", "points": CORNERS},
        {"label": "taxiway", "points": [[0, 0], [9, 0], [0, 9]]},
    ]
    for count, background in ((1, 255), (2, 0)):
        write(src / "a.json", {"shapes": shapes[:count]})
        imported("labelme", src, tmp_path / str(count))
        batch = runway_synth.collate(
            list(datasets.load_dataset(str(tmp_path / str(count)))["train"])
        )
        assert batch["mask"][0, [70, 99], 100].tolist() == [1, background]
        assert batch["runway_mask"][0, [70, 99], 100].tolist() == [1, 0]


def lard_table(path, rows):
    with write(path, b"").open("w") as file:
        table = csv.DictWriter(file, rows[0], delimiter=";")
        table.writeheader(), table.writerows(rows)


def test_lard_v2_takes_the_pose_of_the_runway_in_the_cone_as_written(src, out):
    photo(src / "exported_images/x.jpg")
    rows = [
        row | {"lateral_path_angle": 15}
        for row in lard_v2_rows("scenarios/trial/exported_images/x.jpg")
    ]
    rows[1] |= {"runway_in_cone": "IN_EXTENDED_ODD", "lateral_path_angle": -0.15}
    lard_table(src / "labels.csv", rows)
    (sample,) = imported("lard", src, out)
    assert (sample.columns["lateral_angle_deg"], sample.columns["distance_m"]) == (-0.15, 1852)
    assert [runway.is_target for runway in sample.runways] == [False, True]


@pytest.mark.parametrize(
    ("pose", "cone"),
    [
        ({}, "IN_ODD"),
        ({"pose.lateral_angle_deg": 7}, "IN_EXTENDED_ODD"),
        ({"pose.vertical_angle_deg": 12}, "OUT_OF_ODD"),
    ],
)
def test_lard_export_states_the_cone_the_heading_and_the_slant_distance(pose, cone, src, out):
    runway_synth.build(
        out=src, splits={"train": 1}, size=(320, 192), overrides=BARE | {"pose.yaw_deg": 5} | pose
    )
    runway_synth.export_dataset("lard", src, out)
    (row,) = csv.DictReader((out / "LARD_train.csv").read_text().splitlines(), delimiter=";")
    (sample,) = read_splits(src)["train"]
    near_m, far_m = sample.runways[0].corners_world_m.reshape(2, 2, 3).mean(1)
    assert row["runway_in_cone"] == cone
    assert float(row["yaw"]) == pytest.approx(
        (np.degrees(np.arctan2(*(far_m - near_m)[:2])) + 5) % 360
    )
    assert float(row["slant_distance"]) * 1852 == pytest.approx(
        np.linalg.norm(sample.camera.position_m - near_m)
    )


def test_a_label_never_takes_the_image_of_another_clip(src, out):
    photo(src / "one/frame/0.png"), photo(src / "two/frame/1.png")
    voc(src / "one/Annotations/1.xml")
    with pytest.raises(RunwaySynthError, match="image '1' is not in"):
        imported("voc", src, out)
    photo(src / "one/frame/1.png")
    with pytest.raises(RunwaySynthError, match=r"'1\.png' could be"):
        imported("coco", coco(src, [], ["1.png"]), out)


def test_other_words_for_conditions_are_translated_or_reported(src, out):
    photo(src / "a.jpg"), photo(src / "b.jpg")
    write(
        src / "metadata.csv",
        "file_name,weather,lighting\na.jpg,Light drizzle,twilight\nb.jpg,sandstorm,",
    )
    with pytest.warns(UserWarning, match=r"'Light drizzle' as rain, 1 'sandstorm' as unknown"):
        first, second = imported("imagefolder", src, out)
    assert (first.columns["weather"], first.columns["lighting"]) == ("rain", "dusk")
    assert (second.columns["weather"], second.provenance["stages"][0]["weather"]) == (
        None,
        "sandstorm",
    )


def test_every_file_is_accounted_for(src, out):
    photo(src / os.fsdecode(b"caf\xe9.jpg")), photo(src / "extra.jpg"), write(src / "notes.pdf", "")
    coco(src, [{"bbox": [1, 1, 9, 9]}], ["caf\u00e9.jpg"]), write(src / "train.txt", "")
    result = cli("import", "coco", src, "--out", out, "--list-files")
    assert result.stdout.splitlines()[:5] == [
        "caf\u00e9.jpg: imported with labels",
        "extra.jpg: left out: an image that no label names",
        "labels.json: read",
        "notes.pdf: left out: not a file of the coco format",
        "train.txt: read",
    ]
    assert "no label names: extra.jpg" in result.stderr and "decoded" not in result.stderr
    assert read_splits(out)["train"][0].id == "caf\u00e9"


@pytest.mark.parametrize("format", ["coco", "voc", "yolo-segment", "labelme"])
def test_finer_classes_come_back_from_our_own_exports(format, tmp_path):
    Image.new("RGBA", (30, 30), "red").crop((-5, -5, 35, 35)).save(
        write(tmp_path / "cutouts/glove.png", b"")
    )
    recipes = {
        "overhead": {"overhead.aim": "apron", "overhead.gsd_m": 2},
        "debris": {
            "debris.cutouts": tmp_path / "cutouts",
            "debris.cutout_share": 1,
            "debris.count": 2,
        },
    }
    for recipe, overrides in recipes.items():
        built, exported, back = (tmp_path / f"{recipe}-{step}" for step in range(3))
        runway_synth.build(recipe, built, splits={"train": 2}, size=(160, 160), overrides=overrides)
        runway_synth.export_dataset(format, built, exported)
        before, after = (
            [(o.category, o.kind) for row in rows for o in row.objects]
            for rows in (read_splits(built)["train"], imported(format, exported, back))
        )
        assert before == after and any(kind for _, kind in after)
