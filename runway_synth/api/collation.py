"""Batches rows for PyTorch, whose default collation fails on pictures, nulls and ragged lists."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from runway_synth.core.types import Row
from runway_synth.core.vocabulary import Surface
from runway_synth.labels.columns import PICTURE_COLUMNS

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


def _labels_taxiways(row: Row) -> bool:
    """Whether a 0 in a row's mask rules out other pavement, as it does in a rendered one."""
    stages = json.loads(row.get("provenance") or "{}").get("stages", ())
    imports = [stage for stage in stages if stage["name"] == "import"]
    return not imports or imports[0].get(
        "labels_taxiways", bool((np.asarray(row["mask"]) == Surface.TAXIWAY.value).any())
    )


def collate(rows: Sequence[Row]) -> dict[str, Any]:
    """Stack `image` as uint8 (n, 3, h, w), and masks and depth as (n, h, w); list all else.

    Smaller pictures are padded at the right and bottom, so labels keep their coordinates. Masks
    hold 255 where they are padded or unknown, and depth holds NaN.

    A source that outlines only runways doesn't say what the rest is, so that is unknown in `mask`.
    `runway_mask` holds 1 on runways and 0 off them, and is known for such rows too.

    Args:
        rows: The rows of one batch.

    Example:
        loader = DataLoader(rows, batch_size=8, collate_fn=runway_synth.collate)
    """
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    batch: dict[str, Any] = {
        name: _stack(values, name) if name in PICTURE_COLUMNS else values
        for name, values in columns.items()
    }
    if (masks := batch.get("mask")) is not None:
        batch["runway_mask"] = torch.where(masks == IGNORED, masks, masks == Surface.RUNWAY.value)
        for mask, row in zip(masks, rows, strict=True):
            if row["mask"] is not None and not _labels_taxiways(row):
                mask[mask == Surface.BACKGROUND.value] = IGNORED
    elif "mask" in batch:
        batch["runway_mask"] = None
    return batch
