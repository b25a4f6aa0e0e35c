"""Pictures to read, rate, measure or learn from: part of a dataset, or a folder of images."""

import json
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from runway_synth.core.files import checksum, expanded
from runway_synth.core.random_streams import digest
from runway_synth.core.splits import Role, with_role
from runway_synth.core.tables import path_text, read_bytes
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.folders import IMAGE_SUFFIXES, is_generic, picture_of_mask, split_named_by
from runway_synth.formats.pictures import Picture
from runway_synth.labels.columns import PICTURE_COLUMNS, from_row
from runway_synth.labels.sample import Sample
from runway_synth.store.manifest import MANIFEST, Manifest, Split
from runway_synth.store.shards import StoredRows, read_rows


@dataclass(frozen=True)
class ImageSet:
    folder: Path
    config: str | None
    splits: dict[str, Split]  # Empty for a folder of images.
    files: tuple[Path, ...] = ()

    @property
    def name(self) -> str:
        return ":".join([self.folder.resolve().name, *[*self.splits] * (len(self.splits) == 1)])

    @cached_property
    def rows(self) -> StoredRows:
        return StoredRows(self.folder, [s for split in self.splits.values() for s in split.shards])

    @cached_property
    def fingerprint(self) -> str:
        shards = [shard.sha256 for split in self.splits.values() for shard in split.shards]
        return digest(shards, [checksum(path) for path in self.files])

    def __len__(self) -> int:
        return len(self.files) or len(self.rows)

    def __iter__(self) -> Iterator[Sample]:
        return map(self.sample, range(len(self)))

    def sample(self, number: int, planes: Collection[str] = ()) -> Sample:
        if not self.files:
            return from_row(self.rows[number], planes)
        path = self.files[number]
        picture = Picture(read_bytes(path), path)
        picture.thumbnail()  # Finds any damage.
        name = path_text(path.relative_to(self.folder))
        return Sample(name, name, picture.encoded(0))

    def stored_samples(self, without: Collection[str] = ()) -> Iterator[Sample]:
        """A dataset's rows in turn. Masks, depth and these other columns aren't even read."""
        unread = {*PICTURE_COLUMNS, *without} - {"image"}
        for shard in (shard for split in self.splits.values() for shard in split.shards):
            yield from map(from_row, read_rows(self.folder / shard.path, unread))

    def spread(self, limit: int) -> list[int]:
        """The numbers of up to `limit` samples, evenly spaced."""
        count = min(limit, len(self))
        return [number * len(self) // count for number in range(count)]


def _with_role(splits: dict[str, Split], role: Role | None, folder: Path) -> dict[str, Split]:
    if role is None or len(splits) == 1:
        return splits
    names = [str(role)] if role in splits else with_role(splits, role)
    if len(names) != 1:
        raise RunwaySynthError(
            f"{folder} has no one {role} split among {', '.join(splits)}; name one as DIR:SPLIT"
        )
    return {names[0]: splits[names[0]]}


def open_image_set(name: str | Path, usual_role: Role | None = None) -> ImageSet:
    """Open DIR, DIR:SPLIT or DIR:CONFIG/SPLIT.

    A bare DIR stands for its split of `usual_role`, or for its only split if it has just one.
    """
    folder, part = expanded(name), ""
    if not folder.exists() and ":" in str(name):
        path, _, part = str(name).rpartition(":")
        folder = expanded(path)
    if not folder.is_dir():
        raise RunwaySynthError(f"{folder} is not a folder")
    if part or (folder / MANIFEST).exists():
        manifest, (config, _, split) = Manifest.of(folder), part.rpartition("/")
        config = config or next(iter(manifest.configs))
        return ImageSet(
            folder, config, _with_role(manifest.select(config, split or None), usual_role, folder)
        )
    files = tuple(
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()
        if not any(word.startswith(".") for word in path.relative_to(folder).parts)
        if picture_of_mask(path.relative_to(folder)) is None
    )
    if not files:
        raise RunwaySynthError(f"{folder} is no runway-synth dataset, and holds no images")
    return ImageSet(folder, None, {}, files)


def refuse_test_split(name: str, splits: Iterable[str], harm: str) -> None:
    if with_role(splits, Role.TEST):
        raise RunwaySynthError(f"{name} is a test split, and {harm}; name another split")


def open_to_learn_from(name: str | Path) -> ImageSet:
    """Never a test split. Of a folder of images, not those in a folder that is named as one."""
    samples = open_image_set(name, Role.TRAIN)
    folder, harm = samples.folder.resolve(), "what is learnt from it would leak into training data"
    refuse_test_split(samples.name, samples.splits, harm)
    if not samples.files:
        return samples
    own = [folder.name, *[folder.parent.name] * is_generic(folder.name)]
    files = tuple(
        path
        for path in samples.files
        if Role.TEST
        not in map(split_named_by, [*own, *path.relative_to(samples.folder).parts[:-1]])
    )
    refuse_test_split(samples.name, [] if files else [Role.TEST], harm)
    if held := len(samples.files) - len(files):
        warnings.warn(
            f"left out {held:,} pictures of {samples.name} that are for testing", stacklevel=2
        )
    return replace(samples, files=files)


def open_dataset(name: str | Path, usual_role: Role | None) -> ImageSet:
    samples = open_image_set(name, usual_role)
    if samples.files:
        raise RunwaySynthError(
            f"{name} holds images but no dataset; `runway-synth import` makes one"
        )
    return samples


def lineage(samples: ImageSet) -> set[str]:
    """The groups of a set's rows, and the templates and photos that they were made from."""
    marks = {
        f"group '{group}'"
        for split in samples.splits.values()
        for group in split.origin.groups
        if group.startswith("photo ")
    }
    for row in samples.rows.columns(["group", "provenance"]).to_pylist():
        marks.add(f"group '{row['group']}'")
        # A photo is the same template under any name.
        stages = json.loads(row["provenance"])["stages"]
        marks.update(f"the photo with checksum {s['sha256'][:16]}" for s in stages if "sha256" in s)
    return marks
