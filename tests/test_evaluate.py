"""Metrics against independent implementations, and the evaluate commands on tiny networks."""

import contextlib
import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import scipy.linalg
import timm
import torch
import transformers
from helpers import BARE, cli, stored_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from safetensors.torch import save_file
from sklearn import metrics as sklearn_metrics
from torchmetrics.functional.image import structural_similarity_index_measure

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.core.vocabulary import CATEGORIES
from runway_synth.evaluate import distances
from runway_synth.evaluate.embeddings import Embedder
from runway_synth.evaluate.intervals import Bootstrap, estimate
from runway_synth.evaluate.likeness import ssim
from runway_synth.evaluate.scoring import ClassScores, DetectionScores
from runway_synth.formats.collection import open_image_set
from runway_synth.formats.sidecar import SIDECAR
from runway_synth.labels.columns import from_row
from runway_synth.labels.objects import ObjectLabel
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import Detection
from runway_synth.recipe.loading import load_recipe
from runway_synth.store.review import Review

VIT = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 56}


@pytest.fixture(scope="module")
def networks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    torch.manual_seed(0)
    transformers.Dinov2Model(transformers.Dinov2Config(**VIT)).save_pretrained(folder / "dino")
    text = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 16,
    }
    transformers.CLIPModel(
        transformers.CLIPConfig(text_config=text, vision_config=VIT, projection_dim=8)
    ).save_pretrained(folder / "clip")
    inception = timm.create_model("inception_v3", num_classes=0)
    inception(torch.randn(2, 3, 139, 139))
    (folder / "inception").mkdir()
    save_file(inception.state_dict(), folder / "inception" / "model.safetensors")
    return folder


@pytest.mark.parametrize("count", [12, 200])
def test_distances_agree_with_scipy_and_scikit_learn(count):
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(count, 30)), rng.normal(0.3, 1.4, (count, 30))
    one, other = np.cov(first.T), np.cov(second.T)
    expected = np.square(first.mean(0) - second.mean(0)).sum() + np.trace(
        one + other - 2 * scipy.linalg.sqrtm(one @ other).real
    )
    assert distances.frechet_distance(first, second) == pytest.approx(expected, rel=1e-4)

    def off_diagonal(matrix):
        return matrix[~np.eye(count, dtype=bool)].mean()

    kernel = sklearn_metrics.pairwise.polynomial_kernel
    expected = (
        off_diagonal(kernel(first))
        + off_diagonal(kernel(second))
        - 2 * kernel(first, second).mean()
    )
    assert distances.kernel_distance(first, second)[0] == pytest.approx(expected)
    assert distances.mean_similarity(second) == pytest.approx(
        off_diagonal(sklearn_metrics.pairwise.cosine_similarity(second))
    )


def test_ssim_agrees_with_torchmetrics(built):
    first = open_image_set(built).sample(0).image[..., [1, 1, 1]].copy()
    second = np.roll(first, 1, axis=1)
    pair = (torch.tensor(image[None, None, ..., 0]).double() for image in (first, second))
    theirs = structural_similarity_index_measure(*pair, data_range=255.0, return_full_image=True)[1]
    assert ssim(first, second) == pytest.approx(float(theirs[..., 5:-5, 5:-5].mean()), abs=1e-3)


def _boxed(boxes, group="g"):
    return Sample(
        "a", group, np.zeros((9, 9, 3), np.uint8), objects=[ObjectLabel(0, b, 1) for b in boxes]
    )


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_weighting_a_row_is_the_same_as_repeating_it(seed):
    rng = np.random.default_rng(seed)
    boxes = [rng.uniform(5, 30, (rng.integers(1, 3), 4)) for _ in range(6)]
    found = [
        [
            Detection("runway", rng.random(), tuple(b + rng.normal(0, 1, 4)))
            for b in own
            for _ in range(rng.integers(3))
        ]
        for own in boxes
    ]
    samples, weights = (
        [_boxed(map(tuple, own)) for own in boxes],
        rng.integers(0, 3, 6) + np.eye(6, dtype=int)[0],
    )
    rows = np.repeat(range(6), weights)
    weighted = DetectionScores(samples, found, ["runway"])(weights[None].astype(float))
    repeated = DetectionScores([samples[n] for n in rows], [found[n] for n in rows], ["runway"])(
        np.ones((1, len(rows)))
    )
    for name, value in repeated.items():
        assert weighted[name] == pytest.approx(value)


def test_a_fine_class_counts_for_its_coarse_one():
    sample = replace(_boxed([]), objects=[ObjectLabel(CATEGORIES.index("Nut"), (1, 1, 5, 5), 25)])
    found = [[Detection("Bolt", 1, (1, 1, 5, 5))]]
    for classes, expected in ((["debris"], 1), (["Nut", "Bolt"], 0)):
        assert DetectionScores([sample], found, classes)(np.ones((1, 1)))["ap50"] == expected


def test_classification_scores_agree_with_scikit_learn():
    truth, given = np.random.default_rng(0).choice(["fog", "rain", "snow"], (2, 50))
    found = ClassScores(truth, [(value, 1) for value in given])(np.ones((1, 50)))
    assert found["accuracy"] == pytest.approx(sklearn_metrics.accuracy_score(truth, given))
    assert found["f1"] == pytest.approx(sklearn_metrics.f1_score(truth, given, average="macro"))


def test_intervals_are_wide_when_whole_groups_fail_together():
    scores = ClassScores(["a"] * 400, [("ab"[n // 200], 1) for n in range(400)])

    def width(group_of):
        found = estimate(
            Bootstrap([_boxed([], group_of(n)) for n in range(400)]).draws(scores)["accuracy"]
        )
        return found["high"] - found["low"]

    assert width(str) == pytest.approx(2 * 1.96 * 0.5 / 20, rel=0.15)
    assert width(lambda n: str(n // 50)) > 0.6


def test_a_results_file_scores_as_pycocotools_scores_it(built, out, tmp_path):
    runway_synth.export_dataset("coco", built, tmp_path / "coco", split="train", rle=True)
    annotations, rng = tmp_path / "coco/annotations/instances_train.json", np.random.default_rng(0)
    notes = []
    for note in json.loads(annotations.read_text())["annotations"]:
        for _ in range(rng.integers(3)):
            mask = np.roll(coco_mask.decode(note["segmentation"]), rng.integers(2), axis=1)
            rle = coco_mask.encode(np.asfortranarray(mask))
            corners = np.reshape(note["keypoints"], (4, 3)) + (3, 4, 0)
            changes = {
                "bbox": (note["bbox"] + rng.uniform(0, 1, 4)).tolist(),
                "image_id": float(note["image_id"]),  # As a row of a NumPy array has it.
                "score": rng.random(),
                "keypoints": corners.ravel().tolist(),
            }
            notes.append(
                note | changes | {"segmentation": rle | {"counts": rle["counts"].decode()}}
            )
    (results := tmp_path / "results.json").write_text(json.dumps(notes))
    for extra in ({}, {"annotations": annotations}):
        report = runway_synth.evaluate_transfer(
            None, f"{built}:train", out, predictions=results, **extra
        )
        for kind, prefix in (("bbox", ""), ("segm", "mask_")):
            with contextlib.redirect_stdout(io.StringIO()):
                truth = COCO(annotations)
                peer = COCOeval(truth, truth.loadRes(str(results)), kind)
                peer.evaluate(), peer.accumulate(), peer.summarize()
            ours = [report["metrics"][prefix + name]["value"] for name in ("ap", "ap50")]
            assert ours == pytest.approx(peer.stats[:2], abs=1e-4) and 0 < ours[0] < 0.9
    assert report["metrics"]["corner_error_px"]["value"] == 5
    assert sum(part["rows"] for part in report["breakdown"]["weather"].values()) == 24

    results.write_text(json.dumps([notes[0] | {"image_id": 99}]))
    with pytest.raises(RunwaySynthError, match="detection 1: its image_id 99 isn't"):
        runway_synth.evaluate_transfer(None, built, out, predictions=results)


def test_ids_count_only_where_they_can_be_checked(built, out, tmp_path):
    def score(notes, **options):
        (results := tmp_path / "results.json").write_text(json.dumps(notes))
        test = f"{built}:train"
        return runway_synth.evaluate_transfer(None, test, out, predictions=results, **options)[
            "metrics"
        ]

    def exported(name, **options):
        runway_synth.export_dataset("coco", built, tmp_path / name, split="train", **options)
        labels = json.loads(
            (path := tmp_path / name / "annotations/instances_train.json").read_text()
        )
        return path, labels, [note | {"score": 1} for note in labels["annotations"]]

    _, labels, notes = exported("usual")
    for perfect in (score(notes), score(labels)):
        assert (perfect["ap50"]["value"], perfect["corner_error_px"]["value"]) == (1, 0)
    rows = {image["id"]: (n, image["file_name"]) for n, image in enumerate(labels["images"])}
    for first in (0, 1):
        with pytest.raises(RunwaySynthError, match=r"image_id .* --annotations"):
            score([note | {"image_id": rows[note["image_id"]][0] + first} for note in notes])
    named = [note | {"image_id": rows[note["image_id"]][1]} for note in notes]
    with pytest.raises(RunwaySynthError, match="which class its category_id is"):
        score(named)
    names = {category["id"]: category["name"].upper() for category in labels["categories"]}
    assert (
        score([n | {"category_name": names[n["category_id"]]} for n in named])["ap50"]["value"] == 1
    )
    path, _, renumbered = exported(
        "reversed", classes=[name.lower() for name in names.values()][::-1]
    )
    with pytest.raises(RunwaySynthError, match="--annotations"):
        score(renumbered)
    assert score(renumbered, annotations=path)["ap50"]["value"] == 1


def test_quality_finds_twins_templates_and_ratings_and_its_page_shows_them(
    dataset, networks, tmp_path, page, monkeypatch
):
    (photos := tmp_path / "photos" / "train").mkdir(parents=True)
    (tmp_path / "photos/test").mkdir()
    for number, row in enumerate(stored_rows(dataset)[:5]):
        image = Image.fromarray(from_row(row).image).resize((512, 288))
        image.save(photos / f"<img src=x onerror=alert()>$\\frac{number}$.png")
    image.point(lambda level: 0.9 * level).save(tmp_path / "photos/test/twin.jpg", quality=70)
    runway_synth.import_dataset(
        "imagefolder", tmp_path / "photos", real := tmp_path / "real", group_by="file"
    )
    Review(real).rate("picture", "imported", 4, "someone")
    options = {
        "embedding": str(networks / "dino"),
        "inception": str(networks / "inception"),
        "limit": 3,
    }
    with pytest.warns(UserWarning, match="too few for FID"):
        report = runway_synth.evaluate_quality(real, tmp_path / "q", reference=dataset, **options)
    assert report["near_duplicates"]["across"]["train and test"]["rows"] == 1
    assert report["near_duplicates"]["within"]["train"]["rows"] == 0
    assert report["ratings"]["imported"]["mean"] == 4 and report["metrics"]["fid"] > 0
    assert report["weights"]["inception"]["name"] == "inception"
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "q/report.html").as_uri())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 99)")
    assert "<img src=x" in page.inner_text("body") and "too few for FID" in page.inner_text(
        ".warning"
    )
    assert [url for url in requests if not url.startswith("data:")] == [page.url]

    monkeypatch.setattr(Embedder, "_embed", None)
    with pytest.warns(UserWarning):
        assert (
            runway_synth.evaluate_quality(real, tmp_path / "q", reference=dataset, **options)
            == report
        )


def test_ssim_follows_a_row_to_its_template_stored_or_rendered(built, networks, tmp_path):
    moved_only = {
        "conditions.weather": "clear",
        "conditions.lighting": "day",
        "output.image_format": "png",
    }
    moved_only |= {f"effects.{name}": 0 for name, _ in load_recipe().effects}
    for name, source in (("stored", {"source.path": built}), ("rendered", {"size": "128x72"})):
        runway_synth.build(
            "variants", tmp_path / name, splits={"train": 4}, overrides=moved_only | source
        )
        report = runway_synth.evaluate_quality(
            tmp_path / name, tmp_path / "q", templates=built, embedding=str(networks / "clip")
        )
        assert report["ssim"]["count"] == 4 and report["ssim"]["p5"] > 0.98
    assert report["counts"]["weather"] == {"clear": 4} and "runway_px" in report["distributions"]


@pytest.fixture(scope="module")
def easy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("easy") / "easy"
    near = BARE | {"pose.distance_m": [150, 400], "conditions.lighting": ["day", "night"]}
    runway_synth.build(
        out=folder,
        splits={"train": 40, "validation": 10, "test": 10},
        size=(256, 144),
        overrides=near,
        workers=1,
    )
    return folder


def test_a_trained_detector_finds_runways_and_its_checkpoint_scores_the_same(
    easy, resnet, out, tmp_path
):
    options = {"backbone": resnet, "classes": ["runway"], "steps": 120}
    report = runway_synth.evaluate_transfer(easy, easy, out, **options)
    assert report["metrics"]["ap50"]["value"] > 0.2 and set(report["breakdown"]["lighting"]) == {
        "day",
        "night",
    }
    again = runway_synth.evaluate_transfer(None, easy, tmp_path / "again", checkpoint=out / "model")
    assert again["metrics"] == report["metrics"]
    with pytest.raises(RunwaySynthError, match="share group"):
        runway_synth.evaluate_transfer(None, f"{easy}:train", out, checkpoint=out / "model")
    with pytest.raises(RunwaySynthError, match=r"other settings \(steps\)"):
        runway_synth.evaluate_transfer(easy, easy, out, **options | {"steps": 5})


def test_the_command_classifies_a_column_from_several_sets(easy, resnet, out, tmp_path):
    arguments = [
        "--train",
        easy,
        f"{easy}:validation",
        "--test",
        easy,
        "--out",
        out,
        "--backbone",
        resnet,
    ]
    result = cli("evaluate", "transfer", *arguments, "--column", "lighting", "--steps", 40)
    report = json.loads((out / "report.json").read_text())
    assert "accuracy" in result.stdout and report["metrics"]["accuracy"]["value"] >= 0.8
    assert report["model"] == "easy:train + easy:validation"


def test_shared_groups_and_shared_photos_are_refused(easy, resnet, tmp_path):
    runway_synth.build(
        "variants", tmp_path / "more", splits={"test": 2}, overrides={"source.path": easy}
    )
    with pytest.raises(RunwaySynthError, match="share group 'SYN-"):
        runway_synth.evaluate_transfer(tmp_path / "more", easy, tmp_path / "out", backbone=resnet)
    runway_synth.export_dataset("coco", easy, tmp_path / "coco", split="test")
    (tmp_path / "coco" / SIDECAR).unlink()
    for name in ("one", "other"):
        path = (
            shutil.copytree(tmp_path / "coco", tmp_path / f"{name}-files")
            / "annotations/instances_test.json"
        )
        path.write_text(path.read_text().replace("SYN-", name))
        runway_synth.import_dataset("coco", path, tmp_path / name)
    with pytest.raises(RunwaySynthError, match="share the photo"):
        runway_synth.evaluate_transfer(
            tmp_path / "one", tmp_path / "other", tmp_path / "out", backbone=resnet
        )


def test_an_experiment_always_has_its_control_and_equal_sets(easy, built, resnet, out):
    arms, reals = ["real", "synthetic", "adapted", "all"], [f"{easy}:validation", f"{easy}:train"]
    report = runway_synth.evaluate_experiment(
        reals, built, easy, out, arms=arms, rows=12, steps=2, backbone=resnet
    )
    assert [part["real_rows"] for part in report["comparisons"]] == [10, 40]
    assert report["arms"] == report["comparisons"][1]["arms"]
    # Ours alone is the same beside any real set, and is trained once.
    again = {path.name for path in (out / "real-2" / "models").iterdir()}
    assert again == {"real", "real+augmented", "adapted", "all"}
    ours, adapted = (report["arms"][arm] for arm in ("synthetic", "adapted"))
    assert adapted["gain_over_unadapted"]["ap50"]["value"] == pytest.approx(
        adapted["metrics"]["ap50"]["value"] - ours["metrics"]["ap50"]["value"], abs=2e-4
    )
    assert set(report["arms"]) == {*arms, "real+augmented"}
    for name, expected in {
        "real": [10],
        "synthetic": [12],
        "real+augmented": [10, 12],
        "all": [10, 12],
    }.items():
        stored = json.loads((out / "models" / name / "runway-synth-model.json").read_text())[
            "settings"
        ]
        assert [sum(rows for *_, rows in source) for source in stored["data"]] == expected
    assert set(report["arms"]["all"]["gain_over_control"]["ap50"]) == {"value", "low", "high"}


def test_steering_favours_failures_and_never_follows_a_test_split(out, tmp_path):
    def part(ap50):
        return {"rows": 90, "ap50": {"value": ap50}}

    breakdown = {
        "weather": {"fog": part(0.4), "clear": part(0.9)},
        "distance_m": {"4000 up": part(0.2)},
    }
    report = {
        "headline": "ap50",
        "metrics": {"ap50": {"value": 0.8}},
        "breakdown": breakdown,
        "test": {"splits": ["validation"]},
    }
    (path := tmp_path / "report.json").write_text(json.dumps(report))
    runway_synth.steer(tmp_path, tmp_path / "next.yaml")
    before, after = load_recipe(), load_recipe(tmp_path / "next.yaml")
    gains = {
        name: weight / before.conditions.weather[name]
        for name, weight in after.conditions.weather.items()
    }
    assert (gains["fog"], gains["clear"], gains["rain"]) == pytest.approx((2.8, 0.55, 1), 0.01)
    assert {weight for metres, weight in after.pose.distance_m.items() if metres >= 4000} == {3.7}
    assert after.seed == 1
    path.write_text(json.dumps(report | {"test": {"splits": ["test"]}}))
    with pytest.raises(RunwaySynthError, match="spoil the test"):
        runway_synth.steer(path, out)


def test_the_loop_runs_its_rounds_beside_a_control(easy, resnet, out):
    options = {
        "rows": 4,
        "steps": 2,
        "backbone": resnet,
        "overrides": {"size": "128x72", "seed": 5},
    }
    report = runway_synth.evaluate_loop(easy, easy, out, rounds=2, **options)
    assert (
        len(report["rounds"]) == 2
        and report["test"]["splits"] == ["test"]
        and report["gain_over_uniform"]["ap50"]
    )
    assert runway_synth.verify(out / "data") == 5 * 4 and load_recipe(out / "round2.yaml").seed == 7
    with pytest.raises(RunwaySynthError, match="validation data only"):
        runway_synth.evaluate_loop(f"{easy}:test", easy, out, **options)
