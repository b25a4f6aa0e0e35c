"""Runway and approach lights. Intensities are in candela at full power."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import LampKind
from runway_synth.scenes.airport.profile import Profile
from runway_synth.scenes.airport.runways import GLIDE_PATH_DEG, Strip
from runway_synth.scenes.assets.meshes import BLOCK
from runway_synth.scenes.plan import SOLID, Axis, Plan, both_sides, grid

WHITE = np.array([1.17, 0.98, 0.75])
RED = np.array([3.2, 0.1, 0.05])
GREEN = np.array([0.08, 1.35, 0.5])
YELLOW = np.array([1.8, 0.85, 0.06])
BLUE = np.array([0.25, 0.7, 6.0])
LAMP_COLOURS = np.array([WHITE, RED, GREEN, YELLOW, BLUE])  # As in LIGHT_COLOURS.
STROBE = np.array([0.9, 1.0, 1.25])
# From the runway outward, about the glide path: on it, the nearest two are red.
PAPI_OFFSETS_DEG = np.array([30, 10, -10, -30]) / 60
PAPI_HEIGHT_M, LAMP_HEIGHT_M, INSET_HEIGHT_M = 0.8, 0.35, 0.03
EDGE_CD = 9000.0
FULL_SYSTEMS = ("alsf2", "calvert")  # For CAT II and III, with lights set in the runway too.
MAST_RISE, MAST_ALBEDO = 0.009, (0.45, 0.3, 0.08)
# By kind: the elevation at which an aimed lamp's beam is brightest, and its half width.
_BEAMS_DEG = np.array([(3.5, 6.0)] * len(LampKind))
_BEAMS_DEG[[LampKind.THRESHOLD, LampKind.TOUCHDOWN_ZONE, LampKind.CENTRELINE]] = 4.5, 6.5
_BEAMS_DEG[[LampKind.APPROACH, LampKind.FLASHER]] = 5.5, 7.5
_COLOURS = np.array([colour / np.linalg.norm(colour) for colour in LAMP_COLOURS])


def _bar(count: int, pitch_m: float, middle_m: float = 0.0) -> Array:
    return middle_m + (np.arange(count) - (count - 1) / 2) * pitch_m


def approach_system(name: str) -> tuple[Array, Array, Array]:
    """White, red and flashing lamps, in local metres; the approach is at negative distances."""
    white, red, flashing = ([np.empty((0, 2))] for _ in range(3))
    if name == "alsf2":
        stations_m = -30.5 * np.arange(1, 25)
        white += [grid(stations_m, _bar(5, 1.07)), both_sides(grid(-152.5, _bar(4, 1.5, 6.5)))]
        white += [both_sides(grid(-305, _bar(8, 1.5, 9.75)))]
        red += [both_sides(grid(stations_m[:9], _bar(3, 1.5, 12.5)))]
        flashing += [grid(stations_m[9:], 0)]
    elif name == "malsr":
        white += [grid(-61.0 * np.arange(1, 8), _bar(5, 0.76))]
        white += [both_sides(grid(-305, _bar(5, 0.76, 8.5)))]
        flashing += [grid(-61.0 * np.arange(8, 13), 0)]
    elif name == "calvert":
        for third in range(3):
            white += [grid(-300.0 * third - 30 * np.arange(1, 11), _bar(third + 1, 1.5))]
        # The first crossbar only fills the gap between the centre line and the red rows.
        white += [both_sides(grid(-150, (2.25, 4.5, 6.75)))]
        for bar in range(1, 5):
            white += [both_sides(grid(-150.0 * (bar + 1), 4.2 + 2.7 * np.arange(4 + bar)))]
        red += [both_sides(grid(-30.0 * np.arange(1, 10), _bar(3, 1.5, 10.5)))]
    elif name == "simple":
        white += [grid(-60.0 * np.arange(1, 8), 0), both_sides(grid(-300, _bar(5, 3, 9)))]
    return np.concatenate(white), np.concatenate(red), np.concatenate(flashing)


def papi_distance_m(strip: Strip, end: int, profile: Profile) -> float:
    """Where the glide path passes through the units, so that they show it on any slope."""
    axis, along_m = strip.threshold(end), strip.aim_m
    for _ in range(6):
        rise_m = profile.height_m(axis.moved(along_m)) - profile.height_m(axis) + PAPI_HEIGHT_M
        along_m = strip.aim_m - rise_m / math.tan(math.radians(GLIDE_PATH_DEG))
    return along_m


def _raise_on_masts(plan: Plan, axis: Axis, points_m: Array, heights_m: Array) -> None:
    """A post and a crossarm under each run of lamps that stand side by side."""
    order = np.lexsort(points_m.T[::-1])
    points_m, heights_m = points_m[order], heights_m[order]
    starts = np.flatnonzero(np.r_[True, np.hypot(*np.diff(points_m, axis=0).T) > 3.1])
    lefts_m, rights_m = points_m[starts], points_m[np.r_[starts[1:], 0] - 1]
    posts, arms = masts = np.zeros((2, len(starts)), SOLID)
    masts["base_m"][..., :2] = axis.to_world((lefts_m + rights_m) / 2)
    masts["direction"], masts["albedo"], masts["mesh"] = axis[2:], MAST_ALBEDO, BLOCK
    masts["size_m"] = 0.16, 0.16, 0.1
    posts["size_m"][:, 2] = arms["base_m"][:, 2] = heights_m[starts] - 0.2
    arms["size_m"][:, 1] = rights_m[:, 1] - lefts_m[:, 1] + 0.4
    plan.solids.append(masts.ravel())


@dataclass(frozen=True)
class EndLights:
    """The lights that serve one end of a runway, in any weather."""

    system: str  # Of approach lights.
    precision: bool
    faa: bool
    papi_m: float | None  # Past the threshold; None if it has none.
    paved_m: float = 0.0  # Before it, where approach lights are set into the pavement.
    papi_across_m: float | None = None  # Of its middle, if it isn't at the usual place on the left.
    papi_deg: float = GLIDE_PATH_DEG
    edges: bool = True
    # Left at None, these follow from the system.
    centreline: bool | None = None
    zone: bool | None = None
    flashers: bool | None = None

    def papi_positions_m(self, strip: Strip) -> Array:
        """From the runway outward."""
        middle_m = self.papi_across_m or -(strip.width_m / 2 + 28.5)
        return grid(self.papi_m or 0, middle_m + np.sign(middle_m) * _bar(4, 9))[
            : 4 * (self.papi_m is not None)
        ]


def light_runway_end(
    plan: Plan, strips: tuple[Strip, ...], number: int, end: int, lights: EndLights
) -> None:
    """Add the lamps that a pilot landing on this end sees."""
    strip, system = strips[number], lights.system
    axis, length_m, edge_m = strip.threshold(end), strip.landing_m, strip.width_m / 2 + 1.5
    before_m, beyond_m = strip.displaced_m[end], strip.displaced_m[1 - end]
    stop_m, power = length_m + beyond_m, 1.0 if lights.precision else 0.35

    def add(points_m: Array, cd: Array, kind: LampKind, height_m: Any = LAMP_HEIGHT_M) -> Array:
        return plan.light(axis, points_m, cd, kind, height_m, number, aimed=True)

    def stations_m(span_m: float) -> Array:
        return np.linspace(0, span_m, math.ceil(span_m / 60) + 1)

    along_m = np.r_[-stations_m(before_m)[1:], stations_m(length_m)]
    edges_m = both_sides(grid(np.r_[along_m, length_m + stations_m(beyond_m)[1:]], edge_m))
    caution_m = min(610, stop_m / 2) if lights.faa else min(600, stop_m / 3)
    caution = (stop_m - edges_m[:, :1] < caution_m) & (lights.precision or system != "none")
    colours = np.where(edges_m[:, :1] < 0, 0.25 * RED, np.where(caution, 0.6 * YELLOW, WHITE))
    across_m = np.linspace(-edge_m, edge_m, int(strip.width_m // 3) + 1 if lights.precision else 8)
    if lights.edges:
        add(edges_m, colours * EDGE_CD * power, LampKind.EDGE)
        add(grid(-1.5, across_m), GREEN * 5000 * power, LampKind.THRESHOLD)
        add(grid(stop_m + 1, np.linspace(-edge_m, edge_m, 8)), RED * 2000, LampKind.END)
    if system in FULL_SYSTEMS:
        add(both_sides(grid(-1.5, _bar(5, 2.5, edge_m + 7))), GREEN * 5000, LampKind.THRESHOLD)
    if system in FULL_SYSTEMS if lights.centreline is None else lights.centreline:
        centre_m = grid(np.arange(15, stop_m, 15), 0.6)
        left_m = stop_m - centre_m[:, :1]
        reds = (left_m < 300) | ((left_m < 900) & (np.arange(len(left_m))[:, None] % 2 == 0))
        add(centre_m, np.where(reds, 0.25 * RED, WHITE) * 1800, LampKind.CENTRELINE, INSET_HEIGHT_M)
    if system in FULL_SYSTEMS if lights.zone is None else lights.zone:
        zone_m = np.arange(30, min(900, length_m / 2) + 1, 30)
        bars_m = both_sides(grid(zone_m, _bar(3, 1.5, min(10.5, edge_m - 4))))
        add(bars_m, WHITE * 1500, LampKind.TOUCHDOWN_ZONE, INSET_HEIGHT_M)

    def heights_m(points_m: Array) -> Array:
        out_m = -points_m[:, 0] - lights.paved_m
        crossing = np.any([s.holds(axis.to_world(points_m), 40) for s in strips], axis=0)
        return np.where((out_m < 0) | crossing, INSET_HEIGHT_M, 0.5 + MAST_RISE * out_m)

    white_m, red_m, flashing_m = approach_system(system)
    white_cd = WHITE * (27_000 if system in FULL_SYSTEMS else 14_000)
    add(white_m, white_cd, LampKind.APPROACH, heights_m(white_m))
    add(red_m, RED * 3000, LampKind.APPROACH, heights_m(red_m))
    flashers = add(flashing_m, STROBE * 40_000, LampKind.FLASHER, heights_m(flashing_m))
    flashers["setting"] = flashing_m[:, 0] / 900 % 1  # The flash runs inward.
    all_m = np.concatenate([white_m, red_m, flashing_m])
    if len(raised_m := all_m[heights_m(all_m) > INSET_HEIGHT_M]):
        _raise_on_masts(plan, axis, raised_m, heights_m(raised_m))
    # Without approach lights, a pair of flashers marks the threshold.
    if system == "none" and lights.edges if lights.flashers is None else lights.flashers:
        add(both_sides(grid(-1.5, edge_m + 10.7)), STROBE * 15_000, LampKind.FLASHER)
    units_m = lights.papi_positions_m(strip)
    papi = add(units_m, np.full(3, 45_000.0), LampKind.PAPI, PAPI_HEIGHT_M)
    papi["setting"] = lights.papi_deg + PAPI_OFFSETS_DEG[: len(papi)]


def seen_from(lamps: Array, eye_m: Array, time_s: float) -> Array:
    """Each lamp's intensity in candela towards an eye, at one moment."""
    towards, aim, kinds = eye_m - lamps["position_m"], lamps["aim"], lamps["kind"]
    level_m = np.maximum(np.hypot(towards[:, 0], towards[:, 1]), 1e-6)
    ahead_m = np.maximum(towards[:, 0] * aim[:, 0] + towards[:, 1] * aim[:, 1], 0)
    facing, elevation_deg = ahead_m / level_m, np.degrees(np.arctan2(towards[:, 2], ahead_m))
    middle_deg, half_deg = _BEAMS_DEG[kinds].T
    off_axis = np.square((elevation_deg - middle_deg) / half_deg)
    beam = (0.06 * np.sqrt(facing) + 0.94 * facing**24) * (0.02 + 0.98 / (1 + off_axis**2))
    gain = np.where((aim[:, 0] != 0) | (aim[:, 1] != 0), beam, 1.0)
    gain *= (kinds != LampKind.FLASHER) | ((2 * time_s - lamps["setting"]) % 1 < 0.09)
    intensity_cd: Array = lamps["intensity_cd"] * gain[:, None]
    papi = kinds == LampKind.PAPI
    above_deg = elevation_deg[papi] - lamps["setting"][papi]
    whiteness = np.clip(0.5 + above_deg / 0.05, 0, 1)[:, None]  # It turns within 3 arcminutes.
    intensity_cd[papi] *= whiteness * WHITE + (1 - whiteness) * 0.45 * RED
    return intensity_cd


def colours_of(intensity_cd: Array) -> Array:
    """The place in LIGHT_COLOURS of the colour that each lamp shows."""
    return np.asarray((intensity_cd @ _COLOURS.T).argmax(1))
