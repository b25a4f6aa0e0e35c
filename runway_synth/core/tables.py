"""Reads text, CSV, JSON and YAML files as people, Windows and spreadsheets save them."""

import csv
import json
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

import yaml
from bs4.dammit import UnicodeDammit

from runway_synth.errors import RunwaySynthError

MAX_LABEL_BYTES = 1 << 30
MAX_TITLE_LINES, MAX_TABLE_LINES, MAX_YAML_VALUES = 20, 2_000_000, 2_000_000
# What Python raises when a file holds another shape, type or size of value than its reader expects.
MISREADINGS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    yaml.YAMLError,
)
_EMPTY = {"", "nan", "null", "none", "n/a", "na", "#n/a", "-"}


class MissingColumnError(RunwaySynthError):
    pass


def cause_of(error: Exception) -> str:
    """In one short line."""
    text = f"it has no {error}" if isinstance(error, KeyError) else str(error)
    return " ".join(text.split())[:200]


def read_bytes(path: Path, limit_bytes: int = MAX_LABEL_BYTES) -> bytes:
    if not path.is_file():
        raise RunwaySynthError(f"{path} is not a file")
    if path.stat().st_size > limit_bytes:
        raise RunwaySynthError(f"{path} is larger than the limit of {limit_bytes:,} bytes")
    return path.read_bytes()


def decoded(data: bytes) -> str:
    """A byte-order mark decides the encoding; without one, UTF-8, or else Windows-1252."""
    if not data.strip(b"\xef\xbb\xbf\xff\xfe"):  # The library takes no text for a failure.
        return ""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def path_text(path: str | Path) -> str:
    """A path as text that can be stored, whatever encoding and accents its disk uses."""
    text = Path(path).as_posix()
    return text if text.isascii() else normalize("NFC", decoded(os.fsencode(text)))


def read_text(path: Path, limit_bytes: int = MAX_LABEL_BYTES) -> str:
    return decoded(read_bytes(path, limit_bytes))


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except MISREADINGS as error:
        raise RunwaySynthError(f"{path} is not valid JSON: {error}") from None


def read_yaml_text(path: Path, limit_bytes: int) -> str:
    """With the plain spaces and line ends that YAML wants, whatever an editor put there."""
    return re.sub(r"\r\n?", "\n", read_text(path, limit_bytes)).replace("\xa0", " ").expandtabs(2)


class BoundedLoader(yaml.SafeLoader):
    """Refuses YAML whose aliases, each repeating others, would unfold to fill the memory."""

    def construct_document(self, node: yaml.Node) -> Any:
        @cache
        def size(part: yaml.Node | tuple[yaml.Node, yaml.Node]) -> int:
            inner = part if isinstance(part, tuple) else part.value
            return 1 if isinstance(inner, str) else 1 + sum(map(size, inner))

        if size(node) > MAX_YAML_VALUES:
            raise ValueError(f"its aliases unfold to more than {MAX_YAML_VALUES:,} values")
        return super().construct_document(node)


def json_id(value: Any) -> str:
    """One spelling for 7, "7" and the 7.0 that pandas and NumPy write."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


@dataclass(frozen=True)
class Record:
    """One row of a table. `place` names it in messages."""

    place: str
    cells: dict[str, str]
    commas_are_decimal: bool

    def text(self, column: str) -> str | None:
        cell = self.cells.get(column, "").replace("\0", "").strip()
        return None if cell.lower() in _EMPTY else cell

    def code(self, column: str) -> str | None:
        """An identifier such as an airport's, in one spelling."""
        return normalize("NFKC", self.text(column) or "").upper() or None

    def number(self, column: str) -> float | None:
        if (cell := self.text(column)) is None:
            return None
        plain = re.sub(r"\s", "", normalize("NFKC", cell)).replace("\u2212", "-")
        grouping = "." if self.commas_are_decimal else ","
        if "." in plain and "," in plain:  # Whichever comes first marks thousands.
            plain = plain.replace(min(".,", key=plain.index), "")
        elif re.fullmatch(rf"-?[1-9]\d{{0,2}}[{grouping}]\d{{3}}", plain):
            raise RunwaySynthError(
                f"{self.place}: the '{grouping}' in {column} '{cell}' could mark decimals or "
                "thousands; "
                "save numbers without thousands separators"
            )
        try:
            number = float(plain.replace(",", "."))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise RunwaySynthError(f"{self.place}: {column} '{cell}' is not a number")
        return number

    def flag(self, column: str) -> bool | None:
        if (cell := self.text(column)) is None:
            return None
        word = cell.lower()
        return word in ("true", "yes", "y") or (
            word not in ("false", "no", "n") and bool(self.number(column))
        )


def _repeats_header(cells: list[str], names: list[str]) -> bool:
    return len(cells) == len(names) and all(map(str.__eq__, map(column_name, cells), names))


def read_table(path: Path, required: set[str]) -> Iterator[Record]:
    """The rows under the first line that names all the required columns, in lower case."""
    yield from table_in(read_text(path), path, required)


def table_in(
    text: str, path: Path, required: set[str], meaning: Callable[[str], str] = str
) -> Iterator[Record]:
    """`meaning` gives the required name that a column's own stands for."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_TABLE_LINES:
        raise RunwaySynthError(f"{path} has more than the limit of {MAX_TABLE_LINES:,} lines")
    lines = text.split("\n")
    headers = (
        (
            number,
            separator,
            [
                column_name(cell)
                for cell in next(
                    csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True), []
                )
            ],
        )
        for number, line in enumerate(lines[:MAX_TITLE_LINES])
        for separator in ",;\t|"
    )
    start, separator, names = max(
        headers, key=lambda h: len(required & set(map(meaning, h[2]))), default=(0, ",", [])
    )
    if missing := required - set(map(meaning, names)):
        raise MissingColumnError(f"{path} has no column named {', '.join(sorted(missing))}")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise RunwaySynthError(f"{path} has two columns named {twice[0]}")
    body = lines[start + 1 :]
    # Any number such as 1,5 or 0,250 settles what the commas of this file mean.
    decimal = re.compile(r"(?<![\d,])(\d+,(\d{1,2}|\d{4,})|0,\d+)(?![\d,])")
    quoted = re.compile(f'"-?{decimal.pattern}"')
    commas_are_decimal = any(map((quoted if separator == "," else decimal).search, body))
    reader = csv.reader((f"{line}\n" for line in body), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            place = f"{path}, line {start + 1 + reader.line_num}"
            if any(cell.strip() for cell in cells[len(names) :]):
                raise RunwaySynthError(f"{place} has more cells than the header has columns")
            if any(map(str.strip, cells)) and not _repeats_header(cells, names):
                yield Record(place, dict(zip(names, cells, strict=False)), commas_are_decimal)
    except csv.Error as error:
        raise RunwaySynthError(f"{path}, line {start + 1 + reader.line_num}: {error}") from None
