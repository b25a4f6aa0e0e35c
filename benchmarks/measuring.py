"""Timing helpers for the benchmarks."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # Of the largest process.


def run_python(*arguments: object, **environment: str) -> Cost:
    start_s = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env=os.environ | _ONE_THREAD | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            raise SystemExit(f"{output.read()[-2000:]}\nfailed: {' '.join(command)}")
    return Cost(
        time.perf_counter() - start_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def run_cli(*arguments: object, **environment: str) -> Cost:
    return run_python("-m", "runway_synth", *arguments, **environment)


def mean_ms(work: Callable[[int], object], repeats: int) -> float:
    """The mean over numbered calls, after one to warm up."""
    times_s = []
    for number in range(repeats + 1):
        start_s = time.perf_counter()
        work(number)
        times_s.append(time.perf_counter() - start_s)
    return 1000 * statistics.mean(times_s[1:])
