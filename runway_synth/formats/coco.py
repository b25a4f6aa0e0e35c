"""COCO: boxes, polygons or run-length masks, and corners as keypoints."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from pycocotools import mask as coco_mask

from runway_synth.core.random_streams import digest
from runway_synth.core.splits import ROLES
from runway_synth.core.tables import json_id
from runway_synth.core.types import Row
from runway_synth.core.vocabulary import CORNERS
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.declared_splits import split_of_label_file
from runway_synth.formats.entries import GROUP_KEYS, Entry, Shape, points_of, turned_box
from runway_synth.formats.outgoing import Export, Item, Items
from runway_synth.formats.source import Source
from runway_synth.geometry.polygons import rasterise
from runway_synth.labels.objects import ObjectLabel, RunwayLabel
from runway_synth.store.manifest import Split


def first_image_id(split: Split, classes: Sequence[str]) -> int:
    """Ids count up from a number that stands for these rows and classes, and fits 32 bits.

    So a results file can be told from one that was numbered for another export.
    """
    return 10**8 + int(digest([shard.sha256 for shard in split.shards], classes), 16) % (2 * 10**9)


def _shape(note: Row, category: str) -> Shape:
    shape = Shape(category, designator=note.get("designator"))
    segmentation = note.get("segmentation")
    if note.get("bbox"):
        bbox = tuple(points_of(note["bbox"], 2).reshape(4).tolist())
        if min(bbox[2:]) <= 0 and not segmentation:
            raise ValueError("a box needs a width and a height")
        shape.bbox = turned_box(bbox, float((note.get("attributes") or {}).get("rotation") or 0))
    if isinstance(segmentation, dict):
        shape.rle = {"size": segmentation["size"], "counts": segmentation["counts"]}
    elif segmentation and any(segmentation):
        shape.polygons = [points_of(polygon, 3) for polygon in segmentation]
    if category == "runway" and len(note.get("keypoints") or ()) == 12:
        keypoints = np.array(note["keypoints"], float).reshape(4, 3)
        if keypoints[:, 2].any():
            shape.corners = np.where(keypoints[:, 2:] > 0, keypoints[:, :2], np.nan)
            shape.corners_visible = (keypoints[:, 2] == 2).tolist()
    return shape


def _read_file(source: Source, path: Path, coco: Row) -> Iterator[Entry]:
    names = {json_id(category["id"]): category["name"] for category in coco.get("categories") or ()}
    # instances_val2014.json goes with the folder val2014.
    folder, split = (
        re.sub(r"^(instances|person_keypoints)_", "", path.stem),
        split_of_label_file(source, path),
    )
    notes = coco.get("annotations")
    outlined = any(note.get("segmentation") for note in notes or ())
    entries: dict[str, Entry | None] = {}
    written: dict[Path, str] = {}
    for number, image in enumerate(coco["images"]):
        with source.reading(place := f"{path}, images[{number}]"):
            if (key := json_id(image["id"])) in entries:
                raise ValueError(f"image id {key} is used twice")
            entries[key], name = None, image["file_name"]
            found = source.find_image(name, path, folder)
            if written.setdefault(found, name) != name:
                raise ValueError(f"'{written[found]}' and '{name}' would both be {found}")
            groups = (json_id(image[key]) for key in GROUP_KEYS if image.get(key) is not None)
            entries[key] = Entry(
                place,
                found,
                shapes=None if notes is None else [],
                outlined=outlined,
                stated_wh=(int(image["width"]), int(image["height"]))
                if image.get("width")
                else None,
                group=next(groups, None),
                split=ROLES.get(str(image.get("split")).lower()) or split,
                columns={
                    name: str(image[name]) for name in ("weather", "lighting") if image.get(name)
                },
            )
    for number, note in enumerate(notes or ()):
        with source.reading(f"{path}, annotations[{number}]"):
            if (key := json_id(note["image_id"])) not in entries:
                raise ValueError(f"there is no image {key}")
            # Taken out meanwhile, so that an image with a broken label isn't kept without it.
            entry, entries[key] = entries[key], None
            kind = json_id(note.get("category_id", ""))
            shape = _shape(note, source.category(names.get(kind, kind) if names else "runway"))
            if entry and entry.shapes is not None:
                entry.shapes.append(shape)
                entries[key] = entry
    yield from filter(None, entries.values())


def read(source: Source) -> Iterator[Entry]:
    for path in source.files(".json"):
        with source.reading(path):
            coco = source.json(path)
            if isinstance(coco, dict) and "images" in coco:
                yield from _read_file(source, path, coco)
            elif source.path.is_file():
                raise RunwaySynthError("it has no `images`, so it is not a COCO file")
            else:
                source.fates[path] = "not a COCO file"


def _annotation(export: Export, item: Item, label: ObjectLabel, runway: RunwayLabel | None) -> Row:
    note: Row = {
        "category_id": export.number_of(label) + 1,
        "bbox": label.bbox,
        "area": label.area,
        "iscrowd": 0,
    }
    if label.polygons and export.rle:
        rle = coco_mask.encode(
            np.asfortranarray(rasterise(label.polygons, item.size_wh).view(np.uint8))
        )
        note["segmentation"] = {"size": rle["size"], "counts": rle["counts"].decode()}
    elif label.polygons:
        note["segmentation"] = [points.ravel().tolist() for points in label.polygons]
    keypoints = np.zeros((4, 3))
    if runway and runway.corners is not None:
        inside = ((runway.corners >= 0) & (runway.corners <= item.size_wh)).all(1)
        flags = np.where(runway.corners_visible or inside, 2, 1)
        keypoints = np.where(np.isfinite(runway.corners[:, :1]), np.c_[runway.corners, flags], 0)
    note["keypoints"] = [value for x, y, flag in keypoints.tolist() for value in (x, y, int(flag))]
    note["num_keypoints"] = int(np.count_nonzero(keypoints[:, 2]))
    return note | ({"designator": runway.designator} if runway and runway.designator else {})


def write(export: Export, split: str, items: Items) -> None:
    """Images and annotations go to the disk as they come, so memory stays flat."""
    skeleton = {"keypoints": CORNERS, "skeleton": [[1, 2], [2, 3], [3, 4], [4, 1]]}
    categories = [
        {"id": number, "name": name, "supercategory": name} | skeleton
        for number, name in enumerate(export.names, 1)
    ]
    path = export.folder / "annotations" / f"instances_{split}.json"
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file, tempfile.TemporaryFile("w+", dir=export.folder) as notes:
        file.write(
            f'{{"info": {{}}, "licenses": [], "categories": {json.dumps(categories)},\n"images": ['
        )
        count = 0
        first = first_image_id(export.splits[split], export.names)
        for number, item in enumerate(items, first):
            image = {
                "id": number,
                "file_name": item.image.name,
                "width": item.size_wh[0],
                "height": item.size_wh[1],
            }
            file.write(",\n" * (number > first) + json.dumps(image | {"group": item.sample.group}))
            for label, runway in export.objects(item):
                count += 1
                notes.write(
                    ",\n" * (count > 1)
                    + json.dumps(
                        {"id": count, "image_id": number} | _annotation(export, item, label, runway)
                    )
                )
        file.write('],\n"annotations": [')
        notes.seek(0)
        shutil.copyfileobj(notes, file)
        file.write("]}\n")
