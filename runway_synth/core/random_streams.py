"""Random streams that depend on what is drawn, never on who draws it or when."""

import bisect
import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
_canonical = json.JSONEncoder(sort_keys=True).encode


def digest(*identity: Any) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(_canonical(identity).encode()).hexdigest()


class _Seed(np.random.bit_generator.ISeedSequence):
    """A hash needs no more mixing, and NumPy's would be most of the cost of opening a stream."""

    def __init__(self, key: bytes) -> None:
        self._key = key

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.frombuffer(self._key, dtype, n_words)


class RandomStream(np.random.Generator):
    """A NumPy generator that is seeded by a name, such as (seed, split, scene, "pose")."""

    def __init__(self, *identity: Any, key: bytes | None = None) -> None:
        self._key = key or bytes.fromhex(digest(*identity))
        super().__init__(np.random.PCG64(_Seed(self._key)))  # type: ignore[arg-type]

    def __reduce__(self) -> Any:
        return partial(RandomStream, key=self._key), (), self.bit_generator.state

    def __setstate__(self, state: Any) -> None:
        self.bit_generator.state = state

    def _key_for(self, name: Iterable[object]) -> bytes:
        return hashlib.sha256(self._key + "\0".join(map(str, name)).encode()).digest()

    def fork(self, *name: str | float | None) -> "RandomStream":
        """An independent stream, the same however much was drawn from this one."""
        return RandomStream(key=self._key_for(name))

    def draw_for(self, name: str) -> float:
        """One number in [0, 1) that depends on the name. It is much cheaper than a fork."""
        return int.from_bytes(self._key_for([name])[:6]) / 2**48

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.random()

    def log_between(self, low: float, high: float) -> float:
        return math.exp(self.between(math.log(low), math.log(high)))

    def jitter(self, deviation: float) -> float:
        """A normal draw about zero, cut off at 2.5 deviations."""
        return deviation * min(max(self.standard_normal(), -2.5), 2.5)

    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def sign(self) -> int:
        return 1 if self.happens(0.5) else -1

    def integer(self, low: int, high: int) -> int:
        """A whole number from low to high, both included."""
        return int(self.between(low, high + 1))

    def seed(self) -> int:
        return self.integer(0, 2**24)

    def one_of(self, items: Sequence[Item]) -> Item:
        return items[self.integer(0, len(items) - 1)]

    def weighted(self, weights: Mapping[Item, float]) -> Item:
        totals = list(itertools.accumulate(weights.values()))
        return list(weights)[bisect.bisect(totals, self.between(0, totals[-1]))]

    def setting(self, setting: Any, automatic: Any = None) -> Any:
        """Draw from a recipe's constant, range or map of weights; None takes `automatic`.

        Every form takes one number from the stream, so fixing one setting moves no other.
        """
        if isinstance(setting, Mapping):
            return self.weighted(setting)
        share = self.between(0, 1)
        if isinstance(setting, tuple):
            return setting[0] + share * (setting[1] - setting[0])
        return automatic if setting is None else setting
