"""What writers are handed: samples whose images are already in place."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from runway_synth.core.types import Row
from runway_synth.formats.light_classes import ANY_LIGHT, LIGHT_CLASSES, light_objects
from runway_synth.labels.objects import ObjectLabel, RunwayLabel
from runway_synth.labels.sample import Sample
from runway_synth.recipe.loading import revised
from runway_synth.recipe.recipe import Recipe
from runway_synth.store.manifest import Split


@dataclass(frozen=True)
class Item:
    sample: Sample  # Its masks are not decoded; `row` holds their bytes.
    row: Row
    image: Path
    size_wh: tuple[int, int]


@dataclass
class Export:
    folder: Path
    names: list[str]  # The classes written, in the order that numbers them.
    rle: bool = False
    splits: dict[str, Split] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    notices: set[str] = field(default_factory=set)
    kinds: dict[str, int] = field(default_factory=dict)  # The category of each finer class met.
    recipes: dict[str, Recipe] = field(default_factory=dict)

    def recipe_of(self, split: str) -> Recipe:
        if split not in self.recipes:
            self.recipes[split] = revised(self.splits[split].origin.recipe)
        return self.recipes[split]

    def name_of(self, label: ObjectLabel) -> str:
        return str(label.class_among(self.names))

    def number_of(self, label: ObjectLabel) -> int:
        return self.names.index(self.name_of(label))

    def objects(self, item: Item) -> Iterator[tuple[ObjectLabel, RunwayLabel | None]]:
        """The objects to write, each with its runway's label if it is a runway."""
        for label in item.sample.objects or ():
            if name := label.class_among(self.names):
                if name == label.kind:
                    self.kinds[name] = label.category
                runways = (
                    item.sample.runways
                    if label.category == 0 and label.runway is not None
                    else None
                )
                yield label, runways[label.runway or 0] if runways else None

        if self.has_lights:
            yield from ((label, None) for label in light_objects(item.sample, self.names))

    @property
    def has_lights(self) -> bool:
        return any(name in (ANY_LIGHT, *LIGHT_CLASSES) for name in self.names)

    def write(self, relative: str, content: str | bytes) -> None:
        path = self.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


Items = Iterable[Item]
