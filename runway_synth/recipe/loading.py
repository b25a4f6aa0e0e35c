"""Finds a recipe by name or path, applies overrides, and explains what is wrong with it."""

import copy
import difflib
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError

from runway_synth.core.files import expanded, quick_digest
from runway_synth.core.tables import MISREADINGS, read_text
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.recipe.implied import IMPLICATIONS, suit_own_camera
from runway_synth.recipe.parts import STAGES, VIEWS, class_of, listed_stages
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.usage import refuse_unused
from runway_synth.recipe.values import Section, explain

MAX_RECIPE_BYTES, MAX_RECIPE_NODES, MAX_RECIPE_DEPTH = 1 << 17, 20_000, 8
_BUILT_IN = Path(__file__).with_name("built_in")
RecipeLike = Recipe | Mapping[str, Any] | str | Path


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


class _PlainLoader(yaml.SafeLoader):
    """Builds plain data only, and refuses a key given twice, of which YAML would drop the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 010 as eight and 1:30 as ninety. Whole numbers are decimal here.
_PlainLoader.add_constructor(
    "tag:yaml.org,2002:int",
    lambda _, node: (
        int(node.value) if node.value.lstrip("+-").replace("_", "").isdigit() else node.value
    ),
)


def parse_yaml(text: str, place: str) -> Any:
    try:
        depth = 0
        for count, event in enumerate(yaml.parse(text)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(
                event, yaml.CollectionEndEvent
            )
            if (
                depth > MAX_RECIPE_DEPTH
                or count > MAX_RECIPE_NODES
                or isinstance(event, yaml.AliasEvent)
            ):
                raise yaml.YAMLError(
                    f"a recipe has no aliases, and at most {MAX_RECIPE_NODES:,} values "
                    f"{MAX_RECIPE_DEPTH} deep"
                )
        return yaml.load(text, _PlainLoader)
    except MISREADINGS as error:
        raise RunwaySynthError(f"{place} can't be read: {' '.join(str(error).split())}") from None


def parse_assignments(texts: Iterable[str], option: str) -> dict[str, Any]:
    """KEY=VALUE pairs from the command line, with values in YAML."""
    values = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals and value):
            raise RunwaySynthError(f"{option} takes KEY=VALUE, not '{text}'")
        values[key] = parse_yaml(value, f"{option} {key}")
    return values


def _section_class(key: str) -> Any:
    if entry := (STAGES | VIEWS).get(key):
        return class_of(entry).Settings
    kind = Recipe.model_fields[key].annotation if key in Recipe.model_fields else None
    kind = next(iter(get_args(kind)), kind)  # It may be optional.
    return kind if isinstance(kind, type) and issubclass(kind, Section) else None


def _assign_to_stage(stages: list[Row], key: str, value: Any) -> None:
    """A top-level key changes the stage of that name, or adds it at its usual place."""
    name, dot, rest = key.partition(".")
    names = [next(iter(stage)) for stage in stages]
    if name == "variants" and name not in names and "diffusion" in names:
        given = {rest: value} if dot else value or {}
        framing = stages[names.index("diffusion")]["diffusion"]
        if value is not None or dot:  # Templates are framed anew, and not copied.
            framing["framing"] = (framing.get("framing") or {}) | given
    elif value is None and not dot:
        stages[:] = [stage for stage in stages if name not in stage]
    elif name in names:
        _assign_within(stages[names.index(name)], key, value, _section_class(name))
    else:
        order = list(STAGES).index
        stages.insert(sum(order(other) < order(name) for other in names), {name: {}})
        _assign_to_stage(stages, key, value)


def _assign_within(settings: Row, key: str, value: Any, section: Any) -> None:
    """Sections merge; any other value, a map of weights included, replaces the old one whole."""
    name, dot, rest = key.partition(".")
    if dot:
        settings[name] = settings.get(name) or {}
        if not isinstance(settings[name], dict):
            raise RunwaySynthError(f"'{key}' is no setting, since {name} is {settings[name]!r}")
        inner, _, deeper = rest.partition(".")
        if deeper and section and inner not in section.nested:
            raise RunwaySynthError(
                f"'{key}' is no setting; give a map whole, as in "
                f"conditions.weather={{fog: 1, rain: 2}}"
            )
        settings[name][inner] = (
            (settings[name].get(inner) or {}) | {deeper: value} if deeper else value
        )
    elif section and isinstance(value, Mapping) and isinstance(settings.get(key), dict):
        settings[key] |= value
    else:
        settings[key] = dict(value) if isinstance(value, Mapping) else value


def _assign(settings: Row, changes: Mapping[str, Any]) -> None:
    for key in sorted(changes, key=lambda key: (key != "stages", str(key).startswith("variants"))):
        name, value = str(key).partition(".")[0], changes[key]
        value = str(value) if isinstance(value, Path) else value
        if key == "stages":
            settings[key] = listed_stages(value)
        elif key in ("effects", "world") and isinstance(value, bool):
            settings[key] = {} if value else dict.fromkeys(_section_class(key).model_fields, 0)
        elif name in STAGES:
            _assign_to_stage(settings.setdefault("stages", []), key, value)
        else:
            _assign_within(settings, str(key), value, _section_class(name))


def _change_paths(
    settings: Row, change: Callable[[Path], Path | str], folder: Path = Path()
) -> None:
    stages = (item for stage in settings.get("stages", ()) for item in stage.items())
    for name, given in (*settings.items(), *stages):
        section: Any = isinstance(given, dict) and _section_class(name)
        for key in filter(given.get, (*section.paths, *section.models)) if section else ():
            several = isinstance(given[key], list | tuple)
            texts, values = [], given[key] if several else [given[key]]
            if any(
                isinstance(value, Mapping) for value in values
            ):  # Typed out, in place of a file.
                continue
            for text in map(str, values):
                path = folder / expanded(text)
                texts.append(str(change(path)) if key in section.paths or path.exists() else text)
            given[key] = texts if several else texts[0]


def _read(source: RecipeLike) -> tuple[Row, RecipeLike]:
    """Its settings, and the recipe that it started from."""
    if isinstance(source, Recipe):
        return source.to_dict(), source
    path = None
    if isinstance(source, Mapping):
        given = copy.deepcopy(dict(source))
    else:
        name = str(source).lower()
        path = _BUILT_IN / f"{name}.yaml" if name in built_in_names() else expanded(source)
        if not path.is_file():
            close = difflib.get_close_matches(name, built_in_names(), 1) or built_in_names()
            raise RunwaySynthError(
                f"'{source}' is neither a recipe file nor a built-in recipe ({', '.join(close)})"
            )
        given = parse_yaml(read_text(path, MAX_RECIPE_BYTES), str(path))
        if not isinstance(given, dict):
            raise RunwaySynthError(
                f"{path} holds no settings; a recipe is a map, such as 'seed: 1'"
            )
    base = given.pop("extends", None)
    if base is not None and str(base).lower() not in built_in_names():
        raise RunwaySynthError(f"extends: '{base}' is not one of {', '.join(built_in_names())}")
    settings = _read(base)[0] if base else {}
    _assign(settings, given)
    if path:
        # A path in a file means the same wherever the command runs.
        _change_paths(settings, str, path.parent)
    names = (str(name).lower() for name in (base, source, given.get("name")))
    return settings, next((name for name in names if name in built_in_names()), {})


def revised(
    source: RecipeLike, overrides: Mapping[str, Any] | None = None, **fields: Any
) -> Recipe:
    """As `load_recipe`, for settings that are stored or derived, and so may go unused."""
    settings, start = _read(source)
    _assign(settings, overrides or {})
    if settings.get("camera") is not None:
        suit_own_camera(settings, _read(start)[0] if start else {}, overrides or {})
    if (
        isinstance(airport := settings.get("airport"), dict)
        and airport.get("file")
        and not isinstance(start, Recipe)
    ):
        for name, value in (_read(start)[0].get("airport", {}) if start else {}).items():
            if airport.get(name) == value:  # What a built-in recipe draws gives way to a real file.
                del airport[name]
    settings |= {key: value for key, value in fields.items() if value is not None}
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        raise RunwaySynthError(explain(error)) from None
    except UnicodeEncodeError as error:  # Pydantic can't hold a message that quotes broken text.
        raise RunwaySynthError(ascii(error.object)[1:-1]) from None


def load_recipe(
    source: RecipeLike = "approach", overrides: Mapping[str, Any] | None = None, **fields: Any
) -> Recipe:
    """`overrides` has dotted keys. `fields` are top-level settings; None leaves one as is."""
    recipe, start = revised(source, overrides, **fields), revised(_read(source)[1])
    refuse_unused(recipe, start)
    own_splits = fields.get("splits") is not None or recipe.splits != start.splits
    # A stored recipe keeps the airports that its rows were made with.
    for implication in () if isinstance(source, Recipe) else IMPLICATIONS:
        if implied := implication(recipe, own_splits):
            recipe = revised(recipe, implied)
    return recipe


def portable(recipe: Recipe) -> tuple[dict[str, Any], dict[str, str]]:
    """A recipe without this machine's paths, and the checksums of its files of real places."""
    settings, checksums, flight = recipe.to_dict(), {}, recipe.settings_of("flight")
    files = {"airport.file": recipe.airport.file, "airport.terrain": recipe.airport.terrain}
    for key, file in (files | {"flight.log": flight and flight.log}).items():
        # Unlike pathlib's, these take a name that is too long for one that isn't there.
        is_there = os.path.exists if key == "airport.terrain" else os.path.isfile
        if file and not is_there(file):
            raise RunwaySynthError(f"{key}: {file} is not a file; point it at your copy")
        if file:
            checksums[key] = quick_digest(Path(file))
    _change_paths(settings, lambda path: path.resolve().name)
    return settings, checksums
