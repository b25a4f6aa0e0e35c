"""Video clips, as unlabelled frames. A clip is one group, named after its contents."""

import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from tqdm.auto import tqdm

from runway_synth.core.files import checksum
from runway_synth.core.tables import path_text
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.formats import hdr
from runway_synth.formats.entries import Entry
from runway_synth.formats.pictures import MAX_IMPORT_PIXELS, REENCODING_QUALITY
from runway_synth.formats.source import READ, Source
from runway_synth.labels.encoding import Encoding

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".gif")
# Playlists are left out: they can name other files and addresses.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,gif"
DUPLICATE_LEVELS = 4  # Of 255: the most that any cell of a coarse grid changes in a near-duplicate.


def _frames(
    path: Path, start_s: float, end_s: float, frames_per_s: float
) -> Iterator[tuple[float, Array]]:
    """The first frame in each interval of the wanted rate, upright and with square pixels."""
    import av

    with (
        path.open("rb") as file,
        av.open(file, "r", container_options={"format_whitelist": _CONTAINERS}) as clip,
    ):
        if not clip.streams.video:
            raise RunwaySynthError("it has no video track")
        track = clip.streams.video[0]
        codec = track.codec_context
        if codec.width * codec.height > MAX_IMPORT_PIXELS:
            raise RunwaySynthError(f"its frames exceed the limit of {MAX_IMPORT_PIXELS:,} pixels")
        codec.thread_type = "AUTO"
        first_s, last_slot = float((track.start_time or 0) * (track.time_base or 0)), -1
        if start_s and track.time_base:
            clip.seek(int((first_s + start_s) / track.time_base), stream=track)
        for frame in clip.decode(track):
            if frame.time is None:
                raise RunwaySynthError("its frames have no times; save it as MP4 or MKV")
            time_s = frame.time - first_s
            if time_s >= end_s - 1e-6:
                return
            if (slot := math.floor((time_s - start_s) * frames_per_s + 1e-3)) > last_slot:
                last_slot, width = slot, round(frame.width * (track.sample_aspect_ratio or 1))
                wide = frame.color_trc in (hdr.PQ, hdr.HLG)
                pixels = frame.to_ndarray(
                    format="rgb48le" if wide else "rgb24", width=width, height=frame.height
                )
                if wide:
                    pixels = hdr.to_srgb(pixels, frame.color_trc, frame.color_primaries)
                yield time_s, np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))


def _read_clip(source: Source, path: Path) -> list[Entry]:
    options, clip = source.options, f"clip-{checksum(path)[:12]}"
    entries, last, duplicates = [], None, 0
    frames = _frames(
        path, options["start_s"], options["end_s"] or math.inf, options["frames_per_s"]
    )
    for time_s, pixels in tqdm(frames, path_text(path.name), unit="frame", leave=False):
        cells = cv2.resize(pixels, (64, 36), interpolation=cv2.INTER_AREA)
        if (
            last is not None
            and not options["keep_duplicates"]
            and cv2.absdiff(cells, last).max() <= DUPLICATE_LEVELS
        ):
            duplicates += 1
            continue
        last, image = cells, source.root / f"{clip}-{round(time_s * 1000):09d}ms.jpg"
        entries.append(
            Entry(
                f"{path}, at {time_s:.2f} s",
                image,
                source.spool.add(Encoding("jpeg", REENCODING_QUALITY).image(pixels)),
                group=clip,
                columns={"time_s": time_s},
                notes={"clip": path_text(path.name)},
            )
        )
    if duplicates:
        source.notices.append(f"{path.name}: {duplicates:,} near-duplicate frames were left out")
    if not entries:
        raise RunwaySynthError("it has no frame between the chosen start and end")
    return entries


def read(source: Source) -> Iterator[Entry]:
    import av  # Slow to import, and no other format needs it.

    for path in source.files(*SUFFIXES):
        try:
            source.fates[path] = READ
            yield from _read_clip(source, path)
        except (av.FFmpegError, RunwaySynthError) as error:
            source.faults.append(f"{path} can't be read as video: {error}")
