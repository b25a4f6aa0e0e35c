"""Draws a tree as a picture that faces the camera and stands upright."""

import math

import numpy as np

from runway_synth.core.kernels import inline, trailing_zeros
from runway_synth.core.scalars import add_rgb, f32, i32, index, mix, mix_rgb, scale_rgb, tint_rgb
from runway_synth.core.types import Array, Record
from runway_synth.geometry.camera import PackedCamera, to_camera
from runway_synth.geometry.lenses import depth_of, to_pixel
from runway_synth.render.coverage import deposit, may_show, open_in
from runway_synth.render.foliage import SIDES, STARTS, TEXEL_ONE, Atlas
from runway_synth.render.frame import COVERAGE, Band, Canvas
from runway_synth.render.materials import Illumination
from runway_synth.render.outlines import Box, Outlines, add_box
from runway_synth.render.raster import widen
from runway_synth.render.sky import sunshine

Texel = tuple[float, float, float, float, float]  # See Atlas.
LEAFY_GAP = 0.2  # A tree fills a pixel that it would leave less open, which spares those behind.
SPRITE = np.dtype(
    [("centre_px", "f4", 2), ("up", "f4", 2), ("size_px", "f4", 2), ("depth_m", "f4")]
    + [("thinning", "f4"), ("tree", "i4")],
    align=True,
)


@inline
def _texel(texels: Array, side: int, column: int, row: int, share: float) -> Texel:
    inside = (min(column, row) >= 0) & (max(column, row) < side)
    at, gain = index((row * side + column) * inside), share * f32(inside)
    return (
        f32(texels[at, 0]) * gain,
        f32(texels[at, 1]) * gain,
        f32(texels[at, 2]) * gain,
        f32(texels[at, 3]) * gain,
        f32(texels[at, 4]) * gain,
    )


@inline
def _sum(a: Texel, b: Texel) -> Texel:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4]


@inline
def _nearest(texels: Array, side: int, u: float, v: float) -> Texel:
    return _texel(texels, side, i32(np.floor(u)), i32(np.floor(v)), f32(1))


@inline
def _blended(texels: Array, side: int, u: float, v: float) -> Texel:
    left, top = np.floor(u - f32(0.5)), np.floor(v - f32(0.5))
    across, down, x, y = u - f32(0.5) - left, v - f32(0.5) - top, i32(left), i32(top)
    back, up = f32(1) - across, f32(1) - down
    upper = _sum(_texel(texels, side, x, y, back * up), _texel(texels, side, x + 1, y, across * up))
    lower = _sum(
        _texel(texels, side, x, y + 1, back * down),
        _texel(texels, side, x + 1, y + 1, across * down),
    )
    return _sum(upper, lower)


@inline
def project_tree(
    outlines: Outlines,
    sprites: Array,
    camera: PackedCamera,
    tree: Record,
    number: int,
    steady: bool,
) -> None:
    middle_z = tree.base_m[2] + 0.47 * tree.height_m
    right, down, forward = to_camera(camera, tree.base_m[0], tree.base_m[1], middle_z)
    depth_m, margin_m = depth_of(camera.lens, right, down, forward), tree.width_m + tree.height_m
    if (
        depth_m < 0.5 * margin_m
        or abs(right) > camera.reach[0] * depth_m + margin_m
        or abs(down) > camera.reach[1] * depth_m + margin_m
        or forward < camera.widest[1] * depth_m - margin_m
    ):
        return
    centre_x, centre_y = to_pixel(camera.lens, right, down, forward)
    above = to_pixel(
        camera.lens, right + camera.right[2], down + camera.down[2], forward + camera.forward[2]
    )
    up_x = (above[0] - centre_x) * depth_m / camera.focal_px
    up_y = (above[1] - centre_y) * depth_m / camera.focal_px + 1e-6
    upright = math.sqrt(up_x * up_x + up_y * up_y)
    up_x, up_y = up_x / upright, up_y / upright
    wide_px = max(tree.width_m * camera.focal_px / depth_m, 1.0)
    tall_px = max(
        mix(tree.width_m, tree.height_m, min(upright, 1.0)) * camera.focal_px / depth_m, 1.0
    )
    # Under two pixels, a steady tree grows fainter and no smaller.
    thinning = f32(min(wide_px / 2, 1.0) * min(tall_px / 2, 1.0) if steady else 1.0)
    thinning *= f32(tree.presence / 255)
    wide_px, tall_px = max(wide_px, 2.0 * steady), max(tall_px, 2.0 * steady)
    reach_x = 0.5 * (wide_px * abs(up_y) + tall_px * abs(up_x)) + 0.75 * steady
    reach_y = 0.5 * (wide_px * abs(up_x) + tall_px * abs(up_y)) + 0.75 * steady
    first = max(int(centre_x - reach_x + 0.5), 0)
    stop = min(int(centre_x + reach_x + 0.5), camera.size_wh[0])
    top = max(int(centre_y - reach_y + 0.5), 0)
    bottom = min(int(centre_y + reach_y + 0.5), camera.size_wh[1])
    place = add_box(outlines, (first, stop, top, bottom), 0)
    if place >= 0:
        sprite = sprites[place]
        sprite.centre_px[0], sprite.centre_px[1] = centre_x, centre_y
        sprite.up[0], sprite.up[1], sprite.size_px[0], sprite.size_px[1] = (
            up_x,
            up_y,
            wide_px,
            tall_px,
        )
        sprite.depth_m, sprite.thinning, sprite.tree = depth_m, thinning, number


@inline
def draw_tree(
    band: Band,
    canvas: Canvas,
    camera: PackedCamera,
    atlas: Atlas,
    tree: Record,
    sprite: Record,
    box: Box,
    illumination: Illumination,
    steady: bool,
) -> None:
    (first, stop, top, bottom), depth_m, thinning = box, sprite.depth_m, sprite.thinning
    hidden_below_m = f32(0.93) * depth_m - tree.width_m - tree.height_m
    if not may_show(band, canvas, box, hidden_below_m):
        return
    centre_x, centre_y = sprite.centre_px[0], sprite.centre_px[1] - f32(band.top)
    up_x, up_y, wide_px, tall_px = sprite.up[0], sprite.up[1], sprite.size_px[0], sprite.size_px[1]
    level = len(SIDES) - 1
    while level and SIDES[level - 1] < (0.9 if steady else 1.2) * min(wide_px, tall_px):
        level -= 1
    side, texels = SIDES[level], atlas.texels[tree.shape, STARTS[level] :]
    crown = atlas.crowns[tree.shape, level]

    light = illumination.light
    albedo = mix_rgb(
        (tree.albedo[0], tree.albedo[1], tree.albedo[2]),
        (f32(0.5), f32(0.52), f32(0.56)),
        f32(0.28 * illumination.snow),
    )
    direct = tint_rgb(
        albedo, scale_rgb(light.sun, sunshine(illumination.clouds, tree.base_m[0], tree.base_m[1]))
    )
    ambient = tint_rgb(albedo, light.ambient)
    sun_x, sun_y, sun_z = light.sun_direction
    sun_right = f32(sun_x * camera.forward[1] - sun_y * camera.forward[0])
    sun_near = f32(-sun_x * camera.forward[0] - sun_y * camera.forward[1])
    u_per_x, u_per_y = f32(-up_y * side / wide_px), f32(up_x * side / wide_px)
    v_per_x, v_per_y = f32(-up_x * side / tall_px), f32(-up_y * side / tall_px)
    limit, gap = f32(side), f32(0 if steady else LEAFY_GAP)
    # Blending reaches half a texel farther, and a tree that lies on its side can't be narrowed.
    blend, x_per_u = f32(0.5 * steady), f32(1) / max(u_per_x, f32(1e-6))
    lowest_v = (
        f32(0.5) * limit + (max(centre_x - f32(first), f32(stop) - centre_x)) * abs(v_per_x) + blend
    )
    for row in range(top, bottom):
        y, below = index(row), f32(row) + f32(0.5) - centre_y
        begin, end = first, stop
        if up_y < -0.5:
            widest = index(min(max(i32(lowest_v + below * v_per_y), 0), side - 1))
            start_x = f32(centre_x + 0.5) - (f32(0.5) * limit + below * u_per_y) * x_per_u
            begin = max(first, i32(start_x + (f32(crown[widest, 0]) - blend) * x_per_u))
            end = min(stop, i32(start_x + (f32(crown[widest, 1]) + blend) * x_per_u))
        if begin >= end:
            continue
        widen(canvas.layer_span, row, begin, end)
        # Most of a wood is hidden by the trees in front, so only open pixels are visited.
        for word in range(begin >> 6, ((end - 1) >> 6) + 1):
            bits = open_in(canvas, row, word, begin, end)
            while bits:
                x, bits = index(64 * word + trailing_zeros(bits)), bits & (bits - 1)
                beside = f32(x) + f32(0.5 - centre_x)
                u = f32(0.5) * limit + beside * u_per_x + below * u_per_y
                v = f32(0.5) * limit + beside * v_per_x + below * v_per_y
                texel = _blended(texels, side, u, v) if steady else _nearest(texels, side, u, v)
                filled, facing_right, facing_up, facing_near, openness = texel
                # Without a branch, since the processor can't foresee where the leaves are.
                facing = facing_right * sun_right + facing_up * sun_z + facing_near * sun_near
                sunny = max(facing, f32(0)) + f32(0.14) * openness
                open_sky = f32(0.8) * openness + f32(0.45) * facing_up
                colour = scale_rgb(
                    add_rgb(scale_rgb(direct, sunny), scale_rgb(ambient, open_sky)),
                    f32(1) / max(filled, f32(0.01)),
                )
                opacity, room = filled * f32(1 / TEXEL_ONE), f32(1) - canvas.layer[COVERAGE, y, x]
                share = room * max(opacity * thinning, f32(room * (f32(1) - opacity) < gap))
                share *= f32((filled > 0) & (band.depth_m[y, x] >= hidden_below_m))
                deposit(band, canvas, y, x, share, colour, f32(depth_m), 0)
