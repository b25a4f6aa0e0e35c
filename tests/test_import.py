"""Each outside format, with its traps."""

import base64
import io
import itertools
import math
import struct
import zlib

import cv2
import datasets
import numpy as np
import pytest
from helpers import cli, samples, visible_files
from PIL import Image
from pycocotools import mask as coco_mask
from sources import CORNERS, coco, imported, lard_v2_rows, photo, read_splits, write

from runway_synth import RunwaySynthError
from runway_synth.core.vocabulary import AIMING, CATEGORIES, RUNWAY, THRESHOLD
from runway_synth.geometry.corners import pilot_order

V1_HEADER = (
    "image;height;width;type;scenario;airport;runway;weather;night;along_track_distance;"
    "height_above_runway;lateral_path_angle;vertical_path_angle;yaw;pitch;roll;watermark_height;"
    "x_A;y_A;x_B;y_B;x_C;y_C;x_D;y_D\n"
)
V1_ROW = (
    "images\\LFXX_01_000.jpeg;140;200;earth_studio;s;LFXX;1;;;2;1000;-1;3.1;-8;86;0;20.0;"
    "98;60;104;60;80;100;120;102\n"
)


def test_corners_find_the_pilots_order_from_any_order():
    checked = 0
    for sample in samples(
        {"world.trees": False, "world.towns": False, "pose.roll_deg": [-30, 30]}, 150, (640, 360)
    ):
        for runway in (r for r in sample.runways if r.is_target and np.isfinite(r.corners).all()):
            corners = (runway.corners * 3).round()  # Whole pixels, as LARD has them.
            if np.ptp(corners, axis=0).max() < 10:  # Rounding leaves too little of their shape.
                continue
            for order in itertools.permutations(range(4)):
                assert np.array_equal(pilot_order(corners[list(order)], (1920, 1080)), corners), (
                    sample.id
                )
            checked += 1
    assert checked > 120


def test_a_tiny_runway_keeps_its_order_though_its_corners_are_rough():
    rng, true = np.random.default_rng(0), np.array([(99, 86), (104, 86), (103, 83), (100.5, 83)])
    for corners in true + rng.normal(0, 0.3, (200, 4, 2)):
        assert np.array_equal(pilot_order(corners[rng.permutation(4)], (640, 360)), corners)


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace(";", ",").upper().encode("utf-8-sig"),
        lambda text: (
            "Export\n\n" + text.replace("3.1", "3,1").replace("\n", "\r\n;;;\r\n")
        ).encode("utf-16"),
    ],
)
def test_lard_v1(save, src, out):
    original = photo(src / "LARD_train_LFXX/images/LFXX_01_000.jpeg", (200, 140))
    write(src / "LARD_train_LFXX/LARD_train_LFXX.csv", save(V1_HEADER + V1_ROW))
    write(src / "LARD_train.csv", save(V1_HEADER + "LARD_train_LFXX/" + V1_ROW))
    (sample,) = imported("lard", src, out)
    (runway,) = sample.runways
    assert (runway.corners.tolist(), runway.designator, sample.group) == (CORNERS, "01", "LFXX")
    assert np.abs(sample.image - np.array(Image.open(original), float)[20:120]).mean() < 2
    known = {name: value for name, value in sample.columns.items() if isinstance(value, float)}
    # The far end lies to the right, so the camera does; the vertex moves to the threshold.
    lateral_deg = math.degrees(math.atan(math.tan(math.radians(1)) * (3704 + 3050) / 3704))
    expected = {"distance_m": 3704, "height_m": 304.8, "lateral_angle_deg": lateral_deg}
    assert known == pytest.approx(
        expected | {"vertical_angle_deg": 3.1, "pitch_deg": -4, "roll_deg": 0}
    )
    assert (sample.columns["weather"], sample.columns["lighting"], sample.camera) == (None,) * 3
    assert sample.mask.sum() == pytest.approx(sample.objects[0].area, rel=0.03)


@pytest.mark.parametrize(
    ("size_wh", "row", "message"),
    [
        (None, V1_ROW, "image .* is not in"),
        ((100, 100), V1_ROW, "the stated size is 200x140, but .* is 100x100"),
        ((60, 60), V1_ROW.replace("140;200", "60;60"), "a runway has no area inside"),
        ((200, 140), V1_ROW.replace(";98;", ";x;"), "x_a 'x' is not a number"),
    ],
)
def test_a_lard_fault_names_its_file_and_line(size_wh, row, message, src, out):
    if size_wh:
        photo(src / "images/LFXX_01_000.jpeg", size_wh)
    with pytest.raises(RunwaySynthError, match=rf"t\.csv, line 2: {message}"):
        imported("lard", write(src / "t.csv", V1_HEADER + row), out)
    assert not out.exists()


@pytest.mark.parametrize("container", ["csv", "parquet", "arrow"])
def test_lard_v2_gives_one_image_with_all_its_runways(container, src, out, tmp_path):
    image = photo((src if container == "csv" else tmp_path) / "images/x.jpg")
    if container == "csv":
        datasets.Dataset.from_list(lard_v2_rows("images/x.jpg")).to_csv(
            src / "metadata_ges_test.csv", sep=";"
        )
    else:
        rows = datasets.Dataset.from_list(
            lard_v2_rows({"bytes": image.read_bytes(), "path": "x.jpg"})
        ).cast_column("image", datasets.Image())
        rows.to_parquet(src / "test-0.parquet") if container == "parquet" else rows.save_to_disk(
            src / "test"
        )
    (sample,) = imported("lard", src, out)
    assert [(r.designator, r.is_target) for r in sample.runways] == [("09R", False), ("09L", True)]
    assert sample.runways[1].corners.tolist() == CORNERS and sample.columns["distance_m"] == 1852
    assert sample.picture == image.read_bytes() and list(read_splits(out)) == ["test"]


def test_gard_groups_by_template_and_guards_lards_test_photos(src, out, tmp_path):
    for name, variant in (
        ("v_1__fog_0", "fog+night"),
        ("v_1__day_0", "day"),
        ("v_1__rain_0", "rain"),
    ):
        photo(src / f"{name}.png"), photo(src / f"{name}.mask.png")
        write(
            src / f"{name}.json",
            {
                "sourceImage": "v_1.png",
                "runwayLabel": sorted(CORNERS),
                "variant": variant,
                "seed": 7,
            },
        )
    (
        write(src / "train.txt", "./v_1__fog_0.png\n./v_1__day_0.png\n"),
        write(src / "val.txt", "./v_1__rain_0.png\n"),
    )
    with pytest.warns(UserWarning) as notices:
        rows = imported("gard", src, out)
    assert "1 rows changed split" in str(notices[-1].message) and list(read_splits(out)) == [
        "train"
    ]
    assert [(r.columns["weather"], r.columns["lighting"]) for r in rows] == [
        (None, "day"),
        ("fog", "night"),
        ("rain", "day"),
    ]
    assert (rows[0].group, rows[0].columns["origin"], rows[0].runways[0].corners.tolist()) == (
        "v_1.png",
        "diffusion",
        CORNERS,
    )
    photo(tmp_path / "real/v_1.png", (200, 140))
    table = write(
        tmp_path / "real/t.csv",
        V1_HEADER
        + V1_ROW.replace("images\\LFXX_01_000.jpeg", "v_1.png").replace("earth_studio", "real"),
    )
    with pytest.raises(RunwaySynthError, match="'photo v_1' would be in both"):
        imported("lard", table, out, name="real", split="test")


def test_fs2020_scales_lines_and_reads_mask_colours(src, out):
    (
        photo(src / "1920x1080/1920x1080/train/a.png", (1920, 1080)),
        photo(src / "640x360/640x360/train/a.png", (640, 360)),
    )
    mask = cv2.fillPoly(np.zeros((1080, 1920, 3), np.uint8), [np.array(CORNERS) * 3], (255, 0, 0))
    mask[225:235, 270:330], mask[180:190, 290:300] = (0, 255, 0), (255, 255, 0)
    Image.fromarray(mask).save(write(src / "labels/labels/areas/train_labels_1920x1080/a.png", b""))
    lines = [
        {"label": "LEDG", "points": [CORNERS[3], CORNERS[0]]},
        {"label": "REDG", "points": CORNERS[1:3]},
    ]
    write(src / "labels/labels/lines/train_labels_640x360.json", {"a.png": lines})
    (sample,) = imported("fs2020", src, out)
    assert np.array_equal(sample.mask, mask.any(2)) and np.array_equal(
        sample.runways[0].corners, np.array(CORNERS) * 3
    )
    assert sample.runways[0].lines["left_edge"].tolist() == [[240, 240], [294, 120]]
    assert [label.category for label in sample.objects] == [RUNWAY, THRESHOLD, AIMING]


def test_labelme_as_bars_writes_it(src, out, tmp_path):
    data = photo(tmp_path / "x.jpg").read_bytes()
    drawn = [
        ("runway", CORNERS[::-1], 0),
        ("aiming", [[90, 60], [95, 60], [95, 65]], 0),
        ("aiming", [[105, 60], [108, 60], [108, 65]], 1),
    ]
    shapes = [
        {"label": label, "points": points, "group_id": group, "shape_type": "polygon"}
        for label, points, group in drawn
    ]
    write(
        src / "test2014/CYXX_108.json",
        {
            "shapes": shapes,
            "imagePath": "CYXX_108.jpg",
            "imageData": base64.b64encode(data).decode(),
        },
    )
    (sample,) = imported("labelme", src, out)
    assert (sample.picture, sample.group, sample.runways[0].corners.tolist()) == (
        data,
        "CYXX",
        CORNERS,
    )
    assert [label.category for label in sample.objects] == [RUNWAY, AIMING, AIMING]


def test_boxes_get_no_mask_and_run_lengths_keep_their_pixels(src, out, tmp_path):
    photo(src / "a.jpg")
    (sample,) = imported("coco", coco(src, [{"bbox": [-5, 10, 30, 40], "segmentation": []}]), out)
    assert (sample.mask, sample.objects[0].polygons, sample.runways[0].corners) == (None,) * 3
    assert sample.objects[0].bbox == (0, 10, 25, 40)
    mask = np.random.default_rng(0).random((100, 200)) < 0.002
    rle = coco_mask.encode(np.asfortranarray(mask.view(np.uint8)))
    runs = [len(list(run)) for _, run in itertools.groupby(mask.T.ravel())]
    for number, counts in enumerate((rle["counts"].decode(), runs)):
        labels = coco(src, [{"segmentation": {"size": [100, 200], "counts": counts}}])
        assert np.array_equal(imported("coco", labels, tmp_path / str(number))[0].mask, mask)


def test_fod_clips_with_the_same_frame_names_stay_apart(src, out):
    for clip, name, left in (("Battery1", "Battery", 10.5), ("Nut2", "nut", 50)):
        photo(src / clip / "frame/frame_000000.PNG")
        box = f"<bndbox><xmin>{left}</xmin><ymin>5</ymin><xmax>70</xmax><ymax>25</ymax></bndbox>"
        write(
            src / clip / "Annotations/frame_000000.xml",
            f"<annotation><object><name>{name}</name>{box}</object></annotation>",
        )
    table = "File,Weather,Light\nBattery1\\frame\\frame_000000.PNG,1,2\n"
    table += "Nut2\\frame\\frame_000000.PNG,0,0\n"
    write(src / "All_Dataset_Utility_Files/FOD_categorization_annotations.csv", table)
    rows = imported("voc", src, out)
    assert [
        (
            r.group,
            CATEGORIES[r.objects[0].category],
            r.objects[0].bbox,
            r.columns["surface_state"],
            r.columns["lighting"],
        )
        for r in rows
    ] == [
        ("Battery1", "Battery", (9.5, 4, 60.5, 21), "wet", "night"),
        ("Nut2", "Nut", (49, 4, 21, 21), "dry", "day"),
    ]


def test_alina_scales_line_pixels_to_a_large_frame(src, out):
    (
        photo(src / "Raw_Data/vidd_1/00001.jpg", (3840, 2160)),
        photo(src / "Labeled_Data/vidd_1/annotations/00001.jpg"),
    )
    write(src / "Labeled_Data/vidd_1/textfiles/00001.txt", "   960    700\r\n")
    (sample,) = imported("alina", src, out)
    assert np.argwhere(sample.marking_mask == 7).tolist() == [
        [1400, 1920],
        [1400, 1921],
        [1401, 1920],
        [1401, 1921],
    ]
    assert (sample.group, sample.mask, sample.objects) == ("vidd_1", None, None)


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("labelled_as_stored", [False, True])
def test_exif_rotation_turns_pixels_and_labels_together(orientation, labelled_as_stored, src, out):
    pixels, exif = np.zeros((100, 200, 3), np.uint8), Image.Exif()
    pixels[10:30, 20:60], exif[0x0112] = 255, orientation
    Image.fromarray(pixels).save(write(src / "a.jpg", b""), exif=exif, quality=98)
    shown = cv2.imread(str(src / "a.jpg"), cv2.IMREAD_GRAYSCALE)
    box = cv2.boundingRect((shown > 128).view(np.uint8))
    if labelled_as_stored and orientation > 4:  # Only a turned size shows what the labeller saw.
        labels = coco(src, [{"bbox": [20, 10, 40, 20]}])
    else:
        labels = coco(src, [{"bbox": box}], width=shown.shape[1], height=shown.shape[0])
    (sample,) = imported("coco", labels, out)
    assert sample.objects[0].bbox == pytest.approx(box)
    assert np.array_equal(
        np.array(Image.open(io.BytesIO(sample.picture)))[..., 1] > 128, shown > 128
    )


def test_grey_alpha_and_deep_images_become_rgb(src, out):
    src.mkdir()
    planes = {
        "alpha": np.uint8([30, 20, 10, 255]),
        "clear": np.uint8([9, 9, 9, 0]),
        "deep": np.uint16([7710, 5140, 2570]),
        "deepgrey": np.uint16([25_700]),
        "grey": np.uint8([77]),
    }
    for name, pixel in planes.items():
        cv2.imwrite(str(src / f"{name}.png"), np.tile(pixel, (40, 40, 1)))
    rows = imported("imagefolder", src, out)
    assert [Image.open(io.BytesIO(row.picture)).getpixel((0, 0)) for row in rows] == [
        (10, 20, 30),
        (255,) * 3,
        (10, 20, 30),
        (100,) * 3,
        (77,) * 3,
    ]
    assert all(row.objects is None and row.mask is None for row in rows)


@pytest.mark.parametrize("name", ["../secret.jpg", "..\\secret.jpg", "ABSOLUTE", "link/secret.jpg"])
def test_a_crafted_name_reads_nothing_outside(name, src, out, tmp_path):
    secret = photo(tmp_path / "secret.jpg")
    labels = coco(src, [], names=[str(secret) if name == "ABSOLUTE" else name])
    (src / "link").symlink_to(tmp_path)
    with pytest.raises(RunwaySynthError, match=r"images\[0\]: image .* is not in"):
        imported("coco", labels, out)


def test_bombs_and_damaged_images_are_refused(src, out):
    header = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0)
    write(
        src / "huge.png",
        b"\x89PNG\r\n\x1a\n\0\0\0\r"
        + header
        + struct.pack(">I", zlib.crc32(header))
        + b"\0\0\0\0IDAT",
    )
    write(src / "cut.jpg", photo(src / "cut.jpg").read_bytes()[:-400])
    with pytest.raises(
        RunwaySynthError, match=r"(?s)cut\.jpg is damaged.*huge\.png has more than the limit"
    ):
        imported("imagefolder", src, out)
    write(src / "a.xml", '<!DOCTYPE a [<!ENTITY b "bb">]><annotation>&b;</annotation>')
    with pytest.raises(RunwaySynthError, match=r"a\.xml: EntitiesForbidden"):
        imported("voc", src, out)


@pytest.mark.parametrize(
    "format",
    [
        "lard",
        "gard",
        "fs2020",
        "labelme",
        "coco",
        "voc",
        "alina",
        "yolo-pose",
        "imagefolder",
        "video",
    ],
)
def test_finding_nothing_is_an_error(format, src, out):
    src.mkdir()
    with pytest.raises(RunwaySynthError, match="holds nothing"):
        imported(format, src, out)
    assert not out.exists()


def test_faults_are_all_listed_and_skipped_only_on_request(src, out):
    for name, text in (("a", "0 .5 .5 .2 .2"), ("b", "\n0 .5 .5 .2"), ("c", "3 .5 .5 .2 .2")):
        photo(src / f"images/{name}.jpg"), write(src / f"labels/{name}.txt", text)
    write(src / "labels/d.txt", "")
    failed = cli("import", "yolo-detect", src, "--out", out)
    assert failed.returncode == 1 and not out.exists()
    assert all(
        text in failed.stderr
        for text in ("b.txt, line 2", "c.txt, line 1: class '3'", "d.txt: there is no image")
    )
    skipped = cli(
        "import",
        "yolo-detect",
        src,
        "--out",
        out,
        "--skip-faulty",
        "--class",
        "3=aircraft",
        "--split",
        "test",
    )
    assert skipped.stderr.count("left out") == 2
    assert [(r.id, r.objects[0].category, r.objects[0].bbox) for r in read_splits(out)["test"]] == [
        ("images/a", 0, (80, 40, 40, 20)),
        ("images/c", 3, (80, 40, 40, 20)),
    ]


def test_automatic_splits_keep_folders_and_twins_together(src, out):
    for clip, frame in itertools.product(range(10), range(3)):
        photo(src / f"clip{clip}/{frame}.jpg")
    write(src / "clip9/copy.jpg", (src / "clip0/0.jpg").read_bytes())
    rows = imported("imagefolder", src, out, split={"train": 0.7, "test": 0.3})
    assert len({row.group for row in rows}) == 9 and 6 <= len(read_splits(out)["test"]) <= 13
    assert str(src).encode() not in b"".join(visible_files(out).values())
    with pytest.raises(RunwaySynthError, match="--overwrite"):
        imported("imagefolder", src, out, split="train", weather="fog")


def test_ids_saved_as_floats_and_splits_in_capitals_are_understood(src, out):
    for name in ("a.jpg", "b.jpg"):
        photo(src / name)
    notes = [{"image_id": 1.0, "category_id": 1.0, "bbox": [1, 2, 9, 8]}]
    write(src / "rows.csv", "file_name,split\na.jpg,TEST\nb.jpg,Test\n")
    first, second = imported("coco", coco(src, notes, ("a.jpg", "b.jpg")), out)
    assert (first.objects, second.objects[0].bbox) == ([], (1, 2, 9, 8))
    assert list(read_splits(out)) == ["test"]
