"""The order of trials: anywhere at first, then near the limits, and last a check inside them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.evaluate.envelope.axes import Axis
from runway_synth.evaluate.envelope.limits import Limits

FIRST_SHARE, CHECK_SHARE = 0.15, 0.2  # Of all trials.
ROUNDS, ANYWHERE_SHARE = 24, 0.1  # Every round also looks elsewhere, for what the gates miss.
# Whether the model works at a place on each axis; None if that can't be told.
Trial = Callable[[Array], bool | None]


@dataclass(frozen=True)
class Search:
    limits: Limits
    places: Array
    outcomes: Array  # 1 where it worked, 0 where it failed, and NaN where that can't be told.
    first_check: int  # The trials from here on had no say in the limits.


def search(axes: Sequence[Axis], trial: Trial, count: int, rng: RandomStream) -> Search:
    limits, first_check = Limits(axes, rng.fork("limits")), count - round(CHECK_SHARE * count)
    places: list[Array] = []
    outcomes: list[bool | None] = []

    def attempt(batch: Array) -> None:
        places.extend(batch)
        outcomes.extend(map(trial, batch))

    def fit(**options: int) -> None:
        known = np.array([outcome is not None for outcome in outcomes])
        limits.fit(np.array(places)[known], np.array(outcomes, bool)[known], **options)

    attempt(rng.random((round(FIRST_SHARE * count), len(axes))))
    for end in np.unique(np.linspace(len(places), first_check, ROUNDS + 1).astype(int))[1:]:
        fit()
        batch = limits.proposals(end - len(places))
        # Until something works, there is no inside to keep to.
        anywhere = rng.random(len(batch)) < (ANYWHERE_SHARE if any(outcomes) else 1)
        attempt(np.where(anywhere[:, None], rng.random(batch.shape), batch))
    fit(sweeps=600)
    box = limits.box()
    attempt(np.array([box.draw(rng) for _ in range(count - first_check)]))
    return Search(limits, np.array(places), np.array(outcomes, float), first_check)
