"""X-Plane's and FlightGear's apt.dat. Only runways are read at first, and the rest on demand."""

import itertools
import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError, require
from runway_synth.geo.airports.survey import (
    MapFeature,
    RunwayEnd,
    SurveyedAirport,
    SurveyedRunway,
    designator_of,
    opposite,
    span_m,
)
from runway_synth.geometry.geodesy import EARTH_RADIUS_M, FOOT_M

CREDIT = "Airport layouts: apt.dat, by the X-Plane and FlightGear communities (GNU GPL 2 or later)"
BEZIER_STEPS = 8
_SURFACES = {1: "asphalt", 2: "concrete", 3: "grass", 4: "dirt", 5: "gravel", 12: "dirt"}
_SURFACES |= dict.fromkeys(range(20, 39), "asphalt") | dict.fromkeys(range(50, 58), "concrete")
_MARKINGS = ("none", "visual", "non_precision", "precision")
# The nearest of our systems to each of the format's twelve.
_APPROACH_LIGHTS = {1: "alsf2", 2: "alsf2", 3: "calvert", 4: "calvert", 5: "malsr", 8: "malsr"}
_APPROACH_LIGHTS |= dict.fromkeys((6, 7, 9, 10), "simple")
_LINES = {
    code: kind
    for kind, codes in {
        "centreline": (1, 7, 8, 9, 10, 11, 51, 57, 58, 59, 60, 61),
        "broken": (2, 52),
        "edge": (3, 53),
        "hold": (4, 5, 6, 12, 13, 14, 54, 55, 56, 62, 63, 64),
        "white": (20, 21, 22),
        "green_lights": (101, 105, 107, 108),
        "blue_lights": (102,),
    }.items()
    for code in codes
}
_HEADS = re.compile(rb"\n[ \t]*(1|16|17|100|101|10)[ \t]([^\n]*)")


def _number(word: str) -> float:
    if not abs(number := float(word)) < 1e6:
        raise ValueError(f"{word} is out of range")
    return number


def _place(words: list[str]) -> Array:
    place = np.array(words[:2], float)
    if not (np.abs(place) <= (90, 180)).all():
        raise ValueError("a latitude or longitude is out of range")
    return place


def _surface(code: str) -> tuple[str | None, bool]:
    material = _SURFACES.get(int(code))
    return "paved" if material in ("asphalt", "concrete") else material, material == "concrete"


def _runway(words: list[str]) -> SurveyedRunway | str:
    """From a row 100, or why it can't be one."""
    sides = words[7:16], words[16:25]
    (surface, concrete), first = _surface(words[1]), designator_of(words[7])
    if not first:
        return f"runway {words[7]} has no number"
    if not surface:
        return f"runway {first} is of water, ice or no surface at all"
    near, far = (
        RunwayEnd(
            designator_of(side[0]) or opposite(first),
            max(_number(side[3]), 0),
            pad_m=min(max(_number(side[4]), 0), 500),
            approach_lights=_APPROACH_LIGHTS.get(int(side[6]), "none"),
            zone_lights=int(side[7]) > 0,
            flashers=int(side[8]) > 0,
        )
        for side in sides
    )
    # Codes 4 to 7 are the British and European kinds of 2 and 3.
    marked = max(code if code < 4 else 2 + code % 2 for code in (max(int(s[5]), 0) for s in sides))
    places_deg = np.array([_place(side[1:]) for side in sides])
    facts = _MARKINGS[marked], int(words[2]) > 0, int(words[5]) > 0, int(words[4]) > 0
    return SurveyedRunway(
        places_deg, span_m(places_deg), _number(words[0]), (near, far), surface, concrete, *facts
    )


def _old_ends(words: list[str]) -> Array:
    """Of a row 10, which gives a middle, a heading and a length in feet."""
    middle, heading = _place(words), math.radians(_number(words[3]))
    half_deg = math.degrees(_number(words[4]) * FOOT_M / 2 / EARTH_RADIUS_M)
    step = half_deg * np.array(
        [math.cos(heading), math.sin(heading) / max(math.cos(math.radians(middle[0])), 1e-6)]
    )
    return np.array([middle - step, middle + step])


def _old_runway(words: list[str]) -> SurveyedRunway | str:
    (surface, concrete), first = _surface(words[9]), designator_of(words[2].rstrip("x"))
    if not (first and surface):
        return f"runway {words[2]} has no number, or is of water"
    near_m, far_m = (int(feet or 0) * FOOT_M for feet in words[5].partition(".")[::2])
    ends = RunwayEnd(first, near_m), RunwayEnd(opposite(first), far_m)
    length_m, width_m = _number(words[4]) * FOOT_M, _number(words[7]) * FOOT_M
    return SurveyedRunway(_old_ends(words), length_m, width_m, ends, surface, concrete)


def _stretches(nodes: list[list[str]]) -> Iterator[tuple[Array, list[str]]]:
    """The points from each node to the next, with the codes of what runs along them."""
    closed, shares = nodes[-1][0] in ("113", "114"), np.linspace(0, 1, BEZIER_STEPS + 1)[:, None]
    for first, second in itertools.pairwise(nodes + nodes[:closed]):
        (start, curved), (end, bent) = (
            (_place(n[1:]), int(n[0]) % 2 == 0) for n in (first, second)
        )
        # A node's handle points onward, so the one before it is its mirror image.
        handles = [
            start,
            *[_place(first[3:]) for _ in range(curved)],
            *[2 * end - _place(second[3:]) for _ in range(bent)],
            end,
        ]
        order = len(handles) - 1
        weights = (
            math.comb(order, n) * shares**n * (1 - shares) ** (order - n) for n in range(order + 1)
        )
        points = sum(w * h for w, h in zip(weights, handles, strict=True)) if order > 1 else handles
        yield np.array(points), first[3 + 2 * curved :]


def _lines_along(stretches: list[tuple[Array, list[str]]]) -> Iterator[MapFeature]:
    kinds = [
        {_LINES.get(int(code)) for code in codes if code.isdecimal()} for _, codes in stretches
    ]
    for kind in sorted(filter(None, set().union(*kinds))):
        having = [(kind in own, points) for own, (points, _) in zip(kinds, stretches, strict=True)]
        for has, run in itertools.groupby(having, lambda pair: pair[0]):
            if has:
                yield MapFeature(kind, (np.concatenate([points for _, points in run]),))


def _shape(head: list[str], chains: list[list[list[str]]]) -> Iterator[MapFeature]:
    rings = [list(_stretches(nodes)) for nodes in chains if len(nodes) > 1]
    if head[0] == "110" and rings and (material := _SURFACES.get(int(head[1]))):
        yield MapFeature(
            material, tuple(np.concatenate([points for points, _ in ring]) for ring in rings)
        )
    if head[0] == "130" and rings:
        yield MapFeature("grounds", (np.concatenate([points for points, _ in rings[0]]),))
    for ring in rings if head[0] != "130" else ():
        yield from _lines_along(ring)


def _single(words: list[str]) -> Iterator[MapFeature]:
    code, rest = words[0], words[1:]
    if code in ("15", "1300"):
        yield MapFeature("stand", (_place(rest)[None],), None, _number(rest[2]))
    elif code == "14":
        yield MapFeature("tower", (_place(rest)[None],), _number(rest[2]) * FOOT_M)
    elif code == "21" and int(rest[2]) in (1, 2, 3, 7, 8):
        yield MapFeature("papi", (_place(rest)[None],), _number(rest[4]), _number(rest[3]))
    elif code == "10" and rest[2] == "xxx" and (material := _SURFACES.get(int(rest[9]))):
        yield MapFeature(f"{material}_band", (_old_ends(rest),), _number(rest[7]) * FOOT_M)


def _features(path: Path, ident: str, text: bytes) -> list[MapFeature]:
    features: list[MapFeature] = []
    head: list[str] = []
    chains: list[list[list[str]]] = [[]]
    for line in [*text.decode("latin-1").split("\n"), "99"]:
        try:
            if not (words := line.split()) or words[0].startswith("#"):
                continue
            if 111 <= int(words[0]) <= 116:
                _place(words[3 if int(words[0]) % 2 == 0 else 1 :])
                chains[-1].append(words)
                chains += [[]] * (int(words[0]) > 112)
                continue
            features += (
                [*_shape(head, chains if head else []), *_single(words)] if head else _single(words)
            )
            head, chains = words if words[0] in ("110", "120", "130") else [], [[]]
        except (ValueError, IndexError):
            raise RunwaySynthError(
                f"{path}, {ident}: can't read the row at or before '{line.strip()[:60]}'"
            ) from None
    return features


def read(path: Path, data: bytes) -> dict[str, SurveyedAirport]:
    require("geo", "reading apt.dat")
    data = data.replace(b"\xc2\xa0", b" ")  # Spaces as a web page has them.
    data = b"\n" + (data if b"\n" in data[:1000] else data.replace(b"\r", b"\n"))
    rows, airports = list(_HEADS.finditer(data)), dict[str, SurveyedAirport]()
    starts = [n for n, row in enumerate(rows) if row[1] in (b"1", b"16", b"17")]
    for first, stop in itertools.pairwise([*starts, len(rows)]):
        head = rows[first][2].decode("latin-1").split()
        if len(head) < 4:
            continue
        ident, end = head[3].upper(), rows[stop].start() if stop < len(rows) else len(data)
        features = partial(_features, path, ident, data[rows[first].end() : end])
        airport = SurveyedAirport(ident, [], CREDIT, read_features=features, lists_papis=True)
        airports.setdefault(ident, airport)  # As in the simulators, the first of a name counts.
        for row in rows[first:stop]:
            words = row[2].decode("latin-1").split()
            try:
                if row is rows[first]:
                    airport.elevation_m = int(_number(words[0])) * FOOT_M
                elif row[1] == b"101":
                    airport.skipped = airport.skipped or ["it is on water"] * (
                        rows[first][1] != b"1"
                    )
                elif row[1] == b"100" or words[2] != "xxx":
                    runway = (_runway if row[1] == b"100" else _old_runway)(words)
                    airport.skipped.append(runway) if isinstance(
                        runway, str
                    ) else airport.listed.append(runway)
            except (ValueError, IndexError, OverflowError):
                airport.skipped.append(
                    f"the row '{row[0].decode('latin-1').strip()[:60]}' can't be read"
                )
    return airports
