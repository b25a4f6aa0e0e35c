"""The training loop, each kind of model, and the rows that those models give."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from helpers import bare, launch_two_ranks, painter_of, prepared, stored_rows
from PIL import Image
from safetensors.torch import load_file

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.formats.collection import open_image_set
from runway_synth.labels.columns import from_row
from runway_synth.models.backbone import as_tensor
from runway_synth.models.training import loop
from runway_synth.models.training.translating import TranslationTask, structure_loss
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe

SMALL = {"size": 32, "width": 8}
NEAR = {
    "pose.distance_m": [100, 300],
    "pose.no_runway_share": 0,
    "effects.cockpit": 0,
    "conditions.weather": "clear",
    "conditions.lighting": "day",
}


@pytest.fixture(scope="module")
def reddish(built, tmp_path_factory):
    """Pictures from a soft camera with a red cast."""
    folder = tmp_path_factory.mktemp("reddish")
    for number, sample in enumerate(open_image_set(f"{built}:train")):
        image = cv2.GaussianBlur(sample.image, (0, 0), 2) * (1, 0.75, 0.6)
        Image.fromarray(image.astype(np.uint8)).save(folder / f"{number}.PNG")
    return folder


def rows_of(changes, count=4, size=(256, 144)):
    return list(
        pipeline_for(load_recipe("approach", NEAR | changes, size=size), "train").samples(
            range(count)
        )
    )


def redness(samples):
    return np.mean(
        [sample.image[..., 0].mean() - sample.image[..., 2].mean() for sample in samples]
    )


def same_labels(first, second):
    return np.array_equal(first.mask, second.mask) and np.array_equal(
        first.runways[0].corners, second.runways[0].corners
    )


def test_adapt_takes_on_colour_and_softness_and_keeps_the_labels(reddish):
    def detail(samples):
        return np.mean(
            [
                cv2.Laplacian(sample.image, cv2.CV_32F).std() / sample.image.std()
                for sample in samples
            ]
        )

    before, after = rows_of({}, 8), rows_of({"adapt.reference": reddish}, 8)
    assert redness(after) > redness(before) + 15 and detail(after) < 0.75 * detail(before)
    assert all(map(same_labels, before, after)) and after[0].provenance["parent"] == before[0].id
    untouched = rows_of({"adapt": {"reference": str(reddish), "colour": 0, "frequency": 0}})
    assert np.abs(untouched[0].image.astype(int) - before[0].image).max() <= 1


def test_nothing_learns_from_a_test_split(built, out):
    with pytest.raises(RunwaySynthError, match="is a test split"):
        rows_of({"adapt.reference": f"{built}:test"})
    with pytest.raises(RunwaySynthError, match="is a test split"):
        runway_synth.train_model("ddpm", f"{built}:test", out)


def test_the_structure_loss_minds_edges_and_not_tones():
    picture = as_tensor(bare().image[None, 180:], "cpu")
    assert structure_loss(picture, 0.6 * picture + 0.2) < 0.05
    assert structure_loss(picture, picture.roll((2, 2), (2, 3))) > 0.25


def test_cyclegan_moves_toward_the_reference_at_full_size_through_the_filter(built, reddish, out):
    runway_synth.train_model(
        "cyclegan", built, out, reference=reddish, steps=150, learning_rate=2e-3, **SMALL
    )
    before, after = rows_of({}, size=(322, 181)), rows_of({"model.path": out}, size=(322, 181))
    before = [row for row in before if any(kept.id.startswith(row.id) for kept in after)]
    assert len(after) >= 3 and redness(after) > redness(before) + 5
    assert (
        all(map(same_labels, before, after))
        and min(row.columns["edge_score"] for row in after) > 0.6
    )
    assert (out / "samples.jpg").exists() and not (out / "checkpoint.pt").exists()


def test_an_interrupted_run_resumes_to_the_same_weights(built, reddish, tmp_path, monkeypatch):
    def train(name, **changes):
        runway_synth.train_model(
            "cyclegan", built, tmp_path / name, reference=reddish, steps=6, **SMALL | changes
        )
        return load_file(tmp_path / name / "model.safetensors")

    expected, losses, calls = train("whole"), TranslationTask.losses, []

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return losses(*arguments)

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", -1)
    monkeypatch.setattr(loop, "_draw_sheet", lambda *_: None)
    monkeypatch.setattr(TranslationTask, "losses", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train("broken")
    with pytest.raises(RunwaySynthError, match="not a finished"):
        rows_of({"model.path": tmp_path / "broken"})
    with pytest.raises(RunwaySynthError, match=r"other settings \(seed\)"):
        train("broken", seed=1)
    torch.testing.assert_close(train("broken"), expected, atol=0, rtol=0)
    assert len(calls) == 7
    with pytest.raises(RunwaySynthError, match="holds no model of ours"):
        runway_synth.train_model("ddpm", built, reddish, overwrite=True)


def test_two_ranks_train_a_translator_from_masks(built, out):
    launch_two_ranks(
        "train",
        "cyclegan",
        built,
        "--out",
        out,
        "--steps",
        3,
        "--set",
        "paired=true",
        "--set",
        "size=32",
        "--set",
        "width=8",
    )
    before, after = rows_of({}), rows_of({"model.path": out, "filter": False})
    assert all(map(same_labels, before, after))
    assert (after[0].columns["origin"], after[0].columns["weather"]) == ("generated", None)
    with pytest.raises(RunwaySynthError, match="every row was rejected"):
        rows_of({"model.path": out})


@pytest.mark.parametrize("mode", ["masks", "joint", "unconditional"])
def test_a_ddpm_gives_known_or_generated_labels_and_never_invents_any(built, tmp_path, out, mode):
    runway_synth.train_model("ddpm", built, out, mode=mode, steps=3, batch_size=2, **SMALL)
    settings = NEAR | {"model": {"path": str(out), "steps": 2}, "filter": False}
    runway_synth.build(
        out=tmp_path / "rows", splits={"train": 3}, size=(256, 144), overrides=settings
    )
    assert runway_synth.verify(tmp_path / "rows") == 3
    rows = stored_rows(tmp_path / "rows")
    sample, labels = (
        from_row(rows[0]),
        json.loads(rows[0]["provenance"])["stages"][-1]["labels"],
    )
    assert sample.size_wh == (32, 32) and rows[0]["image"] != rows[1]["image"]
    known = [
        part is not None
        for part in (sample.mask, sample.objects, sample.runways, sample.columns["lighting"])
    ]
    assert (labels, known) == {
        "masks": ("kept", [True] * 4),
        "joint": ("generated", [True, True, False, False]),
        "unconditional": (None, [False] * 4),
    }[mode]


def test_masks_and_conditions_reach_the_ddpm(built, out):
    runway_synth.train_model("ddpm", built, out, steps=3, batch_size=2, **SMALL)
    job = pipeline_for(
        load_recipe("approach", NEAR | {"model.path": out, "model.steps": 2}, size=(256, 144)),
        "train",
    )
    given = prepared(job)
    changes = ({}, {"mask": given.mask[::-1].copy()}, {"columns": {"lighting": "dusk"}})
    first, *others = painter_of(job)([replace(given, **c) for c in changes], [0] * 3)
    assert all((first.image != other.image).mean() > 0.2 for other in others)


@pytest.mark.parametrize("family", ["sd", "sdxl"])
def test_the_diffusion_recipe_loads_a_trained_lora(built, tiny, out, family):
    model = tiny[family]["diffusion.model"]
    runway_synth.train_model(
        "lora",
        built,
        out,
        model=model,
        size=32,
        steps=6,
        learning_rate=0.05,
        prompt="sks, $weather",
    )
    assert all("lora" in name for name in load_file(out / "pytorch_lora_weights.safetensors"))

    def picture(**changes):
        settings = (
            tiny[family] | {"filter": False} | {f"diffusion.{k}": v for k, v in changes.items()}
        )
        return (
            pipeline_for(load_recipe("diffusion", settings, size=(96, 64)), "train")
            .sample(0)
            .image.astype(int)
        )

    plain = picture()
    assert np.abs(picture(lora=out) - plain).mean() > 0.5
    assert np.abs(picture(lora=out, lora_scale=0) - plain).mean() < 0.01


def test_a_lora_trains_over_a_frozen_model_in_half_precision(built, tiny, out, monkeypatch):
    monkeypatch.setattr("runway_synth.models.training.lora.half_precision", lambda _: torch.float16)
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", -1)
    sheets, draw = [], loop._draw_sheet
    monkeypatch.setattr(loop, "_draw_sheet", lambda *given: (sheets.append(given[0]), draw(*given)))
    model = tiny["sdxl"]["diffusion.model"]
    runway_synth.train_model("lora", built, out, model=model, size=32, steps=4, learning_rate=0.05)
    (task,) = sheets
    kinds = {(weight.requires_grad, weight.dtype) for weight in task.network.parameters()}
    assert kinds == {(False, torch.float16), (True, torch.float32)}
    layers = load_file(out / "pytorch_lora_weights.safetensors")
    assert any(layer.any() for name, layer in layers.items() if "lora.up" in name)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("gan", {}, "not one of cyclegan"),
        ("cyclegan", {}, "a reference is what"),
        ("ddpm", {"sise": 32}, "did you mean 'size'"),
        ("ddpm", {}, "has a mask with a runway"),
        ("lora", {"prompt": "$nothing"}, "a prompt can hold"),
    ],
)
def test_bad_requests_are_explained(reddish, out, kind, options, message):
    with pytest.raises(RunwaySynthError, match=message):
        runway_synth.train_model(kind, reddish, out, **options)
    assert not out.exists()
