"""Where the camera is and where it looks: single poses, and whole landings."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from runway_synth.recipe import MAX_ASPECT, PoseSettings, SequenceSettings
from runway_synth.scene.plan import Axis
from runway_synth.seeding import Dice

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


class Stance(NamedTuple):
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


def _tan(angle_deg: float) -> float:
    return math.tan(math.radians(angle_deg))


def _usual_distance_m(preset: str, dice: Dice) -> float:
    share = dice.between(0, 1)
    if preset == "lard_v1":
        return 150 + 5406 * share**1.41
    if preset == "lard_v2":
        return 280 + 5720 * share
    return float(np.interp(share, (0, 0.015, 0.22, 0.5, 0.8, 1), (30, 380, 850, 1700, 3400, 6500)))


def _cone(preset: str, distance_m: float, dice: Dice) -> dict[str, Any]:
    """Angles that a recipe leaves open. Without yaw and pitch, the runway is framed instead."""
    if preset == "lard_v1":
        angles = {
            "vertical_angle_deg": 3 + dice.around(0.32),
            "lateral_angle_deg": dice.around(1.6),
        }
        attitude = {"yaw_deg": dice.around(4), "pitch_deg": dice.around(1.6) - 4}
        return angles | attitude | {"roll_deg": dice.around(4), "fov_deg": 39.58}
    if preset == "lard_v2":
        yaw_deg = 18.5 if distance_m <= 2500 else 24
        roll_deg = 10 if distance_m <= 2500 else 15 if distance_m <= 4500 else 30
        return {
            "vertical_angle_deg": dice.between(1.8, 5.2),
            "lateral_angle_deg": dice.between(-3, 3),
            "yaw_deg": dice.between(-yaw_deg, yaw_deg),
            "pitch_deg": dice.between(-15, 5),
            "roll_deg": dice.between(-roll_deg, roll_deg),
            "fov_deg": 60.0,
        }
    turning, steep = dice.happens(0.07), dice.happens(0.3)
    return {
        "vertical_angle_deg": dice.log_between(3.3, 8.5) if steep else 3.1 + dice.around(0.42),
        "lateral_angle_deg": dice.around(8 if turning else 0.7),
        "roll_deg": dice.around(10 if turning else 2.5),
        "fov_deg": dice.between(38, 90) if dice.happens(0.15) else dice.between(62, 90),
    }


def sample_pose(settings: PoseSettings, aspect: float, dice: Dice) -> Pose:
    distance_m = dice.setting(settings.distance_m, _usual_distance_m(settings.preset, dice))
    usual = _cone(settings.preset, distance_m, dice.fork("cone"))
    vertical_deg, lateral_deg, roll_deg, fov_deg = (
        dice.setting(getattr(settings, name), usual[name])
        for name in ("vertical_angle_deg", "lateral_angle_deg", "roll_deg", "fov_deg")
    )
    offset_m, height_m = distance_m * _tan(lateral_deg), (distance_m + AIM_M) * _tan(vertical_deg)

    # Put the aiming point somewhere in the frame, whatever the roll. All usual shapes of frame
    # count as 16:9, so that a row made at another size keeps its pose.
    aspect = 16 / 9 if aspect <= 2.5 else MAX_ASPECT
    right, down = np.array([dice.between(-0.7, 0.7), dice.between(-0.5, 0.45) / aspect]) * _tan(
        fov_deg / 2
    )
    cos, sin = math.cos(math.radians(roll_deg)), math.sin(math.radians(roll_deg))
    right, down = cos * right - sin * down, sin * right + cos * down
    yaw_deg = math.degrees(-math.atan2(offset_m, distance_m + AIM_M) - math.atan(right))
    pitch_deg = math.degrees(math.atan(down / math.hypot(1, right))) - vertical_deg
    away_deg = dice.sign() * dice.between(fov_deg / 2 + 50, 180)
    if dice.happens(settings.no_runway_share):
        yaw_deg = (away_deg - lateral_deg + 180) % 360 - 180
    return Pose(
        distance_m,
        offset_m,
        height_m,
        dice.setting(settings.yaw_deg, usual.get("yaw_deg", yaw_deg)),
        dice.setting(settings.pitch_deg, usual.get("pitch_deg", pitch_deg)),
        roll_deg,
        fov_deg,
    )


class Landing:
    """One approach, flare and rollout, as a smooth function of time."""

    def __init__(
        self, pose: PoseSettings, sequence: SequenceSettings, runway_m: float, dice: Dice
    ) -> None:
        airliner = runway_m > 1700
        self._speed_m_s = dice.between(62, 76) if airliner else dice.between(28, 38)
        self._eye_m = dice.between(4, 6.5) if airliner else dice.between(1.8, 2.6)
        self._slope = _tan(dice.setting(pose.vertical_angle_deg, 3 + dice.around(0.2)))
        self._fov_deg = dice.setting(pose.fov_deg, dice.between(50, 85))
        self._pitch_deg = dice.setting(pose.pitch_deg, dice.between(-7, -2))
        self._crab_deg = dice.around(3)
        self._gusts = dice.setting(sequence.turbulence, dice.between(0.3, 1.3))
        self._rates_rad_s = dice.rng.uniform(0.25, 1, (5, 3)) * (0.5, 1.1, 2.2)
        self._rates_rad_s[:2] *= 0.5  # The aircraft's path yields more slowly than its attitude.
        self._phases = dice.rng.uniform(0, math.tau, (5, 3))
        self._aim_m = min(AIM_M, 0.2 * runway_m)
        self._flare_m = min(2.5 * self._speed_m_s, 0.6 * self._aim_m)
        self._rollout_s = 0.2 * sequence.duration_s
        self._touchdown_s = sequence.duration_s - self._rollout_s
        room_m = 0.85 * runway_m - self._aim_m - self._flare_m
        self._braking_s = min(self._speed_m_s / 2, 2 * room_m / self._speed_m_s)

    def at(self, time_s: float) -> Pose:
        """Heights are above the runway below, or above its threshold before that."""
        rolled_s = min(time_s - self._touchdown_s, self._braking_s)
        past_m = self._speed_m_s * (rolled_s - max(rolled_s, 0) ** 2 / (2 * self._braking_s))
        to_go_m = max(-past_m, 0.0)
        # The flare is the parabola that leaves the glide path and meets the runway level.
        flare_m = self._flare_m
        path_m = to_go_m - flare_m if to_go_m > 2 * flare_m else to_go_m**2 / (4 * flare_m)
        airborne = math.tanh(to_go_m / (3 * flare_m)) ** 2
        waves = np.sin(self._rates_rad_s * time_s + self._phases) @ (0.6, 0.3, 0.1)
        sway, heave, yaw, pitch, roll = (waves * self._gusts * airborne).tolist()
        nose_up_deg = 3 * math.exp(-(((time_s - self._touchdown_s) / 3) ** 2))
        return Pose(
            distance_m=-past_m - self._aim_m - flare_m,
            offset_m=sway * (1.5 + to_go_m / 250),
            height_m=self._eye_m + self._slope * path_m * (1 + 0.04 * heave),
            yaw_deg=self._crab_deg * airborne + 1.2 * yaw,
            pitch_deg=self._pitch_deg + nose_up_deg + 0.9 * pitch,
            roll_deg=3.5 * roll,
            fov_deg=self._fov_deg,
        )
