"""What any model finds in a picture."""

from dataclasses import dataclass

from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError

LEAST_CONFIDENCE = 0.02  # Fainter detections are not worth keeping, even for average precision.
CONFIDENT = 0.4  # From here up, a detection is the model's answer.


@dataclass(frozen=True)
class Detection:
    """One thing that a model found, in the pixels of the picture that it was given.

    Args:
        class_name: Such as `runway`.
        confidence: From 0 to 1.
        bbox: x, y, width and height.
        rle: Its mask, run-length encoded as in COCO.
        corners: A runway's (4, 2): near-left, near-right, far-right, far-left. NaN if not given.

    Example:
        Detection("runway", 0.9, (600, 340, 80, 40))
    """

    class_name: str
    confidence: float
    bbox: tuple[float, ...]
    rle: Row | None = None
    corners: Array | None = None


def check_confidence(confidence: float) -> None:
    if not LEAST_CONFIDENCE <= confidence <= 1:
        raise RunwaySynthError(f"confidence: {confidence:g} is not from {LEAST_CONFIDENCE} to 1")
