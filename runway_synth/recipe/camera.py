"""The settings of the user's own camera: its calibration, its mount and its sensor."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from runway_synth.core.types import Size
from runway_synth.geometry.lenses import FISHEYE, PINHOLE, USUAL_CIRCLE_DEG, Lens, distorted
from runway_synth.geometry.polygons import box_corners
from runway_synth.recipe.calibrations import read_calibration
from runway_synth.recipe.values import Section

MAX_CAMERAS = 8
NARROWEST_DEG, WIDEST_PINHOLE_DEG = 2, 160
Triple = tuple[float, float, float]
Offset = Annotated[float, Field(ge=-50, le=50)]
Side = Annotated[int, Field(ge=32, le=20_000)]


def _word(**spellings: str) -> BeforeValidator:
    return BeforeValidator(
        lambda v: spellings.get(v.lower(), v.lower()) if isinstance(v, str) else v
    )


class Calibration(Section):
    """One camera, as a file has it: the principal point counts from the first pixel's centre."""

    name: str = Field(pattern=r"^[^\x00-\x1f]{1,64}$")
    model: Literal["pinhole", "fisheye"]
    size: tuple[Side, Side]
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, float, float, float, float]
    # In the axes of the rig's first camera: right, down and forward.
    position_m: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)
    rotation: tuple[Triple, Triple, Triple] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))

    def lens(self, circle_deg: float | None) -> Lens:
        intrinsics = np.array([[self.fx, 0, self.cx + 0.5], [0, self.fy, self.cy + 0.5], [0, 0, 1]])
        circle_deg = (circle_deg or USUAL_CIRCLE_DEG) if self.model == FISHEYE else None
        return Lens(self.size, intrinsics, np.array(self.distortion), self.model, circle_deg)

    def check(self, circle_deg: float | None) -> None:
        (width, height), rotation = self.size, np.array(self.rotation)
        if min(self.fx, self.fy) <= 0 or not 1 / 3 < self.fx / self.fy < 3:
            raise ValueError(
                f"the focal lengths ({self.fx:g}, {self.fy:g}) must be above zero, and alike"
            )
        if not (0 < self.cx < width - 1 and 0 < self.cy < height - 1):
            raise ValueError(
                f"the principal point ({self.cx:g}, {self.cy:g}) lies outside {width}x{height}"
            )
        if np.abs(rotation @ rotation.T - np.eye(3)).max() > 1e-3 or np.linalg.det(rotation) < 0:
            raise ValueError("its place in the rig is no rotation")
        lens, corners = self.lens(circle_deg), box_corners((0, 0, width, height))
        spread = float(np.hypot(*((corners - (self.cx, self.cy)) / (self.fx, self.fy)).T).max())
        if not math.radians(NARROWEST_DEG) / 2 < spread < 10:
            raise ValueError(f"fx = {self.fx:g} doesn't fit {width}x{height}; it must be in pixels")
        fold = lens.fold_rad if lens.fisheye else math.tan(lens.fold_rad)
        # Only the radial terms say where the fold lies.
        radial = lens.packed._replace(limit=fold, tangential=(0.0, 0.0))
        folds_inside = (distorted(radial, fold, 0.0)[0] - radial.centre_px[0]) / self.fx < spread
        # Fisheyes are often calibrated only within their circle, and fold in the black beyond it.
        if (
            folds_inside
            and lens.fold_rad < math.radians(min(lens.circle_deg or 180, 180)) / 2 - 1e-9
        ):
            advice = "; if the picture is black there, set camera.circle_deg" * lens.fisheye
            raise ValueError(
                f"its distortion folds over inside the frame, {math.degrees(lens.fold_rad):.0f} "
                f"degrees from the axis{advice}"
            )
        if (
            not np.allclose(lens.project(lens.directions(corners)), corners, atol=0.01)
            and not lens.fisheye
        ):
            raise ValueError("its distortion folds over in the corners of the frame")
        if not lens.fisheye and lens.reach[2] > math.radians(WIDEST_PINHOLE_DEG) / 2:
            raise ValueError(
                f"a pinhole sees at most {WIDEST_PINHOLE_DEG} degrees; is it a fisheye?"
            )


class Mount(Section):
    """Where the first camera sits on the airframe."""

    position_m: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)  # Forward, right and down.
    yaw_deg: float = Field(default=0, ge=-180, le=180)
    pitch_deg: float = Field(default=0, ge=-90, le=60)
    roll_deg: float = Field(default=0, ge=-180, le=180)

    @property
    def lowest_origin_m(self) -> float:
        """The wheels keep the camera off the ground, even in the flare."""
        return self.position_m[2] + 0.1 * abs(self.position_m[0]) + 0.6


class CameraSettings(Section):
    paths, nested = ("calibration",), ("mount",)
    calibration: tuple[Calibration, ...] = Field(default=(), max_length=MAX_CAMERAS)
    model: Annotated[Literal["pinhole", "fisheye"] | None, _word()] = None
    circle_deg: float | None = Field(default=None, ge=40, le=240)
    mount: Mount | None = None
    colour: Annotated[
        Literal["rgb", "mono"], _word(monochrome="mono", grey="mono", gray="mono")
    ] = "rgb"
    bits: Literal[8, 16] = 8
    exposure_s: float | None = Field(default=None, gt=0, le=0.1)
    shutter: Annotated[Literal["global", "rolling"], _word()] = "global"
    readout_s: float = Field(default=0.02, gt=0, le=0.05)

    @model_validator(mode="after")
    def _cameras_are_sound(self) -> Self:
        if len({camera.name for camera in self.calibration}) < len(self.calibration):
            raise ValueError("two cameras of the calibration have one name")
        for camera in self.calibration:
            try:
                camera.check(self.circle_deg)
            except ValueError as error:
                raise ValueError(f"calibration of {camera.name}: {error}") from None
        return self

    def idle(self) -> tuple[str, ...]:
        fisheye = any(camera.model == FISHEYE for camera in self.calibration)
        return (
            ("readout_s",) * (self.shutter == "global")
            + ("circle_deg",) * (not fisheye)
            + ("model",) * (not self.calibration)
        )

    @property
    def feels_motion(self) -> bool:
        return bool(self.exposure_s) or self.shutter == "rolling"


@lru_cache(maxsize=4)  # A lens keeps its rays, which every scene can share.
def lenses_of(camera: CameraSettings, size_wh: Size) -> list[Lens]:
    """With the first at this size, and the others scaled alike."""
    return [
        own.lens(camera.circle_deg).resized((round(width), round(height)))
        for own in camera.calibration
        for width, height in [np.multiply(own.size, size_wh) / camera.calibration[0].size]
    ]


def with_calibration_read(camera: Any, size_wh: Any) -> Any:
    """The section with numbers in place of a file, so that a stored recipe needs no file."""
    if not (isinstance(camera, Mapping) and camera.get("calibration")):
        return camera
    model = str(camera.get("model")).lower()
    try:
        cameras = read_calibration(
            camera["calibration"], model if model in (PINHOLE, FISHEYE) else None, size_wh
        )
    except ValueError as error:
        raise ValueError(f"camera.calibration: {error}") from None
    return {**camera, "calibration": cameras}
