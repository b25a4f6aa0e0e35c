"""Covers a parcel with a crop, its verges and its tractor lanes."""

from runway_synth.core.kernels import helper
from runway_synth.core.noise import chance, value_noise
from runway_synth.core.scalars import f32, mix_rgb, scale_rgb
from runway_synth.render.scenery.lots import (
    FIELD,
    PLAIN_BEYOND_M,
    ROAD,
    VERGE,
    Salt,
    part_of,
    point_in,
    sides_m,
)
from runway_synth.render.scenery.tables import (
    Quad,
    Site,
    add_patch,
)

VERGE_STEP_M = 14.0


@helper
def _verges(site: Site, quad: Quad, key: int, pixel_m: float) -> None:
    """Rough grass of uneven width along two sides of a field, which hides its ruled edge."""
    opacity = min(1.0, 2 * (PLAIN_BEYOND_M - pixel_m)) * 0.9
    for side in range(2):
        length_m, across_m = sides_m(quad)[side], sides_m(quad)[1 - side]
        count, dryness = int(length_m / VERGE_STEP_M) + 1, chance(key, side, Salt.VERGE_TONE)
        albedo = scale_rgb(mix_rgb(site.palette.lush, site.palette.dry, f32(dryness)), f32(0.8))
        last_inner = last_outer = (0.0, 0.0)
        for step in range(count + 1):
            inward = (3.5 + 3.2 * value_noise(step / 2.3, side, key)) / across_m
            outward = (-3.5 + 3.2 * value_noise(step / 2.3, side + 7, key)) / across_m
            along = step / count
            inner = point_in(quad, inward, along) if side else point_in(quad, along, inward)
            outer = point_in(quad, outward, along) if side else point_in(quad, along, outward)
            if step:
                add_patch(site, (last_outer, outer, inner, last_inner), albedo, opacity, VERGE)
            last_inner, last_outer = inner, outer


@helper
def farm(site: Site, quad: Quad, key: int, pixel_m: float) -> None:
    crop = site.land_use.crops[int(16 * chance(key, 0, Salt.CROP))]
    albedo = scale_rgb(
        (crop[0], crop[1], crop[2]), f32(0.85 + 0.3 * chance(key, 0, Salt.CROP_TONE))
    )
    add_patch(site, quad, albedo, 0.92, FIELD)
    if pixel_m < PLAIN_BEYOND_M:
        _verges(site, quad, key, pixel_m)
    width_m, _ = sides_m(quad)
    if pixel_m < 2.2 and chance(key, 0, Salt.HAS_LANES) < 0.6:
        lanes = int(width_m / (9 + 16 * chance(key, 0, Salt.LANE_PITCH))) + 1
        for lane in range(lanes):
            end = (lane + 0.1 + 0.4 * chance(key, 0, Salt.LANE_WIDTH)) / lanes
            fade = min(1.0, 2.2 - pixel_m) * (0.2 + 0.3 * chance(key, lane, Salt.LANE_FADE))
            add_patch(
                site,
                part_of(quad, lane / lanes, end, 0.02, 0.98),
                scale_rgb(albedo, f32(0.62)),
                fade,
                ROAD,
            )
