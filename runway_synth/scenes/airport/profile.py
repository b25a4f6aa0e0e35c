"""How the airfield rises and falls along its main runway."""

from typing import NamedTuple

from runway_synth.core.random_streams import RandomStream
from runway_synth.recipe.airport import AirportSettings
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.land.grids import NO_GRID, Grid
from runway_synth.scenes.land.terrain import airfield_height
from runway_synth.scenes.plan import Axis


class Profile(NamedTuple):
    """The fields of `Terrain` that shape the airfield."""

    main_axis: tuple[float, ...]
    profile: tuple[float, float, float]
    airfield: Grid = NO_GRID

    def height_m(self, place: Axis) -> float:
        return float(airfield_height(self, place.x_m, place.y_m))  # type: ignore[arg-type]


def sample_profile(main: Strip, settings: AirportSettings, rng: RandomStream) -> Profile:
    grade = rng.setting(settings.grade_percent, rng.jitter(0.35)) / 100
    usual_hump_m = rng.between(0.3, 1) * main.length_m / 1500 * rng.happens(0.2)
    hump_m = rng.setting(settings.hump_m, usual_hump_m)
    return Profile(tuple(main.axis.moved(main.length_m / 2)), (main.length_m / 2, grade, hump_m))
