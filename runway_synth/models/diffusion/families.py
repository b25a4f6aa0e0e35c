"""The families of diffusion model that we run, and how each is sampled."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import diffusers
import torch

from runway_synth.errors import RunwaySynthError
from runway_synth.models.devices import device_for
from runway_synth.models.diffusion.settings import DiffusionSettings
from runway_synth.models.locating import Located

# SD 1.5 has 860 million, and takes about a minute an image on a laptop's processor.
MOST_PARAMETERS_ON_CPU = 300_000_000
SCHEDULERS = {
    "euler": "EulerDiscreteScheduler",
    "euler_ancestral": "EulerAncestralDiscreteScheduler",
    "dpm_solver": "DPMSolverMultistepScheduler",
    "unipc": "UniPCMultistepScheduler",
    "ddim": "DDIMScheduler",
    "lcm": "LCMScheduler",
}


@dataclass(frozen=True)
class Sampling:
    steps: int
    guidance: float
    sampler: str | None = None  # None is the one that the model was published with.


# LCM-LoRA's card asks for 2 to 8 steps, and a guidance from 1 to 2.
FEW_STEP = Sampling(8, 1.5, "lcm")


@dataclass(frozen=True)
class Family:
    name: str  # As it starts the names of diffusers' pipelines.
    sampling: Sampling  # The defaults of its text-to-image pipeline.
    few_step_lora: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    denoiser: str = "unet"


SDXL = Family(
    "StableDiffusionXL",
    Sampling(50, 5.0),
    "latent-consistency/lcm-lora-sdxl",
    {"add_watermarker": False},
)
SD = Family(
    "StableDiffusion",
    Sampling(50, 7.5),
    "latent-consistency/lcm-lora-sdv1-5",
    # The checker would hand back black pictures, under labels of a runway.
    {"safety_checker": None, "requires_safety_checker": False},
)
FLUX = Family("Flux", Sampling(28, 3.5), denoiser="transformer")


def read_config(model: Located, file: str, setting: str) -> dict[str, Any]:
    try:
        return dict(json.loads((model.configs / file).read_bytes()))
    except (OSError, ValueError):
        raise RunwaySynthError(
            f"{setting}: {model.name} has no readable {file}, so it isn't in diffusers' format"
        ) from None


def family_of(model: Located, setting: str) -> Family:
    kind = read_config(model, "model_index.json", setting).get("_class_name", "")
    family = next((family for family in (SDXL, SD, FLUX) if kind.startswith(family.name)), None)
    if family is None or kind.startswith("StableDiffusion3"):
        raise RunwaySynthError(f"{setting}: {model.name} is a {kind}, not SD 1.5, SDXL or Flux")
    return family


def sampling_for(family: Family, settings: DiffusionSettings) -> Sampling:
    """The preset's sampling, with whatever the recipe sets itself."""
    if family is FLUX and (settings.sampler or settings.preset == "few_step"):
        raise RunwaySynthError("diffusion.sampler and diffusion.preset are for SD 1.5 and SDXL")
    chosen = settings.model_dump(include={"sampler", "steps", "guidance"}, exclude_none=True)
    return replace(FEW_STEP if settings.preset == "few_step" else family.sampling, **chosen)


def check_fits_device(model: Located, setting: str, wanted: str) -> None:
    if wanted == "cpu" or device_for(wanted).type != "cpu":
        return
    config = read_config(model, f"{family_of(model, setting).denoiser}/config.json", setting)
    with torch.device("meta"):
        parameters = getattr(diffusers, config["_class_name"]).from_config(config).num_parameters()
    if parameters > MOST_PARAMETERS_ON_CPU:
        raise RunwaySynthError(
            f"{model.name} has {parameters / 1e9:.1f} billion parameters and there is no GPU, so "
            "an image would take minutes. To run it all the same, set compute.device=cpu, or "
            "for training on_cpu=true"
        )
