"""Turns a recipe into one job for each split: what to call for a row, and what to record."""

from collections.abc import Callable
from dataclasses import dataclass

from runway_synth.recipe import Recipe
from runway_synth.recipe_files import portable
from runway_synth.scene.conditions import quota_values
from runway_synth.schema import Encoding, Row, Sample
from runway_synth.seeding import generator_version
from runway_synth.stages.rendered import RenderedSource
from runway_synth.store.manifest import Origin

LAYOUT_CREDITS = {
    False: "Runway layouts: OurAirports (public domain)",
    True: "Runway layouts: LARD, by the DEEL project (MIT licence)",
}


@dataclass(frozen=True)
class Job:
    split: str
    rows: int
    sample: Callable[[int], Sample]
    encoding: Encoding
    origin: Origin

    def row(self, index: int) -> Row:
        return self.sample(index).to_row(self.encoding)


def job_for(recipe: Recipe, split: str) -> Job:
    """Reads the recipe's input files, so that a fault in them shows before any work."""
    source = RenderedSource(recipe, split)
    groups = source.groups
    for step in range(len(recipe.sweep) or 1):
        quota_values(recipe.conditions_at(step), recipe.quotas, 0)
    settings, inputs = portable(recipe)
    settings["splits"] = {split: recipe.splits[split]}
    file = recipe.airport.file
    credits = [LAYOUT_CREDITS[file.lower().endswith(".json")]] if file else []
    origin = Origin(
        recipe=settings,
        generator=generator_version(),
        inputs=inputs,
        credits=credits,
        groups=groups,
    )
    encoding = Encoding(recipe.output.image_format, recipe.output.jpeg_quality)
    return Job(split, recipe.splits[split], source, encoding, origin)


def jobs_for(recipe: Recipe) -> list[Job]:
    return [job_for(recipe, split) for split in recipe.splits]
