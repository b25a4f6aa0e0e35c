"""Stands aircraft on the ground, painted, as labelled objects."""

from typing import Any, NamedTuple

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.vocabulary import AIRCRAFT, LampKind
from runway_synth.scenes.assets.aircraft import AIRCRAFT_TYPES, types_of
from runway_synth.scenes.assets.meshes import aircraft_mesh
from runway_synth.scenes.plan import Axis, Plan

HOUSE_COLOURS = (
    *((0.02, 0.06, 0.3), (0.45, 0.03, 0.03), (0.03, 0.2, 0.1), (0.6, 0.3, 0.03)),
    *((0.15, 0.35, 0.6), (0.35, 0.04, 0.25), (0.7, 0.55, 0.04), (0.03, 0.03, 0.05)),
)
MILITARY_KINDS = ("military_transport", "fighter")


class Livery(NamedTuple):
    body: Any
    trim: Any  # The fin and the engines.
    wings: float


def sample_livery(kind: str, rng: RandomStream) -> Livery:
    if kind in MILITARY_KINDS:
        grey = rng.log_between(0.09, 0.5)
        body = grey * (1 + rng.jitter(0.07) * np.array([-1, 0, 1]))
        return Livery(body, body, grey)
    white, colour = np.full(3, rng.between(0.7, 0.9)), np.array(rng.one_of(HOUSE_COLOURS))
    body = (white, 0.55 * white, colour)[rng.weighted({0: 0.7, 1: 0.12, 2: 0.18})]
    wings = white[0] if kind == "light_aircraft" or rng.happens(0.4) else rng.between(0.35, 0.75)
    return Livery(body, colour if rng.happens(0.55) else white, float(wings))


def stand_aircraft(plan: Plan, place: Axis, name: str, livery: Livery, typed: bool = False) -> None:
    """If it is `typed`, its label names its kind."""
    own = AIRCRAFT_TYPES[name]
    instance = plan.new_instance(AIRCRAFT, kind=own.kind if typed else None)
    solid = plan.stand(place, aircraft_mesh(name), (own.length_m,) * 3, livery[:2], 0, instance)
    solid["wing_albedo"] = livery.wings


def park_aircraft(plan: Plan, place: Axis, airliner: bool, rng: RandomStream) -> None:
    kind = rng.weighted({"narrow_body": 3, "regional_jet": 1}) if airliner else "light_aircraft"
    name = rng.one_of(types_of(kind))
    stand_aircraft(plan, place, name, sample_livery(kind, rng))
    height_m = 0.26 * AIRCRAFT_TYPES[name].length_m
    plan.light(place, np.zeros((1, 2)), np.array([40.0, 2, 1]), LampKind.GLINT, height_m=height_m)
