"""One seeded description from which both the pixels and the labels of a row follow."""

from dataclasses import dataclass, replace

import numpy as np

from runway_synth.camera import Camera
from runway_synth.jit import Array
from runway_synth.recipe import Recipe
from runway_synth.scene.airport import Runway, build_airport
from runway_synth.scene.conditions import Conditions, quota_values, sample_conditions
from runway_synth.scene.debris import Cutouts
from runway_synth.scene.flight import AIM_M, Landing, Pose, sample_pose
from runway_synth.scene.landscape import (
    Landscape,
    airfield_grass,
    sample_customs,
    sample_palette,
    sample_terrain,
)
from runway_synth.scene.meshes import Model
from runway_synth.scene.plan import LAMP, PATCH, SOLID, Axis, Instance, Plan, join
from runway_synth.scene.runways import Layout, Strip, sample_layout
from runway_synth.scene.sky import Sky, sample_sky
from runway_synth.scene.terminal import park_aircraft
from runway_synth.scene.terrain import Terrain, on_airfield
from runway_synth.scene.vantage import vantage_for
from runway_synth.seeding import Dice, digest
from runway_synth.settings import Section


@dataclass(frozen=True)
class Scene:
    number: int
    frame: int | None
    time_s: float
    airport: str
    runways: tuple[Runway, ...]
    target: tuple[int, int]  # Runway and end.
    patches: Array
    solids: Array
    lamps: Array
    models: tuple[Model, ...]
    instances: tuple[Instance, ...]
    landscape: Landscape
    conditions: Conditions
    sky: Sky
    pose: Pose
    view: str
    gsd_m: float | None
    airliner: bool  # Whether the camera is on one.
    camera: Camera
    aim_px: Array  # Where the runway mostly sits in the frame, for the cockpit to leave open.
    switches: frozenset[str]  # The ingredients and effects that are on.
    dice: Dice


def switched_on(shares: Section, dice: Dice) -> frozenset[str]:
    """Each switch has its own stream, so a new one or a changed share moves no other."""
    return frozenset(name for name, share in shares if share == 1 or dice.fork(name).happens(share))


def _place_camera(
    pose: Pose,
    threshold: Axis,
    terrain: Terrain,
    size_wh: tuple[int, int],
    barrel: float,
    flying: bool,
) -> tuple[Camera, float]:
    """The camera, and its height above the threshold."""
    below = threshold.moved(-pose.distance_m, pose.offset_m)
    datum = threshold.moved(max(-pose.distance_m, 0)) if flying else below
    ground_m = on_airfield(terrain, np.array([threshold[:2], datum[:2]]))[:, 2]
    position_m = np.array([below.x_m, below.y_m, ground_m[1] + pose.height_m])
    attitude_deg = threshold.heading_deg + pose.yaw_deg, pose.pitch_deg, pose.roll_deg
    camera = Camera.looking(position_m, attitude_deg, size_wh, pose.fov_deg, barrel)
    return camera, pose.height_m + float(ground_m[1] - ground_m[0])


def _fly(
    recipe: Recipe, strip: Strip, frame: int, time_s: float, dice: Dice
) -> tuple[Pose, Pose, float]:
    """The pose, the pose that the landing began with, and the time."""
    if not recipe.sequence:
        pose = sample_pose(recipe.pose, recipe.size[0] / recipe.size[1], dice)
        return pose, pose, time_s
    landing = Landing(recipe.pose, recipe.sequence, strip.landing_m, dice)
    time_s = frame * recipe.sequence.duration_s / recipe.sequence.frames
    return landing.at(time_s), landing.at(0), time_s


def sample_scene(
    recipe: Recipe,
    split: str,
    index: int,
    layouts: tuple[Layout, ...] = (),
    cutouts: Cutouts | None = None,
) -> Scene:
    """The scene of one row. `layouts` holds the split's real airports, if the recipe has any."""
    number, sweep_step, frame = recipe.locate(index)
    dice = Dice(recipe.seed, split, number)
    switches = switched_on(recipe.world, dice) | switched_on(recipe.effects, dice)
    if layouts:
        layout = dice.fork("layout").one_of(layouts)
    else:
        ident = "SYN-" + digest(recipe.seed, split, number)[:14].upper()
        layout = sample_layout(recipe.airport, ident, dice.fork("layout"))
    vantage = vantage_for(recipe, layout, cutouts or {}, dice)
    choice = dice.fork("target")
    target = choice.weighted({n: strip.length_m**2 for n, strip in enumerate(layout.strips)})
    strip = layout.strips[target]
    # Where one end is displaced, traffic mostly takes the other for its full length.
    end = choice.weighted({n: 0.2 if metres else 1.0 for n, metres in enumerate(strip.displaced_m)})
    threshold = strip.threshold(end)
    airliner = strip.length_m > dice.fork("aircraft").between(1200, 7000 if vantage else 3000)
    pose, outset, time_s = _fly(recipe, strip, frame, choice.between(0, 60), dice.fork("pose"))

    settings = recipe.conditions_at(sweep_step)
    dealt = quota_values(settings, recipe.quotas, number)
    range_m = vantage.range_m if vantage else outset.distance_m
    conditions = sample_conditions(settings, dealt, range_m, dice.fork("conditions"))
    background, season = conditions.background, conditions.season
    palette = sample_palette(background, season, dice.fork("palette"))

    plan, snow = Plan(), conditions.surface_state == "snow"
    grass = airfield_grass(palette, dice.fork("grass"))
    ingredients = switches | vantage.ingredients if vantage else switches
    runways = build_airport(
        plan, layout, recipe.airport, ingredients, grass, snow, dice.fork("airport")
    )
    if "aircraft_on_runway" in switches and not (recipe.sequence or recipe.ground or recipe.debris):
        place = threshold.moved(choice.between(0.03, 0.7) * strip.landing_m)
        park_aircraft(plan, place, strip.width_m >= 30, choice)

    if vantage:
        vantage.stand(plan, strip, end, airliner)
        pose = outset = vantage.stance.pose(threshold)
        switches -= set() if vantage.in_cockpit else {"cockpit"}

    bearing_deg = 0 if vantage else outset.lateral_angle_deg or 0
    valley = Axis.towards(*threshold[:2], threshold.heading_deg + 180 - bearing_deg)
    terrain = sample_terrain(
        layout.strips[0],
        np.array(plan.zones),
        valley,
        background,
        recipe.airport,
        switches,
        dice.fork("terrain"),
    )
    customs = sample_customs(background, season, palette, valley, switches, dice.fork("customs"))
    barrel = (
        dice.fork("lens").between(0.02, 0.2)
        * min(1, pose.fov_deg / 90) ** 2
        * ("distortion" in switches and pose.fov_deg > 5)
    )
    size_wh = vantage.size_wh if vantage else recipe.size
    camera, height_m = _place_camera(pose, threshold, terrain, size_wh, barrel, not vantage)
    first, _ = _place_camera(outset, threshold, terrain, size_wh, barrel, not vantage)
    sky = sample_sky(conditions, float(first.position_m[2]), switches, dice.fork("sky"))

    view = "runway" if pose.distance_m <= 0 else "approach"
    aim = threshold.moved(min(AIM_M, max(0, 300 - outset.distance_m)))
    if vantage:
        view, aim, wet = vantage.view, vantage.aim, conditions.surface_state == "wet"
        camera, sky = vantage.dress(plan, camera, sky, frame, "pavement_wear" in switches, wet)
    solids, lamps = join(plan.solids, SOLID), join(plan.lamps, LAMP)
    solids["base_m"] = on_airfield(terrain, solids["base_m"])
    lamps["position_m"] = on_airfield(terrain, lamps["position_m"])
    return Scene(
        number,
        frame if recipe.sequence or recipe.overhead else None,
        time_s,
        layout.ident,
        runways,
        (target, end),
        join(plan.patches, PATCH),
        solids,
        lamps,
        tuple(plan.models),
        tuple(plan.instances),
        Landscape(terrain, palette, customs),
        conditions,
        sky,
        replace(pose, height_m=height_m),
        view,
        vantage.gsd_m if vantage else None,
        airliner,
        camera,
        first.project(on_airfield(terrain, np.array([aim[:2]])))[0],
        switches,
        dice,
    )
