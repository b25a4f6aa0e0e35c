"""Our detector as one ONNX graph, from a picture to its boxes and corners."""

import json
import logging
import warnings
from pathlib import Path

import torch

from runway_synth.api.building import SizeLike
from runway_synth.api.models import model_path
from runway_synth.core.files import expanded, write_file
from runway_synth.errors import RunwaySynthError, require
from runway_synth.models.detector import Detector
from runway_synth.models.saving import read_lineage
from runway_synth.recipe.loading import load_recipe

OUTPUTS = ("boxes", "scores", "labels", "corners")


class _Graph(torch.nn.Module):
    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        found, _ = self.detector.find(images * 2 - 1)
        return tuple(getattr(found, name) for name in OUTPUTS)


def export_onnx(model: str | Path, out: str | Path, *, size: SizeLike | None = None) -> Path:
    """Write a detector of ours as an ONNX file. It gives no masks.

    Args:
        model: The model's folder, or `built-in`.
        out: A new file that ends in .onnx.
        size: Of the pictures that it takes, as (width, height) or "1280x720".

    Example:
        runway_synth.export_onnx("built-in", "runways.onnx", size="1920x1080")
    """
    require("onnx", "exporting to ONNX")
    out, (width, height) = expanded(out), load_recipe(size=size).size
    if out.suffix.lower() != ".onnx" or out.exists():
        raise RunwaySynthError(f"{out} must be a new file that ends in .onnx")
    folder = model_path(model)
    detector = Detector.load(folder, "cpu")
    detector.masks = False
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            _Graph(detector).eval(),
            (torch.zeros(1, 3, height, width),),
            input_names=["images"],
            output_names=OUTPUTS,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # Stack traces, with the paths of this machine.
    program.model.metadata_props["names"] = json.dumps(detector.classes)
    program.model.metadata_props["trained_on"] = "\n".join(read_lineage(folder))
    write_file(out, program.model_proto.SerializeToString())
    return out
