"""What a runway's four corners in a picture say about their order and their depth."""

import numpy as np

from runway_synth.core.types import Array

# In frames. Corners this far out are beside the camera, where their shape tells nothing, and
# only a source that knows their order can have computed them.
FAR_OUTSIDE = 50
SMALL_PX = 10  # In a smaller runway, errors of labelling outweigh perspective.


def _in_space(corners: Array, size_wh: tuple[int, int]) -> Array:
    """The corners in camera axes, up to scale, behind a lens of about 53 degrees.

    A parallelogram's diagonals share a midpoint, which fixes the ratios of its corners' depths.
    """
    rays = np.c_[(corners - np.divide(size_wh, 2)) / max(size_wh), np.ones(4)]
    depths = np.abs(np.linalg.svd((rays * [[1], [-1], [1], [-1]]).T)[2][-1])
    return rays * np.maximum(depths / depths.max(), 1e-3)[:, None]


def pilot_order(corners: Array, size_wh: tuple[int, int]) -> Array:
    """Four corners in any order, as near-left, near-right, far-right, far-left."""
    if np.abs(corners).max() > FAR_OUTSIDE * max(size_wh):
        return corners
    right, down = (corners - corners.mean(0)).T
    ring = np.argsort(np.arctan2(-down, right))
    points = _in_space(corners[ring], size_wh)

    def merit(turn: int) -> tuple[bool, float]:
        order = np.roll(np.arange(4), -turn)
        near, far = points[order[:2]], points[order[2:]]
        # A runway is longer than it is wide, and its near end is less deep and mostly lower.
        lengthwise = np.linalg.norm(far.mean(0) - near.mean(0)) > np.linalg.norm(near[1] - near[0])
        run_px = corners[ring[order[:2]]].mean(0) - corners[ring[order[2:]]].mean(0)
        lower = run_px[1] / (np.hypot(*run_px) + 1e-9)
        # Seen from the side, either end may be the threshold, so a given order is left alone.
        as_given = (ring[order] == np.arange(4)).all()
        if np.ptp(corners, axis=0).max() < SMALL_PX:
            return True, float(lower + 0.5 * as_given)
        return bool(lengthwise), float(
            np.log(far[0, 2] / near[0, 2]) + 0.5 * lower + 0.5 * as_given
        )

    return corners[np.roll(ring, -max(range(4), key=merit))]


def misordered(found: Array, true: Array) -> bool:
    """Whether corners lie where the true ones do, but go by each other's names."""
    rings = [np.roll(np.arange(4)[::way], turn) for way in (1, -1) for turn in range(4)]
    misses_px = np.hypot(*(found[rings] - true).transpose(2, 0, 1)).mean(1)
    return bool(3 * misses_px.min() < misses_px[0])
