"""The charts of reports, each as a function that draws on Matplotlib's axes."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from runway_synth.core.types import Array
from runway_synth.evaluate.interval_chart import BLUE, ORANGE

_STYLE: Any = {
    "text.parse_math": False,  # A dollar sign in a user's label would start a formula.
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def as_png(title: str, draw: Callable[..., None], data: Sequence[Any], lines: int) -> bytes:
    with matplotlib.rc_context(_STYLE):
        figure = Figure((3.8, 0.9 + 0.26 * lines), 150, layout="constrained")
        draw(figure.add_subplot(), *data)
        figure.suptitle(title, fontsize=10)
        figure.savefig(buffer := io.BytesIO(), format="png")
    return buffer.getvalue()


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
