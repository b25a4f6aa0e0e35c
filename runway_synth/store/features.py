"""The columns of a row as `datasets` declares them."""

from datasets import ClassLabel, Features, Image, List, Value

from runway_synth.schema import COUNT_COLUMNS, NUMBER_COLUMNS, PICTURE_COLUMNS, TEXT_COLUMNS
from runway_synth.vocabulary import CATEGORIES, LINES


def features() -> Features:
    # Lists have no fixed length, because Parquet readers disagree about null ones that do.
    numbers = List(Value("float64"))
    points = List(numbers)
    return Features(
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
            "provenance": Value("string"),
        }
    )
