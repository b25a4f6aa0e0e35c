"""Finds, checks and loads the models of a recipe as one diffusers pipeline."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import diffusers
import torch
from diffusers.models.controlnets import FluxMultiControlNetModel

from runway_synth.errors import RunwaySynthError
from runway_synth.networks.devices import device_for
from runway_synth.networks.locating import Located, locate
from runway_synth.recipe_stages import Compute, DiffusionSettings

# SD 1.5 has 860 million, and takes about a minute an image on a laptop's processor.
MOST_PARAMETERS_ON_CPU = 300_000_000
FAMILY_OPTIONS: dict[str, dict[str, Any]] = {
    "StableDiffusionXL": {"add_watermarker": False},
    # It would hand back black pictures, under labels of a runway.
    "StableDiffusion": {"safety_checker": None, "requires_safety_checker": False},
    "Flux": {},
}
_TASKS = {"text": "", "image": "Img2Img", "inpaint": "Inpaint", "outpaint": "Inpaint"}


def _config(model: Located, file: str, setting: str) -> dict[str, Any]:
    try:
        return dict(json.loads((model.configs / file).read_bytes()))
    except (OSError, ValueError):
        raise RunwaySynthError(
            f"{setting}: {model.name} has no readable {file}, so it isn't in diffusers' format"
        ) from None


def family_of(model: Located, setting: str) -> str:
    kind = _config(model, "model_index.json", setting).get("_class_name", "")
    family = next((name for name in FAMILY_OPTIONS if kind.startswith(name)), None)
    if family is None or kind.startswith("StableDiffusion3"):
        raise RunwaySynthError(f"{setting}: {model.name} is a {kind}, not SD 1.5, SDXL or Flux")
    return family


def check_fits_device(model: Located, setting: str, wanted: str) -> None:
    if wanted == "cpu" or device_for(wanted).type == "cuda":
        return
    part = "transformer" if family_of(model, setting) == "Flux" else "unet"
    config = _config(model, f"{part}/config.json", setting)
    with torch.device("meta"):
        parameters = getattr(diffusers, config["_class_name"]).from_config(config).num_parameters()
    if parameters > MOST_PARAMETERS_ON_CPU:
        raise RunwaySynthError(
            f"{model.name} has {parameters / 1e9:.1f} billion parameters and there is no GPU, so "
            "an image would take minutes. To run it all the same, set compute.device=cpu, or "
            "for training on_cpu=true"
        )


@dataclass(frozen=True)
class Models:
    base: Located
    family: str
    controlnets: tuple[Located, ...]
    loras: tuple[Located, ...]
    inversions: tuple[Located, ...]

    def to_row(self) -> dict[str, Any]:
        extras = {
            "controlnet": self.controlnets,
            "lora": self.loras,
            "textual_inversion": self.inversions,
        }
        return {"model": self.base.name, "revision": self.base.revision} | {
            name: [model.to_row() for model in models] for name, models in extras.items()
        }


def find_models(settings: DiffusionSettings, compute: Compute) -> Models:
    """Everything that can be known to be wrong without downloading or loading weights."""
    base = locate(settings.model, "diffusion.model")
    family = family_of(base, "diffusion.model")
    check_fits_device(base, "diffusion.model", compute.device)
    controlnets, loras, inversions = (
        tuple(locate(name, f"diffusion.{setting}") for name in getattr(settings, setting))
        for setting in ("controlnet", "lora", "textual_inversion")
    )
    flux = family == "Flux"
    own = _config(base, f"{'transformer' if flux else 'unet'}/config.json", "diffusion.model")
    for net in controlnets:
        config = _config(net, "config.json", "diffusion.controlnet")
        width = "joint_attention_dim" if flux else "cross_attention_dim"
        kind = "FluxControlNetModel" if flux else "ControlNetModel"
        if (
            config.get("_class_name") != kind
            or config.get(width) != own[width]
            or config.get("num_mode")
        ):
            raise RunwaySynthError(
                f"diffusion.controlnet: {net.name} is no ControlNet for {base.name}, or is a "
                "Union one"
            )
    if flux and inversions:
        raise RunwaySynthError("diffusion.textual_inversion works with SD 1.5 and SDXL, not Flux")
    return Models(base, family, controlnets, loras, inversions)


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


def load_pipeline(models: Models, mode: str, lora_scale: float, compute: Compute) -> Any:
    device, flux = device_for(compute.device), models.family == "Flux"
    dtype = torch.float32 if device.type == "cpu" else torch.bfloat16 if flux else torch.float16
    net_class: Any = diffusers.FluxControlNetModel if flux else diffusers.ControlNetModel
    nets = [
        net_class.from_pretrained(n.source, dtype=dtype, **n.pinned) for n in models.controlnets
    ]
    pipeline = getattr(
        diffusers, f"{models.family}ControlNet{_TASKS[mode]}Pipeline"
    ).from_pretrained(
        models.base.source,
        controlnet=nets[0] if len(nets) == 1 else FluxMultiControlNetModel(nets) if flux else nets,
        dtype=dtype,
        **models.base.pinned,
        **FAMILY_OPTIONS[models.family],
    )
    for number, lora in enumerate(models.loras):
        pipeline.load_lora_weights(lora.source, adapter_name=f"lora{number}", **lora.pinned)
    if models.loras:
        # Merged into the weights, they cost nothing a step.
        pipeline.set_adapters([f"lora{number}" for number in range(len(models.loras))])
        pipeline.fuse_lora(lora_scale=lora_scale)
        pipeline.unload_lora_weights()
    for inversion in models.inversions:
        _add_inversion(pipeline, inversion)
    pipeline.set_progress_bar_config(disable=True)
    pipeline.vae.enable_slicing()  # Decoding a batch at once takes more memory than denoising it.
    if compute.offload and device.type == "cuda":
        pipeline.enable_model_cpu_offload(device=device)
    else:
        pipeline.to(device)
    denoiser = pipeline.transformer if flux else pipeline.unet
    for network in (denoiser, pipeline.controlnet, pipeline.vae):
        network.to(memory_format=torch.channels_last)
    if compute.compile:
        denoiser.compile()
    return pipeline
