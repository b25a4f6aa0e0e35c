"""Models whose answers are known, because they read them off the row."""

import numpy as np


def exact(image, sample):
    return np.array([r.corners for r in sample.runways if r.is_target]).reshape(-1, 4, 2)


def near_for_far(image, sample):
    corners = exact(image, sample)[:, [2, 3, 0, 1]]
    boxes = [o.bbox for o in sample.objects if o.category == 0 and o.runway == 0]
    return {"corners": corners, "boxes": np.cumsum(np.reshape(boxes, (-1, 2, 2)), 1)}


# The visibility is well above the range, or fog that hides the runway would be a further limit.
LIMITS = {"distance_m": (None, 2500), "lateral_angle_deg": (-12, 8), "visibility_m": (4000, None)}


def within_limits(conditions):
    return conditions["surface"] != "grass" and all(
        (low or -np.inf) <= (conditions[name] or 0) <= (high or np.inf)
        for name, (low, high) in LIMITS.items()
    )


def limited(image, sample):
    return exact(image, sample) if within_limits(sample.columns) else None
