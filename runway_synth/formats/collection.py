"""Pictures to read, rate, measure or learn from: part of a dataset, or a folder of images."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from runway_synth.errors import RunwaySynthError
from runway_synth.formats.entries import IMAGE_SUFFIXES
from runway_synth.formats.pictures import Picture
from runway_synth.schema import Sample
from runway_synth.seeding import digest
from runway_synth.store.files import checksum
from runway_synth.store.manifest import MANIFEST, Manifest, Split
from runway_synth.store.shards import StoredRows
from runway_synth.tables import read_bytes


@dataclass(frozen=True)
class Samples:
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
            return Sample.from_row(self.rows[number], planes)
        path = self.files[number]
        picture = Picture(read_bytes(path), path)
        picture.check()
        name = path.relative_to(self.folder).as_posix()
        return Sample(name, name, picture.encoded(0))

    def spread(self, limit: int) -> list[int]:
        """The numbers of up to `limit` samples, evenly spaced."""
        count = min(limit, len(self))
        return [number * len(self) // count for number in range(count)]


def open_samples(name: str | Path, usual_split: str | None = None) -> Samples:
    """Open DIR, DIR:SPLIT or DIR:CONFIG/SPLIT.

    A bare DIR stands for `usual_split` if that is given, and for its only split if it has just one.
    """
    folder, part = Path(name).expanduser(), ""
    if not folder.exists() and ":" in str(name):
        path, _, part = str(name).rpartition(":")
        folder = Path(path).expanduser()
    if not folder.is_dir():
        raise RunwaySynthError(f"{folder} is not a folder")
    if part or (folder / MANIFEST).exists():
        manifest, (config, _, split) = Manifest.of(folder), part.rpartition("/")
        config = config or next(iter(manifest.configs))
        if not split and len(manifest.select(config)) > 1:
            split = usual_split or ""
        return Samples(folder, config, manifest.select(config, split or None))
    files = tuple(
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()
        if not any(word.startswith(".") for word in path.relative_to(folder).parts)
    )
    if not files:
        raise RunwaySynthError(f"{folder} is no runway-synth dataset, and holds no images")
    return Samples(folder, None, {}, files)


def open_to_learn_from(name: str | Path) -> Samples:
    samples = open_samples(name, "train")
    if "test" in samples.splits:
        raise RunwaySynthError(
            f"{samples.name} is a test split, and what is learnt from it would leak into training "
            "data; name another split"
        )
    return samples
