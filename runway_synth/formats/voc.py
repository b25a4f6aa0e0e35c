"""Pascal VOC, and FOD-A in both its editions. Box edges are read as 0-based pixel edges."""

import csv
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from defusedxml.ElementTree import fromstring

from runway_synth.formats.entries import Entry, Shape, Source, points_of, split_named_in
from runway_synth.formats.outgoing import Export, Items
from runway_synth.schema import Row
from runway_synth.tables import read_table, read_text
from runway_synth.vocabulary import AIRCRAFT_KINDS, CATEGORIES, DEBRIS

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


def _shape(source: Source, element: ElementTree.Element) -> Shape:
    start, end = points_of([_number(element, f"bndbox/{edge}") for edge in _EDGES], 2)
    if (end <= start).any():
        raise ValueError("a box needs xmin < xmax and ymin < ymax")
    return Shape(
        source.category((element.findtext("name") or "").strip()), bbox=(*start, *(end - start))
    )


def _key(clip: str | None, stem: str) -> tuple[str, ...]:
    """Only the original edition has clips. Spreadsheets drop leading zeros."""
    return (clip or "").lower(), stem.lower().lstrip("0")


def _fod_conditions(source: Source) -> dict[tuple[str, ...], Row]:
    conditions = {}
    for path in source.files(".csv"):
        for record in (
            read_table(path, {"file", "weather", "light"})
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


def _listed_splits(folder: Path, source: Source) -> dict[str, str]:
    splits: dict[str, str] = {}
    for name in ("trainval", "train", "val", "validation", "test"):
        if listing := source.find(folder, f"ImageSets/Main/{name}.txt"):
            splits |= dict.fromkeys(
                map(str.strip, read_text(listing).splitlines()), split_named_in(name) or name
            )
    return splits


def read(source: Source) -> Iterator[Entry]:
    conditions = _fod_conditions(source)
    splits: dict[Path, dict[str, str]] = {}
    for path in source.files(".xml"):
        with source.reading(path):
            root, base = fromstring(read_text(path, MAX_XML_BYTES).strip()), path.parent.parent
            for element in root.iter():
                element.tag = element.tag.lower()
            folders = (base / "JPEGImages", base / "frame", path.parent, base / "images")
            try:
                image = source.find_image(path.stem, *folders)
            except ValueError:
                image = source.find_image(root.findtext("filename") or path.stem, *folders)
            clip = base.name if image.parent.name.lower() == "frame" else None
            if base not in splits:
                splits[base] = _listed_splits(base, source)
            stated = root.find("size/width") is not None and _number(root, "size/width")
            yield Entry(
                str(path),
                image,
                shapes=[_shape(source, element) for element in root.findall("object")],
                stated_wh=(int(stated), int(_number(root, "size/height"))) if stated else None,
                group=clip,
                split=splits[base].get(path.stem)
                or split_named_in(path.parent.relative_to(source.root)),
                columns=dict(conditions.get(_key(clip, path.stem), {})),
            )


def _add(parent: ElementTree.Element, tag: str, **children: object) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag)
    for name, value in children.items():
        ElementTree.SubElement(element, name).text = str(value)
    return element


def write(export: Export, split: str, items: Items) -> None:
    stems, conditions = [], []
    for item in items:
        root = ElementTree.Element("annotation")
        ElementTree.SubElement(root, "filename").text = item.image.name
        _add(root, "size", width=item.size_wh[0], height=item.size_wh[1], depth=3)
        for label, _ in export.objects(item):
            left, top, width, height = label.bbox
            edges = (left, top, left + width, top + height)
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
    export.write(f"ImageSets/Main/{'val' if split == 'validation' else split}.txt", "".join(stems))
