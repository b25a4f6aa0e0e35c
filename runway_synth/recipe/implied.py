"""Settings that follow from others. They are filled in once, and stored with the rest."""

import warnings
from collections.abc import Mapping
from typing import Any

from runway_synth.core.splits import role_of
from runway_synth.core.types import Row
from runway_synth.recipe.airport import USUAL_SHARES
from runway_synth.recipe.camera import CameraSettings
from runway_synth.recipe.conditions import PRECISION_AIRPORT
from runway_synth.recipe.recipe import Recipe

_OF_A_COCKPIT = ("cockpit", "wipers", "propeller", "drops", "rivulets", "dirt", "reflections")
_FLAWS = (
    *(
        "undercarriage",
        "captions",
        "flight_deck",
        "distortion",
        "fisheye",
        "exposure_error",
        "colour_cast",
        "vignette",
    ),
    *("blur", "sharpening", "compression"),
)
FEW_AIRPORTS = 10


def suit_own_camera(settings: Row, inherited: Row, overrides: Mapping[str, Any]) -> None:
    """The user's camera is clean and outside, unless the user, and not a recipe, says otherwise."""
    camera, effects = settings["camera"], settings.get("effects") or {}
    if not (isinstance(camera, Mapping) and isinstance(effects, Mapping)):
        return
    if camera.keys() >= CameraSettings.model_fields.keys():  # A stored recipe, which says all.
        return
    asked = {
        name: share
        for name, share in effects.items()
        if share != inherited.get("effects", {}).get(name) or f"effects.{name}" in overrides
    }
    clean = (*_FLAWS, *(() if asked.get("cockpit") else _OF_A_COCKPIT))
    settings["effects"] = {**effects, **dict.fromkeys(clean, 0), **asked}
    if (
        camera.get("calibration")
        and settings.get("size") == inherited.get("size")
        and "size" not in overrides
    ):
        settings.pop("size", None)
    if camera.get("bits") == 16 and isinstance(output := settings.setdefault("output", {}), dict):
        output.setdefault("image_format", "png")


def for_minima(recipe: Recipe, own_splits: bool) -> Row:
    if (
        recipe.source.path
        or recipe.airport.file
        or not (recipe.conditions.minima or "minima" in recipe.varied)
    ):
        return {}
    left_open = (name for name in PRECISION_AIRPORT if getattr(recipe.airport, name) is None)
    return {f"airport.{name}": PRECISION_AIRPORT[name] for name in left_open}


def for_view(recipe: Recipe, own_splits: bool) -> Row:
    implied: Row = {} if recipe.source.path else recipe.view.kind.implied(recipe)
    return {key: value for key, value in implied.items() if key != "splits" or not own_splits}


def for_few_airports(recipe: Recipe, own_splits: bool) -> Row:
    """They are dealt among the recipe's own splits, with none kept back for others."""
    airport, splits = recipe.airport, recipe.splits
    count = len(set(airport.idents))
    if (
        not 0 < count < FEW_AIRPORTS
        or airport.in_every_split
        or airport.split_shares != USUAL_SHARES
    ):
        return {}
    if count < len(splits) and not own_splits:
        kept = [name for name in ("train", "test", "validation") if name in splits][:count]
        splits = {name: splits[name] for name in kept}
        warnings.warn(
            f"splits never share an airport, so there is only {' and '.join(kept)}; name more "
            "airports, or set airport.in_every_split",
            stacklevel=2,
        )
    shares = {name: USUAL_SHARES.get(role_of(name), USUAL_SHARES["other"]) for name in splits}
    return {"splits": splits, "airport.split_shares": shares}


IMPLICATIONS = (for_minima, for_view, for_few_airports)
