"""The default source: row numbers become rendered, labelled samples."""

import copy
from collections.abc import Iterable
from dataclasses import replace

from runway_synth._version import GENERATOR
from runway_synth.core.types import Row
from runway_synth.labels.sample import Sample
from runway_synth.recipe.loading import revised
from runway_synth.recipe.recipe import Recipe
from runway_synth.render.photographer import Photographer
from runway_synth.scenes.airport.real_layouts import layouts_for_split
from runway_synth.scenes.scene import sample_scene
from runway_synth.scenes.views.poses import Pose
from runway_synth.scenes.views.view import Inputs
from runway_synth.store.manifest import Origin

LAYOUT_CREDITS = {
    False: "Runway layouts: OurAirports (public domain)",
    True: "Runway layouts: LARD, by the DEEL project (MIT licence)",
}


_OF_WEATHER_AND_LIGHT = ("visibility_m", "rvr_m", "minima", "cloud_base_m", "sun_elevation_deg")


class RenderedSource:
    count = None

    def __init__(self, recipe: Recipe, split: str) -> None:
        self.recipe, self.split = recipe, split
        self._layouts = layouts_for_split(recipe.airport, split) if recipe.airport.file else ()
        self._inputs: Inputs = recipe.view.kind.read(recipe)
        self._last: tuple[object, Photographer] | None = None

    def record(self, origin: Origin) -> None:
        # Seeded airports are named after their split; only real ones could be in another.
        origin.groups = [layout.ident for layout in self._layouts]
        origin.imported, origin.credits = self._inputs.has_pictures, list(self._inputs.credits)
        origin.inputs |= self._inputs.fingerprints
        if file := self.recipe.airport.file:
            origin.credits += [LAYOUT_CREDITS[file.lower().endswith(".json")]]

    def under(self, recipe: Recipe) -> "RenderedSource":
        """The same airports and files, under other conditions or effects."""
        source = copy.copy(self)
        source.recipe, source._last = recipe, None
        return source

    def by_clear_day(self, without: Iterable[str]) -> "RenderedSource":
        """For stages that add weather of their own. `without` are the effects to leave out."""
        clean: Row = {f"effects.{name}": False for name in without}
        clean |= {"conditions.weather": "clear", "conditions.lighting": "day", "output.depth": True}
        clean |= dict.fromkeys(f"conditions.{name}" for name in _OF_WEATHER_AND_LIGHT)
        return self.under(revised(self.recipe, clean | {"sweep": [], "quotas": []}))

    def photographer(self, index: int) -> Photographer:
        """The frames of a scene follow each other, so it is laid out once."""
        last, key = self._last, self.recipe.locate(index)[:2]
        if last is None or last[0] != key:
            scene = sample_scene(self.recipe, self.split, index, self._layouts, self._inputs.assets)
            last = self._last = key, Photographer(scene, self.recipe.output.depth)
        return last[1]

    def __call__(self, index: int, pose: Pose | None = None) -> Sample:
        recipe, photographer = self.recipe, self.photographer(index)
        place = recipe.locate(index)
        viewpoint = photographer.scene.placer.viewpoint(place.frame, pose, place.camera)
        sample = photographer.take(
            viewpoint, f"{recipe.name}-{recipe.seed}-{self.split}-{index:07d}"
        )
        made = {"recipe": recipe.name, "seed": recipe.seed, "split": self.split, "index": index}
        return replace(
            sample, provenance=sample.provenance | made | {"generator": GENERATOR, "parent": None}
        )
