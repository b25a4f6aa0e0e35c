"""Runs the passes that turn a scene into radiance, depth and label planes."""

from dataclasses import dataclass

import numpy as np

from runway_synth.core.types import Array
from runway_synth.core.vocabulary import LampKind
from runway_synth.effects.haze import add_haze
from runway_synth.labels.lights import LIGHT
from runway_synth.render.aggregate import finish_pavement
from runway_synth.render.frame import Canvas, Frame, borrow, discard
from runway_synth.render.ground import Surfaces, shade_ground
from runway_synth.render.lamps import confine_to_beam, pool_light, sight
from runway_synth.render.patches import draw_patches
from runway_synth.render.relief import HORIZON_M, Survey, draw_relief
from runway_synth.render.scenery.parcels import scenery_in_view
from runway_synth.render.shadows import cast_shadows
from runway_synth.render.sky import draw_sky
from runway_synth.render.solids import draw_solids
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


def _draw(scene: Scene, viewpoint: Viewpoint, frame: Frame, canvas: Canvas) -> Rendering:
    camera, sky, terrain = (
        viewpoint.camera,
        scene.sky.above(viewpoint.camera.position_m[2]),
        scene.landscape.terrain,
    )
    packed, state = camera.packed, scene.conditions.surface_state
    patches, solids, trees, lamps = scenery_in_view(
        scene.landscape, packed, sky.dark, scene.track_m
    )
    solids, lamps = join([scene.solids, solids], SOLID), join([scene.lamps, lamps], LAMP)

    models = meshes_with(scene.models)
    camera.rays(frame.rays)
    eye_height_m = packed.position_m[2] - on_airfield(terrain, camera.position_m[None, :2])[0, 2]
    if terrain.measured.cells_per_m:
        eye_height_m = packed.position_m[2] - height_at(terrain, *packed.position_m[:2])
    survey = draw_relief(frame, packed, terrain, sky.light, sky.clouds, max(eye_height_m, 0.2))
    draw_patches(frame, canvas, packed, terrain, join([patches, scene.patches], PATCH))
    if "shadows" in scene.switches and sky.light.sun[1] > 0.15 * sky.light.ambient[1]:
        cast_shadows(frame, canvas, packed, models, solids, trees, sky.light.sun_direction)
    if sky.dark:
        pool_light(frame, packed, lamps[lamps["kind"] == LampKind.STREET])
    snow = float(state == "snow")
    wetness = {"dry": 0.0, "wet": 1.0, "snow": 0.4}[state]
    beam_cd = LANDING_LIGHT_CD * ("landing_light" in scene.switches)
    calm = scene.rng.fork("wind").between(0.14, 0.32)
    seed, mottling = scene.landscape.land_use.seed, scene.finish.mottling if scene.finish else 1.0
    surfaces = Surfaces(seed, wetness, snow, calm, sky.dark, beam_cd, mottling)
    shade_ground(frame, packed, scene.landscape.palette, sky.light, surfaces)
    if scene.finish:
        finish_pavement(frame, packed, scene.finish, sky.light)
    draw_solids(frame, canvas, packed, models, solids, trees, sky, snow, scene.track_m is not None)
    if sky.torch:
        confine_to_beam(frame, camera.position_m, sky.torch)
    add_haze(
        frame.radiance,
        frame.haze_depth_m,
        frame.opacity,
        frame.rays,
        packed.position_m,
        sky.light,
        sky.air,
    )
    draw_sky(frame.radiance, frame.opacity, camera, sky, 0.03 + 3 * eye_height_m / HORIZON_M)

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
    spots["mirrored"] = wetness * (lamps["kind"] <= LampKind.END)

    lights = np.zeros(np.count_nonzero(lamps["kind"] < LampKind.STREET), LIGHT)
    own = lamps[: len(lights)]
    lights["position_world_m"], lights["kind"], lights["runway"] = (
        own["position_m"],
        own["kind"],
        own["runway"],
    )
    lights["point"], lights["id"] = camera.project(own["position_m"]), shining[: len(lights)]
    lights["colour"] = colours_of(intensity_cd[: len(lights)])
    return Rendering(frame, survey, spots, lights, sky)


def render(scene: Scene, viewpoint: Viewpoint, masked: Array | None = None) -> Rendering:
    try:
        return _draw(scene, viewpoint, *borrow(viewpoint.camera.size_wh, masked))
    except BaseException:
        discard()
        raise
