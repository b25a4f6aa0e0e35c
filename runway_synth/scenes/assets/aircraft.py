"""Types of aircraft by their published dimensions, and a model of each that is one unit long."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from runway_synth.core.types import Array
from runway_synth.scenes.assets.faces import (
    BODY,
    DARK,
    TRIM,
    WING,
    Part,
    column,
    paired,
    sheet,
    tube,
)


class AircraftType(NamedTuple):
    """Length and span are the makers'. The other figures are rounded estimates."""

    kind: str
    length_m: float
    span_m: float
    girth_m: float
    sweep_deg: float  # Of the leading edge.
    root_chord_m: float
    tip_chord_m: float
    wing_at: float  # The root's leading edge, as a share of the length from the nose.
    tail_span_m: float
    engines: tuple[float, ...] = ()  # Along each wing, as shares of it.
    traits: str = ""  # Any of: high (wing), t (tail), rear (engines), props.


_T, _MILITARY = AircraftType, "military_transport"
AIRCRAFT_TYPES = {
    "C172": _T("light_aircraft", 8.3, 11.0, 1.15, 1, 1.6, 1.1, 0.24, 3.4, (), "high"),
    "P28A": _T("light_aircraft", 7.3, 10.7, 1.15, 2, 1.6, 1.1, 0.28, 3.9),
    "BE58": _T("light_aircraft", 9.1, 11.5, 1.25, 3, 2.1, 1.0, 0.3, 4.9, (0.3,), "props"),
    "B350": _T("turboprop", 14.2, 17.7, 1.5, 2, 2.3, 0.9, 0.32, 5.6, (0.3,), "t props"),
    "AT72": _T("turboprop", 27.2, 27.1, 2.8, 3, 2.6, 1.5, 0.41, 7.3, (0.3,), "high t props"),
    "DH8D": _T("turboprop", 32.8, 28.4, 2.7, 3, 2.9, 1.3, 0.43, 9.3, (0.31,), "high t props"),
    "C25B": _T("business_jet", 15.6, 16.3, 1.6, 8, 2.6, 1.0, 0.42, 6.3, (), "t rear"),
    "CL60": _T("business_jet", 20.9, 19.6, 2.7, 27, 4.2, 1.2, 0.38, 6.2, (), "t rear"),
    "GLF5": _T("business_jet", 29.4, 28.5, 2.4, 30, 5.8, 1.4, 0.38, 10.7, (), "t rear"),
    "CRJ2": _T("regional_jet", 26.8, 21.2, 2.7, 27, 4.8, 1.2, 0.42, 6.2, (), "t rear"),
    "CRJ9": _T("regional_jet", 36.2, 24.9, 2.7, 29, 5.5, 1.2, 0.44, 8.5, (), "t rear"),
    "E175": _T("regional_jet", 31.7, 26.0, 3.0, 27, 5.3, 1.3, 0.36, 10.0, (0.32,)),
    "A319": _T("narrow_body", 33.8, 35.8, 3.95, 27, 6.5, 1.4, 0.32, 12.5, (0.32,)),
    "A320": _T("narrow_body", 37.6, 35.8, 3.95, 27, 6.5, 1.4, 0.33, 12.5, (0.32,)),
    "A321": _T("narrow_body", 44.5, 35.8, 3.95, 27, 6.5, 1.4, 0.37, 12.5, (0.32,)),
    "B738": _T("narrow_body", 39.5, 35.8, 3.76, 28, 7.0, 1.2, 0.37, 14.3, (0.27,)),
    "B752": _T("narrow_body", 47.3, 38.0, 3.76, 28, 8.2, 1.7, 0.38, 15.2, (0.34,)),
    "MD82": _T("narrow_body", 45.0, 32.9, 3.3, 27, 7.0, 1.2, 0.46, 12.2, (), "t rear"),
    "B763": _T("wide_body", 54.9, 47.6, 5.0, 34, 10.0, 2.3, 0.35, 18.6, (0.33,)),
    "A333": _T("wide_body", 63.7, 60.3, 5.64, 32, 11.0, 2.2, 0.35, 19.4, (0.31,)),
    "B789": _T("wide_body", 62.8, 60.1, 5.8, 35, 12.0, 1.5, 0.34, 19.8, (0.33,)),
    "B77W": _T("wide_body", 73.9, 64.8, 6.2, 35, 13.5, 1.8, 0.36, 21.5, (0.3,)),
    "B744": _T("wide_body", 70.7, 64.4, 6.5, 41, 14.6, 3.6, 0.29, 22.2, (0.37, 0.66)),
    "A388": _T("wide_body", 72.7, 79.8, 7.1, 36, 17.7, 4.0, 0.27, 30.4, (0.37, 0.64)),
    "C130": _T(_MILITARY, 29.8, 40.4, 4.3, 2, 4.9, 2.7, 0.36, 16, (0.25, 0.5), "high props"),
    "C17": _T(_MILITARY, 53.0, 51.8, 6.9, 28, 11, 2.9, 0.3, 19.8, (0.29, 0.54), "high t"),
    "K35R": _T(_MILITARY, 41.5, 39.9, 3.7, 37, 8.6, 2.8, 0.33, 13.0, (0.41, 0.7)),
    "F16": _T("fighter", 15.1, 10.0, 1.9, 40, 4.6, 1.1, 0.46, 5.6),
    "F15": _T("fighter", 19.4, 13.0, 3.0, 45, 6.0, 1.7, 0.45, 8.6, (), "high"),
    "EUFI": _T("fighter", 16.0, 11.0, 1.9, 53, 7.5, 1.2, 0.42, 2.0),
}  # fmt: skip


def types_of(kind: str) -> list[str]:
    return [name for name, own in AIRCRAFT_TYPES.items() if own.kind == kind]


def _panels(*stations: tuple[float, float, float, float]) -> Array:
    """A pair of wings through stations of (y, leading x, trailing x, z)."""
    return paired(
        np.concatenate(
            [
                sheet(
                    (a[1], a[0], a[3]), (a[2], a[0], a[3]), (b[2], b[0], b[3]), (b[1], b[0], b[3])
                )
                for a, b in itertools.pairwise(stations)
            ]
        )
    )


def _pod(x: float, y: float, z: float, radius: float, length: float) -> Array:
    """From its intake back."""
    return tube(y, (x, z, 0.001), (x, z, radius), (x - length, z, 0.6 * radius), sides=6)


def aircraft_parts(own: AircraftType) -> list[Part]:
    traits, sweep = own.traits.split(), math.tan(math.radians(own.sweep_deg))
    half, radius, root, tip, tail = (
        np.array(
            [
                own.span_m / 2,
                own.girth_m / 2,
                own.root_chord_m,
                own.tip_chord_m,
                own.tail_span_m / 2,
            ]
        )
        / own.length_m
    ).tolist()
    axis, nose = 0.045 + radius, 0.3 if own.kind == "fighter" else 3 * radius
    taper_from = {"light_aircraft": 0.1, "fighter": -0.42}.get(own.kind, -0.5 + 6 * radius)
    sections = (0.5, -0.3, 0.05), (0.5 - 0.35 * nose, -0.15, 0.65), (0.5 - nose, 0, 1)
    hull = (
        [*sections, (min(0.06, (0.5 - nose + taper_from) / 2), 0, 1)]
        if taper_from < 0
        else [*sections]
    )
    hull += [(taper_from, 0, 1), (-0.5, 0.5, 0.15)]

    high, front = "high" in traits, 0.5 - own.wing_at
    side, wing_z = (0.0, axis + radius) if high else (0.85 * radius, axis - 0.5 * radius)

    def leading(y: float) -> float:
        return front - sweep * max(y - radius, 0)

    # An airliner's trailing edge runs straight out as far as its engines.
    kink, tip_back = 0.36 * half, leading(half) - tip
    kink_back = front - root + (tip_back - front + root) * (0.04 if own.sweep_deg > 20 else 0.3)
    wings = _panels(
        (side, front, front - root, wing_z),
        (kink, leading(kink), kink_back, wing_z + 0.03 * half * (not high)),
        (half, leading(half), tip_back, wing_z + 0.09 * half * (not high)),
    )
    top = axis + radius + 0.15
    tail_z, chord = (top if "t" in traits else axis + 0.5 * radius), max(0.55 * tail, 0.07)
    tail_sweep = (sweep + 0.12) * tail
    start = -0.5 + max(tail_sweep + 0.35 * chord, chord)
    tailplane = _panels(
        (0.0, start, start - chord, tail_z),
        (tail, start - tail_sweep, start - tail_sweep - 0.38 * chord, tail_z),
    )
    fin = sheet(
        (-0.28, 0, axis + 0.5 * radius),
        (-0.45, 0, axis + 0.5 * radius),
        (-0.49, 0, top),
        (-0.43, 0, top),
    )

    girth = radius * (0.36 if "props" in traits or len(own.engines) > 1 else 0.56)
    pods = [
        _pod(leading(y := share * half) + 0.085, y, max(wing_z - 0.6 * girth, girth), girth, 0.12)
        for share in own.engines
    ]
    pods += [_pod(-0.17, 1.6 * radius, axis + 0.4 * radius, girth, 0.13)] * ("rear" in traits)
    leg = column(4, (0, 0.011), (axis - 0.7 * radius, 0.005))
    gear = np.concatenate(
        [paired(leg + (front - 0.75 * root, 1.4 * radius, 0)), leg + (0.36, 0, 0)]
    )
    return [
        (tube(0, *((x, axis + radius * lift, radius * share) for x, lift, share in hull)), BODY),
        (wings, WING),
        (tailplane, WING),
        (fin, TRIM),
        *((paired(pod), BODY if "rear" in traits else TRIM) for pod in pods),
        (gear, DARK),
    ]
