"""The pretrained ResNet that the detector and the classifier stand on."""

from typing import Any

import numpy as np
import torch
import transformers
from torch import nn

from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.models.locating import Located

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def as_tensor(images: Array, device: torch.device) -> torch.Tensor:
    """(n, h, w, channels) bytes as (n, channels, h, w) from -1 to 1."""
    batch = torch.from_numpy(np.array(images)).to(device)
    return batch.permute(0, 3, 1, 2).float() / 127.5 - 1


def as_images(batch: torch.Tensor) -> Array:
    levels = ((batch.detach().float() + 1) * 127.5).round().clamp(0, 255)
    return levels.byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()


def standardised(
    batch: torch.Tensor, mean: Any = IMAGENET_MEAN, deviation: Any = IMAGENET_DEVIATION
) -> torch.Tensor:
    mean, deviation = (batch.new_tensor(values).view(3, 1, 1) for values in (mean, deviation))
    return ((batch + 1) / 2 - mean) / deviation


def pretrained(model: Located) -> Any:
    """A transformers model, without the report on the classifier head that is left out."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with model.loading():
            # Left unsaid, the precision would be the one that the config names.
            return transformers.AutoModel.from_pretrained(
                model.source, dtype=torch.float32, **model.pinned
            )
    finally:
        transformers.logging.set_verbosity(verbosity)


class Backbone(nn.Module):
    """Gives features at strides 4, 8 and 16. The first are left as they were pretrained."""

    def __init__(self, resnet: Any) -> None:
        super().__init__()
        if resnet.config.model_type != "resnet":
            raise RunwaySynthError(
                f"the backbone must be a ResNet, not a {resnet.config.model_type}"
            )
        shape = (
            "embedding_size",
            "hidden_sizes",
            "depths",
            "layer_type",
            "downsample_in_bottleneck",
        )
        self.shape: Row = {name: getattr(resnet.config, name) for name in shape}
        self.widths: list[int] = resnet.config.hidden_sizes[:3]
        self.frozen = nn.Sequential(resnet.embedder, resnet.encoder.stages[0]).requires_grad_(False)
        self.middle, self.deep = resnet.encoder.stages[1:3]

    @classmethod
    def shaped(cls, shape: Row) -> "Backbone":
        return cls(transformers.ResNetModel(transformers.ResNetConfig(**shape)))

    def forward(self, batch: torch.Tensor) -> tuple[torch.Tensor, ...]:
        fine = self.frozen.eval()(standardised(batch))
        middle = self.middle(fine)
        return fine, middle, self.deep(middle)


def convolved(channels: int, width: int) -> nn.Module:
    conv = nn.Conv2d(channels, width, 3, padding=1, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(width), nn.ReLU())


def enlarged(coarse: torch.Tensor) -> torch.Tensor:
    return nn.functional.interpolate(coarse, scale_factor=2, mode="bilinear")
