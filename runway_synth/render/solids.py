"""Draws buildings, aircraft and trees front to back, each filling what nearer ones left open."""

import math
from typing import Any

import numpy as np

from runway_synth.core.kernels import helper, inline, kernel, trailing_zeros
from runway_synth.core.references import by_reference
from runway_synth.core.scalars import add_rgb, f32, i64, index, mix_rgb, put, scale_rgb, tint_rgb
from runway_synth.core.types import Array, Record, Rgb, Vector
from runway_synth.geometry.camera import NEAR_M, PackedCamera, depth_to, sphere_in_view, to_camera
from runway_synth.geometry.lenses import depth_of
from runway_synth.render.coverage import any_open, deposit, open_in
from runway_synth.render.foliage import Atlas, tree_atlas
from runway_synth.render.frame import COVERAGE, DEPTH, SKY_M, Band, Canvas
from runway_synth.render.materials import Illumination, own_colour, stained, with_windows
from runway_synth.render.outlines import (
    Box,
    Outlines,
    add_polygon,
    listed,
    project,
    rows_in,
)
from runway_synth.render.raster import project_polygon, sum_row, take, trace
from runway_synth.render.sky import sunshine
from runway_synth.render.trees import SPRITE, draw_tree, project_tree
from runway_synth.scenes.assets.faces import DARK, OWN, WING
from runway_synth.scenes.assets.meshes import FIRST_AIRCRAFT, Meshes
from runway_synth.scenes.sky import Light, Sky

STEEP_DOWN = -0.7  # The upward part of a camera's axis.
WEATHERING_M = 1.3  # Stains show on buildings once a pixel is smaller than this.
_FACE = np.dtype(
    [("colour", "f4", 3), ("normal", "f4", 3), ("plane_m", "f4"), ("depths_m", "f4", 2)]
    + [("nearest_m", "f4"), ("pixel_m", "f4"), ("shine", "f4"), ("solid", "i4"), ("face", "i4")],
    align=True,
)


@inline
def place_vertex(solid: Record, vertex: Array) -> Vector:
    forward, left = vertex[0] * solid.size_m[0], vertex[1] * solid.size_m[1]
    east, north = solid.direction[0], solid.direction[1]
    return (
        solid.base_m[0] + forward * east - left * north,
        solid.base_m[1] + forward * north + left * east,
        solid.base_m[2] + vertex[2] * solid.size_m[2],
    )


@inline
def face_normal(solid: Record, unit: Array) -> Vector:
    """The world normal of a stretched and turned face, from its normal on the unit model."""
    forward = unit[0] / solid.size_m[0]
    left = unit[1] / solid.size_m[1]
    up = unit[2] / solid.size_m[2]
    shrink = 1 / math.sqrt(forward * forward + left * left + up * up)
    east, north = solid.direction[0], solid.direction[1]
    return (
        (forward * east - left * north) * shrink,
        (forward * north + left * east) * shrink,
        up * shrink,
    )


@helper
def _own_shade(
    solid: Record,
    models: Meshes,
    face: int,
    light: Light,
    ray: Vector,
    from_base_m: Vector,
    shine: float,
) -> Rgb:
    """Such solids are scaled alike along every axis."""
    (east, north), (x, y, z) = solid.direction, scale_rgb(from_base_m, 1 / solid.size_m[0])
    spot = x * east + y * north, y * east - x * north, z
    middle, bend, flat = models.middles[face], models.bends[face], models.normals[face]
    a, b, c = spot[0] - middle[0], spot[1] - middle[1], spot[2] - middle[2]
    shrink = 1 / math.sqrt(flat[0] ** 2 + flat[1] ** 2 + flat[2] ** 2)
    forward = flat[0] * shrink + bend[0, 0] * a + bend[0, 1] * b + bend[0, 2] * c
    left = flat[1] * shrink + bend[1, 0] * a + bend[1, 1] * b + bend[1, 2] * c
    up = flat[2] * shrink + bend[2, 0] * a + bend[2, 1] * b + bend[2, 2] * c
    normal = forward * east - left * north, forward * north + left * east, up
    return own_colour(models.materials[face], light, ray, normal, spot, shine)


@inline
def _project_solid(
    outlines: Outlines,
    faces: Array,
    camera: PackedCamera,
    models: Meshes,
    solid: Record,
    number: int,
    illumination: Illumination,
    order: Array,
) -> None:
    light, (eye_x, eye_y, eye_z) = illumination.light, camera.position_m
    base_x, base_y, base_z = solid.base_m[0], solid.base_m[1], solid.base_m[2]
    radius_m = 0.75 * max(solid.size_m[0], solid.size_m[1]) + solid.size_m[2]
    if not sphere_in_view(camera, base_x, base_y, base_z, radius_m):
        return
    count = 0
    for face in range(models.starts[solid.mesh], models.starts[solid.mesh + 1]):
        x, y, z = place_vertex(solid, models.middles[face])
        normal = face_normal(solid, models.normals[face])
        if (x - eye_x) * normal[0] + (y - eye_y) * normal[1] + (z - eye_z) * normal[2] < 0:
            squared, place = (x - eye_x) ** 2 + (y - eye_y) ** 2 + (z - eye_z) ** 2, count
            squared -= 1e6 * models.layers[face]
            while place and order[place - 1, 0] > squared:
                order[place, 0], order[place, 1] = order[place - 1, 0], order[place - 1, 1]
                place -= 1
            order[place, 0], order[place, 1] = squared, face
            count += 1

    shine = sunshine(illumination.clouds, base_x, base_y)
    middle_m = depth_to(camera, base_x, base_y, base_z)
    nearest_m, farthest_m = f32(max(middle_m - radius_m, NEAR_M)), f32(middle_m + radius_m)
    pixel_m = max(middle_m, 1.0) / camera.focal_px
    for place in range(count):
        face = int(order[place, 1])
        for corner in range(4):
            x, y, z = place_vertex(solid, models.faces[face, corner])
            put(outlines.points[0, corner], to_camera(camera, x, y, z))
        # At an edge, a pixel's ray may meet the face's plane far outside the face.
        least_m, most_m = farthest_m, nearest_m
        for corner in range(4):
            local = outlines.points[0, corner]
            corner_m = max(f32(depth_of(camera.lens, local[0], local[1], local[2])), nearest_m)
            least_m, most_m = min(least_m, corner_m), max(most_m, corner_m)
        kept = add_polygon(outlines, project_polygon(camera, outlines.points, 4), camera.size_wh)
        if kept < 0:
            continue
        east, north, up = face_normal(solid, models.normals[face])
        plane_m = f32((x - eye_x) * east + (y - eye_y) * north + (z - eye_z) * up)
        if camera.lens.fisheye:  # A face's middle may be at a shorter range than its corners.
            least_m = max(-plane_m, nearest_m)
        slot = models.slots[face]
        albedo: Rgb = (f32(0.03), f32(0.035), f32(0.04))
        if slot == WING:
            albedo = solid.wing_albedo, solid.wing_albedo, solid.wing_albedo
        elif slot < DARK:
            albedo = solid.albedo[slot, 0], solid.albedo[slot, 1], solid.albedo[slot, 2]
        albedo = mix_rgb(
            albedo, (f32(0.78), f32(0.8), f32(0.84)), f32(illumination.snow * 0.9 * (up > 0.5))
        )
        facing = max(
            east * light.sun_direction[0]
            + north * light.sun_direction[1]
            + up * light.sun_direction[2],
            0.0,
        )
        # Walls see half the sky, and sunlit ground in its place.
        sun = shine * (facing + 0.07 * (1 - up) * max(light.sun_direction[2], 0))
        street = f32(illumination.street_luminance * (1.1 - abs(up)))
        falling = add_rgb(
            scale_rgb(light.ambient, f32(0.62 + 0.38 * up)), scale_rgb(light.sun, f32(sun))
        )
        colour = tint_rgb(albedo, add_rgb(falling, (street * f32(1.4), street, street * f32(0.5))))
        look = faces[kept]
        put(look.colour, colour)
        put(look.normal, (east, north, up))
        look.depths_m[0], look.depths_m[1], look.nearest_m = least_m, most_m, nearest_m
        look.plane_m, look.pixel_m, look.shine = plane_m, pixel_m, shine
        look.solid, look.face = number, face


@inline
def _draw_face(
    band: Band,
    canvas: Canvas,
    camera: PackedCamera,
    models: Meshes,
    solid: Record,
    look: Record,
    box: Box,
    illumination: Illumination,
) -> None:
    colour, face = (look.colour[0], look.colour[1], look.colour[2]), i64(look.face)
    east, north, up = look.normal[0], look.normal[1], look.normal[2]
    least_m, most_m, hidden_below_m = look.depths_m[0], look.depths_m[1], f32(0.9) * look.nearest_m
    eye_x, eye_y, eye_z = camera.position_m
    eye_m = eye_x - solid.base_m[0], eye_y - solid.base_m[1], eye_z - solid.base_m[2]
    weathered = look.pixel_m < WEATHERING_M and solid.mesh < FIRST_AIRCRAFT
    glazed, key = solid.windows > 0 and abs(up) < 0.1, int(solid.base_m[0]) + face
    has_material, plane_m, pixel_m = models.slots[face] == OWN, look.plane_m, look.pixel_m
    for row in range(box[2], box[3]):
        (first, stop), v = sum_row(canvas, row), index(row)
        for word in range(first >> 6, ((stop - 1) >> 6) + 1):
            bits = open_in(canvas, row, word, first, stop)
            while bits:
                u, bits = index(64 * word + trailing_zeros(bits)), bits & (bits - 1)
                share = min(canvas.shares[u], f32(1) - canvas.layer[COVERAGE, v, u])
                if share < f32(0.004) or band.depth_m[v, u] < hidden_below_m:
                    continue
                ray = band.rays[0, v, u], band.rays[1, v, u], band.rays[2, v, u]
                approach = min(ray[0] * east + ray[1] * north + ray[2] * up, f32(-1e-6))
                depth_m, shade = min(max(plane_m / approach, least_m), most_m), colour
                x, y, z = add_rgb(eye_m, scale_rgb(ray, depth_m))  # From the solid's base.
                if weathered:
                    shade = stained(colour, f32(x), f32(y), f32(z), up, face)
                if has_material:
                    way = np.float64(ray[0]), np.float64(ray[1]), np.float64(ray[2])
                    light = illumination.light
                    shade = _own_shade(solid, models, face, light, way, (x, y, z), look.shine)
                if glazed:
                    along_m, up_m = f32(x) * north - f32(y) * east, f32(z) - f32(0.6)
                    shade = with_windows(
                        shade, illumination, along_m, up_m, pixel_m, solid.windows, key
                    )
                deposit(band, canvas, v, u, share, shade, depth_m, solid.instance)


@helper
def _flatten(band: Band, canvas: Canvas) -> None:
    """Lay the solids over the ground. Mixing depths at their edges keeps those soft in fog."""
    height, width = band.depth_m.shape
    for row in range(height):
        for x in range(width):
            band.haze_depth_m[row, x] = band.depth_m[row, x]
        first, stop = take(canvas.layer_span, row, width)
        shares, depths_m = (
            canvas.layer[COVERAGE, row, first:stop],
            canvas.layer[DEPTH, row, first:stop],
        )
        for channel in range(3):
            sums = canvas.layer[channel, row, first:stop]
            target = band.radiance[channel, band.top + row, first:stop]
            for x in range(len(shares)):
                target[x], sums[x] = target[x] * (f32(1) - shares[x]) + sums[x], 0
        opacity, mixed_m = band.opacity[row, first:stop], band.haze_depth_m[row, first:stop]
        for x in range(len(shares)):
            ground = opacity[x] * (f32(1) - shares[x])
            opacity[x] = ground + shares[x]
            mixed_m[x] = (ground * mixed_m[x] + depths_m[x]) / max(opacity[x], f32(1e-6))
            shares[x] = depths_m[x] = 0
        solid_m, owners = band.solid_depth_m[row, first:stop], canvas.owners[row, first:stop]
        instance, bits = band.instance[row, first:stop], band.runway_bits[row, first:stop]
        surface, marking = band.surface[row, first:stop], band.marking[row, first:stop]
        for x in range(len(shares)):
            if solid_m[x] < f32(SKY_M):
                instance[x], surface[x], marking[x], bits[x] = owners[x], 0, 0, 0
            owners[x] = 0


@kernel
def draw_solids(
    band: Band,
    canvas: Canvas,
    outlines: Outlines,
    faces: Array,
    sprites: Array,
    camera: PackedCamera,
    models: Meshes,
    atlas: Atlas,
    solids: Array,
    trees: Array,
    illumination: Illumination,
    steady: bool,
) -> None:
    for number in range(listed(outlines)):
        top, bottom = rows_in(band, outlines, number)
        if top >= bottom:
            continue
        box = (
            i64(outlines.columns[number, 0]),
            i64(outlines.columns[number, 1]),
            top,
            bottom,
        )
        polygon = outlines.corners[outlines.starts[number] : outlines.starts[number + 1]]
        if len(polygon) == 0:
            tree, sprite = trees[sprites[number].tree], sprites[number]
            draw_tree(band, canvas, camera, atlas, tree, sprite, box, illumination, steady)
        elif any_open(canvas, *box):
            trace(canvas, band, polygon)
            solid, look = solids[faces[number].solid], faces[number]
            _draw_face(band, canvas, camera, models, solid, look, box, illumination)
    _flatten(band, canvas)


@kernel
def _project(
    outlines: Outlines,
    faces: Array,
    sprites: Array,
    whole_camera: PackedCamera,
    models: Meshes,
    solids: Array,
    trees: Array,
    order: Array,
    illumination: Illumination,
    steady: bool,
    scratch: Array,
) -> None:
    camera = by_reference(whole_camera)
    for item in order:
        if item < len(solids):
            solid = solids[item]
            _project_solid(outlines, faces, camera, models, solid, item, illumination, scratch)
        else:
            number = item - len(solids)
            project_tree(outlines, sprites, camera, trees[number], number, steady)


def _front_to_back(camera: PackedCamera, models: Meshes, solids: Array, trees: Array) -> Array:
    if camera.forward[2] < STEEP_DOWN:  # From above, the taller of two neighbours hides the other.
        heights = np.maximum.reduceat(models.faces[..., 2].max(1), models.starts[:-1])
        tops_m = solids["base_m"][:, 2] + solids["size_m"][:, 2] * heights[solids["mesh"]]
        return np.argsort(-np.r_[tops_m, trees["base_m"][:, 2] + trees["height_m"]], kind="stable")
    places_m = np.concatenate([solids["base_m"][:, :2], trees["base_m"][:, :2]], dtype=np.float32)
    ranges_m = np.hypot(
        places_m[:, 0] - camera.position_m[0], places_m[:, 1] - camera.position_m[1]
    )
    # Sixteen bits sort in linear time, and resolve a quarter of a metre.
    return np.argsort(np.minimum(4 * ranges_m, 65535).astype(np.uint16), kind="stable")


def project_solids(
    camera: PackedCamera,
    models: Meshes,
    solids: Array,
    trees: Array,
    sky: Sky,
    snow: float,
    steady: bool,
) -> tuple[Any, ...]:
    """What `draw_solids` takes. `steady` trees are slower, and don't shimmer in a film."""
    order, scratch = _front_to_back(camera, models, solids, trees), np.empty((len(models.faces), 2))
    illumination = Illumination(sky.light, sky.clouds, snow, 11.0 * sky.dark, 0.1 * sky.dark)
    inputs = camera, models, solids, trees, order, illumination, steady, scratch
    shapes = project(_project, [_FACE, SPRITE], *inputs)
    return *shapes, camera, models, tree_atlas(), solids, trees, illumination, steady
