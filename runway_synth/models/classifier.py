"""Tells one condition column from a picture, or from the part of it below the horizon."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from runway_synth.core.types import Array, Row
from runway_synth.models.backbone import Backbone, as_tensor
from runway_synth.models.devices import autocast, device_for
from runway_synth.models.horizon import find_horizon
from runway_synth.models.saving import load_weights, read_description

INPUT_SIZES = {"none": (176, 176), "below-horizon": (288, 80)}
# Of the frame's width: the band below the horizon, and the part of each side that is left out.
BAND, SIDES = 0.14, 0.08


def classifier_input(image: Array, crop: str) -> Array:
    if crop == "below-horizon":
        height, width, _ = image.shape
        top = int(np.clip(find_horizon(image)[:, 1].mean() - 0.005 * width, 0, height - 1))
        image = image[
            top : top + int(BAND * width) + 1, int(SIDES * width) : width - int(SIDES * width)
        ]
    return cv2.resize(image, INPUT_SIZES[crop], interpolation=cv2.INTER_AREA)


class Classifier(nn.Module):
    def __init__(self, backbone: Backbone, column: str, values: Sequence[str], crop: str) -> None:
        super().__init__()
        self.backbone, self.column, self.values, self.crop = backbone, column, list(values), crop
        self.head = nn.Linear(2 * backbone.widths[2], len(values))

    @property
    def description(self) -> Row:
        task = {"column": self.column, "values": self.values, "crop": self.crop}
        return {"kind": "classifier", "backbone": self.backbone.shape, **task}

    @classmethod
    def load(cls, folder: str | Path, device: str = "auto") -> "Classifier":
        stored = read_description(folder, ["classifier"])
        classifier = cls(
            Backbone.shaped(stored["backbone"]), stored["column"], stored["values"], stored["crop"]
        )
        load_weights(classifier, folder)
        return classifier.to(device_for(device))

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        with autocast(batch.device):
            deep = self.backbone(batch)[2]
        deep = deep.float()
        # The maximum keeps one painted line from being lost in the mean of the pavement.
        return torch.as_tensor(self.head(torch.cat([deep.mean((2, 3)), deep.amax((2, 3))], 1)))

    @torch.no_grad()
    def classify(self, image: Array) -> tuple[str, float]:
        """The value, and its probability."""
        batch = as_tensor(classifier_input(image, self.crop)[None], self.head.weight.device)
        share, number = self(batch)[0].softmax(0).max(0)
        return self.values[int(number)], float(share)
