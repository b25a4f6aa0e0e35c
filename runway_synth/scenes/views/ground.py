"""The view from an aircraft on the ground: taxiing, holding, lining up or rolling."""

from typing import Annotated

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Row
from runway_synth.geometry.camera import Camera
from runway_synth.recipe.values import Choice, Section, among
from runway_synth.scenes.airport.parking import sample_livery
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.airport.signs import add_fittings, add_signs
from runway_synth.scenes.assets.meshes import aircraft_mesh
from runway_synth.scenes.plan import Axis, Plan, along_route
from runway_synth.scenes.sky import Sky
from runway_synth.scenes.views.debris import OverPavement
from runway_synth.scenes.views.poses import Placement, Pose

# From a cockpit: how far ahead the pavement is dressed, and how far around that place.
AHEAD_M, REACH_M = 18.0, 22.0
PHASES = ("taxiing", "holding", "lining_up", "rolling")


class GroundSettings(Section):
    phase: Annotated[Choice, among(PHASES)] = {
        "holding": 0.12, "lining_up": 0.12, "rolling": 0.33, "taxiing": 0.43,
    }  # fmt: skip
    camera: Annotated[Choice, among(("cockpit", "tail"))] = {"cockpit": 0.85, "tail": 0.15}


def _place(phase: str, plan: Plan, strip: Strip, end: int, rng: RandomStream) -> Axis:
    routes = [route for route in plan.routes if route.strip is strip]
    holds = [hold for hold in plan.holds if hold.strip is strip]
    if phase == "holding" and holds:
        return rng.one_of(holds).axis.moved(-rng.between(6, 25))
    for _ in range(40 if routes and phase != "rolling" else 0):
        route = routes[0] if rng.happens(0.4) else rng.one_of(routes)
        # Routes begin on the runway.
        place = along_route(route, rng.between(0, 1) ** (1 if phase == "taxiing" else 4))
        if phase == "lining_up" and strip.holds(np.array(place[:2]), -3):
            # Turning from the way in to the way along.
            inward = place.reversed().heading_deg
            along = strip.threshold(
                int(strip.axis.to_local(place[:2])[0] > strip.length_m / 2)
            ).heading_deg
            turn_deg = (along - inward + 180) % 360 - 180
            return Axis.towards(
                place.x_m,
                place.y_m,
                inward + turn_deg * rng.between(0.4, 1) * (abs(turn_deg) < 120),
            )
        if phase == "taxiing" and not strip.holds(np.array(place[:2]), 12):
            return place if rng.happens(0.5) else place.reversed()
    return strip.threshold(end).moved(rng.between(0, 0.85) ** 2 * strip.landing_m)


def taxi(
    settings: GroundSettings, plan: Plan, strip: Strip, end: int, airliner: bool, rng: RandomStream
) -> tuple[Placement, bool]:
    """The camera's placement, and whether it is in the cockpit.

    A tail camera's aircraft is added.
    """
    place = _place(rng.setting(settings.phase), plan, strip, end, rng.fork("place")).moved(
        0, rng.jitter(0.7)
    )
    place = Axis.towards(place.x_m, place.y_m, place.heading_deg + rng.jitter(2.5))
    if rng.setting(settings.camera) == "cockpit":
        height_m = rng.between(3.2, 5.5) if airliner else rng.between(1.6, 2.4)
        return Placement(
            place, height_m, rng.between(-9, 5), rng.jitter(1.2), rng.between(65, 100)
        ), True
    large = strip.width_m >= 30
    length_m = rng.between(32, 45) if large else rng.between(14, 22)
    livery = sample_livery("narrow_body", rng)
    plan.stand(
        place.moved(-0.2 * length_m),
        aircraft_mesh("A320" if large else "AT72"),
        (length_m,) * 3,
        livery[:2],
    )["wing_albedo"] = livery.wings
    height_m = 0.3 * length_m
    return Placement(
        place.moved(-0.6 * length_m),
        height_m,
        rng.between(-16, -8),
        rng.jitter(0.5),
        rng.between(70, 100),
    ), False


class Taxiing(OverPavement):
    Settings = GroundSettings
    uses = ("debris",)
    ignores = (*OverPavement.ignores, "debris.viewpoint")
    traces_lines = idling = True
    lowest_m, speed_m_s = 0.5, 8.0

    def place(self, plan: Plan) -> Placement:
        site, rng = self.site, self.rng.fork("stance")
        placement, in_cockpit = taxi(self.settings, plan, site.strip, site.end, self.airliner, rng)
        self.left_out |= set() if in_cockpit else {"cockpit"}
        return placement

    @property
    def aim(self) -> Axis:
        return self.placement.place.moved(11 * self.placement.height_m)

    def dress(self, plan: Plan, camera: Camera, sky: Sky, worn: bool, wet: bool) -> Sky:
        place = self.placement.place
        self.dress_pavement(plan, camera, place.moved(AHEAD_M), REACH_M, worn, wet)
        add_signs(plan, self.site.strips, place, sky.dark, self.rng.fork("signs"))
        add_fittings(plan, place)
        return sky

    def columns(self, pose: Pose, frame: int) -> Row:
        return {"view": self.pavement_at(self.placement.place)}
