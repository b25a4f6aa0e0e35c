"""LARD v1 and V2: a table of runway corners and poses, in nautical miles and feet."""

import glob
import hashlib
import math
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from runway_synth.corners import pilot_order
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.entries import Entry, Shape, Source, split_named_in
from runway_synth.formats.outgoing import Export, Item, Items
from runway_synth.formats.sidecar import SIDECAR, condition, table_writer, text_of
from runway_synth.jit import Array
from runway_synth.schema import Row, RunwayLabel
from runway_synth.tables import MissingColumnError, Record, column_name, read_table

MILE_M, FOOT_M = 1852.0, 0.3048
V1_VERTEX_M = 3050.0  # v1 measures the lateral angle from this far past the threshold.
V1_CORNERS, V2_CORNERS = ("A", "B", "C", "D"), ("BL", "BR", "TR", "TL")
_METADATA = (
    *("image", "height", "width", "type", "original_dataset", "scenario", "airport", "runway"),
    *("time_to_landing", "weather", "night", "time", "slant_distance", "along_track_distance"),
    *("height_above_runway", "lateral_path_angle", "vertical_path_angle", "yaw", "pitch", "roll"),
    *("watermark_height", "runway_in_cone"),
)
_KEPT_AS_NOTES = (
    "type",
    "original_dataset",
    "scenario",
    "time_to_landing",
    "time",
    "weather",
    "yaw",
    "lateral_path_angle",
    "runway_in_cone",
)


def _is_v2(record: Record) -> bool:
    return "x_tr" in record.cells


def _corners(record: Record) -> Array | None:
    names = [
        f"{axis}_{corner.lower()}"
        for corner in (V2_CORNERS if _is_v2(record) else V1_CORNERS)
        for axis in "xy"
    ]
    values = [record.number(name) for name in names]
    if all(value is None for value in values) and _is_v2(record):
        return None
    if None in values:
        raise ValueError(f"{names[values.index(None)]} is empty")
    return np.array(values).reshape(4, 2)


def _lateral_deg(
    record: Record, distance_m: float | None, corners: Array, size_wh: tuple[int, int]
) -> float | None:
    """From the threshold, positive right."""
    angle_deg = record.number("lateral_path_angle")
    if angle_deg is None or not distance_m:
        return None
    if not _is_v2(record):
        # The corners of v1's rows show that its positive angles lie to the left.
        return -math.degrees(
            math.atan(math.tan(math.radians(angle_deg)) * (1 + V1_VERTEX_M / distance_m))
        )
    # V2's convention is unconfirmed, so the picture decides the side.
    ordered, roll = pilot_order(corners, size_wh), math.radians(record.number("roll") or 0)
    right, down = ordered[2:].mean(0) - ordered[:2].mean(0)
    return math.copysign(angle_deg, right * math.cos(roll) - down * math.sin(roll))


def _columns(record: Record, corners: Array | None, size_wh: tuple[int, int]) -> Row:
    """Yaw stays null: LARD gives a compass heading, but not the runway's."""
    miles, feet, pitch_deg = map(
        record.number, ("along_track_distance", "height_above_runway", "pitch")
    )
    distance_m, night = None if miles is None else abs(miles) * MILE_M, record.flag("night")
    return {
        "airport": record.code("airport"),
        "weather": condition("weather", record.text("weather")),
        "lighting": None if night is None else "night" if night else "day",
        "view": "approach",
        "distance_m": distance_m,
        "height_m": None if feet is None else feet * FOOT_M,
        "lateral_angle_deg": None
        if corners is None
        else _lateral_deg(record, distance_m, corners, size_wh),
        "vertical_angle_deg": record.number("vertical_path_angle"),
        "pitch_deg": None if pitch_deg is None else pitch_deg - 90,
        "roll_deg": record.number("roll"),
    }


def _add(entries: dict[Path, Entry], record: Record, image: Path, split: str | None) -> None:
    """V2 has a row for each runway, and v1's root table repeats its folders' rows."""
    corners, width, height = _corners(record), record.number("width"), record.number("height")
    stated_wh = (int(width), int(height)) if width and height else None
    columns = _columns(record, corners, stated_wh or (1024, 1024))
    real = record.code("type") == "REAL"
    video = text_of(record, "scenario") or re.sub(r"_\d+$", "", image.stem)
    entry = entries.setdefault(
        image,
        Entry(
            record.place,
            image,
            shapes=[],
            outlined=True,
            stated_wh=stated_wh,
            band_px=int(record.number("watermark_height") or 0),
            group=video if real else columns["airport"],
            template=image.stem if real else None,
            split=split,
            columns=columns,
            notes={name: record.text(name) for name in _KEPT_AS_NOTES if record.text(name)},
        ),
    )
    shapes = entry.shapes if entry.shapes is not None else []
    if corners is None or any(
        np.array_equal(corners, np.asarray(shape.corners)) for shape in shapes
    ):
        return
    cone = record.code("runway_in_cone") or "UNKNOWN"
    target = (cone == "IN_ODD" if cone != "UNKNOWN" else None) if _is_v2(record) else True
    target = target and not any(shape.is_target for shape in shapes)
    name = re.fullmatch(r"(\d\d?)(?:[.,]0+)?([LCR]?)", record.code("runway") or "")
    designator = f"{int(name[1]):02d}{name[2]}" if name else text_of(record, "runway")
    shapes.append(
        Shape(
            "runway",
            corners=corners,
            designator=designator,
            is_target=target,
            may_be_outside=_is_v2(record) and not target,
        )
    )
    if target:
        entry.columns = columns


def _from_csv(source: Source, path: Path) -> Iterator[tuple[Record, Path, str | None]]:
    try:
        records = list(read_table(path, {"image", "x_tr"}))
    except MissingColumnError:
        records = list(read_table(path, {"image", "x_a"}))
    split = split_named_in(path.relative_to(source.root))
    for record in records:
        with source.reading(record.place):
            name = text_of(record, "image") or ""
            yield record, source.find_image(name, path.parent, source.root), split


def _from_rows(
    source: Source, rows: Iterable[Row], place: str, split: str | None
) -> Iterator[tuple[Record, Path, str | None]]:
    """Rows of a `datasets` table, which hold their images."""
    for number, row in enumerate(rows):
        with source.reading(f"{place}, row {number}"):
            data, name = row["image"]["bytes"], Path(row["image"].get("path") or "image").stem
            stem = re.sub(r"[^\w-]", "_", name)[:100]
            image = source.scratch / f"{stem}-{hashlib.sha256(data).hexdigest()[:12]}.jpg"
            image.write_bytes(data)
            cells = {
                column_name(key): "" if value is None else str(value)
                for key, value in row.items()
                if key != "image"
            }
            yield Record(f"{place}, row {number}", cells, False), image, split


def _from_datasets(source: Source) -> Iterator[tuple[Record, Path, str | None]]:
    import datasets  # Slow to import, and CSV files don't need it.

    if source.path.exists():
        for path in source.files(".parquet", ".arrow"):
            with source.reading(path):
                rows = datasets.load_dataset(
                    path.suffix[1:].lower(),
                    data_files=glob.escape(str(path)),
                    split="train",
                    streaming=True,
                )
                yield from _from_rows(
                    source,
                    rows.decode(False),
                    str(path),
                    split_named_in(path.relative_to(source.root)),
                )
        return
    repo_id = source.options["repo_id"]
    try:
        splits = datasets.load_dataset(repo_id, source.options.get("config"), streaming=True)
    except (OSError, ValueError) as error:
        raise RunwaySynthError(f"{repo_id} is not a folder, and the Hub gave: {error}") from None
    for split, rows in splits.items():
        yield from _from_rows(
            source, rows.decode(False), f"{repo_id}, {split}", split_named_in(split)
        )


def _records(source: Source) -> Iterator[tuple[Record, Path, str | None]]:
    """Each row, with its image and its split."""
    tables = source.files(".csv", ".tsv") if source.path.exists() else []
    if not tables or source.path.suffix.lower() in (".parquet", ".arrow"):
        yield from _from_datasets(source)
        return
    for path in tables:
        try:
            yield from _from_csv(source, path)
        except MissingColumnError:
            if source.path.is_file():
                raise
            if path.name != SIDECAR:
                source.notices.append(f"{path} has no LARD corner columns, and was not read")


def read(source: Source) -> Iterator[Entry]:
    entries: dict[Path, Entry] = {}
    broken = set()  # An image with one broken row mustn't be kept without that runway.
    for record, image, split in _records(source):
        faults = len(source.faults)
        with source.reading(record.place):
            _add(entries, record, image, split)
        if len(source.faults) > faults:
            broken.add(image)
    return (entry for image, entry in entries.items() if image not in broken)


def _cells(item: Item, runway: RunwayLabel | None) -> Row:
    columns = item.sample.columns
    cells: Row = {}
    if runway is not None and runway.corners is not None:
        by_row = runway.corners[np.lexsort(runway.corners.T)]
        for names, corners in ((V2_CORNERS, runway.corners), (V1_CORNERS, by_row)):
            cells |= {
                f"{axis}_{name}": round(value, 4)
                for name, corner in zip(names, corners.tolist(), strict=True)
                for axis, value in zip("xy", corner, strict=True)
            }
        cone = {True: "IN_ODD", False: "OUT_OF_ODD", None: "UNKNOWN"}[runway.is_target]
        cells |= {"runway": runway.designator, "runway_in_cone": cone}
    known = {name: value for name, value in columns.items() if value is not None}
    conversions: dict[str, tuple[str, Callable[[Any], Any]]] = {
        "airport": ("airport", str),
        "weather": ("weather", str),
        "night": ("lighting", lambda lighting: int(lighting == "night")),
        "pitch": ("pitch_deg", lambda pitch_deg: pitch_deg + 90),
        "roll": ("roll_deg", float),
    }
    if runway and runway.is_target:
        conversions |= {
            "along_track_distance": ("distance_m", lambda metres: metres / MILE_M),
            "height_above_runway": ("height_m", lambda metres: metres / FOOT_M),
            "lateral_path_angle": ("lateral_angle_deg", float),
            "vertical_path_angle": ("vertical_angle_deg", float),
        }
    return cells | {
        theirs: convert(known[ours])
        for theirs, (ours, convert) in conversions.items()
        if ours in known
    }


def write(export: Export, split: str, items: Items) -> None:
    """V2's table, with v1's corner columns as well. An image without a runway has empty corners."""
    corner_columns = [f"{axis}_{name}" for name in V2_CORNERS + V1_CORNERS for axis in "xy"]
    with table_writer(
        export.folder / f"LARD_{split}.csv", [*_METADATA, *corner_columns], ";"
    ) as table:
        for item in items:
            seen = [runway for _, runway in export.objects(item)]
            whole = [
                r for r in seen if r and r.corners is not None and np.isfinite(r.corners).all()
            ]
            if len(whole) < len(seen):
                # Listing the image without that runway would call its pixels background.
                export.left_out[
                    "rows with a runway that lacks four corners in front of the camera"
                ] += 1
                continue
            image = {
                "image": item.image.relative_to(export.folder).as_posix(),
                "width": item.size_wh[0],
                "height": item.size_wh[1],
            }
            for runway in whole or (None,):
                table.writerow(
                    image
                    | {"type": "runway-synth", "scenario": item.sample.group}
                    | _cells(item, runway)
                )
