"""The columns that users' stages add."""

from collections.abc import Mapping, Sequence
from types import GenericAlias
from typing import Any

import numpy as np
import pyarrow as pa

from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.columns import COLUMN_NAMES
from runway_synth.labels.features import INTEGER, Feature, arrow_type, feature_of
from runway_synth.labels.sample import Sample


def _plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _kind_of(values: Sequence[Any]) -> Any:
    kinds = {type(value) for value in values if value is not None}
    if kinds == {list}:
        return GenericAlias(list, _kind_of([item for value in values for item in value or ()]))
    # Whole numbers beside others, and the items of lists that are all empty, count as floats.
    return float if kinds in ({int, float}, set()) else kinds.pop()


def features_seen(samples: Sequence[Sample]) -> dict[str, Feature]:
    names = sorted({name for sample in samples for name in sample.columns} - COLUMN_NAMES)
    values = {name: [_plain(sample.columns.get(name)) for sample in samples] for name in names}
    return {
        name: feature_of(_kind_of(seen))
        for name, seen in values.items()
        if seen.count(None) < len(seen)
    }


def conformed(row: Row, own: Mapping[str, Feature]) -> Row:
    """The row with every one of these columns, or an error if it holds what they can't."""
    for name in row.keys() - COLUMN_NAMES:
        row[name] = value = _plain(row[name])
        try:
            pa.scalar(value, arrow_type(own[name]) if name in own else pa.null())
            fits = not (isinstance(value, float) and own[name] == INTEGER)
        except (pa.ArrowException, OverflowError):
            fits = False
        if not fits:
            raise RunwaySynthError(
                f"row {row['id']} has {value!r:.60} in column '{name}', unlike the first rows; "
                f"declare its type, as in stage.columns = [Column('{name}', float)]"
            )
    return dict.fromkeys(own) | row
