"""One seeded description from which both the pixels and the labels of a row follow."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from runway_synth.core.random_streams import RandomStream, digest
from runway_synth.core.types import Array
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Section
from runway_synth.scenes.airport.building import Runway, build_airport
from runway_synth.scenes.airport.profile import sample_profile
from runway_synth.scenes.airport.runways import Layout, sample_layout
from runway_synth.scenes.airport.terminal import park_aircraft
from runway_synth.scenes.assets.meshes import Model
from runway_synth.scenes.conditions import Conditions, quota_values, sample_conditions, within_m
from runway_synth.scenes.land.landscape import (
    Landscape,
    airfield_grass,
    sample_land_use,
    sample_palette,
    sample_terrain,
)
from runway_synth.scenes.land.terrain import on_airfield
from runway_synth.scenes.placer import Placer
from runway_synth.scenes.plan import LAMP, PATCH, SOLID, Axis, Instance, Plan, join
from runway_synth.scenes.sky import Sky, sample_sky
from runway_synth.scenes.views.view import Site, View


@dataclass(frozen=True)
class Scene:
    """All that stays the same from one frame to the next."""

    number: int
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
    placer: Placer
    aim_m: Array  # Where the runway mostly is, for the cockpit to leave open.
    track_m: Array | None  # The ends of a moving camera's way.
    switches: frozenset[str]  # The ingredients and effects that are on.
    rng: RandomStream


def switched_on(shares: Section, rng: RandomStream) -> frozenset[str]:
    """Each switch has its own stream, so a new one or a changed share moves no other."""
    return frozenset(name for name, share in shares if share == 1 or rng.fork(name).happens(share))


def _choose_target(layout: Layout, rng: RandomStream) -> tuple[int, int]:
    target = rng.weighted({n: strip.length_m**2 for n, strip in enumerate(layout.strips)})
    # Where one end is displaced, traffic mostly takes the other for its full length.
    displaced_m = layout.strips[target].displaced_m
    return target, rng.weighted({n: 0.2 if metres else 1.0 for n, metres in enumerate(displaced_m)})


def sample_scene(
    recipe: Recipe, split: str, index: int, layouts: tuple[Layout, ...] = (), assets: Any = None
) -> Scene:
    """`layouts` are the split's real airports, if any, and `assets` what the view has read."""
    number, sweep_step, *_ = recipe.locate(index)
    recipe, rng = recipe.at(sweep_step), RandomStream(recipe.seed, split, number)
    near = recipe.pose.model_copy(update={"within_m": within_m(recipe, split, number)})
    recipe = recipe.model_copy(update={"pose": near})
    if layouts:
        layout = rng.fork("layout").one_of(layouts)
    else:
        ident = "SYN-" + digest(recipe.seed, split, number)[:14].upper()
        layout = sample_layout(recipe.airport, ident, rng.fork("layout"))
    choice = rng.fork("target")
    target, end = _choose_target(layout, choice)
    strip, clock_s = layout.strips[target], choice.between(0, 60)
    view: View = recipe.view.kind(recipe, Site(layout.strips, strip, end, assets), rng)
    threshold = view.site.threshold
    switches = switched_on(recipe.world, rng) | switched_on(recipe.effects, rng) | view.ingredients

    dealt = quota_values(recipe.conditions, recipe.quotas, number)
    conditions = sample_conditions(
        recipe.conditions, dealt, view.range_m, rng.fork("conditions"), threshold.heading_deg
    )
    background, season, state = conditions.background, conditions.season, conditions.surface_state
    palette = sample_palette(background, season, rng.fork("palette"))

    plan, grass = Plan(), airfield_grass(palette, rng.fork("grass"))
    profile = sample_profile(layout.strips[0], recipe.airport, rng.fork("terrain", "shape"))
    runways = build_airport(
        plan, layout, profile, recipe.airport, switches, grass, state == "snow", rng.fork("airport")
    )
    if "aircraft_on_runway" in switches - view.left_out:
        place = threshold.moved(choice.between(0.03, 0.7) * strip.landing_m)
        park_aircraft(plan, place, strip.width_m >= 30, choice)
    view.arrange(plan)
    switches -= view.left_out

    valley = Axis.towards(*threshold[:2], threshold.heading_deg + 180 - view.bearing_deg)
    terrain = sample_terrain(
        profile,
        np.array(plan.zones),
        valley,
        background,
        switches,
        rng.fork("terrain"),
    )
    land_use = sample_land_use(background, season, palette, valley, switches, rng.fork("customs"))

    # Without distortion there is no fisheye either, unless every row is to have one.
    view.fisheye = (
        "fisheye" in switches
        and view.takes_fisheye
        and (
            recipe.effects.fisheye == 1
            or (
                recipe.effects.distortion > 0
                and recipe.pose.preset == "wide"
                and not recipe.pose.fov_deg
            )
        )
    )
    switches -= {"distortion" if view.fisheye else "fisheye"}
    barrel = rng.fork("lens").between(0.02, 0.2) * ("distortion" in switches)
    placer = Placer(view, terrain, barrel, clock_s)
    first = placer.camera(placer.own_pose(0), None)
    sky = sample_sky(
        conditions,
        float(first.position_m[2]),
        switches,
        rng.fork("sky"),
        placer.threshold_z,
    )
    sky = view.dress(plan, first, sky, "pavement_wear" in switches, state == "wet")
    solids, lamps = join(plan.solids, SOLID), join(plan.lamps, LAMP)
    solids["base_m"] = on_airfield(terrain, solids["base_m"])
    lamps["position_m"] = on_airfield(terrain, lamps["position_m"])
    return Scene(
        number=number,
        airport=layout.ident,
        runways=runways,
        target=(target, end),
        patches=join(plan.patches, PATCH),
        solids=solids,
        lamps=lamps,
        models=tuple(plan.models),
        instances=tuple(plan.instances),
        landscape=Landscape(terrain, palette, land_use),
        conditions=conditions,
        sky=sky,
        placer=placer,
        aim_m=on_airfield(terrain, np.array([view.aim[:2]])),
        track_m=view.track_m(placer.threshold_z),
        switches=switches,
        rng=rng,
    )
