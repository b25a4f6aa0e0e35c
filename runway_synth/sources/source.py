"""What a source is."""

from typing import Protocol

from runway_synth.labels.sample import Sample


class Source(Protocol):
    @property
    def count(self) -> int | None:
        """None if it has no end."""

    @property
    def split(self) -> str: ...

    def __call__(self, index: int) -> Sample: ...
