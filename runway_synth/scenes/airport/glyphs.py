"""The block characters of runway designators, on the standard grid of 20 by 60 feet.

Lengthwise strokes are 5 wide and crosswise strokes 10 deep, so they read from a low angle.
"""

import numpy as np

from runway_synth.core.types import Array

Quad = tuple[tuple[float, float], ...]
HEIGHT = 60


def _bar(left: float, right: float, bottom: float, top: float) -> Quad:
    return (left, bottom), (right, bottom), (right, top), (left, top)


def _slant(left: float, right: float, left_y: float, right_y: float, depth: float = 11) -> Quad:
    return (left, left_y), (right, right_y), (right, right_y + depth), (left, left_y + depth)


_FOOT, _CAP = _bar(0, 20, 0, 10), _bar(0, 20, 50, 60)
_SIX = (
    *(_FOOT, _bar(0, 5, 10, 46), _bar(15, 20, 10, 26), _bar(5, 20, 26, 36)),
    ((0, 46), (5, 46), (15, 55), (15, 63)),
    ((5, 43), (15, 53), (15, 55), (5, 46)),
)
_STROKES: dict[str, tuple[Quad, ...]] = {
    "0": (_FOOT, _CAP, _bar(0, 5, 10, 50), _bar(15, 20, 10, 50)),
    "1": (_bar(2, 7, 0, 60), ((0, 50), (2, 50), (2, 60), (0, 56))),
    "2": (
        *(_FOOT, _CAP, _bar(0, 5, 44, 50), _bar(15, 20, 47, 50), _bar(0, 5, 10, 12)),
        *(((0, 12), (5, 12), (5, 28), (0, 22)), ((15, 30), (20, 36), (20, 47), (15, 47))),
        _slant(5, 15, 17, 30),
    ),
    "3": (
        *(_FOOT, _CAP, _bar(15, 20, 10, 23), ((15, 23), (20, 23), (20, 28), (15, 34))),
        *(((7, 33), (15, 23), (15, 34), (13, 37)), ((7, 33), (13, 37), (20, 47), (15, 50))),
        ((15, 50), (20, 47), (20, 50), (17, 50)),
    ),
    "4": (
        *(_bar(16, 21, 0, 48), _bar(0, 16, 9, 19), _bar(21, 25, 9, 19)),
        ((0, 19), (5, 19), (16, 60), (11, 60)),
    ),
    "5": (_FOOT, _CAP, _bar(0, 5, 40, 50), _bar(0, 20, 30, 40), _bar(15, 20, 10, 30)),
    "6": _SIX,
    "7": (((0, 50), (20, 50), (23, 60), (0, 60)), ((4, 0), (9, 0), (20, 50), (15, 50))),
    "8": (
        *(_FOOT, _CAP, _bar(5, 15, 27, 37)),
        *(((0, 10), (5, 10), (5, 34), (0, 27)), ((15, 10), (20, 10), (20, 27), (15, 34))),
        *(((0, 37), (5, 30), (5, 50), (0, 50)), ((15, 30), (20, 37), (20, 50), (15, 50))),
    ),
    "9": tuple(tuple((20 - x, 60 - y) for x, y in quad) for quad in _SIX),
    "-": (_bar(0, 14, 25, 35),),
    "L": (_FOOT, _bar(0, 5, 10, 60)),
    "C": (_FOOT, _CAP, _bar(0, 5, 10, 50), _bar(15, 20, 10, 14), _bar(15, 20, 46, 50)),
    "R": (
        *(_CAP, _bar(0, 5, 0, 50), _bar(15, 20, 36, 50), _bar(5, 20, 26, 36)),
        ((15, 0), (20, 0), (14, 26), (9, 26)),
    ),
}
# Alone, a 1 could be taken for a stripe, so it stands on a bar.
_LONE_ONE = np.array([*_STROKES["1"][1:], _bar(2, 7, 10, 60), _bar(-3, 12, 0, 10)]) + (3, 0)
_GLYPHS = {character: np.array(quads, float) for character, quads in _STROKES.items()}


def lettering(text: str, start_m: float, height_m: float) -> Array:
    """Quads in (along, across) metres for text centred on a runway."""
    gap = 20 if text == "11" else 15
    quads, cursor = [], 0.0
    for character in text:
        glyph = _LONE_ONE if text == "1" else _GLYPHS[character]
        quads.append(glyph + (cursor, 0))
        cursor += glyph[..., 0].max() + gap
    centred = np.concatenate(quads) - ((cursor - gap) / 2, 0)
    return centred[..., ::-1] * (height_m / HEIGHT) + (start_m, 0)
