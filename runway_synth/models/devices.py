"""Where models run, and in what precision."""

import os

import torch

from runway_synth.errors import RunwaySynthError


def device_for(wanted: str = "auto") -> torch.device:
    """`auto` takes a GPU if there is one. Under accelerate or torchrun, each rank takes its own."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    kind = next(name for name in present if present[name]) if wanted == "auto" else wanted
    if not present[kind]:
        raise RunwaySynthError(f"compute.device is {kind}, but PyTorch finds no such GPU")
    if kind != "cuda":
        return torch.device(kind)
    return torch.device(kind, int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def half_precision(device: torch.device) -> torch.dtype:
    """What large models are held in. A processor gains nothing by float16."""
    return torch.float32 if device.type == "cpu" else torch.float16


def autocast(device: torch.device) -> torch.autocast:
    """An exported model stays in full precision, which every runtime has."""
    wanted = not torch.compiler.is_exporting() and has_fast_bfloat16(device)
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted)
