"""A runway's surface: its material, repairs, rubber and snow."""

from dataclasses import dataclass

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import Surface
from runway_synth.scenes.airport.runways import Strip, clear_of
from runway_synth.scenes.plan import Layer, Plan, both_sides, boxes

RUBBER = (0.018, 0.018, 0.02)
SNOW = (0.8, 0.82, 0.86)


@dataclass(frozen=True)
class Pavement:
    concrete: bool
    albedo: Array
    shoulder_albedo: Array
    shoulder_m: float
    age: float  # 0 is new, 1 overdue for repair.
    rubber: float

    @property
    def paint_opacity(self) -> float:
        return 1 - 0.5 * self.age**3


PLAIN = Pavement(False, np.full(3, 0.11), np.full(3, 0.11), 0.0, 0.0, 0.0)


def pavement_albedo(concrete: bool, rng: RandomStream) -> Array:
    """Asphalt runs from fresh black to bleached grey, concrete from grey to sandy white."""
    tone = rng.between(0.22, 0.5) if concrete else rng.between(0.22, 0.64) ** 2
    warmth = rng.between(-0.03, 0.08) + tone * rng.between(0, 0.35)
    return tone * np.array([1 + warmth, 1, 1 - 1.3 * warmth])


def sample_pavement(strip: Strip, rng: RandomStream) -> Pavement:
    concrete, large = rng.happens(0.25), strip.width_m >= 40
    facts = strip.facts
    concrete = facts.concrete if facts and facts.concrete is not None else concrete
    albedo = pavement_albedo(concrete, rng)
    other = pavement_albedo(rng.happens(0.55), rng)
    shoulder_m = rng.between(3, 8.5) if large else rng.between(1, 4)
    usual = rng.happens(0.78 if large else 0.4)
    return Pavement(
        concrete,
        albedo,
        other if rng.happens(0.55) else albedo * rng.between(0.8, 1.5),
        shoulder_m * (facts.shoulders if facts and facts.shoulders is not None else usual),
        age=rng.between(0, 1),
        rubber=rng.between(0.35, 1) if large else rng.between(0, 0.55),
    )


def pave(
    plan: Plan,
    strip: Strip,
    number: int,
    pavement: Pavement,
    pads_m: tuple[float, float],
    others: tuple[Strip, ...],
) -> None:
    axis, half_m = strip.threshold(0), strip.width_m / 2
    start_m, end_m = -strip.displaced_m[0], strip.landing_m + strip.displaced_m[1]
    surface = boxes(0, strip.landing_m, -half_m, half_m)
    plan.cover(axis, surface, Layer.RUNWAY, pavement.albedo, 1, Surface.RUNWAY)["runway_bit"] = (
        1 << number
    )
    displaced = boxes([start_m, strip.landing_m], [0, end_m], -half_m, half_m)
    plan.cover(axis, displaced, Layer.RUNWAY, pavement.albedo, 1, Surface.OTHER_PAVEMENT)
    first_m, last_m = start_m - pads_m[0], end_m + pads_m[1]
    margins = [boxes([first_m, end_m], [start_m, last_m], -half_m, half_m)]
    if pavement.shoulder_m:
        cuts_m = np.linspace(first_m, last_m, 120 if others else 2)
        shoulders = both_sides(boxes(cuts_m[:-1], cuts_m[1:], half_m, half_m + pavement.shoulder_m))
        margins.append(clear_of(others, axis, shoulders, -6))
    quads = np.concatenate(margins)
    plan.cover(axis, quads, Layer.RUNWAY, pavement.shoulder_albedo, 1, Surface.OTHER_PAVEMENT)


def add_turn_pads(plan: Plan, strip: Strip, pavement: Pavement, rng: RandomStream) -> None:
    """Widenings at the ends, where aircraft turn round."""
    for axis in (strip.axis, strip.axis.moved(strip.length_m).reversed()):
        half_m, length_m = strip.width_m / 2, strip.width_m * rng.between(1, 2.2)
        outer_m = half_m + strip.width_m * rng.between(0.4, 1.1)
        pad = np.array([[(0, half_m), (0, outer_m), (length_m, outer_m), (1.8 * length_m, half_m)]])
        pads = both_sides(pad)[rng.one_of((np.s_[:1], np.s_[1:], np.s_[:]))]
        if rng.happens(0.3):
            albedo = rng.one_of((pavement.albedo, pavement.shoulder_albedo))
            plan.cover(axis, pads, Layer.TAXIWAY, albedo, 1, Surface.OTHER_PAVEMENT)


def streaks(middles_m: Array, across_m: Array, lengths_m: Array, widths_m: Array) -> Array:
    """Long diamonds, which fade in and out as tyre marks and drifts do."""
    shape = np.array([(-0.5, 0), (-0.15, 0.5), (0.5, 0), (-0.15, -0.5)])
    sizes = np.stack([lengths_m, widths_m], axis=1)[:, None]
    return np.stack([middles_m, across_m], axis=1)[:, None] + shape * sizes


def wear(plan: Plan, strip: Strip, pavement: Pavement, rng: RandomStream) -> None:
    """Paving lanes, resurfaced stretches, patches and joints, all under the paint."""
    axis, half_m, length_m = strip.axis, strip.width_m / 2, strip.length_m

    def shade(quads: Array, spread: float, opacity: float, gain: float = 1.0) -> None:
        tones = gain * np.exp(rng.normal(0, spread, (len(quads), 1)))
        plan.cover(axis, quads, Layer.WEAR, np.minimum(pavement.albedo * tones, 0.55), opacity)

    lanes_m = np.linspace(-half_m, half_m, 2 * max(round(strip.width_m / 12), 1) + 1)
    shade(boxes(0, length_m, lanes_m[:-1], lanes_m[1:]), 0.1 + 0.2 * pavement.age, 0.35)
    if rng.happens(0.3):
        keel_m = half_m * rng.between(0.3, 0.7)
        shade(boxes(0, length_m, -keel_m, keel_m), 0.15, 1, rng.one_of((0.55, 0.7, 1.4)))
    if rng.happens(0.45):
        starts_m: Array = rng.uniform(-0.1, 0.9, rng.integer(1, 4)) * length_m
        ends_m = np.minimum(starts_m + rng.uniform(0.12, 0.3, len(starts_m)) * length_m, length_m)
        shade(boxes(np.maximum(starts_m, 0), ends_m, -half_m, half_m), 0.4, 1)
    count = int((320 if pavement.concrete else 60) * pavement.age)
    lane = rng.integers(len(lanes_m) - 1, size=count)
    slab_m = 7.5
    starts_m = slab_m * rng.integers(int(length_m / slab_m) - 8, size=count)
    slabs = 1 if pavement.concrete else rng.uniform(0.5, 8, count)
    shade(boxes(starts_m, starts_m + slabs * slab_m, lanes_m[lane], lanes_m[lane + 1]), 0.3, 0.7)
    if pavement.concrete:
        joints_m: Array = np.arange(slab_m, length_m, slab_m)
    else:
        joints_m = rng.uniform(1, length_m - 1, int(150 * pavement.age**2))
    seams = boxes(0, length_m, lanes_m[1:-1] - 0.04, lanes_m[1:-1] + 0.04)
    shade(np.concatenate([boxes(joints_m, joints_m + 0.14, -half_m, half_m), seams]), 0.1, 1, 0.3)


def lay_rubber(
    plan: Plan, strip: Strip, pavement: Pavement, aiming_m: float, rng: RandomStream
) -> None:
    count = 70
    for end in (0, 1):
        track_m = strip.width_m * rng.between(0.05, 0.115)
        across_m = rng.choice((-track_m, track_m), count) + rng.normal(0, 0.7 * track_m, count)
        lengths_m = rng.uniform(0.06, 0.45, count) * strip.landing_m
        middles_m = aiming_m * rng.uniform(0.35, 1.5, count) + lengths_m * rng.uniform(
            0.2, 0.5, count
        )
        quads = streaks(middles_m, across_m, lengths_m, rng.uniform(0.15, 1.1, count) * track_m)
        quads = quads.clip((5, 1 - strip.width_m / 2), (strip.landing_m, strip.width_m / 2 - 1))
        opacity = pavement.rubber * rng.between(0.6, 1) * rng.uniform(0.08, 0.34, count)
        plan.cover(strip.threshold(end), quads, Layer.DEPOSIT, RUBBER, opacity)


def plough(plan: Plan, strip: Strip, others: tuple[Strip, ...], rng: RandomStream) -> None:
    """Banks of snow beside a cleared runway, and the thin streaks that ploughs leave on it."""
    half_m, count = strip.width_m / 2, 160
    cuts_m = np.linspace(0, strip.length_m, 80)
    inner_m = half_m + rng.uniform(0.2, 1.6, 79)
    banks = clear_of(
        others, strip.axis, both_sides(boxes(cuts_m[:-1], cuts_m[1:], inner_m, half_m + 14))
    )
    plan.cover(strip.axis, banks, Layer.DEPOSIT, SNOW, 0.92)
    across_m = (half_m - 1) * rng.choice((-1, 1), count) * rng.uniform(0, 1, count) ** 0.45
    lengths_m = rng.uniform(0.03, 0.2, count) * strip.length_m
    middles_m = rng.uniform(lengths_m / 2, strip.length_m - lengths_m / 2)
    quads = streaks(middles_m, across_m, lengths_m, rng.uniform(0.3, 2, count))
    plan.cover(
        strip.axis, quads, Layer.DEPOSIT, SNOW, rng.uniform(0, rng.between(0.1, 0.55), count)
    )
