"""Deals the airports of a file among splits, so that none is in two."""

from runway_synth.core.splits import Role, role_of
from runway_synth.errors import RunwaySynthError
from runway_synth.geo.airports.reading import airport_named, usable_idents
from runway_synth.geo.airports.survey import SurveyedAirport
from runway_synth.recipe.airport import AirportSettings


def _end_named(airport: SurveyedAirport, designator: str) -> tuple[int, int] | None:
    ends = (
        (n, e)
        for n, r in enumerate(airport.runways)
        for e in (0, 1)
        if r.ends[e].designator == designator
    )
    return next(ends, None)


def end_named(airport: SurveyedAirport, designator: str) -> tuple[int, int]:
    """The number of a runway, and which of its ends has this designator."""
    if found := _end_named(airport, designator):
        return found
    known = ", ".join(end.designator for runway in airport.runways for end in runway.ends)
    raise RunwaySynthError(
        f"airport.runway: {airport.ident} has no runway {designator}, only {known}"
    )


def idents_for_split(settings: AirportSettings, split: str) -> list[str]:
    """A split's part of `split_shares`, whatever the seed: by its name, its role, or as `other`."""
    file = str(settings.file)
    idents = usable_idents(file, settings.idents)
    if settings.runway:
        named = (
            []
            if settings.idents
            else [i for i in idents if _end_named(airport_named(file, i), settings.runway)]
        )
        idents = named or [i for i in idents if end_named(airport_named(file, i), settings.runway)]
    if settings.in_every_split:
        return idents
    shares, start = settings.split_shares, 0
    share = next((name for name in (split, role_of(split)) if name in shares), Role.OTHER)
    order = sorted(shares, key=lambda name: (name == Role.OTHER, -shares[name], name))
    for place, name in enumerate(order):
        # Each share leaves an airport for every later one, while there are enough.
        fair = round(
            len(idents) * sum(shares[n] for n in order[: place + 1]) / sum(shares.values())
        )
        stop = max(min(fair, len(idents) - len(order) + place + 1), start + 1)
        if name == share and idents[start:stop]:
            return idents[start:stop]
        start = stop
    raise RunwaySynthError(
        f"split '{split}' is left none of the {len(idents)} airports in {file}, and splits never "
        "share "
        "one; name more airports, give it a part of airport.split_shares, or set "
        "airport.in_every_split"
    )
