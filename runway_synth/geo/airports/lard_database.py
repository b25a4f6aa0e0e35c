"""LARD's runways_database.json."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from runway_synth.core.tables import MISREADINGS, cause_of
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.geo.airports.survey import (
    RunwayEnd,
    SurveyedAirport,
    SurveyedRunway,
    designator_of,
    opposite,
    span_m,
)
from runway_synth.geometry.geodesy import LocalFrame

CREDIT = "Runway layouts: LARD, by the DEEL project (MIT licence)"


def _runways(listed: Row) -> Iterator[SurveyedRunway]:
    """C and D are the corners of the threshold, A and B those of the far end."""
    done = set()
    for name, corners in listed.items():
        if not (first := designator_of(name)) or first in done:
            continue
        done.add(opposite(first))
        places = [corners[corner]["coordinate"] for corner in "CDAB"]
        corners_deg = np.array([(p["latitude"], p["longitude"]) for p in places], float)
        near, far = (
            RunwayEnd(
                designator,
                0.0,
                (float(a["altitude"]) + float(b["altitude"])) / 2 if "altitude" in a else None,
            )
            for designator, (a, b) in ((first, places[:2]), (opposite(first), places[2:]))
        )
        places_deg = corners_deg.reshape(2, 2, 2).mean(1)
        width_m = math.hypot(
            *LocalFrame(corners_deg[0, 0], corners_deg[0, 1], 0.0).to_map(corners_deg[1])
        )
        yield SurveyedRunway(
            places_deg, span_m(places_deg), width_m, (near, far), corners_deg=corners_deg
        )


def read(path: Path, database: Any) -> dict[str, SurveyedAirport]:
    try:
        return {
            name.upper(): SurveyedAirport(name.upper(), list(_runways(runways)), CREDIT)
            for name, runways in database.items()
        }
    except MISREADINGS as error:
        raise RunwaySynthError(
            f"{path} is neither an Overpass answer nor LARD's runways_database.json, which maps "
            f"airport, runway and corner (A to D) to a coordinate: {cause_of(error)}"
        ) from None
