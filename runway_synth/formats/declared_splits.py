"""Finds the split that a source gives each image.

Lists and data.yaml come first, then the place and name of the label file, then the image's folders,
and last the name of the source itself.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath

from runway_synth.core.splits import ROLES, Role, most_held_out, role_of, words_of
from runway_synth.core.tables import read_text
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.entries import Entry
from runway_synth.formats.folders import is_generic, split_ending, split_named_by
from runway_synth.formats.source import READ, NotFoundError, Source
from runway_synth.recipe.loading import parse_yaml


@cache
def _split_of_folder(folder: Path, changed_ns: int) -> Role | None:
    if not ROLES.keys() & words_of(folder.name):
        return None
    return split_named_by(folder.name, [other.name for other in folder.parent.iterdir()])


def split_of_path(source: Source, path: Path) -> Role | None:
    """That of the outermost folder, inside the source, that is named as a split."""
    folders = [folder for folder in path.parents if folder.is_relative_to(source.root)][-2::-1]
    roles = (
        _split_of_folder(folder, folder.parent.stat().st_mtime_ns)
        for folder in folders
        if folder.exists()
    )
    return next(filter(None, roles), None)


def split_of_label_file(source: Source, path: Path) -> Role | None:
    """For a file that labels many images, such as COCO's."""
    siblings = [other.stem for other in path.parent.glob(f"*{path.suffix}")]
    return (
        split_of_path(source, path)
        or split_ending(path.stem)
        or split_named_by(path.stem, siblings)
    )


def _split_of_source(source: Source) -> Role | None:
    """Of `X/test`, or `X/test/images`."""
    for folder in (source.root, source.root.parent):
        role = _split_of_folder(folder, folder.parent.stat().st_mtime_ns)
        if role or not is_generic(folder.name):
            return role
    return None


def read_settings(source: Source, path: Path) -> Row:
    """A data.yaml. Any other YAML file holds no settings."""
    try:
        settings = parse_yaml(read_text(path), str(path))
    except RunwaySynthError:
        if path.stem.lower() in ("data", "dataset"):  # Its splits and classes would be lost.
            raise
        return {}
    settings = (
        {str(k).lower(): v for k, v in settings.items()} if isinstance(settings, dict) else {}
    )
    if not {"names", "train", "val"} & set(settings):
        return {}
    source.fates[path] = READ
    return settings


def _inside(folder: Path, name: str) -> Path | None:
    """The longest tail of a path that exists in a folder. `images` alone is too little."""
    path = PureWindowsPath(name)
    parts = [part for part in path.parts[bool(path.anchor) :] if part != ".."]
    for start in range(len(parts)):
        tail = parts[start:]
        telling = not start or any(split_named_by(p) or not is_generic(p) for p in tail)
        if telling and os.path.exists(folder.joinpath(*tail)):  # noqa: PTH110 (a name may be too long)
            return folder.joinpath(*tail)
    return None


def _declarations(source: Source) -> Iterator[tuple[Path, Role]]:
    """Folders, and files that list images, each with its split."""
    nearby = source.listing if source.path.is_dir() else sorted(source.root.glob("*.*"))
    declared = set()
    for path in (path for path in nearby if path.suffix.lower() in (".yaml", ".yml")):
        settings = read_settings(source, path)
        base = _inside(path.parent, str(settings.get("path") or "")) or path.parent
        places = {
            ROLES[key]: {
                _inside(base, str(name)) or _inside(path.parent, str(name))
                for name in (value if isinstance(value, list) else [value])
            }
            for key, value in settings.items()
            if key in ROLES and value
        }
        # Ultralytics insists on a `val`, so people repeat their training set there.
        places[Role.VALIDATION] = places.get(Role.VALIDATION, set()) - places.get(Role.TRAIN, set())
        for role, found in places.items():
            declared |= found
            yield from ((source.contained(place), role) for place in found if place)
    for path in nearby:
        unread = (
            path.suffix.lower() in (".txt", ".lst")
            and path not in declared
            and path not in source.fates
        )
        if unread and (named := split_named_by(path.stem)):
            yield source.contained(path), named


def _listed_images(source: Source, path: Path) -> Iterator[Path]:
    missing = 0
    for number, line in enumerate(source.text(path).splitlines(), 1):
        with source.reading(f"{path}, line {number}"):
            # A second column may hold a mask's name or a flag.
            for name in dict.fromkeys((line.strip(), *line.split()[:1])) if line.strip() else ():
                with suppress(NotFoundError):
                    yield source.find_image(name.strip('"'), path)
                    break
            else:
                missing += bool(line.strip())
    if missing:
        source.notices.append(f"{path} lists {missing:,} images that the source doesn't hold")


def declare_splits(source: Source, entries: list[Entry]) -> None:
    """Complete the splits that the reader found, and correct them where the source lists others."""
    if not source.path.exists():  # A Hub dataset.
        return
    listed: dict[Path, set[Role]] = defaultdict(set)
    named = set(source.named)
    for place, role in list(_declarations(source)):
        if place.is_dir():
            source.split_folders.add(place)
        for path in [place] if place.is_dir() else _listed_images(source, place):
            listed[path].add(role)
    source.named = named
    own, folders = _split_of_source(source), {entry.image.parent for entry in entries}
    by_folder = {folder: split_of_path(source, folder / "_") or own for folder in folders}
    declared = {
        folder: next((listed[above] for above in (folder, *folder.parents) if above in listed), ())
        for folder in folders
    }
    for entry in entries:
        roles = listed.get(entry.image) or declared[entry.image.parent]
        split = most_held_out(roles) if roles else entry.split or by_folder[entry.image.parent]
        entry.split = split


def one_entry_per_image(entries: list[Entry]) -> list[Entry]:
    """Two listings of one image are one row, with the objects of both, in the safer split."""
    merged: dict[Path, Entry] = {}
    for entry in entries:
        first = merged.setdefault(entry.image, entry)
        if first is entry:
            continue
        if entry.shapes is not None:
            known = {repr(shape) for shape in first.shapes or ()}
            first.shapes = [
                *(first.shapes or ()),
                *(s for s in entry.shapes if repr(s) not in known),
            ]
        if splits := [split for split in (first.split, entry.split) if split]:
            first.split = max(splits, key=lambda split: list(Role).index(role_of(split)))
        first.group, first.outlined = first.group or entry.group, first.outlined or entry.outlined
    return list(merged.values())
