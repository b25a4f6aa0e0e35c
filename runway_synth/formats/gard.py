"""GARD: diffusion images, each with the corners of the LARD photo that it was drawn from."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from runway_synth.formats.entries import Entry, Shape, Source, points_of, split_named_in
from runway_synth.formats.sidecar import condition
from runway_synth.tables import read_json, read_text

_NOTES = ("dataset", "sourceImage", "variant", "prompt", "negative_prompt", "seed", "model")


def _listed_splits(source: Source) -> dict[str, str | None]:
    listings = [
        path for path in source.files(".txt") if path.stem.lower() in ("train", "val", "test")
    ]
    return {
        PureWindowsPath(line.strip()).name.removesuffix(".png"): split_named_in(path.stem)
        for path in listings
        for line in read_text(path).splitlines()
    }


def _entry(source: Source, path: Path, split: str | None) -> Entry:
    labels = read_json(path)
    words = str(labels.get("variant") or "").split("+")
    weather = next(filter(None, (condition("weather", word) for word in words)), None)
    lighting = next(filter(None, (condition("lighting", word) for word in words)), None)
    return Entry(
        str(path),
        source.find_image(path.stem + ".png", path.parent),
        shapes=[
            Shape(
                "runway", corners=points_of(labels["runwayLabel"], 4).reshape(4, 2), is_target=True
            )
        ],
        group=str(labels["sourceImage"]),
        template=PureWindowsPath(labels["sourceImage"]).stem,
        split=split,
        # GARD names night wherever it drew one, so weather alone means day.
        columns={
            "weather": weather,
            "lighting": lighting or (weather and "day"),
            "origin": "diffusion",
            "view": "approach",
        },
        notes={name: labels[name] for name in _NOTES if name in labels}
        | {"template_split": "test"},
    )


def read(source: Source) -> Iterator[Entry]:
    """GARD's masks are drawn from the same corners, so they aren't read."""
    splits = _listed_splits(source) if source.path.is_dir() else {}
    source.notices.append(
        "GARD's templates are LARD's real test photos: don't test on those after training on this"
    )
    for path in source.files(".json"):
        with source.reading(path):
            yield _entry(source, path, splits.get(path.stem))
    for image in source.files(".png") if source.path.is_dir() else ():
        if not image.name.lower().endswith(".mask.png") and not source.find(
            image.parent, image.stem + ".json"
        ):
            source.faults.append(f"{image}: its .json label is missing")
