"""Runs a model over rows in batches, checks what it paints, and tries the failures again."""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import cast

from runway_synth.core.outcomes import Outcome
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.sample import Sample
from runway_synth.stages.stage import Painter, Rejected, Stage


@dataclass
class _Row:
    given: Outcome[Sample]
    failures: list[str] = field(default_factory=list)
    outcome: Outcome[Sample] | None = None

    @property
    def sample(self) -> Sample:
        return cast(Sample, self.given.kept)


@dataclass
class Batcher:
    stage: Stage
    batch_size: int

    def _paint(self, rows: Sequence[_Row]) -> list[Sample]:
        from torch import OutOfMemoryError

        painter, painted = cast(Painter, self.stage.painter), list[Sample]()
        while rest := rows[len(painted) :][: self.batch_size]:
            batch = next(
                list(alike) for _, alike in itertools.groupby(rest, lambda row: row.sample.size_wh)
            )
            try:
                painted += painter(
                    [row.sample for row in batch], [len(row.failures) for row in batch]
                )
            except OutOfMemoryError:
                if len(batch) == 1:
                    raise RunwaySynthError(
                        "the GPU has too little memory for one image; set compute.offload=true "
                        "or a smaller --size"
                    ) from None
                self.batch_size = len(batch) // 2
        return painted

    def _settle(self, rows: list[_Row], painted: list[Sample]) -> list[_Row]:
        """Judge a batch; return the rows to paint again."""
        for row, sample in zip(rows, painted, strict=True):
            verdict = self.stage.judge(sample) if self.stage.judge else sample
            kept = None if isinstance(verdict, Rejected) else verdict
            row.failures += [verdict.reason] if isinstance(verdict, Rejected) else []
            if kept or len(row.failures) > self.stage.retries:
                row.outcome = Outcome(kept, (*row.given.rejections, *row.failures))
        return [row for row in rows if row.outcome is None]

    def __call__(self, given: Iterator[Outcome[Sample]]) -> Iterator[Outcome[Sample]]:
        """One outcome for each that is given, in order."""
        size, waiting, again = self.batch_size, deque[_Row](), list[_Row]()

        def fetch() -> list[_Row]:
            return [
                _Row(one, outcome=None if one.kept else one)
                for one in itertools.islice(given, size)
            ]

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
                settling = judge.submit(self._settle, batch, painted)
