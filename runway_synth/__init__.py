"""Exactly labelled runway images for vision-based landing.

`build` writes a dataset; `generate`, `stream` and `scene` make rows on demand; `import_dataset` and
`export_dataset` convert; `predict` runs a model; and the `evaluate_` functions measure.
`help()` on each gives an example.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from runway_synth._version import __version__
from runway_synth.errors import RunwaySynthError, require

if TYPE_CHECKING:
    from runway_synth.api.builder import RunwaySynth, generate, remake
    from runway_synth.api.building import build
    from runway_synth.api.collation import collate
    from runway_synth.api.exporting import export_dataset
    from runway_synth.api.importing import import_dataset
    from runway_synth.api.onnx_export import export_onnx
    from runway_synth.api.predicting import predict
    from runway_synth.api.scenes import scene
    from runway_synth.api.streaming import stream
    from runway_synth.evaluate.envelope.command import evaluate_envelope
    from runway_synth.evaluate.experiment import evaluate_experiment
    from runway_synth.evaluate.loop import evaluate_loop
    from runway_synth.evaluate.pose import evaluate_pose
    from runway_synth.evaluate.quality import evaluate_quality
    from runway_synth.evaluate.results import evaluate_predictions
    from runway_synth.evaluate.steering import steer
    from runway_synth.evaluate.transfer import evaluate_transfer
    from runway_synth.labels.columns import Column
    from runway_synth.labels.sample import Sample
    from runway_synth.models.detections import Detection
    from runway_synth.models.training.kinds import train_model
    from runway_synth.recipe.values import Section
    from runway_synth.stages.custom import Albumented
    from runway_synth.stages.stage import Rejected, Stage, register_stage
    from runway_synth.store.hub import publish
    from runway_synth.store.verify import verify

# Imported on first use, so that `runway-synth --help` and workers start quickly.
_MODULES = {
    "Albumented": "stages.custom",
    "Column": "labels.columns",
    "Detection": "models.detections",
    "Rejected": "stages.stage",
    "RunwaySynth": "api.builder",
    "Sample": "labels.sample",
    "Section": "recipe.values",
    "Stage": "stages.stage",
    "build": "api.building",
    "collate": "api.collation",
    "evaluate_envelope": "evaluate.envelope.command",
    "evaluate_experiment": "evaluate.experiment",
    "evaluate_loop": "evaluate.loop",
    "evaluate_pose": "evaluate.pose",
    "evaluate_predictions": "evaluate.results",
    "evaluate_quality": "evaluate.quality",
    "evaluate_transfer": "evaluate.transfer",
    "export_dataset": "api.exporting",
    "export_onnx": "api.onnx_export",
    "generate": "api.builder",
    "import_dataset": "api.importing",
    "predict": "api.predicting",
    "publish": "store.hub",
    "register_stage": "stages.stage",
    "remake": "api.builder",
    "scene": "api.scenes",
    "steer": "evaluate.steering",
    "stream": "api.streaming",
    "train_model": "models.training.kinds",
    "verify": "store.verify",
}
_EXTRAS = {
    "evaluate": "evaluate",
    "models.training": "train",
    "api.collation": "torch",
    "api.onnx": "evaluate",
}
__all__ = ["RunwaySynthError", "__version__", *_MODULES]


def _extra_for(name: str) -> str | None:
    return next((extra for part, extra in _EXTRAS.items() if _MODULES[name].startswith(part)), None)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'runway_synth' has no attribute '{name}'")
    if extra := _extra_for(name):
        try:
            require(extra, name)
        except RunwaySynthError as error:
            return _unavailable(name, str(error))
    return getattr(import_module(f"runway_synth.{_MODULES[name]}"), name)


def _unavailable(name: str, message: str) -> Any:
    """It fails when called, so that `help(runway_synth)` works without every extra."""

    def refuse(*arguments: Any, **options: Any) -> None:
        raise RunwaySynthError(message)

    refuse.__name__, refuse.__doc__ = name, message
    return refuse


def __dir__() -> list[str]:
    return __all__
