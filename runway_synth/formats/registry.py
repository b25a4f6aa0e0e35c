"""The formats by name."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple, TypeVar

from runway_synth.errors import RunwaySynthError
from runway_synth.formats import (
    alina,
    coco,
    euroc,
    fs2020,
    gard,
    imagefolder,
    labelme,
    lard,
    video,
    voc,
    yolo,
)
from runway_synth.formats.entries import Entry
from runway_synth.formats.outgoing import Export, Items
from runway_synth.formats.source import Source
from runway_synth.labels.sample import Sample

Found = TypeVar("Found")
_YOLO_TASKS = ("detect", "segment", "pose")


class Reader(NamedTuple):
    read: Callable[[Source], Iterator[Entry]]
    credit: str | None = None
    appends: bool = False  # Whether it adds to the splits of a config, and doesn't make them anew.


class Writer(NamedTuple):
    write: Callable[[Export, str, Items], None]
    images: str = "images/{split}"
    runways_only: bool = False
    needs_labels: bool = True
    # For a layout that names its images itself: where each goes, and its bytes.
    place_image: Callable[[Export, str, Sample, bytes], tuple[str, bytes]] | None = None


READERS = {
    "lard": Reader(
        lard.read, "LARD, by the DEEL project: see its licence, and the terms of its imagery"
    ),
    "gard": Reader(
        gard.read, "GARD, by Gustavo de Paula, drawn from LARD's real test photos: see its licence"
    ),
    "fs2020": Reader(fs2020.read, "The FS2020 runway dataset (Kaggle, relufrank): see its licence"),
    "labelme": Reader(labelme.read),
    "coco": Reader(coco.read),
    "voc": Reader(voc.read),
    "alina": Reader(
        alina.read, "AssistTaxi frames with ALINA's automatic labels: see their owners' terms"
    ),
    **{f"yolo-{task}": Reader(partial(yolo.read, task)) for task in _YOLO_TASKS},
    "imagefolder": Reader(imagefolder.read),
    "video": Reader(video.read, appends=True),
}
WRITERS = {
    **{
        f"yolo-{task}": Writer(partial(yolo.write, task), runways_only=task == "pose")
        for task in _YOLO_TASKS
    },
    "coco": Writer(coco.write),
    "voc": Writer(voc.write, images="JPEGImages"),
    "labelme": Writer(labelme.write),
    "lard": Writer(lard.write, runways_only=True),
    "euroc": Writer(
        euroc.write, runways_only=True, needs_labels=False, place_image=euroc.place_image
    ),
    "imagefolder": Writer(imagefolder.write, needs_labels=False),
}


def look_up(table: Mapping[str, Found], name: str) -> Found:
    if name.lower() not in table:
        raise RunwaySynthError(f"format '{name}' is not one of {', '.join(table)}")
    return table[name.lower()]
