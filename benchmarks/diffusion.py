"""Images a second from the diffusion recipe, beside a plain diffusers loop on the same model.

The weights are random, which changes no timing. `--full` gives them SDXL's sizes, for a GPU.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import diffusers
import torch
from PIL import Image
from random_models import stable_diffusion

from runway_synth.jobs import job_for
from runway_synth.networks.devices import device_for
from runway_synth.recipe_files import load_recipe
from runway_synth.runner import run

PLAIN_STEPS = 20


def plain_images_per_s(settings: dict[str, Any], rows: int, folder: Path) -> float:
    """Text to image, one at a time. Its control maps and prompts are ready beforehand."""
    device, job = device_for(), job_for(load_recipe("diffusion", settings), "train")
    dtype = torch.float16 if device.type == "cuda" else torch.float32
    net = diffusers.ControlNetModel.from_pretrained(settings["diffusion.controlnet"], dtype=dtype)
    pipeline = diffusers.StableDiffusionXLControlNetPipeline.from_pretrained(
        settings["diffusion.model"], controlnet=net, dtype=dtype, add_watermarker=False
    ).to(device)
    pipeline.set_progress_bar_config(disable=True)
    times_s = []
    for brief in [job.source(index) for index in range(rows + 1)]:
        stage = brief.inputs["stage"]
        pipeline(
            stage["prompt"],
            negative_prompt=stage["negative_prompt"],
            image=Image.fromarray(brief.inputs["controls"][0]),
            num_inference_steps=PLAIN_STEPS,
        ).images[0].save(folder / "plain.jpg")
        times_s.append(time.perf_counter())
    return rows / (times_s[-1] - times_s[0])


def our_images_per_s(settings: dict[str, Any], rows: int) -> float:
    """With rendering, scoring and writing. Nothing is rejected, as these weights paint noise."""
    job = job_for(
        load_recipe("diffusion", settings | {"filter": False}, splits={"train": rows}), "train"
    )
    job.sample(0)  # Loads the model.
    with tempfile.TemporaryDirectory() as out:
        start_s = time.perf_counter()
        run([job], Path(out), "timed", rows)
        return rows / (time.perf_counter() - start_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--rows", type=int, default=16)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pipeline, net = stable_diffusion(xl=True, scale="full" if given.full else "small")
        pipeline.save_pretrained(folder / "model")
        net.save_pretrained(folder / "control")
        del pipeline, net
        settings = {
            "size": "1024x1024" if given.full else "256x256",
            "diffusion.model": str(folder / "model"),
            "diffusion.controlnet": str(folder / "control"),
            # The stand-in tokenizer spends a token on each letter.
            "diffusion.prompt": "a runway, $weather, $lighting",
            "diffusion.negative_prompt": "drawing",
        }
        plain = plain_images_per_s(settings, max(given.rows // 4, 2), folder)
        print(f"plain loop, {PLAIN_STEPS} steps: {plain:.3f} images/s")
        cases: dict[str, dict[str, Any]] = {
            "default": {},
            "equal steps": {"diffusion.mode": "text", "diffusion.steps": PLAIN_STEPS},
        }
        for name, changes in cases.items():
            ours = our_images_per_s(settings | changes, given.rows)
            print(f"{name}: {ours:.3f} images/s, {ours / plain:.2f}x")


if __name__ == "__main__":
    main()
