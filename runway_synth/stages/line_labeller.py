"""Labels the paint in taxiing video: the steps of ALINA, with its region and colour found."""

from functools import cache
from typing import Any, Literal, Self

import cv2
import numpy as np
from pydantic import model_validator

from runway_synth.core.files import contents_digest, expanded
from runway_synth.core.random_streams import RandomStream, digest
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import Marking
from runway_synth.errors import RunwaySynthError, require
from runway_synth.labels.sample import Sample
from runway_synth.models.horizon import find_horizon
from runway_synth.recipe.values import Section
from runway_synth.stages.stage import Stage

# The bird's-eye view, in camera heights: how far it reaches to each side, and its resolution.
REACH, COLUMNS_PER_HEIGHT, ROWS = 14, 20, 160
SURROUND = 31  # The side of the square, in its cells, that paint is compared with.
# The likelihood of paint that a pixel needs: on the bright side of an edge, away from any edge, on
# its dark side, and to start a piece of paint from.
BRIGHT_SIDE, NO_EDGE, DARK_SIDE, SURE = 0.3, 0.4, 0.5, 0.6
LEAST_CONTRAST, LEAST_EDGE = 0.06, 0.1
# How much the ratio of white to yellow paint says of the view, and the share of a frame that
# either may cover by mistake.
PAINT_EVIDENCE, STRAY_SHARE = 0.5, 4e-4
PAINT = {"yellow": Marking.YELLOW_PAINT, "white": Marking.WHITE_PAINT}


class LineLabellerSettings(Section):
    paths = ("finder", "classifier")
    finder: str
    classifier: str | None = None
    colour: Literal["yellow", "white"] | None = None

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        if (self.classifier is None) == (self.colour is None):
            raise ValueError("give either a classifier or a colour")
        return self


def _surroundings(region: Array, drops: Array) -> Array:
    """What lies around each pixel, found from above, where paint is as wide far off as nearby."""
    height, width, _ = region.shape
    spans = drops.clip(min=0.01 * width)[:, None]  # A camera height, in pixels, in each row.
    across = np.linspace(-REACH, REACH, 2 * REACH * COLUMNS_PER_HEIGHT, dtype=np.float32)
    rows = np.linspace(0, height - 1, ROWS, dtype=np.float32)[:, None]
    columns = width / 2 + across * spans[rows[:, 0].astype(int)]
    above = cv2.remap(
        region, columns, rows + 0 * across, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    ys, xs = np.indices((height, width), np.float32)
    columns, rows = (
        ((xs - width / 2) / spans + REACH) * COLUMNS_PER_HEIGHT,
        ys * (ROWS - 1) / (height - 1),
    )
    return cv2.remap(
        cv2.medianBlur(above, SURROUND), columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )


def _tone(image: Array, colour: str) -> Array:
    """Yellowness or brightness, as a logarithm so that light of any strength is alike."""
    levels = cv2.LUT(image, np.log(np.arange(256, dtype=np.float32) + 16))
    return cv2.transform(levels, np.array([(0.6, 0.6, -1) if colour == "yellow" else (1 / 3,) * 3]))


def _traverse(candidates: Array, sure: Array) -> Array:
    """The connected pieces of paint that can be reached from a sure pixel."""
    count, pieces = cv2.connectedComponents(candidates.view(np.uint8))
    reached = np.bincount(pieces[sure & candidates], minlength=count) > 0
    return np.asarray(reached[np.asarray(pieces, int)])


def find_paint(image: Array, likelihood: Array, colour: str) -> Array:
    """Where the finder is in doubt, the colour threshold says where paint ends."""
    height, width, _ = image.shape
    (_, left), (_, right) = find_horizon(image)
    top = int(np.clip(min(left, right) - 0.02 * width, 0, height - 2))
    region = image[top:]
    drops = np.arange(top, height, dtype=np.float32) - np.float32((left + right) / 2)
    contrast = _tone(region, colour) - _tone(_surroundings(region, drops), colour)
    near = np.ones((5, 5), np.uint8)
    peak = cv2.dilate(contrast, near)
    # A blurred edge is where the contrast has fallen to half.
    sides = (
        contrast > np.maximum(0.5 * peak, LEAST_CONTRAST),
        peak - cv2.erode(contrast, near) > LEAST_EDGE,
    )
    # A wing or a dark sky can put the horizon too low, so sure paint above it is kept.
    needed = np.full((height, width), SURE)
    needed[top:] = np.select(sides, (BRIGHT_SIDE, DARK_SIDE), NO_EDGE)
    return _traverse(likelihood > needed, likelihood > SURE)


def view_of(guess: str, probability: float, likelihoods: dict[str, Array]) -> str:
    """The classifier's guess, weighed against which colour of paint there is more of."""
    on_runway = np.clip(probability if guess == "runway" else 1 - probability, 1e-6, 1 - 1e-6)
    white, yellow = ((likelihoods[c] > NO_EDGE).mean() + STRAY_SHARE for c in ("white", "yellow"))
    odds = on_runway / (1 - on_runway) * (white / yellow) ** PAINT_EVIDENCE
    return "runway" if odds > 1 else "taxiway"


@cache
def _models(settings: LineLabellerSettings, contents: str) -> tuple[Any, Any]:
    require("evaluate", "line_labeller")
    from runway_synth.models.classifier import Classifier
    from runway_synth.models.paint_finder import PaintFinder

    classifier = Classifier.load(settings.classifier, "cpu") if settings.classifier else None
    if classifier and classifier.column != "view":
        raise RunwaySynthError(f"{settings.classifier} classifies {classifier.column}, not view")
    return PaintFinder.load(settings.finder), classifier


class LineLabeller(Stage):
    Settings, built_in = LineLabellerSettings, True

    def open(self) -> None:
        self.fingerprints = {
            f"line_labeller.{name}": contents_digest(expanded(folder))
            for name in self.settings.paths
            if (folder := getattr(self.settings, name))
        }
        # Part of the cache's key, so that retrained models are loaded anew.
        self.contents = digest(list(self.fingerprints.values()))[:16]
        _models(self.settings, self.contents)

    def __call__(self, sample: Sample, rng: RandomStream) -> Sample:
        image, colour, columns = sample.image, self.settings.colour, sample.columns
        finder, classifier = _models(self.settings, self.contents)
        likelihoods = finder.likelihoods(image)
        if colour is None:
            guess, probability = classifier.classify(image)
            view = view_of(guess, probability, likelihoods)
            colour, columns = "white" if view == "runway" else "yellow", columns | {"view": view}
        stage = {
            "name": "line_labeller",
            "labels": "automatic",
            "colour": colour,
            "models": self.contents,
        }
        paint = find_paint(image, likelihoods[colour], colour)
        return sample.through(
            stage, marking_mask=paint * np.uint8(PAINT[colour]), columns=columns, painted_lines=None
        )
