"""Trains a small runway segmenter straight from the stream: no image is stored or seen twice."""

import argparse
import itertools

import torch
from torch import nn
from torch.utils.data import DataLoader

import runway_synth

SIZE = (192, 128)
# Short final to a paved runway on a clear day, so that a minute's training shows progress.
SETTINGS = {
    "pose.distance_m": [30, 300],
    "conditions.lighting": "day",
    "conditions.weather": "clear",
    "airport.surface": "paved",
    "effects.fisheye": False,
    "effects.cockpit": False,
}


def segmenter(width: int = 32) -> nn.Module:
    layers: list[nn.Module] = []
    for depth, (stride, dilation) in enumerate([(2, 1), (2, 1), (1, 1), (1, 2), (1, 4), (1, 8)]):
        convolution = nn.Conv2d(width if depth else 3, width, 3, stride, dilation, dilation)
        layers += [convolution, nn.BatchNorm2d(width), nn.ReLU()]
    return nn.Sequential(
        *layers, nn.Conv2d(width, 1, 1), nn.Upsample(scale_factor=4, mode="bilinear")
    )


def batches(split: str, workers: int, rows: int | None = None) -> DataLoader[dict[str, object]]:
    stream = runway_synth.stream("approach", split, n=rows, size=SIZE, overrides=SETTINGS, raw=True)
    pictures = stream.select_columns(["image", "mask"])
    return DataLoader(pictures, batch_size=8, num_workers=workers, collate_fn=runway_synth.collate)


def train(steps: int, workers: int) -> float:
    """Returns the runway's IoU on airports that training never saw."""
    torch.manual_seed(0)
    model = segmenter()
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps)
    for batch in itertools.islice(batches("train", workers), steps):
        logits, runway = model(batch["image"] / 255)[:, 0], (batch["mask"] == 1).float()
        dice = 2 * (logits.sigmoid() * runway).sum() / (logits.sigmoid() + runway).sum()
        optimiser.zero_grad()
        (nn.functional.binary_cross_entropy_with_logits(logits, runway) - dice).backward()
        optimiser.step()
        schedule.step()

    model.eval().requires_grad_(False)
    both = either = 0
    for batch in batches("validation", workers, rows=64):
        found, runway = model(batch["image"] / 255)[:, 0] > 0, batch["mask"] == 1
        both, either = both + int((found & runway).sum()), either + int((found | runway).sum())
    return both / either


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--workers", type=int, default=2)
    print(f"validation IoU {train(**vars(parser.parse_args())):.3f}")
