"""The sky dome with its clouds, drawn coarsely because it holds no sharp edge."""

import cv2
import numpy as np

from runway_synth.core.kernels import inline, kernel
from runway_synth.core.noise import value_noise
from runway_synth.core.scalars import (
    add_rgb,
    decay,
    f32,
    mix,
    mix_rgb,
    rows_around,
    saturate,
    scale_rgb,
    smooth,
)
from runway_synth.core.types import Array
from runway_synth.effects.haze import airlight, transmittance
from runway_synth.geometry.camera import Camera
from runway_synth.scenes.sky import Air, Clouds, Light, Sky

COARSENESS = 3
SLICES = 11
SUN_COSINE = 0.99996


@inline
def sunshine(clouds: Clouds, x: float, y: float) -> float:
    """The share of direct sun that the clouds let through to a place."""
    x, y = f32(x / clouds.size_m), f32(y / clouds.size_m)
    density = f32(0.62) * value_noise(x, y, clouds.seed)
    density += f32(0.33) * value_noise(f32(2.1) * y, f32(2.1) * x, clouds.seed + 1)
    return f32(1) - f32(clouds.shadow) * smooth((density - f32(clouds.level)) * f32(7))


@inline
def _add_fractal(xs: Array, ys: Array, blurs: Array, seed: int, octaves: int, out: Array) -> None:
    """Octaves narrower than `blurs`, the footprint of a pixel, are left out."""
    cos, sin, gain = f32(1), f32(0), f32(0.62)
    for x in range(len(out)):
        out[x] = 0
    for octave in range(octaves):
        frequency = np.sqrt(cos * cos + sin * sin)
        for x in range(len(out)):
            noise = value_noise(xs[x] * cos - ys[x] * sin, xs[x] * sin + ys[x] * cos, seed + octave)
            out[x] += gain * noise * saturate(f32(1.6) - blurs[x] * frequency)
        cos, sin, gain = (
            f32(1.7) * cos - f32(1.4) * sin,
            f32(1.4) * cos + f32(1.7) * sin,
            gain * f32(0.54),
        )


@kernel
def _paint(
    rays: Array,
    eye_m: tuple[float, float, float],
    pixel_rad: float,
    light: Light,
    clouds: Clouds,
    air: Air,
    out: Array,
    scratch: Array,
) -> None:
    _, height, width = rays.shape
    xs, ys, blurs, density = scratch[0], scratch[1], scratch[2], scratch[3]
    clear = scratch[4]
    brightness = scratch[5]
    rises = scratch[6]
    wisps = scratch[7]
    reach_m = scratch[8]
    billows, jitters = scratch[9], scratch[10]
    eye_x = f32(eye_m[0] / clouds.size_m)
    eye_y = f32(eye_m[1] / clouds.size_m)
    level = f32(clouds.level)
    for row in range(height):
        east, north, up = rays[0, row], rays[1, row], rays[2, row]
        in_sky = up[width - 1] > 0
        for x in range(0, width, 8):
            in_sky |= up[x] > 0
        for x in range(width):
            shrink = f32(1) / np.sqrt(east[x] ** 2 + north[x] ** 2 + up[x] ** 2)
            east[x], north[x], up[x] = east[x] * shrink, north[x] * shrink, up[x] * shrink
            # The Earth's curve brings even a level ray up to the clouds.
            rises[x] = np.sqrt(max(up[x], f32(0)) ** 2 + f32(0.0007))
            clear[x], brightness[x], wisps[x], billows[x] = 1, 0, 0, 0
            # Neighbours sample between the slices, and a blur then hides that there are any.
            jitters[x] = f32((x & 1) ^ (row & 1)) * f32(0.5) + f32(row & 1) * f32(0.25) - f32(0.375)
        if in_sky and clouds.cirrus > 0:
            for x in range(width):
                xs[x] = (east[x] + f32(0.5) * north[x]) * f32(1.3) / rises[x]
                ys[x] = north[x] * f32(0.45) / rises[x]
                blurs[x] = f32(0.6 * pixel_rad) / rises[x] ** 2
            _add_fractal(xs, ys, blurs, clouds.seed + 50, 6, wisps)
        if in_sky and clouds.level < 2:
            # Billows are as tall as they are wide, which noise on level slices can't give.
            for x in range(width):
                turn = f32(1) - north[x] / (abs(east[x]) + abs(north[x]) + f32(1e-6))
                xs[x], ys[x] = f32(34) * turn, f32(24) * np.sqrt(rises[x] + f32(0.02))
                blurs[x] = f32(22 * pixel_rad)
            _add_fractal(xs, ys, blurs, clouds.seed + 90, 5, billows)
        # Level slices, bottom first: a cloud narrows and brightens towards its top.
        for layer in range(SLICES if in_sky and clouds.level < 2 else 0):
            lift = f32((layer / (SLICES - 1)) ** 1.5)
            spacing = f32(1.5 * lift ** (1 / 3) * clouds.thickness_m / clouds.size_m / (SLICES - 1))
            above = f32((clouds.base_m - eye_m[2] + lift * clouds.thickness_m) / clouds.size_m)
            for x in range(width):
                run = (
                    (above + spacing * jitters[x])
                    / rises[x]
                    * (f32(1) + f32(0.12) * lift * billows[x])
                )
                xs[x], ys[x] = eye_x + east[x] * run, eye_y + north[x] * run
                blurs[x] = run * f32(0.5 * pixel_rad) / rises[x]
            _add_fractal(xs, ys, blurs, clouds.seed, 4, density)
            for x in range(width):
                excess = (
                    density[x]
                    - level
                    - f32(0.5) * lift * lift
                    + billows[x] * (f32(0.1) + f32(0.2) * lift)
                )
                share = clear[x] * smooth(excess * f32(4.5)) * f32(0.62)
                brightness[x] += share * saturate(
                    f32(1.2) * lift * (f32(1) + f32(0.7) * billows[x])
                    + f32(0.55) * decay(max(excess, f32(0)) * f32(2.6))
                )
                clear[x] -= share
        for x in range(width):
            reach_m[x] = f32(min(air.top_m, clouds.base_m) - eye_m[2]) / max(up[x], f32(0.004))
        for x in range(width):
            haze = airlight(light, east[x], north[x], up[x])
            toward = (
                east[x] * light.sun_direction[0]
                + north[x] * light.sun_direction[1]
                + up[x] * light.sun_direction[2]
            )
            colour = mix_rgb(light.zenith, haze, decay(max(up[x], f32(0)) * f32(6.5)))
            aureole = decay((f32(1) - toward) * f32(30)) * f32(0.5) + decay(
                (f32(1) - toward) * f32(700)
            ) * f32(2)
            colour = add_rgb(colour, scale_rgb(light.glow, aureole))
            colour = add_rgb(
                colour,
                scale_rgb(
                    light.sun, f32(60) * saturate((toward - f32(SUN_COSINE)) * f32(6e4) + f32(1))
                ),
            )
            colour = mix_rgb(
                colour,
                clouds.lit,
                f32(clouds.cirrus)
                * smooth(wisps[x] * f32(1.3) + f32(0.1) + f32(0.5) * billows[x])
                * f32(0.7),
            )
            cloud = mix_rgb(
                clouds.shaded, clouds.lit, brightness[x] / max(f32(1) - clear[x], f32(1e-3))
            )
            cloud = scale_rgb(cloud, f32(1) + f32(0.1) * billows[x])
            colour = mix_rgb(
                add_rgb(cloud, scale_rgb(light.glow, f32(0.35) * aureole)), colour, clear[x]
            )
            kept = transmittance(air, reach_m[x] * f32(0.6))
            for channel in range(3):
                out[channel, row, x] = mix(haze[channel], colour[channel], kept[1])


@kernel
def put_behind(radiance: Array, top: int, opacity: Array, sky: Array) -> None:
    """Enlarge the sky, as far down as it goes, into whatever share of each pixel is still open.

    `opacity` holds the picture's rows from `top` on.
    """
    (_, height, width), rows = radiance.shape, sky.shape[1]
    rows_per_px = (height // COARSENESS) / height
    for row in range(top, min(round(rows / rows_per_px), top + len(opacity))):
        upper, lower, down = rows_around(row, rows_per_px, rows)
        solid, unfilled = opacity[row - top], 0
        for x in range(width):
            unfilled += solid[x] < 1
        for channel in range(3 if unfilled else 0):
            above = sky[channel, upper]
            below = sky[channel, lower]
            target = radiance[channel, row]
            for x in range(width):
                target[x] += (f32(1) - solid[x]) * mix(above[x], below[x], down)


def paint_sky(camera: Camera, sky: Sky, dip: float = np.inf) -> Array:
    """What `put_behind` takes. Rows whose rays all fall more steeply than `dip` are left out."""
    (width, height), packed = camera.size_wh, camera.packed
    rays = camera.rays(np.empty((3, height // COARSENESS, width // COARSENESS), np.float32))
    open_rows = np.flatnonzero(rays[2].max(1) > -dip)
    if not len(open_rows):
        return np.empty((3, 0, width), np.float32)
    rays = np.ascontiguousarray(rays[:, : open_rows[-1] + 3])
    coarse, scratch = np.empty_like(rays), np.empty((11, rays.shape[2]), np.float32)
    _paint(
        rays,
        packed.position_m,
        COARSENESS / packed.focal_px,
        sky.light,
        sky.clouds,
        sky.air,
        coarse,
        scratch,
    )
    for plane in coarse:
        cv2.GaussianBlur(plane, (3, 3), 0, plane)
    wide = cv2.resize(coarse.reshape(-1, rays.shape[2]), (width, 3 * rays.shape[1]))
    return wide.reshape(3, -1, width)
