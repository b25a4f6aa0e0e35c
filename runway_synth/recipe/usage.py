"""Refuses settings that nothing in a recipe would use."""

from collections.abc import Iterable

from runway_synth.errors import RunwaySynthError
from runway_synth.recipe.recipe import PoseSettings, Recipe, dotted_key
from runway_synth.recipe.values import Section, dotted

_ALWAYS = (
    "name",
    "seed",
    "splits",
    "shard_rows",
    "stages",
    "output.image_format",
    "output.jpeg_quality",
)
_RENDERED = (
    "size",
    "output",
    "camera",
    "airport",
    "conditions",
    "world",
    "effects",
    "quotas",
    "sweep",
    "cases",
)


def _under(key: str, names: Iterable[str]) -> bool:
    return any(key == name or key.startswith(f"{name}.") for name in names)


def _why_unused(recipe: Recipe, key: str) -> str | None:
    sections = dict(recipe) | {part.name: part.settings for part in (*recipe.views, *recipe.stages)}
    name, _, setting = key.partition(".")
    if isinstance(sections.get(name), Section) and setting in sections[name].idle():
        return f"the other {name} settings leave it without effect"
    users = [(*_ALWAYS, *(n for part in recipe.stages for n in (part.name, *part.kind.uses)))]
    if recipe.source.path:
        users.append(("source",))
    elif not _under(key, recipe.view.kind.ignores):
        users.append((*_RENDERED, recipe.view.name, *recipe.view.kind.uses))
    if any(_under(key.replace("'", ""), names) for names in users):
        return None
    source = "reads source.path" if recipe.source.path else f"renders the {recipe.view.name} view"
    stages = ", ".join(part.name for part in recipe.stages)
    return (
        f"this recipe {source}, and has {f'only these stages: {stages}' if stages else 'no stage'}"
    )


def refuse_unused(recipe: Recipe, start: Recipe) -> None:
    """What `start`, the built-in or stored recipe, sets is no concern of the user's."""
    inherited = dotted(start.to_dict(defaults=False))
    swept = {f"pose.{name}": "swept" for name in recipe.swept & PoseSettings.model_fields.keys()}
    for stage in (stage for stage in recipe.stages if swept and "sweep" in stage.kind.uses):
        raise RunwaySynthError(
            f"{stage.name} keeps a picture's pose, so {min(swept)} can't be swept"
        )
    for stage in (stage for stage in recipe.stages if recipe.cases and "sweep" in stage.kind.uses):
        raise RunwaySynthError(f"{stage.name} sets its own conditions, so it takes no cases")
    swept |= {dotted_key(name): "varied" for name in recipe.varied - recipe.swept}
    for key, value in (dotted(recipe.to_dict(defaults=False)) | swept).items():
        if value == 0 and _under(key, ("effects", "world")) and not recipe.source.path:
            continue  # What a view never draws is off already.
        if inherited.get(key, ...) != value and (reason := _why_unused(recipe, key)):
            raise RunwaySynthError(f"{key} is set, but nothing would use it: {reason}")
