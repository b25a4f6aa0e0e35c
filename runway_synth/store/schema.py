"""The Arrow schema of a shard, in each format."""

import copy
import json
from collections.abc import Mapping

import pyarrow as pa

from runway_synth.labels.columns import COLUMNS, FORMAT_VERSION, LATER_FIELDS
from runway_synth.labels.features import Feature, arrow_type


def declared(own: Mapping[str, Feature], format_version: int = FORMAT_VERSION) -> Feature:
    """The features of a format's columns, and then those that a user's stages added."""
    columns = {c.name: copy.deepcopy(c.feature) for c in COLUMNS if c.since <= format_version}
    for (column, name), since in LATER_FIELDS.items():
        if since > format_version:
            del columns[column].get("feature", columns[column])[name]
    return columns | dict(own)


def arrow_schema(own: Mapping[str, Feature], format_version: int = FORMAT_VERSION) -> pa.Schema:
    columns = declared(own, format_version)
    metadata = {"huggingface": json.dumps({"info": {"features": columns}})}
    return pa.schema(arrow_type(columns), metadata)
