"""What the project promises about itself: its card, its format, and its packaging."""

import re
import shutil
import subprocess
import sys
import zipfile

import datasets
import numpy as np
import pytest
from helpers import ROOT, stored_rows

import runway_synth
from runway_synth.recipe.loading import load_recipe
from runway_synth.store.card import card_text
from runway_synth.store.manifest import Manifest


def test_the_checked_in_card_is_the_one_that_build_writes(built):
    def without_figures(card):
        return re.sub(r"[0-9a-f]{12,}|\n\| \w+: .*|\n\| \*\*rows.*|n<1K|1K<n<10K", "", card)

    manifest, splits = Manifest.of(built), load_recipe().splits
    train = manifest.select()["train"]
    manifest.configs["approach"] = {
        name: train.model_copy(
            update={
                "shards": [
                    s.model_copy(update={"path": s.path.replace("train", name)})
                    for s in train.shards
                ]
            }
        )
        for name in splits
    }
    stored = (ROOT / "dataset_card.md").read_text()
    assert without_figures(stored) == without_figures(card_text(manifest)), "run `make docs`"
    assert " | ".join(f"{rows:,}" for rows in splits.values()) in stored


def test_a_dataset_of_format_1_still_opens_whole():
    folder = ROOT / "tests/fixtures/format_1"
    assert runway_synth.verify(folder) == 3
    row = datasets.load_dataset(str(folder), split="train")[0]
    assert (row["id"], row["image"].size, row["depth"].mode) == (
        "approach-0-train-0000000",
        (96, 64),
        "F",
    )
    assert np.count_nonzero(np.array(row["mask"]) == 1) == row["objects"]["area"][0] > 0
    assert load_recipe(Manifest.of(folder).select()["train"].origin.recipe).size == (96, 64)


def test_a_dataset_of_format_2_still_opens_whole():
    folder = ROOT / "tests/fixtures/format_2"
    assert runway_synth.verify(folder) == 2
    ground, overhead = (
        datasets.load_dataset(str(folder), name, split="train")[0]
        for name in ("ground", "overhead")
    )
    assert ground["painted_lines"][0]["marking"] == "taxiway_line" and len(ground["horizon"]) > 1
    assert overhead["gsd_m"] == 1.5 and "narrow_body" in overhead["objects"]["kind"]
    for _, _, split in Manifest.of(folder).splits():
        assert load_recipe(split.origin.recipe).size == (96, 64)


def test_a_dataset_of_format_3_still_opens_whole():
    folder = ROOT / "tests/fixtures/format_3"
    assert runway_synth.verify(folder) == 2
    row = datasets.load_dataset(str(folder), split="train")[0]
    assert "edge" in row["lights"]["kind"] and row["camera"]["model"] == "fisheye"
    assert row["aircraft"]["distance_m"] == pytest.approx(400) and len(row["velocity_m_s"]) == 3


def test_a_split_of_format_2_can_join_a_config_of_format_1(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/format_1", tmp_path / "old")
    before = stored_rows(folder)
    runway_synth.build(out=folder, splits={"more": 2}, size=(96, 64))
    assert runway_synth.verify(folder) == 5 and stored_rows(folder) == before
    for streaming in (False, True):
        loaded = datasets.load_dataset(str(folder), streaming=streaming)
        old, new = (next(iter(loaded[split])) for split in ("train", "more"))
        assert old["objects"]["bbox"] == before[0]["objects"]["bbox"] and old["horizon"] is None
        assert old.keys() == new.keys()
    runway_synth.build("variants", tmp_path / "new", overrides={"source.path": folder})
    assert runway_synth.verify(tmp_path / "new") == 15


def test_the_wheel_holds_the_package_and_nothing_else(tmp_path):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "runway-synth", "build")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "wheel",
            "-q",
            "--no-deps",
            "--no-build-isolation",
            "-w",
            tmp_path,
            source,
        ],
        check=True,
    )
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    files = (path for path in (source / "runway_synth").rglob("*") if path.is_file())
    assert {name for name in names if ".dist-info" not in name} == {
        str(path.relative_to(source)) for path in files
    }
