"""Kills builds, imports and predictions at random moments, and checks what resuming gives.

It runs as a process of its own that forks, since starting Python anew would take most of the time.
"""

import json
import os
import random
import shutil
import signal
import sys
import threading
import time
from collections import Counter
from functools import partial
from pathlib import Path

import onnx
import places
import psutil
from cameras import PINHOLE
from helpers import visible_files
from tqdm.auto import tqdm

import runway_synth
from runway_synth.store.manifest import Manifest

SMALL = {"splits": {"train": 12, "test": 4}, "size": (96, 64)}


def flight_build(folder):
    """The options of a build from a log, an airport, terrain and a calibration."""
    (folder / "terrain").mkdir(parents=True)
    places.write_small_terrain(folder / "terrain/a.tif")
    (folder / "apt.dat").write_text(places.APT_DAT)
    (folder / "log.csv").write_text(places.as_csv(places.flight()))
    (folder / "camera.json").write_text(json.dumps(PINHOLE))
    overrides = {"airport.file": folder / "apt.dat", "airport.terrain": folder / "terrain"}
    overrides |= {"flight.log": folder / "log.csv", "camera.calibration": folder / "camera.json"}
    overrides |= {"sequence.frames": 12, "shard_rows": 4}
    return {"recipe": "sequences", "size": (94, 60), "overrides": overrides, "workers": 1}


def corner_model(path, left_px=10):
    """An ONNX file whose corners move with the picture's darkest pixel."""
    graph = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 18]>
        corners (uint8[1, 60, 80, 1] grey) => (float[1, 8] points) {
            shape = Constant <value = float[1, 8] {LEFT, 40, 50, 40, 34, 10, 26, 10}> ()
            levels = Cast <to = 1> (grey)
            darkest = ReduceMin <keepdims = 0> (levels)
            points = Add (shape, darkest)
        }""".replace("LEFT", str(left_px))
    )
    onnx.save(graph, path)
    return path


def forked(work, kill_after_s=None):
    """Whether the work came to its end."""
    if not (pid := os.fork()):
        os.setsid()
        work()
        os._exit(0)
    if kill_after_s is not None:
        time.sleep(kill_after_s)
        os.kill(pid, signal.SIGKILL)
    status = os.waitpid(pid, 0)[1]
    assert status in (0, signal.SIGKILL)
    deadline_s = time.monotonic() + 20
    while left := [p for p in psutil.process_iter(["status"]) if _lives_in(p, pid)]:
        assert time.monotonic() < deadline_s, f"orphans: {left}"
        time.sleep(0.05)
    return status == 0


def _lives_in(process, session):
    try:
        return os.getsid(process.pid) == session and process.info["status"] != "zombie"
    except OSError:
        return False


def main(root, kills):
    # Its usual lock is shared with forks, and one killed while holding it would hang this process.
    tqdm.set_lock(threading.RLock())
    old, out, files = root / "old", root / "out", root / "files"
    runway_synth.build(out=old, seed=1, workers=1, **SMALL)
    runway_synth.export_dataset("coco", old, files)
    flight, model = flight_build(root / "flight"), corner_model(root / "model.onnx")
    posing = {"calibration": root / "flight/camera.json", "runway": "2000x45"}
    runway_synth.build(out=root / "landing", **flight)
    works = {
        "build": lambda workers: runway_synth.build(out=out, workers=workers, **SMALL),
        "import": lambda workers: runway_synth.import_dataset("coco", files, out),
        "overwrite": lambda workers: runway_synth.build(
            out=out, workers=workers, overwrite=True, **SMALL
        ),
        "flight": lambda workers: runway_synth.build(out=out, **flight),
        "predict": lambda workers: runway_synth.predict(model, root / "landing", out, **posing),
    }

    def reset(name):
        shutil.rmtree(out, ignore_errors=True)
        if name == "overwrite":
            shutil.copytree(old, out)

    expected, spans_s = {}, {}
    for name, work in works.items():
        for _ in range(2):  # The first run also loads modules and kernels.
            reset(name)
            start_s = time.monotonic()
            work(1)
        spans_s[name], expected[name] = time.monotonic() - start_s, visible_files(out)
    rng, killed = random.Random(0), Counter()
    while killed.total() < kills:
        name = list(works)[killed.total() % len(works)]
        workers = 2 if name in ("build", "overwrite") and killed.total() % 25 < 5 else 1
        reset(name)
        if forked(
            partial(works[name], workers), rng.uniform(0, spans_s[name] + 1.5 * (workers - 1))
        ):
            continue
        killed[name] += 1
        if (out / "manifest.json").exists():
            assert all(
                shard.matches(out / path) for path, shard in Manifest.of(out).shards().items()
            )
        else:
            assert name != "overwrite"
        works[name](1)
        assert visible_files(out) == expected[name], name
    print(dict(killed))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
