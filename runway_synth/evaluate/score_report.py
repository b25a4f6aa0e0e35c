"""One model's scores, for people: a verdict, plots by condition, and its worst cases."""

from typing import Any

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.evaluate.intervals import worst_slices
from runway_synth.evaluate.leaks import caveats_of
from runway_synth.evaluate.page import Page, cell_text, figure_text, percent_text
from runway_synth.evaluate.scorer import Result, Scorer
from runway_synth.evaluate.slices import slices_of
from runway_synth.evaluate.worst_cases import LEGEND, WORST_CASES, caption, compared
from runway_synth.labels.drawing import annotated
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import CONFIDENT
from runway_synth.models.training.crops import labels_of

PLOTTED_CONDITIONS = 9
INTERVALS = " Intervals, in brackets and as bars, cover 95% of draws of whole groups."
HEADLINES = {"ap50": "average precision (AP50)", "accuracy": "accuracy"}


def _pictured(scorer: Scorer, sample: Sample, answer: Any) -> tuple[Array, str]:
    if column := scorer.column:
        fault = f"{sample.columns[column]}, taken for {answer[0]} ({answer[1]:.2f})"
        return annotated(sample, 560, ()), caption(sample, fault)
    truth = [(label.bbox, sample.corners_of(label)) for label in labels_of(sample, scorer.classes)]
    found = [(d.bbox, d.corners) for d in answer if d.confidence >= CONFIDENT]
    fault = f"{len(truth)} labelled, {len(found)} found"
    return compared(sample, truth, found), caption(sample, fault)


def _verdict(metrics: Row, headline: str, worst: list[tuple[str, str, Row]]) -> list[str]:
    sentences = []
    if (share := metrics.get("misordered_share")) and share["value"] >= 0.05:
        sentences.append(
            f"Its corners are in the wrong order on {percent_text(share)} of the runways that it "
            "finds, which ruins any pose. The order is near-left, near-right, far-right, far-left."
        )
    sentences.append(f"Its {HEADLINES[headline]} is {cell_text(metrics[headline])}, out of 1.")
    if corners := metrics.get("corner_error_px"):
        sentences.append(f"Its corners are {cell_text(corners)} px off on average.")
    weak = [
        f"{name} {value} ({figure_text(part[headline]['value'])})"
        for name, value, part in worst[:3]
        if part[headline]["value"] < metrics[headline]["value"] - 0.02
    ]
    return sentences + [f"It does worst with {'; '.join(weak)}."] * bool(weak)


def describe(scorer: Scorer, result: Result, page: Page) -> Row:
    """Add the scores to the page, and return them for the report."""
    headline, samples, metrics = result.scores.headline, scorer.samples, result.metrics
    breakdown = scorer.bootstrap.breakdown(result.scores, slices_of(samples))
    weakest = worst_slices(breakdown, lambda p: p[headline] and -p[headline]["value"], len(samples))
    page.verdict(*_verdict(metrics, headline, weakest))
    page.text(
        f"Tested on {len(samples):,} rows of {scorer.test.name} in "
        f"{scorer.bootstrap.group_count:,} groups.{INTERVALS * bool(scorer.bootstrap.draw_count)}"
    )
    if weakest:
        page.heading("The conditions that matter most")
    for name, *_ in weakest[:PLOTTED_CONDITIONS]:
        parts = {value: part[headline] for value, part in breakdown[name].items()}
        page.intervals(f"{headline} by {name}", parts)
    page.table("Scores", {name: {"score": found} for name, found in metrics.items()})
    for name, parts in breakdown.items():
        page.table(f"By {name}", parts, folded=True)
    errors = result.scores.errors
    worst = [int(n) for n in np.argsort(-errors, kind="stable")[:WORST_CASES] if errors[n] > 1e-6]
    if worst:
        page.heading("Worst cases")
        page.text("" if scorer.column else LEGEND)
        page.pictures(_pictured(scorer, samples[n], result.answers[n]) for n in worst)
    return {
        "test": {
            "name": scorer.test.name,
            "splits": list(scorer.test.splits),
            "rows": len(samples),
            "groups": scorer.bootstrap.group_count,
        },
        "task": scorer.column or {"classes": scorer.classes},
        "headline": headline,
        "metrics": metrics,
        "breakdown": breakdown,
        "worst": [samples[number].id for number in worst],
        "warnings": caveats_of(scorer.test),
    }


def gain_sentence(subject: str, gain: Row | None, measure: str, control: str) -> str:
    """Says whether a gain is beyond the noise."""
    if not gain:
        return f"{subject} can't be compared with {control}."
    sure = gain["low"] is not None and gain["low"] * gain["high"] > 0
    word = (
        ("better than" if gain["value"] > 0 else "worse than")
        if sure
        else "not clearly different from"
    )
    return f"{subject} is {word} {control}: the gain in {measure} is {cell_text(gain)}."
