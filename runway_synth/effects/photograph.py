"""Takes the picture: lights, exposure, glass, cockpit and sensor, in the order light meets them."""

from dataclasses import dataclass

import numpy as np

from runway_synth.camera import Camera
from runway_synth.effects.cockpit import draw_cockpit
from runway_synth.effects.glow import add_spots
from runway_synth.effects.sensor import DARKEST_WHITE, develop, meter, record, sample_sensor
from runway_synth.effects.sketch import lay_over
from runway_synth.effects.windscreen import Veil, add_drops, add_precipitation
from runway_synth.jit import Array
from runway_synth.scene.conditions import Conditions
from runway_synth.scene.sky import Sky
from runway_synth.seeding import Dice


@dataclass(frozen=True)
class Shot:
    camera: Camera
    conditions: Conditions
    sky: Sky
    aim_px: Array
    airliner: bool
    switches: frozenset[str]
    dice: Dice  # For what stays the same through a sequence.
    frame: int


@dataclass(frozen=True)
class Photograph:
    image: Array
    blocked: Array | None  # Where the cockpit hides the scene.
    white: float  # The luminance that came out white.


def _veil(shot: Shot, radiance: Array, white: float, daylight: float, inside: bool) -> Veil:
    camera, light, switches, dice = shot.camera, shot.sky.light, shot.switches, shot.dice
    veil = Veil(camera.size_wh)
    sun_px = camera.project(camera.position_m + 1e5 * np.array([light.sun_direction]))[0]
    if "glare" in switches and light.sun[0] > 0 and (np.abs(sun_px / camera.size_wh - 0.5) < 1.3).all():
        strength = min(1.0, light.sun[0] / white)
        if (np.abs(sun_px / camera.size_wh - 0.5) < 0.5).all():
            # In the frame, the picture itself shows whether a hill or cloud covers the sun.
            strength = min(1.0, float(radiance[0, int(sun_px[1]), int(sun_px[0])]) / (12 * white))
        veil.add_glare(sun_px, strength * (np.array(light.sun) / light.sun[0]) ** 0.5, dice.fork("glare"))
    if inside and "reflections" in switches:
        veil.add_reflections(daylight, dice.fork("reflections"))
    if "dirt" in switches:
        veil.add_dirt(daylight, dice.fork("dirt"))
    if inside and not shot.airliner and "propeller" in switches:
        veil.add_propeller((dice.fork("hub").between(0.35, 0.65), 1.15), dice.fork("propeller", shot.frame))
    return veil


def photograph(radiance: Array, spots: Array, shot: Shot) -> Photograph:
    """Adds the spots to `radiance` on the way."""
    switches, dice, weather = shot.switches, shot.dice, shot.conditions.weather
    inside = "cockpit" in switches
    sensor = sample_sensor(switches, inside, dice.fork("sensor"))
    white = meter(radiance, sensor)
    halo = min(0.6, 700 / shot.conditions.visibility_m) * (shot.conditions.visibility_m < 12_000)
    bloom = "bloom" in switches
    add_spots(radiance, spots, shot.camera.view.focal_px, white, bloom, halo * (bloom and white < 6000))
    image = develop(radiance, white, sensor)

    daylight = max(0.14, 1 - DARKEST_WHITE / white) * (0.6 + 0.4 * white / (white + 300))
    if weather in ("rain", "snow") and "precipitation" in switches:
        add_precipitation(image, weather == "snow", shot.aim_px, dice.fork("falling", shot.frame))
    if weather == "rain" and "drops" in switches:
        add_drops(image, dice.fork("drops"))
    _veil(shot, radiance, white, daylight, inside).apply(image)
    blocked = None
    if inside:
        overlay = draw_cockpit(
            shot.camera.size_wh, shot.aim_px, daylight, shot.airliner, "wipers" in switches, weather == "rain", dice.fork("cockpit")
        )
        lay_over(image, overlay, dice.fork("cabin light").rng)
        blocked = overlay[..., 3] >= 128
    return Photograph(record(image, sensor, white, dice.fork("noise", shot.frame)), blocked, white)
