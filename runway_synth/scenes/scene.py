"""One seeded description from which both the pixels and the labels of a row follow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.recipe.conditions import ConditionSettings
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Section
from runway_synth.scenes.airport.building import dress_for_season
from runway_synth.scenes.airport.equipment import Runway
from runway_synth.scenes.airport.finish import Finish
from runway_synth.scenes.airport.parking import park_aircraft
from runway_synth.scenes.airport.runways import Layout
from runway_synth.scenes.assets.meshes import Model
from runway_synth.scenes.built_airports import DrawnAirport, built_airport, drawn_airport
from runway_synth.scenes.conditions import Conditions, quota_values, sample_conditions, within_m
from runway_synth.scenes.land.landscape import (
    Landscape,
    airfield_grass,
    sample_land_use,
    sample_palette,
    sample_terrain,
)
from runway_synth.scenes.land.terrain import on_airfield, stand_on_land
from runway_synth.scenes.placer import Placer
from runway_synth.scenes.plan import LAMP, PATCH, SOLID, Axis, Instance, join
from runway_synth.scenes.real.airport import RealAirport, real_airport
from runway_synth.scenes.real.dealing import end_named
from runway_synth.scenes.real.land import as_surveyed, at_time, background_of
from runway_synth.scenes.sky import Sky, sample_sky
from runway_synth.scenes.views.view import Cue, Inputs, Site, View


@dataclass(frozen=True)
class Scene:
    """All that stays the same from one frame to the next."""

    number: int
    airport: str
    group: str
    runways: tuple[Runway, ...]
    target: tuple[int, int]  # Runway and end.
    patches: Array
    solids: Array
    lamps: Array
    models: tuple[Model, ...]
    instances: tuple[Instance, ...]
    landscape: Landscape
    finish: Finish | None
    conditions: Conditions
    sky: Sky
    placer: Placer
    aim_m: Array  # Where the runway mostly is, for the cockpit to leave open.
    track_m: Array | None  # The ends of a moving camera's way.
    switches: frozenset[str]  # The ingredients and effects that are on.
    rng: RandomStream


def switched_on(shares: Section, rng: RandomStream) -> frozenset[str]:
    """Each switch has its own draw, so a new one or a changed share moves no other."""
    return frozenset(name for name, share in shares if share == 1 or rng.draw_for(name) < share)


def _choose_target(layout: Layout, rng: RandomStream) -> tuple[int, int]:
    target = rng.weighted({n: strip.length_m**2 for n, strip in enumerate(layout.strips)})
    # Where one end is displaced, traffic mostly takes the other for its full length.
    displaced_m = layout.strips[target].displaced_m
    return target, rng.weighted({n: 0.2 if metres else 1.0 for n, metres in enumerate(displaced_m)})


def _real_conditions(
    recipe: Recipe, real: RealAirport, cue: Cue | None, rng: RandomStream
) -> ConditionSettings:
    settings = recipe.conditions
    time = settings.time or (cue and cue.time)
    if isinstance(time, tuple):
        time = time[0] + (time[1] - time[0]) * rng.between(0, 1)
    settings = at_time(settings, real, time) if time else settings
    dealt = "background" in recipe.quotas
    return (
        settings
        if dealt
        else settings.model_copy(update={"background": background_of(real, settings.background)})
    )


def sample_scene(
    recipe: Recipe, split: str, index: int, idents: Sequence[str] = (), inputs: Inputs | None = None
) -> Scene:
    """`idents` are the split's real airports, if any, and `inputs` what the view has read."""
    (number, sweep_step, *_), inputs = recipe.locate(index), inputs or Inputs()
    recipe, rng = recipe.in_scene(number).at(sweep_step), RandomStream(recipe.seed, split, number)
    near = recipe.pose.model_copy(update={"within_m": within_m(recipe, split, number)})
    recipe = recipe.model_copy(update={"pose": near})
    cues = [cue for cue in inputs.cues if cue.airport in idents]
    cue, real = cues[number % len(cues)] if cues else None, None
    airport: RealAirport | DrawnAirport
    if idents:
        ident = cue.airport if cue else rng.fork("layout").one_of(idents)
        airport = real = real_airport(recipe.airport, ident)
        recipe = recipe.model_copy(
            update={"conditions": _real_conditions(recipe, real, cue, rng.fork("time"))}
        )
    else:
        kind, settings = recipe.view.kind, recipe.airport
        scenes_each = settings.scenes_each or kind.scenes_per_airport
        airport = drawn_airport(settings, kind.any_surface, recipe.seed, split, number, scenes_each)
    # The country around a drawn airport is new in each scene.
    layout, profile, place = airport.layout, airport.profile, real.rng if real else rng
    choice, designator = rng.fork("target"), cue.runway if cue else recipe.airport.runway
    target, end = (
        end_named(real.survey, designator)
        if real and designator
        else _choose_target(layout, choice)
    )
    strip, clock_s = layout.strips[target], choice.between(0, 60)
    site = Site(layout.strips, strip, end, cue.assets if cue else inputs.assets, real)
    view: View = recipe.view.kind(recipe, site, rng)
    threshold = view.site.threshold
    switches = switched_on(recipe.world, rng) | switched_on(recipe.effects, rng) | view.ingredients

    dealt = quota_values(recipe.conditions, recipe.quotas, number)
    conditions = sample_conditions(
        recipe.conditions, dealt, view.range_m, rng.fork("conditions"), threshold.heading_deg
    )
    background, season, state = conditions.background, conditions.season, conditions.surface_state
    palette = sample_palette(background, season, place.fork("palette"))

    grass = airfield_grass(palette, place.fork("grass"))
    plan, runways = built_airport(airport, recipe.airport, switches)
    dress_for_season(plan, layout.strips, recipe.airport, grass, state == "snow", airport.rng)
    if "aircraft_on_runway" in switches - view.left_out:
        spot = threshold.moved(choice.between(0.03, 0.7) * strip.landing_m)
        park_aircraft(plan, spot, strip.width_m >= 30 and not strip.small, choice)
    view.arrange(plan)
    switches -= view.left_out

    valley = Axis.towards(*threshold[:2], threshold.heading_deg + 180 - view.bearing_deg)
    valley = layout.strips[0].threshold(0).reversed() if real else valley
    terrain = sample_terrain(
        profile,
        np.array(plan.zones),
        valley,
        background,
        switches,
        place.fork("terrain"),
    )
    terrain = as_surveyed(terrain, real, background) if real else terrain
    # Invented motorways would cut across real places.
    land_use = sample_land_use(
        background,
        season,
        palette,
        valley,
        switches - {"transport"} if real and real.features else switches,
        place.fork("customs"),
    )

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
    if len(outlying := join(plan.outlying, SOLID)):
        stand_on_land(terrain, bases_m := np.array(outlying["base_m"]))
        outlying["base_m"] = bases_m
        solids = join([solids, outlying], SOLID)
    lamps["position_m"] = on_airfield(terrain, lamps["position_m"])
    return Scene(
        number=number,
        airport=layout.ident,
        group=f"{layout.ident}-{split}" if recipe.airport.in_every_split else layout.ident,
        runways=runways,
        target=(target, end),
        patches=join(plan.patches, PATCH),
        solids=solids,
        lamps=lamps,
        models=tuple(plan.models),
        instances=tuple(plan.instances),
        landscape=Landscape(terrain, palette, land_use),
        finish=view.finish,
        conditions=conditions,
        sky=sky,
        placer=placer,
        aim_m=on_airfield(terrain, np.array([view.aim[:2]])),
        track_m=view.track_m(placer.threshold_z),
        switches=switches,
        rng=rng,
    )
