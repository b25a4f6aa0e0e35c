"""Random streams that depend on what is drawn, never on who draws it or when."""

import bisect
import hashlib
import itertools
import json
import math
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from runway_synth._version import __version__

Item = TypeVar("Item")
_canonical = json.JSONEncoder(sort_keys=True).encode


def digest(*identity: Any) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(_canonical(identity).encode()).hexdigest()


class Dice:
    """A random stream named by its identity, such as (seed, split, scene, "pose")."""

    def __init__(self, *identity: Any) -> None:
        self._identity = identity

    @cached_property
    def rng(self) -> np.random.Generator:
        # The digest's words give the same stream as its number does, and open it sooner.
        digest_bytes = bytes.fromhex(digest(*self._identity))
        return np.random.default_rng(np.frombuffer(digest_bytes[::-1], "<u4"))

    def fork(self, *name: Any) -> "Dice":
        """An independent stream, the same however much was drawn from this one."""
        return Dice(*self._identity, *name)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def log_between(self, low: float, high: float) -> float:
        return math.exp(self.between(math.log(low), math.log(high)))

    def around(self, deviation: float) -> float:
        """A normal draw about zero, cut off at 2.5 deviations."""
        return deviation * min(max(self.rng.standard_normal(), -2.5), 2.5)

    def happens(self, probability: float) -> bool:
        return self.rng.random() < probability

    def sign(self) -> int:
        return 1 if self.happens(0.5) else -1

    def count(self, low: int, high: int) -> int:
        """A whole number from low to high, both included."""
        return int(self.between(low, high + 1))

    def seed(self) -> int:
        return self.count(0, 2**24)

    def one_of(self, items: Sequence[Item]) -> Item:
        return items[self.count(0, len(items) - 1)]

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


@cache
def generator_version() -> str:
    """Names the code that decides rows, and the libraries that it computes with.

    It is derived, not declared, so that it can't be forgotten: equal versions give equal rows.
    """
    package = Path(__file__).parent
    folders = ("scene", "render", "effects", "networks", "stages", "diffusion")
    patterns = (
        "recipe_stages.py",
        "recipe_views.py",
        "scene/*.yaml",
        *(f"{folder}/*.py" for folder in folders),
    )
    files = [path for pattern in patterns for path in sorted(package.glob(pattern))]
    shared = (
        "camera",
        "horizon",
        "jit",
        "noise",
        "polygons",
        "recipe",
        "schema",
        "seeding",
        "settings",
        "vocabulary",
    )
    sources = [path.read_text("utf-8") for path in files + [package / f"{n}.py" for n in shared]]
    libraries = [version(name) for name in ("numpy", "numba", "opencv-python-headless", "pillow")]
    return f"{__version__}+{digest(sources, libraries)[:12]}"
