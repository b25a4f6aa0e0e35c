"""Tells yellow and white paint from cowlings, grass and glare, in frames taken on the ground."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from runway_synth.core.types import Array
from runway_synth.models.backbone import Backbone, as_tensor, convolved, enlarged
from runway_synth.models.devices import autocast
from runway_synth.models.saving import load_weights, read_description

WIDTH_PX = 640
COLOURS = ("yellow", "white")


class PaintFinder(nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone, (fine, middle, deep) = backbone, backbone.widths
        self.from_deep, self.neck = nn.Conv2d(deep, middle, 1), convolved(middle, 48)
        # The pixels themselves join in, since thin lines and their hue are faint in the features.
        self.from_fine = nn.Conv2d(fine + 3 * 16, 48, 1)
        self.head = nn.Sequential(
            nn.ReLU(), convolved(48, 48), nn.Conv2d(48, 16 * len(COLOURS), 1), nn.PixelShuffle(4)
        )

    @classmethod
    def load(cls, folder: str | Path) -> "PaintFinder":
        finder = cls(Backbone.shaped(read_description(folder, ["paint"])["backbone"]))
        load_weights(finder, folder)
        return finder

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        detail = 6 * (batch - functional.avg_pool2d(batch, 9, 1, 4, count_include_pad=False))
        with autocast(batch.device):
            fine, middle, deep = self.backbone(batch)
            context = enlarged(self.neck(middle + enlarged(self.from_deep(deep))))
            pixels = functional.pixel_unshuffle(detail, 4).to(fine.dtype)
            return (
                torch.as_tensor(
                    self.head(context + self.from_fine(torch.cat([fine, pixels], 1)))
                ).float()
                - 4
            )

    @torch.no_grad()
    def likelihoods(self, image: Array) -> dict[str, Array]:
        height, width, _ = image.shape
        size_wh = WIDTH_PX, max(round(height * WIDTH_PX / width / 16), 1) * 16
        small = cv2.resize(image, size_wh, interpolation=cv2.INTER_AREA)
        planes = self(as_tensor(np.asarray(small)[None], torch.device("cpu")))[0].sigmoid().numpy()
        return {
            colour: cv2.resize(plane, (width, height))
            for colour, plane in zip(COLOURS, planes, strict=True)
        }
