"""Puts lights on the runways of a finished picture."""

import math

import cv2
import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import RUNWAY, LampKind
from runway_synth.effects.glow import SPOT
from runway_synth.effects.photograph import Exposure
from runway_synth.effects.seeing import spots_in_picture
from runway_synth.geometry.camera import Camera
from runway_synth.geometry.polygons import rasterise
from runway_synth.labels.hiding import values_at
from runway_synth.labels.lights import LIGHT, NONE
from runway_synth.labels.objects import RunwayLabel
from runway_synth.labels.sample import Sample
from runway_synth.render.renderer import lamp_powers
from runway_synth.scenes.airport.lights import (
    LAMP_COLOURS,
    EndLights,
    colours_of,
    light_runway_end,
    seen_from,
)
from runway_synth.scenes.airport.runways import AIM_M, GLIDE_PATH_DEG, Strip
from runway_synth.scenes.conditions import Conditions
from runway_synth.scenes.plan import LAMP, Axis, Plan, boxes, join
from runway_synth.scenes.sky import Sky
from runway_synth.stages.variants.ground_plane import USUAL_WIDTH_M, has_corners

SYSTEMS = ("none", "simple", "malsr", "alsf2", "calvert")
_OWN_KINDS = LampKind.CENTRELINE  # From here on, kinds differ from one airport to the next.


def can_be_lit(runway: RunwayLabel) -> bool:
    return (
        has_corners(runway) or runway.corners_world_m is not None
    ) and runway.visible_fraction != 0


def _lamps(sample: Sample, number: int, width_m: float, length_m: float) -> Array:
    """Across, along and up from the threshold. A group is one airport, so it keeps its lights."""
    strip, plan = Strip(Axis(0, 0, 0, 1), length_m, width_m, (0, 0), ("", "")), Plan()
    system = RandomStream(sample.group, "approach lights").one_of(
        SYSTEMS if length_m > 1300 else SYSTEMS[:2]
    )
    light_runway_end(plan, (strip,), 0, 0, EndLights(system, True, False, strip.aim_m))
    lamps = join(plan.lamps, LAMP)
    lamps["runway"] = number
    return lamps


def _in_world(sample: Sample, camera: Camera, number: int) -> tuple[Array, Array, Array, Array]:
    """Lamps, their pixels, their ranges and the eye, for a runway whose true corners are known."""
    corners_m = np.asarray((sample.runways or [])[number].corners_world_m)
    near_m, across_m = corners_m[:2].mean(0), corners_m[1] - corners_m[0]
    along_m = corners_m[2:].mean(0) - near_m
    width_m, length_m = float(np.linalg.norm(across_m)), float(np.linalg.norm(along_m))
    lamps = _lamps(sample, number, width_m, length_m)
    lamps["position_m"] = near_m + lamps["position_m"] @ [
        across_m / width_m,
        along_m / length_m,
        (0, 0, 1),
    ]
    aim = -along_m[:2] / length_m
    lamps["aim"] = aim
    # Those that the parent shows are the airport's own, and take the place of guessed ones.
    known = np.zeros(0, LIGHT) if sample.lights is None else sample.lights
    known = known[(known["runway"] == number) & (known["kind"] >= _OWN_KINDS)]
    guessed = lamps["kind"] < _OWN_KINDS if len(known) else np.ones(len(lamps), bool)
    own = np.zeros(len(known), LAMP)
    own["position_m"], own["runway"], own["aim"] = known["position_world_m"], number, aim
    own["kind"], own["setting"] = known["kind"], np.where(known["colour"] == 0, -90, 90)
    own["intensity_cd"] = (
        np.where(known["kind"] == LampKind.APPROACH, 8000, 1500)[:, None]
        * LAMP_COLOURS[known["colour"]]
    )
    own["intensity_cd"][known["kind"] == LampKind.PAPI] = 45_000
    lamps = join([lamps[guessed], own], LAMP)
    ranges_m = np.linalg.norm(lamps["position_m"] - camera.position_m, axis=1)
    return lamps, camera.project(lamps["position_m"]), ranges_m, camera.position_m


def _in_photo(sample: Sample, camera: Camera, number: int) -> tuple[Array, Array, Array, Array]:
    """The same, on a runway of the usual width and the length that its corners imply."""
    corners, half_m = np.asarray((sample.runways or [])[number].corners), USUAL_WIDTH_M / 2
    widths_px = np.maximum(np.hypot(*(corners[[1, 2]] - corners[[0, 3]]).T), 0.5)
    near_m, far_m = camera.packed.focal_px * USUAL_WIDTH_M / widths_px
    length_m = float(np.clip(far_m - near_m, 900, 4000))
    lamps = _lamps(sample, number, USUAL_WIDTH_M, length_m)
    rectangle_m = boxes(0, length_m, -half_m, half_m)[0, :, ::-1].astype(np.float32)
    homography = cv2.getPerspectiveTransform(rectangle_m, corners.astype(np.float32))
    places = np.c_[lamps["position_m"][:, :2], np.ones(len(lamps))] @ homography.T
    pixels = np.where(places[:, 2:] > 0.05, places[:, :2] / places[:, 2:], np.nan)
    slope = math.tan(math.radians(sample.columns.get("vertical_angle_deg") or GLIDE_PATH_DEG))
    eye_m = np.array([0, -near_m, (near_m + AIM_M) * slope])
    return lamps, pixels, np.maximum(places[:, 2] * near_m, 1), eye_m


def _unhidden(sample: Sample, number: int, pixels: Array, ranges_m: Array) -> Array:
    runway = (sample.runways or [])[number]
    whole = [np.asarray(runway.corners if runway.outline is None else runway.outline)]
    labels = (o for o in sample.objects or () if o.runway == number and o.category == RUNWAY)
    own = [points for label in labels for points in label.polygons or ()]
    covered = rasterise(whole, sample.size_wh) & ~rasterise(own or whole, sample.size_wh)
    hidden = cv2.morphologyEx(covered.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    clear = values_at(cv2.dilate(hidden, np.ones((9, 9), np.uint8)), pixels) == 0
    if sample.depth_m is not None:
        clear &= ~(values_at(sample.depth_m, pixels) < 0.3 * ranges_m)
    return np.asarray(clear & ((pixels >= 0) & (pixels < sample.size_wh)).all(1))


def runway_lights(
    sample: Sample, camera: Camera, sky: Sky, conditions: Conditions, on: bool, rng: RandomStream
) -> tuple[Array, Array]:
    """The spots of the lamps that nothing hides, and the same lamps as a table of LIGHT."""
    all_spots, all_lights = [], []
    for number, runway in enumerate(sample.runways or () if on else ()):
        if not can_be_lit(runway):
            continue
        true = sample.camera if runway.corners_world_m is not None else None
        if not (true or has_corners(runway)):
            continue
        lamps, pixels, ranges_m, eye_m = (_in_world if true else _in_photo)(
            sample, true or camera, number
        )
        clear = _unhidden(sample, number, pixels, ranges_m)
        lamps, pixels, ranges_m = lamps[clear], pixels[clear], ranges_m[clear]
        intensity_cd = seen_from(lamps, eye_m, rng.between(0, 1))
        kept = np.exp(-ranges_m[:, None] * np.array(sky.air.extinction_per_m))
        spots, lights = np.zeros(len(lamps), SPOT), np.zeros(len(lamps), LIGHT)
        spots["pixel"], spots["range_m"], spots["transmittance"] = pixels, ranges_m, kept[:, 1]
        power = lamp_powers(sky, conditions)[lamps["kind"], None]
        spots["lux"] = intensity_cd * power * kept / ranges_m[:, None] ** 2
        spots["mirrored"] = lamps["kind"] <= LampKind.END
        lights["point"], lights["position_world_m"] = (
            pixels,
            lamps["position_m"] if true else np.nan,
        )
        lights["kind"], lights["colour"] = lamps["kind"], colours_of(intensity_cd)
        lights["runway"], lights["id"] = number, NONE
        all_spots.append(spots)
        all_lights.append(lights)
    return join(all_spots, SPOT), join(all_lights, LIGHT)


def with_parents_lights(
    sample: Sample, new: Array, transmittance: Array, exposure: Exposure, air: Array, on: bool
) -> tuple[Array | None, Array]:
    """The new lights and the old ones that still show, with the transmittance to each."""
    if sample.lights is None:
        return new if len(new) else None, transmittance
    old = sample.lights
    if on:  # These were lit anew.
        old = old[
            ~np.isin(
                old["runway"], [n for n, r in enumerate(sample.runways or ()) if can_be_lit(r)]
            )
        ]
    old = old[spots_in_picture(exposure, old["point"])]
    return join([new, old], LIGHT), np.r_[transmittance, values_at(air, old["point"])]
