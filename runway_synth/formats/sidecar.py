"""rows.csv: the ids, groups and conditions that other formats have no place for."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from runway_synth.core.splits import ROLES
from runway_synth.core.tables import Record
from runway_synth.core.types import Row
from runway_synth.core.vocabulary import (
    BACKGROUNDS,
    CATEGORIES,
    LIGHTINGS,
    OCCLUSIONS,
    SEASONS,
    SURFACE_STATES,
    WEATHERS,
)
from runway_synth.errors import tallied
from runway_synth.formats.entries import GROUP_KEYS, Entry
from runway_synth.formats.source import Source
from runway_synth.labels.columns import COUNT_COLUMNS, FLAT_COLUMNS, NUMBER_COLUMNS, TEXT_COLUMNS

SIDECAR, KINDS_FILE = "rows.csv", "kinds.csv"
SIDECAR_COLUMNS = ("file_name", "id", "group", "split", *FLAT_COLUMNS)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_SYNONYMS = {
    "clear": "sunny sun fair cavok",
    "overcast": "cloudy clouds cloud",
    "fog": "foggy",
    "mist": "misty haze hazy smog",
    "rain": "rainy raining drizzle shower showers thunderstorm storm",
    "snow": "snowy snowing sleet blizzard",
    "day": "daytime daylight noon midday afternoon",
    "dawn": "sunrise",
    "dusk": "sunset twilight evening",
    "night": "nighttime midnight dark",
    "urban": "city town",
    "rural": "farmland countryside",
    "coastal": "coast sea",
    "mountainous": "mountain mountains",
    "forest": "woods",
    "autumn": "fall",
    "wet": "damp",
}
_VALUES = {"weather": WEATHERS, "lighting": LIGHTINGS, "background": BACKGROUNDS}
_VALUES |= {"season": SEASONS, "surface_state": SURFACE_STATES, "occlusion": OCCLUSIONS}
_WORDS = {
    column: {word: ours for ours in values for word in (ours, *_SYNONYMS.get(ours, "").split())}
    for column, values in _VALUES.items()
}


def condition(column: str, word: str | None) -> str | None:
    """Our word for someone else's, such as `Light rain`; None if we have none."""
    plain = re.sub(r"^(light|heavy|dense|moderate)[\s_-]+|[\s_-]", "", (word or "").strip().lower())
    return _WORDS[column].get(plain)


def translate_conditions(source: Source, entries: list[Entry]) -> None:
    """Put conditions into our words, and say so. The source's own stay in the provenance."""
    changes: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        for column in _WORDS:
            if word := entry.columns.get(column):
                ours = entry.columns[column] = condition(column, word)
                if ours != word.lower():
                    entry.notes[column] = word
                    changes[column][f"'{word}' as {ours or 'unknown (null)'}"] += 1
    source.notices += [f"read {column}: {tallied(tally)}" for column, tally in changes.items()]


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
    columns |= {name: record.number(name) for name in NUMBER_COLUMNS + COUNT_COLUMNS}
    return {
        name: int(value) if name in COUNT_COLUMNS else value
        for name, value in columns.items()
        if value is not None
    }


def read_kinds(source: Source) -> None:
    """An export of ours lists the category of each finer class that it wrote."""
    if source.path.exists() and (path := source.find(source.root, KINDS_FILE)):
        for record in source.table(path, {"kind", "category"}):
            with source.reading(record.place):
                category = CATEGORIES.index(record.text("category") or "")
                source.category.kinds[text_of(record, "kind") or ""] = category


def apply_sidecars(source: Source, entries: list[Entry]) -> None:
    """Ours, and the metadata.csv of a Hugging Face image folder."""
    by_image = {entry.image: entry for entry in entries}
    parents = {image.parent for image in by_image}
    folders = {
        f for parent in parents for f in (parent, *parent.parents) if f.is_relative_to(source.root)
    }
    names = (SIDECAR, "metadata.csv") if source.path.exists() else ()
    named = set(source.named)
    for path in filter(
        None, (source.find(folder, name) for folder in sorted(folders) for name in names)
    ):
        for record in source.table(path, {"file_name"}):
            with source.reading(record.place):
                if entry := by_image.get(
                    source.find_image(text_of(record, "file_name") or "", path)
                ):
                    groups = (text_of(record, key) for key in GROUP_KEYS)
                    split = record.text("split") or record.text("subset") or ""
                    entry.columns |= _columns(record)
                    entry.name = text_of(record, "id") or entry.name
                    entry.group = next(filter(None, groups), entry.group)
                    entry.split = split.lower() if split.lower() in ROLES else split or entry.split
    source.named = named
