"""Measures whether one picture shows a runway where another does, whatever its colours."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from runway_synth.core.types import Array

# Runways are resampled to this width, so that scores and drift mean the same at any range.
CLOSE_WIDTH_PX, SEARCH_WIDTH_PX = 72, 30
NARROWEST_PX = 8
MOST_ENLARGEMENT = 1.5  # Beyond it, only grain would be compared.
SCALES = (1, 0.96, 1.04, 0.92, 1.08, 0.88, 1.12, 0.83, 1.18, 0.75, 1.28)
REACH = 0.3  # In widths.
# A runway slides along itself almost unchanged, so a fit elsewhere must be clearly better.
CLEARLY_BETTER = 0.04
# Other runways are looked for at these sizes, and leaning as parallel ones do.
SEARCH_SCALES, SEARCH_LEANS = (0.62, 0.76, 0.93, 1.14), (0, -0.7, 0.7)
MAX_SEARCH_PIXELS = 600_000


@dataclass(frozen=True)
class Fit:
    edges: float  # Correlations from -1 to 1, along the outline and inside it.
    markings: float | None
    drift: float  # How far the best fit lies from the labelled place, in runway widths.
    best: float  # The correlation there.


def width_px(mask: Array) -> int:
    """A runway's width where it is widest."""
    return int(np.count_nonzero(mask, axis=1).max())


def _resized(plane: Array, scale: float) -> Array:
    size_wh = [max(round(side * scale), 1) for side in plane.shape[1::-1]]
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(plane, size_wh, interpolation=interpolation)


def _directions(image: Array) -> Array:
    """Edge directions as doubled angles, which are the same for light on dark as dark on light."""
    soft = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 0.9)
    across, down = cv2.Sobel(soft, -1, 1, 0, ksize=1), cv2.Sobel(soft, -1, 0, 1, ksize=1)
    add_channels = np.ones((1, 3), np.float32)
    xx, yy, xy = (cv2.transform(p, add_channels) for p in (across**2, down**2, across * down))
    energy = xx + yy
    field = cv2.merge([xx - yy, 2 * xy]) / (energy + cv2.blur(energy, (11, 11)) + 1)[..., None]
    # Foreshortened ground is streaked everywhere, which says nothing about where things are.
    return np.asarray(field - cv2.blur(field, (9, 9)))


def _energy(field: Array) -> Array:
    return field[..., 0] ** 2 + field[..., 1] ** 2


def _correlations(field: Array, pattern: Array, weights: Array) -> Array:
    """Of a weighted pattern with a field, at every place where it fits."""
    products = cv2.matchTemplate(field, pattern * weights[..., None], cv2.TM_CCORR)
    energies = cv2.matchTemplate(_energy(field), weights, cv2.TM_CCORR).clip(min=0)
    # The floor keeps a blank patch from matching by its last few specks.
    return products / np.sqrt(
        (energies + 0.01 * weights.sum()) * (_energy(pattern) * weights).sum() + 1e-9
    )


def _window(plane: Array, box: tuple[int, ...], margin_px: int, border: int) -> Array:
    left, top, width, height = box
    shift = np.array([[1, 0, margin_px - left], [0, 1, margin_px - top]], float)
    size_wh = width + 2 * margin_px, height + 2 * margin_px
    return cv2.warpAffine(plane, shift, size_wh, flags=cv2.INTER_NEAREST, borderMode=border)


class _CloseUp:
    """The surroundings of one runway, at a fixed scale."""

    def __init__(self, mask: Array, wanted_px: int) -> None:
        self._box = tuple(cv2.boundingRect(mask.view(np.uint8)))
        width, longest = width_px(mask), max(self._box[2:])
        self.scale = min(wanted_px / width, 4 * wanted_px / longest, MOST_ENLARGEMENT)
        self.width = width * self.scale
        self._margin_px = round(REACH * width + 0.15 * longest + 6 / self.scale)
        shares = _window(mask.view(np.uint8), self._box, self._margin_px, cv2.BORDER_CONSTANT)
        solid = (_resized(shares.astype(np.float32), self.scale) > 0.3).view(np.uint8)
        self.weights = cv2.dilate(solid, np.ones((5, 5))).astype(np.float32)
        self.inside = cv2.erode(solid, np.ones((7, 7))).astype(np.float32)
        left, top, width, height = cv2.boundingRect(self.weights.astype(np.uint8))
        self.tight = np.s_[top : top + height, left : left + width]

    def directions(self, image: Array) -> Array:
        window = _window(image, self._box, self._margin_px, cv2.BORDER_REPLICATE)
        return _directions(_resized(window, self.scale))


def fit(template: Array, image: Array, mask: Array) -> Fit:
    """Compare the masked runway of a template with the same place in an image."""
    close = _CloseUp(mask, CLOSE_WIDTH_PX)
    pattern, field = close.directions(template)[close.tight], close.directions(image)
    weights, inside = close.weights[close.tight], close.inside[close.tight]
    middle = np.array([(span.start + span.stop) / 2 for span in close.tight])
    drifts, scores = [], []
    for scale in SCALES:
        scaled = _resized(weights, scale)
        found = _correlations(field, _resized(pattern, scale), scaled)
        rows, columns = (
            np.arange(found.shape[axis]) + scaled.shape[axis] / 2 - middle[axis] for axis in (0, 1)
        )
        # Half a pixel of the original is lost to rounding.
        shifts = (np.hypot(rows[:, None], columns) - close.scale / 2).clip(min=0) / close.width
        drifts.append(np.hypot(shifts, scale - 1).ravel())
        scores.append(found.ravel())
    drift, score = np.concatenate(drifts), np.concatenate(scores)

    def in_place(part: Array) -> float:
        rows, columns = close.tight
        nearby = field[rows.start - 1 : rows.stop + 1, columns.start - 1 : columns.stop + 1]
        return float(_correlations(nearby, pattern, part).max())

    return Fit(
        in_place(weights - inside),
        in_place(inside) if inside.sum() > 100 else None,
        float(drift[score >= score.max() - CLEARLY_BETTER].min()),
        float(score.max()),
    )


def _leaning(plane: Array, lean: float) -> Array:
    height, width = plane.shape[:2]
    shear = np.array([[1, lean, max(-lean * height, 0)], [0, 1, 0]], float)
    size_wh = width + round(abs(lean) * height), height
    return cv2.warpAffine(plane, shear, size_wh, borderMode=cv2.BORDER_REPLICATE)


def _refined(image: Array, corner: Sequence[int], pattern: Array, weights: Array) -> float:
    """The best match near a candidate, over the sizes between those that were searched."""
    box = (*corner, *weights.shape[::-1])
    window = _window(image, box, max(weights.shape) // 8 + 3, cv2.BORDER_REPLICATE)
    fields = (_directions(_resized(window, scale)) for scale in np.linspace(0.86, 1.14, 9))
    return float(max(_correlations(field, pattern, weights).max() for field in fields))


def extra_runway_score(template: Array, image: Array, mask: Array, paved: Array) -> float:
    """How much the masked runway looks like anything in the image that lies off `paved` ground."""
    close = _CloseUp(mask, SEARCH_WIDTH_PX)
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box, margin_px = (left, top, width, height), round(6 / close.scale)
    shape = _window(mask.view(np.uint8), box, margin_px, cv2.BORDER_CONSTANT).astype(np.float32)
    patterns = []
    # A repainted double looks like the repainted runway, and a copied one like the template's.
    for source, leans in ((image, SEARCH_LEANS), (template, (0,))):
        picture = _resized(_window(source, box, margin_px, cv2.BORDER_REPLICATE), close.scale)
        for lean in leans:
            solid = _leaning(_resized(shape, close.scale), lean) > 0.3
            weights = cv2.dilate(solid.view(np.uint8), np.ones((3, 3))).astype(np.float32)
            patterns.append((_directions(_leaning(picture, lean)), weights))
    candidates = []
    for size in SEARCH_SCALES:
        scale = close.scale / size
        if scale**2 * mask.size > MAX_SEARCH_PIXELS:
            continue
        small, taken = _resized(image, scale), _resized(paved.astype(np.float32), scale)
        field = _directions(small)
        for pattern, weights in patterns:
            if np.less_equal(weights.shape, taken.shape).all():
                free = cv2.matchTemplate(taken, weights, cv2.TM_CCORR) < 0.25 * weights.sum()
                _, score, _, corner = cv2.minMaxLoc(_correlations(field, pattern, weights) * free)
                candidates.append((score, (small, corner, pattern, weights)))
    candidates.sort(key=lambda candidate: -candidate[0])
    return max((_refined(*found) for score, found in candidates[:4] if score > 0), default=0.0)
