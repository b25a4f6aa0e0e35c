"""The `variants` source: several altered copies of each row of a dataset, or of the renderer."""

import bisect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from runway_synth.errors import RunwaySynthError
from runway_synth.recipe import Recipe, VariantSettings
from runway_synth.scene.conditions import Conditions, quota_values, sample_conditions
from runway_synth.scene.scene import switched_on
from runway_synth.schema import Row, Sample, caption_of
from runway_synth.seeding import Dice, generator_version
from runway_synth.stages.geometry import sample_window, warped
from runway_synth.stages.ground_plane import ground_camera
from runway_synth.stages.weather import restyle

# Freeing one large block makes glibc keep smaller ones instead of handing them back. Otherwise,
# faulting in fresh planes takes a quarter of a variant's time.
np.empty(31 << 20, np.uint8)

_DARKNESS = {"day": 0, "dawn": 1, "dusk": 1, "night": 2}
_THICK = ("fog", "rain", "snow")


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
    keeps_sky = darkness or old.get("weather") in _THICK
    if (wanted.weather == "overcast" and keeps_sky) or balanced == "weather":
        wanted = replace(wanted, weather="clear")
    return wanted


def _new_columns(old: Row, new: Conditions) -> Row:
    changes: Row = {}
    if new.weather != "clear":
        changes["weather"] = new.weather
    if new.weather in _THICK:
        # The extinctions of the old air and the new add up.
        old_m = old.get("visibility_m") or np.inf
        changes["visibility_m"] = 1 / (1 / new.visibility_m + 1 / old_m)
    if new.lighting != "day":
        changes |= {"lighting": new.lighting, "sun_elevation_deg": new.sun_elevation_deg}
    return changes


def weathered(
    recipe: Recipe, sample: Sample, number: int, index: int, dice: Dice
) -> tuple[Sample, Row]:
    """A sample under conditions drawn from the recipe, and a record of what was applied."""
    image = sample.image
    camera, old = ground_camera(sample, image), sample.columns
    distance_m = old.get("distance_m") or camera.position_m[2] / np.tan(np.radians(3))
    settings = recipe.conditions_at(number % (len(recipe.sweep) or 1))
    conditions = sample_conditions(
        settings,
        quota_values(settings, recipe.quotas, index),
        max(float(distance_m), 0),
        dice.fork("conditions"),
    )
    conditions = _possible(conditions, old, recipe.variants.balance if recipe.variants else None)
    switches = switched_on(recipe.effects, dice) | {"clouds"}
    cloudy = old.get("weather") not in (None, "clear")
    if cloudy or old.get("lighting") == "night":
        switches -= {"glare"}
    # A new sky must suit the old weather.
    greyed = cloudy and conditions.lighting != "day" and conditions.weather == "clear"
    shown = replace(conditions, weather="overcast") if greyed else conditions
    sample = restyle(sample, image, camera, shown, switches, dice)
    columns = sample.columns | _new_columns(old, conditions)
    if old.get("caption"):
        columns["caption"] = caption_of(columns, sample.objects)
    applied = {"weather": conditions.weather, "lighting": conditions.lighting}
    return replace(sample, columns=columns), applied | {"switches": sorted(switches)}


class LastParent:
    """The rows of one parent follow each other, so it is made and decoded once."""

    _kept: tuple[int, Sample] | None = None

    def get(self, number: int, make: Callable[[int], Sample]) -> Sample:
        kept = self._kept
        if kept is None or kept[0] != number:
            parent = make(number)
            kept = self._kept = number, replace(parent, picture=parent.image)
        return kept[1]


@dataclass(frozen=True)
class VariantSource:
    recipe: Recipe
    settings: VariantSettings
    parent: Callable[[int], Sample]
    counts: list[int]  # For each parent; empty if there is no end to them.
    _last: LastParent = field(default_factory=LastParent)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *itertools.accumulate(self.counts)]

    def __call__(self, index: int) -> Sample:
        """Past the planned variants, the source is gone through again with new ones."""
        if not self.counts:
            row, number = divmod(index, self.settings.count)
            return self._variant(self._last.get(row, self.parent), number, index)
        lap, place = divmod(index, self._starts[-1])
        row = bisect.bisect(self._starts, place) - 1
        number = lap * self.counts[row] + place - self._starts[row]
        return self._variant(self._last.get(row, self.parent), number, index)

    def _variant(self, parent: Sample, number: int, index: int) -> Sample:
        recipe, dice = self.recipe, Dice(self.recipe.seed, "variant", parent.id, number)
        affine, size_wh = sample_window(
            parent, self.settings, recipe.chosen_size, dice.fork("window")
        )
        sample, changes = weathered(recipe, warped(parent, affine, size_wh), number, index, dice)
        stage = {
            "name": "variants",
            "seed": recipe.seed,
            "generator": generator_version(),
            "affine": affine[:2].tolist(),
            "parent_origin": parent.columns.get("origin"),
        }
        return sample.through(stage | changes).child(f"v{recipe.seed}.{number}", "variant")
