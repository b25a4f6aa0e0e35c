"""What the server knows of a dataset, kept up with builds and with other reviewers."""

from functools import cached_property
from pathlib import Path

from runway_synth.browse.catalogue import Catalogue
from runway_synth.browse.rating import Trial
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.collection import ImageSet, open_dataset, open_image_set
from runway_synth.store.manifest import MANIFEST
from runway_synth.store.review import Review


class Library:
    def __init__(self, folder: Path, reference: str | None, predictions: str | None) -> None:
        self._folder, self._review = folder, Review(folder)
        self._reference = open_image_set(reference) if reference else None
        self.catalogue, self.version = Catalogue(folder, self._review), self._stamp()
        self._predictions = open_dataset(predictions, None) if predictions else None
        names = (
            self._predictions.rows.columns(["id"])["id"].to_pylist() if self._predictions else []
        )
        self._predicted = {name: number for number, name in enumerate(names)}
        if predictions and self._predicted.keys().isdisjoint(
            self.catalogue.rows.columns(["id"])["id"].to_pylist()
        ):
            raise RunwaySynthError(f"{predictions} has no row of {folder}; run `predict` on it")

    def _stamp(self) -> str:
        status = (self._folder / MANIFEST).stat()
        return f"{status.st_mtime_ns}-{status.st_size}"

    def refresh(self) -> None:
        decided_elsewhere = self._review.catch_up()
        if (version := self._stamp()) != self.version:
            self.catalogue, self.version = Catalogue(self._folder, self._review), version
            vars(self).pop("trial", None)
        elif decided_elsewhere:
            self.catalogue.read_verdicts()

    @cached_property
    def trial(self) -> Trial:
        configs = self.catalogue.manifest.configs
        sources = {name: ImageSet(self._folder, name, splits) for name, splits in configs.items()}
        return Trial(
            sources | ({"(reference)": self._reference} if self._reference else {}), self._review
        )

    @property
    def has_predictions(self) -> bool:
        return bool(self._predicted)

    def predicted_for(self, row: Row) -> Row | None:
        """Only if it was made from this very picture."""
        if not self._predictions or row["id"] not in self._predicted:
            return None
        made = self._predictions.rows[self._predicted[row["id"]]]
        return made if made["image"]["bytes"] == row["image"]["bytes"] else None
