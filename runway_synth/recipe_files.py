"""Finds a recipe by name or path, applies overrides, and explains what is wrong with it."""

import copy
import difflib
import hashlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from runway_synth.errors import RunwaySynthError
from runway_synth.recipe import Recipe
from runway_synth.tables import read_bytes, read_text

MAX_RECIPE_BYTES, MAX_RECIPE_NODES, MAX_RECIPE_DEPTH = 1 << 17, 20_000, 8
_BUILT_IN = Path(__file__).with_name("recipes")
PATH_SETTINGS = (
    *("airport.file", "source.path", "adapt.reference", "model.path", "filter.detector"),
    *("debris.cutouts", "line_labeller.classifier", "line_labeller.finder"),
)
# Each of these is a path if there is such a file, and otherwise a Hub id.
MODEL_SETTINGS = tuple(
    f"diffusion.{name}"
    for name in ("model", "controlnet", "lora", "few_step_lora", "textual_inversion")
)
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
    except (yaml.YAMLError, ValueError) as error:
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


def _is_section(key: str) -> bool:
    field = Recipe.model_fields.get(key)
    kinds = (field.annotation, *get_args(field.annotation)) if field else ()
    return any(isinstance(kind, type) and issubclass(kind, BaseModel) for kind in kinds)


def _assign(settings: dict[str, Any], key: str, value: Any) -> None:
    """Sections merge; any other value, a map of weights included, replaces the old one whole."""
    section, dot, rest = key.partition(".")
    if dot:
        if settings.get(section) is None or settings[section] == []:
            settings[section] = {}
        if section == "diffusion" and rest.startswith("phrases."):  # Their keys hold a dot.
            settings[section].setdefault("phrases", {})[rest.removeprefix("phrases.")] = value
            return
        if not isinstance(settings[section], dict) or rest.count(".") > (section == "airport"):
            raise RunwaySynthError(
                f"'{key}' is no setting; give a map whole, as in "
                f"conditions.weather={{fog: 1, rain: 2}}"
            )
        _assign(settings[section], rest, value)
    elif _is_section(key) and isinstance(value, Mapping) and isinstance(settings.get(key), dict):
        settings[key] |= value
    else:
        settings[key] = dict(value) if isinstance(value, Mapping) else value


def _change_paths(settings: dict[str, Any], change: Callable[[str, str], str]) -> None:
    for name in PATH_SETTINGS + MODEL_SETTINGS:
        section, key = name.split(".")
        if isinstance(settings.get(section), dict) and (given := settings[section].get(key)):
            settings[section][key] = (
                [change(name, str(item)) for item in given]
                if isinstance(given, list | tuple)
                else change(name, str(given))
            )


def _beside(folder: Path, setting: str, text: str) -> str:
    path = folder / Path(text).expanduser()
    return str(path) if setting in PATH_SETTINGS or path.exists() else text


def _nameless(setting: str, text: str) -> str:
    path = Path(text).expanduser()
    return path.resolve().name if setting in PATH_SETTINGS or path.exists() else text


def _read(source: RecipeLike) -> dict[str, Any]:
    if isinstance(source, Recipe):
        return source.to_dict()
    path = None
    if isinstance(source, Mapping):
        given = copy.deepcopy(dict(source))
    else:
        name = str(source).lower()
        path = _BUILT_IN / f"{name}.yaml" if name in built_in_names() else Path(source).expanduser()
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
    settings = _read(base) if base else {}
    for key, value in given.items():
        _assign(settings, str(key), value)
    if path:
        # A path in a file means the same wherever the command runs.
        _change_paths(settings, partial(_beside, path.parent))
    return settings


def explain(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(str(part) for part in first["loc"] if part != "[key]")
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, ValidationError):
        return explain(cause)
    text = str(cause) if cause else f"{first['msg']}, not {str(first['input'])[:80]!r}"
    return f"{place}: {text}" if place else text


def load_recipe(
    source: RecipeLike = "approach", overrides: Mapping[str, Any] | None = None, **fields: Any
) -> Recipe:
    """`overrides` has dotted keys. `fields` are top-level settings; None leaves one as is."""
    settings = _read(source)
    for key, value in (overrides or {}).items():
        _assign(settings, key, str(value) if isinstance(value, Path) else value)
    settings |= {key: value for key, value in fields.items() if value is not None}
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        raise RunwaySynthError(explain(error)) from None


def portable(recipe: Recipe) -> tuple[dict[str, Any], dict[str, str]]:
    """A recipe without this machine's paths, and the checksum of its airport file."""
    settings, checksums = recipe.to_dict(), {}
    if recipe.airport.file:
        path = Path(recipe.airport.file)
        if not path.is_file():
            raise RunwaySynthError(f"airport.file: {path} is not a file; point it at your copy")
        checksums["airport.file"] = hashlib.sha256(read_bytes(path)).hexdigest()
    _change_paths(settings, _nameless)
    return settings, checksums
