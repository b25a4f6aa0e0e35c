"""Real diffusers pipelines with random weights."""

from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

_TWO_LEVELS = {
    "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D"),
    "up_block_types": ("CrossAttnUpBlock2D", "UpBlock2D"),
    "layers_per_block": 1,
    "norm_num_groups": 4,
    "attention_head_dim": 2,
}
_THREE_LEVELS = {
    "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
    "up_block_types": ("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
    "use_linear_projection": True,
}
# The UNet; the VAE's widths; and the width, layers and heads of each text encoder.
# `full` has the sizes of SDXL, and `small` its shape at a tenth of the width.
SCALES: dict[str, tuple[dict[str, Any], tuple[int, ...], tuple[tuple[int, int, int], ...]]] = {
    "tiny": (_TWO_LEVELS | {"block_out_channels": (16, 32)}, (8,) * 4, ((16, 2, 2),) * 2),
    "small": (
        _THREE_LEVELS
        | {
            "block_out_channels": (32, 64, 128),
            "attention_head_dim": (1, 1, 2),
            "transformer_layers_per_block": (1, 2, 10),
        },
        (12, 24, 48, 48),
        ((80, 12, 2), (128, 32, 2)),
    ),
    "full": (
        _THREE_LEVELS
        | {
            "block_out_channels": (320, 640, 1280),
            "attention_head_dim": (5, 10, 20),
            "transformer_layers_per_block": (1, 2, 10),
        },
        (128, 256, 512, 512),
        ((768, 12, 12), (1280, 32, 20)),
    ),
}


def _tokenizer(length: int = 77) -> Any:
    alphabet = sorted(ByteLevel.alphabet())
    words = [
        *alphabet,
        *(f"{letter}</w>" for letter in alphabet),
        "<|startoftext|>",
        "<|endoftext|>",
    ]
    vocabulary = {word: number for number, word in enumerate(words)}
    return transformers.CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=length)


def _clip(width: int, layers: int, heads: int) -> Any:
    ends = {"vocab_size": 514, "bos_token_id": 512, "eos_token_id": 513, "pad_token_id": 513}
    widths = {"hidden_size": width, "intermediate_size": 4 * width, "projection_dim": width}
    return transformers.CLIPTextConfig(
        num_hidden_layers=layers, num_attention_heads=heads, **widths, **ends
    )


def _vae(scale: str, **options: Any) -> Any:
    return diffusers.AutoencoderKL(
        down_block_types=["DownEncoderBlock2D"] * 4,
        up_block_types=["UpDecoderBlock2D"] * 4,
        block_out_channels=SCALES[scale][1],
        layers_per_block=1 if scale == "tiny" else 2,
        norm_num_groups=32 if scale == "full" else 4,
        **options,
    )


def _awake(net: Any, deviation: float = 0.3) -> Any:
    """A new ControlNet's outputs are zero by design."""
    for name, weight in net.named_parameters():
        if name.startswith("controlnet_"):
            torch.nn.init.normal_(weight, std=deviation)
    return net


def stable_diffusion(xl: bool, scale: str = "tiny") -> tuple[Any, Any]:
    """A pipeline, and a ControlNet for it."""
    shape, _, (first, second) = SCALES[scale]
    if xl:
        shape = shape | {
            "addition_embed_type": "text_time",
            "addition_time_embed_dim": 8,
            "projection_class_embeddings_input_dim": 48 + second[0],
        }
    unet = diffusers.UNet2DConditionModel(
        sample_size=8, cross_attention_dim=first[0] + xl * second[0], **shape
    )
    with torch.device("cpu"):  # It computes with NumPy.
        scheduler = diffusers.EulerDiscreteScheduler(
            beta_schedule="scaled_linear", beta_start=0.00085, beta_end=0.012, steps_offset=1
        )
    parts = {
        "vae": _vae(scale),
        "unet": unet,
        "text_encoder": transformers.CLIPTextModel(_clip(*first)),
        "tokenizer": _tokenizer(),
        "scheduler": scheduler,
    }
    if xl:
        encoder = transformers.CLIPTextModelWithProjection(_clip(*second))
        pipeline = diffusers.StableDiffusionXLPipeline(
            **parts, text_encoder_2=encoder, tokenizer_2=_tokenizer()
        )
    else:
        pipeline = diffusers.StableDiffusionPipeline(
            **parts, safety_checker=None, feature_extractor=None, requires_safety_checker=False
        )
    widths = (16, 32, 96, 256) if scale == "full" else (4, 4, 8, 8)
    net = diffusers.ControlNetModel.from_unet(unet, conditioning_embedding_out_channels=widths)
    return pipeline, _awake(net) if scale == "tiny" else net


def save_as_published(pipeline: Any, net: Any, folder: Path, name: str) -> dict[str, Any]:
    """Like a slim copy of SDXL's repo: only the `fp16` variant, and configs that say float16.

    Returns the settings that name the models.
    """
    for part in pipeline.components.values():
        if isinstance(part, torch.nn.Module):
            part.half()
    pipeline.save_pretrained(folder / name, variant="fp16")
    net.half().save_pretrained(folder / f"{name}-control")
    return {
        "diffusion.model": str(folder / name),
        "diffusion.controlnet": str(folder / f"{name}-control"),
    }


def flux() -> tuple[Any, Any]:
    sizes = {
        "in_channels": 16,
        "num_layers": 1,
        "num_single_layers": 1,
        "attention_head_dim": 16,
        "num_attention_heads": 2,
        "joint_attention_dim": 16,
        "pooled_projection_dim": 16,
        "axes_dims_rope": (4, 6, 6),
    }
    t5 = transformers.T5Config(
        vocab_size=514, d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2
    )
    pipeline = diffusers.FluxPipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(),
        vae=_vae("tiny", shift_factor=0.1),
        text_encoder=transformers.CLIPTextModel(_clip(16, 2, 2)),
        tokenizer=_tokenizer(),
        text_encoder_2=transformers.T5EncoderModel(t5),
        tokenizer_2=_tokenizer(160),
        transformer=diffusers.FluxTransformer2DModel(**sizes),
    )
    return pipeline, _awake(diffusers.FluxControlNetModel(**sizes))
