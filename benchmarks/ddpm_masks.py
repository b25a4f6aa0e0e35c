"""Whether a mask-conditioned DDPM puts the runway where its mask says, beside shuffled masks."""

import argparse
from dataclasses import replace

import numpy as np
from PIL import Image

from runway_synth.jobs import job_for
from runway_synth.recipe_files import load_recipe
from runway_synth.recipe_stages import FilterSettings
from runway_synth.stages.label_filter import LabelFilter
from runway_synth.train.crops import grid_of

BATCH = 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("dataset", help="its test split gives the masks")
    parser.add_argument("--samples", type=int, default=256)
    parser.add_argument("--sheet", default="ddpm-samples.png")
    given = parser.parse_args()
    job = job_for(
        load_recipe("approach", {"source.path": given.dataset, "model.path": given.model}), "test"
    )
    assert job.painting
    briefs = [brief for brief in map(job.source, range(job.rows)) if not brief.refusal][
        : given.samples
    ]
    batches = (briefs[start : start + BATCH] for start in range(0, len(briefs), BATCH))
    images = [s.image for batch in batches for s in job.painting.painter(batch, [0] * len(batch))]
    Image.fromarray(grid_of(np.stack(images[: len(images) // 16 * 16]), 16)).save(given.sheet)
    judge = LabelFilter(FilterSettings())
    for name, pictures in (("own masks", images), ("shuffled masks", images[1:] + images[:1])):
        judged = [
            judge(replace(b.sample, picture=p), b.templates)
            for b, p in zip(briefs, pictures, strict=True)
        ]
        measured = [
            (s.columns["edge_score"], why)
            for s, why in judged
            if s.columns["edge_score"] is not None
        ]
        print(
            f"{name}: {sum(not why for _, why in measured)} of {len(measured)} pass the filter; "
            f"mean edge score {np.mean([score for score, _ in measured]):.2f}"
        )


if __name__ == "__main__":
    main()
