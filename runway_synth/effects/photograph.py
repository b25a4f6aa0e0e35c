"""Takes the picture: lights, exposure, glass, cockpit and sensor, in the order light meets them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Size
from runway_synth.effects.captions import add_caption
from runway_synth.effects.cockpit import draw_cockpit, draw_undercarriage, draw_wiper
from runway_synth.effects.flight_deck import draw_flight_deck
from runway_synth.effects.glow import add_cores, add_reflections, halos
from runway_synth.effects.sensor import Sensor, develop, meter, quantile, record, sample_sensor
from runway_synth.effects.sketch import Sketch, lay_over, light_unevenly
from runway_synth.effects.windscreen import (
    Veil,
    add_drops,
    add_precipitation,
    add_rivulets,
    add_smears,
)
from runway_synth.geometry.camera import Camera
from runway_synth.labels.encoding import CameraFile, Encoding, decoded
from runway_synth.recipe.camera import CameraSettings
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
    outside: Array | None = None  # The pixels beyond the lens's circle.
    settings: CameraSettings = field(default_factory=CameraSettings)
    idling: bool = False  # The propeller turns slowly enough to show as a solid blade.
    sensor_kind: str = "video"

    @cached_property
    def sensor(self) -> Sensor:
        murky = self.conditions.visibility_m < 15_000
        return sample_sensor(self.sensor_kind, self.switches, murky, self.rng.fork("sensor"))

    @property
    def daylight(self) -> float:
        """How bright the cabin looks: 1 by day, and a glimmer at night."""
        return float(np.interp(np.log10(self.sky.ground_luminance), (-0.5, 1, 3), (0.14, 0.55, 1)))

    @cached_property
    def cockpit(self) -> Array | None:
        """Whatever lies over the scene, as a premultiplied RGBA sheet."""
        overlay = self._own_aircraft()
        if overlay is None:
            return None
        light_unevenly(overlay, self.rng.fork("cabin light"))
        if "captions" in self.switches and not self.behind_glass:
            add_caption(Sketch.on(overlay), self.rng.fork("caption"))
        return overlay

    def _own_aircraft(self) -> Array | None:
        wipers, raining = "wipers" in self.switches, self.conditions.weather == "rain"
        if "cockpit" not in self.switches:
            if "undercarriage" in self.switches and not self.behind_glass:
                rng = self.rng.fork("undercarriage")
                return draw_undercarriage(self.size_wh, self.aim_px, self.daylight, rng)
            alone = wipers and self.behind_glass
            return (
                draw_wiper(self.size_wh, self.daylight, self.rng.fork("wiper")) if alone else None
            )
        if "flight_deck" in self.switches and self.airliner:
            sketch, rng = Sketch(self.size_wh, self.daylight), self.rng.fork("flight deck")
            return draw_flight_deck(
                sketch, sketch.aim_at(self.aim_px), "crew" in self.switches, rng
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
        """The pixels that show nothing at all of the scene."""
        return self._covered(255)

    @cached_property
    def blocked(self) -> Array | None:
        """Those that show too little of it for a label."""
        return self._covered(128)

    @cached_property
    def depthless(self) -> Array | None:
        """Those that show nothing of the world: a caption, or what is beyond the lens."""
        if self.blocked is None or "captions" not in self.switches:
            return self.outside
        aircraft = self._own_aircraft()
        lettered = self.blocked if aircraft is None else self.blocked & (aircraft[..., 3] < 128)
        return lettered if self.outside is None else lettered | self.outside

    @cached_property
    def _opacity(self) -> Array | None:
        return None if self.cockpit is None else cv2.extractChannel(self.cockpit, 3)

    def _covered(self, opacity: int) -> Array | None:
        if self._opacity is None:
            return self.outside
        covered = self._opacity >= opacity
        return covered if self.outside is None else covered | self.outside


@dataclass(frozen=True)
class Exposure:
    """A scene's light as it reaches the lens, and how a faultless camera would expose it."""

    radiance: Array  # Without the lamps.
    spots: Array
    halo: Array | None  # Coarse.
    readings: Array  # (3, n) of the radiance, where the cockpit leaves it open.
    white: float  # The luminance that comes out white.
    white_for: Callable[[Sensor], float]
    mono: bool


def expose(
    radiance: Array,
    spots: Array,
    shot: Shot,
    camera: Camera,
    white: float | None = None,
    leader: Exposure | None = None,
) -> Exposure:
    """Without `white`, the camera meters the scene, or follows the `leader` of its rig."""
    sparse = radiance[:, 4::12, 4::12]
    covered = np.zeros(sparse.shape[1:], bool) if shot.masked is None else shot.masked[4::12, 4::12]
    open_view = ~covered | covered.all()
    # Left to itself, a meter would make snow grey.
    bias, readings = 0.65 if shot.conditions.surface_state == "snow" else 1, sparse[:, open_view]

    def white_for(sensor: Sensor) -> float:
        if leader:
            return leader.white_for(sensor)
        return white / 2 ** (sensor.exposure_stops / 2) if white else meter(readings * bias, sensor)

    halo = halos(spots, camera.packed, white_for(Sensor()))
    if halo is not None:
        readings = readings + cv2.resize(halo, sparse.shape[:0:-1])[open_view].T
        # One gain for all colours, or a clipped halo would ring with other hues.
        halo /= 1 + halo.max(2, keepdims=True) / np.float32(1.2 * white_for(Sensor()))
    readings = leader.readings if leader else readings
    return Exposure(
        radiance,
        spots,
        halo,
        readings,
        white_for(Sensor()),
        white_for,
        shot.settings.colour == "mono",
    )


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
    exposure: Exposure,
    shot: Shot,
    camera: Camera,
    frame: int = 0,
    wet: Array | None = None,
    blur: Callable[[Array], None] | None = None,
) -> Array | bytes:
    """The picture's pixels, or the JPEG file of a camera that compresses it.

    It adds the lamps to the radiance on the way, and mirrors them where it is `wet`.
    """
    switches, rng, weather = shot.switches, shot.rng, shot.conditions.weather
    radiance, spots, visibility_m = exposure.radiance, exposure.spots, shot.conditions.visibility_m
    inside = "cockpit" in switches or shot.behind_glass
    sensor = shot.sensor
    white = exposure.white_for(sensor)
    if wet is not None:
        add_reflections(radiance, spots[spots["mirrored"] > 0], wet, camera.packed, white)
    add_cores(radiance, spots, camera.packed.focal_px, white, "bloom" in switches)
    if exposure.halo is not None:
        for plane, glow in zip(radiance, cv2.split(exposure.halo), strict=True):
            plane += cv2.resize(glow, camera.size_wh)
    if blur:
        blur(radiance)
    darkest, deep = float(quantile(exposure.readings.min(0), 0.02)), shot.settings.bits == 16
    image = develop(radiance, white, sensor, darkest)
    # Later effects work in 8 bits, so the finer part of each level is set aside for them.
    fine = (
        develop(radiance, white, sensor, darkest, np.uint16) / np.float32(257) - image
        if deep
        else None
    )

    if weather in ("rain", "snow") and "precipitation" in switches:
        add_precipitation(
            image, weather == "snow", visibility_m, shot.aim_px, rng.fork("falling", frame)
        )
    if weather == "rain" and "drops" in switches:
        add_drops(image, rng.fork("drops"))
        if inside and "rivulets" in switches:
            add_rivulets(image, frame, rng.fork("rivulets"))
    if "dirt" in switches:
        add_smears(image, rng.fork("smears"))
    _veil(shot, camera, frame, radiance, white, inside).apply(image)
    if shot.cockpit is not None:
        lay_over(image, shot.cockpit)
    image = record(image, sensor, white, rng.fork("noise", frame, camera.name))
    if sensor.jpeg_quality:
        file = Encoding("jpeg", sensor.jpeg_quality).image(image)
        if fine is None and shot.outside is None and not exposure.mono:
            return CameraFile(file)
        image = decoded(file)
    if fine is not None:
        image = (((image + fine) * 257).clip(0, 65_535) + 0.5).astype(np.uint16)
    if shot.outside is not None:
        image[shot.outside] = 0
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if exposure.mono else image
