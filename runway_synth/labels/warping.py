"""How each kind of label follows its picture through an affine map."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from runway_synth.core.types import Array, Row, Size
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.lenses import RollingShutter
from runway_synth.geometry.polygons import (
    bounding_box,
    box_corners,
    clipped,
    pieces_inside,
    rasterise,
    transformed,
)
from runway_synth.labels.objects import ObjectLabel, PaintedLine, RunwayLabel
from runway_synth.labels.sample import Sample

_MIRRORED_LINES = {"left_edge": "right_edge", "right_edge": "left_edge"}
_LENGTHWISE = ("left_edge", "right_edge", "centreline")
_MIRRORED_CORNERS = [1, 0, 3, 2]
_FLIP_X = np.diag([-1.0, 1, 1])


def _shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def warp_plane(plane: Array, affine: Array, size_wh: Size, flags: int, **border: object) -> Array:
    """OpenCV counts from pixel centres; our coordinates count from their corners."""
    centred = _shift(-0.5, -0.5) @ affine @ _shift(0.5, 0.5)
    return np.asarray(cv2.warpAffine(plane, centred[:2], size_wh, flags=flags, **border))  # type: ignore[call-overload]


def pixel_aspect(sample: Sample) -> float:
    """How many times more pixels an angle takes down the picture than across it."""
    return (
        float(sample.camera.intrinsics[1, 1] / sample.camera.intrinsics[0, 0])
        if sample.camera
        else 1.0
    )


@dataclass(frozen=True)
class Warp:
    """A 3x3 affine map from the pixels of a sample to those of a picture of `size_wh`."""

    sample: Sample
    affine: Array
    size_wh: Size

    @cached_property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.affine) < 0)

    @property
    def roll_rad(self) -> float:
        """The turn of the picture's downward axis; anticlockwise is the camera rolling right."""
        return math.atan2(self.affine[0, 1] * pixel_aspect(self.sample), self.affine[1, 1])

    @cached_property
    def runways(self) -> list[RunwayLabel]:
        return [_moved_runway(runway, self) for runway in self.sample.runways or ()]

    def points(self, points: Any) -> Array:
        """Where (n, 2) points end up."""
        return transformed(np.asarray(points), self.affine)

    def plane(self, plane: Array, outside: float = 0) -> Array:
        return warp_plane(plane, self.affine, self.size_wh, cv2.INTER_NEAREST, borderValue=outside)

    def sideways(self, value: float) -> float:
        """A quantity that is positive to the right."""
        return -value if self.mirrored else value


def moved_roll_deg(roll_deg: float, warp: Warp) -> float:
    return math.remainder(warp.sideways(roll_deg) + math.degrees(warp.roll_rad), 360)


def moved_lines(lines: list[PaintedLine], warp: Warp) -> list[PaintedLine]:
    return [
        PaintedLine(marking, piece)
        for marking, points in lines
        for piece in pieces_inside(warp.points(points), warp.size_wh)
    ]


def moved_lights(lights: Array, warp: Warp) -> Array:
    lights = lights.copy()
    lights["point"] = points = warp.points(lights["point"])
    lights["position_world_m"][:, 0] *= warp.sideways(1)
    return np.asarray(lights[((points >= 0) & (points < warp.size_wh)).all(1)])


def moved_camera(camera: Camera, warp: Warp) -> Camera | None:
    """A mirrored picture shows the world with east and west swapped. None if the map is sheared."""
    cos, sin = math.cos(warp.roll_rad), math.sin(warp.roll_rad)
    world = _FLIP_X if warp.mirrored else np.eye(3)
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ world
    intrinsics = warp.affine @ camera.lens.intrinsics @ turn.T
    if abs(intrinsics[0, 1]) > 1e-7 * intrinsics[0, 0]:
        return None
    distortion, shutter = camera.distortion.copy(), camera.lens.shutter
    if not camera.lens.fisheye:  # The tangential pair, backwards, is a vector in the picture.
        distortion[[3, 2]] = turn[:2, :2] @ distortion[[3, 2]]
    if shutter:
        shutter = RollingShutter(
            tuple((shutter.timing_s @ np.linalg.inv(warp.affine)).tolist()),
            tuple((turn @ shutter.velocity_m_s).tolist()),
            tuple((turn @ shutter.angular_rate_rad_s * warp.sideways(1)).tolist()),
        )
    lens = replace(
        camera.lens,
        size_wh=warp.size_wh,
        intrinsics=np.triu(intrinsics),
        distortion=distortion,
        shutter=shutter,
    )
    return Camera(lens, turn @ camera.rotation @ world, turn @ camera.translation_m, camera.name)


def moved_aircraft(aircraft: Row, warp: Warp) -> Row:
    """Only a mirror changes it."""
    east_m, *rest_m = aircraft["position_m"]
    sideways = {name: warp.sideways(aircraft[name]) for name in ("offset_m", "yaw_deg", "roll_deg")}
    heading_deg = warp.sideways(aircraft["heading_deg"]) % 360
    return (
        aircraft
        | sideways
        | {"position_m": [warp.sideways(east_m), *rest_m], "heading_deg": heading_deg}
    )


def _moved_runway(runway: RunwayLabel, warp: Warp) -> RunwayLabel:
    affine, mirrored = warp.affine, warp.mirrored
    source_wh, size_wh = warp.sample.size_wh, warp.size_wh
    order = _MIRRORED_CORNERS if mirrored else [0, 1, 2, 3]
    corners = None if runway.corners is None else transformed(runway.corners, affine)[order]
    visible = runway.corners_visible
    if corners is not None and visible:
        visible = (
            np.array(visible)[order] & ((corners >= 0) & (corners <= size_wh)).all(1)
        ).tolist()
    outlines = [] if runway.outline is None else clipped([runway.outline], source_wh)
    outlines = clipped([transformed(points, affine) for points in outlines], size_wh)
    lines = {name: transformed(line, affine) for name, line in runway.lines.items()}
    if mirrored:
        lines = {
            _MIRRORED_LINES.get(name, name): line if name in _LENGTHWISE else line[::-1]
            for name, line in lines.items()
        }
    world_m = runway.corners_world_m
    return replace(
        runway,
        # Mirrored numerals spell no designator.
        designator=None if mirrored else runway.designator,
        corners=corners,
        corners_visible=visible,
        corners_world_m=(world_m @ _FLIP_X)[order] if mirrored and world_m is not None else world_m,
        outline=outlines[0] if outlines else None,
        lines=lines,
    )


def _moved_object(label: ObjectLabel, warp: Warp) -> ObjectLabel | None:
    old, new = warp.sample.runways or [], warp.runways
    affine, source_wh, size_wh = warp.affine, warp.sample.size_wh, warp.size_wh
    shapes = clipped(
        [transformed(points, affine) for points in label.polygons or [box_corners(label.bbox)]],
        size_wh,
    )
    if shapes and not label.polygons:
        bbox = bounding_box(shapes[0])
        return replace(label, bbox=bbox, area=bbox[2] * bbox[3])
    if (
        label.category != RUNWAY
        or label.runway is None
        or (before := old[label.runway].outline) is None
    ):
        return label.with_shape_of(ObjectLabel.from_polygons(label.category, shapes))
    if (after := new[label.runway].outline) is None or not shapes:
        return None
    # Enlarged pixels would show as steps, so the outline is drawn anew, less what was hidden.
    hidden = rasterise([before], source_wh) & ~rasterise(label.polygons or (), source_wh)
    mask = rasterise([after], size_wh) & (warp.plane(hidden.view(np.uint8)) == 0)
    return label.with_shape_of(ObjectLabel.from_mask(RUNWAY, mask))


def moved_objects(objects: list[ObjectLabel], warp: Warp) -> list[ObjectLabel]:
    return [moved for label in objects if (moved := _moved_object(label, warp))]
