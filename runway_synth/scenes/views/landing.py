"""Whole landings: approach, flare and rollout."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Row
from runway_synth.recipe.recipe import PoseSettings, Recipe
from runway_synth.recipe.values import Number, Section, within
from runway_synth.scenes.airport.runways import GLIDE_PATH_DEG
from runway_synth.scenes.views.poses import GlidePath, Pose, tan_deg
from runway_synth.scenes.views.view import MOVING_RANGE_M, View


class SequenceSettings(Section):
    frames: int = Field(default=300, ge=2, le=100_000)
    duration_s: float = Field(default=60, ge=20, le=150)
    turbulence: Annotated[Number | None, within(0, 3)] = None


class FlightPath:
    """One approach, flare and rollout, as a smooth function of time."""

    def __init__(
        self,
        pose: PoseSettings,
        sequence: SequenceSettings,
        path: GlidePath,
        runway_m: float,
        rng: RandomStream,
    ) -> None:
        airliner = runway_m > 1700
        self._speed_m_s = rng.between(62, 76) if airliner else rng.between(28, 38)
        slope = tan_deg(rng.setting(pose.vertical_angle_deg, GLIDE_PATH_DEG + rng.jitter(0.04)))
        flare_m = min(2.5 * self._speed_m_s, 0.1 * runway_m)
        self._path = replace(path, slope=slope, flare_m=flare_m)
        self._fov_deg = rng.setting(pose.fov_deg, rng.between(50, 85))
        self._pitch_deg = rng.setting(pose.pitch_deg, rng.between(-7, -2))
        self._crab_deg = rng.jitter(3)
        self._gusts = rng.setting(sequence.turbulence, rng.between(0.3, 1.3))
        self._rates_rad_s = rng.uniform(0.25, 1, (5, 3)) * (0.5, 1.1, 2.2)
        self._rates_rad_s[:2] *= 0.5  # The aircraft's path yields more slowly than its attitude.
        self._phases = rng.uniform(0, math.tau, (5, 3))
        self._rollout_s = 0.2 * sequence.duration_s
        self._touchdown_s = sequence.duration_s - self._rollout_s
        room_m = 0.85 * runway_m - self._path.touchdown_m
        self._braking_s = min(self._speed_m_s / 2, 2 * room_m / self._speed_m_s)

    def at(self, time_s: float) -> Pose:
        """Heights are above the runway below, or above its threshold before that."""
        rolled_s = min(time_s - self._touchdown_s, self._braking_s)
        past_m = self._speed_m_s * (rolled_s - max(rolled_s, 0) ** 2 / (2 * self._braking_s))
        to_go_m = max(-past_m, 0.0)
        path, distance_m = self._path, -past_m - self._path.touchdown_m
        airborne = math.tanh(to_go_m / (3 * path.flare_m)) ** 2
        waves = np.sin(self._rates_rad_s * time_s + self._phases) @ (0.6, 0.3, 0.1)
        sway, heave, yaw, pitch, roll = (waves * self._gusts * airborne).tolist()
        nose_up_deg = 3 * math.exp(-(((time_s - self._touchdown_s) / 3) ** 2))
        return Pose(
            distance_m=distance_m,
            offset_m=sway * (1.5 + to_go_m / 250),
            height_m=path.eye_m + (path.height_m(distance_m) - path.eye_m) * (1 + 0.03 * heave),
            yaw_deg=self._crab_deg * airborne + 1.2 * yaw,
            pitch_deg=self._pitch_deg + nose_up_deg + 0.9 * pitch,
            roll_deg=3.5 * roll,
            fov_deg=self._fov_deg,
        )


class Landing(View):
    Settings = SequenceSettings
    uses = ("pose.vertical_angle_deg", "pose.pitch_deg", "pose.fov_deg")
    ignores = ("world.aircraft_on_runway",)
    left_out = frozenset({"aircraft_on_runway"})
    range_m = MOVING_RANGE_M

    @classmethod
    def rows_per_scene(cls, recipe: Recipe) -> int:
        return int(recipe.view.settings.frames)

    @cached_property
    def _path(self) -> FlightPath:
        runway_m = self.site.strip.landing_m
        return FlightPath(
            self.recipe.pose, self.settings, self.glide_path, runway_m, self.rng.fork("pose")
        )

    def time_s(self, frame: int) -> float:
        return float(frame * self.settings.duration_s / self.settings.frames)

    def pose(self, frame: int) -> Pose:
        return self._path.at(self.time_s(frame))

    def columns(self, pose: Pose, frame: int) -> Row:
        return super().columns(pose, frame) | {"frame_index": frame, "time_s": self.time_s(frame)}
