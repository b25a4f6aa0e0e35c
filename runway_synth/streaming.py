"""Rows made as they are read, as a `datasets.IterableDataset`."""

import math
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import pyarrow as pa
from datasets import DatasetInfo, IterableDataset, NamedSplit
from datasets.iterable_dataset import _BaseExamplesIterable

from runway_synth.api import Size
from runway_synth.jobs import Job, job_for
from runway_synth.recipe import MAX_ROWS
from runway_synth.recipe_files import RecipeLike, load_recipe
from runway_synth.schema import Encoding, Row
from runway_synth.stages.custom import Stage
from runway_synth.store.columns import arrow_schema, features
from runway_synth.workers import launcher_rank

# `datasets` shares a stream out by shards only if their count divides by the number of ranks.
NOMINAL_SHARDS = 2**8 * 3**2 * 5 * 7
ENDLESS_EPOCH_ROWS = 10**9


_opencv_threads: list[int] = []


def _stop_opencv_threads() -> None:
    _opencv_threads.append(cv2.getNumThreads())
    cv2.setNumThreads(1)


# A forked DataLoader worker would wait for ever on OpenCV threads that only its parent has.
if sys.platform != "win32":
    os.register_at_fork(
        before=_stop_opencv_threads,
        after_in_parent=lambda: cv2.setNumThreads(_opencv_threads.pop()),
    )


def _loader_worker() -> tuple[int, int] | None:
    """This process's number among a DataLoader's workers, and how many there are."""
    worker = sys.modules["torch"].utils.data.get_worker_info() if "torch" in sys.modules else None
    return worker and (worker.id, worker.num_workers)


@dataclass
class LiveRows(_BaseExamplesIterable):
    """Every `step`th row from `first`. The public generator API can't be endless and sharded."""

    job: Job
    rows: int | None
    fresh_epochs: bool = False
    split_ranks: bool = True
    first: int = 0
    step: int = 1
    shift: int = 0

    def __post_init__(self) -> None:
        self._state_dict: dict[str, Any] | None = None

    def _init_state_dict(self) -> dict[str, Any]:
        self._state_dict = {"rows_done": 0, "type": type(self).__name__}
        return self._state_dict

    def _indices(self) -> range:
        worker_id, workers = _loader_worker() or (0, 1)
        epoch_rows = self.rows or ENDLESS_EPOCH_ROWS
        # `datasets` shifts by the epoch, and then by the worker's number.
        start = (self.shift - worker_id) * epoch_rows * self.fresh_epochs
        indices = range(start, start + epoch_rows)
        if self.split_ranks and self.step == workers:  # Else the caller has shared it out already.
            rank, ranks = launcher_rank()
            indices = indices[rank::ranks]
        return indices[self.first :: self.step]

    def _tables(self) -> Iterator[tuple[int, pa.Table]]:
        if _loader_worker():
            cv2.setNumThreads(1)
        state = self._state_dict or {"rows_done": 0}
        indices = self._indices()[state["rows_done"] :]
        outcomes = self.job.finish(map(self.job.prepare, indices))
        for index, (row, _) in zip(indices, outcomes, strict=True):
            state["rows_done"] += 1
            if row is not None:
                yield index, pa.Table.from_pylist([row], arrow_schema())

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        return ((index, table.to_pylist()[0]) for index, table in self._tables())

    @property
    def iter_arrow(self) -> Any:
        return self._tables

    @property
    def num_shards(self) -> int:
        return math.lcm(NOMINAL_SHARDS, launcher_rank()[1])

    @property
    def sleep_on_threads_shutdown(self) -> bool:
        return False

    def shard_data_sources(self, num_shards: int, index: int, contiguous: bool = True) -> Self:
        return replace(self, first=self.first + index * self.step, step=self.step * num_shards)

    def shuffle_data_sources(self, generator: Any) -> Self:
        return replace(self)

    def reshard_data_sources(self) -> Self:
        return replace(self)

    def shift_rngs(self, value: int) -> Self:
        return replace(self, shift=self.shift + int(value))


def stream(
    recipe: RecipeLike = "approach",
    split: str = "train",
    *,
    n: int | None = None,
    seed: int | None = None,
    size: Size | None = None,
    overrides: Mapping[str, Any] | None = None,
    fresh_epochs: bool = False,
    raw: bool = False,
    split_ranks: bool = True,
    stages: Sequence[Stage] = (),
) -> IterableDataset:
    """The rows that `build` would write, endlessly or the first `n`, made as they are read.

    DataLoader workers and distributed ranks each get their own rows. With `fresh_epochs`,
    `set_epoch` moves on to rows not seen before. `raw` skips JPEG and PNG compression.
    """
    job = job_for(
        load_recipe(
            recipe, overrides, seed=seed, size=size, splits={split: MAX_ROWS if n is None else n}
        ),
        split,
        stages,
    )
    if raw:
        job = replace(job, encoding=Encoding("raw"))
    if job.rows < (n or MAX_ROWS):  # A stored source has run out.
        n = job.rows
    rows = LiveRows(job, n, fresh_epochs, split_ranks)
    return IterableDataset(rows, info=DatasetInfo(features=features()), split=NamedSplit(split))
