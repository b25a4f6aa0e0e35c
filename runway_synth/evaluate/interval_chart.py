"""Estimates with their intervals, as SVG. Matplotlib would take 0.1 s for each of many."""

import math
from collections.abc import Mapping
from html import escape

from runway_synth.core.types import Row

BLUE, ORANGE, GREY = "#2f6fb2", "#d9730d", "#57606a"
WIDTH_PX, LINE_PX, LETTER_PX, MOST_LETTERS = 380, 25, 6.6, 30


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the two."""
    rough = (high - low or 1) / 5
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough * 0.999)
    first = math.floor(low / step)
    return [step * n for n in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _text(x: float, y: float, anchor: str, words: str, size_px: int = 12) -> str:
    place = f'x="{x:.1f}" y="{y}" text-anchor="{anchor}" font-size="{size_px}"'
    return f"<text {place}>{escape(''.join(filter(str.isprintable, words)))}</text>"


def _line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<path d="M{x1:.1f} {y1}L{x2:.1f} {y2}" {style}/>'


def interval_chart(title: str, estimates: Mapping[str, Row | None], shares: bool) -> str:
    """Shares are drawn from 0 to 1, and other values beside a line at zero."""
    known = {name: found for name, found in estimates.items() if found}
    ends = [0, *(end for found in known.values() for end in found.values() if end is not None)]
    ticks = _ticks(0, 1) if shares else _ticks(min(ends), max(ends))
    left = 16 + LETTER_PX * min(max(map(len, known), default=0), MOST_LETTERS)
    top, bottom = 30, 30 + LINE_PX * len(known)

    def x_of(value: float) -> float:
        return left + (WIDTH_PX - 20 - left) * (value - ticks[0]) / (ticks[-1] - ticks[0])

    parts = [_text(WIDTH_PX / 2, 18, "middle", title, 13)]
    for tick in ticks:
        colour = "#e5e9ed" if tick or shares else GREY
        parts.append(_line(x_of(tick), top, x_of(tick), bottom, f'stroke="{colour}"'))
        parts.append(_text(x_of(tick), bottom + 16, "middle", f"{tick:g}"))
    for number, (name, found) in enumerate(known.items()):
        y = top + LINE_PX * (number + 0.5)
        short = name if len(name) <= MOST_LETTERS else f"{name[: MOST_LETTERS - 1]}…"
        parts.append(_text(left - 8, y + 4, "end", short))
        if found["low"] is not None:
            style = f'stroke="{BLUE}" stroke-width="6" opacity="0.4"'
            parts.append(_line(x_of(found["low"]), y, x_of(found["high"]), y, style))
        parts.append(f'<circle cx="{x_of(found["value"]):.1f}" cy="{y}" r="4.5" fill="{BLUE}"/>')
    frame = f'width="{WIDTH_PX}" height="{bottom + 26}" viewBox="0 0 {WIDTH_PX} {bottom + 26}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {frame} font-family="sans-serif">'
        f"{''.join(parts)}</svg>"
    )
