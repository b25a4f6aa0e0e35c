"""Exactly labelled runway images for vision-based landing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from runway_synth._version import __version__
from runway_synth.errors import RunwaySynthError

if TYPE_CHECKING:
    from runway_synth.api import build
    from runway_synth.builder import RunwaySynth, generate, remake
    from runway_synth.collation import collate
    from runway_synth.exporting import export_dataset
    from runway_synth.importing import import_dataset
    from runway_synth.schema import Sample
    from runway_synth.stages.custom import Albumented
    from runway_synth.store.hub import publish
    from runway_synth.store.verify import verify
    from runway_synth.streaming import stream

# Imported on first use, so that `runway-synth --help` and workers start quickly.
_MODULES = {
    "Albumented": "stages.custom",
    "RunwaySynth": "builder",
    "Sample": "schema",
    "build": "api",
    "collate": "collation",
    "export_dataset": "exporting",
    "generate": "builder",
    "import_dataset": "importing",
    "publish": "store.hub",
    "remake": "builder",
    "stream": "streaming",
    "verify": "store.verify",
}
__all__ = [
    "Albumented",
    "RunwaySynth",
    "RunwaySynthError",
    "Sample",
    "__version__",
    "build",
    "collate",
    "export_dataset",
    "generate",
    "import_dataset",
    "publish",
    "remake",
    "stream",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'runway_synth' has no attribute '{name}'")
    return getattr(import_module(f"runway_synth.{_MODULES[name]}"), name)
