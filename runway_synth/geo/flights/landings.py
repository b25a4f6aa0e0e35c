"""Finds where a track comes down: at which airport, and on which end of which runway."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from runway_synth.core.types import Array
from runway_synth.geo.airports.survey import SurveyedAirport, span_m
from runway_synth.geo.flights.track import Track
from runway_synth.geometry.geodesy import rough_offsets_m

FINAL_M = 2500  # A track must come this near a threshold, lined up with it.
MOST_TURN_DEG = 25


class Final(NamedTuple):
    """One run of fixes towards a runway."""

    airport: str
    runway: int
    end: int
    designator: str
    fixes: Array  # Their places in the track.
    miss_m: float  # To the side of the centreline, where it is nearest.


def _finals(track: Track, airport: SurveyedAirport, number: int, end: int) -> Iterable[Final]:
    runway = airport.runways[number]
    start_deg, far_deg = np.asarray(runway.places_deg)[[end, 1 - end]]
    ahead = rough_offsets_m(far_deg, start_deg) / span_m(np.array([start_deg, far_deg]))
    along_m, across_m = (
        rough_offsets_m(track.places_deg, start_deg) @ [ahead, (ahead[1], -ahead[0])]
    ).T
    along_m, apart = along_m - runway.ends[end].displaced_m, np.abs(across_m)
    near = (
        (along_m > -FINAL_M)
        & (along_m < runway.length_m)
        & (apart < 250 + 0.2 * np.maximum(-along_m, 0))
    )
    places = np.flatnonzero(near)
    for run in np.split(places, np.flatnonzero(np.diff(places) > 5) + 1):
        # Up to its farthest point, after which it may taxi back.
        fixes = run[: along_m[run].argmax() + 1] if len(run) else run
        before = fixes[along_m[fixes] < 0.3 * runway.length_m]
        if len(before) < 4:
            continue
        run_m, (first, last) = np.ptp(along_m[before]), before[[along_m[before].argmin(), -1]]
        recent = before[along_m[before] > along_m[last] - 600][0]
        turn_deg = math.degrees(
            math.atan2(across_m[last] - across_m[recent], along_m[last] - along_m[recent] + 1e-6)
        )
        # Feet or metres, a descent loses more than this; taxiing and taking off don't.
        descends = track.altitude[first] - track.altitude[last] > 0.012 * run_m
        if (
            descends
            and along_m[first] < -30
            and run_m > 80
            and along_m[last] > -2000
            and abs(turn_deg) < MOST_TURN_DEG
        ):
            yield Final(
                airport.ident, number, end, runway.ends[end].designator, fixes, float(apart[last])
            )


def finals_in(track: Track, airports: Iterable[SurveyedAirport]) -> list[Final]:
    """In order of time. Of those that share a moment, as parallel runways do, the best counts."""
    low, high = track.places_deg.min(0) - 0.2, track.places_deg.max(0) + 0.2
    found = [
        final
        for airport in airports
        if any(
            r.places_deg is not None and ((r.places_deg > low) & (r.places_deg < high)).all()
            for r in airport.listed
        )
        for number, runway in enumerate(airport.runways)
        if runway.places_deg is not None
        for end in (0, 1)
        for final in _finals(track, airport, number, end)
    ]
    best: list[Final] = []
    # The lowest first, since a track may pass over one runway on its way to another.
    for final in sorted(found, key=lambda f: (round(track.altitude[f.fixes].min() / 30), f.miss_m)):
        if all(
            final.fixes[0] > other.fixes[-1] or final.fixes[-1] < other.fixes[0] for other in best
        ):
            best.append(final)
    return sorted(best, key=lambda final: final.fixes[0])
