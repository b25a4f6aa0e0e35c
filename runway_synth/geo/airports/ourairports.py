"""OurAirports' runways.csv."""

from pathlib import Path

import numpy as np

from runway_synth.core.tables import Record, table_in
from runway_synth.geo.airports.survey import (
    RunwayEnd,
    SurveyedAirport,
    SurveyedRunway,
    designator_of,
    opposite,
    surface_of,
)
from runway_synth.geometry.geodesy import FOOT_M

CREDIT = "Runway layouts: OurAirports (public domain)"


def _runway(record: Record) -> SurveyedRunway | str:
    """Or why it can't be one."""
    name, surface = record.code("le_ident"), surface_of(record.code("surface"))
    length_ft, width_ft = record.number("length_ft"), record.number("width_ft")
    if not (first := designator_of(name)):
        return f"runway {name} has no number"
    if not surface:
        return f"runway {name} has a surface that is not paved, grass, gravel or dirt"
    if not (length_ft and width_ft):
        return f"runway {name} has no length or no width"
    places = [
        record.number(f"{end}_{part}_deg")
        for end in ("le", "he")
        for part in ("latitude", "longitude")
    ]
    near, far = (
        RunwayEnd(
            designator,
            max(record.number(f"{end}_displaced_threshold_ft") or 0, 0) * FOOT_M,
            None if (feet := record.number(f"{end}_elevation_ft")) is None else feet * FOOT_M,
        )
        for end, designator in (
            ("le", first),
            ("he", designator_of(record.code("he_ident")) or opposite(first)),
        )
    )
    places_deg = None if None in places else np.array(places).reshape(2, 2)
    # Its `lighted` is 0 where nobody has said, so only a 1 is believed.
    lit = record.flag("lighted") or None
    return SurveyedRunway(
        places_deg, length_ft * FOOT_M, width_ft * FOOT_M, (near, far), surface, lit=lit
    )


def read(path: Path, text: str) -> dict[str, SurveyedAirport]:
    airports: dict[str, SurveyedAirport] = {}
    for record in table_in(
        text, path, {"airport_ident", "length_ft", "width_ft", "surface", "le_ident"}
    ):
        helipad = (record.code("le_ident") or "").startswith("H")
        if (ident := record.code("airport_ident")) and not (helipad or record.flag("closed")):
            airport = airports.setdefault(ident, SurveyedAirport(ident, [], CREDIT))
            if isinstance(runway := _runway(record), str):
                airport.skipped.append(runway)
            else:
                airport.listed.append(runway)
    return airports
