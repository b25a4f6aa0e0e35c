"""An airport's whole plan, which is built once and kept for all the scenes that are set there."""

from dataclasses import dataclass, field
from functools import lru_cache

from runway_synth.core.random_streams import RandomStream, digest
from runway_synth.recipe.airport import AirportSettings
from runway_synth.scenes.airport.building import INGREDIENTS, build_airport
from runway_synth.scenes.airport.equipment import Runway
from runway_synth.scenes.airport.profile import sample_profile
from runway_synth.scenes.airport.runways import sample_layout
from runway_synth.scenes.plan import Plan
from runway_synth.scenes.real.airport import RealAirport
from runway_synth.scenes.real.mapped import MAPPED_INGREDIENTS, mapped_plan

# So many drawn airports take turns. Neighbouring rows then differ, and a DataLoader with 2, 4, 8
# or 16 workers deals all the rows of an airport to the same worker.
TAKING_TURNS = 16


@dataclass(frozen=True)
class _Key:
    """Settings hold maps, so they can't be a cache's key themselves."""

    settings: AirportSettings = field(compare=False)
    text: str

    @classmethod
    def of(cls, settings: AirportSettings) -> "_Key":
        return cls(settings, repr(vars(settings)))


class DrawnAirport:
    """An invented airport. No other split has it, since its split is part of its seed."""

    def __init__(
        self, settings: AirportSettings, any_surface: bool, identity: tuple[int, str, int]
    ) -> None:
        self.rng, ident = RandomStream(*identity), "SYN-" + digest(*identity)[:14].upper()
        self.layout = sample_layout(settings, ident, self.rng.fork("layout"), any_surface)
        self.profile = sample_profile(
            self.layout.strips[0], settings, self.rng.fork("terrain", "shape")
        )


@lru_cache(maxsize=2 * TAKING_TURNS)
def _drawn(key: _Key, any_surface: bool, identity: tuple[int, str, int]) -> DrawnAirport:
    return DrawnAirport(key.settings, any_surface, identity)


def drawn_airport(
    settings: AirportSettings,
    any_surface: bool,
    seed: int,
    split: str,
    scene: int,
    scenes_each: int,
) -> DrawnAirport:
    number = scene // (TAKING_TURNS * scenes_each) * TAKING_TURNS + scene % TAKING_TURNS
    return _drawn(_Key.of(settings), any_surface, (seed, split, number))


@lru_cache(maxsize=2 * TAKING_TURNS)
def _built(
    airport: RealAirport | DrawnAirport, key: _Key, ingredients: frozenset[str]
) -> tuple[Plan, tuple[Runway, ...]]:
    settings, rng = key.settings, airport.rng.fork("airport")
    plan = mapped_plan(airport, ingredients) if isinstance(airport, RealAirport) else Plan()
    runways = build_airport(plan, airport.layout, airport.profile, settings, ingredients, rng)
    return plan.joined(), runways


def built_airport(
    airport: RealAirport | DrawnAirport, settings: AirportSettings, switches: frozenset[str]
) -> tuple[Plan, tuple[Runway, ...]]:
    """The plan is the caller's to add to."""
    ingredients = switches & (INGREDIENTS | MAPPED_INGREDIENTS)
    plan, runways = _built(airport, _Key.of(settings), ingredients)
    return plan.copy(), runways
