"""Lettering and logos, such as people burn into their videos."""

import string

import cv2
import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.effects.sketch import Sketch

FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX)
INKS = ((255, 255, 255), (255, 255, 255), (190, 190, 195), (255, 215, 70), (225, 60, 50))


def _words(rng: RandomStream) -> str:
    """Letters at random, so that it names nobody; or a date and a time."""
    if rng.happens(0.25):
        return "20{:02d}/{:02d}/{:02d} {:02d}:{:02d}".format(*rng.integers(1, (30, 13, 29, 24, 60)))
    letters = rng.one_of((string.ascii_uppercase, string.ascii_lowercase))
    return " ".join(
        "".join(rng.choice(list(letters), rng.integer(3, 9))) for _ in range(rng.integer(1, 2))
    )


def add_caption(sketch: Sketch, rng: RandomStream) -> None:
    """In a corner, or along the lower edge."""
    text, height, ink = _words(rng), rng.log_between(0.012, 0.035), np.array(rng.one_of(INKS))
    width = 0.75 * height * len(text)
    left = rng.one_of((0.03 + 2 * height, 0.97 - width, 0.5 - width / 2))
    corner = np.array(
        [left, sketch.aspect - rng.between(0.015, 0.05) if rng.happens(0.8) else 0.02 + height]
    )
    if rng.happens(0.2):
        sketch.box(corner - (0.3 * height, 1.3 * height), (width, 1.7 * height), ink[::-1] * 0.25)
    font = rng.one_of(FONTS)
    sketch.text(text, corner + 0.06 * height, height, (15, 15, 15), font)
    sketch.text(text, corner, height, ink, font)
    for _ in range(rng.integer(0, 2)):
        logo = corner + height * ((-1.1, -0.5) + rng.uniform(-0.9, 0.9, (rng.integer(3, 5), 2)))
        sketch.polygon(logo, rng.one_of(INKS))
