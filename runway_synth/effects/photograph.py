"""Takes the picture: lights, exposure, glass, cockpit and sensor, in the order light meets them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Size
from runway_synth.effects.cockpit import draw_cockpit, draw_undercarriage, draw_wiper
from runway_synth.effects.glow import add_spots
from runway_synth.effects.sensor import develop, meter, record, sample_sensor
from runway_synth.effects.sketch import lay_over
from runway_synth.effects.windscreen import Veil, add_drops, add_precipitation, add_smears
from runway_synth.geometry.camera import Camera
from runway_synth.labels.visibility import Seeing
from runway_synth.scenes.conditions import Conditions
from runway_synth.scenes.sky import Sky


@dataclass(frozen=True)
class Shot:
    """What stays the same through all the pictures that one camera takes of a scene."""

    size_wh: Size
    conditions: Conditions
    sky: Sky
    aim_px: Array
    airliner: bool
    switches: frozenset[str]
    rng: RandomStream
    behind_glass: bool = False  # Even if no cockpit is drawn.
    idling: bool = False  # The propeller turns slowly enough to show as a solid blade.

    @property
    def daylight(self) -> float:
        """How bright the cabin looks: 1 by day, and a glimmer at night."""
        return float(np.interp(np.log10(self.sky.ground_luminance), (-0.5, 1, 3), (0.14, 0.55, 1)))

    @cached_property
    def cockpit(self) -> Array | None:
        wipers, raining = "wipers" in self.switches, self.conditions.weather == "rain"
        if "cockpit" not in self.switches:
            if "undercarriage" in self.switches and not self.behind_glass:
                rng = self.rng.fork("undercarriage")
                return draw_undercarriage(self.size_wh, self.aim_px, self.daylight, rng)
            alone = wipers and self.behind_glass
            return (
                draw_wiper(self.size_wh, self.daylight, self.rng.fork("wiper")) if alone else None
            )
        return draw_cockpit(
            self.size_wh,
            self.aim_px,
            self.daylight,
            self.airliner,
            wipers,
            raining,
            self.idling and not self.airliner and "propeller" in self.switches,
            self.rng.fork("cockpit"),
        )

    @cached_property
    def masked(self) -> Array | None:
        """The pixels that the cockpit covers completely."""
        return None if self.cockpit is None else cv2.extractChannel(self.cockpit, 3) == 255


@dataclass(frozen=True)
class Photograph:
    image: Array
    blocked: Array | None  # Where the cockpit hides the scene.
    white: float  # The luminance that came out white.
    clean: Array  # The green channel before anything on the glass or in the sensor.


def _veil(
    shot: Shot, camera: Camera, frame: int, radiance: Array, white: float, inside: bool
) -> Veil:
    light, switches, rng = shot.sky.light, shot.switches, shot.rng
    veil = Veil(camera.size_wh)
    sun_px = camera.project(camera.position_m + 1e5 * np.array([light.sun_direction]))[0]
    if (
        "glare" in switches
        and light.sun[0] > 0
        and (np.abs(sun_px / camera.size_wh - 0.5) < 1.3).all()
    ):
        strength = min(1.0, light.sun[0] / white)
        if (np.abs(sun_px / camera.size_wh - 0.5) < 0.5).all():
            # In the frame, the picture itself shows whether a hill or cloud covers the sun.
            strength = min(1.0, float(radiance[0, int(sun_px[1]), int(sun_px[0])]) / (12 * white))
        veil.add_glare(
            sun_px, strength * (np.array(light.sun) / light.sun[0]) ** 0.5, rng.fork("glare")
        )
    if inside and "reflections" in switches:
        veil.add_reflections(shot.daylight, rng.fork("reflections"))
    if "dirt" in switches:
        veil.add_dirt(shot.daylight, rng.fork("dirt"))
    if inside and not (shot.airliner or shot.idling) and "propeller" in switches:
        veil.add_propeller(
            (rng.fork("hub").between(0.35, 0.65), 1.15), rng.fork("propeller", frame)
        )
    return veil


def photograph(
    radiance: Array,
    spots: Array,
    shot: Shot,
    camera: Camera,
    frame: int = 0,
    white: float | None = None,
) -> Photograph:
    """Adds the spots to `radiance` on the way. Without `white`, the camera meters the scene."""
    switches, rng, weather = shot.switches, shot.rng, shot.conditions.weather
    inside = "cockpit" in switches or shot.behind_glass
    sensor = sample_sensor(switches, "cockpit" in switches, rng.fork("sensor"))
    readings = radiance[:, 4::12, 4::12].reshape(3, -1)
    if shot.masked is not None and not (covered := shot.masked[4::12, 4::12].ravel()).all():
        readings = readings[:, ~covered]
    if white is None:
        # Left to itself, a meter would make snow grey.
        white = meter(readings * (0.65 if shot.conditions.surface_state == "snow" else 1), sensor)
    else:
        white /= 2 ** (sensor.exposure_stops / 2)
    halo = min(0.6, 700 / shot.conditions.visibility_m) * (shot.conditions.visibility_m < 12_000)
    bloom = "bloom" in switches
    add_spots(
        radiance, spots, camera.packed.focal_px, white, bloom, halo * (bloom and white < 6000)
    )
    image = develop(radiance, white, sensor, darkest=float(np.percentile(readings.min(0), 2)))

    clean = cv2.extractChannel(image, 1)
    if weather in ("rain", "snow") and "precipitation" in switches:
        add_precipitation(image, weather == "snow", shot.aim_px, rng.fork("falling", frame))
    if weather == "rain" and "drops" in switches:
        add_drops(image, rng.fork("drops"))
    if "dirt" in switches:
        add_smears(image, rng.fork("smears"))
    _veil(shot, camera, frame, radiance, white, inside).apply(image)
    blocked = None
    if shot.cockpit is not None:
        lay_over(image, shot.cockpit, rng.fork("cabin light"))
        blocked = cv2.extractChannel(shot.cockpit, 3) >= 128
    return Photograph(record(image, sensor, white, rng.fork("noise", frame)), blocked, white, clean)


def seeing(
    shot: Shot,
    camera: Camera,
    photo: Photograph,
    depth_m: Array,
    rays: Array,
    runway_spots: Mapping[int, Array],
) -> Seeing:
    return Seeing(
        depth_m,
        rays,
        shot.sky.air.extinction_per_m[1],
        shot.conditions.visibility_m,
        shot.sky.ground_luminance / photo.white,
        photo.white,
        photo.clean,
        camera.packed.focal_px,
        runway_spots,
    )
