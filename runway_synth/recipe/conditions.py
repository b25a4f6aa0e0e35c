"""The settings of weather, light and place."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AwareDatetime, field_validator, model_validator

from runway_synth.core.types import Row
from runway_synth.core.vocabulary import BACKGROUNDS, LIGHTINGS, SEASONS, SURFACE_STATES, WEATHERS
from runway_synth.recipe.values import (
    Choice,
    Number,
    Section,
    among,
    as_weights,
    restricted,
    within,
)

SUN_ELEVATIONS_DEG = {"day": (6, 90.001), "dawn": (-6, 6), "dusk": (-6, 6), "night": (-90, -6)}


OF_TIME = ("lighting", "season", "sun_elevation_deg", "sun_azimuth_deg", "sun_bearing_deg")


class Minima(NamedTuple):
    """The worst weather that ICAO allows for a category of approach."""

    rvr_m: float
    decision_height_m: float


MINIMA = {"cat_i": Minima(550, 60), "cat_ii": Minima(300, 30), "cat_iii": Minima(175, 15)}
_MINIMA_SPELLINGS = {
    spelling: name
    for number, name in enumerate(MINIMA, 1)
    for numeral in (str(number), name[4:], *[f"{number}a", "iiia"] * (number == 3))
    for gap in ("", " ", "-", "_")
    for spelling in (numeral, f"cat{gap}{numeral}")
}
# What a recipe that names minima has, unless it says otherwise.
PRECISION_AIRPORT: Row = {"markings": "precision", "approach_lights": ["alsf2", "calvert"]}
PRECISION_AIRPORT |= {"length_m": [2400, 3800], "width_m": {45: 3, 60: 1}}


class ConditionSettings(Section):
    weather: Annotated[Choice, among(WEATHERS)] = {
        "clear": 0.49, "fog": 0.06, "mist": 0.06, "overcast": 0.21, "rain": 0.125, "snow": 0.055,
    }  # fmt: skip
    lighting: Annotated[Choice, among(LIGHTINGS)] = {
        "dawn": 0.1, "day": 0.72, "dusk": 0.11, "night": 0.07,
    }  # fmt: skip
    background: Annotated[Choice, among(BACKGROUNDS)] = {
        "coastal": 0.2, "desert": 0.1, "forest": 0.12, "mountainous": 0.14, "rural": 0.22,
        "urban": 0.22,
    }  # fmt: skip
    season: Annotated[Choice | None, among(SEASONS, True)] = None
    surface_state: Annotated[Choice | None, among(SURFACE_STATES, True)] = None
    visibility_m: Annotated[Number | None, within(20, 1e6)] = None
    sun_elevation_deg: Annotated[Number | None, within(-90, 90)] = None
    sun_azimuth_deg: Annotated[Number | None, within(-360, 360)] = None
    sun_bearing_deg: Annotated[Number | None, within(-360, 360)] = None
    time: AwareDatetime | tuple[AwareDatetime, AwareDatetime] | None = None
    rvr_m: Annotated[Number | None, within(50, 2000)] = None
    cloud_base_m: Annotated[Number | None, within(15, 6000)] = None
    light_intensity: Annotated[Number | None, within(0, 1)] = None
    minima: Annotated[Choice | None, among(tuple(MINIMA), True, _MINIMA_SPELLINGS)] = None

    def idle(self) -> tuple[str, ...]:
        return OF_TIME if self.time else ()

    @field_validator("time", mode="wrap")
    @classmethod
    def _read_time(cls, given: Any, read: Callable[[Any], Any]) -> Any:
        try:
            return read(given)
        except ValueError:
            raise ValueError(
                f"'{str(given)[:60]}' is not a time with its zone, such as 2026-06-21T18:30:00Z, "
                "or a list of two"
            ) from None

    @property
    def possible_weathers(self) -> dict[str, float]:
        """In a summer that the recipe asks for, snow falls as rain, unless it is all snow."""
        weights = as_weights(self.weather)
        if self.season and as_weights(self.season).keys() == {"summer"} and len(weights) > 1:
            thawed = {name: weight for name, weight in weights.items() if name != "snow"}
            return thawed | (
                {"rain": weights.get("rain", 0) + weights["snow"]} if "snow" in weights else {}
            )
        return weights

    @property
    def possible_lightings(self) -> dict[str, float]:
        """The weights of the lightings that `sun_elevation_deg` leaves possible."""
        return {
            name: weight
            for name, weight in as_weights(self.lighting).items()
            if self.sun_elevation_deg is None
            or restricted(self.sun_elevation_deg, *SUN_ELEVATIONS_DEG[name]) is not None
        }

    @model_validator(mode="after")
    def _said_once(self) -> Self:
        for names in (("visibility_m", "rvr_m", "minima"), ("sun_azimuth_deg", "sun_bearing_deg")):
            if len(given := [name for name in names if getattr(self, name) is not None]) > 1:
                raise ValueError(f"{given[0]} follows from {given[1]}, so set just one of them")
        return self

    @model_validator(mode="after")
    def _sun_fits_lighting(self) -> Self:
        if not self.possible_lightings:
            raise ValueError(
                "sun_elevation_deg fits no chosen lighting: day is from 6 degrees up, "
                "dawn and dusk are from -6 to 6, and night is below -6"
            )
        return self
