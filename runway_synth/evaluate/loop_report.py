"""What steering gained: over all rows, on the slices that were worst before it, and elsewhere."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.evaluate.bench import Bench, Result
from runway_synth.evaluate.envelope.axes import USUAL, Axis, Choices
from runway_synth.evaluate.intervals import estimate, ratio
from runway_synth.evaluate.page import Page, cell_text, figure_text, percent_text
from runway_synth.evaluate.pose_errors import GROSS_SHARE_OF_RANGE, Attempt, Truth, truth_of
from runway_synth.evaluate.score_report import describe, gain_sentence
from runway_synth.models.detections import CONFIDENT

BANDS, WORST_SLICES, FEWEST_ROWS = 4, 3, 10
ARMS = ("steered", "uniform")
Runs = Sequence[dict[str, Result]]


def _over_seeds(draws: Sequence[Array]) -> Array:
    """The mean of each seed's value and draws. Each draw also takes its own sample of the seeds."""
    table = np.array(draws)
    picks = np.random.default_rng(0).integers(len(table), size=table.shape)
    picks[:, 0] = range(len(table))
    return np.asarray(np.take_along_axis(table, picks, 0).mean(0))


def _pose_errors(truths: list[Truth | None], result: Result) -> Array:
    """As shares of the range. No answer costs as much as a gross one, and nothing costs more."""
    attempts = (
        t and Attempt.of(t, own, CONFIDENT) for t, own in zip(truths, result.answers, strict=True)
    )
    shares = [attempt.errors["position_error_of_range"] if attempt else 0 for attempt in attempts]
    return np.asarray(np.fmin(shares, GROSS_SHARE_OF_RANGE))


def _slices(axis: Axis, values: list[Any]) -> dict[str, Array]:
    if isinstance(axis, Choices):
        return {str(own): np.array([value == own for value in values]) for own in axis.values}
    numbers = np.abs(np.array(values, float)) if axis.either_side else np.array(values, float)
    edges = [axis.value(number / BANDS) for number in range(BANDS + 1)]
    return {
        f"{figure_text(low)} to {figure_text(high)}": (low <= numbers) & (numbers < high)
        for low, high in itertools.pairwise(edges)
    }


def _worst(judge: Bench, errors: Array, scored: Array) -> dict[str, Array]:
    """The worst slice of each of the worst axes."""
    worst = []
    for axis in USUAL:
        slices = _slices(axis, [sample.columns[axis.name] for sample in judge.samples])
        parts = {value: rows & scored for value, rows in slices.items()}
        means = {v: errors[rows].mean() for v, rows in parts.items() if rows.sum() >= FEWEST_ROWS}
        if means:
            value = max(means, key=means.__getitem__)
            worst.append((means[value], f"{axis.name} {value}", parts[value]))
    return {name: rows for _, name, rows in sorted(worst, key=lambda w: -w[0])[:WORST_SLICES]}


def _compared(mean_of: Callable[[Array], Array], errors: dict[str, Array]) -> Row:
    means = {arm: [mean_of(own) for own in errors[arm]] for arm in ARMS}
    steered, uniform = (_over_seeds(means[arm]) for arm in ARMS)
    return {
        "steered": estimate(steered),
        "uniform": estimate(uniform),
        "cut": estimate(1 - ratio(steered, uniform)),
    }


def _effect(cut: Row) -> str:
    if (cut["low"] or 0) > 0:  # Too few groups give no interval.
        return f"cuts the position error by {percent_text(cut)}"
    change = "raises" if (cut["high"] or 0) < 0 else "doesn't clearly change"
    return f"{change} the position error: the cut is {percent_text(cut)}"


def _pose_gains(judge: Bench, runs: Runs, page: Page) -> Row | None:
    """The first model picks the slices, so that neither arm's luck can.

    They are those where it falls furthest short of 1 px of noise. No data mends mere range.
    """
    truths = [
        t if isinstance(t, Truth) and t.visible else None for t in map(truth_of, judge.samples)
    ]
    scored = np.array([truth is not None for truth in truths])
    if not scored.any() or judge.training.column:
        return None
    errors = {arm: np.array([_pose_errors(truths, run[arm]) for run in runs]) for arm in runs[0]}
    noise = [t.errors_under_noise(0)["position_error_of_range"] if t else 0 for t in truths]
    excess = errors["round0"].mean(0) - np.fmin(noise, GROSS_SHARE_OF_RANGE)
    if not (worst := _worst(judge, excess, scored)):
        return None
    among_worst = np.any(list(worst.values()), 0)
    parts = {"the worst slices": among_worst, "all other rows": scored & ~among_worst} | worst

    def mean_over(rows: Array) -> Callable[[Array], Array]:
        return lambda own: judge.bootstrap.draws(lambda w: {"": ratio(w @ own, w.sum(1))}, rows)[""]

    gains: dict[str, Row] = {
        n: {"rows": int(r.sum())} | _compared(mean_over(r), errors) for n, r in parts.items()
    }
    cuts = {name: gain["cut"] for name, gain in gains.items()}
    page.verdict(
        f"The first model fell furthest short of 1 px of noise with {'; '.join(worst)}.",
        *(f"On {n}, steering {_effect(cut)}." for n, cut in list(cuts.items())[:2] if cut),
    )
    page.text(
        "Position error is the mean share of the range, over rows that show their runway. No "
        "answer "
        f"counts as {GROSS_SHARE_OF_RANGE:.0%}, and no row counts as more. A cut below zero is a "
        "loss."
    )
    page.intervals("Cut in position error by steering", cuts, shares=False)
    page.table("Position error, as a share of the range", gains)
    return gains


def describe_loop(judge: Bench, runs: Runs, page: Page) -> Row:
    first, pose = runs[0]["steered"], _pose_gains(judge, runs, page)
    names = [n for n in first.draws if all(n in run[arm].draws for run in runs for arm in ARMS)]
    draws = {
        arm: {n: _over_seeds([run[arm].draws[n] for run in runs]) for n in names} for arm in ARMS
    }
    draws["gain"] = {n: draws["steered"][n] - draws["uniform"][n] for n in names}
    table = {arm: {n: estimate(own[n]) for n in names} for arm, own in draws.items()}
    headline = first.scores.headline
    page.verdict(
        gain_sentence(
            "Over all rows, the steered model", table["gain"][headline], headline, "the uniform one"
        ),
        f"The uniform model scores {cell_text(table['uniform'][headline])}. What follows is of the "
        f"steered model{' of the first seed' * (len(runs) > 1)}.",
    )
    page.table("Steered and uniform", table)
    return describe(judge, first, page) | {
        "metrics": table["steered"],
        "uniform": table["uniform"],
        "gain_over_uniform": table["gain"],
        "position_error_of_range": pose,
    }
