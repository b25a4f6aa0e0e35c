"""A finished search for people: its limits in words, and heat maps of its failures."""

from typing import Any

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.evaluate import plots
from runway_synth.evaluate.envelope.axes import Axis, Choices, Span
from runway_synth.evaluate.envelope.limits import PASS_AT_LIMIT, Box
from runway_synth.evaluate.envelope.search import Search
from runway_synth.evaluate.intervals import ratio, share_estimate
from runway_synth.evaluate.page import Page, cell_text, figure_text, percent_text

CELLS, BLUR = 48, 0.08  # Of a heat map. The blur is a share of an axis.
FEWEST_NEIGHBOURS, MAPPED_SHARE = 0.4, 0.7
TOO_SELDOM = 0.3  # A model that works less often inside its limits has none worth the name.
PAIRS = (("sun_elevation_deg", "sun_bearing_deg"),)  # Beside those of range with each other axis.


def _summary(draws: Array) -> Row:
    low, value, high = (float(f"{v:.4g}") for v in np.percentile(draws, (2.5, 50, 97.5)))
    return {"value": value, "low": low, "high": high}


def _limits(found: Search, box: Box, number: int) -> Row:
    """A span's end is None where the model works as far as the search went."""
    axis, draws = found.limits.axes[number], found.limits.of(number)
    if isinstance(axis, Choices):
        kept = box.within[number]
        return {
            "works": [axis.values[n] for n in kept],
            "fails": [value for n, value in enumerate(axis.values) if n not in kept],
            "relative_rate": {
                str(v): _summary(own) for v, own in zip(axis.values, draws, strict=True)
            },
        }
    ends = {
        word: None if np.median(own) == end else _summary(np.vectorize(axis.value)(own))
        for word, end, own in zip(("from", "to"), (0, 1), draws, strict=True)
    }
    return {"searched": [axis.low, axis.high]} | ends


def _in_words(limit: Row) -> str:
    if "works" in limit:
        failing = " or ".join(map(str, limit["fails"]))
        return f"{' or '.join(map(str, limit['works']))}, but not {failing}" if failing else ""
    ends = (("at least", limit["from"]), ("at most", limit["to"]))
    return " and ".join(f"{words} {cell_text(end)}" for words, end in ends if end)


def _mark(axis: Axis, drawn: Any) -> None:
    """Labels a side of a plot whose coordinates are places."""
    if isinstance(axis, Choices):
        values, places = axis.values, (np.arange(len(axis.values)) + 0.5) / len(axis.values)
        drawn.set_ticks(places, list(map(str, values)))
    else:
        ticks = plots.round_values(axis.low, axis.high, axis.logarithmic)
        drawn.set_ticks(list(map(axis.place, ticks)), list(map(figure_text, ticks)))
    drawn.set_label_text(axis.name)


def _nearness(axis: Axis, places: Array) -> Array:
    middles = (np.arange(CELLS)[:, None] + 0.5) / CELLS
    if isinstance(axis, Choices):
        return np.asarray(axis.number(middles) == axis.number(places), float)
    return np.asarray(np.exp(-0.5 * np.square((middles - places) / BLUR)))


def _heat_map(axes: Any, found: Search, box: Box, near: Array, pair: tuple[int, int]) -> None:
    """`near` says for each trial and axis whether it lies within or near the limits."""
    rows = np.delete(near, pair, 1).all(1) & np.isfinite(found.outcomes)
    places, failed = found.places[rows][:, pair], 1 - found.outcomes[rows]
    across, up = (_nearness(box.axes[n], own) for n, own in zip(pair, places.T, strict=True))
    shares = np.where(
        up @ across.T > FEWEST_NEIGHBOURS, ratio(up * failed @ across.T, up @ across.T), np.nan
    )
    heat = axes.imshow(
        100 * shares, "OrRd", origin="lower", extent=(0, 1, 0, 1), aspect="auto", vmin=0, vmax=100
    )
    axes.figure.colorbar(heat, label="% of frames that fail", pad=0.02)
    axes.plot(*places[failed == 0].T, ".", color=plots.BLUE, markersize=2)
    axes.plot(*places[failed == 1].T, "x", color="black", markersize=2.5, markeredgewidth=0.5)
    for n, drawn, line in zip(
        pair, (axes.xaxis, axes.yaxis), (axes.axvline, axes.axhline), strict=True
    ):
        _mark(box.axes[n], drawn)
        for place in box.within[n] if isinstance(box.axes[n], Span) else ():
            if 0 < place < 1:
                line(place, color="black", linestyle="--", linewidth=0.8)
    axes.set(xlim=(0, 1), ylim=(0, 1), facecolor="#e5e9ed")


def _table_rows(name: str, limit: Row) -> dict[str, Row]:
    if "works" in limit:
        return {
            f"{name}: {v}": {"share of the best rate": r} for v, r in limit["relative_rate"].items()
        }
    ends = {f"works {word}": limit[word] or "no limit found" for word in ("from", "to")}
    return {name: {"searched": " to ".join(map(figure_text, limit["searched"]))} | ends}


def describe(found: Search, page: Page) -> Row:
    axes, checks = found.limits.axes, found.outcomes[found.first_check :]
    box, near = found.limits.box(), found.limits.box(MAPPED_SHARE).holds(found.places)
    limits = {axis.name: _limits(found, box, number) for number, axis in enumerate(axes)}
    checked = int(np.isfinite(checks).sum())
    inside = share_estimate(int(np.nansum(checks)), checked)
    clauses = [f"{name} is {words}" for name in limits if (words := _in_words(limits[name]))]
    if not inside or inside["value"] < TOO_SELDOM:
        page.verdict(
            f"It works in only {int(np.nansum(found.outcomes)):,} of {len(found.outcomes):,} "
            "frames, "
            "and no conditions were found in which it mostly does. The limits below mean little."
        )
    else:
        page.verdict(
            "It works best while:" if clauses else "No limit was found within what was searched.",
            *(f"\N{BULLET} {clause}" for clause in clauses),
            f"Inside that envelope it works in {percent_text(inside)} of {checked:,} fresh frames.",
        )
    page.text(
        f"A limit is where it works {PASS_AT_LIMIT:.0%} as often as it does at best. Brackets "
        "hold 95% "
        "intervals. Conditions can trade against each other, as range and visibility do: the "
        "limits "
        "are one box that fits, and the maps show the rest."
    )
    names = [axis.name for axis in axes]
    pairs = [(0, number) for number in range(1, len(axes))]
    pairs += [(names.index(a), names.index(b)) for a, b in PAIRS if {a, b} <= {*names[1:]}]
    if pairs:
        page.heading("Where it fails")
        page.text(
            "Each map holds the frames whose other conditions are within or near their limits: "
            "dots worked, and "
            "crosses failed. Dashed lines are limits, and grey has too few frames to tell."
        )
    for pair in pairs:
        page.plot(" and ".join(names[n] for n in pair), _heat_map, found, box, near, pair, lines=8)
    page.table(
        "Limits", {k: v for name in limits for k, v in _table_rows(name, limits[name]).items()}
    )
    return {"limits": limits, "works_inside": inside}
