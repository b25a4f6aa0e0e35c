"""The CPU time of a whole row once a process is running: a still, a landing's frame, a new pose.

The three take turns, so that a change in the machine's load slows all alike.
"""

import time
from collections.abc import Callable, Iterable
from typing import Any

import cv2
from cases import SEED

import runway_synth
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe

TURNS, EACH_TURN, LANDING_FRAMES = 32, 12, 300
STILL = "a default row"


def cpu_s(work: Callable[[Any], object], numbers: Iterable[float]) -> float:
    start_s = time.process_time()
    for number in numbers:
        work(number)
    return time.process_time() - start_s


def row_times_s(size: str) -> dict[str, float]:
    stills, landings = (
        pipeline_for(load_recipe(name, seed=SEED, size=size), "train")
        for name in ("approach", "sequences")
    )
    turns_s = []
    for turn in range(TURNS + 1):
        step = LANDING_FRAMES // EACH_TURN
        first, scene = turn * LANDING_FRAMES, runway_synth.scene(index=turn, seed=SEED, size=size)
        # A landing's first frame lays its scene out, for all the others too.
        laying_out_s = cpu_s(landings.row, [first]) * EACH_TURN / LANDING_FRAMES
        frames = range(first + step // 2, first + LANDING_FRAMES, step)
        scene.render()
        distances_m = [scene.pose.distance_m + metres for metres in range(1, EACH_TURN + 1)]
        turns_s.append(
            {
                STILL: cpu_s(stills.row, range(turn * EACH_TURN, (turn + 1) * EACH_TURN)),
                "a frame of a landing": laying_out_s + cpu_s(landings.row, frames),
                "scene.render": cpu_s(scene.render, distances_m),
            }
        )
    # The first turn loaded the kernels.
    return {name: sum(t[name] for t in turns_s[1:]) / TURNS / EACH_TURN for name in turns_s[0]}


def report(size: str, cycles_s: float | None) -> None:
    cv2.setNumThreads(1)
    times_s = row_times_s(size)
    for name, time_s in times_s.items():
        peer, peer_s = ("Cycles", cycles_s) if name == STILL else (STILL, times_s[STILL])
        ratio = f", {peer_s / time_s:.2f}x {peer}" if peer_s else ""
        print(f"{size}, {name}: {1000 * time_s:.1f} ms{ratio}", flush=True)
