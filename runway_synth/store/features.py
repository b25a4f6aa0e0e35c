"""The columns of a row as `datasets` declares them."""

from datasets import ClassLabel, Features, Image, List, Value

from runway_synth.schema import (
    ADDED_IN_FORMAT_2,
    COUNT_COLUMNS,
    NUMBER_COLUMNS,
    PICTURE_COLUMNS,
    TEXT_COLUMNS,
)
from runway_synth.store.manifest import FORMAT_VERSION
from runway_synth.vocabulary import CATEGORIES, LINES


def features(format_version: int = FORMAT_VERSION) -> Features:
    # Lists have no fixed length, because Parquet readers disagree about null ones that do.
    numbers = List(Value("float64"))
    points = List(numbers)
    columns = Features(
        {
            **{name: Image() for name in PICTURE_COLUMNS},
            **{name: Value("string") for name in ("id", "group", *TEXT_COLUMNS)},
            **{name: Value("float64") for name in NUMBER_COLUMNS},
            **{name: Value("int64") for name in COUNT_COLUMNS},
            "objects": {
                "bbox": points,
                "category": List(ClassLabel(names=list(CATEGORIES))),
                "area": numbers,
                "segmentation": List(points),
                "runway": List(Value("int32")),
                "kind": List(Value("string")),
            },
            "runways": List(
                {
                    "designator": Value("string"),
                    "is_target": Value("bool"),
                    "corners": points,
                    "corners_visible": List(Value("bool")),
                    "corners_world_m": points,
                    "visible_fraction": Value("float64"),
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
            "painted_lines": List({"marking": Value("string"), "points": points}),
            "horizon": points,
            "provenance": Value("string"),
        }
    )
    if format_version == 1:
        del columns["objects"]["kind"]
        return Features({k: v for k, v in columns.items() if k not in ADDED_IN_FORMAT_2})
    return columns
