"""The rows of a stored split as a source, less those that people or a test rule out."""

from collections.abc import Sequence
from dataclasses import dataclass

from runway_synth.core.files import expanded
from runway_synth.core.random_streams import digest
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.columns import from_row
from runway_synth.labels.sample import Sample
from runway_synth.recipe.recipe import SourceSettings
from runway_synth.store.manifest import Manifest, Origin, Split
from runway_synth.store.review import Review
from runway_synth.store.shards import StoredRows


@dataclass(frozen=True)
class StoredSource:
    rows: StoredRows
    chosen: Sequence[int]

    split: str

    @property
    def count(self) -> int:
        return len(self.chosen)

    def __len__(self) -> int:
        return len(self.chosen)

    def __call__(self, index: int) -> Sample:
        """Past its end, it starts again."""
        return from_row(self.rows[self.chosen[index % len(self)]])

    def column(self, name: str) -> list[object]:
        values = self.rows.columns([name]).column(0).to_pylist()
        return [values[number] for number in self.chosen]


def stored_splits(settings: SourceSettings) -> dict[str, Split]:
    return Manifest.of(expanded(str(settings.path))).select(settings.config)


def open_source(settings: SourceSettings, split: str, origin: Origin) -> StoredSource:
    """Also records in `origin` what the new rows inherit."""
    folder, splits = expanded(str(settings.path)), stored_splits(settings)
    if split not in splits:
        raise RunwaySynthError(
            f"{folder} has no split '{split}', only {', '.join(splits)}. Rows stay in their own "
            "split, so that those of a test split are never templates for training data"
        )
    stored = splits[split]
    rows = StoredRows(folder, stored.shards)
    origin.inputs["source.path"] = digest([shard.sha256 for shard in stored.shards])
    origin.imported = stored.origin.imported
    origin.credits, origin.columns = stored.origin.credits, dict(stored.origin.columns)
    origin.groups = sorted({*stored.origin.groups, *rows.columns(["group"])["group"].to_pylist()})
    if not settings.review:
        return StoredSource(rows, range(len(rows)), split)
    allowed = ("accept",) if settings.review == "accepted" else ("accept", None)
    chosen = [n for n, found in enumerate(Review(folder).decisions(rows)) if found in allowed]
    if not chosen:
        raise RunwaySynthError(
            f"no row of split '{split}' is {settings.review}; decide in `runway-synth browse`, "
            "or build other splits with --split"
        )
    origin.inputs["review"] = digest(chosen)
    return StoredSource(rows, chosen, split)
