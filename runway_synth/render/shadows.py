"""The shadows that solids and lone trees cast on the ground."""

import math
from typing import Any

import numpy as np

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.references import by_reference
from runway_synth.core.scalars import f32, index, put
from runway_synth.core.types import Array, Record, Rgb
from runway_synth.geometry.camera import PackedCamera, depth_to, sphere_in_view, to_camera
from runway_synth.render.frame import COVERAGE, SUNLIT, Band, Canvas
from runway_synth.render.outlines import Outlines, add_polygon, listed, project, rows_in
from runway_synth.render.raster import project_polygon, sum_row, take, trace
from runway_synth.render.solids import face_normal, place_vertex
from runway_synth.scenes.assets.meshes import Meshes

LOWEST_SUN = 0.12  # Shadows stop growing here, where skylight has all but filled them.
TREE_CORNERS = 8
_ANGLES = np.arange(TREE_CORNERS) * math.tau / TREE_CORNERS
_CROWN = 0.4 * np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
_SHADOW = np.dtype([("strength", "f4"), ("nearest_m", "f4")])  # Nearer ground is a hill in front.


@inline
def _darken(
    outlines: Outlines,
    shadows: Array,
    camera: PackedCamera,
    corners: int,
    strength: float,
    depth_m: float,
) -> None:
    number = add_polygon(
        outlines, project_polygon(camera, outlines.points, corners), camera.size_wh
    )
    if number >= 0:
        shadows[number].strength, shadows[number].nearest_m = strength, 0.7 * depth_m - 200


@inline
def _worth_casting(camera: PackedCamera, x: float, y: float, z: float, size_m: float) -> float:
    """A thing's depth if its shadow would be over a third of a pixel deep, else zero."""
    depth_m = max(depth_to(camera, x, y, z), 1.0)
    foreshortening = min(abs(camera.position_m[2] - z) / depth_m, 1.0)
    large = size_m * foreshortening * camera.focal_px > 0.33 * depth_m
    return depth_m if large and sphere_in_view(camera, x, y, z, 8 * size_m) else 0.0


@inline
def _cast_solid(
    outlines: Outlines,
    shadows: Array,
    camera: PackedCamera,
    models: Meshes,
    solid: Record,
    sun: Rgb,
) -> None:
    """The faces that the sun reaches, thrown on the ground, tile the shadow."""
    points, ground_m = outlines.points[0], solid.base_m[2]
    size_m = max(solid.size_m[0], solid.size_m[2])
    depth_m = _worth_casting(camera, solid.base_m[0], solid.base_m[1], ground_m, size_m)
    if depth_m == 0:
        return
    for face in range(models.starts[solid.mesh], models.starts[solid.mesh + 1]):
        normal = face_normal(solid, models.normals[face])
        if normal[0] * sun[0] + normal[1] * sun[1] + normal[2] * sun[2] > 0:
            for corner in range(4):
                x, y, z = place_vertex(solid, models.faces[face, corner])
                run = (ground_m - z) / max(sun[2], LOWEST_SUN)
                put(points[corner], to_camera(camera, x + run * sun[0], y + run * sun[1], ground_m))
            _darken(outlines, shadows, camera, 4, 1.0, depth_m)


@inline
def _cast_tree(
    outlines: Outlines, shadows: Array, camera: PackedCamera, tree: Record, sun: Rgb
) -> None:
    x, y, z = tree.base_m[0], tree.base_m[1], tree.base_m[2]
    depth_m = _worth_casting(camera, x, y, z, tree.height_m)
    if depth_m == 0:
        return
    for corner in range(TREE_CORNERS):
        east, north = tree.width_m * _CROWN[corner, 0], tree.width_m * _CROWN[corner, 1]
        lift_m = tree.height_m * (0.75 if east * sun[0] + north * sun[1] < 0 else 0.25)
        run = -lift_m / max(sun[2], LOWEST_SUN)
        put(
            outlines.points[0, corner],
            to_camera(camera, x + east + run * sun[0], y + north + run * sun[1], z),
        )
    _darken(outlines, shadows, camera, TREE_CORNERS, 0.8, depth_m)


@kernel
def _project(
    outlines: Outlines,
    shadows: Array,
    whole_camera: PackedCamera,
    models: Meshes,
    solids: Array,
    trees: Array,
    sun: Rgb,
) -> None:
    camera = by_reference(whole_camera)
    for solid in solids:
        _cast_solid(outlines, shadows, camera, models, solid, sun)
    for tree in trees:
        if tree.stands_alone:
            _cast_tree(outlines, shadows, camera, tree, sun)


def project_shadows(
    camera: PackedCamera, models: Meshes, solids: Array, trees: Array, sun: Rgb
) -> tuple[Any, ...]:
    """What `draw_shadows` takes."""
    return project(_project, [_SHADOW], camera, models, solids, trees, sun)


@kernel
def draw_shadows(band: Band, canvas: Canvas, outlines: Outlines, shadows: Array) -> None:
    for number in range(listed(outlines)):
        top, bottom = rows_in(band, outlines, number)
        if top >= bottom:
            continue
        strength, nearest_m = shadows[number].strength, shadows[number].nearest_m
        trace(canvas, band, outlines.corners[outlines.starts[number] : outlines.starts[number + 1]])
        for row in range(top, bottom):
            (first, stop), y = sum_row(canvas, row), index(row)
            for x in range(index(first), index(stop)):
                in_reach = f32(band.depth_m[y, x] > nearest_m)
                canvas.layer[COVERAGE, y, x] += canvas.shares[x] * strength * in_reach
    height, width = band.depth_m.shape
    for row in range(height):
        first, stop = take(canvas.layer_span, row, width)
        shade, sunlit = canvas.layer[COVERAGE, row, first:stop], band.land[SUNLIT, row, first:stop]
        for column in range(len(shade)):
            sunlit[column] *= max(f32(1) - shade[column], f32(0))
            shade[column] = 0
