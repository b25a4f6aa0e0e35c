"""A sample in memory, and its conversion to and from a stored row. See docs/schema.md."""

import io
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from runway_synth.camera import Camera
from runway_synth.jit import Array
from runway_synth.polygons import area, bounding_box, outline
from runway_synth.vocabulary import CATEGORIES, DEBRIS, LINES, PALETTE, RUNWAY

Row = dict[str, Any]
TEXT_COLUMNS = (
    "weather",
    "lighting",
    "background",
    "season",
    "view",
    "surface_state",
    "occlusion",
    "airport",
    "origin",
    "caption",
)
SCORE_COLUMNS = ("edge_score", "marking_score", "drift", "extra_runway_score", "condition_score")
NUMBER_COLUMNS = (
    *("visibility_m", "sun_elevation_deg", "distance_m", "height_m", "lateral_angle_deg"),
    *("vertical_angle_deg", "yaw_deg", "pitch_deg", "roll_deg", "time_s", "gsd_m"),
    *SCORE_COLUMNS,
)
COUNT_COLUMNS = ("scene", "frame_index")
FLAT_COLUMNS = TEXT_COLUMNS + NUMBER_COLUMNS + COUNT_COLUMNS
PICTURE_COLUMNS = ("image", "mask", "marking_mask", "depth")
ADDED_IN_FORMAT_2 = ("gsd_m", *SCORE_COLUMNS, "painted_lines", "horizon")
_PALETTE_BYTES = bytes(np.ravel(PALETTE).tolist())


@dataclass(frozen=True)
class ObjectLabel:
    category: int
    bbox: tuple[float, ...]
    area: float
    polygons: list[Array] | None = None
    runway: int | None = None  # The entry of `runways` that it is, or lies on.
    kind: str | None = None  # A finer class: a type of aircraft, or a user's own debris.

    def class_among(self, classes: Collection[str]) -> str | None:
        """The finest of its names that is one of these."""
        names = self.kind, CATEGORIES[self.category], CATEGORIES[min(self.category, DEBRIS)]
        return next((name for name in names if name in classes), None)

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

    def to_row(self) -> Row:
        points = {
            name: _stored(getattr(self, name)) for name in ("corners", "corners_world_m", "outline")
        }
        return (
            vars(self) | points | {"lines": {name: _stored(self.lines.get(name)) for name in LINES}}
        )

    @classmethod
    def from_row(cls, row: Row) -> "RunwayLabel":
        points: Row = {
            name: _points(row[name]) for name in ("corners", "corners_world_m", "outline")
        }
        lines: Row = {
            name: _points(line) for name, line in row["lines"].items() if line is not None
        }
        fields: Row = row | points | {"lines": lines}
        return cls(**fields)


class PaintedLine(NamedTuple):
    marking: str
    points: Array


def _stored(points: Array | None) -> list[list[float] | None] | None:
    return None if points is None else [p if p[0] == p[0] else None for p in points.tolist()]


def _points(stored: list[list[float] | None] | None) -> Array | None:
    return None if stored is None else np.array([point or (np.nan, np.nan) for point in stored])


@dataclass(frozen=True)
class Encoding:
    image_format: str = "jpeg"  # Or "png"; or "raw", which is quick and large, for streams.
    jpeg_quality: int = 90

    def image(self, pixels: Array) -> bytes:
        suffix, options = {
            "jpeg": (".jpg", (cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality)),
            "png": (".png", ()),
            "raw": (".ppm", ()),
        }[self.image_format]
        return cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()

    def mask(self, ids: Array) -> bytes:
        picture = Image.fromarray(ids)
        picture.putpalette(_PALETTE_BYTES)
        # zlib's run-length mode would halve the size, but make reading two thirds slower.
        return _saved(picture, "BMP" if self.image_format == "raw" else "PNG", compress_level=1)

    def depth(self, depth_m: Array) -> bytes:
        # Rounding to 12 binary digits errs by 0.025% at most, and lets the rest compress away.
        rounded = ((depth_m.astype(np.float32).view(np.uint32) + 0x800) & 0xFFFFF000).view(
            np.float32
        )
        compression = None if self.image_format == "raw" else "tiff_adobe_deflate"
        return _saved(Image.fromarray(rounded), "TIFF", compression=compression)


def _saved(picture: Image.Image, file_format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, file_format, **options)
    return buffer.getvalue()


def open_picture(cell: Row) -> Image.Image:
    return Image.open(io.BytesIO(cell["bytes"]))


@dataclass(frozen=True)
class Sample:
    """None stands for what the source can't know; an empty list, for nothing being there."""

    id: str
    group: str
    picture: Array | bytes  # RGB pixels, or a file's bytes that need no change.
    mask: Array | None = None
    marking_mask: Array | None = None
    depth_m: Array | None = None
    objects: list[ObjectLabel] | None = None
    runways: list[RunwayLabel] | None = None
    camera: Camera | None = None
    columns: Row = field(default_factory=dict)
    provenance: Row = field(default_factory=dict)
    painted_lines: list[PaintedLine] | None = None
    horizon: Array | None = None

    @property
    def image(self) -> Array:
        """(h, w, 3) RGB. Decoded anew on each use, so keep the result."""
        if isinstance(self.picture, bytes):
            return np.asarray(
                cv2.imdecode(np.frombuffer(self.picture, np.uint8), cv2.IMREAD_COLOR_RGB)
            )
        return self.picture

    @cached_property
    def size_wh(self) -> tuple[int, int]:
        if isinstance(self.picture, bytes):
            return open_picture({"bytes": self.picture}).size
        return self.picture.shape[1], self.picture.shape[0]

    def through(self, stage: Row, **changes: Any) -> "Sample":
        """The sample with these fields changed, and the stage added to its history."""
        history = {"stages": [*self.provenance.get("stages", ()), stage]}
        return replace(self, provenance=self.provenance | history, **changes)

    def child(self, suffix: str, origin: str) -> "Sample":
        """The sample as a new row that descends from this one."""
        lineage = {"parent": self.id, "template": self.provenance.get("template", self.id)}
        return replace(
            self,
            id=f"{self.id}-{suffix}",
            columns=self.columns | {"origin": origin},
            provenance=self.provenance | lineage,
        )

    def to_row(self, encoding: Encoding) -> Row:
        def cell(value: Array | bytes | None, encode: Any) -> Row | None:
            data = value if value is None or isinstance(value, bytes) else encode(value)
            return None if data is None else {"bytes": data, "path": None}

        objects = self.objects
        return {
            "image": cell(self.picture, encoding.image),
            "mask": cell(self.mask, encoding.mask),
            "marking_mask": cell(self.marking_mask, encoding.mask),
            "depth": cell(self.depth_m, encoding.depth),
            "id": self.id,
            "group": self.group,
            **{name: self.columns.get(name) for name in FLAT_COLUMNS},
            "objects": None
            if objects is None
            else {
                "bbox": [list(map(float, label.bbox)) for label in objects],
                "category": [label.category for label in objects],
                "area": [float(label.area) for label in objects],
                "segmentation": [
                    label.polygons and [p.ravel().tolist() for p in label.polygons]
                    for label in objects
                ],
                "runway": [label.runway for label in objects],
                "kind": [label.kind for label in objects],
            },
            "painted_lines": self.painted_lines
            and [
                {"marking": name, "points": points.tolist()} for name, points in self.painted_lines
            ],
            "horizon": _stored(self.horizon),
            "runways": self.runways and [runway.to_row() for runway in self.runways],
            "camera": self.camera and self.camera.to_row(),
            "provenance": json.dumps(self.provenance, sort_keys=True),
        }

    @classmethod
    def from_row(cls, row: Row, planes: Collection[str] = PICTURE_COLUMNS) -> "Sample":
        """From a row whose pictures are still encoded. Only the named planes are decoded."""
        mask, marking_mask, depth_m = (
            np.array(open_picture(row[name])) if row[name] and name in planes else None
            for name in PICTURE_COLUMNS[1:]
        )
        stored, objects = row["objects"], None
        if stored is not None:
            fields = (
                stored[name]
                for name in ("category", "bbox", "area", "segmentation", "runway", "kind")
            )
            objects = [
                ObjectLabel(
                    category,
                    tuple(bbox),
                    area,
                    flat and [np.reshape(p, (-1, 2)) for p in flat],
                    runway,
                    kind,
                )
                for category, bbox, area, flat, runway, kind in zip(*fields, strict=True)
            ]
        return cls(
            row["id"],
            row["group"],
            row["image"]["bytes"],
            mask,
            marking_mask,
            depth_m,
            objects=objects,
            runways=row["runways"] and [RunwayLabel.from_row(runway) for runway in row["runways"]],
            camera=row["camera"]
            and Camera.from_row(row["camera"], open_picture(row["image"]).size),
            columns={name: row[name] for name in FLAT_COLUMNS},
            provenance=json.loads(row["provenance"]),
            painted_lines=row["painted_lines"]
            and [
                PaintedLine(line["marking"], np.array(line["points"]))
                for line in row["painted_lines"]
            ],
            horizon=_points(row["horizon"]),
        )


def upgraded(row: Row) -> Row:
    """A row of any format version, with nulls for the columns that came after it."""
    if row["objects"] and "kind" not in row["objects"]:
        row["objects"]["kind"] = [None] * len(row["objects"]["category"])
    return dict.fromkeys(ADDED_IN_FORMAT_2) | row


def occlusion_of(runways: list[RunwayLabel]) -> str | None:
    """How much of the target runway, where it lies in the frame, is hidden."""
    share = next((runway.visible_fraction for runway in runways if runway.is_target), None)
    if share is None:
        return None
    return "none" if share >= 0.98 else "partial" if share >= 0.5 else "heavy" if share else "full"


def caption_of(columns: Row, objects: list[ObjectLabel] | None) -> str:
    place = {
        "urban": "in a city",
        "rural": "in farmland",
        "coastal": "on a coast",
        "mountainous": "among mountains",
        "desert": "in a desert",
        "forest": "in a forest",
    }.get(columns.get("background", ""))
    weather = {"clear": "in clear weather", "overcast": "under an overcast sky"}.get(
        columns.get("weather", "")
    )
    weather = weather or (columns.get("weather") and f"in {columns['weather']}")
    lighting = columns.get("lighting") and (
        "by day" if columns["lighting"] == "day" else f"at {columns['lighting']}"
    )
    categories = {label.category for label in objects or ()}
    subject = "A pilot's view of " + ("a runway" if RUNWAY in categories else "the ground")
    if columns.get("view") == "overhead":
        subject = "An airport from above"
    elif (columns.get("pitch_deg") or 0) < -20 and columns.get("view") in ("runway", "taxiway"):
        littered = max(categories, default=0) >= DEBRIS
        subject = f"{'Debris on' if littered else 'The pavement of'} a {columns['view']}"
    elif columns.get("view") == "taxiway":
        subject = "A pilot's view of a taxiway"
    return (
        ", ".join(part for part in (f"{subject} {place or ''}".strip(), lighting, weather) if part)
        + "."
    )
