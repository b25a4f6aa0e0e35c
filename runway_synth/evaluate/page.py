"""report.json, and report.html with everything that it shows inside it.

A page opens with its verdict, goes on with plots and pictures, and ends with its tables.
"""

import base64
import io
import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from runway_synth.core.files import write_file
from runway_synth.core.types import Array, Row
from runway_synth.evaluate import plots
from runway_synth.labels.encoding import Encoding

_STYLE: Any = {
    "text.parse_math": False,  # A dollar sign in a user's label would start a formula.
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def _inline(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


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
        with matplotlib.rc_context(_STYLE):
            figure = Figure((3.8, 0.9 + 0.26 * lines), 150, layout="constrained")
            draw(figure.add_subplot(), *data)
            figure.suptitle(title, fontsize=10)
            figure.savefig(buffer := io.BytesIO(), format="png")
        if not self._blocks or self._blocks[-1][0] != "plots":
            self._blocks.append(("plots", []))
        self._blocks[-1][1].append((_inline(buffer.getvalue(), "png"), title))

    def intervals(
        self, title: str, estimates: Mapping[str, Row | None], shares: bool = True
    ) -> None:
        self.plot(title, plots.intervals, estimates, shares, lines=len(estimates))

    def write(self, report: Row, out: Path) -> Row:
        """Returns the report as it is stored, with its verdict."""
        report = {"verdict": self._verdict} | report
        for message in report.get("warnings", ()):
            warnings.warn(message, stacklevel=3)
        source = Path(__file__).with_name("report.html").read_text("utf-8")
        html = jinja2.Template(source, autoescape=True).render(
            title=self._title, report=report, blocks=self._blocks, tables=self._tables
        )
        write_file(out / "report.json", json.dumps(report, indent=1, allow_nan=False).encode())
        write_file(out / "report.html", html.encode())
        return report
