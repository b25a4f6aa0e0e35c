"""Folders of images, with masks of the same names in `masks` and `marking_masks`."""

from collections.abc import Iterator
from pathlib import Path

from runway_synth.formats.entries import IMAGE_SUFFIXES, Entry, Source, split_named_in
from runway_synth.formats.outgoing import Export, Items

_PLANES = {
    "mask": ("masks", ".png"),
    "marking_mask": ("marking_masks", ".png"),
    "depth": ("depth", ".tiff"),
}
_PLANE_FOLDERS = {folder for folder, _ in _PLANES.values()}


def _pairing_key(relative: Path) -> tuple[str, ...]:
    return *(
        part for part in relative.parent.parts if part.lower() not in {"images", *_PLANE_FOLDERS}
    ), relative.stem


def read(source: Source) -> Iterator[Entry]:
    images, planes = [], {}
    for path in source.files(*IMAGE_SUFFIXES):
        relative = path.relative_to(source.root)
        if kinds := _PLANE_FOLDERS & {part.lower() for part in relative.parent.parts}:
            planes[kinds.pop(), _pairing_key(relative)] = path
        else:
            images.append((path, relative))
    for path, relative in images:
        mask, marking_mask, _ = (
            planes.pop((folder, _pairing_key(relative)), None) for folder, _ in _PLANES.values()
        )
        yield Entry(
            str(mask or path),
            path,
            mask=mask,
            marking_mask=marking_mask,
            split=split_named_in(relative.parent),
        )
    source.faults += [f"{path}: there is no image of that name" for path in planes.values()]


def write(export: Export, split: str, items: Items) -> None:
    for item in items:
        for column, (folder, suffix) in _PLANES.items():
            if item.row[column]:
                export.write(
                    f"{folder}/{split}/{item.image.stem}{suffix}", item.row[column]["bytes"]
                )
