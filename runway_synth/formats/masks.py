"""Mask files, and the legends that say what their values or colours mean."""

import re
from pathlib import Path

import cv2
import numpy as np

from runway_synth.core.tables import read_bytes
from runway_synth.core.types import Array, Size
from runway_synth.core.vocabulary import CATEGORIES, DEBRIS, Marking, Surface
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.entries import IGNORED, TAXIWAY, Entry, Shape
from runway_synth.formats.pictures import open_image
from runway_synth.formats.source import Source
from runway_synth.geometry.polygons import outline

Legend = dict[tuple[int, ...], str]
_VOC_BORDER = {(255,): IGNORED, (224, 224, 192): IGNORED}


def read_legend(source: Source, folder: Path) -> Legend | None:
    """From Roboflow's _classes.csv or CVAT's labelmap.txt, in this folder or the nearest above."""
    for place in (
        place for place in (folder, *folder.parents) if place.is_relative_to(source.root)
    ):
        named: dict[tuple[int, ...], str] = {}
        if path := source.find(place, "_classes.csv"):
            for record in source.table(path, {"pixel_value", "class"}):
                value, name = record.number("pixel_value"), record.cells["class"].strip()
                if value is None or not name:
                    raise RunwaySynthError(f"{path}: every row needs a pixel value and a class")
                named[int(value),] = name
        elif path := source.find(place, "labelmap.txt"):
            text = "\n".join(source.text(path).splitlines())
            lines = re.findall(r"^([^#:\n]+):(\d+),\s*(\d+),\s*(\d+)", text, re.MULTILINE)
            for number, (name, *colour) in enumerate(lines):
                named[number,] = named[tuple(map(int, colour))] = name.strip()
        if named:
            return _VOC_BORDER | dict(zip(named, source.categories([*named.values()]), strict=True))
    return None


def _pixels(path: Path, size_wh: Size, resizable: bool = False) -> Array:
    image = open_image(read_bytes(path), path)
    if image.size != size_wh and not resizable:
        raise RunwaySynthError(f"{path} and its image differ in size")
    plain = image.mode in ("L", "P", "I;16") and not resizable
    pixels = np.array(image if plain else image.convert("RGB"))
    return cv2.resize(pixels, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)


def _pieces(category: str, mask: Array) -> list[Shape]:
    return [Shape(category, polygons=[points]) for points in outline(mask)]


def _from_ids(path: Path, size_wh: Size) -> tuple[Array, list[Shape]]:
    pixels = _pixels(path, size_wh)
    ids = pixels.max(2) if pixels.ndim == 3 else pixels
    if ids.max() > max(Surface):
        grey = pixels.ndim == 2 or np.ptp(pixels, axis=2).max() < 40
        between = np.count_nonzero((ids > 40) & (ids < ids.max() - 40)) > 0.02 * ids.size
        colours = len(np.unique(pixels[ids > 40], axis=0)) if not grey else 1
        if between or ids.max() < 128 or colours > 1:
            raise RunwaySynthError(
                f"{path} is neither black and white nor made of the ids 0 to 4, and no "
                "labelmap.txt or _classes.csv says what it holds"
            )
        ids = ids > ids.max() // 2
    ids = ids.astype(np.uint8)
    runways, debris = (ids == surface.value for surface in (Surface.RUNWAY, Surface.DEBRIS))
    return ids, _pieces("runway", runways) + _pieces("debris", debris)


def _from_legend(path: Path, size_wh: Size, legend: Legend) -> tuple[Array, list[Shape]]:
    pixels = np.atleast_3d(_pixels(path, size_wh))
    if not np.ptp(pixels, axis=2).any() and not any(
        len(key) == 3 for key in legend.keys() - _VOC_BORDER
    ):
        pixels = pixels[..., :1]  # Ids that were saved as RGB.
    classes: dict[str, Array] = {}
    unexplained = np.ones(pixels.shape[:2], bool)
    for value, name in {(0,): IGNORED, (0, 0, 0): IGNORED, **legend}.items():
        if len(value) == pixels.shape[2] and (where := (pixels == value).all(2)).any():
            classes[name], unexplained = classes.get(name, False) | where, unexplained & ~where
    if unexplained.any():
        raise RunwaySynthError(
            f"{path} holds {pixels[unexplained][0].tolist()}, which its legend lacks"
        )
    # A runway's paint is part of it.
    for paint in classes.keys() & {"threshold", "aiming"}:
        classes["runway"] = classes.get("runway", False) | classes[paint]
    surfaces = {TAXIWAY: Surface.TAXIWAY, "runway": Surface.RUNWAY}
    surfaces |= dict.fromkeys(CATEGORIES[DEBRIS:], Surface.DEBRIS)
    ids = np.zeros(pixels.shape[:2], np.uint8)
    for name in classes.keys() & surfaces.keys():
        ids[classes[name]] = surfaces[name]
    things = sorted(classes.keys() - {TAXIWAY, IGNORED}, key=lambda name: (name != "runway", name))
    return ids, [shape for name in things for shape in _pieces(name, classes[name])]


def _from_fs2020_colours(path: Path, size_wh: Size) -> tuple[Array, list[Shape]]:
    red, green, blue = (_pixels(path, size_wh, resizable=True) > 100).transpose(2, 0, 1)
    paved, paint = red | green | blue, green & ~blue
    shapes = _pieces("runway", paved) + _pieces("threshold", paint & ~red)
    return paved.astype(np.uint8), shapes + _pieces("aiming", paint & red)


def read_mask(entry: Entry, size_wh: Size) -> tuple[Array | None, list[Shape]]:
    """An entry's mask in our ids, and each connected piece of it as an object."""
    if entry.mask is None:
        return None, []
    if entry.legend:
        return _from_legend(entry.mask, size_wh, entry.legend)
    return (_from_ids if entry.mask_style == "ids" else _from_fs2020_colours)(entry.mask, size_wh)


def read_marking_mask(path: Path, size_wh: Size) -> Array:
    ids = _pixels(path, size_wh)
    if ids.ndim != 2 or ids.max() > max(Marking):
        raise RunwaySynthError(f"{path} is not made of the ids 0 to {max(Marking).value}")
    return ids.astype(np.uint8)
