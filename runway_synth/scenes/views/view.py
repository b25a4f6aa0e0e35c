"""What a view is: it places the camera on an airport, and adds what only that camera sees."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Row
from runway_synth.geo.airports.reading import read_airports
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.lenses import Lens
from runway_synth.recipe.camera import Mount, lenses_of
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Section
from runway_synth.scenes.airport.finish import Finish
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.plan import Axis, Plan
from runway_synth.scenes.real.airport import RealAirport
from runway_synth.scenes.sky import Sky
from runway_synth.scenes.views.poses import GlidePath, Placement, Pose, eased, tan_deg

ACTION_WIDENING = 1.5  # Of the field of view.
MOVING_RANGE_M = 800.0  # What the weather leaves in sight of a camera that has no one place.


OF_AN_AIRCRAFT = (
    "effects.fisheye",
    *(f"camera.{name}" for name in ("mount", "exposure_s", "shutter")),
)


class Cue(NamedTuple):
    """Where and when a view needs one of its scenes to be."""

    airport: str
    runway: str
    time: datetime | None
    assets: Any


class Inputs(NamedTuple):
    """What a view read from the user's files."""

    assets: Any = None
    fingerprints: Mapping[str, str] = {}  # By setting.
    credits: tuple[str, ...] = ()
    has_pictures: bool = False  # Whether someone else's pixels end up in the rows.
    cues: Sequence[Cue] = ()  # Scenes take these in turn.


@dataclass(frozen=True)
class Site:
    """Where one scene takes place."""

    strips: tuple[Strip, ...]
    strip: Strip  # The target runway.
    end: int
    assets: Any
    real: RealAirport | None = None

    @property
    def threshold(self) -> Axis:
        return self.strip.threshold(self.end)


class View(ABC):
    """One scene's camera. `arrange` is called first, then `dress`, then the rest for each row.

    Example:
        class Tower(StandingView):
            def place(self, plan):
                return Placement(self.site.threshold.moved(-100, 80), 30, -5, 0, 60)
    """

    Settings: ClassVar[type[Section]] = Section
    uses: ClassVar[tuple[str, ...]] = ()  # The recipe's settings that it reads, besides its own.
    ignores: ClassVar[tuple[str, ...]] = ()  # Those that it leaves without effect.
    # Laying out an airport takes longer than drawing a small picture, so scenes share one.
    scenes_per_airport: ClassVar[int] = 4
    sensor: ClassVar[str] = "video"  # One of effects.sensor.SENSORS.
    airliners_from_m: ClassVar[tuple[float, float]] = (1200, 3000)  # Of runway.
    ingredients: frozenset[str] = frozenset()  # Switches that it turns on.
    left_out: frozenset[str] = frozenset()  # And those that it turns off.
    lowest_m = 0.0  # A camera that would be nearer than this to the ground is lifted.
    any_surface = False  # Whether some of its drawn airports are unpaved strips.
    takes_fisheye = True  # Whether some of its scenes are shot with an action camera.
    fisheye = False  # Whether this one is.
    traces_lines = False  # Whether its rows have `painted_lines`.
    follows_nose = False  # It moves the way that it points, and not along the runway.
    finish: Finish | None = None  # Of the pavement, if `dress` found the camera near enough to it.
    idling = False  # A propeller turns slowly enough to show as a solid blade.

    def __init__(self, recipe: Recipe, site: Site, rng: RandomStream) -> None:
        self.recipe, self.settings, self.site, self.rng = recipe, recipe.view.settings, site, rng
        self.airliner = site.strip.length_m > rng.fork("aircraft").between(*self.airliners_from_m)

    @classmethod
    def rows_per_scene(cls, recipe: Recipe) -> int:
        return 1

    @classmethod
    def read(cls, recipe: Recipe) -> Inputs:
        """Called once for each split."""
        return Inputs()

    @classmethod
    def implied(cls, recipe: Recipe) -> Row:
        """Settings that follow from its files, by dotted key. Called as a recipe is loaded."""
        settings = recipe.airport
        if (
            not settings.file
            or settings.idents
            or len(airports := read_airports(settings.file)) > 2
        ):
            return {}
        # A file of one or two airports names them as well as the recipe could.
        return {"airport.idents": [ident for ident in airports if airports[ident].runways]}

    @abstractmethod
    def pose(self, frame: int) -> Pose:
        """With its height above the ground at `datum`."""

    def arrange(self, plan: Plan) -> None:  # noqa: B027
        """Add to the airport before the land around it is shaped."""

    def dress(self, plan: Plan, camera: Camera, sky: Sky, worn: bool, wet: bool) -> Sky:
        """Add what only a nearby camera sees, and return the light to render with."""
        return sky

    def time_s(self, frame: int) -> float | None:
        return None

    def lens(self, fov_deg: float, barrel: float, frame: int | None) -> Lens:
        """Without a frame, the lens that sees all of the scene's rows."""
        if not self.fisheye:
            return Lens.centred(self.recipe.size, fov_deg, barrel)
        fov_deg *= 1 if self.recipe.pose.fov_deg else ACTION_WIDENING
        return Lens.action(
            self.recipe.size, fov_deg, self.rng.fork("fisheye lens").between(-0.02, 0.08)
        )

    @cached_property
    def own_lenses(self) -> list[Lens]:
        return lenses_of(self.recipe.camera, self.recipe.size) if self.recipe.camera else []

    @property
    def mount(self) -> Mount | None:
        return self.recipe.camera.mount if self.recipe.camera else None

    def pose_after(self, frame: int, time_s: float) -> Pose:
        """A moment after a frame. It moves straight ahead, and wavers a little."""
        pose, rng = self.pose(frame), self.rng.fork("rates")
        ahead_m, turns = self.speed_m_s * time_s, time_s * (self.speed_m_s > 0)
        yaw_rad = math.radians(pose.yaw_deg) * self.follows_nose
        sinking = pose.height_m > self.glide_path.eye_m and not self.follows_nose
        return Pose(
            pose.distance_m - ahead_m * math.cos(yaw_rad),
            pose.offset_m + ahead_m * math.sin(yaw_rad),
            pose.height_m - ahead_m * self.glide_path.slope * sinking,
            pose.yaw_deg + turns * rng.jitter(0.8),
            pose.pitch_deg + turns * rng.jitter(0.8),
            pose.roll_deg + turns * rng.jitter(2),
            pose.fov_deg,
        )

    @property
    def speed_m_s(self) -> float:
        rng = self.rng.fork("speed")
        length_m = self.site.strip.landing_m
        return rng.between(
            *(62, 76) if length_m > 1700 else (28, 38) if length_m > 400 else (14, 20)
        )

    def track_m(self, threshold_z: float) -> Array | None:
        """(2, 3) ends of the way that the camera takes, if it moves from row to row."""
        return None

    def way_m(self, frames: int, threshold_z: float) -> Array:
        ends = self.pose(0), self.pose(frames - 1)
        places_m = self.site.threshold.to_world([(-end.distance_m, end.offset_m) for end in ends])
        return np.c_[places_m, [threshold_z + end.height_m for end in ends]]

    def datum_share(self, pose: Pose) -> float:
        """How far heights have changed over from the threshold's level to the ground at `datum`."""
        return eased(-pose.distance_m / max(self.glide_path.touchdown_m, 30))

    def datum(self, pose: Pose) -> Axis:
        return self.site.threshold.moved(max(-pose.distance_m, 0))

    @cached_property
    def glide_path(self) -> GlidePath:
        """The one that the PAPI shows."""
        rng, strip = self.rng.fork("eye"), self.site.strip
        eye_m = rng.between(4, 6.5) if self.airliner else rng.between(1.8, 2.6)
        eye_m = max(
            min(eye_m, strip.landing_m / 150), 1.0, self.mount.lowest_origin_m if self.mount else 0
        )
        aim_m, angle_deg = strip.glide(self.site.end)
        return GlidePath(
            aim_m,
            tan_deg(angle_deg),
            eye_m,
            min(170 if self.airliner else 80, 0.12 * strip.landing_m),
        )

    @property
    def range_m(self) -> float:
        """What the weather should leave in sight."""
        return self.pose(0).distance_m

    @property
    def bearing_deg(self) -> float:
        """Of the line to keep free of hills, from the extended centreline."""
        return self.pose(0).lateral_angle_deg or 0

    @property
    def aim(self) -> Axis:
        """The place that the camera looks at, which a cowling must leave in view."""
        return self.site.threshold.moved(max(0, 300 - self.pose(0).distance_m))

    def columns(self, pose: Pose, frame: int) -> Row:
        return {
            "view": "runway" if pose.distance_m <= 0 else "approach",
            "lateral_angle_deg": pose.lateral_angle_deg,
            "vertical_angle_deg": pose.vertical_angle_deg,
        }


class StandingView(View):
    """A camera at one place on the airport's map, and not on an approach."""

    airliners_from_m = (1200, 7000)
    ingredients = frozenset({"close_up"})
    range_m, bearing_deg, speed_m_s, follows_nose = 100.0, 0.0, 0.0, True
    placement: Placement

    @abstractmethod
    def place(self, plan: Plan) -> Placement: ...

    def arrange(self, plan: Plan) -> None:
        self.placement = self.place(plan)

    def pose(self, frame: int) -> Pose:
        return self.placement.pose(self.site.threshold)

    def datum(self, pose: Pose) -> Axis:
        return self.site.threshold.moved(-pose.distance_m, pose.offset_m)

    def datum_share(self, pose: Pose) -> float:
        return 1.0

    @property
    def aim(self) -> Axis:
        place, height_m, pitch_deg, *_ = self.placement
        return place.moved(height_m * (-1 / math.tan(math.radians(min(pitch_deg, -0.1)))))

    def columns(self, pose: Pose, frame: int) -> Row:
        return {}
