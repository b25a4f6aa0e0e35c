"""Views from near enough to see the pavement's wear, and any debris on it."""

import math
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from runway_synth.core.files import contents_digest, expanded
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Row
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.lenses import Lens
from runway_synth.recipe.recipe import Recipe
from runway_synth.scenes.airport.finish import sample_finish
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.airport.weathering import Paving, weather_pavement
from runway_synth.scenes.assets.debris import (
    VIEWPOINTS,
    DebrisSettings,
    Item,
    choose_items,
    read_cutouts,
    scatter,
)
from runway_synth.scenes.plan import Axis, Plan, along_route
from runway_synth.scenes.sky import Sky, balanced, torchlit
from runway_synth.scenes.views.poses import Placement, Pose, framing_deg, tan_deg
from runway_synth.scenes.views.view import OF_AN_AIRCRAFT, Inputs, StandingView

NARROWEST_DEG, NARROWEST_M = 6.0, 0.09  # Few cameras focus on less.


def inspect_pavement(
    settings: DebrisSettings, items: list[Item], plan: Plan, strip: Strip, rng: RandomStream
) -> Placement:
    heights_m, depressions_deg, lengths = VIEWPOINTS[rng.setting(settings.viewpoint)]
    routes = [route for route in plan.routes if route.strip is strip]
    if routes and rng.happens(0.65):
        route = rng.one_of(routes)
        spot = along_route(route, rng.between(0, 1)).moved(
            0, rng.between(-1, 1) * (route.half_m - 1)
        )
    else:
        spot = strip.axis.moved(
            rng.between(0.02, 0.98) * strip.length_m, rng.between(-0.45, 0.45) * strip.width_m
        )
    sizes_m = [item.size_m for item in items]
    wide_m = math.sqrt(max(sizes_m) * float(np.median(sizes_m))) * rng.log_between(*lengths)
    wide_m = max(wide_m * len(items) ** 0.25, NARROWEST_M)
    depression = math.radians(rng.between(*depressions_deg))
    height_m = float(np.clip(wide_m * rng.between(0.9, 1.6) * math.sin(depression), *heights_m))
    fov_deg = math.degrees(2 * math.atan(wide_m / 2 * math.sin(depression) / height_m))
    place = Axis.towards(spot.x_m, spot.y_m, rng.between(0, 360)).moved(
        -height_m / math.tan(depression)
    )
    return Placement(
        place,
        height_m,
        -math.degrees(depression),
        rng.jitter(4) + 90 * rng.happens(0.3),  # A phone is held either way up.
        min(max(fov_deg, NARROWEST_DEG), 70),
    )


class OverPavement(StandingView):
    ignores: ClassVar[tuple[str, ...]] = ("world.aircraft_on_runway",)
    left_out = frozenset({"aircraft_on_runway"})

    @classmethod
    def read(cls, recipe: Recipe) -> Inputs:
        debris = recipe.settings_of("debris")
        if not (debris and debris.cutouts):
            return Inputs({})
        cutouts, contents = (
            read_cutouts(debris.cutouts),
            contents_digest(expanded(debris.cutouts)),
        )
        credit = "Cut-out pictures of debris, under their owners' terms"
        return Inputs(cutouts, {"debris.cutouts": contents}, (credit,), has_pictures=True)

    @cached_property
    def items(self) -> list[Item]:
        return choose_items(
            self.recipe.settings_of("debris"), self.site.assets, self.rng.fork("debris")
        )

    def pavement_at(self, place: Axis) -> str:
        held = any(strip.holds(np.array(place[:2])) for strip in self.site.strips)
        return "runway" if held else "taxiway"

    def dress_pavement(
        self, plan: Plan, camera: Camera, place: Axis, reach_m: float, worn: bool, wet: bool
    ) -> Paving:
        paving = Paving(plan, place, 2 * reach_m + 2)
        if worn:
            weather_pavement(plan, paving, place, reach_m, wet, self.rng.fork("weathering"))
        if debris := self.recipe.settings_of("debris"):
            rng = self.rng.fork("debris")
            scatter(debris, self.items, plan, paving, camera, self.placement.height_m, wet, rng)
        return paving


class DebrisSearch(OverPavement):
    Settings = DebrisSettings
    ignores = (*OverPavement.ignores, *OF_AN_AIRCRAFT)
    sensor, takes_fisheye = "close_up", False

    def place(self, plan: Plan) -> Placement:
        rng = self.rng.fork("stance")
        placement = inspect_pavement(self.settings, self.items, plan, self.site.strip, rng)
        return (
            placement._replace(fov_deg=framing_deg(self.own_lenses[0]))
            if self.own_lenses
            else placement
        )

    def lens(self, fov_deg: float, barrel: float, frame: int | None) -> Lens:
        """Video is often squeezed into a square for training, which makes pixels oblong."""
        lens = super().lens(fov_deg, barrel, frame)
        intrinsics = lens.intrinsics.copy()
        intrinsics[1, 1] *= self.rng.fork("stretch").setting(self.settings.stretch, 1)
        return replace(lens, intrinsics=intrinsics)

    def dress(self, plan: Plan, camera: Camera, sky: Sky, worn: bool, wet: bool) -> Sky:
        _, height_m, pitch_deg, _, fov_deg = self.placement
        range_m = height_m / math.sin(math.radians(-pitch_deg))
        aim, reach_m = self.aim, 1.6 * range_m * tan_deg(fov_deg / 2)
        paving = self.dress_pavement(plan, camera, aim, reach_m, worn, wet)
        if worn:
            self.finish = sample_finish(aim, paving.is_concrete, wet, self.rng.fork("finish"))
        sky = balanced(sky, self.rng.fork("balance").between(0.5, 0.95))
        rng = self.rng.fork("torch")
        return torchlit(sky, camera.rotation[2], np.array(aim[:2]), reach_m, rng)

    def columns(self, pose: Pose, frame: int) -> Row:
        return {"view": self.pavement_at(self.aim)}
