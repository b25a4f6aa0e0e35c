"""The default source: row numbers become rendered, labelled samples."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from runway_synth._version import GENERATOR
from runway_synth.core.types import Row
from runway_synth.geo.airports.reading import airport_named
from runway_synth.labels.sample import Sample
from runway_synth.recipe.loading import revised
from runway_synth.recipe.recipe import Recipe
from runway_synth.render.photographer import Photographer
from runway_synth.scenes.real.airport import real_airport
from runway_synth.scenes.real.dealing import idents_for_split
from runway_synth.scenes.scene import sample_scene
from runway_synth.scenes.views.poses import Pose
from runway_synth.scenes.views.view import Inputs
from runway_synth.store.manifest import Origin

TERRAIN_CREDIT = "Heights: {}, under its makers' terms (SRTM is NASA's, and in the public domain)"
_OF_WEATHER_AND_LIGHT = (
    "visibility_m",
    "rvr_m",
    "minima",
    "cloud_base_m",
    "sun_elevation_deg",
    "time",
)


class RenderedSource:
    count = None

    def __init__(self, recipe: Recipe, split: str) -> None:
        self.recipe, self.split = recipe, split
        self._idents = idents_for_split(recipe.airport, split) if recipe.airport.file else []
        self._last: tuple[object, Photographer] | None = None
        self._inputs: Inputs = recipe.view.kind.read(recipe)
        # So that a fault in their files shows before any work.
        for ident in self._idents if recipe.airport.terrain or recipe.airport.idents else ():
            airport = real_airport(recipe.airport, ident)
            _ = airport.layout, airport.profile

    def record(self, origin: Origin) -> None:
        # Seeded airports are named after their split; only real ones could be in another.
        settings = self.recipe.airport
        origin.groups = [
            f"{i}-{self.split}" if settings.in_every_split else i for i in self._idents
        ]
        origin.imported, origin.credits = self._inputs.has_pictures, list(self._inputs.credits)
        origin.inputs |= self._inputs.fingerprints
        if settings.file:
            origin.credits += [airport_named(settings.file, self._idents[0]).credit]
        if settings.terrain:
            origin.credits += [TERRAIN_CREDIT.format(Path(settings.terrain).name)]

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
            scene = sample_scene(self.recipe, self.split, index, self._idents, self._inputs)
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
