"""A blind trial: people rate pictures without knowing which of them are real."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from runway_synth.core.random_streams import RandomStream
from runway_synth.formats.collection import ImageSet
from runway_synth.labels.encoding import Encoding
from runway_synth.labels.sample import Sample
from runway_synth.store.review import Review, picture_key

PICTURES_PER_SOURCE = 200
# Size, shape and compression would give the source away, so all are shown alike.
SHOWN_PX = 384


@dataclass(frozen=True)
class _Item:
    source: str
    samples: ImageSet
    number: int

    @property
    def sample(self) -> Sample:
        return self.samples.sample(self.number)

    @property
    def data(self) -> bytes:
        return bytes(self.sample.picture)


class Trial:
    def __init__(self, sources: dict[str, ImageSet], review: Review) -> None:
        each = min(PICTURES_PER_SOURCE, *map(len, sources.values()))
        items = [
            _Item(source, samples, number)
            for source, samples in sources.items()
            for number in samples.spread(each)
        ]
        self._items = [items[place] for place in RandomStream("trial").permutation(len(items))]
        self._review = review
        self._done = 0

    def state(self) -> dict[str, int | None]:
        """The first picture without a rating, so that a trial goes on where it was left."""
        while self._done < len(self._items):
            if picture_key(self._items[self._done].data) not in self._review.ratings:
                break
            self._done += 1
        waiting = self._done if self._done < len(self._items) else None
        return {"next": waiting, "done": self._done, "total": len(self._items)}

    def picture(self, place: int) -> bytes:
        sample = self._items[place].sample
        boxes = [label.bbox for label in sample.objects or ()]
        middle = (
            np.add(boxes[0][:2], np.divide(boxes[0][2:], 2)) / sample.size_wh
            if boxes
            else (0.5, 0.5)
        )
        square = ImageOps.fit(
            Image.fromarray(sample.image), (SHOWN_PX,) * 2, centering=(middle[0], middle[1])
        )
        return Encoding().image(np.asarray(square))

    def rate(self, place: int, rating: int) -> None:
        item = self._items[place]
        self._review.rate(item.data, item.source, rating)
