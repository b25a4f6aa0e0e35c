"""Single frames on approach."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.recipe.recipe import MAX_ASPECT, PoseSettings
from runway_synth.scenes.views.poses import AIM_M, Pose, tan_deg
from runway_synth.scenes.views.view import View


def _usual_distance_m(preset: str, rng: RandomStream) -> float:
    share = rng.between(0, 1)
    if preset == "lard_v1":
        return 150 + 5406 * share**1.41
    if preset == "lard_v2":
        return 280 + 5720 * share
    return float(np.interp(share, (0, 0.015, 0.22, 0.5, 0.8, 1), (30, 380, 850, 1700, 3400, 6500)))


def _cone(preset: str, distance_m: float, rng: RandomStream) -> dict[str, Any]:
    """Angles that a recipe leaves open. Without yaw and pitch, the runway is framed instead."""
    if preset == "lard_v1":
        angles = {
            "vertical_angle_deg": 3 + rng.jitter(0.32),
            "lateral_angle_deg": rng.jitter(1.6),
        }
        attitude = {"yaw_deg": rng.jitter(4), "pitch_deg": rng.jitter(1.6) - 4}
        return angles | attitude | {"roll_deg": rng.jitter(4), "fov_deg": 39.58}
    if preset == "lard_v2":
        yaw_deg = 18.5 if distance_m <= 2500 else 24
        roll_deg = 10 if distance_m <= 2500 else 15 if distance_m <= 4500 else 30
        return {
            "vertical_angle_deg": rng.between(1.8, 5.2),
            "lateral_angle_deg": rng.between(-3, 3),
            "yaw_deg": rng.between(-yaw_deg, yaw_deg),
            "pitch_deg": rng.between(-15, 5),
            "roll_deg": rng.between(-roll_deg, roll_deg),
            "fov_deg": 60.0,
        }
    turning, steep = rng.happens(0.07), rng.happens(0.3)
    return {
        "vertical_angle_deg": rng.log_between(3.3, 8.5) if steep else 3.1 + rng.jitter(0.42),
        "lateral_angle_deg": rng.jitter(8 if turning else 0.7),
        "roll_deg": rng.jitter(10 if turning else 2.5),
        "fov_deg": rng.between(38, 90) if rng.happens(0.15) else rng.between(62, 90),
    }


def sample_pose(settings: PoseSettings, aspect: float, rng: RandomStream) -> Pose:
    distance_m = rng.setting(settings.distance_m, _usual_distance_m(settings.preset, rng))
    usual = _cone(settings.preset, distance_m, rng.fork("cone"))
    vertical_deg, lateral_deg, roll_deg, fov_deg = (
        rng.setting(getattr(settings, name), usual[name])
        for name in ("vertical_angle_deg", "lateral_angle_deg", "roll_deg", "fov_deg")
    )
    offset_m, height_m = (
        distance_m * tan_deg(lateral_deg),
        (distance_m + AIM_M) * tan_deg(vertical_deg),
    )

    # Put the aiming point somewhere in the frame, whatever the roll. All usual shapes of frame
    # count as 16:9, so that a row made at another size keeps its pose.
    aspect = 16 / 9 if aspect <= 2.5 else MAX_ASPECT
    right, down = np.array([rng.between(-0.7, 0.7), rng.between(-0.5, 0.45) / aspect]) * tan_deg(
        fov_deg / 2
    )
    cos, sin = math.cos(math.radians(roll_deg)), math.sin(math.radians(roll_deg))
    right, down = cos * right - sin * down, sin * right + cos * down
    yaw_deg = math.degrees(-math.atan2(offset_m, distance_m + AIM_M) - math.atan(right))
    pitch_deg = math.degrees(math.atan(down / math.hypot(1, right))) - vertical_deg
    away_deg = rng.sign() * rng.between(fov_deg / 2 + 50, 180)
    if rng.happens(settings.no_runway_share):
        yaw_deg = (away_deg - lateral_deg + 180) % 360 - 180
    return Pose(
        distance_m,
        offset_m,
        height_m,
        rng.setting(settings.yaw_deg, usual.get("yaw_deg", yaw_deg)),
        rng.setting(settings.pitch_deg, usual.get("pitch_deg", pitch_deg)),
        roll_deg,
        fov_deg,
    )


class Approach(View):
    uses = ("pose",)

    @cached_property
    def _pose(self) -> Pose:
        width, height = self.recipe.size
        return sample_pose(self.recipe.pose, width / height, self.rng.fork("pose"))

    def pose(self, frame: int) -> Pose:
        return self._pose
