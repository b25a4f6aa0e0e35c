"""Reads a scene's labels off its geometry and off the id planes that were drawn with its pixels."""

import math
from dataclasses import dataclass, replace

import numpy as np

from runway_synth.camera import Camera, View, to_camera
from runway_synth.effects.cockpit import DEPTH_M as COCKPIT_DEPTH_M
from runway_synth.effects.photograph import Photograph
from runway_synth.effects.visibility import Window, lights_show, surface_shows
from runway_synth.jit import Array, kernel, put
from runway_synth.polygons import pixel_count, simplified
from runway_synth.render.frame import SKY_M, Frame
from runway_synth.render.lamps import sight
from runway_synth.render.patches import AIRFIELD_PIECE_M
from runway_synth.render.raster import project_polygon
from runway_synth.render.renderer import Rendering
from runway_synth.scene.plan import boxes, grid
from runway_synth.scene.scene import Scene
from runway_synth.scene.terrain import on_airfield
from runway_synth.schema import ObjectLabel, RunwayLabel
from runway_synth.vocabulary import AIRCRAFT, DEBRIS, RUNWAY, Surface

NEAREST_LINE_M = 1.0


@dataclass(frozen=True)
class Labels:
    mask: Array
    marking_mask: Array
    objects: list[ObjectLabel]
    runways: list[RunwayLabel]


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
def _project_outline(view: View, world_m: Array, points: Array) -> int:
    for point in range(len(world_m)):
        put(
            points[0, point],
            to_camera(view, world_m[point, 0], world_m[point, 1], world_m[point, 2]),
        )
    return project_polygon(view, points, len(world_m))


def _outline(camera: Camera, edges_m: Array) -> Array | None:
    """The part in frame of a runway whose (stations, 2, 3) edges are given, as far as any crest."""
    normals = np.cross(edges_m[:-1, 1] - edges_m[1:, 0], edges_m[1:, 1] - edges_m[:-1, 0])
    facing = np.flatnonzero((normals * (camera.position_m - edges_m[:-1, 0])).sum(1) > 0)
    if not len(facing):
        return None
    seen_m = edges_m[facing[0] : facing[-1] + 2]
    points = np.empty((3, 2048, 3))
    count = _project_outline(camera.view, np.concatenate([seen_m[:, 1], seen_m[::-1, 0]]), points)
    return simplified(points[2, :count, :2], closed=True) if count else None


def _line(scene: Scene, ends_m: Array) -> Array | None:
    """A line on the ground as a polyline in pixels, cut short where it passes behind the camera."""
    camera, terrain = scene.camera, scene.landscape.terrain
    depths_m = camera.depth_m(on_airfield(terrain, ends_m))
    if depths_m.max() <= 2 * NEAREST_LINE_M:
        return None
    shares = np.linspace(0, 1, 49)
    if abs(depths_m[1] - depths_m[0]) > 1:
        # Even steps in inverse depth are even steps in the picture.
        nearness = np.interp(shares, (0, 1), 1 / np.maximum(depths_m, NEAREST_LINE_M))
        shares = (1 / nearness - depths_m[0]) / (depths_m[1] - depths_m[0])
        if depths_m.min() < NEAREST_LINE_M:
            shares = np.sort(np.append(shares, np.linspace(shares[0], shares[-1], 200)[1:-1]))
    pixels = camera.project(
        on_airfield(terrain, ends_m[0] + shares[:, None] * (ends_m[1] - ends_m[0]))
    )
    pixels = pixels[np.isfinite(pixels[:, 0])]
    if depths_m.min() < NEAREST_LINE_M:
        pixels = pixels[(np.abs(pixels / camera.size_wh - 0.5) < 10).all(1)]
    return simplified(pixels, closed=False) if len(pixels) > 1 else None


class _Reader:
    def __init__(self, scene: Scene, rendering: Rendering, photo: Photograph) -> None:
        self.scene = scene
        self.rendering = rendering
        self.photo = photo
        self.frame = rendering.frame

    def _unblocked(self, pixels: Array) -> Array:
        if self.photo.blocked is None:
            return np.ones(len(pixels), bool)
        columns, rows = np.minimum(pixels.astype(int), np.array(self.scene.camera.size_wh) - 1).T
        return ~self.photo.blocked[rows, columns]

    def shows(self, window: Window, mask: Array, depth_m: Array) -> bool:
        """Whether the nearest of these pixels comes through the haze and the dark."""
        nearest_m = float(depth_m[window].min(where=mask, initial=SKY_M))
        middle = (window[0].start + window[0].stop) // 2, (window[1].start + window[1].stop) // 2
        range_m = nearest_m * math.hypot(*self.frame.rays[:, *middle])
        sky, photo = self.scene.sky, self.photo
        transmittance = math.exp(-sky.air.extinction_per_m[1] * range_m)
        return surface_shows(
            transmittance, sky.ground_luminance / photo.white, photo.clean, window, mask
        )

    def runway(self, number: int) -> tuple[RunwayLabel, Window] | None:
        """The label of a runway in the frame, as if nothing hid it, and the pixels around it."""
        scene, camera, runway = self.scene, self.scene.camera, self.scene.runways[number]
        strip, terrain = runway.strip, scene.landscape.terrain
        is_target = number == scene.target[0]
        past_middle = strip.threshold(0).to_local(camera.position_m[:2])[0] > strip.landing_m / 2
        end = scene.target[1] if is_target else int(past_middle)
        axis, half_m = strip.threshold(end), strip.width_m / 2
        stations_m = np.linspace(0, strip.landing_m, int(strip.landing_m / AIRFIELD_PIECE_M) + 2)
        edges_m = on_airfield(terrain, axis.to_world(grid(stations_m, (-half_m, half_m))))
        outline = _outline(camera, edges_m.reshape(-1, 2, 3))
        if outline is None:
            return None
        left, top = np.maximum(outline.min(0) - 1, 0).astype(int)
        right, bottom = np.minimum(outline.max(0) + 2, camera.size_wh).astype(int)
        if left >= right or top >= bottom:
            return None
        corners_m = on_airfield(
            terrain, axis.to_world(boxes(0, strip.landing_m, -half_m, half_m)[0])
        )
        corners = camera.project(corners_m)
        _, seen = sight(self.frame, camera.view, self.rendering.survey, scene.sky.air, corners_m)
        seen[seen] = self._unblocked(corners[seen])
        lines = {
            name: _line(scene, axis.to_world(ends_m)) for name, ends_m in runway.lines_m().items()
        }
        label = RunwayLabel(
            runway.scheme.written(strip.designators[end]),
            is_target,
            corners,
            seen.tolist(),
            corners_m,
            outline=outline,
            lines={name: line for name, line in lines.items() if line is not None},
        )
        return label, np.s_[top:bottom, left:right]

    def lit(self, number: int) -> bool:
        spots = self.rendering.spots[self.rendering.spot_runways == number]
        spots = spots[self._unblocked(spots["pixel"])]
        return lights_show(
            spots, self.scene.camera.view.focal_px, self.photo.white, self.photo.clean
        )

    def other_objects(self, entries: dict[int, int]) -> list[ObjectLabel]:
        frame, instances = self.frame, self.scene.instances
        extents = np.tile([2**20, 2**20, 0, 0], (len(instances) + 1, 1))
        _extents(frame.instance, extents)
        objects = []
        for number in np.flatnonzero(extents[:, 2]):
            category, runway, kind = instances[number - 1]
            (top, left, bottom, right) = extents[number].tolist()
            window = np.s_[top:bottom, left:right]
            mask = frame.instance[window] == number
            depth_m = frame.solid_depth_m if category == AIRCRAFT else frame.depth_m
            if (runway is None or runway in entries) and self.shows(window, mask, depth_m):
                entry = None if runway is None else entries[runway]
                label = ObjectLabel.from_mask(category, mask, entry, (left, top))
                objects.append(label and replace(label, kind=kind))
                if category >= DEBRIS:
                    frame.surface[window][mask] = Surface.DEBRIS
        return [label for label in objects if label]


def _erase(frame: Frame, where: Array, window: Window = np.s_[:, :]) -> None:
    kept = ~where
    for plane in (frame.surface, frame.marking, frame.instance, frame.runway_bits):
        plane[window] *= kept


def read_labels(scene: Scene, rendering: Rendering, photo: Photograph) -> Labels:
    reader, frame = _Reader(scene, rendering, photo), rendering.frame
    if photo.blocked is not None:
        _erase(frame, photo.blocked)
    if any(instance.category >= DEBRIS for instance in scene.instances):
        # Cut-outs are flat, but hide what they lie on as solids do.
        is_debris = np.array([False, *(i.category >= DEBRIS for i in scene.instances)])
        covered = is_debris[frame.instance]
        frame.surface[covered] = frame.marking[covered] = frame.runway_bits[covered] = 0
    runways: list[RunwayLabel] = []
    objects, entries, lost = [], {}, []
    for number in sorted(range(len(scene.runways)), key=lambda n: n != scene.target[0]):
        if not (found := reader.runway(number)):
            continue
        label, window = found
        mask = frame.runway_bits[window] & (1 << number) != 0
        seen = ObjectLabel.from_mask(RUNWAY, mask, len(runways), (window[1].start, window[0].start))
        whole = pixel_count(np.asarray(label.outline), scene.camera.size_wh)
        if seen and (reader.shows(window, mask, frame.depth_m) or reader.lit(number)):
            entries[number] = len(runways)
            objects.append(seen)
            runways.append(replace(label, visible_fraction=seen.area / max(whole, seen.area)))
        elif seen or whole:
            lost.append(window)
            runways.append(replace(label, visible_fraction=0.0, corners_visible=[False] * 4))
    showing = sum(1 << number for number in entries)
    for window in lost:
        bits = frame.runway_bits[window]
        _erase(frame, (bits != 0) & (bits & showing == 0), window)
    if not entries:
        # With no runway to anchor them, pavements that the air hides aren't labelled either.
        _erase(
            frame, np.minimum(frame.depth_m, frame.solid_depth_m) > scene.conditions.visibility_m
        )
    objects += reader.other_objects(entries)
    return Labels(frame.surface.copy(), frame.marking.copy(), objects, runways)


def read_depth_m(frame: Frame, photo: Photograph) -> Array:
    ground_m = np.where((frame.opacity >= 0.5) | (frame.surface != 0), frame.depth_m, SKY_M)
    depth_m = np.where(frame.solid_depth_m < SKY_M, frame.solid_depth_m, ground_m)
    depth_m[depth_m >= SKY_M] = np.inf
    if photo.blocked is not None:
        depth_m[photo.blocked] = COCKPIT_DEPTH_M
    return depth_m
