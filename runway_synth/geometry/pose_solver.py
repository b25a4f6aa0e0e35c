"""Where a camera is, from the pixels of a runway's four corners."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import leastsq

from runway_synth.core.types import Array
from runway_synth.geometry.camera import Camera, facing
from runway_synth.geometry.lenses import Lens

_LOST_PX = 1e6  # Stands for the pixel of a corner that a trial pose puts behind the lens.
_STEPS = np.repeat([1e-8, 1e-5], 3)  # In radians and metres, for differences.
HOPELESS = 3  # A guess that starts this many times worse than the other isn't refined.


class SolvedPose(NamedTuple):
    camera: Camera
    reprojection_px: float  # The root mean square distance of the corners from where it sees them.


def runway_axes(corners_m: Array) -> tuple[Array, Array]:
    """The middle of the threshold, and level rows that point right, along the runway and up."""
    threshold_m = corners_m[:2].mean(0)
    east, north, _ = corners_m[2:].mean(0) - threshold_m
    east, north = np.divide((east, north), np.hypot(east, north))
    return threshold_m, np.array([[north, -east, 0], [east, north, 0], [0, 0, 1]])


def runway_corners_m(length_m: float, width_m: float, rise_m: float = 0.0) -> Array:
    """Of a runway that points north from a threshold at the origin."""
    return np.array([[-1, 0, 0], [1, 0, 0], [1, 1, 1], [-1, 1, 1]]) * (
        width_m / 2,
        length_m,
        rise_m,
    )


def _guesses(lens: Lens, corners: Array, local_m: Array) -> list[Array]:
    """The two poses that a plane allows, as rotation vectors and translations."""
    rays = lens.directions(corners)
    # A pinhole that faces the runway stands in for any lens, even one that sees it side on.
    turn = facing((rays / np.linalg.norm(rays, axis=1, keepdims=True)).mean(0))
    rays = rays @ turn.T
    if not (rays[:, 2] > 0).all():
        return []
    plane = np.linalg.svd(local_m - local_m.mean(0))[2]
    plane[2] = np.cross(*plane[:2])
    flat_m = (local_m - local_m.mean(0)) @ plane.T * (1, 1, 0)
    _, vectors, shifts_m, _ = cv2.solvePnPGeneric(
        flat_m, rays[:, :2] / rays[:, 2:], np.eye(3), np.zeros(4), flags=cv2.SOLVEPNP_IPPE
    )
    guesses = []
    for vector, shift_m in zip(vectors, shifts_m, strict=True):
        if np.isfinite([vector, shift_m]).all():
            rotation = turn.T @ cv2.Rodrigues(vector)[0] @ plane
            shift_m = turn.T @ shift_m.ravel() - rotation @ local_m.mean(0)
            guesses.append(np.r_[cv2.Rodrigues(rotation)[0].ravel(), shift_m])
    return guesses


def solve_pose(lens: Lens, corners: Array, corners_m: Array) -> SolvedPose | None:
    """The pose that puts the corners nearest to these pixels, by least squares through the lens.

    Both are in the pilot's order. None if a corner is missing, or they have no area.
    """
    if not np.isfinite(corners).all() or np.linalg.matrix_rank(corners - corners[0], 1e-6) < 2:
        return None
    threshold_m = corners_m[:2].mean(0)
    local_m = corners_m - threshold_m

    def misses_px(poses: Array) -> Array:
        """(n, 8) for (n, 6) poses."""
        turns = np.array([cv2.Rodrigues(pose[:3])[0].T for pose in poses])
        pixels = lens.project((local_m @ turns + poses[:, None, 3:]).reshape(-1, 3))
        return np.where(np.isnan(pixels), _LOST_PX, pixels).reshape(-1, 8) - corners.ravel()

    def slopes(pose: Array) -> Array:
        misses = misses_px(pose + np.r_[np.diag(_STEPS), np.zeros((1, 6))])
        return np.asarray((misses[:6] - misses[6]).T / _STEPS)

    solved, guesses = [], _guesses(lens, corners, local_m)
    first_misses_px = np.linalg.norm(misses_px(np.array(guesses)), axis=1) if guesses else []
    for guess, first_px in zip(guesses, first_misses_px, strict=True):
        if first_px > HOPELESS * min(first_misses_px):
            continue
        fit = leastsq(
            lambda pose: misses_px(pose[None])[0], guess, Dfun=slopes, full_output=True, maxfev=100
        )
        rotation, miss_px = cv2.Rodrigues(fit[0][:3])[0], float(np.linalg.norm(fit[2]["fvec"]) / 2)
        if miss_px < _LOST_PX / 4:
            solved.append(
                SolvedPose(Camera(lens, rotation, fit[0][3:] - rotation @ threshold_m), miss_px)
            )
    return min(solved, key=lambda pose: pose.reprojection_px, default=None)
