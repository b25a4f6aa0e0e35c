"""Which classes of object a dataset holds, and which of them a user means."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow.compute as pc

from runway_synth.core.vocabulary import CATEGORIES, DEBRIS_CLASSES
from runway_synth.errors import RunwaySynthError
from runway_synth.store.manifest import Split
from runway_synth.store.shards import open_shard

ALL_OF_FOD_A = "fod-a"


def classes_in(folder: Path, splits: Iterable[Split]) -> list[str]:
    """In the order of their ids, with finer kinds last."""
    categories, kinds = set[int](), set[str]()
    for shard in (shard for split in splits for shard in split.shards):
        columns = ["objects.category", *["objects.kind"] * (shard.format_version > 1)]
        objects = open_shard(folder / shard.path).read(columns)["objects"]
        plain = pc.list_flatten(pc.struct_field(objects, "category"))
        if shard.format_version > 1:
            finer = pc.list_flatten(pc.struct_field(objects, "kind"))
            plain = plain.filter(finer.is_null())
            kinds.update(pc.unique(finer.drop_null()).to_pylist())
        categories.update(pc.unique(plain).to_pylist())
    return list(
        dict.fromkeys([*(CATEGORIES[number] for number in sorted(categories)), *sorted(kinds)])
    )


def classes_named(wanted: Sequence[str], present: Sequence[str]) -> list[str]:
    known = {name.lower(): [name] for name in (*present, *CATEGORIES)}
    known[ALL_OF_FOD_A] = list(DEBRIS_CLASSES)
    if unknown := [name for name in wanted if name.lower() not in known]:
        names = dict.fromkeys((*CATEGORIES, *present, ALL_OF_FOD_A))
        raise RunwaySynthError(f"class '{unknown[0]}' is not one of {', '.join(names)}")
    return list(dict.fromkeys(name for word in wanted for name in known[word.lower()]))
