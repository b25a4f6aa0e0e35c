"""Unit models of solid things. Axes are forward, left and up; the base is centred on the origin."""

import itertools
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from runway_synth.core.types import Array

BLOCK, HOUSE, HANGAR, TANK, TOWER, AIRLINER, LIGHT_AIRCRAFT = range(7)
BUSINESS_JET, TURBOPROP, WIDE_BODY, SHARED_MESHES = range(7, 11)
BODY, TRIM, DARK, OWN = range(4)
METAL, WEAR, GLOW = range(3, 6)  # After the albedo, in a face's own material.
Part = tuple[Array, int]  # Faces (n, 4, 3), anticlockwise from outside, and their colour slot.


class Model(NamedTuple):
    """A mesh made for one scene."""

    faces: Array
    materials: Array
    layers: Array  # Faces of a higher layer are drawn over those of a lower.


class Meshes(NamedTuple):
    faces: Array
    middles: Array
    normals: Array
    slots: Array
    materials: Array
    layers: Array
    starts: Array  # Mesh m owns faces starts[m] to starts[m + 1].


def face_normals(faces: Array) -> Array:
    return np.cross(faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1])


def skin(rings: Array) -> Array:
    """Join (sections, corners, 3) rings by faces that look outward."""
    turned = np.roll(rings, -1, axis=1)
    faces = np.stack([rings[:-1], turned[:-1], turned[1:], rings[1:]], axis=2).reshape(-1, 4, 3)
    inward = (face_normals(faces) * (faces.mean(1) - rings.mean((0, 1)))).sum() < 0
    return faces[:, ::-1] if inward else faces


def _column(sides: int, *sections: tuple[float, float]) -> Array:
    """An upright prism through (height, radius) sections."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    ring = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1) / np.cos(np.pi / sides)
    return skin(np.array([ring * radius + (0, 0, z) for z, radius in sections]))


def _tube(y: float, *sections: tuple[float, float, float]) -> Array:
    """A lengthwise tube through (x, height, radius) sections."""
    angles = np.arange(8) * np.pi / 4
    ring = np.stack([0 * angles, np.cos(angles), np.sin(angles)], axis=1)
    return skin(np.array([ring * radius + (x, y, z) for x, z, radius in sections]))


def _sheet(*corners: tuple[float, float, float]) -> Array:
    return np.array([corners, corners[::-1]], float)


def _paired(faces: Array) -> Array:
    return np.concatenate([faces, faces[:, ::-1] * (1, -1, 1)])


def _roofed(eaves: float, *profile: tuple[float, float]) -> list[Part]:
    """Walls under a roof whose left half runs from the eaves through (y, z) points."""
    points = [(0.5, eaves), *profile]
    roof, gables = [], []
    for (y0, z0), (y1, z1) in itertools.pairwise(points):
        roof.append([(0.5, y0, z0), (-0.5, y0, z0), (-0.5, y1, z1), (0.5, y1, z1)])
        gable = [(0.5, -y0, z0), (0.5, y0, z0), (0.5, y1, z1), (0.5, -y1, z1)]
        gables += [gable, [(-x, -y, z) for x, y, z in gable]]
    walls = np.concatenate([_column(4, (0, 0.5), (eaves, 0.5)), gables])
    return [(walls, BODY), (_paired(np.array(roof)), TRIM)]


def _airliner() -> list[Part]:
    hull = _tube(
        0, (0.5, 0.085, 0.002), (0.46, 0.092, 0.032), (0.38, 0.1, 0.052), (0.05, 0.1, 0.052),
        (-0.24, 0.1, 0.052), (-0.5, 0.128, 0.006),
    )  # fmt: skip
    wing = _sheet(
        (0.12, 0.05, 0.075), (-0.07, 0.05, 0.075), (-0.14, 0.47, 0.115), (-0.1, 0.47, 0.115)
    )
    tail = _sheet(
        (-0.38, 0.02, 0.12), (-0.47, 0.01, 0.12), (-0.51, 0.17, 0.135), (-0.48, 0.17, 0.135)
    )
    fin = _sheet((-0.3, 0, 0.15), (-0.46, 0, 0.14), (-0.5, 0, 0.32), (-0.45, 0, 0.32))
    engine = _tube(0.16, (0.17, 0.045, 0.002), (0.17, 0.045, 0.028), (0.06, 0.045, 0.02))
    leg = _column(4, (0, 0.011), (0.07, 0.005))
    gear = np.concatenate([_paired(leg + (-0.03, 0.09, 0)), leg + (0.37, 0, 0)])
    return [(hull, BODY), (_paired(wing), BODY), (_paired(tail), BODY), (fin, TRIM)] + [
        (_paired(engine), TRIM),
        (gear, DARK),
    ]


def _twin(
    girth: float,
    wing: tuple[float, float, float, float],
    engines: tuple[tuple[float, float, float], ...],
    tail_z: float,
) -> list[Part]:
    """`wing` is its height, half span, root chord and sweep; an engine is at (x, y, z)."""
    (z, span, chord, sweep), axis = wing, 0.045 + girth
    sections = (
        (0.5, -0.3, 0.05),
        (0.45, -0.15, 0.65),
        (0.37, 0, 1),
        (0.05, 0, 1),
        (-0.22, 0, 1),
        (-0.5, 0.5, 0.12),
    )
    hull = _tube(0, *((x, axis + girth * lift, girth * share) for x, lift, share in sections))
    tip = 0.1 - sweep
    wings = _sheet(
        (0.1, 0.5 * girth, z),
        (0.1 - chord, 0.5 * girth, z),
        (tip - 0.045, span, z + 0.02),
        (tip, span, z + 0.02),
    )
    tail = _sheet(
        (-0.39, 0, tail_z), (-0.48, 0, tail_z), (-0.5, 0.17, tail_z), (-0.46, 0.17, tail_z)
    )
    fin = _sheet((-0.3, 0, axis), (-0.46, 0, axis), (-0.49, 0, 0.29), (-0.41, 0, 0.29))
    pods = [
        _tube(y, (x + 0.06, z, 0.002), (x + 0.06, z, 0.024), (x - 0.06, z, 0.016))
        for x, y, z in engines
    ]
    gear = _paired(_column(4, (0, 0.011), (axis, 0.005)) + (-0.03, 0.07, 0))
    return [
        (hull, BODY),
        (_paired(wings), BODY),
        (_paired(tail), BODY),
        (fin, TRIM),
        (_paired(np.concatenate(pods)), TRIM),
        (gear, DARK),
    ]


def _light_aircraft() -> list[Part]:
    hull = _tube(
        0, (0.5, 0.15, 0.005), (0.44, 0.145, 0.05), (0.2, 0.16, 0.085), (0, 0.16, 0.07),
        (-0.5, 0.18, 0.012),
    )  # fmt: skip
    wing = _sheet((0.27, 0, 0.25), (0.08, 0, 0.24), (0.12, 0.66, 0.26), (0.26, 0.66, 0.27))
    tail = _sheet((-0.34, 0, 0.18), (-0.48, 0, 0.18), (-0.47, 0.2, 0.18), (-0.39, 0.2, 0.18))
    fin = _sheet((-0.28, 0, 0.19), (-0.48, 0, 0.19), (-0.53, 0, 0.36), (-0.46, 0, 0.36))
    leg = _column(4, (0, 0.02), (0.1, 0.006))
    gear = np.concatenate([_paired(leg + (0.14, 0.12, 0)), leg + (0.39, 0, 0)])
    return [(hull, BODY), (_paired(wing), BODY), (_paired(tail), BODY), (fin, TRIM), (gear, DARK)]


@cache
def meshes() -> Meshes:
    lid = np.array([[(0.5, 0.5, 1), (-0.5, 0.5, 1), (-0.5, -0.5, 1), (0.5, -0.5, 1)]])
    models: list[list[Part]] = [
        [(_column(4, (0, 0.5), (1, 0.5)), BODY), (lid, TRIM)],
        _roofed(0.62, (0, 1)),
        _roofed(0.7, (0.28, 0.92), (0, 1)),
        [(_column(10, (0, 0.5), (0.92, 0.5)), BODY), (_column(10, (0.92, 0.5), (1, 0)), TRIM)],
        [
            (_column(8, (0, 0.28), (0.78, 0.22), (0.85, 0.42)), BODY),
            (_column(8, (0.85, 0.42), (0.95, 0.5)), DARK),
            (_column(8, (0.95, 0.5), (1, 0)), TRIM),
        ],
        _airliner(),
        _light_aircraft(),
        _twin(0.05, (0.06, 0.46, 0.2, 0.2), ((-0.22, 0.08, 0.125),), 0.29),
        _twin(0.048, (0.145, 0.51, 0.1, 0.015), ((0.12, 0.15, 0.125),), 0.29),
        _twin(0.046, (0.065, 0.47, 0.21, 0.28), ((0.08, 0.16, 0.04), (-0.01, 0.3, 0.048)), 0.11),
    ]
    parts = [part for model in models for part in model]
    counts = [sum(len(faces) for faces, _ in model) for model in models]
    every_face = np.concatenate([faces for faces, _ in parts])
    return Meshes(
        every_face,
        every_face.mean(1),
        face_normals(every_face),
        np.concatenate([np.full(len(faces), slot) for faces, slot in parts]),
        np.zeros((len(every_face), 6)),
        np.zeros(len(every_face), int),
        np.cumsum([0, *counts]),
    )


def meshes_with(models: Sequence[Model]) -> Meshes:
    """The shared meshes, and then these."""
    shared = meshes()
    if not models:
        return shared
    faces, materials, layers = map(np.concatenate, zip(*models, strict=True))
    ends = shared.starts[-1] + np.cumsum([len(model.faces) for model in models])
    own = (
        faces,
        faces.mean(1),
        face_normals(faces),
        np.full(len(faces), OWN),
        materials,
        layers,
        ends,
    )
    return Meshes(*map(np.concatenate, zip(shared, own, strict=True)))
