"""Writes a dataset in a trainer's format. The folder appears only once it is whole."""

import re
import shutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from runway_synth.core.files import expanded
from runway_synth.core.random_streams import digest
from runway_synth.core.vocabulary import CATEGORIES
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.light_classes import ANY_LIGHT, EVERY_KIND, LIGHT_CLASSES
from runway_synth.formats.outgoing import Export, Item
from runway_synth.formats.registry import WRITERS, Writer, look_up
from runway_synth.formats.sidecar import (
    KINDS_FILE,
    SIDECAR,
    SIDECAR_COLUMNS,
    SpreadsheetWriter,
    table_writer,
)
from runway_synth.labels.columns import FLAT_COLUMNS, from_row
from runway_synth.store.classes import classes_in, classes_named
from runway_synth.store.manifest import Manifest, Split
from runway_synth.store.shards import read_rows

_RESERVED = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def file_stem(row_id: str, taken: set[str]) -> str:
    """A file name that no id can steer, and that no other row has on any file system."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", row_id).strip("_-")[-100:] or "row"
    if stem.lower() in taken or _RESERVED.fullmatch(stem):
        stem += "-" + digest(row_id, len(taken))[:8]
    taken.add(stem.lower())
    return stem


def _items(
    export: Export,
    writer: Writer,
    folder: Path,
    name: str,
    split: Split,
    table: SpreadsheetWriter,
    taken: set[str],
) -> Iterator[Item]:
    rows = (row for shard in split.shards for row in read_rows(folder / shard.path))
    for row in tqdm(rows, name, split.rows, unit="row", leave=False):
        if writer.needs_labels and (
            row["objects"] is None or (export.has_lights and row["lights"] is None)
        ):
            # Trainers would take it for an image with nothing in it.
            export.left_out["unlabelled rows"] += 1
            continue
        sample, data = from_row(row, planes=()), row["image"]["bytes"]
        suffix = ".png" if data.startswith(b"\x89PNG") else ".jpg"
        relative = f"{writer.images.format(split=name)}/{file_stem(sample.id, taken)}{suffix}"
        if writer.place_image:
            relative, data = writer.place_image(export, name, sample, data)
        export.write(relative, data)
        table.writerow(
            {"file_name": relative, "id": sample.id, "group": sample.group, "split": name}
            | {name: sample.columns[name] for name in (*FLAT_COLUMNS, *split.origin.columns)}
        )
        yield Item(sample, row, export.folder / relative, sample.size_wh)


@contextmanager
def _scratch(out: Path) -> Iterator[Path]:
    """A path beside `out` that is always the same, so that a run clears what a killed one left."""
    folder = out.with_name(f".{out.name}.partial")
    folder.mkdir(exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise RunwaySynthError(f"another export is writing to {out}") from None
    try:
        with lock:
            shutil.rmtree(folder / "export", ignore_errors=True)
            yield folder / "export"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def export_dataset(
    format: str,
    dataset: str | Path,
    out: str | Path,
    *,
    config: str | None = None,
    split: str | None = None,
    classes: Sequence[str] | None = None,
    rle: bool = False,
) -> int:
    """Write a dataset in a trainer's format, and return the number of rows written.

    Args:
        format: One of those in docs/formats.md.
        dataset: The dataset's folder.
        out: A new or empty folder.
        config: Which config of the dataset; by default, its first.
        split: Just this split.
        classes: Picks the classes, and numbers them in this order. "light" adds airfield lights
            as one class, and "lights" as one for each kind.
        rle: Run-length masks in place of polygons, for COCO.

    Example:
        runway_synth.export_dataset("coco", "my-set", "my-coco")
    """
    writer, folder, out = look_up(WRITERS, format), Path(dataset), expanded(out).resolve()
    manifest = Manifest.of(folder)
    splits = manifest.select(config, split)
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise RunwaySynthError(f"{out} is not empty; export to a new folder")
    if rle and format.lower() != "coco":
        raise RunwaySynthError("only coco has run-length masks")
    # Classes are numbered over the whole config, so splits exported apart still agree.
    names = ["runway"]
    if not writer.runways_only:
        present = classes_in(folder, manifest.select(config).values())
        words = (LIGHT_CLASSES if w.lower() == EVERY_KIND else [w] for w in classes or ())
        wanted = [name for names in words for name in names] or [*names, *present]
        names = classes_named(wanted, [*present, ANY_LIGHT, *LIGHT_CLASSES])
    out.parent.mkdir(parents=True, exist_ok=True)
    with _scratch(out) as scratch:
        export = Export(scratch, names, rle, splits)
        export.folder.mkdir()
        taken: set[str] = set()
        own = [name for stored in splits.values() for name in stored.origin.columns]
        with table_writer(
            export.folder / SIDECAR, dict.fromkeys((*SIDECAR_COLUMNS, *own))
        ) as table:
            for name, stored in splits.items():
                writer.write(
                    export, name, _items(export, writer, folder, name, stored, table, taken)
                )
        if export.kinds:
            with table_writer(export.folder / KINDS_FILE, ("kind", "category")) as table:
                for kind, category in sorted(export.kinds.items()):
                    table.writerow({"kind": kind, "category": CATEGORIES[category]})
        written = sum(stored.rows for stored in splits.values()) - export.left_out.total()
        reasons = [f"{count:,} {reason}" for reason, count in export.left_out.items()]
        if not written:
            raise RunwaySynthError(
                f"nothing can be exported as {format}: it has only {' and '.join(reasons)}"
            )
        export.folder.replace(out)
    for notice in [*(f"left out {reason}" for reason in reasons), *export.notices]:
        warnings.warn(notice, stacklevel=2)
    return written
