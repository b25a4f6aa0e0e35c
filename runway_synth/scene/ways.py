"""Motorways, railways and canals: straight things that a detector must not take for runways."""

from runway_synth.camera import View, sphere_in_view, to_camera
from runway_synth.jit import Array, Rgb, f32, helper, scale_rgb
from runway_synth.noise import chance
from runway_synth.scene.furniture import Point, Site, add_glow, add_lamp, add_patch, add_solid
from runway_synth.scene.landscape import CANAL, MOTORWAY, RAILWAY
from runway_synth.scene.meshes import BLOCK
from runway_synth.scene.plan import LampKind, Layer
from runway_synth.scene.terrain import survey

STEP_M, STEPS = 45.0, 220
LINES_UP_TO_M_PER_PX = 1.5
_ROAD, _ON_ROAD, _GLINT = int(Layer.ROAD), int(Layer.AIRFIELD), int(LampKind.GLINT)


@helper
def _place(way: Array, along_m: float, aside_m: float) -> Point:
    aside_m += way[4] * along_m * along_m
    return way[0] + along_m * way[2] + aside_m * way[3], way[1] + along_m * way[3] - aside_m * way[
        2
    ]


@helper
def _band(
    site: Site, way: Array, start_m: float, middle_m: float, half_m: float, albedo: Rgb, layer: int
) -> None:
    left_m, right_m, end_m = middle_m - half_m, middle_m + half_m, start_m + STEP_M
    near = _place(way, start_m, left_m), _place(way, start_m, right_m)
    quad = near[0], near[1], _place(way, end_m, right_m), _place(way, end_m, left_m)
    add_patch(site, quad, albedo, 1.0, layer)


@helper
def _vehicle(site: Site, way: Array, start_m: float, key: int) -> None:
    lane = 2 * chance(key, 2, 1) - 1
    along_m, aside_m = start_m + STEP_M * chance(key, 2, 2), way[5] * (0.2 + 0.6 * abs(lane))
    x, y = _place(way, along_m, aside_m if lane > 0 else -aside_m)
    z, luck = survey(site.terrain, x, y)[0], chance(key, 2, 3)
    paint = f32(0.03 + 0.7 * chance(key, 2, 4) ** 2)
    body = (f32(0.4), f32(0.04), f32(0.03)) if luck < 0.08 else (paint, paint, paint)
    size_m = (14.0, 2.5, 3.8) if luck > 0.82 else (4.4, 1.8, 1.45)
    add_solid(site, (x, y, z), (way[2], way[3]), size_m, BLOCK, body, body, 0.0)
    add_glow(
        site,
        (x, y, z + size_m[2] + 0.2),
        (220.0, 210.0, 170.0) if lane > 0 else (70.0, 3.0, 2.0),
        _GLINT,
    )


@helper
def lay_ways(site: Site, view: View) -> None:
    for number in range(len(site.customs.ways)):
        way, seed = site.customs.ways[number], site.customs.seed + number
        half_m, kind = way[5], int(way[6])
        tone = f32(0.07 + 0.26 * chance(seed, 3, 1))
        albedo: Rgb = (tone, tone, tone * f32(0.95))
        if kind == RAILWAY:
            albedo = tone * f32(0.75), tone * f32(0.62), tone * f32(0.5)
        for step in range(-STEPS, STEPS):
            start_m = step * STEP_M
            x, y = _place(way, start_m + STEP_M / 2, 0.0)
            z, clearance_m, shore_m = survey(site.terrain, x, y)
            if min(clearance_m - half_m, shore_m + STEP_M, 400 - z) < 0:
                continue
            if not sphere_in_view(view, x, y, z, STEP_M + half_m):
                continue
            _band(site, way, start_m, 0.0, half_m, albedo, _ROAD)
            if shore_m < STEP_M / 2:
                continue
            if kind == CANAL:
                water = (f32(0.08), f32(0.115), f32(0.135))
                _band(site, way, start_m, 0.0, half_m - 2.5, water, _ON_ROAD)
            elif kind == RAILWAY:
                for track in range(int(half_m / 2.2)):
                    rails = scale_rgb(albedo, f32(0.45))
                    _band(site, way, start_m, 2.4 + 4.4 * track - half_m, 0.9, rails, _ON_ROAD)
            else:
                if kind == MOTORWAY:
                    _band(site, way, start_m, 0.0, 0.12 * half_m, site.palette.lush, _ON_ROAD)
                    add_lamp(site, x, y, seed + step, 300.0)
                near = to_camera(view, x, y, z)[2] < LINES_UP_TO_M_PER_PX * view.focal_px
                for line in range(-2, 3 if near else -2):
                    paint = (f32(0.6), f32(0.6), f32(0.6))
                    _band(site, way, start_m, 0.45 * line * half_m, 0.07, paint, _ON_ROAD)
                for vehicle in range(3 if kind == MOTORWAY else 1):
                    key = seed + 16 * step + vehicle
                    if chance(key, 2, 0) < 0.15 + 0.5 * chance(seed, 3, 2):
                        _vehicle(site, way, start_m, key)
