"""Painted lines and the horizon, as polylines in the picture."""

import math

import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import Marking
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.polygons import pieces_inside, simplified
from runway_synth.labels.hiding import lines_that_show
from runway_synth.labels.objects import PaintedLine
from runway_synth.scenes.land.terrain import on_airfield
from runway_synth.scenes.scene import Scene

TRACED = (
    Marking.CENTRELINE,
    Marking.SIDE_STRIPE,
    Marking.TAXIWAY_LINE,
    Marking.TAXIWAY_EDGE,
    Marking.HOLDING_POSITION,
)
NEAREST_M, SHORTEST_PX = 0.3, 4.0
_BEARINGS = np.linspace(-3.1, 3.1, 187)
_AROUND_M = 1e5 * np.c_[np.cos(_BEARINGS), np.sin(_BEARINGS)]  # Ahead, and to the right.


def _chained(corners_m: Array) -> Array:
    """The middles of a run of quads as one polyline, with NaN wherever the paint breaks."""
    starts_m, ends_m = corners_m[:, :2].mean(1), corners_m[:, 2:].mean(1)
    joined = np.r_[False, np.abs(starts_m[1:] - ends_m[:-1]).max(1) < 1e-3]
    points_m = np.stack([starts_m * np.nan, starts_m, ends_m], axis=1)
    return np.asarray(points_m[np.c_[~joined, ~joined, np.ones_like(joined)]])


def _refined(points_m: Array, eye_m: Array, step_rad: float) -> Array:
    """With steps short enough, for their distance, to follow the lens and the ground."""
    while True:
        middles_m = (points_m[1:] + points_m[:-1]) / 2
        reach_m = np.hypot(*(middles_m - eye_m).T) + 2
        long = np.flatnonzero(
            np.hypot(*np.diff(points_m, axis=0).T) > np.minimum(step_rad * reach_m, 70)
        )
        if not len(long):
            return points_m
        points_m = np.insert(points_m, long + 1, middles_m[long], axis=0)


def painted_lines(scene: Scene, camera: Camera, marking_mask: Array) -> list[PaintedLine]:
    lines = []
    for marking in TRACED:
        corners_m = scene.patches["corners_m"][scene.patches["marking"] == marking]
        if not len(corners_m):
            continue
        points_m = _refined(
            _chained(corners_m), camera.position_m[:2], 0.03 if camera.lens.fisheye else 0.12
        )
        world_m = on_airfield(scene.landscape.terrain, np.nan_to_num(points_m))
        pixels = np.where(np.isfinite(points_m), camera.project(world_m, NEAREST_M), np.nan)
        pieces = pieces_inside(pixels, camera.size_wh)
        lines += [
            PaintedLine(marking.name.lower(), p)
            for p in pieces
            if np.ptp(p, axis=0).max() >= SHORTEST_PX
        ]
    shown = lines_that_show(lines, marking_mask)
    return [PaintedLine(marking, simplified(points, False, 0.1)) for marking, points in shown]


def horizon(camera: Camera) -> Array | None:
    """Where the level plane through the camera meets the picture; hills stand above it."""
    east, north = camera.rotation[2, :2]
    heading = math.atan2(east, north)
    cos, sin = math.cos(heading), math.sin(heading)
    pixels = camera.project(camera.position_m + _AROUND_M @ ((sin, cos, 0), (cos, -sin, 0)), 1e4)
    pieces = pieces_inside(pixels, camera.size_wh)
    return simplified(max(pieces, key=len), False, 0.1) if pieces else None
