"""Our names for other people's classes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from runway_synth.core.vocabulary import AIRCRAFT, AIRCRAFT_KINDS, CATEGORIES
from runway_synth.formats.entries import IGNORED, TAXIWAY


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", str(name).lower())


_NAMES = {_bare(name): name for name in (*CATEGORIES, *AIRCRAFT_KINDS, TAXIWAY, IGNORED)} | {
    **dict.fromkeys(("rwy", "runways", "airstrip", "landingstrip"), "runway"),
    **dict.fromkeys(("airplane", "aeroplane", "plane"), "aircraft"),
    "aimingpoint": "aiming",
    "fod": "debris",
    "apron": TAXIWAY,
    "background": IGNORED,
}


@dataclass
class ClassNames:
    chosen: Mapping[str, str] = field(default_factory=dict)  # The user's, from theirs to ours.
    # The category of each finer kind. An export of ours adds those of its cut-outs.
    kinds: dict[str, int] = field(default_factory=lambda: dict.fromkeys(AIRCRAFT_KINDS, AIRCRAFT))

    def known(self, name: str) -> str | None:
        wanted = {_bare(theirs): ours for theirs, ours in self.chosen.items()}.get(
            _bare(name), name
        )
        return wanted if wanted in self.kinds else _NAMES.get(_bare(wanted))

    def __call__(self, name: str) -> str:
        """A category, a kind, `TAXIWAY` or `IGNORED`."""
        if ours := self.known(name):
            return ours
        raise UnknownClassError(name)


class UnknownClassError(ValueError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"class '{name}' is unknown; map it with --class '{name}=runway' or '{name}=ignore'"
        )
