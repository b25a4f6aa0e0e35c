"""Runway and approach lights. Intensities are in candela at full power."""

import numpy as np

from runway_synth.core.types import Array
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.plan import LampKind, Plan, both_sides, grid

WHITE = np.array([1.25, 0.97, 0.62])
RED = np.array([3.2, 0.1, 0.05])
GREEN = np.array([0.08, 1.35, 0.5])
YELLOW = np.array([1.8, 0.85, 0.06])
BLUE = np.array([0.25, 0.7, 6.0])
STROBE = np.array([0.9, 1.0, 1.25])
# From the runway outward, about the glide path: on it, the nearest two are red.
PAPI_OFFSETS_DEG = np.array([30, 10, -10, -30]) / 60
GLIDE_PATH_DEG = 3.0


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
        for bar in range(5):
            white += [both_sides(grid(-150.0 * (bar + 1), 4.2 + 2.7 * np.arange(4 + bar)))]
        red += [both_sides(grid(-30.0 * np.arange(1, 10), _bar(3, 1.5, 10.5)))]
    elif name == "simple":
        white += [grid(-60.0 * np.arange(1, 8), 0), both_sides(grid(-300, _bar(5, 3, 9)))]
    return np.concatenate(white), np.concatenate(red), np.concatenate(flashing)


def papi_positions_m(strip: Strip, aiming_m: float) -> Array:
    return grid(aiming_m, -(strip.width_m / 2 + 15 + 9 * np.arange(4)))


def light_runway_end(
    plan: Plan, strip: Strip, number: int, end: int, precision: bool, system: str, aiming_m: float
) -> None:
    """Add the lamps that a pilot landing on this end sees."""
    axis, length_m, edge_m = strip.threshold(end), strip.landing_m, strip.width_m / 2 + 1.5
    power = 1.0 if precision else 0.35

    def add(points_m: Array, cd: Array, kind: LampKind = LampKind.AIRFIELD) -> Array:
        return plan.light(axis, points_m, cd, kind, runway=number, aimed=True)

    edges_m = both_sides(grid(np.linspace(0, length_m, int(length_m // 60) + 2), edge_m))
    caution = (length_m - edges_m[:, :1] < min(600, length_m / 3)) & (system != "none")
    add(edges_m, np.where(caution, 0.6 * YELLOW, WHITE) * 9000 * power)
    across_m = np.linspace(-edge_m, edge_m, int(strip.width_m // 3) + 1 if precision else 8)
    add(grid(-1.5, across_m), GREEN * 5000 * power)
    add(grid(length_m + strip.displaced_m[1 - end], np.linspace(-edge_m, edge_m, 8)), RED * 2000)
    if system in ("alsf2", "calvert"):
        add(both_sides(grid(-1.5, _bar(5, 2.5, edge_m + 7))), GREEN * 5000)
        centre_m = grid(np.arange(15, length_m, 15), 0.6)
        left_m = length_m - centre_m[:, :1]
        reds = (left_m < 300) | ((left_m < 900) & (np.arange(len(left_m))[:, None] % 2 == 0))
        add(centre_m, np.where(reds, 0.25 * RED, WHITE) * 3000, LampKind.INSET)
        zone_m = np.arange(30, min(900, length_m / 2) + 1, 30)
        add(
            both_sides(grid(zone_m, _bar(3, 1.5, min(10.5, edge_m - 4)))),
            WHITE * 2500,
            LampKind.INSET,
        )

    white_m, red_m, flashing_m = approach_system(system)
    add(white_m, WHITE * (20_000 if system in ("alsf2", "calvert") else 10_000), LampKind.APPROACH)
    add(red_m, RED * 3000, LampKind.APPROACH)
    # The flash runs inward; without an approach system a pair marks the threshold instead.
    add(flashing_m, STROBE * 40_000, LampKind.FLASHER)["setting"] = flashing_m[:, 0] / 900 % 1
    if system == "none":
        add(both_sides(grid(-1.5, edge_m + 10.7)), STROBE * 15_000, LampKind.FLASHER)
    papi = add(papi_positions_m(strip, aiming_m), np.full(3, 45_000.0), LampKind.PAPI)
    papi["setting"], papi["position_m"][:, 2] = GLIDE_PATH_DEG + PAPI_OFFSETS_DEG, 0.8


def seen_from(lamps: Array, eye_m: Array, time_s: float) -> Array:
    """Each lamp's intensity in candela towards an eye, at one moment."""
    towards = eye_m - lamps["position_m"]
    level_m = np.maximum(np.hypot(towards[:, 0], towards[:, 1]), 1e-6)
    aim = lamps["aim"]
    facing = np.maximum((towards[:, 0] * aim[:, 0] + towards[:, 1] * aim[:, 1]) / level_m, 0)
    beam = 0.06 * np.sqrt(facing) + 0.94 * facing**24
    gain = np.where((aim[:, 0] != 0) | (aim[:, 1] != 0), beam, 1.0)
    gain *= (lamps["kind"] != LampKind.FLASHER) | ((2 * time_s - lamps["setting"]) % 1 < 0.09)
    intensity_cd: Array = lamps["intensity_cd"] * gain[:, None]
    papi = lamps["kind"] == LampKind.PAPI
    above_deg = np.degrees(np.arctan2(towards[papi, 2], level_m[papi])) - lamps["setting"][papi]
    whiteness = np.clip(0.5 + above_deg / 0.05, 0, 1)[:, None]  # It turns within 3 arcminutes.
    intensity_cd[papi] *= whiteness * WHITE + (1 - whiteness) * 0.45 * RED
    return intensity_cd
