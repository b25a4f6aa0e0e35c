"""Bytes that wait on disk during an import, in a file with no name, which no crash can leave."""

import os
from typing import IO, NamedTuple


class Spooled(NamedTuple):
    start: int
    size_bytes: int


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def add(self, data: bytes) -> Spooled:
        return Spooled(self._file.seek(0, os.SEEK_END), self._file.write(data))

    def read(self, spooled: Spooled) -> bytes:
        self._file.seek(spooled.start)
        return self._file.read(spooled.size_bytes)
