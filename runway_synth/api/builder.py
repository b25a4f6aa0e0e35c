"""Datasets on demand, without a folder to look after."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from datasets import BuilderConfig, Dataset
from datasets.exceptions import DatasetGenerationError

from runway_synth.api.building import SizeLike, for_one_split, recipe_from
from runway_synth.api.datasets_bridge import PipelineBuilder, features_of
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.pipeline.pipeline import pipeline_for, pipelines_for
from runway_synth.recipe.loading import RecipeLike, built_in_names, load_recipe, revised
from runway_synth.scenes.conditions import quota_values, within_m
from runway_synth.stages.custom import StageFunction
from runway_synth.store.hub import find_manifest


class RunwaySynth(PipelineBuilder):
    """A `datasets` builder with one config for each built-in recipe.

    Its cache is keyed by the whole recipe, its input files and the generator's number.

    Args:
        config_name: A built-in recipe.
        recipe: A YAML file or a mapping, in its place.
        splits: Rows for each split, in place of the recipe's.
        seed: Replaces the recipe's.
        size: Replaces the recipe's, as (width, height) or "1280x720".
        overrides: Settings by dotted key, such as {"conditions.weather": "fog"}.
        workers: Processes to use; by default, one for each core.
        stages: Functions of (sample, rng), run after the recipe's own stages.
        builder_options: Those of `datasets.DatasetBuilder`, such as `cache_dir`.

    Example:
        builder = RunwaySynth("approach", splits={"train": 200})
        builder.download_and_prepare()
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
        size: SizeLike | None = None,
        overrides: Mapping[str, Any] | None = None,
        workers: int | None = None,
        stages: Sequence[StageFunction] = (),
        **builder_options: Any,
    ) -> None:
        loaded = load_recipe(
            config_name if recipe is None else recipe,
            overrides,
            splits=splits,
            seed=seed,
            size=size,
        )
        super().__init__(
            pipelines_for(loaded, stages), workers, config_name=config_name, **builder_options
        )


def generate(
    recipe: RecipeLike = "approach",
    n: int = 100,
    split: str = "train",
    *,
    seed: int | None = None,
    size: SizeLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    workers: int | None = None,
    cache_dir: str | Path | None = None,
    stages: Sequence[StageFunction] = (),
) -> Dataset:
    """The first rows that `build` would write, memory-mapped from the `datasets` cache.

    Args:
        recipe: A built-in name, a YAML file or a mapping.
        n: How many rows.
        split: The split's name.
        seed: Replaces the recipe's.
        size: Replaces the recipe's, as (width, height) or "1280x720".
        overrides: Settings by dotted key, such as {"conditions.weather": "fog"}.
        workers: Processes to use; by default, one for each core.
        cache_dir: In place of the usual cache.
        stages: Functions of (sample, rng), run after the recipe's own stages.

    Example:
        rows = runway_synth.generate(n=500, overrides={"conditions.lighting": "night"})
    """
    builder = RunwaySynth(
        recipe=recipe,
        splits={split: n},
        seed=seed,
        size=size,
        overrides=for_one_split(recipe, overrides, size=size),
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
    size: SizeLike | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Row:
    """One rendered row of a dataset, made again. Only the manifest is read.

    Args:
        dataset: A folder or a Hub id.
        row_id: The row's `id`.
        config: Needed only if several configs have that row.
        size: Replaces the recipe's, as (width, height) or "1280x720".
        overrides: Settings by dotted key, such as {"conditions.weather": "fog"}.

    Example:
        row = runway_synth.remake("my-set", "approach-0-train-0000012", size="3840x2160")
    """
    parts = re.fullmatch(r"(.+)-(\d+)-(\w+)-(\d{1,15})", row_id)
    origins = [
        split.origin
        for name, split_name, split in find_manifest(dataset).splits()
        if parts and config in (None, name)
        if (split.origin.recipe.get("name"), split.origin.recipe.get("seed"), split_name)
        == (parts[1], int(parts[2]), parts[3])
        and int(parts[4]) < split.asked
    ]
    if not (parts and origins):
        raise RunwaySynthError(
            f"{dataset} has no rendered row '{row_id}'; ids look like approach-0-train-0000012"
        )
    if len({origin.identity for origin in origins}) > 1:
        raise RunwaySynthError(f"several configs of {dataset} have a row '{row_id}'; name one")
    split, index, stored = parts[3], int(parts[4]), revised(origins[0].recipe)
    # Quotas are dealt together, so changing one would move the others unless they are pinned.
    scene, sweep_step, *_ = stored.locate(index)
    stored = stored.in_scene(scene)
    dealt = quota_values(stored.at(sweep_step).conditions, stored.quotas, scene)
    pinned: Row = {f"conditions.{name}": value for name, value in dealt.items()}
    # Fog draws a row near, and other weather must not move it.
    if "pose" in stored.view.kind.uses and "within_m" not in stored.swept:
        pinned["pose.within_m"] = within_m(stored.at(sweep_step), split, scene)
    recipe = recipe_from(
        origins[0], dataset, pinned | dict(overrides or {}), size=size, splits={split: 1}
    )
    pipeline = pipeline_for(recipe, split)
    row: Row = features_of(pipeline).decode_example(pipeline.row(index))
    if row["id"] != row_id:
        raise RunwaySynthError(f"'{row_id}' is the template of rows in {dataset}, not one of them")
    return row
