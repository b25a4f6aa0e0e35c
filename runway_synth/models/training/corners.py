"""What the corner finder learns from: crops around runways, degraded as video is."""

import cv2
import numpy as np
import torch

from runway_synth.core.types import Array
from runway_synth.geometry.polygons import bounding_box
from runway_synth.models.backbone import as_tensor
from runway_synth.models.corner_finder import (
    CELLS,
    CROP_PX,
    MIRRORED,
    CornerFinder,
    crops_of,
    grid,
    voted,
    windows_along,
    windows_around,
)
from runway_synth.models.training.crops import relit

LEAST_PX = 8  # A smaller runway shows no corners.
LEAST_SHRUNK_PX = 12
NEAR_ENOUGH = 0.02  # Of half a crop. The loss flattens beyond it, as some corners can't be seen.


def _degraded(patch: Array, scale: float, rng: np.random.Generator) -> Array:
    size_wh = [max(round(side * scale), 1) for side in patch.shape[1::-1]]
    patch = cv2.resize(patch, size_wh, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.4:
        patch = cv2.GaussianBlur(patch, (0, 0), rng.uniform(0.4, 1.1))
    grey = cv2.cvtColor(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    saturation = rng.uniform(0.5, 1.5) * (rng.random() > 0.1)
    patch = relit(cv2.addWeighted(patch, saturation, grey, 1 - saturation, 0), rng, 1.5)
    if rng.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))]
        patch = np.asarray(cv2.imdecode(cv2.imencode(".jpg", patch, quality)[1], cv2.IMREAD_COLOR))
    return patch


def corner_example(
    image: Array, bbox: tuple[float, ...], corners: Array, rng: np.random.Generator
) -> tuple[torch.Tensor, torch.Tensor]:
    """A crop around a box that a detector might give, and the corners in it; NaN if far out."""
    size_wh = image.shape[1::-1]
    if later_look := np.isfinite(corners).all() and rng.random() < 0.6:
        bbox = bounding_box(corners.clip(0, size_wh))
    ends, side_px = np.cumsum(np.reshape(bbox, (2, 2)), 0), max(bbox[2:])
    left, top = (ends[0] - 0.4 * side_px - 20).clip(0, np.subtract(size_wh, 1)).astype(int)
    right, bottom = (ends[1] + 0.4 * side_px + 20).clip(0, size_wh).astype(int)
    whole = image[top:bottom, left:right]
    scale = max(min(2 ** rng.uniform(-1.5, 1), 1), min(LEAST_SHRUNK_PX / side_px, 1))
    patch = _degraded(whole, min(scale, 3 * CROP_PX / side_px), rng)
    to_patch = np.divide(patch.shape[1::-1], whole.shape[1::-1])
    ends, corners = ((points - (left, top)) * to_patch for points in (ends, corners))
    ends += rng.normal(size=(2, 2)) * (0.045 * (ends[1] - ends[0]) + 0.6)
    window = windows_around(*torch.tensor(np.sort(ends, 0), dtype=torch.float32)[:, None])
    if later_look:
        rough = corners.clip(0, patch.shape[1::-1])
        spread_px = np.ptp(rough[:2, 0]) * 0.04 + 0.03 * np.ptp(rough, axis=0) + 0.5
        rough += rng.normal(size=(4, 2)) * spread_px * rng.uniform(0.3, 1.3)
        window = windows_along(torch.tensor(rough[None], dtype=torch.float32))
    turn = rng.normal(0, 0.04)
    window[0, :2] = window.new_tensor([[1, turn], [-turn, 1]]) @ window[0, :2]
    if rng.random() < 0.5:
        window[0, 0], corners = -window[0, 0], corners[MIRRORED]
    places = (window.new_tensor(corners) - window[0, 2]) @ window[0, :2].inverse()
    places[~(places.abs() < 1.5).all(1)] = torch.nan
    return crops_of(as_tensor(patch[None], window.device), window)[0], places


def corner_loss(network: CornerFinder, crops: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    known, places = places.isfinite().all(2), places.nan_to_num()
    logits, guesses = network(crops)
    cells_away = (grid(CELLS, places) - places.clamp(-1, 1)[:, :, None]) * (CELLS / 2)
    near = (-cells_away.square().sum(3)).softmax(2)
    surprise = -(near * logits.log_softmax(2)).sum(2)
    own_misses = (near * (guesses - places[:, :, None]).abs().sum(3)).sum(2)
    misses = (voted(logits, guesses) - places).abs()
    errors = 0.5 * surprise + 4 * own_misses + (misses / NEAR_ENOUGH).log1p().sum(2)
    return (errors * known).sum() / known.sum().clamp(min=1)
