"""The one training loop: on accelerate, with progress, checkpoints, resume and sample sheets."""

import json
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from tqdm.auto import tqdm

from runway_synth.core.files import replacing, write_file
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.encoding import Encoding
from runway_synth.models.devices import device_for
from runway_synth.models.saving import DESCRIPTION, describe, save_weights

CHECKPOINT, SHEET = "checkpoint.pt", "samples.jpg"
CHECKPOINT_EVERY_S = 120.0
WARM_UP = 0.05


class TrainingTask(ABC):
    """What is particular to one kind of training."""

    network: torch.nn.Module  # Everything that learns.
    optimisers: list[torch.optim.Optimizer]
    description: Row
    sheet_at_checkpoints = True

    @abstractmethod
    def losses(self, rng: np.random.Generator, device: torch.device) -> Iterator[torch.Tensor]:
        """Draw a batch, and give a loss for each optimiser in turn."""

    def finish(self, steps: int, rng: np.random.Generator) -> None:  # noqa: B027
        """Fit whatever is fitted at once, after the steps."""

    def sheet(self, device: torch.device) -> Array | None:
        return None

    def save(self, folder: Path) -> None:
        save_weights(self.network, folder)


def is_trained(out: Path, settings: Row, overwrite: bool) -> bool:
    """Whether `out` holds this very model. Anything else there is only replaced on request."""
    settings, found = json.loads(json.dumps(settings)), None
    if (out / DESCRIPTION).exists():
        with suppress(ValueError):
            found = json.loads((out / DESCRIPTION).read_bytes()).get("settings")
        if found == settings:
            return True
    elif (out / CHECKPOINT).exists():
        found = json.loads(torch.load(out / CHECKPOINT, "cpu", mmap=True)["settings"])
    elif not (out.exists() and (out.is_file() or any(out.glob("[!.]*")))):
        return False
    if found is None:
        raise RunwaySynthError(
            f"{out} is not empty and holds no model of ours; choose another folder"
        )
    if found != settings:
        if not overwrite:
            changed = ", ".join(
                key for key in settings | found if found.get(key) != settings.get(key)
            )
            raise RunwaySynthError(
                f"{out} holds a model trained with other settings ({changed}). Pass --overwrite to "
                "replace it, or choose another --out"
            )
        (out / CHECKPOINT).unlink(missing_ok=True)
    return False


def _rate(step: int, steps: int) -> float:
    return min((step + 1) / (WARM_UP * steps), 0.5 + 0.5 * math.cos(math.pi * step / steps))


def _learnt(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    fixed = {name for name, weight in network.named_parameters() if not weight.requires_grad}
    return {name: value for name, value in network.state_dict().items() if name not in fixed}


def _draw_sheet(task: TrainingTask, out: Path, device: torch.device) -> None:
    task.network.eval()
    with torch.no_grad():
        if (sheet := task.sheet(device)) is not None:
            write_file(out / SHEET, Encoding().image(sheet))
    task.network.train()


def _resume(task: TrainingTask, out: Path, scaler: torch.GradScaler) -> int:
    if not (out / CHECKPOINT).exists():
        return 0
    stored = torch.load(out / CHECKPOINT, "cpu")
    task.network.load_state_dict(stored["network"], strict=False)
    for optimiser, state in zip(task.optimisers, stored["optimisers"], strict=True):
        optimiser.load_state_dict(state)
    if stored.get("scaler"):
        scaler.load_state_dict(stored["scaler"])
    return int(stored["step"])


def fit(task: TrainingTask, out: Path, settings: Row) -> None:
    """Train for `settings["steps"]`. Each step has its own seed, so a resumed run is the same."""
    accelerator = Accelerator(cpu=device_for().type == "cpu")
    device, steps, main = accelerator.device, settings["steps"], accelerator.is_main_process
    task.network.to(device).to(memory_format=torch.channels_last).train()
    # Small gradients would round to zero on their way through float16 layers.
    halved = any(weight.dtype == torch.float16 for weight in task.network.parameters())
    scaler = torch.GradScaler(device.type, enabled=halved)
    first, saved_s = _resume(task, out, scaler), time.monotonic()
    progress = tqdm(
        range(first, steps), out.name, steps, initial=first, unit="step", disable=not main
    )
    for step in progress:
        rng = RandomStream(settings["seed"], "step", step, accelerator.process_index)
        torch.manual_seed(rng.seed())
        for group in (group for optimiser in task.optimisers for group in optimiser.param_groups):
            group["lr"] = group.setdefault("initial_lr", group["lr"]) * _rate(step, steps)
        shown = []
        for optimiser, loss in zip(task.optimisers, task.losses(rng, device), strict=True):
            if not loss.isfinite():
                raise RunwaySynthError(f"training diverged at step {step}; lower the learning rate")
            optimiser.zero_grad()
            accelerator.backward(scaler.scale(loss))
            weights = [w for g in optimiser.param_groups for w in g["params"] if w.grad is not None]
            # Unlike DistributedDataParallel, this suits networks that run several times a step.
            for weight in weights if accelerator.num_processes > 1 else ():
                weight.grad = accelerator.reduce(weight.grad, "mean")
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(weights, 10)
            scaler.step(optimiser)
            shown.append(f"{loss.item():.3f}")
        scaler.update()
        progress.set_postfix_str(f"loss {' '.join(shown)}", refresh=False)
        if main and time.monotonic() - saved_s > CHECKPOINT_EVERY_S:
            state = {
                "step": step + 1,
                "settings": json.dumps(settings),
                "network": _learnt(task.network),
                "scaler": scaler.state_dict(),
            }
            with replacing(out / CHECKPOINT) as file:
                torch.save(state | {"optimisers": [o.state_dict() for o in task.optimisers]}, file)
            (out / DESCRIPTION).unlink(missing_ok=True)
            if task.sheet_at_checkpoints:
                _draw_sheet(task, out, device)
            saved_s = time.monotonic()
    if main:
        task.finish(steps, RandomStream(settings["seed"], "finish"))
        (out / DESCRIPTION).unlink(missing_ok=True)
        task.save(out)
        describe(out, task.description | {"settings": settings})
        (out / CHECKPOINT).unlink(missing_ok=True)
        _draw_sheet(task, out, device)
    accelerator.wait_for_everyone()
