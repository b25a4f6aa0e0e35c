"""Runs a model over rows in batches, checks what it paints, and tries the failures again."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Protocol

from runway_synth.errors import RunwaySynthError
from runway_synth.jit import Array
from runway_synth.outcomes import Kept, Outcome, Tally
from runway_synth.schema import Row, Sample
from runway_synth.seeding import Dice
from runway_synth.stages.label_filter import LabelFilter

# A model that fails this many rows in a row is not going to do better with more hours.
HOPELESS_ROWS = 64


@dataclass(frozen=True)
class Brief:
    """All that a model needs to paint one row. Workers make these, without the model."""

    sample: Sample
    templates: Sequence[Array] = ()  # Pictures that the labels are known to fit.
    inputs: Row = field(default_factory=dict)
    refusal: str | None = None  # Why the row can't be painted at all.

    def noise_seed(self, recipe_seed: int, attempt: int) -> int:
        """Small enough for any reader of JSON to keep exactly."""
        return int(Dice(recipe_seed, self.sample.id, attempt).rng.integers(2**53))


class Painter(Protocol):
    def __call__(self, briefs: Sequence[Brief], attempts: Sequence[int]) -> list[Sample]:
        """Paint briefs of one size. A result depends on its own brief and attempt alone."""


@dataclass
class _Row:
    brief: Brief
    rejections: list[str] = field(default_factory=list)
    outcome: Outcome[Any] | None = None


@dataclass
class Painting:
    painter: Painter
    judge: LabelFilter
    batch_size: int

    def _paint(self, rows: Sequence[_Row]) -> list[Sample]:
        from torch import OutOfMemoryError

        painted: list[Sample] = []
        while rest := rows[len(painted) :][: self.batch_size]:
            batch = list(itertools.takewhile(lambda row: _same_size(row, rest[0]), rest))
            try:
                painted += self.painter(
                    [row.brief for row in batch], [len(row.rejections) for row in batch]
                )
            except OutOfMemoryError:
                if len(batch) == 1:
                    raise RunwaySynthError(
                        "the GPU has too little memory for one image; set compute.offload=true "
                        "or a smaller --size"
                    ) from None
                self.batch_size = len(batch) // 2
        return painted

    def _settle(
        self, rows: list[_Row], painted: list[Sample], finish: Callable[[Sample], Any]
    ) -> list[_Row]:
        """Judge and encode a batch; return the rows to paint again."""
        for row, sample in zip(rows, painted, strict=True):
            sample, reason = self.judge(sample, row.brief.templates)
            row.rejections += [reason] if reason else []
            if not reason or len(row.rejections) > self.judge.settings.retries:
                row.outcome = Outcome(None if reason else finish(sample), tuple(row.rejections))
        return [row for row in rows if row.outcome is None]

    def _outcomes(
        self, briefs: Iterator[Brief], finish: Callable[[Sample], Kept]
    ) -> Iterator[Outcome[Kept]]:
        waiting: deque[_Row] = deque()

        def fetch() -> list[_Row]:
            return [
                _Row(brief, outcome=Outcome(None, (brief.refusal,)) if brief.refusal else None)
                for brief in itertools.islice(briefs, size)
            ]

        size = self.batch_size
        again: list[_Row] = []
        # While the model paints one batch, the next is made and the last is judged.
        with ThreadPoolExecutor(1) as fetcher, ThreadPoolExecutor(1) as judge:
            coming, settling = fetcher.submit(fetch), judge.submit(list[_Row])
            while (fresh := coming.result()) or waiting:
                coming = fetcher.submit(fetch)
                waiting += fresh
                batch = again + [row for row in fresh if row.outcome is None]
                painted = self._paint(batch)
                again = settling.result()
                while waiting and (outcome := waiting[0].outcome):
                    waiting.popleft()
                    yield outcome
                settling = judge.submit(self._settle, batch, painted, finish)

    def __call__(
        self, briefs: Iterable[Brief], finish: Callable[[Sample], Kept]
    ) -> Iterator[Outcome[Kept]]:
        """One outcome for each brief, in order. `finish` is applied to the samples that pass."""
        tally = Tally()
        for outcome in self._outcomes(iter(briefs), finish):
            tally.add(outcome)
            if tally.dropped == HOPELESS_ROWS:
                tally.require_a_pass()
            yield outcome


def _same_size(row: _Row, other: _Row) -> bool:
    return row.brief.sample.size_wh == other.brief.sample.size_wh


def passed(outcomes: Iterable[Outcome[Kept]]) -> Iterator[Kept]:
    """What was kept; an error if that is nothing."""
    tally = Tally()
    yield from tally.keep(outcomes)
    tally.require_a_pass()
