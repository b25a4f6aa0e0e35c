"""Writes docs/settings.md and docs/api.md from the code, so that they can't drift from it."""

import inspect
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import PlainValidator
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

import runway_synth
from runway_synth.models.training.kinds import KINDS
from runway_synth.recipe.parts import STAGES, VIEWS, class_of
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Section

DOCS = Path(__file__).parents[1] / "docs"
SETTINGS_LEAD = """# Every setting

Set one with `--set conditions.weather=fog`, or in a [recipe](recipes.md). The guides say what each
does. A *sampled* setting takes a constant, a `[low, high]` range, a list of names or a map of
weights. Where the default is empty, it is unset or drawn to suit the scene. Built-in recipes change
some of these defaults. `make docs` writes this page from the code.
"""
API_LEAD = """# The Python API

Everything here is an attribute of `runway_synth`. `make docs` writes this page from the code.
"""
NO_REAL_LIMIT = 2**62
_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_NAMES |= {tuple: "a list", dict: "a map"}
_BOUNDS = {"ge": "from", "gt": "above", "le": "up to", "lt": "below"}


def _accepted(annotation: Any, constraints: list[Any]) -> str:
    for constraint in constraints:
        if isinstance(constraint, PlainValidator):
            return constraint.func.__doc__ or "see its guide"
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind is Annotated:
        field = FieldInfo.from_annotation(annotation)
        return _accepted(field.annotation, constraints + field.metadata)
    if kind is Literal:
        return ", ".join(f"`{part}`" for part in parts)
    if kind not in _NAMES:
        choices = (_accepted(part, constraints) for part in parts if part is not type(None))
        return ", or ".join(choices) or "see its guide"
    bounds = [
        f"{word} {getattr(constraint, name):,.10g}"
        for name, word in _BOUNDS.items()
        for constraint in constraints
        if getattr(constraint, name, math.inf) < NO_REAL_LIMIT
    ]
    return " ".join([_NAMES[kind], *bounds])


def _section_in(field: FieldInfo) -> type[Section] | None:
    if get_origin(field.annotation) is tuple:
        return None
    kinds = (field.annotation, *get_args(field.annotation))
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, Section)), None)


def _tables(title: str, section: type[Section], prefix: str) -> Iterator[str]:
    inner = {name: _section_in(field) for name, field in section.model_fields.items()}
    lines = [f"## {title}\n", "| Key | Takes | Default |", "| --- | --- | --- |"]
    for name, field in section.model_fields.items():
        if inner[name] or (section is Recipe and name == "views"):
            continue
        if field.is_required():
            shown = "Needed"
        else:
            default = to_jsonable_python(field.get_default(call_default_factory=True))
            shown = "" if default in (None, [], {}) else f"`{json.dumps(default)}`"
        takes = _accepted(field.annotation, field.metadata)
        lines.append(f"| `{prefix}{name}` | {takes} | {shown} |")
    yield "\n".join(lines) + "\n"
    for name, own in inner.items():
        if own:
            yield from _tables(f"`{prefix}{name}`", own, f"{prefix}{name}.")


def settings_page() -> str:
    parts = [SETTINGS_LEAD, *_tables("Top level", Recipe, "")]
    for name, entry in (VIEWS | STAGES).items():
        if (section := class_of(entry).Settings).model_fields:
            parts += _tables(f"`{name}`", section, f"{name}.")
    for kind, section in KINDS.items():
        parts += _tables(f"`train {kind}`", section, "")
    return "\n".join(parts)


def _call(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"


def api_page() -> str:
    parts = [API_LEAD]
    for name in sorted(set(runway_synth.__all__) - {"__version__"}, key=str.lower):
        thing = getattr(runway_synth, name)
        head = _call(name, thing) if inspect.isfunction(thing) else f"class {name}"
        parts.append(f"## `{name}`\n\n```text\n{head}\n\n{inspect.getdoc(thing)}\n```\n")
    return "\n".join(parts)


PAGES = {"settings.md": settings_page, "api.md": api_page}

if __name__ == "__main__":
    for page, text in PAGES.items():
        (DOCS / page).write_text(text())
