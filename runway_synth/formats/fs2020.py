"""The FS2020 runway dataset: colour masks at 1920x1080, and lines at 640x360."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from runway_synth.core.splits import Role
from runway_synth.core.types import Row
from runway_synth.formats.entries import Entry, Shape, points_of
from runway_synth.formats.folders import IMAGE_SUFFIXES, split_mentioned
from runway_synth.formats.source import Source

LINE_FRAME_WH = (640, 360)
_LINES = {
    "LEDG": "left_edge",
    "REDG": "right_edge",
    "CTL": "centreline",
    "AIMP": "aiming_point_front",
    "THR": "threshold_rear",
    "PAPI": "papi",
}


def _runway(drawn: list[Row]) -> Shape:
    shape = Shape("runway", is_target=True)
    for item in drawn:
        label = str(item["label"]).upper()
        name = next((name for start, name in _LINES.items() if label.startswith(start)), None)
        if name is None:
            raise ValueError(f"line '{item['label']}' is not one of {', '.join(_LINES)}")
        line = points_of(item["points"], 2)
        # Ours run from near to far, or from left to right.
        lengthwise = name in ("left_edge", "right_edge", "centreline")
        shape.lines[name] = (
            line[::-1]
            if (line[0, 1] < line[-1, 1] if lengthwise else line[0, 0] > line[-1, 0])
            else line
        )
    if {"left_edge", "right_edge"} <= shape.lines.keys():
        left, right = shape.lines["left_edge"], shape.lines["right_edge"]
        corners = np.array([left[0], right[0], right[-1], left[-1]])
        # An edge that the frame cuts doesn't end at a corner.
        cut = (np.minimum(np.abs(corners), np.abs(corners - LINE_FRAME_WH)) <= 1).any(
            1, keepdims=True
        )
        shape.corners = np.where(cut, np.nan, corners)
        shape.polygons = None if cut.any() else [corners]
    return shape


def read(source: Source) -> Iterator[Entry]:
    images: dict[tuple[Role | None, str], Path] = {}
    masks: dict[tuple[Role | None, str], Path] = {}
    # The large copy of an image sorts first, and is the one kept.
    for path in source.files(*IMAGE_SUFFIXES):
        folder = path.parent.relative_to(source.root)
        kind = masks if "label" in str(folder).lower() else images
        if kind.setdefault((split_mentioned(folder), path.stem), path) != path:
            source.fates[path] = "a smaller copy"
    lines = {}
    for path in source.files(".json"):
        with source.reading(path):
            for name, drawn in source.json(path).items():
                lines[split_mentioned(path.name), Path(name).stem] = f"{path}, {name}", drawn
    for key in sorted((masks.keys() | lines.keys()) - images.keys(), key=str):
        source.faults.append(f"{masks.get(key) or lines[key][0]}: there is no image of that name")
    for key, image in images.items():
        place, drawn = lines.get(key, (str(image), None))
        source.named.add(image)
        with source.reading(place):
            if drawn is None and key not in masks:
                raise ValueError("it has neither lines nor a mask")
            yield Entry(
                place,
                image,
                name=f"{key[0] or 'all'}/{image.stem}",
                shapes=[_runway(drawn)] if drawn else [],
                label_wh=LINE_FRAME_WH,
                mask=masks.get(key),
                mask_style="colours",
                split=key[0],
                columns={"view": "approach"},
            )
