"""Runs the passes that turn a scene into radiance, depth and label planes."""

from dataclasses import dataclass

import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import LampKind
from runway_synth.effects.haze import add_haze
from runway_synth.geometry.camera import fill_rays
from runway_synth.labels.lights import LIGHT
from runway_synth.render.aggregate import finish_pavement
from runway_synth.render.coverage import as_bits, clear
from runway_synth.render.frame import Band, Canvas, Frame, borrow, discard
from runway_synth.render.ground import Surfaces, shade_ground
from runway_synth.render.lamps import confine_to_beam, pool_light, project_pools, sight
from runway_synth.render.patches import draw_patches, project_patches
from runway_synth.render.relief import HORIZON_M, Survey, survey_relief, trace_relief
from runway_synth.render.scenery.parcels import scenery_in_view
from runway_synth.render.shadows import draw_shadows, project_shadows
from runway_synth.render.sky import paint_sky, put_behind
from runway_synth.render.solids import draw_solids, project_solids
from runway_synth.scenes.airport.lights import colours_of, seen_from
from runway_synth.scenes.assets.meshes import meshes_with
from runway_synth.scenes.conditions import Conditions
from runway_synth.scenes.land.terrain import height_at, on_airfield
from runway_synth.scenes.placer import Viewpoint
from runway_synth.scenes.plan import LAMP, PATCH, SOLID, join
from runway_synth.scenes.scene import Scene
from runway_synth.scenes.sky import Sky

LANDING_LIGHT_CD = 400_000.0
# What reaches a low camera from a lamp that is shaded to shine downward.
STREET_SPILL = 0.3


@dataclass(frozen=True)
class Rendering:
    """Valid until this thread renders again."""

    frame: Frame
    survey: Survey
    spots: Array  # The lamps in view, still to be added to the radiance.
    lights: Array  # The first of them as a table of LIGHT, with the scene's runway numbers.
    sky: Sky


def lamp_powers(sky: Sky, conditions: Conditions) -> Array:
    """The share of its full power that each kind of lamp has."""
    powers = np.full(len(LampKind), conditions.light_intensity)
    if conditions.visibility_m > 5000:  # Lights set in the runway are mainly for poor visibility.
        powers[[LampKind.CENTRELINE, LampKind.TOUCHDOWN_ZONE]] *= 0.3
    powers[LampKind.PAPI] = conditions.papi_intensity
    powers[[LampKind.STREET, LampKind.GLINT]] = STREET_SPILL * sky.dark
    return powers


def _surfaces(scene: Scene, sky: Sky) -> Surfaces:
    state = scene.conditions.surface_state
    return Surfaces(
        seed=scene.landscape.land_use.seed,
        wetness={"dry": 0.0, "wet": 1.0, "snow": 0.4}[state],
        snow=float(state == "snow"),
        calm=0.14 + 0.18 * scene.rng.draw_for("wind"),
        lamplit=sky.dark,
        landing_light_cd=LANDING_LIGHT_CD * ("landing_light" in scene.switches),
        mottling=scene.finish.mottling if scene.finish else 1.0,
    )


def _draw(
    scene: Scene, viewpoint: Viewpoint, frame: Frame, bands: list[Band], canvas: Canvas
) -> Rendering:
    camera, terrain = viewpoint.camera, scene.landscape.terrain
    packed, (width, height) = camera.packed, camera.size_wh
    sky = scene.sky.above(packed.position_m[2])
    surfaces, models = _surfaces(scene, sky), meshes_with(scene.models)
    patches, solids, trees, lamps = scenery_in_view(
        scene.landscape, packed, sky.dark, scene.track_m
    )
    solids, lamps = join([scene.solids, solids], SOLID), join([scene.lamps, lamps], LAMP)

    eye_height_m = packed.position_m[2] - on_airfield(terrain, camera.position_m[None, :2])[0, 2]
    if terrain.measured.cells_per_m:
        eye_height_m = packed.position_m[2] - height_at(terrain, *packed.position_m[:2])
    survey = survey_relief(camera, terrain, sky.light, sky.clouds, max(eye_height_m, 0.2))
    pieces = project_patches(packed, terrain, join([patches, scene.patches], PATCH))
    sunny = "shadows" in scene.switches and sky.light.sun[1] > 0.15 * sky.light.ambient[1]
    sun = sky.light.sun_direction
    shadows = project_shadows(packed, models, solids, trees, sun) if sunny else None
    pools = project_pools(packed, lamps[lamps["kind"] == LampKind.STREET]) if sky.dark else None
    steady = scene.track_m is not None
    standing = project_solids(packed, models, solids, trees, sky, surfaces.snow, steady)
    backdrop = paint_sky(camera, sky, 0.03 + 3 * eye_height_m / HORIZON_M)

    ray_rows, masked_bits = camera.ray_rows(width), as_bits(frame.masked)
    for band in bands:
        clear(band, canvas, masked_bits)
        fill_rays(ray_rows, band.top, band.top + len(band.depth_m), height, band.rays)
        if trace_relief(band, survey):
            draw_patches(band, canvas, *pieces)
            if shadows:
                draw_shadows(band, canvas, *shadows)
            if pools:
                pool_light(band, *pools)
        shade_ground(band, packed, scene.landscape.palette, sky.light, surfaces)
        if scene.finish:
            finish_pavement(band, packed, scene.finish, sky.light)
        draw_solids(band, canvas, *standing)
        if sky.torch:
            confine_to_beam(band, camera.position_m, sky.torch)
        planes = band.haze_depth_m, band.opacity, band.rays
        add_haze(frame.radiance, band.top, *planes, packed.position_m, sky.light, sky.air)
        put_behind(frame.radiance, band.top, band.opacity, backdrop)
    spots, lights = _lamps_in_view(scene, viewpoint, frame, survey, sky, lamps)
    spots["mirrored"] *= surfaces.wetness
    return Rendering(frame, survey, spots, lights, sky)


def _lamps_in_view(
    scene: Scene, viewpoint: Viewpoint, frame: Frame, survey: Survey, sky: Sky, lamps: Array
) -> tuple[Array, Array]:
    camera, packed = viewpoint.camera, viewpoint.camera.packed
    power = lamp_powers(sky, scene.conditions)[lamps["kind"]]
    spots, seen = sight(frame, packed, survey, sky.air, lamps["position_m"])
    shining = np.flatnonzero(seen & (power > 0))
    shining = shining[np.argsort(lamps["kind"][shining] >= LampKind.STREET, kind="stable")]
    spots, lamps = spots.take(shining), lamps.take(shining)
    intensity_cd = seen_from(lamps, camera.position_m, viewpoint.time_s)
    spots["lux"] *= intensity_cd * power[shining, None]
    # Filament lamps glow orange when they are dimmed; LEDs don't.
    warmth = scene.rng.fork("filaments").between(-0.2, 1) * (
        1 - 0.4 * scene.conditions.light_intensity
    )
    spots["lux"][lamps["runway"] >= 0] *= np.array([1.25, 0.88, 0.4]) ** warmth
    spots["mirrored"] = lamps["kind"] <= LampKind.END

    lights = np.zeros(np.count_nonzero(lamps["kind"] < LampKind.STREET), LIGHT)
    own = lamps[: len(lights)]
    lights["position_world_m"], lights["kind"], lights["runway"] = (
        own["position_m"],
        own["kind"],
        own["runway"],
    )
    lights["point"], lights["id"] = camera.project(own["position_m"]), shining[: len(lights)]
    lights["colour"] = colours_of(intensity_cd[: len(lights)])
    return spots, lights


def render(
    scene: Scene, viewpoint: Viewpoint, masked: Array | None = None, with_depth: bool = True
) -> Rendering:
    frame, bands, canvas = borrow(viewpoint.camera.size_wh, with_depth)
    frame.masked[:] = False if masked is None else masked
    try:
        return _draw(scene, viewpoint, frame, bands, canvas)
    except BaseException:
        discard()
        raise
