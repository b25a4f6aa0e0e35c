"""A dataset being read: where its files are, what became of each, and what was wrong."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePosixPath
from typing import Any

from runway_synth.core.tables import (
    MAX_LABEL_BYTES,
    MISREADINGS,
    Record,
    path_text,
    read_json,
    read_table,
    read_text,
)
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.classes import ClassNames, UnknownClassError
from runway_synth.formats.folders import IMAGE_SUFFIXES, is_generic, picture_of_mask, split_named_by
from runway_synth.formats.spool import Spool

READ = "read"
LABEL_ERRORS = (*MISREADINGS, OSError)


class NotFoundError(RunwaySynthError):
    pass


def _parts(name: str | Path) -> tuple[str, ...]:
    """As Windows would compare them: by either slash, and in any case."""
    return PurePosixPath(path_text(str(name).strip().replace("\\", "/")).casefold()).parts


def _tells(folder: str) -> bool:
    """Whether a folder is a clip's or a split's."""
    return not is_generic(folder) or split_named_by(folder) is not None


def fault_text(place: str | Path, error: Exception) -> str:
    text = f"{error} is missing" if isinstance(error, KeyError) else str(error)
    return text if text.startswith(str(place)) else f"{place}: {text}"


@dataclass
class Source:
    path: Path
    root: Path  # No file outside it is imported.
    spool: Spool
    category: ClassNames = field(default_factory=ClassNames)
    options: Row = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    fates: dict[Path, str] = field(default_factory=dict)  # `READ`, or why a file is left out.
    named: set[Path] = field(default_factory=set)  # The files that were meant to be imported.
    split_folders: set[Path] = field(default_factory=set)  # As the source declares them.
    unknown_classes: dict[str, str] = field(default_factory=dict)  # The first fault of each.
    failures: int = 0

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def _walk(self, top: Path) -> list[Path]:
        found, seen = [], {top}
        for folder, folders, names in os.walk(top, followlinks=True):
            for name in list(folders):
                path = Path(folder, name)
                if name.startswith((".", "__MACOSX")):
                    folders.remove(name)
                elif path.is_symlink():
                    target = path.resolve()
                    if not target.is_relative_to(self.root):
                        self.fates[path] = "a link to a folder outside (--root widens the source)"
                        folders.remove(name)
                    elif any(map(target.is_relative_to, seen)):
                        folders.remove(name)
                    else:
                        seen.add(target)
            found += [Path(folder, name) for name in names if not name.startswith(".")]
        return sorted(found, key=lambda path: path.parts)

    @cached_property
    def listing(self) -> list[Path]:
        """Every file of the source but hidden ones."""
        return [self.path] if self.path.is_file() else self._walk(self.path)

    def files(self, *suffixes: str) -> list[Path]:
        """The source itself if it is a file; else its files of these kinds."""
        if self.path.is_file():
            return self.listing
        paths = [path for path in self.listing if path.suffix.lower() in suffixes]
        return [self.contained(path) if path.is_symlink() else path for path in paths]

    def relative(self, path: Path) -> Path:
        return Path(*path.parts[len(self.root.parts) :])

    def contained(self, path: Path) -> Path:
        if not path.resolve().is_relative_to(self.root):
            raise RunwaySynthError(
                f"{path} leads outside {self.root}; if that is meant, pass --root with a folder "
                "that holds both"
            )
        return path

    def text(self, path: Path, limit_bytes: int = MAX_LABEL_BYTES) -> str:
        self.fates[path] = READ
        return read_text(path, limit_bytes)

    def json(self, path: Path) -> Any:
        self.fates[path] = READ
        return read_json(path)

    def table(self, path: Path, required: set[str]) -> list[Record]:
        records = list(read_table(path, required))
        self.fates[path] = READ
        return records

    @cached_property
    def _index(self) -> dict[tuple[str, ...], Path]:
        files = self.listing if self.path == self.root else self._walk(self.root)
        return {_parts(self.relative(path)): path for path in files}

    @cached_property
    def _images(self) -> dict[str, list[tuple[str, ...]]]:
        """By name, and unless they are masks by stem too."""
        images = defaultdict(list)
        for parts in self._index:
            if parts[-1].endswith(IMAGE_SUFFIXES):
                images[parts[-1]].append(parts)
                if picture_of_mask(Path(*parts)) is None:
                    images[parts[-1].rpartition(".")[0]].append(parts)
        return images

    @cached_property
    def _image_folders(self) -> set[str]:
        return {name for places in self._images.values() for parts in places for name in parts[:-1]}

    def find(self, folder: Path, name: str) -> Path | None:
        """The file of just this name, in any case."""
        found = self._index.get(_parts(self.relative(folder)) + _parts(name))
        return found and (self.contained(found) if found.is_symlink() else found)

    def _by_tail(self, name: str, label_file: Path, hints: tuple[str, ...]) -> Path:
        written, beside = _parts(name), _parts(self.relative(label_file.parent))
        context = (*beside, *(hint.casefold() for hint in hints), *written[:-1])
        # A label that speaks of one of the source's clips or splits never means another's image.
        required = [word for word in context if word in self._image_folders and _tells(word)][-1:]

        def fit(parts: tuple[str, ...]) -> tuple[int, ...]:
            tail = list(takewhile(bool, map(eq, parts[-2::-1], written[-2::-1])))
            strangers = sum(word not in context and _tells(word) for word in parts[:-1])
            shared = sum(word in context for word in parts[:-1])
            return len(tail), -strangers, shared, picture_of_mask(Path(*parts)) is None

        places = self._images.get(written[-1] if written else "", ())
        fits = {parts: fit(parts) for parts in places if all(word in parts for word in required)}
        top = max(fits.values(), default=None)
        best = [self._index[parts] for parts in fits if fits[parts] == top]
        if not best:
            raise NotFoundError(f"image '{name}' is not in {self.root} (--root widens the search)")
        if len(best) > 1:
            raise RunwaySynthError(f"image '{name}' could be {best[0]} or {best[1]}")
        return best[0]

    def find_image(self, name: str, label_file: Path, *hints: str) -> Path:
        """The image that a label file names: from its own folder, or else by the longest tail.

        So a path of another machine is found too. `hints` are folders that it is likely to be in.
        """
        path = Path(os.path.normpath(label_file.parent / name.strip().replace("\\", "/")))
        if not (
            path.suffix.lower() in IMAGE_SUFFIXES
            and path.is_relative_to(self.root)
            and path.is_file()
        ):
            path = self._by_tail(name, label_file, hints)
        if not path.resolve().is_relative_to(self.root):
            raise NotFoundError(f"image '{name}' is not in {self.root} (--root widens the search)")
        self.named.add(path)
        return path

    def refuse(self, path: Path, fault: str) -> None:
        self.named.add(path)
        self.faults.append(f"{path}: {fault}")

    @contextmanager
    def reading(self, place: str | Path) -> Iterator[None]:
        """Note a fault in one label, and go on, so that one run reports them all."""
        try:
            yield
        except UnknownClassError as error:
            self.failures += 1
            self.unknown_classes.setdefault(str(error), fault_text(place, error))
        except LABEL_ERRORS as error:
            self.failures += 1
            self.faults.append(fault_text(place, error))

    def categories(self, names: list[str]) -> list[str]:
        """Like `category`, but each unknown name is noted before the first is raised."""
        for name in names:
            if not self.category.known(name):
                self.unknown_classes.setdefault(text := str(UnknownClassError(name)), text)
        return [self.category(name) for name in names]
