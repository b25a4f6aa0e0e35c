"""The shadows that solids and lone trees cast on the ground."""

import math

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.references import by_reference
from runway_synth.core.scalars import f32, index, put
from runway_synth.core.types import Array, Record, Rgb
from runway_synth.geometry.camera import PackedCamera, depth_to, sphere_in_view, to_camera
from runway_synth.render.frame import COVERAGE, SUNLIT, Canvas, Frame
from runway_synth.render.raster import project_polygon, sum_row, take, trace
from runway_synth.render.solids import face_normal, place_vertex
from runway_synth.scenes.assets.meshes import Meshes

LOWEST_SUN = 0.12  # Shadows stop growing here, where skylight has all but filled them.
TREE_CORNERS = 8


@inline
def _darken(
    terrain_m: Array,
    canvas: Canvas,
    camera: PackedCamera,
    corners: int,
    strength: float,
    depth_m: float,
) -> None:
    top, bottom = trace(canvas, project_polygon(camera, canvas.points, corners))
    for row in range(top, bottom):
        first, stop = sum_row(canvas, row)
        y = index(row)
        for x in range(index(first), index(stop)):
            in_reach = terrain_m[y, x] > f32(0.7 * depth_m - 200)
            canvas.layer[COVERAGE, y, x] += canvas.shares[x] * f32(strength) * f32(in_reach)


@inline
def _worth_casting(camera: PackedCamera, x: float, y: float, z: float, size_m: float) -> float:
    """A thing's depth if its shadow would be over a third of a pixel deep, else zero."""
    depth_m = max(depth_to(camera, x, y, z), 1.0)
    foreshortening = min(abs(camera.position_m[2] - z) / depth_m, 1.0)
    large = size_m * foreshortening * camera.focal_px > 0.33 * depth_m
    return depth_m if large and sphere_in_view(camera, x, y, z, 8 * size_m) else 0.0


@inline
def _cast_solid(
    terrain_m: Array, canvas: Canvas, camera: PackedCamera, models: Meshes, solid: Record, sun: Rgb
) -> None:
    """The faces that the sun reaches, thrown on the ground, tile the shadow."""
    points, ground_m = canvas.points[0], solid.base_m[2]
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
            _darken(terrain_m, canvas, camera, 4, 1.0, depth_m)


@inline
def _cast_tree(
    terrain_m: Array, canvas: Canvas, camera: PackedCamera, tree: Record, sun: Rgb
) -> None:
    x, y, z = tree.base_m[0], tree.base_m[1], tree.base_m[2]
    depth_m = _worth_casting(camera, x, y, z, tree.height_m)
    if depth_m == 0:
        return
    for corner in range(TREE_CORNERS):
        angle = corner * 2 * math.pi / TREE_CORNERS
        east, north = 0.4 * tree.width_m * math.cos(angle), 0.4 * tree.width_m * math.sin(angle)
        lift_m = tree.height_m * (0.75 if east * sun[0] + north * sun[1] < 0 else 0.25)
        run = -lift_m / max(sun[2], LOWEST_SUN)
        put(
            canvas.points[0, corner],
            to_camera(camera, x + east + run * sun[0], y + north + run * sun[1], z),
        )
    _darken(terrain_m, canvas, camera, TREE_CORNERS, 0.8, depth_m)


@kernel
def cast_shadows(
    frame: Frame,
    canvas: Canvas,
    whole_camera: PackedCamera,
    models: Meshes,
    solids: Array,
    trees: Array,
    sun: Rgb,
) -> None:
    camera = by_reference(whole_camera)
    for solid in solids:
        _cast_solid(frame.depth_m, canvas, camera, models, solid, sun)
    for tree in trees:
        if tree.stands_alone:
            _cast_tree(frame.depth_m, canvas, camera, tree, sun)
    for row in range(camera.size_wh[1]):
        first, stop = take(canvas.layer_span, row, camera.size_wh[0])
        shade, sunlit = canvas.layer[COVERAGE, row, first:stop], frame.land[SUNLIT, row, first:stop]
        for column in range(len(shade)):
            sunlit[column] *= max(f32(1) - shade[column], f32(0))
            shade[column] = 0
