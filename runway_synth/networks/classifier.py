"""Tells one condition column from a picture, or from the part of it below the horizon."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from runway_synth.horizon import find_horizon
from runway_synth.jit import Array
from runway_synth.networks.devices import autocast, device_for
from runway_synth.networks.saving import load_weights, read_description
from runway_synth.networks.trunk import Trunk, as_tensor
from runway_synth.schema import Row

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
    def __init__(self, trunk: Trunk, column: str, values: Sequence[str], crop: str) -> None:
        super().__init__()
        self.trunk, self.column, self.values, self.crop = trunk, column, list(values), crop
        self.head = nn.Linear(2 * trunk.widths[2], len(values))

    @property
    def description(self) -> Row:
        task = {"column": self.column, "values": self.values, "crop": self.crop}
        return {"kind": "classifier", "trunk": self.trunk.shape, **task}

    @classmethod
    def load(cls, folder: str | Path, device: str = "auto") -> "Classifier":
        stored = read_description(folder, ["classifier"])
        classifier = cls(
            Trunk.shaped(stored["trunk"]), stored["column"], stored["values"], stored["crop"]
        )
        load_weights(classifier, folder)
        return classifier.to(device_for(device))

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        with autocast(batch.device):
            deep = self.trunk(batch)[2]
        deep = deep.float()
        # The maximum keeps one painted line from being lost in the mean of the pavement.
        return torch.as_tensor(self.head(torch.cat([deep.mean((2, 3)), deep.amax((2, 3))], 1)))

    @torch.no_grad()
    def classify(self, image: Array) -> tuple[str, float]:
        """The value, and its probability."""
        batch = as_tensor(classifier_input(image, self.crop)[None], self.head.weight.device)
        share, number = self(batch)[0].softmax(0).max(0)
        return self.values[int(number)], float(share)
