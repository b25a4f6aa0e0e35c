"""Finds rows that are all but the same picture."""

import cv2
import numpy as np
from tqdm.auto import tqdm

from runway_synth.evaluate.distances import unit
from runway_synth.evaluate.embeddings import cached
from runway_synth.formats.collection import Samples
from runway_synth.jit import Array

SIDE_PX, ALIKE, BLOCK_ROWS = 24, 0.97, 512


def _signature(data: bytes) -> Array:
    """A thumbnail's detail. Its broad tones are left out, as all horizons have the same."""
    grey = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_4))
    small = cv2.resize(grey.astype(np.float32), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    detail = small - cv2.blur(small, (3, 3))
    detail -= detail.mean(1, keepdims=True)
    return np.asarray(np.sign(detail) * np.sqrt(np.abs(detail))).ravel()


def signatures(samples: Samples) -> Array:
    def make() -> Array:
        rows = tqdm(samples, f"thumbnails of {samples.name}", unit="row", leave=False)
        return unit(np.array([_signature(bytes(sample.picture)) for sample in rows]))

    return cached(make, "signatures", samples.fingerprint)


def near_duplicates(first: Array, second: Array | None = None) -> list[tuple[int, int]]:
    """Rows of `first`, each with its twin in `second`, or else earlier in `first`."""
    pairs = []
    for start in range(0, len(first), BLOCK_ROWS):
        block = first[start : start + BLOCK_ROWS]
        likeness = (
            np.tril(block @ first[: start + len(block)].T, start - 1)
            if second is None
            else block @ second.T
        )
        pairs += [
            (start + int(n), int(likeness[n].argmax()))
            for n in np.flatnonzero(likeness.max(1) >= ALIKE)
        ]
    return pairs
