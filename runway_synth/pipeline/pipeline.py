"""Turns a recipe into one pipeline for each split."""

import copy
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from runway_synth._version import GENERATOR
from runway_synth.core.memory import keep_freed_memory
from runway_synth.core.outcomes import Outcome, Tally, passed
from runway_synth.core.random_streams import digest
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.columns import COLUMN_NAMES, to_row
from runway_synth.labels.encoding import Encoding
from runway_synth.labels.features import Feature
from runway_synth.labels.sample import Sample
from runway_synth.pipeline.batching import Batcher
from runway_synth.pipeline.own_columns import conformed, features_seen
from runway_synth.pipeline.steps import Step, made_by, steps_for
from runway_synth.recipe.loading import portable
from runway_synth.recipe.recipe import Recipe
from runway_synth.scenes.conditions import quota_values
from runway_synth.sources.rendered import RenderedSource
from runway_synth.sources.source import Source
from runway_synth.sources.stored import open_source, stored_splits
from runway_synth.stages.custom import FunctionStage, StageFunction, fingerprint, methods_of
from runway_synth.stages.stage import Stage
from runway_synth.store.manifest import Origin

# Stages that drop this many rows before keeping one are not going to do better with more hours.
HOPELESS_ROWS, HOPELESS_PAINTED_ROWS = 2000, 64
PROBED_ROWS = 4
Item = tuple[int, Outcome[Any]]  # With the number of the row that it will become.


@dataclass(frozen=True)
class Pipeline:
    """`prepare` runs in workers, as far as the first model; `finish` runs where that is."""

    split: str
    rows: int
    source: Source
    steps: list[Step]
    batchers: dict[int, Batcher]  # By the place of their step.
    encoding: Encoding
    origin: Origin
    base, kept = None, ()  # A recipe makes whole splits, and never appends to one.

    @property
    def _head(self) -> int:
        return min(self.batchers, default=len(self.steps) - 1) + 1

    def _index_at(self, place: int, index: int) -> int:
        for step in reversed(self.steps[place + 1 :]):
            index = step.parent_of(index)[0]
        return index

    def _begun(self, index: int) -> Item:
        keep_freed_memory()
        return index, made_by(
            self.source, self.steps[: self._head], self._index_at(self._head - 1, index)
        )

    def _encoded(self, outcome: Outcome[Sample]) -> Outcome[Row]:
        sample, rejections = outcome
        row = conformed(to_row(sample, self.encoding), self.origin.columns) if sample else None
        return Outcome(row, rejections)

    def _whole(self, index: int) -> Item:
        return index, self._encoded(self._begun(index)[1])

    @property
    def prepare(self) -> Callable[[int], Item]:
        """It holds no model, so it is cheap to send to a worker."""
        if not self.batchers:
            return self._whole
        steps = [replace(step, stage=copy.copy(step.stage)) for step in self.steps]
        for step in steps:
            step.stage.painter = step.stage.judge = None
        return replace(self, steps=steps, batchers=dict.fromkeys(self.batchers))._begun  # type: ignore[arg-type]

    def _painted(self, place: int, items: Iterable[Item]) -> Iterator[Item]:
        """Rows that a later stage copies from one sample have it painted once."""
        waiting: deque[list[int]] = deque()

        def firsts() -> Iterator[Outcome[Sample]]:
            for _, alike in itertools.groupby(items, lambda item: self._index_at(place, item[0])):
                indices, outcomes = zip(*alike, strict=True)
                waiting.append(list(indices))
                yield outcomes[0]

        for outcome in self.batchers[place](firsts()):
            yield from ((index, outcome) for index in waiting.popleft())

    def _applied(self, place: int, items: Iterable[Item]) -> Iterator[Item]:
        for index, outcome in items:
            yield index, self.steps[place].apply(outcome, self._index_at(place, index))

    def _rest(self, items: Iterable[Item]) -> Iterator[Outcome[Any]]:
        for place in range(len(self.steps)):
            items = self._applied(place, items) if place >= self._head else items
            items = self._painted(place, items) if place in self.batchers else items
        tally = Tally()
        for _, outcome in items:
            tally.add(outcome)
            if tally.dropped == (HOPELESS_PAINTED_ROWS if self.batchers else HOPELESS_ROWS):
                tally.require_a_pass()
            yield outcome

    def finish(self, prepared: Iterable[Item]) -> Iterator[Outcome[Row]]:
        outcomes = self._rest(prepared)
        return map(self._encoded, outcomes) if self.batchers else outcomes

    def samples(self, indices: Iterable[int]) -> Iterator[Sample]:
        return passed(self._rest(map(self._begun, indices)))

    def sample(self, index: int) -> Sample:
        return next(self.samples([index]))

    def row(self, index: int) -> Row:
        return next(passed(self.finish([self.prepare(index)])))


def _stages(recipe: Recipe, functions: Sequence[StageFunction], origin: Origin) -> list[Stage]:
    stages = [part.kind(part.name, part.settings, recipe) for part in recipe.stages]
    if stages and stages[0].needs_templates:
        raise RunwaySynthError(
            f"{stages[0].name} checks what a stage before it paints, and it has none"
        )
    for stage in stages:
        code = {} if stage.built_in else {f"code of {stage.name}": fingerprint(methods_of(stage))}
        for key, contents in {**stage.fingerprints, **code}.items():
            origin.inputs[key] = (
                digest(origin.inputs[key], contents) if key in origin.inputs else contents
            )
        origin.credits = sorted({*origin.credits, *stage.credits})
    if functions:
        origin.inputs["stages"] = fingerprint(functions)
    return stages + [FunctionStage(function, n, recipe) for n, function in enumerate(functions)]


def _own_columns(pipeline: Pipeline) -> dict[str, Feature]:
    stages = [step.stage for step in pipeline.steps]
    declared = {column.name: column.feature for stage in stages for column in stage.columns}
    if taken := declared.keys() & COLUMN_NAMES:
        raise RunwaySynthError(f"rows have a column '{min(taken)}' already; choose another name")
    if all(stage.built_in or stage.columns for stage in stages):
        return declared
    first = itertools.islice(pipeline.samples(range(pipeline.rows)), PROBED_ROWS)
    return features_seen(list(first)) | declared


def pipeline_for(recipe: Recipe, split: str, functions: Sequence[StageFunction] = ()) -> Pipeline:
    """Reads the recipe's input files, so that a fault in them shows before any work."""
    for sweep_step in range(len(recipe.sweep) or 1):
        quota_values(recipe.at(sweep_step).conditions, recipe.quotas, 0)
    settings, inputs = portable(recipe)
    origin = Origin(recipe=settings, generator=GENERATOR, inputs=inputs)
    source: Source
    if recipe.source.path:
        if not (recipe.stages or functions or recipe.source.review):
            raise RunwaySynthError(
                "source.path feeds the variants or diffusion recipe, or a stage such as adapt; "
                "name one"
            )
        source = open_source(recipe.source, split, origin)
    else:
        source = rendered = RenderedSource(recipe, split)
        rendered.record(origin)
    stages = _stages(recipe, functions, origin)
    for stage in stages:
        source = stage.source_for(source)
    steps, planned = steps_for(source, stages)
    rows = recipe.splits.get(split) or planned or 1
    if planned and not any(stage.copies for stage in stages):
        rows = min(rows, planned)
    origin.recipe["splits"] = {split: rows}
    batchers = {
        n: Batcher(stage, recipe.compute.batch_size)
        for n, stage in enumerate(stages)
        if stage.painter
    }
    encoding = Encoding(recipe.output.image_format, recipe.output.jpeg_quality)
    pipeline = Pipeline(split, rows, source, steps, batchers, encoding, origin)
    origin.columns |= _own_columns(pipeline)
    return pipeline


def split_names(recipe: Recipe) -> list[str]:
    return list(recipe.splits or stored_splits(recipe.source))


def pipelines_for(recipe: Recipe, functions: Sequence[StageFunction] = ()) -> list[Pipeline]:
    pipelines = [pipeline_for(recipe, split, functions) for split in split_names(recipe)]
    # The splits share their painters, and so one copy of each model.
    return [replace(pipeline, batchers=pipelines[0].batchers) for pipeline in pipelines]
