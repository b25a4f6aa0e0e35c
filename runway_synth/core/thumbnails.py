"""Tells from tiny copies of pictures which are the same, and which show the same scene."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from runway_synth.core.types import Array

SIDE_PX = 24
# Correlations of fine detail. Of 600,000 pairs from different real videos, none passed 0.61.
SAME_PICTURE, SAME_SCENE, SIMILAR = 0.85, 0.7, 0.45
# The grey levels by which a resized or recompressed copy differs, over a 4x4 grid.
SAME_COLOURS = 5
# Drawings and test cards have detail in fewer cells than this, and match by chance.
LEAST_BUSY_SHARE = 0.35
_BLANK_RANGE, _BLOCK_ROWS, _MATCHES_KEPT = 10, 512, 3


def thumbnail(image: Array) -> Array:
    return cv2.resize(image, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)


class Match(NamedTuple):
    row: int
    earlier: int
    likeness: float
    colour_difference: float


class Partition:
    """Numbers from 0 that are joined into sets, each led by its lowest."""

    def __init__(self, count: int) -> None:
        self._leaders = list(range(count))

    def leader(self, number: int) -> int:
        leaders = self._leaders
        while leaders[number] != number:
            leaders[number] = leaders[leaders[number]]
            number = leaders[number]
        return number

    def join(self, members: Iterable[int]) -> None:
        leaders = {self.leader(member) for member in members}
        lowest = min(leaders, default=0)
        for leader in leaders:
            self._leaders[leader] = lowest

    def leaders(self) -> list[int]:
        return [self.leader(number) for number in range(len(self._leaders))]


def rows_by(keys: Iterable[Hashable]) -> list[list[int]]:
    """The positions that share each key. A key of None is no key."""
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        if key is not None:
            rows[key].append(row)
    return list(rows.values())


class Thumbnails:
    def __init__(self, thumbnails: Sequence[Array]) -> None:
        pixels = np.reshape(thumbnails, (-1, SIDE_PX, SIDE_PX, 3))
        grey = pixels.mean(3, dtype=np.float32)
        detail = grey - np.reshape([cv2.blur(plane, (3, 3)) for plane in grey], grey.shape)
        detail -= detail.mean(2, keepdims=True)  # Every horizon has the same broad tones.
        self.blank = np.ptp(grey, axis=(1, 2)) < _BLANK_RANGE
        self.busy = (np.abs(detail) > 0.6).mean((1, 2)) > LEAST_BUSY_SHARE
        detail = np.sign(detail) * np.sqrt(np.abs(detail)) * self.busy[:, None, None]
        detail /= np.sqrt(2 * np.square(detail).sum((1, 2), keepdims=True)).clip(min=1e-6)
        # Mirroring a picture keeps the even part and negates the odd, so one product serves both.
        left, right = np.split(detail, 2, axis=2)
        self._even, self._odd = (
            (left + sign * right[..., ::-1]).reshape(-1, SIDE_PX**2 // 2) for sign in (1, -1)
        )
        self._cells = pixels.reshape(-1, 4, SIDE_PX // 4, 4, SIDE_PX // 4, 3).mean((2, 4))
        self._pixels = pixels

    def likeness(self, first: Array, second: Array) -> Array:
        """The correlation of detail for pairs of rows, mirrored or not."""
        even, odd = ((part[first] * part[second]).sum(1) for part in (self._even, self._odd))
        return np.asarray(even + np.abs(odd))

    def tones(self) -> Array:
        """Percentiles of brightness and chroma, which change little as a camera moves."""
        rows = self._pixels.reshape(-1, SIDE_PX**2, 3)
        levels = np.sort(cv2.cvtColor(rows, cv2.COLOR_RGB2YCrCb), axis=1, kind="stable")
        picks = (np.array([5, 15, 30, 50, 70, 85, 95]) * SIDE_PX**2) // 100
        return (levels[:, picks] * (1.0, 3.0, 3.0)).reshape(len(rows), -1)

    def matches(self, groups: Sequence[str] | Sequence[int]) -> Iterator[Match]:
        """For each row, the few earlier ones in other groups that it is most like."""
        numbers = np.unique(groups, return_inverse=True)[1]
        rows = np.flatnonzero(self.busy) if numbers.any() else np.arange(0)
        even, odd, numbers = self._even[rows], self._odd[rows], numbers[rows]
        for start in range(0, len(rows), _BLOCK_ROWS):
            block, before = np.s_[start : start + _BLOCK_ROWS], np.s_[: start + _BLOCK_ROWS]
            scores = even[block] @ even[before].T
            scores += np.abs(odd[block] @ odd[before].T)
            scores[:, start:] = np.tril(scores[:, start:], -1)
            scores[numbers[block, None] == numbers[before]] = 0
            for place in np.flatnonzero(scores.max(1) >= SIMILAR):
                found = np.flatnonzero(scores[place] >= SIMILAR)
                for other in found[np.argsort(-scores[place, found])[:_MATCHES_KEPT]]:
                    row, earlier = int(rows[start + place]), int(rows[other])
                    cells, theirs = self._cells[row], self._cells[earlier]
                    difference = min(np.abs(cells[:, ::way] - theirs).mean() for way in (1, -1))
                    yield Match(row, earlier, float(scores[place, other]), float(difference))


class Copies(NamedTuple):
    """Sets of rows, in several groups, that show one picture."""

    telling: list[list[int]]
    stock: list[list[int]]  # Black frames and title cards, which say nothing about their groups.


def find_copies(
    checksums: Sequence[str],
    groups: Sequence[str] | Sequence[int],
    thumbnails: Thumbnails,
    matches: Iterable[Match],
    leeway: float = 0.0,
    sizes: Mapping[Any, int] | None = None,
) -> Copies:
    """`sizes` has the rows of each group, if not all of them are given."""
    pictures, sizes = Partition(len(groups)), sizes or Counter(groups)
    for rows in rows_by(checksums):
        pictures.join(rows)
    for match in matches:
        same_colours = match.colour_difference <= SAME_COLOURS * (1 + 4 * leeway)
        if match.likeness >= SAME_PICTURE - leeway and same_colours:
            pictures.join(match[:2])
    copies = Copies([], [])
    for rows in rows_by(pictures.leaders()):
        counts = Counter(groups[row] for row in rows)
        if len(counts) > 1:
            blank = thumbnails.blank[rows[0]]
            rare = all(
                2 * count <= sizes[group] and (blank or count <= max(1, sizes[group] / 10))
                for group, count in counts.items()
            )
            (copies.stock if rare and (blank or len(counts) > 2) else copies.telling).append(rows)
    return copies
