"""Reads a scene's labels off its geometry and off the id planes that were drawn with its pixels."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from runway_synth.core.kernels import kernel
from runway_synth.core.references import by_reference
from runway_synth.core.scalars import put
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import DEBRIS, RUNWAY, Surface
from runway_synth.effects.cockpit import DEPTH_M as COCKPIT_DEPTH_M
from runway_synth.geometry.camera import Camera, PackedCamera, to_camera
from runway_synth.geometry.polygons import clipped, pixel_count, simplified
from runway_synth.labels.hiding import Hiding, hidden_runways
from runway_synth.labels.objects import ObjectLabel, RunwayLabel, occlusion_of
from runway_synth.labels.sample import Sample
from runway_synth.render.frame import MOST_CORNERS, SKY_M, Frame
from runway_synth.render.lamps import sight
from runway_synth.render.patches import AIRFIELD_PIECE_M
from runway_synth.render.raster import project_polygon
from runway_synth.render.renderer import Rendering
from runway_synth.scenes.land.terrain import Terrain, on_airfield
from runway_synth.scenes.plan import boxes, grid
from runway_synth.scenes.scene import Scene

NEAREST_LINE_M, LINE_STEP_RAD = 1.0, 0.015
_EVEN_SHARES = np.linspace(0, 1, 49)
FIRST_INSTANCE_ID = 16  # Runways have the ids below it.


@kernel
def _extents(ids: Array, out: Array) -> None:
    """Grow out[id], as (top, left, bottom, right), around each id's pixels."""
    for row in range(len(ids)):
        line, present = ids[row], 0
        for column in range(len(line)):
            present |= line[column]
        for column in range(len(line) if present else 0):
            if line[column]:
                box = out[line[column]]
                box[0], box[1] = min(box[0], row), min(box[1], column)
                box[2], box[3] = row + 1, max(box[3], column + 1)


@kernel
def _unlabel(surface: Array, marking: Array, instance: Array, bits: Array, hidden: Array) -> None:
    for y in range(len(hidden)):
        for x in range(hidden.shape[1]):
            if hidden[y, x]:
                surface[y, x] = marking[y, x] = instance[y, x] = bits[y, x] = 0


@kernel
def _project_outline(camera: PackedCamera, world_m: Array, points: Array) -> int:
    for point in range(len(world_m)):
        put(
            points[0, point],
            to_camera(camera, world_m[point, 0], world_m[point, 1], world_m[point, 2]),
        )
    return project_polygon(by_reference(camera), points, len(world_m))


def _outline(camera: Camera, edges_m: Array) -> Array | None:
    """The part in frame of a runway whose (stations, 2, 3) edges are given, as far as any crest."""
    normals = np.cross(edges_m[:-1, 1] - edges_m[1:, 0], edges_m[1:, 1] - edges_m[:-1, 0])
    facing = np.flatnonzero((normals * (camera.position_m - edges_m[:-1, 0])).sum(1) > 0)
    if not len(facing):
        return None
    seen_m = edges_m[facing[0] : facing[-1] + 2]
    points = np.empty((3, MOST_CORNERS, 3))
    count = _project_outline(camera.packed, np.concatenate([seen_m[:, 1], seen_m[::-1, 0]]), points)
    # A kernel's last bits differ between a fresh compile and the cache, and rows must not.
    pixels = points[2, :count, :2].astype(np.float32).astype(float)
    return simplified(pixels, closed=True) if count else None


def _shares_along(start_m: Array, end_m: Array) -> Array:
    """Even steps along a line follow the ground, and even steps in angle follow the lens."""
    run_m = end_m - start_m
    squared = float(run_m @ run_m)
    nearest = -float(start_m @ run_m) / squared
    aside = math.hypot(*(start_m + nearest * run_m).tolist()) / math.sqrt(squared) + 1e-9
    first, last = math.atan(-nearest / aside), math.atan((1 - nearest) / aside)
    steps = int((last - first) / LINE_STEP_RAD) + 1
    angles = first + np.arange(1, steps) * ((last - first) / steps)
    return np.sort(np.concatenate([_EVEN_SHARES, nearest + aside * np.tan(angles)]))


def _lines(camera: Camera, terrain: Terrain, ends_m: Array) -> Iterator[Array | None]:
    """(n, 2, 2) lines on the ground as polylines in pixels, cut short where the lens loses them."""
    from_eye_m = on_airfield(terrain, ends_m.reshape(-1, 2)) - camera.position_m
    places_m = [
        start_m + _shares_along(*from_eye_m[2 * n : 2 * n + 2])[:, None] * (end_m - start_m)
        for n, (start_m, end_m) in enumerate(ends_m)
    ]
    all_pixels = camera.project(on_airfield(terrain, np.concatenate(places_m)), NEAREST_LINE_M)
    for first, stop in itertools.pairwise([0, *itertools.accumulate(map(len, places_m))]):
        pixels = all_pixels[first:stop]
        if math.isnan(pixels.sum()):
            pixels = pixels[(np.abs(pixels / camera.size_wh - 0.5) < 10).all(1)]
        yield simplified(pixels, closed=False) if len(pixels) > 1 else None


def _runway(scene: Scene, camera: Camera, rendering: Rendering, number: int) -> RunwayLabel | None:
    """The geometry of a runway in the frame."""
    runway, terrain, is_target = (
        scene.runways[number],
        scene.landscape.terrain,
        number == scene.target[0],
    )
    strip = runway.strip
    past_middle = strip.threshold(0).to_local(camera.position_m[:2])[0] > strip.landing_m / 2
    end = scene.target[1] if is_target else int(past_middle)
    axis, half_m = strip.threshold(end), strip.width_m / 2

    def placed(local_m: Array) -> Array:
        return strip.as_surveyed(axis.to_world(local_m))

    stations_m = np.linspace(0, strip.landing_m, int(strip.landing_m / AIRFIELD_PIECE_M) + 2)
    edges_m = on_airfield(terrain, placed(grid(stations_m, (-half_m, half_m))))
    outline = _outline(camera, edges_m.reshape(-1, 2, 3))
    if outline is None:
        return None
    corners_m = on_airfield(terrain, placed(boxes(0, strip.landing_m, -half_m, half_m)[0]))
    _, seen = sight(rendering.frame, camera.packed, rendering.survey, scene.sky.air, corners_m)
    lines_m = runway.lines_m(end)
    ends_m = placed(np.concatenate(list(lines_m.values()))).reshape(-1, 2, 2)
    lines = dict(zip(lines_m, _lines(camera, terrain, ends_m), strict=True))
    return RunwayLabel(
        runway.scheme.written(strip.designators[end]),
        is_target,
        camera.project(corners_m),
        seen.tolist(),
        corners_m,
        outline=outline,
        id=number,
        lines={name: line for name, line in lines.items() if line is not None},
    )


def _other_objects(scene: Scene, frame: Frame, entries: dict[int, int]) -> Iterator[ObjectLabel]:
    extents = np.tile([2**20, 2**20, 0, 0], (len(scene.instances) + 1, 1))
    _extents(frame.instance, extents)
    for number in np.flatnonzero(extents[:, 2]):
        category, runway, kind = scene.instances[number - 1]
        top, left, bottom, right = extents[number].tolist()
        window = np.s_[top:bottom, left:right]
        mask, entry = (
            frame.instance[window] == number,
            entries.get(-1 if runway is None else runway),
        )
        label = ObjectLabel.from_mask(category, mask, entry, (left, top))
        if label and (runway is None or entry is not None):
            yield replace(label, kind=kind, id=FIRST_INSTANCE_ID + int(number))
        if category >= DEBRIS:
            frame.surface[window][mask] = Surface.DEBRIS


def read_labels(
    sample: Sample, scene: Scene, camera: Camera, rendering: Rendering, blocked: Array | None
) -> tuple[Sample, dict[int, int]]:
    """The sample as labelled in clear air and good light, and each runway's entry in its list."""
    frame, size_wh = rendering.frame, camera.size_wh
    if blocked is not None:
        _unlabel(frame.surface, frame.marking, frame.instance, frame.runway_bits, blocked)
    if any(instance.category >= DEBRIS for instance in scene.instances):
        # Cut-outs are flat, but hide what they lie on as solids do.
        is_debris = np.array([False, *(i.category >= DEBRIS for i in scene.instances)])
        covered = is_debris[frame.instance]
        frame.surface[covered] = frame.marking[covered] = frame.runway_bits[covered] = 0
    runways: list[RunwayLabel] = []
    objects, entries = [], {}
    for number in sorted(range(len(scene.runways)), key=lambda n: n != scene.target[0]):
        if not (label := _runway(scene, camera, rendering, number)):
            continue
        outline = np.asarray(label.outline)
        left, top = (outline.min(0) - 1).clip(0, size_wh).astype(int)
        right, bottom = (outline.max(0) + 2).clip(0, size_wh).astype(int)
        mask = frame.runway_bits[top:bottom, left:right] & (1 << number) != 0
        seen = ObjectLabel.from_mask(RUNWAY, mask, len(runways), (left, top)) if mask.size else None
        whole = pixel_count(outline, size_wh)
        if not (seen or whole or clipped([outline], size_wh)):
            continue
        entries[number] = len(runways)
        if seen:
            objects.append(replace(seen, id=number))
            runways.append(replace(label, visible_fraction=seen.area / max(whole, seen.area)))
        else:
            runways.append(replace(label, visible_fraction=0.0, corners_visible=[False] * 4))
    shown = {number: entry for number, entry in entries.items() if runways[entry].visible_fraction}
    objects += _other_objects(scene, frame, shown)
    if blocked is not None:
        runways = hidden_runways(runways, Hiding(sample, blocked))
    return replace(
        sample,
        mask=frame.surface.copy(),
        marking_mask=frame.marking.copy(),
        objects=objects,
        runways=runways,
        columns=sample.columns | {"occlusion": occlusion_of(runways)},
    ), entries


def read_depth_m(
    frame: Frame, camera: Camera, blocked: Array | None, depthless: Array | None
) -> Array:
    ground_m = np.where((frame.opacity >= 0.5) | (frame.surface != 0), frame.depth_m, SKY_M)
    depth_m = np.where(frame.solid_depth_m < SKY_M, frame.solid_depth_m, ground_m)
    sky = depth_m >= SKY_M
    depth_m *= camera.axial_shares(camera.rays(np.empty_like(frame.radiance)))
    depth_m[sky] = np.inf
    for pixels, value in ((blocked, COCKPIT_DEPTH_M), (depthless, np.nan)):
        if pixels is not None:
            depth_m[pixels] = value
    return depth_m
