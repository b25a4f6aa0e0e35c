"""Runs numbered tasks on every core, in order, with bounded memory."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import cv2
import loky
import psutil

from runway_synth.errors import RunwaySynthError

Task = TypeVar("Task")
Result = TypeVar("Result")
# Starting a worker costs about as much as this many rows.
TASKS_PER_WORKER = 8
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_work: Callable[[Any], Any]


def launcher_rank() -> tuple[int, int]:
    """This process's rank and the number of ranks, as accelerate and torchrun announce them."""
    return int(os.environ.get("RANK", 0)), int(
        os.environ.get("WORLD_SIZE", 1)
    ) if "RANK" in os.environ else 1


def _leave_with(parent: int) -> None:
    # On Windows a process keeps its dead parent's id, so watching that id would never end.
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.3)
    os._exit(1)


def _start(work: Callable[[Any], Any], parent: int) -> None:
    global _work
    _work = work
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent stops us, with one message.
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _run(tasks: Sequence[Any]) -> list[Any]:
    return [_work(task) for task in tasks]


def _pooled(pool: Any, tasks: Sequence[Task], workers: int, chunk: int) -> Generator[Any]:
    waiting: deque[Future[list[Any]]] = deque()
    try:
        for start in range(0, len(tasks), chunk):
            waiting.append(pool.submit(_run, tasks[start : start + chunk]))
            if len(waiting) > 4 * workers:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    except BrokenExecutor:
        raise RunwaySynthError(
            "a worker process died, perhaps for lack of memory; run the command again to go on, "
            "with fewer --workers if it recurs"
        ) from None


@contextmanager
def mapped(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    workers: int | None,
    rows_per_task: int = 1,
) -> Generator[Generator[Result]]:
    """The results of `work`, in order. Without `workers`, this rank's share of the cores."""
    if workers is not None and workers < 1:
        raise RunwaySynthError(f"workers: {workers} is not 1 or more")
    cores = loky.cpu_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    workers = min(workers or min(cores, len(tasks) * rows_per_task // TASKS_PER_WORKER), len(tasks))
    if workers <= 1:
        threads = cv2.getNumThreads()
        cv2.setNumThreads(1)  # One worker means one core.
        try:
            yield (work(task) for task in tasks)
        finally:
            cv2.setNumThreads(threads)
        return
    # Unlike multiprocessing, loky doesn't run the caller's script again, and notices deaths.
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_start, initargs=(work, os.getpid()), env=_ONE_THREAD
    )
    try:
        yield _pooled(
            pool, tasks, workers, chunk=max(1, min(4 // rows_per_task, len(tasks) // (8 * workers)))
        )
    finally:
        pool.shutdown(kill_workers=True)
