"""Opens any airport file, by what it holds and not by its name."""

import gzip
import io
import json
import re
import warnings
import zlib
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from runway_synth.core.random_streams import digest
from runway_synth.core.tables import MISREADINGS, cause_of, decoded, read_bytes
from runway_synth.errors import RunwaySynthError, listed, require
from runway_synth.geo.airports import apt_dat, lard_database, osm, osm_files, ourairports
from runway_synth.geo.airports.survey import SurveyedAirport

MAX_APT_BYTES, MAX_MAP_BYTES = 600 << 20, 128 << 20


def unpacked(path: Path, limit_bytes: int) -> bytes:
    """A file's bytes, without any gzip around them."""
    data = read_bytes(path, limit_bytes)
    if not data:
        raise RunwaySynthError(f"{path} is empty")
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            # Seeking unpacks without keeping anything, so a refusal takes no memory.
            too_large = file.seek(limit_bytes + 1) > limit_bytes
        data = data if too_large else gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise RunwaySynthError(f"{path} can't be unpacked: {error}") from None
    if too_large:
        raise RunwaySynthError(f"{path} unpacks to more than the limit of {limit_bytes:,} bytes")
    return data


def _within_limit(path: Path, data: bytes) -> bytes:
    if len(data) > MAX_MAP_BYTES:
        raise RunwaySynthError(
            f"{path} is larger than the limit of {MAX_MAP_BYTES >> 20} MB; cut the airport out "
            "of it"
        )
    return data


def _read_map(path: Path, data: bytes, start: str) -> dict[str, SurveyedAirport]:
    try:
        answer: Any = json.loads(decoded(data)) if start == "{" else {"elements": None}
        if "elements" not in answer:
            return lard_database.read(path, answer)
        require("geo", "reading OpenStreetMap")
        if start == "{":
            return osm.read(path, osm_files.from_overpass(answer["elements"]))
        return osm.read(
            path, osm_files.from_xml(data) if start == "<" else osm_files.from_pbf(path)
        )
    except RunwaySynthError:
        raise
    except MISREADINGS as error:
        raise RunwaySynthError(f"{path} can't be read as a map: {cause_of(error)}") from None


@lru_cache(maxsize=4)
def _read(path: Path, modified_ns: int, size_bytes: int) -> dict[str, SurveyedAirport]:
    """The last two arguments only keep the cache from outliving an edit."""
    data = unpacked(path, MAX_APT_BYTES)
    head = decoded(data[:20_000]).lstrip()
    if b"OSMHeader" in data[:30] or head[:1] in ("{", "<"):
        return _read_map(
            path, _within_limit(path, data), "" if b"OSMHeader" in data[:30] else head[0]
        )
    if re.match(r"[IA]\s+\d{3,4}\b", head) or re.search(
        r"^\s*1\s+-?\d+\s+\d\s+\d\s+\w", head, re.M
    ):
        return apt_dat.read(path, decoded(data).encode() if b"\0" in data[:8] else data)
    return ourairports.read(path, decoded(_within_limit(path, data)))


def read_airports(file: str | Path) -> dict[str, SurveyedAirport]:
    if not (path := Path(file)).is_file():
        raise RunwaySynthError(f"airport.file: {path} is not a file; point it at your copy")
    return _read(path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)


def airport_named(file: str | Path, ident: str) -> SurveyedAirport:
    """A map of one airport that doesn't name it takes any name."""
    airports = read_airports(file)
    if len(airports) == 1 and (only := next(iter(airports))).startswith(osm.UNNAMED):
        return replace(airports[only], ident=ident)
    if ident not in airports:
        few = f"; it has {', '.join(sorted(airports)) or 'none'}" * (len(airports) < 12)
        raise RunwaySynthError(f"airport.idents: {file} has no airport {ident}{few}")
    if not (airport := airports[ident]).runways:
        reasons = "; ".join(airport.omissions) or "it has no runway"
        raise RunwaySynthError(f"airport.idents: {file} can't give {ident}: {reasons}")
    return airport


def usable_idents(file: str | Path, named: Collection[str] = ()) -> list[str]:
    """In an order that looks random and depends on the idents alone.

    Those that are named come with the runways that can be built. Otherwise, only whole ones do.
    """
    for ident in sorted(named):
        if omissions := airport_named(file, ident).omissions:
            warnings.warn(
                f"{ident} is built without some runways: {'; '.join(omissions)}", stacklevel=2
            )
    whole = (
        ident
        for ident, found in read_airports(file).items()
        if found.runways and not found.omissions
    )
    if not (idents := sorted(set(named) or whole, key=digest)):
        reasons = [f"{i}: {r}" for i, found in read_airports(file).items() for r in found.omissions]
        raise RunwaySynthError(
            listed(
                f"airport.file: {file} has no airport whose runways can all be built; name one "
                "under airport.idents to build it in part",
                reasons,
                5,
            )
        )
    return idents
