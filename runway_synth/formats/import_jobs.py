"""Turns checked rows into the runner's work: one job for each split that an import changes."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from runway_synth.core.outcomes import Outcome
from runway_synth.core.random_streams import digest
from runway_synth.core.tables import path_text, read_bytes
from runway_synth.core.types import Row
from runway_synth.formats.checking import Checked
from runway_synth.formats.earlier_imports import EarlierRow
from runway_synth.formats.pictures import Picture
from runway_synth.formats.spool import Spool
from runway_synth.labels.columns import to_row
from runway_synth.labels.encoding import Encoding
from runway_synth.labels.sample import Sample
from runway_synth.store.manifest import Origin, Shard, Split
from runway_synth.store.shards import StoredRows


@dataclass(frozen=True)
class NewRow:
    checked: Checked
    id: str
    group: str


@dataclass(frozen=True)
class Import:
    """What all the splits of one import share."""

    format: str
    out: Path
    spool: Spool
    credits: list[str]
    labels_taxiways: bool


def _picture(files: Sequence[tuple[Path, int] | None], index: int) -> tuple[int, bytes | None]:
    """Workers convert the images that are files. They can't reach the spool."""
    if (file := files[index]) is None:
        return index, None
    return index, Picture(read_bytes(file[0]), file[0]).encoded(file[1])


@dataclass(frozen=True)
class ImportJob:
    shared: Import
    split: str
    new: Sequence[NewRow]
    origin: Origin
    base: Split | None = None
    kept: Sequence[Shard] = ()
    carried: Sequence[EarlierRow] = ()  # What stays of the shards that lose rows.

    @property
    def rows(self) -> int:
        return len(self.carried) + len(self.new)

    @property
    def prepare(self) -> Callable[[int], tuple[int, bytes | None]]:
        entries = (row.checked.entry for row in self.new)
        files = [None if entry.spooled else (entry.image, entry.band_px) for entry in entries]
        return partial(_picture, [None] * len(self.carried) + files)

    def finish(self, prepared: Iterable[tuple[int, bytes | None]]) -> Iterator[Outcome[Row]]:
        for index, picture in prepared:
            if index < len(self.carried):
                old = self.carried[index]
                yield Outcome(StoredRows(self.shared.out, [old.shard])[old.number])
            else:
                yield Outcome(self._row(self.new[index - len(self.carried)], picture))

    def _row(self, row: NewRow, picture: bytes | None) -> Row:
        entry, spool = row.checked.entry, self.shared.spool
        if entry.spooled:
            picture = Picture(spool.read(entry.spooled), entry.image).encoded(entry.band_px)
        labels: Row = pickle.loads(spool.read(row.checked.labels))
        stage = {
            "name": "import",
            "format": self.shared.format,
            "file": path_text(entry.image.name),
            "sha256": row.checked.found.checksum,
            "split": entry.split,
        } | ({"labels_taxiways": self.shared.labels_taxiways} if labels["mask"] else {})
        provenance = {"parent": None, "stages": [stage | entry.notes]}
        rest = to_row(Sample(row.id, row.group, picture or b"", provenance=provenance), Encoding())
        return labels | {name: rest[name] for name in ("id", "group", "image", "provenance")}


def import_job(
    shared: Import,
    split: str,
    new: Sequence[NewRow],
    base: Split | None,
    staying: Sequence[EarlierRow],
) -> ImportJob:
    """A split of the `staying` rows of `base`, if there is one, and then the new rows."""
    by_shard = defaultdict(list)
    for row in staying:
        by_shard[row.shard.path].append(row)
    kept = [s for s in (base.shards if base else ()) if len(by_shard[s.path]) == s.rows]
    carried = [row for rows in by_shard.values() for row in rows if len(rows) < row.shard.rows]
    before = base.origin if base else Origin(recipe={"import": []}, generator="import")
    contents = digest(
        [(r.id, r.group, r.checked.found.checksum, r.checked.found.fingerprint) for r in new],
        *([[row.id for row in carried], len(kept)] if base else []),
    )
    photos = {f"photo {row.checked.entry.template}" for row in new if row.checked.entry.template}
    photos |= {group for group in before.groups if group.startswith("photo ")}
    step = {"format": shared.format, "rows": len(new), "contents": contents[:16]}
    origin = Origin(
        recipe={"import": [*before.recipe["import"], step]},
        generator="import",
        imported=True,
        credits=sorted({*before.credits, *(shared.credits if new else ())}),
        groups=sorted(photos | {row.group for row in new} | {row.group for row in staying}),
    )
    return ImportJob(shared, split, new, origin, base, kept, carried)
