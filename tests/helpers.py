import os
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from runway_synth.labels.columns import from_row
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe
from runway_synth.recipe.recipe import Effects, World
from runway_synth.store.manifest import Manifest
from runway_synth.store.shards import read_rows

ROOT = Path(__file__).parents[1]
CLI = [sys.executable, "-m", "runway_synth"]
# The settings of the `built` fixture.
BUILT = {"size": (256, 144), "overrides": {"output.depth": True}}
NO_EFFECTS = {f"effects.{name}": False for name in Effects.model_fields}
BARE = {
    **NO_EFFECTS,
    **{f"world.{name}": False for name in World.model_fields},
    "airport.runways": 1,
    "airport.length_m": 3000,
    "airport.width_m": 45,
    "airport.grade_percent": 0,
    "airport.hump_m": 0,
    "airport.displaced_threshold_m": 0,
    "airport.markings": "precision",
    "conditions.weather": "clear",
    "conditions.lighting": "day",
    "conditions.background": "rural",
    "conditions.surface_state": "dry",
    "conditions.visibility_m": 1e6,
    "pose.distance_m": 400,
    "pose.vertical_angle_deg": 3,
    "pose.lateral_angle_deg": 0,
    "pose.yaw_deg": 0,
    "pose.pitch_deg": 0,
    "pose.roll_deg": 0,
    "pose.fov_deg": 60,
    "output.image_format": "png",
    "output.depth": True,
}


def recipe_of(overrides=None, size=(320, 192), name="approach", **fields):
    return load_recipe(name, overrides, size=size, **fields)


def samples(overrides=None, count=1, size=(320, 192), name="approach"):
    """Samples as a reader gets them: encoded, then decoded."""
    job = pipeline_for(recipe_of(overrides, size, name), "train")
    return (from_row(job.row(index)) for index in range(count))


def bare(changes=None, size=(640, 360)):
    """One level runway in empty country, seen straight on through a perfect camera."""
    return next(samples(BARE | (changes or {}), size=size))


def stored_rows(folder, split="train", config=None):
    shards = Manifest.of(folder).select(config, split)[split].shards
    return [row for shard in shards for row in read_rows(folder / shard.path)]


def visible_files(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        str(p.relative_to(folder)): p.read_bytes() for p in files if ".runway-synth" not in p.parts
    }


def cli(*arguments, env=None, **options):
    command = [*CLI, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | (env or {}), **options
    )


def launch_two_ranks(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = "-m accelerate.commands.launch --multi_gpu --num_processes 2 --num_machines 1"
    launch += f" --main_process_ip 127.0.0.1 --main_process_port {port}"
    command = [sys.executable, *launch.split(), ROOT / "runway_synth.py", *map(str, arguments)]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stderr
    return result


def unproject(sample, pixels):
    """World points of (n, 2) column and row numbers, by OpenCV and the stored depth."""
    camera, until = sample.camera, (cv2.TERM_CRITERIA_COUNT, 60, 0)
    flat = cv2.undistortPoints(
        (pixels + 0.5)[:, None], camera.intrinsics, camera.distortion, criteria=until
    )[:, 0]
    local = np.c_[flat, np.ones(len(flat))] * sample.depth_m[pixels[:, 1], pixels[:, 0], None]
    return (local - camera.translation_m) @ camera.rotation


def painter_of(pipeline):
    return pipeline.batchers[0].stage.painter


def prepared(pipeline):
    """The first row, as its model is given it."""
    return pipeline.prepare(0)[1].kept
