"""Images a second from the diffusion recipe, beside a plain diffusers loop at equal steps.

The weights are random, which changes no timing. `make gpu-check` runs it at SDXL's full size.
"""

import tempfile
import time
from pathlib import Path
from typing import Any, cast

import diffusers
import torch
from PIL import Image
from random_models import save_as_published, stable_diffusion

from runway_synth.labels.sample import Sample
from runway_synth.models.devices import device_for, half_precision
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.pipeline.runner import run
from runway_synth.recipe.loading import load_recipe

STEPS, BATCH = 20, 4


def plain_images_per_s(settings: dict[str, Any], rows: int, folder: Path) -> float:
    """Text to image, one at a time. Its control maps and prompts are ready beforehand."""
    device, job = device_for(), pipeline_for(load_recipe("diffusion", settings), "train")
    dtype = half_precision(device)
    net = diffusers.ControlNetModel.from_pretrained(settings["diffusion.controlnet"], dtype=dtype)
    pipeline = diffusers.StableDiffusionXLControlNetPipeline.from_pretrained(
        settings["diffusion.model"], controlnet=net, dtype=dtype, variant="fp16"
    ).to(device)
    pipeline.set_progress_bar_config(disable=True)
    times_s = []
    for inputs in [cast(Sample, job.prepare(n)[1].kept).model_inputs for n in range(rows + 1)]:
        stage = inputs["stage"]
        pipeline(
            stage["prompt"],
            negative_prompt=stage["negative_prompt"],
            image=Image.fromarray(inputs["controls"][0]),
            num_inference_steps=STEPS,
        ).images[0].save(folder / "plain.jpg")
        times_s.append(time.perf_counter())
    return rows / (times_s[-1] - times_s[0])


def our_images_per_s(settings: dict[str, Any], rows: int) -> float:
    """With rendering, scoring and writing. Nothing is rejected, as these weights paint noise."""
    job = pipeline_for(
        load_recipe("diffusion", settings | {"filter": False}, splits={"train": rows}), "train"
    )
    list(job.samples(range(BATCH)))  # Loads and compiles the model.
    with tempfile.TemporaryDirectory() as out:
        start_s = time.perf_counter()
        run([job], Path(out), "timed", rows)
        return rows / (time.perf_counter() - start_s)


def random_sdxl(folder: Path, full: bool) -> dict[str, Any]:
    with device_for():
        models = stable_diffusion(xl=True, scale="full" if full else "small")
    return save_as_published(*models, folder, "sdxl") | {
        "size": "1024x1024" if full else "256x256",
        "diffusion.mode": "text",
        "diffusion.steps": STEPS,
        # The stand-in tokenizer spends a token on each letter.
        "diffusion.prompt": "a runway, $weather, $lighting",
        "diffusion.negative_prompt": "drawing",
    }


def compare(settings: dict[str, Any], rows: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        speeds = {"plain loop": plain_images_per_s(settings, max(rows // 4, 2), Path(scratch))}
    speeds["recipe"] = our_images_per_s(settings, rows)
    if torch.cuda.is_available():
        speeds["recipe, compiled"] = our_images_per_s(settings | {"compute.compile": True}, rows)
    for name, speed in speeds.items():
        print(f"{name}, {STEPS} steps: {speed:.3f} images/s, {speed / speeds['plain loop']:.2f}x")
    return speeds
