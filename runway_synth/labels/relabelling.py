"""Takes every label of a sample through one change, and keeps them in step with each other."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import PAINTED, RUNWAY, Surface
from runway_synth.geometry.polygons import pixel_count
from runway_synth.labels.columns import COLUMNS, Column
from runway_synth.labels.hiding import Hiding, hidden_objects
from runway_synth.labels.lights import renumbered
from runway_synth.labels.objects import ObjectLabel, RunwayLabel, occlusion_of, runway_pixels
from runway_synth.labels.sample import Sample
from runway_synth.labels.warping import Warp


def _changed(sample: Sample, change: Callable[[Column, Any], Any]) -> Sample:
    fields: Row = {}
    columns = dict(sample.columns)
    for column in (*COLUMNS, *sample.own_columns):
        if (value := column.of(sample)) is not None:
            home = fields if column.attribute else columns
            home[column.attribute or column.name] = change(column, value)
    return replace(sample, columns=columns, **fields)


def _runway_numbers(objects: list[ObjectLabel] | None) -> set[int | None]:
    return {label.runway for label in objects or () if label.category == RUNWAY}


def _reconciled(sample: Sample, before: Sample, gone: Collection[int] = ()) -> Sample:
    """With runways that agree with the objects that are left, less those numbered in `gone`."""
    if sample.objects is None:
        return sample
    kept = sample.objects
    shown = {label.runway: label for label in kept if label.category == RUNWAY}
    had_object = _runway_numbers(before.objects)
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
    lights = sample.lights
    if lights is not None and gone:
        lights = lights.copy()
        lights["runway"] = renumbered(lights["runway"], numbers)
    return replace(
        sample, objects=kept, runways=sample.runways and runways, lights=lights, columns=columns
    )


def move_labels(sample: Sample, affine: Array, image: Array) -> Sample:
    """The sample with `image` for its picture, which is the old one under a 3x3 affine map."""
    warp = Warp(sample, affine, (image.shape[1], image.shape[0]))
    moved = replace(_changed(sample, lambda column, value: column.warp(value, warp)), picture=image)
    if moved.mask is not None and moved.objects is not None:
        moved.mask[moved.mask == Surface.RUNWAY.value] = Surface.BACKGROUND
        moved.mask[runway_pixels(moved.objects, warp.size_wh)] = Surface.RUNWAY
    # A runway leaves the list when it leaves the frame, but not when it is merely hidden.
    seen_before, seen_now = _runway_numbers(sample.objects), _runway_numbers(moved.objects)
    gone = {
        number
        for number, (old, new) in enumerate(zip(sample.runways or (), warp.runways, strict=True))
        if number not in seen_now and new.outline is None
        if number in seen_before or old.outline is not None
    }
    return _reconciled(moved, sample, gone)


def hide_labels(sample: Sample, where: Array, depth_m: float | None = None) -> Sample:
    """The sample without labels on these pixels. `depth_m` is that of anything solid on them."""
    hiding = Hiding(sample, where, depth_m)
    return _reconciled(_changed(sample, lambda column, value: column.hide(value, hiding)), sample)


def without_objects(sample: Sample, lost: Sequence[ObjectLabel]) -> Sample:
    left = [label for label in sample.objects or () if not any(label is other for other in lost)]
    return _reconciled(replace(sample, objects=sample.objects and left), sample)


def hide_paint(sample: Sample, where: Array) -> Sample:
    """The sample without markings on these pixels. The pavement under them stays labelled."""
    hiding = Hiding(sample, where)
    objects = sample.objects and [
        rest
        for label in sample.objects
        for rest in (hidden_objects([label], hiding) if label.category in PAINTED else [label])
    ]
    markings = None if sample.marking_mask is None else hiding.ids(sample.marking_mask)
    return replace(sample, objects=objects, marking_mask=markings)
