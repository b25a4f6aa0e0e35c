"""LARD's scenarios: single poses, with their camera and times."""

import math
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import yaml

from runway_synth.core.tables import read_text
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.geo.airports.survey import designator_of

MAX_SCENARIO_BYTES = 16 << 20


class LardPose(NamedTuple):
    airport: str
    runway: str
    place_deg: tuple[float, float]
    altitude_m: float
    attitude_deg: tuple[float, float, float]  # Heading, pitch and roll.
    time: datetime | None


class Scenario(NamedTuple):
    shots: list[LardPose]
    calibration: Row
    database: str | None


def is_scenario(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _shot(entry: Row, scenario: Row) -> LardPose:
    longitude, latitude, altitude_m, heading, tilt, roll = values = [
        float(v) for v in entry["pose"]
    ]
    if not all(map(math.isfinite, values)) or not (runway := designator_of(str(entry["runway"]))):
        raise ValueError("a pose is not finite, or its runway has no number")
    time = entry.get("time") and datetime(**entry["time"], tzinfo=UTC)
    airport = str(entry.get("airport") or scenario["airport"]).upper()
    # A tilt of 90 degrees is level.
    return LardPose(
        airport, runway, (latitude, longitude), altitude_m, (heading, tilt - 90, roll), time
    )


def read_scenario(path: Path) -> Scenario:
    try:
        # YAML 1.1 would read runway 010 as eight.
        text = re.sub(r"(runway: *)(\d+)", r"\1'\2'", read_text(path, MAX_SCENARIO_BYTES))
        scenario = yaml.safe_load(text)
        image, shots = scenario["image"], [_shot(entry, scenario) for entry in scenario["poses"]]
        width, height = int(image["width"]), int(image["height"])
        focal_px = (
            height / 2 / math.tan(math.radians(float(image.get("fov") or image["fov_y"])) / 2)
        )
        if not shots:
            raise ValueError("it has no poses")
    except (
        yaml.YAMLError,
        KeyError,
        IndexError,
        TypeError,
        ValueError,
        AttributeError,
        ZeroDivisionError,
        RecursionError,
    ) as error:
        raise RunwaySynthError(
            f"{path} is not a LARD scenario, with an image and poses: {error!r}"
        ) from None
    lens = {
        "size": [width, height],
        "fx": focal_px,
        "fy": focal_px,
        "cx": width / 2 - 0.5,
        "cy": height / 2 - 0.5,
    }
    return Scenario(shots, lens, scenario.get("runways_database"))
