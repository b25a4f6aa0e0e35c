"""How far off a pose from predicted corners is, in the runway's own directions."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.evaluate.intervals import ratio, weighted_quantiles
from runway_synth.evaluate.page import Page, figure_text
from runway_synth.evaluate.worst_cases import LEGEND, caption, compared
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.corners import misordered
from runway_synth.geometry.polygons import bounding_box
from runway_synth.geometry.pose_solver import runway_axes, solve_pose
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import Detection
from runway_synth.models.predictors.outputs import with_corners

ERRORS = (
    *("position_error_m", "along_track_error_m", "cross_track_error_m", "height_error_m"),
    *("attitude_error_deg", "yaw_error_deg", "pitch_error_deg", "roll_error_deg"),
    *("position_error_of_range", "corner_error_px"),
)
QUANTILES = {"median": 0.5, "p95": 0.95, "p99": 0.99}
GROSS_SHARE_OF_RANGE, GROSS_DEG = 0.25, 10.0
NEAREST_RANGE_M = 100.0  # A share of a shorter range is taken of this one.
NO_GEOMETRY, OUT_OF_FRAME = (
    "no camera or no runway's world corners",
    "a corner of the runway outside the frame",
)


@dataclass(frozen=True)
class Truth:
    """The target runway of a row, whose four corners all lie in the frame."""

    sample: Sample
    camera: Camera
    entry: int
    corners: Array
    corners_m: Array

    @property
    def range_m(self) -> float:
        slant_m = np.linalg.norm(self.camera.position_m - self.corners_m[:2].mean(0))
        return max(float(slant_m), NEAREST_RANGE_M)

    @property
    def visible(self) -> bool:
        return any(
            o.category == RUNWAY and o.runway == self.entry for o in self.sample.objects or ()
        )

    def errors_of(self, corners: Array | None) -> Row:
        """Each of `ERRORS`, without its sign; NaN if the corners give no pose."""
        solved = None if corners is None else solve_pose(self.camera.lens, corners, self.corners_m)
        if corners is None or not solved:
            return dict.fromkeys(ERRORS, np.nan)
        axes, camera = runway_axes(self.corners_m)[1], solved.camera
        across_m, along_m, up_m = miss_m = np.abs(
            axes @ (camera.position_m - self.camera.position_m)
        )
        turn = cv2.Rodrigues(camera.rotation.T @ self.camera.rotation)[0].ravel()
        pitch_deg, roll_deg, yaw_deg = turn_deg = np.abs(np.degrees(axes @ turn))
        position_m, corner_px = np.linalg.norm(miss_m), np.hypot(*(corners - self.corners).T).mean()
        values = (
            position_m,
            along_m,
            across_m,
            up_m,
            np.linalg.norm(turn_deg),
            yaw_deg,
            pitch_deg,
            roll_deg,
        )
        return dict(
            zip(ERRORS, map(float, (*values, position_m / self.range_m, corner_px)), strict=True)
        )

    def errors_under_noise(self, draw: int, noise_px: float = 1.0) -> Row:
        """With that standard deviation on each coordinate of each true corner."""
        noise = RandomStream(self.sample.id, "corner noise", draw).normal(0, noise_px, (4, 2))
        return self.errors_of(self.corners + noise)

    def feasible(self, tolerance: float) -> bool:
        """Whether the runway shows, and corners that are 1 px off would be good enough."""
        return self.visible and self.errors_under_noise(0)["position_error_of_range"] <= tolerance


def truth_of(sample: Sample) -> Truth | str:
    """Or else what the row has that rules it out."""
    if not sample.camera or any(r.corners_world_m is None for r in sample.runways or ()):
        return NO_GEOMETRY
    for entry, runway in enumerate(sample.runways or ()):
        corners, corners_m = runway.corners, runway.corners_world_m
        if (
            runway.is_target
            and corners is not None
            and corners_m is not None
            and ((corners >= 0) & (corners <= sample.size_wh)).all()
        ):
            return Truth(sample, sample.camera, entry, corners, corners_m)
    return OUT_OF_FRAME


def _gap(found: Detection, boxes: list[tuple[float, ...]]) -> float:
    """How unlike the likest of these boxes its own is, as a share of their sizes."""
    ends = np.cumsum(np.reshape([found.bbox, *boxes], (-1, 2, 2)), 1)
    sizes = np.ptp(ends, axis=1).sum(1) + 4
    return float(
        (np.abs(ends[1:] - ends[0]).sum((1, 2)) / (sizes[1:] + sizes[0])).min(initial=np.inf)
    )


def answer_among(
    detections: Sequence[Detection], truth: Truth, confidence: float
) -> Detection | None:
    """The most confident runway, leaving aside those that are rightly another runway of the row.

    So a false alarm that outscores the target counts against the model, as it would in flight.
    """
    sample = truth.sample
    boxes = [(o.runway, o.bbox) for o in sample.objects or () if o.category == RUNWAY]
    own = [bounding_box(truth.corners), *(box for entry, box in boxes if entry == truth.entry)]
    others = [box for entry, box in boxes if entry != truth.entry]
    candidates = [
        found
        for found in detections
        if found.class_name == "runway" and found.confidence >= confidence
        if _gap(found, others) >= min(_gap(found, own), 1)
    ]
    best = max(candidates, key=lambda found: (found.confidence, -_gap(found, own)), default=None)
    return best and with_corners(best)


@dataclass(frozen=True)
class Attempt:
    """What came of one frame."""

    truth: Truth
    answer: Detection | None
    errors: Row

    @classmethod
    def of(cls, truth: Truth, detections: Sequence[Detection], confidence: float) -> "Attempt":
        answer = answer_among(detections, truth, confidence)
        return cls(truth, answer, truth.errors_of(answer.corners if answer else None))

    @property
    def answered(self) -> bool:
        return bool(np.isfinite(self.errors["position_error_m"]))

    @property
    def misordered(self) -> bool:
        corners = self.answer.corners if self.answer else None
        return corners is not None and misordered(corners, self.truth.corners)

    @property
    def gross(self) -> bool:
        return self.answered and (
            self.errors["position_error_of_range"] > GROSS_SHARE_OF_RANGE
            or self.errors["attitude_error_deg"] > GROSS_DEG
        )

    def works(self, tolerance: float) -> bool:
        return (
            self.errors["position_error_of_range"] <= tolerance
            and self.errors["attitude_error_deg"] <= GROSS_DEG
        )

    @property
    def badness(self) -> float:
        """Silence is worse than a small error and better than a gross one."""
        silence = GROSS_SHARE_OF_RANGE if self.truth.visible else GROSS_SHARE_OF_RANGE / 2
        return self.misordered + (
            self.errors["position_error_of_range"] if self.answered else silence
        )

    def pictured(self) -> tuple[Array, str]:
        truth, errors = self.truth, self.errors
        if self.answered:
            fault = (
                f"{figure_text(errors['position_error_m'])} m and "
                f"{figure_text(errors['attitude_error_deg'])}° off, with corners "
                f"{figure_text(errors['corner_error_px'])} px off"
            )
        else:
            fault = "no pose from its corners" if self.answer else "no runway found"
        predicted = [(self.answer.bbox, self.answer.corners)] if self.answer else []
        picture = compared(truth.sample, [(bounding_box(truth.corners), truth.corners)], predicted)
        return picture, caption(
            truth.sample, "corners in the wrong order; " * self.misordered + fault
        )


def show_worst(attempts: Sequence[Attempt], count: int, title: str, page: Page) -> list[str]:
    """Add their pictures to the page, and return their ids."""
    worst = sorted(attempts, key=lambda attempt: -attempt.badness)[:count]
    if worst:
        page.heading(title)
        page.text(LEGEND)
        page.pictures(attempt.pictured() for attempt in worst)
    return [attempt.truth.sample.id for attempt in worst]


class PoseScores:
    """Percentiles are over the frames that have an answer, gross ones included."""

    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self.errors = {name: np.array([a.errors[name] for a in attempts]) for name in ERRORS}
        flags = [
            (not a.answered, a.gross, a.gross or not a.answered, a.misordered) for a in attempts
        ]
        self._flags = np.array(flags, float)

    def __call__(self, weights: Array) -> dict[str, Array]:
        names = "no_answer_share", "gross_share", "failed_share", "misordered_share"
        metrics = dict(zip(names, ratio((weights @ self._flags).T, weights.sum(1)), strict=True))
        for name, values in self.errors.items():
            found = weighted_quantiles(values, weights, list(QUANTILES.values()))
            metrics |= {f"{name}.{word}": own for word, own in zip(QUANTILES, found, strict=True)}
        return metrics
