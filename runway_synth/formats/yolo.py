"""Ultralytics YOLO: boxes, polygons, or boxes with four corner keypoints."""

from collections.abc import Iterator
from functools import reduce
from pathlib import Path

import numpy as np
import yaml

from runway_synth.errors import RunwaySynthError
from runway_synth.formats.entries import (
    IMAGE_SUFFIXES,
    Entry,
    Shape,
    Source,
    points_of,
    split_named_in,
)
from runway_synth.formats.outgoing import Export, Item, Items
from runway_synth.jit import Array
from runway_synth.polygons import bridge
from runway_synth.recipe_files import parse_yaml
from runway_synth.schema import ObjectLabel, RunwayLabel
from runway_synth.tables import read_text

FLIP_INDEX = [1, 0, 3, 2]
_NAME_FILES = ("classes.txt", "obj.names")


def _class_names(source: Source) -> dict[int, str]:
    yamls = [source.path] if source.path.is_file() else sorted(source.path.glob("*.y*ml"))
    for path in yamls:
        settings = parse_yaml(read_text(source.contained(path)), str(path))
        if isinstance(settings, dict) and (names := settings.get("names")):
            return {
                int(n): str(name)
                for n, name in (names.items() if isinstance(names, dict) else enumerate(names))
            }
    folder = source.path.parent if source.path.is_file() else source.path
    for listing in filter(
        None, (source.find(folder, sub + name) for name in _NAME_FILES for sub in ("", "labels/"))
    ):
        return dict(enumerate(filter(None, map(str.strip, read_text(listing).splitlines()))))
    return {0: "runway"}


def _shape(task: str, category: str, numbers: Array) -> Shape:
    if np.abs(numbers).max() > 10:
        raise ValueError("coordinates must be fractions of the image, not pixels")
    if task == "segment":
        if len(numbers) < 6 or len(numbers) % 2:
            raise ValueError("a segment row has three or more points; is this yolo-detect?")
        return Shape(category, polygons=[points_of(numbers, 3)])
    if len(numbers) not in ((4,) if task == "detect" else (12, 16)):
        raise ValueError(
            f"a {task} row can't have {len(numbers)} numbers; is this another yolo format?"
        )
    centre, size = points_of(numbers[:4], 2)
    if size.min() <= 0:
        raise ValueError("a box needs a width and a height")
    shape = Shape(category, bbox=(*(centre - size / 2), *size))
    if task == "pose" and category == "runway":
        keypoints = numbers[4:].reshape(4, -1)
        flags = keypoints[:, 2] if keypoints.shape[1] == 3 else np.abs(keypoints).sum(1)
        if flags.any():
            shape.corners = np.where(flags[:, None] > 0, keypoints[:, :2], np.nan)
            shape.corners_visible = (flags == 2).tolist() if keypoints.shape[1] == 3 else None
    return shape


def _label_name(relative: Path) -> str:
    parts = list(relative.parent.parts)
    if places := [n for n, part in enumerate(parts) if part.lower() == "images"]:
        parts[places[-1]] = "labels"
    return "/".join([*parts, relative.stem + ".txt"])


def read(task: str, source: Source) -> Iterator[Entry]:
    names, used = _class_names(source), set()
    if source.path.is_file():
        source.path = source.path.parent
    for image in source.files(*IMAGE_SUFFIXES):
        relative, shapes, faults = image.relative_to(source.root), [], len(source.faults)
        labels = source.find(source.root, _label_name(relative)) or source.find(
            image.parent, image.stem + ".txt"
        )
        used.add(labels)
        for number, line in enumerate(read_text(labels).splitlines() if labels else (), 1):
            with source.reading(f"{labels}, line {number}"):
                if words := line.replace(",", ".").split():
                    kind = int(float(words[0]))
                    shapes.append(
                        _shape(
                            task,
                            source.category(names.get(kind, str(kind))),
                            np.array(words[1:], float),
                        )
                    )
        if len(source.faults) == faults:
            yield Entry(
                str(labels or image),
                image,
                shapes=shapes,
                outlined=task == "segment",
                label_wh=(1, 1),
                split=split_named_in(relative.parent),
            )
    if used == {None}:
        raise RunwaySynthError(
            f"no image in {source.path} has a label file; imagefolder takes unlabelled images"
        )
    for path in source.files(".txt"):
        if (
            path not in used
            and "labels" in path.relative_to(source.root).parts
            and path.name not in _NAME_FILES
        ):
            source.faults.append(f"{path}: there is no image of that name")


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
    settings: dict[str, object] = {
        {"validation": "val"}.get(name, name): f"images/{name}"
        for name in export.splits
        if name not in ("path", "names")
    }
    for needed in ("train", "val"):  # It insists on both.
        settings.setdefault(needed, settings.get("test", f"images/{export.splits[0]}"))
    settings["names"] = dict(enumerate(export.names))
    if task == "pose":
        settings |= {"kpt_shape": [4, 3], "flip_idx": FLIP_INDEX}
    export.write("data.yaml", yaml.safe_dump(settings, sort_keys=False))
