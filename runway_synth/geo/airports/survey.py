"""What a file says of an airport. None stands for what it doesn't say."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from runway_synth.core.types import Array
from runway_synth.geometry.geodesy import rough_offsets_m

MAX_RUNWAYS, MAX_SPREAD_M = 16, 15_000
LENGTHS_M, WIDTHS_M, LEAST_LANDING_M = (100, 5500), (3, 250), 90
LOWEST_M, HIGHEST_M = -500, 9000  # Of any land.
_SURFACE_WORDS = (
    ("grass", r"GRAS|TURF|^GRS|^GRE$|^G$|SOD|HERB|LAWN"),
    ("gravel", r"GRAV|GRV|GVL|GRAD|CORAL|^COR$|STONE|CALICH|PI[CÇ]ARRA|COMPACTED"),
    ("dirt", r"DIRT|EARTH|SAND|^SAN$|CLAY|^CLA$|SOIL|^LAT|UNPAV|GROUND|MUD|SALT|MURRAM"),
    ("paved", r"ASP|ASF|CON|PEM|BIT|TAR|MAC|PAV|COP|SEAL|^[ABC]$"),
)


class RunwayEnd(NamedTuple):
    designator: str
    displaced_m: float = 0.0
    elevation_m: float | None = None
    pad_m: float | None = None
    approach_lights: str | None = None
    zone_lights: bool | None = None
    flashers: bool | None = None  # A pair beside the threshold.


@dataclass(frozen=True, eq=False)
class SurveyedRunway:
    places_deg: Array | None  # The latitude and longitude of each end of its pavement.
    length_m: float
    width_m: float
    ends: tuple[RunwayEnd, RunwayEnd]
    surface: str = "paved"
    concrete: bool | None = None
    markings: str | None = None
    shoulders: bool | None = None
    lit: bool | None = None
    centre_lights: bool | None = None
    corners_deg: Array | None = None  # In any order, if they don't make a true rectangle.

    @property
    def fault(self) -> str | None:
        for size_m, (low, high), word in (
            (self.length_m, LENGTHS_M, "long"),
            (self.width_m, WIDTHS_M, "wide"),
        ):
            if not low <= size_m <= high:
                return f"is {size_m:,.0f} m {word}, outside {low} to {high:,} m"
        if self.length_m - sum(end.displaced_m for end in self.ends) < LEAST_LANDING_M:
            return f"has under {LEAST_LANDING_M} m between its thresholds"
        if self.places_deg is not None and not on_earth(self.places_deg):
            return "has a latitude or longitude that is out of range"
        if self.corners_deg is not None and not all(
            self.width_m / 2 < span_m(side) < 2 * self.width_m
            for side in self.corners_deg.reshape(2, 2, 2)
        ):
            return "has corners that make no rectangle"
        said_m = [end.elevation_m for end in self.ends if end.elevation_m is not None]
        # One wrong end contradicts the other, and both are then passed over.
        if said_m and not any(LOWEST_M <= height_m <= HIGHEST_M for height_m in said_m):
            return f"has an elevation of {said_m[0]:.6g} m"
        if self.places_deg is not None and abs(span_m(self.places_deg) / self.length_m - 1) > 0.3:
            return "has coordinates that contradict its length"
        return None


class MapFeature(NamedTuple):
    """Something on the map: a point, a line, or an area's outer ring and then its holes."""

    kind: str
    parts_deg: tuple[Array, ...]
    size: float | None = None  # A line's width or a building's height in metres; a PAPI's angle.
    heading_deg: float | None = None


@dataclass(eq=False)
class SurveyedAirport:
    ident: str
    listed: list[SurveyedRunway]
    credit: str
    elevation_m: float | None = None
    skipped: list[str] = field(default_factory=list)  # Why each runway that isn't listed is not.
    read_features: Callable[[], Sequence[MapFeature]] = tuple
    lists_papis: bool = False  # So a runway end that has none in the file has none.

    @cached_property
    def _sifted(self) -> tuple[list[SurveyedRunway], list[str]]:
        kept: list[SurveyedRunway] = []
        omissions = list(self.skipped)
        mapped = any(r.places_deg is not None and not r.fault for r in self.listed)
        for runway in sorted(
            self.listed, key=lambda r: (r.surface != "paved", -r.length_m, r.ends[0].designator)
        ):
            first = kept[0].places_deg if kept else None
            fault = runway.fault
            if not LOWEST_M <= (self.elevation_m or 0) <= HIGHEST_M:
                fault = f"has an elevation of {self.elevation_m:.6g} m"
            if runway.places_deg is None and (mapped or kept):  # One runway alone needs no place.
                fault = fault or "has no coordinates"
            elif (
                first is not None
                and runway.places_deg is not None
                and span_m(np.array([first[0], runway.places_deg[0]])) > MAX_SPREAD_M
            ):
                fault = f"lies over {MAX_SPREAD_M // 1000} km from the others"
            elif len(kept) == MAX_RUNWAYS:
                fault = f"is not among the {MAX_RUNWAYS} longest"
            if fault:
                omissions.append(f"runway {runway.ends[0].designator} {fault}")
            else:
                kept.append(runway)
        return kept, omissions

    @property
    def runways(self) -> list[SurveyedRunway]:
        """Those that can be built, the main one first."""
        return self._sifted[0]

    @property
    def omissions(self) -> list[str]:
        return self._sifted[1]


def on_earth(places_deg: Array) -> bool:
    """Some files count longitudes up to 360."""
    return bool((np.abs(places_deg) <= (90, 360)).all())


def span_m(places_deg: Array) -> float:
    return math.hypot(*rough_offsets_m(places_deg[1], places_deg[0]))


def designator_of(text: str | None) -> str | None:
    """Such as 04L, from 4l or 04 L. H is for helicopters and W for water."""
    match = re.fullmatch(r"0?(\d\d?)(?:[.,]0+)?\s*([A-GI-VX-Z]?)", (text or "").strip().upper())
    return (
        f"{int(match[1]):02d}{match[2].rstrip('X')}" if match and 1 <= int(match[1]) <= 36 else None
    )


def runway_number(heading_deg: float) -> int:
    return (round(heading_deg / 10) - 1) % 36 + 1


def opposite(designator: str) -> str:
    letter = designator[2:].translate(str.maketrans("LR", "RL"))
    return f"{runway_number(int(designator[:2]) * 10 + 180):02d}{letter}"


def surface_of(words: str | None) -> str | None:
    text = (words or "").upper()
    found = (name for name, pattern in _SURFACE_WORDS if re.search(pattern, text))
    return None if "WATER" in text else next(found, None)
