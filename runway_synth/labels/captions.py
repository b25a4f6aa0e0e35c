"""A row's conditions as a sentence."""

from runway_synth.core.types import Row
from runway_synth.core.vocabulary import DEBRIS, RUNWAY
from runway_synth.labels.objects import ObjectLabel


def caption_of(columns: Row, objects: list[ObjectLabel] | None) -> str:
    place = {
        "urban": "in a city",
        "rural": "in farmland",
        "coastal": "on a coast",
        "mountainous": "among mountains",
        "desert": "in a desert",
        "forest": "in a forest",
    }.get(columns.get("background", ""))
    weather = {"clear": "in clear weather", "overcast": "under an overcast sky"}.get(
        columns.get("weather", "")
    )
    weather = weather or (columns.get("weather") and f"in {columns['weather']}")
    lighting = columns.get("lighting") and (
        "by day" if columns["lighting"] == "day" else f"at {columns['lighting']}"
    )
    categories = {label.category for label in objects or ()}
    subject = "A pilot's view of " + ("a runway" if RUNWAY in categories else "the ground")
    if columns.get("view") == "overhead":
        subject = "An airport from above"
    elif (columns.get("pitch_deg") or 0) < -20 and columns.get("view") in ("runway", "taxiway"):
        littered = max(categories, default=0) >= DEBRIS
        subject = f"{'Debris on' if littered else 'The pavement of'} a {columns['view']}"
    elif columns.get("view") == "taxiway":
        subject = "A pilot's view of a taxiway"
    return (
        ", ".join(part for part in (f"{subject} {place or ''}".strip(), lighting, weather) if part)
        + "."
    )
