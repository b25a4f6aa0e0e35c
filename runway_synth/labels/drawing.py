"""Pictures of samples with their labels drawn on, singly and as contact sheets."""

import math
from collections.abc import Collection, Iterable

import cv2
import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import PALETTE, RUNWAY
from runway_synth.geometry.polygons import box_corners
from runway_synth.labels.objects import ObjectLabel
from runway_synth.labels.sample import Sample

OVERLAYS = ("mask", "markings", "boxes", "corners", "lines", "lights", "depth")
USUAL_OVERLAYS = ("mask", "boxes", "corners", "lights")
# Near-left, near-right, far-right, far-left.
CORNER_COLOURS = ((255, 70, 70), (70, 255, 70), (70, 200, 255), (255, 230, 60))
# As in LIGHT_COLOURS.
LIGHT_RINGS = ((255, 255, 255), (255, 40, 40), (40, 255, 90), (255, 220, 0), (70, 120, 255))
TRUTH_COLOUR, PREDICTION_COLOUR = (60, 255, 90), (255, 60, 220)
CAPTION_PX = 20
_SHIFT = 4


def _fixed(points: Array, scale: Array) -> Array:
    """Into OpenCV's sixteenths of a pixel, whose origin is a pixel's centre."""
    return ((points * scale - 0.5).clip(-1e5, 1e5) * (1 << _SHIFT)).astype(np.int32)


def colour_of(label: ObjectLabel) -> tuple[int, ...]:
    return (255, 255, 255) if label.category == RUNWAY else PALETTE[1 + label.category % 12]


def draw_corners(
    picture: Array, bbox: Array, corners: Array | None, colour: tuple[int, int, int]
) -> None:
    """A runway's outline with a thick threshold and a ring at each corner; or else a box."""
    whole = corners is not None and np.isfinite(corners).all()
    ring = _fixed(corners if whole else box_corners(tuple(bbox)), np.ones(2))  # type: ignore[arg-type]
    cv2.polylines(picture, [ring], True, colour, 1, cv2.LINE_AA, _SHIFT)
    if whole:
        cv2.polylines(picture, [ring[:2]], False, colour, 2, cv2.LINE_AA, _SHIFT)
    for corner, own in zip(() if corners is None else corners, CORNER_COLOURS, strict=False):
        if np.isfinite(corner).all():
            cv2.circle(
                picture, _fixed(corner, np.ones(2)).tolist(), 48, own, 1, cv2.LINE_AA, _SHIFT
            )


def annotated(sample: Sample, width_px: int, overlays: Collection[str] = USUAL_OVERLAYS) -> Array:
    width, height = sample.size_wh
    size_wh = width_px, max(1, round(height * width_px / width))
    scale = np.array(size_wh) / (width, height)
    picture = cv2.resize(sample.image, size_wh, interpolation=cv2.INTER_AREA)
    if "depth" in overlays and sample.depth_m is not None:
        levels = np.log10(sample.depth_m.clip(10, 30_000) / 10) * 255 / math.log10(3000)
        colours = cv2.applyColorMap(
            cv2.resize(levels.astype(np.uint8), size_wh), cv2.COLORMAP_TURBO
        )
        picture = cv2.addWeighted(picture, 0.3, colours, 0.7, 0)
    for name, ids, opacity in (("mask", sample.mask, 0.35), ("markings", sample.marking_mask, 0.8)):
        if name in overlays and ids is not None:
            ids = cv2.resize(ids, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
            where = np.nonzero(ids)
            picture[where] = (
                picture[where] * (1 - opacity)
                + np.array(PALETTE)[ids[where].astype(int) % len(PALETTE)] * opacity
            )
    for label in sample.objects or () if "boxes" in overlays else ():
        box = np.cumsum(np.reshape(label.bbox, (2, 2)), axis=0) * scale + [[-2], [1]]
        if label.category == RUNWAY or (box[1] - box[0]).min() > 7:
            start, end = box.round().astype(int).tolist()
            cv2.rectangle(picture, start, end, colour_of(label))
    if "lights" in overlays and sample.lights is not None:
        # Rings leave the lamp to be seen. Far off, where they would merge, one stands for several.
        _, firsts = np.unique(sample.lights["point"] * scale // 6, axis=0, return_index=True)
        for light in sample.lights[firsts]:
            centre, colour = _fixed(light["point"], scale).tolist(), LIGHT_RINGS[light["colour"]]
            cv2.circle(picture, centre, 40, colour, 1, cv2.LINE_AA, _SHIFT)
    if "lines" in overlays:
        lines = [points for _, points in sample.painted_lines or ()]
        for points in lines + ([] if sample.horizon is None else [sample.horizon]):
            cv2.polylines(
                picture, [_fixed(points, scale)], False, (255, 0, 255), 1, cv2.LINE_AA, _SHIFT
            )
    for runway in sample.runways or ():
        for number, line in enumerate(runway.lines.values() if "lines" in overlays else ()):
            cv2.polylines(
                picture, [_fixed(line, scale)], False, PALETTE[4 + number], 1, cv2.LINE_AA, _SHIFT
            )
        for number, corner in enumerate(
            runway.corners if "corners" in overlays and runway.corners is not None else ()
        ):
            if np.isfinite(corner).all():
                hollow = runway.corners_visible is not None and not runway.corners_visible[number]
                centre, colour = _fixed(corner, scale).tolist(), CORNER_COLOURS[number]
                cv2.circle(
                    picture,
                    centre,
                    22 + width_px // 50,
                    colour,
                    1 if hollow else -1,
                    cv2.LINE_AA,
                    _SHIFT,
                )
    return picture


def _tile(sample: Sample, width_px: int, overlays: Collection[str]) -> Array:
    columns = sample.columns
    words = [columns.get(name) for name in ("weather", "lighting", "background")]
    for name, label in (("distance_m", "at"), ("visibility_m", "vis"), ("rvr_m", "RVR")):
        words.append(columns.get(name) is not None and f"{label} {columns[name]:,.0f} m")
    caption = np.full((CAPTION_PX, width_px, 3), 22, np.uint8)
    text = "  ".join(filter(None, words)) or sample.id
    cv2.putText(
        caption, text, (4, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (230, 230, 230), 1, cv2.LINE_AA
    )
    return np.vstack([annotated(sample, width_px, overlays), caption])


def contact_sheet(
    samples: Iterable[Sample],
    columns: int = 4,
    tile_px: int = 480,
    overlays: Collection[str] = USUAL_OVERLAYS,
) -> Array:
    tiles = [_tile(sample, tile_px, overlays) for sample in samples]
    columns, height = min(columns, len(tiles)), max(len(tile) for tile in tiles)
    sheet = np.full((math.ceil(len(tiles) / columns) * height, columns * tile_px, 3), 22, np.uint8)
    for number, tile in enumerate(tiles):
        top, left = number // columns * height, number % columns * tile_px
        sheet[top : top + len(tile), left : left + tile_px] = tile
    return sheet
