"""review.jsonl: what people made of a dataset's rows, one line for each key pressed."""

import hashlib
import json
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from runway_synth.core.types import Row
from runway_synth.store.shards import StoredRows

REVIEW = "review.jsonl"
DECISIONS = ("accept", "reject", None)
RATINGS = range(1, 6)


def picture_key(data: bytes) -> str:
    """Verdicts hang on the pixels, so a row that is rebuilt otherwise doesn't inherit them."""
    return hashlib.sha256(data).hexdigest()[:20]


class Review:
    def __init__(self, folder: Path) -> None:
        self._path = folder / REVIEW
        self._decisions: dict[str, dict[str, str | None]] = defaultdict(dict)
        self.ratings: dict[str, Row] = {}  # By picture key.
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError):  # A crash can cut the last line short.
                self._apply(json.loads(line))

    def _apply(self, entry: Row) -> None:
        if "rating" in entry:
            self.ratings[entry["picture"]] = entry
        else:
            self._decisions[entry["id"]][entry["picture"]] = entry["decision"]

    def _record(self, entry: Row) -> None:
        with self._path.open("ab") as file:  # One short write, so appends never interleave.
            file.write(f"\n{json.dumps(entry)}".encode())
            file.flush()
            os.fsync(file.fileno())
        self._apply(entry)

    def decide(self, row: Row, decision: str | None) -> None:
        if decision not in DECISIONS:
            raise ValueError(decision)
        picture = picture_key(row["image"]["bytes"])
        self._record({"id": row["id"], "picture": picture, "decision": decision})

    def rate(self, data: bytes, source: str, rating: int) -> None:
        if rating not in RATINGS:
            raise ValueError(rating)
        self._record({"picture": picture_key(data), "source": source, "rating": int(rating)})

    def decisions(self, rows: StoredRows) -> list[str | None]:
        """For each row. Only the pictures of rows that were decided on are read."""
        return [
            self._decisions[name].get(picture_key(rows[number]["image"]["bytes"]))
            if name in self._decisions
            else None
            for number, name in enumerate(rows.columns(["id"])["id"].to_pylist())
        ]

    def ratings_by_source(self) -> dict[str, list[int]]:
        ratings = defaultdict(list)
        for entry in self.ratings.values():
            ratings[entry["source"]].append(entry["rating"])
        return dict(ratings)
