"""Checks a stored dataset: its files, its schema, every row's labels, and its splits."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from runway_synth.core.thumbnails import SIDE_PX, Thumbnails, find_copies, rows_by, thumbnail
from runway_synth.core.types import Array
from runway_synth.core.workers import mapped
from runway_synth.errors import RunwaySynthError, listed
from runway_synth.labels.checks import label_faults
from runway_synth.labels.columns import from_row
from runway_synth.store.card import card_text
from runway_synth.store.manifest import CARD, Manifest, Origin, Shard
from runway_synth.store.schema import arrow_schema
from runway_synth.store.shards import open_shard, read_rows


@dataclass
class _Findings:
    faults: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    checksums: list[str] = field(default_factory=list)
    thumbnails: list[Array | None] = field(default_factory=list)


def _inspect(folder: Path, task: tuple[Shard, Origin]) -> _Findings:
    shard, origin = task
    imported = "import" in origin.recipe
    path, found = folder / shard.path, _Findings()
    if not shard.matches(path):
        state = "fails its checksum" if path.exists() else "is missing"
        return _Findings([f"{shard.path} {state}; the command that built it remakes it"])
    if not open_shard(path).schema_arrow.equals(arrow_schema(origin.columns, shard.format_version)):
        return _Findings([f"{shard.path} doesn't have the columns of the schema"])
    for row in read_rows(path):
        found.ids.append(row["id"])
        found.groups.append(row["group"])
        found.checksums.append(hashlib.sha256(row["image"]["bytes"]).hexdigest())
        found.thumbnails.append(None)
        try:
            sample = from_row(row)
            image = sample.image
            faults = label_faults(sample) if image.ndim == 3 else ["its image doesn't decode"]
            # Rendered rows are compared by their bytes alone: two in fog may well look alike.
            if image.ndim == 3 and row["origin"] != "rendered" and imported:
                found.thumbnails[-1] = thumbnail(image)
        except (OSError, ValueError, TypeError) as error:
            faults = [f"it can't be read ({error})"]
        found.faults += [f"{shard.path}, row {row['id']}: {fault}" for fault in faults]
    if len(found.ids) != shard.rows:
        found.faults.append(f"{shard.path} has {len(found.ids)} rows, not {shard.rows}")
    return found


def _card_faults(folder: Path, manifest: Manifest) -> list[str]:
    card = (folder / CARD).read_text("utf-8", "replace") if (folder / CARD).exists() else ""
    wanted = [
        line.strip()
        for line in card_text(manifest).splitlines()
        if "/part-*" in line or ": contents " in line
    ]
    faults = (
        []
        if all(line in card for line in wanted)
        else [f"{CARD} doesn't list the manifest's shards; build again"]
    )
    shards = manifest.shards()
    for parent in sorted({(folder / path).parent for path in shards}):
        names = (path.relative_to(folder).as_posix() for path in parent.glob("part-*.parquet"))
        faults += [
            f"{name} would be loaded, but isn't in the manifest"
            for name in names
            if name not in shards
        ]
    return faults


def _copy_faults(places: list[tuple[str, _Findings]]) -> list[str]:
    """Pictures that are in two splits, byte for byte or, if imported, resized or recompressed."""
    splits = [split for split, found in places for _ in found.ids]
    ids, groups, checksums, small = (
        [value for _, found in places for value in getattr(found, name)]
        for name in ("ids", "groups", "checksums", "thumbnails")
    )
    twins = {row for rows in rows_by(checksums) if len(rows) > 1 for row in rows}
    rows = [row for row in range(len(ids)) if row in twins or small[row] is not None]
    if len(set(splits)) < 2 or not rows:
        return []
    blank = np.zeros((SIDE_PX, SIDE_PX, 3), np.uint8)
    thumbnails, own = (
        Thumbnails([blank if small[row] is None else small[row] for row in rows]),
        [groups[row] for row in rows],
    )
    copies = find_copies(
        [checksums[row] for row in rows],
        own,
        thumbnails,
        thumbnails.matches(own),
        sizes=Counter(groups),
    )
    firsts = ({splits[rows[n]]: ids[rows[n]] for n in members} for members in copies.telling)
    return [
        "one picture is "
        + " and ".join(f"'{name}' in split '{split}'" for split, name in first.items())
        for first in firsts
        if len(first) > 1
    ]


def verify(folder: str | Path, workers: int | None = None) -> int:
    """Return the number of rows, or raise an error that lists what is wrong.

    Args:
        folder: The dataset's folder.
        workers: Processes to use; by default, one for each core.

    Example:
        rows = runway_synth.verify("my-set")
    """
    folder = Path(folder)
    manifest = Manifest.of(folder)
    places = [
        (config, name, (shard, split.origin))
        for config, name, split in manifest.splits()
        for shard in split.shards
    ]
    faults, rows = (
        _card_faults(folder, manifest),
        sum(shard.rows for shard in manifest.shards().values()),
    )
    homes: dict[str, str] = {}
    ids: set[tuple[str, str]] = set()
    seen: list[tuple[str, _Findings]] = []
    inspect = partial(_inspect, folder)
    with (
        mapped(
            inspect, [task for _, _, task in places], workers, max(1, rows // (10 * len(places)))
        ) as results,
        tqdm(desc="verify", total=rows, unit="row", leave=False) as progress,
    ):
        for (config, split, (shard, _)), found in zip(places, results, strict=True):
            progress.update(shard.rows)
            faults += found.faults
            seen.append((split, found))
            for group in sorted(set(found.groups)):
                if homes.setdefault(group, split) != split:
                    faults.append(
                        f"group '{group}' is in both split '{homes[group]}' and split '{split}'"
                    )
            for name in found.ids:
                if (config, name) in ids:
                    faults.append(f"id '{name}' is used twice in config '{config}'")
                ids.add((config, name))
    if faults := faults + _copy_faults(seen):
        raise RunwaySynthError(listed(f"{folder} is not sound:", faults))
    return rows
