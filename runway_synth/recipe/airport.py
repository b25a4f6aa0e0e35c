"""The settings of the airport, drawn or real."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from runway_synth.core.vocabulary import RUNWAY_SURFACES
from runway_synth.recipe.names import SplitName
from runway_synth.recipe.values import Choice, Number, Section, among, as_weights, within

USUAL_STANDARDS = {"faa": 0.35, "icao": 0.65}
USUAL_SHARES = {"train": 0.7, "validation": 0.1, "test": 0.1, "other": 0.1}


class AirportSettings(Section):
    paths, nested = ("file", "terrain"), ("split_shares",)
    file: str | None = None
    idents: tuple[str, ...] = ()
    runway: str | None = Field(default=None, max_length=8)
    terrain: str | None = None
    in_every_split: bool = False
    split_shares: dict[SplitName, Annotated[float, Field(gt=0, le=1e6)]] = Field(
        default=USUAL_SHARES, min_length=1
    )
    scenes_each: int | None = Field(default=None, ge=1, le=1000)
    runways: Annotated[Number | None, within(1, 4, whole=True)] = None
    length_m: Annotated[Number | None, within(100, 5500)] = None
    width_m: Annotated[Number | None, within(5, 100)] = None
    displaced_threshold_m: Annotated[Number | None, within(0, 600)] = None
    blast_pad_m: Annotated[Number | None, within(0, 300)] = None
    grade_percent: Annotated[Number | None, within(-1.5, 1.5)] = None
    hump_m: Annotated[Number | None, within(0, 4)] = None
    standard: Annotated[Choice, among(("faa", "icao"))] = USUAL_STANDARDS
    surface: Annotated[Choice | None, among(RUNWAY_SURFACES, True)] = None
    markings: Annotated[
        Choice | None, among(("none", "visual", "non_precision", "precision"), True)
    ] = None
    approach_lights: Annotated[
        Choice | None, among(("none", "simple", "malsr", "alsf2", "calvert"), True)
    ] = None

    @model_validator(mode="after")
    def _real_or_drawn(self) -> Self:
        for name in ("runways", "length_m", "width_m", "displaced_threshold_m", "surface"):
            if self.file and getattr(self, name) is not None:
                raise ValueError(f"{name} comes from airport.file, so it can't be set as well")
        for name in ("idents", "runway", "terrain", "in_every_split"):
            if getattr(self, name) and not self.file:
                raise ValueError(f"{name} is for the airports of airport.file, which is not set")
        if self.file and self.scenes_each:
            raise ValueError("scenes_each is for drawn airports, but airport.file is set")
        if self.terrain and (self.grade_percent is not None or self.hump_m is not None):
            raise ValueError("the slope comes from airport.terrain, so it can't be set as well")
        painted = self.approach_lights not in (None, "none") or self.markings not in (
            None,
            "none",
            "visual",
        )
        if painted and self.surface and "paved" not in as_weights(self.surface):
            raise ValueError("only a paved runway has approach lights or instrument markings")
        return self

    def idle(self) -> tuple[str, ...]:
        return () if self.file and not self.in_every_split else ("split_shares",)

    @field_validator("idents", mode="before")
    @classmethod
    def _list_idents(cls, given: Any) -> Any:
        words = given if isinstance(given, list | tuple) else re.split(r"[\s,;]+", str(given or ""))
        return [str(word).strip().upper() for word in words if str(word).strip()]

    @field_validator("runway", mode="before")
    @classmethod
    def _spell_runway(cls, given: Any) -> Any:
        text = re.sub(r"^(RWY|RW)|\s", "", str(given).upper())
        return None if given is None else re.sub(r"^(?=\d(\D|$))", "0", text)
