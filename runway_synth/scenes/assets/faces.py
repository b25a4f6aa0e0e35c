"""Quads in space, as (n, 4, 3) corners that run anticlockwise seen from outside."""

import numpy as np

from runway_synth.core.types import Array

BODY, TRIM, DARK, WING, OWN = range(5)  # Where a face takes its colour from.
Part = tuple[Array, int]  # Faces, and their colour's slot.
SOFTEST_CREASE = 0.6  # Faces whose normals agree less than this meet at an edge that shows.


def face_normals(faces: Array) -> Array:
    return np.cross(faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1])


def skin(rings: Array) -> Array:
    """Join (sections, corners, 3) rings by faces that look outward."""
    turned = np.roll(rings, -1, axis=1)
    faces = np.stack([rings[:-1], turned[:-1], turned[1:], rings[1:]], axis=2).reshape(-1, 4, 3)
    inward = (face_normals(faces) * (faces.mean(1) - rings.mean((0, 1)))).sum() < 0
    return faces[:, ::-1] if inward else faces


def column(sides: int, *sections: tuple[float, float]) -> Array:
    """An upright prism through (height, radius) sections."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    ring = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1) / np.cos(np.pi / sides)
    return skin(np.array([ring * radius + (0, 0, z) for z, radius in sections]))


def tube(y: float, *sections: tuple[float, float, float], sides: int = 8) -> Array:
    """A lengthwise tube through (x, height, radius) sections."""
    angles = np.arange(sides) * 2 * np.pi / sides
    ring = np.stack([0 * angles, np.cos(angles), np.sin(angles)], axis=1)
    return skin(np.array([ring * radius + (x, y, z) for x, z, radius in sections]))


def sheet(*corners: tuple[float, float, float]) -> Array:
    return np.array([corners, corners[::-1]], float)


def paired(faces: Array) -> Array:
    return np.concatenate([faces, faces[:, ::-1] * (1, -1, 1)])


def bends_of(faces: Array) -> Array:
    """(n, 3, 3): how each face's normal turns for a step across it, so that a prism looks round."""
    areas = face_normals(faces)
    normals = areas / np.linalg.norm(areas, axis=1, keepdims=True)
    middles = (faces + np.roll(faces, -1, axis=1)) / 2
    keys = (middles.reshape(-1, 3) @ (1, np.pi, np.e**2)).round(9)
    order, across = keys.argsort(), np.arange(len(keys)) // 4
    shared = np.flatnonzero(np.diff(keys[order]) == 0)
    across[order[shared]], across[order[shared + 1]] = order[shared + 1] // 4, order[shared] // 4
    neighbours = across.reshape(-1, 4)
    soft = (normals[neighbours] * normals[:, None]).sum(2, keepdims=True) > SOFTEST_CREASE
    # By area, so that a narrow bevel leaves the plate beside it flat.
    at_edges = areas[:, None] + areas[neighbours] * soft
    at_edges /= np.linalg.norm(at_edges, axis=2, keepdims=True)
    steps, turns = middles[:, 2:] - middles[:, :2], at_edges[:, 2:] - at_edges[:, :2]
    steps /= np.square(steps).sum(2, keepdims=True) + 1e-12
    return np.asarray(turns.transpose(0, 2, 1) @ steps)
