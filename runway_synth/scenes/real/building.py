"""A real airport's whole plan, which is built once for each season and kept."""

from functools import lru_cache

import numpy as np

from runway_synth.core.types import Array
from runway_synth.recipe.airport import AirportSettings
from runway_synth.scenes.airport.building import build_airport
from runway_synth.scenes.airport.equipment import Runway
from runway_synth.scenes.plan import Plan
from runway_synth.scenes.real.airport import RealAirport
from runway_synth.scenes.real.mapped import mapped_plan

_OF_THE_AIRPORT = frozenset(
    ("taxiways", "terminals", "transport", "pavement_wear", "empty_aprons", "close_up")
)


@lru_cache(maxsize=32)
def _built(
    airport: RealAirport,
    settings_json: str,
    ingredients: frozenset[str],
    grass_rgb: tuple[float, ...],
    snow: bool,
) -> tuple[Plan, tuple[Runway, ...]]:
    settings, grass = AirportSettings.model_validate_json(settings_json), np.array(grass_rgb)
    plan, rng = mapped_plan(airport, ingredients, grass), airport.rng.fork("airport")
    layout, profile = airport.layout, airport.profile
    return plan, build_airport(plan, layout, profile, settings, ingredients, grass, snow, rng)


def built_airport(
    airport: RealAirport,
    settings: AirportSettings,
    switches: frozenset[str],
    grass: Array,
    snow: bool,
) -> tuple[Plan, tuple[Runway, ...]]:
    """The plan is the caller's to add to."""
    settings_json, ingredients = (
        settings.model_dump_json(exclude_unset=True),
        switches & _OF_THE_AIRPORT,
    )
    plan, runways = _built(airport, settings_json, ingredients, tuple(grass.tolist()), snow)
    return plan.copy(), runways
