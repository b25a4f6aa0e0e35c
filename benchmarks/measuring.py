"""Timing helpers for the benchmarks."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # Of the largest process.


def run_python(*arguments: object, **environment: str) -> Cost:
    start_s = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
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
