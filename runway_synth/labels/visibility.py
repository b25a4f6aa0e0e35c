"""Cuts labels back to what fog and darkness leave to be seen, in renders and variants alike.

A surface is seen as far as its farthest stretch that shows an edge or one of its own lights. "Far"
is measured by transmittance, the share of a thing's light that the air lets through.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from runway_synth.core.types import Array, Window
from runway_synth.core.vocabulary import DEBRIS, PAINTED, RUNWAY, LampKind, Marking, Surface
from runway_synth.labels.hiding import probes, values_at
from runway_synth.labels.lights import LIGHT
from runway_synth.labels.objects import RunwayLabel, pixels_around
from runway_synth.labels.relabelling import hide_labels, hide_paint, without_objects
from runway_synth.labels.sample import Sample

THIN_AIR = 0.5  # Above this transmittance, the air can't be what hides a thing.
THICK_AIR = 0.05  # Below this it is beyond the visibility, where only lights show.
FEWEST_EDGE_PIXELS = 12


@dataclass(frozen=True)
class Seeing:
    """What the air and the light leave of a scene, before any fault of the camera."""

    transmittance: Array  # To each pixel.
    dark: bool  # Even what is near may not show.
    edges: Callable[[Window, Array], Array]  # Which of the masked pixels of a window are at one.
    transmittance_to: Callable[[Array], Array]  # (n, 3) world points.
    lights: Array | None  # Those that stand out, as the sample is to list them.
    light_transmittance: Array


class _Judge:
    """Finds the least transmittance at which each labelled thing still shows."""

    def __init__(self, seeing: Seeing, labelled: Array) -> None:
        self.air, self.sure = seeing.transmittance, 2.0 if seeing.dark else THIN_AIR
        self.doubtful = labelled & (self.air < self.sure)
        left, top, width, height = cv2.boundingRect(self.doubtful.view(np.uint8))
        self.window = window = np.s_[top : top + height, left : left + width]
        self.edges = np.zeros_like(labelled)
        if (judged := self.doubtful[window] & (self.air[window] >= THICK_AIR)).any():
            self.edges[window] = seeing.edges(window, judged)

    def limit(self, window: Window, pixels: Array, lit: Array | None = None) -> float:
        """`lit` holds the transmittances to the thing's own lights."""
        shown = self.air[window][pixels & self.edges[window]]
        fewest = min(FEWEST_EDGE_PIXELS, 1 + int(pixels.sum()) // 4)
        least = np.partition(shown, fewest - 1)[fewest - 1] if len(shown) >= fewest else self.sure
        if lit is not None and len(lit) > 2:  # A lamp or two outline nothing.
            least = min(least, lit.min())
        # A little farther, so that the pixels beside the last evidence go with it.
        return min(0.9995 * float(least) ** 1.04, self.sure) if least < 2 else 2.0

    def lost(self, window: Window, pixels: Array, limit: float) -> Array:
        return np.asarray(pixels & (self.air[window] < limit))

    def shows(self, window: Window, pixels: Array) -> bool:
        return bool(self.air[window][pixels | ~pixels.any()].max() >= self.limit(window, pixels))

    def ids_in(self, plane: Array | None) -> Iterator[tuple[int, Array]]:
        """Each id that has doubtful pixels, and those pixels within `window`."""
        if plane is not None:
            ids = plane[self.window] * self.doubtful[self.window]
            for number in np.flatnonzero(np.bincount(ids[ids > 0])).tolist():
                yield number, ids == number


def _labelled(sample: Sample) -> Array:
    labelled = np.zeros(sample.size_wh[::-1], bool)
    for plane in (sample.mask, sample.marking_mask):
        labelled |= False if plane is None else plane > 0
    for label in sample.objects or ():
        window, pixels = pixels_around(label)
        labelled[window] |= pixels
    return labelled


def _with_corners(runway: RunwayLabel, limit: float, seeing: Seeing, sample: Sample) -> RunwayLabel:
    if runway.corners is None:
        return runway
    if runway.corners_world_m is not None and sample.camera:
        air = seeing.transmittance_to(runway.corners_world_m)
    else:
        air = values_at(seeing.transmittance, runway.corners)
    if (air >= limit).all():
        return runway
    inside = ((runway.corners >= 0) & (runway.corners <= sample.size_wh)).all(1)
    return replace(
        runway, corners_visible=((runway.corners_visible or inside) & (air >= limit)).tolist()
    )


def _fade_surfaces(sample: Sample, seeing: Seeing, judge: _Judge) -> Sample:
    lights = np.zeros(0, LIGHT) if seeing.lights is None else seeing.lights
    lost, kept = np.zeros((2, *judge.air.shape), bool)
    limits, gone = {}, []
    for label in sample.objects or ():
        window, pixels = pixels_around(label)
        if label.category == RUNWAY:
            own = (lights["runway"] == label.runway) & (lights["kind"] <= LampKind.TOUCHDOWN_ZONE)
            limit = judge.limit(window, pixels, seeing.light_transmittance[own])
            faded = judge.lost(window, pixels, limit)
            lost[window] |= faded
            kept[window] |= pixels & ~faded  # Where runways cross, one that shows is enough.
            # The last row of pixels may stop well short of the far corners.
            limits[label.runway] = limit if faded.any() else min(limit, THICK_AIR)
        elif label.category not in PAINTED and not judge.shows(window, pixels):
            gone.append(label)  # Too compact to fade in part.
            lost[window] |= pixels & (label.category >= DEBRIS)
    for number, pixels in judge.ids_in(sample.mask):
        if number in (Surface.TAXIWAY, Surface.OTHER_PAVEMENT):
            own = (lights["kind"] >= LampKind.TAXIWAY_EDGE) & (number == Surface.TAXIWAY)
            limit = judge.limit(judge.window, pixels, seeing.light_transmittance[own])
            lost[judge.window] |= judge.lost(judge.window, pixels, limit)
    left = without_objects(sample, gone)
    left = hide_labels(left, lost & ~kept) if lost.any() else left
    runways = [
        _with_corners(
            replace(new, corners_visible=old.corners_visible), limits[number], seeing, sample
        )
        if number in limits and new.visible_fraction != 0
        else new
        for number, (old, new) in enumerate(
            zip(sample.runways or (), left.runways or (), strict=True)
        )
    ]
    return replace(left, runways=sample.runways and runways)


def _fade_paint(sample: Sample, judge: _Judge) -> Sample:
    lost, limits = np.zeros_like(judge.edges), {}
    for number, pixels in judge.ids_in(sample.marking_mask):
        limit = limits[Marking(number).name.lower()] = judge.limit(judge.window, pixels)
        lost[judge.window] |= judge.lost(judge.window, pixels, limit)
    for label in (label for label in sample.objects or () if label.category in PAINTED):
        window, pixels = pixels_around(label)
        lost[window] |= judge.lost(window, pixels, judge.limit(window, pixels))
    lines = sample.painted_lines and [
        line
        for line in sample.painted_lines
        if values_at(judge.air, probes(line)).max()
        >= limits.get(line.marking, min(judge.sure, 1) * THICK_AIR)
    ]
    return replace(hide_paint(sample, lost) if lost.any() else sample, painted_lines=lines)


def fade(sample: Sample, seeing: Seeing) -> Sample:
    """The sample with the lights that show, and without the labels of what doesn't."""
    judge = _Judge(seeing, _labelled(sample))
    if judge.doubtful.any():
        sample = _fade_surfaces(_fade_paint(sample, judge), seeing, judge)
    return replace(sample, lights=seeing.lights)
