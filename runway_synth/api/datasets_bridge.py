"""Pipelines as `datasets` builders and streams.

No other module uses private parts of `datasets`, whose version setup.cfg bounds for that reason.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import pyarrow as pa
from datasets import ArrowBasedBuilder, DatasetInfo, Features, SplitGenerator
from datasets.builder import Key
from datasets.iterable_dataset import _BaseExamplesIterable

from runway_synth.core.outcomes import passed
from runway_synth.core.random_streams import digest
from runway_synth.core.types import Row
from runway_synth.core.workers import launcher_rank, mapped
from runway_synth.pipeline.pipeline import Pipeline
from runway_synth.store.schema import arrow_schema, declared
from runway_synth.store.shards import tables

# `datasets` shares a stream out by shards only if their count divides by the number of ranks.
NOMINAL_SHARDS = 2**8 * 3**2 * 5 * 7
ENDLESS_EPOCH_ROWS = 10**9


def _loader_worker() -> tuple[int, int] | None:
    """This process's number among a DataLoader's workers, and how many there are."""
    worker = sys.modules["torch"].utils.data.get_worker_info() if "torch" in sys.modules else None
    return worker and (worker.id, worker.num_workers)


@dataclass
class LiveRows(_BaseExamplesIterable):
    """Every `step`th row from `first`. The public generator API can't be endless and sharded."""

    pipeline: Pipeline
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
        schema = arrow_schema(self.pipeline.origin.columns)
        outcomes = self.pipeline.finish(map(self.pipeline.prepare, indices))
        for index, (row, _) in zip(indices, outcomes, strict=True):
            state["rows_done"] += 1
            if row is not None:
                yield index, pa.Table.from_pylist([row], schema)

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


def features_of(*pipelines: Pipeline) -> Features:
    own = {name: kind for pipeline in pipelines for name, kind in pipeline.origin.columns.items()}
    return Features.from_dict(declared(own))


class PipelineBuilder(ArrowBasedBuilder):
    def __init__(self, pipelines: Sequence[Pipeline], workers: int | None, **options: Any) -> None:
        self._pipelines, self._workers = {one.split: one for one in pipelines}, workers
        key = digest([(one.split, one.rows, one.origin.identity) for one in pipelines])
        super().__init__(hash=key[:16], **{"dataset_name": "runway_synth"} | options)

    def _info(self) -> DatasetInfo:
        return DatasetInfo(features=features_of(*self._pipelines.values()))

    def _split_generators(self, dl_manager: Any) -> list[SplitGenerator]:
        return [SplitGenerator(split, {"split": split}) for split in self._pipelines]

    def _generate_tables(self, split: str) -> Iterator[tuple[Key, pa.Table]]:
        pipeline = self._pipelines[split]
        with mapped(pipeline.prepare, range(pipeline.rows), self._workers) as prepared:
            rows = passed(pipeline.finish(prepared))
            for number, table in enumerate(tables(rows, self.info.features.arrow_schema)):
                yield Key(0, number), table

    def _get_examples_iterable_for_split(self, split_generator: SplitGenerator) -> LiveRows:
        pipeline = self._pipelines[str(split_generator.name)]
        return LiveRows(pipeline, pipeline.rows)
