"""Opens other people's image files safely, and turns them into upright 8-bit RGB."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps

from runway_synth.core.thumbnails import SIDE_PX, thumbnail
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.frame_names import time_in
from runway_synth.labels.encoding import Encoding

MAX_IMPORT_PIXELS = 64_000_000
REENCODING_QUALITY = 95
# For each EXIF orientation, where a stored point (x, y, 1) is shown, in fractions of the frame.
_SHOWN_AT = {
    2: ((-1, 0, 1), (0, 1, 0)),
    3: ((-1, 0, 1), (0, -1, 1)),
    4: ((1, 0, 0), (0, -1, 1)),
    5: ((0, 1, 0), (1, 0, 0)),
    6: ((0, -1, 1), (1, 0, 0)),
    7: ((0, -1, 1), (-1, 0, 1)),
    8: ((0, 1, 0), (-1, 0, 1)),
}


def open_image(data: bytes, name: str | Path) -> ImageFile.ImageFile:
    too_large = f"{name} has more than the limit of {MAX_IMPORT_PIXELS:,} pixels"
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "BMP", "TIFF", "WEBP"))
    except Image.DecompressionBombError:
        raise RunwaySynthError(too_large) from None
    except OSError:
        raise RunwaySynthError(f"{name} is not a JPEG, PNG, BMP, TIFF or WebP image") from None
    if image.width * image.height > MAX_IMPORT_PIXELS:
        raise RunwaySynthError(too_large)
    return image


class Picture:
    def __init__(self, data: bytes, name: str | Path) -> None:
        self._data, self._name = data, name
        image = open_image(data, name)
        self._lossy = image.format in ("JPEG", "MPO")
        deep = ";16" in str(image.tile[0].args) if image.tile else False
        # Asking a PNG for its EXIF decodes it, so only files that have some are asked.
        has_exif = image.format != "PNG" or b"eXIf" in data
        exif = image.getexif() if has_exif else Image.Exif()
        self._shown_at = _SHOWN_AT.get(exif.get(ExifTags.Base.Orientation) or 1)
        self.taken_s = time_in(
            str(exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal))
        )
        self.stored_wh = image.size
        # Pillow reports a TIFF's size already turned.
        turned = self._shown_at and self._shown_at[0][0] == 0 and image.format != "TIFF"
        self.size_wh = image.size[::-1] if turned else image.size
        plain = image.mode == "RGB" and not (deep or image.has_transparency_data or self._shown_at)
        self._ready = plain and image.format in ("JPEG", "PNG")

    @property
    def stored_to_shown(self) -> Array:
        fractions = np.array([*(self._shown_at or np.eye(3)[:2]), (0, 0, 1)], float)
        return np.diag([*self.size_wh, 1]) @ fractions @ np.diag([*np.divide(1, self.stored_wh), 1])

    def thumbnail(self, band_px: int = 0) -> Array:
        """It reads the whole file, as cheaply as its format allows, and so finds any damage."""
        try:
            pixels = self._pixels(rough=True)
        except (OSError, SyntaxError) as error:
            raise RunwaySynthError(f"{self._name} is damaged: {error}") from None
        band = band_px * len(pixels) // self.size_wh[1]
        return thumbnail(pixels[band : len(pixels) - band])

    def _pixels(self, rough: bool = False) -> Array:
        stored = open_image(self._data, self._name)
        if rough:
            stored.draft(None, (2 * SIDE_PX, 2 * SIDE_PX))
        image = stored if self._ready else ImageOps.exif_transpose(stored)
        if image.mode.startswith("I") or image.mode == "F":
            levels = np.asarray(image, np.float32)
            full_scale = 1 if image.mode == "F" else 65535
            image = Image.fromarray(
                (levels * (255 / full_scale)).round().clip(0, 255).astype(np.uint8)
            )
        if image.has_transparency_data:
            image = Image.alpha_composite(
                Image.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

    def encoded(self, band_px: int) -> bytes:
        """The file's own bytes if nothing needs changing. Otherwise, only a JPEG loses anything."""
        if self._ready and not band_px:
            return self._data
        pixels = self._pixels()[band_px : self.size_wh[1] - band_px]
        return Encoding("jpeg" if self._lossy else "png", REENCODING_QUALITY).image(pixels)
