"""A small centre-point detector that also gives masks and runway corners."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from pycocotools import mask as coco_mask
from torch import nn
from torch.nn import functional

from runway_synth.core.types import Array, Row
from runway_synth.models.backbone import Backbone, as_tensor, convolved, enlarged
from runway_synth.models.devices import autocast, device_for
from runway_synth.models.saving import load_weights, read_description

STRIDE, MASK_STRIDE = 8, 2
WORKING_SIDE_PX = 1280
# Larger objects are found in halved copies of the picture, down to the least size.
LEAST_PX, LARGEST_PX = 60, 150
MOST_DETECTIONS, LEAST_CONFIDENCE = 30, 0.02
# The planes of the head: is it a centre, where exactly, how large, the corners, then the classes.
HEAT, OFFSET, LOG_SIZE, CORNERS, CLASSES = 0, np.s_[1:3], np.s_[3:5], np.s_[5:13], np.s_[13:]


@dataclass(frozen=True)
class Detection:
    class_name: str
    confidence: float
    bbox: tuple[float, ...]
    rle: Row | None = None
    corners: Array | None = None


class Detector(nn.Module):
    def __init__(
        self, backbone: Backbone, classes: Sequence[str], masks: bool, corners: bool
    ) -> None:
        super().__init__()
        self.backbone, self.classes, self.masks, self.corners = (
            backbone,
            list(classes),
            masks,
            corners,
        )
        fine, middle, deep = backbone.widths
        self.from_deep = nn.Conv2d(deep, middle, 1)
        self.neck = convolved(middle, 80)
        self.head = nn.Conv2d(80, CLASSES.start + len(classes), 1)
        self.from_fine, self.from_neck = nn.Conv2d(fine, 24, 1), nn.Conv2d(80, 24, 1)
        # Two masks: of runways, and of whatever else, since that may lie on a runway.
        self.mask_head = nn.Sequential(
            nn.ReLU(), convolved(24, 24), nn.Conv2d(24, 8, 1), nn.PixelShuffle(2)
        )
        # People draw boxes loosely, by some pixels and by some share. Learning that apart lets
        # their boxes and exact ones teach one head.
        self.looseness = nn.Parameter(torch.zeros(2, 2))
        with torch.no_grad():
            bias = torch.zeros(self.head.out_channels)
            bias[HEAT], bias[LOG_SIZE] = -4, 1.3
            self.head.bias = nn.Parameter(bias)

    @property
    def description(self) -> Row:
        labels = {"classes": self.classes, "masks": self.masks, "corners": self.corners}
        return {"kind": "detector", "backbone": self.backbone.shape, **labels}

    @classmethod
    def load(cls, folder: str | Path, device: str = "auto") -> "Detector":
        stored = read_description(folder, ["detector"])
        detector = cls(
            Backbone.shaped(stored["backbone"]),
            stored["classes"],
            stored["masks"],
            stored["corners"],
        )
        load_weights(detector, folder)
        return detector.to(device_for(device), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        with autocast(batch.device):
            fine, middle, deep = self.backbone(batch)
            neck = self.neck(middle + enlarged(self.from_deep(deep)))
            masks = (
                self.mask_head(self.from_fine(fine) + enlarged(self.from_neck(neck))).float()
                if self.masks
                else None
            )
        return self.head(neck.float()), masks

    def loosened(self, size_px: torch.Tensor, scale: torch.Tensor | float) -> torch.Tensor:
        """(n, 2) exact sizes as people would draw them, in a picture enlarged by `scale`."""
        # The factors let these few numbers get to their size within a short training.
        return (size_px * (1 + 4 * self.looseness[0]) + 200 * self.looseness[1] * scale).clamp(
            min=1
        )

    def _mask(self, logits: Array, bbox: Array, to_image: Array, size_wh: tuple[int, int]) -> Row:
        margin = 0.08 * bbox[2:] + 2
        left, top = np.floor(bbox[:2] - margin).clip(0, np.subtract(size_wh, 1)).astype(int)
        right, bottom = (
            np.ceil(bbox[:2] + bbox[2:] + margin).clip((left + 1, top + 1), size_wh).astype(int)
        )
        step = MASK_STRIDE * to_image
        enlarge = np.c_[np.diag(step), step / 2 - 0.5 - (left, top)]
        window = cv2.warpAffine(
            logits, enlarge, (right - left, bottom - top), borderMode=cv2.BORDER_REPLICATE
        )
        mask = np.zeros(size_wh[::-1], np.uint8, order="F")
        mask[top:bottom, left:right] = window > 0
        return dict(coco_mask.encode(mask))

    def _candidates(self, image: Array, scale: float, loose: bool) -> Iterator[tuple[float, Row]]:
        """Detections in a copy of the picture at one scale, each with its size there."""
        size_wh = [max(round(side * scale), 1) for side in image.shape[1::-1]]
        to_image = np.divide(image.shape[1::-1], size_wh)
        small = cv2.resize(image, size_wh, interpolation=cv2.INTER_AREA)
        padded = np.pad(
            small, [(0, -side % (2 * STRIDE)) for side in size_wh[::-1]] + [(0, 0)], "edge"
        )
        planes, masks = self(as_tensor(padded[None], self.looseness.device))
        heat = planes[:, HEAT].sigmoid()
        peaks = (heat * (heat == functional.max_pool2d(heat, 3, 1, 1))).flatten()
        confidences, cells = peaks.topk(min(MOST_DETECTIONS, len(peaks)))
        for confidence, cell in zip(confidences.tolist(), cells.tolist(), strict=True):
            if confidence < LEAST_CONFIDENCE:
                return
            row, column = divmod(cell, planes.shape[3])
            values = planes[0, :, row, column]
            exact_px = values[LOG_SIZE].clamp(max=6).exp() * STRIDE
            size = (self.loosened(exact_px, scale) if loose else exact_px).cpu().numpy() * to_image
            centre = (values[OFFSET].cpu().numpy() + (column + 0.5, row + 0.5)) * STRIDE * to_image
            share, number = values[CLASSES].softmax(0).max(0)
            name = self.classes[int(number)]
            corners = centre + values[CORNERS].view(4, 2).cpu().numpy() * size
            yield (
                float(exact_px.max()),
                {
                    "class_name": name,
                    "confidence": confidence * float(share),
                    "bbox": np.r_[centre - size / 2, size],
                    "corners": corners if self.corners and name == "runway" else None,
                    "logits": None if masks is None else masks[0, int(name != "runway")],
                    "to_image": to_image,
                },
            )

    @torch.no_grad()
    def detect(self, image: Array, loose: bool = False) -> list[Detection]:
        """With `loose`, boxes are as wide as those of the imported rows that it was trained on."""
        size_wh, found = (image.shape[1], image.shape[0]), []
        scale, least_px = min(1.0, WORKING_SIDE_PX / max(size_wh)), 0
        while True:
            last = max(size_wh) * scale <= LARGEST_PX
            candidates = self._candidates(image, scale, loose)
            found += [c for px, c in candidates if least_px <= px and (last or px <= LARGEST_PX)]
            if last:
                break
            scale, least_px = scale / 2, LEAST_PX
        kept = cv2.dnn.NMSBoxesBatched(
            [c["bbox"].tolist() for c in found],
            [c["confidence"] for c in found],
            [int(c["class_name"] != "runway") for c in found],
            0,
            0.35,
        )
        detections = []
        for c in (found[number] for number in kept[:MOST_DETECTIONS]):
            rle = (
                None
                if c["logits"] is None
                else self._mask(c["logits"].cpu().numpy(), c["bbox"], c["to_image"], size_wh)
            )
            start, end = np.cumsum(c["bbox"].reshape(2, 2), axis=0).clip(0, size_wh).tolist()
            bbox = (*start, end[0] - start[0], end[1] - start[1])
            detections.append(Detection(c["class_name"], c["confidence"], bbox, rle, c["corners"]))
        return detections

    def find_runways(self, image: Array) -> tuple[Array, Array]:
        """Boxes and their confidences, for the label filter."""
        runways = [found for found in self.detect(image) if found.class_name == "runway"]
        return np.reshape([r.bbox for r in runways], (-1, 4)), np.array(
            [r.confidence for r in runways]
        )
