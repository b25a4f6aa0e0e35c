"""Rows made as they are read, as a `datasets.IterableDataset`."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import cv2
from datasets import DatasetInfo, IterableDataset, NamedSplit

from runway_synth.api.building import SizeLike, for_one_split
from runway_synth.api.datasets_bridge import LiveRows, features_of
from runway_synth.labels.encoding import Encoding
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import RecipeLike, load_recipe
from runway_synth.recipe.recipe import MAX_ROWS
from runway_synth.stages.custom import StageFunction

_opencv_threads: list[int] = []


def _stop_opencv_threads() -> None:
    _opencv_threads.append(cv2.getNumThreads())
    cv2.setNumThreads(1)


# A forked DataLoader worker would wait for ever on OpenCV threads that only its parent has.
if sys.platform != "win32":
    os.register_at_fork(
        before=_stop_opencv_threads,
        after_in_parent=lambda: cv2.setNumThreads(_opencv_threads.pop()),
    )


def stream(
    recipe: RecipeLike = "approach",
    split: str = "train",
    *,
    n: int | None = None,
    seed: int | None = None,
    size: SizeLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    fresh_epochs: bool = False,
    raw: bool = False,
    split_ranks: bool = True,
    stages: Sequence[StageFunction] = (),
) -> IterableDataset:
    """The rows that `build` would write, made as they are read.

    DataLoader workers and distributed ranks each get their own rows.

    Args:
        recipe: A built-in name, a YAML file or a mapping.
        split: The split's name.
        n: Stop after this many rows; by default, never.
        seed: Replaces the recipe's.
        size: Replaces the recipe's, as (width, height) or "1280x720".
        overrides: Settings by dotted key, such as {"conditions.weather": "fog"}.
        fresh_epochs: Whether `set_epoch` moves on to rows not seen before.
        raw: Skip JPEG and PNG compression.
        split_ranks: False if something else shares the rows between ranks.
        stages: Functions of (sample, rng), run after the recipe's own stages.

    Example:
        rows = runway_synth.stream(size=(640, 360), raw=True)
        loader = DataLoader(rows, batch_size=8, collate_fn=runway_synth.collate)
    """
    fields = {"seed": seed, "size": size}
    overrides = for_one_split(recipe, overrides, **fields)
    loaded = load_recipe(recipe, overrides, **fields, splits={split: MAX_ROWS if n is None else n})
    pipeline = pipeline_for(loaded, split, stages)
    if raw:
        pipeline = replace(pipeline, encoding=Encoding("raw"))
    if pipeline.rows < (n or MAX_ROWS):  # A stored source has run out.
        n = pipeline.rows
    rows = LiveRows(pipeline, n, fresh_epochs, split_ranks)
    return IterableDataset(
        rows, info=DatasetInfo(features=features_of(pipeline)), split=NamedSplit(split)
    )
