"""Divides a test set by range, and by every condition and setting that varies in it."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.labels.columns import COLUMN_NAMES, FLAT_COLUMNS, SCORE_COLUMNS
from runway_synth.labels.sample import Sample

Slices = dict[str, dict[str, Array]]  # For each condition and value, which rows have it.
MOST_VALUES, QUANTILE_BANDS = 16, 4
BANDS = {"distance_m": (0, 500, 1000, 2000, 4000), "runway_px": (0, 20, 35, 60, 120)}
_NO_CONDITIONS = ("caption", "scene", "frame_index", "latitude_deg", "longitude_deg", "altitude_m")
CONDITIONS = tuple(name for name in FLAT_COLUMNS if name not in (*_NO_CONDITIONS, *SCORE_COLUMNS))


def runway_px(sample: Sample) -> float | None:
    """The longer side of the largest runway's box."""
    return max(
        (max(o.bbox[2:]) for o in sample.objects or () if o.category == RUNWAY), default=None
    )


def _conditions(sample: Sample) -> Row:
    columns = sample.columns
    values = {"distance_m": None, "runway_px": runway_px(sample)}
    values |= {name: columns.get(name) for name in (*CONDITIONS, *columns.keys() - COLUMN_NAMES)}
    if columns.get("aircraft"):
        values["offset_m"] = columns["aircraft"]["offset_m"]
    if camera := sample.camera:
        width, height = camera.size_wh
        sides = camera.lens.directions(np.array([[0, height / 2], [width, height / 2]]))
        fov_deg = np.degrees(np.ptp(np.arctan2(sides[:, 0], sides[:, 2])))
        values |= {"fov_deg": fov_deg, "camera": camera.name, "lens": camera.lens.model}  # type: ignore[dict-item]
    return values


def _rounded(value: float, digits: int) -> float:
    return float(f"{round(value, 6):.{digits}g}") + 0.0


def _band(edges: Sequence[float], number: int) -> str:
    if number in (0, len(edges)):
        return f"{edges[-1]:g} up" if number else f"under {edges[0]:g}"
    return f"{edges[number - 1]:g} to {edges[number]:g}"


def _of_numbers(name: str, values: Array) -> dict[str, Array]:
    known = values[np.isfinite(values)]
    rounded = np.array([_rounded(value, 4) for value in values.tolist()])
    if len(distinct := np.unique(rounded[np.isfinite(rounded)])) <= min(
        MOST_VALUES, len(known) / 2
    ):
        return {f"{value:g}": rounded == value for value in distinct}
    inner = np.quantile(known, np.arange(1, QUANTILE_BANDS) / QUANTILE_BANDS)
    digits = next(
        (d for d in (2, 3, 4) if len({_rounded(v, d) for v in inner}) == len(set(inner))), 5
    )
    edges = BANDS.get(name) or sorted({_rounded(value, digits) for value in inner})
    bands = np.where(np.isfinite(values), np.searchsorted(edges, values, "right"), -1)
    return {_band(edges, number): bands == number for number in np.unique(bands[bands >= 0])}


def _of_column(name: str, values: list[Any]) -> dict[str, Array]:
    known = [value for value in values if value is not None]
    if known and all(isinstance(v, int | float) and not isinstance(v, bool) for v in known):
        return _of_numbers(name, np.array(values, float))
    words = sorted({value for value in known if isinstance(value, str | bool)}, key=str)
    # A name that nearly every row has its own of, as drawn airports do, is no condition.
    if len(words) > (MOST_VALUES if name != "airport" else len(values) / 5):
        return {}
    cells = np.fromiter(values, object)
    return {str(word): cells == word for word in words}


def _of_effects(samples: Sequence[Sample]) -> dict[str, Array]:
    """The rows that have each effect or ingredient, if others lack it."""
    switches = [
        {
            name
            for stage in sample.provenance.get("stages", ())
            for name in stage.get("switches", ())
        }
        for sample in samples
    ]
    rows = {
        name: np.array([name in own for own in switches]) for name in sorted(set().union(*switches))
    }
    return {name: has for name, has in rows.items() if not has.all()}


def slices_of(samples: Sequence[Sample]) -> Slices:
    rows = list(map(_conditions, samples))
    names = dict.fromkeys(name for row in rows for name in row)
    slices = {name: _of_column(name, [row.get(name) for row in rows]) for name in names}
    slices = {name: parts for name, parts in slices.items() if len(parts) > 1}
    return slices | ({"effect": effects} if (effects := _of_effects(samples)) else {})


def slice_holding(names: Iterable[str], value: float) -> str | None:
    """Among the names of a number's slices. Of single values, it is the nearest."""
    singles = {}
    for name in names:
        low, *high = map(float, re.findall(r"-?[\d.]+(?:e[+-]\d+)?", name))
        if " " not in name:
            singles[name] = abs(value - low)
        elif (
            value < low if name.startswith("under") else low <= value < min(high, default=math.inf)
        ):
            return name
    return min(singles, key=singles.__getitem__, default=None)
