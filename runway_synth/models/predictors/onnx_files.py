"""ONNX files, run by ONNX Runtime. docs/predict.md gives the inputs and outputs that it takes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from runway_synth.core.files import checksum
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError, require
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import Detection
from runway_synth.models.predictors.outputs import detections_from
from runway_synth.models.predictors.predictor import Predictor
from runway_synth.models.predictors.ultralytics_models import of_ultralytics_file

PADDING_LEVEL = 128
_TYPES = {"tensor(uint8)": np.uint8, "tensor(float)": np.float32, "tensor(float16)": np.float16}


class _Graph:
    def __init__(self, session: Any, names: dict[int, str], path: Path) -> None:
        self._session, self._names, (self._input, *others) = session, names, session.get_inputs()
        shape = self._input.shape
        if (
            others
            or len(shape) != 4
            or self._input.type not in _TYPES
            or not {1, 3} & {shape[1], shape[3]}
        ):
            raise RunwaySynthError(
                f"{path} must take one batch of pictures, and takes {self._input.type} of {shape}"
            )
        self._planar = shape[1] in (1, 3)
        self._channels = shape[1 if self._planar else 3]
        self._size_hw = shape[2:] if self._planar else shape[1:3]

    def _batch(self, image: Array) -> tuple[Array, Array]:
        """Shrunk to fit a fixed size, and padded to the right and below. Also the scale back."""
        own_hw = np.array(image.shape[:2])
        room_hw = np.array(
            [s if isinstance(s, int) else o for s, o in zip(self._size_hw, own_hw, strict=True)]
        )
        size_hw = np.maximum((own_hw * min(*(room_hw / own_hw), 1)).round().astype(int), 1)
        pixels = cv2.resize(image, size_hw[::-1].tolist(), interpolation=cv2.INTER_AREA)
        below, right = (room_hw - size_hw).tolist()
        pixels = cv2.copyMakeBorder(
            pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=[PADDING_LEVEL] * 3
        )
        if self._channels == 1:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
        kind = _TYPES[self._input.type]
        batch = np.array(
            (pixels.transpose(2, 0, 1) if self._planar else pixels)[None], kind, order="C"
        )
        return batch if kind is np.uint8 else batch / 255, (own_hw / size_hw)[::-1]

    def __call__(self, sample: Sample) -> list[Detection]:
        batch, scale = self._batch(sample.image)
        values = self._session.run(None, {self._input.name: batch})
        names = [output.name for output in self._session.get_outputs()]
        output = dict(zip(names, values, strict=True)) if len(names) > 1 else values[0]
        if isinstance(output, dict):
            output.pop("masks", None)  # They would be at the graph's own size.
        return [
            replace(
                found,
                bbox=tuple((np.tile(scale, 2) * found.bbox).tolist()),
                corners=None if found.corners is None else found.corners * scale,
            )
            for found in detections_from(output, sample.size_wh, self._names)
        ]


def of_onnx_file(path: Path) -> Predictor:
    require("onnx", "an ONNX model")
    import onnxruntime

    try:
        session = onnxruntime.InferenceSession(
            path, providers=onnxruntime.get_available_providers()
        )
        metadata = session.get_modelmeta().custom_metadata_map
        names = yaml.safe_load(metadata.get("names", "{}"))
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        names = {int(number): str(name) for number, name in numbered}
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise RunwaySynthError(f"{path} can't be opened as ONNX: {str(error)[:200]}") from None
    if metadata.get("author") == "Ultralytics":
        return of_ultralytics_file(path)
    trained_on = metadata.get("trained_on", "").splitlines()
    return Predictor(path.name, checksum(path), _Graph(session, names, path), trained_on)
