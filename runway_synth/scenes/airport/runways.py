"""Runways as plain data, and seeded layouts of them."""

import bisect
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.recipe.recipe import AirportSettings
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


@dataclass(frozen=True)
class Strip:
    """Where a runway lies: all that a real layout tells."""

    axis: Axis  # From one end of the full-strength pavement towards the other.
    length_m: float
    width_m: float
    displaced_m: tuple[float, float]
    designators: tuple[str, str]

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


def clear_of(strips: tuple[Strip, ...], axis: Axis, shapes_m: Array, margin_m: float = 0) -> Array:
    """Those of the local points or quads whose middle lies on none of these runways."""
    if not strips:
        return shapes_m
    middles_m = axis.to_world(shapes_m.mean(1) if shapes_m.ndim == 3 else shapes_m)
    return shapes_m[~np.any([strip.holds(middles_m, margin_m) for strip in strips], axis=0)]


def _length_class(length_m: float) -> LengthClass:
    return LENGTH_CLASSES[bisect.bisect((1200, 1800, 2400, 3000), length_m)]


def runway_number(heading_deg: float) -> int:
    return (round(heading_deg / 10) - 1) % 36 + 1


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
        return float(min(wanted_m, (length_m - MIN_LANDING_M) / 2))

    return one(), one()


def sample_layout(settings: AirportSettings, ident: str, rng: RandomStream) -> Layout:
    # Most landings are on long runways, so airports are weighted by their length.
    band = rng.weighted({c: c.airport_share * sum(c.lengths_m) ** 1.5 for c in LENGTH_CLASSES})
    main_m = rng.setting(settings.length_m, rng.between(*band.lengths_m))
    band = _length_class(main_m)
    # Favouring long runways also favours busy airports; this brings their share back to the count.
    several = {n: share * (1 if n == 1 else 0.5) for n, share in enumerate(band.count_shares, 1)}
    count = int(rng.setting(settings.runways, rng.weighted(several)))
    main = Axis.towards(0.0, 0.0, rng.between(0, 360))
    axes, lengths_m = [main.moved(-main_m / 2)], [main_m]
    side, offset_m = rng.sign(), 0.0
    turns_deg = list(rng.permutation([40, 75, 110, 142]))
    for _ in range(count - 1):
        length_m = rng.setting(settings.length_m, max(700.0, main_m * rng.between(0.5, 1)))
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
        width_m = rng.setting(settings.width_m, usual_m)
        strips.append(
            Strip(axis, length_m, width_m, _displacements(settings, length_m, rng), names)
        )
    return Layout(ident, tuple(strips))
