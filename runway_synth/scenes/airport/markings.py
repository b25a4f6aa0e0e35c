"""Runway paint under FAA and ICAO rules, in metres from the threshold of one end."""

import bisect
import re
from dataclasses import dataclass

import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import Marking
from runway_synth.scenes.airport.glyphs import lettering
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.plan import both_sides, boxes

# Start, block length, block width and inner gap, by landing distance.
ICAO_AIMING_M = ((150, 30, 4, 6), (250, 30, 6, 9), (300, 45, 9, 18), (400, 52, 9, 19))
FAA_AIMING_M = (311, 45.7, 9.1, 21.9)
ICAO_TOUCHDOWN_M = ((150,), (150, 450), (150, 450, 600), (150, 450, 600, 750)) + (
    (150, 300, 600, 750, 900, 1050),
)
FAA_TOUCHDOWN_BARS = {152: 3, 457: 2, 610: 2, 762: 1, 914: 1}


@dataclass(frozen=True)
class PaintScheme:
    standard: str
    category: str  # none, visual, non_precision or precision
    side_stripes: bool
    coded_touchdown: bool  # ICAO allows single blocks, or bars that count down.

    @property
    def faa(self) -> bool:
        return self.standard == "faa"

    @property
    def line_width_m(self) -> float:
        return {"precision": 0.9, "non_precision": 0.45}.get(self.category, 0.3)

    def written(self, designator: str) -> str:
        """The designator as painted: FAA civil runways have no leading zero."""
        return designator.lstrip("0") if self.faa else designator


def _squeeze(strip: Strip) -> float:
    """Blocks and bars shrink sideways on a narrow runway."""
    return min(1.0, strip.width_m / 45)


def threshold_stripes(strip: Strip, scheme: PaintScheme) -> Array:
    if scheme.category == "none" or (scheme.category == "visual" and scheme.faa):
        return np.empty((0, 4, 2))
    per_side = (2, 3, 4, 6, 8)[bisect.bisect((20.5, 26.5, 37.5, 52.5), strip.width_m)]
    start_m, length_m, width_m = (6.1, 45.7, 1.75) if scheme.faa else (6, 30, 1.8)
    width_m = min(width_m, (strip.width_m / 2 - scheme.line_width_m - 0.3) / (2 * per_side))
    inner_m = width_m * (1 + 2 * np.arange(per_side))
    return both_sides(boxes(start_m, start_m + length_m, inner_m, inner_m + width_m))


def designator(strip: Strip, scheme: PaintScheme, end: int) -> Array:
    stripes = threshold_stripes(strip, scheme)
    start_m = stripes[..., 0].max() + 12.1 if len(stripes) else 6.1
    height_m = 18.3 * min(1, strip.width_m / 22) if scheme.faa else 9.0 * min(1, strip.width_m / 11)
    text = re.sub(r"[^\dLCR]", "", scheme.written(strip.designators[end]))
    number = text.rstrip("LCR")
    if number == text:
        return lettering(number, start_m, height_m)
    letter = lettering(text[-1], start_m, height_m)
    return np.concatenate([letter, lettering(number, start_m + height_m + 6.1, height_m)])


def aiming_point(strip: Strip, scheme: PaintScheme) -> Array:
    """The right block, then the left; or none."""
    if scheme.category == "none" or (scheme.category != "precision" and strip.landing_m < 1200):
        return np.empty((0, 4, 2))
    start_m, length_m, width_m, gap_m = _aiming_figures_m(strip, scheme)
    if start_m + length_m > strip.landing_m / 2:
        return np.empty((0, 4, 2))
    squeeze = min(1.0, (strip.width_m / 2 - 1.5) / (gap_m / 2 + width_m))
    inner_m = gap_m / 2 * squeeze
    return both_sides(boxes(start_m, start_m + length_m, inner_m, inner_m + width_m * squeeze))


def _aiming_figures_m(strip: Strip, scheme: PaintScheme) -> tuple[float, ...]:
    if scheme.faa:
        return FAA_AIMING_M
    return ICAO_AIMING_M[bisect.bisect((800, 1200, 2400), strip.landing_m)]


def aiming_distance_m(strip: Strip, scheme: PaintScheme) -> float:
    return min(_aiming_figures_m(strip, scheme)[0], strip.landing_m / 3)


def touchdown_zone(strip: Strip, scheme: PaintScheme) -> Array:
    if scheme.category != "precision":
        return np.empty((0, 4, 2))
    aiming_m, _, _, gap_m = _aiming_figures_m(strip, scheme)
    if scheme.faa:
        limit_m, width_m = strip.landing_m / 2 - 274, 1.83
        bars = FAA_TOUCHDOWN_BARS
    else:
        limit_m, width_m = strip.landing_m / 2, 1.8 if scheme.coded_touchdown else 3.0
        starts_m = ICAO_TOUCHDOWN_M[bisect.bisect((900, 1200, 1500, 2400), strip.landing_m)]
        counts = (3, 3, 2, 2, 1, 1)[-len(starts_m) :] if scheme.coded_touchdown else (1,) * 6
        bars = dict(zip(starts_m, counts, strict=False))
    places = [
        (start_m, gap_m / 2 + bar * (width_m + 1.5))
        for start_m, count in bars.items()
        for bar in range(count)
        if start_m + 23 <= limit_m and abs(start_m - aiming_m) > 50
    ]
    along_m, inner_m = np.reshape(places, (-1, 2)).T
    length_m = 22.9 if scheme.faa else 22.5
    quads = boxes(along_m, along_m + length_m, inner_m, inner_m + width_m)
    return both_sides(quads * (1, _squeeze(strip)))


def centreline(strip: Strip, scheme: PaintScheme) -> Array:
    """Dashes from one designator to the other, from end 0."""
    first_m, last_m = (designator(strip, scheme, end)[..., 0].max() + 12.1 for end in (0, 1))
    dash_m, gap_m = (36.6, 24.4) if scheme.faa else (30.0, 20.0)
    span_m = strip.landing_m - last_m - first_m - dash_m
    starts_m = first_m + np.linspace(
        0, span_m, round(span_m / (dash_m + gap_m)) + 1 if span_m > 0 else 0
    )
    return boxes(starts_m, starts_m + dash_m, -scheme.line_width_m / 2, scheme.line_width_m / 2)


def side_stripes(strip: Strip, scheme: PaintScheme, pieces: int) -> Array:
    """In pieces, so that those on a crossing runway can be left out."""
    if not scheme.side_stripes:
        return np.empty((0, 4, 2))
    cuts_m = np.linspace(0, strip.landing_m, pieces + 1)
    edge_m = strip.width_m / 2
    return both_sides(boxes(cuts_m[:-1], cuts_m[1:], edge_m - scheme.line_width_m, edge_m))


def _vees(tips_m: Array, length_m: float, half_width_m: float, depth_m: float) -> Array:
    """Chevrons that point down the runway; `depth_m` is their thickness along it."""
    arm = np.array([(0, 0), (-depth_m, 0), (-length_m - depth_m, 1), (-length_m, 1)])
    return (both_sides(arm[None] * (1, half_width_m)) + tips_m[:, None, None]).reshape(-1, 4, 2)


def displaced_arrows(strip: Strip, scheme: PaintScheme, end: int) -> Array:
    length_m, gap_m = (36.6, 24.4) if scheme.faa else (30.0, 20.0)
    tips_m = -np.arange(gap_m + 5, strip.displaced_m[end] - length_m, length_m + gap_m)
    shafts = boxes(tips_m - length_m, tips_m - 3, -0.25, 0.25)
    heads_m = [(tip_m, 0.0) for tip_m in tips_m]
    if scheme.faa and strip.displaced_m[end] > 25:
        heads_m += [(-4.6, share * strip.width_m) for share in (-0.36, -0.12, 0.12, 0.36)]
    heads = _vees(np.reshape(heads_m, (-1, 2)), 10.5, min(2.3, strip.width_m / 10), 3.2)
    return np.concatenate([shafts, heads])


def chevrons(strip: Strip, end: int, pad_m: float) -> Array:
    half_m, pitch_m = strip.width_m / 2 - 1, 30 if pad_m >= 75 else 15
    tips_m = -strip.displaced_m[end] - np.arange(2, pad_m - half_m - 1.5, pitch_m)
    return _vees(np.stack([tips_m, 0 * tips_m], axis=1), half_m, half_m, 1.4)


def end_markings(strip: Strip, scheme: PaintScheme, end: int, pad_m: float) -> dict[Marking, Array]:
    marks = {
        Marking.THRESHOLD: threshold_stripes(strip, scheme),
        Marking.DESIGNATOR: designator(strip, scheme, end),
        Marking.AIMING_POINT: aiming_point(strip, scheme),
        Marking.TOUCHDOWN_ZONE: touchdown_zone(strip, scheme),
    }
    if strip.displaced_m[end]:
        marks[Marking.ARROW] = displaced_arrows(strip, scheme, end)
    if pad_m:
        marks[Marking.CHEVRON] = chevrons(strip, end, pad_m)
    if strip.displaced_m[end] or pad_m:
        half_m = strip.width_m / 2
        marks[Marking.THRESHOLD_BAR] = boxes(0, 3.05 if scheme.faa else 1.8, -half_m, half_m)
    return marks
