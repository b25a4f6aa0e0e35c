"""A surveyed airport in its own level frame, with its runways at their heights."""

import math
import multiprocessing
import re
import warnings
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.geo import elevation
from runway_synth.geo.airports.reading import airport_named, read_airports
from runway_synth.geo.airports.survey import (
    LEAST_LANDING_M,
    MapFeature,
    SurveyedAirport,
    SurveyedRunway,
)
from runway_synth.geometry.geodesy import LocalFrame
from runway_synth.recipe.airport import AirportSettings
from runway_synth.scenes.airport.lights import PAPI_HEIGHT_M
from runway_synth.scenes.airport.profile import Profile, sample_profile
from runway_synth.scenes.airport.runways import GLIDE_PATH_DEG, Layout, Papi, Strip
from runway_synth.scenes.land.grids import Grid, value_in
from runway_synth.scenes.plan import Axis, boxes, grid

AIRFIELD_CELLS = 97
STEEPEST = 0.2  # Mountain strips come near this. Anything steeper is an error in a file.
# A longer side comes of a mistyped point, and would take minutes to draw. Nature may have any size.
LONGEST_SIDE_M, _BOUNDLESS = 30_000, ("coast", "water", "river", "wood")


class RealAirport:
    def __init__(self, survey: SurveyedAirport, settings: AirportSettings) -> None:
        self.survey, self._settings = survey, settings
        self.rng = RandomStream("airport", survey.ident)
        places_deg = survey.runways[0].places_deg
        self.located = places_deg is not None
        start_deg = np.zeros(2) if places_deg is None else places_deg[0]
        run_deg = 0 if places_deg is None else (places_deg[1] - start_deg + 180) % 360 - 180
        latitude_deg, longitude_deg = (start_deg + run_deg / 2).tolist()
        self._level = LocalFrame(latitude_deg, longitude_deg, survey.elevation_m or 0.0)
        self._flat_strips = tuple(map(self._strip, survey.runways))

    def __reduce__(self) -> Any:
        """A worker opens it from its files, which is quicker than being sent all their contents."""
        return real_airport, (self._settings, self.survey.ident)

    def _strip(self, runway: SurveyedRunway) -> Strip:
        near, far = runway.ends
        axis, length_m = Axis.towards(0.0, 0.0, 10.0 * int(near.designator[:2])), runway.length_m
        axis = axis.moved(-length_m / 2)
        if runway.places_deg is not None:
            start_m, end_m = self._level.to_map(runway.places_deg)
            length_m = math.dist(start_m, end_m)
            axis = Axis(*start_m.tolist(), *((end_m - start_m) / length_m).tolist())
        # Coordinates may make a runway shorter than the length that its displacements were for.
        room = min(
            1, (length_m - 0.7 * LEAST_LANDING_M) / max(near.displaced_m + far.displaced_m, 1)
        )
        displaced_m, names = (
            (near.displaced_m * room, far.displaced_m * room),
            (near.designator, far.designator),
        )
        strip = Strip(axis, length_m, runway.width_m, displaced_m, names, runway.surface, runway)
        if runway.corners_deg is None:
            return strip
        square_m = axis.to_world(boxes(0, length_m, -runway.width_m / 2, runway.width_m / 2)[0])
        true_m = self._level.to_map(runway.corners_deg)
        nearest = np.linalg.norm(square_m[:, None] - true_m, axis=2).argmin(1)
        return replace(strip, skew_m=true_m[nearest] - square_m)

    @cached_property
    def heights_m(self) -> Array | None:
        """Of the land around it, above the sea, on the grid of `geo.elevation`."""
        if not self._settings.terrain:
            return None
        if not self.located:
            raise RunwaySynthError(
                f"airport.terrain: {self._settings.file} doesn't say where {self.survey.ident} is"
            )
        ends_m = np.array([s.axis.moved(m)[:2] for s in self._flat_strips for m in (0, s.length_m)])
        if multiprocessing.parent_process():  # The process that began the build has said it all.
            warnings.filterwarnings("ignore", "airport.terrain")
        return elevation.read_heights(
            Path(self._settings.terrain), self._level, ends_m, self.survey.ident
        )

    def _runway_heights(self, strip: Strip) -> tuple[Array, Array] | None:
        """Places along it, and its heights there: the file's, or the terrain's made smooth."""
        said = [end.elevation_m for end in strip.facts.ends] if strip.facts else [None]
        if None not in said and np.ptp(said_m := np.array(said, float)) < STEEPEST * strip.length_m:
            return np.array([0, strip.length_m]), said_m
        if self.heights_m is None:
            return None
        along_m, land = (
            np.linspace(0, strip.length_m, 60),
            Grid.of(elevation.CELL_M, self.heights_m),
        )
        measured_m = [value_in(land, 0, x, y) for x, y in strip.axis.to_world(grid(along_m, 0))]
        curve = np.polynomial.Polynomial.fit(along_m, measured_m, 1 + (strip.length_m > 1500))
        along_m = np.linspace(0, strip.length_m, 5)
        # Land that was won from the sea since it was measured still stands above it.
        return along_m, np.where(np.abs(curve(along_m)) < 2, 2, curve(along_m))

    @cached_property
    def _known_heights(self) -> Array:
        """Rows of east, north and metres above the sea, along the edges of the runways."""
        rows = [np.empty((0, 3))]
        for strip in self._flat_strips:
            if found := self._runway_heights(strip):
                places_m = strip.axis.to_world(
                    grid(found[0], (-strip.width_m / 2, strip.width_m / 2))
                )
                own = np.c_[places_m, np.repeat(found[1], 2)]
                known = np.concatenate(rows)
                apart = np.abs(own[:, None] - known)
                if (apart[..., 2] < 5 + 0.05 * np.hypot(apart[..., 0], apart[..., 1])).all():
                    rows.append(own)  # Else it contradicts a longer runway, and follows that.
        return np.concatenate(rows)

    @cached_property
    def frame(self) -> LocalFrame:
        known_m = self._known_heights[:, 2]
        return (
            replace(self._level, elevation_m=float(known_m.mean())) if len(known_m) else self._level
        )

    @property
    def knows_elevation(self) -> bool:
        return bool(len(self._known_heights)) or self.survey.elevation_m is not None

    @cached_property
    def profile(self) -> Profile:
        """One smooth surface through all its runways; level, if nothing says otherwise."""
        settings, strips, known = self._settings, self._flat_strips, self._known_heights
        level = settings.model_copy(
            update={n: getattr(settings, n) or 0.0 for n in ("grade_percent", "hump_m")}
        )
        drawn = sample_profile(strips[0], level, self.rng.fork("shape"))
        if not self.located or settings.grade_percent is not None or settings.hump_m is not None:
            return drawn
        if not len(known):
            return drawn._replace(airfield=Grid.of(1.0, np.zeros((3, 3))))
        from scipy.interpolate import RBFInterpolator  # Slow to import.
        from scipy.ndimage import spline_filter

        # Measured heights disagree by metres where runways cross, so they are followed loosely.
        slack = 1e-9 if self.heights_m is None else 0.01
        surface = RBFInterpolator(
            known[:, :2] / 1000, known[:, 2] - self.frame.elevation_m, smoothing=slack
        )
        half_m = np.abs(known[:, :2]).max() + 300
        steps_m = np.linspace(-half_m, half_m, AIRFIELD_CELLS)
        rises_m = surface(grid(steps_m, steps_m)[:, ::-1] / 1000).reshape(len(steps_m), -1)
        return drawn._replace(airfield=Grid.of(steps_m[1] - steps_m[0], spline_filter(rises_m, 2)))

    @cached_property
    def features(self) -> list[tuple[MapFeature, list[Array]]]:
        """Each with its parts in the frame's metres."""
        features = self.survey.read_features()
        parts = [part for feature in features for part in feature.parts_deg]
        points_m = self._level.to_map(np.concatenate([np.empty((0, 2)), *parts]))
        pieces = iter(np.split(points_m, np.cumsum([len(part) for part in parts])))
        placed = [(feature, [next(pieces) for _ in feature.parts_deg]) for feature in features]
        for feature, parts_m in (pair for pair in placed if pair[0].kind not in _BOUNDLESS):
            points_m = np.concatenate(parts_m)
            if np.abs(np.diff(points_m, axis=0)).max(initial=0) > LONGEST_SIDE_M:
                stray_deg = np.concatenate(feature.parts_deg)[np.abs(points_m).max(1).argmax()]
                raise RunwaySynthError(
                    f"{self._settings.file}, {self.survey.ident}: the point at {stray_deg[0]:.5f}, "
                    f"{stray_deg[1]:.5f} is over {LONGEST_SIDE_M // 1000} km from the one beside "
                    "it; correct or remove it"
                )
        return placed

    def _papi(self, strip: Strip, end: int) -> Papi | bool:
        axis = strip.threshold(end)
        for feature, (place_m, *_) in (pair for pair in self.features if pair[0].kind == "papi"):
            along_m, across_m = axis.to_local(place_m[0]).tolist()
            facing = (
                feature.heading_deg is None
                or math.cos(math.radians(feature.heading_deg - axis.heading_deg)) > 0.9
            )
            if (
                facing
                and 20 < along_m < min(strip.landing_m / 2, 800)
                and abs(across_m) < strip.width_m / 2 + 70
            ):
                angle_deg = (
                    feature.size if feature.size and 2 <= feature.size <= 8 else GLIDE_PATH_DEG
                )
                rise_m = self.profile.height_m(
                    axis.moved(along_m, across_m)
                ) - self.profile.height_m(axis)
                aim_m = along_m + (rise_m + PAPI_HEIGHT_M) / math.tan(math.radians(angle_deg))
                across_m = math.copysign(max(abs(across_m), strip.width_m / 2 + 15), across_m)
                return Papi(along_m, across_m, angle_deg, max(aim_m, 60))
        return not self.survey.lists_papis

    @cached_property
    def layout(self) -> Layout:
        ident, frame = self.survey.ident, self._level
        inland = 25 < frame.latitude_deg < 49 and -125 < frame.longitude_deg < -67
        foreign = re.fullmatch(r"C[A-Z0-9]{3}|M[A-Z]{3}|(CA|MX)-\d+", ident)
        american = re.fullmatch(r"K[A-Z]{3}|P[AHG][A-Z]{2}|US-\d+", ident) or (
            inland and not foreign
        )
        strips = (replace(s, papis=(self._papi(s, 0), self._papi(s, 1))) for s in self._flat_strips)
        return Layout(ident, tuple(strips), "faa" if american else "icao")

    def place_columns(self, point_m: Array) -> Row:
        if not self.located:
            return {}
        latitude_deg, longitude_deg, altitude_m = self.frame.to_geodetic(point_m)
        altitude = {"altitude_m": altitude_m} if self.knows_elevation else {}
        return {"latitude_deg": latitude_deg, "longitude_deg": longitude_deg} | altitude


@lru_cache(maxsize=8)
def _opened(
    survey: SurveyedAirport, ident: str, settings_json: str, terrain_changed_ns: tuple[int, ...]
) -> RealAirport:
    return RealAirport(
        replace(survey, ident=ident), AirportSettings.model_validate_json(settings_json)
    )


def real_airport(settings: AirportSettings, ident: str) -> RealAirport:
    """A few are kept, with all that has been worked out for them."""
    airports, own = (
        read_airports(str(settings.file)),
        {"file", "terrain", "grade_percent", "hump_m"},
    )
    airport_named(str(settings.file), ident)
    survey = airports.get(ident) or next(iter(airports.values()))
    tiles = elevation.height_files(Path(settings.terrain)) if settings.terrain else []
    changed = tuple(tile.stat().st_ctime_ns for tile in tiles)
    return _opened(survey, ident, settings.model_dump_json(include=own), changed)
