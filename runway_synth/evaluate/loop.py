"""`evaluate loop`: trains, steers and trains again, beside as many rows that were not steered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from runway_synth.api.building import build
from runway_synth.core.files import expanded
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.splits import Role
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate.bench import Bench, Result, Training
from runway_synth.evaluate.envelope.axes import axes_of
from runway_synth.evaluate.envelope.command import evaluate_envelope, searchable
from runway_synth.evaluate.leaks import refuse_leaks
from runway_synth.evaluate.loop_report import describe_loop
from runway_synth.evaluate.page import Page
from runway_synth.evaluate.score_report import describe
from runway_synth.evaluate.steering import SPOILT, steered, write_recipe
from runway_synth.formats.collection import ImageSet, lineage, open_dataset, refuse_test_split
from runway_synth.recipe.loading import RecipeLike, load_recipe, revised
from runway_synth.recipe.recipe import MAX_CASES, Recipe

SEEDS_APART = 1000  # So that no round of one run has the seed of another run's.


def _stress_test(recipe: Recipe, rows: int, out: Path, overwrite: bool) -> ImageSet:
    """Ordinary rows, and as many for each axis with that one setting anywhere in its span."""
    recipe, rng = searchable(recipe), RandomStream(recipe.seed, "stress test")
    axes = [None, *axes_of(recipe)]
    turns = (axes[number % len(axes)] for number in range(min(rows, MAX_CASES)))
    cases = [{axis.name: axis.setting(rng.random(), rng)} if axis else {} for axis in turns]
    build(revised(recipe, {"cases": cases}), out, splits={"test": rows}, overwrite=overwrite)
    return open_dataset(out, Role.TEST)


@dataclass(frozen=True)
class _Run:
    """All rounds of one seed."""

    recipe: Recipe
    judge: Bench
    guide: Bench | None  # Without one, the envelope steers.
    envelope_rows: int
    out: Path
    overwrite: bool

    def _made(self, name: str, recipe: Recipe) -> tuple[ImageSet, int]:
        build(recipe, self.out / "data", name=name, overwrite=self.overwrite)
        samples = open_dataset(f"{self.out / 'data'}:{name}/train", Role.TRAIN)
        return samples, len(samples)

    def _trained(self, name: str, sets: Sequence[tuple[ImageSet, int]], start: Path | None) -> Path:
        return self.judge.train([sets], self.out / "models" / name, start)

    def _failures(self, model: Path, recipe: Recipe) -> Row:
        if self.guide:
            return describe(self.guide, self.guide.score(self.guide.predict(model)), Page(""))
        out = self.out / "envelopes" / model.name
        return evaluate_envelope(model, out, recipe=recipe, rows=self.envelope_rows)

    def __call__(self, rounds: int) -> tuple[dict[str, Result], list[Row]]:
        """Each arm's model goes on from its own of the round before."""
        first, history = [self._made("round0", self.recipe)], []
        sets = {"steered": first.copy(), "uniform": first.copy()}
        models = dict.fromkeys(("round0", *sets), self._trained("round0", first, None))
        for number in range(1, rounds + 1):
            recipe = revised(self.recipe, seed=self.recipe.seed + number - 1)
            report = self._failures(models["steered"], recipe)
            entry: Row = {"rows": sum(rows for _, rows in sets["steered"])}
            if self.guide:
                history.append(entry | {"validation": report["metrics"][report["headline"]]})
            else:
                history.append(entry | {"works_inside": report["works_inside"]})
            recipe = steered(report, recipe)
            write_recipe(recipe, self.out / f"round{number}.yaml")
            sets["steered"].append(self._made(f"round{number}", recipe))
            sets["uniform"].append(
                self._made(f"uniform{number}", revised(self.recipe, seed=recipe.seed))
            )
            for arm in sets:
                name = arm if number == rounds else f"{arm}{number}"
                models[arm] = self._trained(name, sets[arm], models[arm])
        return {n: self.judge.score(self.judge.predict(models[n])) for n in models}, history


def evaluate_loop(
    validation: str | Path | None = None,
    test: str | Path | None = None,
    out: str | Path = "reports/loop",
    *,
    recipe: RecipeLike = "approach",
    overrides: Mapping[str, Any] | None = None,
    rounds: int = 2,
    rows: int = 1000,
    seeds: int = 1,
    envelope_rows: int = 400,
    test_rows: int = 900,
    box_margin_px: float = 0,
    overwrite: bool = False,
    **training: Any,
) -> Row:
    """Build and train, then add rows aimed at the model's failures. Test once, beside a control.

    Args:
        validation: The set whose failures steer each round; by default, the model's envelope does.
        test: The set to score on; by default, one that is rendered across the envelope's axes.
        out: The folder to write.
        recipe: A built-in name, a YAML file or a mapping.
        overrides: Settings by dotted key, such as {"conditions.weather": "fog"}.
        rounds: How many times to steer.
        rows: How many rows each round adds.
        seeds: How many times to do it all, with other rows and other first weights.
        envelope_rows: How many frames each envelope tries.
        test_rows: The size of the rendered test set.
        box_margin_px: Added to each side of predicted boxes, for loosely labelled tests.
        overwrite: Replace what is there, if it was made otherwise.
        training: `column`, `crop`, `classes`, `steps`, `seed`, `backbone`, `embedding` or `yolo`.

    Example:
        runway_synth.evaluate_loop(out="reports/loop", rounds=1, seeds=3)
    """
    if not (1 <= rounds < SEEDS_APART and seeds >= 1):
        raise RunwaySynthError(f"rounds must be from 1 to {SEEDS_APART - 1}, and seeds 1 or more")
    out, how = expanded(out), Training(**training)
    base, guide = load_recipe(recipe, overrides, splits={"train": rows}), None
    if not validation:
        searchable(base)
        how = replace(how, classes=how.classes or ["runway"])
        if how.column or "runway" not in map(str.lower, how.classes):
            raise RunwaySynthError(
                "an envelope scores runways; for another task, give --validation"
            )
    tested = (
        open_dataset(test, Role.TEST)
        if test
        else _stress_test(base, test_rows, out / "test", overwrite)
    )
    if validation:
        guide = Bench(open_dataset(validation, Role.VALIDATION), how, box_margin_px)
        refuse_test_split(guide.test.name, guide.test.splits, SPOILT)
        refuse_leaks(lineage(guide.test), tested)
    judge, runs = Bench(tested, how, box_margin_px, overwrite), []
    for number in range(seeds):
        judge.training = replace(how, seed=how.seed + number)
        own = revised(base, seed=base.seed + SEEDS_APART * number)
        folder = out / f"seed{number}" if number else out
        runs.append(_Run(own, judge, guide, envelope_rows, folder, overwrite)(rounds))
    page = Page(f"Steered and uniform data, tested on {tested.name}")
    page.text(
        f"Both models trained on {(rounds + 1) * rows:,} rows, for {how.steps:,} steps a round. "
        "The uniform "
        "rows are those of the unchanged recipe."
        + f" Gains are the mean of {seeds} seeds, and intervals draw seeds too."
        * (seeds > 1)
    )
    results, histories = zip(*runs, strict=True)
    report = describe_loop(judge, results, page) | {"rounds": histories[0], "seeds": seeds}
    page.table("Rounds of the first seed", {f"round {n}": e for n, e in enumerate(histories[0])})
    return page.write(report, out)
