"""Tells whether numbered pictures are frames of footage, and where one clip ends."""

from collections.abc import Sequence

import numpy as np

from runway_synth.core.thumbnails import Thumbnails
from runway_synth.core.types import Array

# Beside strangers, neighbouring frames of real videos differ a third as much in tone, or less.
FOOTAGE_RATIO, FOOTAGE_LIKENESS, FEWEST_PAIRS = 0.6, 0.35, 4
OTHER_TONES = 10  # In grey levels. Few pairs from different videos are closer.


class Footage:
    def __init__(self, thumbnails: Thumbnails) -> None:
        self._thumbnails, self._tones = thumbnails, thumbnails.tones()

    def tone_distance(self, first: Array | int, second: Array | int) -> Array:
        return np.asarray(np.abs(self._tones[first] - self._tones[second]).mean(-1))

    def ratio_to_strangers(self, pairs: Array, crowd: Sequence[int]) -> float:
        """How much (n, 2) rows differ in tone, beside random pairs of a crowd; 1 if unknown."""
        pairs = pairs[self._thumbnails.busy[pairs].all(1)]
        strangers = np.random.default_rng(0).choice(crowd, (400, 2))
        usual = np.median(self.tone_distance(*strangers.T))
        if len(pairs) < FEWEST_PAIRS or not usual:
            return 1.0
        return float(np.median(self.tone_distance(*pairs.T)) / usual)

    def shown_by(self, pairs: Array, crowd: Sequence[int]) -> bool:
        """Whether pairs of neighbours are, on the whole, more alike than chance would have it."""
        return len(pairs) >= FEWEST_PAIRS and bool(
            np.median(self._thumbnails.likeness(*pairs.T)) >= FOOTAGE_LIKENESS
            or self.ratio_to_strangers(pairs, crowd) < FOOTAGE_RATIO
        )

    def cuts(self, pairs: Array, steps: Array) -> Array:
        """Which consecutive pairs of a run surely belong to two clips. In doubt, they don't."""
        likeness, distance = self._thumbnails.likeness(*pairs.T), self.tone_distance(*pairs.T)

        def around(values: Array, reach: int, missing: float) -> Array:
            padded = np.pad(values, reach, constant_values=missing)
            windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1)
            return np.delete(windows, reach, axis=1)

        # Light changes within a clip too, so other tones alone are too little.
        skips = (steps > 3 * max(np.median(steps), 1)) & (distance > OTHER_TONES)
        jumps = (distance > 2 * OTHER_TONES) & (distance > 15 * around(distance, 2, 0).max(1))
        breaks = around(likeness, 1, 1).min(1) > likeness + 0.45
        return np.asarray((skips | jumps | breaks) & (likeness < FOOTAGE_LIKENESS))
