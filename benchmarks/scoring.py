"""Scoring a results file in a running process, from reading it to the figures."""

import contextlib
import io
import tempfile
from collections.abc import Callable
from pathlib import Path

import inputs
import peers
from cases import SEED
from measuring import mean_ms

import runway_synth

ROWS = 2000


def report() -> None:
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stderr(io.StringIO()):
        stored, coco, results, out = (Path(scratch, n) for n in ("set", "coco", "results", "out"))
        runway_synth.build(out=stored, splits={"train": ROWS}, size="320x192", seed=SEED)
        runway_synth.export_dataset("coco", stored, coco)
        inputs.results(results)

        def ours(intervals: bool) -> Callable[[int], object]:
            return lambda _: runway_synth.evaluate_predictions(
                results, stored, out, intervals=intervals
            )

        with contextlib.redirect_stdout(io.StringIO()):
            their_ms = mean_ms(lambda _: peers.score(str(coco), str(results)), 3)
        for name, intervals in (("with", True), ("without", False)):
            our_ms = mean_ms(ours(intervals), 3)
            print(
                f"scoring {ROWS:,} rows {name} intervals: {our_ms:.0f} ms; "
                f"pycocotools {their_ms:.0f} ms ({their_ms / our_ms:.1f}x)"
            )
