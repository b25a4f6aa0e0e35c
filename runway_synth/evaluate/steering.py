"""From a model's failures to a recipe that makes more of them, and round again."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from runway_synth.api.building import build
from runway_synth.core.files import write_file
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.splits import Role
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate.bench import Bench, Training, open_dataset
from runway_synth.evaluate.intervals import band_of
from runway_synth.evaluate.leaks import lineage, refuse_leaks
from runway_synth.evaluate.page import Page
from runway_synth.formats.collection import ImageSet, refuse_test_split
from runway_synth.recipe.loading import RecipeLike, load_recipe, revised
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import as_weights
from runway_synth.scenes.views.approach import usual_distance_m

STEERED = ("weather", "lighting", "background")
# A score from few rows is drawn toward the overall one, as if this many rows had shown that.
PRIOR_ROWS = 10
_SPOILT = "steering by it would spoil the test, so it takes validation data only"
MOST_BOOST = 4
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
            weights.get(distance_m, 0) + boosts.get(str(band_of(column, measure)), 1), 3
        )
    return weights


def steered(report: Row, recipe: Recipe) -> Recipe:
    """The recipe with each condition's and range's share multiplied by its relative error."""
    refuse_test_split("what that report scored", report["test"]["splits"], _SPOILT)
    changes: Row = {"seed": recipe.seed + 1}
    for column in STEERED:
        boosts, weights = _boosts(report, column), as_weights(getattr(recipe.conditions, column))
        if boosts:
            changes[f"conditions.{column}"] = {
                value: float(f"{weight * boosts.get(value, 1):.3g}")
                for value, weight in weights.items()
            }
    if distances := _distance_weights(report, recipe):
        changes["pose.distance_m"] = distances
    if len(changes) == 1:
        raise RunwaySynthError(
            "the validation rows differ in no known condition or range, so there is nothing to "
            "steer by"
        )
    return revised(recipe, changes | {"quotas": []})


def _write_recipe(recipe: Recipe, path: Path) -> None:
    settings = recipe.to_dict(defaults=False)
    write_file(path, yaml.safe_dump(settings, sort_keys=False).encode())


def steer(
    report: str | Path,
    out: str | Path,
    recipe: RecipeLike = "approach",
    overrides: Mapping[str, Any] | None = None,
) -> None:
    """Write a recipe weighted toward a model's failures.

    Args:
        report: The folder or report.json of `evaluate transfer`, on validation data.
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
        _write_recipe(steered(json.loads(path.read_bytes()), base), Path(out))
    except (KeyError, TypeError, json.JSONDecodeError):
        raise RunwaySynthError(f"{path} is not a report of `evaluate transfer`") from None


def evaluate_loop(
    validation: str | Path,
    test: str | Path,
    out: str | Path,
    *,
    recipe: RecipeLike = "approach",
    overrides: Mapping[str, Any] | None = None,
    rounds: int = 2,
    rows: int = 1000,
    box_margin_px: float = 0,
    overwrite: bool = False,
    **training: Any,
) -> Row:
    """Build and train, then add steered rows in each round. Test once, beside a control.

    Args:
        validation: The set whose failures steer each round.
        test: The set to score on, as DIR, DIR:SPLIT or DIR:CONFIG/SPLIT.
        out: The folder to write.
        recipe: A built-in name, a YAML file or a mapping.
        overrides: Settings by dotted key, such as {"conditions.weather": "fog"}.
        rounds: How many times to steer.
        rows: How many rows each round adds.
        box_margin_px: Added to each side of predicted boxes, for loosely labelled tests.
        overwrite: Replace what is there, if it was made otherwise.
        training: `column`, `crop`, `classes`, `steps`, `seed`, `backbone` or `yolo`.

    Example:
        runway_synth.evaluate_loop("real:validation", "real:test", "reports/loop")
    """
    if rounds < 1:
        raise RunwaySynthError("rounds must be 1 or more")
    out, how = Path(out).expanduser(), Training(**training)
    base = load_recipe(recipe, overrides, splits={"train": rows})
    guide, judge = (
        Bench(open_dataset(name, role), how, box_margin_px, overwrite)
        for name, role in ((validation, Role.VALIDATION), (test, Role.TEST))
    )
    refuse_test_split(guide.test.name, guide.test.splits, _SPOILT)
    refuse_leaks(lineage(guide.test), judge.test)

    def made(name: str, settings: Recipe) -> tuple[ImageSet, int]:
        build(settings, out / "data", name=name, overwrite=overwrite)
        return open_dataset(f"{out / 'data'}:{name}/train", Role.TRAIN), rows

    aimed = [made("round0", base)]
    uniform, history = aimed.copy(), []
    for number in range(1, rounds + 1):
        result = guide.run([aimed], out / "models" / f"round{number - 1}")
        report = guide.describe(result, Page(""))
        history.append({"rows": number * rows, "validation": report["metrics"][report["headline"]]})
        next_recipe = steered(report, load_recipe(base, seed=base.seed + number - 1))
        _write_recipe(next_recipe, out / f"round{number}.yaml")
        aimed.append(made(f"round{number}", next_recipe))
        uniform.append(made(f"uniform{number}", load_recipe(base, seed=next_recipe.seed)))
    results = {
        name: judge.run([sets], out / "models" / name)
        for name, sets in (("steered", aimed), ("uniform", uniform))
    }
    gain, page = (
        results["steered"].gain_over(results["uniform"]),
        Page(f"Steered and uniform data, tested on {judge.test.name}"),
    )
    page.text(f"Both models trained on {(rounds + 1) * rows:,} rows for {how.steps:,} steps.")
    page.table({name: result.metrics for name, result in results.items()} | {"gain": gain})
    page.table({f"round {number}": entry for number, entry in enumerate(history)})
    report = judge.describe(results["steered"], page)
    report |= {"uniform": results["uniform"].metrics, "gain_over_uniform": gain, "rounds": history}
    page.write(report, out)
    return report
