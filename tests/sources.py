"""Small files in the shapes that other datasets have."""

import json
import os

import numpy as np
from PIL import Image

import runway_synth
from runway_synth.labels.columns import from_row
from runway_synth.store.manifest import Manifest
from runway_synth.store.shards import read_rows

# Near-left, near-right, far-right, far-left, in a 200x100 image.
CORNERS = [[80, 80], [120, 82], [104, 40], [98, 40]]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    return path


def photo(path, size_wh=(200, 100), **options):
    """A picture of its own for each path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(list(os.fsencode("/".join(path.parts[-3:]))))
    Image.fromarray(rng.integers(0, 256, (4, 4, 3), np.uint8)).resize(size_wh).save(path, **options)
    return path


def frame(path, clip, number=0, size_wh=(200, 100), **options):
    """A frame of a slow pan over textured ground, which is another for each clip."""
    rng = np.random.default_rng(clip)
    broad, fine = (
        np.array(
            Image.fromarray(rng.integers(0, 128, (side, side * 3, 3), np.uint8)).resize((600, 200))
        )
        for side in (2, 24)
    )
    picture = Image.fromarray((broad + fine)[50:150, number : number + 200]).resize(size_wh)
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, **options)
    return path


def voc(path, box=(11, 21, 30, 40), name="runway", extra=""):
    edges = "".join(
        f"<{e}>{v}</{e}>" for e, v in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    )
    thing = f"<object><name>{name}</name><bndbox>{edges}</bndbox>{extra}</object>"
    return write(path, f"<annotation>{thing}</annotation>")


def stems_by_split(folder):
    return {
        name: sorted(sample.id.rpartition("/")[2] for sample in samples)
        for name, samples in read_splits(folder).items()
    }


def read_splits(folder):
    splits = Manifest.of(folder).select()
    return {
        name: [from_row(row) for shard in split.shards for row in read_rows(folder / shard.path)]
        for name, split in splits.items()
    }


def imported(format, source, out, **options):
    """The samples of every split, once the result has passed `verify`."""
    runway_synth.import_dataset(format, source, out, **options)
    runway_synth.verify(out, workers=1)
    return [sample for samples in read_splits(out).values() for sample in samples]


def coco(folder, notes, names=("a.jpg",), **image):
    images = [
        {"id": n, "file_name": name, "width": 200, "height": 100} | image
        for n, name in enumerate(names)
    ]
    notes = [{"image_id": 0, "category_id": 1} | note for note in notes]
    return write(
        folder / "labels.json",
        {"images": images, "annotations": notes, "categories": [{"id": 1, "name": "Runway"}]},
    )


def lard_v2_rows(image):
    def row(shift, runway, cone, miles):
        # Left and right are swapped, as one loader finds them.
        corners = zip(("BR", "BL", "TL", "TR"), CORNERS, strict=True)
        places = {
            f"{axis}_{name}": value
            for name, (x, y) in corners
            for axis, value in (("x", x + shift), ("y", y))
        }
        return {
            "image": image,
            "airport": "KXXX",
            "runway": runway,
            "runway_in_cone": cone,
            "along_track_distance": miles,
        } | places

    return [
        row(50, "09R", "OUT_OF_ODD", 3),
        row(0, "09L", "IN_ODD", -1),
        row(900, "18", "OUT_OF_ODD", 4),
    ]
