"""Run by test_predict.py as `with_ultralytics.py DATASET SCRATCH`."""

import sys
from pathlib import Path

import numpy as np
import torch
from ultralytics import YOLO
from ultralytics.data import YOLODataset
from ultralytics.data.utils import check_det_dataset

import runway_synth
from runway_synth.api.models import open_model
from runway_synth.evaluate import yolo
from runway_synth.formats.collection import open_image_set

near, scratch = map(Path, sys.argv[1:])

# Its own loader takes every label of rows with hidden, cut and tiny runways.
splits = {"train": 30, "validation": 2}
runway_synth.build(out=scratch / "awkward", splits=splits, size="160x96", workers=1)
rows = list(open_image_set(f"{scratch / 'awkward'}:train"))
for task in ("detect", "segment", "pose"):
    runway_synth.export_dataset(
        f"yolo-{task}", scratch / "awkward", scratch / task, classes=["runway"]
    )
    data = check_det_dataset(scratch / task / "data.yaml")
    labels = YOLODataset(data["train"], data=data, task=task, augment=False).labels
    for row, loaded in zip(rows, labels, strict=True):
        boxes = np.reshape([o.bbox for o in row.objects if o.category == 0], (-1, 4))
        expected = np.c_[boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]] / np.tile(row.size_wh, 2)
        np.testing.assert_allclose(loaded["bboxes"], expected, atol=1e-5)

yolo.SIDE_PX = 96
options = {"yolo": "yolo11n-pose.yaml", "steps": 2, "classes": ["runway"]}
runway_synth.evaluate_transfer(near, near, scratch / "report", **options)

# So short a training finds nothing, so it is made sure of itself.
model = YOLO(scratch / "report/model/yolo.pt")
for head in model.model.model[-1].cv3:
    torch.nn.init.constant_(head[-1].bias, 1)
model.save(weights := scratch / "sure.pt")
exported = YOLO(weights).export(format="onnx", imgsz=(64, 96), simplify=False)
sample = open_image_set(f"{near}:test").sample(0)
(theirs,) = YOLO(weights)(sample.image[..., ::-1].copy(), conf=0.02, max_det=100, verbose=False)
for given in (weights, YOLO(weights), exported):
    found = open_model(given).detect(sample)
    misses_px = [np.abs(d.corners - theirs.keypoints.xy[0].numpy()).max() for d in found]
    assert np.nanmin(misses_px) < 0.5, given
runway_synth.predict(weights, f"{near}:test", scratch / "predicted")
assert runway_synth.verify(scratch / "predicted", 1) == 6
