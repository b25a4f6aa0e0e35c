"""Features of pictures from pretrained networks, cached between runs."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tqdm.auto import tqdm

from runway_synth.core.files import cache_folder, replacing
from runway_synth.core.random_streams import RandomStream, digest
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.collection import ImageSet
from runway_synth.labels.sample import Sample
from runway_synth.models.backbone import as_tensor, pretrained, standardised
from runway_synth.models.devices import device_for
from runway_synth.models.locating import locate
from runway_synth.models.training.crops import cut, labels_of, window_around

BATCH = 16
CLIP_MEAN, CLIP_DEVIATION = (
    (0.48145466, 0.4578275, 0.40821073),
    (0.26862954, 0.26130258, 0.27577711),
)


def cached(make: Callable[[], Array], *identity: object) -> Array:
    code = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("[ed]*.py"))]
    path = Path(cache_folder(), "features", f"{digest(code, *identity)[:24]}.npy")
    if not path.exists():
        values = make()
        with replacing(path) as file:
            np.save(file, values)
    return np.asarray(np.load(path))


def _framed(sample: Sample, window_px: int | None, side_px: int) -> Array:
    """The whole picture, since a centre crop would lose its sides; or a window with a runway."""
    image = sample.image
    if not window_px:
        return cv2.resize(image, (side_px, side_px), interpolation=cv2.INTER_AREA)
    boxes = [label.bbox for label in labels_of(sample, ["runway"])]
    side, rng = min(window_px, *image.shape[:2]), RandomStream(sample.group, sample.size_wh)
    return cut(
        image, window_around(boxes[0] if boxes else None, side, sample.size_wh, rng), side_px
    )


class Embedder:
    def __init__(self, name: str, setting: str, inception: bool = False) -> None:
        self.model, self._inception = locate(name, setting), inception
        self._device = device_for()

    @cached_property
    def _network(self) -> Callable[[torch.Tensor], torch.Tensor]:
        model = self.model
        if self._inception:
            import timm  # Slow to import.

            file = "model.safetensors"
            weights = load_file(
                hf_hub_download(model.source, file, revision=model.revision)
                if model.on_hub
                else Path(model.source, file)
            )
            inception = timm.create_model("inception_v3", num_classes=0)
            if inception.load_state_dict(weights, strict=False).missing_keys:
                raise RunwaySynthError(f"{model.name} is not an Inception v3 in timm's layout")
            return inception.to(self._device).eval()
        network = pretrained(model).to(self._device).eval()
        if network.config.model_type == "clip":
            return lambda batch: network.visual_projection(
                network.vision_model(
                    standardised(batch, CLIP_MEAN, CLIP_DEVIATION), interpolate_pos_encoding=True
                ).pooler_output
            )
        return lambda batch: network(standardised(batch)).pooler_output.flatten(1)

    @torch.no_grad()
    def _embed(self, samples: ImageSet, numbers: list[int], window_px: int | None) -> Array:
        side_px, parts = 299 if self._inception else 224, []
        label = f"{self.model.name} on {samples.name}"
        for start in tqdm(range(0, len(numbers), BATCH), label, unit="batch", leave=False):
            images = [
                _framed(samples.sample(n), window_px, side_px)
                for n in numbers[start : start + BATCH]
            ]
            parts.append(self._network(as_tensor(np.stack(images), self._device)).cpu().numpy())
        return np.concatenate(parts)

    def __call__(self, samples: ImageSet, limit: int, window_px: int | None) -> Array:
        numbers = samples.spread(limit)
        identity = samples.fingerprint, numbers, window_px, self.model.revision
        return cached(lambda: self._embed(samples, numbers, window_px), *identity)
