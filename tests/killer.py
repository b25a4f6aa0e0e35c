"""Kills builds, imports and overwrites at random moments, and checks what resuming gives.

It runs as a process of its own that forks, since starting Python anew would take most of the time.
"""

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

import psutil
from helpers import visible_files
from tqdm.auto import tqdm

import runway_synth
from runway_synth.store.manifest import Manifest

SMALL = {"splits": {"train": 12, "test": 4}, "size": (96, 64)}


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
    works = {
        "build": lambda workers: runway_synth.build(out=out, workers=workers, **SMALL),
        "import": lambda workers: runway_synth.import_dataset("coco", files, out),
        "overwrite": lambda workers: runway_synth.build(
            out=out, workers=workers, overwrite=True, **SMALL
        ),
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
        name = list(works)[killed.total() % 3]
        workers = 2 if name != "import" and killed.total() % 10 == 0 else 1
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
