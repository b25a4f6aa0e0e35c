"""Bootstrap intervals that resample whole groups, and scores broken down by condition and range."""

from collections.abc import Sequence

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.evaluate.scoring import Scores
from runway_synth.labels.sample import Sample

DRAWS = 500
CONDITIONS = ("weather", "lighting", "background", "occlusion", "surface_state", "view")
# The edges of the bands that scores are given for.
BANDS = {"distance_m": (0, 500, 1000, 2000, 4000), "runway_px": (0, 20, 35, 60, 120)}


def band_of(name: str, value: float | None) -> str | None:
    if value is None:
        return None
    edges = BANDS[name]
    number = max(int(np.searchsorted(edges, value, "right")), 1)
    return f"{edges[number - 1]} to {edges[number]}" if number < len(edges) else f"{edges[-1]} up"


def runway_px(sample: Sample) -> float | None:
    """The longer side of the largest runway's box."""
    return max(
        (max(o.bbox[2:]) for o in sample.objects or () if o.category == RUNWAY), default=None
    )


def estimate(values: Array) -> Row | None:
    """From a metric on the rows as they are, followed by its draws."""
    if np.isnan(values[0]):
        return None
    draws = values[1:][np.isfinite(values[1:])]
    low, high = np.percentile(draws, (2.5, 97.5)).round(4).tolist() if len(draws) else (None, None)
    return {"value": round(float(values[0]), 4), "low": low, "high": high}


class Bootstrap:
    """Frames of one video fail together, so resampling single rows would feign certainty."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        names, self._groups = np.unique([sample.group for sample in samples], return_inverse=True)
        count = len(names)
        draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, DRAWS)
        self._weights = np.vstack([np.ones(count), draws])[:, self._groups]

    def _within(self, rows: Array) -> Array:
        """One group alone gives no interval."""
        return (self._weights * rows)[: None if len(set(self._groups[rows])) > 1 else 1]

    def draws(self, scores: Scores) -> dict[str, Array]:
        return scores(self._within(np.ones(len(self._samples), bool)))

    def breakdown(self, scores: Scores) -> dict[str, dict[str, Row]]:
        columns = {
            name: [sample.columns.get(name) for sample in self._samples] for name in CONDITIONS
        }
        columns["distance_m"] = [
            band_of("distance_m", s.columns.get("distance_m")) for s in self._samples
        ]
        columns["runway_px"] = [band_of("runway_px", runway_px(sample)) for sample in self._samples]
        parts: dict[str, dict[str, Row]] = {}
        for name, column in columns.items():
            values = sorted(
                set(column) - {None},
                key=lambda v: int(str(v).split()[0]) if name in BANDS else str(v),
            )
            for value in values if len(values) > 1 else ():
                rows = np.array([own == value for own in column])
                metrics = scores(self._within(rows))
                parts.setdefault(name, {})[str(value)] = {"rows": int(rows.sum())} | {
                    metric: estimate(draws) for metric, draws in metrics.items()
                }
        return parts
