"""Finds the edges and the lamps that stand out in a faultless camera's picture."""

import math
from functools import partial

import cv2
import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.types import Array, Window
from runway_synth.effects.glow import HALO_COARSENESS, core_px
from runway_synth.effects.haze import transmittance_to
from runway_synth.effects.photograph import Exposure
from runway_synth.effects.sensor import noisiness, tone_levels
from runway_synth.geometry.camera import Camera
from runway_synth.labels.hiding import values_at
from runway_synth.labels.visibility import Seeing
from runway_synth.scenes.sky import Sky

# Of 255. A broad shape is noticed at fewer levels than a point, which blur spreads out.
FAINTEST_EDGE_LEVELS, FAINTEST_LIGHT_LEVELS = 3.5, 16
EDGE_REACH_PX = 3
# Pixels are compared only through the same air, or the fog's own gradient would count as an edge.
SAME_AIR = 0.012
LUMA = np.array([0.3, 0.55, 0.15], np.float32)
DARK = 0.3  # White paint dimmer than this share of white may be lost in black.


@kernel
def _find_edges(levels: Array, air: Array, judged: Array, faintest: Array, out: Array) -> None:
    height, width = judged.shape
    for y in range(height):
        for x in range(width):
            if not judged[y, x]:
                continue
            found = False
            for v in range(max(y - EDGE_REACH_PX, 0), min(y + EDGE_REACH_PX + 1, height)):
                for u in range(max(x - EDGE_REACH_PX, 0), min(x + EDGE_REACH_PX + 1, width)):
                    same_air = abs(air[v, u] - air[y, x]) < SAME_AIR
                    found |= same_air & (abs(levels[v, u] - levels[y, x]) >= faintest[y, x])
                if found:
                    break
            out[y, x] = found


def _halo_at(exposure: Exposure, columns: Array, rows: Array) -> Array:
    """(3, ...) of the halos' radiance at pixels."""
    if exposure.halo is None:
        return np.zeros((3, *np.broadcast(rows, columns).shape), np.float32)
    high, wide, _ = np.subtract(exposure.halo.shape, 1)
    cells = np.minimum(rows // HALO_COARSENESS, high), np.minimum(columns // HALO_COARSENESS, wide)
    return np.moveaxis(exposure.halo[cells], -1, 0)


def _edges(exposure: Exposure, air: Array, window: Window, judged: Array) -> Array:
    wider = tuple(slice(max(s.start - EDGE_REACH_PX, 0), s.stop + EDGE_REACH_PX) for s in window)
    inner = tuple(
        slice(s.start - w.start, s.stop - w.start) for s, w in zip(window, wider, strict=True)
    )
    grey = np.tensordot(LUMA, exposure.radiance[:, *wider], 1)
    levels = cv2.GaussianBlur(tone_levels(grey, exposure.white), (3, 3), 0.6)
    wanted, found = np.zeros((2, *grey.shape), bool)
    wanted[inner] = judged
    faintest = np.full(
        grey.shape, FAINTEST_EDGE_LEVELS * noisiness(exposure.white) ** 0.5, np.float32
    )
    if exposure.halo is not None:  # It veils edges, but its own slopes are none.
        rows, columns = np.arange(len(grey))[:, None], np.arange(grey.shape[1])
        glow = _halo_at(exposure, columns + wider[1].start, rows + wider[0].start)[1]
        faintest *= np.sqrt(1 + glow / (grey + 0.003 * exposure.white))
    _find_edges(levels, np.ascontiguousarray(air[wider]), wanted, faintest, found)
    return np.asarray(found[inner])


def standing_out(exposure: Exposure, spots: Array, focal_px: float) -> Array:
    """Which of these lamps show. Those at one place and one distance add up, as a barrette does."""
    columns, rows = spots["pixel"].astype(int).T
    bands = np.log(np.maximum(spots["range_m"], 1)) // 0.2
    _, groups = np.unique(
        (columns // 2 << 32) + (rows // 2 << 16) + bands.astype(int), return_inverse=True
    )
    peaks = spots["lux"].T * focal_px**2 / (2 * math.pi * core_px(spots, focal_px) ** 2)
    own = peaks.max(0, initial=0)
    # One that adds little to its group, such as a lamp that faces away, is not seen with it.
    gain = np.minimum(np.bincount(groups, own)[groups] / np.maximum(own, 1e-20), 12)
    behind = exposure.radiance[:, rows, columns] + _halo_at(exposure, columns, rows)
    dim, lit = (tone_levels(light, exposure.white) for light in (behind, behind + gain * peaks))
    steps = LUMA @ (lit - dim) if exposure.mono else (lit - dim).max(0, initial=0)
    return np.asarray(steps >= FAINTEST_LIGHT_LEVELS)


def spots_in_picture(exposure: Exposure, points: Array) -> Array:
    """Which of the lamps that are part of the radiance already, at these pixels, still show."""
    around = points[:, None] + [(0, 0), (-3, 0), (3, 0), (0, -3), (0, 3)]
    light = [values_at(plane, around.reshape(-1, 2)) for plane in exposure.radiance]
    levels = tone_levels(np.reshape(light, (3, -1, 5)), exposure.white)
    # Half as many levels, since the picture has been blurred already.
    return np.asarray((levels[..., 0] - levels.min(2)).max(0) >= FAINTEST_LIGHT_LEVELS / 2)


def seeing(
    exposure: Exposure,
    sky: Sky,
    camera: Camera,
    transmittance: Array,
    lights: Array | None,
    light_transmittance: Array,
) -> Seeing:
    """Valid until the picture is taken, which adds the lamps to the radiance."""
    return Seeing(
        transmittance,
        sky.ground_luminance < DARK * exposure.white,
        partial(_edges, exposure, transmittance),
        partial(transmittance_to, sky.air, camera.packed.position_m),
        lights,
        light_transmittance,
    )
