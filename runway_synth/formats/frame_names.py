"""What the name of an image says about the footage that it came from."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

# What Roboflow, file managers and augmenters add to the name of a copy.
_COPY = re.compile(
    r"((_(jpe?g|png|bmp|tiff?|webp))*\.rf\.[0-9a-z]{20,}|[ _-]+copy( ?\(?\d+\)?)?"
    r"|[_-](aug(mented)?|flip(ped)?|hflip|rot(ated)?|crop|tile)[_-]?[\d_-]*)+$"
)
_NUMBERED = re.compile(r"(.*?)[\W_]*(\d{1,19})(\D*)")
_HASH = re.compile(r"(?=\d*[a-f])[0-9a-f]{16}$")
_TIME = re.compile(r"(?<!\d)(20\d\d)\W?(\d\d)\W?(\d\d)(?:[\W_t]| at )?(\d\d)\W?(\d\d)\W?(\d\d)")
_CAMERA_PREFIX = re.compile(r"(img|image|im|pic|picture|photo|dsc[fn]?|dji|gopr|p|frame|f|sample)?")
_VIDEO_WORD = re.compile(r"(?<![a-z])(frame|mp4|mov|avi|mkv|video|vid|clip)(?![a-z])")


class FrameName(NamedTuple):
    original: str  # The name of the picture that it is a copy of, or its own.
    prefix: str  # What it shares with the other frames of its run.
    number: int | None
    taken_s: float | None

    @property
    def says_clip(self) -> bool:
        """Whether someone chose its prefix, as in `nice04L_0012`, and not a camera or a tool."""
        return self.number is not None and not _CAMERA_PREFIX.fullmatch(self.prefix)

    @property
    def says_video(self) -> bool:
        return bool(_VIDEO_WORD.search(self.prefix))


def time_in(text: str) -> float | None:
    """The seconds of a date and time such as `20240131_140502` or EXIF's `2024:01:31 14:05:02`."""
    with suppress(ValueError):
        if found := _TIME.search(text.replace("_", "-")):
            year, month, day, hour, minute, second = map(int, found.groups())
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    return None


def read_name(stem: str) -> FrameName:
    original = _COPY.sub("", stem.casefold()) or stem
    if taken_s := time_in(original):
        return FrameName(original, "", int(taken_s), taken_s)
    numbered = _NUMBERED.fullmatch(original)
    if not numbered or _HASH.search(original.replace("-", "")):
        return FrameName(original, original, None, None)
    return FrameName(original, numbered[1], int(numbered[2]), None)
