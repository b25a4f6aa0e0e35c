"""The airfield lights that a picture shows, as one table."""

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import LIGHT_COLOURS, LIGHT_KINDS
from runway_synth.labels.objects import stored_points

NONE = -1  # For `runway` and `id`, which are then stored as null.
LIGHT = np.dtype(
    [
        ("point", "f8", 2),
        ("position_world_m", "f8", 3),  # NaN in a photo, whose world is unknown.
        ("kind", "u1"),
        ("colour", "u1"),
        ("runway", "i2"),
        ("id", "i4"),
    ]
)
_NAMES = {"kind": LIGHT_KINDS, "colour": LIGHT_COLOURS}


def lights_to_row(lights: Array) -> Row:
    row: Row = {name: stored_points(lights[name]) for name in ("point", "position_world_m")}
    row |= {key: [names[n] for n in lights[key].tolist()] for key, names in _NAMES.items()}
    return row | {
        key: [None if n == NONE else n for n in lights[key].tolist()] for key in ("runway", "id")
    }


def lights_from_row(stored: Row) -> Array:
    lights = np.zeros(len(stored["point"]), LIGHT)
    if not len(lights):
        return lights
    lights["point"] = stored["point"]
    lights["position_world_m"] = [place or [np.nan] * 3 for place in stored["position_world_m"]]
    for key, names in _NAMES.items():
        lights[key] = list(map(names.index, stored[key]))
    for key in ("runway", "id"):
        lights[key] = [NONE if n is None else n for n in stored[key]]
    return lights


def renumbered(runways: Array, entries: dict[int, int]) -> Array:
    """Runway numbers as their new entries; NONE for those that have none."""
    table = np.full(int(runways.max(initial=0)) + 2, NONE)
    for old, new in entries.items():
        table[old : min(old + 1, len(table) - 1)] = new
    return np.asarray(table[runways])
