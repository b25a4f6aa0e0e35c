"""A flight as a log has it."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.geometry.geodesy import FOOT_M

MAX_LOG_BYTES, MAX_FIXES = 256 << 20, 1_000_000
CEILING_M, YEARS, _YEAR_S = 30_000, (1900, 2200), 31_556_952
MOST_ANGLE_DEG = 1e5  # An unwrapped heading passes 360, but never this.


def check_year(since_1970_s: float, name: str) -> None:
    if not YEARS[0] < 1970 + since_1970_s / _YEAR_S < YEARS[1]:
        raise RunwaySynthError(f"{name} has a date outside the years {YEARS[0]} to {YEARS[1]}")


@dataclass
class Track:
    """One entry for each fix, in order of time. Unknown values are NaN."""

    time_s: Array
    places_deg: Array
    altitude: Array
    altitude_m: float | None  # Metres in its unit, if the log names one.
    datum: str = "sea"  # Or "ground"; or "loose", for the ellipsoid or a pressure altitude.
    attitude_deg: Array | None = None  # Heading, pitch and roll.
    north: str | None = "true"  # Or "magnetic"; None if the log doesn't say.
    variation_deg: float | None = None
    start: datetime | None = None  # When `time_s` is zero.
    coarse: bool = False  # As ADS-B is, so that it needs more smoothing.
    notes: list[str] = field(default_factory=list)

    def cleaned(self, name: str) -> "Track":
        """Without the entries that have no fix, or repeat a time."""
        fixed = np.isfinite(np.c_[self.time_s, self.places_deg, self.altitude]).all(1)
        fixed &= self.places_deg.any(1) & (np.abs(self.places_deg) <= (90, 360)).all(1)
        fixed &= np.abs(self.altitude) < CEILING_M / FOOT_M
        _, firsts = np.unique(self.time_s[fixed], return_index=True)
        kept = np.flatnonzero(fixed)[firsts]
        if len(kept) < 6:
            raise RunwaySynthError(
                f"{name} has only {len(kept)} rows with a time, a position and an altitude"
            )
        if not fixed.all():
            self.notes.append(f"left out {np.count_nonzero(~fixed):,} rows with no fix")
        self.time_s, self.places_deg, self.altitude = (
            self.time_s[kept],
            self.places_deg[kept],
            self.altitude[kept],
        )
        if self.attitude_deg is not None:
            self.attitude_deg = self.attitude_deg[kept]
            if (most_deg := np.nanmax(np.abs(self.attitude_deg), initial=0)) > MOST_ANGLE_DEG:
                raise RunwaySynthError(f"{name} has an attitude of {most_deg:.3g} degrees")
        if abs(self.variation_deg or 0) > 360:
            raise RunwaySynthError(f"{name} has a variation of {self.variation_deg:.3g} degrees")
        if self.start:
            check_year(self.start.timestamp() + float(np.median(self.time_s)), name)
        return self
