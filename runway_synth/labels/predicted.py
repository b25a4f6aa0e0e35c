"""The columns that only a model-labelled row has. See docs/predict.md."""

from runway_synth.labels.columns import Column

PREDICTED = "predicted"  # Its `origin`.
PREDICTED_COLUMNS = (
    Column("confidence", list[float]),  # By each object's `id`, which outlasts the loss of others.
    Column("offset_m", float),
    Column("reprojection_px", float),
)
