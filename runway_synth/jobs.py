"""Turns a recipe into one job for each split: what to call for a row, and what to record."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from runway_synth.errors import require
from runway_synth.formats.collection import open_to_learn_from
from runway_synth.outcomes import Outcome
from runway_synth.recipe import Recipe, VariantSettings
from runway_synth.recipe_files import load_recipe, portable
from runway_synth.recipe_stages import DiffusionSettings, ModelSettings
from runway_synth.scene.conditions import quota_values
from runway_synth.schema import Encoding, Row, Sample
from runway_synth.seeding import digest, generator_version
from runway_synth.stages.adaptation import Adaptation, reference_statistics
from runway_synth.stages.custom import Stage, Staged, fingerprint
from runway_synth.stages.label_filter import LabelFilter
from runway_synth.stages.learned import LearnedBriefs
from runway_synth.stages.line_labeller import LineLabeller
from runway_synth.stages.painting import Painter, Painting, passed
from runway_synth.stages.rendered import RenderedSource, template_recipe
from runway_synth.stages.stored import StoredSource, open_source, stored_splits
from runway_synth.stages.variants import VariantSource, variant_counts
from runway_synth.store.files import contents_digest
from runway_synth.store.manifest import Origin

LAYOUT_CREDITS = {
    False: "Runway layouts: OurAirports (public domain)",
    True: "Runway layouts: LARD, by the DEEL project (MIT licence)",
}
Source = Callable[[int], Sample]


@dataclass(frozen=True)
class Job:
    """`prepare` runs in workers, and `finish` in the process that holds any model."""

    split: str
    rows: int
    source: Callable[[int], Any]  # Gives samples, or briefs if there is a painting to do.
    encoding: Encoding
    origin: Origin
    painting: Painting | None = None
    afterwards: Staged = field(default_factory=Staged)
    base, kept = None, ()  # A recipe makes whole splits, and never appends to one.

    @property
    def prepare(self) -> Callable[[int], Any]:
        """It holds no model, so it is cheap to send to a worker."""
        return self.source if self.painting else partial(_then, self.source, self._encoded)

    @property
    def _encoded(self) -> Callable[[Sample], Row]:
        return partial(_encode, self.afterwards, self.encoding)

    def finish(self, prepared: Iterable[Any]) -> Iterator[Outcome[Row]]:
        return self.painting(prepared, self._encoded) if self.painting else map(Outcome, prepared)

    def samples(self, indices: Iterable[int]) -> Iterator[Sample]:
        made = map(self.source, indices)
        return (
            passed(self.painting(made, self.afterwards))
            if self.painting
            else map(self.afterwards, made)
        )

    def sample(self, index: int) -> Sample:
        return next(self.samples([index]))

    def row(self, index: int) -> Row:
        return self.sample(index).to_row(self.encoding)


def _encode(afterwards: Staged, encoding: Encoding, sample: Sample) -> Row:
    return afterwards(sample).to_row(encoding)


def _then(source: Callable[[int], Any], then: Callable[[Sample], Any], index: int) -> Any:
    return then(source(index))


def _rendered(recipe: Recipe, split: str, origin: Origin) -> RenderedSource:
    source = RenderedSource(recipe, split)
    origin.groups = source.groups
    if recipe.debris and source.cutouts:
        origin.imported, origin.credits = (
            True,
            ["Cut-out pictures of debris, under their owners' terms"],
        )
        origin.inputs["debris.cutouts"] = contents_digest(
            Path(str(recipe.debris.cutouts)).expanduser()
        )
    if recipe.airport.file:
        origin.credits += [LAYOUT_CREDITS[recipe.airport.file.lower().endswith(".json")]]
    return source


def _variants_of_stored(
    recipe: Recipe, settings: VariantSettings, stored: StoredSource
) -> VariantSource:
    kinds: list[Any] = [()] * len(stored)
    if settings.balance == "category":
        cells: list[Any] = stored.column("objects.category")
        kinds = [(cell or {}).get("category") or () for cell in cells]
    elif settings.balance:
        kinds = [(value,) for value in stored.column(settings.balance)]
    return VariantSource(recipe, settings, stored, variant_counts(kinds, settings))


def _source(recipe: Recipe, split: str, origin: Origin) -> tuple[Source, int]:
    """With the number of rows to make."""
    rows = recipe.splits.get(split)
    if recipe.source.path is None:
        rendered = _rendered(template_recipe(recipe), split, origin)
        if recipe.variants:
            return VariantSource(recipe, recipe.variants, rendered, []), rows or 1
        return rendered, rows or 1
    stored = open_source(recipe.source, split, origin)
    if recipe.variants:
        variants = _variants_of_stored(recipe, recipe.variants, stored)
        return variants, rows or sum(variants.counts)
    return stored, int(min(rows or math.inf, len(stored)))


def _painting(recipe: Recipe, painter: Painter, origin: Origin) -> Painting:
    judge = LabelFilter(recipe.filter)
    if recipe.filter.detector:
        require("evaluate", "filter.detector")
        from runway_synth.networks.detector import Detector

        detector = Detector.load(recipe.filter.detector, recipe.compute.device)
        origin.inputs["filter.detector"] = contents_digest(
            Path(recipe.filter.detector).expanduser()
        )
        judge = LabelFilter(recipe.filter, detector.find_runways)
    return Painting(painter, judge, recipe.compute.batch_size)


def _diffusion(
    recipe: Recipe, settings: DiffusionSettings, split: str, origin: Origin
) -> tuple[Callable[[int], Any], int, Painting]:
    require("diffusion", "the diffusion recipe")
    from runway_synth.diffusion.briefs import Briefs
    from runway_synth.diffusion.painter import DiffusionPainter
    from runway_synth.diffusion.pipelines import find_models
    from runway_synth.diffusion.templates import select

    stored = recipe.source.path and open_source(recipe.source, split, origin)
    models, mode = find_models(settings, recipe.compute), settings.mode_for(not stored)
    painter = DiffusionPainter(models, settings, mode, recipe.compute, recipe.seed)
    origin.inputs["models"] = digest(models.to_row())
    if isinstance(stored, StoredSource):
        templates = select(stored, split, recipe.templates, mode == "outpaint")
        briefs = Briefs(recipe, settings, templates)
        rows = recipe.splits.get(split) or len(templates) * briefs.rows_per_template
    else:
        briefs = Briefs(recipe, settings, _rendered(recipe, split, origin))
        rows = recipe.splits.get(split, 1)
    return briefs, rows, _painting(recipe, painter, origin)


def _learned(
    recipe: Recipe, settings: ModelSettings, source: Source, split: str, origin: Origin
) -> tuple[LearnedBriefs, Painting]:
    require("diffusion", "model.path")
    from runway_synth.networks.saving import WEIGHTS, read_description
    from runway_synth.stages.learned_painter import LearnedPainter

    model = read_description(settings.path, ("cyclegan", "ddpm"))
    origin.inputs["model"] = model["revision"] = contents_digest(
        Path(settings.path).expanduser() / WEIGHTS
    )
    origin.credits = sorted({*origin.credits, *model["credits"]})
    if model["mode"] == "unpaired":  # It has no randomness, so a second try would be the same.
        recipe = load_recipe(recipe, {"filter.retries": 0})
    painter = LearnedPainter(settings, model, recipe.compute, recipe.seed)
    return LearnedBriefs(source, model, recipe.seed, split), _painting(recipe, painter, origin)


def job_for(recipe: Recipe, split: str, stages: Sequence[Stage] = ()) -> Job:
    """Reads the recipe's input files, so that a fault in them shows before any work."""
    for step in range(len(recipe.sweep) or 1):
        quota_values(recipe.conditions_at(step), recipe.quotas, 0)
    settings, inputs = portable(recipe)
    origin = Origin(recipe=settings, generator=generator_version(), inputs=inputs)
    painting = None
    source: Callable[[int], Any]
    if recipe.diffusion:
        source, rows, painting = _diffusion(recipe, recipe.diffusion, split, origin)
    else:
        source, rows = _source(recipe, split, origin)
    if recipe.adapt:
        references = open_to_learn_from(recipe.adapt.reference)
        origin.inputs["adapt.reference"] = references.fingerprint
        adaptation = Adaptation(recipe.adapt, reference_statistics(references), recipe.seed)
        source = partial(_then, source, adaptation)
    if recipe.model:
        source, painting = _learned(recipe, recipe.model, source, split, origin)
    if labeller := recipe.line_labeller:
        folders = filter(None, (labeller.finder, labeller.classifier))
        contents = digest([contents_digest(Path(folder).expanduser()) for folder in folders])[:16]
        origin.inputs["line_labeller"] = contents
        source = partial(_then, source, LineLabeller(labeller, contents))
    if stages:
        origin.inputs["stages"] = fingerprint(stages)
    origin.recipe["splits"] = {split: rows}
    encoding = Encoding(recipe.output.image_format, recipe.output.jpeg_quality)
    return Job(split, rows, source, encoding, origin, painting, Staged(tuple(stages), recipe.seed))


def split_names(recipe: Recipe) -> list[str]:
    return list(recipe.splits or stored_splits(recipe.source))


def jobs_for(recipe: Recipe, stages: Sequence[Stage] = ()) -> list[Job]:
    jobs = [job_for(recipe, split, stages) for split in split_names(recipe)]
    # The splits share one painter, and so one copy of its model.
    return [replace(job, painting=jobs[0].painting) for job in jobs]
