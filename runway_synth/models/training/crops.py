"""Holds training pictures encoded in memory, and cuts windows from them."""

import warnings
from collections.abc import Collection, Iterable

import cv2
import numpy as np
from tqdm.auto import tqdm

from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.collection import ImageSet
from runway_synth.labels.objects import ObjectLabel
from runway_synth.labels.sample import Sample

MOST_ROWS = 20_000


def rows_to_read(samples: ImageSet, limit: int = MOST_ROWS) -> Iterable[int]:
    if len(samples) > limit >= MOST_ROWS:
        message = f"{samples.name} has {len(samples):,} rows; training on {limit:,}, evenly spaced"
        warnings.warn(message, stacklevel=2)
    return tqdm(samples.spread(limit), f"reading {samples.name}", unit="row", leave=False)


def in_memory(samples: ImageSet, limit: int = MOST_ROWS) -> list[Sample]:
    return [samples.sample(number) for number in rows_to_read(samples, limit)]


def all_rows(samples: ImageSet, without: Collection[str] = ()) -> list[Sample]:
    """Of a test set, which is never thinned."""
    if len(samples) > MOST_ROWS:
        raise RunwaySynthError(
            f"a test set holds at most {MOST_ROWS:,} rows, and {samples.name} has more"
        )
    rows = samples.stored_samples(without)
    return list(tqdm(rows, f"reading {samples.name}", len(samples), unit="row", leave=False))


def labels_of(sample: Sample, classes: Collection[str]) -> list[ObjectLabel]:
    return [label for label in sample.objects or () if label.class_among(classes)]


def window_around(
    bbox: tuple[float, ...] | None, side: float, size_wh: tuple[int, ...], rng: np.random.Generator
) -> tuple[int, int, int]:
    """Left, top and side of a square that holds the box, or lies anywhere without one."""
    side = max(round(side), 1)
    room = np.subtract(size_wh, side)
    if bbox is None:
        corner = rng.uniform(0, 1, 2) * room
    else:
        corner = np.subtract(bbox[:2], rng.uniform(0.05, 0.95, 2) * (side - np.array(bbox[2:])))
    left, top = corner.clip(np.minimum(room, 0), np.maximum(room, 0)).astype(int).tolist()
    return left, top, side


def cut(plane: Array, window: tuple[int, int, int], side_px: int, ids: bool = False) -> Array:
    """A window, resized. Beyond the picture it is black."""
    left, top, side = window
    part = plane[max(top, 0) : top + side, max(left, 0) : left + side]
    before = max(-top, 0), max(-left, 0)
    after = side - before[0] - part.shape[0], side - before[1] - part.shape[1]
    if any(before + after):
        part = cv2.copyMakeBorder(
            part, before[0], after[0], before[1], after[1], cv2.BORDER_CONSTANT
        )
    smooth = cv2.INTER_AREA if side > side_px else cv2.INTER_LINEAR
    return cv2.resize(
        part, (side_px, side_px), interpolation=cv2.INTER_NEAREST_EXACT if ids else smooth
    )


def relit(image: Array, rng: np.random.Generator, amount: float = 1.0) -> Array:
    """Under another exposure, white balance and gamma."""
    gains = np.exp(amount * (rng.uniform(-0.25, 0.25) + rng.uniform(-0.08, 0.08, 3)))
    levels = (np.arange(256)[:, None] / 255) ** np.exp(amount * rng.uniform(-0.3, 0.3)) * gains
    return np.asarray(cv2.LUT(image, (255 * levels).clip(0, 255).astype(np.uint8)[:, None]))


def grid_of(images: Array, columns: int) -> Array:
    return np.vstack(
        [np.hstack(list(images[n : n + columns])) for n in range(0, len(images), columns)]
    )
