"""LARD V2's approach cone, which it calls the operational design domain (ODD)."""

import math

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.geometry.camera import Camera

AIMING_M = 305.0
POSE_COLUMNS = (
    "distance_m",
    "height_m",
    "lateral_angle_deg",
    "vertical_angle_deg",
    "yaw_deg",
    "pitch_deg",
    "roll_deg",
)
# How far below and above its limits a value may lie.
_TOLERANCES: dict[str, dict[str, tuple[float, float]]] = {
    "IN_ODD": {
        "distance_m": (100, 100),
        "vertical_angle_deg": (0.8, 0.8),
        "lateral_angle_deg": (1, 1),
        "attitude": (1, 1),
    },
    "IN_EXTENDED_ODD": {
        "distance_m": (300, 2000),
        "vertical_angle_deg": (10, 0.8),
        "lateral_angle_deg": (6, 6),
        "attitude": (15, 15),
    },
}


def _limits(distance_m: float) -> dict[str, tuple[float, float]]:
    yaw_deg = 18.5 if distance_m <= 2500 else 24
    roll_deg = 10 if distance_m <= 2500 else 15 if distance_m <= 4500 else 30
    return {
        "distance_m": (280, 6000),
        "vertical_angle_deg": (1.8, 5.2),
        "lateral_angle_deg": (-3, 3),
        "yaw_deg": (-yaw_deg, yaw_deg),
        "pitch_deg": (-15, 5),
        "roll_deg": (-roll_deg, roll_deg),
    }


def cone_of(pose: Row) -> str:
    """The value of `runway_in_cone`. An attitude that isn't known is taken to be inside."""
    if None in map(pose.get, ("distance_m", "vertical_angle_deg", "lateral_angle_deg")):
        return "UNKNOWN"
    for name, tolerances in _TOLERANCES.items():
        if all(
            low - below <= pose[column] <= high + above
            for column, (low, high) in _limits(pose["distance_m"]).items()
            for below, above in [tolerances.get(column, tolerances["attitude"])]
            if pose.get(column) is not None
        ):
            return name
    return "OUT_OF_ODD"


def pose_relative_to(corners_world_m: Array, camera: Camera) -> Row:
    """The pose columns that a row would have if this runway were its target."""
    threshold_m, far_m = corners_world_m.reshape(2, 2, 3).mean(1)
    heading = math.atan2(*(far_m - threshold_m)[:2])
    east_m, north_m, height_m = (camera.position_m - threshold_m).tolist()
    distance_m = -east_m * math.sin(heading) - north_m * math.cos(heading)
    right_m = east_m * math.cos(heading) - north_m * math.sin(heading)
    bearing_deg, pitch_deg, roll_deg = camera.attitude_deg
    return {
        "distance_m": distance_m,
        "height_m": height_m,
        "lateral_angle_deg": math.degrees(math.atan2(right_m, distance_m)),
        "vertical_angle_deg": math.degrees(math.atan2(height_m, distance_m + AIMING_M)),
        "yaw_deg": float(np.remainder(bearing_deg - math.degrees(heading) + 180, 360) - 180),
        "pitch_deg": pitch_deg,
        "roll_deg": roll_deg,
    }
