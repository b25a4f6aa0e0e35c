"""The views other than the approach: where each puts its camera, and what it adds around it."""

import math
from abc import ABC, abstractmethod

import numpy as np

from runway_synth.camera import Camera
from runway_synth.recipe import Recipe
from runway_synth.recipe_views import OverheadSettings
from runway_synth.scene.debris import Cutouts, choose_items, inspect_pavement, scatter
from runway_synth.scene.flight import Stance
from runway_synth.scene.overhead import ALTITUDE_M, chip_camera, fill_aprons, look_down, scene_size
from runway_synth.scene.plan import Axis, Plan
from runway_synth.scene.runways import Layout, Strip
from runway_synth.scene.sky import Sky, floodlit
from runway_synth.scene.taxiing import add_fittings, add_signs, taxi
from runway_synth.scene.weathering import Paving, weather_pavement
from runway_synth.seeding import Dice

# From a cockpit: how far ahead the pavement is dressed, and how far around that place.
AHEAD_M, REACH_M = 18.0, 22.0


class Vantage(ABC):
    """One scene's view. `stand` comes first, then `dress`."""

    stance: Stance
    range_m = 100.0  # What the weather leaves in sight.
    ingredients = frozenset({"close_up"})
    gsd_m: float | None = None
    in_cockpit = True

    def __init__(self, recipe: Recipe, layout: Layout, dice: Dice) -> None:
        self._strips, self._dice = layout.strips, dice
        self.size_wh = recipe.size

    @abstractmethod
    def stand(self, plan: Plan, strip: Strip, end: int, airliner: bool) -> None: ...

    @abstractmethod
    def dress(
        self, plan: Plan, camera: Camera, sky: Sky, chip: int, worn: bool, wet: bool
    ) -> tuple[Camera, Sky]:
        """Add what only a nearby camera sees. Return the camera and the light to render with."""

    @property
    def aim(self) -> Axis:
        """The place that the camera looks at, or that a cowling must leave in view."""
        place, height_m, pitch_deg, *_ = self.stance
        return place.moved(height_m * (-1 / math.tan(math.radians(pitch_deg))))

    @property
    @abstractmethod
    def view(self) -> str: ...


class _Overhead(Vantage):
    range_m = 2 * ALTITUDE_M
    ingredients = Vantage.ingredients | {"empty_aprons"}
    view = "overhead"

    def __init__(
        self, recipe: Recipe, layout: Layout, dice: Dice, settings: OverheadSettings
    ) -> None:
        super().__init__(recipe, layout, dice)
        self._settings, self._chip_wh = settings, recipe.size
        self.size_wh = scene_size(settings, recipe.size)

    def stand(self, plan: Plan, strip: Strip, end: int, airliner: bool) -> None:
        fill_aprons(self._settings, plan, self._strips, self._dice.fork("aprons"))
        dice = self._dice.fork("stance")
        self.stance, self.gsd_m = look_down(self._settings, plan, strip, self._chip_wh, dice)

    def dress(
        self, plan: Plan, camera: Camera, sky: Sky, chip: int, worn: bool, wet: bool
    ) -> tuple[Camera, Sky]:
        return chip_camera(self._settings, camera, self._chip_wh, chip), sky


class _OverPavement(Vantage):
    """Near enough to see its wear, and any debris."""

    def __init__(self, recipe: Recipe, layout: Layout, dice: Dice, cutouts: Cutouts) -> None:
        super().__init__(recipe, layout, dice)
        self._recipe, debris = recipe, recipe.debris
        self._items = choose_items(debris, cutouts, dice.fork("debris")) if debris else []

    def _pavement_at(self, place: Axis) -> str:
        held = any(strip.holds(np.array(place[:2])) for strip in self._strips)
        return "runway" if held else "taxiway"

    def _dress_pavement(
        self, plan: Plan, camera: Camera, place: Axis, reach_m: float, worn: bool, wet: bool
    ) -> None:
        paving = Paving(plan, place, 2 * reach_m + 2)
        if worn:
            weather_pavement(plan, paving, place, reach_m, wet, self._dice.fork("weathering"))
        if debris := self._recipe.debris:
            dice = self._dice.fork("debris")
            scatter(debris, self._items, plan, paving, camera, self.stance.height_m, dice)


class _Taxiing(_OverPavement):
    def stand(self, plan: Plan, strip: Strip, end: int, airliner: bool) -> None:
        settings, dice = self._recipe.ground, self._dice.fork("stance")
        assert settings
        self.stance, self.in_cockpit = taxi(settings, plan, strip, end, airliner, dice)

    @property
    def aim(self) -> Axis:
        return self.stance.place.moved(11 * self.stance.height_m)

    @property
    def view(self) -> str:
        return self._pavement_at(self.stance.place)

    def dress(
        self, plan: Plan, camera: Camera, sky: Sky, chip: int, worn: bool, wet: bool
    ) -> tuple[Camera, Sky]:
        place = self.stance.place
        self._dress_pavement(plan, camera, place.moved(AHEAD_M), REACH_M, worn, wet)
        add_signs(plan, self._strips, place, sky.dark, self._dice.fork("signs"))
        add_fittings(plan, place)
        return camera, sky


class _Inspecting(_OverPavement):
    def stand(self, plan: Plan, strip: Strip, end: int, airliner: bool) -> None:
        settings, dice = self._recipe.debris, self._dice.fork("stance")
        assert settings
        self.stance = inspect_pavement(settings, self._items, plan, strip, dice)

    @property
    def view(self) -> str:
        return self._pavement_at(self.aim)

    def dress(
        self, plan: Plan, camera: Camera, sky: Sky, chip: int, worn: bool, wet: bool
    ) -> tuple[Camera, Sky]:
        stance = self.stance
        range_m = stance.height_m / math.sin(math.radians(-stance.pitch_deg))
        reach_m = 1.6 * range_m * math.tan(math.radians(stance.fov_deg / 2))
        self._dress_pavement(plan, camera, self.aim, reach_m, worn, wet)
        return camera, floodlit(sky, self._dice.fork("floodlights"))


def vantage_for(recipe: Recipe, layout: Layout, cutouts: Cutouts, dice: Dice) -> Vantage | None:
    """None for an approach."""
    if recipe.overhead:
        return _Overhead(recipe, layout, dice, recipe.overhead)
    if recipe.ground:
        return _Taxiing(recipe, layout, dice, cutouts)
    return _Inspecting(recipe, layout, dice, cutouts) if recipe.debris else None
