"""Tells yellow and white paint from cowlings, grass and glare, in frames taken on the ground.

A small copy of the frame says roughly where paint is. Each pixel there is then judged by its
neighbours at full size, as in PointRend, since many lines are only a pixel or two wide.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.models.backbone import Backbone, as_tensor, convolved, enlarged
from runway_synth.models.devices import autocast
from runway_synth.models.saving import load_weights, read_description

ROUGH_WIDTH_PX, MOST_WIDTH_PX = 480, 1280
COLOURS = ("yellow", "white")
WORTH_JUDGING = 0.01  # A pixel is judged if its rough likelihood, or a neighbour's, is above this.
POINTS_AT_ONCE = 8192
FEATURES = 48
# The neighbours that a pixel is judged by: all within three pixels, and some farther off.
_NEIGHBOURS_PX = torch.cat(
    [torch.cartesian_prod(steps, steps) for steps in (torch.arange(-3, 4), torch.arange(-8, 9, 4))]
)


def at_most_width(plane: Array, frame_width_px: int) -> Array:
    """A frame, or part of one, at the scale at which its pixels are judged."""
    if (scale := MOST_WIDTH_PX / frame_width_px) >= 1:
        return plane
    size_wh = [max(round(side * scale), 1) for side in plane.shape[1::-1]]
    return cv2.resize(plane, size_wh, interpolation=cv2.INTER_AREA)


def _tone(batch: torch.Tensor) -> torch.Tensor:
    """A logarithm, so that paint stands out alike in sun, shadow and night."""
    return (batch + 1.1).log()


def _at(planes: torch.Tensor, places: torch.Tensor, mode: str = "bilinear") -> torch.Tensor:
    """From (channels, h, w) at (n, k, 2) places from -1 to 1, (n, k, channels)."""
    values = functional.grid_sample(planes[None], places[None], mode, "border", False)
    return values[0].permute(1, 2, 0)


def nearby_likelihood(logits: torch.Tensor) -> torch.Tensor:
    """From (colours, h, w) rough logits, the (h, w) most that any paint has within a cell."""
    return functional.max_pool2d(logits.detach().amax(0, keepdim=True), 3, 1, 1)[0].sigmoid()


def point_inputs(
    image: torch.Tensor, features: torch.Tensor, logits: torch.Tensor, pixels: torch.Tensor
) -> torch.Tensor:
    """What is known of (n, 2) pixels of a (3, h, w) picture, which the other planes also span."""
    size = image.new_tensor([image.shape[2], image.shape[1]])
    places = (pixels[:, None] + 0.5) * 2 / size - 1
    patch = _tone(_at(image, places + _NEIGHBOURS_PX.to(size) * 2 / size, "nearest"))
    mean = patch.mean(1)
    patch = (patch - mean[:, None]).flatten(1)
    spread = patch.square().mean(1, keepdim=True).sqrt() + 0.02
    rough, context = (_at(planes, places)[:, 0] for planes in (logits.detach(), features))
    return torch.cat([rough / 4, context, patch / spread, mean, spread.log() + 2], 1)


class PaintFinder(nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone, (fine, middle, deep) = backbone, backbone.widths
        self.wide = nn.Sequential(
            nn.AvgPool2d(2), convolved(deep, middle), convolved(middle, middle)
        )
        self.from_deep, self.neck = nn.Conv2d(deep, middle, 1), convolved(middle, FEATURES)
        # The pixels themselves join in, since thin lines and their hue are faint in the features.
        self.from_fine = nn.Conv2d(fine + 3 * 16, FEATURES, 1)
        self.finish = nn.Sequential(nn.ReLU(), convolved(FEATURES, FEATURES))
        self.head = nn.Sequential(nn.Conv2d(FEATURES, 16 * len(COLOURS), 1), nn.PixelShuffle(4))
        inputs = len(COLOURS) + FEATURES + 3 * len(_NEIGHBOURS_PX) + 4
        self.point_head = nn.Sequential(
            *(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()),
            nn.Linear(128, len(COLOURS)),
        )

    @classmethod
    def load(cls, folder: str | Path) -> "PaintFinder":
        stored = read_description(folder, ["paint"])
        if not stored.get("point_head"):
            raise RunwaySynthError(
                f"{folder} is a paint finder of version 0.5.0 or older; train it again into a new "
                "folder with `runway-synth train paint`"
            )
        finder = cls(Backbone.shaped(stored["backbone"]))
        load_weights(finder, folder)
        return finder.to(memory_format=torch.channels_last)

    def forward(self, batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For small copies whose sides are multiples of 32: features, and rough logits."""
        tone = _tone(batch)
        detail = 4 * (tone - enlarged(enlarged(functional.avg_pool2d(tone, 4))))
        with autocast(batch.device):
            fine, middle, deep = self.backbone(batch)
            deep = self.from_deep(deep) + enlarged(self.wide(deep))
            context = enlarged(self.neck(middle + enlarged(deep)))
            pixels = functional.pixel_unshuffle(detail, 4).to(fine.dtype)
            features = self.finish(context + self.from_fine(torch.cat([fine, pixels], 1)))
            return features.float(), self.head(features).float() - 4

    def judged(self, inputs: torch.Tensor) -> torch.Tensor:
        """(n, colours) logits, from `point_inputs`."""
        with autocast(inputs.device):
            return torch.as_tensor(self.point_head(inputs)).float() + 2 * inputs[:, : len(COLOURS)]

    @torch.no_grad()
    def likelihoods(self, image: Array) -> dict[str, Array]:
        height, width, _ = image.shape
        size_wh = ROUGH_WIDTH_PX, max(round(height * ROUGH_WIDTH_PX / width / 32), 1) * 32
        small, full = (
            as_tensor(np.asarray(copy)[None], torch.device("cpu"))
            for copy in (
                cv2.resize(image, size_wh, interpolation=cv2.INTER_AREA),
                at_most_width(image, width),
            )
        )
        features, logits = self(small)
        planes = functional.interpolate(logits, full.shape[2:], mode="bilinear")[0].sigmoid()
        nearby = functional.interpolate(nearby_likelihood(logits[0])[None, None], full.shape[2:])
        for cells in (nearby[0, 0] > WORTH_JUDGING).nonzero().split(POINTS_AT_ONCE):
            inputs = point_inputs(full[0], features[0], logits[0], cells.flip(1))
            planes[:, *cells.T] = self.judged(inputs).sigmoid().T
        return {
            colour: cv2.resize(plane, (width, height))
            for colour, plane in zip(COLOURS, planes.contiguous().numpy(), strict=True)
        }
