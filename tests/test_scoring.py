"""Average precision and run-length masks against pycocotools, and `evaluate predictions`."""

import contextlib
import io
import json

import numpy as np
import pytest
from helpers import cli
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import runway_synth
from runway_synth.core.vocabulary import CATEGORIES
from runway_synth.evaluate.scoring import DetectionScores
from runway_synth.formats.run_lengths import checked_rle, rle_of
from runway_synth.geometry.polygons import rasterise
from runway_synth.labels.objects import ObjectLabel
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import Detection

SEEDS = st.integers(0, 10**6)


def _peer_ap(labels, found):
    """At an overlap of 0.5, and over all ten."""
    truth = COCO()
    notes = [
        {"image_id": row, "category_id": label.category, "bbox": list(label.bbox)}
        for row, own in enumerate(labels)
        for label in own
    ]
    truth.dataset = {
        "info": {},
        "images": [{"id": row} for row in range(len(labels))],
        "categories": [{"id": number} for number in range(3)],
        "annotations": [n | {"id": id, "area": 1, "iscrowd": 0} for id, n in enumerate(notes, 1)],
    }
    results = [
        {"image_id": row, "category_id": CATEGORIES.index(d.class_name)}
        | {"bbox": list(d.bbox), "score": d.confidence}
        for row, own in enumerate(found)
        for d in own
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        truth.createIndex()
        peer = COCOeval(truth, truth.loadRes(results), "bbox")
        peer.params.areaRng = peer.params.areaRng[:1]
        peer.evaluate(), peer.accumulate()
    precisions = np.ma.masked_less(peer.eval["precision"][..., 0, -1], 0)
    return precisions[0].mean(), precisions.mean()


@given(SEEDS, st.sampled_from([5, 20, 100]), st.sampled_from([1, 3, 12]))
def test_precision_is_that_of_pycocotools_with_ties_crowds_and_round_recalls(seed, count, rows):
    rng = np.random.default_rng(seed)
    labels, found = ([[] for _ in range(rows)] for _ in range(2))
    for category in [0] * count + [1] * 3:
        row, box = rng.integers(rows), rng.integers(4, 12, 4).astype(float)
        labels[row].append(ObjectLabel(category, tuple(box), 1))
        for name in (CATEGORIES[category], *rng.choice(CATEGORIES[:3], rng.integers(3))):
            shift = rng.integers(-1, 2, 4) * rng.integers(2)
            found[row].append(Detection(name, rng.integers(9) / 8, tuple(box + shift)))
    samples = [Sample("a", "g", np.zeros((9, 9), np.uint8), objects=own) for own in labels]
    ours = DetectionScores(samples, found, CATEGORIES[:3])(np.ones((17, rows)))
    for name, theirs in zip(("ap50", "ap"), _peer_ap(labels, found), strict=True):
        assert ours[name] == pytest.approx(np.full(17, theirs), abs=1e-12)


@given(SEEDS)
def test_a_mask_drawn_in_its_window_is_the_mask_of_the_whole_frame(seed):
    rng = np.random.default_rng(seed)
    polygons = [rng.uniform(-20, 50, 2) + rng.uniform(-25, 25, (5, 2)) for _ in range(seed % 2 + 1)]
    rle = rle_of(polygons, (40, 30))
    assert rle == coco_mask.encode(np.asfortranarray(rasterise(polygons, (40, 30)), np.uint8))
    packed = rle["counts"].decode()
    assert checked_rle(packed, (40, 30))["counts"] == packed
    for damaged in (packed[:-1], packed + "o7", packed + "o", "é", [1199], [1201, -1]):
        with pytest.raises(ValueError, match="don't add up"):
            checked_rle(damaged, (40, 30))


def test_the_command_scores_alike_without_intervals_and_loads_no_model(built, out, tmp_path, page):
    runway_synth.export_dataset("coco", built, tmp_path / "coco", split="train")
    labels = json.loads((tmp_path / "coco/annotations/instances_train.json").read_text())
    notes = [note | {"score": 1} for note in labels["annotations"][::2]]
    (results := tmp_path / "results.json").write_text(json.dumps(notes))
    arguments = "evaluate", "predictions", results, "--test", f"{built}:train", "--out", out
    run = cli(*arguments, "--no-intervals", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert run.returncode == 0 and " numpy\n" in run.stderr
    assert not any(f" {name}\n" in run.stderr for name in ("torch", "matplotlib", "scipy.stats"))
    plain = json.loads((out / "report.json").read_text())["metrics"]
    full = runway_synth.evaluate_predictions(results, f"{built}:train", out)["metrics"]
    assert plain == {name: found | {"low": None, "high": None} for name, found in full.items()}
    assert 0 < full["ap"]["low"] < full["ap"]["value"] < full["ap"]["high"] < 1
    page.goto((out / "report.html").as_uri())
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) > 12 and all(widths)
