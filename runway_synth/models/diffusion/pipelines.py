"""Finds, checks and loads the models of a recipe as one diffusers pipeline.

No other module uses private parts of diffusers, whose version setup.cfg bounds for that reason.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import diffusers
import torch
from diffusers.models.controlnets import FluxMultiControlNetModel

from runway_synth.errors import RunwaySynthError
from runway_synth.models.devices import device_for, half_precision, has_fast_bfloat16
from runway_synth.models.diffusion.families import (
    FLUX,
    SCHEDULERS,
    SDXL,
    Family,
    Sampling,
    check_fits_device,
    family_of,
    read_config,
    sampling_for,
)
from runway_synth.models.diffusion.settings import DiffusionSettings
from runway_synth.models.locating import Located, locate
from runway_synth.recipe.model_runs import Compute

_TASKS = {"text": "", "image": "Img2Img", "inpaint": "Inpaint", "outpaint": "Inpaint"}
# A Union net may call itself a plain one, but still counts its kinds of control.
_UNION_KEYS = ("num_control_type", "num_mode")


@dataclass(frozen=True)
class Models:
    base: Located
    family: Family
    sampling: Sampling
    controlnets: tuple[Located, ...]
    loras: tuple[tuple[Located, float], ...]  # Each with its scale.
    inversions: tuple[Located, ...]

    def to_row(self) -> dict[str, Any]:
        extras = {
            "controlnet": self.controlnets,
            "lora": [lora for lora, _ in self.loras],
            "textual_inversion": self.inversions,
        }
        return {"model": self.base.name, "revision": self.base.revision} | {
            name: [model.to_row() for model in models] for name, models in extras.items()
        }


def find_models(settings: DiffusionSettings, compute: Compute) -> Models:
    """Everything that can be known to be wrong without downloading or loading weights."""
    base = locate(settings.model, "diffusion.model")
    family = family_of(base, "diffusion.model")
    sampling = sampling_for(family, settings)
    check_fits_device(base, "diffusion.model", compute.device)
    controlnets, loras, inversions = (
        tuple(locate(name, f"diffusion.{setting}") for name in getattr(settings, setting))
        for setting in ("controlnet", "lora", "textual_inversion")
    )
    scaled = [(lora, settings.lora_scale) for lora in loras]
    if settings.preset == "few_step":
        name = settings.few_step_lora or str(family.few_step_lora)
        scaled.append((locate(name, "diffusion.few_step_lora"), 1.0))
    flux = family is FLUX
    own = read_config(base, f"{family.denoiser}/config.json", "diffusion.model")
    for net in controlnets:
        config = read_config(net, "config.json", "diffusion.controlnet")
        if any(map(config.get, _UNION_KEYS)):
            raise RunwaySynthError(
                f"diffusion.controlnet: {net.name} is a Union net; name plain ones instead"
            )
        width = "joint_attention_dim" if flux else "cross_attention_dim"
        kind = "FluxControlNetModel" if flux else "ControlNetModel"
        if config.get("_class_name") != kind or config.get(width) != own[width]:
            raise RunwaySynthError(
                f"diffusion.controlnet: {net.name} is no ControlNet for {base.name}"
            )
    if flux and inversions:
        raise RunwaySynthError("diffusion.textual_inversion works with SD 1.5 and SDXL, not Flux")
    return Models(base, family, sampling, controlnets, tuple(scaled), inversions)


def execution_device(pipeline: Any) -> Any:
    """Where it computes, which under offloading is not where its weights lie."""
    return pipeline._execution_device


def _add_inversion(pipeline: Any, model: Located) -> None:
    """The word for an embedding is its name, in angle brackets."""
    from diffusers.loaders.textual_inversion import load_textual_inversion_state_dicts

    token = f"<{Path(model.name).stem}>"
    (state,) = load_textual_inversion_state_dicts([model.source], **model.pinned)
    if "clip_g" not in state:
        return pipeline.load_textual_inversion(state, token)
    pipeline.load_textual_inversion(state["clip_l"], token)
    pipeline.load_textual_inversion(
        state["clip_g"], token, pipeline.tokenizer_2, pipeline.text_encoder_2
    )


def _in_own_precision(layer: Any, given: tuple[torch.Tensor]) -> tuple[torch.Tensor]:
    return (given[0].to(layer.weight.dtype),)


def load_base(
    base: Located, family: Family, task: str, device: torch.device, dtype: torch.dtype, **parts: Any
) -> Any:
    """A pipeline whose every part has a stated precision, whatever its config says."""
    dtypes = {"default": dtype}
    if family is SDXL and dtype == torch.float16:  # Its VAE overflows in float16.
        dtypes["vae"] = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
    with base.loading():
        pipeline = getattr(diffusers, f"{family.name}{task}Pipeline").from_pretrained(
            base.source,
            dtype=dtypes,
            variant=base.variant,
            **base.pinned,
            **family.options,
            **parts,
        )
    vae = pipeline.vae
    if family is SDXL:
        # The pipeline would cast the VAE there and back on each use, and an error in between
        # would leave it in the wrong precision. Casting its inputs changes no state.
        vae.register_to_config(force_upcast=False)
        vae.encoder.conv_in.register_forward_pre_hook(_in_own_precision)
        vae.post_quant_conv.register_forward_pre_hook(_in_own_precision)
    vae.enable_slicing()  # Decoding a batch at once takes more memory than denoising it.
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


def load_pipeline(models: Models, mode: str, compute: Compute) -> Any:
    device, flux = device_for(compute.device), models.family is FLUX
    dtype = torch.bfloat16 if flux and device.type != "cpu" else half_precision(device)
    net_class: Any = diffusers.FluxControlNetModel if flux else diffusers.ControlNetModel
    nets = []
    for net in models.controlnets:
        with net.loading():
            nets.append(
                net_class.from_pretrained(
                    net.source, dtype=dtype, variant=net.variant, **net.pinned
                )
            )
    controlnet = nets[0] if len(nets) == 1 else FluxMultiControlNetModel(nets) if flux else nets
    task = f"ControlNet{_TASKS[mode]}"
    pipeline = load_base(models.base, models.family, task, device, dtype, controlnet=controlnet)
    if sampler := models.sampling.sampler:
        scheduler = getattr(diffusers, SCHEDULERS[sampler])
        pipeline.scheduler = scheduler.from_config(pipeline.scheduler.config)
    scales = {f"lora{number}": scale for number, (_, scale) in enumerate(models.loras)}
    for name, (lora, _) in zip(scales, models.loras, strict=True):
        with lora.loading():
            pipeline.load_lora_weights(lora.source, adapter_name=name, **lora.pinned)
    if scales:
        # Merged into the weights, they cost nothing a step.
        pipeline.set_adapters(list(scales), list(scales.values()))
        pipeline.fuse_lora()
        pipeline.unload_lora_weights()
    for inversion in models.inversions:
        with inversion.loading():
            _add_inversion(pipeline, inversion)
    if compute.offload and device.type != "cpu":
        pipeline.enable_model_cpu_offload(device=device)
    else:
        pipeline.to(device)
    denoiser = getattr(pipeline, models.family.denoiser)
    for network in (denoiser, pipeline.controlnet, pipeline.vae):
        network.to(memory_format=torch.channels_last)
    if compute.compile:
        # One block's code serves all its repeats, so this takes seconds and not minutes.
        denoiser.compile_repeated_blocks()
    return pipeline
