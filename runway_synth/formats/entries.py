"""What readers hand over: one light entry for each image, with labels as the source gives them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from runway_synth.errors import RunwaySynthError
from runway_synth.jit import Array
from runway_synth.schema import Row
from runway_synth.vocabulary import CATEGORIES

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
# Pavements that the mask holds but that aren't objects, and classes to leave out.
TAXIWAY, IGNORED = "taxiway", "ignore"
_SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "trainval": "train",
    "test": "test",
    "testing": "test",
}
_SPLIT_WORDS |= dict.fromkeys(("val", "valid", "validation"), "validation")
_CLASSES = {name.lower(): name for name in (*CATEGORIES, TAXIWAY, IGNORED)} | {
    **dict.fromkeys(("rwy", "runways", "airstrip", "landingstrip"), "runway"),
    **dict.fromkeys(("airplane", "aeroplane", "plane"), "aircraft"),
    "aimingpoint": "aiming",
    "fod": "debris",
    "apron": TAXIWAY,
    "background": IGNORED,
}


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", str(name).lower())


@dataclass
class Shape:
    """One labelled thing, in the source's pixels. Corners may come in any order."""

    category: str
    bbox: tuple[float, ...] | None = None
    polygons: list[Array] | None = None
    rle: Row | None = None
    corners: Array | None = None  # NaN for one that isn't given.
    corners_visible: list[bool] | None = None
    lines: dict[str, Array] = field(default_factory=dict)
    designator: str | None = None
    is_target: bool | None = None
    may_be_outside: bool = False


@dataclass
class Entry:
    place: str  # The file and row, for messages.
    image: Path
    name: str | None = None  # By default, the image's path without its suffix.
    shapes: list[Shape] | None = None  # None if the image isn't labelled.
    outlined: bool = (
        False  # Whether the source labels pixels, so that no shape means an empty mask.
    )
    stated_wh: tuple[int, int] | None = None
    label_wh: tuple[float, float] | None = (
        None  # The frame that labels are scaled to, if not the image.
    )
    band_px: int = 0  # Rows to crop from the top and from the bottom.
    mask: Path | None = None
    mask_style: str = "ids"
    marking_mask: Path | None = None
    group: str | None = None
    template: str | None = None  # The real photo that it is, or was drawn from.
    split: str | None = None
    columns: Row = field(default_factory=dict)
    notes: Row = field(default_factory=dict)  # Source values that the schema has no column for.


def split_named_in(path: str | Path) -> str | None:
    """The split that the last such word of a path names, as in LARD_train_VABB or val2014."""
    words = re.findall(r"[a-z]+", str(path).lower())
    return next((_SPLIT_WORDS[word] for word in reversed(words) if word in _SPLIT_WORDS), None)


def split_spelt(name: str) -> str:
    """`TEST` must become `test`, which is the name that guards against leaks look for."""
    return name.lower() if name.lower() in _SPLIT_WORDS else name


def points_of(values: Any, least: int) -> Array:
    points = np.array(values, float).reshape(-1, 2)
    if len(points) < least or not (np.abs(points) < 1e30).all():
        raise ValueError(f"a shape needs {least} or more finite points")
    return points


@lru_cache(maxsize=64)
def _listing(folder: Path, modified_ns: int) -> dict[str, Path]:
    return {path.name.lower(): path for path in sorted(folder.iterdir())}


@dataclass
class Source:
    """A dataset being read: where it may reach, and what was wrong with it."""

    path: Path
    root: Path
    scratch: Path
    classes: Mapping[str, str] = field(default_factory=dict)
    options: Row = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def files(self, *suffixes: str) -> list[Path]:
        """The source itself if it is a file; else its files of these kinds, without hidden ones."""
        if self.path.is_file():
            return [self.path]
        found = (path for path in self.path.rglob("*") if path.suffix.lower() in suffixes)
        shown = (
            p
            for p in found
            if not any(
                part.startswith((".", "__MACOSX")) for part in p.relative_to(self.path).parts
            )
        )
        return [self.contained(path) for path in sorted(shown) if not path.is_dir()]

    def contained(self, path: Path) -> Path:
        if not path.resolve().is_relative_to(self.root):
            raise RunwaySynthError(
                f"{path} leads outside {self.root}; if that is meant, pass --root with a folder "
                "that holds both"
            )
        return path

    def find(self, folder: Path, name: str) -> Path | None:
        """A file that a label names, as Windows would find it: by either slash, in any case."""
        path = folder
        for part in PurePosixPath(name.strip().replace("\\", "/")).parts:
            if (
                not (path / part).exists()
                and path.is_dir()
                and path.resolve().is_relative_to(self.root)
            ):
                path = _listing(path, path.stat().st_mtime_ns).get(part.lower(), path / part)
            else:
                path = path.parent if part == ".." else path / part
        inside = path.resolve().is_relative_to(self.root)
        return path if inside and path.is_file() else None

    def find_image(self, name: str, *folders: Path) -> Path:
        """By its name in each folder, then by its last part alone; without a suffix, by any."""
        last = PurePosixPath(name.replace("\\", "/")).name
        endings = ("",) if last.lower().endswith(IMAGE_SUFFIXES) else IMAGE_SUFFIXES
        # A name that climbs out of the dataset is never tried by its last part.
        for written in (name,) if ".." in name.replace("\\", "/").split("/") else (name, last):
            for folder in folders:
                for ending in endings:
                    if found := self.find(folder, written + ending):
                        return found
        raise RunwaySynthError(f"image '{name}' is not in {self.root} (--root widens the search)")

    def category(self, name: str) -> str:
        chosen = {_bare(theirs): ours for theirs, ours in self.classes.items()}.get(
            _bare(name), name
        )
        if _bare(chosen) not in _CLASSES:
            raise RunwaySynthError(
                f"class '{chosen}' is unknown; map it with --class '{name}=runway' or "
                f"'{name}=ignore'"
            )
        return _CLASSES[_bare(chosen)]

    @contextmanager
    def reading(self, place: str | Path) -> Iterator[None]:
        """Note a fault in one label, and go on, so that one run reports them all."""
        try:
            yield
        except KeyError as error:
            self.faults.append(f"{place}: {error} is missing")
        except (
            ValueError,
            TypeError,
            IndexError,
            AttributeError,
            OverflowError,
            OSError,
            SyntaxError,
        ) as error:
            self.faults.append(
                str(error) if str(error).startswith(str(place)) else f"{place}: {error}"
            )
