"""Made-up cameras, and independent measurements of what is rendered through them."""

import cv2
import numpy as np
from helpers import BARE

from runway_synth.core.vocabulary import Marking
from runway_synth.effects.sensor import undevelop
from runway_synth.labels.columns import from_row
from runway_synth.labels.hiding import values_at
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe
from runway_synth.scenes.views.poses import Pose
from runway_synth.sources.rendered import RenderedSource

PINHOLE = {"size": [752, 480], "fx": 470, "fy": 455, "cx": 361.3, "cy": 251.9}
PINHOLE |= {"distortion": [-0.27, 0.09, 0.004, -0.003, -0.01]}
FISHEYE = {"model": "fisheye", "size": [512, 512], "fx": 150, "fy": 152, "cx": 253.2, "cy": 258.4}
FISHEYE |= {"distortion": [0.01, -0.004, 0.001, -0.0002]}
RIG = [PINHOLE | {"name": "left"}, PINHOLE | {"name": "right", "position_m": [0.5, 0, 0]}]
PLAIN = {key: value for key, value in BARE.items() if key != "pose.fov_deg"}


def cameras_of(calibration, **more):
    changes = {f"camera.{key}": value for key, value in more.items()}
    return load_recipe("approach", {"camera.calibration": calibration} | changes).camera.calibration


def rows(overrides, count=1, name="approach", first=0, **fields):
    job = pipeline_for(load_recipe(name, overrides, **fields), "train")
    return [from_row(job.row(index)) for index in range(first, first + count)]


def opencv_pixels(camera, points_m):
    turn, shift = cv2.Rodrigues(camera.rotation)[0], camera.translation_m
    points_m = np.ascontiguousarray(points_m)[None]
    if camera.lens.fisheye:
        found = cv2.fisheye.projectPoints(
            points_m, turn, shift, camera.intrinsics, camera.distortion[:4]
        )
    else:
        found = cv2.projectPoints(points_m, turn, shift, camera.intrinsics, camera.distortion)
    return found[0].reshape(-1, 2)


def painted_corner_errors_px(calibration, changes=None, index=0):
    """Between the labelled and the measured corners of the aiming blocks, all over the frame."""
    own = {"camera.calibration": calibration, "conditions.light_intensity": 0} | (changes or {})
    source = RenderedSource(load_recipe("approach", PLAIN | own), "train")
    scene = source.photographer(index).scene
    threshold, patches = scene.placer.view.site.threshold, scene.patches
    flat_m = patches["corners_m"][patches["marking"] == Marking.AIMING_POINT].reshape(-1, 2)
    flat_m = flat_m[threshold.to_local(flat_m)[:, 0] < 1000]
    corners_m, along_m = np.c_[flat_m, np.zeros(8)], threshold.to_local(flat_m)[:, 0].mean()
    errors, nearest_edge_px = [], np.inf
    lens = scene.placer.view.own_lenses[index]
    height_m = 0.28 * lens.intrinsics[0, 0]
    for column in np.linspace(0.03, 0.97, 5):
        for row in np.linspace(0.04, 0.96, 3):
            # Straight above the blocks, and turned so that they are at this place in the frame.
            x, y, z = lens.directions(np.array([[column, row]]) * lens.size_wh)[0]
            tilt_deg = np.degrees((-np.arctan2(z, np.hypot(x, y)), np.arctan2(x, y))).tolist()
            sample = source(index, Pose(-along_m, 0, height_m, 40 * column, *tilt_deg, 60))
            pixels = sample.camera.project(corners_m)
            margins = np.minimum(pixels, sample.size_wh - pixels).min(1)
            if lens.outside is not None:
                rim_px = cv2.distanceTransform((~lens.outside).view(np.uint8), cv2.DIST_L2, 3)
                margins = np.minimum(margins, values_at(rim_px, pixels))
            pixels = pixels[margins > 7]
            if len(pixels):
                nearest_edge_px = min(nearest_edge_px, margins[margins > 7].min())
                start, until = (pixels - 0.2).astype(np.float32, order="C"), (3, 50, 1e-3)
                light = undevelop(sample.image, 1)[1]
                found = cv2.cornerSubPix(light, start, (4, 4), (-1, -1), until).reshape(-1, 2) + 0.5
                errors += np.hypot(*(found - pixels).T).tolist()
    return np.array(errors), nearest_edge_px


def stereo_depth_errors(left, right):
    """Relative errors of the depth that OpenCV's matcher finds, where disparity is 3 px or more."""
    first, second, size = left.camera, right.camera, left.size_wh
    turn = second.rotation @ first.rotation.T
    shift = second.translation_m - turn @ first.translation_m
    centred = [
        camera.intrinsics - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]] for camera in (first, second)
    ]
    turns = cv2.stereoRectify(
        centred[0], np.zeros(5), centred[1], np.zeros(5), size, turn, shift[:, None]
    )[:2]
    focal = first.intrinsics[0, 0]
    flat = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
    library, count = (cv2.fisheye, 4) if first.lens.fisheye else (cv2, 5)
    maps = [
        library.initUndistortRectifyMap(k, camera.distortion[:count], r, flat, size, cv2.CV_32FC1)
        for k, camera, r in zip(centred, (first, second), turns, strict=True)
    ]
    pair = [
        cv2.remap(s.image[..., 1], *m, cv2.INTER_LINEAR)
        for s, m in zip((left, right), maps, strict=True)
    ]
    disparity = cv2.StereoSGBM.create(0, 64, 9, 650, 2600, uniquenessRatio=10).compute(*pair) / 16
    rays = np.dstack([*np.indices(size[::-1])[::-1], np.ones(size[::-1])]) @ np.linalg.inv(flat).T
    found_m = (
        focal * np.linalg.norm(shift) / np.maximum(disparity, 1e-3) * (rays @ turns[0])[..., 2]
    )
    true_m = cv2.remap(left.depth_m, *maps[0], cv2.INTER_NEAREST)
    near = (disparity > 0) & (true_m > 0) & (focal * np.linalg.norm(shift) > 3 * true_m)
    return np.abs(found_m[near] / true_m[near] - 1)


def dead_reckoned(times_s, rates, forces, place_m, velocity, turn):
    """The path that an IMU's readings give, from a known start. `turn` is a scipy Rotation."""
    path_m, gravity = [place_m], np.array([0, 0, -9.80665])
    for n, step_s in enumerate(np.diff(times_s)):
        before = turn.apply(forces[n]) + gravity
        turn = turn * type(turn).from_rotvec((rates[n] + rates[n + 1]) / 2 * step_s)
        after = turn.apply(forces[n + 1]) + gravity
        path_m.append(path_m[-1] + velocity * step_s + (2 * before + after) / 6 * step_s**2)
        velocity = velocity + (before + after) / 2 * step_s
    return np.array(path_m)


def euroc_drift_m(folder):
    from scipy.spatial.transform import Rotation

    imu, truth = (
        np.loadtxt(folder / name / "data.csv", delimiter=",")
        for name in ("imu0", "state_groundtruth_estimate0")
    )
    start = truth[0, 1:4], truth[0, 8:11], Rotation.from_quat(truth[0, 4:8], scalar_first=True)
    path_m = dead_reckoned(np.arange(len(imu)) / 200, imu[:, 1:4], imu[:, 4:7], *start)
    return np.linalg.norm(path_m - truth[:, 1:4], axis=1).max()
