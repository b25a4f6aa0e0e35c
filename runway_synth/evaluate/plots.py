"""The charts of reports, each as a function that draws on Matplotlib's axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator

from runway_synth.core.types import Array, Row

BLUE, ORANGE, GREY = "#2f6fb2", "#d9730d", "#57606a"


def logarithmic(axes: Any, side: str) -> None:
    getattr(axes, f"set_{side}scale")("log")
    axis, (low, high) = getattr(axes, f"{side}axis"), sorted(getattr(axes, f"get_{side}lim")())
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axis.set_major_formatter("{x:,g}")  # The usual labels are formulas.
    axis.set_minor_formatter("")


def round_values(low: float, high: float, spread: bool) -> list[float]:
    locator = (
        LogLocator(subs=(1, 2, 5) if high < 50 * low else (1, 3)) if spread else MaxNLocator(5)
    )
    return [float(value) for value in locator.tick_values(low, high) if low <= value <= high]


def bars(axes: Any, counts: Mapping[str, float]) -> None:
    names = list(counts)[::-1]
    axes.barh(names, [counts[name] for name in names], color=BLUE)


def histogram(axes: Any, values: Sequence[float], spread: bool = False) -> None:
    spread = spread and 0 < 2 * min(values) < max(values)
    axes.hist(values, np.geomspace(min(values), max(values), 24) if spread else 24, color=BLUE)
    if spread:
        logarithmic(axes, "x")


def intervals(axes: Any, estimates: Mapping[str, Row | None], shares: bool = True) -> None:
    for name, found in reversed(list(estimates.items())):
        if found:
            ends = [found["low"], found["high"]]
            axes.plot(ends, [name] * 2, color=BLUE, alpha=0.4, linewidth=4)
            axes.plot(found["value"], name, "o", color=BLUE)
    axes.set(ymargin=0.25, **{"xlim": (-0.02, 1.02)} if shares else {})
    if not shares:
        axes.axvline(0, color=GREY, linewidth=0.6)


def against_range(axes: Any, ranges_m: Array, errors: Array, noise_errors: Array) -> None:
    """A dot for each frame; and by bands of range, their median, their 95th percentile and the
    median of the (draws, frames) errors that noise alone gives."""
    floor = 1e-3
    axes.plot(ranges_m, np.maximum(errors, floor), ".", color=BLUE, alpha=0.2, markersize=3)
    bands = np.array_split(ranges_m.argsort(), min(max(len(ranges_m) // 30, 2), 8))
    for label, values, share, style in (
        ("median", errors, 50, {"color": BLUE}),
        ("95th percentile", errors, 95, {"color": BLUE, "linestyle": ":"}),
        ("median at 1 px of noise", noise_errors, 50, {"color": ORANGE, "linestyle": "--"}),
    ):
        points = [
            (np.median(ranges_m[band]), max(np.nanpercentile(values[..., band], share), floor))
            for band in bands
            if np.isfinite(values[..., band]).any()
        ]
        axes.plot(*np.reshape(points, (-1, 2)).T, marker="o", markersize=2.5, label=label, **style)
    logarithmic(axes, "x")
    logarithmic(axes, "y")
    axes.set_xlabel("range to the threshold (m)")
    axes.legend(fontsize=7, frameon=False, loc="upper left")
