"""Which classes of object a dataset holds, and which of them a user means."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import CATEGORIES, DEBRIS_CLASSES
from runway_synth.errors import RunwaySynthError
from runway_synth.store.manifest import Shard, Split
from runway_synth.store.shards import open_shard

ALL_OF_FOD_A = "fod-a"


def _named_objects(folder: Path, shard: Shard) -> tuple[Array, Array, list[str]]:
    """The row of each object, and its class as a place among some names."""
    columns = ["objects.category", *["objects.kind"] * (shard.format_version > 1)]
    objects = open_shard(folder / shard.path).read(columns)["objects"].combine_chunks()
    categories = pc.struct_field(objects, "category")
    names = pa.array(CATEGORIES).take(pc.list_flatten(categories))
    if shard.format_version > 1:
        names = pc.coalesce(pc.list_flatten(pc.struct_field(objects, "kind")), names)
    coded = pc.dictionary_encode(names)
    rows = pc.list_parent_indices(categories).to_numpy()
    return rows, coded.indices.to_numpy(), coded.dictionary.to_pylist()


def _in_order(names: Collection[str]) -> list[str]:
    return [*(name for name in CATEGORIES if name in names), *sorted({*names} - {*CATEGORIES})]


def classes_in(folder: Path, splits: Iterable[Split]) -> list[str]:
    """In the order of their ids, with finer kinds last."""
    shards = (shard for split in splits for shard in split.shards)
    return _in_order({name for shard in shards for name in _named_objects(folder, shard)[2]})


def classes_by_row(folder: Path, shards: Sequence[Shard]) -> dict[str, Array]:
    """For each class, which rows hold one."""
    holding: dict[str, Array] = defaultdict(lambda: np.zeros(sum(s.rows for s in shards), bool))
    first = 0
    for shard in shards:
        rows, codes, names = _named_objects(folder, shard)
        for code, name in enumerate(names):
            holding[name][first + rows[codes == code]] = True
        first += shard.rows
    return {name: holding[name] for name in _in_order(holding)}


def classes_named(wanted: Sequence[str], present: Sequence[str]) -> list[str]:
    known = {name.lower(): [name] for name in (*present, *CATEGORIES)}
    known[ALL_OF_FOD_A] = list(DEBRIS_CLASSES)
    if unknown := [name for name in wanted if name.lower() not in known]:
        names = dict.fromkeys((*CATEGORIES, *present, ALL_OF_FOD_A))
        raise RunwaySynthError(f"class '{unknown[0]}' is not one of {', '.join(names)}")
    return list(dict.fromkeys(name for word in wanted for name in known[word.lower()]))
