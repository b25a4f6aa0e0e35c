"""Turns an entry into a sample: its labels are moved onto the upright image, and checked."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from pycocotools import mask as coco_mask

from runway_synth.core.types import Array, Size
from runway_synth.core.vocabulary import CATEGORIES, DEBRIS, RUNWAY, Marking, Surface
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.alina import line_pixels
from runway_synth.formats.entries import IGNORED, TAXIWAY, Entry, Shape
from runway_synth.formats.masks import read_marking_mask, read_mask
from runway_synth.formats.pictures import Picture
from runway_synth.formats.run_lengths import checked_rle
from runway_synth.geometry.corners import pilot_order
from runway_synth.geometry.polygons import (
    bounding_box,
    box_corners,
    clipped,
    outline,
    rasterise,
    transformed,
)
from runway_synth.labels.objects import ObjectLabel, RunwayLabel
from runway_synth.labels.sample import Sample


def _label_frame(entry: Entry, picture: Picture) -> Array:
    """The affine map from the source's coordinates to the pixels of the stored image."""
    frame = np.eye(3)
    if entry.stated_wh not in (None, picture.size_wh):
        if entry.stated_wh != picture.stored_wh:
            stated, actual = (
                "x".join(map(str, size or ())) for size in (entry.stated_wh, picture.size_wh)
            )
            raise RunwaySynthError(f"the stated size is {stated}, but {entry.image} is {actual}")
        frame = picture.stored_to_shown  # The labeller ignored the EXIF rotation.
    if entry.label_wh:
        frame = np.diag([*np.divide(picture.size_wh, entry.label_wh), 1])
    if not 0 <= 2 * entry.band_px < picture.size_wh[1]:
        raise RunwaySynthError(f"a watermark of {entry.band_px} px doesn't fit {entry.image}")
    frame[1, 2] -= entry.band_px
    return frame


def _decoded(rle: dict[str, object], frame: Array, size_wh: Size) -> list[Array]:
    height, width = [int(side) for side in np.ravel(rle["size"])]  # type: ignore[call-overload]
    if not np.allclose(
        np.ptp(transformed(box_corners((0, 0, width, height)), frame), axis=0), size_wh
    ):
        raise RunwaySynthError("a run-length mask and its image differ in size")
    return outline(
        np.ascontiguousarray(coco_mask.decode(checked_rle(rle["counts"], (width, height))))
    )


def _placed(points: Array, frame: Array) -> Array:
    """Rounded, so that a fraction of the image comes back as the whole number it was."""
    return transformed(points, frame).round(6)


def _is_runway_quad(polygons: list[Array], size_wh: Size) -> bool:
    """Four vertices are corners, unless the frame cut them or they are only a turned box."""
    if len(polygons) != 1 or len(points := np.unique(polygons[0], axis=0)) != 4:
        return False
    on_border = (np.minimum(np.abs(points), np.abs(points - size_wh)) <= 1).any()
    # Sorted, the first and last points of a parallelogram are opposite, and so are the other two.
    return not on_border and np.abs(points[0] + points[3] - points[1] - points[2]).max() > 0.1


def _in_image(shape: Shape, frame: Array, size_wh: Size) -> Shape:
    polygons = _decoded(shape.rle, frame, size_wh) if shape.rle else shape.polygons
    polygons = polygons and [_placed(points, frame) for points in polygons]
    corners = None if shape.corners is None else _placed(shape.corners, frame)
    if (
        corners is None
        and polygons
        and shape.category == "runway"
        and _is_runway_quad(polygons, size_wh)
    ):
        corners, polygons = np.unique(polygons[0], axis=0), None
    visible = shape.corners_visible
    if corners is not None and np.isfinite(corners).all():
        given, corners = corners, pilot_order(corners, size_wh)
        visible = visible and [
            visible[np.abs(given - corner).sum(1).argmin()] for corner in corners
        ]
        # A box with corners is a keypoint label; without the box, the corners are the outline.
        if not polygons and (shape.bbox is None or shape.polygons):
            polygons = [corners]
    if corners is not None and visible:
        visible = (np.array(visible) & ((corners >= 0) & (corners <= size_wh)).all(1)).tolist()
    bbox = shape.bbox and bounding_box(_placed(box_corners(shape.bbox), frame))
    lines = {name: transformed(line, frame) for name, line in shape.lines.items()}
    return replace(
        shape, bbox=bbox, polygons=polygons, corners=corners, corners_visible=visible, lines=lines
    )


def _merged(stated: list[Shape], from_mask: list[Shape]) -> list[Shape]:
    """Stated lines and corners belong to one runway, whose pixels the mask gives."""
    if not stated:
        return from_mask
    pieces = [
        points
        for shape in from_mask
        if shape.category == "runway"
        for points in shape.polygons or ()
    ]
    if not pieces:
        raise RunwaySynthError("a runway is labelled, but its mask is empty")
    return [
        replace(stated[0], polygons=pieces),
        *(shape for shape in from_mask if shape.category != "runway"),
    ]


def _marking_ids(path: Path, size_wh: Size, frame: Array) -> Array:
    if path.suffix.lower() != ".txt":
        return read_marking_mask(path, size_wh)
    return line_pixels(path, size_wh, frame) * np.uint8(Marking.TAXIWAY_LINE)


def _labels(
    shapes: list[Shape], size_wh: Size, kinds: Mapping[str, int]
) -> tuple[list[ObjectLabel], list[RunwayLabel]]:
    objects: list[ObjectLabel] = []
    runways: list[RunwayLabel] = []
    for shape in shapes:
        inside = clipped(
            shape.polygons or ([box_corners(shape.bbox)] if shape.bbox else []), size_wh
        )
        if not inside and shape.may_be_outside:
            continue
        if not inside and not shape.lines:
            raise RunwaySynthError(
                f"a {shape.category} has no area inside the {size_wh[0]}x{size_wh[1]} image; "
                "do the labels belong to another size?"
            )
        kind = shape.category if shape.category in kinds else None
        category = kinds[kind] if kind else CATEGORIES.index(shape.category)
        number = len(runways) if category == RUNWAY else None
        # Lines alone give no area, and none is invented.
        if label := ObjectLabel.from_polygons(category, inside, number):
            objects.append(
                replace(label, polygons=label.polygons if shape.polygons else None, kind=kind)
            )
        if category == RUNWAY:
            runways.append(
                RunwayLabel(
                    shape.designator,
                    shape.is_target,
                    shape.corners,
                    shape.corners_visible,
                    lines=shape.lines,
                )
            )
    return objects, runways


def _drawn_mask(
    objects: list[ObjectLabel], taxiways: list[Shape], outlined: bool, size_wh: Size
) -> Array | None:
    """None unless everything that a mask would hold is outlined."""
    surfaces: dict[Surface, list[ObjectLabel] | list[Shape]] = {
        Surface.TAXIWAY: taxiways,
        Surface.DEBRIS: [label for label in objects if label.category >= DEBRIS],
        Surface.RUNWAY: [label for label in objects if label.category == RUNWAY],
    }
    outlines = [
        (surface, thing.polygons) for surface, things in surfaces.items() for thing in things
    ]
    if not (outlines or outlined) or not all(polygons for _, polygons in outlines):
        return None
    mask = np.zeros(size_wh[::-1], np.uint8)
    for surface, polygons in outlines:
        np.copyto(mask, np.uint8(surface), where=rasterise(polygons or (), size_wh))
    return mask


def load(entry: Entry, picture: Picture, kinds: Mapping[str, int]) -> Sample:
    """The labels of a sample; its names and its picture are left empty."""
    frame = _label_frame(entry, picture)
    size_wh = picture.size_wh[0], picture.size_wh[1] - 2 * entry.band_px
    sample = Sample("", "", b"", columns={"origin": "imported"} | entry.columns)
    if entry.marking_mask:
        sample = replace(sample, marking_mask=_marking_ids(entry.marking_mask, size_wh, frame))
    if entry.shapes is None and entry.mask is None:
        return sample
    placed = [
        _in_image(shape, np.eye(3) if shape.in_pixels else frame, size_wh)
        for shape in entry.shapes or ()
        if shape.category != IGNORED
    ]
    shapes = [shape for shape in placed if shape.category != TAXIWAY]
    mask, mask_shapes = read_mask(entry, size_wh)
    objects, runways = _labels(
        shapes if mask is None else _merged(shapes, mask_shapes), size_wh, kinds
    )
    if mask is None:
        taxiways = [shape for shape in placed if shape.category == TAXIWAY]
        mask = _drawn_mask(objects, taxiways, entry.outlined, size_wh)
    return replace(sample, mask=mask, objects=objects, runways=runways)
