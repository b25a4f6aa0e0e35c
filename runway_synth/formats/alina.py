"""ALINA's labels for AssistTaxi: the pixels of taxiway lines, found automatically."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from runway_synth.core.tables import read_bytes, read_text
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.entries import Entry
from runway_synth.formats.folders import IMAGE_SUFFIXES
from runway_synth.formats.pictures import open_image
from runway_synth.formats.source import Source

LABEL_FRAME_WH = (1920, 1080)


def line_pixels(path: Path, size_wh: tuple[int, int], frame: Array) -> Array:
    width, height = np.divide(size_wh, np.diag(frame)[:2]).round().astype(int)
    mask = np.zeros((height, width), np.uint8)
    for number, line in enumerate(read_text(path).splitlines(), 1):
        words = line.split()
        if words and not (
            len(words) == 2
            and all(map(str.isdecimal, words))
            and int(words[0]) < width
            and int(words[1]) < height
        ):
            raise RunwaySynthError(
                f"{path}, line {number}: '{line.strip()[:40]}' is not a pixel 'x y' of a "
                f"{width}x{height} frame"
            )
        if words:
            mask[int(words[1]), int(words[0])] = 1
    return cv2.resize(mask, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)


def read(source: Source) -> Iterator[Entry]:
    """Frames without a text file are imported unlabelled; `annotations` holds only overlays."""
    texts = {
        (
            path.parent.parent.name if path.parent.name == "textfiles" else path.parent.name,
            path.stem,
        ): path
        for path in source.files(".txt")
    }
    for image in source.files(*IMAGE_SUFFIXES):
        if image.parent.name == "annotations":
            source.fates[image] = "an overlay"
            continue
        source.named.add(image)
        with source.reading(image):
            labels = texts.pop((image.parent.name, image.stem), None)
            # ALINA works on frames no larger than full HD.
            scaled = open_image(read_bytes(image), image).width > LABEL_FRAME_WH[0]
            yield Entry(
                str(labels or image),
                image,
                label_wh=LABEL_FRAME_WH if scaled else None,
                marking_mask=labels,
                group=image.stem.rpartition("_")[0]
                if image.stem.startswith("vidd_")
                else image.parent.name,
                notes={"labels": "automatic, by ALINA"} if labels else {},
            )
    for path in texts.values():
        if path.stem[-1].isdigit():
            source.refuse(path, "there is no image of that name")
