"""Dresses a layout: pavement, paint, lights, taxiways, grass and buildings."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import AIMING, THRESHOLD, Marking
from runway_synth.recipe.airport import USUAL_STANDARDS, AirportSettings
from runway_synth.scenes.airport import markings, pavement
from runway_synth.scenes.airport.equipment import Runway, bounds, equip
from runway_synth.scenes.airport.lights import (
    approach_system,
    light_runway_end,
)
from runway_synth.scenes.airport.profile import Profile
from runway_synth.scenes.airport.runways import Layout, Strip, clear_of
from runway_synth.scenes.airport.taxiways import YELLOW_PAINT, add_taxiways
from runway_synth.scenes.airport.terminal import add_terminal
from runway_synth.scenes.airport.unpaved import add_clubhouse, lay_unpaved
from runway_synth.scenes.assets.meshes import BLOCK
from runway_synth.scenes.plan import PATCH, Layer, Plan, boxes, join, ribbon

WHITE_PAINT = (0.8, 0.8, 0.78)
# The switches that `build_airport` reads.
INGREDIENTS = frozenset({"taxiways", "terminals", "pavement_wear", "empty_aprons", "close_up"})


def _paint(
    plan: Plan,
    runway: Runway,
    number: int,
    senior: tuple[Strip, ...],
    opacity: float,
    rng: RandomStream,
) -> None:
    """Where runways cross, the markings of the senior one run through."""
    strip, scheme = runway.strip, runway.scheme
    for end in (0, 1) if scheme.category != "none" else ():
        axis = strip.threshold(end)
        marks = markings.end_markings(strip, scheme, end, runway.blast_pads_m[end])
        if end == 0:
            marks[Marking.CENTRELINE] = markings.centreline(strip, scheme)
            marks[Marking.SIDE_STRIPE] = markings.side_stripes(strip, scheme, 100 if senior else 1)
        for marking, quads in marks.items():
            quads = clear_of(senior, axis, quads)
            if not len(quads):
                continue
            albedo = YELLOW_PAINT if marking == Marking.CHEVRON else WHITE_PAINT
            fading = rng.uniform(opacity, (1 + opacity) / 2, len(quads))
            patches = plan.cover(axis, quads, Layer.PAINT, albedo, fading, marking=marking)
            if marking == Marking.AIMING_POINT:
                patches["instance"] = [plan.new_instance(AIMING, number) for _ in quads]
            elif marking == Marking.THRESHOLD:
                # As in BARS, the stripes and the gaps between them are one object.
                block = plan.cover(axis, bounds(quads), Layer.PAINT, albedo, 0)
                block["instance"] = plan.new_instance(THRESHOLD, number)


def _foregrounds(plan: Plan, strip: Strip, radius_m: float, rng: RandomStream) -> None:
    """Roads that cross the approach just short of each end, and bend back to the fence road."""
    for axis in (strip.axis.reversed(), strip.axis.moved(strip.length_m)):
        for _ in range(rng.integer(0, 2)):
            shares = np.sin(np.linspace(-1, 1, 17) * np.pi / 2)
            out_m = rng.between(30, 260) * (1 + rng.jitter(0.2) * shares)
            path = np.c_[
                (out_m + 40) * (1 - np.abs(shares) ** rng.between(2, 8)) - 40, shares * radius_m
            ]
            half_m = rng.log_between(2.5, 9)
            albedo = pavement.pavement_albedo(rng.happens(0.6), rng)
            plan.cover(axis, ribbon(path, (-half_m, half_m)), Layer.AIRFIELD, albedo, 3)


def _grounds(plan: Plan, runway: Runway, radius_m: float, mapped: bool, rng: RandomStream) -> None:
    """The mown strip around a runway, its fence road, and the lanes of its approach lights."""
    strip = runway.strip
    overrun_m = max(runway.blast_pads_m) + rng.between(0, 180)
    axis, length_m = strip.axis.moved(-overrun_m), strip.length_m + 2 * overrun_m
    plan.keep_clear(axis, length_m, radius_m)
    for end, lights in enumerate(runway.lights):
        reach_m = -approach_system(lights.system)[0][:, 0].min(initial=0)
        lane = strip.threshold(end).reversed()
        if reach_m and rng.happens(0.3):
            track = boxes(strip.displaced_m[end], max(reach_m, strip.displaced_m[end]), 3, 6.5)
            # It ends in a turning place, beside the hut that feeds the lights.
            end_m = track[0, 2, 0]
            track = np.concatenate([track, boxes(end_m, end_m + 14, 0, 19)])
            plan.cover(lane, track, Layer.VERGE, pavement.pavement_albedo(False, rng), 0.8)
            plan.stand(lane.moved(end_m + 7, 16), BLOCK, (4, 3, 2.5), np.full((2, 3), 0.5))
        plan.keep_clear(lane, max(reach_m, 250), 22.0)

    tip_m, half_m = 0.85 * radius_m, 0.45 * radius_m
    fence = np.array(
        [(-tip_m, half_m), (0, radius_m), (length_m, radius_m), (length_m + tip_m, half_m)]
    )
    opacity = rng.between(0.75 if strip.small else 0.35, 1)
    turf = np.stack([fence[:-1] * (1, -1), fence[:-1], fence[1:], fence[1:] * (1, -1)], axis=1)
    plan.mow(axis, turf, 1, opacity)
    count = rng.integer(8, 30)
    starts_m = rng.uniform(0, 0.8 * length_m, count)
    lefts_m = rng.uniform(-1, 0.7, count) * radius_m
    ends_m = np.minimum(starts_m + rng.uniform(150, 1200, count), length_m)
    swathes = boxes(starts_m, ends_m, lefts_m, lefts_m + rng.uniform(0.03, 0.3, count) * radius_m)
    tones = np.exp(rng.normal(0, 0.25, (count, 1)) + rng.normal(0, 0.08, (count, 1)) * (1, 0, 0.5))
    plan.mow(axis, swathes, tones, 0.8)
    if rng.happens(0.5) and not strip.small:
        graded_m = strip.width_m / 2 + rng.between(10, 55)
        tone = rng.log_between(0.75, 1.9) * np.array([1.2, 1, 1.4]) ** rng.between(0, 1)
        plan.mow(axis, boxes(0, length_m, -graded_m, graded_m), tone, 2)
    # Service tracks, from the runway to the road along the fence. A map has its own roads.
    has_road = rng.fork("fence road").happens(0.7) and not (strip.small or mapped)
    count = rng.integer(0, 9) * has_road
    starts_m = rng.uniform(0, length_m, count)
    tracks = boxes(
        starts_m, starts_m + rng.uniform(4, 14, count), 0, rng.choice((-1, 1), count) * radius_m
    )
    tracks[:, 1:3, 0] = (tracks[:, 1:3, 0] + rng.normal(0, 0.6 * radius_m, (count, 1))).clip(
        0, length_m
    )
    plan.cover(
        axis, tracks, Layer.VERGE, pavement.pavement_albedo(True, rng), rng.uniform(0.3, 1, count)
    )
    if has_road:
        _foregrounds(plan, strip, radius_m, rng.fork("foregrounds"))
        loop = np.concatenate([fence, fence[::-1] * (1, -1), fence[:1]])
        albedo = pavement.pavement_albedo(rng.happens(0.5), rng)
        plan.cover(axis, ribbon(loop, (-2.5, 2.5)), Layer.VERGE, albedo)


def _lay_paved(
    plan: Plan,
    runway: Runway,
    number: int,
    strips: tuple[Strip, ...],
    worn: bool,
    rng: RandomStream,
) -> Array:
    """Returns its albedo."""
    strip, others = runway.strip, strips[:number] + strips[number + 1 :]
    surface = pavement.sample_pavement(strip, rng.fork("surface")) if worn else pavement.PLAIN
    pavement.pave(plan, strip, number, surface, runway.blast_pads_m, others)
    _paint(plan, runway, number, strips[:number], surface.paint_opacity, rng.fork("paint"))
    if worn:
        if not strip.facts:
            pavement.add_turn_pads(plan, strip, surface, rng.fork("turn pads"))
        pavement.wear(plan, strip, surface, rng.fork("wear"))
        pavement.lay_rubber(plan, strip, surface, runway.aiming_m, rng.fork("rubber"))
    return surface.albedo


def _serve(
    plan: Plan,
    number: int,
    strips: tuple[Strip, ...],
    offset_m: float,
    runway_albedo: Array,
    ingredients: frozenset[str],
    rng: RandomStream,
) -> None:
    """Taxiways and terminals, from `offset_m` to the right of a runway outward."""
    strip, worn, parked = (
        strips[number],
        "pavement_wear" in ingredients,
        "empty_aprons" not in ingredients,
    )
    middle_m = strip.length_m * rng.between(0.25, 0.75)
    whole = rng.happens(0.75 if strip.width_m >= 40 else 0.35)
    if "taxiways" in ingredients:
        span_m = (0.0, strip.length_m) if whole else (middle_m - 110, middle_m + 110)
        fresh = pavement.pavement_albedo(rng.happens(0.55), rng)
        albedo = fresh if worn and rng.happens(0.6) else runway_albedo * rng.between(0.9, 1.4)
        offsets_m = [offset_m]
        if whole and strip.length_m > 2400 and rng.happens(0.55):
            offsets_m.append(offset_m * rng.one_of((-1, 1.5)))
        for across_m in offsets_m:
            add_taxiways(
                plan, strip, strips, across_m, span_m, albedo, "close_up" in ingredients, rng
            )
            plan.keep_clear(strip.axis.moved(span_m[0], across_m), span_m[1] - span_m[0], 45.0)
        offset_m = max(offsets_m, key=abs)
    if "terminals" in ingredients and (number == 0 or rng.happens(0.3)):
        add_terminal(plan, strip, strips, offset_m, middle_m, parked, rng.fork("terminal"))
        if whole and rng.happens(0.6):
            elsewhere_m = (middle_m + strip.length_m * 0.42) % (0.84 * strip.length_m)
            add_terminal(
                plan, strip, strips, offset_m, elsewhere_m, parked, rng.fork("cargo"), 0.45
            )


@contextmanager
def _as_surveyed(plan: Plan, strip: Strip) -> Iterator[None]:
    """Skews what is laid meanwhile, if the runway's surveyed corners are no rectangle."""
    patches_before, lamps_before = len(plan.patches), len(plan.lamps)
    yield
    if strip.skew_m is not None:
        for part in plan.patches[patches_before:]:
            part["corners_m"] = strip.as_surveyed(part["corners_m"])
        for part in plan.lamps[lamps_before:]:
            part["position_m"][:, :2] = strip.as_surveyed(part["position_m"][:, :2])


def build_airport(
    plan: Plan,
    layout: Layout,
    profile: Profile,
    settings: AirportSettings,
    ingredients: frozenset[str],
    rng: RandomStream,
) -> tuple[Runway, ...]:
    """All that no season changes. If the plan holds a map's taxiways, only runways are added."""
    strips, mapped = layout.strips, any(part["surface"].any() for part in plan.patches)
    standard = rng.setting(
        layout.standard
        if layout.standard and settings.standard == USUAL_STANDARDS
        else settings.standard
    )
    runways = tuple(
        equip(strip, settings, standard, profile, rng.fork("equipment", number))
        for number, strip in enumerate(strips)
    )
    for number, runway in enumerate(runways):
        strip, own, albedo = runway.strip, rng.fork("runway", number), pavement.PLAIN.albedo
        with _as_surveyed(plan, strip):
            if strip.surface == "paved":
                worn = "pavement_wear" in ingredients
                albedo = _lay_paved(plan, runway, number, strips, worn, own)
            for end, lights in enumerate(runway.lights):
                light_runway_end(plan, strips, number, end, lights)

        side = _free_side(strip, strips[:number] + strips[number + 1 :], own)
        offset_m = side * (45 + strip.width_m * own.between(1.3, 3.1))
        radius_m = abs(offset_m) * own.log_between(0.55, 1.1 if strip.facts else 2.8)
        radius_m = (
            strip.width_m / 2 + own.fork("margin").between(12, 60) if strip.small else radius_m
        )
        _grounds(plan, runway, radius_m, mapped, own.fork("grass"))
        if not (mapped or strip.small):
            _serve(plan, number, strips, offset_m, albedo, ingredients, own)
        elif not mapped and number == 0 and "terminals" in ingredients:
            add_clubhouse(
                plan, strip, strips, side, "empty_aprons" not in ingredients, own.fork("club")
            )
    return runways


def dress_for_season(
    plan: Plan,
    strips: tuple[Strip, ...],
    settings: AirportSettings,
    grass: Array,
    snow: bool,
    rng: RandomStream,
) -> None:
    """Colours the grass, lays the unpaved strips, and ploughs the others."""
    plan.patches.append(mown := join(plan.grass, PATCH))
    mown["albedo"] *= grass
    for number, strip in enumerate(strips):
        with _as_surveyed(plan, strip):
            if strip.surface != "paved":
                own = rng.fork("airport", "runway", number)
                usual = strip.length_m > 300 and own.fork("marked").happens(0.85)
                stated = strip.facts and strip.facts.markings
                said = own.fork("markers").setting(settings.markings, stated)
                marked = said != "none" if said else usual
                lay_unpaved(plan, strip, number, grass, snow, marked, own.fork("strip"))
            elif snow:
                others = strips[:number] + strips[number + 1 :]
                pavement.plough(plan, strip, others, rng.fork("airport", "runway", number, "snow"))


def _free_side(strip: Strip, others: tuple[Strip, ...], rng: RandomStream) -> int:
    """1 for the right and -1 for the left: the side away from the nearest other runway."""
    side = rng.sign()
    offsets_m = [strip.axis.to_local(o.axis.moved(o.length_m / 2)[:2])[1] for o in others]
    return (-1 if min(offsets_m, key=abs) > 0 else 1) if offsets_m else side
