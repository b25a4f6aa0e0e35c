"""Damaged, absurd and oversized files of every kind. Each is built, or refused with its cause."""

import gzip
import json

import damage
import numpy as np
import places
import pytest
import yaml
from cameras import PINHOLE, cameras_of, rows
from helpers import stored_rows
from places import as_csv, as_gpx, as_ulog, flight

from runway_synth import RunwaySynthError
from runway_synth.geo.airports.reading import read_airports
from runway_synth.labels.checks import label_faults
from runway_synth.recipe.loading import load_recipe
from runway_synth.store.shards import write_shard

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("kind", damage.KINDS)
def test_a_damaged_file_is_taken_or_refused(kind, tmp_path):
    files, read = kind(tmp_path)
    seeds = range(6 if kind is damage.terrain else 30)
    assert {damage.try_damaged(files, read, seed) for seed in seeds} == {True, False}


def _unfolding(entry):
    """YAML of a few lines that stands for ten billion values."""
    lines = (f"a{n}: &a{n} {entry.format(f'*a{n - 1}, ' * 10)}\n" for n in range(1, 11))
    return "a0: &a0 {x: 1}\n" + "".join(lines)


def _scenario(place_deg=(46.5, 7.49), altitude_m=500, year=2020):
    shot = {"airport": "XAAA", "runway": "09", "time": {"year": year, "month": "1", "day": 1}}
    shot["pose"] = [*place_deg[::-1], altitude_m, 90, 87, 0]
    return yaml.dump({"image": {"width": 64, "height": 48, "fov": 40}, "poses": [shot]})


def _with_a_gap_at_the_threshold():
    log = flight()
    log[66:, 0] += 30
    return as_csv(np.delete(log, range(66, 73), 0))


LOGS = {
    "1,000,000 rows": lambda: gzip.compress(b"time,lat,lon,alt\n" + b"1,1,1,1\n" * 1_000_001, 1),
    "is empty": lambda: "",
    r"at [78],\d{3} m/s": lambda: as_csv(flight() * (0.005, 1, 1, 1, 1, 1, 1)),
    "too few fixes before the threshold": _with_a_gap_at_the_threshold,
    "only 0 rows": lambda: as_csv(flight() * (1, 1, 1, 1e9, 1, 1, 1)),
    r"attitude of 2e\+300": lambda: as_csv(flight() * (1, 1, 1, 1, 1, 1e300, 1)),
    "outside the years": lambda: as_gpx(flight()).replace("2026-06-21", "0001-01-01"),
    "Header too short": lambda: as_ulog(flight())[:12],
    "no 'timestamp'": lambda: as_ulog(flight()).replace(b"timestamp", b"timestomp"),
    "too damaged": lambda: as_ulog(flight())[:16] + b"\xff" * 4,
}
SCENARIOS = {
    "aliases unfold": lambda: _unfolding("{{<<: [{}]}}") + _scenario(),
    "longitude, and then its latitude": lambda: _scenario((7.49, 46.5)),
    "out of range": lambda: _scenario(altitude_m=-1e308),
    "years 1900 to 2200": lambda: _scenario(year=1),
    "not a LARD scenario": lambda: _scenario(altitude_m=10**400),
}


def _flown(folder, name, content):
    (folder / "apt.dat").write_text(places.APT_DAT)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return rows({"airport.file": folder / "apt.dat", "flight.log": folder / name}, size="64x48")


@pytest.mark.parametrize("message", LOGS | SCENARIOS)
def test_an_absurd_flight_is_refused(tmp_path, message):
    with pytest.raises(RunwaySynthError, match=message):
        _flown(tmp_path, "log" if message in LOGS else "s.yaml", (LOGS | SCENARIOS)[message]())


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), (": ", ":\xa0"), ("\n  ", "\n\t")])
def test_yaml_reads_the_same_from_any_editor(tmp_path, old, new):
    text = "%YAML:1.0\n" + yaml.dump({"cam0": PINHOLE}, default_flow_style=None)
    (tmp_path / "camera.yaml").write_bytes(text.replace(old, new).encode())
    assert cameras_of(tmp_path / "camera.yaml") == cameras_of(PINHOLE)
    (row,) = _flown(tmp_path, "s.yaml", _scenario().replace(old, new))
    assert row.columns["altitude_m"] == pytest.approx(500)


@pytest.mark.parametrize(
    ("text", "message"),
    [(_unfolding("{{<<: [{}]}}"), "aliases unfold"), ("fx: !!bool x", "can't be read")],
    ids=["aliases", "tag"],
)
def test_yaml_that_is_no_plain_data_is_refused(tmp_path, text, message):
    (path := tmp_path / "a.yaml").write_text(text)
    with pytest.raises(RunwaySynthError, match=message):
        cameras_of(path)
    with pytest.raises(RunwaySynthError, match="can't be read"):
        load_recipe(path)


def _listed(folder, old="", new=""):
    table = damage.runway_lists(folder)[0][0]
    table.write_bytes(gzip.compress(table.read_bytes().replace(old.encode(), new.encode())))
    return {"airport.file": table, "airport.idents": "XAAA", "airport.runway": "09"}


def test_the_narrowest_paved_runway_is_built_from_a_packed_table(tmp_path):
    (row,) = rows(_listed(tmp_path, "XAAA,6560,150", "XAAA\0,6560,15"), size="64x48")
    assert np.linalg.norm(np.subtract(*row.runways[0].corners_world_m[:2])) == pytest.approx(4.572)
    assert label_faults(row) == []


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("1500,200,27,46.5,7.526,1510", "1e9,200,27,46.5,7.526,1e9", "has an elevation of"),
        ("46.5,", "406.5,", "has a latitude or longitude that is out of range"),
    ],
)
def test_a_runway_off_the_earth_is_left_out_and_named(tmp_path, old, new, reason):
    airport = read_airports(_listed(tmp_path, old, new)["airport.file"])["XAAA"]
    assert len(airport.runways) == 1 and reason in airport.omissions[0]


def test_corners_that_make_no_rectangle_are_named(tmp_path):
    path = damage.runway_lists(tmp_path)[0][1]
    database = json.loads(path.read_text())
    database["XAAA"]["09"]["A"] = database["XAAA"]["09"]["D"]
    path.write_text(json.dumps(database))
    assert read_airports(path)["XAAA"].omissions == ["runway 09 has corners that make no rectangle"]


def _map_of_runways(path, count, apart_deg):
    ways = [
        {"type": "way", "id": n, "tags": {"aeroway": "runway"}}
        | {"geometry": [{"lat": n * apart_deg, "lon": lon} for lon in (7, 7.01)]}
        for n in range(count)
    ]
    path.write_text(json.dumps({"elements": ways}))
    return read_airports(path)


def test_a_map_of_many_runways_is_read_or_refused(tmp_path):
    assert len(_map_of_runways(tmp_path / "a.json", 300, 0.1)) == 300
    for count, apart_deg, message in (
        (5001, 0.01, "5,000 runways"),
        (300, 0.001, "200 pieces of runway"),
        (2, 1e9, "out of range"),
    ):
        with pytest.raises(RunwaySynthError, match=message):
            _map_of_runways(tmp_path / "a.json", count, apart_deg)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"airport.\ud800": 1}, "unknown key"),
        ({"airport.file": "~$runways.csv"}, "runways.csv is not a file"),
        ({"airport.terrain": "x" * 5000}, "airport.terrain"),
    ],
    ids=["surrogate", "tilde", "long"],
)
def test_a_recipe_with_an_odd_name_is_refused(tmp_path, settings, message):
    (tmp_path / "apt.dat").write_text(places.APT_DAT)
    (path := tmp_path / "a.yaml").write_text(yaml.dump({"airport.file": "apt.dat"} | settings))
    with pytest.raises(RunwaySynthError, match=message):
        rows({}, 1, path)


def test_a_number_too_large_for_its_column_is_refused(built, tmp_path):
    row = stored_rows(built)[0] | {"scene": 10**30}
    with pytest.raises(RunwaySynthError, match=f"{row['id']} .* can't hold"):
        write_shard([row], tmp_path / "part.parquet", "part.parquet")
