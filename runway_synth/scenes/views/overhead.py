"""The view from far above: aprons full of aircraft, and one picture cut into chips."""

import math
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Row
from runway_synth.core.vocabulary import AIRCRAFT_KINDS, Marking
from runway_synth.geometry.lenses import Lens
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Choice, Number, Section, among, within
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.airport.taxiways import YELLOW_PAINT
from runway_synth.scenes.airport.terminal import FLEET, LIVERIES, stand_aircraft
from runway_synth.scenes.assets.meshes import (
    BLOCK,
)
from runway_synth.scenes.plan import Apron, Axis, Layer, Plan, boxes
from runway_synth.scenes.views.poses import Placement, Pose
from runway_synth.scenes.views.view import OF_AN_AIRCRAFT, StandingView

ALTITUDE_M = 2000.0
# The mesh, the range of lengths in metres, and the span as a share of the length.


class OverheadSettings(Section):
    gsd_m: Annotated[Number | None, within(0.05, 3)] = (0.3, 0.7)
    off_nadir_deg: Annotated[Number | None, within(0, 45)] = None
    aircraft: Annotated[Choice, among(AIRCRAFT_KINDS)] = {
        "business_jet": 2.0, "light_aircraft": 3.0, "narrow_body": 3.0, "turboprop": 1.0,
        "wide_body": 1.0,
    }  # fmt: skip
    aim: Literal["apron", "runway", "either"] = "either"
    chips: int = Field(default=1, ge=1, le=8)
    overlap: float = Field(default=0.2, ge=0, le=0.9)

    def idle(self) -> tuple[str, ...]:
        return ("overlap",) * (self.chips == 1)


def _mark_slabs(plan: Plan, apron: Apron, rng: RandomStream) -> None:
    count, slab_m = rng.integer(60, 300), rng.between(6, 12)
    along_m = slab_m * rng.integers(max(int(apron.length_m / slab_m), 1), size=count)
    across_m = apron.side * slab_m * rng.integers(max(int(apron.depth_m / slab_m), 1), size=count)
    slabs = boxes(along_m, along_m + slab_m, across_m, across_m + apron.side * slab_m)
    plan.cover(
        apron.axis,
        slabs,
        Layer.WEAR,
        rng.uniform(0.08, 0.5, (count, 1)),
        rng.between(0.1, 0.35),
    )


def fill_aprons(
    settings: OverheadSettings, plan: Plan, strips: tuple[Strip, ...], rng: RandomStream
) -> None:
    """Stands are as wide as their aircraft, so each type is as frequent as its weight."""
    for apron in plan.aprons:
        _mark_slabs(plan, apron, rng)
        occupied = rng.between(0.55, 0.95)
        for back_m in np.arange(apron.depth_m - 4, min(75, apron.depth_m - 5), -95):
            along_m = 4.0
            while along_m < apron.length_m - 75 or along_m == 4:
                kind = rng.setting(settings.aircraft)
                mesh, lengths_m, span = FLEET[kind]
                length_m = rng.between(*lengths_m)
                width_m = span * length_m + rng.between(3, 9)
                middle_m, along_m = along_m + width_m / 2, along_m + width_m
                place = apron.axis.moved(middle_m, apron.side * (back_m - 0.55 * length_m))
                if length_m > back_m or any(
                    s.holds(np.array(place[:2]), length_m, 300) for s in strips
                ):
                    continue
                line = boxes(
                    middle_m - 0.15,
                    middle_m + 0.15,
                    apron.side * back_m,
                    apron.side * max(back_m - 1.5 * length_m, 0),
                )
                plan.cover(
                    apron.axis, line, Layer.PAINT, YELLOW_PAINT, 0.9, marking=Marking.TAXIWAY_LINE
                )
                place = Axis.towards(
                    place.x_m, place.y_m, place.heading_deg + 90 * apron.side + rng.jitter(3)
                )
                for share in (0.05, 0.08, 0.12):  # Oil.
                    plan.cover(
                        place, boxes(-2, 2, -1, 1) * share * length_m, Layer.WEAR, 0.04, 0.12
                    )
                if rng.happens(occupied):
                    albedo = np.full(3, rng.one_of((0.78, 0.78, 0.7, 0.45))), rng.one_of(LIVERIES)
                    stand_aircraft(plan, place, mesh, length_m, albedo, kind)
                    for _ in range(rng.integer(0, 3) * (length_m > 25)):
                        spot = place.moved(
                            rng.between(0.25, 0.5) * length_m,
                            rng.sign() * rng.between(0.14, 0.3) * length_m,
                        )
                        plan.stand(
                            spot,
                            BLOCK,
                            (rng.between(3, 7), 2.2, 2),
                            np.full((2, 3), rng.between(0.1, 0.7)),
                        )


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
    gsd_m = rng.setting(settings.gsd_m, 0.5)
    off_nadir = math.radians(
        rng.setting(settings.off_nadir_deg, rng.between(0, 30) * rng.happens(0.6))
    )
    spot = strip.axis.moved(rng.between(0, 1) * strip.length_m, rng.jitter(60))
    at_aircraft = (plan.aprons or plan.stands) and rng.happens(
        {"apron": 1, "runway": 0, "either": 0.7}[settings.aim]
    )
    if at_aircraft and plan.stands:
        spot = rng.one_of(plan.stands).moved(rng.jitter(40), rng.jitter(40))
    elif at_aircraft:
        apron = rng.one_of(plan.aprons)
        spot = apron.axis.moved(
            rng.between(0.1, 0.9) * apron.length_m,
            apron.side * rng.between(0, 0.8) * apron.depth_m,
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
    range_m = 2 * ALTITUDE_M

    @classmethod
    def rows_per_scene(cls, recipe: Recipe) -> int:
        return int(recipe.view.settings.chips**2)

    def place(self, plan: Plan) -> Placement:
        fill_aprons(self.settings, plan, self.site.strips, self.rng.fork("aprons"))
        strip, rng = self.site.strip, self.rng.fork("stance")
        placement, self._gsd_m = look_down(self.settings, plan, strip, self.recipe.size, rng)
        return placement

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
