"""rows.csv: the ids, groups and conditions that other formats have no place for."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from runway_synth.formats.entries import Entry, Source, split_spelt
from runway_synth.schema import COUNT_COLUMNS, FLAT_COLUMNS, NUMBER_COLUMNS, TEXT_COLUMNS, Row
from runway_synth.tables import Record, read_table
from runway_synth.vocabulary import BACKGROUNDS, LIGHTINGS, OCCLUSIONS, WEATHERS

SIDECAR = "rows.csv"
SIDECAR_COLUMNS = ("file_name", "id", "group", "split", *FLAT_COLUMNS)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_WORDS = {
    "weather": {name: name for name in WEATHERS}
    | {"sunny": "clear", "sun": "clear", "cloudy": "overcast", "clouds": "overcast", "foggy": "fog"}
    | {"mist": "fog", "rainy": "rain", "snowy": "snow"},
    "lighting": {name: name for name in LIGHTINGS} | {"sunrise": "dawn", "sunset": "dusk"},
    "background": {name: name for name in BACKGROUNDS},
    "occlusion": {name: name for name in OCCLUSIONS},
}


def condition(column: str, word: str | None) -> str | None:
    """Our word for someone else's; None if we have none."""
    return _WORDS[column].get((word or "").strip().lower())


class SpreadsheetWriter(csv.DictWriter):  # type: ignore[type-arg]
    """Keeps text that starts like a formula from being run as one."""

    def writerow(self, row: Any) -> Any:
        return super().writerow(
            {
                name: f"'{cell}"
                if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS)
                else cell
                for name, cell in row.items()
            }
        )


@contextmanager
def table_writer(
    path: Path, columns: Iterable[str], separator: str = ","
) -> Iterator[SpreadsheetWriter]:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = SpreadsheetWriter(file, list(columns), delimiter=separator)
        writer.writeheader()
        yield writer


def text_of(record: Record, column: str) -> str | None:
    """A cell without the quote that guards it from spreadsheets."""
    cell = record.cells.get(column, "").strip()
    if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS):
        return cell[1:]
    return cell or None if column in ("occlusion", "id", "group") else record.text(column)


def _columns(record: Record) -> Row:
    columns: Row = {name: text_of(record, name) for name in TEXT_COLUMNS}
    columns |= {name: condition(name, columns[name]) for name in _WORDS}
    columns |= {name: record.number(name) for name in NUMBER_COLUMNS + COUNT_COLUMNS}
    return {
        name: int(value) if name in COUNT_COLUMNS else value
        for name, value in columns.items()
        if value is not None
    }


def apply_sidecars(source: Source, entries: list[Entry]) -> None:
    """Ours, and the metadata.csv of a Hugging Face image folder."""
    by_image = {entry.image: entry for entry in entries}
    folders = {
        folder
        for entry in entries
        for folder in entry.image.parents
        if folder.is_relative_to(source.root)
    }
    for path in filter(
        None,
        (
            source.find(folder, name)
            for folder in sorted(folders)
            for name in (SIDECAR, "metadata.csv")
        ),
    ):
        for record in read_table(path, {"file_name"}):
            with source.reading(record.place):
                if entry := by_image.get(
                    source.find_image(text_of(record, "file_name") or "", path.parent)
                ):
                    entry.columns |= _columns(record)
                    entry.name = text_of(record, "id") or entry.name
                    entry.group = text_of(record, "group") or entry.group
                    entry.split = split_spelt(record.text("split") or "") or entry.split
