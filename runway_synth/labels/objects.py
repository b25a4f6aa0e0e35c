"""The labels of single things: objects, runways and painted lines."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from runway_synth.core.types import Array, Row, Size, Window
from runway_synth.core.vocabulary import CATEGORIES, DEBRIS, LINES, RUNWAY
from runway_synth.geometry.polygons import area, bounding_box, box_corners, outline, rasterise


@dataclass(frozen=True)
class ObjectLabel:
    category: int
    bbox: tuple[float, ...]
    area: float
    polygons: list[Array] | None = None
    runway: int | None = None  # The entry of `runways` that it is, or lies on.
    kind: str | None = None  # A finer class: a type of aircraft, or a user's own debris.
    id: int | None = None  # The same in every frame of a scene.

    def class_among(self, classes: Collection[str]) -> str | None:
        """The finest of its names that is one of these."""
        names = self.kind, CATEGORIES[self.category], CATEGORIES[min(self.category, DEBRIS)]
        return next((name for name in names if name in classes), None)

    def with_shape_of(self, other: "ObjectLabel | None") -> "ObjectLabel | None":
        return other and replace(self, bbox=other.bbox, area=other.area, polygons=other.polygons)

    @classmethod
    def from_polygons(
        cls, category: int, polygons: list[Array], runway: int | None = None
    ) -> "ObjectLabel | None":
        if not polygons:
            return None
        return cls(
            category,
            bounding_box(np.concatenate(polygons)),
            sum(map(area, polygons)),
            polygons,
            runway,
        )

    @classmethod
    def from_mask(
        cls,
        category: int,
        mask: Array,
        runway: int | None = None,
        corner_px: tuple[int, int] = (0, 0),
    ) -> "ObjectLabel | None":
        """The object that fills a mask (or a window at `corner_px`); None if it is empty."""
        polygons = [points + corner_px for points in outline(mask)]
        if not polygons:
            return None
        bbox = tuple(map(int, bounding_box(np.concatenate(polygons))))
        return cls(category, bbox, int(np.count_nonzero(mask)), polygons, runway)


@dataclass(frozen=True)
class RunwayLabel:
    """Arrays hold NaN where the stored row holds null."""

    designator: str | None = None
    is_target: bool | None = None
    corners: Array | None = None
    corners_visible: list[bool] | None = None
    corners_world_m: Array | None = None
    visible_fraction: float | None = None
    outline: Array | None = None
    lines: dict[str, Array] = field(default_factory=dict)
    id: int | None = None

    def to_row(self) -> Row:
        points = {
            name: stored_points(getattr(self, name))
            for name in ("corners", "corners_world_m", "outline")
        }
        return (
            vars(self)
            | points
            | {"lines": {name: stored_points(self.lines.get(name)) for name in LINES}}
        )

    @classmethod
    def from_row(cls, row: Row) -> "RunwayLabel":
        points: Row = {
            name: loaded_points(row[name]) for name in ("corners", "corners_world_m", "outline")
        }
        lines: Row = {
            name: loaded_points(line) for name, line in row["lines"].items() if line is not None
        }
        fields: Row = row | points | {"lines": lines}
        return cls(**fields)


class PaintedLine(NamedTuple):
    marking: str
    points: Array


def stored_points(points: Array | None) -> list[list[float] | None] | None:
    if points is None:
        return None
    listed = points.tolist()
    return [p if p[0] == p[0] else None for p in listed] if math.isnan(points.sum()) else listed


def loaded_points(stored: list[list[float] | None] | None) -> Array | None:
    return None if stored is None else np.array([point or (np.nan, np.nan) for point in stored])


def objects_to_row(objects: list[ObjectLabel]) -> Row:
    return {
        "bbox": [list(map(float, label.bbox)) for label in objects],
        "category": [label.category for label in objects],
        "area": [float(label.area) for label in objects],
        "segmentation": [
            label.polygons and [p.ravel().tolist() for p in label.polygons] for label in objects
        ],
        "runway": [label.runway for label in objects],
        "kind": [label.kind for label in objects],
        "id": [label.id for label in objects],
    }


def objects_from_row(stored: Row) -> list[ObjectLabel]:
    fields = (
        stored[name]
        for name in ("category", "bbox", "area", "segmentation", "runway", "kind", "id")
    )
    return [
        ObjectLabel(
            category, tuple(bbox), area, flat and [np.reshape(p, (-1, 2)) for p in flat], *rest
        )
        for category, bbox, area, flat, *rest in zip(*fields, strict=True)
    ]


def runway_pixels(objects: Iterable[ObjectLabel], size_wh: Size) -> Array:
    runways = (label for label in objects if label.category == RUNWAY)
    return rasterise((points for label in runways for points in label.polygons or ()), size_wh)


def pixels_of(label: ObjectLabel, size_wh: tuple[int, int]) -> Array:
    return rasterise(label.polygons or [box_corners(label.bbox)], size_wh)


def pixels_around(label: ObjectLabel) -> tuple[Window, Array]:
    """The window that holds an object, and the pixels of it that are the object's."""
    x, y, width, height = label.bbox
    left, top = math.floor(x), math.floor(y)
    right = max(math.ceil(x + width - 1e-6), left + 1)
    bottom = max(math.ceil(y + height - 1e-6), top + 1)
    shapes = [points - (left, top) for points in label.polygons or [box_corners(label.bbox)]]
    return np.s_[top:bottom, left:right], rasterise(shapes, (right - left, bottom - top))


def occlusion_of(runways: list[RunwayLabel]) -> str | None:
    """How much of the target runway, where it lies in the frame, is hidden."""
    share = next((runway.visible_fraction for runway in runways if runway.is_target), None)
    if share is None:
        return None
    return "none" if share >= 0.98 else "partial" if share >= 0.5 else "heavy" if share else "full"
