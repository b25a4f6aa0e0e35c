"""What became of the rows that were asked for, where a filter may refuse some."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from runway_synth.errors import RunwaySynthError, tallied

Kept = TypeVar("Kept")


class Outcome(NamedTuple, Generic[Kept]):
    kept: Kept | None
    rejections: tuple[str, ...] = ()  # Why each failed attempt failed.


@dataclass
class Tally:
    kept: int = 0
    dropped: int = 0
    rejections: Counter[str] = field(default_factory=Counter)

    def add(self, outcome: Outcome[Any]) -> None:
        self.kept += outcome.kept is not None
        self.dropped += outcome.kept is None
        self.rejections.update(outcome.rejections)

    def keep(self, outcomes: Iterable[Outcome[Kept]]) -> Iterator[Kept]:
        """What was kept, counting every outcome on the way."""
        for outcome in outcomes:
            self.add(outcome)
            if outcome.kept is not None:
                yield outcome.kept

    def require_a_pass(self) -> None:
        if not self.kept:
            raise RunwaySynthError(
                f"every row was rejected ({tallied(self.rejections)}). If that was by the label "
                "filter, "
                "hold the model closer to its template, or see `filter` in docs/diffusion.md"
            )


def passed(outcomes: Iterable[Outcome[Kept]]) -> Iterator[Kept]:
    """What was kept; an error if that is nothing."""
    tally = Tally()
    yield from tally.keep(outcomes)
    tally.require_a_pass()
