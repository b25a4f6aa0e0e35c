"""What a stage is: one step that samples go through after their source."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from runway_synth.core.random_streams import RandomStream
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.columns import Column
from runway_synth.labels.sample import Sample
from runway_synth.recipe.parts import STAGES
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Section
from runway_synth.sources.source import Source


@dataclass(frozen=True)
class Rejected:
    """What a stage returns to drop a row. Builds count the drops by reason.

    Example:
        def near_only(sample, rng):
            return sample if sample.columns["distance_m"] < 900 else Rejected("too far")
    """

    reason: str


# Repaints samples of one size. Each result depends on its own sample and attempt alone.
Painter = Callable[[Sequence[Sample], Sequence[int]], list[Sample]]


class Stage:
    """A step that recipes can name under `stages`, once `register_stage` knows it.

    Override `__call__`. Take randomness from `rng` alone, and rows repeat for any number of
    workers.

    Attributes:
        Settings: The section that holds its settings, which it finds in `self.settings`.
        uses: The recipe's other settings that it reads.
        columns: The `Column`s that it adds. Without them, the first rows show what it adds.
        copies: How many rows it makes of each sample, if not just one.
        fingerprints: A digest of each file that it reads, by setting.
        painter: A model that takes the results of `make` in batches, in the main process.

    Example:
        @register_stage("dim")
        class Dim(Stage):
            class Settings(Section):
                gain: float = 0.5

            def __call__(self, sample, rng):
                return replace(sample, picture=(sample.image * self.settings.gain).astype("uint8"))
    """

    Settings: ClassVar[type[Section]] = Section
    uses: ClassVar[tuple[str, ...]] = ()
    built_in: ClassVar[bool] = False  # Its own tests check its labels, so rows need not.
    needs_templates: ClassVar[bool] = False
    columns: Sequence[Column] = ()
    copies: int | None = None
    fingerprints: Mapping[str, str] = {}
    credits: Sequence[str] = ()
    painter: Painter | None = None
    judge: Callable[[Sample], Sample | Rejected] | None = None  # Of what the painter gives.
    retries = 0

    def __init__(self, name: str, settings: Any, recipe: Recipe) -> None:
        self.name, self.settings, self.recipe = name, settings, recipe
        self.stream: tuple[Any, ...] = (name,)
        self.open()

    def open(self) -> None:
        """Read any files, so that a fault in them shows before any work."""

    def source_for(self, source: Source) -> Source:
        """The source that it wants its samples to start from."""
        return source

    def counts(self, source: Source, parents: int) -> Sequence[int]:
        """With `copies` and a source that ends: how many rows to make of each sample."""
        return [self.copies or 1] * parents

    def __call__(self, sample: Sample, rng: RandomStream) -> Sample | Rejected:
        raise NotImplementedError(f"stage {self.name} must define __call__(self, sample, rng)")

    def make(self, parent: Sample, index: int, copy: int) -> Sample | Rejected:
        """Row `index` of this stage, which is the `copy`th that it makes of `parent`."""
        if self.copies:
            parent = parent.child(f"{self.name}{copy}", "variant")
        return self(parent, RandomStream(self.recipe.seed, parent.id, *self.stream))


def noise_seed(recipe_seed: int, sample: Sample, attempt: int) -> int:
    """For a painter. It is small enough for any reader of JSON to keep exactly."""
    return int(RandomStream(recipe_seed, sample.id, attempt).integers(2**53))


def register_stage(name: str) -> Callable[[type[Stage]], type[Stage]]:
    """A decorator that lets recipes name a `Stage`.

    Args:
        name: The key under `stages`. It can't be one that recipes have already.

    Example:
        register_stage("dim")(Dim)
    """

    def register(kind: type[Stage]) -> type[Stage]:
        taken = name in Recipe.known_keys() and not isinstance(STAGES.get(name), type)
        if taken or not name.isidentifier():
            raise RunwaySynthError(f"'{name}' can't name a stage; choose another plain word")
        STAGES[name] = kind
        return kind

    return register
