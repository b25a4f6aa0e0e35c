"""Ultralytics YOLO: boxes, polygons, or boxes with four corner keypoints."""

from collections.abc import Iterator
from functools import cache, reduce
from pathlib import Path

import numpy as np
import yaml

from runway_synth.core.splits import Role, with_role
from runway_synth.core.tables import MISREADINGS
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.declared_splits import read_settings
from runway_synth.formats.entries import Entry, Shape, points_of
from runway_synth.formats.folders import IMAGE_SUFFIXES, is_generic, split_named_by
from runway_synth.formats.outgoing import Export, Item, Items
from runway_synth.formats.source import Source
from runway_synth.geometry.polygons import bridge
from runway_synth.labels.objects import ObjectLabel, RunwayLabel

FLIP_INDEX = [1, 0, 3, 2]
_NAME_FILES = (
    "*.[Yy][Aa][Mm][Ll]",
    "*.yml",
    "*.names",
    "*.labels",
    "*[Cc]lasses.txt",
    "[Ll]abels.txt",
    "names.txt",
)
_RESERVED_KEYS = ("path", "names", "nc", "download", "channels", "minival", "kpt_shape", "flip_idx")
_LABEL_FOLDERS = ("labels", "labelTxt")  # Roboflow keeps turned boxes in the second.


def _names_in(source: Source, folder: Path) -> dict[int, str] | None:
    found = {}
    for path in sorted(path for pattern in _NAME_FILES for path in folder.glob(pattern)):
        if path.suffix.lower() in (".yaml", ".yml"):
            names = read_settings(source, path).get("names")
        else:
            names = [name for name in map(str.strip, source.text(path).splitlines()) if name]
        if names and isinstance(names, dict | list):
            numbered = names.items() if isinstance(names, dict) else enumerate(names)
            try:
                found[path.name] = {int(number): str(name) for number, name in numbered}
            except MISREADINGS:
                raise RunwaySynthError(f"{path}: names must be listed by whole numbers") from None
    if len({str(names) for names in found.values()}) > 1:
        raise RunwaySynthError(f"{' and '.join(found)} in {folder} name different classes")
    return next(iter(found.values()), None)


def _class_names(source: Source, folder: Path) -> dict[int, str] | None:
    """From the nearest folder that has a list. That may be above a source such as `X/train`."""
    for place in (folder, *folder.parents):
        if names := _names_in(source, place):
            return names
        if source.root.is_relative_to(place) and not is_generic(place.name):
            return None
    return None


def _names_by_default(source: Source) -> dict[int, str]:
    """A source that names no class holds runways, unless its names may be in an unread file."""
    suffixes = (".yaml", ".yml", ".json", ".names", ".labels", ".pbtxt")
    strays = [
        path
        for path in source.listing
        if path.suffix.lower() in suffixes or path.name.endswith("classes.txt")
    ]
    if strays and not source.category.known("0"):
        raise RunwaySynthError(
            f"no list of class names lies in or above the labels' folder, but {strays[0]} may hold "
            "them. Put them in a classes.txt, or map each number with --class 0=runway"
        )
    if not source.category.known("0"):
        source.notices.append("no file names the classes, so class 0 was taken for runway")
        return {0: "runway"}
    return {}


def _shape(category: str, numbers: Array, pose: bool) -> Shape:
    if np.abs(numbers).max(initial=0) > 10:
        raise ValueError("coordinates must be fractions of the image, not pixels")
    flagged = len(numbers) == 16 and np.isin(numbers[6::3], (0, 1, 2)).all()
    keypointed = flagged or (pose and len(numbers) == 12)
    if len(numbers) >= 6 and not (len(numbers) % 2 or keypointed or pose):
        return Shape(category, polygons=[points_of(numbers, 3)])
    if len(numbers) != 4 and not keypointed:
        raise ValueError(f"{len(numbers)} numbers are no box, polygon, or box with four keypoints")
    centre, size = points_of(numbers[:4], 2)
    if size.min() <= 0:
        raise ValueError("a box needs a width and a height")
    shape = Shape(category, bbox=(*(centre - size / 2), *size))
    if keypointed and category == "runway":
        keypoints = numbers[4:].reshape(4, -1)
        flags = keypoints[:, 2] if keypoints.shape[1] == 3 else np.abs(keypoints).sum(1)
        if flags.any():
            shape.corners = np.where(flags[:, None] > 0, keypoints[:, :2], np.nan)
            shape.corners_visible = (flags == 2).tolist() if keypoints.shape[1] == 3 else None
    return shape


def _read_line(source: Source, words: list[str], names: dict[int, str], pose: bool) -> Shape:
    if len(words) >= 9 and words[8][0].isalpha():  # DOTA: corners in pixels, a name, a difficulty.
        name = " ".join(words[8:-1] if words[-1].isdecimal() else words[8:])
        return Shape(source.category(name), polygons=[points_of(words[:8], 4)], in_pixels=True)
    number = int(float(words[0]))
    return _shape(source.category(names.get(number, str(number))), np.array(words[1:], float), pose)


def _label_folders(folder: Path) -> list[Path]:
    """Where the labels of a folder of images may be."""
    places = [n for n, part in enumerate(folder.parts) if part.lower() in ("images", "jpegimages")]
    swapped = [
        Path(*folder.parts[:place], name, *folder.parts[place + 1 :])
        for place in places[-1:]
        for name in _LABEL_FOLDERS
    ]
    return [*swapped, folder]


def read(task: str, source: Source) -> Iterator[Entry]:
    source.path = source.folder  # A data.yaml stands for its folder.
    files: dict[Path, Path | None] = {}
    for image in source.files(*IMAGE_SUFFIXES):
        folders = [source.root / f for f in _label_folders(source.relative(image.parent))]
        files[image] = next(
            filter(None, (source.find(f, image.stem + ".txt") for f in folders)), None
        )
    if files and not any(files.values()):
        raise RunwaySynthError(
            f"no image in {source.path} has a label file; imagefolder takes unlabelled images"
        )
    # Ultralytics takes an image without a file for an empty one, but a folder with none is
    # unlabelled.
    labelled = {image.parent for image, labels in files.items() if labels}
    by_default = cache(lambda: _names_by_default(source))
    names_of = cache(lambda folder: _class_names(source, folder) or by_default())
    settings = [read_settings(source, path) for path in source.files(".yaml", ".yml")]
    pose = task == "pose" or any("kpt_shape" in found for found in settings)
    entries = []
    for image, labels in files.items():
        source.named.add(image)
        shapes, failures, names = [], source.failures, names_of(labels.parent) if labels else {}
        for number, line in enumerate(source.text(labels).splitlines() if labels else (), 1):
            with source.reading(f"{labels}, line {number}"):
                if words := line.replace(",", ".").split():
                    shapes.append(_read_line(source, words, names, pose))
        if source.failures == failures:
            entry = Entry(str(labels or image), image, label_wh=(1, 1))
            entry.shapes = shapes if image.parent in labelled else None
            entries.append(entry)
    outlined = any(shape.polygons for entry in entries for shape in entry.shapes or ())
    for entry in entries:
        entry.outlined = outlined
    if empty := sum(not labels and image.parent in labelled for image, labels in files.items()):
        source.notices.append(
            f"{empty:,} images have no label file, which in YOLO means no objects"
        )
    for path in source.files(".txt"):
        among_labels = set(_LABEL_FOLDERS) & set(source.relative(path).parts)
        if among_labels and path not in source.fates and not split_named_by(path.stem):
            source.refuse(path, "there is no image of that name")
    return iter(entries)


def _numbers(task: str, label: ObjectLabel, runway: RunwayLabel | None, item: Item) -> Array:
    if task == "segment":
        if not label.polygons:
            raise RunwaySynthError(f"row {item.sample.id} has only boxes; export it as yolo-detect")
        return (reduce(bridge, label.polygons) / item.size_wh).ravel()
    corner, size = np.reshape(label.bbox, (2, 2)) / item.size_wh
    if task == "detect":
        return np.r_[corner + size / 2, size]
    if runway is None or runway.corners is None:
        return np.r_[corner + size / 2, size, np.zeros(12)]
    # One coordinate outside the image would make Ultralytics discard the whole of it.
    corners = runway.corners / item.size_wh
    flags = np.where(runway.corners_visible or [True] * 4, 2, 1)
    inside = ((corners >= 0) & (corners <= 1)).all(1, keepdims=True)
    return np.r_[corner + size / 2, size, np.where(inside, np.c_[corners, flags], 0).ravel()]


def _split_entries(export: Export) -> dict[str, object]:
    """Ultralytics insists on the keys `train` and `val`. A test split is never put under either."""
    train, validation, test, other = (
        with_role(export.splits, role)
        for role in (Role.TRAIN, Role.VALIDATION, Role.TEST, Role.OTHER)
    )
    train, other = (train, other) if train else (other, [])
    if not train:
        export.notices.add("no split is for training, so `train` in data.yaml is empty")
    elif not validation:
        export.notices.add("no split is for validation, so `val` in data.yaml repeats `train`")
    entries = {"train": train, "val": validation or train} | ({"test": test} if test else {})
    entries |= {name: [name] for name in other if name not in _RESERVED_KEYS}
    folders = {key: [f"images/{name}" for name in names] for key, names in entries.items()}
    return {key: paths[0] if len(paths) == 1 else paths for key, paths in folders.items()}


def write(task: str, export: Export, split: str, items: Items) -> None:
    for item in items:
        lines = [
            " ".join(
                [
                    str(export.number_of(label)),
                    *map("{:.7g}".format, _numbers(task, label, runway, item).round(7).tolist()),
                ]
            )
            for label, runway in export.objects(item)
        ]
        export.write(
            f"labels/{split}/{item.image.stem}.txt", "".join(f"{line}\n" for line in lines)
        )
    # Without `path`, Ultralytics looks beside this file, so the folder can be moved.
    settings = _split_entries(export)
    settings["names"] = dict(enumerate(export.names))
    if task == "pose":
        settings |= {"kpt_shape": [4, 3], "flip_idx": FLIP_INDEX}
    export.write("data.yaml", yaml.safe_dump(settings, sort_keys=False))
