"""Datasets on demand, without a folder to look after."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from datasets import ArrowBasedBuilder, BuilderConfig, Dataset, DatasetInfo, SplitGenerator
from datasets.builder import Key
from datasets.exceptions import DatasetGenerationError

from runway_synth.api import Size, recipe_from
from runway_synth.errors import RunwaySynthError
from runway_synth.jobs import job_for, jobs_for
from runway_synth.recipe_files import RecipeLike, built_in_names, load_recipe
from runway_synth.scene.conditions import quota_values
from runway_synth.schema import Row
from runway_synth.seeding import digest
from runway_synth.stages.custom import Stage
from runway_synth.stages.painting import passed
from runway_synth.store.columns import features
from runway_synth.store.hub import find_manifest
from runway_synth.store.shards import tables
from runway_synth.streaming import LiveRows
from runway_synth.workers import mapped


class RunwaySynth(ArrowBasedBuilder):
    """A `datasets` builder with one config for each built-in recipe.

    Its cache is keyed by the whole recipe, its input files and the generator's version.
    """

    BUILDER_CONFIGS = tuple(BuilderConfig(name) for name in built_in_names())
    DEFAULT_CONFIG_NAME = "approach"

    def __init__(
        self,
        config_name: str = "approach",
        *,
        recipe: RecipeLike | None = None,
        splits: Mapping[str, int] | None = None,
        seed: int | None = None,
        size: Size | None = None,
        overrides: Mapping[str, Any] | None = None,
        workers: int | None = None,
        stages: Sequence[Stage] = (),
        **builder_options: Any,
    ) -> None:
        loaded = load_recipe(
            config_name if recipe is None else recipe,
            overrides,
            splits=splits,
            seed=seed,
            size=size,
        )
        self._jobs, self._workers = {job.split: job for job in jobs_for(loaded, stages)}, workers
        key = digest([(job.split, job.rows, job.origin.identity) for job in self._jobs.values()])
        super().__init__(
            config_name=config_name,
            hash=key[:16],
            **{"dataset_name": "runway_synth"} | builder_options,
        )

    def _info(self) -> DatasetInfo:
        return DatasetInfo(features=features())

    def _split_generators(self, dl_manager: Any) -> list[SplitGenerator]:
        return [SplitGenerator(split, {"split": split}) for split in self._jobs]

    def _generate_tables(self, split: str) -> Iterator[tuple[Key, pa.Table]]:
        job = self._jobs[split]
        with mapped(job.prepare, range(job.rows), self._workers) as prepared:
            rows = passed(job.finish(prepared))
            for number, table in enumerate(tables(rows)):
                yield Key(0, number), table

    def _get_examples_iterable_for_split(self, split_generator: SplitGenerator) -> LiveRows:
        job = self._jobs[str(split_generator.name)]
        return LiveRows(job, job.rows)


def generate(
    recipe: RecipeLike = "approach",
    n: int = 100,
    split: str = "train",
    *,
    seed: int | None = None,
    size: Size | None = None,
    overrides: Mapping[str, Any] | None = None,
    workers: int | None = None,
    cache_dir: str | Path | None = None,
    stages: Sequence[Stage] = (),
) -> Dataset:
    """The first `n` rows that `build` would write, memory-mapped from the `datasets` cache."""
    builder = RunwaySynth(
        recipe=recipe,
        splits={split: n},
        seed=seed,
        size=size,
        overrides=overrides,
        workers=workers,
        stages=stages,
        cache_dir=cache_dir and str(cache_dir),
    )
    try:
        builder.download_and_prepare()
    except DatasetGenerationError as error:
        raise error.__cause__ if isinstance(error.__cause__, RunwaySynthError) else error from None
    return builder.as_dataset(split)


def remake(
    dataset: str | Path,
    row_id: str,
    *,
    config: str | None = None,
    size: Size | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Row:
    """One rendered row of a folder or Hub dataset, made again; only its manifest is read."""
    parts = re.fullmatch(r"(.+)-(\d+)-(\w+)-(\d{1,15})", row_id)
    origins = [
        split.origin
        for name, split_name, split in find_manifest(dataset).splits()
        if parts and config in (None, name)
        if (split.origin.recipe.get("name"), split.origin.recipe.get("seed"), split_name)
        == (parts[1], int(parts[2]), parts[3])
        and int(parts[4]) < split.rows
    ]
    if not (parts and origins):
        raise RunwaySynthError(
            f"{dataset} has no rendered row '{row_id}'; ids look like approach-0-train-0000012"
        )
    if len({origin.identity for origin in origins}) > 1:
        raise RunwaySynthError(f"several configs of {dataset} have a row '{row_id}'; name one")
    split, index, stored = parts[3], int(parts[4]), load_recipe(origins[0].recipe)
    # Quotas are dealt together, so changing one would move the others unless they are pinned.
    scene, sweep_step, _ = stored.locate(index)
    dealt = quota_values(stored.conditions_at(sweep_step), stored.quotas, scene)
    pinned = {f"conditions.{name}": value for name, value in dealt.items()}
    recipe = recipe_from(
        origins[0], dataset, pinned | dict(overrides or {}), size=size, splits={split: 1}
    )
    row: Row = features().decode_example(job_for(recipe, split).row(index))
    if row["id"] != row_id:
        raise RunwaySynthError(f"'{row_id}' is the template of rows in {dataset}, not one of them")
    return row
