"""Landings in the layout of the EuRoC MAV dataset, which visual-inertial odometry tools read."""

import itertools
import math
from collections.abc import Iterator

import cv2
import numpy as np
import yaml

from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.outgoing import Export, Items
from runway_synth.geometry.camera import Camera, rotation_of
from runway_synth.labels.sample import Sample

IMU_RATE_HZ = 200
FIRST_NS = 10**18  # Tools take a time of zero for none, and sort file names as text.
_IMU = ",".join(
    [f"w_RS_S_{axis} [rad s^-1]" for axis in "xyz"] + [f"a_RS_S_{axis} [m s^-2]" for axis in "xyz"]
)
_TRUTH = ",".join(
    f"{name}_{axis} [{unit}]"
    for name, axes, unit in (
        ("p_RS_R", "xyz", "m"),
        ("q_RS", "wxyz", ""),
        ("v_RS_R", "xyz", "m s^-1"),
        ("b_w_RS_S", "xyz", "rad s^-1"),
        ("b_a_RS_S", "xyz", "m s^-2"),
    )
    for axis in axes
)


def _stamp_ns(time_s: float) -> int:
    return FIRST_NS + round(time_s * 1e9)


def place_image(export: Export, split: str, sample: Sample, data: bytes) -> tuple[str, bytes]:
    if (
        sample.columns["time_s"] is None
        or sample.columns["specific_force_m_s2"] is None
        or sample.columns["origin"] != "rendered"
    ):
        raise RunwaySynthError(
            f"row {sample.id} is no rendered frame of a landing; euroc takes the sequences recipe"
        )
    recipe = export.recipe_of(split)
    place = recipe.locate(sample.provenance["index"])
    landing = f"landing_{place.scene:04d}" + f"_{place.sweep_step:03d}" * bool(recipe.sweep)
    if not data.startswith(b"\x89PNG"):
        pixels = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
        data = cv2.imencode(".png", pixels)[1].tobytes()
    return (
        f"{split}/{landing}/mav0/cam{place.camera}/data/{_stamp_ns(sample.columns['time_s'])}.png",
        data,
    )


def _to_body(aircraft: Row) -> Array:
    """From the world's axes to forward, right and down."""
    return rotation_of(aircraft["heading_deg"], aircraft["pitch_deg"], aircraft["roll_deg"])[
        [2, 0, 1]
    ]


def _sensor(kind: str, to_body: Array, rate_hz: float, **more: object) -> str:
    pose = {"cols": 4, "rows": 4, "data": to_body.ravel().round(12).tolist()}
    settings = {"sensor_type": kind, "T_BS": pose, "rate_hz": rate_hz} | more
    return "%YAML:1.0\n" + yaml.safe_dump(
        settings, sort_keys=False, default_flow_style=None, width=10_000
    )


def _camera_file(camera: Camera, aircraft: Row, rate_hz: float) -> str:
    to_body, body = np.eye(4), _to_body(aircraft)
    to_body[:3] = body @ np.c_[camera.rotation.T, camera.position_m - aircraft["position_m"]]
    (fx, _, cx), (_, fy, cy), _ = camera.intrinsics.tolist()
    return _sensor(
        "camera",
        to_body,
        rate_hz,
        resolution=list(camera.size_wh),
        camera_model="pinhole",
        intrinsics=[fx, fy, cx - 0.5, cy - 0.5],
        distortion_model="equidistant" if camera.lens.fisheye else "radial-tangential",
        distortion_coefficients=camera.distortion[: 5 if camera.distortion[4] else 4].tolist(),
    )


def _table(heading: str, times_s: Array, values: Array) -> str:
    lines = (
        ",".join([str(_stamp_ns(t)), *map(repr, row)])
        for t, row in zip(times_s.tolist(), values.tolist(), strict=True)
    )
    return "\n".join([f"#timestamp [ns],{heading}", *lines, ""])


def _motion_files(frames: list[Row]) -> Iterator[tuple[str, str]]:
    """Between frames, the IMU's readings and the path are splines through the rows' values."""
    from scipy.interpolate import CubicHermiteSpline, CubicSpline  # Slow to import.
    from scipy.spatial.transform import Rotation, RotationSpline

    times_s, velocities, forces, rates = (
        np.array([frame[name] for frame in frames])
        for name in ("time_s", "velocity_m_s", "specific_force_m_s2", "angular_rate_rad_s")
    )
    ticks_s = (
        times_s[0] + np.arange(math.floor(np.ptp(times_s) * IMU_RATE_HZ + 1e-6) + 1) / IMU_RATE_HZ
    )
    yield (
        "imu0/data.csv",
        _table(_IMU, ticks_s, CubicSpline(times_s, np.c_[rates, forces])(ticks_s)),
    )
    ideal = {
        f"{s}_{n}": 0.0
        for s in ("gyroscope", "accelerometer")
        for n in ("noise_density", "random_walk")
    }
    yield "imu0/sensor.yaml", _sensor("imu", np.eye(4), IMU_RATE_HZ, **ideal)
    path = CubicHermiteSpline(times_s, [f["aircraft"]["position_m"] for f in frames], velocities)
    turns = RotationSpline(
        times_s, Rotation.from_matrix([_to_body(f["aircraft"]).T for f in frames])
    )
    truth = np.c_[
        path(ticks_s),
        turns(ticks_s).as_quat(scalar_first=True),
        path(ticks_s, 1),
        np.zeros((len(ticks_s), 6)),
    ]
    yield "state_groundtruth_estimate0/data.csv", _table(_TRUTH, ticks_s, truth)
    yield (
        "state_groundtruth_estimate0/sensor.yaml",
        _sensor("visual-inertial", np.eye(4), IMU_RATE_HZ),
    )


def write(export: Export, split: str, items: Items) -> None:
    for folder, landing in itertools.groupby(items, lambda item: item.image.parents[2]):
        cameras: dict[str, Camera | None] = {}
        frames: dict[str, list[Row]] = {}
        for item in landing:
            cameras.setdefault(name := item.image.parents[1].name, item.sample.camera)
            frames.setdefault(name, []).append(item.sample.columns)
        first, root = frames[min(frames)], folder.relative_to(export.folder).as_posix()
        if len(first) < 2:
            raise RunwaySynthError(
                f"{root} has one frame; make the split a whole number of landings"
            )
        rate_hz = round(1 / float(np.diff([frame["time_s"] for frame in first]).min()), 6)
        for name, camera in cameras.items():
            assert camera
            stamps = (_stamp_ns(frame["time_s"]) for frame in frames[name])
            lines = "".join(f"{stamp},{stamp}.png\n" for stamp in stamps)
            export.write(f"{root}/{name}/data.csv", "#timestamp [ns],filename\n" + lines)
            export.write(
                f"{root}/{name}/sensor.yaml",
                _camera_file(camera, frames[name][0]["aircraft"], rate_hz),
            )
        for name, text in _motion_files(first):
            export.write(f"{root}/{name}", text)
        export.write(f"{root}/body.yaml", "%YAML:1.0\ncomment: axes are forward, right and down\n")
