"""Bootstrap intervals that resample whole groups."""

from collections.abc import Callable, Sequence

import numpy as np
from tqdm.auto import tqdm

from runway_synth.core.types import Array, Row
from runway_synth.evaluate.slices import Slices
from runway_synth.labels.sample import Sample

DRAWS = 500
# Each metric under each of (draws, rows) weightings; NaN where it is undefined.
Metrics = Callable[[Array], dict[str, Array]]


def estimate(values: Array) -> Row | None:
    """From a metric on the rows as they are, followed by its draws."""
    if np.isnan(values[0]):
        return None
    draws, low, high = np.sort(values[1:][np.isfinite(values[1:])]), None, None
    if count := len(draws):  # NumPy's own percentiles take five times as long.
        places = 0.025 * (count - 1), 0.975 * (count - 1)
        low, high = np.interp(places, np.arange(count), draws).round(4).tolist()
    return {"value": round(float(values[0]), 4), "low": low, "high": high}


def share_estimate(count: int, total: int) -> Row | None:
    """Of independent trials, with Wilson's interval."""
    from scipy.stats import binomtest  # It takes most of a second to import.

    if not total:
        return None
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return {
        "value": round(count / total, 4),
        "low": round(float(low), 4),
        "high": round(float(high), 4),
    }


def ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def weighted_quantiles(values: Array, weights: Array, shares: Sequence[float]) -> Array:
    """(shares, draws): NumPy's quantiles of the finite values, each repeated by its weight."""
    order = values.argsort()
    order = order[np.isfinite(values[order]) & np.asarray(weights.any(0))[order]]
    if not len(order):
        return np.full((len(shares), len(weights)), np.nan)
    counts = weights[:, order].cumsum(1)
    places = np.multiply.outer(shares, counts[:, -1] - 1)
    below, above = (
        values[order][(counts <= rank[..., None]).sum(2).clip(max=len(order) - 1)]
        for rank in (np.floor(places), np.ceil(places))
    )
    return np.where(counts[:, -1] > 0, below + places % 1 * (above - below), np.nan)


class Bootstrap:
    """Frames of one video fail together, so resampling single rows would feign certainty."""

    def __init__(self, samples: Sequence[Sample], intervals: bool = True) -> None:
        names, self._groups = np.unique([sample.group for sample in samples], return_inverse=True)
        self.group_count = count = len(names)
        self.draw_count = DRAWS if intervals else 0
        draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, self.draw_count)
        # Each row's weights lie together, as a slice takes whole rows.
        self._weights = np.vstack([np.ones(count), draws]).T[self._groups]

    def draws(self, metrics: Metrics, rows: Array | None = None) -> dict[str, Array]:
        """Over all rows, or those marked. One group alone gives no interval."""
        rows = np.ones(len(self._groups), bool) if rows is None else rows
        groups = self._groups[rows]
        own = self._weights[rows, : None if (groups != groups[:1]).any() else 1]
        weights = np.zeros((len(rows), own.shape[1]))
        weights[rows] = own
        return metrics(weights.T)

    def estimates(self, metrics: Metrics, rows: Array | None = None) -> Row:
        return {name: estimate(draws) for name, draws in self.draws(metrics, rows).items()}

    def breakdown(self, metrics: Metrics, slices: Slices) -> dict[str, dict[str, Row]]:
        return {
            name: {
                value: {"rows": int(rows.sum())} | self.estimates(metrics, rows)
                for value, rows in slices[name].items()
            }
            for name in tqdm(slices, "scoring slices", unit="condition", leave=False)
        }


def worst_slices(
    breakdown: dict[str, dict[str, Row]], badness: Callable[[Row], float | None], rows: int
) -> list[tuple[str, str, Row]]:
    """The worst slice of each condition, the worst first, among those large enough to tell."""
    least, worst = min(20, max(rows // 10, 1)), []
    for name, parts in breakdown.items():
        scores = {v: badness(part) for v, part in parts.items() if part["rows"] >= least}
        if known := {value: score for value, score in scores.items() if score is not None}:
            value = max(known, key=known.__getitem__)
            worst.append((known[value], name, value))
    return [(name, value, breakdown[name][value]) for _, name, value in sorted(worst, reverse=True)]
