"""A source and its stages as one function from a row's number to its sample."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from runway_synth.core.outcomes import Outcome
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.sample import Sample
from runway_synth.sources.source import Source
from runway_synth.stages.custom import checked
from runway_synth.stages.stage import Rejected, Stage


@dataclass
class Step:
    """A stage at its place in a pipeline."""

    stage: Stage
    starts: Sequence[int] = ()  # The first row of each parent, if it makes copies of a few.
    keeps_templates: bool = False  # For the stage after it.
    last_parent: tuple[int, Outcome[Sample]] | None = None

    def parent_of(self, index: int) -> tuple[int, int]:
        """And which copy of it a row is. Past the planned copies, the parents come round again."""
        if not self.starts:
            return divmod(index, self.stage.copies or 1)
        lap, place = divmod(index, self.starts[-1])
        parent = bisect.bisect(self.starts, place) - 1
        first, stop = self.starts[parent : parent + 2]
        return parent, lap * (stop - first) + place - first

    def apply(self, given: Outcome[Sample], index: int) -> Outcome[Sample]:
        stage, parent, copy = self.stage, given.kept, self.parent_of(index)[1]
        if parent is None:
            return given
        if parent.templates and not stage.needs_templates:
            parent = replace(parent, templates=(), model_inputs={})
        made = stage.make(parent, index, copy)
        made = made if stage.built_in else checked(stage, parent, made)
        earlier = given.rejections * (copy == 0)
        if isinstance(made, Rejected):
            return Outcome(None, (*earlier, made.reason))
        if parent.is_grey and not made.is_grey:  # No weather gives a monochrome camera colour.
            made = made.with_image(made.image, grey=True)
        if self.keeps_templates and not made.templates:
            if made.objects is not parent.objects:
                raise RunwaySynthError(
                    f"label_filter can't follow stage {stage.name}, which changes labels"
                )
            made = replace(made, templates=(parent.image,))
        return Outcome(made, earlier)


def steps_for(source: Source, stages: Sequence[Stage]) -> tuple[list[Step], int | None]:
    """With the number of rows that they plan, if the source has an end."""
    steps, count = [], source.count
    for stage, following in itertools.zip_longest(stages, stages[1:]):
        starts = (
            [0, *itertools.accumulate(stage.counts(source, count))]
            if count and stage.copies
            else []
        )
        steps.append(Step(stage, starts, bool(following and following.needs_templates)))
        count = starts[-1] if starts else count
    return steps, count


def made_by(source: Source, steps: Sequence[Step], index: int) -> Outcome[Sample]:
    if not steps:
        return Outcome(source(index))
    step = steps[-1]
    number, last = step.parent_of(index)[0], step.last_parent
    if not step.stage.copies:
        return step.apply(made_by(source, steps[:-1], number), index)
    if last is None or last[0] != number:  # Copies follow each other, so this is done once.
        parent, rejections = made_by(source, steps[:-1], number)
        decoded = parent and parent.with_image(parent.image, parent.is_grey)
        last = step.last_parent = number, Outcome(decoded, rejections)
    return step.apply(last[1], index)
