"""Airfield lights as objects, for formats that know only boxes."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from runway_synth.core.vocabulary import DEBRIS, LIGHT_KINDS
from runway_synth.geometry.polygons import box_corners
from runway_synth.labels.objects import ObjectLabel
from runway_synth.labels.sample import Sample

ANY_LIGHT, EVERY_KIND = "light", "lights"
LIGHT_CLASSES = tuple(f"{kind}_light" for kind in LIGHT_KINDS)
BOX_PX = 6  # A lamp is a point, so its box has one size.


def light_objects(sample: Sample, classes: Collection[str]) -> Iterator[ObjectLabel]:
    """Each under the finest of its two names that is among the classes."""
    for light in () if sample.lights is None else sample.lights:
        names = (name for name in (LIGHT_CLASSES[light["kind"]], ANY_LIGHT) if name in classes)
        # Smaller at the frame's edge, so that the lamp stays at its centre.
        half = np.minimum(light["point"], sample.size_wh - light["point"]).clip(0.01, BOX_PX / 2)
        corners = box_corners((*(light["point"] - half), *(2 * half))).clip(0, sample.size_wh)
        if (name := next(names, None)) and (label := ObjectLabel.from_polygons(DEBRIS, [corners])):
            yield replace(label, kind=name)
