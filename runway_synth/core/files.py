"""Writing files so that a crash leaves the old one or the new one, never a part."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import platformdirs

from runway_synth.core.random_streams import digest

VAST_BYTES = 2 << 30


def expanded(path: str | Path) -> Path:
    """With the home folder for `~`. Unlike pathlib's, this lets a name such as `~$log.csv` be."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[BinaryIO]:
    """A file that becomes `path` once the block ends well. `scratch` is where it waits."""
    scratch = scratch or path.parent
    scratch.mkdir(parents=True, exist_ok=True)
    temporary = scratch / f".{uuid.uuid4().hex}.tmp"
    try:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_file(path: Path, data: bytes, scratch: Path | None = None) -> None:
    with replacing(path, scratch) as file:
        file.write(data)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _checksum(path: Path, size_bytes: int, changed_ns: int) -> str:
    return checksum(path)


def contents_digest(path: Path) -> str:
    files = [path] if path.is_file() else [f for f in sorted(path.rglob("*")) if f.is_file()]
    sums = [_checksum(f, f.stat().st_size, f.stat().st_ctime_ns) for f in files]
    return digest([f.relative_to(path).as_posix() for f in files], sums)[:16]


def quick_digest(path: Path) -> str:
    """Of the contents of a file or folder; of only names, sizes and times, if a folder is vast."""
    if path.is_file():
        return _checksum(path, path.stat().st_size, path.stat().st_ctime_ns)
    found = (file for file in sorted(path.rglob("*")) if file.is_file())
    files = {file.relative_to(path).as_posix(): file.stat() for file in found}
    if sum(facts.st_size for facts in files.values()) <= VAST_BYTES:
        return contents_digest(path)
    return digest([(name, facts.st_size, facts.st_mtime_ns) for name, facts in files.items()])


def cache_folder() -> Path:
    return Path(os.environ.get("RUNWAY_SYNTH_CACHE") or platformdirs.user_cache_dir("runway-synth"))
