"""Validated settings. A setting left at None is drawn to suit the rest of the scene."""

import itertools
import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, InstanceOf, ValidationInfo, field_validator, model_validator

from runway_synth.core.types import Row
from runway_synth.recipe.airport import AirportSettings
from runway_synth.recipe.camera import CameraSettings, lenses_of, with_calibration_read
from runway_synth.recipe.conditions import OF_TIME, ConditionSettings
from runway_synth.recipe.model_runs import Compute, FilterSettings, TemplateSettings
from runway_synth.recipe.names import ConfigName, SplitName
from runway_synth.recipe.parts import APPROACH, STAGES, VIEWS, Part, listed_stages
from runway_synth.recipe.values import (
    Number,
    Section,
    Share,
    unknown_key,
    within,
)

MIN_SIDE_PX, MAX_SIDE_PX, MAX_PIXELS, MAX_ASPECT = 32, 8192, 4096 * 3072, 4
MAX_ROWS = 10_000_000
MAX_SWEEP, MAX_CASES = 1000, 5000
USUAL_SPLITS = {"train": 1000, "validation": 100, "test": 100}


class Output(Section):
    image_format: Literal["jpeg", "png"] = "jpeg"
    jpeg_quality: int = Field(default=90, ge=1, le=100)
    depth: bool = False

    def idle(self) -> tuple[str, ...]:
        return ("jpeg_quality",) * (self.image_format == "png")


class PoseSettings(Section):
    preset: Literal["wide", "lard_v1", "lard_v2"] = "wide"
    distance_m: Annotated[Number | None, within(-1500, 12_000)] = None
    within_m: float | None = Field(default=None, ge=10, le=12_000)
    height_m: Annotated[Number | None, within(1, 3000)] = None
    offset_m: Annotated[Number | None, within(-3000, 3000)] = None
    vertical_angle_deg: Annotated[Number | None, within(1, 30)] = None
    lateral_angle_deg: Annotated[Number | None, within(-60, 60)] = None
    yaw_deg: Annotated[Number | None, within(-180, 180)] = None
    pitch_deg: Annotated[Number | None, within(-90, 45)] = None
    roll_deg: Annotated[Number | None, within(-180, 180)] = None
    fov_deg: Annotated[Number | None, within(10, 110)] = None
    no_runway_share: Share = 0.03

    @model_validator(mode="after")
    def _said_once(self) -> Self:
        for names in (
            ("distance_m", "height_m", "vertical_angle_deg"),
            ("offset_m", "lateral_angle_deg"),
        ):
            if all(getattr(self, name) is not None for name in names):
                raise ValueError(
                    f"{names[-1]} follows from {' and '.join(names[:-1])}; leave one out"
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
    flight_deck: Share = 0.35
    crew: Share = 0.7
    undercarriage: Share = 0.15
    captions: Share = 0.3
    wipers: Share = 0.6
    propeller: Share = 0.5
    landing_light: Share = 1
    drops: Share = 0.7
    rivulets: Share = 0.7
    dirt: Share = 0.5
    reflections: Share = 0.3
    glare: Share = 1
    bloom: Share = 1
    distortion: Share = 0.3
    fisheye: Share = 0.15
    exposure_error: Share = 1
    colour_cast: Share = 1
    vignette: Share = 0.6
    blur: Share = 1
    sharpening: Share = 0.5
    noise: Share = 1
    compression: Share = 0.35


class SourceSettings(Section):
    paths = ("path",)
    path: str | None = None
    config: ConfigName | None = None
    review: Literal["accepted", "unrejected"] | None = None


# The section of each setting that a sweep or a case may change. A sweep keeps its airport.
_SWEPT = dict.fromkeys(ConditionSettings.model_fields, "conditions")
_SWEPT |= dict.fromkeys(PoseSettings.model_fields, "pose")
_VARIED = _SWEPT | {"surface": "airport"}


def dotted_key(name: str) -> str:
    return f"{_VARIED[name]}.{name}"


class Place(NamedTuple):
    """What a row shows."""

    scene: int
    sweep_step: int
    frame: int  # Or chip.
    camera: int


class Recipe(Section):
    name: ConfigName = "approach"
    seed: int = Field(default=0, ge=0, lt=2**63)
    size: tuple[int, int] = (1280, 720)
    splits: dict[SplitName, Annotated[int, Field(ge=1, le=MAX_ROWS)]] = {}
    shard_rows: int = Field(default=500, ge=1, le=100_000)
    output: Output = Output()
    airport: AirportSettings = AirportSettings()
    camera: CameraSettings | None = None
    pose: PoseSettings = PoseSettings()
    conditions: ConditionSettings = ConditionSettings()
    world: World = World()
    effects: Effects = Effects()
    quotas: tuple[Literal["weather", "lighting", "background"], ...] = ()
    sweep: tuple[dict[str, Any], ...] = Field(default=(), max_length=MAX_SWEEP)
    cases: tuple[dict[str, Any], ...] = Field(default=(), max_length=MAX_CASES)
    source: SourceSettings = SourceSettings()
    views: tuple[
        InstanceOf[Part], ...
    ] = ()  # From the top-level sections that are named after one.
    stages: tuple[InstanceOf[Part], ...] = ()
    templates: TemplateSettings = TemplateSettings()
    filter: FilterSettings = FilterSettings()
    compute: Compute = Compute()

    @classmethod
    def known_keys(cls) -> list[str]:
        return [*(key for key in cls.model_fields if key != "views"), *VIEWS, *STAGES]

    @model_validator(mode="before")
    @classmethod
    def _find_parts(cls, given: Row) -> Row:
        stages = (item for stage in listed_stages(given.get("stages")) for item in stage.items())
        views = [name for name in VIEWS if given.get(name) is not None]
        return {key: given[key] for key in given if key not in VIEWS} | {
            "stages": [Part.of(name, STAGES[name], settings) for name, settings in stages],
            "views": [Part.of(name, VIEWS[name], given[name]) for name in views],
        }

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

    @model_validator(mode="before")
    @classmethod
    def _read_calibration(cls, given: Any) -> Any:
        """It sets the size, unless one is given."""
        if not isinstance(given, Mapping) or not given.get("camera"):
            return given
        size = given.get("size") and cls._read_size(given["size"])
        camera = with_calibration_read(given["camera"], size)
        cameras = isinstance(camera, Mapping) and camera.get("calibration")
        return {**given, "camera": camera} | (
            {"size": size or cameras[0]["size"]} if cameras else {}
        )

    @model_validator(mode="after")
    def _camera_fits(self) -> Self:
        camera = self.camera or CameraSettings()
        if camera.bits == 16 and (self.stages or self.output.image_format != "png"):
            raise ValueError("camera.bits: 16 needs output.image_format: png, and no stage")
        if not camera.calibration:
            return self
        (width, height), (own_width, own_height) = self.size, camera.calibration[0].size
        if abs(width * own_height - height * own_width) > max(own_width, own_height):
            raise ValueError(
                f"size: {width}x{height} has another shape than the calibration's "
                f"{own_width}x{own_height}; try {width}x{round(width * own_height / own_width)}"
            )
        for lens in lenses_of(camera, self.size):
            self._limit_size(lens.size_wh)
        drawn = {"pose.fov_deg": self.pose.fov_deg or "fov_deg" in self.varied}
        drawn |= {
            f"effects.{name}": getattr(self.effects, name) for name in ("distortion", "fisheye")
        }
        for name in filter(drawn.get, drawn):
            raise ValueError(
                f"{name} can't be set as well as camera.calibration, which is the lens"
            )
        return self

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

    @field_validator("sweep", "cases")
    @classmethod
    def _plain_names(cls, steps: tuple[Row, ...], field: ValidationInfo) -> tuple[Row, ...]:
        known = _SWEPT if field.field_name == "sweep" else _VARIED
        plain = {dotted_key(name): name for name in known}
        named = tuple({plain.get(key, key): step[key] for key in step} for step in steps)
        for name in (name for step in named for name in step if name not in known):
            raise ValueError(unknown_key(name, list(known)))
        return named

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
        if (self.conditions.time or "time" in self.varied) and not self.airport.file:
            raise ValueError("conditions.time places the sun over a real airport; set airport.file")
        for step, changes in enumerate(self.sweep):
            if self.at(step).conditions.time and changes.keys() & set(OF_TIME):
                raise ValueError(
                    "conditions.time sets the light and the season, so they can't be swept"
                )
            if both := changes.keys() & set(self.quotas):
                raise ValueError(f"{min(both)} is under both sweep and quotas")
        for number, case in enumerate(self.cases):
            self.in_scene(number)
            if both := case.keys() & {*self.quotas, *self.swept}:
                raise ValueError(f"{min(both)} is under cases, and under sweep or quotas too")
        return self

    @property
    def view(self) -> Part:
        return self.views[0] if self.views else Part.of("approach", APPROACH, {})

    def settings_of(self, name: str) -> Any:
        """Those of a view or a stage; None if the recipe lacks it."""
        return next((p.settings for p in (*self.views, *self.stages) if p.name == name), None)

    @property
    def chosen_size(self) -> tuple[int, int] | None:
        """Rows made from others keep their parents' sizes unless one is given."""
        return self.size if "size" in self.model_fields_set else None

    @property
    def cameras(self) -> int:
        return max(len(self.camera.calibration), 1) if self.camera else 1

    def locate(self, index: int) -> Place:
        instant, camera = divmod(index, self.cameras)
        showing, frame = divmod(instant, self.view.kind.rows_per_scene(self))
        scene, sweep_step = divmod(showing, len(self.sweep) or 1)
        return Place(scene, sweep_step, frame, camera)

    @property
    def swept(self) -> set[str]:
        return {name for step in self.sweep for name in step}

    @property
    def varied(self) -> set[str]:
        return self.swept.union(*self.cases)

    def _changed(self, step: Row, **others: Any) -> "Recipe":
        for name in {_VARIED[key] for key in step}:
            section, changes = getattr(self, name), {k: step[k] for k in step if _VARIED[k] == name}
            others[name] = section.model_validate(dict(section) | changes)
        return self.model_copy(update=others)

    def at(self, sweep_step: int) -> "Recipe":
        """With the conditions and the pose of one step of its sweep, counted round and round."""
        return self._changed(self.sweep[sweep_step % len(self.sweep)]) if self.sweep else self

    def in_scene(self, scene: int) -> "Recipe":
        """With the settings of that scene's case, counted round and round."""
        return self._changed(self.cases[scene % len(self.cases)], cases=()) if self.cases else self

    def to_dict(self, defaults: bool = True) -> Row:
        def dump(section: Section, *left_out: str) -> Row:
            return section.model_dump(
                mode="json",
                serialize_as_any=True,
                exclude=set(left_out),
                exclude_defaults=not defaults,
            )

        inherits_size = (self.stages or self.source.path) and not self.chosen_size
        settings = dump(
            self, "views", "stages", *["size"] * bool(inherits_size), *["cases"] * (not self.cases)
        )
        settings |= {view.name: dump(view.settings) for view in self.views}
        return settings | {"stages": [{stage.name: dump(stage.settings)} for stage in self.stages]}
