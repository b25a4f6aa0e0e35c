"""Related pictures stay in one split, within an import and between imports."""

import hashlib
import os
import shutil
import subprocess

import pytest
from helpers import CLI
from PIL import Image
from sources import frame, imported, photo, read_splits, stems_by_split, voc, write

from runway_synth import RunwaySynthError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SHARES = {"train": 0.75, "test": 0.25}


def hashed(clip, number):
    return hashlib.md5(bytes([clip, number])).hexdigest()


NAMINGS = {
    "prefix": lambda clip, n: f"flight{clip}_{n:03d}",
    "two cameras": lambda clip, n: f"{n % 2}-{clip}-{n // 2:03d}",
    "one run": lambda clip, n: f"{clip * 6 + n:06d}",
    "a run with gaps": lambda clip, n: f"frame_{clip * 900 + n * 30:06d}",
    "roboflow": lambda clip, n: f"{'abcdefgh'[clip]}_jpg.rf.{hashed(clip, n)}",
    "roboflow video": lambda clip, n: f"take{clip}_mp4-{n}_jpg.rf.{hashed(clip, n)}",
    "times": lambda clip, n: f"IMG_2024050{clip + 1}_1200{n:02d}",
    "a tool's folder": lambda clip, n: f"obj_train_data/default/{hashed(clip, n)}",
    "folders": lambda clip, n: f"clip_{clip}/frames/{n}",
}


def clips_of(samples, truth):
    return {truth[sample.id] for sample in samples}


@pytest.mark.parametrize("naming", NAMINGS)
def test_clips_are_found_and_never_divided(naming, src, out):
    truth = {NAMINGS[naming](clip, n): clip for clip in range(8) for n in range(6)}
    for place, (name, clip) in enumerate(truth.items()):
        frame(src / f"{name}.jpg", clip, place % 6)
    rows = imported("imagefolder", src, out, split=SHARES)
    assert (
        len({(truth[row.id], row.group) for row in rows}) == len({row.group for row in rows}) == 8
    )
    assert [len(clips_of(samples, truth)) for samples in read_splits(out).values()] == [6, 2]


def test_unrelated_numbered_photos_are_divided_singly(src, out):
    for number in range(40):
        frame(src / f"IMG_{number:04d}.jpg", number)
    with pytest.warns(UserWarning, match="nothing links 40 pictures"):
        imported("imagefolder", src, out, split=SHARES)
    assert [len(samples) for samples in read_splits(out).values()] == [30, 10]


def test_photos_of_one_session_stay_together(src, out):
    for number in range(12):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"2024:05:0{number % 4 + 1} 12:00:{number:02d}"
        frame(src / f"{hashed(0, number)}.jpg", number, exif=exif)
    assert len({row.group for row in imported("imagefolder", src, out, split=SHARES)}) == 4


def test_an_unsafe_division_is_refused_until_the_groups_are_named(src, out, tmp_path):
    for number in range(12):
        frame(src / f"{number:03d}.jpg", 1, number)
    with pytest.raises(RunwaySynthError, match=r"would get 0 of 12 rows.*--group-by"):
        imported("imagefolder", src, out, split=SHARES)
    shuffled = tmp_path / "shuffled"
    for clip in range(8):
        for number in (0, 4, 150, 300):
            frame(
                shuffled / f"{hashed(clip, number % 256)}~{clip}.x{hashed(clip, 9)}.jpg",
                clip,
                number,
            )
    with pytest.raises(RunwaySynthError, match=r"frames of the same footage.*--group-by"):
        imported("imagefolder", shuffled, out, split=SHARES)
    assert not out.exists()
    rows = imported("imagefolder", shuffled, out, split=SHARES, group_by=r"~(\d)")
    assert {row.group for row in rows} == set("01234567")


def test_frames_that_a_source_dealt_to_its_splits_are_regrouped_in_its_proportions(src, out):
    lists = {"trainval": [], "test": []}
    for number in range(64):
        frame(src / f"VOC2007/JPEGImages/{number:06d}.jpg", number // 8, number % 8)
        voc(src / f"VOC2007/Annotations/{number:06d}.xml")
        lists["trainval" if number % 4 else "test"].append(f"{number:06d}")
    for name, stems in lists.items():
        write(src / f"VOC2007/ImageSets/Main/{name}.txt", "\n".join(stems))
    with pytest.warns(UserWarning, match="rows changed split"):
        imported("voc", src, out)
    clips = {
        name: {int(stem) // 8 for stem in stems} for name, stems in stems_by_split(out).items()
    }
    assert (len(clips["train"]), len(clips["test"])) == (6, 2)


def test_names_alone_move_no_row_out_of_its_declared_split(src, out):
    for number in range(20):
        kind, split = "runway" if number % 2 else "taxiway", "test" if number % 5 == 0 else "train"
        frame(src / split / f"{kind}_{number}.jpg", number)
    imported("imagefolder", src, out)
    assert [len(samples) for samples in read_splits(out).values()] == [16, 4]


@pytest.mark.parametrize("card", ["black", "title"])
def test_a_frame_that_five_clips_share_doesnt_make_them_one(card, src, out):
    for clip in range(5):
        folder = src / ("test" if clip > 2 else "train") / f"clip_{clip}"
        for number in range(1, 4):
            frame(folder / f"{number}.jpg", clip, number)
        Image.new("RGB", (200, 100)).save(folder / "0.jpg") if card == "black" else frame(
            folder / "0.jpg", 99
        )
    assert len({row.group for row in imported("imagefolder", src, out)}) == 5
    assert [len(samples) for samples in read_splits(out).values()] == [12, 8]


@pytest.mark.parametrize("size_wh", [(200, 100), (150, 75)])
def test_one_picture_cant_enter_two_splits_and_verify_finds_it(size_wh, src, out, monkeypatch):
    frame(src / "one/a/x.jpg", 1), frame(src / "one/b/y.jpg", 2)
    frame(src / "two/c/z.jpg", 1, size_wh=size_wh), frame(src / "two/d/w.jpg", 3)
    imported("imagefolder", src / "one", out, split="train")
    with pytest.raises(RunwaySynthError, match="same picture as row 'a/x'"):
        imported("imagefolder", src / "two", out, split="test", name="more")
    monkeypatch.setattr("runway_synth.api.importing.stored_copies", lambda *_: [])
    with pytest.raises(RunwaySynthError, match="one picture is 'a/x' in split 'train' and 'c/z'"):
        imported("imagefolder", src / "two", out, split="test", name="more")


def test_two_folders_with_equal_file_names_both_import(src, out):
    for clip, split in enumerate(("train", "test", "test")):
        frame(src / str(min(clip, 1)) / "0001.jpg", min(clip, 1))
        imported("imagefolder", src / str(min(clip, 1)), out, split=split)
    assert stems_by_split(out) == {"train": ["0001"], "test": ["0001~2"]}


def test_overwriting_with_other_splits_replaces_only_this_sources_rows(src, out):
    for number in range(8):
        photo(src / f"one/{'abcdefgh'[number]}.jpg")
    photo(src / "two/z.jpg")
    imported("imagefolder", src / "two", out, split="holdout")
    imported("imagefolder", src / "one", out, split=SHARES)
    with pytest.raises(RunwaySynthError, match="--overwrite"):
        imported("imagefolder", src / "one", out, split="validation")
    imported("imagefolder", src / "one", out, split="validation", overwrite=True)
    assert stems_by_split(out) == {"holdout": ["z"], "validation": list("abcdefgh")}
    assert len(list(out.glob("data/imported/*"))) == 2


def test_a_killed_import_leaves_nothing_in_the_temporary_folder(src, out, tmp_path):
    first = frame(src / "0.jpg", 0, size_wh=(1500, 750))
    for number in range(1, 250):
        shutil.copy(first, src / f"{number}.jpg")
    (scratch := tmp_path / "scratch").mkdir()
    command = [*CLI, "import", "imagefolder", src, "--out", out]
    with subprocess.Popen(
        command, env=os.environ | {"TMPDIR": str(scratch)}, stderr=subprocess.PIPE
    ) as run:
        assert b"check" in run.stderr.read(8)
        run.kill()
    assert list(scratch.iterdir()) == []
