"""The stages and views that a recipe can name.

Each is a class with a `Settings` section. It is imported only when a recipe names it.
"""

import copy
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.recipe.values import explain

# A stage that a recipe names by a top-level key takes its place in this order.
STAGES: dict[str, str | type] = {
    "variants": "runway_synth.stages.variants.stage:Variants",
    "diffusion": "runway_synth.stages.diffusion.stage:Diffusion",
    "adapt": "runway_synth.stages.adapt:Adapt",
    "model": "runway_synth.stages.learned.stage:Learned",
    "label_filter": "runway_synth.stages.label_filter:LabelFilter",
    "line_labeller": "runway_synth.stages.line_labeller:LineLabeller",
}
# The first of these that a recipe has a section for places its cameras.
VIEWS: dict[str, str | type] = {
    "ground": "runway_synth.scenes.views.ground:Taxiing",
    "overhead": "runway_synth.scenes.views.overhead:Overhead",
    "debris": "runway_synth.scenes.views.debris:DebrisSearch",
    "flight": "runway_synth.scenes.views.flight:LoggedFlight",
    "sequence": "runway_synth.scenes.views.landing:Landing",
}
APPROACH = "runway_synth.scenes.views.approach:Approach"


def class_of(entry: str | type) -> Any:
    return pkgutil.resolve_name(entry) if isinstance(entry, str) else entry


@dataclass(frozen=True)
class Part:
    """A stage or a view, with the settings that a recipe gives it."""

    name: str
    kind: Any
    settings: Any

    @classmethod
    def of(cls, name: str, entry: str | type, given: Any) -> "Part":
        kind = class_of(entry)
        try:
            return cls(name, kind, kind.Settings.model_validate(given))
        except ValidationError as error:
            raise ValueError(explain(error, name)) from None


def listed_stages(given: Any) -> list[Row]:
    """A recipe's `stages` as maps of one name to its settings."""
    stages = []
    for entry in given if isinstance(given, list | tuple) else [given] * (given is not None):
        if not isinstance(entry, str) and not (isinstance(entry, Mapping) and len(entry) == 1):
            raise RunwaySynthError(
                f"stages: {str(entry)[:80]} is not one name with its settings, as in - variants: "
                f"{{count: 2}}"
            )
        name, settings = (entry, None) if isinstance(entry, str) else next(iter(entry.items()))
        if name not in STAGES:
            raise RunwaySynthError(
                f"stages: '{name}' is not one of {', '.join(STAGES)}; register your own with "
                "runway_synth.register_stage"
            )
        stages.append({name: copy.deepcopy({} if settings is None else settings)})
    return stages
