"""Validated settings. A setting left at None is drawn to suit the rest of the scene."""

import itertools
import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from runway_synth.errors import RunwaySynthError
from runway_synth.recipe_stages import (
    AdaptSettings,
    Compute,
    DiffusionSettings,
    FilterSettings,
    LineLabellerSettings,
    ModelSettings,
    TemplateSettings,
)
from runway_synth.recipe_views import DebrisSettings, GroundSettings, OverheadSettings
from runway_synth.settings import (
    Choice,
    Number,
    Section,
    Share,
    among,
    as_weights,
    restricted,
    within,
)
from runway_synth.vocabulary import BACKGROUNDS, LIGHTINGS, SEASONS, SURFACE_STATES, WEATHERS

MIN_SIDE_PX, MAX_SIDE_PX, MAX_PIXELS, MAX_ASPECT = 32, 8192, 4096 * 3072, 4
MAX_ROWS = 10_000_000
MAX_SWEEP = 1000
USUAL_SPLITS = {"train": 1000, "validation": 100, "test": 100}
SUN_ELEVATIONS_DEG = {"day": (6, 90.001), "dawn": (-6, 6), "dusk": (-6, 6), "night": (-90, -6)}


def check_split_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_]{1,64}", name) or name.lower() == "all":
        raise RunwaySynthError(
            f"'{name}' can't name a split: use up to 64 letters, digits and underscores, not 'all'"
        )
    return name


def check_config_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise RunwaySynthError(
            f"'{name}' can't be a name: use up to 64 letters, digits, '_' and '-'"
        )
    return name


SplitName = Annotated[str, AfterValidator(check_split_name)]
ConfigName = Annotated[str, AfterValidator(check_config_name)]


class Output(Section):
    image_format: Literal["jpeg", "png"] = "jpeg"
    jpeg_quality: int = Field(default=90, ge=1, le=100)
    depth: bool = False


class AirportSettings(Section):
    file: str | None = None
    idents: tuple[str, ...] = ()
    split_shares: dict[SplitName, Annotated[float, Field(gt=0, le=1e6)]] = Field(
        default={"train": 0.7, "validation": 0.1, "test": 0.1, "other": 0.1}, min_length=1
    )
    runways: Annotated[Number | None, within(1, 4, whole=True)] = None
    length_m: Annotated[Number | None, within(500, 5500)] = None
    width_m: Annotated[Number | None, within(15, 80)] = None
    displaced_threshold_m: Annotated[Number | None, within(0, 600)] = None
    blast_pad_m: Annotated[Number | None, within(0, 300)] = None
    grade_percent: Annotated[Number | None, within(-1.5, 1.5)] = None
    hump_m: Annotated[Number | None, within(0, 4)] = None
    standard: Annotated[Choice, among(("faa", "icao"))] = {"faa": 0.35, "icao": 0.65}
    markings: Annotated[Choice | None, among(("visual", "non_precision", "precision"), True)] = None
    approach_lights: Annotated[
        Choice | None, among(("none", "simple", "malsr", "alsf2", "calvert"), True)
    ] = None

    @model_validator(mode="after")
    def _real_or_drawn(self) -> Self:
        for name in ("runways", "length_m", "width_m", "displaced_threshold_m"):
            if self.file and getattr(self, name) is not None:
                raise ValueError(f"{name} comes from airport.file, so it can't be set as well")
        if self.idents and not self.file:
            raise ValueError("idents picks airports from airport.file, which is not set")
        return self


class PoseSettings(Section):
    preset: Literal["wide", "lard_v1", "lard_v2"] = "wide"
    distance_m: Annotated[Number | None, within(1, 12_000)] = None
    vertical_angle_deg: Annotated[Number | None, within(1, 30)] = None
    lateral_angle_deg: Annotated[Number | None, within(-60, 60)] = None
    yaw_deg: Annotated[Number | None, within(-180, 180)] = None
    pitch_deg: Annotated[Number | None, within(-90, 45)] = None
    roll_deg: Annotated[Number | None, within(-180, 180)] = None
    fov_deg: Annotated[Number | None, within(10, 110)] = None
    no_runway_share: Share = 0.03


class ConditionSettings(Section):
    weather: Annotated[Choice, among(WEATHERS)] = {
        "clear": 0.5, "fog": 0.1, "overcast": 0.22, "rain": 0.125, "snow": 0.055,
    }  # fmt: skip
    lighting: Annotated[Choice, among(LIGHTINGS)] = {
        "dawn": 0.1, "day": 0.72, "dusk": 0.11, "night": 0.07,
    }  # fmt: skip
    background: Annotated[Choice, among(BACKGROUNDS)] = {
        "coastal": 0.2, "desert": 0.1, "forest": 0.12, "mountainous": 0.14, "rural": 0.22,
        "urban": 0.22,
    }  # fmt: skip
    season: Annotated[Choice | None, among(SEASONS, True)] = None
    surface_state: Annotated[Choice | None, among(SURFACE_STATES, True)] = None
    visibility_m: Annotated[Number | None, within(20, 1e6)] = None
    sun_elevation_deg: Annotated[Number | None, within(-90, 90)] = None

    @property
    def possible_lightings(self) -> dict[str, float]:
        """The weights of the lightings that `sun_elevation_deg` leaves possible."""
        return {
            name: weight
            for name, weight in as_weights(self.lighting).items()
            if self.sun_elevation_deg is None
            or restricted(self.sun_elevation_deg, *SUN_ELEVATIONS_DEG[name]) is not None
        }

    @model_validator(mode="after")
    def _sun_fits_lighting(self) -> Self:
        if not self.possible_lightings:
            raise ValueError(
                "sun_elevation_deg fits no chosen lighting: day is from 6 degrees up, "
                "dawn and dusk are from -6 to 6, and night is below -6"
            )
        return self


class World(Section):
    """The share of scenes that hold each ingredient."""

    relief: Share = 1
    water: Share = 1
    fields: Share = 1
    trees: Share = 1
    towns: Share = 1
    transport: Share = 1
    terminals: Share = 1
    taxiways: Share = 1
    pavement_wear: Share = 1
    aircraft_on_runway: Share = 0.03
    clouds: Share = 1
    shadows: Share = 1


class Effects(Section):
    """The share of scenes, among those that it suits, in which each effect appears."""

    patchy_fog: Share = 0.5
    layered_fog: Share = 0.35
    low_ceiling: Share = 0.5
    precipitation: Share = 1
    cockpit: Share = 0.6
    undercarriage: Share = 0.15
    wipers: Share = 0.6
    propeller: Share = 0.5
    landing_light: Share = 1
    drops: Share = 0.7
    dirt: Share = 0.5
    reflections: Share = 0.3
    glare: Share = 1
    bloom: Share = 1
    distortion: Share = 0.3
    exposure_error: Share = 1
    colour_cast: Share = 1
    vignette: Share = 0.6
    blur: Share = 1
    sharpening: Share = 0.5
    noise: Share = 1
    compression: Share = 0.35


class SequenceSettings(Section):
    frames: int = Field(default=300, ge=2, le=100_000)
    duration_s: float = Field(default=60, ge=20, le=150)
    turbulence: Annotated[Number | None, within(0, 3)] = None


class SourceSettings(Section):
    path: str | None = None
    config: ConfigName | None = None
    review: Literal["accepted", "unrejected"] | None = None


class VariantSettings(Section):
    count: int = Field(default=3, ge=1, le=1000)
    flip: Share = 0.5
    roll_deg: Annotated[Number | None, within(-180, 180)] = (-10.0, 10.0)
    zoom: Annotated[Number | None, within(0.25, 8)] = (1.0, 1.35)
    shift: Annotated[Number | None, within(-0.5, 0.5)] = (-0.15, 0.15)
    crop: Literal["none", "square", "chip"] = "none"
    chip_margin: Annotated[Number | None, within(1, 50)] = (1.5, 4.0)
    border: Literal["crop", "fill"] = "crop"
    balance: (
        Literal["category", "weather", "lighting", "background", "surface_state", "view"] | None
    ) = None
    target: int = Field(default=1000, ge=1, le=MAX_ROWS)
    cap: int = Field(default=20, ge=1, le=1000)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.balance and self.cap < self.count:
            raise ValueError("cap is below count")
        if (
            self.border == "crop"
            and self.zoom is not None
            and restricted(self.zoom, 0, 1) is not None
        ):
            raise ValueError("a zoom below 1 exposes borders, so it needs border: fill")
        return self


_EXCLUSIVE = (
    *itertools.product(("sequence", "overhead"), ("ground", "debris")),
    *itertools.product(("sequence", "overhead", "model", "adapt", "line_labeller"), ("diffusion",)),
    ("sequence", "overhead"),
    ("model", "line_labeller"),
)


class Recipe(Section):
    name: ConfigName = "approach"
    seed: int = Field(default=0, ge=0, lt=2**63)
    size: tuple[int, int] = (1280, 720)
    splits: dict[SplitName, Annotated[int, Field(ge=1, le=MAX_ROWS)]] = {}
    shard_rows: int = Field(default=500, ge=1, le=100_000)
    output: Output = Output()
    airport: AirportSettings = AirportSettings()
    pose: PoseSettings = PoseSettings()
    conditions: ConditionSettings = ConditionSettings()
    world: World = World()
    effects: Effects = Effects()
    quotas: tuple[Literal["weather", "lighting", "background"], ...] = ()
    sweep: tuple[dict[str, Any], ...] = Field(default=(), max_length=MAX_SWEEP)
    sequence: SequenceSettings | None = None
    source: SourceSettings = SourceSettings()
    variants: VariantSettings | None = None
    ground: GroundSettings | None = None
    debris: DebrisSettings | None = None
    overhead: OverheadSettings | None = None
    adapt: AdaptSettings | None = None
    diffusion: DiffusionSettings | None = None
    model: ModelSettings | None = None
    line_labeller: LineLabellerSettings | None = None
    templates: TemplateSettings = TemplateSettings()
    filter: FilterSettings = FilterSettings()
    compute: Compute = Compute()

    @model_validator(mode="before")
    @classmethod
    def _default_splits(cls, given: Any) -> Any:
        """A recipe that reads a dataset takes its splits, unless some are named."""
        if not isinstance(given, Mapping) or given.get("splits"):
            return given
        source = given.get("source")
        return {
            **given,
            "splits": {} if isinstance(source, Mapping) and source.get("path") else USUAL_SPLITS,
        }

    @field_validator("size", mode="before")
    @classmethod
    def _read_size(cls, given: Any) -> Any:
        sides = re.split(r"\s*[xX\u00d7*,]\s*", given.strip()) if isinstance(given, str) else given
        if not isinstance(sides, list | tuple) or len(sides) != 2:
            raise ValueError(f"{given!r} is not WIDTHxHEIGHT, such as 1280x720")
        return sides

    @field_validator("size")
    @classmethod
    def _limit_size(cls, size: tuple[int, int]) -> tuple[int, int]:
        short, long = sorted(size)
        if short < MIN_SIDE_PX or long > min(MAX_SIDE_PX, MAX_ASPECT * short, MAX_PIXELS / short):
            raise ValueError(
                f"{size[0]}x{size[1]} is outside the limits: sides of {MIN_SIDE_PX} to "
                f"{MAX_SIDE_PX}, at most {MAX_PIXELS:,} pixels, and a ratio up to {MAX_ASPECT}:1"
            )
        return size

    @field_validator("quotas", mode="before")
    @classmethod
    def _list_quotas(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("sweep", mode="before")
    @classmethod
    def _cross_sweep(cls, given: Any) -> Any:
        """A map of lists stands for every combination of their values."""
        if not isinstance(given, Mapping):
            return given
        lists = [value if isinstance(value, list | tuple) else [value] for value in given.values()]
        if not 0 < math.prod(map(len, lists)) <= MAX_SWEEP:
            raise ValueError(f"a sweep has 1 to {MAX_SWEEP} combinations")
        return [dict(zip(given, values, strict=True)) for values in itertools.product(*lists)]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        for step, changes in enumerate(self.sweep):
            self.conditions_at(step)
            if both := changes.keys() & set(self.quotas):
                raise ValueError(f"{min(both)} is under both sweep and quotas")
        stages = (self.variants, self.adapt, self.diffusion, self.model, self.line_labeller)
        if self.source.path and not any((*stages, self.source.review)):
            raise ValueError(
                "source.path feeds the variants or diffusion recipe, or a stage such as adapt; "
                "name one"
            )
        if self.source.review and not self.source.path:
            raise ValueError("source.review needs a dataset at source.path")
        for first, second in _EXCLUSIVE:
            if getattr(self, first) and getattr(self, second):
                raise ValueError(f"{first} and {second} can't be set together")
        if self.variants and self.variants.balance and not self.source.path:
            raise ValueError("variants.balance needs a dataset at source.path")
        if (self.ground or self.debris or self.overhead) and self.pose != PoseSettings():
            raise ValueError(
                "pose is for approaches; the ground, debris and overhead views place their own "
                "cameras"
            )
        if self.sequence:
            for name in ("distance_m", "lateral_angle_deg", "yaw_deg", "roll_deg"):
                if getattr(self.pose, name) is not None:
                    raise ValueError(f"pose.{name} can't be set in a sequence: the flight gives it")
            if self.pose.preset != "wide":
                raise ValueError(
                    "pose.preset can't be set in a sequence: the flight gives the pose"
                )
        return self

    @property
    def chosen_size(self) -> tuple[int, int] | None:
        """Rows made from others keep their parents' sizes unless one is given."""
        return self.size if "size" in self.model_fields_set else None

    def locate(self, index: int) -> tuple[int, int, int]:
        """The scene, the step of the sweep and the frame or chip that a row shows."""
        chips = self.overhead.chips**2 if self.overhead else 1
        flight, frame = divmod(index, self.sequence.frames if self.sequence else chips)
        return (*divmod(flight, len(self.sweep) or 1), frame)

    def conditions_at(self, sweep_step: int) -> ConditionSettings:
        if not self.sweep:
            return self.conditions
        return ConditionSettings.model_validate(dict(self.conditions) | self.sweep[sweep_step])

    def to_dict(self) -> dict[str, Any]:
        unset = {"size"} if (self.variants or self.source.path) and not self.chosen_size else set()
        return self.model_dump(mode="json", serialize_as_any=True, exclude=unset)
