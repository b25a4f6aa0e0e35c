"""SSIM of derived rows against their templates, which are looked up or rendered again."""

from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np
from skimage.metrics import structural_similarity
from tqdm.auto import tqdm

from runway_synth._version import GENERATOR
from runway_synth.core.types import Array
from runway_synth.effects.framing import warp_image
from runway_synth.formats.collection import ImageSet
from runway_synth.labels.sample import Sample
from runway_synth.recipe.loading import revised
from runway_synth.recipe.recipe import Effects
from runway_synth.sources.rendered import RenderedSource
from runway_synth.stages.diffusion.templates import CAMERA_FAULTS


def ssim(first: Array, second: Array) -> float:
    """On grey levels, with the settings of Wang and others (2004)."""
    greys = (
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32) for image in (first, second)
    )
    return float(
        structural_similarity(
            *greys, data_range=255, gaussian_weights=True, use_sample_covariance=False
        )
    )


def _rendered_again(sample: Sample, samples: ImageSet) -> Sample | None:
    split = samples.splits.get(sample.provenance.get("split", ""))
    if not split or split.origin.generator != GENERATOR:
        return None
    recipe = revised(split.origin.recipe)
    if recipe.source.path or recipe.airport.file:
        return None
    source, names = (
        RenderedSource(recipe, sample.provenance["split"]),
        [s.name for s in recipe.stages],
    )
    if "variants" in names or "diffusion" in names:
        source = source.by_clear_day(Effects.model_fields if "variants" in names else CAMERA_FAULTS)
    return source(sample.provenance["index"])


def template_likeness(
    samples: ImageSet, others: Sequence[ImageSet], limit: int
) -> Iterator[tuple[int, float | None]]:
    """For rows that have a template: their number and SSIM, or None if the template is missing."""

    @cache
    def places() -> dict[str, tuple[ImageSet, int]]:
        datasets = (other for other in others if not other.files)
        return {
            name: (s, n)
            for s in datasets
            for n, name in enumerate(s.rows.columns(["id"])["id"].to_pylist())
        }

    for number in tqdm(samples.spread(limit), "SSIM", unit="row", leave=False):
        sample = samples.sample(number)
        if not (parent_id := sample.provenance.get("parent")):
            continue
        place = places().get(parent_id)
        parent = _rendered_again(sample, samples) or (place and place[0].sample(place[1]))
        if not parent:
            yield number, None
            continue
        affine = np.eye(3)
        for stage in sample.provenance["stages"][len(parent.provenance["stages"]) :]:
            affine = np.vstack([stage.get("affine", np.eye(3)[:2]), (0, 0, 1)]) @ affine
        yield number, ssim(sample.image, warp_image(parent.image, affine, sample.size_wh))
