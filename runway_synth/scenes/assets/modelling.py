"""Builds small models from parts that are described as data. Axes are forward, left and up."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.scenes.assets.faces import face_normals, skin
from runway_synth.scenes.assets.meshes import Model

Piece = Mapping[str, Any]
WET_GLOSS = 0.7


def _circle(sides: int) -> tuple[Array, Array]:
    angles = np.arange(sides) * math.tau / sides
    return np.cos(angles), np.sin(angles)


def _capped(rings: Array) -> Array:
    """Skin between the rings, closed at both ends."""
    first, last = (np.broadcast_to(ring.mean(0), ring.shape) for ring in rings[[0, -1]])
    return skin(np.array([first, *rings, last]))


def _rod(part: Piece, rng: RandomStream) -> Array:
    (cos, sin), profile = _circle(part.get("sides", 12)), np.array(part["rod"], float)
    lift = profile[:, 1].max()
    return _capped(
        np.array([np.c_[0 * cos + x, radius * cos, lift + radius * sin] for x, radius in profile])
    )


def _disc(part: Piece, rng: RandomStream) -> Array:
    (cos, sin), hole, profile = _circle(part.get("sides", 14)), part.get("hole", 0), part["disc"]
    loop = [(hole, 0), *profile, (hole, profile[-1][1]), (hole, 0)]
    faces = skin(np.array([np.c_[radius * cos, radius * sin, 0 * cos + z] for radius, z in loop]))
    return faces if part.get("inner_wall", True) else faces[: -len(cos)]


def _plate(part: Piece, rng: RandomStream) -> Array:
    stations, thick = np.array(part["plate"], float), part["thick"]
    if "repeat" not in part:
        stations[:, 1:] += rng.normal(0, part.get("scatter", 0) / 2, (len(stations), 2))
    x, right, left = stations.T[..., None]
    bevel = np.minimum(part.get("bevel", 0.3) * thick, 0.3 * np.abs(left - right))
    across = np.hstack([right, left, left, left - bevel, right + bevel, right])
    up = thick * np.array([0, 0, 1, 1, 1, 1]) - np.minimum(bevel, 0.9 * thick) * (0, 0, 1, 0, 0, 1)
    return _capped(np.stack(np.broadcast_arrays(x, across, up), axis=2))


def _path(curve: Piece, rng: RandomStream) -> Array:
    if "arc" in curve:
        radius, first_deg, last_deg = curve["arc"]
        angles = np.radians(np.linspace(first_deg, last_deg, 3 + int((last_deg - first_deg) / 12)))
        return np.asarray(radius * np.c_[np.cos(angles), np.sin(angles)])
    if "wander" in curve:
        bends = np.interp(
            np.linspace(0, 4, 32), range(5), rng.normal(0, curve.get("bend", 0.22), 5)
        )
        steps = np.c_[np.cos(bends.cumsum()), np.sin(bends.cumsum())] * curve["wander"] / 32
        return np.asarray(steps.cumsum(0) - steps.cumsum(0).mean(0))
    points = np.array(curve["path"], float)
    for _ in range(2):  # Cutting corners makes a curve.
        quarters = np.stack(
            [0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], 1
        )
        points = np.vstack([points[0], quarters.reshape(-1, 2), points[-1]])
    return points


def _cord(part: Piece, rng: RandomStream) -> Array:
    path, (across, up), (cos, sin) = _path(part["cord"], rng), part["radius"], _circle(8)
    tangents = np.gradient(path, axis=0)
    sides = tangents[:, ::-1] * (-1, 1) / np.hypot(*tangents.T)[:, None]
    tapers = np.linspace(1, part.get("taper", 1), len(path))
    if "ends" in part:  # Plugs or couplings, so many times as thick.
        tapers[[0, 1, 2, 3, -4, -3, -2, -1]] *= part["ends"]
    flat = path[:, None] + cos[:, None] * (sides * across * tapers[:, None])[:, None]
    return _capped(np.dstack([flat, up * (tapers.max() + np.outer(tapers, sin))]))


def _lump(part: Piece, rng: RandomStream) -> Array:
    (cos, sin), rough = _circle(part["sides"]), part["rough"]
    outline, rings = 1 + rng.uniform(-rough, rough, len(cos)), []
    for height in (-0.95, -0.6, 0, 0.55, 0.9):
        radius = outline * math.sqrt(1 - height**2) * (1 + rng.uniform(-rough, rough, len(cos)) / 2)
        rings.append(
            np.c_[radius * cos, radius * sin, 0.95 + height + rng.uniform(0, rough, len(cos))]
        )
    return _capped(np.array(rings)) * part["lump"]


_SHAPES = {"rod": _rod, "disc": _disc, "plate": _plate, "cord": _cord, "lump": _lump}


def turned(points: Array, angle_deg: float) -> Array:
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def _copies(part: Piece, rng: RandomStream) -> Iterator[Array]:
    (shape,) = part.keys() & _SHAPES.keys()
    faces = turned(_SHAPES[shape](part, rng), part.get("turn_deg", 0)) + part.get("at", 0)
    count, *step = part.get("repeat", (1, 0, 0))
    for number in range(count):
        stray = rng.jitter(part.get("scatter", 0)) * (count > 1) * np.sign(step)
        copy = faces + (*(np.multiply(step, number) + stray), 0)
        yield copy
        if part.get("mirror"):
            yield copy[:, ::-1] * (1, -1, 1)


def assemble(
    parts: Sequence[Piece],
    materials: Mapping[str, Piece],
    wear: float,
    rng: RandomStream,
    wet: bool = False,
) -> Model:
    """A later part is drawn over an earlier one, which is right for things seen from above."""
    faces, looks, layers = [], [], []
    for layer, part in enumerate(parts):
        if not rng.happens(part.get("chance", 1)):
            continue
        material, own = materials[part["material"]], rng.fork(part["material"])
        albedo = np.array(own.one_of(material["albedos"])) * own.between(0.8, 1.1)
        made = np.concatenate(list(_copies(part, rng)))
        made = made[np.linalg.norm(face_normals(made), axis=1) > 1e-9]
        faces.append(made)
        metal, gloss = material.get("metal", 0), material.get("gloss", 0) * own.between(0.6, 1.1)
        gloss = max(gloss * (1 - 0.4 * wear), WET_GLOSS * wet)
        printed = own.happens(material.get("print", 0))
        look = (
            *albedo,
            metal * (1 - 0.4 * wear),
            max(wear, material.get("rough", 0)),
            0,
            gloss,
            printed,
        )
        looks.append(np.tile(look, (len(made), 1)))
        # The end of a rod is mostly hidden by the next part along it.
        upright = np.abs(face_normals(made)[:, 2]) < 1e-12
        to_a_point = (made == np.roll(made, 1, axis=1)).all(2).any(1)
        layers.append(np.where(upright & to_a_point & ("rod" in part), 0, layer + 1))
    return Model(*map(np.concatenate, (faces, looks, layers)))
