"""Refuses to test on what was trained on."""

from collections.abc import Iterable

from runway_synth.errors import RunwaySynthError
from runway_synth.formats.collection import ImageSet, lineage


def refuse_leaks(trained_on: Iterable[str], test: ImageSet) -> None:
    if shared := sorted(lineage(test).intersection(trained_on)):
        raise RunwaySynthError(
            f"the training data and {test.name} share {shared[0]}"
            f"{f' and {len(shared) - 1:,} more' * (len(shared) > 1)}, so a score would flatter. "
            "Name splits as DIR:SPLIT, or divide by group with `import --split train=0.7 "
            "--split test=0.3`"
        )


def caveats_of(test: ImageSet) -> list[str]:
    guessed = any(split.origin.model_labelled for split in test.splits.values())
    return [f"{test.name} is model-labelled, so scores show agreement with that model"] * guessed
