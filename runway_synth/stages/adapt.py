"""Pulls pictures toward the colours and the sharpness of reference images, with no training."""

import cv2
import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import VISIBILITIES_M
from runway_synth.formats.collection import ImageSet, open_to_learn_from
from runway_synth.labels.sample import Sample
from runway_synth.recipe.values import Section, Share
from runway_synth.stages.stage import Stage

MOST_REFERENCES = 300
# A picture takes after one of the references that it is most like, so that night stays night.
NEIGHBOURS = 8
OCTAVES = 4
MOST_GAIN, MOST_LIGHTNESS_SHIFT = 1.8, 0.2
WORKING_SIDE_PX = 1280
_RGB_TO_YCC = np.array([[0.299, 0.587, 0.114], [0.5, -0.419, -0.081], [-0.169, -0.331, 0.5]])
# The rows of a picture's statistics; its columns are brightness and two chromas.
_MEAN, _DEVIATION, _DETAIL = 0, 1, np.s_[2:]


def _octaves(image: Array) -> list[Array]:
    """A Laplacian pyramid of brightness and chroma, finest first."""
    levels: list[Array] = [cv2.transform(image.astype(np.float32), _RGB_TO_YCC)]
    for _ in range(OCTAVES):
        coarse = cv2.pyrDown(levels[-1])
        levels[-1] -= cv2.pyrUp(coarse, dstsize=levels[-1].shape[1::-1])
        levels.append(coarse)
    return levels


def _statistics(octaves: list[Array]) -> Array:
    mean, deviation = (values.ravel() for values in cv2.meanStdDev(octaves[-1]))
    detail = [cv2.meanStdDev(octave)[1].ravel() for octave in octaves[:-1]]
    return np.array([mean, deviation + 1, *(np.add(detail, 0.05))])


def reference_statistics(references: ImageSet) -> Array:
    images = (references.sample(number).image for number in references.spread(MOST_REFERENCES))
    return np.array([_statistics(_octaves(_at_working_size(image))) for image in images])


def _at_working_size(image: Array) -> Array:
    scale = WORKING_SIDE_PX / max(image.shape)
    return (
        image
        if scale >= 1
        else cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    )


class AdaptSettings(Section):
    paths = ("reference",)
    reference: str
    colour: Share = 0.7
    frequency: Share = 1


class Adapt(Stage):
    """No pixel moves, and gains are bounded, so every label stays as it is."""

    Settings, built_in = AdaptSettings, True

    def open(self) -> None:
        references = open_to_learn_from(self.settings.reference)
        self.fingerprints = {"adapt.reference": references.fingerprint}
        self.references = reference_statistics(references)

    def __call__(self, sample: Sample, rng: RandomStream) -> Sample:
        octaves = _octaves(sample.image)
        own, settings = _statistics(octaves), self.settings
        distances = (np.abs(self.references[:, :2] - own[:2]) * (1, 2, 2)).sum((1, 2))
        number = int(rng.one_of(distances.argsort(kind="stable")[:NEIGHBOURS].tolist()))
        theirs = self.references[number]
        gains = (theirs[_DEVIATION] / own[_DEVIATION]).clip(
            1 / MOST_GAIN, MOST_GAIN
        ) ** settings.colour
        detail_gains = (theirs[_DETAIL] / own[_DETAIL] / gains).clip(
            1 / MOST_GAIN, MOST_GAIN
        ) ** settings.frequency
        if (
            sample.columns.get("weather") in VISIBILITIES_M
            or sample.columns.get("lighting") == "night"
        ):
            # More contrast could show what the labels call hidden, and less could hide the rest.
            gains, detail_gains = np.ones(3), detail_gains / detail_gains[-1]
        limit = MOST_LIGHTNESS_SHIFT * own[_MEAN, 0]
        mean = own[_MEAN] + (settings.colour * (theirs[_MEAN] - own[_MEAN])).clip(-limit, limit)
        levels = cv2.transform(octaves[-1], np.c_[np.diag(gains), mean - gains * own[_MEAN]])
        for octave, octave_gains in zip(octaves[-2::-1], (detail_gains * gains)[::-1], strict=True):
            levels = cv2.pyrUp(levels, dstsize=octave.shape[1::-1]) + cv2.transform(
                octave, np.diag(octave_gains)
            )
        picture = cv2.convertScaleAbs(
            cv2.max(cv2.transform(levels, np.linalg.inv(_RGB_TO_YCC)), (0, 0, 0, 0))
        )
        stage = {
            "name": "adapt",
            "colour": settings.colour,
            "frequency": settings.frequency,
            "reference": number,
        }
        return sample.through(stage, picture=picture).child(f"a{self.recipe.seed}", "adapted")
