"""Publishing through the real Hub client to a loopback server."""

import io
import os
import re
import subprocess
import sys
import threading

import datasets
import huggingface_hub
import pytest
from helpers import BUILT, cli, stored_rows, visible_files
from huggingface_hub import DatasetCard
from loopback_hub import LoopbackHub
from sources import CORNERS, lard_v2_rows, photo

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.store.card import card_text
from runway_synth.store.manifest import Manifest

REPO = "team/runways"


@pytest.fixture
def hub(monkeypatch):
    with LoopbackHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_TOKEN", "hf_test")
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", server.url)
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield server
        server.shutdown()


def download(hub, folder):
    for path, data in hub.files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder


def test_a_published_dataset_is_private_clean_and_loads_back(hub, dataset):
    own = set(visible_files(dataset))
    (dataset / "secret.txt").write_text("mine")
    result = cli("publish", dataset, REPO)
    assert result.returncode == 0, result.stderr
    assert hub.private and hub.commits == 1 and set(hub.files) == own
    code = f"""if True:
        import datasets
        datasets.config.USE_PARQUET_EXPORT = False
        for streaming in (False, True):
            rows = datasets.load_dataset(
                "{REPO}", split="train", streaming=streaming, filters=[("weather", "==", "fog")]
            )
            print(*(row["id"] for row in rows))
    """
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ
    )
    expected = " ".join(row["id"] for row in stored_rows(dataset) if row["weather"] == "fog")
    assert loaded.stdout.splitlines() == [expected, expected], loaded.stderr


def test_others_extend_a_published_dataset_without_harming_it(hub, built, tmp_path):
    runway_synth.publish(built, REPO)
    runway_synth.build(out=tmp_path / "more", from_dataset=REPO, splits={"night": 2})
    runway_synth.build(out=tmp_path / "more", name="second", seed=9, splits={"train": 2}, **BUILT)
    runway_synth.publish(tmp_path / "more", REPO)
    assert runway_synth.verify(download(hub, tmp_path / "copy")) == 34
    assert (
        runway_synth.remake(REPO, "approach-0-test-0000001")["group"]
        == stored_rows(built, "test")[1]["group"]
    )


def test_replacing_published_rows_needs_overwrite(hub, dataset, tmp_path):
    runway_synth.publish(dataset, REPO)
    runway_synth.build(out=dataset, seed=1, splits={"train": 3}, overwrite=True, **BUILT)
    with pytest.raises(RunwaySynthError, match="already has other rows in split 'train'"):
        runway_synth.publish(dataset, REPO)
    assert len(runway_synth.publish(dataset, REPO, overwrite=True).deletions) == 4
    assert runway_synth.verify(download(hub, tmp_path / "copy")) == 9


def test_a_lost_connection_commits_nothing_and_resumes(hub, built, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # The client's pauses between tries.
    hub.uploads_allowed = 2
    with pytest.raises(RunwaySynthError, match=r"lost the connection.*resume"):
        runway_synth.publish(built, REPO)
    assert hub.files == {} and hub.blobs
    hub.uploads_allowed = None
    runway_synth.publish(built, REPO)
    assert hub.uploads == len(Manifest.of(built).shards()) and "README.md" in hub.files


def test_lard_v2_is_imported_from_a_hub_id(hub, tmp_path):
    image = {"bytes": photo(tmp_path / "x.jpg").read_bytes(), "path": "x.jpg"}
    rows = datasets.Dataset.from_list(lard_v2_rows(image)).cast_column("image", datasets.Image())
    rows.to_parquet(tmp_path / "test.parquet")
    hub.files = {"test.parquet": (tmp_path / "test.parquet").read_bytes()}
    code = "import datasets; datasets.config.USE_PARQUET_EXPORT = False\n"
    code += "from runway_synth.cli import main; main()"
    subprocess.run(
        [sys.executable, "-c", code, "import", "lard", REPO, "--out", tmp_path / "out"], check=True
    )
    (row,) = stored_rows(tmp_path / "out", "test")
    assert row["runways"][1]["corners"] == CORNERS and row["image"]["bytes"] == image["bytes"]


def test_a_dry_run_changes_nothing(hub, built):
    assert set(runway_synth.publish(built, REPO, dry_run=True).uploads) == set(visible_files(built))
    assert hub.files is None


def test_going_public_is_always_asked_for(hub, built):
    runway_synth.publish(built, REPO)
    runway_synth.publish(built, REPO, public=True)
    assert not hub.private
    with pytest.raises(RunwaySynthError, match="is public"):
        runway_synth.publish(built, REPO)


def test_refusals_are_explained(hub, dataset, monkeypatch):
    hub.refuse = True
    with pytest.raises(RunwaySynthError, match=r"refused team/runways \(403\)"):
        runway_synth.publish(dataset, REPO)
    hub.files = {"their.csv": b""}
    with pytest.raises(RunwaySynthError, match="didn't publish"):
        runway_synth.publish(dataset, REPO)
    with pytest.raises(RunwaySynthError, match="NAMESPACE/NAME"):
        runway_synth.publish(dataset, "runways")
    next(dataset.rglob("*.parquet")).unlink()
    with pytest.raises(RunwaySynthError, match="is missing"):
        runway_synth.publish(dataset, REPO)
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(RunwaySynthError, match="hf auth login"):
        runway_synth.publish(dataset, REPO)


def test_the_card_has_hub_metadata_and_keeps_users_text_plain(built):
    manifest = Manifest.of(built)
    manifest.select()["train"].origin.credits = ["<img src=x> [a](b)\n# c"]
    card = DatasetCard(card_text(manifest))
    assert (card.data.license, card.data.size_categories) == ("mit", ["n<1K"])
    assert [entry["split"] for entry in card.data["configs"][0]["data_files"]] == ["train", "test"]
    assert "| **rows** | 24 | 6 |" in card.text
    assert not any(markup in card.text for markup in ("<img", "[a]", "\n# c"))


def test_shards_go_in_batches_with_the_card_last_and_a_cut_upload_resumes(
    hub, dataset, monkeypatch, tmp_path
):
    monkeypatch.setattr("runway_synth.store.hub.COMMIT_FILES", 3)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    hub.uploads_allowed = 3
    with pytest.raises(RunwaySynthError, match="resume"):
        runway_synth.publish(dataset, REPO)
    assert hub.files and all(path.endswith(".parquet") for path in hub.files)
    hub.uploads_allowed = None
    runway_synth.publish(dataset, REPO)
    committed = [path for commit in hub.history for path in commit]
    assert max(map(len, hub.history)) == 3 and committed[-1] == "README.md"
    assert sorted(committed) == sorted(visible_files(dataset))
    runway_synth.build(out=dataset, splits={"train": 40}, workers=1, **BUILT)
    runway_synth.publish(dataset, REPO)
    assert runway_synth.verify(download(hub, tmp_path / "copy")) == 46
    assert set(hub.files) == set(visible_files(dataset))


@pytest.mark.parametrize(
    ("status", "message"),
    [(200, "Published"), (403, "the Hub refused team/runways (403)"), (400, "a transfer failed")],
)
def test_uploads_over_xet_work_or_are_explained(status, message, hub, built, tmp_path):
    hub.xet_status = status
    environment = {"HF_HUB_DISABLE_XET": "0", "HF_XET_CACHE": str(tmp_path)}
    result = cli("publish", built, REPO, env=environment, timeout=120)
    assert message in result.stdout + result.stderr and "Traceback" not in result.stderr
    assert hub.xet_bytes and not hub.uploads and bool(hub.files) == (status == 200)
    for path, shard in Manifest.of(built).shards().items() if status == 200 else ():
        assert hub.files[path] == shard.sha256.encode()


def test_the_viewer_can_show_every_picture_and_the_cards_lines_run(hub, built, tmp_path):
    runway_synth.publish(built, REPO)
    rows = datasets.load_dataset(str(download(hub, tmp_path / "copy")), split="train")
    pictures = [name for name, kind in rows.features.items() if isinstance(kind, datasets.Image)]
    assert pictures == ["image", "mask", "marking_mask"]
    for name in pictures:  # As the viewer does, which fails on floats.
        rows[0][name].save(io.BytesIO(), "PNG")
    assert rows.cast_column("depth", datasets.Image())[0]["depth"].mode == "F"
    names = {"rows": rows}
    exec(re.findall(r"```python\n(.*?)```", hub.files["README.md"].decode(), re.DOTALL)[1], names)
    assert next(iter(names["loader"]))["image"].shape == (8, 3, 144, 256)
    assert names["with_ids"][3]["image_id"] == 3
