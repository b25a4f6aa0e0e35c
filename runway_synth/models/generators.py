"""The networks that `runway-synth train` makes pictures with."""

from collections.abc import Sequence

import torch

from runway_synth.core.types import Row
from runway_synth.models.denoiser import Denoiser, seeded_noise
from runway_synth.models.guides import GUIDE_CHANNELS
from runway_synth.models.translator import Translator


def network_for(model: Row) -> Denoiser | Translator:
    if model["kind"] == "ddpm":
        return Denoiser(model, GUIDE_CHANNELS)
    paired = model["mode"] == "masks"
    return Translator(GUIDE_CHANNELS + 1 if paired else 3, model["width"], 8 if paired else 3)


def with_noise(guides: torch.Tensor, seeds: Sequence[int]) -> torch.Tensor:
    """A mask is flat inside, and a translator can make no texture out of nothing."""
    return torch.cat([guides, seeded_noise((1, *guides.shape[2:]), seeds).to(guides)], 1)
