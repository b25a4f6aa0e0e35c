"""Turns a map's pavement, paint, stands, buildings and roads into a plan."""

from functools import lru_cache

import numpy as np

from runway_synth.core.vocabulary import Surface
from runway_synth.scenes.airport.pavement import pavement_albedo
from runway_synth.scenes.airport.unpaved import ALBEDOS
from runway_synth.scenes.plan import Layer, Plan, ribbon
from runway_synth.scenes.real.airport import RealAirport
from runway_synth.scenes.real.mapped_areas import cover, grounds, paths_of, pavements, triangles
from runway_synth.scenes.real.mapped_buildings import add_buildings, park_at_stands
from runway_synth.scenes.real.mapped_paint import paint_taxiways

MAPPED_INGREDIENTS = frozenset({"taxiways", "terminals", "transport"})


@lru_cache(maxsize=8)
def _mapped_plan(airport: RealAirport, ingredients: frozenset[str]) -> Plan:
    import shapely

    plan, rng, areas = Plan(), airport.rng, pavements(airport)
    cover(plan, triangles(grounds(airport).simplify(15)), Layer.AIRFIELD, 1.0)
    plan.grass.append(plan.patches.pop())
    for material, area in areas.items() if "taxiways" in ingredients else ():
        drawn = pavement_albedo(material == "concrete", rng.fork(material))
        cover(
            plan, triangles(area), Layer.TAXIWAY, ALBEDOS.get(material, drawn), 1, Surface.TAXIWAY
        )
    if areas and "taxiways" in ingredients:
        paint_taxiways(plan, airport)
    if "terminals" in ingredients:
        add_buildings(plan, airport, shapely.union_all(list(areas.values())), rng.fork("buildings"))
        if areas:
            park_at_stands(plan, airport, rng.fork("stands"))
    roads = [
        ribbon(path, (-half, half))
        for f, path in paths_of(airport, "road")
        for half in [(f.size or 6) / 2]
    ]
    if roads and "transport" in ingredients:
        cover(plan, np.concatenate(roads), Layer.ROAD, (0.13, 0.13, 0.125))
    return plan.joined()


def mapped_plan(airport: RealAirport, switches: frozenset[str]) -> Plan:
    return (
        _mapped_plan(airport, switches & MAPPED_INGREDIENTS).copy() if airport.features else Plan()
    )
