"""Column types, in the JSON form that `datasets` keeps in Parquet metadata.

Importing `datasets` to declare them would take a quarter of a short build's time.
"""

from typing import Any, get_args, get_origin

import pyarrow as pa

from runway_synth.errors import RunwaySynthError

Feature = dict[str, Any]


def value(dtype: str) -> Feature:
    return {"dtype": dtype, "_type": "Value"}


def list_of(feature: Feature) -> Feature:
    # Lists have no fixed length, because Parquet readers disagree about null ones that do.
    return {"feature": feature, "_type": "List"}


TEXT, FLAG, NUMBER, INTEGER = map(value, ("string", "bool", "float64", "int64"))
NUMBERS = list_of(NUMBER)
POINTS = list_of(NUMBERS)
IMAGE: Feature = {"_type": "Image"}
_OF_TYPE = {str: TEXT, bool: FLAG, float: NUMBER, int: INTEGER}


def feature_of(kind: Any) -> Feature:
    """Of str, bool, float, int or a list of them, such as list[float]."""
    if get_origin(kind) is list:
        return list_of(feature_of(*get_args(kind)))
    if kind not in _OF_TYPE:
        raise RunwaySynthError(f"a column holds str, bool, float, int or lists of them, not {kind}")
    return _OF_TYPE[kind]


def arrow_type(feature: Feature) -> pa.DataType:
    match feature.get("_type"):
        case "Value":
            return pa.type_for_alias(feature["dtype"])
        case "List":
            return pa.list_(arrow_type(feature["feature"]))
        case "ClassLabel":
            return pa.int64()
        case "Image":
            return pa.struct({"bytes": pa.binary(), "path": pa.string()})
    return pa.struct({name: arrow_type(member) for name, member in feature.items()})
