"""Pictures of a model's mistakes: truth and prediction close up, with the whole frame inset."""

from collections.abc import Sequence

import cv2
import numpy as np

from runway_synth.core.types import Array
from runway_synth.geometry.polygons import box_corners
from runway_synth.labels.drawing import PREDICTION_COLOUR, TRUTH_COLOUR, draw_corners
from runway_synth.labels.sample import Sample

WORST_CASES = 12
LEGEND = (
    "Truth is green and the prediction is pink. The thick side of an outline is its threshold. "
    "The inset is the whole frame."
)
SIZE_WH, INSET_PX, MOST_ZOOM = (640, 400), 176, 8
Shape = tuple[tuple[float, ...], Array | None]  # A box, and a runway's corners if it has them.


def compared(sample: Sample, truth: Sequence[Shape], predicted: Sequence[Shape]) -> Array:
    image, frame_wh = sample.image, np.array(sample.size_wh)
    points = [box_corners(bbox) for bbox, _ in (*truth, *predicted)] or [
        box_corners((0, 0, *frame_wh))
    ]
    points += [corners for _, corners in (*truth, *predicted) if corners is not None]
    start, end = (f(np.concatenate(points), 0).clip(0, frame_wh) for f in (np.nanmin, np.nanmax))
    zoom = np.clip(
        (SIZE_WH / (1.6 * (end - start) + 8)).min(), (SIZE_WH / frame_wh).min(), MOST_ZOOM
    )
    room = frame_wh - SIZE_WH / zoom
    origin = ((start + end - SIZE_WH / zoom) / 2).clip(
        np.minimum(room / 2, 0), np.maximum(room, room / 2)
    )
    affine = np.c_[np.eye(2) * zoom, (0.5 - origin) * zoom - 0.5]
    smoothing = cv2.INTER_CUBIC if zoom > 3 else cv2.INTER_LINEAR
    picture = cv2.warpAffine(image, affine, SIZE_WH, flags=smoothing)
    if (room > 0).any():
        shrink = INSET_PX / frame_wh.max()
        # Averaging is quick only by halves, so the picture is first brought to twice the size.
        twice = cv2.resize(image, 2 * (frame_wh * shrink).round().clip(1).astype(int))
        inset = cv2.resize(twice, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        window = np.r_[origin, SIZE_WH / zoom] * shrink
        cv2.rectangle(inset, window.round().astype(int).tolist(), (255, 255, 255))
        picture[: len(inset) + 2, : inset.shape[1] + 2] = 255
        picture[: len(inset), : inset.shape[1]] = inset
    for shapes, colour in ((truth, TRUTH_COLOUR), (predicted, PREDICTION_COLOUR)):
        for bbox, corners in shapes:
            box = (np.array(bbox) - (*origin, 0, 0)) * zoom
            draw_corners(
                picture, box, None if corners is None else (corners - origin) * zoom, colour
            )
    return picture


def conditions_text(sample: Sample) -> str:
    columns = sample.columns
    words = [columns.get(name) for name in ("weather", "lighting", "surface", "background")]
    for name, text in (
        ("distance_m", "{:,.0f} m out"),
        ("lateral_angle_deg", "{:+.1f}° off the centreline"),
        ("visibility_m", "visibility {:,.0f} m"),
        ("sun_elevation_deg", "sun at {:.0f}°"),
    ):
        words.append(columns.get(name) is not None and text.format(columns[name]))
    words.append(
        columns.get("occlusion") not in (None, "none") and f"{columns['occlusion']} occlusion"
    )
    return ", ".join(filter(None, words))


def caption(sample: Sample, fault: str) -> str:
    return " · ".join(filter(None, (fault, conditions_text(sample), sample.id)))
