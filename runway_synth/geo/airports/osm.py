"""Airports from OpenStreetMap's tags."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.geo.airports.osm_files import MAX_ELEMENTS, Element
from runway_synth.geo.airports.survey import (
    MapFeature,
    RunwayEnd,
    SurveyedAirport,
    SurveyedRunway,
    designator_of,
    opposite,
    runway_number,
    span_m,
    surface_of,
)
from runway_synth.geometry.geodesy import FOOT_M, LocalFrame, rough_offsets_m

CREDIT = "Airport layouts: © OpenStreetMap contributors (Open Database Licence 1.0)"
UNNAMED = "OSM-"
ONE_AIRPORT_M, MAPPED_M = 3500, 9000  # Between the middles of its runways; and around them.
MAX_RUNWAY_WAYS, MAX_WAYS_OF_AIRPORT = 5000, 200
MOST_SIZE_M = 1000  # No width or height is larger, unless it is mistyped.
_ROADS_M = {"motorway": 12, "trunk": 10, "primary": 9, "secondary": 8, "tertiary": 7}
_ROADS_M |= {"residential": 6, "unclassified": 5, "service": 4, "motorway_link": 6}
_COVER = {
    "water": "water",
    "reservoir": "water",
    "riverbank": "water",
    "wood": "wood",
    "forest": "wood",
}
_COVER |= dict.fromkeys(("residential", "commercial", "industrial", "retail"), "town")


def _metres(text: str | None) -> float | None:
    match = re.fullmatch(r"\s*(-?\d{1,6}(?:[.,]\d+)?)\s*(m|ft|feet|')?\s*", (text or "").lower())
    return (
        float(match[1].replace(",", ".")) * (1 if match[2] in (None, "m") else FOOT_M)
        if match
        else None
    )


def _size_m(text: str | None) -> float | None:
    return size_m if 0 < (size_m := _metres(text) or 0) <= MOST_SIZE_M else None


def _is_ring(element: Element) -> bool:
    points = element.parts_deg[0]
    return element.is_relation or (len(points) > 3 and bool((points[0] == points[-1]).all()))


def _middle(element: Element) -> Array:
    points = np.concatenate(element.parts_deg)
    return np.asarray((points.min(0) + points.max(0)) / 2)


class _Line:
    """The straight line that some ways of one runway lie along."""

    def __init__(self, way: Element) -> None:
        import shapely

        points = np.concatenate(way.parts_deg)
        self.frame, self.tags, self.width_m = (
            LocalFrame(points[0, 0], points[0, 1], 0.0),
            way.tags,
            None,
        )
        ends_m = self.frame.to_map(points)
        if _is_ring(way):  # Drawn as an area.
            box = np.array(shapely.MultiPoint(ends_m).minimum_rotated_rectangle.exterior.coords)
            box = box[int(math.dist(*box[:2]) > math.dist(*box[1:3])) :]
            ends_m, self.width_m = (
                np.array([box[:2].mean(0), box[2:4].mean(0)]),
                math.dist(*box[:2]),
            )
        self.start_m, run_m = ends_m[0], ends_m[-1] - ends_m[0]
        self.span_m = [0.0, math.hypot(*run_m)]
        self.ahead = run_m / self.span_m[1]
        self.displaced_m: list[float | None] = [None, None]  # Where along it each threshold is.
        self.pads_m: list[float | None] = [None, None]

    def extent_m(self, way: Element) -> tuple[float, float] | None:
        """How far along the line a way reaches, if it lies on the runway or goes on from it."""
        offsets_m = self.frame.to_map(np.concatenate(way.parts_deg)) - self.start_m
        along_m, across_m = offsets_m @ self.ahead, offsets_m @ (self.ahead[1], -self.ahead[0])
        touches = along_m.max() > self.span_m[0] - 30 and along_m.min() < self.span_m[1] + 30
        beside = abs(across_m.max() + across_m.min()) / 2 > 12 or np.ptp(across_m) > (
            100 if _is_ring(way) else 20
        )
        return (float(along_m.min()), float(along_m.max())) if touches and not beside else None

    def absorb(self, way: Element, low_m: float, high_m: float) -> None:
        part, end = (
            way.tags.get("runway", way.tags.get("aeroway")),
            int(low_m + high_m > sum(self.span_m)),
        )
        unnamed = "ref" in self.tags and "ref" not in way.tags
        if part == "displaced_threshold":
            self.displaced_m[end] = low_m if end else high_m
        elif part in ("stopway", "blast_pad") or unnamed:
            self.pads_m[end] = max(high_m - self.span_m[1] if end else self.span_m[0] - low_m, 0)
            return
        if not _is_ring(way):
            self.span_m = [min(self.span_m[0], low_m), max(self.span_m[1], high_m)]

    def runway(self) -> SurveyedRunway | str:
        tags, heading_deg = self.tags, math.degrees(math.atan2(*self.ahead))
        names = [designator_of(name) for name in re.split(r"[/;-]", tags.get("ref", ""))]
        if "ref" in tags and not names[0]:
            return "" if "H" in tags["ref"].upper() else f"runway {tags['ref'][:20]} has no number"
        first = names[0] or f"{runway_number(heading_deg):02d}"
        pair = [first, (names[1] if len(names) > 1 else None) or opposite(first)]
        if math.cos(math.radians(heading_deg - 10 * int(first[:2]))) < 0:
            pair.reverse()
        length_m = self.span_m[1] - self.span_m[0]
        surface = surface_of(tags.get("surface")) if "surface" in tags else "paved"
        if not surface:
            return f"runway {first} has a surface that is not paved, grass, gravel or dirt"
        near, far = (
            RunwayEnd(name, 0.0 if at_m is None else abs(at_m - tip_m), pad_m=pad_m or 0.0)
            for name, at_m, tip_m, pad_m in zip(
                pair, self.displaced_m, self.span_m, self.pads_m, strict=True
            )
        )
        places_deg = [
            self.frame.to_geodetic((*(self.start_m + m * self.ahead), 0))[:2] for m in self.span_m
        ]
        width_m = (
            _metres(tags.get("width"))
            or self.width_m
            or (45.0 if length_m > 1800 else 30.0 if length_m > 1000 else 20.0)
        )
        concrete = "concrete" in tags["surface"] if "surface" in tags else None
        return SurveyedRunway(
            np.array(places_deg), length_m, width_m, (near, far), surface, concrete
        )


def _lines(ways: list[Element]) -> list[_Line]:
    """Named centrelines come first, longest first, and then take in the pieces that adjoin them."""

    def is_piece(way: Element) -> bool:
        return "runway" in way.tags or way.tags["aeroway"] != "runway"

    def length_m(way: Element) -> float:
        points = np.concatenate(way.parts_deg)
        return span_m(np.array([points.min(0), points.max(0)]))

    lines: list[_Line] = []
    displaced = lambda way: way.tags.get("runway") == "displaced_threshold"  # noqa: E731
    left = sorted(
        ways,
        key=lambda w: (
            _is_ring(w),
            not displaced(w) and (is_piece(w) or "ref" not in w.tags),
            is_piece(w),
            -length_m(w),
            w.id,
        ),
    )
    while main := next((way for way in left if not is_piece(way) and length_m(way) > 30), None):
        left = [way for way in left if way is not main]
        lines.append(line := _Line(main))
        while joined := next(((w, e) for w in left if (e := line.extent_m(w))), None):
            line.absorb(joined[0], *joined[1])
            left = [way for way in left if way is not joined[0]]
    return lines


def _areas(element: Element) -> Iterator[tuple[Array, ...]]:
    import shapely

    lines = shapely.MultiLineString([part for part in element.parts_deg if len(part) > 1])
    for area in shapely.get_parts(shapely.build_area(lines)) if element.is_relation else ():
        yield tuple(np.array(ring.coords) for ring in (area.exterior, *area.interiors))
    if not element.is_relation:
        yield (element.parts_deg[0],)


def _features_of(element: Element) -> Iterator[MapFeature]:
    tags, points = element.tags, element.parts_deg[0]
    aeroway, width_m, ring = tags.get("aeroway"), _size_m(tags.get("width")), _is_ring(element)
    cover = next(
        (_COVER[tags[k]] for k in ("natural", "landuse", "waterway") if tags.get(k) in _COVER), None
    )
    surface = surface_of(tags.get("surface")) or "paved"
    material = (
        surface
        if surface != "paved"
        else "concrete"
        if "concrete" in tags.get("surface", "concrete" * (aeroway == "apron"))
        else "asphalt"
    )
    if ring and aeroway == "aerodrome":
        yield from (MapFeature("grounds", rings) for rings in _areas(element))
    elif aeroway in ("tower", "control_tower"):
        yield MapFeature("tower", (_middle(element)[None],), _size_m(tags.get("height")))
    elif ring and (aeroway in ("terminal", "hangar") or tags.get("building", "no") != "no"):
        height_m = _size_m(tags.get("height")) or 3.2 * (_size_m(tags.get("building:levels")) or 0)
        kind = aeroway if aeroway in ("terminal", "hangar") else "building"
        yield from (MapFeature(kind, rings, height_m or None) for rings in _areas(element))
    elif ring and (
        cover or aeroway == "apron" or (aeroway == "taxiway" and tags.get("area") == "yes")
    ):
        yield from (MapFeature(cover or material, rings) for rings in _areas(element))
    elif aeroway == "parking_position":
        east, north = rough_offsets_m(points[-1], points[max(len(points) - 2, 0)])
        yield MapFeature(
            "stand",
            (points[-1:],),
            None,
            math.degrees(math.atan2(east, north)) if len(points) > 1 else None,
        )
        yield MapFeature("centreline", (points,))
    elif aeroway == "holding_position":
        yield MapFeature("hold" if len(points) > 1 else "hold_point", (points,))
    elif tags.get("navigationaid") in ("papi", "vasi"):
        yield MapFeature("papi", (_middle(element)[None],))
    elif aeroway in ("taxiway", "taxilane"):
        yield MapFeature(f"{material}_band", (points,), width_m)
        yield from [MapFeature("centreline", (points,))] * (surface == "paved")
    elif tags.get("natural") == "coastline":
        yield MapFeature("coast", (points,))
    elif tags.get("waterway") in ("river", "canal"):
        yield MapFeature("river", (points,), width_m or 25)
    elif tags.get("highway") in _ROADS_M and tags.get("tunnel", "no") == "no":
        yield MapFeature("road", (points,), width_m or _ROADS_M[tags["highway"]])


def _features(elements: list[Element], middle_deg: Array) -> list[MapFeature]:
    def is_near(element: Element) -> bool:
        offsets_m = rough_offsets_m(np.concatenate(element.parts_deg), middle_deg)
        return bool((offsets_m.min(0) < MAPPED_M).all() and (offsets_m.max(0) > -MAPPED_M).all())

    return [feature for element in filter(is_near, elements) for feature in _features_of(element)]


def _by_airport(path: Path, ways: list[Element]) -> list[list[Element]]:
    """Ways belong together if a chain of near ones joins them."""
    if len(ways) > MAX_RUNWAY_WAYS:
        raise RunwaySynthError(
            f"{path} has more than {MAX_RUNWAY_WAYS:,} runways; cut the airport out of it"
        )
    middles_deg, homes = np.array([_middle(way) for way in ways]), np.arange(len(ways))
    groups: dict[int, list[Element]] = {}
    for number, way in enumerate(ways):
        apart_m = np.hypot(*rough_offsets_m(middles_deg[:number], middles_deg[number]).T)
        near = np.unique(homes[:number][apart_m < ONE_AIRPORT_M])
        homes[np.isin(homes, near)] = number
        groups[number] = [way, *(other for home in near for other in groups.pop(home))]
        if len(groups[number]) > MAX_WAYS_OF_AIRPORT:
            raise RunwaySynthError(
                f"{path} has more than {MAX_WAYS_OF_AIRPORT} pieces of runway around way {way.id}"
            )
    return list(groups.values())


def read(path: Path, given: Iterable[Element]) -> dict[str, SurveyedAirport]:
    elements = [e for e in itertools.islice(given, MAX_ELEMENTS + 1) if e.parts_deg]
    if len(elements) > MAX_ELEMENTS:
        raise RunwaySynthError(
            f"{path} has more than {MAX_ELEMENTS:,} features; cut the airport out of it"
        )
    elements.sort(key=lambda element: (element.is_relation, element.id))
    ways = [
        e
        for e in elements
        if e.tags.get("aeroway") in ("runway", "stopway") and len(e.parts_deg[0]) > 1
    ]
    fields = [e for e in elements if e.tags.get("aeroway") in ("aerodrome", "airstrip")]
    groups, airports = _by_airport(path, ways), {}
    fields_deg = np.reshape([_middle(field) for field in fields], (-1, 2))
    for group in groups:
        middle_deg = np.mean([_middle(way) for way in group], axis=0)
        apart_m = np.hypot(*rough_offsets_m(fields_deg, middle_deg).T)
        tags = fields[apart_m.argmin()].tags if (apart_m < ONE_AIRPORT_M).any() else {}
        in_name = re.findall(r"(?<![A-Za-z])[A-Z]{4}(?![A-Za-z])", path.name) * (len(groups) == 1)
        names = (*(tags.get(key) for key in ("icao", "faa", "ref", "iata")), *in_name[:1])
        ident = next(filter(None, names), f"{UNNAMED}{min(way.id for way in group)}").upper()
        found = [line.runway() for line in _lines(group)]
        heights_m = [
            m for t in (tags, *(w.tags for w in group)) if (m := _metres(t.get("ele"))) is not None
        ]
        airports[ident] = SurveyedAirport(
            ident,
            [runway for runway in found if not isinstance(runway, str)],
            CREDIT,
            float(np.median(heights_m)) if heights_m else None,
            [reason for reason in found if reason and isinstance(reason, str)],
            partial(_features, elements, middle_deg),
        )
    return airports
