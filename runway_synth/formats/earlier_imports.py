"""The imported rows that a dataset holds already, which a new import must not clash with."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from runway_synth.core.thumbnails import Thumbnails, find_copies
from runway_synth.core.types import Array
from runway_synth.formats.checking import Checked
from runway_synth.formats.grouping import LEEWAY
from runway_synth.formats.pictures import Picture
from runway_synth.store.manifest import Manifest, Shard
from runway_synth.store.shards import StoredRows


@dataclass(frozen=True)
class EarlierRow:
    config: str
    split: str
    shard: Shard
    number: int  # In its shard.
    id: str
    group: str
    checksum: str  # Of the file that it was imported from.


def earlier_rows(folder: Path, manifest: Manifest) -> Iterator[EarlierRow]:
    for config, name, split in manifest.splits():
        for shard in split.shards if "import" in split.origin.recipe else ():
            table = StoredRows(folder, [shard]).columns(["id", "group", "provenance"])
            for number, row in enumerate(table.to_pylist()):
                checksum = json.loads(row["provenance"])["stages"][0]["sha256"]
                yield EarlierRow(config, name, shard, number, row["id"], row["group"], checksum)


def stored_copies(
    folder: Path, earlier: Sequence[EarlierRow], rows: Sequence[Checked], groups: Sequence[str]
) -> list[tuple[int, EarlierRow]]:
    """Pairs of a new row's number and an earlier row that shows the same picture."""
    if not earlier:
        return []
    known: Mapping[str, Array] = {row.found.checksum: row.found.thumbnail for row in rows}

    def thumbnail(row: EarlierRow) -> Array:
        if row.checksum in known:
            return known[row.checksum]
        return Picture(
            StoredRows(folder, [row.shard])[row.number]["image"]["bytes"], row.id
        ).thumbnail()

    thumbnails = Thumbnails([*(row.found.thumbnail for row in rows), *map(thumbnail, earlier)])
    checksums = [row.found.checksum for row in rows] + [row.checksum for row in earlier]
    names = [f"new {group}" for group in groups] + [f"old {row.group}" for row in earlier]
    copies = find_copies(checksums, names, thumbnails, thumbnails.matches(names), LEEWAY)
    pairs = []
    for members in copies.telling:
        new = {groups[n]: n for n in members if n < len(rows)}
        old = {
            earlier[n - len(rows)].split: earlier[n - len(rows)] for n in members if n >= len(rows)
        }
        pairs += [(number, row) for number in new.values() for row in old.values()]
    return pairs
