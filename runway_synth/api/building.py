"""Building to disk, from a recipe or from the recipe of an existing dataset."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runway_synth._version import GENERATOR
from runway_synth.core.files import expanded
from runway_synth.core.types import Size
from runway_synth.errors import RunwaySynthError
from runway_synth.pipeline.pipeline import pipelines_for
from runway_synth.pipeline.runner import BuildReport, run
from runway_synth.recipe.loading import RecipeLike, load_recipe, portable, revised
from runway_synth.recipe.names import check_config_name
from runway_synth.recipe.recipe import Recipe, dotted_key
from runway_synth.stages.custom import StageFunction
from runway_synth.store.manifest import Origin, check_splits

SizeLike = Size | str


class GeneratorMismatchWarning(UserWarning):
    """Rows made now may differ from those that a dataset was made with."""


def recipe_from(
    origin: Origin, source: str | Path, overrides: Mapping[str, Any] | None, **fields: Any
) -> Recipe:
    """A stored recipe with changes. It is plain data: nothing in it is ever imported or run."""
    if "import" in origin.recipe:
        raise RunwaySynthError(f"{source} was imported, so it has no recipe to make rows from")
    if "predict" in origin.recipe:
        raise RunwaySynthError(f"{source} holds predictions, so it has no recipe to make rows from")
    if "stages" in origin.inputs:
        warnings.warn(
            f"{source} also went through custom stages, which its recipe doesn't hold",
            GeneratorMismatchWarning,
            stacklevel=3,
        )
    # What the caller sets is no longer swept, or set by a case.
    stored, chosen = revised(origin.recipe), {*(overrides or ())}
    steps = {
        key: [{name: step[name] for name in step if dotted_key(name) not in chosen} for step in own]
        for key, own in (("sweep", stored.sweep), ("cases", stored.cases))
    }
    recipe = load_recipe(revised(origin.recipe | steps), overrides, **fields)
    if origin.generator != GENERATOR:
        message = (
            f"{source} was made by generator {origin.generator} and this is {GENERATOR}, "
            "so the same row may have other pixels, and another airport, pose or weather too"
        )
        warnings.warn(message, GeneratorMismatchWarning, stacklevel=3)
    if (
        recipe.airport.file
        and Path(recipe.airport.file).is_file()
        and not portable(recipe)[1].items() <= origin.inputs.items()
    ):
        warnings.warn(
            f"an airport, terrain or flight file is not the one that {source} was made from",
            GeneratorMismatchWarning,
            stacklevel=3,
        )
    return recipe


def for_one_split(
    recipe: RecipeLike, overrides: Mapping[str, Any] | None, **fields: Any
) -> dict[str, Any]:
    """Overrides under which a split that is made alone leaves the others their named airports."""
    overrides = dict(overrides or {})
    if len(set(revised(recipe, overrides, **fields).airport.idents)) > 1:
        with warnings.catch_warnings(action="ignore"):  # They are of splits that aren't made.
            whole = load_recipe(recipe, overrides, **fields)
        overrides["airport.split_shares"] = whole.airport.split_shares
    return overrides


def build(
    recipe: RecipeLike | None = None,
    out: str | Path = "runway-synth",
    *,
    splits: Mapping[str, int] | None = None,
    name: str | None = None,
    seed: int | None = None,
    size: SizeLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    from_dataset: str | Path | None = None,
    from_config: str | None = None,
    stages: Sequence[StageFunction] = (),
) -> BuildReport:
    """Write splits into a folder that `load_dataset` opens. Calling it again resumes.

    Args:
        recipe: A built-in name, a YAML file or a mapping.
        out: The folder to write.
        splits: Rows for each split, in place of the recipe's.
        name: The config's name; by default, the recipe's.
        seed: Replaces the recipe's.
        size: Replaces the recipe's, as (width, height) or "1280x720".
        overrides: Settings by dotted key, such as {"conditions.weather": "fog"}.
        workers: Processes to use; by default, one for each core.
        overwrite: Replace what is there, if it was made otherwise.
        from_dataset: A folder or Hub id whose recipe is taken, in place of `recipe`.
        from_config: Which config of that dataset.
        stages: Functions of (sample, rng), run after the recipe's own stages.

    Example:
        runway_synth.build("approach", "my-set", splits={"train": 200}, size="640x360")
    """
    fields = {"splits": splits, "seed": seed, "size": size}
    if from_dataset is None:
        loaded = load_recipe("approach" if recipe is None else recipe, overrides, **fields)
        jobs = pipelines_for(loaded, stages)
    elif recipe is not None:
        raise RunwaySynthError("give a recipe or a dataset to take one from, not both")
    else:
        from runway_synth.store.hub import find_manifest  # The Hub client is slow to import.

        manifest = find_manifest(from_dataset)
        stored = manifest.select(from_config)
        config = from_config or next(iter(manifest.configs))
        name, first = name or config, next(iter(stored))
        # A split that the dataset has keeps its own recipe; a new one takes that of the first.
        jobs = []
        for split, rows in (splits or {split: stored[split].asked for split in stored}).items():
            origin = stored.get(split, stored[first]).origin
            loaded = recipe_from(
                origin, from_dataset, overrides, **fields | {"splits": {split: rows}}
            )
            jobs += pipelines_for(loaded, stages)
        check_splits(manifest.origins() | {(name, job.split): job.origin for job in jobs})
    config = check_config_name(loaded.name if name is None else name)
    return run(jobs, expanded(out), config, loaded.shard_rows, workers, overwrite)
