"""report.json, and report.html with everything that it shows inside it."""

import base64
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from runway_synth.core.files import write_file
from runway_synth.core.types import Array, Row
from runway_synth.labels.encoding import Encoding

BLUE = "#2f6fb2"


def _inline(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def cell_text(value: Any) -> str:
    if isinstance(value, Mapping):
        span = "" if value["low"] is None else f" ({value['low']:.3f} to {value['high']:.3f})"
        return f"{value['value']:.3f}{span}"
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


class Page:
    def __init__(self, title: str) -> None:
        self._title = title
        self._blocks: list[tuple[str, Any]] = []

    def heading(self, text: str) -> None:
        self._blocks.append(("heading", text))

    def text(self, text: str) -> None:
        self._blocks.append(("text", text))

    def table(self, rows: Mapping[str, Mapping[str, Any]], corner: str = "") -> None:
        columns = list(dict.fromkeys(column for row in rows.values() for column in row))
        body = [
            [name, *(cell_text(row.get(column)) for column in columns)]
            for name, row in rows.items()
        ]
        self._blocks.append(("table", [[corner, *columns], *body]))

    def pictures(self, captioned: Iterable[tuple[Array, str]]) -> None:
        jpeg = Encoding(jpeg_quality=80).image
        self._blocks.append(
            ("pictures", [(_inline(jpeg(image), "jpeg"), text) for image, text in captioned])
        )

    def _plot(self, title: str, rows: int, draw: Any) -> None:
        # A dollar sign in a user's label would start a formula.
        with matplotlib.rc_context(
            {
                "text.parse_math": False,
                "font.size": 9,
                "axes.spines.top": False,
                "axes.spines.right": False,
            }
        ):
            figure = Figure((3.8, 0.9 + 0.26 * rows), 150, layout="constrained")
            draw(figure.add_subplot(title=title))
            figure.savefig(buffer := io.BytesIO(), format="png")
        if not self._blocks or self._blocks[-1][0] != "plots":
            self._blocks.append(("plots", []))
        self._blocks[-1][1].append((_inline(buffer.getvalue(), "png"), title))

    def bars(self, title: str, counts: Mapping[str, float]) -> None:
        names = list(counts)[::-1]
        self._plot(
            title, len(names), lambda axes: axes.barh(names, [counts[n] for n in names], color=BLUE)
        )

    def histogram(self, title: str, values: Sequence[float], logarithmic: bool = False) -> None:
        def draw(axes: Any) -> None:
            spread = logarithmic and 0 < 2 * min(values) < max(values)
            axes.hist(
                values, np.geomspace(min(values), max(values), 24) if spread else 24, color=BLUE
            )
            if spread:
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:,g}")  # The usual labels are formulas.
                axes.xaxis.set_minor_formatter("")

        self._plot(title, 6, draw)

    def intervals(self, title: str, estimates: Mapping[str, Row | None]) -> None:
        def draw(axes: Any) -> None:
            for name, found in reversed(list(estimates.items())):
                if found:
                    axes.plot(
                        [found["low"], found["high"]],
                        [name] * 2,
                        color=BLUE,
                        alpha=0.4,
                        linewidth=4,
                    )
                    axes.plot(found["value"], name, "o", color=BLUE)
            axes.set(xlim=(0, 1.02), ymargin=0.25)

        self._plot(title, len(estimates), draw)

    def write(self, report: Row, out: Path) -> None:
        source = Path(__file__).with_name("report.html").read_text("utf-8")
        html = jinja2.Template(source, autoescape=True).render(
            title=self._title, blocks=self._blocks, warnings=report.get("warnings", ())
        )
        write_file(out / "report.json", json.dumps(report, indent=1, allow_nan=False).encode())
        write_file(out / "report.html", html.encode())
