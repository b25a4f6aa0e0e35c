"""Puts the renderer's weather, light and camera effects on a finished picture."""

import math
from dataclasses import replace

import cv2
import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.scalars import f32, rgb
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import VISIBILITIES_M
from runway_synth.effects.cockpit import DEPTH_M as COCKPIT_DEPTH_M
from runway_synth.effects.photograph import Shot, expose, photograph
from runway_synth.effects.seeing import seeing, standing_out
from runway_synth.effects.sensor import DARKEST_WHITE, quantile, undevelop
from runway_synth.geometry.camera import Camera
from runway_synth.labels.relabelling import hide_labels
from runway_synth.labels.sample import Sample
from runway_synth.labels.visibility import fade
from runway_synth.render.frame import SKY_M
from runway_synth.render.sky import paint_sky, put_behind
from runway_synth.scenes.conditions import Conditions
from runway_synth.scenes.sky import Sky, sample_sky
from runway_synth.stages.variants.air import clear_transmittance, depths_m, thicken
from runway_synth.stages.variants.lights import runway_lights, with_parents_lights

WET_DARKENING = 0.7
THICK = ("fog", "mist", "rain", "snow")


@kernel
def _wet(radiance: Array, paved: Array) -> None:
    for row in range(len(paved)):
        ids, present = paved[row], 0
        for x in range(len(ids)):
            present |= ids[x]
        for channel in range(3 if present else 0):
            light = radiance[channel, row]
            for x in range(len(ids)):
                light[x] *= f32(WET_DARKENING) if ids[x] else f32(1)


def _sky_share(image: Array, depth_m: Array) -> Array:
    """Above the horizon, what is bright is sky; what is dark is mountain or cockpit."""
    above = depth_m > 0.9 * SKY_M
    blue = cv2.extractChannel(image, 2)
    bright = (
        float(quantile(blue[::8, ::8][above[::8, ::8]], 0.85)) if above[::8, ::8].any() else 255.0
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
    put_behind(radiance, 0, land, paint_sky(camera, sky))


def _aim_sun(sky: Sky, radiance: Array, camera: Camera, white: float, rng: RandomStream) -> Sky:
    """Put a sun in or just above the frame, for glare to come from."""
    width, height = camera.size_wh
    column, row = rng.integer(0, width - 1), rng.integer(0, height // 4)
    pixels = np.array([(column, row), (column, 0), (column, height // 6)]) + 0.5
    direction, top, lower = camera.lens.directions(pixels) @ camera.rotation
    if direction[2] > 0.04 and radiance[2, row, column] > 0.3 * white:
        for plane in radiance:
            cv2.circle(plane, (column, row), max(2, width // 130), 30 * white, -1)
    else:
        direction = 2 * top - lower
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
    hazy, wet = conditions.weather in THICK, conditions.weather in ("rain", "snow")
    radiance = undevelop(image, white)
    paved = None if sample.mask is None else np.array(sample.mask, np.uint8)
    if wet and paved is not None and sample.columns.get("surface_state") not in ("wet", "snow"):
        _wet(radiance, paved)
    if relit:
        depth_m = depths_m(sample, camera, camera.rays(np.empty_like(radiance)))
        _relight(radiance, image, depth_m, camera, sky, white)
    else:
        # Fog is as bright as the photo's own sky, so that a dark photo stays dark.
        glow = float(quantile(radiance[1, ::24, ::24].ravel(), 0.85)) * rng.fork("fog").between(
            0.7, 1
        )
        tint = np.array(sky.light.horizon) / sky.light.horizon[1]
        sky = replace(
            sky, light=sky.light._replace(horizon=rgb(tint * min(glow, white)), glow=rgb((0, 0, 0)))
        )
    hazed = thicken(radiance, sample, camera, sky) if hazy else None
    if "glare" in switches and conditions.weather == "clear" and not relit:
        sky = _aim_sun(sky, radiance, camera, white, rng.fork("sun"))
    else:
        switches -= {"glare"}

    # By day only fog and mist turn the lights on, and a dark parent has its own already.
    by_day = sample.columns.get("lighting") in (None, "day")
    lights_on = conditions.lighting != "day" or (conditions.weather in VISIBILITIES_M and by_day)
    spots, lights = runway_lights(sample, camera, sky, conditions, lights_on, rng.fork("lamps"))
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
        outside=camera.lens.outside,
    )
    exposure = expose(radiance, spots, shot, camera, white)
    if hazy or conditions.lighting != "day":
        air = clear_transmittance(sample, camera, sky) if hazed is None else hazed
        shown = standing_out(exposure, spots, camera.packed.focal_px)
        listed, kept = with_parents_lights(
            sample, lights[shown], spots["transmittance"][shown], exposure, air, lights_on
        )
        sample = fade(sample, seeing(exposure, sky, camera, air, listed, kept))
    sample = replace(sample, picture=photograph(exposure, shot, camera, wet=paved if wet else None))
    if shot.cockpit is None or shot.blocked is None:
        return sample
    return hide_labels(
        sample,
        shot.blocked if shot.outside is None else shot.blocked & ~shot.outside,
        COCKPIT_DEPTH_M,
    )
