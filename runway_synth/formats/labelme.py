"""LabelMe, as BARS and RLD use it: one JSON file beside each image."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import CORNERS, LINES
from runway_synth.formats.entries import IGNORED, Entry, Shape, points_of
from runway_synth.formats.outgoing import Export, Items
from runway_synth.formats.pictures import open_image
from runway_synth.formats.source import NotFoundError, Source
from runway_synth.formats.spool import Spooled
from runway_synth.geometry.polygons import bounding_box, box_corners, outline

# X-AnyLabeling and LabelMe each have a name for a turned box.
_POLYGON_KINDS = ("polygon", "rotation", "oriented_rectangle", "quadrilateral")


def _mask_polygons(item: Row) -> list[Array]:
    """A `mask` shape is a small picture, whose first pixel lies at its first point."""
    pixels = np.array(open_image(base64.b64decode(item["mask"]), "its mask").convert("L"))
    return [
        points + np.floor(points_of(item["points"], 2).min(0)) for points in outline(pixels > 0)
    ]


def _shapes(source: Source, drawn: list[Row]) -> list[Shape]:
    """Shapes with one label and group id are one object; corners and lines join their runway."""
    shapes: dict[tuple[str, object], Shape] = {}
    labels = [str(item["label"]) for item in drawn]
    categories = source.categories(
        ["runway" if name in CORNERS + LINES else name for name in labels]
    )
    for number, (item, label, category) in enumerate(zip(drawn, labels, categories, strict=True)):
        kind = (item.get("shape_type") or "polygon").strip().lower()
        key = category, (number,) if item.get("group_id") is None else item["group_id"]
        shape = shapes.setdefault(key, Shape(category))
        if label in CORNERS:
            if shape.corners is None or shape.corners_visible is None:
                shape.corners, shape.corners_visible = np.full((4, 2), np.nan), [False] * 4
            shape.corners[CORNERS.index(label)] = points_of(item["points"], 1)[0]
            shape.corners_visible[CORNERS.index(label)] = not (item.get("flags") or {}).get(
                "hidden"
            )
        elif label in LINES:
            shape.lines[label] = points_of(item["points"], 2)
        elif kind == "rectangle":
            if shape.bbox:
                shape = shapes[category, (number,)] = Shape(category)
            shape.bbox = bounding_box(points_of(item["points"], 2))
        elif kind in _POLYGON_KINDS:
            shape.polygons = [*(shape.polygons or ()), points_of(item["points"], 3)]
        elif kind == "mask":
            shape.polygons = [*(shape.polygons or ()), *_mask_polygons(item)]
        elif category != IGNORED:
            raise ValueError(
                f"'{label}' is drawn as a {kind}; only polygons, rectangles and masks are read"
            )
        if category == "runway" and re.fullmatch(r"\d\d?[LCR]?", item.get("description") or ""):
            shape.designator = item["description"]
    return list(shapes.values())


def _image(source: Source, path: Path, labels: Row) -> tuple[Path, Spooled | None]:
    """The image that a file names, or that has its name, or that it holds."""
    names = [name for name in (labels.get("imagePath"), path.stem) if name]
    for name in names:
        with suppress(NotFoundError):
            return source.find_image(name, path), None
    if labels.get("imageData"):
        return path, source.spool.add(base64.b64decode(labels["imageData"]))
    return source.find_image(names[0], path), None


def read(source: Source) -> Iterator[Entry]:
    entries = []
    for path in source.files(".json"):
        with source.reading(path):
            labels = source.json(path)
            if "images" in labels and "shapes" not in labels:  # BARS keeps COCO files alongside.
                source.fates[path] = "a COCO file"
                continue
            airport = re.fullmatch(r"(?:XPlane_)?([A-Z]{4})_\d+", path.stem)
            entries.append(
                Entry(
                    str(path),
                    *_image(source, path, labels),
                    shapes=_shapes(source, labels["shapes"]),
                    stated_wh=(int(labels["imageWidth"]), int(labels["imageHeight"]))
                    if labels.get("imageWidth")
                    else None,
                    group=airport[1] if airport else None,
                    columns={"airport": airport[1]} if airport else {},
                )
            )
    outlined = any(shape.polygons for entry in entries for shape in entry.shapes or ())
    for entry in entries:
        entry.outlined = outlined
    return iter(entries)


def _drawn(label: str, points: Array, kind: str, group: int, **extra: object) -> Row:
    return {
        "label": label,
        "points": points.tolist(),
        "group_id": group,
        "shape_type": kind,
        "flags": {},
        **extra,
    }


def write(export: Export, split: str, items: Items) -> None:
    for item in items:
        shapes = []
        for group, (label, runway) in enumerate(export.objects(item)):
            name, note = export.name_of(label), (runway and runway.designator) or ""
            shapes += [
                _drawn(name, points, "polygon", group, description=note)
                for points in label.polygons or ()
            ]
            if not label.polygons:
                shapes.append(_drawn(name, box_corners(label.bbox)[[3, 1]], "rectangle", group))
            for number, corner in enumerate(
                () if runway is None or runway.corners is None else runway.corners
            ):
                if runway and np.isfinite(corner).all():
                    hidden = (
                        runway.corners_visible is not None and not runway.corners_visible[number]
                    )
                    shapes.append(
                        _drawn(
                            CORNERS[number], corner[None], "point", group, flags={"hidden": hidden}
                        )
                    )
            shapes += [
                _drawn(line, points, "linestrip", group)
                for line, points in (runway.lines.items() if runway else ())
            ]
        labels: Row = {
            "version": "5.0.1",
            "flags": {},
            "shapes": shapes,
            "imagePath": item.image.name,
            "imageData": None,
        }
        labels |= {"imageHeight": item.size_wh[1], "imageWidth": item.size_wh[0]}
        export.write(f"images/{split}/{item.image.stem}.json", json.dumps(labels))
