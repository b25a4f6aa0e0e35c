"""DreamBooth-style LoRA for SD 1.5 or SDXL, with captions from the condition columns."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import diffusers
import numpy as np
import peft
import torch
from diffusers.training_utils import cast_training_params
from torch.nn import functional

from runway_synth.core.types import Array, Row
from runway_synth.labels.sample import Sample
from runway_synth.models.backbone import as_tensor
from runway_synth.models.devices import device_for, half_precision
from runway_synth.models.diffusion.embedding import PromptEncoder
from runway_synth.models.diffusion.families import Family
from runway_synth.models.diffusion.pipelines import load_base
from runway_synth.models.diffusion.prompts import compose
from runway_synth.models.diffusion.settings import DiffusionSettings
from runway_synth.models.locating import Located
from runway_synth.models.training.crops import cut, grid_of, labels_of, window_around
from runway_synth.models.training.loop import TrainingTask

ATTENTION = ("to_q", "to_k", "to_v", "to_out.0")


class LoraTask(TrainingTask):
    sheet_at_checkpoints = False  # It takes as long as dozens of steps, while other ranks wait.

    def __init__(
        self, samples: Sequence[Sample], base: Located, family: Family, settings: Row
    ) -> None:
        self._samples, self._settings, self.description = samples, settings, {"kind": "lora"}
        device = device_for()
        self._dtype = half_precision(device)
        self._pipeline = pipeline = load_base(base, family, "", device, self._dtype).to(device)
        self._encoder = PromptEncoder(pipeline, family.name)
        self._schedule = diffusers.DDPMScheduler.from_config(pipeline.scheduler.config)
        self._adapter = peft.LoraConfig(
            r=settings["rank"], lora_alpha=settings["rank"], target_modules=list(ATTENTION)
        )
        pipeline.unet.requires_grad_(False).add_adapter(self._adapter)
        # Only the adapters learn, so only they need full precision.
        cast_training_params(pipeline.unet, torch.float32)
        pipeline.unet.enable_gradient_checkpointing()
        self.network = pipeline.unet
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        self.optimisers = [torch.optim.AdamW(weights, settings["learning_rate"])]

    def _caption(self, sample: Sample) -> str:
        return compose(self._settings["prompt"], sample.columns, DiffusionSettings())

    def _loss(self, sample: Sample, rng: np.random.Generator, device: torch.device) -> torch.Tensor:
        pipeline, side_px, runways = (
            self._pipeline,
            self._settings["size"],
            labels_of(sample, ["runway"]),
        )
        # It is never mirrored, or the model would learn mirrored numerals.
        window = window_around(
            runways[0].bbox if runways else None, min(sample.size_wh), sample.size_wh, rng
        )
        with torch.no_grad():
            pixels = as_tensor(cut(sample.image, window, side_px)[None], device).to(self._dtype)
            clean = (
                pipeline.vae.encode(pixels).latent_dist.sample().float()
                * pipeline.vae.config.scaling_factor
            )
        noise = torch.randn_like(clean)
        time = torch.randint(self._schedule.config.num_train_timesteps, (1,), device=device)
        text = {
            name: part.to(device)
            for name, part in self._encoder.encode(self._caption(sample)).items()
        }
        sizes = clean.new_tensor([[side_px, side_px, 0, 0, side_px, side_px]])
        extra = (
            {"text_embeds": text["pooled_prompt_embeds"], "time_ids": sizes}
            if "pooled_prompt_embeds" in text
            else None
        )
        with torch.autocast(device.type, torch.float16, enabled=self._dtype == torch.float16):
            found = self.network(
                self._schedule.add_noise(clean, noise, time),
                time,
                text["prompt_embeds"],
                added_cond_kwargs=extra,
            ).sample
        velocity = self._schedule.config.prediction_type == "v_prediction"
        return functional.mse_loss(
            found.float(), self._schedule.get_velocity(clean, noise, time) if velocity else noise
        )

    def losses(self, rng: np.random.Generator, device: torch.device) -> Iterator[torch.Tensor]:
        numbers = rng.integers(len(self._samples), size=int(self._settings["batch_size"]))
        yield torch.stack(
            [self._loss(self._samples[number], rng, device) for number in numbers]
        ).mean()

    def sheet(self, device: torch.device) -> Array:
        side_px, pictures = self._settings["size"], []
        for number, sample in enumerate(self._samples[:3]):
            text = {
                name: part.to(device)
                for name, part in self._encoder.encode(self._caption(sample), "").items()
            }
            noise = torch.Generator().manual_seed(number)
            pictures += self._pipeline(
                **text, height=side_px, width=side_px, num_inference_steps=20, generator=noise
            ).images
        return grid_of(np.stack(pictures), len(pictures))

    def save(self, folder: Path) -> None:
        layers = diffusers.utils.convert_state_dict_to_diffusers(
            peft.get_peft_model_state_dict(self.network)
        )
        self._pipeline.save_lora_weights(
            folder, unet_lora_layers={name: layer.contiguous() for name, layer in layers.items()}
        )
