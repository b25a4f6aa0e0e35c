"""The view from far above: aprons full of aircraft, and one picture cut into chips."""

import math
from dataclasses import replace

import numpy as np

from runway_synth.camera import Camera
from runway_synth.recipe_views import OverheadSettings
from runway_synth.scene.flight import Stance
from runway_synth.scene.meshes import (
    AIRLINER,
    BLOCK,
    BUSINESS_JET,
    LIGHT_AIRCRAFT,
    TURBOPROP,
    WIDE_BODY,
)
from runway_synth.scene.plan import Apron, Axis, Layer, Plan, boxes
from runway_synth.scene.runways import Strip
from runway_synth.scene.taxiways import YELLOW_PAINT
from runway_synth.scene.terminal import LIVERIES
from runway_synth.seeding import Dice
from runway_synth.vocabulary import AIRCRAFT, Marking

ALTITUDE_M = 2000.0
# The mesh, the range of lengths in metres, and the span as a share of the length.
FLEET = {
    "light_aircraft": (LIGHT_AIRCRAFT, (7.5, 10.5), 1.35),
    "business_jet": (BUSINESS_JET, (14, 29), 0.95),
    "turboprop": (TURBOPROP, (20, 32), 1.05),
    "narrow_body": (AIRLINER, (31, 45), 0.95),
    "wide_body": (WIDE_BODY, (55, 74), 0.95),
}


def _mark_slabs(plan: Plan, apron: Apron, dice: Dice) -> None:
    count, slab_m = dice.count(60, 300), dice.between(6, 12)
    along_m = slab_m * dice.rng.integers(max(int(apron.length_m / slab_m), 1), size=count)
    across_m = (
        apron.side * slab_m * dice.rng.integers(max(int(apron.depth_m / slab_m), 1), size=count)
    )
    slabs = boxes(along_m, along_m + slab_m, across_m, across_m + apron.side * slab_m)
    plan.cover(
        apron.axis,
        slabs,
        Layer.WEAR,
        dice.rng.uniform(0.08, 0.5, (count, 1)),
        dice.between(0.1, 0.35),
    )


def fill_aprons(
    settings: OverheadSettings, plan: Plan, strips: tuple[Strip, ...], dice: Dice
) -> None:
    """Stands are as wide as their aircraft, so each type is as frequent as its weight."""
    for apron in plan.aprons:
        _mark_slabs(plan, apron, dice)
        occupied = dice.between(0.55, 0.95)
        for back_m in np.arange(apron.depth_m - 4, min(75, apron.depth_m - 5), -95):
            along_m = 4.0
            while along_m < apron.length_m - 75 or along_m == 4:
                kind = dice.setting(settings.aircraft)
                mesh, lengths_m, span = FLEET[kind]
                length_m = dice.between(*lengths_m)
                width_m = span * length_m + dice.between(3, 9)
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
                    place.x_m, place.y_m, place.heading_deg + 90 * apron.side + dice.around(3)
                )
                for share in (0.05, 0.08, 0.12):  # Oil.
                    plan.cover(
                        place, boxes(-2, 2, -1, 1) * share * length_m, Layer.WEAR, 0.04, 0.12
                    )
                if dice.happens(occupied):
                    albedo = np.full(3, dice.one_of((0.78, 0.78, 0.7, 0.45))), dice.one_of(LIVERIES)
                    plan.stand(
                        place,
                        mesh,
                        (length_m,) * 3,
                        albedo,
                        instance=plan.new_instance(AIRCRAFT, kind=kind),
                    )
                    for _ in range(dice.count(0, 3) * (length_m > 25)):
                        spot = place.moved(
                            dice.between(0.25, 0.5) * length_m,
                            dice.sign() * dice.between(0.14, 0.3) * length_m,
                        )
                        plan.stand(
                            spot,
                            BLOCK,
                            (dice.between(3, 7), 2.2, 2),
                            np.full((2, 3), dice.between(0.1, 0.7)),
                        )


def scene_size(settings: OverheadSettings, chip_wh: tuple[int, int]) -> tuple[int, int]:
    width, height = (side + (settings.chips - 1) * _stride(settings, side) for side in chip_wh)
    return width, height


def _stride(settings: OverheadSettings, side_px: int) -> int:
    return round(side_px * (1 - settings.overlap))


def look_down(
    settings: OverheadSettings, plan: Plan, strip: Strip, chip_wh: tuple[int, int], dice: Dice
) -> tuple[Stance, float]:
    """The stance for the whole scene, and the metres that a pixel spans at its middle."""
    gsd_m = dice.setting(settings.gsd_m, 0.5)
    off_nadir = math.radians(
        dice.setting(settings.off_nadir_deg, dice.between(0, 30) * dice.happens(0.6))
    )
    spot = strip.axis.moved(dice.between(0, 1) * strip.length_m, dice.around(60))
    if plan.aprons and dice.happens({"apron": 1, "runway": 0, "either": 0.7}[settings.aim]):
        apron = dice.one_of(plan.aprons)
        spot = apron.axis.moved(
            dice.between(0.1, 0.9) * apron.length_m,
            apron.side * dice.between(0, 0.8) * apron.depth_m,
        )
    place = Axis.towards(spot.x_m, spot.y_m, dice.between(0, 360)).moved(
        -ALTITUDE_M * math.tan(off_nadir)
    )
    half_m = scene_size(settings, chip_wh)[0] * gsd_m / 2
    fov_deg = math.degrees(2 * math.atan(half_m * math.cos(off_nadir) / ALTITUDE_M))
    return Stance(place, ALTITUDE_M, math.degrees(off_nadir) - 90, 0, fov_deg), gsd_m


def chip_camera(
    settings: OverheadSettings, scene: Camera, chip_wh: tuple[int, int], chip: int
) -> Camera:
    """Chips run along rows from the top left, and differ only in their principal point."""
    intrinsics = scene.intrinsics.copy()
    row, column = divmod(chip, settings.chips)
    intrinsics[:2, 2] -= column * _stride(settings, chip_wh[0]), row * _stride(settings, chip_wh[1])
    return replace(scene, size_wh=chip_wh, intrinsics=intrinsics)
