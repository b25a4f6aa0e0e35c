"""Naming the boxes of a detector that has many classes."""

import json

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.api.models import open_model
from runway_synth.formats.collection import open_dataset
from runway_synth.models.training.box_classifying import embedding_for

COLOURS = {"Bolt": (230, 40, 40), "Nut": (40, 220, 40), "Pen": (40, 40, 240)}


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    """One square in each picture, whose colour is its class."""
    folder, rng = tmp_path_factory.mktemp("squares"), np.random.default_rng(0)
    images, notes = [], []
    for number in range(40):
        image = rng.integers(90, 120, (96, 128, 3), np.uint8)
        left, top = rng.integers(5, 60, 2).tolist()
        image[top : top + 30, left : left + 30] = list(COLOURS.values())[number % 3]
        Image.fromarray(image).save(folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "group": f"clip{number}"})
        notes.append({"image_id": number, "category_id": number % 3, "bbox": [left, top, 30, 30]})
    classes = [{"id": number, "name": name} for number, name in enumerate(COLOURS)]
    (folder / "boxes.json").write_text(
        json.dumps({"images": images, "annotations": notes, "categories": classes})
    )
    splits = {"train": 0.7, "test": 0.3}
    runway_synth.import_dataset("coco", folder / "boxes.json", folder / "set", split=splits)
    return folder / "set"


@pytest.fixture(scope="module")
def model(squares, resnet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("named")
    torch.manual_seed(0)
    config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2)
    transformers.Dinov2Model(config).save_pretrained(folder / "dino")
    options = {"backbone": resnet, "embedding": folder / "dino", "classes": list(COLOURS)}
    return runway_synth.train_model("detector", squares, folder / "model", steps=80, **options)


def test_boxes_are_named_and_the_onnx_file_names_them_alike(squares, model, tmp_path, monkeypatch):
    monkeypatch.setattr("runway_synth.models.devices.has_fast_bfloat16", lambda device: False)
    ours = open_model(model)
    exported = open_model(runway_synth.export_onnx(model, tmp_path / "model.onnx", size="128x96"))
    for sample in open_dataset(f"{squares}:test", None):
        first, second = ours.detect(sample)[0], exported.detect(sample)[0]
        assert first.class_name == second.class_name == sample.objects[0].class_among(COLOURS)
        assert second.confidence == pytest.approx(first.confidence, abs=1e-3)


def test_a_confidence_leaves_out_just_the_fainter_detections(squares, model):
    sample = open_dataset(f"{squares}:test", None).sample(0)
    every = open_model(model).detect(sample)
    assert len(every) > 1
    (kept,) = open_model(model, (every[0].confidence + every[1].confidence) / 2).detect(sample)
    assert (kept.class_name, kept.bbox) == (every[0].class_name, every[0].bbox)


def test_the_names_of_one_box_are_one_detection_of_debris(squares, out):
    def unsure(image):
        rows, columns = np.nonzero(image.max(2) > 200)
        bbox = (columns.min(), rows.min(), 30, 30)
        return [runway_synth.Detection(name, 0.3, bbox) for name in COLOURS]

    report = runway_synth.evaluate_transfer(
        None, squares, out, checkpoint=unsure, classes=["debris"]
    )
    assert report["metrics"]["f1"]["value"] == 1


def test_only_several_fine_classes_need_an_embedding(squares, resnet, out):
    assert not embedding_for(["runway", "aiming", "wide_body", "fighter", "Bolt"], "absent")
    assert not embedding_for(list(COLOURS), "none")
    with pytest.raises(RunwaySynthError, match="must be a DINOv2, not a resnet"):
        runway_synth.evaluate_transfer(squares, squares, out, backbone=resnet, embedding=resnet)
