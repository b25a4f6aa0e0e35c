"""What `predict` and every evaluator ask of a model."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from runway_synth.labels.sample import Sample
from runway_synth.models.detections import Detection

Detect = Callable[[Sample], list[Detection]]


@dataclass(frozen=True)
class Predictor:
    name: str
    fingerprint: str  # Changes whenever its answers may.
    detect: Detect
    trained_on: Collection[str] = ()  # The lineage of its training data, where that is known.
    # With boxes as loose as people draw them, if it has learnt how loose that is.
    detect_loosely: Detect | None = None
