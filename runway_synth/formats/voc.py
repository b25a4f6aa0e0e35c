"""Pascal VOC, and FOD-A in both its editions. A box names its first and last pixels, from 1."""

import csv
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree import ElementTree

from defusedxml.ElementTree import fromstring

from runway_synth.core.splits import Role, role_of, with_role
from runway_synth.core.types import Row
from runway_synth.core.vocabulary import AIRCRAFT_KINDS, CATEGORIES, DEBRIS
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.declared_splits import split_of_path
from runway_synth.formats.entries import Entry, Shape, points_of, turned_box
from runway_synth.formats.outgoing import Export, Items
from runway_synth.formats.source import Source

MAX_XML_BYTES = 16 << 20
CONDITIONS_FILE = "ImageSets/Main/CategorizationData/FOD_categorization_annotations.csv"
_WEATHER_CODES, _LIGHT_CODES = {"dry": 0, "wet": 1}, {"day": 0, "dawn": 1, "dusk": 1, "night": 2}
_EDGES = ("xmin", "ymin", "xmax", "ymax")
_SURFACES = {"0": "dry", "1": "wet", "dry": "dry", "wet": "wet"}
_LIGHTS = {"0": "day", "1": "dusk", "2": "night", "bright": "day", "dim": "dusk", "dark": "night"}


def _number(element: ElementTree.Element, path: str) -> float:
    if (text := element.findtext(path)) is None:
        raise KeyError(path)
    return float(text.replace(",", "."))


def _shape(element: ElementTree.Element, category: str) -> Shape:
    start, end = points_of([_number(element, f"bndbox/{edge}") for edge in _EDGES], 2)
    # CVAT, which alone adds attributes, writes the edges between pixels, from 0.
    attributes = element.find("attributes")
    start -= attributes is None
    if (end <= start).any():
        raise ValueError("a box needs xmin <= xmax and ymin <= ymax")
    rotation = None if attributes is None else attributes.find("attribute[name='rotation']")
    rotation_deg = 0.0 if rotation is None else _number(rotation, "value")
    return Shape(category, bbox=turned_box((*start, *(end - start)), rotation_deg))


def _key(clip: str | None, stem: str) -> tuple[str, ...]:
    """Only the original edition has clips. Spreadsheets drop leading zeros."""
    return (clip or "").lower(), stem.lower().lstrip("0")


def _fod_conditions(source: Source) -> dict[tuple[str, ...], Row]:
    conditions = {}
    for path in source.files(".csv"):
        for record in (
            source.table(path, {"file", "weather", "light"})
            if "categorization" in path.name.lower()
            else ()
        ):
            with source.reading(record.place):
                file = PurePosixPath((record.text("file") or "").replace("\\", "/").lower())
                weather, light = (
                    (record.text(name) or "").lower().removesuffix(".0")
                    for name in ("weather", "light")
                )
                if (weather and weather not in _SURFACES) or (light and light not in _LIGHTS):
                    raise ValueError("Weather is 0 or 1, and Light is 0, 1 or 2")
                key = _key(file.parts[-3] if len(file.parts) > 2 else None, file.stem)
                conditions[key] = {
                    "surface_state": _SURFACES.get(weather),
                    "lighting": _LIGHTS.get(light),
                }
    return conditions


def read(source: Source) -> Iterator[Entry]:
    conditions = _fod_conditions(source)
    for path in source.files(".xml"):
        with source.reading(path):
            root = fromstring(source.text(path, MAX_XML_BYTES).strip())
            for element in root.iter():
                element.tag = element.tag.lower()
            if root.tag != "annotation":
                raise ValueError(f"it starts with <{root.tag}>, so it is not a VOC file")
            try:
                image = source.find_image(path.stem, path)  # Renaming leaves `filename` stale.
            except RunwaySynthError:
                image = source.find_image(root.findtext("filename") or path.stem, path)
            clip = path.parent.parent.name if image.parent.name.lower() == "frame" else None
            things = root.findall("object")
            names = source.categories([(thing.findtext("name") or "").strip() for thing in things])
            stated = root.find("size/width") is not None and _number(root, "size/width")
            yield Entry(
                str(path),
                image,
                shapes=list(map(_shape, things, names)),
                stated_wh=(int(stated), int(_number(root, "size/height"))) if stated else None,
                group=clip,
                split=split_of_path(source, path),
                columns=dict(conditions.get(_key(clip, path.stem), {})),
            )


def _add(parent: ElementTree.Element, tag: str, **children: object) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag)
    for name, value in children.items():
        ElementTree.SubElement(element, name).text = str(value)
    return element


def _list_name(split: str, export: Export) -> str:
    """The name that trainers look for, if no other split has a claim to it."""
    role = role_of(split)
    if role is Role.OTHER or len(with_role(export.splits, role)) > 1:
        return split
    return "val" if role is Role.VALIDATION else str(role)


def write(export: Export, split: str, items: Items) -> None:
    stems, conditions = [], []
    for item in items:
        root = ElementTree.Element("annotation")
        ElementTree.SubElement(root, "filename").text = item.image.name
        _add(root, "size", width=item.size_wh[0], height=item.size_wh[1], depth=3)
        for label, _ in export.objects(item):
            left, top, width, height = label.bbox
            edges = (left + 1, top + 1, left + width, top + height)
            truncated = (
                min(left, top) <= 0 or edges[2] >= item.size_wh[0] or edges[3] >= item.size_wh[1]
            )
            element = _add(
                root,
                "object",
                name=export.name_of(label),
                pose="Unspecified",
                truncated=int(truncated),
                difficult=0,
            )
            _add(
                element,
                "bndbox",
                **{name: f"{edge:.7g}" for name, edge in zip(_EDGES, edges, strict=True)},
            )
        ElementTree.indent(root)
        export.write(f"Annotations/{item.image.stem}.xml", ElementTree.tostring(root))
        stems.append(f"{item.image.stem}\n")
        surface, lighting = (item.sample.columns[name] for name in ("surface_state", "lighting"))
        conditions.append(
            {
                "File": item.image.name,
                "Weather": _WEATHER_CODES.get(surface),
                "Light": _LIGHT_CODES.get(lighting),
            }
        )
    if set(export.names) & set(CATEGORIES[DEBRIS:]) or set(export.names) - {
        *CATEGORIES,
        *AIRCRAFT_KINDS,
    }:
        path = export.folder / CONDITIONS_FILE
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", newline="") as file:
            table = csv.DictWriter(file, ("File", "Weather", "Light"))
            if not file.tell():
                table.writeheader()
            table.writerows(conditions)
    export.write(f"ImageSets/Main/{_list_name(split, export)}.txt", "".join(stems))
