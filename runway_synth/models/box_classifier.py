"""Names what the detector has boxed, where there are too many classes for its own head."""

from typing import Any

import torch
import transformers
from torch import nn

from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.models.backbone import standardised
from runway_synth.models.corner_finder import crops_of
from runway_synth.models.devices import autocast

DEFAULT_EMBEDDING = "facebook/dinov2-small"
CROP_PX = 98
WIDENING, MARGIN_PX = 1.2, 4.0  # From a box to its window.
_SHAPE = (
    "hidden_size", "num_hidden_layers", "num_attention_heads", "mlp_ratio", "image_size",
    "patch_size", "use_swiglu_ffn",
)  # fmt: skip


def squares_around(boxes: torch.Tensor) -> torch.Tensor:
    """For (n, 4) boxes, (n, 3, 2) maps from a crop's x, y and 1 to pixels."""
    start, end = boxes[:, :2], boxes[:, 2:]
    reach = (end - start).amax(1) / 2 * WIDENING + MARGIN_PX
    return torch.cat([reach[:, None, None] * torch.eye(2).to(reach), (start + end)[:, None] / 2], 1)


class BoxClassifier(nn.Module):
    """One layer on a frozen DINOv2, whose features for a rendered thing suit a real one too."""

    def __init__(self, embedding: Any, class_count: int) -> None:
        super().__init__()
        config = embedding.config
        if config.model_type != "dinov2":
            raise RunwaySynthError(f"the embedding must be a DINOv2, not a {config.model_type}")
        self.shape: Row = {name: getattr(config, name) for name in _SHAPE}
        self.embedding = embedding.requires_grad_(False)
        # The last class is for a box that holds nothing.
        self.head = nn.Linear(config.hidden_size, class_count + 1).requires_grad_(False)

    @classmethod
    def shaped(cls, shape: Row, class_count: int) -> "BoxClassifier":
        return cls(transformers.Dinov2Model(transformers.Dinov2Config(**shape)), class_count)

    def features(self, crops: torch.Tensor) -> torch.Tensor:
        with autocast(crops.device):
            return torch.as_tensor(self.embedding.eval()(standardised(crops))[1]).float()

    def forward(self, image: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
        """The (n, classes) probabilities for n boxes in a (1, 3, h, w) picture."""
        crops = crops_of(image, squares_around(boxes), CROP_PX)
        return torch.as_tensor(self.head(self.features(crops))).softmax(1)[:, :-1]
