"""Refuses to test on what was trained on."""

import json
from collections.abc import Iterable

from runway_synth.errors import RunwaySynthError
from runway_synth.formats.collection import ImageSet


def lineage(samples: ImageSet) -> set[str]:
    """The groups of a set's rows, and the templates and photos that they were made from."""
    marks = {
        f"group '{group}'"
        for split in samples.splits.values()
        for group in split.origin.groups
        if group.startswith("photo ")
    }
    for row in samples.rows.columns(["group", "provenance"]).to_pylist():
        marks.add(f"group '{row['group']}'")
        # A photo is the same template under any name.
        stages = json.loads(row["provenance"])["stages"]
        marks.update(f"the photo with checksum {s['sha256'][:16]}" for s in stages if "sha256" in s)
    return marks


def refuse_leaks(trained_on: Iterable[str], test: ImageSet) -> None:
    if shared := sorted(lineage(test).intersection(trained_on)):
        raise RunwaySynthError(
            f"the training data and {test.name} share {shared[0]}"
            f"{f' and {len(shared) - 1:,} more' * (len(shared) > 1)}, so a score would flatter. "
            "Name splits as DIR:SPLIT, or divide by group with `import --split train=0.7 "
            "--split test=0.3`"
        )
