"""The `variants` stage: several altered copies of each sample."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from runway_synth._version import GENERATOR
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Row
from runway_synth.core.vocabulary import VISIBILITIES_M
from runway_synth.effects.framing import Framing, main_object, sample_window, warped
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.captions import caption_of
from runway_synth.labels.sample import Sample
from runway_synth.recipe.conditions import ConditionSettings
from runway_synth.recipe.recipe import MAX_ROWS, Effects, Recipe
from runway_synth.scenes.conditions import Conditions, quota_values, sample_conditions, weather_at
from runway_synth.scenes.scene import switched_on
from runway_synth.sources.rendered import RenderedSource
from runway_synth.sources.source import Source
from runway_synth.sources.stored import StoredSource
from runway_synth.stages.stage import Stage
from runway_synth.stages.variants.ground_plane import ground_camera
from runway_synth.stages.variants.lights import can_be_lit
from runway_synth.stages.variants.weather import THICK, restyle

# The settings that `weathered` reads.
WEATHERING = (
    *(
        f"conditions.{name}"
        for name in ("weather", "lighting", "visibility_m", "sun_elevation_deg")
    ),
    *(f"conditions.{name}" for name in ("rvr_m", "minima", "light_intensity")),
    *("effects", "quotas", "sweep"),
)
_DARKNESS = {"day": 0, "dawn": 1, "dusk": 1, "night": 2}
LEAST_KEPT = 0.5  # Of the main object's area, where the recipe leaves the weather open.


class VariantSettings(Framing):
    count: int = Field(default=3, ge=1, le=1000)
    balance: (
        Literal["category", "weather", "lighting", "background", "surface_state", "view"] | None
    ) = None
    target: int = Field(default=1000, ge=1, le=MAX_ROWS)
    cap: int = Field(default=20, ge=1, le=1000)

    @model_validator(mode="after")
    def _cap_allows_count(self) -> Self:
        if self.balance and self.cap < self.count:
            raise ValueError("cap is below count")
        return self

    def idle(self) -> tuple[str, ...]:
        return super().idle() + ("target", "cap") * (not self.balance)


def variant_counts(kinds: Sequence[Sequence[object]], settings: VariantSettings) -> list[int]:
    """How many variants each row gets, given the values (classes, say) that it holds."""
    counts = [settings.count] * len(kinds)
    if not settings.balance:
        return counts
    holders: dict[object, list[int]] = {}
    for row, values in enumerate(kinds):
        for value in set(values) - {None}:
            holders.setdefault(value, []).append(row)
    if not holders:
        raise RunwaySynthError(f"variants.balance: no row of the source has a {settings.balance}")
    # Rarest first: the extra copies of its rows also count for the commoner values in them.
    for rows in sorted(holders.values(), key=lambda rows: (len(rows), rows)):
        wanted = settings.target - sum(counts[row] for row in rows)
        while wanted > 0 and (open_rows := [row for row in rows if counts[row] < settings.cap]):
            chosen = sorted(open_rows, key=counts.__getitem__)[:wanted]
            for row in chosen:
                counts[row] += 1
            wanted -= len(chosen)
    return counts


def _possible(wanted: Conditions, old: Row, balanced: str | None) -> Conditions:
    """A picture can be made darker or thicker, but not brought back."""
    darkness = _DARKNESS.get(old.get("lighting") or "day", 0)
    if _DARKNESS[wanted.lighting] <= darkness or balanced == "lighting":
        wanted = replace(wanted, lighting="day", sun_elevation_deg=30.0)
    keeps_sky = darkness or old.get("weather") in THICK
    if (wanted.weather == "overcast" and keeps_sky) or balanced == "weather":
        wanted = replace(wanted, weather="clear")
    return wanted


def _new_columns(old: Row, new: Conditions) -> Row:
    changes: Row = {}
    if new.weather != "clear":
        changes |= {"weather": new.weather, "cloud_base_m": None}
    if new.weather in THICK:
        # The extinctions of the old air and the new add up.
        old_m = old.get("visibility_m") or np.inf
        changes["visibility_m"] = both_m = 1 / (1 / new.visibility_m + 1 / old_m)
        changes |= {
            "weather": weather_at(both_m, new.weather),
            "rvr_m": new.rvr_m if old_m > 5000 else None,
        }
    if new.weather in ("rain", "snow") and old.get("surface_state") != "snow":
        changes["surface_state"] = "wet"  # No snow settles.
    if new.weather == "snow" and old.get("season") == "summer":
        changes["season"] = None
    if new.lighting != "day":
        changes |= {"lighting": new.lighting, "sun_elevation_deg": new.sun_elevation_deg}
        changes |= {"sun_azimuth_deg": None, "sun_bearing_deg": None}  # Old shadows stay.
    if new.lighting != "day" or new.weather in VISIBILITIES_M:
        changes["light_intensity"] = None  # The parent's lights are still in the picture.
    return changes


def _supported(wanted: Conditions, sample: Sample, open_to: Collection[str]) -> Conditions:
    """Without what the labels can't support, unless the recipe insists on it."""
    if (
        wanted.lighting == "night"
        and "day" in open_to
        and not any(map(can_be_lit, sample.runways or ()))
    ):
        wanted = replace(wanted, lighting="day", sun_elevation_deg=30.0)
    if wanted.weather == "snow" and "clear" in open_to and sample.columns.get("season") == "summer":
        wanted = replace(wanted, weather="rain")
    return wanted


def _milder(wanted: Conditions, open_to: Collection[str]) -> Iterator[Conditions]:
    """These conditions, and then ever milder ones, as far as the recipe leaves them open."""
    yield wanted
    for _ in range(2 * ("clear" in open_to and wanted.weather in THICK)):
        thinner_m = 2.5 * wanted.visibility_m
        weather = weather_at(thinner_m, wanted.weather)
        if weather not in open_to or weather not in THICK:
            break
        yield (wanted := replace(wanted, weather=weather, visibility_m=thinner_m, rvr_m=None))
    if "clear" in open_to and wanted.weather in THICK:
        yield (wanted := replace(wanted, weather="clear", visibility_m=1e5, rvr_m=None))
    if "day" in open_to and wanted.lighting != "day":
        yield replace(wanted, lighting="day", sun_elevation_deg=30.0)


def _left_open(settings: ConditionSettings, dealt: Collection[str]) -> set[str]:
    """The weathers and lightings that a variant may have in place of those that were drawn."""
    fixed = "weather" in dealt or settings.visibility_m or settings.rvr_m or settings.minima
    weathers = () if fixed else settings.possible_weathers
    return {*weathers, *(() if "lighting" in dealt else settings.possible_lightings)}


def _has_scale(sample: Sample) -> bool:
    """Without one, how far a new fog lets one see is only a guess."""
    known = sample.camera, sample.depth_m, sample.columns.get("distance_m")
    return any(value is not None for value in known)


def _main_area(sample: Sample) -> float:
    main = main_object(sample)
    return main.area if main else 0.0


def weathered(
    recipe: Recipe,
    sample: Sample,
    number: int,
    index: int,
    rng: RandomStream,
    balanced: str | None = None,
) -> tuple[Sample, Row]:
    """A sample under conditions drawn from the recipe, and a record of what was applied."""
    image = sample.image
    camera, old = ground_camera(sample, image), sample.columns
    distance_m = old.get("distance_m") or camera.position_m[2] / np.tan(np.radians(3))
    settings = recipe.at(number).conditions
    dealt = quota_values(settings, recipe.quotas, index)
    wanted = sample_conditions(settings, dealt, max(float(distance_m), 0), rng.fork("conditions"))
    open_to = _left_open(settings, dealt)
    switches = switched_on(recipe.effects, rng) | {"clouds"}
    cloudy = old.get("weather") not in (None, "clear")
    if cloudy or old.get("lighting") == "night":
        switches -= {"glare"}
    for conditions in _milder(
        _possible(_supported(wanted, sample, open_to), old, balanced), open_to
    ):
        # A new sky must suit the old weather.
        greyed = cloudy and conditions.lighting != "day" and conditions.weather == "clear"
        shown = replace(conditions, weather="overcast") if greyed else conditions
        made = restyle(sample, image, camera, shown, switches, rng)
        if _main_area(made) >= LEAST_KEPT * _main_area(sample):
            break
    columns = made.columns | _new_columns(old, conditions)
    if conditions.weather in THICK and not _has_scale(sample):
        columns |= {"visibility_m": None, "rvr_m": None}
    if old.get("caption"):
        columns["caption"] = caption_of(columns, made.objects)
    applied = {"weather": conditions.weather, "lighting": conditions.lighting}
    return replace(made, columns=columns), applied | {"switches": sorted(switches)}


class Variants(Stage):
    Settings, uses, built_in = VariantSettings, ("size", *WEATHERING), True

    def open(self) -> None:
        self.copies = self.settings.count

    def source_for(self, source: Source) -> Source:
        if isinstance(source, StoredSource):
            return source
        if self.settings.balance:
            raise RunwaySynthError("variants.balance needs a dataset at source.path")
        return (
            source.by_clear_day(Effects.model_fields)
            if isinstance(source, RenderedSource)
            else source
        )

    def counts(self, source: Source, parents: int) -> Sequence[int]:
        if not (column := self.settings.balance):
            return super().counts(source, parents)
        if not isinstance(source, StoredSource) or parents != source.count:
            raise RunwaySynthError("variants.balance can't follow a stage that makes copies")
        if column != "category":
            return variant_counts([(value,) for value in source.column(column)], self.settings)
        cells: list[Any] = source.column("objects.category")
        return variant_counts([(cell or {}).get("category") or () for cell in cells], self.settings)

    def make(self, parent: Sample, index: int, copy: int) -> Sample:
        recipe, rng = self.recipe, RandomStream(self.recipe.seed, "variant", parent.id, copy)
        affine, size_wh = sample_window(
            parent, self.settings, recipe.chosen_size, rng.fork("window")
        )
        framed = warped(parent, affine, size_wh)
        sample, changes = weathered(recipe, framed, copy, index, rng, self.settings.balance)
        stage = {
            "name": "variants",
            "seed": recipe.seed,
            "generator": GENERATOR,
            "affine": affine[:2].tolist(),
            "parent_origin": parent.columns.get("origin"),
        }
        return sample.through(stage | changes).child(f"v{recipe.seed}.{copy}", "variant")
