"""Every column of a row: its type, and how it is stored, warped and hidden. See docs/schema.md."""

import json
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import CATEGORIES, LINES
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.lenses import RollingShutter
from runway_synth.labels.encoding import Encoding, open_picture
from runway_synth.labels.features import (
    FLAG,
    IMAGE,
    NUMBER,
    NUMBERS,
    POINTS,
    TEXT,
    Feature,
    feature_of,
    list_of,
    value,
)
from runway_synth.labels.hiding import (
    Hiding,
    hidden_depth,
    hidden_lines,
    hidden_objects,
    hidden_runways,
)
from runway_synth.labels.lights import lights_from_row, lights_to_row
from runway_synth.labels.objects import (
    PaintedLine,
    RunwayLabel,
    loaded_points,
    objects_from_row,
    objects_to_row,
    stored_points,
)
from runway_synth.labels.sample import Sample
from runway_synth.labels.warping import (
    Warp,
    moved_aircraft,
    moved_camera,
    moved_lights,
    moved_lines,
    moved_objects,
    moved_roll_deg,
)

FORMAT_VERSION = 3


def _same(value: Any, *context: Any) -> Any:
    return value


@dataclass(frozen=True)
class Column:
    """One column of a row. None of its functions is ever given a null.

    Args:
        name: The column's name, and its key in `Sample.columns`.
        kind: str, bool, float, int or a list of them; or a `datasets` feature as a dict.
        warp: Gives the value after a flip, turn, zoom or crop, from the old one and the `Warp`.
        hide: Gives the value once some pixels can't be seen, from the old one and the `Hiding`.
        since: The format that added it.
        attribute: The field of `Sample` that holds it, if it isn't in `Sample.columns`.
        encode: Gives what is stored, from the value and the `Encoding`.
        decode: Gives the value, from what is stored and the whole row.

    Example:
        Column("spot", list[float], warp=lambda spot, warp: warp.points([spot])[0].tolist())
    """

    name: str
    kind: Any
    warp: Callable[[Any, Warp], Any] = _same
    hide: Callable[[Any, Hiding], Any] = _same
    since: int = 1
    attribute: str | None = None
    encode: Callable[[Any, Encoding], Any] = _same
    decode: Callable[[Any, Row], Any] = _same

    @property
    def feature(self) -> Feature:
        return self.kind if isinstance(self.kind, dict) else feature_of(self.kind)

    def of(self, sample: Sample) -> Any:
        return getattr(sample, self.attribute) if self.attribute else sample.columns.get(self.name)


def _cell(data: bytes) -> Row:
    return {"bytes": data, "path": None}


def _plane(cell: Row, row: Row) -> Array:
    return np.array(open_picture(cell))


def _ids(name: str) -> Column:
    return Column(
        name,
        IMAGE,
        lambda ids, warp: warp.plane(ids),
        lambda ids, hiding: hiding.ids(ids),
        attribute=name,
        encode=lambda ids, encoding: _cell(encoding.mask(ids)),
        decode=_plane,
    )


def _plain(kind: type, *names: str, since: int = 1) -> list[Column]:
    return [Column(name, kind, since=since) for name in names]


def _sideways(name: str, since: int = 1) -> Column:
    return Column(name, float, lambda value, warp: warp.sideways(value), since=since)


def _vector(name: str, mirrored: tuple[int, int, int]) -> Column:
    def moved(vector: list[float], warp: Warp) -> list[float]:
        return list(np.multiply(vector, mirrored if warp.mirrored else 1).tolist())

    return Column(name, list[float], moved, since=3)


SCORE_COLUMNS = ("edge_score", "marking_score", "drift", "extra_runway_score", "condition_score")
_OBJECTS = {
    "bbox": POINTS,
    "category": list_of({"names": list(CATEGORIES), "_type": "ClassLabel"}),
    "area": NUMBERS,
    "segmentation": list_of(POINTS),
    "runway": list_of(value("int32")),
    "kind": list_of(TEXT),
    "id": list_of(value("int32")),
}
_RUNWAY = {
    "designator": TEXT,
    "is_target": FLAG,
    "corners": POINTS,
    "corners_visible": list_of(FLAG),
    "corners_world_m": POINTS,
    "visible_fraction": NUMBER,
    "outline": POINTS,
    "lines": dict.fromkeys(LINES, POINTS),
    "id": value("int32"),
}
_LIGHTS = {
    "point": POINTS,
    "position_world_m": POINTS,
    "kind": list_of(TEXT),
    "colour": list_of(TEXT),
    "runway": list_of(value("int32")),
    "id": list_of(value("int32")),
}
_CAMERA = {
    "intrinsics": POINTS,
    "distortion": NUMBERS,
    "rotation": POINTS,
    "translation_m": NUMBERS,
    "model": TEXT,
    "name": TEXT,
    "circle_deg": NUMBER,
    "rolling_shutter": dict.fromkeys(RollingShutter._fields, NUMBERS),
}
_AIRCRAFT = {"position_m": NUMBERS} | dict.fromkeys(
    ("distance_m", "offset_m", "height_m", "heading_deg", "yaw_deg", "pitch_deg", "roll_deg"),
    NUMBER,
)
# Fields that joined a column after it was added, with the format that added them.
LATER_FIELDS = {("objects", "kind"): 2, ("objects", "id"): 3, ("runways", "id"): 3}
LATER_FIELDS |= {("camera", name): 3 for name in ("model", "name", "circle_deg", "rolling_shutter")}

COLUMNS = (
    Column(
        "image",
        IMAGE,
        attribute="picture",
        encode=lambda pixels, encoding: _cell(encoding.picture(pixels)),
        decode=lambda cell, _: cell["bytes"],
    ),
    _ids("mask"),
    _ids("marking_mask"),
    Column(
        "depth",
        IMAGE,
        lambda depth_m, warp: warp.plane(depth_m, math.nan),
        hidden_depth,
        attribute="depth_m",
        encode=lambda depth_m, encoding: _cell(encoding.depth(depth_m)),
        decode=_plane,
    ),
    Column("id", str, attribute="id"),
    Column("group", str, attribute="group"),
    *_plain(str, "weather", "lighting", "background", "season", "view", "surface_state"),
    *_plain(str, "occlusion", "airport", "origin", "caption"),
    *_plain(float, "visibility_m", "sun_elevation_deg", "distance_m", "height_m"),
    _sideways("lateral_angle_deg"),
    Column("vertical_angle_deg", float),
    _sideways("yaw_deg"),
    Column("pitch_deg", float),
    Column("roll_deg", float, moved_roll_deg),
    Column("time_s", float),
    Column(
        "gsd_m", float, lambda gsd_m, warp: gsd_m / abs(np.linalg.det(warp.affine)) ** 0.5, since=2
    ),
    *_plain(float, *SCORE_COLUMNS, since=2),
    *_plain(int, "scene", "frame_index"),
    Column(
        "objects",
        _OBJECTS,
        moved_objects,
        hidden_objects,
        attribute="objects",
        encode=lambda objects, _: objects_to_row(objects),
        decode=lambda stored, _: objects_from_row(stored),
    ),
    Column(
        "runways",
        list_of(_RUNWAY),
        lambda _, warp: warp.runways,
        hidden_runways,
        attribute="runways",
        encode=lambda runways, _: [runway.to_row() for runway in runways],
        decode=lambda stored, _: list(map(RunwayLabel.from_row, stored)),
    ),
    Column(
        "camera",
        _CAMERA,
        moved_camera,
        attribute="camera",
        encode=lambda camera, _: camera.to_row(),
        decode=lambda stored, row: Camera.from_row(stored, open_picture(row["image"]).size),
    ),
    Column(
        "painted_lines",
        list_of({"marking": TEXT, "points": POINTS}),
        moved_lines,
        hidden_lines,
        since=2,
        attribute="painted_lines",
        encode=lambda lines, _: [{"marking": m, "points": p.tolist()} for m, p in lines],
        decode=lambda stored, _: [PaintedLine(s["marking"], np.array(s["points"])) for s in stored],
    ),
    Column(
        "horizon",
        POINTS,
        lambda points, warp: warp.points(points),
        since=2,
        attribute="horizon",
        encode=lambda points, _: stored_points(points),
        decode=lambda stored, _: loaded_points(stored),
    ),
    Column(
        "lights",
        _LIGHTS,
        moved_lights,
        lambda lights, hiding: lights[~hiding.covers(lights["point"])],
        since=3,
        attribute="lights",
        encode=lambda lights, _: lights_to_row(lights),
        decode=lambda stored, _: lights_from_row(stored),
    ),
    *_plain(float, "rvr_m", "cloud_base_m", "light_intensity", since=3),
    Column("sun_azimuth_deg", float, lambda angle, warp: warp.sideways(angle) % 360, since=3),
    _sideways("sun_bearing_deg", since=3),
    Column("aircraft", _AIRCRAFT, moved_aircraft, since=3),
    *_plain(float, "latitude_deg", "longitude_deg", "altitude_m", since=3),
    *_plain(str, "surface", "attitude_source", since=3),
    _vector("velocity_m_s", mirrored=(-1, 1, 1)),
    _vector("specific_force_m_s2", mirrored=(1, -1, 1)),
    _vector("angular_rate_rad_s", mirrored=(-1, 1, -1)),
    Column(
        "provenance",
        str,
        attribute="provenance",
        encode=lambda provenance, _: json.dumps(provenance, sort_keys=True),
        decode=lambda text, _: json.loads(text),
    ),
)
COLUMN_NAMES = frozenset(column.name for column in COLUMNS)


def _flat(*kinds: type) -> tuple[str, ...]:
    return tuple(c.name for c in COLUMNS if c.kind in kinds and not c.attribute)


TEXT_COLUMNS, NUMBER_COLUMNS, COUNT_COLUMNS = _flat(str), _flat(float), _flat(int)
FLAT_COLUMNS = _flat(str, float, int)
PICTURE_COLUMNS = tuple(column.name for column in COLUMNS if column.kind == IMAGE)


def to_row(sample: Sample, encoding: Encoding) -> Row:
    values = ((column, column.of(sample)) for column in COLUMNS)
    stored = {c.name: None if value is None else c.encode(value, encoding) for c, value in values}
    return stored | {name: sample.columns[name] for name in sample.columns.keys() - COLUMN_NAMES}


def from_row(row: Row, planes: Collection[str] = PICTURE_COLUMNS) -> Sample:
    """From a row whose pictures are still encoded. Only the named planes are decoded."""
    fields: Row = {}
    columns = {name: row[name] for name in row.keys() - COLUMN_NAMES}
    for column in COLUMNS:
        stored = row[column.name]
        skipped = stored is None or (column.decode is _plane and column.name not in planes)
        home = fields if column.attribute else columns
        home[column.attribute or column.name] = None if skipped else column.decode(stored, row)
    return Sample(**fields, columns=columns)


def upgraded(row: Row) -> Row:
    """A row of any format, with nulls for the columns that came after it."""
    for column, name in LATER_FIELDS:
        for entry in row[column] if isinstance(row[column], list) else filter(None, [row[column]]):
            entry.setdefault(name, [None] * len(entry["bbox"]) if column == "objects" else None)
    return dict.fromkeys(COLUMN_NAMES) | row
