"""The lines and lights of a map's taxiways."""

from collections.abc import Iterator

import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import LampKind, Marking
from runway_synth.geometry.polygons import run_along, spaced, subdivided
from runway_synth.scenes.airport.building import WHITE_PAINT
from runway_synth.scenes.airport.lights import BLUE, GREEN
from runway_synth.scenes.airport.runways import clear_of
from runway_synth.scenes.airport.taxiways import YELLOW_PAINT
from runway_synth.scenes.plan import Layer, Plan, Route, ribbon
from runway_synth.scenes.real.airport import RealAirport
from runway_synth.scenes.real.mapped_areas import WORLD, cover, paths_of

# For each kind of line: its marking, and the left and right edge of each stripe.
PAINT = {
    "centreline": (Marking.TAXIWAY_LINE, ((-0.12, 0.12),)),
    "broken": (Marking.TAXIWAY_EDGE, ((-0.1, 0.1),)),
    "edge": (Marking.TAXIWAY_EDGE, ((-0.22, -0.07), (0.07, 0.22))),
    "hold": (
        Marking.HOLDING_POSITION,
        ((-1.05, -0.75), (-0.45, -0.15), (0.15, 0.45), (0.75, 1.05)),
    ),
    "white": (Marking.NONE, ((-0.08, 0.08),)),
}
LIGHTS = {
    "blue_lights": (BLUE * 50, LampKind.TAXIWAY_EDGE, 30, 0.35),
    "green_lights": (GREEN * 130, LampKind.TAXIWAY_CENTRELINE, 30, 0.03),
}
LONGEST_LEAD_IN_M = 80  # A shorter centreline leads to a stand.


def _hold_bars(airport: RealAirport, centrelines: list[Array]) -> Iterator[Array]:
    """Across the taxiway, where a map has only a point on its centreline."""
    starts_m = np.concatenate([np.empty((0, 2)), *(path[:-1] for path in centrelines)])
    steps_m = np.concatenate([np.empty((0, 2)), *(np.diff(path, axis=0) for path in centrelines)])
    for feature, (place_m, *_) in airport.features if len(starts_m) else ():
        if feature.kind == "hold_point":
            shares = (((place_m - starts_m) * steps_m).sum(1) / (steps_m**2).sum(1)).clip(0, 1)
            apart_m = np.hypot(*(starts_m + shares[:, None] * steps_m - place_m).T)
            east, north = steps_m[apart_m.argmin()] / np.hypot(*steps_m[apart_m.argmin()])
            if apart_m.min() < 3:
                yield place_m + np.outer((-10, 10), (north, -east))


def paint_taxiways(plan: Plan, airport: RealAirport) -> None:
    strips = airport.layout.strips
    paths = {kind: [path for _, path in paths_of(airport, kind)] for kind in (*PAINT, *LIGHTS)}
    paths["hold"] += _hold_bars(airport, paths["centreline"])
    for kind, (marking, bands_m) in PAINT.items():
        for band_m in bands_m if paths[kind] else ():
            quads_m = np.concatenate([ribbon(subdivided(path, 30), band_m) for path in paths[kind]])
            # A map's taxiways run on to the middle of a runway, where they would cross its paint.
            quads_m = clear_of(strips, WORLD, quads_m[..., ::-1], -4)[..., ::-1]
            cover(
                plan,
                quads_m,
                Layer.PAINT,
                YELLOW_PAINT if marking else WHITE_PAINT,
                0.9,
                marking=marking,
            )
    taxiways = [path for path in paths["centreline"] if run_along(path)[-1] > LONGEST_LEAD_IN_M]
    if not any(paths[kind] for kind in LIGHTS) and any(strip.length_m > 1500 for strip in strips):
        paths["green_lights"] = taxiways
    for kind, (intensity_cd, lamp, step_m, height_m) in LIGHTS.items():
        places_m = np.concatenate(
            [np.empty((0, 2)), *(spaced(path, step_m) for path in paths[kind])]
        )
        plan.light(
            WORLD, clear_of(strips, WORLD, places_m[:, ::-1], 3), intensity_cd, lamp, height_m
        )
    for path_m in taxiways:
        plan.routes += [Route(path_m, 7.0, strip, False) for strip in strips]
