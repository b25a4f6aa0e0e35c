"""Draws buildings, aircraft and trees front to back, each filling what nearer ones left open."""

import math

import numpy as np

from runway_synth.core.kernels import helper, inline, kernel
from runway_synth.core.references import by_reference
from runway_synth.core.scalars import add_rgb, f32, index, mix_rgb, put, scale_rgb, tint_rgb
from runway_synth.core.types import Array, Record, Rgb, Vector
from runway_synth.geometry.camera import NEAR_M, PackedCamera, depth_to, sphere_in_view, to_camera
from runway_synth.geometry.lenses import depth_of
from runway_synth.render.coverage import any_open, box_around, deposit
from runway_synth.render.foliage import Atlas, tree_atlas
from runway_synth.render.frame import COVERAGE, DEPTH, SKY_M, Canvas, Frame
from runway_synth.render.materials import Illumination, own_colour, stained, with_windows
from runway_synth.render.raster import project_polygon, sum_row, take, trace
from runway_synth.render.sky import sunshine
from runway_synth.render.trees import draw_tree
from runway_synth.scenes.assets.faces import DARK, OWN, WING
from runway_synth.scenes.assets.meshes import FIRST_AIRCRAFT, Meshes
from runway_synth.scenes.sky import Light, Sky

STEEP_DOWN = -0.7  # The upward part of a camera's axis.
WEATHERING_M = 1.3  # Stains show on buildings once a pixel is smaller than this.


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
def _draw_solid(
    frame: Frame,
    canvas: Canvas,
    camera: PackedCamera,
    models: Meshes,
    solid: Record,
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
            put(canvas.points[0, corner], to_camera(camera, x, y, z))
        # At an edge, a pixel's ray may meet the face's plane far outside the face.
        least_m, most_m = farthest_m, nearest_m
        for corner in range(4):
            local = canvas.points[0, corner]
            corner_m = max(f32(depth_of(camera.lens, local[0], local[1], local[2])), nearest_m)
            least_m, most_m = min(least_m, corner_m), max(most_m, corner_m)
        corners = project_polygon(camera, canvas.points, 4)
        if not any_open(canvas, *box_around(canvas.points[2], corners, camera.size_wh)):
            continue
        top, bottom = trace(canvas, corners)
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
        weathered = pixel_m < WEATHERING_M and solid.mesh < FIRST_AIRCRAFT
        glazed = solid.windows > 0 and abs(up) < 0.1
        for row in range(top, bottom):
            first, stop = sum_row(canvas, row)
            v = index(row)
            for u in range(index(first), index(stop)):
                share = min(canvas.shares[u], f32(1) - canvas.layer[COVERAGE, v, u])
                if (
                    share < 0.004
                    or frame.masked[v, u]
                    or frame.depth_m[v, u] < f32(0.9) * nearest_m
                ):
                    continue
                ray = frame.rays[0, v, u], frame.rays[1, v, u], frame.rays[2, v, u]
                approach = min(
                    ray[0] * f32(east) + ray[1] * f32(north) + ray[2] * f32(up), f32(-1e-6)
                )
                depth_m = min(max(plane_m / approach, least_m), most_m)
                shade = colour
                if weathered:
                    x, y = eye_x + depth_m * ray[0], eye_y + depth_m * ray[1]
                    shade = stained(
                        colour, x - base_x, y - base_y, eye_z + depth_m * ray[2] - base_z, up, face
                    )
                if slot == OWN:
                    way = np.float64(ray[0]), np.float64(ray[1]), np.float64(ray[2])
                    eye_m = eye_x - base_x, eye_y - base_y, eye_z - base_z
                    from_base_m = add_rgb(eye_m, scale_rgb(way, depth_m))
                    shade = _own_shade(solid, models, face, light, way, from_base_m, shine)
                if glazed:
                    along_m = (eye_x + depth_m * ray[0] - base_x) * north - (
                        eye_y + depth_m * ray[1] - base_y
                    ) * east
                    up_m = eye_z + depth_m * ray[2] - base_z - 0.6
                    shade = with_windows(
                        shade,
                        illumination,
                        along_m,
                        up_m,
                        pixel_m,
                        solid.windows,
                        int(base_x) + face,
                    )
                deposit(frame, canvas, v, u, share, shade, depth_m, solid.instance)


@helper
def _flatten(frame: Frame, canvas: Canvas) -> None:
    """Lay the solids over the ground. Mixing depths at their edges keeps those soft in fog."""
    _, height, width = frame.radiance.shape
    for row in range(height):
        for x in range(width):
            frame.haze_depth_m[row, x] = frame.depth_m[row, x]
        first, stop = take(canvas.layer_span, row, width)
        shares, depths_m = (
            canvas.layer[COVERAGE, row, first:stop],
            canvas.layer[DEPTH, row, first:stop],
        )
        for channel in range(3):
            sums = canvas.layer[channel, row, first:stop]
            target = frame.radiance[channel, row, first:stop]
            for x in range(len(shares)):
                target[x], sums[x] = target[x] * (f32(1) - shares[x]) + sums[x], 0
        opacity, mixed_m = frame.opacity[row, first:stop], frame.haze_depth_m[row, first:stop]
        for x in range(len(shares)):
            ground = opacity[x] * (f32(1) - shares[x])
            opacity[x] = ground + shares[x]
            mixed_m[x] = (ground * mixed_m[x] + depths_m[x]) / max(opacity[x], f32(1e-6))
            shares[x] = depths_m[x] = 0
        solid_m, owners = frame.solid_depth_m[row, first:stop], canvas.owners[row, first:stop]
        instance, bits = frame.instance[row, first:stop], frame.runway_bits[row, first:stop]
        surface, marking = frame.surface[row, first:stop], frame.marking[row, first:stop]
        for x in range(len(shares)):
            if solid_m[x] < f32(SKY_M):
                instance[x], surface[x], marking[x], bits[x] = owners[x], 0, 0, 0
            owners[x] = 0


@kernel
def _draw(
    frame: Frame,
    canvas: Canvas,
    whole_camera: PackedCamera,
    models: Meshes,
    atlas: Atlas,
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
            _draw_solid(frame, canvas, camera, models, solids[item], illumination, scratch)
        else:
            draw_tree(frame, canvas, camera, atlas, trees[item - len(solids)], illumination, steady)
    _flatten(frame, canvas)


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


def draw_solids(
    frame: Frame,
    canvas: Canvas,
    camera: PackedCamera,
    models: Meshes,
    solids: Array,
    trees: Array,
    sky: Sky,
    snow: float,
    steady: bool,
) -> None:
    """`steady` draws trees more slowly, so that they don't shimmer in a film."""
    order = _front_to_back(camera, models, solids, trees)
    illumination = Illumination(sky.light, sky.clouds, snow, 11.0 * sky.dark, 0.1 * sky.dark)
    open_bytes = np.packbits(~frame.masked, axis=1, bitorder="little")
    canvas.open_bits.view(np.uint8)[:, : open_bytes.shape[1]] = open_bytes
    scratch = np.empty((len(models.faces), 2))
    _draw(
        frame,
        canvas,
        camera,
        models,
        tree_atlas(),
        solids,
        trees,
        order,
        illumination,
        steady,
        scratch,
    )
