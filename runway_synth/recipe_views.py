"""Settings of the views other than the approach. See docs/ground.md."""

from typing import Annotated, Literal

from pydantic import Field

from runway_synth.settings import Choice, Number, Section, Share, among, within
from runway_synth.vocabulary import AIRCRAFT_KINDS, DEBRIS_CLASSES

PHASES = ("taxiing", "holding", "lining_up", "rolling")
VIEWPOINTS = ("handheld", "vehicle", "drone")


class GroundSettings(Section):
    phase: Annotated[Choice, among(PHASES)] = {
        "holding": 0.12, "lining_up": 0.12, "rolling": 0.33, "taxiing": 0.43,
    }  # fmt: skip
    camera: Annotated[Choice, among(("cockpit", "tail"))] = {"cockpit": 0.85, "tail": 0.15}


class DebrisSettings(Section):
    count: Annotated[Number | None, within(0, 12, whole=True)] = {
        0.0: 0.08, 1.0: 0.42, 2.0: 0.25, 3.0: 0.15, 4.0: 0.1,
    }  # fmt: skip
    classes: Annotated[Choice, among(DEBRIS_CLASSES)] = dict.fromkeys(sorted(DEBRIS_CLASSES), 1.0)
    boost: Annotated[Choice | None, among(DEBRIS_CLASSES, True)] = None
    viewpoint: Annotated[Choice, among(VIEWPOINTS)] = {
        "drone": 0.2, "handheld": 0.6, "vehicle": 0.2,
    }  # fmt: skip
    cutouts: str | None = None
    cutout_share: Share = 0.5
    cutout_size_m: Annotated[Number | None, within(0.01, 3)] = (0.08, 0.25)


class OverheadSettings(Section):
    gsd_m: Annotated[Number | None, within(0.05, 3)] = (0.3, 0.7)
    off_nadir_deg: Annotated[Number | None, within(0, 45)] = None
    aircraft: Annotated[Choice, among(AIRCRAFT_KINDS)] = {
        "business_jet": 2.0, "light_aircraft": 3.0, "narrow_body": 3.0, "turboprop": 1.0,
        "wide_body": 1.0,
    }  # fmt: skip
    aim: Literal["apron", "runway", "either"] = "either"
    chips: int = Field(default=1, ge=1, le=8)
    overlap: float = Field(default=0.2, ge=0, le=0.9)
