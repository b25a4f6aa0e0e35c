"""Real runway layouts, from OurAirports' runways.csv or LARD's runways_database.json."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from runway_synth.core.random_streams import digest
from runway_synth.core.splits import Role, role_of
from runway_synth.core.tables import Record, read_json, read_table
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.recipe.recipe import AirportSettings
from runway_synth.scenes.airport.runways import MIN_LANDING_M, Layout, Strip, runway_number
from runway_synth.scenes.plan import Axis

FOOT_M = 0.3048
MAX_RUNWAYS, MAX_SPREAD_M = 16, 15_000
_RULE = "open, paved runway of 500 to 5,500 by 15 to 80 m with a numeric designator"
_PAVED = re.compile(r"ASP|ASF|CON|PEM|BIT|TAR|MAC|PAV|COP|^[ABC]$", re.IGNORECASE)
_UNPAVED = re.compile(r"UNPAV|GRASS|TURF|GRAV|GRV|DIRT|WATER", re.IGNORECASE)


class Surveyed(NamedTuple):
    """A runway by the latitude and longitude of its ends, where they are known."""

    airport: str
    ends_deg: Array | None
    length_m: float
    width_m: float
    displaced_m: tuple[float, float]
    designators: tuple[str, str]

    @property
    def usable(self) -> bool:
        landing_m = self.length_m - sum(self.displaced_m)
        return (
            500 <= self.length_m <= 5500 and 15 <= self.width_m <= 80 and landing_m >= MIN_LANDING_M
        )


def _designator(text: str | None) -> str | None:
    match = re.fullmatch(r"(\d\d?)(?:[.,]0+)?\s*([LCR]?)", (text or "").upper())
    return f"{int(match[1]):02d}{match[2]}" if match and 1 <= int(match[1]) <= 36 else None


def _opposite(designator: str) -> str:
    letter = designator[2:].translate(str.maketrans("LR", "RL"))
    return f"{runway_number(int(designator[:2]) * 10 + 180):02d}{letter}"


def _east_north_m(places_deg: Array, origin_deg: Array) -> Array:
    """On the WGS 84 ellipsoid, flattened around the origin."""
    latitude = math.radians(origin_deg[0])
    squash = 1 - 0.00669438 * math.sin(latitude) ** 2
    radii_m = 6_378_137 * np.array(
        [math.cos(latitude) / squash**0.5, (1 - 0.00669438) / squash**1.5]
    )
    return np.radians((places_deg - origin_deg + 180) % 360 - 180)[..., ::-1] * radii_m


def _from_ourairports(record: Record) -> Surveyed | None:
    surface, first = record.code("surface") or "", _designator(record.code("le_ident"))
    airport = record.code("airport_ident")
    length_ft = record.number("length_ft")
    width_ft = record.number("width_ft")
    paved = _PAVED.search(surface) and not _UNPAVED.search(surface)
    if not (paved and airport and first and length_ft and width_ft) or record.flag("closed"):
        return None
    ends = [
        record.number(f"{end}_{part}_deg")
        for end in ("le", "he")
        for part in ("latitude", "longitude")
    ]
    near_m, far_m = (
        max(record.number(f"{end}_displaced_threshold_ft") or 0, 0) * FOOT_M for end in ("le", "he")
    )
    return Surveyed(
        airport,
        None if None in ends else np.array(ends).reshape(2, 2),
        length_ft * FOOT_M,
        width_ft * FOOT_M,
        (near_m, far_m),
        (first, _designator(record.code("he_ident")) or _opposite(first)),
    )


def _from_lard(path: Path) -> Iterator[Surveyed]:
    """C and D are the corners of the threshold, A and B those of the far end."""
    try:
        for airport, runways in read_json(path).items():
            done = set()
            for name, corners in runways.items():
                if not (first := _designator(name)) or first in done:
                    continue
                done.add(_opposite(first))
                places = [corners[corner]["coordinate"] for corner in "CDAB"]
                places_deg = np.array([(p["latitude"], p["longitude"]) for p in places], float)
                local_m = _east_north_m(places_deg, places_deg[0])
                ends_deg = places_deg.reshape(2, 2, 2).mean(1)
                length_m = math.dist(*local_m.reshape(2, 2, 2).mean(1))
                names = first, _opposite(first)
                yield Surveyed(
                    airport.upper(), ends_deg, length_m, math.dist(*local_m[:2]), (0.0, 0.0), names
                )
    except (KeyError, TypeError, AttributeError) as error:
        raise RunwaySynthError(
            f"{path} is not LARD's runways_database.json, which maps airport, runway and corner "
            f"(A to D) to a coordinate: {error!r}"
        ) from None


def _lay_out(ident: str, runways: list[Surveyed]) -> tuple[Layout | None, list[str]]:
    """The airport with the runways that can be placed, and why each other one can't."""
    runways = sorted(runways, key=lambda runway: (-runway.length_m, runway.designators))
    reasons = {
        r.designators[0]: f"is not among the {MAX_RUNWAYS} longest" for r in runways[MAX_RUNWAYS:]
    }
    strips, origin_deg = [], None
    for runway in runways[:MAX_RUNWAYS]:
        name = runway.designators[0]
        if runway.ends_deg is None:
            reasons[name] = "has no coordinates"
            continue
        start_m, end_m = _east_north_m(
            runway.ends_deg, runway.ends_deg[0] if origin_deg is None else origin_deg
        )
        if math.hypot(*start_m) > MAX_SPREAD_M:
            reasons[name] = f"lies over {MAX_SPREAD_M // 1000} km from the others"
        elif abs(math.dist(start_m, end_m) / runway.length_m - 1) > 0.3:
            reasons[name] = "has coordinates that contradict its length"
        else:
            origin_deg = runway.ends_deg[0] if origin_deg is None else origin_deg
            east_m, north_m = ((start_m + end_m) / 2).tolist()
            middle = Axis.towards(east_m, north_m, math.degrees(math.atan2(*(end_m - start_m))))
            strips.append(Strip(middle.moved(-runway.length_m / 2), *runway[2:]))
    if not strips and runways[0].ends_deg is None:  # One runway needs no place.
        longest = runways[0]
        middle = Axis.towards(0.0, 0.0, 10.0 * int(longest.designators[0][:2]))
        strips.append(Strip(middle.moved(-longest.length_m / 2), *longest[2:]))
        reasons.pop(longest.designators[0])
    omissions = [f"runway {name} {reason}" for name, reason in reasons.items()]
    return Layout(ident, tuple(strips)) if strips else None, omissions


@lru_cache(maxsize=2)
def _read_airports(
    path: Path, modified_ns: int, size_bytes: int
) -> dict[str, tuple[Layout | None, list[str]]]:
    """The last two arguments only keep the cache from outliving an edit."""
    columns = {"airport_ident", "length_ft", "width_ft", "surface", "le_ident"}
    is_lard = path.suffix.lower() == ".json"
    airports = defaultdict(list)
    for runway in (
        _from_lard(path) if is_lard else map(_from_ourairports, read_table(path, columns))
    ):
        if runway and runway.usable:
            airports[runway.airport].append(runway)
    return {ident: _lay_out(ident, airports[ident]) for ident in sorted(airports, key=digest)}


def read_layouts(path: Path, idents: Collection[str] = ()) -> tuple[Layout, ...]:
    """Airports in an order that looks random and depends on their idents alone.

    Those that are named come with the runways that can be placed. Otherwise, only whole ones do.
    """
    airports = _read_airports(path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)
    wanted = {ident.upper() for ident in idents}
    for ident in sorted(wanted):
        layout, omissions = airports.get(ident, (None, [f"it has no {_RULE}"]))
        if layout is None:
            raise RunwaySynthError(
                f"airport.idents: {path} can't give {ident}: {'; '.join(omissions)}"
            )
        if omissions:
            warnings.warn(
                f"{ident} is built without some runways: {'; '.join(omissions)}", stacklevel=2
            )
    return tuple(
        layout
        for ident, (layout, omissions) in airports.items()
        if layout and (ident in wanted if wanted else not omissions)
    )


def layouts_for_split(settings: AirportSettings, split: str) -> tuple[Layout, ...]:
    """A split's part of `split_shares`, whatever the seed: by its name, its role, or as `other`."""
    layouts = read_layouts(Path(str(settings.file)), settings.idents)
    if not layouts:
        raise RunwaySynthError(f"airport.file: {settings.file} has no airport with an {_RULE}")
    shares, start = settings.split_shares, 0
    share = next((name for name in (split, role_of(split)) if name in shares), Role.OTHER)
    order = sorted(shares, key=lambda name: (name == Role.OTHER, -shares[name], name))
    for place, name in enumerate(order):
        # Each share leaves an airport for every later one, while there are enough.
        fair = round(
            len(layouts) * sum(shares[n] for n in order[: place + 1]) / sum(shares.values())
        )
        stop = max(min(fair, len(layouts) - len(order) + place + 1), start + 1)
        if name == share and layouts[start:stop]:
            return layouts[start:stop]
        start = stop
    raise RunwaySynthError(
        f"airport.split_shares leaves split '{split}' none of the {len(layouts)} airports in "
        f"{settings.file}, and splits never share one; give it a share, or more airports"
    )
