"""`generate`, `stream`, the builder class, `--from`, `remake` and `collate`."""

import itertools
import json
import runpy
import subprocess
import sys

import av
import datasets
import numpy as np
import places
import pytest
import torch
from datasets.distributed import split_dataset_by_node
from helpers import BUILT, ROOT, cli, stored_rows
from PIL import Image
from torch.utils.data import DataLoader

import runway_synth
from runway_synth import Rejected, RunwaySynth, RunwaySynthError
from runway_synth.api.building import GeneratorMismatchWarning
from runway_synth.sources.rendered import RenderedSource
from runway_synth.store.manifest import Manifest

TINY = {"size": (64, 48), "overrides": {"world.trees": False}}


def numbers(rows, limit=None):
    return [int(row["id"].rpartition("-")[2]) for row in itertools.islice(rows, limit)]


def loader(rows, workers=2):
    return DataLoader(
        rows, batch_size=None, num_workers=workers, collate_fn=dict, timeout=60 if workers else 0
    )


def test_generate_stream_and_builder_give_the_rows_of_build(built):
    expected = list(datasets.load_dataset(str(built), split="test"))
    builder = RunwaySynth("approach", splits={"test": 6}, **BUILT)
    builder.download_and_prepare()
    assert list(builder.as_dataset("test")) == expected
    assert list(builder.as_streaming_dataset("test")) == expected
    assert (
        list(runway_synth.generate("approach", n=5, split="test", workers=2, **BUILT))
        == expected[:5]
    )
    assert list(runway_synth.stream("approach", split="test", **BUILT).take(6)) == expected


def test_the_builder_caches_by_recipe_and_generator(tmp_path, monkeypatch):
    def cache_of(text):
        (tmp_path / "r.yaml").write_text(text)
        return RunwaySynth(recipe=tmp_path / "r.yaml").cache_dir

    first = cache_of("seed: 1")
    assert first == cache_of("seed: 1  # a comment") != cache_of("seed: 2")
    monkeypatch.setattr("runway_synth.pipeline.pipeline.GENERATOR", "newer")
    assert cache_of("seed: 1") != first
    assert {"approach", "sequences"} <= set(RunwaySynth.builder_configs)


def test_a_raw_stream_holds_the_lossless_pixels():
    raw = next(iter(runway_synth.stream(raw=True, **TINY)))
    lossless = next(
        iter(
            runway_synth.stream(
                size=(64, 48), overrides=TINY["overrides"] | {"output.image_format": "png"}
            )
        )
    )
    assert raw["image"].format == "PPM"
    for name in ("image", "mask"):
        assert np.array_equal(raw[name], lossless[name])


def test_workers_share_a_stream_without_overlap():
    next(iter(runway_synth.stream()))  # Starts OpenCV's threads, which forked workers then lack.
    assert numbers(loader(runway_synth.stream(**TINY)), 9) == list(range(9))
    assert sorted(
        numbers(loader(runway_synth.stream(n=7, **TINY).shuffle(seed=1, buffer_size=3)))
    ) == list(range(7))


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("split_by_caller", [False, True])
def test_ranks_share_a_stream_without_overlap_or_loss(workers, split_by_caller, monkeypatch):
    seen = []
    for rank in range(3):
        monkeypatch.setenv("RANK", str(rank))
        monkeypatch.setenv("WORLD_SIZE", "3")
        rows = runway_synth.stream(n=10, **TINY)
        seen += numbers(
            loader(split_dataset_by_node(rows, rank, 3) if split_by_caller else rows, workers)
        )
    assert sorted(seen) == list(range(10))


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(("fresh", "expected"), [(False, [0, 1, 2, 3]), (True, [8, 9, 10, 11])])
def test_epochs_bring_new_rows_when_asked(fresh, expected, workers):
    rows = runway_synth.stream(n=4, fresh_epochs=fresh, **TINY).select_columns("id")
    rows.set_epoch(2)
    assert numbers(loader(rows, workers)) == expected


def test_a_stream_resumes_without_remaking_earlier_rows(monkeypatch):
    rows = runway_synth.stream(**TINY)
    assert numbers(rows, 25) == list(range(25))
    resumed, made = runway_synth.stream(**TINY), []
    resumed.load_state_dict(json.loads(json.dumps(rows.state_dict())))
    row = RenderedSource.__call__
    monkeypatch.setattr(
        RenderedSource, "__call__", lambda job, index: made.append(index) or row(job, index)
    )
    assert numbers(resumed, 2) == [25, 26]
    assert min(made) >= 23  # `datasets` itself steps back by up to two rows.


def test_from_makes_a_new_split_with_the_datasets_recipe(built, tmp_path):
    result = cli(
        "build",
        "--from",
        built,
        "--out",
        tmp_path,
        "--split",
        "night_fog=5",
        "--set",
        "conditions.weather=fog",
    )
    assert result.returncode == 0 and "warning" not in result.stderr
    rows = stored_rows(tmp_path, "night_fog")
    assert {row["weather"] for row in rows} == {"fog"} and all(row["depth"] for row in rows)
    assert not {row["group"] for row in rows} & {
        row["group"] for row in stored_rows(built) + stored_rows(built, "test")
    }


def test_from_says_when_the_generator_differs(dataset, tmp_path):
    manifest = Manifest.of(dataset)
    manifest.select()["train"].origin.generator = "0.0.1+abc"
    (dataset / "manifest.json").write_bytes(manifest.to_bytes())
    with pytest.warns(GeneratorMismatchWarning, match=r"0\.0\.1\+abc.*another airport, pose"):
        runway_synth.build(out=tmp_path / "new", from_dataset=dataset, splits={"more": 1})


def test_a_row_is_remade_from_its_id(built, tmp_path):
    original = datasets.load_dataset(str(built), split="train")[3]
    assert runway_synth.remake(built, original["id"]) == original
    changed = runway_synth.remake(
        built, original["id"], size=(512, 288), overrides={"conditions.lighting": "night"}
    )
    assert (changed["lighting"], changed["weather"]) == ("night", original["weather"])
    np.testing.assert_allclose(
        changed["runways"][0]["corners"], np.array(original["runways"][0]["corners"]) * 2
    )
    assert (
        cli(
            "remake", built, original["id"], "--size", "200x200", "--out", tmp_path / "r.png"
        ).returncode
        == 0
    )
    assert Image.open(tmp_path / "r.mask.png").size == (200, 200)
    assert json.loads((tmp_path / "r.json").read_text())["yaw_deg"] == original["yaw_deg"]
    with pytest.raises(RunwaySynthError, match="has no rendered row"):
        runway_synth.remake(built, "approach-0-train-0000024")


def test_remake_changes_only_what_is_asked_of_a_swept_and_dealt_row(tmp_path):
    overrides = {
        "sweep": {"visibility_m": [300, 900]},
        "quotas": ["lighting", "weather"],
        "conditions.weather": ["fog", "rain"],
        "conditions.lighting": ["day", "dusk"],
    }
    runway_synth.build(
        out=tmp_path, splits={"train": 8}, size="64x48", overrides=overrides, workers=1
    )
    for row in stored_rows(tmp_path):
        remade = runway_synth.remake(
            tmp_path,
            row["id"],
            overrides={"conditions.visibility_m": 900, "conditions.lighting": "night"},
        )
        assert (remade["visibility_m"], remade["weather"], remade["group"]) == (
            900,
            row["weather"],
            row["group"],
        )


@pytest.mark.parametrize("suffix", ["mp4", "gif"])
def test_preview_films_a_landing(suffix, tmp_path):
    out = tmp_path / f"landing.{suffix}"
    result = cli(
        "preview", "sequences", "--size", "161x91", "--set", "sequence.frames=12", "--out", out
    )
    assert result.returncode == 0, result.stderr
    with av.open(out) as film:
        assert len({frame.to_ndarray(format="rgb24").tobytes() for frame in film.decode()}) == 12


@pytest.mark.parametrize("formatted", [False, True])
def test_collate_stacks_pictures_and_pads_them(formatted):
    streams = [runway_synth.stream(size=size, n=1) for size in ((64, 48), (48, 56))]
    rows = [next(iter(rows.with_format("torch") if formatted else rows)) for rows in streams]
    batch = runway_synth.collate(rows)
    assert (batch["image"].shape, batch["image"].dtype) == ((2, 3, 56, 64), torch.uint8)
    assert np.array_equal(batch["mask"][0, :48], np.squeeze(rows[0]["mask"]))
    assert (
        (batch["mask"][0, 48:] == 255).all()
        and batch["depth"] is None
        and len(batch["runways"]) == 2
    )


def test_the_example_learns_to_segment_from_the_stream():
    example = runpy.run_path(str(ROOT / "builders/train_segmenter.py"))
    assert example["train"](steps=80, workers=2) > 0.25


def test_the_release_script_builds_every_config(tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "builders/release.py", "--out", tmp_path, "--share", "0.00001"],
        check=True,
    )
    assert len(Manifest.of(tmp_path).configs) == 4 and runway_synth.verify(tmp_path) == 9


def test_rows_on_demand_keep_named_airports_in_the_splits_that_a_build_gives_them(tmp_path):
    (tmp_path / "apt.dat").write_text(places.APT_DAT)
    airports = {"airport.file": tmp_path / "apt.dat", "airport.idents": ["XAAA", "XBBB"]}
    given = {"size": (64, 48), "overrides": airports}
    runway_synth.build(out=tmp_path / "set", splits={"train": 4, "test": 4}, **given)
    for split in ("train", "test"):
        (built,) = {row["airport"] for row in stored_rows(tmp_path / "set", split)}
        scenes = (runway_synth.scene(index=n, split=split, **given).render() for n in range(4))
        for rows in (runway_synth.generate(n=4, split=split, **given), scenes):
            assert [row["airport"] for row in rows] == [built] * 4


@pytest.mark.filterwarnings("ignore:.*custom stages")
def test_the_last_row_is_remade_though_a_stage_dropped_earlier_ones(out):
    def last_only(sample, rng):
        return sample if sample.id.endswith("3") else Rejected("early")

    runway_synth.build(out=out, splits={"train": 4}, stages=[last_only], **TINY)
    (row,) = stored_rows(out)
    assert runway_synth.remake(out, row["id"])["runways"] == row["runways"]
