"""report.json, and report.html with everything that it shows inside it.

A page opens with its verdict, goes on with plots and pictures, and ends with its tables.
"""

import base64
import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from runway_synth.core.files import write_file
from runway_synth.core.types import Array, Row
from runway_synth.evaluate.interval_chart import interval_chart
from runway_synth.labels.encoding import Encoding


def _inline(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


@cache
def _template() -> jinja2.Template:
    source = Path(__file__).with_name("report.html").read_text("utf-8")
    template: jinja2.Template = jinja2.Template(source, autoescape=True)
    return template


def figure_text(value: float) -> str:
    """To three figures, and never with an exponent."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{round(value, 3) + 0.0:.3g}"


def cell_text(value: Any, text: Callable[[float], str] = figure_text) -> str:
    if isinstance(value, Mapping):
        span = "" if value["low"] is None else f" ({text(value['low'])} to {text(value['high'])})"
        return f"{text(value['value'])}{span}"
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def percent_text(share: Row) -> str:
    return cell_text(share, "{:.0%}".format)


class Page:
    def __init__(self, title: str) -> None:
        self._title = title
        self._verdict: list[str] = []
        self._blocks: list[tuple[str, Any]] = []
        self._tables: list[tuple[str, list[list[str]], bool]] = []

    def verdict(self, *sentences: str) -> None:
        self._verdict += sentences

    def heading(self, text: str) -> None:
        self._blocks.append(("heading", text))

    def text(self, text: str) -> None:
        self._blocks.append(("text", text))

    def table(
        self, title: str, rows: Mapping[str, Mapping[str, Any]], folded: bool = False
    ) -> None:
        columns = list(dict.fromkeys(column for row in rows.values() for column in row))
        body = [
            [name, *(cell_text(row.get(column)) for column in columns)]
            for name, row in rows.items()
        ]
        self._tables.append((title, [["", *columns], *body], folded))

    def pictures(self, captioned: Iterable[tuple[Array, str]]) -> None:
        jpeg = Encoding(jpeg_quality=85).image
        self._blocks.append(
            ("pictures", [(_inline(jpeg(image), "jpeg"), text) for image, text in captioned])
        )

    def plot(self, title: str, draw: Callable[..., None], *data: Any, lines: int = 7) -> None:
        """`lines` is its height, in lines of text."""
        # Matplotlib takes half a second to import, and a report of scores needs none of it.
        from runway_synth.evaluate.plots import as_png

        self._add_plot(_inline(as_png(title, draw, data, lines), "png"), title)

    def _add_plot(self, source: str, title: str) -> None:
        if not self._blocks or self._blocks[-1][0] != "plots":
            self._blocks.append(("plots", []))
        self._blocks[-1][1].append((source, title))

    def intervals(
        self, title: str, estimates: Mapping[str, Row | None], shares: bool = True
    ) -> None:
        self._add_plot(_inline(interval_chart(title, estimates, shares).encode(), "svg+xml"), title)

    def write(self, report: Row, out: Path) -> Row:
        """Returns the report as it is stored, with its verdict."""
        report = {"verdict": self._verdict} | report
        for message in report.get("warnings", ()):
            warnings.warn(message, stacklevel=3)
        html = _template().render(
            title=self._title, report=report, blocks=self._blocks, tables=self._tables
        )
        write_file(out / "report.json", json.dumps(report, indent=1, allow_nan=False).encode())
        write_file(out / "report.html", html.encode())
        return report
