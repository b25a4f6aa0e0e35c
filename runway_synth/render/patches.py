"""Drapes flat patches (fields, pavement, paint) over the terrain, as colour and as labels."""

import math
from typing import Any

import numpy as np

from runway_synth.core.kernels import helper, inline, kernel
from runway_synth.core.references import by_reference
from runway_synth.core.scalars import f32, i64, index, mix, put, saturate
from runway_synth.core.types import Array, Record, Vector
from runway_synth.core.vocabulary import Marking, Surface
from runway_synth.geometry.camera import PackedCamera, sphere_in_view, to_camera
from runway_synth.geometry.lenses import depth_of
from runway_synth.render.frame import BLUE, COVERAGE, GREEN, PAVED, RED, Band, Canvas
from runway_synth.render.outlines import Outlines, add_polygon, listed, project, rows_in
from runway_synth.render.raster import NO_MORE, centre_span, project_polygon, sum_row, take, trace
from runway_synth.scenes.land.terrain import Terrain, airfield_height, survey
from runway_synth.scenes.plan import Layer

# Patches are cut into pieces no longer than this, so that they follow the ground.
AIRFIELD_PIECE_M, COUNTRY_PIECE_M = 70.0, 160.0
# A large airport has thousands of scraps of taxiway paint. The faintest are left out.
FAINTEST_PAINT_PX, STEEPEST_TAXIWAY = 0.02, 0.015
_TAXIWAY_PAINT = int(Marking.TAXIWAY_LINE), int(Marking.TAXIWAY_EDGE), int(Marking.HOLDING_POSITION)
_MOWN, _LEVEL_FROM = int(Layer.AIRFIELD), int(Layer.TURF)
_PAVED_FROM, _SURFACE_UNTIL, _RUNWAY = int(Layer.VERGE), int(Layer.RUNWAY), int(Surface.RUNWAY)
# Ground that is nearer than a limit is a hill in front, and hides the piece's colour or labels.
_PIECE = np.dtype(
    [("patch", "i4"), ("colour_limit_m", "f4"), ("label_limit_m", "f8"), ("plane", "f8", 3)]
    + [("labels", "?")],
    align=True,
)


@inline
def _add_colour(
    band: Band, canvas: Canvas, patch: Record, rows: tuple[int, int], hidden_below_m: float
) -> None:
    opacity, limit_m = patch.opacity, f32(hidden_below_m)
    red, green, blue = patch.albedo[0], patch.albedo[1], patch.albedo[2]
    for row in range(rows[0], rows[1]):
        first, stop = sum_row(canvas, row)
        first, stop = max(first, band.ground_span[row, 0]), min(stop, band.ground_span[row, 1])
        y = index(row)
        for x in range(index(first), index(stop)):
            share = canvas.shares[x] * opacity if band.depth_m[y, x] >= limit_m else f32(0)
            canvas.layer[RED, y, x] += share * red
            canvas.layer[GREEN, y, x] += share * green
            canvas.layer[BLUE, y, x] += share * blue
            canvas.layer[COVERAGE, y, x] += share


@inline
def _add_labels(
    band: Band, polygon: Array, patch: Record, rows: tuple[int, int], piece: Record
) -> None:
    plane, hidden_below_m = piece.plane, piece.label_limit_m
    for row in range(rows[0], rows[1]):
        after = -NO_MORE
        while after < NO_MORE:
            first, stop, after = centre_span(polygon, band.top + row, band.surface.shape[1], after)
            for x in range(first, stop):
                if band.depth_m[row, x] < hidden_below_m:
                    continue
                if patch.surface and band.surface[row, x] != _RUNWAY:
                    band.surface[row, x] = patch.surface
                    # The survey is coarse at a skyline; labelled pavement gets its exact depth.
                    nearness = (
                        plane[0] * band.rays[0, row, x]
                        + plane[1] * band.rays[1, row, x]
                        + plane[2] * band.rays[2, row, x]
                    )
                    if nearness > 0 and band.opacity[row, x] > 0:
                        band.depth_m[row, x] = 1 / nearness
                if patch.marking:
                    band.marking[row, x] = patch.marking
                if patch.instance:
                    band.instance[row, x] = patch.instance
                band.runway_bits[row, x] |= patch.runway_bit


@helper
def _plane(camera: PackedCamera, terrain: Terrain, x: float, y: float) -> Vector:
    """The airfield's plane at a place, as the vector whose product with a ray is 1 / depth."""
    rise_x = (airfield_height(terrain, x + 1, y) - airfield_height(terrain, x - 1, y)) / 2
    rise_y = (airfield_height(terrain, x, y + 1) - airfield_height(terrain, x, y - 1)) / 2
    eye_x, eye_y, eye_z = camera.position_m
    above_m = max(
        eye_z - airfield_height(terrain, x, y) - rise_x * (eye_x - x) - rise_y * (eye_y - y), 1e-3
    )
    return rise_x / above_m, rise_y / above_m, -1 / above_m


@inline
def _side_m(corners: Array, start: int, end: int) -> float:
    return math.sqrt(
        (corners[end, 0] - corners[start, 0]) ** 2 + (corners[end, 1] - corners[start, 1]) ** 2
    )


@inline
def _nearest_m(corners: Array, camera: PackedCamera) -> float:
    """How far the camera is from a patch's left side."""
    east, north = camera.position_m[0] - corners[0, 0], camera.position_m[1] - corners[0, 1]
    run_x, run_y = corners[3, 0] - corners[0, 0], corners[3, 1] - corners[0, 1]
    share = saturate((east * run_x + north * run_y) / (run_x * run_x + run_y * run_y + 1e-9))
    return math.sqrt((east - share * run_x) ** 2 + (north - share * run_y) ** 2)


@inline
def _spans_a_centre(pixels: Array, count: int) -> bool:
    """Most far pieces lie between two rows of pixel centres, and so label nothing."""
    top = bottom = pixels[0, 1]
    for point in range(1, count):
        top, bottom = min(top, pixels[point, 1]), max(bottom, pixels[point, 1])
    return math.ceil(top - 0.5) <= bottom - 0.5


@inline
def _project_patch(
    outlines: Outlines,
    pieces: Array,
    camera: PackedCamera,
    terrain: Terrain,
    patch: Record,
    number: int,
) -> None:
    corners, local = patch.corners_m, outlines.points[0]
    level = patch.layer >= _LEVEL_FROM
    away_m = max(
        abs(corners[0, 0] - camera.position_m[0]), abs(corners[0, 1] - camera.position_m[1])
    )
    piece_m = (
        AIRFIELD_PIECE_M
        if level
        else COUNTRY_PIECE_M * max(1.0, away_m / 1700 * (patch.layer < _MOWN))
    )
    width_m = max(_side_m(corners, 0, 1), _side_m(corners, 3, 2))
    length_m = max(_side_m(corners, 0, 3), _side_m(corners, 1, 2))
    labelled = patch.surface or patch.marking or patch.instance
    if level and not labelled:  # Far off, stains follow the ground well enough in longer pieces.
        piece_m *= max(1.0, (_nearest_m(corners, camera) - width_m) / 130)
    if level:
        x, y = corners[0, 0], corners[0, 1]
        z = airfield_height(terrain, x, y)
        if not sphere_in_view(camera, x, y, z, 1.05 * (width_m + length_m)):
            return
        if patch.marking in _TAXIWAY_PAINT and away_m > 10 * length_m:
            tilt = abs(camera.position_m[2] - z) / away_m + STEEPEST_TAXIWAY
            if width_m * length_m * tilt * (camera.focal_px / away_m) ** 2 < FAINTEST_PAINT_PX:
                return
    columns, rows = int(width_m / piece_m) + 1, int(length_m / piece_m) + 1
    # The middle of a piece may be at a shorter range than any corner, or seen a moment later.
    sag_m = camera.lens.fisheye * (width_m / columns + length_m / rows) + 100 * camera.lens.latest_s
    # Which way round the corners run, seen from above.
    turn = (corners[2, 0] - corners[0, 0]) * (corners[3, 1] - corners[1, 1])
    turn -= (corners[2, 1] - corners[0, 1]) * (corners[3, 0] - corners[1, 0])
    for piece in range(columns * rows if turn else 0):
        nearest_m, middle_x, middle_y, z = 1e9, 0.0, 0.0, 0.0
        for corner in range(4):
            u = (piece % columns + (corner in (1, 2))) / columns
            v = (piece // columns + (corner > 1)) / rows
            x = mix(mix(corners[0, 0], corners[1, 0], u), mix(corners[3, 0], corners[2, 0], u), v)
            y = mix(mix(corners[0, 1], corners[1, 1], u), mix(corners[3, 1], corners[2, 1], u), v)
            z = airfield_height(terrain, x, y) if level else survey(terrain, x, y)[0]
            right, down, forward = to_camera(camera, x, y, z)
            put(local[corner], (right, down, forward))
            nearest_m = min(nearest_m, depth_of(camera.lens, right, down, forward) - sag_m)
            middle_x, middle_y = middle_x + x / 4, middle_y + y / 4
        count, pixels, area = project_polygon(camera, outlines.points, 4), outlines.points[2], 0.0
        for point in range(1, count - 1):
            area += (pixels[point, 0] - pixels[0, 0]) * (pixels[point + 1, 1] - pixels[0, 1])
            area -= (pixels[point, 1] - pixels[0, 1]) * (pixels[point + 1, 0] - pixels[0, 0])
        # It may be outside the frame, or on the far side of a crest.
        place = add_polygon(outlines, count, camera.size_wh) if area * turn < 0 else -1
        if place < 0:
            continue
        # An edge pixel's centre may fall short by its own footprint, so colour allows for that.
        # Labels allow a tenth of it, for the survey's error at a skyline.
        nearness, kept = 1 / (0.95 * max(nearest_m, 1e-3)), pieces[place]
        footprint = 1.5 / (camera.focal_px * max(abs(camera.position_m[2] - z), 1.0))
        kept.patch, kept.colour_limit_m = number, 1 / (nearness + footprint)
        kept.labels = labelled != 0 and _spans_a_centre(pixels, count)
        if kept.labels:
            kept.label_limit_m = 1 / (nearness + footprint / 10)
            put(kept.plane, _plane(camera, terrain, middle_x, middle_y))


@kernel
def _project(
    outlines: Outlines,
    pieces: Array,
    whole_camera: PackedCamera,
    whole_terrain: Terrain,
    patches: Array,
    order: Array,
) -> None:
    camera, terrain = by_reference(whole_camera), by_reference(whole_terrain)
    for number in order:
        _project_patch(outlines, pieces, camera, terrain, patches[number], number)


def project_patches(camera: PackedCamera, terrain: Terrain, patches: Array) -> tuple[Any, ...]:
    """What `draw_patches` takes."""
    order = np.argsort(patches["layer"], kind="stable")
    return *project(_project, [_PIECE], camera, terrain, patches, order), patches


@helper
def _flatten(band: Band, canvas: Canvas, layer: int) -> None:
    """Lay the finished layer over those below it."""
    (height, width), paved = band.depth_m.shape, _PAVED_FROM <= layer <= _SURFACE_UNTIL
    for row in range(height):
        first, stop = take(canvas.layer_span, row, width)
        first, stop = max(first, band.ground_span[row, 0]), min(stop, band.ground_span[row, 1])
        if first >= stop:
            continue
        shares = canvas.layer[COVERAGE, row, first:stop]
        for plane in range(3):
            sums, target = canvas.layer[plane, row, first:stop], band.cover[plane, row, first:stop]
            for x in range(len(shares)):
                target[x] = target[x] * max(f32(1) - shares[x], f32(0)) + sums[x] / max(
                    shares[x], f32(1)
                )
                sums[x] = 0
        for plane in range(COVERAGE, PAVED + paved):
            target = band.cover[plane, row, first:stop]
            for x in range(len(shares)):
                target[x] = mix(target[x], f32(1), min(shares[x], f32(1)))
        for x in range(len(shares)):
            shares[x] = 0


@kernel
def draw_patches(
    band: Band, canvas: Canvas, outlines: Outlines, pieces: Array, patches: Array
) -> None:
    for row in range(len(band.ground_span)):
        for plane in range(5):
            target = band.cover[plane, row, band.ground_span[row, 0] : band.ground_span[row, 1]]
            for x in range(len(target)):
                target[x] = 0
    layer = i64(0)
    for number in range(listed(outlines)):
        rows = rows_in(band, outlines, number)
        if rows[0] >= rows[1]:
            continue
        piece, polygon = (
            pieces[number],
            outlines.corners[outlines.starts[number] : outlines.starts[number + 1]],
        )
        patch = patches[piece.patch]
        if patch.layer != layer:
            _flatten(band, canvas, layer)
            layer = i64(patch.layer)
        trace(canvas, band, polygon)
        _add_colour(band, canvas, patch, rows, piece.colour_limit_m)
        if piece.labels:
            _add_labels(band, polygon, patch, rows, piece)
    _flatten(band, canvas, layer)
