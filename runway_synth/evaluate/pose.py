"""`evaluate pose`: a model's errors in metres and degrees, beside those of 1 px of noise."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from runway_synth.api.models import ModelLike, open_model
from runway_synth.core.files import expanded
from runway_synth.core.splits import Role
from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate import plots
from runway_synth.evaluate.intervals import Bootstrap, worst_slices
from runway_synth.evaluate.leaks import caveats_of, refuse_leaks
from runway_synth.evaluate.page import Page, cell_text, figure_text, percent_text
from runway_synth.evaluate.pose_errors import (
    ERRORS,
    GROSS_DEG,
    GROSS_SHARE_OF_RANGE,
    QUANTILES,
    Attempt,
    PoseScores,
    Truth,
    show_worst,
    truth_of,
)
from runway_synth.evaluate.predictions import detect_all, read_predictions
from runway_synth.evaluate.slices import slices_of
from runway_synth.evaluate.worst_cases import WORST_CASES
from runway_synth.formats.collection import open_dataset
from runway_synth.models.detections import CONFIDENT, check_confidence
from runway_synth.models.training.crops import all_rows

NOISE_TRIALS, MOST_NOISE_DRAWS = 600, 8
PLOTTED_CONDITIONS = 6
PLOTTED = {
    "position_error_m": "Position error (m)",
    "along_track_error_m": "Along-track error (m)",
    "cross_track_error_m": "Cross-track error (m)",
    "height_error_m": "Height error (m)",
    "attitude_error_deg": "Attitude error (°)",
    "corner_error_px": "Corner error (px)",
}
_SHARES = {"no_answer_share": "no answer", "gross_share": "gross"}


def _under_noise(truths: Sequence[Truth]) -> dict[str, Array]:
    """Each error as (draws, frames). A small set takes several draws, for a smooth curve."""
    draws = range(min(math.ceil(NOISE_TRIALS / len(truths)), MOST_NOISE_DRAWS))
    progress = tqdm(truths, "solving with 1 px of noise", unit="row", leave=False)
    errors = [[truth.errors_under_noise(draw) for draw in draws] for truth in progress]
    return {name: np.array([[e[name] for e in own] for own in errors]).T for name in ERRORS}


def _quantiles(values: Array) -> Row:
    known = values[np.isfinite(values)]
    return {
        w: round(float(np.quantile(known, q)), 4) if len(known) else None
        for w, q in QUANTILES.items()
    }


def _stored(estimates: Row, noise: dict[str, Array], rows: Array | slice) -> Row:
    """Plain numbers, as in `position_error_m.median`, with the intervals beside them."""
    stored: Row = {name: {} for name in ERRORS}
    for key, found in estimates.items():
        name, _, quantile = key.partition(".")
        value = found["value"] if isinstance(found, dict) else found
        (stored[name] if quantile else stored)[quantile or name] = value
    return stored | {
        "intervals": {
            k: [f["low"], f["high"]] for k, f in estimates.items() if isinstance(f, dict)
        },
        "at_1_px_of_noise": {name: _quantiles(noise[name][:, rows]) for name in ERRORS},
    }


def _table_row(part: Row, noise_m: float | None) -> Row:
    def spread(name: str) -> str:
        found = [part[f"{name}.{word}"] for word in QUANTILES]
        return " / ".join(figure_text(own["value"]) for own in found if own)

    return (
        {"rows": part["rows"]}
        | {words: f"{part[name]['value']:.0%}" for name, words in _SHARES.items()}
        | {words.replace(" error", ""): spread(name) for name, words in PLOTTED.items()}
        | {"Position at 1 px (m)": noise_m and figure_text(noise_m)}
    )


def _verdict(overall: Row, report: Row, weakest: list[tuple[str, str, Row]]) -> list[str]:
    sentences = []
    if overall["misordered_share"]["value"] >= 0.05:
        sentences.append(
            f"Its corners are in the wrong order in {percent_text(overall['misordered_share'])} of "
            "the frames, which ruins the pose. The order is near-left, near-right, far-right, "
            "far-left."
        )
    if not overall["position_error_m.median"]:
        return [
            *sentences,
            "It gives no pose in any frame. That takes all four corners of a runway.",
        ]
    position_m, noise_m = report["position_error_m"], report["at_1_px_of_noise"]["position_error_m"]
    sentences += [
        f"Half of its positions are within {figure_text(position_m['median'])} m, and 95% within "
        f"{figure_text(position_m['p95'])} m. With 1 px of noise on exact corners, the two would "
        "be "
        f"{figure_text(noise_m['median'])} m and {figure_text(noise_m['p95'])} m.",
        f"It gives no answer in {percent_text(overall['no_answer_share'])} of the frames, and a "
        f"grossly wrong one in {percent_text(overall['gross_share'])}.",
    ]
    weak = [
        f"{name} {value} ({part['failed_share']['value']:.0%})"
        for name, value, part in weakest[:3]
        if part["failed_share"]["value"] > overall["failed_share"]["value"] + 0.02
    ]
    return sentences + [f"It fails most with {'; '.join(weak)}."] * bool(weak)


def _describe(attempts: Sequence[Attempt], page: Page) -> Row:
    truths, scores = [attempt.truth for attempt in attempts], PoseScores(attempts)
    samples, noise = [truth.sample for truth in truths], _under_noise(truths)
    bootstrap, slices = Bootstrap(samples), slices_of(samples)
    overall, breakdown = bootstrap.estimates(scores), bootstrap.breakdown(scores, slices)
    report = _stored(overall, noise, np.s_[:])
    report["breakdown"] = {
        name: {value: _stored(part, noise, slices[name][value]) for value, part in parts.items()}
        for name, parts in breakdown.items()
    }
    weakest = worst_slices(breakdown, lambda part: part["failed_share"]["value"], len(samples))
    page.verdict(*_verdict(overall, report, weakest))

    page.heading("Error against range")
    page.text(
        "Each dot is a frame. The orange line is what exact corners would give with 1 px of noise "
        "on each coordinate. The farther the runway, the more metres a pixel costs."
    )
    ranges_m = np.array([truth.range_m for truth in truths])
    for name, title in PLOTTED.items():
        page.plot(title, plots.against_range, ranges_m, scores.errors[name], noise[name])
    if weakest and overall["failed_share"]["value"]:
        page.heading("Where it fails most")
        page.text("The share of frames with no answer or a gross one, with its 95% interval.")
        for name, *_ in weakest[:PLOTTED_CONDITIONS]:
            page.intervals(name, {v: part["failed_share"] for v, part in breakdown[name].items()})
    worst = show_worst(attempts, WORST_CASES, "Worst frames", page)
    page.table(
        "All frames with an answer, with 95% intervals",
        {
            name: {word: cell_text(overall[f"{name}.{word}"]) for word in QUANTILES}
            | {"median at 1 px of noise": report["at_1_px_of_noise"][name]["median"]}
            for name in ERRORS
        },
    )
    for name, parts in breakdown.items():
        stored = report["breakdown"][name]
        noises_m = {v: stored[v]["at_1_px_of_noise"]["position_error_m"]["median"] for v in parts}
        rows = {value: _table_row(part, noises_m[value]) for value, part in parts.items()}
        page.table(f"By {name}: median / 95th / 99th percentile", rows, name != "distance_m")
    return report | {"worst": worst}


def evaluate_pose(
    model: ModelLike | None = None,
    test: str | Path = "runway-synth",
    out: str | Path = "reports/pose",
    *,
    predictions: str | Path | None = None,
    annotations: str | Path | None = None,
    confidence: float = CONFIDENT,
) -> Row:
    """Solve each row's pose from a model's corners, and report its error in metres and degrees.

    Args:
        model: Any model that `predict` takes.
        test: Rows with a camera and a known runway, as DIR, DIR:SPLIT or DIR:CONFIG/SPLIT.
        out: The folder for report.json and report.html.
        predictions: A COCO results file with keypoints, or a dataset from `predict`, in place of
            `model`.
        annotations: The COCO file whose ids those predictions use.
        confidence: A fainter detection is no answer.

    Example:
        report = runway_synth.evaluate_pose("built-in", "my-set", "reports/pose")
        print(report["position_error_m"]["median"])
    """
    if (model is None) == (predictions is None):
        raise RunwaySynthError("give just one of: a model, or predictions")
    check_confidence(confidence)
    tested = open_dataset(test, Role.TEST)
    samples = all_rows(tested)
    found = list(map(truth_of, samples))
    truths = {number: truth for number, truth in enumerate(found) if isinstance(truth, Truth)}
    left_out = Counter(reason for reason in found if isinstance(reason, str))
    reasons = "; ".join(f"{count:,} rows have {reason}" for reason, count in left_out.items())
    if not truths:
        raise RunwaySynthError(
            f"no pose can be scored on {tested.name}: {reasons}. Rendered approaches have all of "
            "that. For corner error in pixels, use `evaluate transfer --checkpoint`"
        )
    if model is not None:
        predictor = open_model(model, confidence)
        refuse_leaks(predictor.trained_on, tested)
        subject, answers = (
            predictor.name,
            detect_all(predictor.detect, [samples[n] for n in truths]),
        )
    else:
        path, listing = (
            expanded(str(predictions)),
            Path(annotations) if annotations else None,
        )
        every = read_predictions(path, listing, tested, samples)
        subject, answers = path.name, [every[number] for number in truths]
    progress = tqdm(truths.values(), "solving", unit="row", leave=False)
    attempts = [Attempt.of(t, own, confidence) for t, own in zip(progress, answers, strict=True)]
    page = Page(f"Pose from {subject}, tested on {tested.name}")
    page.text(
        f"{len(truths):,} frames were "
        f"scored{f', and the rest left out: {reasons}' * bool(reasons)}. "
        f"An answer is gross if its position is off by over {GROSS_SHARE_OF_RANGE:.0%} of the "
        "range, "
        f"or its attitude by over {GROSS_DEG:g}°. Intervals cover 95% of draws of whole groups."
    )
    report: Row = {
        "model": subject,
        "test": {
            "name": tested.name,
            "splits": list(tested.splits),
            "rows": len(truths),
            "left_out": dict(left_out),
        },
        "confidence": confidence,
        "warnings": caveats_of(tested),
    }
    return page.write(report | _describe(attempts, page), expanded(out))
