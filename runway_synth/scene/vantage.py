"""The views other than the approach: where each puts its camera, and what it adds around it."""

import math

import numpy as np

from runway_synth.camera import Camera
from runway_synth.recipe import Recipe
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


class Vantage:
    """One scene's ground, debris or overhead view. `stand` comes first, then `dress`."""

    stance: Stance

    def __init__(self, recipe: Recipe, layout: Layout, cutouts: Cutouts, dice: Dice) -> None:
        self._recipe, self._strips, self._dice = recipe, layout.strips, dice
        self._items = (
            choose_items(recipe.debris, cutouts, dice.fork("debris")) if recipe.debris else []
        )
        overhead = recipe.overhead
        self.range_m = 2 * ALTITUDE_M if overhead else 100.0  # What the weather leaves in sight.
        self.ingredients = {"close_up", *["empty_aprons"] * bool(overhead)}
        self.size_wh = scene_size(overhead, recipe.size) if overhead else recipe.size
        self.gsd_m: float | None = None
        self.in_cockpit = True

    def stand(self, plan: Plan, strip: Strip, end: int, airliner: bool) -> None:
        recipe, dice = self._recipe, self._dice.fork("stance")
        if recipe.ground:
            self.stance, self.in_cockpit = taxi(recipe.ground, plan, strip, end, airliner, dice)
        elif recipe.debris:
            self.stance = inspect_pavement(recipe.debris, self._items, plan, strip, dice)
        elif recipe.overhead:
            fill_aprons(recipe.overhead, plan, self._strips, self._dice.fork("aprons"))
            self.stance, self.gsd_m = look_down(recipe.overhead, plan, strip, recipe.size, dice)

    @property
    def aim(self) -> Axis:
        """The place that the camera looks at, or that a cowling must leave in view."""
        place, height_m, pitch_deg, *_ = self.stance
        return place.moved(
            height_m * (11 if self._recipe.ground else -1 / math.tan(math.radians(pitch_deg)))
        )

    @property
    def view(self) -> str:
        if self._recipe.overhead:
            return "overhead"
        where_m = np.array((self.stance.place if self._recipe.ground else self.aim)[:2])
        return "runway" if any(strip.holds(where_m) for strip in self._strips) else "taxiway"

    def dress(
        self, plan: Plan, camera: Camera, sky: Sky, chip: int, worn: bool, wet: bool
    ) -> tuple[Camera, Sky]:
        """Add what only a nearby camera sees. Return the camera and the light to render with."""
        recipe, stance, dice = self._recipe, self.stance, self._dice
        if recipe.overhead:
            return chip_camera(recipe.overhead, camera, recipe.size, chip), sky
        place, reach_m = stance.place.moved(AHEAD_M), REACH_M
        if not recipe.ground:
            range_m = stance.height_m / math.sin(math.radians(-stance.pitch_deg))
            place, reach_m = self.aim, 1.6 * range_m * math.tan(math.radians(stance.fov_deg / 2))
        paving = Paving(plan, place, 2 * reach_m + 2)
        if worn:
            weather_pavement(plan, paving, place, reach_m, wet, dice.fork("weathering"))
        if recipe.debris:
            scatter(
                recipe.debris,
                self._items,
                plan,
                paving,
                camera,
                stance.height_m,
                dice.fork("debris"),
            )
        if not recipe.ground:
            return camera, floodlit(sky, dice.fork("floodlights"))
        add_signs(plan, self._strips, stance.place, sky.dark, dice.fork("signs"))
        add_fittings(plan, stance.place)
        return camera, sky
