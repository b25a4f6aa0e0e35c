"""Weather, time of day and season for one scene."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.vocabulary import SEASONS
from runway_synth.errors import RunwaySynthError
from runway_synth.recipe.recipe import SUN_ELEVATIONS_DEG, ConditionSettings
from runway_synth.recipe.values import as_weights, restricted

MAX_QUOTA_CYCLE = 100_000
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
    return (
        settings.possible_lightings if name == "lighting" else as_weights(getattr(settings, name))
    )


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


def _usual_visibility_m(weather: str, distance_m: float, rng: RandomStream) -> float:
    """Thick weather closes in only so far that the runway is usually there to be seen."""
    reach_m = distance_m + 300
    if weather == "fog":
        return min(max(5000.0, 2.2 * reach_m), reach_m * rng.log_between(1.6, 3.6))
    if weather in ("rain", "snow"):
        return max(rng.log_between(4000, 25_000), reach_m * rng.between(4, 10))
    return max(rng.log_between(30_000, 220_000 if weather == "clear" else 150_000), 10 * reach_m)


def sample_conditions(
    settings: ConditionSettings, dealt: dict[str, str], distance_m: float, rng: RandomStream
) -> Conditions:
    weather, lighting, background = (
        dealt.get(name) or rng.fork(name).weighted(_weights(settings, name))
        for name in ("weather", "lighting", "background")
    )
    season = rng.setting(settings.season, rng.one_of(SEASONS))
    states = {
        "rain": {"wet": 1.0},
        "snow": {"snow": 0.85, "wet": 0.15},
        "clear": {"dry": 0.97, "wet": 0.03},
    }.get(weather, {"dry": 0.85, "wet": 0.15})
    surface_state = rng.setting(settings.surface_state, rng.weighted(states))
    sun = settings.sun_elevation_deg
    if sun is not None:
        sun = restricted(sun, *SUN_ELEVATIONS_DEG[lighting])
    usual_m = _usual_visibility_m(weather, distance_m, rng.fork("visibility"))
    return Conditions(
        weather,
        lighting,
        background,
        season,
        surface_state,
        visibility_m=rng.setting(settings.visibility_m, usual_m),
        sun_elevation_deg=rng.setting(sun, rng.between(*USUAL_SUN_DEG[lighting])),
        sun_azimuth_deg={"dawn": 90, "dusk": 270}.get(lighting, 180)
        + rng.between(-1, 1) * (35 if lighting in ("dawn", "dusk") else 180),
    )
