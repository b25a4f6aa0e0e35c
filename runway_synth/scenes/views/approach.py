"""Single frames on approach."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.recipe.recipe import MAX_ASPECT, PoseSettings
from runway_synth.scenes.airport.runways import AIM_M
from runway_synth.scenes.conditions import FARTHEST_M
from runway_synth.scenes.views.poses import GlidePath, Pose, framing_deg, tan_deg
from runway_synth.scenes.views.view import MOVING_RANGE_M, View

# Shares of rows, and the distance that each is within. They give the threshold the spread of widths
# that it has in LARD's real footage.
WIDE_DISTANCES_M = (
    (0, 0.035, 0.125, 0.21, 0.51, 0.62, 0.91, 1),
    (-350, 0, 180, 380, 770, 1250, 2850, 6500),
)
LOW_M = 400  # Nearer than this, an aircraft has to be close to the path and level.


def usual_distance_m(preset: str, rng: RandomStream) -> float:
    share = rng.between(0, 1)
    if preset == "lard_v1":
        return 150 + 5406 * share**1.41
    if preset == "lard_v2":
        return 280 + 5720 * share
    return float(np.interp(share, *WIDE_DISTANCES_M))


def _cone(
    preset: str, distance_m: float, path_deg: float, steady: bool, rng: RandomStream
) -> dict[str, Any]:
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
    free = not steady and distance_m > LOW_M
    turning, steep = rng.happens(0.11) and free, rng.happens(0.38) and free
    return {
        "vertical_angle_deg": rng.log_between(3.3, 8.5)
        if steep
        else path_deg + rng.jitter(0.12 if steady else 0.36),
        "lateral_angle_deg": rng.jitter(8 if turning else 0.7),
        "roll_deg": rng.jitter(14 if turning else 2.5),
        "fov_deg": rng.between(38, 90) if rng.happens(0.15) else rng.between(62, 90),
    }


def sample_pose(settings: PoseSettings, path: GlidePath, aspect: float, rng: RandomStream) -> Pose:
    """`path` is the nominal one, which the pose strays from."""
    usual_m = usual_distance_m(settings.preset, rng)
    if settings.preset == "wide":  # A short strip is approached from nearer by.
        usual_m *= min(path.aim_m / AIM_M, 1) ** 1.5
    within_m, farthest_m = settings.within_m or math.inf, WIDE_DISTANCES_M[1][-1]
    if steady := within_m < farthest_m:  # As on an instrument approach.
        usual_m = min(usual_m, within_m * (max(usual_m, 0) / farthest_m) ** 0.5)
    if turned_away := rng.fork("away").happens(settings.no_runway_share):
        usual_m = max(usual_m, 100)  # From above a runway, it shows in every direction.
    given_m, height_m = (
        rng.setting(settings.distance_m),
        rng.fork("height").setting(settings.height_m),
    )
    if height_m:
        usual_m, steady = path.distance_m(height_m), True
    distance_m = usual_m if given_m is None else given_m
    usual = _cone(settings.preset, distance_m, path.angle_deg, steady, rng.fork("cone"))
    vertical_deg, lateral_deg, roll_deg, fov_deg = (
        rng.setting(getattr(settings, name), usual[name])
        for name in ("vertical_angle_deg", "lateral_angle_deg", "roll_deg", "fov_deg")
    )
    if settings.vertical_angle_deg or settings.preset != "wide":
        path = replace(path, aim_m=AIM_M, flare_m=1e-3)  # The angle is then the column's own.
    path = replace(path, slope=tan_deg(vertical_deg))
    if height_m and given_m is None:
        distance_m = min(path.distance_m(height_m), FARTHEST_M)
    height_m = height_m or path.height_m(distance_m)
    aside = rng.fork("offset")
    drift_m = aside.jitter(1.5) * (settings.lateral_angle_deg is None and settings.preset == "wide")
    offset_m = aside.setting(settings.offset_m, max(distance_m, 0) * tan_deg(lateral_deg) + drift_m)
    if settings.roll_deg is None and settings.preset == "wide":
        roll_deg *= min(height_m / 25, 1)
    ahead_m = max(distance_m + path.aim_m, path.aim_m / 2)

    # Put the aiming point somewhere in the frame, whatever the roll. All usual shapes of frame
    # count as 16:9, so that a row made at another size keeps its pose.
    aspect = 16 / 9 if aspect <= 2.5 else MAX_ASPECT
    right, down = np.array([rng.between(-0.7, 0.7), rng.between(-0.5, 0.45) / aspect]) * tan_deg(
        fov_deg / 2
    )
    cos, sin = math.cos(math.radians(roll_deg)), math.sin(math.radians(roll_deg))
    right, down = cos * right - sin * down, sin * right + cos * down
    yaw_deg = math.degrees(-math.atan2(offset_m, ahead_m) - math.atan(right))
    pitch_deg = math.degrees(math.atan(down / math.hypot(1, right)) - math.atan2(height_m, ahead_m))
    away_deg = rng.sign() * rng.between(fov_deg / 2 + 50, 180)
    if turned_away:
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
    lowest_m, any_surface = 1.0, True

    @cached_property
    def _pose(self) -> Pose:
        (width, height), settings, rng = self.recipe.size, self.recipe.pose, self.rng.fork("pose")
        if self.own_lenses:
            settings = settings.model_copy(update={"fov_deg": framing_deg(self.own_lenses[0])})
        if self.mount:  # The aircraft flies as aircraft do, and the camera sees what it sees.
            level = {
                "yaw_deg": rng.fork("crab").jitter(3),
                "pitch_deg": rng.fork("nose").between(-3, 3),
            }
            level = {name: level[name] for name in level if getattr(settings, name) is None}
            settings = settings.model_copy(update=level if settings.preset == "wide" else {})
        return sample_pose(settings, self.glide_path, width / height, rng)

    def pose(self, frame: int) -> Pose:
        return self._pose

    def datum_share(self, pose: Pose) -> float:
        return 0.0 if self.recipe.pose.height_m else super().datum_share(pose)

    @property
    def range_m(self) -> float:
        # The steps of a sweep must share their weather.
        moves = self.recipe.swept & PoseSettings.model_fields.keys()
        return MOVING_RANGE_M if moves else super().range_m
