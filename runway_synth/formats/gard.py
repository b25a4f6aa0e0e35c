"""GARD: diffusion images, each with the corners of the LARD photo that it was drawn from."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from runway_synth.formats.entries import Entry, Shape, points_of
from runway_synth.formats.sidecar import condition
from runway_synth.formats.source import Source

_NOTES = ("dataset", "sourceImage", "variant", "prompt", "negative_prompt", "seed", "model")


def _entry(source: Source, path: Path) -> Entry:
    labels = source.json(path)
    words = str(labels.get("variant") or "").split("+")
    weather = next(filter(None, (condition("weather", word) for word in words)), None)
    lighting = next(filter(None, (condition("lighting", word) for word in words)), None)
    if not (weather or lighting) and any(words):
        weather = words[0]  # To be reported as unknown.
    return Entry(
        str(path),
        source.find_image(path.stem + ".png", path),
        shapes=[
            Shape(
                "runway", corners=points_of(labels["runwayLabel"], 4).reshape(4, 2), is_target=True
            )
        ],
        group=str(labels["sourceImage"]),
        template=PureWindowsPath(labels["sourceImage"]).stem,
        # GARD names night wherever it drew one, so weather alone means day.
        columns={
            "weather": weather,
            "lighting": lighting or (condition("weather", weather) and "day"),
            "origin": "diffusion",
            "view": "approach",
        },
        notes={name: labels[name] for name in _NOTES if name in labels}
        | {"template_split": "test"},
    )


def read(source: Source) -> Iterator[Entry]:
    source.notices.append(
        "GARD's templates are LARD's real test photos: don't test on those after training on this"
    )
    for path in source.files(".json"):
        with source.reading(path):
            yield _entry(source, path)
    for image in source.files(".png") if source.path.is_dir() else ():
        if image.name.lower().endswith(".mask.png"):
            source.fates[image] = "a mask drawn from the corners"
        elif not source.find(image.parent, image.stem + ".json"):
            source.refuse(image, "its .json label is missing")
