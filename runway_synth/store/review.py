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
        self._path, self._read_bytes = folder / REVIEW, 0
        self._decisions: dict[str, dict[str, str | None]] = defaultdict(dict)
        self._ratings: dict[str, dict[str, Row]] = defaultdict(dict)  # By rater and picture.
        self.catch_up()

    def catch_up(self) -> bool:
        """Reads what has been added, by this program or another, and says if anything was."""
        size_bytes = self._path.stat().st_size if self._path.exists() else 0
        if size_bytes == self._read_bytes:
            return False
        self._decisions.clear()
        self._ratings.clear()
        for line in self._path.read_bytes().splitlines() if size_bytes else ():
            with suppress(ValueError):  # A crash can cut the last line short.
                self._apply(json.loads(line))
        self._read_bytes = size_bytes
        return True

    def _apply(self, entry: Row) -> None:
        if "rating" not in entry:
            self._decisions[entry["id"]][entry["picture"]] = entry["decision"]
            return
        own = self._ratings[entry.get("rater", "")]
        own.pop(entry["picture"], None)
        if entry["rating"]:
            own[entry["picture"]] = entry

    def _record(self, entry: Row) -> None:
        line = f"\n{json.dumps(entry)}".encode()
        with self._path.open("ab") as file:  # One short write, so appends never interleave.
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._read_bytes += len(line)
        self._apply(entry)

    def decide(self, row: Row, decision: str | None) -> None:
        if decision not in DECISIONS:
            raise ValueError(decision)
        picture = picture_key(row["image"]["bytes"])
        self._record({"id": row["id"], "picture": picture, "decision": decision})

    def rate(self, picture: str, source: str, rating: int | None, rater: str) -> None:
        """None takes a rating back."""
        if rating not in (*RATINGS, None):
            raise ValueError(rating)
        self._record({"picture": picture, "source": source, "rating": rating, "rater": rater})

    def rated_by(self, rater: str) -> dict[str, Row]:
        """By picture key, the latest last."""
        return self._ratings.get(rater, {})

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
        for entry in (entry for own in self._ratings.values() for entry in own.values()):
            ratings[entry["source"]].append(entry["rating"])
        return dict(ratings)
