"""Estimates limits from trials, and says which trial would tell most about them.

A frame works if it passes every gate: one at each end of each span, one for each value of each
choice, and one for luck. So a failure in fog at long range is shared out between the two, and every
trial informs every limit. Gibbs sampling draws the gates that fit the trials.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.evaluate.envelope.axes import Axis, Choices, Span

PASS_AT_LIMIT = 0.9  # A limit is where the model works this often, as a share of its best.
PLACES, SOFTNESSES = 160, (0.002, 0.012, 0.04, 0.1)
RATES = np.array([0.005, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.87, 0.93, 0.97, 1.0])
SURPRISE = 1e-3  # The least chance of either outcome, so that no one trial overrules the rest.


@dataclass(frozen=True)
class Edge:
    """The gate at one end of a span. Its last candidate lets everything through."""

    axis: int
    outward: int  # 1 at the high end, and -1 at the low one.

    @cached_property
    def candidates(self) -> tuple[Array, Array]:
        """The place of each one's limit, and how gradually it closes."""
        limits, softnesses = np.meshgrid((np.arange(PLACES) + 0.5) / PLACES, SOFTNESSES)
        return np.r_[limits.ravel(), 0.5 + 9 * self.outward], np.r_[softnesses.ravel(), 0.01]

    @property
    def prior(self) -> Array:
        return np.r_[np.ones(PLACES * len(SOFTNESSES)), 2 * PLACES * len(SOFTNESSES)]

    def passes_along(self, places: Array, chosen: Array | slice = np.s_[:]) -> Array:
        limits, softnesses = (values[chosen, None] for values in self.candidates)
        return np.asarray(
            expit((limits - places) * self.outward / softnesses + logit(PASS_AT_LIMIT))
        )

    def passes(self, places: Array) -> Array:
        return self.passes_along(places[:, self.axis])


@dataclass(frozen=True)
class Rate:
    """The gate of one value of a choice. Without a choice it is luck, which all rows need."""

    axis: int | None = None
    choices: Choices | None = None
    number: int = 0

    @property
    def prior(self) -> Array:
        """A value mostly does no harm, and may well rule everything out."""
        return np.r_[3, np.ones(len(RATES) - 2), 12] if self.choices else np.ones(len(RATES))

    def passes(self, places: Array) -> Array:
        meets = self.choices.number(places[:, self.axis]) == self.number if self.choices else True
        return np.where(np.broadcast_to(meets, len(places)), RATES[:, None], 1.0)


Gate = Edge | Rate


def _gates(axes: Sequence[Axis]) -> list[Gate]:
    gates: list[Gate] = [Rate()]
    for number, axis in enumerate(axes):
        if isinstance(axis, Span):
            gates += [Edge(number, -1), Edge(number, 1)]
        else:
            gates += [Rate(number, axis, value) for value in range(len(axis.values))]
    return gates


@dataclass(frozen=True)
class Box:
    """The places within limits: each span's two ends, and each choice's numbers."""

    axes: Sequence[Axis]
    within: list[Array]

    def draw(self, rng: RandomStream) -> Array:
        return np.array(
            [
                rng.between(*own)
                if isinstance(axis, Span)
                else (rng.choice(own) + 0.5) / len(axis.values)
                for axis, own in zip(self.axes, self.within, strict=True)
            ]
        )

    def holds(self, places: Array) -> Array:
        """(rows, axes): whether each row is within limits along each axis."""
        return np.transpose(
            [
                (own[0] <= along) & (along <= own[1])
                if isinstance(axis, Span)
                else np.isin(axis.number(along), own)
                for axis, own, along in zip(self.axes, self.within, places.T, strict=True)
            ]
        )


class Limits:
    def __init__(self, axes: Sequence[Axis], rng: RandomStream) -> None:
        self.axes, self.gates, self._rng = axes, _gates(axes), rng
        self.draws = np.array([[len(gate.prior) - 1 for gate in self.gates]])  # Of candidates.

    def fit(self, places: Array, worked: Array, sweeps: int = 60) -> None:
        """Goes on from its last draw, and keeps the later two thirds of the new ones."""
        tables = [gate.passes(places).clip(SURPRISE, 1).astype(np.float32) for gate in self.gates]
        # A success is a product over gates, so its part never changes. A failure ties them.
        settled = [
            np.log(gate.prior) + np.log(table[:, worked]).sum(1)
            for gate, table in zip(self.gates, tables, strict=True)
        ]
        tables = [np.ascontiguousarray(table[:, ~worked]) for table in tables]
        state, draws = self.draws[-1].copy(), []
        passing = np.array([table[own] for table, own in zip(tables, state, strict=True)])
        for _ in range(sweeps):
            for n in self._rng.permutation(len(tables)):
                passing[n] = 1 - SURPRISE
                merits = settled[n] + np.log(1 - tables[n] * passing.prod(0)).sum(1)
                state[n] = (merits + self._rng.gumbel(size=len(merits))).argmax()
                passing[n] = tables[n][state[n]]
            draws.append(state.copy())
        self.draws = np.array(draws[sweeps // 3 :])

    def of(self, axis: int, share: float = PASS_AT_LIMIT) -> Array:
        """(gates, draws): a choice's rates, or where a span falls to that share of its best."""
        own = [
            (g, chosen)
            for g, chosen in zip(self.gates, self.draws.T, strict=True)
            if g.axis == axis
        ]
        if isinstance(self.axes[axis], Choices):
            rates = np.array([RATES[chosen] for _, chosen in own])
            return np.asarray(rates / rates.max(0))
        places = np.linspace(0, 1, 4 * PLACES + 1)
        passing = np.prod([edge.passes_along(places, chosen) for edge, chosen in own], 0)  # type: ignore[union-attr]
        inside = passing >= share * passing.max(1, keepdims=True)
        return np.array([places[inside.argmax(1)], places[::-1][inside[:, ::-1].argmax(1)]])

    def _box(self, limits: Sequence[Array], share: float) -> Box:
        within = [
            np.sort(own) if isinstance(axis, Span) else np.flatnonzero(own >= share * own.max())
            for axis, own in zip(self.axes, limits, strict=True)
        ]
        return Box(self.axes, within)

    def box(self, share: float = PASS_AT_LIMIT) -> Box:
        """By the medians of the draws."""
        return self._box([np.median(self.of(n, share), 1) for n in range(len(self.axes))], share)

    def _doubt(self, gate: Gate, chosen: Array) -> float:
        if isinstance(gate, Edge):
            return float(gate.candidates[0][chosen].clip(0, 1).std()) + 0.003
        return float(RATES[chosen].std()) / 2 + 0.002 if gate.choices else 0.0

    def proposals(self, count: int) -> Array:
        """Each tries a doubtful gate where one draw has it, and keeps inside the other limits."""
        rng, places = self._rng, []
        doubts = {n: self._doubt(gate, self.draws[:, n]) for n, gate in enumerate(self.gates)}
        ends = [self.of(axis) for axis in range(len(self.axes))]
        for _ in range(count):
            draw, number = rng.integer(0, len(self.draws) - 1), rng.weighted(doubts)
            gate, place = (
                self.gates[number],
                self._box([own[:, draw] for own in ends], PASS_AT_LIMIT).draw(rng),
            )
            if isinstance(gate, Edge):
                limit, softness = (values[self.draws[draw, number]] for values in gate.candidates)
                beyond = softness * rng.between(-1, 4) + rng.jitter(0.01)
                place[gate.axis] = np.clip(limit + gate.outward * beyond, 0, 1)
            elif gate.choices:
                place[gate.axis] = (gate.number + 0.5) / len(gate.choices.values)
            places.append(place)
        return np.array(places)
