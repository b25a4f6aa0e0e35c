"""Building to disk, from a recipe or from the recipe of an existing dataset."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runway_synth.errors import RunwaySynthError
from runway_synth.jobs import jobs_for
from runway_synth.recipe import Recipe, check_config_name
from runway_synth.recipe_files import RecipeLike, load_recipe, portable
from runway_synth.runner import BuildReport, run
from runway_synth.seeding import generator_version
from runway_synth.stages.custom import Stage
from runway_synth.store.manifest import Origin, check_splits

Size = tuple[int, int] | str


class GeneratorMismatchWarning(UserWarning):
    """Rows made now may differ from those that a dataset was made with."""


def recipe_from(
    origin: Origin, source: str | Path, overrides: Mapping[str, Any] | None, **fields: Any
) -> Recipe:
    """A stored recipe with changes. It is plain data: nothing in it is ever imported or run."""
    if "import" in origin.recipe:
        raise RunwaySynthError(f"{source} was imported, so it has no recipe to make rows from")
    if "stages" in origin.inputs:
        warnings.warn(
            f"{source} also went through custom stages, which its recipe doesn't hold",
            GeneratorMismatchWarning,
            stacklevel=3,
        )
    # A condition that the caller sets is no longer swept.
    sweep = [
        {
            name: value
            for name, value in step.items()
            if f"conditions.{name}" not in (overrides or {})
        }
        for step in load_recipe(origin.recipe).sweep
    ]
    recipe = load_recipe(origin.recipe | {"sweep": sweep}, overrides, **fields)
    if origin.generator != generator_version():
        message = (
            f"{source} was made by generator {origin.generator} and this is {generator_version()}, "
            "which may draw different pixels for the same recipe"
        )
        warnings.warn(message, GeneratorMismatchWarning, stacklevel=3)
    if (
        recipe.airport.file
        and Path(recipe.airport.file).is_file()
        and not portable(recipe)[1].items() <= origin.inputs.items()
    ):
        warnings.warn(
            f"airport.file is not the file that {source} was made from",
            GeneratorMismatchWarning,
            stacklevel=3,
        )
    return recipe


def build(
    recipe: RecipeLike | None = None,
    out: str | Path = "runway-synth",
    *,
    splits: Mapping[str, int] | None = None,
    name: str | None = None,
    seed: int | None = None,
    size: Size | None = None,
    overrides: Mapping[str, Any] | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    from_dataset: str | Path | None = None,
    from_config: str | None = None,
    stages: Sequence[Stage] = (),
) -> BuildReport:
    """Write splits into a folder that `load_dataset` opens; calling it again resumes.

    `recipe` is a built-in name (by default "approach"), a YAML file or a mapping. `from_dataset`,
    a folder or a Hub id, supplies the recipe instead. `name` names the config.
    """
    fields = {"splits": splits, "seed": seed, "size": size}
    if from_dataset is None:
        loaded = load_recipe("approach" if recipe is None else recipe, overrides, **fields)
        jobs = jobs_for(loaded, stages)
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
            jobs += jobs_for(loaded, stages)
        check_splits(manifest.origins() | {(name, job.split): job.origin for job in jobs})
    config = check_config_name(loaded.name if name is None else name)
    return run(jobs, Path(out).expanduser(), config, loaded.shard_rows, workers, overwrite)
