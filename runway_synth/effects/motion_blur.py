"""Smears each pixel along the way that its point takes while the shutter is open."""

from dataclasses import replace

import cv2
import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.types import Array
from runway_synth.geometry.lenses import Lens, RollingShutter

COARSENESS, MOST_SAMPLES = 8, 64


@kernel
def _smear(sharp: Array, flows: Array, depth_m: Array, out: Array) -> None:
    _, height, width = sharp.shape
    for y in range(height):
        for x in range(width):
            across = flows[y, x, 0] + flows[y, x, 2] / depth_m[y, x]
            down = flows[y, x, 1] + flows[y, x, 3] / depth_m[y, x]
            length_px = max(abs(across), abs(down))
            if length_px < 0.3:
                continue
            samples, red, green, blue = min(int(length_px) + 2, MOST_SAMPLES), 0.0, 0.0, 0.0
            for sample in range(samples):
                share = (sample + 0.5) / samples - 0.5
                u = min(max(x + share * across, 0.0), width - 1.001)
                v = min(max(y + share * down, 0.0), height - 1.001)
                for corner in range(4):
                    column, row = int(u) + corner % 2, int(v) + corner // 2
                    weight = (1 - abs(u - column)) * (1 - abs(v - row)) / samples
                    red += weight * sharp[0, row, column]
                    green += weight * sharp[1, row, column]
                    blue += weight * sharp[2, row, column]
            out[0, y, x], out[1, y, x], out[2, y, x] = red, green, blue


def add_motion_blur(
    radiance: Array, depth_m: Array, lens: Lens, motion: RollingShutter, exposure_s: float
) -> None:
    """`depth_m` is the kernels' depth. A point's way is a turn, plus a shift divided by that."""
    lens, (width, height), step_s = replace(lens, shutter=None), lens.size_wh, 1e-6
    rays = lens.rays((width // COARSENESS, height // COARSENESS))
    flat = rays.reshape(-1, 3)
    moves = np.cross(motion.angular_rate_rad_s, flat), np.array(motion.velocity_m_s)
    flows = np.hstack([lens.project(flat - step_s * move) - lens.project(flat) for move in moves])
    flows = (
        np.nan_to_num(flows * exposure_s / step_s).astype(np.float32).reshape(*rays.shape[:2], 4)
    )
    _smear(radiance.copy(), cv2.resize(flows, (width, height)), depth_m, radiance)
