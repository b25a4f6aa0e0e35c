"""Do our rows help beside real ones? Several mixtures, trained alike and scored side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runway_synth.api.building import build
from runway_synth.core.files import expanded
from runway_synth.core.splits import Role
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate.bench import Bench, Training
from runway_synth.evaluate.intervals import estimate
from runway_synth.evaluate.page import Page
from runway_synth.evaluate.score_report import describe, gain_sentence
from runway_synth.evaluate.scorer import Result
from runway_synth.formats.collection import ImageSet, open_dataset
from runway_synth.models.training.crops import MOST_ROWS

CONTROL = "real+augmented"
# The sets that each arm trains on.
ARMS = {
    "real": ("real",),
    "synthetic": ("synthetic",),
    "adapted": ("adapted",),
    CONTROL: ("real", "augmented"),
    "real+synthetic": ("real", "synthetic"),
    "real+adapted": ("real", "adapted"),
    "all": ("real", "augmented", "synthetic", "adapted"),
}
# The arm that differs from each of these only in that its rows are not adapted.
UNADAPTED = {"adapted": "synthetic", "real+adapted": "real+synthetic"}
LEAST_ROWS = len(ARMS["all"]) - 1


@dataclass
class _Experiment:
    bench: Bench
    given: dict[str, ImageSet]  # The synthetic set, and the adapted one if the user made it.
    rows: int
    overwrite: bool

    def __post_init__(self) -> None:
        self._results: dict[tuple[str, ...], Result] = {}

    def _derived(self, recipe: str, source: ImageSet, out: Path, settings: Row) -> ImageSet:
        if len(source.splits) > 1:
            raise RunwaySynthError(f"name one split of {source.name}")
        origin = {"source.path": source.folder, "source.config": source.config}
        splits = dict.fromkeys(source.splits, self.rows)
        build(recipe, out, splits=splits, overrides=origin | settings, overwrite=self.overwrite)
        return open_dataset(out, Role.TRAIN)

    def _sets(self, real: ImageSet, arms: Sequence[str], out: Path) -> dict[str, ImageSet]:
        copies = min(math.ceil(self.rows / len(real)), 1000)
        settings: Row = {"variants.count": copies, "seed": self.bench.training.seed}
        sets = self.given | {"real": real}
        sets["augmented"] = self._derived("variants", real, out / "augmented", settings)
        if "adapted" not in sets and any("adapted" in ARMS[arm] for arm in arms):
            settings = {"adapt.reference": f"{real.folder}:{real.config}/{next(iter(real.splits))}"}
            sets["adapted"] = self._derived(
                "approach", sets["synthetic"], out / "adapted", settings
            )
        return sets

    def run(self, real: ImageSet, arms: Sequence[str], out: Path) -> dict[str, Result]:
        """An arm that has the same rows as one beside another real set is not trained again."""
        sets, results = self._sets(real, arms, out), {}
        for arm in arms:
            added = [sets[part] for part in ARMS[arm] if part != "real"]
            sources = [
                [(real, MOST_ROWS)] * ("real" in ARMS[arm]),
                [(samples, self.rows // len(added)) for samples in added],
            ]
            key = (arm, *(sets[part].fingerprint for part in ARMS[arm]))
            if key not in self._results:
                self._results[key] = self.bench.run([*filter(None, sources)], out / "models" / arm)
            results[arm] = self._results[key]
        return results


def _compare(real: ImageSet, results: dict[str, Result], page: Page) -> Row:
    """Add the arms beside one real set to the page, and return them for the report."""
    headline, beside = results[CONTROL].scores.headline, f"{len(real):,} real rows"
    metrics = {arm: result.metrics for arm, result in results.items()}
    gains = {arm: results[arm].gain_over(results[CONTROL]) for arm in results if arm != CONTROL}
    arms: Row = {
        arm: {"metrics": metrics[arm], "gain_over_control": gains.get(arm)} for arm in results
    }
    page.heading(f"With the {beside} of {real.name}")
    page.intervals(headline, {arm: metrics[arm][headline] for arm in results})
    page.intervals("Gain over the control", {a: gains[a][headline] for a in gains}, shares=False)
    page.table(f"Arms, with {beside}", metrics)
    page.table(f"Gain over the augmented control, with {beside}", gains)
    pairs = [(arm, CONTROL, gain) for arm, gain in gains.items()]
    for arm, other in UNADAPTED.items():
        if arm in results and other in results:
            arms[arm]["gain_over_unadapted"] = gain = results[arm].gain_over(results[other])
            pairs.append((arm, other, gain))
    for arm, other, gain in pairs:
        page.verdict(
            gain_sentence(f"With {beside}, '{arm}'", gain[headline], headline, f"'{other}'")
        )
    if "real" in results and (real_errors := 1 - results["real"].draws[headline]).all():
        for arm, result in results.items():
            arms[arm]["error_ratio_to_real"] = estimate((1 - result.draws[headline]) / real_errors)
    return {"real_rows": len(real), "arms": arms}


def evaluate_experiment(
    real: Sequence[str | Path] | str | Path,
    synthetic: str | Path,
    test: str | Path,
    out: str | Path,
    *,
    adapted: str | Path | None = None,
    arms: Sequence[str] | None = None,
    rows: int = 2000,
    box_margin_px: float = 0,
    overwrite: bool = False,
    **training: Any,
) -> Row:
    """Train on real rows with and without ours, for the same steps, and compare.

    Args:
        real: The real training set, or several to try in turn, such as a few rows and all.
        synthetic: The rendered set.
        test: The set to score on, as DIR, DIR:SPLIT or DIR:CONFIG/SPLIT.
        out: The folder to write.
        adapted: Rendered rows that are adapted already.
        arms: Which mixtures to train; docs/evaluation.md lists them.
        rows: How many rows an arm adds to the real ones.
        box_margin_px: Added to each side of predicted boxes, for loosely labelled tests.
        overwrite: Replace what is there, if it was made otherwise.
        training: `column`, `crop`, `classes`, `steps`, `seed`, `backbone`, `embedding` or `yolo`.

    Example:
        runway_synth.evaluate_experiment("real", "my-set", "real", "reports/arms")
    """
    if unknown := set(arms or ()) - set(ARMS):
        raise RunwaySynthError(f"arm '{min(unknown)}' is not one of {', '.join(ARMS)}")
    if rows < LEAST_ROWS:
        raise RunwaySynthError(f"an arm adds at least {LEAST_ROWS} rows")
    if not (names := [real] if isinstance(real, str | Path) else real):
        raise RunwaySynthError("give at least one real training set")
    out, how = expanded(out), Training(**training)
    bench = Bench(open_dataset(test, Role.TEST), how, box_margin_px, overwrite)
    reals = [open_dataset(name, Role.TRAIN) for name in names]
    given = {"synthetic": open_dataset(synthetic, Role.TRAIN)}
    given |= {"adapted": open_dataset(adapted, Role.TRAIN)} if adapted else {}
    bench.admit([*reals, *given.values()])
    experiment = _Experiment(bench, given, min(rows, *map(len, given.values())), overwrite)
    chosen = [arm for arm in ARMS if arm in (CONTROL, *(arms or ARMS))]
    page = Page(f"Arms tested on {bench.test.name}")
    page.text(
        f"Each arm trained for {how.steps:,} steps. Those that add to the real rows add "
        f"{experiment.rows:,}."
    )
    comparisons = []
    for number, samples in enumerate(reals, 1):
        results = experiment.run(samples, chosen, out / f"real-{number}" if number > 1 else out)
        comparisons.append({"real": samples.name} | _compare(samples, results, page))
    best = max(results, key=lambda arm: results[arm].draws[results[arm].scores.headline][0])
    page.verdict(f"With {len(reals[-1]):,} real rows, the best arm is '{best}'.")
    page.heading(f"The best arm: {best}")
    report = {"best": best, "steps": how.steps, "added_rows": experiment.rows} | comparisons[-1]
    report["comparisons"] = comparisons
    return page.write(describe(bench, results[best], page) | report, out)
