"""Trains an Ultralytics model in place of ours."""

import math
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import yaml

from runway_synth.api.exporting import export_dataset
from runway_synth.core.files import write_file
from runway_synth.core.types import Row
from runway_synth.formats.collection import ImageSet
from runway_synth.models.predictors.ultralytics_models import WEIGHTS, open_yolo

BATCH, SIDE_PX = 16, 640


def train_yolo(
    name: str, sets: Sequence[ImageSet], classes: Sequence[str], out: Path, settings: Row
) -> None:
    """For the whole number of epochs that comes nearest to the steps asked for."""
    model = open_yolo(name)
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        folders = []
        for number, samples in enumerate(sets):
            (split,) = samples.splits
            folder = Path(scratch, str(number))
            export_dataset(
                f"yolo-{model.task}",
                samples.folder,
                folder,
                config=samples.config,
                split=split,
                classes=classes,
            )
            data = yaml.safe_load((folder / "data.yaml").read_text())
            folders.append(str(folder / "images" / split))
        listing = Path(scratch, "data.yaml")
        listing.write_text(yaml.safe_dump(data | {"train": folders, "val": folders[0]}))
        epochs = max(round(settings["steps"] / math.ceil(sum(map(len, sets)) / BATCH)), 1)
        model.train(
            data=listing,
            epochs=epochs,
            batch=BATCH,
            imgsz=SIDE_PX,
            seed=settings["seed"],
            val=False,
            plots=False,
            project=scratch,
        )
        write_file(out / WEIGHTS, model.trainer.last.read_bytes())
