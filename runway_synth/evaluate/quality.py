"""Is this data realistic and varied?"""

import itertools
from collections import Counter
from pathlib import Path

import numpy as np

from runway_synth.core.files import expanded
from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.errors import RunwaySynthError
from runway_synth.evaluate import plots
from runway_synth.evaluate.distances import frechet_distance, kernel_distance, mean_similarity, unit
from runway_synth.evaluate.duplicates import near_duplicates, thumbnails_of
from runway_synth.evaluate.embeddings import Embedder
from runway_synth.evaluate.likeness import template_likeness
from runway_synth.evaluate.page import Page, figure_text
from runway_synth.formats.collection import ImageSet, open_image_set
from runway_synth.labels.drawing import annotated
from runway_synth.store.manifest import COUNTED, Manifest
from runway_synth.store.review import Review

FID_WIDTH = 2048  # With fewer pictures than features, their covariance isn't determined.
PICTURED, LISTED = 8, 100


def _summary(values: list[float]) -> Row:
    percentiles = np.percentile(values, (5, 25, 50, 75, 95)).tolist()
    return {"count": len(values), "mean": float(np.mean(values))} | dict(
        zip(("p5", "p25", "median", "p75", "p95"), percentiles, strict=True)
    )


def _pictured(samples: ImageSet, number: int, note: str = "") -> tuple[Array, str]:
    sample = samples.sample(number)
    return annotated(sample, 420, ()), f"{sample.id} {note}".strip()


def _realism_verdict(metrics: Row) -> list[str]:
    similarity, theirs = metrics["mean_similarity"], metrics.get("reference_mean_similarity")
    if theirs is None:
        return [
            f"Two of its pictures have a similarity of {similarity:.2f} on average; 1 is alike."
        ]
    return [
        f"Its pictures vary {'more' if similarity < theirs else 'less'} than the reference's: "
        f"their mean similarity is {similarity:.2f}, beside {theirs:.2f}.",
        f"The two sets are {figure_text(metrics['embedding_frechet_distance'])} apart by Fréchet "
        "distance. Compare that between sets of equal size; lower is more alike.",
    ]


def _realism(
    ours: ImageSet,
    theirs: ImageSet | None,
    inception: str | None,
    embedding: str,
    limit: int,
    window_px: int | None,
    page: Page,
) -> Row:
    embedder = Embedder(embedding, "embedding")
    classic = Embedder(inception, "inception", inception=True) if inception and theirs else None
    features = embedder(ours, limit, window_px)
    report: Row = {
        "weights": {"embedding": embedder.model.to_row()},
        "rows": len(features),
        "warnings": [],
    }
    metrics = report["metrics"] = {"mean_similarity": mean_similarity(features)}
    if theirs:
        reference = embedder(theirs, limit, window_px)
        report["reference_rows"] = len(reference)
        metrics |= {
            "reference_mean_similarity": mean_similarity(reference),
            "embedding_frechet_distance": frechet_distance(features, reference),
        }
        if classic:
            pair = classic(ours, limit, window_px), classic(theirs, limit, window_px)
            report["weights"]["inception"] = classic.model.to_row()
            metrics["fid"] = frechet_distance(*pair)
            metrics["kid"], metrics["kid_deviation"] = kernel_distance(*pair)
            if (fewest := min(map(len, pair))) < FID_WIDTH:
                report["warnings"].append(
                    f"{fewest:,} pictures are too few for FID, which needs over {FID_WIDTH:,} "
                    "and is "
                    "inflated below that. Use KID, or compare sets of equal size only"
                )
    page.verdict(*_realism_verdict(metrics))
    page.table("Realism and variety", {name: {"value": value} for name, value in metrics.items()})
    used = "; ".join(
        f"{role}: {model['name']} at {model['revision'][:10]}"
        for role, model in report["weights"].items()
    )
    page.text(
        "Lower is better in each figure: a lower similarity means more variety. Over "
        f"{len(features):,} rows. Weights: {used}."
    )
    if theirs:
        nearest = (unit(features) @ unit(reference).T).max(1)
        page.heading("Least like the reference")
        page.pictures(
            _pictured(ours, ours.spread(limit)[n], f"({nearest[n]:.2f})")
            for n in nearest.argsort()[:PICTURED]
        )
    return report


def _contents(samples: ImageSet, limit: int, page: Page) -> Row:
    counts = {
        column: dict(
            sum(
                (split.counts(column) for split in samples.splits.values()), Counter[str]()
            ).most_common()
        )
        for column in COUNTED
    }
    spreads: dict[str, list[float]] = {
        "runway_px": [],
        "runway_x": [],
        "runway_y": [],
        "distance_m": [],
    }
    for sample in map(samples.sample, samples.spread(limit)):
        for label in (label for label in sample.objects or () if label.category == RUNWAY):
            x, y = (np.add(label.bbox[:2], np.divide(label.bbox[2:], 2)) / sample.size_wh).tolist()
            for name, value in (
                ("runway_px", max(label.bbox[2:])),
                ("runway_x", x),
                ("runway_y", y),
            ):
                spreads[name].append(value)
        if sample.columns.get("distance_m") is not None:
            spreads["distance_m"].append(sample.columns["distance_m"])
    counts, spreads = (
        {k: v for k, v in counts.items() if v},
        {k: v for k, v in spreads.items() if v},
    )
    page.heading("Contents")
    for column, tally in counts.items():
        page.plot(column, plots.bars, tally, lines=len(tally))
    for name, values in spreads.items():
        page.plot(name, plots.histogram, values, name in ("runway_px", "distance_m"))
    return {
        "counts": counts,
        "distributions": {name: _summary(values) for name, values in spreads.items()},
    }


def _twins(samples: ImageSet, page: Page) -> Row:
    """Over every row of every split of the config, since one twin across splits is a leak."""
    parts = {"images": samples}
    if samples.splits:
        stored = Manifest.of(samples.folder).select(samples.config)
        parts = {
            name: ImageSet(samples.folder, samples.config, {name: stored[name]}) for name in stored
        }
    marks = {name: thumbnails_of(part) for name, part in parts.items()}
    report: Row = {"within": {}, "across": {}}
    shown: list[tuple[Array, str]] = []
    for first, second in itertools.combinations_with_replacement(parts, 2):
        pairs = near_duplicates(marks[first], None if first == second else marks[second])
        names = [[parts[first].sample(a).id, parts[second].sample(b).id] for a, b in pairs[:LISTED]]
        kind, name = ("within", first) if first == second else ("across", f"{first} and {second}")
        report[kind][name] = {"rows": len(pairs), "examples": names}
        for a, b in pairs[:2]:
            shown += _pictured(parts[first], a), _pictured(parts[second], b)
    if shown:
        page.heading("Near-duplicates")
    twins = {kind: sum(found["rows"] for found in report[kind].values()) for kind in report}
    page.verdict(
        f"{twins['across']:,} rows have a near-duplicate in another split"
        f"{', which is a leak' * bool(twins['across'])}, and {twins['within']:,} in their own."
    )
    page.table(
        "Near-duplicates",
        {
            f"{kind} {name}": {"rows": found["rows"]}
            for kind in report
            for name, found in report[kind].items()
        },
    )
    page.pictures(shown[: 2 * PICTURED])
    return report


def _templates(
    samples: ImageSet, others: list[ImageSet], limit: int, page: Page
) -> tuple[Row | None, list[str]]:
    if samples.splits:
        others = others + [
            ImageSet(samples.folder, *config)
            for config in Manifest.of(samples.folder).configs.items()
        ]
    found = dict(template_likeness(samples, others, limit))
    known = {number: value for number, value in found.items() if value is not None}
    notes = [
        f"{len(found) - len(known):,} rows have a template that isn't at hand; name its dataset "
        "with --templates"
    ] * (len(known) < len(found))
    if not known:
        return None, notes
    page.heading("SSIM against the template, and the least alike")
    page.plot("SSIM", plots.histogram, list(known.values()))
    page.pictures(
        _pictured(samples, n, f"({known[n]:.2f})")
        for n in sorted(known, key=known.__getitem__)[:PICTURED]
    )
    return _summary(list(known.values())) | {
        "rows": {samples.sample(n).id: value for n, value in known.items()}
    }, notes


def evaluate_quality(
    dataset: str | Path,
    out: str | Path,
    *,
    reference: str | Path | None = None,
    templates: str | Path | None = None,
    embedding: str = "facebook/dinov2-small",
    inception: str | None = "timm/inception_v3.tv_in1k",
    limit: int = 2500,
    window_px: int | None = None,
) -> Row:
    """Measure how realistic and varied a dataset is, into report.json and report.html.

    Args:
        dataset: The dataset's folder.
        out: The folder to write.
        reference: Real pictures to compare with.
        templates: The dataset that derived rows were made from.
        embedding: The model for similarities.
        inception: The model for FID and KID; None skips them.
        limit: The most rows of each set that networks see.
        window_px: Compare windows of this side around the runway, and not whole frames.

    Example:
        runway_synth.evaluate_quality("my-set", "reports/quality", reference="real")
    """
    ours, theirs = open_image_set(dataset), open_image_set(reference) if reference else None
    if min(limit, len(ours), len(theirs or ours)) < 2:
        raise RunwaySynthError("each set needs at least two pictures")
    others = [
        samples for samples in (theirs, open_image_set(templates) if templates else None) if samples
    ]
    page = Page(f"Quality of {ours.name}" + (f" beside {theirs.name}" if theirs else ""))
    report: Row = {"dataset": ours.name, "reference": theirs.name if theirs else None} | _realism(
        ours, theirs, inception, embedding, limit, window_px, page
    )
    report["ssim"], notes = _templates(ours, others, limit, page)
    report["warnings"] += notes
    report |= _contents(ours, limit, page) | {"near_duplicates": _twins(ours, page)}
    ratings = Review(ours.folder).ratings_by_source()
    report["ratings"] = {source: _summary(list(values)) for source, values in ratings.items()}
    if ratings:
        page.table("Realism ratings, from 1 to 5", report["ratings"])
    return page.write(report, expanded(out))
