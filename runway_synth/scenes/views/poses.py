"""Where a camera is, and where it looks."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from runway_synth.geometry.lenses import Lens
from runway_synth.scenes.airport.runways import AIM_M
from runway_synth.scenes.plan import Axis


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


@dataclass(frozen=True)
class GlidePath:
    """The path of the eye: straight towards the aim, then flaring until the wheels are down."""

    aim_m: float  # Past the threshold.
    slope: float
    eye_m: float  # Above the runway, once on it.
    flare_m: float  # Half the flare's length.

    @property
    def angle_deg(self) -> float:
        return math.degrees(math.atan(self.slope))

    @property
    def touchdown_m(self) -> float:
        return self.aim_m - self.eye_m / self.slope + self.flare_m

    def height_m(self, distance_m: float) -> float:
        """The flare's curvature starts and ends at zero, so acceleration has no jump."""
        to_go_m = max(distance_m + self.touchdown_m, 0)
        share = min(to_go_m / (2 * self.flare_m), 1)
        run_m = self.flare_m * share**3 * (2 - share) + max(to_go_m - 2 * self.flare_m, 0)
        return self.eye_m + self.slope * run_m

    def distance_m(self, height_m: float) -> float:
        """Where it passes this height; the touchdown, for one that is lower than it goes."""
        if height_m >= self.eye_m + self.slope * self.flare_m:
            return height_m / self.slope - self.aim_m
        places_m = np.linspace(0, 2 * self.flare_m, 65) - self.touchdown_m
        return float(np.interp(height_m, [self.height_m(place) for place in places_m], places_m))


def framing_deg(lens: Lens) -> float:
    """The field of view of a centred 16:9 pinhole that sees no more than a lens does."""
    (fx, _, cx), (_, fy, cy), _ = lens.intrinsics.tolist()
    width, height = lens.size_wh
    half = min(min(cx, width - cx) / fx, min(cy, height - cy) / fy * 16 / 9, 1.2)
    return 2 * math.degrees(math.atan(half))


def eased(share: float) -> float:
    """From 0 to 1, starting and ending with no slope and no curvature."""
    share = min(max(share, 0), 1)
    return share**3 * (10 - 15 * share + 6 * share**2)
