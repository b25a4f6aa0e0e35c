"""Runways as plain data, and seeded layouts of them."""

import bisect
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.geo.airports.survey import SurveyedRunway, runway_number
from runway_synth.recipe.airport import AirportSettings
from runway_synth.recipe.values import restricted
from runway_synth.scenes.plan import Axis

MIN_LANDING_M = 400.0
GLIDE_PATH_DEG = 3.0
# The glide path meets the threshold's level this far past it. LARD measures its angles from there.
AIM_M = 305.0


class LengthClass(NamedTuple):
    """Paved runways of one length band, as counted in OurAirports' runways.csv."""

    lengths_m: tuple[float, float]
    airport_share: float
    width_shares: tuple[float, ...]  # For each of WIDTHS_M.
    count_shares: tuple[float, ...]  # Of airports with one to four runways.
    parallel_share: float  # Of their further runways.


WIDTHS_M = (18.0, 23.0, 30.0, 45.0, 60.0)
LENGTH_CLASSES = (
    LengthClass((800, 1200), 0.27, (0.46, 0.31, 0.19, 0.04, 0.01), (0.98, 0.01, 0, 0), 0.07),
    LengthClass((1200, 1800), 0.33, (0.14, 0.31, 0.39, 0.14, 0.01), (0.88, 0.11, 0.01, 0), 0.05),
    LengthClass((1800, 2400), 0.17, (0.02, 0.07, 0.31, 0.57, 0.03), (0.75, 0.22, 0.03, 0), 0.09),
    LengthClass((2400, 3000), 0.13, (0, 0.02, 0.09, 0.76, 0.13), (0.79, 0.17, 0.04, 0), 0.25),
    LengthClass((3000, 4000), 0.11, (0, 0, 0.03, 0.72, 0.25), (0.6, 0.29, 0.07, 0.04), 0.51),
)
DISPLACED_SHARE = 0.135


# Of the landings that a recipe leaves open.
USUAL_SURFACES = {"paved": 0.93, "grass": 0.04, "gravel": 0.015, "dirt": 0.015}
SMALL_M = 700  # A shorter runway has no taxiways, and only a clubhouse.


class Papi(NamedTuple):
    """The middle of a real one, from the threshold, and the path that it shows."""

    along_m: float
    across_m: float
    angle_deg: float
    aim_m: float


@dataclass(frozen=True)
class Strip:
    """Where a runway lies, and what it is made of."""

    axis: Axis  # From one end of the full-strength pavement towards the other.
    length_m: float
    width_m: float
    displaced_m: tuple[float, float]
    designators: tuple[str, str]
    surface: str = "paved"
    facts: SurveyedRunway | None = field(default=None, compare=False)  # What its file says.
    papis: tuple[Papi | bool, ...] = (True, True)  # True if one is to be drawn, and False for none.
    skew_m: Array | None = field(default=None, compare=False)  # From its corners to the true ones.

    @property
    def small(self) -> bool:
        return self.surface != "paved" or self.length_m < SMALL_M or self.width_m < 14

    def glide(self, end: int) -> tuple[float, float]:
        """The aim and the angle of the path that an end's PAPI shows."""
        papi = self.papis[end]
        return (
            (papi.aim_m, papi.angle_deg) if isinstance(papi, Papi) else (self.aim_m, GLIDE_PATH_DEG)
        )

    def as_surveyed(self, world_m: Array) -> Array:
        """Places on its rectangle, moved on to the not quite rectangular shape of its file."""
        if self.skew_m is None:
            return world_m
        local_m = self.axis.to_local(world_m)
        along, across = (
            local_m[..., :1] / self.length_m,
            (local_m[..., 1:] / self.width_m + 0.5).clip(-0.2, 1.2),
        )
        near_left, near_right, far_right, far_left = self.skew_m
        near, far = (
            near_left + across * (near_right - near_left),
            far_left + across * (far_right - far_left),
        )
        return np.asarray(world_m + near + along * (far - near))

    @property
    def landing_m(self) -> float:
        """From threshold to threshold."""
        return self.length_m - sum(self.displaced_m)

    @property
    def aim_m(self) -> float:
        """Where the glide path that the PAPI shows comes down to the threshold's level."""
        return min(AIM_M, 0.4 * self.landing_m)

    def threshold(self, end: int) -> Axis:
        """The axis that starts mid-threshold and points the way aircraft land."""
        start = self.axis.moved(self.length_m).reversed() if end else self.axis
        return start.moved(self.displaced_m[end])

    def holds(self, world_m: Array, margin_m: float = 0.0, overrun_m: float = 0.0) -> Array:
        local = self.axis.to_local(world_m)
        lengthwise = np.abs(local[..., 0] - self.length_m / 2) < self.length_m / 2 + overrun_m
        return lengthwise & (np.abs(local[..., 1]) < self.width_m / 2 + margin_m)


@dataclass(frozen=True)
class Layout:
    ident: str
    strips: tuple[Strip, ...]  # The main runway comes first.
    standard: str | None = None  # That of its country, if it is real.


def clear_of(strips: tuple[Strip, ...], axis: Axis, shapes_m: Array, margin_m: float = 0) -> Array:
    """Those of the local points or quads whose middle lies on none of these runways."""
    if not strips:
        return shapes_m
    middles_m = axis.to_world(shapes_m.mean(1) if shapes_m.ndim == 3 else shapes_m)
    return shapes_m[~np.any([strip.holds(middles_m, margin_m) for strip in strips], axis=0)]


def _length_class(length_m: float) -> LengthClass:
    return LENGTH_CLASSES[bisect.bisect((1200, 1800, 2400, 3000), length_m)]


def _designators(axes: list[Axis]) -> list[tuple[str, str]]:
    """Number each end, and letter parallel runways from the pilot's left."""
    names = []
    for axis in axes:
        parallels = [other for other in axes if other[2:] == axis[2:]]
        place = sum(axis.to_local(other[:2])[1] < -1 for other in parallels)
        number = runway_number(axis.heading_deg)
        if len(parallels) == 4:
            # There are only three letters, so the right-hand pair takes the next number.
            number, letters = (number + place // 2 - 1) % 36 + 1, "LRLR"
        else:
            letters = ("", "LR", "LCR")[len(parallels) - 1]
        letter = letters[place : place + 1]
        opposite = letter.translate(str.maketrans("LR", "RL"))
        names.append((f"{number:02d}{letter}", f"{(number + 17) % 36 + 1:02d}{opposite}"))
    return names


def _displacements(
    settings: AirportSettings, length_m: float, rng: RandomStream
) -> tuple[float, float]:
    def one() -> float:
        usual_m = rng.log_between(40, 460) * rng.happens(DISPLACED_SHARE)
        wanted_m = rng.setting(settings.displaced_threshold_m, min(usual_m, length_m / 6))
        return float(max(min(wanted_m, (length_m - MIN_LANDING_M) / 2), 0))

    return one(), one()


def _surface(settings: AirportSettings, any_surface: bool, rng: RandomStream) -> str:
    """Left open, it is paved if anything else that the recipe says is of pavement."""
    names = "markings", "approach_lights", "blast_pad_m", "displaced_threshold_m", "runways"
    sized = settings.length_m is not None or settings.width_m is not None
    short = (
        settings.length_m is not None
        and restricted(settings.length_m, MIN_LANDING_M, math.inf) is None
    )
    free = (short or (any_surface and not sized)) and all(
        getattr(settings, n) is None for n in names
    )
    usual = USUAL_SURFACES | ({"paved": 0.02} if short else {})
    return str(rng.setting(settings.surface, rng.weighted(usual) if free else "paved"))


def sample_layout(
    settings: AirportSettings, ident: str, rng: RandomStream, any_surface: bool = False
) -> Layout:
    """With `any_surface`, some of the airports that the settings leave open are unpaved strips."""
    surface, own = _surface(settings, any_surface, rng.fork("surface")), rng.fork("strip")
    paved = surface == "paved"
    # Most landings are on long runways, so airports are weighted by their length.
    band = rng.weighted({c: c.airport_share * sum(c.lengths_m) ** 1.5 for c in LENGTH_CLASSES})
    main_m = rng.setting(
        settings.length_m,
        rng.between(*band.lengths_m)
        if paved
        else float(np.interp(own.between(0, 1), (0, 0.15, 0.8, 1), (100, 400, 900, 1500))),
    )
    band = _length_class(main_m)
    # Favouring long runways also favours busy airports; this brings their share back to the count.
    several = {n: share * (1 if n == 1 else 0.5) for n, share in enumerate(band.count_shares, 1)}
    count = int(rng.setting(settings.runways, rng.weighted(several) if paved else 1))
    main = Axis.towards(0.0, 0.0, rng.between(0, 360))
    axes, lengths_m = [main.moved(-main_m / 2)], [main_m]
    side, offset_m = rng.sign(), 0.0
    turns_deg = list(rng.permutation([40, 75, 110, 142]))
    for _ in range(count - 1):
        length_m = rng.setting(
            settings.length_m, max(min(700.0, main_m), main_m * rng.between(0.5, 1))
        )
        # Crossing runways are mostly old and little used, so parallels are drawn more often.
        if rng.happens(0.9 + 0.1 * band.parallel_share):
            offset_m += side * (190 + 700 * rng.between(0, 1) ** 4)
            middle = main.moved(rng.jitter(0.12 * main_m), offset_m)
        else:
            crossing = main.moved(rng.between(-0.15, 0.3) * main_m)
            heading_deg = main.heading_deg + turns_deg.pop() + rng.between(-8, 8)
            middle = Axis.towards(crossing.x_m, crossing.y_m, heading_deg)
            middle = middle.moved(rng.between(-0.3, 0.3) * length_m)
        axes.append(middle.moved(-length_m / 2))
        lengths_m.append(length_m)
    strips = []
    for axis, length_m, names in zip(axes, lengths_m, _designators(axes), strict=True):
        usual_m = rng.weighted(
            dict(zip(WIDTHS_M, _length_class(length_m).width_shares, strict=True))
        )
        if not paved or length_m < 500:
            usual_m = min(length_m**0.5 * own.between(0.6, 1.5 if surface == "grass" else 0.9), 50)
        width_m, displaced_m = (
            rng.setting(settings.width_m, usual_m),
            _displacements(settings, length_m, rng),
        )
        displaced_m = displaced_m if paved or settings.displaced_threshold_m else (0.0, 0.0)
        strips.append(Strip(axis, length_m, width_m, displaced_m, names, surface))
    return Layout(ident, tuple(strips))
