"""Motorways, railways and canals: straight things that a detector must not take for runways."""

import math

from runway_synth.core.kernels import helper
from runway_synth.core.noise import chance
from runway_synth.core.scalars import f32, scale_rgb
from runway_synth.core.types import Record, Rgb
from runway_synth.core.vocabulary import LampKind
from runway_synth.geometry.camera import PackedCamera, sphere_in_view
from runway_synth.render.scenery.tables import (
    Point,
    Site,
    add_glow,
    add_lamp,
    add_patch,
    add_solid,
    viewer_of,
)
from runway_synth.scenes.assets.meshes import BLOCK
from runway_synth.scenes.land.landscape import CANAL, MOTORWAY, RAILWAY
from runway_synth.scenes.land.terrain import survey
from runway_synth.scenes.plan import Layer

STEP_M, STEPS = 45.0, 220
LINES_UP_TO_M_PER_PX = 1.5
HIGHEST_M = 400.0  # Above the airfield.
# What is drawn of a vehicle, and of a corridor.
_VEHICLE, (_PRESENT, _LANE, _PLACE, _TYPE, _PAINT) = 2, range(5)
_CORRIDOR, (_TONE, _TRAFFIC) = 3, (1, 2)
_ROAD, _ON_ROAD, _GLINT = int(Layer.ROAD), int(Layer.AIRFIELD), int(LampKind.GLINT)


@helper
def _place(corridor: Record, along_m: float, aside_m: float) -> Point:
    aside_m += corridor.curvature_per_m * along_m * along_m
    return (
        corridor.x_m + along_m * corridor.east + aside_m * corridor.north,
        corridor.y_m + along_m * corridor.north - aside_m * corridor[2],
    )


@helper
def _band(
    site: Site,
    corridor: Record,
    start_m: float,
    middle_m: float,
    half_m: float,
    albedo: Rgb,
    layer: int,
) -> None:
    left_m, right_m, end_m = middle_m - half_m, middle_m + half_m, start_m + STEP_M
    near = _place(corridor, start_m, left_m), _place(corridor, start_m, right_m)
    quad = near[0], near[1], _place(corridor, end_m, right_m), _place(corridor, end_m, left_m)
    add_patch(site, quad, albedo, 1.0, layer)


@helper
def _vehicle(site: Site, corridor: Record, start_m: float, key: int) -> None:
    lane = 2 * chance(key, _VEHICLE, _LANE) - 1
    along_m, aside_m = (
        start_m + STEP_M * chance(key, _VEHICLE, _PLACE),
        corridor.half_width_m * (0.2 + 0.6 * abs(lane)),
    )
    x, y = _place(corridor, along_m, aside_m if lane > 0 else -aside_m)
    z, luck = survey(site.terrain, x, y)[0], chance(key, _VEHICLE, _TYPE)
    paint = f32(0.03 + 0.7 * chance(key, _VEHICLE, _PAINT) ** 2)
    body = (f32(0.4), f32(0.04), f32(0.03)) if luck < 0.08 else (paint, paint, paint)
    size_m = (14.0, 2.5, 3.8) if luck > 0.82 else (4.4, 1.8, 1.45)
    add_solid(site, (x, y, z), (corridor.east, corridor.north), size_m, BLOCK, body, body, 0.0)
    add_glow(
        site,
        (x, y, z + size_m[2] + 0.2),
        (220.0, 210.0, 170.0) if lane > 0 else (70.0, 3.0, 2.0),
        _GLINT,
    )


@helper
def lay_corridors(site: Site, camera: PackedCamera) -> None:
    for number in range(len(site.land_use.corridors)):
        corridor, seed = site.land_use.corridors[number], site.land_use.seed + number
        half_m, kind = corridor.half_width_m, corridor.kind
        tone = f32(0.07 + 0.26 * chance(seed, _CORRIDOR, _TONE))
        albedo: Rgb = (tone, tone, tone * f32(0.95))
        if kind == RAILWAY:
            albedo = tone * f32(0.75), tone * f32(0.62), tone * f32(0.5)
        for step in range(-STEPS, STEPS):
            start_m = step * STEP_M
            x, y = _place(corridor, start_m + STEP_M / 2, 0.0)
            if not sphere_in_view(camera, x, y, 0.0, 2 * HIGHEST_M):
                continue
            z, clearance_m, shore_m = survey(site.terrain, x, y)
            if min(clearance_m - half_m, shore_m + STEP_M, HIGHEST_M - z) < 0:
                continue
            if not sphere_in_view(camera, x, y, z, STEP_M + half_m):
                continue
            _band(site, corridor, start_m, 0.0, half_m, albedo, _ROAD)
            if shore_m < STEP_M / 2:
                continue
            if kind == CANAL:
                water = (f32(0.08), f32(0.115), f32(0.135))
                _band(site, corridor, start_m, 0.0, half_m - 2.5, water, _ON_ROAD)
            elif kind == RAILWAY:
                for track in range(int(half_m / 2.2)):
                    rails = scale_rgb(albedo, f32(0.45))
                    _band(site, corridor, start_m, 2.4 + 4.4 * track - half_m, 0.9, rails, _ON_ROAD)
            else:
                if kind == MOTORWAY:
                    _band(site, corridor, start_m, 0.0, 0.12 * half_m, site.palette.lush, _ON_ROAD)
                    add_lamp(site, x, y, seed + step, 300.0)
                eye_x, eye_y, eye_z = viewer_of(site, x, y)
                range_m = math.sqrt((x - eye_x) ** 2 + (y - eye_y) ** 2 + (z - eye_z) ** 2)
                near = range_m < LINES_UP_TO_M_PER_PX * camera.focal_px
                for line in range(-2, 3 if near else -2):
                    paint = (f32(0.6), f32(0.6), f32(0.6))
                    _band(site, corridor, start_m, 0.45 * line * half_m, 0.07, paint, _ON_ROAD)
                for vehicle in range(3 if kind == MOTORWAY else 1):
                    key = seed + 16 * step + vehicle
                    if chance(key, _VEHICLE, _PRESENT) < 0.15 + 0.5 * chance(
                        seed, _CORRIDOR, _TRAFFIC
                    ):
                        _vehicle(site, corridor, start_m, key)
