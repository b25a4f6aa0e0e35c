"""What all that fills a parcel shares: places within it, and how much detail it gets."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

from runway_synth.core.kernels import helper, inline
from runway_synth.core.scalars import mix
from runway_synth.core.types import Vector
from runway_synth.render.scenery.tables import (
    Point,
    Quad,
)
from runway_synth.scenes.plan import Layer

PLAIN_BEYOND_M = 1.6  # Where a pixel spans more, houses are plain and fields have no verges.
FIELD, VERGE, ROAD = int(Layer.FIELD), int(Layer.FIELD_EDGE), int(Layer.ROAD)


# Each names one thing that is drawn, so that no two draws from a key are alike.
Salt: Any = IntEnum(  # type: ignore[misc]
    "Salt",
    "TREE_KEPT TREE_U TREE_V LONE_STATURE HEDGED HEDGE_STATURE HEDGE_GAP "
    "CROP CROP_TONE HAS_LANES LANE_PITCH LANE_WIDTH LANE_FADE SHED_LOT "
    "LOT_USE LOT_LOOK LOT_BULK LOT_KEPT GARDEN WALL_TONE HOUSE_HEIGHT "
    "STREET_TONE LAMP_GAP STREET_WIDTH PARCEL_SHAPE INDUSTRY PARCEL_USE FLATS "
    "WALL_WARMTH HOUSE_SHAPE HOUSE_TURN WALL_HUE VERGE_TONE TERRACES TREE_TURN",
)


@inline
def point_in(quad: Quad, u: float, v: float) -> tuple[float, float]:
    return (
        mix(mix(quad[0][0], quad[1][0], u), mix(quad[3][0], quad[2][0], u), v),
        mix(mix(quad[0][1], quad[1][1], u), mix(quad[3][1], quad[2][1], u), v),
    )


@helper
def part_of(quad: Quad, u0: float, u1: float, v0: float, v1: float) -> Quad:
    return (
        point_in(quad, u0, v0),
        point_in(quad, u1, v0),
        point_in(quad, u1, v1),
        point_in(quad, u0, v1),
    )


@inline
def sides_m(quad: Quad) -> tuple[float, float]:
    return (
        math.sqrt((quad[1][0] - quad[0][0]) ** 2 + (quad[1][1] - quad[0][1]) ** 2),
        math.sqrt((quad[3][0] - quad[0][0]) ** 2 + (quad[3][1] - quad[0][1]) ** 2),
    )


@inline
def stride_for(spacing_m: float, least_m: float) -> int:
    """The power of two that thins a grid until its spacing is at least `least_m`."""
    stride = 1
    while spacing_m * stride < least_m:
        stride *= 2
    return stride


class Detail(NamedTuple):
    """How much of a parcel can be seen: when the camera is nearest to it, and from where it is."""

    pixel_m: float
    keep: float  # The share of things that is drawn. From low down, each hides many behind it.
    now_pixel_m: float
    now_keep: float


@inline
def seen_from(eye_m: Vector, place_m: Vector, rise: Point, focal_px: float) -> Point:
    """A Detail's `pixel_m` and `keep`, for ground of this slope."""
    east, north, up = place_m[0] - eye_m[0], place_m[1] - eye_m[1], place_m[2] - eye_m[2]
    range_m = math.sqrt(east * east + north * north + up * up)
    facing = (rise[0] * east + rise[1] * north - up) / range_m
    return range_m / focal_px, min(1.0, 0.13 + 7 * max(facing, 0.0) + 250 / range_m)
