"""Runway visual range: how far a pilot sees the edge lights, or failing those the markings."""

import math

from runway_synth.scenes.airport.lights import EDGE_CD

# Meteorological optical range is where contrast falls to 5%.
KOSCHMIEDER = -math.log(0.05)
# The least light that a pilot notices against each background. By day it is that of sunlit fog,
# which is also about the least that a camera records.
THRESHOLDS_LUX = {"day": 1e-3, "dawn": 1e-5, "dusk": 1e-5, "night": 8e-7}
LONGEST_RVR_M = 2000  # None beyond this is reported.


def visibility_for(rvr_m: float, intensity: float, lighting: str) -> float:
    """By Allard's law, with the edge lights at this share of their power."""
    to_spare = max(intensity * EDGE_CD / (THRESHOLDS_LUX[lighting] * rvr_m**2), 1.0)
    return rvr_m * KOSCHMIEDER / max(math.log(to_spare), KOSCHMIEDER)


def rvr_at(visibility_m: float, intensity: float, lighting: str) -> float | None:
    if visibility_m > visibility_for(LONGEST_RVR_M, intensity, lighting):
        return None
    low_m, high_m = visibility_m, float(LONGEST_RVR_M)
    while high_m - low_m > 0.01:
        middle_m = (low_m + high_m) / 2
        short = visibility_for(middle_m, intensity, lighting) < visibility_m
        low_m, high_m = (middle_m, high_m) if short else (low_m, middle_m)
    return low_m
