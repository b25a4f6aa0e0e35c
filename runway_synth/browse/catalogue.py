"""Answers the page's questions about one dataset: what matches, how many, and one row's details."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import CATEGORIES
from runway_synth.labels.columns import PICTURE_COLUMNS
from runway_synth.store.manifest import Manifest
from runway_synth.store.review import DECISIONS, Review
from runway_synth.store.shards import StoredRows

FACETS = (
    "weather",
    "lighting",
    "background",
    "season",
    "surface_state",
    "occlusion",
    "view",
    "origin",
)
PAGE_ROWS = 48
UNKNOWN = "unknown"
VERDICTS = ["accept", "reject", "undecided"]


class Catalogue:
    """Holds the few small columns that filters need; pictures stay on disk."""

    def __init__(self, folder: Path, review: Review) -> None:
        manifest = Manifest.of(folder)
        splits = list(manifest.splits())
        self.name = folder.resolve().name
        self.rows = StoredRows(folder, [shard for _, _, split in splits for shard in split.shards])
        table = self.rows.columns(["id", "caption", *FACETS])
        self._texts = table.select(["id", "caption"])
        owners = np.repeat(np.arange(len(splits)), [split.rows for _, _, split in splits])
        self._facets: dict[str, tuple[list[str], Array]] = {}
        for place, facet in enumerate(("config", "split")):
            values, codes = np.unique([entry[place] for entry in splits], return_inverse=True)
            self._facets[facet] = values.tolist(), codes[owners]
        self._review = review
        self._verdicts = np.array([DECISIONS.index(found) for found in review.decisions(self.rows)])
        self._facets["review"] = VERDICTS, self._verdicts
        for facet in FACETS:
            coded = pc.dictionary_encode(table[facet].fill_null(UNKNOWN).combine_chunks())
            self._facets[facet] = coded.dictionary.to_pylist(), coded.indices.to_numpy()

    def decide(self, number: int, verdict: str) -> None:
        code = VERDICTS.index(verdict)
        self._review.decide(self.rows[number], DECISIONS[code])
        self._verdicts[number] = code

    def _passing(self, chosen: Mapping[str, list[str]]) -> dict[str, Array]:
        return {
            facet: np.isin(values, chosen[facet])[codes]
            for facet, (values, codes) in self._facets.items()
            if facet in chosen
        }

    def first_undecided(self, chosen: Mapping[str, list[str]]) -> dict[str, int]:
        """Its page and its place there, among the rows that match."""
        matches = np.all([np.ones(len(self.rows), bool), *self._passing(chosen).values()], axis=0)
        places = np.flatnonzero(self._verdicts[matches] == VERDICTS.index("undecided")).tolist()
        return (
            {"page": places[0] // PAGE_ROWS + 1, "place": places[0] % PAGE_ROWS} if places else {}
        )

    def search(self, chosen: Mapping[str, list[str]], page: int) -> dict[str, Any]:
        """Values of one facet are alternatives, so its counts ignore its own filter."""
        passing = self._passing(chosen)
        everything = np.ones(len(self.rows), bool)
        counts = {}
        for facet, (values, codes) in self._facets.items():
            others = np.all(
                [everything, *(rows for name, rows in passing.items() if name != facet)], axis=0
            )
            tallies = np.bincount(codes[others], minlength=len(values)).tolist()
            if values != [UNKNOWN]:
                counts[facet] = dict(sorted(zip(values, tallies, strict=True)))
        matches = np.flatnonzero(np.all([everything, *passing.values()], axis=0))
        pages = max(1, -(-len(matches) // PAGE_ROWS))
        page = min(max(page, 1), pages)
        shown = matches[(page - 1) * PAGE_ROWS : page * PAGE_ROWS]
        texts = self._texts.take(shown).to_pylist()
        rows = [
            {"number": number, "review": VERDICTS[self._verdicts[number]], **text}
            for number, text in zip(shown.tolist(), texts, strict=True)
        ]
        return {
            "name": self.name,
            "matches": len(matches),
            "page": page,
            "pages": pages,
            "counts": counts,
            "rows": rows,
        }

    def details(self, number: int) -> dict[str, Any]:
        row = self.rows[number]
        details = {name: value for name, value in row.items() if name not in PICTURE_COLUMNS}
        if objects := row["objects"]:
            details["objects"] = [
                {"category": CATEGORIES[category], "kind": kind, "bbox": bbox, "area": area}
                for category, kind, bbox, area in zip(
                    *(objects[key] for key in ("category", "kind", "bbox", "area")), strict=True
                )
            ]
        return details | {
            "provenance": json.loads(row["provenance"]),
            "has_depth": bool(row["depth"]),
        }
