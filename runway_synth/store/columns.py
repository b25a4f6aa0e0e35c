"""The columns of a shard, declared in the JSON form that `datasets` keeps in Parquet metadata.

Importing `datasets` to declare them would take a quarter of a short build's time.
"""

import json
from functools import cache
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from runway_synth.schema import (
    ADDED_IN_FORMAT_2,
    COUNT_COLUMNS,
    NUMBER_COLUMNS,
    PICTURE_COLUMNS,
    TEXT_COLUMNS,
)
from runway_synth.store.manifest import FORMAT_VERSION
from runway_synth.vocabulary import CATEGORIES, LINES

if TYPE_CHECKING:
    from datasets import Features

Feature = dict[str, Any]


def _value(dtype: str) -> Feature:
    return {"dtype": dtype, "_type": "Value"}


def _list(feature: Feature) -> Feature:
    # Lists have no fixed length, because Parquet readers disagree about null ones that do.
    return {"feature": feature, "_type": "List"}


def _declared(format_version: int) -> Feature:
    text, flag, number = _value("string"), _value("bool"), _value("float64")
    numbers = _list(number)
    points = _list(numbers)
    columns: Feature = {
        **{name: {"_type": "Image"} for name in PICTURE_COLUMNS},
        **dict.fromkeys(("id", "group", *TEXT_COLUMNS), text),
        **dict.fromkeys(NUMBER_COLUMNS, number),
        **dict.fromkeys(COUNT_COLUMNS, _value("int64")),
        "objects": {
            "bbox": points,
            "category": _list({"names": list(CATEGORIES), "_type": "ClassLabel"}),
            "area": numbers,
            "segmentation": _list(points),
            "runway": _list(_value("int32")),
            "kind": _list(text),
        },
        "runways": _list(
            {
                "designator": text,
                "is_target": flag,
                "corners": points,
                "corners_visible": _list(flag),
                "corners_world_m": points,
                "visible_fraction": number,
                "outline": points,
                "lines": dict.fromkeys(LINES, points),
            }
        ),
        "camera": {
            "intrinsics": points,
            "distortion": numbers,
            "rotation": points,
            "translation_m": numbers,
        },
        "painted_lines": _list({"marking": text, "points": points}),
        "horizon": points,
        "provenance": text,
    }
    if format_version == 1:
        del columns["objects"]["kind"]
        return {name: columns[name] for name in columns if name not in ADDED_IN_FORMAT_2}
    return columns


def _arrow_type(feature: Feature) -> pa.DataType:
    match feature.get("_type"):
        case "Value":
            return pa.type_for_alias(feature["dtype"])
        case "List":
            return pa.list_(_arrow_type(feature["feature"]))
        case "ClassLabel":
            return pa.int64()
        case "Image":
            return pa.struct({"bytes": pa.binary(), "path": pa.string()})
    return pa.struct({name: _arrow_type(member) for name, member in feature.items()})


@cache
def arrow_schema(format_version: int = FORMAT_VERSION) -> pa.Schema:
    columns = _declared(format_version)
    metadata = {"huggingface": json.dumps({"info": {"features": columns}})}
    return pa.schema(_arrow_type(columns), metadata)


def features() -> "Features":
    from datasets import Features

    return Features.from_dict(_declared(FORMAT_VERSION))
