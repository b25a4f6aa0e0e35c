"""Opens any flight log, by what it holds and not by its name."""

import contextlib
import io
import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from runway_synth.core.tables import Record, cause_of, decoded, table_in
from runway_synth.errors import RunwaySynthError, require
from runway_synth.geo.airports.reading import unpacked
from runway_synth.geo.flights.columns import meaning, track_of
from runway_synth.geo.flights.track import MAX_FIXES, MAX_LOG_BYTES, Track

MAX_SEEKS = 200_000


def _check_count(fixes: int, name: str) -> None:
    if fixes > MAX_FIXES:
        raise RunwaySynthError(
            f"{name} has more than the limit of {MAX_FIXES:,} rows; cut the landing out of it"
        )


@contextlib.contextmanager
def _reading_as(kind: str, name: str) -> Iterator[None]:
    try:
        yield
    except RunwaySynthError:
        raise
    except Exception as error:  # The libraries raise errors of many kinds, and of their own.
        raise RunwaySynthError(f"{name} can't be read as {kind}: {cause_of(error)}") from None


def _from_gpx(text: str, name: str) -> Track:
    import gpxpy

    if "<!ENTITY" in text:
        raise ValueError("it defines entities")
    _check_count(text.count("<trkpt"), name)
    tracks = gpxpy.parse(re.sub(r"^<\?xml.*?\?>", "", text.lstrip())).tracks
    points = [point for track in tracks for segment in track.segments for point in segment.points]
    times = [p.time and p.time.replace(tzinfo=p.time.tzinfo or UTC).timestamp() for p in points]
    values = np.array(
        [(t, p.latitude, p.longitude, p.elevation) for t, p in zip(times, points, strict=True)],
        float,
    ).reshape(-1, 4)
    return Track(
        values[:, 0], values[:, 1:3], values[:, 3], 1.0, start=datetime.fromtimestamp(0, UTC)
    )


class _SeldomRewound(io.BytesIO):
    """pyulog steps back to search past damage, and with some damage it never gets on."""

    seeks = 0

    def seek(self, offset: int, whence: int = 0) -> int:
        self.seeks += 1
        if self.seeks > MAX_SEEKS:
            raise OSError("it is too damaged")  # pyulog would swallow a ValueError.
        return super().seek(offset, whence)


def _from_ulog(data: bytes, name: str) -> Track:
    import pyulog
    from scipy.spatial.transform import Rotation

    fixes = ("vehicle_global_position", "vehicle_gps_position", "sensor_gps")
    with contextlib.redirect_stdout(io.StringIO()):  # It prints what it skips.
        log = pyulog.ULog(_SeldomRewound(data), [*fixes, "vehicle_attitude"])
    topics = {topic.name: topic.data for topic in reversed(log.data_list)}
    if not (fix := next((topics[topic] for topic in fixes if topic in topics), None)):
        raise RunwaySynthError(f"{name} has no position: none of {', '.join(fixes)} was logged")
    keys = (
        ("lat", "lon", "alt")
        if "lat" in fix
        else ("latitude_deg", "longitude_deg", "altitude_msl_m")
    )
    values = np.transpose([fix[key] for key in keys]).astype(float)
    values *= (1e-7, 1e-7, 1e-3) if fix[keys[0]].dtype.kind == "i" else 1
    values[np.asarray(fix.get("fix_type", 3)) * np.ones(len(values)) < 3] = np.nan
    track = Track(fix["timestamp"] / 1e6, values[:, :2], values[:, 2], 1.0)
    if turns := topics.get("vehicle_attitude"):
        quaternions = np.transpose([turns[f"q[{n}]"] for n in range(4)]).astype(float)
        known = np.linalg.norm(quaternions, axis=1) > 0.5
        angles = np.unwrap(
            Rotation.from_quat(quaternions[known], scalar_first=True).as_euler("ZYX"), axis=0
        )
        track.attitude_deg = np.degrees(
            [np.interp(track.time_s, turns["timestamp"][known] / 1e6, a) for a in angles.T]
        ).T
    for clock in (topics[topic] for topic in fixes[1:] if topic in topics):
        if (utc_us := clock.get("time_utc_usec")) is not None and utc_us[-1] > 0:
            track.start = datetime.fromtimestamp(
                (int(utc_us[-1]) - int(clock["timestamp"][-1])) / 1e6, UTC
            )
    return track


def _json_records(text: str, name: str) -> list[Record]:
    try:
        rows = json.loads(text)
        return [
            Record(
                f"{name}, entry {number}",
                {key: "" if cell in (None, "ground") else str(cell) for key, cell in row.items()},
                False,
            )
            for number, row in enumerate(rows, 1)
        ]
    except (ValueError, AttributeError, RecursionError):
        raise RunwaySynthError(f"{name} is not a JSON list with an object for each fix") from None


def read_track(path: Path, day_first: bool | None) -> Track:
    require("geo", "flight.log")
    data, name = unpacked(path, MAX_LOG_BYTES), str(path)
    if data.startswith(b"ULog"):
        with _reading_as("a ULog", name):
            return _from_ulog(data, name).cleaned(name)
    text = decoded(data).replace("\0", "")
    if text.lstrip().startswith("<"):
        with _reading_as("GPX", name):
            return _from_gpx(text, name).cleaned(name)
    if text.lstrip().startswith(("[", "{")):
        _check_count(text.count("{"), name)
        records: Iterable[Record] = _json_records(text, name)
    else:
        _check_count(max(text.count("\n"), text.count("\r")), name)
        records = table_in(text, path, {"time", "latitude", "longitude", "altitude"}, meaning)
    return track_of(records, day_first, name).cleaned(name)
