"""The view from far above: aprons full of aircraft, and one picture cut into chips."""

import math
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Row
from runway_synth.core.vocabulary import AIRCRAFT_KINDS
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.lenses import Lens
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Choice, Number, Section, among, as_weights, within
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.apron.buildings import PLOT_M, develop_plot, furnish_roof
from runway_synth.scenes.apron.layout import Ramp
from runway_synth.scenes.apron.surface import mark_taxiway
from runway_synth.scenes.assets.aircraft import AIRCRAFT_TYPES, types_of
from runway_synth.scenes.assets.faces import TRIM
from runway_synth.scenes.assets.meshes import BLOCK
from runway_synth.scenes.plan import SOLID, Axis, Plan, along_route, join
from runway_synth.scenes.sky import Sky, balanced
from runway_synth.scenes.views.poses import Placement, Pose
from runway_synth.scenes.views.view import OF_AN_AIRCRAFT, StandingView

# From here the rays across a chip are parallel to a degree or two, much as a satellite's are.
ALTITUDE_M = 12_000.0
USUAL_GSD_M = (0.15, 0.4, 1.5)  # The least, the commonest and the most.
SHORTEST_PX = 16  # A kind of aircraft that would be a mere speck is left out of the usual fleet.
STORAGE_SHARE = 0.1
TERMINAL_M, LANDSIDE_PLOTS = 78.0, 3  # Behind an apron.
USUAL_FLEET = {
    "business_jet": 1.2, "fighter": 0.25, "light_aircraft": 1.5, "military_transport": 0.8,
    "narrow_body": 5.0, "regional_jet": 1.5, "turboprop": 1.0, "wide_body": 2.0,
}  # fmt: skip
# What shares an airport, and how often. A fleet that the recipe gives is used as it is.
TRAFFIC = {
    ("narrow_body", "wide_body", "regional_jet"): 6.0,
    ("narrow_body", "regional_jet", "turboprop"): 2.0,
    ("business_jet", "light_aircraft", "turboprop"): 1.2,
    ("military_transport", "fighter"): 1.2,
    tuple(USUAL_FLEET): 1.0,
}


class OverheadSettings(Section):
    gsd_m: Annotated[Number | None, within(0.05, 3)] = None
    off_nadir_deg: Annotated[Number | None, within(0, 45)] = None
    aircraft: Annotated[Choice | None, among(AIRCRAFT_KINDS, True)] = None
    aim: Literal["apron", "runway", "either"] = "either"
    chips: int = Field(default=1, ge=1, le=8)
    overlap: float = Field(default=0.2, ge=0, le=0.9)

    def idle(self) -> tuple[str, ...]:
        return ("overlap",) * (self.chips == 1)


def scene_size(settings: OverheadSettings, chip_wh: tuple[int, int]) -> tuple[int, int]:
    width, height = (side + (settings.chips - 1) * _stride(settings, side) for side in chip_wh)
    return width, height


def _stride(settings: OverheadSettings, side_px: int) -> int:
    return round(side_px * (1 - settings.overlap))


def look_down(
    settings: OverheadSettings,
    plan: Plan,
    strip: Strip,
    chip_wh: tuple[int, int],
    rng: RandomStream,
) -> tuple[Placement, float]:
    """The placement for the whole scene, and the metres that a pixel spans at its middle."""
    gsd_m = rng.setting(settings.gsd_m, math.exp(rng.triangular(*np.log(USUAL_GSD_M))))
    off_nadir = math.radians(
        rng.setting(settings.off_nadir_deg, rng.between(0, 28) * rng.happens(0.8))
    )
    spot = strip.axis.moved(rng.between(0, 1) * strip.length_m, rng.jitter(60))
    at_aircraft = (plan.aprons or plan.stands) and rng.happens(
        {"apron": 1, "runway": 0, "either": 0.85}[settings.aim]
    )
    if at_aircraft and plan.stands:
        spot = rng.one_of(plan.stands).moved(rng.jitter(40), rng.jitter(40))
    elif at_aircraft:
        apron = rng.one_of(plan.aprons)
        spot = apron.axis.moved(
            rng.between(0.1, 0.9) * apron.length_m,
            apron.side * rng.between(0.1, 1.05) * apron.depth_m,
        )
    place = Axis.towards(spot.x_m, spot.y_m, rng.between(0, 360)).moved(
        -ALTITUDE_M * math.tan(off_nadir)
    )
    half_m = scene_size(settings, chip_wh)[0] * gsd_m / 2
    fov_deg = math.degrees(2 * math.atan(half_m * math.cos(off_nadir) / ALTITUDE_M))
    return Placement(place, ALTITUDE_M, math.degrees(off_nadir) - 90, 0, fov_deg), gsd_m


class Overhead(StandingView):
    Settings = OverheadSettings
    ignores, takes_fisheye = (*OF_AN_AIRCRAFT, "camera.calibration"), False
    ingredients = StandingView.ingredients | {"empty_aprons"}
    sensor = "satellite"
    range_m = 4000.0

    @classmethod
    def rows_per_scene(cls, recipe: Recipe) -> int:
        return int(recipe.view.settings.chips**2)

    def place(self, plan: Plan) -> Placement:
        for axis, length_m, depth_m, side in plan.aprons:
            behind_m = depth_m + TERMINAL_M + LANDSIDE_PLOTS * PLOT_M / 2
            plan.keep_clear(
                axis.moved(0, side * behind_m), length_m, LANDSIDE_PLOTS * PLOT_M / 2 + 10
            )
        strip, rng = self.site.strip, self.rng.fork("stance")
        placement, self._gsd_m = look_down(self.settings, plan, strip, self.recipe.size, rng)
        return placement

    def _is_free(self, place: Axis, radius_m: float) -> bool:
        return not any(s.holds(np.array(place[:2]), radius_m + 30, 300) for s in self.site.strips)

    def _in_view(self, place: Axis, radius_m: float) -> bool:
        reach_m = 0.75 * self._gsd_m * math.hypot(*scene_size(self.settings, self.recipe.size))
        return math.dist(place[:2], self.aim[:2]) < reach_m + radius_m

    def _add_taxiing(self, ramp: Ramp, rng: RandomStream) -> None:
        for route in (route for route in ramp.plan.routes if route.parallel):
            for share in rng.choice(np.linspace(0.03, 0.97, 20), rng.integer(2, 8), False).tolist():
                place, name = (
                    along_route(route, share),
                    rng.one_of(types_of(rng.weighted(ramp.kinds))),
                )
                if AIRCRAFT_TYPES[name].span_m < 6 * route.half_m and self._is_free(place, 30):
                    ramp.stand(place if rng.happens(0.5) else place.reversed(), name, rng)

    def _add_landside(self, plan: Plan, rng: RandomStream) -> None:
        for number, (axis, length_m, depth_m, side) in enumerate(plan.aprons):
            for column, row in np.ndindex(int(length_m / PLOT_M), LANDSIDE_PLOTS):
                across_m = side * (depth_m + TERMINAL_M + (row + 0.5) * PLOT_M)
                middle, own = (
                    axis.moved((column + 0.5) * PLOT_M, across_m),
                    rng.fork(number, column, row),
                )
                if (
                    own.happens(0.9)
                    and self._is_free(middle, 200)
                    and self._in_view(middle, PLOT_M)
                ):
                    develop_plot(plan, middle.moved(-PLOT_M / 2, -PLOT_M / 2), own)

    def _furnish_roofs(self, plan: Plan, sky: Sky, rng: RandomStream) -> None:
        solids, (east, north, up) = join(plan.solids, SOLID), sky.light.sun_direction
        shadow_m = -np.array([east, north]) / max(up, 0.2)
        for solid in solids[(solids["mesh"] == BLOCK) & (solids["size_m"][:, :2].min(1) > 12)]:
            middle = Axis(*solid["base_m"][:2].tolist(), *solid["direction"].tolist())
            if self._in_view(middle, solid["size_m"].max()):
                own = rng.fork(*middle[:2])
                furnish_roof(plan, middle, solid["size_m"], solid["albedo"][TRIM], shadow_m, own)

    def dress(self, plan: Plan, camera: Camera, sky: Sky, worn: bool, wet: bool) -> Sky:
        rng = self.rng.fork("aprons")
        usual = {
            kind: USUAL_FLEET[kind]
            for kind in rng.weighted(TRAFFIC)
            if AIRCRAFT_TYPES[types_of(kind)[0]].length_m > SHORTEST_PX * self._gsd_m
        } or {"wide_body": 1.0}
        kinds = as_weights(self.settings.aircraft or usual)
        # Whole rows of one type would upset the shares of a fleet that the recipe gives.
        storage_share = 0 if self.settings.aircraft else STORAGE_SHARE
        ramp = Ramp(plan, kinds, self._is_free, self._in_view, storage_share, rng)
        for number, apron in enumerate(plan.aprons):
            if self._in_view(
                apron.axis.moved(apron.length_m / 2), apron.length_m / 2 + apron.depth_m
            ):
                ramp.fill(apron, rng.fork(number))
        for number, route in enumerate(plan.routes):
            mark_taxiway(plan, route, self._in_view, rng.fork("signs", number))
        self._add_taxiing(ramp, rng.fork("taxiing"))
        self._add_landside(plan, rng.fork("landside"))
        self._furnish_roofs(plan, sky, rng.fork("roofs"))
        return balanced(sky, self.rng.fork("balance").between(0.2, 0.8))

    def lens(self, fov_deg: float, barrel: float, frame: int | None) -> Lens:
        """Chips run along rows from the top left, and differ only in their principal point."""
        chip_wh = self.recipe.size
        whole = Lens.centred(scene_size(self.settings, chip_wh), fov_deg, barrel)
        if frame is None:
            return whole
        intrinsics, place = whole.intrinsics.copy(), divmod(frame, self.settings.chips)[::-1]
        intrinsics[:2, 2] -= np.multiply(place, [_stride(self.settings, side) for side in chip_wh])
        return replace(whole, size_wh=chip_wh, intrinsics=intrinsics)

    def columns(self, pose: Pose, frame: int) -> Row:
        return {"view": "overhead", "gsd_m": self._gsd_m, "frame_index": frame}
