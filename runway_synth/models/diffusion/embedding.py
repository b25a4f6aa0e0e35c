"""Weighted prompts as the tensors that pipelines take, each encoded once."""

from functools import lru_cache
from typing import Any

import compel
import torch

from runway_synth.models.diffusion.pipelines import execution_device

MAX_CACHED_PROMPTS = 512
Embedding = dict[str, torch.Tensor]
_WEIGHERS = {
    "StableDiffusion": "CompelForSD",
    "StableDiffusionXL": "CompelForSDXL",
    "Flux": "CompelForFlux",
}


class PromptEncoder:
    def __init__(self, pipeline: Any, family: str, inversions: bool = False) -> None:
        words = compel.DiffusersTextualInversionManager(pipeline) if inversions else None
        self._weigh = getattr(compel, _WEIGHERS[family])(
            pipeline, words, execution_device(pipeline)
        )
        self._guided = family != "Flux"  # Flux is distilled to do without a negative prompt.
        self.encode = lru_cache(MAX_CACHED_PROMPTS)(self._encode)

    @torch.no_grad()
    def _encode(self, prompt: str, negative_prompt: str | None = None) -> Embedding:
        encoded = self._weigh(prompt, negative_prompt=negative_prompt if self._guided else None)
        parts = {
            "prompt_embeds": encoded.embeds,
            "pooled_prompt_embeds": encoded.pooled_embeds,
            "negative_prompt_embeds": encoded.negative_embeds,
            "negative_pooled_prompt_embeds": encoded.negative_pooled_embeds,
        }
        return {name: part.cpu() for name, part in parts.items() if part is not None}
