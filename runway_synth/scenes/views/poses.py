"""Where a camera is, and where it looks."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from runway_synth.scenes.plan import Axis

# LARD measures the vertical angle from this far past the threshold.
AIM_M = 305.0


@dataclass(frozen=True)
class Pose:
    """Relative to the target's threshold. Right, up and right wing down are positive."""

    distance_m: float
    offset_m: float
    height_m: float
    yaw_deg: float
    pitch_deg: float
    roll_deg: float
    fov_deg: float

    @property
    def lateral_angle_deg(self) -> float | None:
        return _angle_deg(self.offset_m, self.distance_m)

    @property
    def vertical_angle_deg(self) -> float | None:
        return _angle_deg(self.height_m, self.distance_m + AIM_M)


class Placement(NamedTuple):
    """A camera placed on the airfield's map, with its height above the ground below it."""

    place: Axis
    height_m: float
    pitch_deg: float
    roll_deg: float
    fov_deg: float

    def pose(self, threshold: Axis) -> Pose:
        along_m, across_m = threshold.to_local(self.place[:2]).tolist()
        yaw_deg = (self.place.heading_deg - threshold.heading_deg + 180) % 360 - 180
        return Pose(-along_m, across_m, self.height_m, yaw_deg, *self[2:])


def _angle_deg(rise_m: float, run_m: float) -> float | None:
    return math.degrees(math.atan(rise_m / run_m)) if run_m > 0 else None


def tan_deg(angle_deg: float) -> float:
    return math.tan(math.radians(angle_deg))
