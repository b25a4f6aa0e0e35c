"""Unit models of solid things. Axes are forward, left and up; the base is centred on the origin."""

import itertools
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from runway_synth.core.types import Array, Vector
from runway_synth.scenes.assets.aircraft import AIRCRAFT_TYPES, aircraft_parts
from runway_synth.scenes.assets.faces import (
    BODY,
    DARK,
    OWN,
    TRIM,
    Part,
    bends_of,
    column,
    face_normals,
    paired,
    skin,
)

BLOCK, HOUSE, HANGAR, TANK, TOWER, HIPPED, CROSS_GABLED, GARAGED, STEPPED, FIRST_AIRCRAFT = range(
    10
)
SHARED_MESHES = FIRST_AIRCRAFT + len(AIRCRAFT_TYPES)
METAL, WEAR, GLOW, GLOSS, PRINT, MATERIAL_FIELDS = range(3, 9)  # After the albedo.


class Model(NamedTuple):
    """A mesh made for one scene."""

    faces: Array
    materials: Array
    layers: Array  # Faces of a higher layer are drawn over those of a lower.


class Meshes(NamedTuple):
    faces: Array
    middles: Array
    normals: Array
    bends: Array
    slots: Array
    materials: Array
    layers: Array
    starts: Array  # Mesh m owns faces starts[m] to starts[m + 1].


def aircraft_mesh(name: str) -> int:
    return FIRST_AIRCRAFT + list(AIRCRAFT_TYPES).index(name)


def _roofed(eaves: float, *profile: tuple[float, float]) -> list[Part]:
    """Walls under a roof whose left half runs from the eaves through (y, z) points."""
    points = [(0.5, eaves), *profile]
    roof, gables = [], []
    for (y0, z0), (y1, z1) in itertools.pairwise(points):
        roof.append([(0.5, y0, z0), (-0.5, y0, z0), (-0.5, y1, z1), (0.5, y1, z1)])
        gable = [(0.5, -y0, z0), (0.5, y0, z0), (0.5, y1, z1), (0.5, -y1, z1)]
        gables += [gable, [(-x, -y, z) for x, y, z in gable]]
    walls = np.concatenate([column(4, (0, 0.5), (eaves, 0.5)), gables])
    return [(walls, BODY), (paired(np.array(roof)), TRIM)]


def _hipped_roof() -> Array:
    eaves = np.array([(0.5, 0.5, 0.62), (-0.5, 0.5, 0.62), (-0.5, -0.5, 0.62), (0.5, -0.5, 0.62)])
    return skin(np.array([eaves, eaves * (0.45, 0, 0) + (0, 0, 1)]))


def _placed(parts: list[Part], size: Vector, place: Vector) -> list[Part]:
    return [(faces * size + place, slot) for faces, slot in parts]


def _across(parts: list[Part]) -> list[Part]:
    return [(faces[..., [1, 0, 2]] * (-1, 1, 1), slot) for faces, slot in parts]


@cache
def meshes() -> Meshes:
    lid = np.array([[(0.5, 0.5, 1), (-0.5, 0.5, 1), (-0.5, -0.5, 1), (0.5, -0.5, 1)]])
    block, house = [(column(4, (0, 0.5), (1, 0.5)), BODY), (lid, TRIM)], _roofed(0.62, (0, 1))
    models: list[list[Part]] = [
        block,
        house,
        _roofed(0.7, (0.28, 0.92), (0, 1)),
        [(column(10, (0, 0.5), (0.92, 0.5)), BODY), (column(10, (0.92, 0.5), (1, 0)), TRIM)],
        [
            (column(8, (0, 0.28), (0.78, 0.22), (0.85, 0.42)), BODY),
            (column(8, (0.85, 0.42), (0.95, 0.5)), DARK),
            (column(8, (0.95, 0.5), (1, 0)), TRIM),
        ],
        [(column(4, (0, 0.46), (0.62, 0.46)), BODY), (_hipped_roof(), TRIM)],
        [
            *_placed(house, (1, 0.6, 1), (0, -0.2, 0)),
            *_placed(_across(house), (0.45, 0.55, 0.9), (0.25, 0.22, 0)),
        ],
        [
            *_placed(house, (0.68, 1, 1), (-0.16, 0, 0)),
            *_placed(block, (0.32, 0.7, 0.42), (0.34, 0.1, 0)),
            *_placed(block, (0.06, 0.08, 0.25), (-0.3, 0.08, 0.85)),
        ],
        [
            *_placed(block, (0.6, 1, 0.93), (-0.2, 0, 0)),
            *_placed(block, (0.4, 0.8, 0.6), (0.3, 0, 0)),
            *_placed(block, (0.2, 0.3, 0.07), (-0.2, 0.1, 0.93)),
        ],
        *map(aircraft_parts, AIRCRAFT_TYPES.values()),
    ]
    parts = [part for model in models for part in model]
    counts = [sum(len(faces) for faces, _ in model) for model in models]
    every_face = np.concatenate([faces for faces, _ in parts])
    return Meshes(
        every_face,
        every_face.mean(1),
        face_normals(every_face),
        np.zeros((len(every_face), 3, 3)),
        np.concatenate([np.full(len(faces), slot) for faces, slot in parts]),
        np.zeros((len(every_face), MATERIAL_FIELDS)),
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
        np.concatenate([bends_of(model.faces) for model in models]),
        np.full(len(faces), OWN),
        materials,
        layers,
        ends,
    )
    return Meshes(*map(np.concatenate, zip(shared, own, strict=True)))
