"""Whole landings: approach, flare and rollout."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Row
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Number, Section, within
from runway_synth.scenes.conditions import FARTHEST_M
from runway_synth.scenes.views.poses import Pose, eased, tan_deg
from runway_synth.scenes.views.view import MOVING_RANGE_M, View

USUAL_FRAMES, USUAL_DURATION_S, MAX_FRAMES = 300, 60.0, 100_000
AIRBORNE_SHARE = 0.8  # Of the film, unless its length and its start are both given.
LOWEST_RATE_HZ = 0.1


class SequenceSettings(Section):
    frames: int | None = Field(default=None, ge=2, le=MAX_FRAMES)
    duration_s: float | None = Field(default=None, ge=0.1, le=600)
    frame_rate_hz: float | None = Field(default=None, ge=LOWEST_RATE_HZ, le=1000)
    start_m: Annotated[Number | None, within(0, 12_000)] = None
    speed_m_s: Annotated[Number | None, within(10, 110)] = None
    offset_m: Annotated[Number | None, within(-1000, 1000)] = None
    height_offset_m: Annotated[Number | None, within(-100, 500)] = None
    turbulence: Annotated[Number | None, within(0, 3)] = None

    @property
    def count(self) -> int:
        rate_hz, duration_s = self.frame_rate_hz, self.duration_s or USUAL_DURATION_S
        return self.frames or (round(rate_hz * duration_s) if rate_hz else USUAL_FRAMES)

    @property
    def length_s(self) -> float | None:
        """None if it is to suit each landing."""
        return self.count / self.frame_rate_hz if self.frame_rate_hz else self.duration_s

    @model_validator(mode="after")
    def _frames_fit_time(self) -> Self:
        if (
            self.frame_rate_hz
            and self.duration_s
            and abs(self.count - self.frame_rate_hz * self.duration_s) > 0.5
        ):
            raise ValueError("frames follows from frame_rate_hz and duration_s; leave one out")
        if not 2 <= self.count <= MAX_FRAMES:
            raise ValueError(f"a landing has 2 to {MAX_FRAMES:,} frames, not {self.count:,}")
        return self


class FlightPath:
    """One approach, flare and rollout. Its acceleration is a continuous function of time."""

    def __init__(self, view: "Landing", rng: RandomStream) -> None:
        pose, sequence, runway_m = view.recipe.pose, view.settings, view.site.strip.landing_m
        self._speed_m_s = speed_m_s = rng.setting(sequence.speed_m_s, view.speed_m_s)
        slope = tan_deg(
            rng.setting(pose.vertical_angle_deg, view.glide_path.angle_deg + rng.jitter(0.04))
        )
        flare_m = min(2.5 * speed_m_s, 0.1 * runway_m)
        self.path = path = replace(view.glide_path, slope=slope, flare_m=flare_m)
        self._fov_deg = rng.setting(pose.fov_deg, rng.between(50, 85))
        # Without a mount, the pose is that of a camera that is tilted to see the runway.
        self._pitch_deg = rng.setting(pose.pitch_deg, rng.between(-7, -2) + 4.5 * bool(view.mount))
        self._crab_deg = rng.jitter(3)
        self._gusts = rng.setting(sequence.turbulence, rng.between(0.3, 1.3))
        self._rates_rad_s = rng.uniform(0.25, 1, (5, 3)) * (0.5, 1.1, 2.2)
        self._rates_rad_s[:2] *= 0.5  # The aircraft's path yields more slowly than its attitude.
        self._phases = rng.uniform(0, math.tau, (5, 3))
        self._offset_m, self._above_m = (
            rng.setting(m, 0) for m in (sequence.offset_m, sequence.height_offset_m)
        )
        usual_m = (
            AIRBORNE_SHARE * (sequence.length_s or USUAL_DURATION_S) * speed_m_s - path.touchdown_m
        )
        self.start_m = rng.setting(sequence.start_m, min(usual_m, FARTHEST_M))
        self._above_m = max(self._above_m, -0.6 * (path.height_m(self.start_m) - path.eye_m))
        self._touchdown_s = (self.start_m + path.touchdown_m) / speed_m_s
        self.duration_s = sequence.length_s or self._touchdown_s / AIRBORNE_SHARE
        room_m = max(0.85 * runway_m - path.touchdown_m, 25)
        self._braking_s = min(speed_m_s / 2, 2 * room_m / speed_m_s)

    def at(self, time_s: float) -> Pose:
        path, landed_s = self.path, time_s - self._touchdown_s
        braked = min(max(landed_s / self._braking_s, 0), 1)
        rolled_s = min(landed_s, 0) + self._braking_s * (braked - braked**3 + braked**4 / 2)
        distance_m = -self._speed_m_s * rolled_s - path.touchdown_m
        to_go_m = max(-self._speed_m_s * rolled_s, 0.0)
        airborne = math.tanh(to_go_m / (2.5 * path.flare_m)) ** 3
        waves = np.sin(self._rates_rad_s * time_s + self._phases) @ (0.6, 0.3, 0.1)
        sway, heave, yaw, pitch, roll = (waves * self._gusts * airborne).tolist()
        # A start off the path is flown out by the threshold, or from near by, by the touchdown.
        span_m = max(self.start_m, min(self.start_m + path.touchdown_m, 600))
        left = 1 - (self.start_m - distance_m) / span_m
        closing = self._offset_m / span_m * 30 * (left * (1 - left)) ** 2 * (0 < left < 1)
        above_m = (path.height_m(distance_m) - path.eye_m) * (1 + 0.03 * heave)
        return Pose(
            distance_m=distance_m,
            offset_m=sway * (1.5 + to_go_m / 250) + self._offset_m * eased(left),
            height_m=path.eye_m + above_m + self._above_m * eased(left),
            yaw_deg=self._crab_deg * airborne + 1.2 * yaw - math.degrees(math.atan(closing)),
            pitch_deg=self._pitch_deg + 3 * math.exp(-((landed_s / 3) ** 2)) + 0.9 * pitch,
            roll_deg=3.5 * roll,
            fov_deg=self._fov_deg,
        )


class Landing(View):
    Settings = SequenceSettings
    uses = ("pose.vertical_angle_deg", "pose.pitch_deg", "pose.fov_deg")
    ignores = ("world.aircraft_on_runway",)
    left_out = frozenset({"aircraft_on_runway"})
    range_m, any_surface = MOVING_RANGE_M, True

    scenes_per_airport = 1

    @classmethod
    def rows_per_scene(cls, recipe: Recipe) -> int:
        return int(recipe.view.settings.count)

    @cached_property
    def _flight(self) -> FlightPath:
        return FlightPath(self, self.rng.fork("pose"))

    def time_s(self, frame: int) -> float:
        return round(float(frame * self._flight.duration_s / self.settings.count), 9)

    def pose(self, frame: int) -> Pose:
        return self.pose_after(frame, 0)

    def pose_after(self, frame: int, time_s: float) -> Pose:
        return self._flight.at(self.time_s(frame) + time_s)

    def track_m(self, threshold_z: float) -> Array:
        return self.way_m(self.settings.count, threshold_z)

    def columns(self, pose: Pose, frame: int) -> Row:
        return super().columns(pose, frame) | {"frame_index": frame, "time_s": self.time_s(frame)}
