"""Between places on the Earth and the level frame of one airport."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymap3d

from runway_synth.core.types import Array

EARTH_RADIUS_M = 6_371_000.0
FOOT_M = 0.3048


@dataclass(frozen=True)
class LocalFrame:
    """East, north and up from an origin, on WGS 84. The ground falls away from it with distance.

    Heights above the sea stand in for those above the ellipsoid, which changes no distance much.
    """

    latitude_deg: float
    longitude_deg: float
    elevation_m: float

    @property
    def _origin(self) -> tuple[float, float, float]:
        return self.latitude_deg, self.longitude_deg, self.elevation_m

    def to_local(self, places_deg: Any, altitude_m: Any = None) -> Array:
        """(..., 3) metres of (..., 2) latitudes and longitudes."""
        places = np.asarray(places_deg, float)
        height_m = self.elevation_m if altitude_m is None else altitude_m
        return np.stack(
            pymap3d.geodetic2enu(places[..., 0], places[..., 1], height_m, *self._origin), -1
        )

    def to_map(self, places_deg: Any) -> Array:
        return self.to_local(places_deg)[..., :2]

    def to_geodetic(self, point_m: Any) -> tuple[float, float, float]:
        latitude_deg, longitude_deg, altitude_m = pymap3d.enu2geodetic(*point_m, *self._origin)
        return float(latitude_deg), float(longitude_deg), float(altitude_m)

    def axes_at(self, place_deg: Any) -> Array:
        """The rows are another place's own east, north and up, in this frame."""
        in_earth = pymap3d.enu2uvw(*np.eye(3), *place_deg)
        return np.array(pymap3d.uvw2enu(*in_earth, self.latitude_deg, self.longitude_deg)).T


def rough_offsets_m(places_deg: Array, origin_deg: Array) -> Array:
    """East and north to within 1%, quickly enough to sift all the runways of the world."""
    turns = np.radians((places_deg - origin_deg + 180) % 360 - 180)[..., ::-1]
    return np.asarray(turns * (np.cos(np.radians(origin_deg[0])), 1) * EARTH_RADIUS_M)
