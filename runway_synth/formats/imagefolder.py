"""Folders of images, with masks that are named after them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from runway_synth.formats.entries import Entry
from runway_synth.formats.folders import (
    IMAGE_SUFFIXES,
    is_generic,
    is_mask_folder,
    picture_of_mask,
    split_named_by,
)
from runway_synth.formats.masks import read_legend
from runway_synth.formats.outgoing import Export, Items
from runway_synth.formats.source import Source

_PLANES = {
    "mask": ("masks", ".png"),
    "marking_mask": ("marking_masks", ".png"),
    "depth": ("depth", ".tiff"),
}
_UNREAD = {"depth": "a depth map", "segmentationobject": "an instance mask"}


def _pairing_key(relative: Path, stem: str) -> tuple[str, ...]:
    folders = (
        split_named_by(part)
        or ("" if is_generic(part) or is_mask_folder(part) or part == "marking_masks" else part)
        for part in relative.parts[:-1]
    )
    return *filter(None, folders), stem.lower()


def read(source: Source) -> Iterator[Entry]:
    images: list[tuple[Path, tuple[str, ...]]] = []
    masks: dict[tuple[str, ...], Path] = {}
    marking_masks: dict[tuple[str, ...], Path] = {}
    for path in source.files(*IMAGE_SUFFIXES):
        relative = source.relative(path)
        folders = [part.lower() for part in relative.parts[:-1]]
        if unread := _UNREAD.keys() & folders:
            source.fates[path] = _UNREAD[unread.pop()]
        elif "marking_masks" in folders:
            marking_masks[_pairing_key(relative, relative.stem)] = path
        elif (stem := picture_of_mask(relative)) is None:
            images.append((path, _pairing_key(relative, relative.stem)))
        elif (other := masks.setdefault(_pairing_key(relative, stem), path)) != path:
            source.refuse(path, f"{other} is a mask of the same image")
    keys, legend_of = {key for _, key in images}, cache(lambda folder: read_legend(source, folder))
    for path, key in images:
        source.named.add(path)
        mask = masks.get(key)
        with source.reading(mask or path):
            legend = legend_of(mask.parent) if mask else None
            yield Entry(
                str(mask or path),
                path,
                mask=mask,
                legend=legend,
                marking_mask=marking_masks.get(key),
            )
    for key, path in (*masks.items(), *marking_masks.items()):
        if key not in keys:
            source.refuse(
                path, "it is named or placed as a mask, but there is no image of that name"
            )


def write(export: Export, split: str, items: Items) -> None:
    for item in items:
        for column, (folder, suffix) in _PLANES.items():
            if item.row[column]:
                export.write(
                    f"{folder}/{split}/{item.image.stem}{suffix}", item.row[column]["bytes"]
                )
