"""A blind trial: people rate pictures without knowing which of them are real."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from runway_synth.browse.catalogue import GoneError
from runway_synth.core.random_streams import RandomStream, digest
from runway_synth.core.types import Row
from runway_synth.formats.collection import ImageSet
from runway_synth.labels.encoding import Encoding
from runway_synth.store.review import Review, picture_key

PICTURES_PER_SOURCE = 200
# Size, shape, sharpness and compression would give the source away. So all are shown as squares
# of one size, smaller than the smallest of them, and compressed alike.
LARGEST_PX, SHRINKING, QUALITY = 384, 0.75, 75


@dataclass(frozen=True)
class _Item:
    source: str
    samples: ImageSet
    number: int
    side_px: int
    middle: tuple[float, float] | None  # Of its first object, as shares of its size.


def _items_of(source: str, samples: ImageSet) -> dict[str, _Item]:
    """By picture, in an order that no other source has a say in."""
    items = {}
    for number in samples.spread(PICTURES_PER_SOURCE):
        sample, middle = samples.sample(number), None
        if sample.objects is not None:
            left, top, width, height = (
                sample.objects[0].bbox if sample.objects else (0, 0, *sample.size_wh)
            )
            middle = (left + width / 2) / sample.size_wh[0], (top + height / 2) / sample.size_wh[1]
        items[picture_key(bytes(sample.picture))] = _Item(
            source, samples, number, min(sample.size_wh), middle
        )
    return {key: items[key] for key in sorted(items, key=digest)}


class Trial:
    def __init__(self, sources: dict[str, ImageSet], review: Review) -> None:
        each, self._review = [_items_of(*source) for source in sources.items()], review
        self._known = {key: item for items in each for key, item in items.items()}
        # Round by round, so that the sources stay level wherever a rater stops.
        rounds = enumerate(zip(*each, strict=False))
        self._order = list(
            dict.fromkeys(
                keys[n]
                for number, keys in rounds
                for n in RandomStream("trial", number).permutation(len(keys))
            )
        )
        smallest_px = min(item.side_px for item in self._known.values())
        self._side_px = max(min(LARGEST_PX, int(SHRINKING * smallest_px)), 1)
        # Or only the labelled pictures would have their runway in the middle.
        self._centred = all(item.middle for item in self._known.values())

    def state(self, rater: str) -> Row:
        """The first picture that this person hasn't rated, so a trial goes on where it was left."""
        rated = self._review.rated_by(rater)
        waiting = [key for key in self._order if key not in rated]
        return {
            "next": next(iter(waiting), None),
            "last": next((key for key in reversed(rated) if key in self._known), None),
            "done": len(rated),
            "total": len(rated) + len(waiting),
        }

    def _item(self, key: str) -> _Item:
        if key not in self._known:
            raise GoneError("That picture has been rebuilt or removed since this page showed it")
        return self._known[key]

    def picture(self, key: str) -> bytes:
        item = self._item(key)
        image = Image.fromarray(item.samples.sample(item.number).image)
        middle = item.middle if self._centred and item.middle else (0.5, 0.5)
        square = ImageOps.fit(
            image, (self._side_px,) * 2, Image.Resampling.LANCZOS, centering=middle
        )
        return Encoding(jpeg_quality=QUALITY).image(np.asarray(square))

    def rate(self, key: str, rater: str, rating: int | None) -> None:
        self._review.rate(key, self._item(key).source, rating, rater)
