"""Boats, their wakes and piers: pale streaks on the water, which look much like a far runway."""

import math

from runway_synth.core.kernels import helper
from runway_synth.core.noise import chance
from runway_synth.core.scalars import f32
from runway_synth.core.vocabulary import LampKind
from runway_synth.render.scenery.tables import Site, add_glow, add_solid
from runway_synth.scenes.assets.meshes import BLOCK
from runway_synth.scenes.land.terrain import headroom, survey

OFFSHORE_M = 2500.0  # Boats keep within this of the land.
_PRESENT, _HEADING, _LENGTH, _UNDER_WAY, _TONE = range(41, 46)
_GLINT = int(LampKind.GLINT)


@helper
def add_boat(site: Site, x: float, y: float, z: float, offshore_m: float, key: int) -> None:
    if chance(key, 0, _PRESENT) > 0.1 * (1 - offshore_m / OFFSHORE_M) * site.land_use.shipping:
        return
    heading = math.tau * chance(key, 0, _HEADING)
    length_m = min(8 + 170 * chance(key, 0, _LENGTH) ** 9, offshore_m)
    east, north, white = math.sin(heading), math.cos(heading), (f32(0.75), f32(0.75), f32(0.73))
    hull = white if length_m < 40 else (f32(0.12), f32(0.05), f32(0.05))
    beam_m, deck_m = (
        2 + length_m / 7,
        min(0.6 + length_m / 18, 3 + headroom(site.terrain, x, y) / 2),
    )
    add_solid(site, (x, y, z), (east, north), (length_m, beam_m, deck_m), BLOCK, hull, hull, 0.0)
    aft = x - 0.25 * length_m * east, y - 0.25 * length_m * north, z
    cabin_m = 3 + length_m / 9, 0.8 * beam_m, 2 * deck_m
    add_solid(site, aft, (east, north), cabin_m, BLOCK, white, white, 0.0)
    add_glow(site, (x, y, z + 2.2 * deck_m), (30.0, 28.0, 22.0), _GLINT)
    step_m = min(1.5 * length_m, offshore_m / 6)
    for step in range(4 * (chance(key, 0, _UNDER_WAY) < 0.5)):
        behind_m, level = 0.5 * length_m + (step + 0.5) * step_m, f32(0.5 * 0.62**step)
        foam, middle = (
            (level * f32(0.85), level, level),
            (x - behind_m * east, y - behind_m * north, z),
        )
        size_m = step_m, beam_m * (0.7 + 0.25 * step), 0.1
        add_solid(site, middle, (east, north), size_m, BLOCK, foam, foam, 0.0)


@helper
def add_pier(site: Site, x: float, y: float, shore_m: float, key: int) -> None:
    """Straight out from the shore that is nearest to a place in the water."""
    if chance(key, 1, _PRESENT) > 0.3 * site.land_use.shipping:
        return
    east = survey(site.terrain, x + 20, y)[2] - shore_m
    north = survey(site.terrain, x, y + 20)[2] - shore_m
    slope = math.sqrt(east * east + north * north) + 1e-6
    length_m, east, north = min(-shore_m * 20 / slope, 260.0) + 25, east / slope, north / slope
    x, y = x + 0.5 * length_m * east, y + 0.5 * length_m * north
    z, clearance_m, _ = survey(site.terrain, x, y)
    if clearance_m > length_m:
        level, width_m = (
            f32(0.2 + 0.3 * chance(key, 1, _TONE)),
            4 + 14 * chance(key, 1, _LENGTH) ** 3,
        )
        stone = level, level * f32(0.96), level * f32(0.88)
        add_solid(
            site, (x, y, z), (east, north), (length_m, width_m, 2.0), BLOCK, stone, stone, 0.0
        )
