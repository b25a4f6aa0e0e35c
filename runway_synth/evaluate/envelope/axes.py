"""The settings that an envelope spans. Along each axis, a place runs from 0 to 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import RUNWAY_SURFACES, VISIBILITIES_M
from runway_synth.errors import RunwaySynthError
from runway_synth.recipe.loading import revised
from runway_synth.recipe.recipe import Recipe, dotted_key


@dataclass(frozen=True)
class Span:
    name: str
    low: float
    high: float
    logarithmic: bool = False
    either_side: bool = False  # Rows take it to the left or the right, at random.

    def value(self, place: float) -> float:
        if self.logarithmic:
            return float(self.low * (self.high / self.low) ** place)
        return float(self.low + (self.high - self.low) * place)

    def place(self, value: float) -> float:
        if self.logarithmic:
            return math.log(value / self.low, self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def setting(self, place: float, rng: RandomStream) -> float:
        value = min(max(float(f"{self.value(place):.4g}"), self.low), self.high)
        return value * rng.sign() if self.either_side else value


@dataclass(frozen=True)
class Choices:
    name: str
    values: tuple[Any, ...]

    def number(self, places: Array | float) -> Array:
        return np.minimum(np.multiply(places, len(self.values)), len(self.values) - 1).astype(int)

    def setting(self, place: float, rng: RandomStream) -> Any:
        return self.values[self.number(place)]


Axis = Span | Choices
# Each usual axis, with the settings that take its place when a recipe gives one.
USUAL: dict[Axis, tuple[str, ...]] = {
    Span("distance_m", 200, 6000, logarithmic=True): (),
    Span("lateral_angle_deg", -20, 20): ("offset_m",),
    Span("vertical_angle_deg", 1.5, 12, logarithmic=True): ("height_m",),
    Span("visibility_m", 400, 60_000, logarithmic=True): ("rvr_m", "minima"),
    Span("sun_elevation_deg", -18, 60): ("lighting", "time"),
    Span("sun_bearing_deg", 0, 180, either_side=True): ("sun_azimuth_deg", "time"),
    # Fog and mist are what these become at a short visibility.
    Choices("weather", ("clear", "overcast", "rain", "snow")): (),
    Choices("surface", RUNWAY_SURFACES): (),
}


def _given(recipe: Recipe, name: str) -> Any:
    section = getattr(recipe, dotted_key(name).partition(".")[0])
    value = getattr(section, name)
    return None if value == type(section).model_fields[name].default else value


def _of_setting(name: str, setting: Any) -> Axis | None:
    """A range or several values make an axis; a constant makes none."""
    if isinstance(setting, dict) and len(setting) > 1:
        return Choices(name, tuple(setting))
    if isinstance(setting, tuple) and name != "time" and setting[0] < setting[1]:
        return Span(name, setting[0], setting[1], logarithmic=0 < 5 * setting[0] < setting[1])
    return None


def _allows(recipe: Recipe, name: str, value: Any) -> bool:
    try:
        revised(recipe, {"cases": [{name: value}]})
    except RunwaySynthError:
        return False
    return True


def _usual(axis: Axis, recipe: Recipe) -> Axis | None:
    """As far as the recipe allows it: a real airport has its surface, and fog its visibility."""
    if isinstance(axis, Choices):
        values = tuple(value for value in axis.values if _allows(recipe, axis.name, value))
        return Choices(axis.name, values) if len(values) > 1 else None
    if axis.name == "visibility_m" and recipe.conditions.weather in tuple(VISIBILITIES_M):
        low_m, high_m = VISIBILITIES_M[str(recipe.conditions.weather)]
        return Span(axis.name, max(low_m, 100), high_m - 1, logarithmic=True)
    return axis


def axes_of(recipe: Recipe) -> list[Axis]:
    axes = []
    for usual, rivals in USUAL.items():
        given = {name: _given(recipe, name) for name in (usual.name, *rivals)}
        name = next((name for name in given if given[name] is not None), None)
        axes.append(_of_setting(name, given[name]) if name else _usual(usual, recipe))
    if not any(axes):
        raise RunwaySynthError(
            "the recipe holds every setting still, so there is nothing to search"
        )
    return [axis for axis in axes if axis]


def case_at(axes: Sequence[Axis], places: Sequence[float], rng: RandomStream) -> Row:
    return {axis.name: axis.setting(place, rng) for axis, place in zip(axes, places, strict=True)}
