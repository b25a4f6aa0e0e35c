"""Building, rebuilding and breaking builds, and what `load_dataset` then sees."""

import json
import os
import resource
import signal
import subprocess
import sys
import time

import datasets
import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
from helpers import BUILT, CLI, cli, launch_two_ranks, stored_rows, visible_files
from PIL import Image

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.api.datasets_bridge import features_of
from runway_synth.sources.rendered import RenderedSource
from runway_synth.store.manifest import Manifest
from runway_synth.store.schema import arrow_schema
from runway_synth.store.shards import write_shard

SLOW = ["--split", "train=96", "--size", "256x144", "--set", "shard_rows=8"]


def rebuild(folder, **options):
    return runway_synth.build(
        out=folder, **{"splits": {"train": 24}, "workers": 1} | BUILT | options
    )


def shard_file(folder, number=0):
    return folder / list(Manifest.of(folder).shards())[number]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert cli("build", "--out", folder, *SLOW, "--workers", 1).returncode == 0
    return visible_files(folder)


def start_build(folder):
    """A two-worker build that has finished its first shard."""
    command = [*CLI, "build", "--out", folder, *SLOW, "--workers", "2"]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A suite that a shell runs in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not list(folder.glob(".runway-synth/**/*.parquet.json")):
        assert process.poll() is None
        time.sleep(0.005)
    return process


def test_load_dataset_opens_the_folder_by_name(built, monkeypatch):
    monkeypatch.chdir(built.parent)
    loaded = datasets.load_dataset("runway-synth")
    assert loaded.num_rows == {"train": 24, "test": 6}
    assert loaded["train"].features == features_of()
    assert features_of().arrow_schema.equals(arrow_schema({}), check_metadata=True)
    assert not set(loaded["train"]["group"]) & set(loaded["test"]["group"])
    row = loaded["train"][0]
    assert [(row[name].mode, row[name].format) for name in ("image", "mask", "depth")] == [
        ("RGB", "JPEG"),
        ("P", "PNG"),
        ("F", "TIFF"),
    ]
    assert loaded["train"].features["objects"]["category"].feature.int2str(0) == "runway"
    assert json.loads(row["provenance"])["seed"] == 0


@pytest.mark.parametrize("streaming", [False, True])
def test_filters_work(built, streaming):
    rows = datasets.load_dataset(
        str(built), split="train", streaming=streaming, filters=[("weather", "==", "fog")]
    )
    expected = [row["id"] for row in stored_rows(built) if row["weather"] == "fog"]
    assert [row["id"] for row in rows] == expected != []


def test_shards_suit_the_viewer(tmp_path):
    options = {
        "size": "1920x1080",
        "overrides": {"output.image_format": "png"},
        "splits": {"train": 4},
    }
    row = stored_rows(rebuild(tmp_path, **options).path)[0]
    write_shard([row] * 20, tmp_path / "big.parquet", "data/a/b/part-0.parquet")
    metadata = pq.read_metadata(tmp_path / "big.parquet")
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        assert group.total_byte_size < 16e6
        assert group.column(0).has_offset_index and not group.column(0).has_dictionary_page


def test_workers_change_no_byte(unbroken, tmp_path):
    assert cli("build", "--out", tmp_path, *SLOW, "--workers", 3).returncode == 0
    assert visible_files(tmp_path) == unbroken


def test_two_accelerate_ranks_change_no_byte(unbroken, tmp_path):
    result = launch_two_ranks("build", "--out", tmp_path, *SLOW)
    assert result.stdout.count("48 rows") == 2
    assert visible_files(tmp_path) == unbroken


def test_a_rank_that_finds_its_shards_whole_spares_anothers_repair(dataset, monkeypatch):
    before = visible_files(dataset)
    shard_file(dataset, 1).write_bytes(b"damaged")
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "1")
    row = RenderedSource.__call__

    def row_while_rank_0_finishes(job, index):
        if index == 7:
            assert (
                cli(
                    "build",
                    "--out",
                    dataset,
                    "--split",
                    "train=24",
                    "--size",
                    "256x144",
                    "--set",
                    "output.depth=true",
                    env={"RANK": "0"},
                ).returncode
                == 0
            )
        return row(job, index)

    monkeypatch.setattr(RenderedSource, "__call__", row_while_rank_0_finishes)
    assert rebuild(dataset).rows_made == 6
    assert visible_files(dataset) == before


def test_shard_size_and_row_count_change_no_row(built, tmp_path):
    rebuild(tmp_path, splits={"train": 7}, overrides={"output.depth": True, "shard_rows": 3})
    assert stored_rows(tmp_path) == stored_rows(built)[:7]


@pytest.mark.parametrize("blow", ["kill", "ctrl-c", "worker dies"])
def test_a_broken_build_resumes_and_leaves_no_worker(blow, unbroken, tmp_path):
    process = start_build(tmp_path)
    children = psutil.Process(process.pid).children()
    if blow == "kill":
        process.kill()
    elif blow == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        next(child for child in children if "LokyProcess" in " ".join(child.cmdline())).kill()
    _, errors = process.communicate(timeout=10)  # Ends only once every child has closed the pipe.
    assert process.returncode != 0 and "Traceback" not in errors
    assert blow != "worker dies" or "a worker process died" in errors
    assert visible_files(tmp_path) == {}
    resumed = cli("build", "--out", tmp_path, *SLOW)
    assert "train 96" in resumed.stdout and "(96 rows made" not in resumed.stdout
    assert visible_files(tmp_path) == unbroken


def test_a_second_build_into_one_folder_is_refused(unbroken, tmp_path):
    process = start_build(tmp_path)
    process.send_signal(signal.SIGSTOP)
    with pytest.raises(RunwaySynthError, match="another build is writing"):
        rebuild(tmp_path)
    process.send_signal(signal.SIGCONT)
    process.communicate()
    assert visible_files(tmp_path) == unbroken


def test_another_recipe_or_fewer_rows_needs_overwrite(dataset):
    before = visible_files(dataset)
    with pytest.raises(RunwaySynthError, match=r"seed was 0, is now 1.*--overwrite"):
        rebuild(dataset, seed=1)
    with pytest.raises(RunwaySynthError, match="of 24 rows, not 5"):
        rebuild(dataset, splits={"train": 5})
    assert rebuild(dataset).rows_made == 0
    assert visible_files(dataset) == before


def test_new_splits_configs_and_rows_go_beside_the_old(dataset):
    old = stored_rows(dataset)
    rebuild(dataset, splits={"night": 2}, overrides={"conditions.lighting": "night"})
    rebuild(dataset, name="other", seed=3, splits={"train": 2})
    rebuild(dataset, splits={"train": 26})
    assert datasets.load_dataset(str(dataset)).num_rows == {"train": 26, "test": 6, "night": 2}
    assert datasets.load_dataset(str(dataset), "other").num_rows == {"train": 2}
    assert stored_rows(dataset)[:24] == old and runway_synth.verify(dataset) == 36


def test_overwrite_shows_new_rows_and_spares_other_files(dataset):
    old_shard = shard_file(dataset)
    old_groups = set(datasets.load_dataset(str(dataset))["train"]["group"])
    mine = [dataset / "notes.txt", old_shard.with_name("mine.parquet")]
    for path in mine:
        path.write_text("mine")
    card = dataset / "README.md"
    card.write_text(card.read_text().replace("## Limits", "## My limits") + "My notes.\n")
    rebuild(dataset, seed=1, overwrite=True)
    assert not old_groups & set(datasets.load_dataset(str(dataset))["train"]["group"])
    assert all(path.exists() for path in mine) and not old_shard.exists()
    assert card.read_text().endswith("My notes.\n")
    assert "## My limits" in next(dataset.glob("README.edited-*.md")).read_text()


def test_a_full_disk_during_overwrite_leaves_the_old_data(dataset):
    before = visible_files(dataset)
    result = cli(
        "build", "--out", dataset, *SLOW, "--overwrite", "--workers", 1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
    )  # fmt: skip
    assert "can't write to" in result.stderr and "Traceback" not in result.stderr
    assert visible_files(dataset) == before


@pytest.mark.parametrize("writes", range(1, 9))
def test_a_crash_while_going_live_is_mended_by_the_next_run(writes, dataset, monkeypatch):
    replace, moves = os.replace, iter(range(100))

    def failing(source, target):
        if "staged" not in str(target) and next(moves) + 1 == writes:
            raise OSError("power cut")
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(RunwaySynthError, match="power cut"):
        patch.setattr(os, "replace", failing)
        rebuild(dataset, seed=1, splits={"train": 16}, overwrite=True)
    assert len(list(datasets.load_dataset(str(dataset), split="train", streaming=True))) in (16, 24)
    assert rebuild(dataset, seed=1, splits={"train": 16}, overwrite=True).rows_made == 0
    assert runway_synth.verify(dataset) == 22
    assert len(list(dataset.rglob("*.parquet"))) == len(Manifest.of(dataset).shards())


def test_a_folder_with_someone_elses_readme_is_refused(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(RunwaySynthError, match="isn't ours to replace"):
        rebuild(tmp_path, overwrite=True)
    assert visible_files(tmp_path) == {"README.md": b"mine"}


def test_a_manifest_cannot_aim_overwrite_at_other_files(dataset):
    manifest = dataset / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"data/approach/', '"data/../../', 1))
    with pytest.raises(RunwaySynthError, match="is damaged"):
        rebuild(dataset, seed=1, overwrite=True)


def test_verify_names_a_damaged_shard_and_build_remakes_it(dataset):
    before, shard = visible_files(dataset), shard_file(dataset, 1)
    shard.write_bytes(shard.read_bytes()[:-100])
    with pytest.raises(RunwaySynthError, match=f"{shard.name} fails its checksum"):
        runway_synth.verify(dataset)
    assert rebuild(dataset).rows_made == 6
    assert visible_files(dataset) == before


def _move_corner(row, other):
    row["runways"][0]["corners"][0][0] += 0.2


def _move_box(row, other):
    row["objects"]["bbox"][0][0] += 1


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (_move_corner, "doesn't project"),
        (_move_box, "box doesn't fit"),
        (lambda row, other: row.update(mask=other["mask"]), "runway pixels of the mask"),
        (lambda row, other: row.update(group=other["group"]), "is in both split"),
        (lambda row, other: row.update(id=other["id"]), "is used twice"),
        (lambda row, other: row.update(weather="hail"), "weather 'hail' is unknown"),
    ],
)
def test_verify_finds_wrong_labels_behind_a_right_checksum(damage, message, dataset):
    manifest, rows = Manifest.of(dataset), stored_rows(dataset)[:6]
    damage(rows[3], stored_rows(dataset, "test")[0])
    shards = manifest.select()["train"].shards
    shards[0] = write_shard(rows, dataset / shards[0].path, shards[0].path)
    (dataset / "manifest.json").write_bytes(manifest.to_bytes())
    with pytest.raises(RunwaySynthError, match=message):
        runway_synth.verify(dataset)


@pytest.mark.parametrize("source", ["folder", "recipe"])
def test_preview_writes_a_sheet(source, built, tmp_path):
    arguments = [built] if source == "folder" else ["approach", "--size", "256x144"]
    assert cli("preview", *arguments, "--rows", 8, "--out", tmp_path / "s.png").returncode == 0
    sheet = np.array(Image.open(tmp_path / "s.png"))
    assert sheet.shape == (580, 1920, 3) and sheet.std() > 20


def test_help_and_workers_import_nothing_heavy():
    code = "import sys, runway_synth.{}; print(*sys.modules)"
    for module, unwanted in (("cli", {"numpy", "pydantic"}), ("api", {"datasets", "torch"})):
        loaded = subprocess.check_output([sys.executable, "-c", code.format(module)], text=True)
        assert not unwanted & set(loaded.split())
