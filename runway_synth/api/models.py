"""Opens whatever a user names as a model, and trains the built-in one when it is first named."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from runway_synth._version import GENERATOR, __version__
from runway_synth.api.building import build
from runway_synth.core.files import cache_folder, expanded
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError, require
from runway_synth.models.detections import LEAST_CONFIDENCE
from runway_synth.models.predictors.functions import of_function
from runway_synth.models.predictors.onnx_files import of_onnx_file
from runway_synth.models.predictors.predictor import Predictor
from runway_synth.models.predictors.ultralytics_models import of_ultralytics, of_ultralytics_file

ModelLike = str | Path | Callable[..., Any]
BUILT_IN = "built-in"
# Its own seed gives it airports that no user's set is likely to share.
BUILT_IN_SEED, BUILT_IN_ROWS = 271_828, 2000
# The default rows seldom lie far off the centreline, or show an unpaved strip.
BUILT_IN_CASES: list[Row] = [{}] * 7 + [{"lateral_angle_deg": [-20, 20]}] * 2
BUILT_IN_CASES += [{"surface": ["grass", "gravel", "dirt"]}]
BUILT_IN_TRAINING: Row = {"steps": 1200}
FILES = {".pt": of_ultralytics_file, ".onnx": of_onnx_file}


def _built_in_folder() -> Path:
    require("evaluate", "the built-in model")
    from runway_synth.models.saving import LINEAGE
    from runway_synth.models.training.kinds import train_model

    home = cache_folder() / "models" / f"{BUILT_IN}-{__version__}-{GENERATOR}"
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        if not (home / "model" / LINEAGE).exists():
            print(
                f"Making the built-in model in {home}. That is done once, takes about 10 minutes "
                "on two cores, and resumes if it is stopped.",
                file=sys.stderr,
            )
            recipe = {"seed": BUILT_IN_SEED, "cases": BUILT_IN_CASES}
            build(recipe, home / "rows", splits={"train": BUILT_IN_ROWS})
            train_model("detector", home / "rows", home / "model", **BUILT_IN_TRAINING)
        shutil.rmtree(home / "rows", ignore_errors=True)
    return home / "model"


def model_path(model: str | Path) -> Path:
    """A file, or the folder that holds a model of ours. That may be the `model` of a report."""
    path = expanded(model)
    if not path.exists() and str(model).lower() in (BUILT_IN, "builtin"):
        return _built_in_folder()
    if not path.exists():
        raise RunwaySynthError(f"{model} doesn't exist; a model is a folder, a file or {BUILT_IN}")
    if path.suffix == ".safetensors":
        return path.parent
    return path / "model" if (path / "model").is_dir() else path


def open_model(
    model: ModelLike, confidence: float = LEAST_CONFIDENCE, masks: bool = True
) -> Predictor:
    """A model may save time by leaving out what is fainter than `confidence`, or the masks."""
    if not isinstance(model, str | os.PathLike):
        if not callable(model):
            raise RunwaySynthError(f"a model is a path or a function, not {model!r:.60}")
        # Called as a function, it would take our RGB for BGR.
        is_yolo = type(model).__module__.startswith("ultralytics.")
        return of_ultralytics(model) if is_yolo else of_function(model)
    path = model_path(model)
    if path.is_dir():
        require("evaluate", "a model of ours")
        from runway_synth.models.predictors.folders import of_folder  # PyTorch is slow to import.

        return replace(of_folder(path, confidence, masks), name=Path(model).resolve().name)
    if path.suffix.lower() not in FILES:
        raise RunwaySynthError(f"{model} is no model: a file must end in {' or '.join(FILES)}")
    return FILES[path.suffix.lower()](path)
