"""Keeps a sample's labels in step when some of its objects shrink or go."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from runway_synth.jit import Array
from runway_synth.polygons import box_corners, pixel_count, rasterise
from runway_synth.schema import ObjectLabel, RunwayLabel, Sample, occlusion_of
from runway_synth.vocabulary import RUNWAY


def pixels_of(label: ObjectLabel, size_wh: tuple[int, int]) -> Array:
    return rasterise(label.polygons or [box_corners(label.bbox)], size_wh)


def with_objects(
    sample: Sample, objects: Iterable[ObjectLabel | None], gone: Collection[int] = ()
) -> Sample:
    """The sample with these objects, and without the runways numbered in `gone`."""
    if sample.objects is None:
        return sample
    kept = [label for label in objects if label]
    shown = {label.runway: label for label in kept if label.category == RUNWAY}
    had_object = {label.runway for label in sample.objects if label.category == RUNWAY}
    runways: list[RunwayLabel] = []
    numbers = {}
    for number, runway in enumerate(sample.runways or ()):
        if number in gone:
            continue
        if number in shown and runway.outline is not None:
            area = shown[number].area
            runway = replace(
                runway,
                visible_fraction=area / max(pixel_count(runway.outline, sample.size_wh), area),
            )
        elif number not in shown and number in had_object:
            runway = replace(
                runway,
                visible_fraction=0.0,
                corners_visible=None if runway.corners is None else [False] * 4,
            )
        numbers[number] = len(runways)
        runways.append(runway)
    kept = [
        label if label.runway is None else replace(label, runway=numbers[label.runway])
        for label in kept
        if label.runway is None or label.runway in shown
    ]
    columns = sample.columns | {"occlusion": occlusion_of(runways)}
    return replace(sample, objects=kept, runways=sample.runways and runways, columns=columns)


def _cleared(sample: Sample, where: Array) -> Sample:
    mask, marking_mask = (
        None if ids is None else ids * ~where for ids in (sample.mask, sample.marking_mask)
    )
    return replace(sample, mask=mask, marking_mask=marking_mask)


def without(sample: Sample, hidden: list[ObjectLabel], beyond_sight: Array) -> Sample:
    """The sample with these objects lost in fog or darkness."""
    left = [label for label in sample.objects or () if not any(label is lost for lost in hidden)]
    still = rasterise(
        [p for label in left if label.category == RUNWAY for p in label.polygons or ()],
        sample.size_wh,
    )
    lost = rasterise(
        [p for label in hidden if label.category == RUNWAY for p in label.polygons or ()],
        sample.size_wh,
    )
    # With no runway to anchor them, pavements that the air hides aren't labelled either.
    return with_objects(
        _cleared(sample, lost & ~still if still.any() else lost | beyond_sight), left
    )


def behind(sample: Sample, blocked: Array, depth_m: float) -> Sample:
    """The sample with something solid covering the `blocked` pixels."""
    objects: list[ObjectLabel | None] = []
    shares = {}
    for label in sample.objects or ():
        pixels = pixels_of(label, sample.size_wh)
        if not (covered := np.count_nonzero(pixels & blocked)):
            objects.append(label)
            continue
        rest = ObjectLabel.from_mask(label.category, pixels & ~blocked, label.runway)
        rest = rest and replace(rest, kind=label.kind)
        objects.append(rest if label.polygons or not rest else replace(rest, polygons=None))
        if label.category == RUNWAY:
            shares[label.runway] = 1 - covered / np.count_nonzero(pixels)
    runways = []
    for number, runway in enumerate(sample.runways or ()):
        if runway.corners is not None and runway.corners_visible:
            columns, rows = (
                np.nan_to_num(runway.corners).clip(0, np.subtract(sample.size_wh, 1)).astype(int).T
            )
            runway = replace(
                runway, corners_visible=(runway.corners_visible & ~blocked[rows, columns]).tolist()
            )
        runways.append(
            replace(runway, visible_fraction=float(shares[number])) if number in shares else runway
        )
    depth = (
        None if sample.depth_m is None else np.where(blocked, np.float32(depth_m), sample.depth_m)
    )
    return with_objects(
        replace(_cleared(sample, blocked), runways=sample.runways and runways, depth_m=depth),
        objects,
    )
