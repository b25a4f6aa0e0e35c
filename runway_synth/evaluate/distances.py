"""How far apart two sets of features are, and how alike the members of one."""

import warnings

import numpy as np
import torch
from torchmetrics.image.fid import FrechetInceptionDistance
from torchmetrics.image.kid import KernelInceptionDistance

from runway_synth.core.types import Array

KID_SUBSETS, KID_SUBSET_SIZE = 50, 1000


class _AsGiven(torch.nn.Identity):
    """torchmetrics wants a network, but the features are made and cached already."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.num_features = width


def frechet_distance(first: Array, second: Array) -> float:
    both = np.concatenate([first, second]).astype(float)
    if len(both) < both.shape[1]:
        # Few points span few dimensions, and turning into those changes no distance.
        both = np.linalg.qr(both.T).R.T
    metric = FrechetInceptionDistance(_AsGiven(both.shape[1]))
    for features, real in ((both[: len(first)], False), (both[len(first) :], True)):
        metric.update(torch.from_numpy(features), real)
    return max(float(metric.compute()), 0.0)


def kernel_distance(first: Array, second: Array) -> tuple[float, float | None]:
    """KID's mean and deviation over subsets; no deviation if a subset is a whole set."""
    size = min(len(first), len(second), KID_SUBSET_SIZE)
    with warnings.catch_warnings(action="ignore"), torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        metric = KernelInceptionDistance(_AsGiven(first.shape[1]), KID_SUBSETS, size)
        for features, real in ((first, False), (second, True)):
            metric.update(torch.from_numpy(features).double(), real)
        mean, deviation = metric.compute()
    return float(mean), float(deviation) if size < min(len(first), len(second)) else None


def unit(features: Array) -> Array:
    return np.asarray(features / np.linalg.norm(features, axis=1, keepdims=True).clip(min=1e-9))


def mean_similarity(features: Array) -> float:
    """The mean cosine over all pairs, from the length of their sum, so without listing them."""
    count = len(features)
    return float(
        (np.square(unit(features.astype(float)).sum(0)).sum() - count) / (count * (count - 1))
    )
