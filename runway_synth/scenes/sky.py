"""The light and air of a scene, in photometric units: luminance in cd/m2."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.scalars import rgb
from runway_synth.core.types import Array, Rgb
from runway_synth.core.vocabulary import VISIBILITIES_M
from runway_synth.scenes.conditions import Conditions
from runway_synth.scenes.visual_range import KOSCHMIEDER

NEVER_M = 1e6

# Clear skies: sun elevation in degrees, skylight in lux, then the colours of the zenith, the
# horizon and the glow around the sun, relative to that skylight.
CLEAR_SKIES = (
    (-18, 0.06, (0.5, 0.65, 1.1), (1.5, 1.4, 1.5), (0, 0, 0)),
    (-10, 0.15, (0.4, 0.6, 1.3), (1.3, 1.3, 1.7), (0.8, 0.5, 0.3)),
    (-6, 3.4, (0.35, 0.6, 1.5), (1.0, 1.05, 1.6), (4, 1.8, 0.6)),
    (-3, 60, (0.4, 0.62, 1.35), (1.25, 1.1, 1.4), (6, 2.4, 0.6)),
    (0, 600, (0.45, 0.66, 1.2), (1.55, 1.25, 1.3), (8, 3.2, 0.7)),
    (4, 2800, (0.42, 0.68, 1.2), (1.7, 1.45, 1.35), (8, 4.2, 1.3)),
    (10, 7000, (0.36, 0.66, 1.3), (1.7, 1.7, 1.8), (6, 4.2, 2.2)),
    (25, 14_000, (0.3, 0.62, 1.4), (1.45, 1.75, 2.15), (3.2, 2.8, 2.1)),
    (70, 20_000, (0.28, 0.62, 1.5), (1.5, 1.85, 2.35), (2, 1.9, 1.7)),
)
_ELEVATIONS_DEG, _SKYLIGHT_LUX, _ZENITH, _HORIZON, _GLOW = zip(*CLEAR_SKIES, strict=True)


class Light(NamedTuple):
    sun_direction: Rgb
    sun: Rgb  # Luminance of a white surface that faces the sun.
    ambient: Rgb  # Luminance of level white ground in shade.
    zenith: Rgb
    horizon: Rgb
    glow: Rgb


class Clouds(NamedTuple):
    seed: int
    base_m: float
    thickness_m: float
    size_m: float
    level: float  # Noise above this level is cloud.
    shadow: float
    cirrus: float
    lit: Rgb
    shaded: Rgb


class Air(NamedTuple):
    extinction_per_m: Rgb
    patchiness: float
    top_m: float  # The air clears above this height.
    ceiling_m: float  # Land above this height is lost in cloud.
    seed: int


class Torch(NamedTuple):
    """The pool of light that a lamp beside the camera throws on the ground."""

    middle_m: tuple[float, float]
    radius_m: float
    hardness: float  # Of its edge; 1 is a bell.
    spill: float  # The share of its light that falls outside it.


@dataclass(frozen=True)
class Sky:
    light: Light
    clouds: Clouds
    air: Air
    base_is_given: bool = False
    torch: Torch | None = None

    @property
    def ground_luminance(self) -> float:
        """Of level white ground in the open."""
        return float(
            self.light.ambient[1] + self.light.sun[1] * max(self.light.sun_direction[2], 0)
        )

    @property
    def dark(self) -> bool:
        return self.ground_luminance < 250

    def above(self, eye_z: float) -> "Sky":
        """With its clouds and the top of its haze lifted, if the eye would be over them.

        A cloud base that the recipe gave stays, and from above it there is only cloud to see.
        """
        if self.base_is_given:
            inside = eye_z >= self.air.ceiling_m - 1
            air = self.air._replace(top_m=1e3 * NEVER_M)
            clouds = self.clouds._replace(base_m=1e3 * NEVER_M, level=NEVER_M)
            return replace(self, clouds=clouds if inside else self.clouds, air=air)
        lift_m = max(float(eye_z) + 25 - min(self.clouds.base_m, self.air.top_m), 0.0)
        air = self.air._replace(
            top_m=self.air.top_m + lift_m, ceiling_m=self.air.ceiling_m + lift_m
        )
        return replace(
            self, clouds=self.clouds._replace(base_m=self.clouds.base_m + lift_m), air=air
        )


def sample_sky(
    conditions: Conditions,
    eye_height_m: float,
    switches: frozenset[str],
    rng: RandomStream,
    threshold_z: float = 0.0,
) -> Sky:
    elevation_deg, weather = conditions.sun_elevation_deg, conditions.weather
    zenith, horizon, glow = (
        np.array(
            [
                np.interp(elevation_deg, _ELEVATIONS_DEG, channel)
                for channel in zip(*table, strict=True)
            ]
        )
        for table in (_ZENITH, _HORIZON, _GLOW)
    )
    skylight = math.exp(np.interp(elevation_deg, _ELEVATIONS_DEG, np.log(_SKYLIGHT_LUX))) / math.pi
    air_mass = 1 / (math.sin(math.radians(max(elevation_deg, 0))) + 0.03)
    sun = 36_000 * np.exp(-air_mass * np.array([0.125, 0.17, 0.26])) * (elevation_deg > -0.8)
    sunset = glow / max(glow[1], 1e-6)

    murk = min(1.0, 7000 / conditions.visibility_m)
    foggy, given_m = weather in VISIBILITIES_M, conditions.cloud_base_m
    layered = foggy and "layered_fog" in switches and not given_m
    veil = 0.0 if weather == "clear" else rng.between(0.5, 0.8) if layered else rng.between(0.85, 1)
    grey = np.array([0.96, 1, 1.08]) * np.exp(rng.jitter(0.04) * np.array([1, 0, -1]))
    grey *= 1 if elevation_deg > 5 else np.array([0.92, 0.97, 1.22])
    daylight = skylight + sun[1] * max(math.sin(math.radians(elevation_deg)), 0)
    if conditions.lighting == "night":
        # Moonlight, and the glow of towns on haze and cloud.
        town_glow = rng.between(0.15, 0.7) * (conditions.background == "urban") + 0.4 * veil
        skylight = daylight = skylight * rng.log_between(0.7, 3) * (1 + town_glow)
        horizon = horizon + town_glow * np.array([1.3, 0.8, 0.35])
        grey = grey + town_glow * np.array([0.3, 0.05, -0.2])
    gloom = (
        grey * daylight * (rng.between(0.12, 0.3) if weather == "rain" else rng.between(0.25, 0.5))
    )
    gloom *= 2 if conditions.lighting == "night" else 1
    horizon = (
        (horizon * (1 - 0.6 * murk) + 0.6 * murk * horizon[1]) * skylight * rng.between(0.85, 1.15)
    )
    # Dust and smoke take the blue out of the haze.
    dusty = rng.fork("dust").between(0, 1) ** 2 * (conditions.lighting == "day")
    horizon = horizon + dusty * (horizon[1] * np.array([1.04, 0.97, 0.92]) - horizon)
    zenith = zenith * skylight * rng.between(0.8, 1.25)
    ambient = 0.55 * zenith + 0.3 * horizon

    elevation, azimuth = math.radians(elevation_deg), math.radians(conditions.sun_azimuth_deg)
    flat = math.cos(elevation)
    light = Light(
        rgb((flat * math.sin(azimuth), flat * math.cos(azimuth), math.sin(elevation))),
        sun=rgb(sun * (1 - veil) ** 1.5 * (1 - 0.5 * murk)),
        ambient=rgb(ambient + veil * (gloom - ambient)),
        zenith=rgb(zenith + veil * (gloom - zenith)),
        horizon=rgb(horizon + veil * (gloom * rng.between(0.62, 0.9) - horizon)),
        glow=rgb(glow * skylight * (1 - veil) * rng.between(0.6, 1.3)),
    )

    overcast = not (foggy or weather == "clear")
    low = overcast and "low_ceiling" in switches
    base_m = eye_height_m + (rng.between(80, 350) if low else rng.between(600, 1900))
    base_m = threshold_z + given_m if given_m else base_m
    level = rng.between(-0.05, 0.75) if weather == "clear" else rng.between(-0.95, -0.35)
    cloudy = "clouds" in switches and not layered and (weather != "clear" or rng.happens(0.75))
    lit = 0.55 * sun + 1.1 * ambient + 0.5 * skylight * sunset * (-5 < elevation_deg < 5)
    shaded = 0.06 * sun[1] + 0.85 * ambient
    clouds = Clouds(
        seed=rng.seed(),
        base_m=base_m,
        thickness_m=rng.between(250, 900),
        size_m=rng.log_between(1300, 4200) * (0.6 if low else 1),
        level=level if cloudy else NEVER_M,
        shadow=0.9 * ("shadows" in switches),
        cirrus=rng.between(0.1, 0.9) * rng.happens(0.5) * ("clouds" in switches) * (1 - veil),
        lit=rgb(lit + veil * (gloom * rng.between(1.1, 1.7) - lit)),
        shaded=rgb(shaded + veil * (gloom * rng.between(0.42, 0.85) - shaded)),
    )
    # Thin haze scatters blue the most; droplets scatter all colours alike.
    spread = (1 - murk) * np.array([-0.26, 0, 0.42]) * rng.fork("aerosol").between(0.3, 1)
    air = Air(
        rgb(KOSCHMIEDER / conditions.visibility_m * (1 + spread)),
        patchiness=rng.between(0.15, 0.4) * (foggy and "patchy_fog" in switches),
        top_m=eye_height_m + (rng.between(30, 150) if layered else rng.between(700, 1600)),
        ceiling_m=base_m if overcast or given_m else NEVER_M,
        seed=rng.seed(),
    )
    return Sky(light, clouds, air, bool(given_m))


def balanced(sky: Sky, share: float) -> Sky:
    """With that share of the light's colour taken out, as white balance does with no sky seen."""
    colours = map(np.array, (sky.light.sun, sky.light.ambient))
    sun, ambient = (rgb(colour + share * (colour[1] - colour)) for colour in colours)
    return replace(sky, light=sky.light._replace(sun=sun, ambient=ambient))


def torchlit(sky: Sky, from_lamp_m: Array, aim_m: Array, reach_m: float, rng: RandomStream) -> Sky:
    """With a torch in place of the sun, once it is too dark to search without one."""
    if sky.ground_luminance > 0.5:
        return sky
    tint = np.array([1.15, 1, 0.8]) ** rng.between(-0.5, 1) * rng.log_between(3, 60)
    direction = -from_lamp_m / np.linalg.norm(from_lamp_m) + np.r_[rng.normal(0, 0.2, 2), 0]
    light = sky.light._replace(
        sun_direction=rgb(direction / np.linalg.norm(direction)),
        sun=rgb(tint),
        ambient=rgb(sky.light.ambient + 0.2 * tint),
    )
    east_m, north_m = (aim_m + rng.normal(0, 0.12 * reach_m, 2)).tolist()
    radius_m = reach_m * rng.between(0.4, 1.1)
    torch = Torch((east_m, north_m), radius_m, rng.between(0.8, 1.8), rng.between(0.06, 0.25))
    return replace(sky, light=light, clouds=sky.clouds._replace(shadow=0.0), torch=torch)
