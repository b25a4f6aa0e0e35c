"""LARD v1 and V2: a table of runway corners and poses, in nautical miles and feet."""

import glob
import hashlib
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from runway_synth.core.tables import MissingColumnError, Record, column_name
from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.entries import Entry, Shape
from runway_synth.formats.folders import split_mentioned
from runway_synth.formats.lard_cone import POSE_COLUMNS, cone_of, pose_relative_to
from runway_synth.formats.outgoing import Export, Items
from runway_synth.formats.sidecar import table_writer, text_of
from runway_synth.formats.source import READ, Source
from runway_synth.formats.spool import Spooled
from runway_synth.geometry.geodesy import FOOT_M
from runway_synth.labels.objects import RunwayLabel
from runway_synth.labels.sample import Sample

MILE_M = 1852.0
V1_VERTEX_M = 3050.0  # v1 measures the lateral angle from this far past the threshold.
V1_CORNERS, V2_CORNERS = ("A", "B", "C", "D"), ("BL", "BR", "TR", "TL")
_METADATA = (
    *("image", "height", "width", "type", "original_dataset", "scenario", "airport", "runway"),
    *("time_to_landing", "weather", "night", "time", "slant_distance", "along_track_distance"),
    *("height_above_runway", "lateral_path_angle", "vertical_path_angle", "yaw", "pitch", "roll"),
    *("watermark_height", "runway_in_cone", "is_target"),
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


class _Found(NamedTuple):
    image: Path
    split: str | None
    spooled: Spooled | None = None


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


def _lateral_deg(record: Record, distance_m: float | None) -> float | None:
    """From the threshold, positive right, as V2 has it."""
    angle_deg = record.number("lateral_path_angle")
    if angle_deg is None or _is_v2(record):
        return angle_deg
    if not distance_m:
        return None
    # The corners of v1's rows show that its positive angles lie to the left.
    return -math.degrees(
        math.atan(math.tan(math.radians(angle_deg)) * (1 + V1_VERTEX_M / distance_m))
    )


def _conditions(record: Record) -> Row:
    pitch_deg, night = record.number("pitch"), record.flag("night")
    return {
        "airport": record.code("airport"),
        "weather": record.text("weather"),
        "lighting": None if night is None else "night" if night else "day",
        "view": "approach",
        "pitch_deg": None if pitch_deg is None else pitch_deg - 90,
        "roll_deg": record.number("roll"),
    }


def _position(record: Record) -> Row:
    """Relative to the record's runway. Yaw stays null: LARD doesn't give the runway's heading."""
    miles, feet = record.number("along_track_distance"), record.number("height_above_runway")
    distance_m = None if miles is None else abs(miles) * MILE_M
    return {
        "distance_m": distance_m,
        "height_m": None if feet is None else feet * FOOT_M,
        "lateral_angle_deg": _lateral_deg(record, distance_m),
        "vertical_angle_deg": record.number("vertical_path_angle"),
    }


def _notes(record: Record) -> Row:
    return {name: record.text(name) for name in _KEPT_AS_NOTES if record.text(name)}


def _claim(record: Record) -> int:
    """How strongly a record says that the camera is approaching its runway; 0 if it isn't."""
    if (stated := record.flag("is_target")) is not None:
        return 4 * stated
    return {"IN_ODD": 3, "IN_EXTENDED_ODD": 2, "OUT_OF_ODD": 0}.get(
        record.code("runway_in_cone") or "", 1
    )


def _entry(records: list[Record], found: _Found) -> Entry:
    """V2 has a row for each runway, and v1's root table repeats its folders' rows."""
    first, runways = records[0], dict[bytes, tuple[Record, Array]]()
    for record in records:
        if (corners := _corners(record)) is not None:
            runways.setdefault(corners.tobytes(), (record, corners))
    claims = [_claim(record) for record, _ in runways.values()]
    best = max(claims, default=0)
    # Of several runways that say nothing of the cone, none is known to be the target.
    target = claims.index(best) if best > 1 or (best and claims.count(best) == 1) else None
    width, height, real = (
        first.number("width"),
        first.number("height"),
        first.code("type") == "REAL",
    )
    video = text_of(first, "scenario") or re.sub(r"_\d+$", "", found.image.stem)
    entry = Entry(
        first.place,
        found.image,
        found.spooled,
        outlined=True,
        stated_wh=(int(width), int(height)) if width and height else None,
        band_px=int(first.number("watermark_height") or 0),
        group=video if real else first.code("airport"),
        template=found.image.stem if real else None,
        split=found.split,
        columns=_conditions(first),
        notes=_notes(first),
    )
    entry.shapes = []
    for number, (record, corners) in enumerate(runways.values()):
        name = re.fullmatch(r"(\d\d?)(?:[.,]0+)?([LCR]?)", record.code("runway") or "")
        entry.shapes.append(
            Shape(
                "runway",
                corners=corners,
                designator=f"{int(name[1]):02d}{name[2]}" if name else text_of(record, "runway"),
                is_target=None if target is None and claims[number] else number == target,
                may_be_outside=_is_v2(record) and (number != target or best == 2),
            )
        )
        if number == target:
            entry.columns, entry.notes = entry.columns | _position(record), _notes(record)
    return entry


def _from_csv(source: Source, path: Path) -> Iterator[tuple[Record, _Found]]:
    try:
        records = source.table(path, {"image", "x_tr"})
    except MissingColumnError:
        records = source.table(path, {"image", "x_a"})
    split = split_mentioned(path.relative_to(source.root))
    for record in records:
        with source.reading(record.place):
            name = text_of(record, "image") or ""
            yield record, _Found(source.find_image(name, path), split)


def _from_rows(
    source: Source, rows: Iterable[Row], place: str, split: str | None
) -> Iterator[tuple[Record, _Found]]:
    """Rows of a `datasets` table, which hold their images."""
    found = None
    for number, row in enumerate(rows):
        with source.reading(f"{place}, row {number}"):
            data, name = row["image"]["bytes"], Path(row["image"].get("path") or "image").stem
            stem = re.sub(r"[^\w-]", "_", name)[:100]
            image = source.root / f"{stem}-{hashlib.sha256(data).hexdigest()[:12]}.jpg"
            if found is None or found.image != image:
                found = _Found(image, split, source.spool.add(data))
            cells = {
                column_name(key): "" if value is None else str(value)
                for key, value in row.items()
                if key != "image"
            }
            yield Record(f"{place}, row {number}", cells, False), found


def _from_datasets(source: Source) -> Iterator[tuple[Record, _Found]]:
    import datasets  # Slow to import, and CSV files don't need it.

    if source.path.exists():
        for path in source.files(".parquet", ".arrow"):
            with source.reading(path):
                source.fates[path] = READ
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
                    split_mentioned(path.relative_to(source.root)),
                )
        return
    repo_id = source.options["repo_id"]
    try:
        splits = datasets.load_dataset(repo_id, source.options.get("config"), streaming=True)
    except (OSError, ValueError) as error:
        raise RunwaySynthError(f"{repo_id} is not a folder, and the Hub gave: {error}") from None
    for split, rows in splits.items():
        yield from _from_rows(
            source, rows.decode(False), f"{repo_id}, {split}", split_mentioned(split)
        )


def _records(source: Source) -> Iterator[tuple[Record, _Found]]:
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
            source.fates[path] = "a table without LARD's corner columns"


def read(source: Source) -> Iterator[Entry]:
    images: dict[Path, tuple[list[Record], _Found]] = {}
    for record, found in _records(source):
        records, first = images.setdefault(found.image, ([], found))
        records.append(record)
        images[found.image] = records, first._replace(split=first.split or found.split)
    for records, found in images.values():
        # An image with one broken row isn't kept without that runway.
        failures = source.failures
        for record in records:
            with source.reading(record.place):
                _corners(record), _position(record)
        if source.failures == failures:
            with source.reading(records[0].place):
                yield _entry(records, found)


def _pose_cells(sample: Sample, runway: RunwayLabel) -> Row:
    pose: Row = dict.fromkeys(POSE_COLUMNS)
    if sample.camera and runway.corners_world_m is not None:
        pose = pose_relative_to(runway.corners_world_m, sample.camera)
    elif runway.is_target:
        pose = {name: sample.columns.get(name) for name in POSE_COLUMNS}
    distance_m, height_m, lateral_deg = (pose[name] for name in POSE_COLUMNS[:3])
    cells = {
        "runway_in_cone": cone_of(pose),
        "is_target": None if runway.is_target is None else int(runway.is_target),
        "along_track_distance": distance_m and distance_m / MILE_M,
        "height_above_runway": height_m and height_m / FOOT_M,
        "lateral_path_angle": lateral_deg,
        "vertical_path_angle": pose["vertical_angle_deg"],
    }
    if None not in (distance_m, height_m, lateral_deg):
        level_m = distance_m / math.cos(math.radians(lateral_deg))
        cells["slant_distance"] = math.hypot(level_m, height_m) / MILE_M
    return cells


def _cells(sample: Sample, runway: RunwayLabel | None) -> Row:
    columns, stages = sample.columns, sample.provenance.get("stages") or [{}]
    cells: Row = {
        "airport": columns["airport"],
        "weather": columns["weather"],
        "night": columns["lighting"] and int(columns["lighting"] == "night"),
        # A compass heading. An imported one is known only while the picture is unchanged.
        "yaw": sample.camera.attitude_deg[0] if sample.camera else stages[-1].get("yaw"),
        "pitch": None if columns["pitch_deg"] is None else columns["pitch_deg"] + 90,
        "roll": columns["roll_deg"],
    }
    cells["yaw"] = cells["yaw"] and float(str(cells["yaw"]).replace(",", "."))
    if runway is None or runway.corners is None:
        return cells
    by_row = runway.corners[np.lexsort(runway.corners.T)]
    for names, corners in ((V2_CORNERS, runway.corners), (V1_CORNERS, by_row)):
        cells |= {
            f"{axis}_{name}": round(value, 4)
            for name, corner in zip(names, corners.tolist(), strict=True)
            for axis, value in zip("xy", corner, strict=True)
        }
    return cells | {"runway": runway.designator} | _pose_cells(sample, runway)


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
                    | _cells(item.sample, runway)
                )
