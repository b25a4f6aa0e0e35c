"""Parquet shards, laid out for the Hub viewer."""

import bisect
import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from runway_synth.core.files import checksum, replacing
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.columns import FORMAT_VERSION, PICTURE_COLUMNS, from_row, upgraded
from runway_synth.labels.drawing import contact_sheet
from runway_synth.labels.encoding import Encoding
from runway_synth.labels.features import Feature
from runway_synth.store.manifest import COUNTED, DEPTH, Shard
from runway_synth.store.schema import arrow_schema

# The viewer, streams and `browse` read whole row groups, so they stay small at any image size.
GROUP_ROWS, GROUP_BYTES = 50, 8 << 20


def _table(rows: list[Row], schema: pa.Schema) -> pa.Table:
    try:
        return pa.Table.from_pylist(rows, schema)
    except (OverflowError, UnicodeEncodeError, pa.ArrowInvalid) as error:
        raise RunwaySynthError(
            f"a row from {rows[0]['id']} to {rows[-1]['id']} has a value that its column can't "
            f"hold: {error}"
        ) from None


def tables(rows: Iterable[Row], schema: pa.Schema) -> Iterator[pa.Table]:
    batch, size_bytes = [], 0
    for row in rows:
        batch.append(row)
        size_bytes += sum(len(row[name]["bytes"]) for name in PICTURE_COLUMNS if row[name])
        if len(batch) == GROUP_ROWS or size_bytes >= GROUP_BYTES:
            yield _table(batch, schema)
            batch, size_bytes = [], 0
    if batch:
        yield _table(batch, schema)


def write_shard(
    rows: Iterable[Row], file: Path, final_path: str, own: Mapping[str, Feature] | None = None
) -> Shard:
    schema = arrow_schema(own or {})
    counts: dict[str, Counter[str]] = {column: Counter() for column in COUNTED}
    total = with_depth = 0
    with (
        replacing(file) as sink,
        pq.ParquetWriter(sink, schema, use_dictionary=False, write_page_index=True) as writer,
    ):
        for table in tables(rows, schema):
            writer.write_table(table)
            total += len(table)
            with_depth += len(table) - table["depth"].null_count
            for column, counter in counts.items():
                counter.update(table[column].drop_null().to_pylist())
    tallies = {column: dict(sorted(counter.items())) for column, counter in counts.items()}
    tallies |= {DEPTH: {"stored": with_depth}} if with_depth else {}
    return Shard(
        path=final_path,
        rows=total,
        size_bytes=file.stat().st_size,
        sha256=checksum(file),
        counts=tallies,
        format_version=FORMAT_VERSION,
    )


def open_shard(path: Path) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(path)
    except (OSError, pa.ArrowException) as error:
        raise RunwaySynthError(
            f"{path} can't be read; run `runway-synth verify` ({error})"
        ) from None


def read_rows(path: Path, without: Collection[str] = ()) -> Iterator[Row]:
    with open_shard(path) as file:
        names = [name for name in file.schema_arrow.names if name not in without]
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, names, use_threads=False)
            yield from map(upgraded, table.to_pylist())


@lru_cache(maxsize=6)
def _row_group(path: Path, sha256: str, group: int) -> pa.Table:
    with open_shard(path) as file:
        return file.read_row_group(group, use_threads=False)


@lru_cache(maxsize=4096)
def _group_starts(path: Path, sha256: str) -> list[int]:
    with open_shard(path) as file:
        return [
            0,
            *itertools.accumulate(
                file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)
            ),
        ]


class StoredRows:
    """Rows of some shards by number, with their pictures still encoded."""

    def __init__(self, folder: Path, shards: Sequence[Shard]) -> None:
        self._files = [(folder.resolve() / shard.path, shard.sha256) for shard in shards]
        self._starts = [0, *itertools.accumulate(shard.rows for shard in shards)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: int) -> Row:
        if not 0 <= index < len(self):
            raise IndexError(index)
        shard = bisect.bisect(self._starts, index) - 1
        index -= self._starts[shard]
        starts = _group_starts(*self._files[shard])
        group = bisect.bisect(starts, index) - 1
        table = _row_group(*self._files[shard], group)
        return upgraded(table.slice(index - starts[group], 1).to_pylist()[0])

    def columns(self, names: list[str]) -> pa.Table:
        tables = [open_shard(path).read(names) for path, _ in self._files]
        return pa.concat_tables(tables, promote_options="default")


def card_picture(rows: StoredRows) -> bytes:
    picks = range(0, len(rows), max(1, len(rows) // 9))[:9]
    return Encoding().image(
        contact_sheet((from_row(rows[n]) for n in picks), columns=3, tile_px=420)
    )
