"""Puts the renderer's weather, light and camera effects on a finished picture."""

import math
from dataclasses import replace

import cv2
import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.scalars import f32, rgb
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.effects.cockpit import DEPTH_M as COCKPIT_DEPTH_M
from runway_synth.effects.glow import SPOT
from runway_synth.effects.haze import add_haze
from runway_synth.effects.photograph import Shot, photograph, seeing
from runway_synth.effects.sensor import DARKEST_WHITE, undevelop
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.polygons import rasterise
from runway_synth.labels.relabelling import hide_labels
from runway_synth.labels.sample import Sample
from runway_synth.labels.visibility import fade
from runway_synth.render.frame import SKY_M
from runway_synth.render.renderer import lamp_powers
from runway_synth.render.sky import draw_sky
from runway_synth.scenes.airport.lights import light_runway_end, seen_from
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.conditions import Conditions
from runway_synth.scenes.plan import LAMP, Axis, Plan, join
from runway_synth.scenes.sky import Sky, sample_sky
from runway_synth.stages.variants.ground_plane import has_corners


@kernel
def _level_depths(rays: Array, height_m: float, depth_m: Array) -> None:
    for row in range(len(depth_m)):
        up, target = rays[2, row], depth_m[row]
        for x in range(len(target)):
            target[x] = f32(height_m) / max(-up[x], f32(height_m / SKY_M))


def depths_m(sample: Sample, camera: Camera, rays: Array) -> Array:
    """The row's own depth where it has any; elsewhere that of level ground."""
    depth_m = np.empty(rays.shape[1:], np.float32)
    _level_depths(rays, float(camera.position_m[2]), depth_m)
    if sample.depth_m is not None:
        np.minimum(sample.depth_m, SKY_M, out=depth_m, where=~np.isnan(sample.depth_m))
    return depth_m


def _sky_share(image: Array, depth_m: Array) -> Array:
    """Above the horizon, what is bright is sky; what is dark is mountain or cockpit."""
    above = depth_m > 0.9 * SKY_M
    blue = cv2.extractChannel(image, 2)
    bright = (
        float(np.percentile(blue[::8, ::8][above[::8, ::8]], 85))
        if above[::8, ::8].any()
        else 255.0
    )
    fading = cv2.blur(above.astype(np.float32), (1, 1 + 2 * (len(image) // 120))) * 2 - 1
    return np.clip(blue * np.float32(5 / max(bright, 1)) - 2.6, 0, 1) * fading.clip(0)


def _relight(
    radiance: Array, image: Array, depth_m: Array, camera: Camera, sky: Sky, white: float
) -> None:
    """Light the ground as this sky does, and put the sky itself behind it."""
    light, land = sky.light, 1 - _sky_share(image, depth_m)
    falling = np.array(light.ambient) + np.array(light.sun) * max(light.sun_direction[2], 0)
    ground = radiance[1, ::8, ::8][depth_m[::8, ::8] < 0.9 * SKY_M]
    typical = max(float(np.median(ground)) if len(ground) else white, 0.1 * white)
    grey = radiance[1] * np.float32(0.3)
    for plane, luminance in zip(radiance, falling, strict=True):
        # The photo's own haze and sunlight are baked in, so colours are also dulled.
        plane[:] = (plane * np.float32(0.7) + grey) * land * np.float32(0.14 * luminance / typical)
    draw_sky(radiance, land, camera, sky)


def _runway_spots(
    sample: Sample, number: int, camera: Camera, sky: Sky, conditions: Conditions, rng: RandomStream
) -> Array:
    """Lamps laid out on a runway of the size that its corners imply, where nothing hides it."""
    runway = (sample.runways or [])[number]
    corners = np.asarray(runway.corners)
    widths_px = np.maximum(np.hypot(*(corners[[1, 2]] - corners[[0, 3]]).T), 0.5)
    near_m, far_m = camera.packed.focal_px * 45 / widths_px
    if runway.corners_world_m is not None:
        near_m, far_m = camera.depth_m(runway.corners_world_m[[0, 3]])
    length_m, plan = float(np.clip(far_m - near_m, 900, 4000)), Plan()
    system = rng.one_of(("none", "simple", "malsr", "alsf2", "calvert"))
    light_runway_end(
        plan, Strip(Axis(0, 0, 0, 1), length_m, 45, (0, 0), ("", "")), number, 0, True, system, 300
    )
    lamps = join(plan.lamps, LAMP)
    rectangle_m = np.array([(-22.5, 0), (22.5, 0), (22.5, length_m), (-22.5, length_m)], np.float32)
    homography = cv2.getPerspectiveTransform(rectangle_m, corners.astype(np.float32))
    places = np.c_[lamps["position_m"][:, :2], np.ones(len(lamps))] @ homography.T
    spots = np.zeros(len(lamps), SPOT)
    spots["pixel"] = places[:, :2] / places[:, 2:]
    spots["range_m"] = np.maximum(places[:, 2] * near_m, 1)
    eye_m = np.array(
        [
            0,
            -near_m,
            (near_m + 300) * math.tan(math.radians(sample.columns.get("vertical_angle_deg") or 3)),
        ]
    )
    power = lamp_powers(sky, conditions, rng)[lamps["kind"], None]
    kept = np.exp(-spots["range_m"][:, None] * np.array(sky.air.extinction_per_m))
    spots["lux"] = (
        seen_from(lamps, eye_m, rng.between(0, 1)) * power * kept / spots["range_m"][:, None] ** 2
    )
    spots = spots[
        (places[:, 2] > 0.05) & ((spots["pixel"] >= 0) & (spots["pixel"] < sample.size_wh)).all(1)
    ]
    columns, rows = spots["pixel"].astype(int).T
    own = [
        p
        for label in sample.objects or ()
        if label.runway == number and label.category == RUNWAY
        for p in label.polygons or ()
    ]
    covered = rasterise([corners], sample.size_wh) & ~rasterise(own or [corners], sample.size_wh)
    hidden = cv2.morphologyEx(covered.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    clear = cv2.dilate(hidden, np.ones((9, 9), np.uint8))[rows, columns] == 0
    if sample.depth_m is not None:
        clear &= ~(sample.depth_m[rows, columns] < 0.3 * spots["range_m"])
    return spots[clear]


def _aim_sun(sky: Sky, radiance: Array, rays: Array, white: float, rng: RandomStream) -> Sky:
    """Put a sun in or just above the frame, for glare to come from."""
    _, height, width = rays.shape
    column, row = rng.integer(0, width - 1), rng.integer(0, height // 4)
    direction = rays[:, row, column].astype(float)
    if direction[2] > 0.04 and radiance[2, row, column] > 0.3 * white:
        for plane in radiance:
            cv2.circle(plane, (column, row), max(2, width // 130), 30 * white, -1)
    else:
        direction = rays[:, 0, column] + (rays[:, 0, column] - rays[:, height // 6, column])
    sun = rgb(np.maximum(sky.light.sun, np.array([1, 0.85, 0.65]) * white))
    return replace(
        sky,
        light=sky.light._replace(sun_direction=rgb(direction / np.linalg.norm(direction)), sun=sun),
    )


def restyle(
    sample: Sample,
    image: Array,
    camera: Camera,
    conditions: Conditions,
    switches: frozenset[str],
    rng: RandomStream,
) -> Sample:
    """Apply the conditions to a picture; `clear` and `day` leave its weather and light alone."""
    height, width, _ = image.shape
    sky = sample_sky(conditions, float(camera.position_m[2]), switches, rng.fork("sky"))
    white = math.hypot(
        sky.ground_luminance * (0.8 if conditions.lighting == "day" else 2), DARKEST_WHITE
    )
    relit = conditions.lighting != "day" or conditions.weather == "overcast"
    hazy = conditions.weather in ("fog", "rain", "snow")
    radiance, rays = undevelop(image, white), camera.rays(np.empty((3, height, width), np.float32))
    depth_m = depths_m(sample, camera, rays)
    if relit:
        _relight(radiance, image, depth_m, camera, sky, white)
    else:
        # Fog is as bright as the photo's own sky, so that a dark photo stays dark.
        glow = float(np.percentile(radiance[1, ::16, ::16], 85)) * rng.fork("fog").between(0.7, 1)
        tint = np.array(sky.light.horizon) / sky.light.horizon[1]
        sky = replace(
            sky, light=sky.light._replace(horizon=rgb(tint * min(glow, white)), glow=rgb((0, 0, 0)))
        )
    if hazy:
        add_haze(
            radiance,
            depth_m,
            np.ones_like(depth_m),
            rays,
            camera.packed.position_m,
            sky.light,
            sky.air,
        )
    if "glare" in switches and conditions.weather == "clear" and not relit:
        sky = _aim_sun(sky, radiance, rays, white, rng.fork("sun"))
    else:
        switches -= {"glare"}

    # By day only fog turns the lights on, and a dark parent has its own already.
    by_day = sample.columns.get("lighting") in (None, "day")
    lights_on = conditions.lighting != "day" or (conditions.weather == "fog" and by_day)
    lit = {
        number: _runway_spots(sample, number, camera, sky, conditions, rng.fork("lamps", number))
        for number, runway in enumerate(sample.runways or ())
        if has_corners(runway) and runway.visible_fraction != 0 and lights_on
    }
    boxes = [label.bbox for label in sample.objects or ()]
    aim_px = (
        np.add(boxes[0][:2], np.multiply(boxes[0][2:], (0.5, 1)))
        if boxes
        else np.array([width, height]) / 2
    )
    shot = Shot(
        camera.size_wh,
        conditions,
        sky,
        aim_px,
        "propeller" not in switches,
        switches,
        rng,
        behind_glass=True,
    )
    photo = photograph(radiance, join(list(lit.values()), SPOT), shot, camera, white=white)
    sample = replace(sample, picture=photo.image)
    if hazy or conditions.lighting != "day":
        sample = fade(sample, seeing(shot, camera, photo, depth_m, rays, lit))
    return sample if photo.blocked is None else hide_labels(sample, photo.blocked, COCKPIT_DEPTH_M)
