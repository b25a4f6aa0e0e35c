"""Turns a recipe into one job for each split: what to call for a row, and what to record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from runway_synth.recipe import Effects, Recipe, VariantSettings
from runway_synth.recipe_files import load_recipe, portable
from runway_synth.scene.conditions import quota_values
from runway_synth.schema import Encoding, Row, Sample
from runway_synth.seeding import digest, generator_version
from runway_synth.stages.custom import Stage, Staged, fingerprint
from runway_synth.stages.rendered import RenderedSource
from runway_synth.stages.variants import VariantSource, variant_counts
from runway_synth.store.manifest import Manifest, Origin, Split
from runway_synth.store.shards import StoredRows

LAYOUT_CREDITS = {
    False: "Runway layouts: OurAirports (public domain)",
    True: "Runway layouts: LARD, by the DEEL project (MIT licence)",
}
Source = Callable[[int], Sample]


@dataclass(frozen=True)
class Job:
    split: str
    rows: int
    sample: Source
    encoding: Encoding
    origin: Origin
    base: Split | None = None  # The stored split that these rows are appended to.

    def row(self, index: int) -> Row:
        return self.sample(index).to_row(self.encoding)


@dataclass(frozen=True)
class _StoredSource:
    rows: StoredRows

    def __call__(self, index: int) -> Sample:
        return Sample.from_row(self.rows[index])


def _stored_splits(recipe: Recipe, split: str | None = None) -> dict[str, Split]:
    return Manifest.of(Path(str(recipe.source.path)).expanduser()).select(
        recipe.source.config, split
    )


def _rendered(recipe: Recipe, split: str, origin: Origin) -> Source:
    source = RenderedSource(recipe, split)
    origin.groups = source.groups
    if recipe.airport.file:
        origin.credits = [LAYOUT_CREDITS[recipe.airport.file.lower().endswith(".json")]]
    return source


def _variants_of_stored(
    recipe: Recipe, settings: VariantSettings, split: str, origin: Origin
) -> VariantSource:
    stored = _stored_splits(recipe, split)[split]
    rows = StoredRows(Path(str(recipe.source.path)).expanduser(), stored.shards)
    origin.inputs["source"] = digest([shard.sha256 for shard in stored.shards])
    origin.imported, origin.credits = stored.origin.imported, stored.origin.credits
    origin.groups = sorted({*stored.origin.groups, *rows.columns(["group"])["group"].to_pylist()})
    kinds: list[Sequence[object]] = [()] * len(rows)
    if settings.balance == "category":
        kinds = [
            (cell or {}).get("category") or ()
            for cell in rows.columns(["objects.category"])["objects"].to_pylist()
        ]
    elif settings.balance:
        kinds = [
            (value,) for value in rows.columns([settings.balance])[settings.balance].to_pylist()
        ]
    return VariantSource(recipe, settings, _StoredSource(rows), variant_counts(kinds, settings))


def _variants_of_rendered(
    recipe: Recipe, settings: VariantSettings, split: str, origin: Origin
) -> VariantSource:
    """The parents are clean frames by day; conditions and effects go to the variants."""
    clean: dict[str, object] = {f"effects.{name}": False for name in Effects.model_fields}
    clean |= {"conditions.weather": "clear", "conditions.lighting": "day", "output.depth": True}
    clean |= dict.fromkeys(("variants", "conditions.visibility_m", "conditions.sun_elevation_deg"))
    parents = load_recipe(recipe, clean | {"sweep": [], "quotas": []})
    return VariantSource(recipe, settings, _rendered(parents, split, origin), [])


def job_for(recipe: Recipe, split: str, stages: Sequence[Stage] = ()) -> Job:
    """Reads the recipe's input files, so that a fault in them shows before any work."""
    for step in range(len(recipe.sweep) or 1):
        quota_values(recipe.conditions_at(step), recipe.quotas, 0)
    settings, inputs = portable(recipe)
    origin = Origin(recipe=settings, generator=generator_version(), inputs=inputs)
    rows = recipe.splits.get(split, 1)
    source: Source
    if recipe.variants is None:
        source = _rendered(recipe, split, origin)
    elif recipe.source.path is None:
        source = _variants_of_rendered(recipe, recipe.variants, split, origin)
    else:
        source = _variants_of_stored(recipe, recipe.variants, split, origin)
        rows = recipe.splits.get(split) or sum(source.counts)
    if stages:
        source = Staged(source, tuple(stages), recipe.seed)
        origin.inputs["stages"] = fingerprint(stages)
    origin.recipe["splits"] = {split: rows}
    return Job(
        split,
        rows,
        source,
        Encoding(recipe.output.image_format, recipe.output.jpeg_quality),
        origin,
    )


def split_names(recipe: Recipe) -> list[str]:
    return list(recipe.splits or _stored_splits(recipe))


def jobs_for(recipe: Recipe, stages: Sequence[Stage] = ()) -> list[Job]:
    return [job_for(recipe, split, stages) for split in split_names(recipe)]
