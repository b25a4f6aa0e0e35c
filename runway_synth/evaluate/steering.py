"""From a model's failures, in an envelope or on a validation set, to a recipe for more of them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from runway_synth.core.files import write_file
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate.envelope.axes import Axis, Choices, axes_of
from runway_synth.evaluate.slices import slice_holding
from runway_synth.formats.collection import refuse_test_split
from runway_synth.recipe.loading import RecipeLike, load_recipe, revised
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import as_weights
from runway_synth.scenes.views.approach import usual_distance_m

STEERED = ("weather", "lighting", "background")
# A score from few rows is drawn toward the overall one, as if this many rows had shown that.
PRIOR_ROWS = 10
SPOILT = "steering by it would spoil the test, so it takes validation data only"
MOST_BOOST = 4
CASES = 500
DISTANCES = 48
# Over the default poses at 1280 px, a runway's box is about this, divided by the distance.
PIXEL_METRES = 62_000


def _boosts(report: Row, column: str) -> dict[str, float]:
    """For each value, its error as a multiple of the overall error."""
    headline, boosts = report["headline"], {}
    overall = max(1 - report["metrics"][headline]["value"], 0.01)
    for value, part in report["breakdown"].get(column, {}).items():
        if part[headline]:
            error = (part["rows"] * (1 - part[headline]["value"]) + PRIOR_ROWS * overall) / (
                part["rows"] + PRIOR_ROWS
            )
            boosts[value] = min(max(error / overall, 1 / MOST_BOOST), MOST_BOOST)
    return boosts


def _distance_weights(report: Row, recipe: Recipe) -> dict[float, float] | None:
    """Photos seldom come with a range, and then the runway's size stands in for it."""
    column = "distance_m" if "distance_m" in report["breakdown"] else "runway_px"
    boosts = _boosts(report, column)
    if not boosts or recipe.views:
        return None
    pose, streams = recipe.pose, (RandomStream("usual", n) for n in range(1000))
    usual_m = [rng.setting(pose.distance_m, usual_distance_m(pose.preset, rng)) for rng in streams]
    weights: dict[float, float] = {}
    for distance_m in (
        np.quantile(usual_m, (np.arange(DISTANCES) + 0.5) / DISTANCES).round().tolist()
    ):
        measure = (
            distance_m
            if column == "distance_m"
            else PIXEL_METRES * recipe.size[0] / 1280 / max(distance_m, 1)
        )
        weights[distance_m] = round(
            weights.get(distance_m, 0) + boosts.get(str(slice_holding(boosts, measure)), 1), 3
        )
    return weights


def _beyond(axis: Axis, limit: Row) -> dict[tuple[float, float], float]:
    """The stretches of an axis where the model fails, each with how much of the axis it loses."""
    if isinstance(axis, Choices):
        step, rates = 1 / len(axis.values), limit["relative_rate"]
        return {
            (n * step, (n + 1) * step): step * (1 - rates[str(value)]["value"])
            for n, value in enumerate(axis.values)
            if value in limit["fails"]
        }
    ends = (("from", 0.0), ("to", 1.0))
    stretches = [(end, axis.place(limit[word]["value"])) for word, end in ends if limit[word]]
    return {(start, stop): abs(stop - start) for start, stop in stretches}


def _past_limits(report: Row, recipe: Recipe) -> Row:
    """Cases that each lie beyond one of an envelope's limits. The recipe draws all the rest.

    Rows teach nothing where no model could work, so each limit counts by how often one could.
    """
    limits, rng, weights = report["limits"], RandomStream(recipe.seed, "steering"), {}
    for axis in (axis for axis in axes_of(recipe) if axis.name in limits):
        for stretch, lost in _beyond(axis, limits[axis.name]).items():
            feasible = [bool(t["feasible"]) for t in report["trials"] if axis.name in t["beyond"]]
            weights[axis, stretch] = lost * ((sum(feasible) + 1) / (len(feasible) + 2)) ** 2
    if not weights:
        raise RunwaySynthError(
            "the envelope has no limit that this recipe can pass, so there is nothing to steer by"
        )
    picks = (rng.weighted(weights) for _ in range(CASES))
    cases = [{axis.name: axis.setting(rng.between(*stretch), rng)} for axis, stretch in picks]
    return {"cases": cases, "sweep": []}


def _toward_slices(report: Row, recipe: Recipe) -> Row:
    """Each condition's and range's share, multiplied by its relative error."""
    refuse_test_split("what that report scored", report["test"]["splits"], SPOILT)
    changes: Row = {}
    for column in STEERED:
        boosts, weights = _boosts(report, column), as_weights(getattr(recipe.conditions, column))
        if boosts:
            changes[f"conditions.{column}"] = {
                value: float(f"{weight * boosts.get(value, 1):.3g}")
                for value, weight in weights.items()
            }
    if distances := _distance_weights(report, recipe):
        changes["pose.distance_m"] = distances
    if not changes:
        raise RunwaySynthError(
            "the validation rows differ in no known condition or range, so there is nothing to "
            "steer by"
        )
    return changes


def steered(report: Row, recipe: Recipe) -> Recipe:
    changes = (_past_limits if "limits" in report else _toward_slices)(report, recipe)
    return revised(recipe, changes | {"seed": recipe.seed + 1, "quotas": []})


def write_recipe(recipe: Recipe, path: Path) -> None:
    settings = recipe.to_dict(defaults=False)
    write_file(
        path, yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, width=200).encode()
    )


def steer(
    report: str | Path,
    out: str | Path,
    recipe: RecipeLike = "approach",
    overrides: Mapping[str, Any] | None = None,
) -> None:
    """Write a recipe weighted toward a model's failures.

    Args:
        report: The folder or report.json of `evaluate envelope`, or of `evaluate transfer` on
            validation data.
        out: The new YAML file.
        recipe: A built-in name, a YAML file or a mapping.
        overrides: Settings by dotted key, such as {"conditions.weather": "fog"}.

    Example:
        runway_synth.steer("reports/validation", "next.yaml")
    """
    path = Path(report, "report.json") if Path(report).is_dir() else Path(report)
    base = load_recipe(recipe, overrides)
    if Path(out).exists():
        raise RunwaySynthError(f"{out} exists; name a new file")
    try:
        write_recipe(steered(json.loads(path.read_bytes()), base), Path(out))
    except (KeyError, TypeError, json.JSONDecodeError):
        raise RunwaySynthError(
            f"{path} is not a report of `evaluate envelope` or `transfer`"
        ) from None
