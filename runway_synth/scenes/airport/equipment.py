"""What markings and lights a runway has: those of its file, or else those that suit it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.geo.airports.survey import RunwayEnd
from runway_synth.recipe.airport import AirportSettings
from runway_synth.scenes.airport import markings
from runway_synth.scenes.airport.lights import EndLights, papi_distance_m
from runway_synth.scenes.airport.markings import PaintScheme
from runway_synth.scenes.airport.profile import Profile
from runway_synth.scenes.airport.runways import Papi, Strip
from runway_synth.scenes.plan import boxes


@dataclass(frozen=True)
class Runway:
    strip: Strip
    scheme: PaintScheme
    blast_pads_m: tuple[float, float]
    lights: tuple[EndLights, ...]  # For each end.

    @property
    def aiming_m(self) -> float:
        return markings.aiming_distance_m(self.strip, self.scheme)

    def lines_m(self, end: int) -> dict[str, Array]:
        """The ends of each labelled line that this runway has, from the threshold of an end."""
        length_m, half_m = self.strip.landing_m, self.strip.width_m / 2
        lines = {
            "left_edge": np.array([(0, -half_m), (length_m, -half_m)]),
            "right_edge": np.array([(0, half_m), (length_m, half_m)]),
            "centreline": np.array([(0, 0), (length_m, 0)]),
        }
        if len(units_m := self.lights[end].papi_positions_m(self.strip)):
            lines["papi"] = units_m[units_m[:, 1].argsort()[[0, -1]]]
        if len(blocks := markings.aiming_point(self.strip, self.scheme)):
            lines["aiming_point_front"] = bounds(blocks)[0, :2]
        if len(stripes := markings.threshold_stripes(self.strip, self.scheme)):
            lines["threshold_rear"] = bounds(stripes)[0, [3, 2]]
        return lines


def bounds(quads: Array) -> Array:
    (start_m, left_m), (end_m, right_m) = quads.min((0, 1)), quads.max((0, 1))
    return boxes(start_m, end_m, left_m, right_m)


def _first_known(*values: Any) -> Any:
    return next(value for value in values if value is not None)


def _scheme(
    strip: Strip, settings: AirportSettings, standard: str, size: int, rng: RandomStream
) -> PaintScheme:
    shares = ((0.6, 0.4, 0), (0.15, 0.55, 0.3), (0, 0.12, 0.88))[size]
    usual = rng.weighted(dict(zip(("visual", "non_precision", "precision"), shares, strict=True)))
    usual = "none" if strip.length_m < 300 else "visual" if strip.small else usual
    category = rng.setting(settings.markings, (strip.facts and strip.facts.markings) or usual)
    category = category if strip.surface == "paved" else "none"
    striped = rng.happens(0.5) or category == "precision"
    return PaintScheme(standard, category, striped and category != "none", rng.happens(0.6))


def equip(
    strip: Strip, settings: AirportSettings, standard: str, profile: Profile, rng: RandomStream
) -> Runway:
    """The recipe's word comes first, then the file's."""
    size = (strip.length_m > 1300) + (strip.length_m > 1900 and strip.width_m >= 29)
    scheme, facts, paved = (
        _scheme(strip, settings, standard, size, rng),
        strip.facts,
        strip.surface == "paved",
    )
    full, medium = ("alsf2", "malsr") if scheme.faa else ("calvert", "simple")
    systems = {
        "non_precision": {"none": 0.5, medium: 0.5},
        "precision": {
            full: 0.45,
            "alsf2" if not scheme.faa else "simple": 0.1,
            medium: 0.35,
            "none": 0.1,
        },
    }.get(scheme.category, {"none": 1.0})
    lit = _first_known(facts and facts.lit, not strip.small or rng.fork("lit").happens(0.4))
    pads_m, lights = [], []
    for end, said in enumerate(facts.ends if facts else [RunwayEnd("")] * 2):
        system = rng.setting(
            settings.approach_lights, said.approach_lights or rng.weighted(systems)
        )
        usual_m = rng.log_between(40, 100) * rng.happens(0.03 + 0.05 * size) * (not strip.small)
        pads_m.append(rng.setting(settings.blast_pad_m, _first_known(said.pad_m, usual_m)) * paved)
        papi = strip.papis[end]
        drawn_m = (
            papi_distance_m(strip, end, profile)
            if papi and paved and strip.landing_m >= 500
            else None
        )
        own = EndLights(
            system,
            scheme.category == "precision",
            scheme.faa,
            drawn_m,
            strip.displaced_m[end] + pads_m[end],
            edges=lit,
        )
        if isinstance(papi, Papi):
            own = replace(
                own, papi_m=papi.along_m, papi_across_m=papi.across_m, papi_deg=papi.angle_deg
            )
        if facts and not settings.approach_lights:
            own = replace(
                own, centreline=facts.centre_lights, zone=said.zone_lights, flashers=said.flashers
            )
        lights.append(own)
    return Runway(strip, scheme, (pads_m[0], pads_m[1]), tuple(lights))
