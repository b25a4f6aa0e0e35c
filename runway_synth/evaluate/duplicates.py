"""Finds rows that are all but the same picture."""

import numpy as np
from tqdm.auto import tqdm

from runway_synth.core.thumbnails import SAME_PICTURE, Thumbnails
from runway_synth.core.types import Array
from runway_synth.evaluate.embeddings import cached
from runway_synth.formats.collection import ImageSet
from runway_synth.formats.pictures import Picture


def thumbnails_of(samples: ImageSet) -> Array:
    def make() -> Array:
        rows = tqdm(samples, f"thumbnails of {samples.name}", unit="row", leave=False)
        return np.array([Picture(bytes(row.picture), row.id).thumbnail() for row in rows])

    return cached(make, "thumbnails", samples.fingerprint)


def near_duplicates(first: Array, second: Array | None = None) -> list[tuple[int, int]]:
    """Rows of `first`, each with its twin in `second`, or else earlier in `first`."""
    before = [] if second is None else list(second)
    groups = range(len(first)) if second is None else [0] * len(before) + [1] * len(first)
    twins: dict[int, int] = {}
    for match in Thumbnails([*before, *first]).matches(groups):
        if match.likeness >= SAME_PICTURE:
            twins.setdefault(match.row - len(before), match.earlier)
    return list(twins.items())
