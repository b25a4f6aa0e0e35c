"""The command line. Commands import what they need when they run, so `--help` is instant."""

import gc
import sys
import warnings

from runway_synth.cli.commands import app
from runway_synth.errors import RunwaySynthError


def main() -> None:
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
    # At the usual pace, collecting garbage takes a fifth of the time of importing.
    gc.set_threshold(50_000)
    try:
        app(prog_name="runway-synth")
    except (RunwaySynthError, OSError) as error:
        sys.exit(f"error: {error}")
    finally:
        gc.freeze()  # Or exiting would look through every object first.
