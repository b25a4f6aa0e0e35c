"""From a view's poses to the aircraft that flies them, and to the cameras that it carries."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.geometry.camera import Camera, rotation_of
from runway_synth.geometry.lenses import RollingShutter
from runway_synth.recipe.camera import CameraSettings
from runway_synth.scenes.land.terrain import Terrain, height_at, on_airfield
from runway_synth.scenes.plan import Axis
from runway_synth.scenes.views.poses import Placement, Pose
from runway_synth.scenes.views.view import View

GRAVITY_M_S2 = 9.80665
STEP_S = 0.01  # For differences of the path.
TO_BODY = [2, 0, 1]  # From right, down and forward to forward, right and down.


class Motion(NamedTuple):
    """Of the aircraft's origin, in the world's axes."""

    velocity_m_s: Array
    acceleration_m_s2: Array
    angular_rate_rad_s: Array


@dataclass(frozen=True)
class Viewpoint:
    """One camera of an aircraft in a scene, at one moment."""

    pose: Pose  # The aircraft's. Its height is above the target's threshold.
    camera: Camera
    frame: int
    time_s: float
    number: int = 0  # Of the camera in its rig.
    motion: Motion | None = None
    blur: RollingShutter | None = None  # How the camera moves, if that blurs its picture.


@dataclass(frozen=True)
class Placer:
    view: View
    terrain: Terrain
    barrel: float  # At a field of view of 90 degrees.
    clock_s: float  # The time of a row that is no part of a sequence.

    @cached_property
    def _settings(self) -> CameraSettings:
        return self.view.recipe.camera or CameraSettings()

    def ground_m(self, place: Axis) -> float:
        return float(on_airfield(self.terrain, np.array([place[:2]]))[0, 2])

    @cached_property
    def threshold_z(self) -> float:
        return self.ground_m(self.view.site.threshold)

    def _above_threshold(self, pose: Pose) -> Pose:
        rise_m = self.ground_m(self.view.datum(pose)) - self.threshold_z
        return replace(pose, height_m=pose.height_m + rise_m * self.view.datum_share(pose))

    def own_pose(self, frame: int) -> Pose:
        pose = self._above_threshold(self.view.pose(frame))
        lift_m = max(self.view.lowest_m - self.clearance_m(pose), 0) if self.view.lowest_m else 0
        return replace(pose, height_m=pose.height_m + lift_m)

    def _body(self, pose: Pose) -> tuple[Array, Array]:
        """The aircraft's origin, and its axes as a camera that looks ahead would have them."""
        threshold = self.view.site.threshold
        x_m, y_m, _, _ = threshold.moved(-pose.distance_m, pose.offset_m)
        rotation = rotation_of(threshold.heading_deg + pose.yaw_deg, pose.pitch_deg, pose.roll_deg)
        return np.array([x_m, y_m, self.threshold_z + pose.height_m]), rotation

    def _mounted(self, pose: Pose, number: int) -> tuple[Array, Array]:
        (place_m, rotation), settings = self._body(pose), self._settings
        if mount := settings.mount:
            forward_m, right_m, down_m = mount.position_m
            place_m = place_m + (right_m, down_m, forward_m) @ rotation
            turn = rotation_of(mount.yaw_deg, mount.pitch_deg, mount.roll_deg)
            rotation = turn @ rotation_of(0, 0, 0).T @ rotation
        if settings.calibration:
            own = settings.calibration[number]
            left, _, right = np.linalg.svd(own.rotation)  # Files round their rotations.
            place_m, rotation = place_m + own.position_m @ rotation, left @ right @ rotation
        return place_m, rotation

    def camera(self, pose: Pose, frame: int | None, number: int = 0) -> Camera:
        place_m, rotation = self._mounted(pose, number)
        if self.view.own_lenses:
            lens, name = self.view.own_lenses[number], self._settings.calibration[number].name
        else:
            barrel = self.barrel * min(1, pose.fov_deg / 90) ** 2 * (pose.fov_deg > 5)
            lens, name = self.view.lens(pose.fov_deg, barrel, frame), None
        return Camera(lens, rotation, -rotation @ place_m, name)

    def clearance_m(self, pose: Pose) -> float:
        """How far above the land or the sea the lowest camera is."""
        places_m = (self._mounted(pose, n)[0] for n in range(self.view.recipe.cameras))
        return min(z - height_at(self.terrain, x, y) for x, y, z in (p.tolist() for p in places_m))

    def _motion(self, frame: int) -> Motion:
        poses = (self.view.pose_after(frame, steps * STEP_S) for steps in (-1, 0, 1))
        (before_m, first), (now_m, _), (after_m, last) = (
            self._body(self._above_threshold(p)) for p in poses
        )
        return Motion(
            (after_m - before_m) / (2 * STEP_S),
            (after_m - 2 * now_m + before_m) / STEP_S**2,
            cv2.Rodrigues(last.T @ first)[0][:, 0] / (2 * STEP_S),
        )

    def viewpoint(self, frame: int, pose: Pose | None = None, number: int = 0) -> Viewpoint:
        """At another `pose` than the frame's own, the aircraft still moves as it does there."""
        pose, time_s, settings = (
            pose or self.own_pose(frame),
            self.view.time_s(frame),
            self._settings,
        )
        camera = self.camera(pose, frame, number)
        motion = self._motion(frame) if time_s is not None or settings.feels_motion else None
        moving = None
        if motion and settings.feels_motion:
            arm_m = camera.position_m - self._body(pose)[0]
            velocity = motion.velocity_m_s + np.cross(motion.angular_rate_rad_s, arm_m)
            moving = RollingShutter(
                (0.0, settings.readout_s / camera.size_wh[1], -settings.readout_s / 2),
                tuple((camera.rotation @ velocity).tolist()),
                tuple((camera.rotation @ motion.angular_rate_rad_s).tolist()),
            )
        if settings.shutter == "rolling":
            camera = replace(camera, lens=replace(camera.lens, shutter=moving))
        time_s = self.clock_s if time_s is None else time_s
        return Viewpoint(
            pose, camera, frame, time_s, number, motion, moving if settings.exposure_s else None
        )

    def camera_pose(self, viewpoint: Viewpoint) -> Pose:
        if not (self._settings.mount or viewpoint.number):
            return viewpoint.pose
        camera, threshold = viewpoint.camera, self.view.site.threshold
        heading_deg, pitch_deg, roll_deg = camera.attitude_deg
        x_m, y_m, z_m = camera.position_m.tolist()
        place, height_m = Axis.towards(x_m, y_m, heading_deg), z_m - self.threshold_z
        return Placement(place, height_m, pitch_deg, roll_deg, viewpoint.pose.fov_deg).pose(
            threshold
        )

    def aircraft_columns(self, viewpoint: Viewpoint) -> Row:
        """Its pose; and on its own path, what an ideal IMU at its origin reads."""
        pose, motion = viewpoint.pose, viewpoint.motion
        place_m, rotation = self._body(pose)
        heading_deg = (self.view.site.threshold.heading_deg + pose.yaw_deg) % 360
        aircraft: Row = {name: value for name, value in vars(pose).items() if name != "fov_deg"}
        columns = {
            "aircraft": aircraft | {"position_m": place_m.tolist(), "heading_deg": heading_deg}
        }
        if not motion or pose != self.own_pose(viewpoint.frame):
            return columns
        force = motion.acceleration_m_s2 + (0, 0, GRAVITY_M_S2)
        return columns | {
            "velocity_m_s": motion.velocity_m_s.tolist(),
            "specific_force_m_s2": (rotation @ force)[TO_BODY].tolist(),
            "angular_rate_rad_s": (rotation @ motion.angular_rate_rad_s)[TO_BODY].tolist(),
        }
