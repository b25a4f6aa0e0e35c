"""LARD's scenarios: single poses, with their camera and times."""

import math
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from runway_synth.core.tables import MISREADINGS, BoundedLoader, cause_of, read_yaml_text
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.geo.airports.survey import SurveyedAirport, designator_of, span_m
from runway_synth.geo.flights.track import CEILING_M, check_year

MAX_SCENARIO_BYTES, FARTHEST_M = 16 << 20, 100_000


class LardPose(NamedTuple):
    airport: str
    runway: str
    place_deg: tuple[float, float]
    altitude_m: float
    attitude_deg: tuple[float, float, float]  # Heading, pitch and roll.
    time: datetime | None

    def check_near(self, airport: SurveyedAirport, path: Path) -> None:
        if (ends_deg := airport.runways[0].places_deg) is None:
            raise RunwaySynthError(f"{path}: airport.file doesn't say where {self.airport} is")
        if (apart_m := span_m(np.array([ends_deg[0], self.place_deg]))) > FARTHEST_M:
            raise RunwaySynthError(
                f"{path} has a pose {apart_m / 1000:,.0f} km from {self.airport}; a pose begins "
                "with its longitude, and then its latitude"
            )


class Scenario(NamedTuple):
    shots: list[LardPose]
    calibration: Row
    database: str | None


def is_scenario(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _shot(entry: Row, scenario: Row) -> LardPose:
    longitude, latitude, altitude_m, heading, tilt, roll = values = [*map(float, entry["pose"])]
    if not (np.abs(values) <= (360, 90, CEILING_M, 720, 720, 720)).all():
        raise ValueError(f"the pose {values} is out of range")
    if not (runway := designator_of(str(entry["runway"]))):
        raise ValueError("a pose's runway has no number")
    fields: Row = {name: int(value) for name, value in (entry.get("time") or {}).items()}
    time = datetime(**fields, tzinfo=UTC) if fields else None
    if time:
        check_year(time.timestamp(), "a pose")
    airport = str(entry.get("airport") or scenario["airport"]).upper()
    # A tilt of 90 degrees is level.
    return LardPose(
        airport, runway, (latitude, longitude), altitude_m, (heading, tilt - 90, roll), time
    )


def read_scenario(path: Path) -> Scenario:
    text = read_yaml_text(path, MAX_SCENARIO_BYTES)
    try:
        # YAML 1.1 would read runway 010 as eight.
        text = re.sub(r"(runway: *)(\d+)", r"\1'\2'", text)
        scenario = yaml.load(text, BoundedLoader)
        image, shots = scenario["image"], [_shot(entry, scenario) for entry in scenario["poses"]]
        width, height = int(image["width"]), int(image["height"])
        focal_px = (
            height / 2 / math.tan(math.radians(float(image.get("fov") or image["fov_y"])) / 2)
        )
        lens = {"size": [width, height], "fx": focal_px, "fy": focal_px}
        lens |= {"cx": width / 2 - 0.5, "cy": height / 2 - 0.5}
        database = scenario.get("runways_database")
        if not (database is None or (isinstance(database, str) and 0 < len(database) < 250)):
            raise ValueError("its runways_database is not the name of a file")
        if not shots:
            raise ValueError("it has no poses")
    except MISREADINGS as error:
        raise RunwaySynthError(
            f"{path} is not a LARD scenario, with an image and poses: {cause_of(error)}"
        ) from None
    return Scenario(shots, lens, database)
