"""Users' own stages, and Albumentations pipelines as stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from runway_synth.checks import label_faults
from runway_synth.errors import RunwaySynthError
from runway_synth.schema import Sample
from runway_synth.seeding import Dice
from runway_synth.stages.geometry import move_labels

Stage = Callable[[Sample, np.random.Generator], Sample]


def stage_name(stage: Stage) -> str:
    return getattr(stage, "__name__", type(stage).__name__)


def fingerprint(stages: Sequence[Stage]) -> str:
    """Changes with a stage's code or settings, but not with a pipeline's random state."""
    from datasets.fingerprint import Hasher  # Slow to import.

    return str(Hasher.hash([repr(s) if isinstance(s, Albumented) else s for s in stages]))


@dataclass(frozen=True)
class Staged:
    """Passes a sample through stages, each of which must leave the labels sound."""

    stages: Sequence[Stage] = ()
    seed: int = 0

    def __call__(self, sample: Sample) -> Sample:
        for number, stage in enumerate(self.stages):
            result = stage(sample, Dice(self.seed, sample.id, "stage", number).rng)
            name = stage_name(stage)
            if not isinstance(result, Sample) or (result.id, result.group) != (
                sample.id,
                sample.group,
            ):
                raise RunwaySynthError(
                    f"stage {name} must return a Sample with the same id and group"
                )
            picture = result.picture
            if not isinstance(picture, bytes) and (picture.dtype, picture.shape[2:]) != (
                np.uint8,
                (3,),
            ):
                raise RunwaySynthError(f"stage {name} must give a uint8 picture of shape (h, w, 3)")
            if faults := label_faults(result):
                raise RunwaySynthError(
                    f"stage {name} left row {sample.id} with wrong labels: {faults[0]}"
                )
            sample = result.through({"name": name})
        return sample


@dataclass(frozen=True)
class Albumented:
    """An `albumentations.Compose` as a stage. Labels follow flips, crops, turns and resizes."""

    pipeline: Any

    def __call__(self, sample: Sample, rng: np.random.Generator) -> Sample:
        # Each pixel's own coordinates ride along as a mask, and tell what the pipeline did.
        places = np.indices(sample.size_wh[::-1], np.float32)[::-1].transpose(1, 2, 0) + 0.5
        self.pipeline.set_random_seed(int(rng.integers(2**31)))
        result = self.pipeline(image=sample.image.copy(), mask=np.ascontiguousarray(places))
        image, moved = np.ascontiguousarray(result["image"]), result["mask"]
        if np.array_equal(moved, places):
            return replace(sample, picture=image)
        rows, columns = np.nonzero(moved[::3, ::3, 0] > 0)
        targets = np.c_[3 * columns + 0.5, 3 * rows + 0.5, np.ones(len(rows))]
        sources = moved[3 * rows, 3 * columns]
        inverse = np.linalg.lstsq(targets, sources.astype(float))[0].T.round(9)
        if len(rows) < 9 or np.abs(targets @ inverse.T - sources).max() > 1.5:
            raise RunwaySynthError(
                "the Albumentations pipeline bends or mirrors parts of the picture, which corners "
                "can't follow; keep to affine transforms with constant borders"
            )
        return move_labels(sample, np.linalg.inv(np.vstack([inverse, (0, 0, 1)])), image)
