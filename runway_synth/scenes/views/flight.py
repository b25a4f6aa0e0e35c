"""The user's own flight: a log to replay, or a LARD scenario's poses."""

import math
import warnings
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.geo.airports.reading import airport_named, read_airports
from runway_synth.geo.flights.landings import Final, finals_in
from runway_synth.geo.flights.lard_scenario import is_scenario, read_scenario
from runway_synth.geo.flights.reading import read_track
from runway_synth.geo.flights.track import Track
from runway_synth.geometry.camera import attitude_of, rotation_of
from runway_synth.recipe.conditions import OF_TIME, ConditionSettings
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Section
from runway_synth.scenes.land.grids import HEIGHT, value_in
from runway_synth.scenes.land.terrain import curvature_drop
from runway_synth.scenes.plan import Axis
from runway_synth.scenes.real.airport import real_airport
from runway_synth.scenes.real.dealing import end_named
from runway_synth.scenes.real.land import measured_land
from runway_synth.scenes.real.replay import Options, Replay
from runway_synth.scenes.views.landing import LOWEST_RATE_HZ, SequenceSettings
from runway_synth.scenes.views.poses import Placement, Pose
from runway_synth.scenes.views.view import MOVING_RANGE_M, Cue, Inputs, View

USUAL_START_M, USUAL_RATE_HZ, USUAL_FOV_DEG = 4000, 5.0, 70.0


class FlightSettings(Section):
    paths = ("log",)
    log: str
    landing: int | None = Field(default=None, ge=1)
    altitude_unit: Literal["m", "ft"] | None = None
    # YAML reads the word true as a flag.
    north: Annotated[
        Literal["true", "magnetic"] | None, BeforeValidator(lambda v: "true" if v is True else v)
    ] = None
    day_first: bool | None = None
    align: bool = False
    times: bool = True


class Film(NamedTuple):
    replay: Replay
    final: Final
    first_s: float
    rate_hz: float
    frames: int


def _finals(recipe: Recipe, track: Track) -> list[Final]:
    settings, file = recipe.airport, str(recipe.airport.file)
    named = [airport_named(file, ident) for ident in settings.idents]
    finals = finals_in(track, named or read_airports(file).values())
    wanted = [final for final in finals if settings.runway in (None, final.designator)]
    if not wanted:
        found = ", ".join(f"{final.airport} {final.designator}" for final in finals)
        latitude_deg, longitude_deg = track.places_deg[-1]
        raise RunwaySynthError(
            f"flight.log lands on {found}, and not on runway {settings.runway}"
            if found
            else "flight.log has no final approach to a runway of "
            f"{', '.join(settings.idents) or file}; it ends at latitude {latitude_deg:.4f}, "
            f"longitude {longitude_deg:.4f}"
        )
    return wanted


def _film(recipe: Recipe) -> tuple[Film, list[Final]]:
    settings, sequence = recipe.view.settings, recipe.settings_of("sequence") or SequenceSettings()
    track = read_track(Path(settings.log), settings.day_first)
    finals = _finals(recipe, track)
    if (settings.landing or 0) > len(finals):
        raise RunwaySynthError(
            f"flight.landing is {settings.landing}, but the log has {len(finals)}"
        )
    final, mount = finals[(settings.landing or 0) - 1], recipe.camera and recipe.camera.mount
    options = Options(
        settings.altitude_unit,
        settings.north,
        settings.align,
        mount.lowest_origin_m if mount else 0.0,
    )
    replay = Replay(
        track, final, real_airport(recipe.airport, final.airport), options, settings.log
    )
    if isinstance(sequence.start_m, tuple | dict):
        raise RunwaySynthError("with flight.log, sequence.start_m is one number")
    length_s, first_s = (
        sequence.length_s,
        replay.time_at(USUAL_START_M if sequence.start_m is None else sequence.start_m),
    )
    if sequence.start_m is None:
        first_s = replay.end_s - length_s if length_s else max(first_s, replay.turned_in_s)
    length_s = length_s or replay.end_s - first_s
    if first_s < replay.time_s[0] - 1e-6 or first_s + length_s > replay.time_s[-1] + 1e-6:
        held_s = replay.end_s - max(first_s, replay.time_s[0])
        raise RunwaySynthError(
            f"the sequence lasts {length_s:.0f} s, but flight.log holds only {held_s:.0f} s of it"
        )
    rate_hz = sequence.frame_rate_hz or (
        sequence.frames / length_s if sequence.frames else USUAL_RATE_HZ
    )
    if rate_hz < LOWEST_RATE_HZ:
        raise RunwaySynthError(
            f"sequence.frames: {length_s:.0f} s of flight.log need at least "
            f"{math.ceil(length_s * LOWEST_RATE_HZ)} frames; or shorten sequence.duration_s"
        )
    return Film(
        replay, final, first_s, rate_hz, sequence.frames or math.floor(length_s * rate_hz + 1e-6)
    ), finals


def _refuse_underground(film: Film) -> None:
    replay = film.replay
    land, base_m = measured_land(replay.airport), replay.airport.profile.height_m(replay.axis)
    for time_s in (
        film.first_s + np.arange(0, film.frames / film.rate_hz, 0.5) if land.cells_per_m else ()
    ):
        pose = replay.at(time_s, 0)
        x_m, y_m, *_ = replay.axis.moved(-pose.distance_m, pose.offset_m)
        below_m = (
            value_in(land, HEIGHT, x_m, y_m) - curvature_drop(x_m, y_m) - base_m - pose.height_m
        )
        if below_m > 0 and math.hypot(max(pose.distance_m, 0), pose.offset_m) > 600:
            raise RunwaySynthError(
                f"flight.log is {below_m:.0f} m inside the terrain {pose.distance_m:.0f} m "
                "before the threshold; check its altitudes, or start nearer with sequence.start_m"
            )


def _implied_by_scenario(recipe: Recipe, path: Path) -> Row:
    scenario, implied = read_scenario(path), dict[str, Any]()
    if not recipe.airport.file:
        name = Path(str(scenario.database)).name
        places = (
            folder / tail
            for folder in path.resolve().parents[:3]
            for tail in (name, f"data/{name}")
        )
        if not (found := next((place for place in places if place.is_file()), None)):
            raise RunwaySynthError(
                f"{path} needs its runways; set airport.file to LARD's runways_database.json"
            )
        implied["airport.file"] = str(found)
    if not (recipe.camera and recipe.camera.calibration) and not recipe.pose.fov_deg:
        implied |= {"camera.calibration": scenario.calibration} | (
            {"size": recipe.size} if recipe.chosen_size else {}
        )
    idents = sorted({shot.airport for shot in scenario.shots})
    return implied | {
        "airport.idents": idents,
        "splits": {"train": len(scenario.shots) * recipe.cameras},
    }


class LoggedFlight(View):
    Settings = FlightSettings
    uses = (
        "pose.fov_deg",
        *(f"sequence.{name}" for name in ("frames", "duration_s", "frame_rate_hz", "start_m")),
    )
    ignores = ("world.aircraft_on_runway",)
    left_out = frozenset({"aircraft_on_runway"})
    takes_fisheye, lowest_m, bearing_deg = False, 0.25, 0.0

    @classmethod
    def rows_per_scene(cls, recipe: Recipe) -> int:
        single = is_scenario(Path(recipe.view.settings.log))
        return 1 if single else int((recipe.settings_of("sequence") or SequenceSettings()).count)

    @classmethod
    def implied(cls, recipe: Recipe) -> Row:
        path, usual = Path(recipe.view.settings.log), ConditionSettings()
        if not path.is_file():
            raise RunwaySynthError(f"flight.log: {path} is not a file; point it at your copy")
        said = [
            n
            for n in (*OF_TIME, "time")
            if getattr(recipe.conditions, n) != getattr(usual, n)
            or n in (*recipe.varied, *recipe.quotas)
        ]
        implied = {"flight.times": False} if said else {}
        if is_scenario(path):
            return implied | _implied_by_scenario(recipe, path)
        if not recipe.airport.file:
            raise RunwaySynthError("flight.log needs airport.file, to find the runway in")
        film, finals = _film(recipe)
        _refuse_underground(film)
        final, start = film.final, film.replay.start
        same = [other for other in finals if other[:3] == final[:3]]
        others = f" (it has {len(finals)} landings; flight.landing picks one)" * (len(finals) > 1)
        when = (
            f" at {start + timedelta(seconds=film.replay.end_s):%Y-%m-%d %H:%M} UTC"
            if start
            else ""
        )
        heading = f"{path.name} lands at {final.airport} on runway {final.designator}{when}{others}"
        warnings.warn("; ".join([heading, *film.replay.notes]), stacklevel=2)
        return implied | {
            "airport.idents": [final.airport],
            "airport.runway": final.designator,
            "flight.landing": 1 + [other.fixes[0] for other in same].index(final.fixes[0]),
            "sequence.frames": film.frames,
            "sequence.frame_rate_hz": film.rate_hz,
            "sequence.duration_s": None,
            "splits": {"train": film.frames * recipe.cameras * (len(recipe.sweep) or 1)},
        }

    @classmethod
    def read(cls, recipe: Recipe) -> Inputs:
        settings = recipe.view.settings
        if is_scenario(path := Path(settings.log)):
            shots = read_scenario(path).shots
            for ident, runway in {(shot.airport, shot.runway) for shot in shots}:
                end_named(airport_named(str(recipe.airport.file), ident), runway)
            for shot in shots:
                shot.check_near(airport_named(str(recipe.airport.file), shot.airport), path)
            cues = [Cue(s.airport, s.runway, s.time if settings.times else None, s) for s in shots]
            return Inputs(cues=cues, credits=("Poses: a scenario in LARD's format",))
        film = _film(recipe)[0]
        start = film.replay.start if settings.times else None
        time = start and start + timedelta(seconds=film.replay.end_s)
        return Inputs(cues=[Cue(film.final.airport, film.final.designator, time, film)])

    @cached_property
    def _fov_deg(self) -> float:
        return float(self.rng.fork("pose").setting(self.recipe.pose.fov_deg, USUAL_FOV_DEG))

    @cached_property
    def _still(self) -> Pose:
        shot, airport, threshold = self.site.assets, self.site.real, self.site.threshold
        assert airport
        x_m, y_m, z_m = airport.frame.to_local(shot.place_deg, shot.altitude_m).tolist()
        heading_deg, pitch_deg, roll_deg = attitude_of(
            rotation_of(*shot.attitude_deg) @ airport.frame.axes_at(shot.place_deg)
        )
        place, height_m = (
            Axis.towards(x_m, y_m, heading_deg),
            z_m - airport.profile.height_m(threshold),
        )
        return Placement(place, height_m, pitch_deg, roll_deg, self._fov_deg).pose(threshold)

    @property
    def _moving(self) -> Film | None:
        return self.site.assets if isinstance(self.site.assets, Film) else None

    def time_s(self, frame: int) -> float | None:
        return frame / self._moving.rate_hz if self._moving else None

    def pose(self, frame: int) -> Pose:
        return self.pose_after(frame, 0) if self._moving else self._still

    def pose_after(self, frame: int, time_s: float) -> Pose:
        if not (film := self._moving):
            return super().pose_after(frame, time_s)
        return film.replay.at(film.first_s + frame / film.rate_hz + time_s, self._fov_deg)

    def datum_share(self, pose: Pose) -> float:
        return 0.0

    @property
    def range_m(self) -> float:
        return MOVING_RANGE_M if self._moving else self._still.distance_m

    @property
    def aim(self) -> Axis:
        """Straight ahead at the start, when the runway may be off to one side."""
        first = self.pose(0)
        x_m, y_m, *_ = self.site.threshold.moved(-first.distance_m, first.offset_m)
        return Axis.towards(x_m, y_m, self.site.threshold.heading_deg + first.yaw_deg).moved(
            12 * first.height_m
        )

    def track_m(self, threshold_z: float) -> Array | None:
        return self.way_m(self._moving.frames, threshold_z) if self._moving else None

    def columns(self, pose: Pose, frame: int) -> Row:
        film = self._moving
        own = {"frame_index": frame, "time_s": self.time_s(frame)} if film else {}
        source = "inferred" if film and film.replay.inferred else "logged"
        return super().columns(pose, frame) | own | {"attitude_source": source}
