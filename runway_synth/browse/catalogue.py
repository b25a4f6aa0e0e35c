"""Finds the rows of one dataset: by filter and order, by name, and beside another row."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.columns import NUMBER_COLUMNS
from runway_synth.labels.features import NUMBER
from runway_synth.store.classes import classes_by_row
from runway_synth.store.manifest import Manifest
from runway_synth.store.review import DECISIONS, Review
from runway_synth.store.shards import StoredRows

FACETS: tuple[str, ...] = (
    "weather",
    "lighting",
    "background",
    "season",
    "surface",
    "surface_state",
)
FACETS += ("occlusion", "view", "origin")
PAGE_ROWS, MOST_BESIDE = 48, 64
UNKNOWN = "unknown"
VERDICTS = ["accept", "reject", "undecided"]
Query = Mapping[str, list[str]]


class GoneError(RunwaySynthError):
    """The page asked for something that a rebuild has replaced."""


class Catalogue:
    """Holds the small columns that filters need; pictures stay on disk.

    The page names a row by a key: its shard's checksum and its place there. So a key means the
    same pixels whatever splits are added, and nothing once they are rebuilt.
    """

    def __init__(self, folder: Path, review: Review) -> None:
        self.name, self._review = folder.resolve().name, review
        self.manifest = Manifest.of(folder)
        splits = list(self.manifest.splits())
        shards = [shard for _, _, split in splits for shard in split.shards]
        self.rows = StoredRows(folder, shards)
        self._keys = [f"{shard.sha256[:16]}-{n}" for shard in shards for n in range(shard.rows)]
        self._numbers_of_keys = {key: number for number, key in enumerate(self._keys)}
        own = {n for *_, s in splits for n, kind in s.origin.columns.items() if kind == NUMBER}
        numbers = [*NUMBER_COLUMNS, *sorted(own)]
        table = self.rows.columns(["id", "group", "scene", "caption", *FACETS, *numbers])
        self._texts = table.select(["id", "caption"])
        self._owners = np.repeat(np.arange(len(splits)), [split.rows for *_, split in splits])
        self._configs = [config for config, *_ in splits]
        self._numbers = {
            name: table[name].to_numpy()
            for name in numbers
            if name in table.column_names and table[name].null_count < len(table)
        }
        # Frames of an imported video have no scene, but their clip is a group.
        clips = pc.if_else(table["time_s"].is_valid(), table["group"], None)
        families = pc.coalesce(table["scene"].cast(pa.string()), clips).combine_chunks()
        self._families = pc.dictionary_encode(families).indices.fill_null(-1).to_numpy()

        self._facets: dict[str, dict[str, Array]] = {}
        for place, facet in enumerate(("config", "split")):
            names = np.array([entry[place] for entry in splits])
            self._facets[facet] = {n: (names == n)[self._owners] for n in names.tolist()}
        for facet in (facet for facet in FACETS if facet in table.column_names):
            column = table[facet].fill_null(UNKNOWN)
            if (values := sorted(pc.unique(column).to_pylist())) != [UNKNOWN]:
                self._facets[facet] = {v: pc.equal(column, v).to_numpy() for v in values}
        if classes := classes_by_row(folder, shards):
            self._facets["class"] = classes
        self.read_verdicts()

    def read_verdicts(self) -> None:
        decisions = self._review.decisions(self.rows)
        self._verdicts = np.array([DECISIONS.index(found) for found in decisions])

    def number_of(self, key: str) -> int:
        if key not in self._numbers_of_keys:
            raise GoneError("That row has been rebuilt or removed since this page showed it")
        return self._numbers_of_keys[key]

    def entry(self, number: int) -> Row:
        text, config = (
            self._texts.slice(number, 1).to_pylist()[0],
            self._configs[self._owners[number]],
        )
        review = VERDICTS[self._verdicts[number]]
        return text | {
            "key": self._keys[number],
            "name": f"{config}/{text['id']}",
            "review": review,
        }

    def named(self, name: str) -> int:
        """By CONFIG/ID, which is what links hold."""
        config, _, row_id = name.partition("/")
        matches = pc.equal(self._texts["id"], row_id).to_numpy()
        found = np.flatnonzero(matches & self._facets["config"].get(config, False))
        if not len(found):
            raise GoneError(f"There is no row {name}")
        return int(found[0])

    def decide(self, number: int, verdict: str) -> None:
        code = VERDICTS.index(verdict)
        self._review.decide(self.rows[number], DECISIONS[code])
        self._verdicts[number] = code

    def _all_facets(self) -> dict[str, dict[str, Array]]:
        review = {verdict: self._verdicts == code for code, verdict in enumerate(VERDICTS)}
        return {"review": review} | self._facets

    def _passing(self, query: Query) -> dict[str, Array]:
        """For each filter, the rows that it lets through."""
        nothing = np.zeros(len(self.rows), bool)
        passing = {"": ~nothing} | {
            facet: np.any([values.get(value, nothing) for value in query[facet]], 0)
            for facet, values in self._all_facets().items()
            if facet in query
        }
        for name, values in self._numbers.items():
            for key, holds in ((f"from.{name}", np.greater_equal), (f"to.{name}", np.less_equal)):
                if key in query:
                    passing[key] = holds(values, float(query[key][0]))
        if text := query.get("id", [""])[0].strip():
            passing["id"] = pc.match_substring(self._texts["id"], text, ignore_case=True).to_numpy()
        return passing

    def _in_order(self, query: Query, passing: dict[str, Array]) -> tuple[Array, Array]:
        """Every row in the order asked for, with unknown values last; and which of them match."""
        sort, order = query.get("sort", [""])[0], np.arange(len(self.rows))
        if (values := self._numbers.get(sort.removeprefix("-"))) is not None:
            order = np.argsort(-values if sort.startswith("-") else values, kind="stable")
        return order, np.all(list(passing.values()), 0)[order]

    def search(self, query: Query) -> Row:
        """Values of one facet are alternatives, so its counts ignore its own filter."""
        passing, counts = self._passing(query), {}
        order, matches = self._in_order(query, passing)
        for facet, values in self._all_facets().items():
            others = np.all([rows for name, rows in passing.items() if name != facet], 0)
            counts[facet] = {v: int(np.count_nonzero(rows & others)) for v, rows in values.items()}
        pages = max(1, -(-int(matches.sum()) // PAGE_ROWS))
        page = min(max(int(query.get("page", ["1"])[0]), 1), pages)
        return {
            "name": self.name,
            "total": len(self.rows),
            "matches": int(matches.sum()),
            "page": page,
            "pages": pages,
            "counts": counts,
            "numbers": {n: [np.nanmin(v), np.nanmax(v)] for n, v in self._numbers.items()},
            "rows": [self.entry(n) for n in order[matches][(page - 1) * PAGE_ROWS :][:PAGE_ROWS]],
        }

    def following(self, number: int | None, way: str, query: Query) -> Row | None:
        """The `next` or `previous` match, or the next `undecided` one, going round if need be."""
        order, matches = self._in_order(query, self._passing(query))
        here = -1 if number is None else int(np.flatnonzero(order == number)[0])
        wanted = matches & (
            self._verdicts[order] == VERDICTS.index("undecided") if way == "undecided" else True
        )
        places = np.flatnonzero(wanted)
        before, after = places[places < here], places[places > here]
        places = {"previous": before[::-1], "next": after, "undecided": np.r_[after, before]}[way]
        if not len(places):
            return None
        return self.entry(order[places[0]]) | {
            "page": int(matches[: places[0]].sum()) // PAGE_ROWS + 1
        }

    def relatives(self, number: int) -> Row:
        """The rows of its scene at its moment, such as a rig's; and its own landing, as a film."""
        same = (self._families == self._families[number]) & (self._owners == self._owners[number])
        family = np.flatnonzero(same) if self._families[number] >= 0 else np.array([number])
        times_s = np.nan_to_num(self._numbers.get("time_s", np.zeros(len(self.rows))))
        moments: dict[float, list[int]] = {}
        for member in family[times_s[family].argsort(kind="stable")].tolist():
            moments.setdefault(float(times_s[member]), []).append(member)
        beside = moments[times_s[number]]
        rank = beside.index(number)
        return {
            "beside": [self.entry(member) for member in beside[:MOST_BESIDE]],
            "film": [
                {"key": self._keys[m[rank]], "time_s": t}
                for t, m in moments.items()
                if rank < len(m)
            ],
        }
