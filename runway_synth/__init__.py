"""Exactly labelled runway images for vision-based landing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from runway_synth._version import __version__
from runway_synth.errors import RunwaySynthError, require

if TYPE_CHECKING:
    from runway_synth.api import build
    from runway_synth.builder import RunwaySynth, generate, remake
    from runway_synth.collation import collate
    from runway_synth.evaluate.quality import evaluate_quality
    from runway_synth.evaluate.steering import evaluate_loop, steer
    from runway_synth.evaluate.transfer import evaluate_experiment, evaluate_transfer
    from runway_synth.exporting import export_dataset
    from runway_synth.importing import import_dataset
    from runway_synth.schema import Sample
    from runway_synth.stages.custom import Albumented
    from runway_synth.store.hub import publish
    from runway_synth.store.verify import verify
    from runway_synth.streaming import stream
    from runway_synth.train.kinds import train_model

# Imported on first use, so that `runway-synth --help` and workers start quickly.
_MODULES = {
    "Albumented": "stages.custom",
    "RunwaySynth": "builder",
    "Sample": "schema",
    "build": "api",
    "collate": "collation",
    "evaluate_experiment": "evaluate.transfer",
    "evaluate_loop": "evaluate.steering",
    "evaluate_quality": "evaluate.quality",
    "evaluate_transfer": "evaluate.transfer",
    "export_dataset": "exporting",
    "steer": "evaluate.steering",
    "generate": "builder",
    "import_dataset": "importing",
    "publish": "store.hub",
    "remake": "builder",
    "stream": "streaming",
    "train_model": "train.kinds",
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
    "evaluate_experiment",
    "evaluate_loop",
    "evaluate_quality",
    "evaluate_transfer",
    "export_dataset",
    "generate",
    "import_dataset",
    "publish",
    "remake",
    "steer",
    "stream",
    "train_model",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'runway_synth' has no attribute '{name}'")
    if extra := {"evaluate": "evaluate", "train": "diffusion"}.get(_MODULES[name].split(".")[0]):
        require(extra, name)
    return getattr(import_module(f"runway_synth.{_MODULES[name]}"), name)
