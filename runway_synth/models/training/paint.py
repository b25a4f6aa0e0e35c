"""The task of the line labeller's paint finder."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from tqdm.auto import tqdm

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import Marking
from runway_synth.labels.sample import Sample
from runway_synth.models.backbone import Backbone, as_images, as_tensor
from runway_synth.models.paint_finder import COLOURS, WIDTH_PX, PaintFinder
from runway_synth.models.training.crops import grid_of, relit
from runway_synth.models.training.loop import TrainingTask
from runway_synth.models.training.recognising import mask_loss

CROP_WH, MOST_FRAMES = (288, 112), 3000


_YELLOW = (
    Marking.TAXIWAY_LINE,
    Marking.TAXIWAY_EDGE,
    Marking.HOLDING_POSITION,
    Marking.CHEVRON,
    Marking.YELLOW_PAINT,
)
MARKINGS = {"yellow": _YELLOW, "white": tuple(m for m in Marking if m and m not in _YELLOW)}


class PaintTask(TrainingTask):
    network: PaintFinder

    def __init__(self, backbone: Backbone, samples: Sequence[Sample], settings: Row) -> None:
        self.network, self._settings = PaintFinder(backbone), settings
        self.description = {"kind": "paint", "backbone": backbone.shape}
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        self.optimisers = [torch.optim.AdamW(weights, settings["learning_rate"])]
        numbers = tqdm(
            range(min(len(samples), MOST_FRAMES)), "scaling frames", unit="row", leave=False
        )
        self._frames = [self._scaled(samples[number]) for number in numbers]

    @staticmethod
    def _scaled(sample: Sample) -> tuple[Array, Array]:
        """The picture with its paint as further channels, and some places where there is paint."""
        width, height = sample.size_wh
        size_wh = WIDTH_PX, max(height * WIDTH_PX // width, CROP_WH[1])
        paint = [
            np.isin(np.asarray(sample.marking_mask), MARKINGS[colour]) * np.uint8(255)
            for colour in COLOURS
        ]
        planes = np.dstack(
            [
                cv2.resize(plane, size_wh, interpolation=cv2.INTER_AREA)
                for plane in (sample.image, *paint)
            ]
        )
        return planes, np.argwhere(planes[::2, ::2, 3:].max(2) > 100)[::7, ::-1] * 2

    def _batch(self, rng: np.random.Generator, device: torch.device) -> torch.Tensor:
        crops = []
        for number in rng.integers(len(self._frames), size=int(self._settings["batch_size"])):
            planes, places = self._frames[number]
            room = np.subtract(planes.shape[1::-1], CROP_WH)
            corner = rng.uniform((0, 0.3), 1) * room
            if len(places) and rng.random() < 0.8:
                corner = rng.choice(places) - rng.uniform(0.1, 0.8, 2) * CROP_WH
            left, top = corner.clip(0, room).astype(int)
            crop = planes[top : top + CROP_WH[1], left : left + CROP_WH[0]][
                :, :: rng.choice((-1, 1))
            ]
            crops.append(
                np.dstack([relit(np.ascontiguousarray(crop[..., :3]), rng), crop[..., 3:]])
            )
        return as_tensor(np.stack(crops), device)

    def losses(self, rng: np.random.Generator, device: torch.device) -> Iterator[torch.Tensor]:
        batch = self._batch(rng, device)
        yield mask_loss(self.network(batch[:, :3]), (batch[:, 3:] + 1) / 2)

    def sheet(self, device: torch.device) -> Array:
        pictures = self._batch(np.random.default_rng(0), device)[:4, :3]
        found = self.network(pictures).sigmoid()[:, [0, 0, 1]] * 2 - 1
        return grid_of(as_images(torch.cat([pictures, found])), len(pictures))
