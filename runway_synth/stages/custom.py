"""Users' own stages, and Albumentations pipelines as stages."""

import copy
import hashlib
import inspect
import io
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.checks import label_faults
from runway_synth.labels.relabelling import hide_labels, move_labels
from runway_synth.labels.sample import Sample
from runway_synth.recipe.recipe import Recipe
from runway_synth.stages.stage import Rejected, Stage

StageFunction = Callable[[Sample, np.random.Generator], Sample | Rejected]


def fingerprint(code: Sequence[Any]) -> str:
    """Changes with a stage's code or settings, but not with a pipeline's random state."""
    from datasets.utils._dill import Pickler  # Slow to import.

    class ByName(Pickler):
        """From a checkout, our modules would be pickled whole, which fails."""

        def persistent_id(self, part: object) -> str | None:
            ours = isinstance(part, ModuleType) and part.__name__.split(".")[0] == "runway_synth"
            return part.__name__ if ours else None  # type: ignore[attr-defined]

    file = io.BytesIO()
    ByName(file, recurse=True).dump([repr(s) if isinstance(s, Albumented) else s for s in code])
    return hashlib.sha256(file.getvalue()).hexdigest()[:16]


def methods_of(stage: Stage) -> list[CodeType]:
    own = itertools.takewhile(lambda kind: kind is not Stage, type(stage).__mro__)
    return [m.__code__ for kind in own for m in vars(kind).values() if inspect.isfunction(m)]


class FunctionStage(Stage):
    def __init__(self, function: StageFunction, number: int, recipe: Recipe) -> None:
        super().__init__(getattr(function, "__name__", type(function).__name__), None, recipe)
        self._function, self.stream = function, ("stage", number)
        self.columns = getattr(function, "columns", ())

    def __call__(self, sample: Sample, rng: RandomStream) -> Sample | Rejected:
        return self._function(sample, rng)


def checked(stage: Stage, parent: Sample, made: object) -> Sample | Rejected:
    """What a user's stage gave, if that is sound, with the stage in its history."""
    name = f"stage {stage.name}"
    if isinstance(made, Rejected):
        return made
    if (
        not isinstance(made, Sample)
        or made.group != parent.group
        or (made.id != parent.id and not stage.copies)
    ):
        raise RunwaySynthError(
            f"{name} must return a Sample with the same id and group, or Rejected"
        )
    picture = made.picture
    if not isinstance(picture, bytes) and (picture.dtype, picture.shape[2:]) != (np.uint8, (3,)):
        raise RunwaySynthError(f"{name} must give a uint8 picture of shape (h, w, 3)")
    if faults := label_faults(made):
        raise RunwaySynthError(f"{name} left row {parent.id} with wrong labels: {faults[0]}")
    return made.through({"name": stage.name}, own_columns=(*made.own_columns, *stage.columns))


def _affine_of(places: Array) -> Array:
    """The map that put each pixel's coordinates where they now are; they are zero where blank."""
    rows, columns = np.nonzero(places[::3, ::3, 0] > 0)
    targets = np.c_[3 * columns + 0.5, 3 * rows + 0.5, np.ones(len(rows))]
    sources = places[3 * rows, 3 * columns]
    inverse = np.linalg.lstsq(targets, sources.astype(float))[0].T.round(9)
    if len(rows) < 9 or np.abs(targets @ inverse.T - sources).max() > 1.5:
        raise RunwaySynthError(
            "the Albumentations pipeline bends or mirrors parts of the picture, which corners "
            "can't follow; keep to affine transforms with constant borders"
        )
    return np.linalg.inv(np.vstack([inverse, (0, 0, 1)]))


@dataclass(frozen=True)
class Albumented:
    """An `albumentations.Compose` as a stage. Labels follow flips, crops, turns and resizes.

    What a dropout covers loses its labels.

    Args:
        pipeline: The `Compose`. It may not bend the picture or mirror its borders.

    Example:
        flips = Albumented(albumentations.Compose([albumentations.HorizontalFlip()]))
        runway_synth.build(out="flipped", stages=[flips])
    """

    pipeline: Any

    @cached_property
    def _marking_holes(self) -> Any:
        """A copy whose dropouts also blank the mask."""
        pending = [pipeline := copy.deepcopy(self.pipeline)]
        while pending:
            transform = pending.pop()
            pending += getattr(transform, "transforms", ())
            if hasattr(transform, "fill_mask"):
                transform.fill_mask = 0
        return pipeline

    def __call__(self, sample: Sample, rng: np.random.Generator) -> Sample:
        # Each pixel's own coordinates ride along as a mask, and tell what the pipeline did.
        places = np.indices(sample.size_wh[::-1], np.float32)[::-1].transpose(1, 2, 0) + 0.5
        self._marking_holes.set_random_seed(int(rng.integers(2**31)))
        result = self._marking_holes(image=sample.image.copy(), mask=np.ascontiguousarray(places))
        image, moved = np.ascontiguousarray(result["image"]), result["mask"]
        blank = moved[..., 0] == 0
        if moved.shape == places.shape and ((moved == places) | blank[..., None]).all():
            sample = replace(sample, picture=image)
        else:
            sample = move_labels(sample, _affine_of(moved), image)
        return hide_labels(sample, blank) if blank.any() else sample
