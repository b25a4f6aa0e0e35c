"""OpenStreetMap's three file formats, as one list of tagged shapes."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from defusedxml import ElementTree

from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.geo.airports.survey import on_earth

MAX_PBF_BYTES, MAX_ELEMENTS = 64 << 20, 500_000
KEYS = ("aeroway", "building", "natural", "landuse", "highway", "waterway")


class Element(NamedTuple):
    id: int
    tags: dict[str, str]
    parts_deg: list[Array]  # A node's place, a way's points, or the ways of a relation.
    is_relation: bool = False


def _points(listed: Any) -> Array:
    places = [(p["lat"], p["lon"]) for p in listed if p and "lat" in p]
    if not on_earth(places_deg := np.array(places, float).reshape(-1, 2)):
        raise ValueError(f"a latitude or longitude is out of range, at or after {places[0]}")
    return places_deg


def from_overpass(elements: list[Row]) -> Iterator[Element]:
    """With geometry in each way, or with nodes that the ways refer to."""
    by_id = {(e["type"], int(e["id"])): e for e in sorted(elements, key=lambda e: "tags" in e)}

    def line(way: Row) -> Array:
        nodes = (by_id.get(("node", int(node))) for node in way.get("nodes", ()))
        own = _points(way.get("geometry") or ())
        return own if len(own) else _points(nodes)

    for (kind, number), element in by_id.items():
        if not any(key in (tags := element.get("tags") or {}) for key in KEYS):
            continue
        members = (m for m in element.get("members", ()) if m["type"] == "way")
        ways = [m if m.get("geometry") else by_id.get(("way", int(m["ref"])), {}) for m in members]
        parts = [_points([element])] if kind == "node" else map(line, ways or [element])
        words = {str(key): str(value) for key, value in tags.items()}
        yield Element(number, words, [p for p in parts if len(p)], kind == "relation")


def from_xml(data: bytes) -> Iterator[Element]:
    elements = []
    for _, node in ElementTree.iterparse(io.BytesIO(data)):
        if node.tag in ("node", "way", "relation"):
            element = node.attrib | {
                "type": node.tag,
                "geometry": [n.attrib for n in node.findall("nd")],
            }
            element["nodes"] = [n.get("ref") for n in node.findall("nd") if n.get("ref")]
            element["members"] = [
                m.attrib | {"geometry": [n.attrib for n in m]} for m in node.findall("member")
            ]
            tags = {tag.get("k"): tag.get("v") for tag in node.findall("tag")}
            elements.append(element | ({"tags": tags} if tags else {}))
    return from_overpass(elements)


def from_pbf(path: Path) -> Iterator[Element]:
    import osmium

    if path.stat().st_size > MAX_PBF_BYTES:
        raise RunwaySynthError(
            f"{path} is larger than the limit of {MAX_PBF_BYTES >> 20} MB; cut the airport out "
            "of it, as with osmium extract"
        )

    def points(nodes: Any) -> Array:
        return np.array([(n.lat, n.lon) for n in nodes if n.location.valid()]).reshape(-1, 2)

    # As a buffer, since the library would take a name such as "http://..." for an address.
    reader = osmium.FileProcessor(osmium.io.FileBuffer(path.read_bytes(), "pbf")).with_areas()
    for item in reader.with_filter(osmium.filter.KeyFilter(*KEYS)):
        if item.is_node():
            yield Element(item.id, dict(item.tags), [np.array([(item.lat, item.lon)])])
        elif item.is_way() and len(line := points(item.nodes)):
            yield Element(item.id, dict(item.tags), [line])
        elif item.is_area() and not item.from_way():
            rings = [r for outer in item.outer_rings() for r in (outer, *item.inner_rings(outer))]
            yield Element(item.orig_id(), dict(item.tags), list(map(points, rings)), True)
