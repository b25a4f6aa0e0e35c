"""A small centre-point detector that also gives masks and runway corners."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from pycocotools import mask as coco_mask
from torch import nn
from torch.nn import functional

from runway_synth.core.types import Array, Row
from runway_synth.models.backbone import Backbone, as_tensor, convolved, enlarged
from runway_synth.models.box_classifier import BoxClassifier
from runway_synth.models.corner_finder import CornerFinder
from runway_synth.models.detections import LEAST_CONFIDENCE, Detection
from runway_synth.models.devices import autocast, device_for
from runway_synth.models.saving import load_weights, read_description

STRIDE, MASK_STRIDE = 8, 2
WORKING_SIDE_PX = 1280
# Larger objects are found in halved copies of the picture, down to the least size.
LEAST_PX, LARGEST_PX = 60, 150
MOST_DETECTIONS, MOST_REFINED, MOST_OVERLAP = 100, 3, 0.35
MOST_CLASSIFIED, WORTH_CLASSIFYING = 30, 0.06  # Boxes of a picture, and the least score.
OUTSIDE_PX = 4  # A corner farther than this beyond the picture would be a guess, and is left out.
# The planes of the head: is it a centre, where exactly, how large, the corners, then the classes.
HEAT, OFFSET, LOG_SIZE, CORNERS, CLASSES = 0, np.s_[1:3], np.s_[3:5], np.s_[5:13], np.s_[13:]


class Found(NamedTuple):
    """A fixed number of candidates, so that the same code exports to ONNX."""

    boxes: torch.Tensor  # Left, top, right and bottom.
    scores: torch.Tensor
    labels: torch.Tensor
    corners: torch.Tensor
    levels: torch.Tensor  # How often the picture was halved to find each.


def _pyramid(image: torch.Tensor) -> Iterator[tuple[torch.Tensor, torch.Tensor, bool]]:
    """Ever smaller copies, each with the picture's pixels for one of its own, and if it is last."""
    height, width = image.shape[2:]
    if (scale := WORKING_SIDE_PX / max(width, height)) < 1:
        size = [max(round(side * scale), 1) for side in (height, width)]
        image = functional.interpolate(image, size, mode="bilinear", antialias=True)
    to_image = image.new_tensor([width / image.shape[3], height / image.shape[2]])
    halvings = max(math.ceil(math.log2(max(image.shape[2:]) / LARGEST_PX)), 0)
    for level in range(halvings + 1):
        below, right = (-side % (2 * STRIDE) for side in image.shape[2:])
        image = functional.pad(image, (0, right, 0, below), "replicate")
        yield image, to_image * 2**level, level == halvings
        image = functional.avg_pool2d(image, 2)


def _overlaps(boxes: torch.Tensor) -> torch.Tensor:
    start, end = boxes[:, :2], boxes[:, 2:]
    shared = (end.minimum(end[:, None]) - start.maximum(start[:, None])).clamp(min=0).prod(2)
    areas = (end - start).prod(1)
    return shared / (areas + areas[:, None] - shared).clamp(min=1e-6)


class Detector(nn.Module):
    def __init__(
        self,
        backbone: Backbone,
        classes: Sequence[str],
        masks: bool,
        corners: bool,
        corner_finder: CornerFinder | None = None,
        box_classifier: BoxClassifier | None = None,
    ) -> None:
        super().__init__()
        self.backbone, self.classes, self.masks, self.corners = (
            backbone,
            list(classes),
            masks,
            corners,
        )
        self.corner_finder, self.box_classifier = corner_finder, box_classifier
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
        labels: Row = {"classes": self.classes, "masks": self.masks, "corners": self.corners}
        labels["corner_finder"] = self.corner_finder is not None
        labels["box_classifier"] = self.box_classifier and self.box_classifier.shape
        return {"kind": "detector", "backbone": self.backbone.shape, **labels}

    @classmethod
    def load(cls, folder: str | Path, device: str = "auto") -> "Detector":
        stored = read_description(folder, ["detector"])
        detector = cls(
            Backbone.shaped(stored["backbone"]),
            stored["classes"],
            stored["masks"],
            stored["corners"],
            CornerFinder(Backbone.shaped(stored["backbone"]))
            if stored.get("corner_finder")
            else None,
            BoxClassifier.shaped(shape, len(stored["classes"]))
            if (shape := stored.get("box_classifier"))
            else None,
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

    def head_label(self, name: str) -> int:
        """Under a box classifier, the head only tells a runway from the first other class."""
        if self.box_classifier and name != "runway":
            name = next(other for other in self.classes if other != "runway")
        return self.classes.index(name)

    def loosened(self, size_px: torch.Tensor, scale: torch.Tensor | float) -> torch.Tensor:
        """(n, 2) exact sizes as people would draw them, in a picture enlarged by `scale`."""
        # The factors let these few numbers get to their size within a short training.
        return (size_px * (1 + 4 * self.looseness[0]) + 200 * self.looseness[1] * scale).clamp(
            min=1
        )

    def _mask(self, logits: Array, bbox: Array, to_image: Array, size_wh: tuple[int, ...]) -> Row:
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

    def _candidates(
        self, planes: torch.Tensor, to_image: torch.Tensor, level: int, last: bool, loose: bool
    ) -> Found:
        """Those of one copy of the picture, whose size there is the one that it was taught."""
        heat, side_px = planes[:, HEAT].sigmoid(), planes[:, LOG_SIZE].amax(1).exp() * STRIDE
        wanted = heat == functional.max_pool2d(heat[None], 3, 1, 1)[0]
        wanted = wanted & (side_px >= LEAST_PX * (level > 0)) & ((side_px <= LARGEST_PX) | last)
        confidences, cells = (heat * wanted).flatten().topk(min(MOST_DETECTIONS, heat.numel()))
        values, columns = planes[0].flatten(1).T[cells], planes.shape[3]
        exact_px = values[:, LOG_SIZE].clamp(max=6).exp() * STRIDE
        size = (self.loosened(exact_px, 1 / to_image) if loose else exact_px) * to_image
        middles = torch.stack([cells % columns, cells // columns], 1) + 0.5
        centre = (values[:, OFFSET] + middles) * STRIDE * to_image
        shares, labels = values[:, CLASSES].softmax(1).max(1)
        corners = centre[:, None] + values[:, CORNERS].view(-1, 4, 2) * size[:, None]
        boxes = torch.cat([centre - size / 2, centre + size / 2], 1)
        return Found(boxes, confidences * shares, labels, corners, torch.full_like(labels, level))

    def _is_runway(self, labels: torch.Tensor) -> torch.Tensor:
        return labels == (self.classes.index("runway") if "runway" in self.classes else -1)

    def _strongest(self, found: Found) -> Found:
        """In order, with no score for one that a stronger one covers. Things may lie on runways."""
        order = found.scores.topk(min(MOST_DETECTIONS, len(found.scores))).indices
        found = Found(*(values[order] for values in found))
        runway = self._is_runway(found.labels)
        covered = (_overlaps(found.boxes) * (runway == runway[:, None])).triu(1).amax(0)
        return found._replace(scores=found.scores * (covered <= MOST_OVERLAP))

    def _classified(
        self, classifier: BoxClassifier, image: torch.Tensor, found: Found, confidence: float
    ) -> Found:
        """A box that may be one of several things is given once for each, with its share."""
        runway = self._is_runway(found.labels)
        scores, best = (found.scores * ~runway).topk(min(MOST_CLASSIFIED, len(runway)))
        if not torch.compiler.is_exporting():  # An exported graph has fixed shapes.
            count = max(int((scores >= max(confidence, WORTH_CLASSIFYING)).sum()), 1)
            scores, best = scores[:count], best[:count]
        each = scores[:, None] * classifier(image, found.boxes[best])
        each = each * ~self._is_runway(torch.arange(len(self.classes), device=each.device))
        table = (
            functional.one_hot(found.labels, len(self.classes)) * (found.scores * runway)[:, None]
        )
        scores, places = table.index_put((best,), table[best] + each).flatten().topk(len(runway))
        found = Found(*(values[places // len(self.classes)] for values in found))
        return found._replace(scores=scores, labels=places % len(self.classes))

    def _corners(self, image: torch.Tensor, found: Found, size: torch.Tensor) -> torch.Tensor:
        corners, runway = found.corners, self._is_runway(found.labels) & self.corners
        if self.corner_finder:
            best = (found.scores * runway).topk(min(MOST_REFINED, len(corners))).indices
            refined = self.corner_finder.corners(image, *found.boxes[best].chunk(2, 1))
            corners = corners.index_put((best,), refined)
        inside = ((corners > -OUTSIDE_PX) & (corners < size + OUTSIDE_PX)).all(2)
        return corners.where((inside & runway[:, None])[..., None], torch.nan)

    def find(
        self, image: torch.Tensor, loose: bool = False, confidence: float = LEAST_CONFIDENCE
    ) -> tuple[Found, list[Any]]:
        """In a (1, 3, h, w) picture. Also each level's mask logits, with their scale."""
        candidates, masks = [], []
        for level, (copy, to_image, last) in enumerate(_pyramid(image)):
            planes, logits = self(copy)
            candidates.append(self._candidates(planes, to_image, level, last, loose))
            masks.append((logits, to_image))
        found = self._strongest(Found(*map(torch.cat, zip(*candidates, strict=True))))
        size = image.new_tensor([image.shape[3], image.shape[2]])
        found = found._replace(boxes=found.boxes.clamp(min=0).minimum(size.repeat(2)))
        if self.box_classifier:
            found = self._classified(self.box_classifier, image, found, confidence)
        return found._replace(corners=self._corners(image, found, size)), masks

    @torch.no_grad()
    def detect(
        self,
        image: Array,
        loose: bool = False,
        confidence: float = LEAST_CONFIDENCE,
        masks: bool = True,
    ) -> list[Detection]:
        """With `loose`, boxes are as wide as those of the imported rows that it was trained on."""
        batch = as_tensor(image[None], self.looseness.device)
        found, mask_logits = self.find(batch, loose, confidence)
        kept = (values[found.scores >= confidence].cpu().numpy() for values in found)
        detections = []
        for box, score, label, corners, level in zip(*kept, strict=True):
            name, bbox = self.classes[label], np.r_[box[:2], box[2:] - box[:2]].astype(float)
            logits, to_image = mask_logits[level]
            rle = None
            if masks and logits is not None:
                plane = logits[0, int(name != "runway")].cpu().numpy()
                rle = self._mask(plane, bbox, to_image.cpu().numpy(), image.shape[1::-1])
            corners = corners.astype(float) if np.isfinite(corners).any() else None
            detections.append(Detection(name, float(score), tuple(bbox.tolist()), rle, corners))
        return detections

    def find_runways(self, image: Array) -> tuple[Array, Array]:
        """Boxes and their confidences, for the label filter."""
        detections = self.detect(image, masks=False)
        runways = [found for found in detections if found.class_name == "runway"]
        return np.reshape([r.bbox for r in runways], (-1, 4)), np.array(
            [r.confidence for r in runways]
        )
