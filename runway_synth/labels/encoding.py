"""How pictures, masks and depth are stored."""

import io
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import Image

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import PALETTE

_PALETTE_BYTES = bytes(np.ravel(PALETTE).tolist())


class CameraFile(bytes):
    """A JPEG that a simulated camera compressed. It is stored without being encoded again."""


def decoded(file: bytes) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR_RGB))


@dataclass(frozen=True)
class Encoding:
    image_format: str = "jpeg"  # Or "png"; or "raw", which is quick and large, for streams.
    jpeg_quality: int = 90

    def image(self, pixels: Array) -> bytes:
        """From RGB or grey. Only PNG holds 16 bits."""
        suffix, options = {
            "jpeg": (".jpg", (cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality)),
            "png": (".png", ()),
            "raw": (".pnm", ()),
        }["png" if pixels.dtype == np.uint16 else self.image_format]
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
        return cv2.imencode(suffix, pixels, options)[1].tobytes()

    def picture(self, picture: Array | bytes) -> bytes:
        """A sample's. An imported file is kept as it is."""
        if isinstance(picture, CameraFile) and self.image_format != "jpeg":
            picture = decoded(picture)
        return bytes(picture) if isinstance(picture, bytes) else self.image(picture)

    def mask(self, ids: Array) -> bytes:
        picture = Image.fromarray(ids)
        picture.putpalette(_PALETTE_BYTES)
        # zlib's run-length mode would halve the size, but make reading two thirds slower.
        return _saved(picture, "BMP" if self.image_format == "raw" else "PNG", compress_level=1)

    def depth(self, depth_m: Array) -> bytes:
        # Rounding to 12 binary digits errs by 0.025% at most, and lets the rest compress away.
        rounded = ((depth_m.astype(np.float32).view(np.uint32) + 0x800) & 0xFFFFF000).view(
            np.float32
        )
        compression = None if self.image_format == "raw" else "tiff_adobe_deflate"
        return _saved(Image.fromarray(rounded), "TIFF", compression=compression)


def _saved(picture: Image.Image, file_format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, file_format, **options)
    return buffer.getvalue()


def open_picture(cell: Row) -> Image.Image:
    return Image.open(io.BytesIO(cell["bytes"]))
