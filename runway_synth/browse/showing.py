"""One row for the page: its pixels, the shapes to draw over them, and its other columns."""

import json
from collections.abc import Collection

import numpy as np

from runway_synth.core.types import Row
from runway_synth.core.vocabulary import (
    CATEGORIES,
    LIGHT_COLOURS,
    PAINTED,
    PALETTE,
    Marking,
    Surface,
)
from runway_synth.labels.columns import PICTURE_COLUMNS, from_row
from runway_synth.labels.drawing import CORNER_COLOURS, LIGHT_RINGS, annotated, colour_of
from runway_synth.labels.encoding import Encoding
from runway_synth.labels.objects import stored_points
from runway_synth.labels.sample import Sample

_PLANES = {"mask": "mask", "marking_mask": "markings", "depth": "depth"}  # And their overlays.
_CORNERS = ("near-left", "near-right", "far-right", "far-left")
LEGEND = {
    "mask": {s.name.lower().replace("_", " "): PALETTE[s] for s in Surface if s},
    "markings": {m.name.lower().replace("_", " "): PALETTE[m] for m in Marking if m},
    "corners": dict(zip(_CORNERS, CORNER_COLOURS, strict=True)),
    "lights": dict(zip(LIGHT_COLOURS, LIGHT_RINGS, strict=True)),
}


def picture_of(row: Row, overlays: Collection[str], width_px: int | None) -> tuple[bytes, str]:
    """With only the overlays that are pixels themselves. At full size it loses nothing."""
    planes = [column for column, overlay in _PLANES.items() if overlay in overlays]
    sample, kind = from_row(row, planes), "jpeg" if width_px else "png"
    width_px = min(width_px or sample.size_wh[0], sample.size_wh[0])
    picture = annotated(sample, width_px, [_PLANES[column] for column in planes])
    return Encoding(kind).image(picture), f"image/{kind}"


def _things(sample: Sample) -> Row:
    confidences = sample.columns.get("confidence")
    return {
        "boxes": [
            {
                "bbox": label.bbox,
                "name": (label.kind or CATEGORIES[label.category])
                + (f" {confidences[label.id]:.2f}" if confidences else ""),
                "colour": colour_of(label),
                "marking": label.category in PAINTED,
            }
            for label in sample.objects or ()
        ],
        "runways": [
            {"corners": stored_points(runway.corners), "visible": runway.corners_visible}
            for runway in sample.runways or ()
            if runway.corners is not None
        ],
    }


def shapes_of(row: Row, predicted: Row | None) -> Row:
    sample = from_row(row, ())
    lines = [line for runway in sample.runways or () for line in runway.lines.values()]
    lines += [points for _, points in sample.painted_lines or ()]
    lines += [] if sample.horizon is None else [sample.horizon]
    lights = row["lights"] or {"point": [], "colour": []}
    return _things(sample) | {
        "size": sample.size_wh,
        "lines": [line[np.isfinite(line[:, 0])].round(2).tolist() for line in lines],
        "lights": list(zip(lights["point"], lights["colour"], strict=True)),
        "predicted": predicted and _things(from_row(predicted, ())),
    }


def details_of(row: Row) -> Row:
    """What is known, with the plainest first; and the names of the rest."""
    details = {name: value for name, value in row.items() if name not in PICTURE_COLUMNS}
    details["provenance"] = json.loads(row["provenance"])
    if objects := row["objects"]:
        columns = (objects[key] for key in ("category", "kind", "bbox", "area"))
        details["objects"] = [
            {"category": CATEGORIES[category], "kind": kind, "bbox": bbox, "area": area}
            for category, kind, bbox, area in zip(*columns, strict=True)
        ]
    names = sorted(
        details, key=lambda name: (name != "id", isinstance(details[name], dict | list), name)
    )
    return {
        "known": {name: details[name] for name in names if details[name] is not None},
        "unknown": sorted(name for name in row if row[name] is None),
    }
