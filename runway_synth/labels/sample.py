"""One picture with its labels, in memory. See docs/schema.md."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.geometry.camera import Camera
from runway_synth.labels.encoding import decoded, open_picture
from runway_synth.labels.objects import ObjectLabel, PaintedLine, RunwayLabel


@dataclass(frozen=True)
class Sample:
    """One picture with its labels: what a stage takes and gives.

    None stands for what the source can't know, and an empty list for nothing being there. A sample
    never changes; `dataclasses.replace` makes a changed one.

    Example:
        darker = replace(sample, picture=sample.image // 2)
        noted = sample.with_columns(brightness=float(darker.image.mean()))
    """

    id: str
    group: str
    picture: Array | bytes  # RGB or grey pixels, or a file's bytes that need no change.
    mask: Array | None = None
    marking_mask: Array | None = None
    depth_m: Array | None = None
    objects: list[ObjectLabel] | None = None
    runways: list[RunwayLabel] | None = None
    camera: Camera | None = None
    columns: Row = field(default_factory=dict)  # Every column that has no field here.
    provenance: Row = field(default_factory=dict)
    painted_lines: list[PaintedLine] | None = None
    horizon: Array | None = None
    lights: Array | None = None  # A table of labels.lights.LIGHT.
    own_columns: tuple[Any, ...] = ()  # The `Column`s that its stages declared.
    # Neither of these is stored. They pass from a stage to its model, and on to the label filter.
    templates: tuple[Array, ...] = ()  # Pictures that the labels are known to fit.
    model_inputs: Row = field(default_factory=dict)

    @property
    def image(self) -> Array:
        """(h, w, 3) RGB of 8 bits. Decoded anew on each use, so keep the result."""
        if isinstance(self.picture, bytes):
            return decoded(self.picture)
        pixels = (
            (self.picture >> 8).astype(np.uint8)
            if self.picture.dtype == np.uint16
            else self.picture
        )
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels

    @property
    def is_grey(self) -> bool:
        if isinstance(self.picture, bytes):
            return open_picture({"bytes": self.picture}).mode in ("L", "I;16")
        return self.picture.ndim == 2

    def with_image(self, image: Array, grey: bool) -> "Sample":
        return replace(self, picture=cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if grey else image)

    @cached_property
    def size_wh(self) -> tuple[int, int]:
        if isinstance(self.picture, bytes):
            return open_picture({"bytes": self.picture}).size
        return self.picture.shape[1], self.picture.shape[0]

    def corners_of(self, label: ObjectLabel) -> Array | None:
        """Those of one of its objects, if that is a runway and they are known."""
        is_listed = self.runways and label.category == RUNWAY and label.runway is not None
        return (self.runways or [])[label.runway or 0].corners if is_listed else None

    def with_columns(self, **values: Any) -> "Sample":
        return replace(self, columns=self.columns | values)

    def through(self, stage: Row, **changes: Any) -> "Sample":
        """The sample with these fields changed, and the stage added to its history."""
        history = {"stages": [*self.provenance.get("stages", ()), stage]}
        return replace(self, provenance=self.provenance | history, **changes)

    def child(self, suffix: str, origin: str) -> "Sample":
        """The sample as a new row that descends from this one."""
        lineage = {"parent": self.id, "template": self.provenance.get("template", self.id)}
        return replace(
            self,
            id=f"{self.id}-{suffix}",
            columns=self.columns | {"origin": origin},
            provenance=self.provenance | lineage,
        )
