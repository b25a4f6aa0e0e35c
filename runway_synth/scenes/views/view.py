"""What a view is: it places the camera on an airport, and adds what only that camera sees."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Row
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.lenses import Lens
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Section
from runway_synth.scenes.airport.runways import GLIDE_PATH_DEG, Strip
from runway_synth.scenes.plan import Axis, Plan
from runway_synth.scenes.sky import Sky
from runway_synth.scenes.views.poses import GlidePath, Placement, Pose, tan_deg

MOVING_RANGE_M = 800.0  # What the weather leaves in sight of a camera that has no one place.


class Inputs(NamedTuple):
    """What a view read from the user's files."""

    assets: Any = None
    fingerprints: Mapping[str, str] = {}  # By setting.
    credits: tuple[str, ...] = ()
    has_pictures: bool = False  # Whether someone else's pixels end up in the rows.


@dataclass(frozen=True)
class Site:
    """Where one scene takes place."""

    strips: tuple[Strip, ...]
    strip: Strip  # The target runway.
    end: int
    assets: Any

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
    airliners_from_m: ClassVar[tuple[float, float]] = (1200, 3000)  # Of runway.
    ingredients: frozenset[str] = frozenset()  # Switches that it turns on.
    left_out: frozenset[str] = frozenset()  # And those that it turns off.
    lowest_m = 0.0  # A camera that would be nearer than this to the ground is lifted.
    traces_lines = False  # Whether its rows have `painted_lines`.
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
        return Lens.centred(self.recipe.size, fov_deg, barrel)

    def datum(self, pose: Pose) -> Axis:
        return self.site.threshold.moved(max(-pose.distance_m, 0))

    @cached_property
    def glide_path(self) -> GlidePath:
        """The one that the PAPI shows."""
        rng, aim_m = self.rng.fork("eye"), self.site.strip.aim_m
        eye_m = rng.between(4, 6.5) if self.airliner else rng.between(1.8, 2.6)
        return GlidePath(aim_m, tan_deg(GLIDE_PATH_DEG), eye_m, 170 if self.airliner else 80)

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
    range_m, bearing_deg = 100.0, 0.0
    placement: Placement

    @abstractmethod
    def place(self, plan: Plan) -> Placement: ...

    def arrange(self, plan: Plan) -> None:
        self.placement = self.place(plan)

    def pose(self, frame: int) -> Pose:
        return self.placement.pose(self.site.threshold)

    def datum(self, pose: Pose) -> Axis:
        return self.site.threshold.moved(-pose.distance_m, pose.offset_m)

    @property
    def aim(self) -> Axis:
        place, height_m, pitch_deg, *_ = self.placement
        return place.moved(height_m * (-1 / math.tan(math.radians(min(pitch_deg, -0.1)))))

    def columns(self, pose: Pose, frame: int) -> Row:
        return {}
