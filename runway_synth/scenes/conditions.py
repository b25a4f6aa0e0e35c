"""Weather, time of day and season for one scene."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.vocabulary import SEASONS, VISIBILITIES_M
from runway_synth.errors import RunwaySynthError
from runway_synth.recipe.conditions import MINIMA, SUN_ELEVATIONS_DEG, ConditionSettings
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import as_weights, restricted
from runway_synth.scenes.airport.runways import AIM_M
from runway_synth.scenes.visual_range import rvr_at, visibility_for

MAX_QUOTA_CYCLE = 100_000
FARTHEST_M = 12_000.0
CLOUD_ABOVE_DECISION_M = 15
# Before any allowance for the runway's distance.
USUAL_VISIBILITIES_M = {
    "clear": (30_000.0, 220_000.0), "overcast": (30_000, 150_000), "mist": (1300, 5000),
    "fog": (150, 1000), "rain": (600, 25_000), "snow": (300, 15_000),
}  # fmt: skip
SEASONS_OF_SNOW = {"spring": 0.1, "autumn": 0.1, "winter": 0.8}
USUAL_SUN_DEG = {"day": (8, 68), "dawn": (-4, 6), "dusk": (-4, 6), "night": (-40, -9)}


@dataclass(frozen=True)
class Conditions:
    weather: str
    lighting: str
    background: str
    season: str
    surface_state: str
    visibility_m: float
    sun_elevation_deg: float
    sun_azimuth_deg: float
    sun_bearing_deg: float  # From the runway's heading.
    rvr_m: float | None
    cloud_base_m: float | None  # Above the threshold, if the recipe gives one.
    light_intensity: float  # Of the airfield's lights, as a share of their full power.
    papi_intensity: float  # It stays on when the others are off.


@cache
def _cycle(weights: tuple[tuple[str, float], ...]) -> tuple[str, ...]:
    """The shortest evenly mixed list that holds the values in exactly these proportions."""
    shares = [Fraction(str(weight)) for _, weight in weights]
    shares = [share / sum(shares) for share in shares]
    length = math.lcm(*(share.denominator for share in shares))
    if length > MAX_QUOTA_CYCLE:
        raise RunwaySynthError(
            f"quotas: the weights {dict(weights)} only come out even after {length:,} rows, "
            f"and the limit is {MAX_QUOTA_CYCLE:,}; round them"
        )
    places = [
        ((slot + Fraction(1, 2)) / share, name)
        for (name, _), share in zip(weights, shares, strict=True)
        for slot in range(int(share * length))
    ]
    return tuple(name for _, name in sorted(places))


def _weights(settings: ConditionSettings, name: str) -> dict[str, float]:
    possible = {"weather": settings.possible_weathers, "lighting": settings.possible_lightings}
    return possible.get(name) or as_weights(getattr(settings, name))


def quota_values(settings: ConditionSettings, names: tuple[str, ...], scene: int) -> dict[str, str]:
    """Deal conditions in turn: each is exact over its own cycle, and jointly over their product."""
    values, period = {}, 1
    for name in names:
        cycle = _cycle(tuple(_weights(settings, name).items()))
        # Slipping a place whenever the cycles realign meets every combination once.
        slip = scene % (period * len(cycle)) // math.lcm(period, len(cycle))
        values[name] = cycle[(scene + slip) % len(cycle)]
        period *= len(cycle)
    return values


class _Murk(NamedTuple):
    """The weather, and what the recipe says of how far one sees in it."""

    weather: str
    visibility_m: float | None
    rvr_m: float | None
    cloud_base_m: float | None
    usual_m: float


def _sample_murk(settings: ConditionSettings, dealt: dict[str, str], rng: RandomStream) -> _Murk:
    weather = dealt.get("weather") or rng.fork("weather").weighted(settings.possible_weathers)
    rng, wanted = rng.fork("visibility"), settings.visibility_m
    usual_m = rng.log_between(*USUAL_VISIBILITIES_M[weather])
    if wanted and weather in VISIBILITIES_M and "clear" not in settings.possible_weathers:
        wanted = restricted(wanted, *VISIBILITIES_M[weather]) or wanted
    minima = MINIMA.get(rng.setting(settings.minima))
    base_m = minima.decision_height_m + CLOUD_ABOVE_DECISION_M if minima else None
    rvr_m = rng.setting(settings.rvr_m, minima and minima.rvr_m)
    base_m = rng.setting(settings.cloud_base_m, base_m)
    return _Murk(weather, rng.setting(wanted), rvr_m, base_m, usual_m)


def weather_at(visibility_m: float, weather: str) -> str:
    """Dry weather is named by its visibility."""
    if weather in ("rain", "snow"):
        return weather
    named = (name for name, (low, high) in VISIBILITIES_M.items() if low <= visibility_m < high)
    return next(named, "overcast" if weather in VISIBILITIES_M else weather)


def within_m(recipe: Recipe, split: str, scene: int) -> float:
    """How far out a pose that is left open may be, for something of the airfield to show."""
    if recipe.pose.within_m:
        return recipe.pose.within_m
    if recipe.swept & {"weather", "season", "visibility_m", "rvr_m", "minima", "cloud_base_m"}:
        return FARTHEST_M  # Every step keeps one pose.
    settings, rng = recipe.conditions, RandomStream(recipe.seed, split, scene, "conditions")
    murk = _sample_murk(settings, quota_values(settings, recipe.quotas, scene), rng)
    sight_m = murk.visibility_m or (murk.usual_m if murk.weather == "fog" else math.inf)
    sight_m = 1.4 * murk.rvr_m if murk.rvr_m else sight_m if sight_m < 1000 else math.inf
    under_cloud_m = (murk.cloud_base_m or math.inf) / math.tan(math.radians(3.5)) - AIM_M
    return max(min(sight_m, under_cloud_m, FARTHEST_M), 10)


def _suited_m(murk: _Murk, distance_m: float) -> float:
    """The usual visibility, lifted as far as the weather allows to leave the runway in sight."""
    low_m, high_m = USUAL_VISIBILITIES_M[murk.weather]
    if murk.weather == "fog":
        return max(murk.usual_m, distance_m * (distance_m < high_m))
    least_m = (10 if low_m > 5000 else 2.0) * (max(distance_m, 0) + 120)
    # Squeezed into the range that is left, so that draws don't pile up at its end.
    share = math.log(murk.usual_m / low_m, high_m / low_m)
    if murk.weather == "mist":
        least_m = min(least_m, 0.6 * high_m)
    low_m = max(low_m, least_m)
    return float(low_m * max(high_m / low_m, 1) ** share)


def _usual_intensity(sun_deg: float, weather: str, sight_m: float, rng: RandomStream) -> float:
    """The tower dims the lights as the day fades, and turns them up in poor visibility."""
    by_sun = 10 ** np.interp(sun_deg, (-12, -6, 0, 6, 12), (-1.85, -1.4, -0.5, -0.15, 0))
    step = by_sun * (1 if weather == "clear" or sun_deg < -6 else 0.8) * max(1, 2500 / sight_m)
    return float(np.clip(step * rng.log_between(0.6, 1.4), 0.004, 1))


def sample_conditions(
    settings: ConditionSettings,
    dealt: dict[str, str],
    distance_m: float,
    rng: RandomStream,
    heading_deg: float = 0.0,
) -> Conditions:
    """For a runway at this distance, with this heading."""
    murk = _sample_murk(settings, dealt, rng)
    if murk.cloud_base_m and murk.weather == "clear":  # A cloud base is that of a closed layer.
        murk = murk._replace(weather="overcast", usual_m=min(murk.usual_m, 100_000))
    lighting, background = (
        dealt.get(name) or rng.fork(name).weighted(_weights(settings, name))
        for name in ("lighting", "background")
    )
    states = {
        "rain": {"wet": 1.0},
        "snow": {"snow": 0.85, "wet": 0.15},
        "clear": {"dry": 0.97, "wet": 0.03},
    }.get(murk.weather, {"dry": 0.85, "wet": 0.15})
    surface_state = rng.setting(settings.surface_state, rng.weighted(states))
    seasons = as_weights(settings.season or dict.fromkeys(SEASONS, 1.0))
    if "snow" in (murk.weather, surface_state):
        cold = {name: seasons[name] * SEASONS_OF_SNOW[name] for name in seasons if name != "summer"}
        seasons = cold or seasons
    season = rng.weighted(seasons)

    sun = settings.sun_elevation_deg
    if sun is not None:
        sun = restricted(sun, *SUN_ELEVATIONS_DEG[lighting])
    sun_deg = rng.setting(sun, rng.between(*USUAL_SUN_DEG[lighting]))
    middle_deg, spread_deg = {"dawn": (90, 35), "dusk": (270, 35)}.get(lighting, (180, 180))
    azimuth_deg = rng.setting(
        settings.sun_azimuth_deg, middle_deg + rng.between(-1, 1) * spread_deg
    )
    if (bearing_deg := rng.setting(settings.sun_bearing_deg)) is not None:
        azimuth_deg = heading_deg + bearing_deg

    sight_m = murk.rvr_m or murk.visibility_m or _suited_m(murk, distance_m)
    step = _usual_intensity(sun_deg, murk.weather, sight_m, rng)
    needed = sun_deg < (3 if murk.weather == "clear" else 7) or sight_m < 5000
    usual = step * (rng.happens(0.45) or needed) * rng.log_between(0.35, 1) ** (sight_m > 2000)
    intensity = rng.setting(settings.light_intensity, usual)
    visibility_m = visibility_for(murk.rvr_m, intensity, lighting) if murk.rvr_m else sight_m
    return Conditions(
        weather_at(visibility_m, murk.weather),
        lighting,
        background,
        season,
        surface_state,
        visibility_m,
        sun_deg,
        sun_azimuth_deg=azimuth_deg % 360,
        sun_bearing_deg=math.remainder(azimuth_deg - heading_deg, 360),
        rvr_m=murk.rvr_m or rvr_at(visibility_m, intensity, lighting),
        cloud_base_m=murk.cloud_base_m,
        light_intensity=intensity,
        papi_intensity=step if settings.light_intensity is None else intensity,
    )
