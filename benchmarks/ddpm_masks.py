"""Whether a mask-conditioned DDPM puts the runway where its mask says, beside shuffled masks."""

import argparse
import itertools
from dataclasses import replace

import numpy as np
from label_filter import label_filter
from PIL import Image

from runway_synth.labels.sample import Sample
from runway_synth.models.training.crops import grid_of
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe
from runway_synth.stages.label_filter import measure

BATCH = 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("dataset", help="its test split gives the masks")
    parser.add_argument("--samples", type=int, default=256)
    parser.add_argument("--sheet", default="ddpm-samples.png")
    given = parser.parse_args()
    settings = {"source.path": given.dataset, "model.path": given.model, "filter": False}
    recipe = load_recipe("approach", settings | {"compute.batch_size": BATCH})
    pipeline = pipeline_for(recipe, "test")
    samples = list(itertools.islice(pipeline.samples(range(pipeline.rows)), given.samples))
    images = [sample.image for sample in samples]
    Image.fromarray(grid_of(np.stack(images[: len(images) // 16 * 16]), 16)).save(given.sheet)
    for name, pictures in (("own masks", images), ("shuffled masks", images[1:] + images[:1])):
        tried = [replace(s, picture=p) for s, p in zip(samples, pictures, strict=True)]
        scores = [measure(sample, sample.templates)["edge_score"] for sample in tried]
        measured = [
            sample for sample, score in zip(tried, scores, strict=True) if score is not None
        ]
        print(
            f"{name}: {sum(isinstance(label_filter()(s), Sample) for s in measured)} of "
            f"{len(measured)} pass the filter; mean edge score "
            f"{np.mean(list(filter(None, scores))):.2f}"
        )


if __name__ == "__main__":
    main()
