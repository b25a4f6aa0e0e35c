"""Damages files in ways that know their structure, and takes each through what reads it."""

import copy
import json
import random
import re
import shutil

import numpy as np
import places
import yaml
from cameras import FISHEYE, PINHOLE

import runway_synth
from runway_synth.formats.collection import open_image_set
from runway_synth.labels.checks import label_faults
from runway_synth.labels.columns import from_row
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe

NUMBERS = [0, -1, 1, 2, 0.5, 90, -90, 180, 360, 1e-9, 1e-320, 9999, -9999, 999_999, 2**31, 1e15]
NUMBERS += [-1e15, 1e29, 1e308, -1e308, 10**400, float("nan"), float("inf"), -float("inf")]
VALUES = [*NUMBERS, None, True, "", " ", "x", "7", "²", "\0", "\ud800", "~x", "../x", "x" * 5000]
VALUES += [[], {}, [[]], [None], [0, 0], {"x": 1}, {"1": None}, ["x"], [[1, 2], [3]]]
WORDS = [*map(str, VALUES), "null", "9" * 5000, '"', "1,5", "1:2:3", "9999-99-99", "0001-01-01"]
_NUMBER, _WORD = re.compile(r"-?\d+\.?\d*"), re.compile(r"[\w.+-]+")


def _number_for(number, rng):
    near = -number, number * 10, number / 10, number * 1000, number + 1, number + 0.01
    return rng.choice(near if rng.random() < 0.5 else NUMBERS)


def _damaged_tree(tree, rng):
    slots, pending = [], [root := [copy.deepcopy(tree)]]
    while pending:
        holder = pending.pop()
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        for key in keys if isinstance(holder, dict) else rng.sample(keys, min(len(keys), 4)):
            slots.append((holder, key))
            pending += [holder[key]] * isinstance(holder[key], dict | list)
    (holder, key), chance = rng.choice(slots), rng.random()
    if chance < 0.15 and holder is not root:
        del holder[key]
    elif chance < 0.3:
        other, other_key = rng.choice(slots)
        holder[key] = copy.deepcopy(other[other_key])
    elif chance < 0.35 and isinstance(holder, dict):
        holder[rng.choice(WORDS)] = holder.pop(key)
    elif chance < 0.75 and isinstance(holder[key], int | float):
        holder[key] = _number_for(holder[key], rng)
    else:
        holder[key] = rng.choice(VALUES)
    return root[0]


def _damaged_text(text, rng):
    lines, chance = text.split("\n"), rng.random()
    first, second = sorted(rng.choices(range(len(lines)), k=2))
    if chance < 0.2:
        changes = lines[first:second][::-1], lines[first:second] * 2, lines[first + 1 : second], []
        lines[first:second] = rng.choice(changes)
    elif chance < 0.5 and lines[-1].count(",") > 2:  # A column, or a stretch of one.
        column, word = rng.randrange(lines[-1].count(",") + 1), rng.choice(WORDS)
        factor = rng.choice([None, None, 0, -1, 1e-6, 1e-3, 0.1, 10, 1e3, 1e9, 1e300])
        for number in rng.choice([range(1, len(lines)), range(first, second)]):
            cells = lines[number].split(",")
            if factor is None or not _NUMBER.fullmatch("".join(cells[column : column + 1]).strip()):
                cells[column : column + 1] = [word]
            else:
                cells[column] = str(float(cells[column]) * factor)
            lines[number] = ",".join(cells)
    elif found := list((_NUMBER if chance < 0.8 else _WORD).finditer(text)):
        word = rng.choice(found)
        new = _number_for(float(word[0]), rng) if chance < 0.8 else rng.choice(WORDS)
        return f"{text[: word.start()]}{new}{text[word.end() :]}"
    return "\n".join(lines)


def damaged(data, suffix, rng):
    if rng.random() < 0.1 or b"\0" in data:
        # Headers come first, and matter most.
        place, own = int(len(data) * rng.random() ** rng.choice([1, 4])), rng.randbytes(4)
        ends = own[:1] + data[place + 1 :], own + data[place + 4 :], b"\xff" * 4 + data[place + 4 :]
        return data[:place] + rng.choice([*ends, b"\0" + data[place + 1 :], b""])
    text = data.decode()
    if suffix in (".json", ".yaml") and rng.random() < 0.75:
        load, dump = (json.loads, json.dumps) if suffix == ".json" else (yaml.safe_load, yaml.dump)
        return dump(_damaged_tree(load(text), rng)).encode()
    for _ in range(rng.choice([1, 1, 2])):
        text = _damaged_text(text, rng)
    return text.encode(errors="surrogatepass")


def _rendered(recipe, overrides, index=0):
    job = pipeline_for(load_recipe(recipe, overrides, size="64x48", splits={"train": 9}), "train")
    assert label_faults(from_row(job.row(index))) == []


def _written(folder, files):
    for name, content in files.items():
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return [folder / name for name in files]


def _lard_database():
    corners = [places.place(*p) for p in ((0, -21), (0, 22), (2500, 23), (2499, -22))]
    listed = {
        name: {"coordinate": {"latitude": latitude, "longitude": longitude, "altitude": 100}}
        for name, (latitude, longitude) in zip("CDAB", corners, strict=True)
    }
    return {"XAAA": {"09": listed}}


def _airports(files):
    def read(path):
        _rendered("approach", {"airport.file": path, "airport.idents": "XAAA"})

    return files, read


def apt_dat(folder):
    old = "10 46.51 7.51 04x 40 5000 0100.0200 0.0 150 111111 01 0 2 0.25 0\n"
    old += "10 46.511 7.512 xxx 40 900 0.0 0.0 80 111111 02 0 0 0.25 0\n14 46.503 7.51 90 0 Tower\n"
    return _airports(_written(folder, {"apt.dat": places.APT_DAT.replace("21 ", old + "21 ", 1)}))


def openstreetmap(folder):
    files = places.write_osm(folder)
    answer, point = json.loads(files[0].read_text()), {"lat": 46.502, "lon": 7.51}
    apron, hangar = answer["elements"][3], answer["elements"][5]
    answer["elements"] += [
        {"type": "node", "id": 1, "tags": {"aeroway": "tower", "height": "30"}} | point,
        {"type": "node", "id": 2, "tags": {"aeroway": "holding_position"}} | point,
        apron | {"id": 20, "tags": {"aeroway": "parking_position"}},
        apron | {"id": 21, "tags": {"waterway": "river", "width": "9"}},
        apron | {"id": 22, "tags": {"aeroway": "taxiway", "width": "9"}},
        hangar | {"id": 23, "tags": {"building": "yes", "building:levels": "3"}},
        {"type": "relation", "id": 1, "tags": {"aeroway": "terminal"}}
        | {"members": [{"type": "way", "ref": hangar["id"]}]},
    ]
    return _airports(_written(folder, {"map.json": answer}) * 2 + files[1:])


def runway_lists(folder):
    ends = ["ident", "latitude_deg", "longitude_deg", "elevation_ft", "displaced_threshold_ft"]
    table = "airport_ident,length_ft,width_ft,surface,lighted,closed,"
    table += ",".join(f"{end}_{name}" for end in ("le", "he") for name in ends)
    table += "\nXAAA,6560,150,ASP,1,0,09,46.5,7.5,1500,200,27,46.5,7.526,1510,0"
    table += "\nXAAA,3650,90,GRASS,0,0,18,46.505,7.51,1504,0,36,46.495,7.51,1506,0"
    return _airports(_written(folder, {"runways.csv": table, "lard.json": _lard_database()}))


def flight_logs(folder):
    log, names = places.flight(), ("timestamp", "latitude", "longitude", "geoaltitude")
    fixes = [dict(zip(names, row[:4] + (1.7e9, 0, 0, 0), strict=True)) for row in log]
    airport, *files = _written(
        folder,
        {
            "apt.dat": places.APT_DAT,
            "plain.csv": places.as_csv(log),
            "bare.csv": places.as_csv(log[:76], "t,lat,lon,alt,yaw"),
            "garmin.csv": places.as_garmin(log),
            "track.gpx": places.as_gpx(log),
            "drone.ulg": places.as_ulog(log),
            "adsb.json": [fix | {"icao24": "abc"} for fix in fixes],
        },
    )

    def read(path):
        align = len(path.read_bytes()) % 3 == 0
        settings = {"airport.file": airport, "flight.log": path, "flight.align": align}
        _rendered("sequences", settings | {"sequence.frames": 40}, 5)

    return files, read


def lard_scenarios(folder):
    time = {"year": 2020, "month": 1, "day": 1, "hour": 12, "minute": 0, "second": 1}
    pose = [*places.place(-900, 20)[::-1], 160, 87, 85, 3]
    scenario = {
        "image": {"width": 640, "height": 480, "fov": 33.5},
        "poses": [{"airport": "XAAA", "runway": "09", "pose": pose, "time": time}],
        "runways_database": "lard.json",
    }
    files = _written(folder, {"scenario.yaml": yaml.dump(scenario), "lard.json": _lard_database()})
    return files[:1], lambda path: _rendered("approach", {"flight.log": path})


def calibrations(folder):
    matrix, coefficients = [470, 0, 361.3, 0, 455, 251.9, 0, 0, 1], PINHOLE["distortion"]
    size = {"image_width": 640, "image_height": 480}
    ros = size | {"camera_name": "nose", "distortion_model": "plumb_bob"}
    ros |= {"camera_matrix": {"data": matrix}, "distortion_coefficients": {"data": coefficients}}
    kalibr = {"camera_model": "pinhole", "distortion_model": "equidistant"}
    kalibr |= {"intrinsics": [150, 152, 313.2, 238.4], "resolution": [640, 480]}
    kalibr |= {"distortion_coeffs": FISHEYE["distortion"], "T_imu_cam": np.eye(4).tolist()}
    stereo = size | {"M1": matrix, "M2": matrix, "D1": coefficients, "D2": coefficients}
    stereo |= {"R": np.eye(3).tolist(), "T": [0.2, 0, 0]}
    tags = size | {"K": " ".join(map(str, matrix)), "D": " ".join(map(str, coefficients))}
    files = {
        "ros.yaml": ros,
        "kalibr.yaml": {"cam0": kalibr, "cam1": kalibr},
        "stereo.json": stereo,
        "opencv.xml": "<s>\n" + "".join(f"<{k}>{v}</{k}>\n" for k, v in tags.items()) + "</s>",
    }

    def read(path):
        recipe = load_recipe("approach", {"camera.calibration": path}, size="64x48")
        assert label_faults(from_row(pipeline_for(recipe, "train").row(recipe.cameras - 1))) == []

    return _written(folder, files), read


def terrain(folder):
    places.write_small_terrain(folder / "a.tif")
    (airport,) = _written(folder, {"apt.dat": places.APT_DAT})
    settings = {"airport.file": airport, "airport.idents": "XAAA"}
    return [folder / "a.tif"], lambda p: _rendered("approach", settings | {"airport.terrain": p})


def recipes(folder):
    mount = {"position_m": [1, 0, 0.5], "pitch_deg": -5}
    given = [
        {"seed": 3, "name": "mine", "conditions": {"weather": {"fog": 1, "rain": 2}}}
        | {"pose": {"distance_m": [300, 900], "fov_deg": 50}, "effects": {"blur": 0.5}},
        {"extends": "debris", "debris.count": 3, "airport": {"length_m": 900, "runways": 2}},
        {"extends": "sequences", "sequence": {"frames": 3, "frame_rate_hz": 2, "start_m": 900}}
        | {"camera": {"mount": mount, "shutter": "rolling", "exposure_s": 0.01}},
        {"stages": [{"variants": {"count": 2, "flip": 1}}], "output": {"depth": True}}
        | {"quotas": ["weather"], "world": {"taxiways": 0.5}},
        {"airport": {"file": "apt.dat", "idents": ["XAAA"], "runway": "09"}}
        | {"conditions": {"time": "2026-06-21T11:30:00Z"}, "splits": {"train": 1}},
        {"sweep": [{"weather": "fog", "visibility_m": 800}, {"lighting": "night"}]}
        | {"camera": {"calibration": [PINHOLE | {"size": [640, 480]}]}},
    ]
    files = _written(folder, {f"{n}.yaml": recipe for n, recipe in enumerate(given)})
    _written(folder, {"apt.dat": places.APT_DAT})

    def read(path):
        pipeline_for(load_recipe(path, size="64x48"), "train").row(0)

    return files, read


def _exported(folder, *formats, **options):
    near = {"pose.distance_m": 200, "pose.no_runway_share": 0, "conditions.weather": "clear"}
    runway_synth.build(
        out=folder / "set", splits={"train": 2}, size="96x64", overrides=near, workers=1
    )
    for name in formats:
        runway_synth.export_dataset(name, folder / "set", folder / name, **options)


def results_files(folder):
    _exported(folder, "coco", rle=True)
    labels = json.loads((folder / "coco/annotations/instances_train.json").read_text())
    labels["annotations"] = notes = [note | {"score": 0.9} for note in labels["annotations"][:3]]
    notes[1]["segmentation"] = [[5, 5, 50, 5, 50, 40]]
    notes[2]["segmentation"] = {"size": [64, 96], "counts": [100, 44, 6000]}

    def read(path):
        runway_synth.evaluate_predictions(path, folder / "set", folder / "out", intervals=False)

    return _written(folder, {"results.json": notes, "whole.json": labels}), read


def datasets(folder):
    formats = "coco", "voc", "labelme", "lard", "yolo-segment", "yolo-pose", "imagefolder"
    _exported(folder, *formats)
    files = [
        path
        for name in formats
        for path in sorted((folder / name).rglob("*"))
        if path.is_file() and not path.name.startswith(".") and path.suffix != ".md"
    ]

    def read(path):
        name = path.relative_to(folder).parts[0]
        shutil.rmtree(folder / "out", ignore_errors=True)
        runway_synth.import_dataset(name, folder / name, folder / "out", workers=1)
        for sample in open_image_set(folder / "out"):
            assert label_faults(sample) == []

    return [path for path in files for _ in range(1 if path.suffix == ".jpg" else 3)], read


KINDS = (
    *(apt_dat, openstreetmap, runway_lists, flight_logs, lard_scenarios, calibrations),
    *(terrain, recipes, results_files, datasets),
)


def try_damaged(files, read, seed):
    """Whether one of the files, damaged, was still taken. It is whole again afterwards."""
    rng = random.Random(seed)
    whole = (path := rng.choice(files)).read_bytes()
    path.write_bytes(damaged(whole, path.suffix, rng))
    try:
        read(path)
    except runway_synth.RunwaySynthError:
        return False
    finally:
        path.write_bytes(whole)
    return True
