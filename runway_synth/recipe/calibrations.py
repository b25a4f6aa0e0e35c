"""Reads camera calibrations as OpenCV, ROS and Kalibr write them, into our own keys."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from defusedxml import ElementTree

from runway_synth.core.files import expanded
from runway_synth.core.tables import MISREADINGS, BoundedLoader, cause_of, read_yaml_text
from runway_synth.core.types import Array, Row
from runway_synth.geometry.lenses import FISHEYE, PINHOLE

MAX_CALIBRATION_BYTES = 1 << 20
_MODELS = {
    PINHOLE: "pinhole plumbbob radtan radialtangential opencv brownconrady pinholeradtan",
    FISHEYE: "fisheye equidistant equi kannalabrandt kannalabrandt8 opencvfisheye pinholeequi",
}
_MATRIX = "cameramatrix intrinsicmatrix k m mtx"
_COEFFICIENTS = "distortion distortioncoefficients distortioncoeffs distcoeffs distcoeff dist d"


def _from_xml(element: Any) -> Any:
    words = (element.text or "").replace('"', "").split()
    if not len(element):
        return words[0] if len(words) == 1 else words
    return {child.tag: _from_xml(child) for child in element}


def _parsed(path: Path) -> Any:
    text = read_yaml_text(path, MAX_CALIBRATION_BYTES).strip()
    try:
        if text.startswith("<"):
            return _from_xml(ElementTree.fromstring(text.encode()))
        # OpenCV's first line and its tags are not standard YAML. Its JSON, with "1.", is YAML only.
        plain = re.sub(r"^%YAML.*|!!opencv-\S+", "", text, flags=re.MULTILINE)
        return next(filter(None, yaml.load_all(plain, BoundedLoader)), None)
    except MISREADINGS as error:
        raise ValueError(f"it can't be read: {cause_of(error)}") from None


class _Fields:
    """A camera's keys, whatever their case and punctuation."""

    def __init__(self, given: Any) -> None:
        if not isinstance(given, Mapping):
            raise ValueError("it holds no keys, such as camera_matrix or fx")
        self.given = {
            re.sub(r"^camera\d?\.|[\s_.-]", "", str(k).lower()): v for k, v in given.items()
        }

    def get(self, names: str) -> Any:
        return next((self.given[n] for n in names.split() if self.given.get(n) is not None), None)

    def numbers(self, names: str, *counts: int) -> Array | None:
        """Of a number, a list, a list of rows or a matrix with `data`."""
        if (found := self.get(names)) is None:
            return None
        found = found.get("data") if isinstance(found, Mapping) else found
        rows = found if isinstance(found, list | tuple) else [found]
        cells: list[Any] = [
            c for row in rows[:17] for c in (row[:17] if isinstance(row, list | tuple) else [row])
        ]
        name = next(name for name in names.split() if self.given.get(name) is not None)
        try:
            values = np.array([float(cell) for cell in cells])
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"{name} holds something other than numbers") from None
        if len(values) not in counts or not np.isfinite(values).all():
            raise ValueError(f"{name} needs {' or '.join(map(str, counts))} finite numbers")
        return values

    def each(self, *names: str) -> Array | None:
        found = [self.numbers(name, 1) for name in names]
        return None if any(value is None for value in found) else np.concatenate(found)  # type: ignore[arg-type]


def _named_model(fields: _Fields) -> str | None:
    named: set[str] = set()
    for key in ("cameramodel", "distortionmodel", "model", "type"):
        name = fields.get(key)
        word = re.sub(r"[\s_-]", "", name.lower()) if isinstance(name, str) else "none"
        found = [model for model, words in _MODELS.items() if word in words.split()]
        # ROS calls any eight coefficients that; the check of their values decides.
        if not found and word not in ("none", "", "rationalpolynomial"):
            raise ValueError(
                f"the model '{name[:40]}' is not supported; calibrate as a pinhole with "
                "radial-tangential (plumb_bob) distortion, or as an equidistant fisheye"
            )
        named.update(found if key != "cameramodel" or found == [FISHEYE] else ())
    if (flag := fields.numbers("fisheyemodel", 1)) is not None:
        named.add(FISHEYE if flag[0] else PINHOLE)
    return min(named, default=None)


def _intrinsics(fields: _Fields) -> list[float]:
    if (matrix := fields.numbers(_MATRIX, 9)) is not None:
        if matrix[[3, 6, 7]].any() or matrix[8] != 1:
            raise ValueError("the camera matrix must read fx 0 cx, 0 fy cy, 0 0 1")
        if abs(matrix[1]) > 0.01:
            raise ValueError(
                f"a skew ({matrix[1]:g}) is not supported; calibrate with it fixed at 0"
            )
        return list(matrix[[0, 4, 2, 5]].tolist())
    found = fields.numbers("intrinsics", 4)
    if (found := fields.each("fx", "fy", "cx", "cy") if found is None else found) is None:
        raise ValueError("it has no camera_matrix, no intrinsics, and not all of fx, fy, cx and cy")
    return list(found.tolist())


def _distortion(fields: _Fields, model: str | None) -> tuple[str, list[float]]:
    found = fields.numbers(_COEFFICIENTS, *range(15))
    if found is None:
        names = "k1 k2 k3 k4" if model == FISHEYE else "k1 k2 p1 p2 k3 k4"
        found = np.array([(fields.numbers(name, 1) or [0.0])[0] for name in names.split()])
    elif len(found) == 4 and found.any() and not model:
        raise ValueError(
            "four distortion coefficients could be a pinhole's or a fisheye's; set camera.model"
        )
    if found[4 if model == FISHEYE else 5 :].any():
        lacking = (
            "a fisheye with a fifth coefficient" if model == FISHEYE else "rational_polynomial"
        )
        raise ValueError(f"the model {lacking} is not supported; calibrate with at most five")
    return model or PINHOLE, np.r_[found, np.zeros(5)][:5].tolist()


def _camera(fields: _Fields, model: str | None, size_wh: Any) -> Row:
    named = _named_model(fields)
    if model and named and model != named:
        raise ValueError(f"it is a {named}, but camera.model is {model}")
    model, distortion = _distortion(fields, named or model)
    text = fields.get("size resolution imagesize")
    size = (
        re.split(r"\s*[xX,]\s*", text)
        if isinstance(text, str)
        else fields.numbers("size resolution imagesize", 2)
    )
    size = fields.each("imagewidth width", "imageheight height") if size is None else size
    if size is None and size_wh is None:
        raise ValueError("it doesn't say the size of its pictures; give that as the recipe's size")
    name = fields.get("name cameraname")
    return dict(zip(("fx", "fy", "cx", "cy"), _intrinsics(fields), strict=True)) | {
        "model": model,
        "distortion": distortion,
        "size": list(size_wh if size is None else size),
        "name": str(name) if isinstance(name, str | int) else "cam0",
    }


def _placed(from_first: Array) -> Row:
    """From the 4x4 matrix that takes the first camera's axes to this one's."""
    rotation = from_first[:3, :3]
    return {"rotation": rotation.tolist(), "position_m": (-rotation.T @ from_first[:3, 3]).tolist()}


def _chain(fields: _Fields, names: list[str], model: str | None, size_wh: Any) -> Iterator[Row]:
    from_first, first_from_imu = np.eye(4), None
    for name in names:
        camera = _Fields(fields.given[name])
        step, from_imu, to_imu = (
            camera.numbers(key, 16) for key in ("tcncnm1", "tcamimu", "timucam")
        )
        if from_imu is None and to_imu is not None:
            from_imu = np.linalg.pinv(to_imu.reshape(4, 4))
        if name == names[0]:
            first_from_imu = from_imu
        elif step is not None:
            from_first = step.reshape(4, 4) @ from_first
        elif from_imu is not None and first_from_imu is not None:
            from_first = from_imu.reshape(4, 4) @ np.linalg.pinv(first_from_imu.reshape(4, 4))
        else:
            raise ValueError(f"{name} has no T_cn_cnm1, T_cam_imu or T_imu_cam to place it by")
        yield _camera(camera, model, size_wh) | _placed(from_first) | {"name": name}


def _stereo_pair(fields: _Fields, model: str | None, size_wh: Any) -> Iterator[Row]:
    """As cv2.stereoCalibrate gives one. T is taken to be in metres."""
    rotation, shift_m = fields.numbers("r", 9), fields.numbers("t", 3)
    if rotation is None or shift_m is None:
        raise ValueError("a stereo pair needs R and T in the same file")
    for side, pose in enumerate((np.eye(4), np.c_[rotation.reshape(3, 3), shift_m]), 1):
        own = {
            "k": fields.get(f"m{side} cameramatrix{side}"),
            "d": fields.get(f"d{side} distcoeffs{side}"),
        }
        camera = _camera(_Fields(fields.given | own), model, size_wh)
        yield camera | _placed(pose) | {"name": f"cam{side - 1}"}


def _cameras(given: Any, model: str | None, size_wh: Any) -> list[Row]:
    if isinstance(given, list | tuple):
        return [
            _camera(fields, model, size_wh)
            | {"name": fields.get("name") or f"cam{number}"}
            | {key: entry[key] for key in ("rotation", "position_m") if key in entry}
            for number, entry in enumerate(given[:100])
            for fields in [_Fields(entry)]
        ]
    fields = _Fields(given)
    if names := [name for name in fields.given if re.fullmatch(r"cam\d{1,2}", name)]:
        return list(_chain(fields, sorted(names, key=lambda n: int(n[3:])), model, size_wh))
    if fields.get("m1 cameramatrix1"):
        return list(_stereo_pair(fields, model, size_wh))
    return [_camera(fields, model, size_wh)]


def read_calibration(given: Any, model: str | None, size_wh: Any) -> list[Row]:
    """The cameras of a file, or of the same keys typed in a recipe.

    `model` and `size_wh` stand in for what it doesn't say.
    """
    if not isinstance(given, str | Path):
        return _cameras(given, model, size_wh)
    path = expanded(given)
    try:
        return _cameras(_parsed(path), model, size_wh)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
