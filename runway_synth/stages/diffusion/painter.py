"""Turns samples into pictures with a diffusers pipeline."""

import inspect
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch

from runway_synth._version import GENERATOR
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.sample import Sample
from runway_synth.models.diffusion.embedding import Embedding, PromptEncoder
from runway_synth.models.diffusion.pipelines import Models, execution_device, load_pipeline
from runway_synth.models.diffusion.settings import DiffusionSettings
from runway_synth.recipe.model_runs import Compute
from runway_synth.stages.stage import noise_seed

# Pipelines would squeeze other sizes to fit, so pictures are padded to this and cut back after.
SIDE_MULTIPLE_PX = 16
USUAL_STRENGTHS = {"text": 1.0, "image": 0.5, "inpaint": 1.0, "outpaint": 1.0}


def _padded(pictures: Sequence[Array]) -> torch.Tensor:
    """(n, channels, h, w) from 0 to 1."""
    batch = torch.from_numpy(np.stack([np.atleast_3d(p) for p in pictures])).permute(0, 3, 1, 2)
    down, across = (-side % SIDE_MULTIPLE_PX for side in batch.shape[2:])
    levels = batch.float() / (1 if batch.dtype == torch.bool else 255)
    return torch.nn.functional.pad(levels, (0, across, 0, down), "replicate")


@dataclass
class DiffusionPainter:
    models: Models
    settings: DiffusionSettings
    mode: str
    compute: Compute
    seed: int

    def __post_init__(self) -> None:
        if self.models.sampling.steps * self.strength < 1:
            raise RunwaySynthError("diffusion.steps times diffusion.strength must be at least 1")

    @property
    def strength(self) -> float:
        chosen = None if self.mode == "text" else self.settings.strength
        return chosen or USUAL_STRENGTHS[self.mode]

    @cached_property
    def pipeline(self) -> Any:
        return load_pipeline(self.models, self.mode, self.compute)

    @cached_property
    def encoder(self) -> PromptEncoder:
        return PromptEncoder(self.pipeline, self.models.family.name, bool(self.models.inversions))

    def _denoise(
        self, samples: list[Sample], embeddings: list[Embedding], seeds: list[int]
    ) -> Array:
        settings, pipeline = self.settings, self.pipeline
        controls = [
            _padded(maps)
            for maps in zip(*(b.model_inputs["controls"] for b in samples), strict=True)
        ]
        scales = list(np.broadcast_to(settings.control_scale, len(controls)).tolist())
        takes = inspect.signature(pipeline.__call__).parameters
        arguments: dict[str, Any] = {
            name: torch.cat([e[name] for e in embeddings]).to(
                execution_device(pipeline), pipeline.controlnet.dtype
            )
            for name in embeddings[0]
        }
        single = len(controls) == 1
        arguments["control_image" if "control_image" in takes else "image"] = (
            controls[0] if single else controls
        )
        if self.mode != "text":
            arguments |= {
                "image": _padded([b.image for b in samples]),
                "strength": self.strength,
            }
        if "mask_image" in takes:
            arguments["mask_image"] = _padded([~b.model_inputs["kept"] for b in samples])
        if "control_mode" in takes and not single:
            arguments["control_mode"] = [None] * len(controls)  # Or Flux runs none of the nets.
        images = pipeline(
            **arguments,
            height=controls[0].shape[2],
            width=controls[0].shape[3],
            num_inference_steps=self.models.sampling.steps,
            guidance_scale=self.models.sampling.guidance,
            controlnet_conditioning_scale=scales[0] if single else scales,
            generator=[torch.Generator().manual_seed(seed) for seed in seeds],
            output_type="pt",
        ).images
        if not images.isfinite().all():
            raise RunwaySynthError(f"{self.models.base.name} gave pixels that are not numbers")
        return np.asarray((images.float() * 255).round().byte().permute(0, 2, 3, 1).cpu())

    def _finished(self, sample: Sample, image: Array, seed: int, attempt: int) -> Sample:
        width, height = sample.size_wh
        # Even inpainting alters the pixels that it is told to keep.
        picture = np.where(
            sample.model_inputs["kept"][..., None], sample.image, image[:height, :width]
        )
        used = ("control", "control_scale", "lora_scale")
        stage = sample.model_inputs["stage"] | self.models.to_row() | asdict(self.models.sampling)
        stage |= {name: getattr(self.settings, name) for name in used}
        stage |= {
            "strength": self.strength,
            "seed": seed,
            "attempt": attempt,
            "generator": GENERATOR,
        }
        return sample.through(stage, picture=np.ascontiguousarray(picture))

    @torch.no_grad()
    def __call__(self, samples: Sequence[Sample], attempts: Sequence[int]) -> list[Sample]:
        stages = [sample.model_inputs["stage"] for sample in samples]
        embeddings = [
            self.encoder.encode(stage["prompt"], stage["negative_prompt"]) for stage in stages
        ]
        seeds = [noise_seed(self.seed, b, n) for b, n in zip(samples, attempts, strict=True)]
        images: dict[int, Array] = {}
        # Long prompts take more tokens; padding the others would tie a row to its batch.
        lengths = [embedding["prompt_embeds"].shape[1] for embedding in embeddings]
        for length in sorted(set(lengths)):
            alike = [n for n, tokens in enumerate(lengths) if tokens == length]
            batch = (
                [samples[n] for n in alike],
                [embeddings[n] for n in alike],
                [seeds[n] for n in alike],
            )
            images |= zip(alike, self._denoise(*batch), strict=True)
        return [
            self._finished(sample, images[n], seeds[n], attempts[n])
            for n, sample in enumerate(samples)
        ]
