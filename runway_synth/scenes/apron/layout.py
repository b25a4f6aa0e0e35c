"""Fills an apron with piers, rows of stands and aircraft."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.scenes.airport.parking import sample_livery, stand_aircraft
from runway_synth.scenes.apron import equipment, surface
from runway_synth.scenes.apron.buildings import sample_roof
from runway_synth.scenes.assets.aircraft import AIRCRAFT_TYPES, types_of
from runway_synth.scenes.assets.meshes import BLOCK, TANK
from runway_synth.scenes.plan import Apron, Axis, Plan

PIERS_FROM_M = 190  # Of an apron's depth.
LANE_M = 30  # Kept free between rows, and along the apron's open side.
BRIDGED_FROM_M = 24  # Of an aircraft's length.


def _turned(axis: Axis, angle_deg: float) -> Axis:
    return Axis.towards(axis.x_m, axis.y_m, axis.heading_deg + angle_deg)


@dataclass(frozen=True)
class Ramp:
    """One airport's fleet and habits, which all its aprons share."""

    plan: Plan
    kinds: dict[str, float]
    is_free: Callable[[Axis, float], bool]  # Whether a circle is clear of the runways.
    in_view: Callable[[Axis, float], bool]
    storage_share: float  # Of its aprons.
    rng: RandomStream

    def stand(self, place: Axis, name: str, rng: RandomStream) -> None:
        """Most aircraft belong to the airline that is at home here."""
        kind = AIRCRAFT_TYPES[name].kind
        painter = self.rng.fork("home livery") if rng.happens(0.6) else rng
        stand_aircraft(self.plan, place, name, sample_livery(kind, painter), typed=True)

    def _row(
        self,
        wall: Axis,
        length_m: float,
        side: float,
        room_m: float,
        gated: bool,
        rng: RandomStream,
    ) -> None:
        """Aircraft that face a line from one side of it, and reach at most `room_m` from it."""
        habits = self.rng.fork("habits")
        occupied, busy, roof = (
            habits.between(0.35, 0.9),
            habits.between(0.3, 1.3),
            sample_roof(habits),
        )
        roof = np.full(3, habits.between(0.5, 0.85)) if habits.happens(0.7) else roof
        gap_m, slant_deg = rng.between(7, 17) if gated else 4.0, rng.jitter(18) * rng.happens(0.3)
        surface.mark_service_road(self.plan, wall.moved(0, side * (4.5 if gated else -3)), length_m)
        along_m = 0.0
        while True:
            name = rng.one_of(types_of(rng.weighted(self.kinds)))
            own, stand = AIRCRAFT_TYPES[name], rng.fork(along_m)
            width_m = own.span_m * rng.between(1.06, 1.3) + 1
            nose = _turned(wall.moved(along_m + width_m / 2, side * gap_m), slant_deg - 90 * side)
            along_m, middle = along_m + width_m, nose.moved(-own.length_m / 2)
            if along_m > length_m:
                return
            if own.length_m + gap_m > room_m or not (
                self.is_free(middle, own.length_m) and self.in_view(middle, 80)
            ):
                continue
            surface.mark_stand(
                self.plan, nose, own.length_m, width_m, self.rng.fork("stands"), stand
            )
            if taken := stand.happens(occupied):
                self.stand(_turned(middle, stand.jitter(1.5)), name, stand)
            if gated and own.length_m > BRIDGED_FROM_M:
                door_m = np.array([-0.14 * own.length_m, -own.girth_m / 2 - 5 * (not taken)])
                equipment.add_bridge(self.plan, nose, door_m, gap_m, roof, stand)
            work = busy * (1 if gated else 0.3) * (1 if taken else 0.5)
            equipment.service(self.plan, nose, own.length_m, width_m, work, stand)

    def _pier(self, root: Axis, length_m: float, room_m: float, rng: RandomStream) -> None:
        width_m, height_m, roof = (
            rng.between(14, 38),
            rng.between(9, 17),
            sample_roof(self.rng.fork("piers")),
        )
        middle, tip = root.moved(length_m / 2), root.moved(length_m)
        if not (self.is_free(middle, length_m / 2) and self.is_free(tip, width_m)):
            return
        self.plan.stand(middle, BLOCK, (length_m, width_m, height_m), (0.5 * roof, roof), 0.8)
        if rng.happens(0.4):
            self.plan.stand(
                tip, TANK, (1.3 * width_m, 1.3 * width_m, height_m + 3), (0.5 * roof, roof)
            )
        for side in (-1, 1):
            wall = root.moved(8, side * width_m / 2)
            self._row(wall, length_m - 4, side, room_m - width_m / 2, True, rng.fork(side))

    def _store(self, apron: Apron, rng: RandomStream) -> None:
        """Aircraft out of service stand by type, packed tight, and often in desert dust."""
        (axis, length_m, depth_m, side), across_m = apron, 0.0
        if rng.happens(0.6):
            surface.add_dust(self.plan, apron, rng)
        while True:
            name = rng.one_of(types_of(rng.weighted(self.kinds)))
            own, nested = AIRCRAFT_TYPES[name], rng.happens(0.5)
            stagger_m, livery = 0.55 * own.length_m * nested, sample_livery(own.kind, rng)
            middle_m, turn_deg = across_m + 0.55 * own.length_m, 90 * rng.sign() + rng.jitter(4)
            across_m += own.length_m * rng.between(1.1, 2) + stagger_m
            if middle_m + stagger_m + 0.5 * own.length_m > depth_m:
                return
            pitch_m = own.span_m * rng.between(1.02, 1.25) * (0.6 if nested else 1)
            for number, along_m in enumerate(np.arange(own.span_m, length_m - own.span_m, pitch_m)):
                place = axis.moved(along_m, side * (middle_m + stagger_m * (number % 2)))
                if (
                    rng.happens(0.85)
                    and self.is_free(place, own.length_m)
                    and self.in_view(place, 80)
                ):
                    stand_aircraft(self.plan, _turned(place, turn_deg), name, livery, typed=True)

    def fill(self, apron: Apron, rng: RandomStream) -> None:
        axis, length_m, depth_m, side = apron
        surface.pave(self.plan, apron, rng.fork("paving"))
        if rng.draw_for("storage") < self.storage_share:
            return self._store(apron, rng.fork("storage"))
        longest_m = max(AIRCRAFT_TYPES[n].length_m for kind in self.kinds for n in types_of(kind))
        room_m = min(longest_m + 17, depth_m)
        if depth_m > PIERS_FROM_M and longest_m > BRIDGED_FROM_M and rng.happens(0.6):
            pitch_m = 2 * room_m + rng.between(45, 85)
            for number, along_m in enumerate(
                np.arange(pitch_m / 2, length_m - room_m, pitch_m).tolist()
            ):
                root = _turned(axis.moved(along_m, side * depth_m), -90 * side)
                surface.mark_lane(self.plan, root.moved(20, pitch_m / 2), depth_m - 20, rng)
                self._pier(root, depth_m - rng.between(LANE_M, 70), room_m + 19, rng.fork(number))
            return
        gated = depth_m > 130 and rng.happens(0.7)
        for number, back_m in enumerate(
            np.arange(depth_m, 0.6 * room_m, -room_m - LANE_M).tolist()
        ):
            wall = axis.moved(0, side * back_m)
            self._row(
                wall, length_m, -side, min(back_m, room_m), gated and not number, rng.fork(number)
            )
            if back_m > room_m + 10:
                surface.mark_lane(self.plan, wall.moved(0, -side * (room_m + 10)), length_m, rng)
