"""Writes pictures as an MP4 or a GIF."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from PIL import Image

from runway_synth.core.files import replacing
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError

FILMS = (".mp4", ".gif")
GIF_WIDTH_PX, MAX_GIF_FRAMES = 480, 1000


def film_width_px(out: Path, frames: int, width_px: int) -> int:
    """A GIF is held in memory whole, so it is kept small and short."""
    if out.suffix.lower() != ".gif":
        return width_px
    if frames > MAX_GIF_FRAMES:
        raise RunwaySynthError(f"a GIF holds at most {MAX_GIF_FRAMES:,} frames here; write an .mp4")
    return min(width_px, GIF_WIDTH_PX)


def write_film(pictures: Iterator[Array], out: Path, frames_per_s: float) -> None:
    with replacing(out) as file:
        if out.suffix.lower() == ".gif":
            frames = (
                Image.fromarray(picture).quantize(method=Image.Quantize.FASTOCTREE)
                for picture in pictures
            )
            next(frames).save(
                file,
                "GIF",
                save_all=True,
                append_images=frames,
                duration=1000 / frames_per_s,
                loop=0,
            )
            return
        with av.open(file, "w", "mp4") as container:
            video = container.add_stream("libx264", Fraction(frames_per_s).limit_denominator(1000))
            for number, picture in enumerate(pictures):
                if number == 0:  # H.264 wants even sides.
                    codec = video.codec_context
                    codec.height, codec.width = (side - side % 2 for side in picture.shape[:2])
                container.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            container.mux(video.encode())
