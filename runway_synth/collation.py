"""Batches rows for PyTorch, whose default collation fails on pictures, nulls and ragged lists."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from runway_synth.errors import RunwaySynthError
from runway_synth.schema import PICTURE_COLUMNS, Row

try:
    import torch
except ImportError:
    raise RunwaySynthError(
        "collate needs PyTorch: install runway-synth with its torch extra"
    ) from None

IGNORED = 255
_PADDING = {"image": 0, "mask": IGNORED, "marking_mask": IGNORED, "depth": np.nan}


def _channels_first(picture: Any) -> torch.Tensor:
    if isinstance(picture, torch.Tensor):  # From with_format("torch").
        return picture
    return torch.from_numpy(np.atleast_3d(np.array(picture))).permute(2, 0, 1)


def _stack(pictures: list[Any], column: str) -> torch.Tensor | None:
    known = {
        n: _channels_first(picture) for n, picture in enumerate(pictures) if picture is not None
    }
    if not known:
        return None
    shape = np.max([tensor.shape for tensor in known.values()], axis=0).tolist()
    batch = torch.full(
        (len(pictures), *shape), _PADDING[column], dtype=next(iter(known.values())).dtype
    )
    for number, tensor in known.items():
        batch[number, :, : tensor.shape[1], : tensor.shape[2]] = tensor
    return batch if column == "image" else batch[:, 0]


def collate(rows: Sequence[Row]) -> dict[str, Any]:
    """Stack `image` as uint8 (n, 3, h, w), and masks and depth as (n, h, w); list all else.

    Smaller pictures are padded at the right and bottom, so labels keep their coordinates. Masks
    hold 255 where they are padded or unknown, and depth holds NaN.
    """
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return {
        name: _stack(values, name) if name in PICTURE_COLUMNS else values
        for name, values in columns.items()
    }
