"""Bakes pictures of trees from leaf clusters, with normals so that any sun can light them."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from runway_synth.core.memory import in_huge_pages
from runway_synth.core.types import Array
from runway_synth.render.scenery.tables import SHAPES_PER_FAMILY

SIDES_PX = (128, 90, 64, 45, 32, 22, 16, 11, 8, 6, 4, 3, 2)
STARTS = np.cumsum([0, *(side * side for side in SIDES_PX)])
SIDES = np.array(SIDES_PX)
_LEVELS = list(zip(STARTS, SIDES_PX, strict=False))
FAINTEST_TEXEL = 8
TEXEL_ONE = 100  # A texel holds bytes, because reading it mostly waits for memory.


def _clusters(family: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Centres (right, up, near) and radii of leaf clusters, in a unit square."""
    count = 900
    if family == 1:
        up = 1 - 0.9 * np.sqrt(rng.uniform(0, 1, count))
        spread = (
            0.46
            * (1 - up)
            * (0.75 + 0.25 * np.cos(up * rng.uniform(45, 60)))
            * rng.uniform(0.6, 1.1, count)
        )
        angle = rng.uniform(0, np.pi, count)
        centres = np.stack([spread * np.cos(angle), up - 0.02, spread * np.sin(angle)], axis=1)
        return centres, rng.uniform(0.012, 0.026, count)
    boughs = rng.normal(size=(26, 3))
    boughs *= (
        (0.34, 0.3, 0.3)
        * rng.uniform(0.55, 1, (26, 1))
        / np.linalg.norm(boughs, axis=1, keepdims=True)
    )
    twigs = rng.normal(size=(count, 3))
    twigs *= rng.uniform(0.07, 0.135, (count, 1)) / np.linalg.norm(twigs, axis=1, keepdims=True)
    centres = boughs[rng.integers(26, size=count)] + twigs + (0, 0.53, 0)
    return centres, rng.uniform(0.012, 0.032, count) * (0.42 if family == 2 else 1)


def _bake(family: int, rng: np.random.Generator) -> Array:
    """Opacity, then the normal (right, up, near) scaled by openness to the sky; premultiplied."""
    side = 2 * SIDES_PX[0]
    picture = np.zeros((side, side, 4), np.float32)
    cv2.line(picture, (side // 2, side), (side // 2, side // 2), (1, 0, 0.1, 0.25), side // 24)
    centres, radii = _clusters(family, rng)
    outward = centres - (0, 0.2 if family == 1 else 0.42, 0)
    reach = np.linalg.norm(outward, axis=1, keepdims=True)
    normals = outward / reach + rng.normal(0, 0.36, outward.shape)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    normals *= np.clip(0.2 + 0.75 * centres[:, 1:2] + 0.7 * reach, 0, 1.15) * rng.uniform(
        0.6, 1.1, reach.shape
    )
    places_px = (side * np.c_[0.5 + centres[:, 0], 1 - centres[:, 1]]).round().astype(int).tolist()
    radii_px, inks = (side * radii).round().astype(int).tolist(), normals.tolist()
    for leaf in np.argsort(centres[:, 2]).tolist():
        cv2.circle(picture, places_px[leaf], radii_px[leaf], (1, *inks[leaf]), -1)
    return picture


def _levels(picture: Array) -> Array:
    """Each level of detail in turn, as (texels, channels)."""
    levels = [picture, picture]
    for side in SIDES_PX:  # Two levels back is about twice the size, which is quick to shrink.
        levels.append(cv2.resize(levels[-2], (side, side), interpolation=cv2.INTER_AREA))
    return np.concatenate([level.reshape(len(level) ** 2, -1) for level in levels[2:]])


class Atlas(NamedTuple):
    texels: Array  # (shapes, texels, 5): `_bake`'s channels and the normal's length.
    # (shapes, levels, rows, 2): the columns that a crown fills in a row or any above it.
    crowns: Array


def _crown(opacity: Array) -> Array:
    filled = np.logical_or.accumulate(opacity > 0)
    first, stop = filled.argmax(1), len(filled) - filled[:, ::-1].argmax(1)
    return np.pad(np.c_[first, stop * filled.any(1)], ((0, SIDES_PX[0] - len(filled)), (0, 0)))


@cache
def tree_atlas() -> Atlas:
    rng, shapes = np.random.default_rng(2), []
    for shape in range(3 * SHAPES_PER_FAMILY):
        picture = _bake(shape // SHAPES_PER_FAMILY, rng)
        openness = np.sqrt(cv2.transform(picture * picture, np.array([[0.0, 1, 1, 1]])))
        shapes.append(np.hstack([_levels(picture), _levels(openness)]))
    texels = (np.array(shapes) * TEXEL_ONE).round().clip(-127, 127).astype(np.int8)
    texels[texels[..., 0] < FAINTEST_TEXEL] = 0
    crowns = [
        [_crown(shape[start:, 0][: side**2].reshape(side, side)) for start, side in _LEVELS]
        for shape in texels
    ]
    return Atlas(in_huge_pages(texels), np.array(crowns, np.uint8))
