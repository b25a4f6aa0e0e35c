"""The kinds of value that recipes hold: constants, ranges and maps of weights."""

import difflib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from runway_synth.core.types import Row

Number = float | tuple[float, float] | dict[float, float]
Choice = str | dict[str, float]
# How often something happens; true and false stand for always and never.
Share = Annotated[
    float,
    BeforeValidator(lambda value: float(value) if isinstance(value, bool) else value),
    Field(ge=0, le=1),
]


def unknown_key(key: Any, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(str(key).lower(), known, 1)
    hint = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(known)}"
    return f"unknown key '{key}'; {hint}"


class Section(BaseModel):
    """A group of a recipe's settings: a frozen pydantic model that refuses unknown keys.

    Example:
        class Settings(Section):
            gain: float = 0.5
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    paths: ClassVar[tuple[str, ...]] = ()  # The settings that name files.
    models: ClassVar[tuple[str, ...]] = ()  # Those that name a file if there is one, else a Hub id.
    nested: ClassVar[tuple[str, ...]] = ()  # Maps whose entries can be set one by one.

    @classmethod
    def known_keys(cls) -> list[str]:
        return list(cls.model_fields)

    def idle(self) -> tuple[str, ...]:
        """The settings that the others leave without effect."""
        return ()

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return {} if given is None else given
        for key in given:
            if key not in cls.model_fields:
                raise ValueError(unknown_key(key, cls.known_keys()))
        return given


def _finite(value: Any) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{value!r} is not a number")
    return number


def _weights(given: Mapping[Any, Any], read_key: Callable[[Any], Any]) -> dict[Any, float]:
    weights = {read_key(key): _finite(weight) for key, weight in given.items()}
    if len(weights) < len(given):
        raise ValueError("a value is listed twice")
    if min(weights.values(), default=0) < 0 or not 0 < sum(weights.values()) < math.inf:
        raise ValueError("weights must be zero or more, and not all zero")
    # Sorted, so that the order in which they were typed changes no row.
    return {key: weights[key] for key in sorted(weights) if weights[key] > 0}


def within(low: float, high: float, whole: bool = False) -> PlainValidator:
    """Accept a number, a [low, high] range or a map of weights, all within these limits."""

    def one(value: Any) -> float:
        number = _finite(value)
        if not low <= number <= high or (whole and number % 1):
            kind = "a whole number" if whole else "a number"
            raise ValueError(f"{number:g} is not {kind} from {low:g} to {high:g}")
        return number

    def validate(given: Any) -> Number | None:
        if isinstance(given, Mapping):
            return _weights(given, one)
        if not isinstance(given, list | tuple):
            return None if given is None else one(given)
        if len(given) != 2 or one(given[0]) > one(given[1]):
            raise ValueError(f"a range is [low, high], not {list(given)}")
        if whole:
            return {float(n): 1.0 for n in range(int(one(given[0])), int(one(given[1])) + 1)}
        return one(given[0]), one(given[1])

    validate.__doc__ = f"sampled, from {low:,.10g} to {high:,.10g}"  # For docs/settings.md.
    return PlainValidator(validate)


def among(
    names: Sequence[str], optional: bool = False, spellings: Mapping[str, str] | None = None
) -> PlainValidator:
    """Accept one of these names, a list of them (equally likely) or a map of weights."""

    def one(value: Any) -> str:
        name = (spellings or {name.lower(): name for name in names}).get(str(value).strip().lower())
        if value is None or name is None:
            raise ValueError(f"{value!r} is not one of {', '.join(names)}")
        return name

    def validate(given: Any) -> Choice | None:
        if isinstance(given, list | tuple):
            given = dict.fromkeys(map(one, given), 1)
        if isinstance(given, Mapping):
            return _weights(given, one)
        return None if given is None and optional else one(given)

    validate.__doc__ = f"sampled: {', '.join(names)}"
    return PlainValidator(validate)


def as_weights(choice: Choice) -> dict[str, float]:
    return {choice: 1.0} if isinstance(choice, str) else choice


def restricted(setting: Number, low: float, high: float) -> Number | None:
    """The part of a setting that lies in [low, high), or None if no part does."""
    if isinstance(setting, dict):
        return {value: share for value, share in setting.items() if low <= value < high} or None
    start, end = setting if isinstance(setting, tuple) else (setting, setting)
    if start == end:
        return start if low <= start < high else None
    return (max(start, low), min(end, high)) if start < high and end > low else None


# What a setting must be, for each kind of fault that pydantic names by how it starts.
_WANTED = {
    "greater_than_equal": "must be {ge} or more",
    "greater_than": "must be more than {gt}",
    "less_than_equal": "must be {le} or less",
    "less_than": "must be less than {lt}",
    "multiple_of": "must be a multiple of {multiple_of}",
    "literal_error": "must be {expected}",
    "too_short": "must hold {min_length} or more",
    "too_long": "must hold at most {max_length}",
    "string_too_long": "must be at most {max_length} characters long",
    "string_pattern": "holds a character that it may not, or has the wrong length",
    "string": "must be text",
    "int": "must be a whole number",
    "float": "must be a number",
    "finite": "must be a number",
    "bool": "must be true or false",
    "tuple": "must be a list, such as [a, b]",
    "list": "must be a list, such as [a, b]",
    "dict": "must be a map, such as {{key: value}}",
    "model": "must be a map of settings, such as {{key: value}}",
}


def _in_plain_words(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "missing":
        return "is missing"
    wanted = next(
        (_WANTED[kind] for kind in _WANTED if fault["type"].startswith(kind)), "can't be read"
    )
    limits = {
        k: f"{v:,.15g}" if isinstance(v, int | float) else v
        for k, v in fault.get("ctx", {}).items()
    }
    return f"{wanted.format(**limits)}, not {str(fault['input'])[:80]!r}"


def explain(error: ValidationError, *within: str) -> str:
    first = error.errors()[0]
    place = ".".join(str(part) for part in (*within, *first["loc"]) if part != "[key]")
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, ValidationError):
        return explain(cause, *within)
    text = str(cause) if cause else _in_plain_words(first)
    return f"{place}: {text}" if place else text


def dotted(settings: Row) -> Row:
    """A recipe's settings by dotted key.

    Those of a stage come under its name, with a ' each time.
    """
    sections = {key: value for key, value in settings.items() if key != "stages"}
    for name, given in (item for stage in settings.get("stages", ()) for item in stage.items()):
        while sections.get(name) is not None:
            name += "'"
        sections[name] = given
    flat: Row = {"stages": [name for stage in settings.get("stages", ()) for name in stage]}
    for name, given in sections.items():
        is_section = isinstance(given, dict) and given
        flat |= {f"{name}.{key}": given[key] for key in given} if is_section else {name: given}
    return flat
