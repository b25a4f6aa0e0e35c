"""An apron with its terminal, hangars, floodlights and parked aircraft."""

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.vocabulary import LampKind, Surface
from runway_synth.scenes.airport.parking import park_aircraft
from runway_synth.scenes.airport.pavement import pavement_albedo
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.assets.meshes import BLOCK, HANGAR, TANK, TOWER
from runway_synth.scenes.plan import Apron, Axis, Layer, Plan, boxes, grid

CLADDING = ((0.6, 0.6, 0.58), (0.4, 0.42, 0.45), (0.2, 0.22, 0.25), (0.5, 0.45, 0.36), (0.72,) * 3)
TOWERED_M = 1200  # A shorter runway has no control tower.
FLOODLIGHT_CD = np.array([1.35, 0.95, 0.5]) * 900


def add_terminal(
    plan: Plan,
    strip: Strip,
    strips: tuple[Strip, ...],
    edge_m: float,
    middle_m: float,
    parked: bool,
    rng: RandomStream,
    extent: float = 1.0,
) -> None:
    """Build outward from a line `edge_m` to the right of the runway, around `middle_m`."""
    large, side = strip.width_m >= 40 and strip.length_m > 1800, float(np.sign(edge_m))
    length_m = (
        extent * strip.length_m * (rng.between(0.15, 0.42) if large else rng.between(0.1, 0.2))
    )
    depth_m = rng.between(130, 260) if large else rng.between(50, 90)
    if not parked:  # A view that fills aprons itself needs room for piers.
        length_m, depth_m = 1.15 * length_m, 1.35 * depth_m
    axis = strip.axis.moved(middle_m - length_m / 2, edge_m)
    plan.keep_clear(axis.moved(0, side * depth_m * 0.6), length_m, depth_m * 0.6 + 90)
    plan.aprons.append(Apron(axis, length_m, depth_m, side))
    cuts_m = np.linspace(0, length_m, rng.integer(3, 7))
    depths_m = side * depth_m * rng.uniform(1, 1.25, len(cuts_m) - 1)
    tones = pavement_albedo(rng.happens(0.7), rng) * rng.uniform(0.8, 1.2, (len(depths_m), 1))
    plan.cover(
        axis, boxes(cuts_m[:-1], cuts_m[1:], 0, depths_m), Layer.TAXIWAY, tones, 1, Surface.TAXIWAY
    )

    def site(along_m: float, outward_m: float, radius_m: float) -> Axis | None:
        """The place, unless it would stand in the way of a runway or its taxiway."""
        place = axis.moved(along_m, side * outward_m)
        blocked = any(
            other.holds(np.array(place[:2]), radius_m + (20 if other is strip else 200), 1500)
            for other in strips
        )
        return None if blocked else place

    def build(along_m: float, outward_m: float, mesh: int, size_m: tuple[float, ...]) -> None:
        if place := site(along_m, outward_m, max(size_m[:2]) / 2):
            albedo = rng.one_of(CLADDING), rng.one_of(CLADDING)
            plan.stand(place, mesh, size_m, albedo, windows=0.8 * (mesh == BLOCK and size_m[2] > 5))

    scale = 1.0 if large else 0.4
    along_m = 0.0
    while along_m < length_m:
        size_m = tuple(scale * rng.between(*span) for span in ((50, 130), (40, 75), (11, 24)))
        mesh = BLOCK if 0.25 < along_m / length_m < 0.75 else HANGAR
        build(along_m + size_m[0] / 2, depth_m + size_m[1] / 2, mesh, size_m)
        along_m += size_m[0] + (1 if mesh == BLOCK else rng.between(8, 50))
    if strip.length_m > TOWERED_M:
        build(
            rng.between(0, length_m),
            depth_m + 95 * scale,
            TOWER,
            (13, 13, scale * rng.between(35, 70)),
        )
    for tank in range(rng.integer(0, 4)):
        build(-40 - 26 * tank * scale, depth_m * 0.8, TANK, (20 * scale, 20 * scale, 13 * scale))

    pitch_m, occupied = (64 if large else 17), rng.between(0.3, 0.9)
    for along_m in np.arange(pitch_m / 2, length_m - pitch_m / 2, pitch_m):
        if (
            parked
            and rng.happens(occupied)
            and (place := site(along_m, depth_m - 0.6 * pitch_m, 30))
        ):
            nose_in = Axis.towards(place.x_m, place.y_m, axis.heading_deg + 90 * side)
            park_aircraft(plan, nose_in, large, rng)
            if large:
                build(along_m + 30, depth_m - rng.between(10, 60), BLOCK, (7, 2.5, 2.8))
    masts_m = grid(np.arange(20, length_m, 85), side * (depth_m - 8))
    plan.light(axis, masts_m, FLOODLIGHT_CD * scale, LampKind.STREET, height_m=28 * scale)
