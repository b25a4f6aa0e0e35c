"""Logs that are tables: CSV under the usual column names, Garmin's, and ADS-B as CSV or JSON."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import numpy as np

from runway_synth.core.tables import Record
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.geo.flights.track import Track
from runway_synth.geometry.geodesy import FOOT_M

# For each quantity, its names from the best to the worst, without units and punctuation.
_NAMES = {
    "latitude": "latitude lat gpslat gpslatitude",
    "longitude": "longitude lon lng long gpslon gpslongitude",
    "altitude": "altmsl altitudemsl mslaltitude heightmsl msl amsl altamsl geoaltitude altgeom "
    "altitude alt elevation ele gpsaltitude gpsalt",
    "ellipsoid": "altgps altellipsoid altitudeellipsoid ellipsoidheight ellipsoidalheight "
    "heightellipsoid hae altwgs84 altitudewgs84",
    "pressure": "baroaltitude altbaro pressurealtitude altind altb",
    "above_ground": "agl altagl altitudeagl heightagl radioaltitude radalt",
    "height": "height",
    "time": "lastposition lastposupdate datetime timestamp utc timeutc utctime time lcltime "
    "gpstime t seconds elapsed elapsedtime",
    "date": "date lcldate utcdate",
    "offset": "utcofst utcoffset",
    "true_heading": "trueheading headingtrue hdgtrue truehdg",
    "magnetic_heading": "magneticheading headingmagnetic magheading headingmag hdgmag maghdg",
    "heading": "heading hdg yaw psi",
    "pitch": "pitch theta",
    "roll": "roll bank phi",
    "variation": "magvar magneticvariation declination",
}
_UNITS = {
    **dict.fromkeys(("m", "meters", "metres", "meter", "metre"), 1.0),
    **dict.fromkeys(("ft", "feet", "foot"), FOOT_M),
    **dict.fromkeys(("rad", "radians"), 180 / np.pi),
    **dict.fromkeys(("deg", "degrees", "°", "s", "sec", "secs"), 1.0),
    "ms": 1e-3,
    "us": 1e-6,
    "ns": 1e-9,
}
_ALTITUDES = {
    "altitude": "sea",
    "height": "sea",
    "ellipsoid": "loose",
    "pressure": "loose",
    "above_ground": "ground",
}
# Spreadsheets count days from this one. These are the years 1982 to 2099.
_SERIAL_START, _SERIAL_DAYS = datetime(1899, 12, 30, tzinfo=UTC), (30_000, 73_000)
_OF_ADSB = {"icao24", "callsign", "hex", "squawk"}
_KNOWN = _OF_ADSB.union(*(names.split() for names in _NAMES.values()))


@lru_cache(maxsize=4096)
def _parsed(heading: str) -> tuple[str, float | None]:
    """A column's name without its unit, and that unit's worth."""
    words = re.findall(r"[a-z0-9]+|°", heading.lower())
    units = [word for word in words[1:] if word in _UNITS]
    return "".join(word for word in words if word not in units), _UNITS[units[0]] if units else None


def meaning(heading: str) -> str:
    name = _parsed(heading)[0]
    found = next((key for key, names in _NAMES.items() if name in names.split()), heading)
    return "altitude" if found in _ALTITUDES else found


class _Table:
    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.headings = {_parsed(h)[0]: h for record in records[:50] for h in record.cells}

    def heading(self, quantity: str) -> str | None:
        found = (self.headings[name] for name in _NAMES[quantity].split() if name in self.headings)
        return next((h for h in found if any(r.text(h) for r in self.records)), None)

    def texts(self, quantity: str) -> list[str]:
        heading = self.heading(quantity)
        return [record.text(heading) or "" for record in self.records] if heading else []

    def numbers(self, quantity: str, in_our_unit: bool = True) -> Array:
        if not (heading := self.heading(quantity)):
            return np.full(len(self.records), np.nan)
        values = np.array([record.number(heading) for record in self.records], float)
        return values * ((_parsed(heading)[1] or 1) if in_our_unit else 1)


def _day_first(texts: list[str], given: bool | None, name: str) -> bool:
    pairs = np.array(
        [m.groups() for t in texts if (m := re.match(r"(\d\d?)[/.-](\d\d?)[/.-]\d", t))], int
    ).reshape(-1, 2)
    if given is not None or not len(pairs):
        return bool(given and len(pairs))
    if pairs.max() <= 12 and (pairs[:, 0] != pairs[:, 1]).any():
        raise RunwaySynthError(
            f"{name}: the date in '{next(filter(None, texts))}' could have the day or the month "
            "first; set flight.day_first to true or false"
        )
    return bool(pairs[:, 1].max() <= 12)


def _times(
    table: _Table, day_first: bool | None, name: str, notes: list[str]
) -> tuple[Array, datetime | None]:
    import pandas

    texts, dates, offsets = (table.texts(quantity) for quantity in ("time", "date", "offset"))
    if not any(":" in text for text in texts):
        time_s = table.numbers("time")
        typical = float(np.nanmedian(time_s))
        # No flight lasts under a second, so such numbers are a spreadsheet's days.
        if _SERIAL_DAYS[0] < typical < _SERIAL_DAYS[1] and np.nanmax(abs(time_s - typical)) < 0.5:
            notes.append("its times are a spreadsheet's dates, and were taken for UTC")
            return (time_s * 86_400).round(3), _SERIAL_START
        # Since 1970, in whichever of seconds to nanoseconds gives a date of this century.
        epoch = next((unit for unit in (1, 1e3, 1e6, 1e9) if 9e8 < typical / unit < 4.1e9), None)
        return (time_s / epoch, datetime.fromtimestamp(0, UTC)) if epoch else (time_s, None)
    if not dates and not any(re.search(r"\d[/.-]\d+[/.-]\d|[A-Za-z]{3}", text) for text in texts):
        clock = pandas.to_datetime(
            ["2000-01-01 " + t.replace(",", ".") if t else None for t in texts],
            format="mixed",
            errors="coerce",
            utc=True,
        )
        time_s = (clock - clock.min()).total_seconds().to_numpy(copy=True)
        time_s[np.isfinite(time_s)] = np.unwrap(time_s[np.isfinite(time_s)], period=86_400)
        return time_s, None
    dates = [
        f"{_SERIAL_START + timedelta(int(date)):%Y-%m-%d}"
        if re.fullmatch("[3-6][0-9]{4}", date)
        else date
        for date in dates
    ]
    blank = [""] * len(texts)
    stamps = [
        f"{d} {t.replace(',', '.')}{o}".strip() if t else ""
        for d, t, o in zip(dates or blank, texts, offsets or blank, strict=True)
    ]
    if not any(re.search(r":\d\d(\.\d+)? ?(Z|UTC|[+-]\d\d)", stamp) for stamp in stamps):
        notes.append("its times name no zone, and were taken for UTC")
    moments = pandas.to_datetime(
        stamps,
        format="mixed",
        dayfirst=_day_first(stamps, day_first, name),
        errors="coerce",
        utc=True,
    )
    if moments.isna().all():
        raise RunwaySynthError(
            f"{name}: '{next(filter(None, stamps))[:60]}' is not a date and a time"
        )
    return (moments - moments.min()).total_seconds().to_numpy(), moments.min().to_pydatetime()


def _with_units_row(records: Sequence[Record]) -> Sequence[Record]:
    """A row of units under the header becomes part of it."""
    units = {
        h: cell.strip(" ()[]").lower() for record in records[:1] for h, cell in record.cells.items()
    }
    if not set(units.values()) & _UNITS.keys():
        return records
    headings = {h: f"{h} {unit}" if unit in _UNITS else h for h, unit in units.items()}
    return [
        replace(r, cells={headings.get(h, h): c for h, c in r.cells.items()}) for r in records[1:]
    ]


def _known_cells(record: Record) -> Record:
    """A log may have a hundred other columns, which would fill the memory."""
    return replace(record, cells={h: c for h, c in record.cells.items() if _parsed(h)[0] in _KNOWN})


def track_of(rows: Iterable[Record], day_first: bool | None, name: str) -> Track:
    records = _with_units_row(list(map(_known_cells, rows)))
    table, notes = _Table(records), list[str]()
    source = next((quantity for quantity in _ALTITUDES if table.heading(quantity)), None)
    if not (source and all(map(table.heading, ("time", "latitude", "longitude")))):
        raise RunwaySynthError(f"{name} needs values of time, latitude, longitude and altitude")
    garmin = "lcldate" in table.headings
    adsb = bool(table.headings.keys() & _OF_ADSB)
    for column in ("icao24", "hex"):
        if len({r.code(table.headings.get(column, "")) for r in records} - {None}) > 1:
            raise RunwaySynthError(f"{name} holds several aircraft; keep the rows of one {column}")
    unit_m = _parsed(str(table.heading(source)))[1] or (FOOT_M if garmin else None)
    north = next(
        (q for q in ("true_heading", "magnetic_heading", "heading") if table.heading(q)), "heading"
    )
    # What ADS-B calls a heading is the track.
    attitude = np.transpose([table.numbers(q) for q in (north, "pitch", "roll")])
    variation = table.numbers("variation")
    time_s, start = _times(table, day_first, name, notes)
    return Track(
        time_s,
        np.transpose([table.numbers(quantity) for quantity in ("latitude", "longitude")]),
        table.numbers(source, in_our_unit=False),
        unit_m,
        "loose" if adsb else _ALTITUDES[source],
        None if adsb or np.isnan(attitude).all() else attitude,
        "magnetic"
        if garmin
        else {"true_heading": "true", "magnetic_heading": "magnetic"}.get(north),
        float(variation[np.isfinite(variation)][-1]) if np.isfinite(variation).any() else None,
        start,
        adsb,
        notes,
    )
