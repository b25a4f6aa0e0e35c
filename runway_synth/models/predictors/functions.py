"""A Python function as a model."""

import inspect
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from runway_synth.labels.sample import Sample
from runway_synth.models.detections import Detection
from runway_synth.models.predictors.outputs import detections_from
from runway_synth.models.predictors.predictor import Predictor


def of_function(function: Callable[..., Any]) -> Predictor:
    """It gets an RGB picture; and the whole `Sample` too, if it has a parameter of that name."""
    wants_sample = False
    with suppress(ValueError):  # Compiled functions may have no signature.
        wants_sample = "sample" in inspect.signature(function).parameters

    def detect(sample: Sample) -> list[Detection]:
        extra = {"sample": sample} if wants_sample else {}
        return detections_from(function(sample.image, **extra), sample.size_wh)

    # Nothing shows what state a function keeps, so none is ever taken for an earlier one.
    name = getattr(function, "__name__", type(function).__name__)
    return Predictor(name, uuid.uuid4().hex, detect)
