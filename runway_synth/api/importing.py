"""Brings an outside dataset in. Everything is read and checked before anything is written."""

import math
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from runway_synth.core.files import expanded
from runway_synth.core.splits import Role, role_of
from runway_synth.core.tables import path_text
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError, listed
from runway_synth.formats.accounting import fates_of_files, omissions
from runway_synth.formats.checking import FEWEST_ROWS_FOR_WORKERS, Checked, check_entries
from runway_synth.formats.classes import ClassNames
from runway_synth.formats.declared_splits import declare_splits, one_entry_per_image
from runway_synth.formats.dividing import check_division, splits_as_declared, splits_by_share
from runway_synth.formats.earlier_imports import EarlierRow, earlier_rows, stored_copies
from runway_synth.formats.entries import Entry
from runway_synth.formats.grouping import Grouping, Member, find_groups, groups_by_rule
from runway_synth.formats.import_jobs import Import, ImportJob, NewRow, import_job
from runway_synth.formats.registry import READERS, Reader, look_up
from runway_synth.formats.sidecar import apply_sidecars, condition, read_kinds, translate_conditions
from runway_synth.formats.source import Source
from runway_synth.formats.spool import Spool
from runway_synth.pipeline.runner import BuildReport, run
from runway_synth.recipe.names import check_config_name, check_split_name
from runway_synth.store.folder import DatasetFolder
from runway_synth.store.manifest import PICTURE, Manifest

SHARD_ROWS = 500
_LABEL_FOLDERS = ("annotations", "labels")
_SPLIT_ORDER = (Role.TRAIN, Role.VALIDATION, Role.TEST, Role.OTHER)
Division = str | Mapping[str, float] | None


def _open_source(
    format: str, path: str | Path, root: str | Path | None, spool: Spool, options: Row
) -> Source:
    given = expanded(path).resolve()
    if not given.exists():
        if format != "lard" or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", str(path)):
            raise RunwaySynthError(f"{path} doesn't exist")
        return Source(given, given, spool, options=options | {"repo_id": str(path)})
    folder = given if given.is_dir() else given.parent
    if folder.name.lower() in _LABEL_FOLDERS:
        folder = folder.parent
    source = Source(given, Path(root).resolve() if root else folder, spool, options=options)
    source.contained(given)
    return source


def _read_entries(source: Source, reader: Reader, out: Path, stamps: Row) -> list[Entry]:
    read_kinds(source)
    entries = one_entry_per_image(
        [e for e in reader.read(source) if e.image != out.resolve() / PICTURE]
    )
    declare_splits(source, entries)
    apply_sidecars(source, entries)
    for entry in entries:
        entry.columns, entry.split = entry.columns | stamps, entry.split and str(entry.split)
    translate_conditions(source, entries)
    return entries


def _group(source: Source, rows: Sequence[Checked], rule: str | None) -> Grouping:
    paths = [source.relative(row.entry.image) for row in rows]
    given = groups_by_rule(paths, rule) if rule else [row.entry.group for row in rows]
    members = [
        Member(
            path, row.found.checksum, row.found.thumbnail, group, row.entry.split, row.found.taken_s
        )
        for path, row, group in zip(paths, rows, given, strict=True)
    ]
    return find_groups(members, {source.relative(folder) for folder in source.split_folders})


@dataclass
class _Placement:
    """Decides where new rows go, and which of a config's earlier rows stay."""

    source: Source
    out: Path
    config: str
    manifest: Manifest
    appends: bool
    overwrite: bool

    def _ids(self, rows: Sequence[Checked]) -> list[str]:
        paths = (self.source.relative(row.entry.image).with_suffix("") for row in rows)
        return [row.entry.name or path_text(path) for row, path in zip(rows, paths, strict=True)]

    def _redone(self, rows: Sequence[Checked], own: Sequence[EarlierRow]) -> set[str]:
        """The ids of the earlier rows that came from this source."""
        if self.appends:  # Frames are named after their clip.
            clips = {name.rpartition("-")[0] for name in self._ids(rows)}
            return {row.id for row in own if row.id.rpartition("-")[0] in clips}
        checksums = {row.found.checksum for row in rows}
        return {row.id for row in own if row.checksum in checksums}

    def _divide(
        self,
        rows: Sequence[Checked],
        grouping: Grouping,
        split: Division,
        homes: dict[str, str],
        stored: Counter[str],
    ) -> dict[str, str]:
        groups, notices = grouping.groups, self.source.notices
        if isinstance(split, str):
            return dict.fromkeys(groups, split)
        if not split:
            declared = [row.entry.split for row in rows]
            return splits_as_declared(groups, declared, homes if self.appends else {}, notices)
        chosen = splits_by_share(groups, split, homes, stored)
        if self.appends:  # Later clips may fill them.
            empty = split.keys() - chosen.values() - stored.keys()
            notices += [f"split '{name}' got no rows: there are too few clips" for name in empty]
        else:
            check_division(grouping, chosen, split, notices)
        if held := sum(
            role_of(row.entry.split or "") is Role.TEST and role_of(chosen[group]) is not Role.TEST
            for row, group in zip(rows, groups, strict=True)
        ):
            notices.append(f"{held:,} rows of the source's test split went to other splits")
        return chosen

    def jobs(
        self, shared: Import, rows: list[Checked], grouping: Grouping, split: Division
    ) -> list[ImportJob]:
        stored = self.manifest.configs.get(self.config, {})
        earlier = list(earlier_rows(self.out, self.manifest))
        own = [row for row in earlier if row.config == self.config]
        redone = self._redone(rows, own) if self.overwrite else set()
        earlier = [row for row in earlier if row.config != self.config or row.id not in redone]
        copies = stored_copies(self.out, earlier, rows, grouping.groups)
        homes = {
            grouping.groups[n]: old.split
            for n, old in copies
            if self.appends or old.config != self.config
        }
        homes |= {row.group: row.split for row in own if self.appends}
        staying = [row for row in own if row.id not in redone]
        sizes = Counter(row.split for row in staying if self.appends)
        chosen = self._divide(rows, grouping, split, homes, sizes)
        targets = {chosen[group] for group in grouping.groups}
        replaced = set() if self.appends else targets
        for number, old in copies:
            home = chosen[grouping.groups[number]]
            if home != old.split and not (old.config == self.config and old.split in replaced):
                raise RunwaySynthError(
                    f"{rows[number].entry.image} is the same picture as row '{old.id}' of config "
                    f"'{old.config}', so it would be in both split '{old.split}' and split '{home}'"
                    + ". --overwrite redoes an import with other splits"
                    * (old.config == self.config)
                )
        staying = [row for row in staying if row.split not in replaced]
        new = self._named(rows, grouping.groups, {row.id for row in staying})
        changed = {chosen[row.group] for row in new} | {
            row.split for row in own if row.id in redone
        }
        return [
            import_job(
                shared,
                check_split_name(name),
                [row for row in new if chosen[row.group] == name],
                None if name in replaced else stored.get(name),
                [row for row in staying if row.split == name],
            )
            for name in sorted(changed, key=lambda name: (_SPLIT_ORDER.index(role_of(name)), name))
        ]

    def _named(
        self, rows: Sequence[Checked], groups: Sequence[str], taken: set[str]
    ) -> list[NewRow]:
        """The rows under ids that no other row of the config has, less frames that are there."""
        new, repeats = [], Counter[str]()
        for row, name, group in zip(rows, self._ids(rows), groups, strict=True):
            if self.appends and name in taken:
                continue
            row_id = name
            while row_id in taken:
                repeats[name] += 1
                row_id = f"{name}~{repeats[name] + 1}"
            taken.add(row_id)
            new.append(NewRow(row, row_id, group))
        if len(new) < len(rows):
            self.source.notices.append(
                f"{len(rows) - len(new):,} frames are in the dataset already, and stay as they "
                "are; "
                "--overwrite redoes their clips"
            )
        return new


def _check_request(split: Division, stamps: Row, options: Row) -> None:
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
    split: Division = None,
    group_by: str | None = None,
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
    """Convert a dataset into our schema. Video is appended to what is there.

    The report's `files` says what became of every file.

    Args:
        format: One of those in docs/formats.md.
        source: Its folder, or its label file.
        out: The folder to write.
        split: A name for every row, or shares to divide groups by. By default, the source's own.
        group_by: `folder`, `file`, or a regular expression that finds the group in a file's name.
        name: The config's name.
        classes: Our class for each of the source's, or `ignore`.
        weather: Stated for every row.
        lighting: Stated for every row.
        credit: A line for the card.
        root: The folder that paths in the labels start from.
        source_config: Which config of a source on the Hub.
        skip_faulty: Leave out pictures with faults, and don't refuse the whole source.
        start_s: Where to start in each video.
        end_s: Where to stop.
        frames_per_s: How many frames to take.
        keep_duplicates: Keep frames that look like the one before.
        workers: Processes to use; by default, one for each core.
        overwrite: Replace what is there, if it was made otherwise.

    Example:
        runway_synth.import_dataset("coco", "downloads/runways", "real")
    """
    reader, format, out = look_up(READERS, format), format.lower(), expanded(out)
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
    manifest = DatasetFolder(out).manifest()
    stored = manifest.configs.get(check_config_name(name), {})
    if reader.appends and any("import" not in part.origin.recipe for part in stored.values()):
        raise RunwaySynthError(
            f"config '{name}' of {out} wasn't imported; give the clips another --name"
        )
    with tempfile.TemporaryFile() as file:
        opened = _open_source(format, source, root, Spool(file), options)
        opened.category = ClassNames(classes or {})
        rows = check_entries(opened, _read_entries(opened, reader, out, stamps), workers)
        faults = [*opened.unknown_classes.values(), *opened.faults]
        if faults and not (skip_faulty and rows):
            heading = (
                f"{source} has faults, and nothing was imported (--skip-faulty leaves their "
                "images out):"
            )
            raise RunwaySynthError(listed(heading, faults, 20 + len(opened.unknown_classes)))
        if not rows:
            raise RunwaySynthError(f"{source} holds nothing in the {format} format")
        files = fates_of_files(opened, rows, format)
        opened.notices += [f"left out: {fault}" for fault in faults] + omissions(files)
        credits = [text for text in (reader.credit, credit) if text] or [
            f"Imported from {format} files whose licence wasn't stated"
        ]
        shared = Import(
            format, out, opened.spool, credits, any(row.found.has_taxiway for row in rows)
        )
        placement = _Placement(opened, out, name, manifest, reader.appends, overwrite)
        jobs = placement.jobs(shared, rows, _group(opened, rows, group_by), split)
        for notice in opened.notices:
            warnings.warn(notice, stacklevel=2)
        workers = workers if len(rows) > FEWEST_ROWS_FOR_WORKERS else 1
        return replace(
            run(jobs, out, name, SHARD_ROWS, workers, overwrite, shared=False), files=files
        )
