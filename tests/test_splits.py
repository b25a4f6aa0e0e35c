"""A split's role: what it is, who is kept from it, and how sources and exports declare it."""

import json

import pytest
import yaml
from helpers import cli
from hypothesis import given, settings
from hypothesis import strategies as st
from sources import frame, imported, photo, read_splits, stems_by_split, voc, write

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.core.splits import role_of
from runway_synth.core.vocabulary import CATEGORIES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def build(out, *splits):
    runway_synth.build(out=out, splits=dict.fromkeys(splits, 1), size=(96, 64), workers=1)
    return out


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("test", "test TEST testing holdout hold_out heldOut eval night_test test2 train_test"),
        ("validation", "val valid Validation dev val2014 valFog"),
        ("train", "train TRAINING trainval train_val train_fog"),
        ("other", "night_fog contest latest valley trains"),
    ],
)
def test_roles(role, names):
    assert {role_of(name) for name in names.split()} == {role}


@pytest.mark.parametrize(
    ("splits", "expected"),
    [
        ("night_fog validation test", ("night_fog", "validation", "test")),
        ("train valid test", ("train", "valid", "test")),
        ("train holdout", ("train", "train", "holdout")),
        ("TEST", ([], [], "TEST")),
        ("val validation", ([], ["images/val", "images/validation"], None)),
    ],
)
def test_a_test_split_is_never_offered_for_training_or_validation(splits, expected, src, out):
    runway_synth.export_dataset("yolo-detect", build(src, *splits.split()), out)
    settings = yaml.safe_load((out / "data.yaml").read_text())
    assert [settings.get(key) for key in ("train", "val", "test")] == [
        f"images/{name}" if isinstance(name, str) else name for name in expected
    ]


def test_voc_lists_overwrite_no_other(src, out):
    runway_synth.export_dataset("voc", build(src, "val", "validation", "holdout"), out)
    lists = {path.stem: path.read_text() for path in out.glob("ImageSets/Main/*.txt")}
    assert {name: text.split("-")[2] for name, text in lists.items()} == {
        "val": "val", "validation": "validation", "test": "holdout",
    }  # fmt: skip


@pytest.mark.parametrize("name", ["TEST", "testing", "holdout", "night_test"])
def test_nothing_learns_from_a_test_split_by_any_name(name, src, out, built, tmp_path):
    build(src, name)
    report = write(tmp_path / "report.json", {"test": {"splits": [name]}})
    for attempt in (
        lambda: runway_synth.build(out=out, overrides={"adapt.reference": src}),
        lambda: runway_synth.train_model("ddpm", src, out),
        lambda: runway_synth.steer(report, out),
        lambda: runway_synth.evaluate_transfer(src, built, out),
    ):
        with pytest.raises(RunwaySynthError, match="is a test split"):
            attempt()


def test_test_folders_are_kept_out_of_a_reference(src, out):
    photo(src / "train/a.jpg"), photo(src / "Testing/b.jpg")
    options = {"splits": {"train": 1}, "size": (96, 64)}
    with pytest.raises(RunwaySynthError, match="is a test split"):
        runway_synth.build(out=out, overrides={"adapt.reference": src / "Testing"}, **options)
    with pytest.warns(UserWarning, match="left out 1 pictures"):
        runway_synth.build(out=out, overrides={"adapt.reference": src}, **options)


def coco_of(rows, name_of):
    """Rows are paths, each with its group and class."""
    return {
        "images": [
            {"id": n, "file_name": name_of(path)} | ({"group": group} if group else {})
            for n, (path, group, _) in enumerate(rows)
        ],
        "annotations": [
            {"image_id": n, "category_id": CATEGORIES.index(kind), "bbox": [10, 20, 20, 20]}
            for n, (*_, kind) in enumerate(rows)
        ],
        "categories": [{"id": n, "name": name} for n, name in enumerate(CATEGORIES)],
    }


def test_what_a_source_declares_comes_before_names(src, out, tmp_path):
    rows = [(photo(src / f"images/{name}.jpg"), None, "runway") for name in "abc"]
    for name, part in (("all", rows), ("train", rows[:1]), ("eval", rows[1:2])):
        write(src / f"{name}.json", coco_of(part, lambda path: path.name))
    imported("coco", src, out)
    assert stems_by_split(out) == {"train": ["a"], "test": ["b"], "other": ["c"]}

    for folder in ("train/flight_test_03", "train/val_d_isere", "test/train_station"):
        photo(tmp_path / "x" / folder / f"{folder[-2:]}.jpg")
    imported("imagefolder", tmp_path / "x", tmp_path / "whole")
    assert stems_by_split(tmp_path / "whole") == {"train": ["03", "re"], "test": ["on"]}
    imported("imagefolder", tmp_path / "x/test", tmp_path / "part")
    assert stems_by_split(tmp_path / "part") == {"test": ["on"]}


def test_a_val_entry_that_repeats_train_is_no_split(src, out):
    photo(src / "images/a.jpg"), write(src / "labels/a.txt", "0 .5 .5 .2 .2")
    write(src / "data.yaml", "path: /home/me/set\ntrain: images\nval: images\nnames: [runway]")
    assert "validation" not in cli("import", "yolo-detect", src, "--out", out).stdout
    assert stems_by_split(out) == {"train": ["a"]}


SPELLINGS = {
    "train": ("train", "Training", "train2017"),
    "validation": ("val", "valid", "VALIDATION"),
    "test": ("test", "Testing", "holdout"),
}
# Where an image and its label go. A layout without `{split}` lists its splits in other files.
LAYOUTS = [
    ("{split}/images/{name}", "{split}/labels/{name}"),
    ("images/{split}/{name}", "labels/{split}/{name}"),
    ("set v2/{split}/{name}", "set v2/{split}/{name}"),
    ("images/{name}", "labels/{name}"),
    ("images/{alias}/{name}", "labels/{alias}/{name}"),
]
NAMINGS = ["{clip}_{number:04d}", "{clip}/{number}", "{clip}_jpg.rf.{number:032x}"]
ALIASES = {"train": "fit", "validation": "tune", "test": "final"}


def write_labels(format, path, image, kind, rng):
    number = CATEGORIES.index(kind)
    if format == "voc":
        voc(path.with_name(path.name + ".xml"), name=kind)
    elif format == "labelme":
        shape = {"label": kind, "shape_type": "rectangle", "points": [[10, 20], [30, 40]]}
        written = rng.choice([image.name, "C:\\work\\" + "\\".join(image.parts[-3:])])
        write(path.with_name(path.name + ".json"), {"shapes": [shape], "imagePath": written})
    elif format.startswith("yolo"):
        numbers = ".1 .3 .1 .2" if format == "yolo-detect" else ".05 .2 .15 .2 .1 .4"
        write(path.with_name(path.name + ".txt"), f"{number} {numbers}\r\n")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "format", ["coco", "voc", "labelme", "yolo-detect", "yolo-segment", "imagefolder"]
)
@given(rng=st.randoms(use_true_random=True), naming=st.sampled_from(NAMINGS))
@settings(max_examples=4)
def test_any_layout_gives_each_row_its_split_group_and_class(
    format, layout, tmp_path_factory, rng, naming
):
    src, out = (tmp_path_factory.mktemp("layout") / name for name in ("src", "out"))
    spelt = {role: rng.choice(names) for role, names in SPELLINGS.items()}
    clips = rng.sample(["nice", "zurich", "porto", "oslo", "lyon", "graz"], rng.randint(3, 6))
    truth, members = {}, {role: [] for role in SPELLINGS}
    for place, clip in enumerate(clips):
        role = list(SPELLINGS)[place % 3]
        for number in range(rng.randint(2, 3)):
            name, kind = (
                naming.format(clip=clip, number=number),
                rng.choice(["runway", "aircraft", "Bolt"]),
            )
            image, labels = (
                part.format(split=spelt[role], alias=ALIASES[role], name=name) for part in layout
            )
            path = frame(src / f"{image}.jpg", rng.getrandbits(30))
            write_labels(format, src / labels, path, kind, rng)
            truth[image] = role, clip, None if format == "imagefolder" else kind
            members[role].append((path, None, kind))
    declared = {"names": list(CATEGORIES)}
    for role, rows in members.items():
        if "{alias}" in layout[0]:
            declared[role.removesuffix("idation")] = (
                rng.choice(["", "../", "/data/x/"]) + f"images/{ALIASES[role]}"
            )
        elif "{split}" not in layout[0]:
            prefix = rng.choice(["./", "", "/mnt/disk/set/"])
            write(
                src / f"{spelt[role]}.txt",
                "\n".join(prefix + p.relative_to(src).as_posix() for p, *_ in rows),
            )
    write(src / "data.yaml", yaml.safe_dump(declared))
    if format == "coco":
        rows = [row for rows in members.values() for row in rows]
        prefix = rng.choice(["", "D:/export/"])
        write(
            src / "annotations/instances.json",
            json.dumps(coco_of(rows, lambda p: prefix + p.relative_to(src).as_posix())),
        )
    imported(format, src, out)
    found = {s.id: (split, s) for split, samples in read_splits(out).items() for s in samples}
    assert found.keys() == truth.keys()
    for name, (role, _, kind) in truth.items():
        split, sample = found[name]
        assert (split, sample.objects and CATEGORIES[sample.objects[0].category]) == (role, kind)
    pairs = {(truth[name][1], sample.group) for name, (_, sample) in found.items()}
    assert len(pairs) == len(clips) == len({group for _, group in pairs})
