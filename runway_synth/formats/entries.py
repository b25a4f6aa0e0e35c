"""What readers hand over: one light entry for each image, with labels as the source gives them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.formats.spool import Spooled
from runway_synth.geometry.polygons import bounding_box, box_corners

# Pavements that the mask holds but that aren't objects, and classes to leave out.
TAXIWAY, IGNORED = "taxiway", "ignore"
# What other tools call the video or flight that a picture is from.
GROUP_KEYS = ("group", "video", "video_id", "video_name", "clip", "clip_id", "sequence", "flight")


@dataclass
class Shape:
    """One labelled thing, in the source's pixels. Corners may come in any order."""

    category: str  # A category, or a finer kind.
    bbox: tuple[float, ...] | None = None
    polygons: list[Array] | None = None
    rle: Row | None = None
    corners: Array | None = None  # NaN for one that isn't given.
    corners_visible: list[bool] | None = None
    lines: dict[str, Array] = field(default_factory=dict)
    designator: str | None = None
    is_target: bool | None = None
    may_be_outside: bool = False
    in_pixels: bool = False  # Whatever frame the entry's other labels are scaled to.


@dataclass
class Entry:
    place: str  # The file and row, for messages.
    image: Path
    spooled: Spooled | None = None  # Its bytes, if the image is no file of its own.
    name: str | None = None  # By default, the image's path without its suffix.
    shapes: list[Shape] | None = None  # None if the image isn't labelled.
    outlined: bool = False  # Whether the source labels pixels, so that no shape is an empty mask.
    stated_wh: tuple[int, int] | None = None
    label_wh: tuple[float, float] | None = None  # The frame of the labels, if not the image.
    band_px: int = 0  # Rows to crop from the top and from the bottom.
    mask: Path | None = None
    mask_style: str = "ids"
    legend: dict[tuple[int, ...], str] | None = None  # The class of each value or colour of a mask.
    marking_mask: Path | None = None
    group: str | None = None
    template: str | None = None  # The real photo that it is, or was drawn from.
    split: str | None = None
    columns: Row = field(default_factory=dict)
    notes: Row = field(default_factory=dict)  # Source values that the schema has no column for.


def points_of(values: Any, least: int) -> Array:
    points = np.array(values, float).reshape(-1, 2)
    if len(points) < least or not (np.abs(points) < 1e30).all():
        raise ValueError(f"a shape needs {least} or more finite points")
    return points


def turned_box(bbox: tuple[float, ...], rotation_deg: float) -> tuple[float, ...]:
    """The upright box around one that CVAT has turned about its centre."""
    if not rotation_deg:
        return bbox
    corners, turn = box_corners(bbox), np.radians(rotation_deg)
    cos, sin, centre = np.cos(turn), np.sin(turn), corners.mean(0)
    return bounding_box(points_of((corners - centre) @ [[cos, sin], [-sin, cos]] + centre, 4))
