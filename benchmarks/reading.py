"""Streaming beside building, reading beside a PNG image folder, and browsing 50,000 rows."""

import random
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import datasets
from measuring import mean_ms, run_python
from torch.utils.data import DataLoader

import runway_synth
from runway_synth.browse.catalogue import Catalogue
from runway_synth.store.manifest import MANIFEST, Manifest
from runway_synth.store.review import Review


def rate(rows: Iterable[object], count: int) -> float:
    start_s = time.perf_counter()
    for _ in rows:
        pass
    return count / (time.perf_counter() - start_s)


def compare_making(folder: Path, count: int) -> None:
    next(iter(runway_synth.stream(n=1)))
    start_s = time.perf_counter()
    runway_synth.build(out=folder, splits={"train": count}, workers=2)
    print(f"build, two workers: {count / (time.perf_counter() - start_s):.1f} rows/s")
    for raw in (False, True):
        rows = runway_synth.stream(n=count, raw=raw).select_columns(["image", "mask", "objects"])
        loader = DataLoader(rows, batch_size=8, num_workers=2, collate_fn=runway_synth.collate)
        print(f"stream, raw={raw}, two-worker DataLoader: {rate(loader, count):.1f} rows/s")
    first = run_python("-c", "import runway_synth; next(iter(runway_synth.stream()))")
    print(f"first row in a new process: {first.wall_s:.1f} s")


def compare_reading(folder: Path, scratch: Path, count: int) -> None:
    (scratch / "png").mkdir()
    for number, row in enumerate(datasets.load_dataset(str(folder), split="train", streaming=True)):
        row["image"].save(scratch / "png" / f"{number}.png")
    order = random.sample(range(count), count)
    for name, source in (("ours", folder), ("PNG imagefolder", scratch / "png")):
        rows = datasets.load_dataset(str(source), split="train", cache_dir=str(scratch / "cache"))
        images = rows.select_columns("image")
        streamed = datasets.load_dataset(str(source), split="train", streaming=True)
        print(
            f"{name}: random access {rate(map(images.__getitem__, order), count):.0f} images/s "
            f"({rate(map(rows.__getitem__, order), count):.0f} with every column), "
            f"streaming {rate(streamed.select_columns('image'), count):.0f} "
            f"({rate(streamed, count):.0f})"
        )


def time_browsing(folder: Path, count: int) -> None:
    """The manifest lists the same shards many times over, to stand for a large dataset."""
    manifest = Manifest.of(folder)
    manifest.select()["train"].shards *= 50_000 // count
    (folder / MANIFEST).write_bytes(manifest.to_bytes())
    start_s = time.perf_counter()
    catalogue = Catalogue(folder, Review(folder))
    opening_s, rows = time.perf_counter() - start_s, len(catalogue.rows)
    search_ms = mean_ms(
        lambda page: catalogue.search(
            {"weather": ["fog"], "lighting": ["day"], "page": [str(page)]}
        ),
        20,
    )
    row_ms = mean_ms(lambda _: catalogue.rows[random.randrange(rows)], 50)
    print(
        f"browse, {rows:,} rows: opens in {opening_s:.1f} s, filters in {search_ms:.0f} ms, "
        f"fetches a row in {row_ms:.0f} ms"
    )


def report(count: int = 200) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        compare_making(Path(temporary) / "set", count)
        compare_reading(Path(temporary) / "set", Path(temporary), count)
        time_browsing(Path(temporary) / "set", count)
