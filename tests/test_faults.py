"""Kills, dead ranks, read-only disks and input past the limits. test_build.py has more faults."""

import gzip
import os
import resource
import shutil
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import places
import pytest
from helpers import CLI, ROOT, cli, samples, visible_files
from hypothesis import given, settings
from hypothesis import strategies as st
from killer import corner_model, flight_build
from PIL import Image

import runway_synth
from runway_synth.core.vocabulary import LIGHTINGS, WEATHERS
from runway_synth.labels.checks import label_faults

# Root ignores file modes unless it gives up that power.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def test_fifty_kills_at_random_moments_change_no_byte(tmp_path):
    result = subprocess.run(
        [sys.executable, ROOT / "tests/killer.py", tmp_path, "50"],
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert result.returncode == 0, result.stderr[-2000:]
    # A worker whose parent is killed as it starts may print too.
    assert (
        str(dict.fromkeys(("build", "import", "overwrite", "flight", "predict"), 10))
        in result.stdout
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("changed", ["log.csv", "apt.dat", "terrain/a.tif", "camera.json"])
def test_a_build_never_goes_on_from_a_file_that_has_changed(changed, src, out, monkeypatch):
    options = flight_build(src)
    with monkeypatch.context() as ranked:  # One rank of two leaves the build half done.
        ranked.setenv("RANK", "0")
        ranked.setenv("WORLD_SIZE", "2")
        assert not runway_synth.build(out=out, **options).finished
    data = (src / changed).read_bytes()
    old, new = {
        "log.csv": (b",2.0,", b",3.0,"),
        "apt.dat": (b"100 45", b"100 44"),
        "terrain/a.tif": (data[-8:], data[-6:] + data[-8:-6]),
        "camera.json": (b"470", b"471"),
    }[changed]
    (src / changed).write_bytes(data.replace(old, new))
    assert runway_synth.build(out=out, **options).rows_made == 12
    (src / changed).write_bytes(data)
    with pytest.raises(runway_synth.RunwaySynthError, match="made otherwise"):
        runway_synth.build(out=out, **options)


def test_predictions_never_go_on_from_another_picture_or_model(src, out, tmp_path):
    src.mkdir()
    Image.new("L", (80, 60), 9).save(src / "a.png")
    runway_synth.predict(model := corner_model(tmp_path / "model.onnx"), src, out)
    Image.new("L", (80, 60), 8).save(src / "a.png")
    with pytest.raises(runway_synth.RunwaySynthError, match="the source"):
        runway_synth.predict(model, src, out)
    runway_synth.predict(model, src, out, overwrite=True)
    with pytest.raises(runway_synth.RunwaySynthError, match="the model"):
        runway_synth.predict(corner_model(model, left_px=11), src, out)


def test_the_work_of_a_dead_rank_is_left_for_the_next_run(dataset, monkeypatch):
    before = visible_files(dataset)
    command = [
        *CLI,
        "build",
        "--out",
        dataset,
        "--name",
        "more",
        "--split",
        "train=200",
        "--size",
        "96x64",
        "--workers",
        "1",
    ]
    with subprocess.Popen(
        command, env=os.environ | {"RANK": "1", "WORLD_SIZE": "2"}, stderr=subprocess.PIPE
    ) as rank:
        while not list(dataset.glob(".runway-synth/staged/**/*.tmp")):
            assert rank.poll() is None
        rank.kill()
    options = {"name": "more", "splits": {"train": 200}, "size": (96, 64), "workers": 1}
    with monkeypatch.context() as ranked:
        ranked.setenv("RANK", "0")
        ranked.setenv("WORLD_SIZE", "2")
        assert not runway_synth.build(out=dataset, **options).finished
    assert visible_files(dataset) == before
    assert runway_synth.build(out=dataset, **options).rows_made in (50, 100)
    assert runway_synth.verify(dataset, 1) == 230


def _read_only(folder):
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555)


def test_a_read_only_dataset_can_be_read_and_refuses_a_build(dataset):
    before = visible_files(dataset)
    _read_only(dataset)
    refused = subprocess.run(
        [*AS_A_USER, *CLI, "build", "--out", dataset, "--split", "more=1"],
        capture_output=True,
        text=True,
    )
    assert "can't write to" in refused.stderr and "Traceback" not in refused.stderr
    assert subprocess.run([*AS_A_USER, *CLI, "verify", dataset]).returncode == 0
    assert visible_files(dataset) == before


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_read_only_package_runs_its_kernels(tmp_path, home_is_writable):
    shutil.copytree(
        ROOT / "runway_synth",
        tmp_path / "site/runway_synth",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    (home := tmp_path / "home").mkdir()
    _read_only(tmp_path / "site" if home_is_writable else tmp_path)
    code = "from runway_synth.geometry import polygons as p\n"
    code += "print(p.__file__, p.rasterise([p.box_corners((0, 0, 2, 3))], (9, 9)).sum())"
    environment = os.environ | {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home),
        "NUMBA_CACHE_DIR": "",
    }
    result = subprocess.run(
        [*AS_A_USER, sys.executable, "-c", code],
        cwd=tmp_path / "site",
        env=environment,
        capture_output=True,
        text=True,
    )
    assert result.stdout == f"{tmp_path}/site/runway_synth/geometry/polygons.py 6\n", result.stderr
    assert bool(list(home.rglob("*.nbc"))) == home_is_writable


def _png_bomb(path, side):
    """A small file that claims to be a huge picture."""
    Image.new("RGBA", (1, 1)).save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def _terrain_bomb(path):
    """A small file that claims ten billion heights around the airport."""
    import rasterio

    grid = {"crs": "EPSG:4326", "transform": rasterio.Affine(2e-6, 0, 7.4, 0, -2e-6, 46.6)}
    blocks = {"tiled": True, "blockxsize": 1024, "blockysize": 1024, "sparse_ok": True}
    rasterio.open(path, "w", "GTiff", 100_000, 100_000, 1, dtype="int16", **grid, **blocks).close()


def _past_a_limit(case, src):
    """The arguments of a command, and what its refusal must say."""
    src.mkdir()
    Image.new("RGB", (9, 9)).save(src / "a.jpg")
    if case == "aliases":
        (src / "r.yaml").write_text(
            "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
        )
    if case == "nesting":
        (src / "r.yaml").write_text("sweep: " + "[" * 50_000)
    if case == "entities":
        entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
        (src / "a.xml").write_text(
            f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><annotation>&e11;</annotation>'
        )
    if case in ("picture", "cutout"):
        _png_bomb(src / "b.png", 12_000)
    if case == "labels":
        with (src / "a.json").open("wb") as file:
            file.truncate(5 << 30)
    if case == "deep labels":
        (src / "a.json").write_text("[" * 500_000)
    (src / "apt.dat").write_text(places.APT_DAT)
    field = ["build", "--set", f"airport.file={src}/apt.dat", "--set", "airport.idents=XAAA"]
    if case in ("log", "calibration", "airports"):
        with (src / "big").open("wb") as file:
            file.truncate(5 << 30)
    if case in ("packed log", "packed airports"):
        (src / "big").write_bytes(gzip.compress(bytes(10 << 20)) * 500)
    if case == "terrain":
        _terrain_bomb(src / "big.tif")
    if case == "packed terrain":
        with zipfile.ZipFile(src / "N46E007.hgt.zip", "w", zipfile.ZIP_DEFLATED, True, 1) as file:
            file.writestr("N46E007.hgt", bytes(30 << 20))
    return {
        "log": ([*field, "--set", f"flight.log={src}/big"], "limit of 268,435,456"),
        "packed log": ([*field, "--set", f"flight.log={src}/big"], "unpacks to more"),
        "airports": (["build", "--set", f"airport.file={src}/big"], "limit of 629,145,600"),
        "packed airports": (["build", "--set", f"airport.file={src}/big"], "unpacks to more"),
        "terrain": ([*field, "--set", f"airport.terrain={src}"], "1,000,000,000 pixels"),
        "packed terrain": ([*field, "--set", f"airport.terrain={src}"], "no SRTM tile"),
        "calibration": (["build", "--set", f"camera.calibration={src}/big"], "limit of 1,048,576"),
        "size": (["build", "--size", "90000x90000"], "outside the limits"),
        "rows": (["build", "--split", "train=1000000000000"], "10000000"),
        "aliases": (["build", src / "r.yaml"], "no aliases"),
        "nesting": (["build", src / "r.yaml"], "8 deep"),
        "entities": (["import", "voc", src], "a.xml"),
        "picture": (["import", "imagefolder", src], "64,000,000 pixels"),
        "cutout": (["build", "debris", "--set", f"debris.cutouts={src}"], "pixels"),
        "labels": (["import", "coco", src], "limit"),
        "deep labels": (["import", "coco", src], "a.json"),
    }[case]


def _capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


@pytest.mark.parametrize(
    "case",
    [
        "size",
        "rows",
        "aliases",
        "nesting",
        "entities",
        "picture",
        "cutout",
        "labels",
        "deep labels",
        *("log", "airports", "calibration", "terrain"),
        *("packed log", "packed airports", "packed terrain"),
    ],
)
def test_input_past_a_limit_is_refused_within_a_gigabyte_and_seconds(case, src, out):
    arguments, message = _past_a_limit(case, src)
    result = cli(*arguments, "--out", out, preexec_fn=_capped)
    assert result.returncode == 1 and message in result.stderr and "Traceback" not in result.stderr
    assert not out.exists()


VIEWS = st.one_of(
    st.fixed_dictionaries({"ground": st.just({})}, optional={"debris.count": st.integers(0, 12)}),
    st.fixed_dictionaries(
        {
            "debris.count": st.integers(0, 12),
            "debris.viewpoint": st.sampled_from(["handheld", "vehicle", "drone"]),
        }
    ),
    st.fixed_dictionaries(
        {
            "overhead.gsd_m": st.floats(0.05, 3),
            "overhead.off_nadir_deg": st.floats(0, 45),
            "overhead.chips": st.integers(1, 8),
        }
    ),
)
ANYWHERE = st.fixed_dictionaries(
    {"seed": st.integers(0, 10**6)},
    optional={
        "conditions.weather": st.sampled_from(WEATHERS),
        "conditions.lighting": st.sampled_from(LIGHTINGS),
        "airport.runways": st.integers(1, 4),
        "airport.length_m": st.floats(500, 5500),
        "airport.width_m": st.floats(15, 80),
        "airport.hump_m": st.floats(0, 4),
        "world.taxiways": st.booleans(),
        "world.terminals": st.booleans(),
        "effects.distortion": st.booleans(),
    },
)


@settings(max_examples=150)
@given(VIEWS, ANYWHERE, st.tuples(st.integers(40, 160), st.integers(40, 160)))
def test_any_recipe_of_the_other_views_gives_sound_labels(view, changes, size):
    (sample,) = samples(view | changes | {"output.depth": True}, size=size)
    assert label_faults(sample) == [] and sample.size_wh == size
    lettered = "captions" in sample.provenance["stages"][0]["switches"]
    if not sample.camera.lens.fisheye:
        assert not (sample.depth_m <= 0).any()
        assert np.isnan(sample.depth_m).mean() <= 0.2 * lettered
