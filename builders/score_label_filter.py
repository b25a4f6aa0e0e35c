"""How often the label filter keeps restyled pictures, and rejects those whose runway was harmed."""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.formats.collection import open_image_set
from runway_synth.labels.objects import pixels_of
from runway_synth.labels.sample import Sample
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe, revised
from runway_synth.recipe.model_runs import TemplateSettings
from runway_synth.recipe.recipe import Recipe
from runway_synth.stages.alignment import width_px
from runway_synth.stages.diffusion.templates import unfit
from runway_synth.stages.label_filter import LabelFilter
from runway_synth.stages.variants.stage import weathered

Rng = np.random.Generator
CLEAR = {"conditions.weather": "clear", "conditions.lighting": "day", "diffusion": None}
WEATHER = load_recipe("variants", {f"effects.{name}": 0 for name in ("wipers", "propeller")})


def _bytes(levels: Array) -> Array:
    return levels.clip(0, 255).astype(np.uint8)


def _noise(shape: tuple[int, ...], grain_px: float, rng: Rng) -> Array:
    noise = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), grain_px)
    return np.asarray(noise / noise.std())


def _recoloured(image: Array, rng: Rng) -> Array:
    curves = (np.arange(256)[:, None] / 255) ** rng.uniform(0.5, 1.8, 3) * 255
    table = _bytes(curves[:: rng.choice((1, 1, -1))]).reshape(256, 1, 3)
    return np.asarray(cv2.LUT(np.ascontiguousarray(image[..., rng.permutation(3)]), table))


def _painted(image: Array, rng: Rng) -> Array:
    """Its own texture smoothed away, and another laid on."""
    flat = cv2.bilateralFilter(image, 7, 40, 4)
    return _bytes(flat * (1 + 0.04 * _noise(image.shape[:2], rng.uniform(1, 3), rng))[..., None])


def _redrawn(image: Array, rng: Rng) -> Array:
    """Soft, and wobbling by up to a pixel, as after an autoencoder."""
    rows, columns = np.indices(image.shape[:2], np.float32)
    across, down = (0.4 * _noise(image.shape[:2], 5, rng) for _ in "xy")
    bent = cv2.remap(
        image, columns + across, rows + down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    return cv2.GaussianBlur(bent, (0, 0), rng.uniform(0.6, 1.3))


def _weathered(recipe: Recipe, template: Sample, rng: Rng) -> Sample:
    return weathered(recipe, template, 0, 0, RandomStream(int(rng.integers(2**31))))[0]


def restyled(template: Sample, rng: Rng) -> tuple[Sample, list[Array]]:
    """A picture under other weather and light and in another style, and what to judge it by.

    As in the recipe, that is the template as it is and under the same weather and lighting. The
    latter is drawn anew, with its own sky, visibility, lights and camera.
    """
    sample = _weathered(WEATHER, template, rng)
    if len(sample.objects or ()) != len(template.objects or ()):
        sample = template  # The recipe too avoids conditions that hide a runway.
    asked = {
        f"conditions.{name}": sample.columns.get(name) or usual
        for name, usual in (("weather", "clear"), ("lighting", "day"))
    }
    alike = _weathered(load_recipe(WEATHER, asked), template, rng)
    style = (_recoloured, _painted, _redrawn)[rng.integers(3)]
    return replace(sample, picture=style(sample.image, rng)), [
        alike.image,
        template.image,
    ]


def _grown(mask: Array) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((7, 7)))


def erased(image: Array, mask: Array, rng: Rng) -> Array:
    return cv2.inpaint(image, _grown(mask), 3, cv2.INPAINT_TELEA)


def noise(image: Array, mask: Array, rng: Rng) -> Array:
    return np.where(_grown(mask)[..., None], rng.integers(0, 256, image.shape, np.uint8), image)


def _pasted(ground: Array, image: Array, mask: Array, affine: Array) -> Array:
    size_wh = image.shape[1::-1]
    share = cv2.warpAffine(cv2.blur(_grown(mask).astype(np.float32), (3, 3)), affine, size_wh)[
        ..., None
    ]
    return _bytes(ground * (1 - share) + cv2.warpAffine(image, affine, size_wh) * share)


def _carried(image: Array, mask: Array, affine: Array, rng: Rng) -> Array:
    """The whole picture, or the runway alone."""
    if rng.random() < 0.5:
        return cv2.warpAffine(image, affine, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return _pasted(erased(image, mask, rng), image, mask, affine)


def _amount(rng: Rng) -> float:
    """Half of the cases are right at the limit of a tenth."""
    return 0.1 if rng.random() < 0.5 else rng.uniform(0.1, 0.5)


def moved(image: Array, mask: Array, rng: Rng) -> Array:
    angle, length_px = rng.uniform(0, math.tau), _amount(rng) * width_px(mask)
    shift = np.array([[1, 0, length_px * math.cos(angle)], [0, 1, length_px * math.sin(angle)]])
    return _carried(image, mask, shift, rng)


def scaled(image: Array, mask: Array, rng: Rng) -> Array:
    centre = np.argwhere(mask).mean(0)[::-1].tolist()
    factor = 1 + rng.choice((-1, 1)) * _amount(rng)
    return _carried(image, mask, cv2.getRotationMatrix2D(centre, 0, factor), rng)


def duplicated(image: Array, mask: Array, rng: Rng) -> Array | None:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    factor, side = rng.uniform(0.6, 1.1), 1 if 2 * left + width < image.shape[1] else -1
    affine = cv2.getRotationMatrix2D((left + width / 2, top + height / 2), 0, factor)
    affine[0, 2] += side * width * rng.uniform(1.15, 2)
    middle = affine[0] @ (left + width / 2, top + height / 2, 1)
    fits = factor * width / 2 < middle < image.shape[1] - factor * width / 2
    return _pasted(image, image, mask, affine) if fits else None


HARMS: tuple[Callable[[Array, Array, Rng], Array | None], ...] = (
    moved,
    scaled,
    erased,
    noise,
    duplicated,
)


def label_filter(**settings: object) -> LabelFilter:
    return LabelFilter("label_filter", None, revised({"filter": settings}))


def verdicts(templates: Iterable[Sample], repeats: int) -> dict[str, list[str | None]]:
    """For each kind of case, why each was rejected."""
    # Recolouring can turn night into day, which is no concern of the geometry.
    judge, found = label_filter(min_condition_score=0), defaultdict(list)
    rng = np.random.default_rng(0)
    for template in templates:
        template = replace(template, picture=template.image)
        runways = (label for label in template.objects or () if label.category == RUNWAY)
        mask = pixels_of(max(runways, key=lambda label: label.area), template.size_wh)
        for _ in range(repeats):
            sample, references = restyled(template, rng)
            cases = {"restyled": sample.image} | {
                h.__name__: h(sample.image, mask, rng) for h in HARMS
            }
            for name, picture in cases.items():
                if picture is not None:
                    verdict = judge(replace(sample, picture=picture, templates=tuple(references)))
                    found[name].append(getattr(verdict, "reason", None))
    return found


def rendered(count: int, seed: int, size: str) -> Iterator[Sample]:
    job = pipeline_for(load_recipe("diffusion", CLEAR, seed=seed, size=size), "train")
    fit = (s for s in job.samples(range(100 * count)) if not unfit(s, TemplateSettings()))
    return (next(fit) for _ in range(count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", nargs="?", help="of outlined runways; by default, rendered rows")
    parser.add_argument("--templates", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", default="1280x720")
    given = parser.parse_args()
    templates = (
        open_image_set(given.dataset)
        if given.dataset
        else rendered(given.templates, given.seed, given.size)
    )
    for name, reasons in verdicts(templates, given.repeats).items():
        rejected = sum(map(bool, reasons))
        print(f"{name}: {rejected} of {len(reasons)} rejected ({rejected / len(reasons):.1%})")


if __name__ == "__main__":
    main()
