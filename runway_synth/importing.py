"""Brings an outside dataset in. Everything is read and checked before anything is written."""

import hashlib
import json
import math
import pickle
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm.auto import tqdm

from runway_synth.errors import RunwaySynthError, listed
from runway_synth.formats.entries import Entry, Source
from runway_synth.formats.grouping import (
    default_group,
    merge_twins,
    splits_by_majority,
    splits_by_share,
)
from runway_synth.formats.loading import load
from runway_synth.formats.pictures import Picture
from runway_synth.formats.registry import READERS, look_up
from runway_synth.formats.sidecar import apply_sidecars, condition
from runway_synth.outcomes import Outcome
from runway_synth.recipe import check_config_name, check_split_name
from runway_synth.runner import BuildReport, run
from runway_synth.schema import PICTURE_COLUMNS, Encoding, Row, Sample
from runway_synth.seeding import digest
from runway_synth.store.folder import DatasetFolder
from runway_synth.store.manifest import PICTURE, Origin, Split
from runway_synth.store.shards import StoredRows
from runway_synth.tables import read_bytes
from runway_synth.workers import mapped

SHARD_ROWS = 500
_LABEL_FOLDERS = ("annotations", "labels")


@dataclass(frozen=True)
class _Checked:
    entry: Entry
    labels: Path  # Its row without the image, kept on disk until every entry has passed.
    id: str
    group: str
    checksum: str  # Of the image.
    fingerprint: str  # Of the labels.


@dataclass(frozen=True)
class _Import:
    """The runner's work for one split."""

    format: str
    split: str
    checked: Sequence[_Checked]
    origin: Origin
    base: Split | None

    @property
    def rows(self) -> int:
        return len(self.checked)

    def finish(self, prepared: Iterable[Row]) -> Iterator[Outcome[Row]]:
        return map(Outcome, prepared)

    def prepare(self, index: int) -> Row:
        row, entry = self.checked[index], self.checked[index].entry
        picture = Picture(read_bytes(entry.image), entry.image).encoded(entry.band_px)
        stage = {
            "name": "import",
            "format": self.format,
            "file": entry.image.name,
            "sha256": row.checksum,
            "split": entry.split,
        }
        provenance = {"parent": None, "stages": [stage | entry.notes]}
        rest = Sample(row.id, row.group, picture, provenance=provenance).to_row(Encoding())
        labels: Row = pickle.loads(row.labels.read_bytes())
        return labels | {name: rest[name] for name in ("id", "group", "image", "provenance")}


def _check(task: tuple[Entry, Path]) -> tuple[str, str] | str:
    """Save an entry's labels; return the checksums of its image and labels, or what is wrong."""
    entry, saved = task
    trial = Source(Path(), Path(), Path())
    with trial.reading(entry.place):
        data = read_bytes(entry.image)
        picture = Picture(data, entry.image)
        picture.check()
        sample = load(entry, picture)
        row = sample.to_row(Encoding())
    if trial.faults:
        return trial.faults[0]
    saved.write_bytes(pickle.dumps(row))
    # Pixels stand for the masks, whose compressed bytes vary with the version of zlib.
    planes = [
        hashlib.sha256(plane.tobytes()).hexdigest()
        for plane in (sample.mask, sample.marking_mask)
        if plane is not None
    ]
    labels, notes = row | dict.fromkeys(PICTURE_COLUMNS), json.dumps(entry.notes, default=str)
    return hashlib.sha256(data).hexdigest(), digest(labels, planes, entry.band_px, notes)


def _open_source(
    name: str, path: str | Path, root: str | Path | None, scratch: Path, options: Row
) -> Source:
    given = Path(path).expanduser()
    if not given.exists():
        if name != "lard" or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", str(path)):
            raise RunwaySynthError(f"{path} doesn't exist")
        return Source(
            scratch / "absent", scratch, scratch, options=options | {"repo_id": str(path)}
        )
    given = given.resolve()
    folder = given if given.is_dir() else given.parent
    folder = (
        Path(root).resolve()
        if root
        else folder.parent
        if folder.name.lower() in _LABEL_FOLDERS
        else folder
    )
    source = Source(given, folder, scratch, options=options)
    source.contained(given)
    return source


def _one_per_image(entries: list[Entry]) -> list[Entry]:
    """Two listings of one image are one row with the objects of both."""
    merged: dict[Path, Entry] = {}
    for entry in entries:
        first = merged.setdefault(entry.image, entry)
        if first is not entry and entry.shapes:
            known = {repr(shape) for shape in first.shapes or ()}
            first.shapes = [
                *(first.shapes or ()),
                *(s for s in entry.shapes if repr(s) not in known),
            ]
    return list(merged.values())


def _checked(source: Source, entries: list[Entry], workers: int | None) -> list[_Checked]:
    folder = Path(tempfile.mkdtemp(dir=source.scratch))
    tasks = [(entry, folder / str(number)) for number, entry in enumerate(entries)]
    with mapped(_check, tasks, workers if len(entries) > 300 else 1) as results:
        outcomes = list(tqdm(results, "check", len(entries), unit="image", leave=False))
    source.faults += [outcome for outcome in outcomes if isinstance(outcome, str)]
    rows, taken = [], Counter[str]()
    for (entry, labels), outcome in zip(tasks, outcomes, strict=True):
        if not isinstance(outcome, str):
            base = source.scratch if entry.image.is_relative_to(source.scratch) else source.root
            relative = entry.image.relative_to(base).with_suffix("").as_posix()
            name = entry.name or relative
            taken[name] += 1
            row_id = name if taken[name] == 1 else f"{name}~{taken[name]}"
            rows.append(
                _Checked(
                    entry,
                    labels,
                    row_id,
                    entry.group or default_group(relative, outcome[0]),
                    *outcome,
                )
            )
    groups = merge_twins([row.group for row in rows], [row.checksum for row in rows])
    return [replace(row, group=group) for row, group in zip(rows, groups, strict=True)]


def _assign(
    rows: list[_Checked],
    split: str | Mapping[str, float] | None,
    stored: Mapping[str, Split],
    source: Source,
) -> dict[str, str]:
    homes = {group: name for name, part in stored.items() for group in part.origin.groups}
    groups = [row.group for row in rows]
    if isinstance(split, str):
        return dict.fromkeys(groups, split)
    if split:
        chosen = splits_by_share(
            groups, split, homes, {name: part.rows for name, part in stored.items()}
        )
        for name in split.keys() - chosen.values() - stored.keys():
            source.notices.append(f"split '{name}' got no rows: there are too few groups")
        return chosen
    chosen = splits_by_majority(groups, [row.entry.split or "train" for row in rows], homes)
    if moved := sum(row.entry.split not in (None, chosen[row.group]) for row in rows):
        source.notices.append(
            f"{moved:,} rows changed split, because the source's splits divided their groups"
        )
    return chosen


def _job(
    name: str, split: str, rows: list[_Checked], credits: list[str], base: Split | None
) -> _Import:
    contents = digest([(row.id, row.group, row.checksum, row.fingerprint) for row in rows])
    groups = {row.group for row in rows} | {
        f"photo {row.entry.template}" for row in rows if row.entry.template
    }
    before = base.origin if base else Origin(recipe={"import": []}, generator="import")
    origin = Origin(
        recipe={
            "import": [
                *before.recipe["import"],
                {"format": name, "rows": len(rows), "contents": contents[:16]},
            ]
        },
        generator="import",
        imported=True,
        credits=sorted({*before.credits, *credits}),
        groups=sorted(groups.union(before.groups)),
    )
    return _Import(name, check_split_name(split), rows, origin, base)


def _check_request(split: str | Mapping[str, float] | None, stamps: Row, options: Row) -> None:
    for name, share in ({split: 1} if isinstance(split, str) else split or {}).items():
        check_split_name(name)
        if not (isinstance(share, int | float) and 0 < share < math.inf):
            raise RunwaySynthError(f"split '{name}' needs a share above 0, not '{share}'")
    for column, word in stamps.items():
        if not condition(column, word):
            raise RunwaySynthError(f"'{word}' is not a value of {column}")
    end_s = math.inf if options["end_s"] is None else options["end_s"]
    if not (0 < options["frames_per_s"] < math.inf and 0 <= options["start_s"] < end_s):
        raise RunwaySynthError(
            "the frame rate must be above 0, and the start from 0 to before the end"
        )


def import_dataset(
    format: str,
    source: str | Path,
    out: str | Path,
    *,
    split: str | Mapping[str, float] | None = None,
    name: str = "imported",
    classes: Mapping[str, str] | None = None,
    weather: str | None = None,
    lighting: str | None = None,
    credit: str | None = None,
    root: str | Path | None = None,
    source_config: str | None = None,
    skip_faulty: bool = False,
    start_s: float = 0.0,
    end_s: float | None = None,
    frames_per_s: float = 2.0,
    keep_duplicates: bool = False,
    workers: int | None = None,
    overwrite: bool = False,
) -> BuildReport:
    """Convert a dataset into our schema; see docs/formats.md. Video is appended to what is there.

    `split` is a name for every row, or shares to divide groups by. By default, the source's own.
    """
    reader, format, out = look_up(READERS, format), format.lower(), Path(out).expanduser()
    stamps = {
        column: word for column, word in (("weather", weather), ("lighting", lighting)) if word
    }
    options = {
        "start_s": start_s,
        "end_s": end_s,
        "frames_per_s": frames_per_s,
        "keep_duplicates": keep_duplicates,
        "config": source_config,
    }
    _check_request(split, stamps, options)
    stored = DatasetFolder(out).manifest().configs.get(check_config_name(name), {})
    stored = stored if format == "video" and not overwrite else {}
    if any("import" not in part.origin.recipe for part in stored.values()):
        raise RunwaySynthError(
            f"config '{name}' of {out} wasn't imported; give the clips another --name"
        )
    with tempfile.TemporaryDirectory(prefix="runway-synth-") as scratch:
        opened = _open_source(format, source, root, Path(scratch).resolve(), options)
        opened.classes = classes or {}
        entries = _one_per_image(
            [e for e in reader.read(opened) if e.image != out.resolve() / PICTURE]
        )
        apply_sidecars(opened, entries)
        for entry in entries:
            entry.columns |= {column: condition(column, word) for column, word in stamps.items()}
        rows = _checked(opened, entries, workers)
        if opened.faults and not (skip_faulty and rows):
            raise RunwaySynthError(
                listed(
                    f"{source} has faults, and nothing was imported (--skip-faulty leaves their "
                    "images out):",
                    opened.faults,
                )
            )
        if not rows:
            raise RunwaySynthError(f"{source} holds nothing in the {format} format")
        opened.notices += [f"left out: {fault}" for fault in opened.faults]
        present = {
            id
            for part in stored.values()
            for id in StoredRows(out, part.shards).columns(["id"])["id"].to_pylist()
        }
        if repeats := sum(row.id in present for row in rows):
            opened.notices.append(f"{repeats:,} frames are in the dataset already")
        rows = [row for row in rows if row.id not in present]
        homes = _assign(rows, split, stored, opened)
        for notice in opened.notices:
            warnings.warn(notice, stacklevel=2)
        credits = [text for text in (reader.credit, credit) if text] or [
            f"Imported from {format} files whose licence wasn't stated"
        ]
        order = sorted(
            set(homes.values()), key=lambda split: (split != "train", split != "validation", split)
        )
        jobs = [
            _job(
                format,
                part,
                [row for row in rows if homes[row.group] == part],
                credits,
                stored.get(part),
            )
            for part in order
        ]
        return run(
            jobs, out, name, SHARD_ROWS, workers if len(rows) > 300 else 1, overwrite, shared=False
        )
