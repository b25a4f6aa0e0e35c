"""Writes jobs into a dataset folder: shard by shard, across workers and ranks, resumably."""

import bisect
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from tqdm.auto import tqdm

from runway_synth.core.outcomes import Outcome
from runway_synth.core.types import Row
from runway_synth.core.workers import launcher_rank, mapped
from runway_synth.errors import RunwaySynthError
from runway_synth.store.folder import DatasetFolder, SplitPlan
from runway_synth.store.manifest import REJECTED, Origin, Shard, Split

# The Hub allows 10,000 entries in a folder.
MAX_SHARDS = 9000
# Small splits are cut finer, so that ranks share them and a killed build loses little.
FEWEST_SHARDS, SMALLEST_SHARD_ROWS = 4, 4


class Job(Protocol):
    """The making of one split: `prepare` runs in workers, and `finish` in this process."""

    @property
    def split(self) -> str: ...
    @property
    def rows(self) -> int: ...
    @property
    def origin(self) -> Origin: ...
    @property
    def base(self) -> Split | None:
        """The stored split that this one is made from, by adding or removing rows."""

    @property
    def kept(self) -> Sequence[Shard]:
        """The shards of `base` that stay, before the new ones."""

    @property
    def prepare(self) -> Callable[[int], Any]: ...
    def finish(self, prepared: Iterable[Any]) -> Iterator[Outcome[Row]]: ...


@dataclass(frozen=True)
class BuildReport:
    path: Path
    config: str
    rows: dict[str, int]
    rows_made: int  # By this process; the rest were there already, or are other ranks'.
    finished: bool  # False while other ranks are at work.
    rejections: dict[str, int]  # The attempts that a filter refused, by reason.
    files: dict[str, str] = field(default_factory=dict)  # What became of each file of an import.


@dataclass(frozen=True)
class _RowMaker:
    """Numbers the rows of several stretches of several jobs in one run."""

    stretches: list[tuple[Callable[[int], Any], range]]
    starts: list[int]

    def __call__(self, number: int) -> Any:
        stretch = bisect.bisect(self.starts, number) - 1
        prepare, indices = self.stretches[stretch]
        return prepare(indices[number - self.starts[stretch]])


def _plan(config: str, job: Job, shard_rows: int) -> SplitPlan:
    shard_rows = min(shard_rows, max(math.ceil(job.rows / FEWEST_SHARDS), SMALLEST_SHARD_ROWS))
    return SplitPlan(
        config,
        job.split,
        job.rows,
        max(shard_rows, math.ceil(job.rows / MAX_SHARDS)),
        job.origin,
        job.base,
        job.kept,
    )


def _counted(items: Iterable[Any], progress: "tqdm[Any]") -> Iterator[Any]:
    for item in items:
        if not progress.n:  # The wait for the first row says nothing of how long the rest take.
            progress.reset()
        progress.update()
        yield item


def run(
    jobs: Sequence[Job],
    out: Path,
    config: str,
    shard_rows: int,
    workers: int | None = None,
    overwrite: bool = False,
    shared: bool = True,
) -> BuildReport:
    """`shared` lets the ranks of a launcher divide the shards between them."""
    rank, ranks = launcher_rank() if shared else (0, 1)
    folder, plans = DatasetFolder(out), [_plan(config, job, shard_rows) for job in jobs]
    folder.check(plans, overwrite)
    try:
        with folder.claimed(rank):
            folder.check(plans, overwrite)  # Another build may have finished in between.
            turns = itertools.cycle(range(ranks))
            todo = {
                path: (job, plan.shards[path])
                for job, plan in zip(jobs, plans, strict=True)
                for path in folder.missing(
                    plan, [path for path in plan.shards if next(turns) == rank]
                )
            }
            starts = [0, *itertools.accumulate(len(indices) for _, indices in todo.values())]
            stretches = [(job.prepare, indices) for job, indices in todo.values()]
            label = config if ranks == 1 else f"{config}, rank {rank}"
            with (
                mapped(_RowMaker(stretches, starts), range(starts[-1]), workers) as made,
                tqdm(
                    None,
                    label,
                    starts[-1],
                    unit="row",
                    position=rank,
                    smoothing=0.05,
                    disable=not todo,
                ) as progress,
            ):
                for path, (job, indices) in todo.items():
                    outcomes = job.finish(itertools.islice(made, len(indices)))
                    folder.stage(path, _counted(outcomes, progress), job.origin)
            finished = folder.commit(plans)
    except OSError as error:
        raise RunwaySynthError(
            f"can't write to {out}: {error}. Earlier data is whole, and the same command "
            "resumes the build"
        ) from None
    rows, rejections = {job.split: job.rows for job in jobs}, Counter[str]()
    if finished:
        splits = folder.manifest().select(config)
        rows = {name: splits[name].rows for name in rows if name in splits}
        rejections = sum((splits[name].counts(REJECTED) for name in rows), rejections)
    return BuildReport(out, config, rows, starts[-1], finished, dict(rejections))
