"""A logged landing as a smooth path in an airport's frame, resting on its runway."""

import math
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.geo.flights.landings import Final
from runway_synth.geo.flights.track import Track
from runway_synth.geometry.camera import attitude_of, rotation_of
from runway_synth.geometry.geodesy import FOOT_M
from runway_synth.geometry.polygons import run_along
from runway_synth.scenes.real.airport import RealAirport
from runway_synth.scenes.views.poses import Pose, eased

BEFORE_S, AFTER_S, ROLLOUT_S = 600, 90, 12
LONGEST_GAP_S, MOST_CORRECTION_M, FASTEST_HZ = 20, 120, 20
FASTEST_M_S = 300
UNITS_M = {"m": 1.0, "ft": FOOT_M}
KNOWN_DECLINATIONS = (2010, 2029.9)


class Options(NamedTuple):
    altitude_unit: str | None
    north: str | None
    align: bool
    lowest_eye_m: float


def _smoothed(time_s: Array, values: Array, cutoff_rad_s: float, outlier: float = math.inf) -> Any:
    """A cubic spline that passes slower changes, and leaves out values that stray by `outlier`."""
    from scipy.interpolate import make_smoothing_spline  # Slow to import.

    weights, spline = np.gradient(time_s).clip(max=2), None
    kept = np.ones(len(values), bool)
    for _ in range(12):
        spline = make_smoothing_spline(time_s[kept], values[kept], weights[kept], cutoff_rad_s**-4)
        misses = np.abs(spline(time_s) - values) * kept
        # The worst go first, since they drag the spline away from their good neighbours.
        worst = misses > max(outlier, 0.6 * misses.max())
        if not worst.any() or np.count_nonzero(kept & ~worst) < 6:
            break
        kept &= ~worst
    return spline


class Replay:
    """`notes` say what was found, and what was changed."""

    def __init__(
        self, track: Track, final: Final, airport: RealAirport, options: Options, name: str
    ) -> None:
        self.airport, self.options, self.name, self.notes = (
            airport,
            options,
            name,
            list(track.notes),
        )
        self.strip = airport.layout.strips[final.runway]
        self.axis, self.start = self.strip.threshold(final.end), track.start
        self.aim_m, self.path_deg = self.strip.glide(final.end)
        self.touchdown_s: float | None = None
        fixes = self._window(track, final)
        self.time_s, self.on_final = track.time_s[fixes], np.isin(fixes, final.fixes)
        self.cutoff = 0.25 if track.coarse else min(1.2 / np.median(np.diff(self.time_s)), 5)
        local_m = self.axis.to_local(airport.frame.to_map(track.places_deg[fixes]))
        altitude_m = track.altitude[fixes] * self._unit_m(
            track, track.altitude[fixes], local_m[:, 0]
        )
        altitude_m += airport.frame.elevation_m * (track.datum == "ground")
        world_m = airport.frame.to_local(track.places_deg[fixes], altitude_m)
        stray_m = 120 if track.coarse else 30
        self._along, self._across = (
            _smoothed(self.time_s, m, self.cutoff, stray_m)
            for m in self.axis.to_local(world_m[:, :2]).T
        )
        self._turn_deg = 0.0
        self._check_final()
        if options.align:
            self._align()
        above_m = world_m[:, 2] - [self._ground_m(t) for t in self.time_s]
        above_m = track.altitude[fixes] * self._metres if track.datum == "ground" else above_m
        self._above = _smoothed(self.time_s, above_m, self.cutoff, 25)
        self._rest(track.datum == "loose" or not airport.knows_elevation)
        self._attitude, self.inferred = self._attitudes(track, fixes)

    def _window(self, track: Track, final: Final) -> Array:
        """The fixes around the final approach, back to any gap that is too long to bridge."""
        first_s, last_s = track.time_s[final.fixes[[0, -1]]]
        fixes = np.flatnonzero(
            (track.time_s > first_s - BEFORE_S) & (track.time_s < last_s + AFTER_S)
        )
        fixes = fixes[
            np.unique((track.time_s[fixes] * FASTEST_HZ + 1e-3) // 1, return_index=True)[1]
        ]
        runs = np.split(fixes, np.flatnonzero(np.diff(track.time_s[fixes]) > LONGEST_GAP_S) + 1)
        if not (holding := [run for run in runs if np.isin(run, final.fixes).sum() > 5]):
            raise RunwaySynthError(
                f"{self.name} has too few fixes on its final approach; gaps may be "
                f"{LONGEST_GAP_S} s at most"
            )
        fixes = holding[-1]
        gaps_s = np.diff(track.time_s[fixes])
        if (longest_s := gaps_s.max()) > max(3, 3 * np.median(gaps_s)):
            self.notes.append(f"gaps of up to {longest_s:.0f} s were bridged")
        if len(runs) > 1 and fixes[0] != runs[0][0]:
            self.notes.append(f"what comes before a gap of over {LONGEST_GAP_S} s is left out")
        return fixes

    def _check_final(self) -> None:
        """Times in another unit than was thought, or a gap at the threshold, leave no approach."""
        final_s = self.time_s[self.on_final]
        along_m = self._along(final_s)
        speed_m_s = float(np.ptp(along_m) / np.ptp(final_s))
        if not speed_m_s < FASTEST_M_S:
            raise RunwaySynthError(
                f"{self.name} flies its final approach at {speed_m_s:,.0f} m/s; name the unit of "
                "its times in the header, as in time_s or time_ms"
            )
        if not along_m.min() < 0:
            raise RunwaySynthError(
                f"{self.name} has too few fixes before the threshold; gaps may be "
                f"{LONGEST_GAP_S} s at most"
            )

    def _unit_m(self, track: Track, altitude: Array, along_m: Array) -> float:
        """If nothing names it, the one unit in which the descent is an approach to this runway."""
        self._metres = UNITS_M.get(self.options.altitude_unit or "") or track.altitude_m or 0.0
        if self._metres:
            return self._metres
        inbound = self.on_final & (along_m < 0)
        slope = -np.polyfit(along_m[inbound], altitude[inbound], 1)[0] if inbound.sum() > 1 else 0
        last = np.flatnonzero(self.on_final)[-1]
        expected_m = max(self.aim_m - along_m[last], 0) * 0.052
        expected_m += self.airport.frame.elevation_m * (track.datum != "ground")
        level = [
            u
            for u, m in UNITS_M.items()
            if abs(altitude[last] * m - expected_m) < MOST_CORRECTION_M
            or not self.airport.knows_elevation
        ]
        steep = [u for u in level if 2 < math.degrees(math.atan(slope * UNITS_M[u])) < 6.5]
        if len(fitting := level if len(level) == 1 else steep) != 1:
            raise RunwaySynthError(
                f"{self.name} doesn't say whether its altitudes are feet or metres; set "
                "flight.altitude_unit to ft or m"
            )
        self.notes.append(f"its altitudes name no unit, and fit the runway only in {fitting[0]}")
        self._metres = UNITS_M[fitting[0]]
        return self._metres

    def _align(self) -> None:
        """Shift and turn the track so that the end of its final lies along the centreline."""
        along_m, across_m = self._along(self.time_s), self._across(self.time_s)
        fast = self.on_final & (
            self._along(self.time_s, 1) > 0.4 * self._along(self.time_s, 1)[self.on_final].max()
        )
        last = fast & (along_m > along_m[fast].max() - 800)
        slope, offset_m = np.polyfit(along_m[last], across_m[last], 1)
        turn = math.atan(slope)
        across_m = across_m - offset_m
        turned = (
            along_m * math.cos(turn) + across_m * math.sin(turn),
            across_m * math.cos(turn) - along_m * math.sin(turn),
        )
        self._along, self._across = (_smoothed(self.time_s, m, 10 * self.cutoff) for m in turned)
        self._turn_deg = -math.degrees(turn)
        self.notes.append(
            f"the track was moved {abs(offset_m):.0f} m sideways and turned "
            f"{abs(self._turn_deg):.1f} degrees on to the centreline"
        )

    def _ground_m(self, time_s: float) -> float:
        return self.airport.profile.height_m(
            self.axis.moved(float(self._along(time_s)), float(self._across(time_s)))
        )

    def _rolling(self, above_m: Array, along_m: Array) -> Array:
        """The fixes that are on the ground: lowest, and either slow or level for some seconds."""
        over = self.on_final & (along_m > -self.strip.length_m + self.strip.landing_m)
        if not over.any():
            return over
        speeds = self._along(self.time_s, 1)
        low = over & (above_m < above_m[over].min() + 8)
        slow = low & (speeds < 0.75 * speeds[over][0])
        level = over & (above_m < above_m[over].min() + 0.8)
        return np.asarray(slow if slow.any() else level & (np.ptp(self.time_s[level]) >= 4))

    def _rest(self, loose: bool) -> None:
        """Find the height correction, and the moment of touchdown."""
        along_m, above_m = self._along(self.time_s), self._above(self.time_s)
        speed_m_s = float(np.median(self._along(self.time_s[self.on_final][:10], 1)))
        self.eye_m = max(
            4.5 if speed_m_s > 58 else 2.0 if speed_m_s > 22 else 0.6, self.options.lowest_eye_m
        )
        self.correction_m, rolling = 0.0, self._rolling(above_m, along_m)
        if rolling.any():
            first_s = self.time_s[rolling][0]
            self.correction_m = self.eye_m - float(
                np.median(above_m[rolling & (self.time_s < first_s + 5)])
            )
            ticks_s = np.arange(self.time_s[self.on_final][0], first_s, 0.05)
            flying = np.flatnonzero(self._above(ticks_s) + self.correction_m > self.eye_m + 1.5)
            ticks_s = ticks_s[flying[-1] :] if len(flying) else ticks_s
            down = self._above(ticks_s) + self.correction_m < self.eye_m + 0.4
            self.touchdown_s = float(ticks_s[down][0] if down.any() else first_s)
            why = "to rest it on the runway"
        elif loose:
            inbound = self.on_final & (along_m < self.aim_m)
            nominal_m = (self.aim_m - along_m[inbound]) * math.tan(math.radians(self.path_deg))
            self.correction_m = float(np.median(nominal_m - above_m[inbound]))
            why = "to meet the glide path, since they aren't above the sea and it ends in the air"
        else:
            self.notes.append("it ends in the air, so its heights are as logged")
            if (lowest_m := float(above_m[self.on_final].min())) < -3:
                raise RunwaySynthError(
                    f"{self.name} goes {-lowest_m:.0f} m below the runway; are its altitudes "
                    "above the sea?"
                )
            return
        if (
            abs(self.correction_m) > (3 if loose else 1) * MOST_CORRECTION_M
            and self.airport.knows_elevation
        ):
            raise RunwaySynthError(
                f"{self.name} is {abs(self.correction_m):.0f} m off the height of the runway; "
                "check flight.altitude_unit"
            )
        self.notes.append(f"its heights were corrected by {self.correction_m:+.1f} m {why}")
        if self.touchdown_s is not None:
            self._check_touchdown(self.touchdown_s)

    def _check_touchdown(self, time_s: float) -> None:
        along_m, across_m = float(self._along(time_s)), float(self._across(time_s))
        if self.options.align and not 0 < along_m < self.strip.landing_m / 2:
            self._along.c += (shift_m := self.aim_m - along_m)
            self.notes.append(f"it was also moved {shift_m:+.0f} m along the runway")
            along_m = self.aim_m
        lengthwise = f"{abs(along_m):.0f} m {'short of' if along_m < 0 else 'past'} the threshold"
        place = f"{lengthwise}, {abs(across_m):.1f} m {'left' if across_m < 0 else 'right'}"
        if not self.strip.holds(np.array(self.axis.moved(along_m, across_m)[:2]), 0, 30):
            raise RunwaySynthError(
                f"{self.name} touches down {place} of the centreline, which is off the runway. "
                "The airport file may be out of date; use another, or set flight.align to move "
                "the track on to it"
            )
        self.notes.append(f"it touches down {place} of the centreline")

    def _declination_deg(self, track: Track) -> float:
        if track.variation_deg is not None:
            return track.variation_deg
        import pygeomag

        moment = track.start and track.start + timedelta(seconds=float(self.time_s[-1]))
        year = float(
            np.clip(
                pygeomag.decimal_year_from_date(moment.date()) if moment else 2025,
                *KNOWN_DECLINATIONS,
            )
        )
        frame = self.airport.frame
        return float(
            pygeomag.GeoMag(base_year=year)
            .calculate(frame.latitude_deg, frame.longitude_deg, 0, year)
            .d
        )

    def _true_north(self, track: Track, heading_deg: Array, course_deg: Array) -> Array:
        """On the ground an aircraft points the way that it goes, which tells the north meant."""
        north, declination_deg = self.options.north or track.north, self._declination_deg(track)
        if not north:
            rolling = (
                self.on_final
                & (self.time_s > (self.touchdown_s or math.inf))
                & (self._along(self.time_s, 1) > 8)
            )
            off_deg = (course_deg - self._turn_deg - heading_deg + 180) % 360 - 180
            if not np.isfinite(off_deg[rolling]).any():
                self.notes.append(
                    "its headings were taken for true; if they are magnetic, set flight.north"
                )
            else:
                bias_deg = float(np.nanmedian(off_deg[rolling]))
                north = "magnetic" if abs(bias_deg - declination_deg) < abs(bias_deg) else "true"
                self.notes.append(f"on the runway, its headings fit {north} north")
        if north != "magnetic":
            return heading_deg
        self.notes.append(f"its magnetic headings were turned by {declination_deg:+.1f} degrees")
        return heading_deg + declination_deg

    def _attitudes(self, track: Track, fixes: Array) -> tuple[list[Any], bool]:
        """What the log lacks is that of a coordinated turn in still air."""
        time_s, frame = self.time_s, self.airport.frame
        ahead, aside = self._along(time_s, 1), self._across(time_s, 1)
        speed = np.maximum(np.hypot(ahead, aside), 1)
        sideways = (ahead * self._across(time_s, 2) - aside * self._along(time_s, 2)) / speed
        airborne = np.array([self._airborne(t) for t in time_s])
        climb_deg = np.degrees(np.arctan2(self._above(time_s, 1), speed))
        course_deg = self.axis.heading_deg + np.degrees(np.arctan2(aside, ahead))
        angles = np.c_[
            course_deg,
            (climb_deg + (5.5 if self.eye_m > 4 else 3)) * airborne,
            np.degrees(np.arctan(sideways / 9.81)) * airborne,
        ]
        logged = (
            np.full_like(angles, np.nan)
            if track.attitude_deg is None
            else track.attitude_deg[fixes].copy()
        )
        known = np.isfinite(logged).sum(0) > 5
        if known[0]:
            logged[:, 0] = self._true_north(track, logged[:, 0], course_deg) + self._turn_deg
        for column in np.flatnonzero(known):
            good = np.isfinite(logged[:, column])
            angles[:, column] = np.interp(
                time_s, time_s[good], np.unwrap(logged[good, column], period=360)
            )
        if known.all():  # Each is from the level of its own place.
            angles = np.array(
                [
                    attitude_of(rotation_of(*a) @ frame.axes_at(p))
                    for a, p in zip(angles, track.places_deg[fixes], strict=True)
                ]
            )
        else:
            lacking = ", ".join(np.array(["heading", "pitch", "roll"])[~known])
            self.notes.append(f"it has no {lacking}, so that is inferred from the track")
        cutoff = 2 * self.cutoff
        return [
            _smoothed(time_s, np.unwrap(a, period=360), cutoff) for a in angles.T
        ], not known.all()

    def _airborne(self, time_s: float) -> float:
        return 1.0 if self.touchdown_s is None else eased((self.touchdown_s + 1 - time_s) / 3)

    @property
    def end_s(self) -> float:
        last_s = self.time_s[-1] if self.touchdown_s else self.time_s[self.on_final][-1]
        return float(min(last_s, (self.touchdown_s or math.inf) + ROLLOUT_S))

    def time_at(self, to_go_m: float) -> float:
        """When it had this far still to fly to the threshold, or the start of the log."""
        time_s = np.arange(self.time_s[0], self.end_s, 0.1)
        flown_m = run_along(np.c_[self._along(time_s), self._across(time_s)])
        last = np.flatnonzero(self._along(time_s) < 0).max(initial=0)
        return float(
            np.interp(flown_m[last] - self._along(time_s[last]) - to_go_m, flown_m, time_s)
        )

    @property
    def turned_in_s(self) -> float:
        """When it last came round to face the runway."""
        time_s = self.time_s[self.time_s < self.time_at(300)]
        away = self._along(time_s, 1) < np.abs(self._across(time_s, 1))
        return float(time_s[away].max(initial=self.time_s[0]))

    def at(self, time_s: float, fov_deg: float) -> Pose:
        floor_m = self.eye_m if self.touchdown_s else 0.3
        above_m = float(self._above(time_s)) + self.correction_m - floor_m
        above_m = (above_m + math.hypot(above_m, 0.2)) / 2 * self._airborne(time_s)
        height_m = (
            self._ground_m(time_s) + floor_m + above_m - self.airport.profile.height_m(self.axis)
        )
        heading_deg, pitch_deg, roll_deg = (float(angle(time_s)) for angle in self._attitude)
        yaw_deg = math.remainder(heading_deg - self.axis.heading_deg, 360)
        place_m = -float(self._along(time_s)), float(self._across(time_s))
        return Pose(*place_m, height_m, yaw_deg, pitch_deg, math.remainder(roll_deg, 360), fov_deg)
