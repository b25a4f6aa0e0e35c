"""Writes pictures for people: contact sheets, landings as video, and single rows."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm.auto import tqdm

from runway_synth.api.building import for_one_split
from runway_synth.core.files import replacing
from runway_synth.core.types import Row
from runway_synth.core.workers import mapped
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.films import FILMS, film_width_px, write_film
from runway_synth.labels.columns import PICTURE_COLUMNS, from_row
from runway_synth.labels.drawing import OVERLAYS, annotated, contact_sheet
from runway_synth.labels.sample import Sample
from runway_synth.pipeline.pipeline import pipeline_for, split_names
from runway_synth.recipe.loading import built_in_names, load_recipe, revised
from runway_synth.store.manifest import MANIFEST, Manifest
from runway_synth.store.shards import StoredRows

STILLS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}


def _open(
    source: str,
    config: str | None,
    split: str | None,
    overrides: Mapping[str, Any],
    fields: dict[str, Any],
) -> tuple[Callable[[Iterable[int]], Iterator[Sample]], int | None, dict[str, Any]]:
    """A way to get samples, how many there are if that is limited, and their recipe."""
    folder = Path(source)
    if (folder / MANIFEST).exists() or (folder.is_dir() and source not in built_in_names()):
        if overrides or any(value is not None for value in fields.values()):
            raise RunwaySynthError("--set, --size and --seed change a recipe, not a stored dataset")
        stored = next(iter(Manifest.of(folder).select(config, split).values()))
        rows = StoredRows(folder, stored.shards)
        return (
            lambda picks: (from_row(rows[n]) for n in picks),
            len(rows),
            stored.origin.recipe,
        )
    recipe = load_recipe(
        source,
        for_one_split(source, overrides, **fields),
        **fields,
        splits={split or "train": 1} if "airport.idents" in overrides else None,
    )
    split = split or split_names(recipe)[0]
    job = pipeline_for(recipe, split)
    return job.samples, job.rows if recipe.source.path else None, job.origin.recipe


def write_preview(
    source: str,
    out: Path,
    rows: int,
    config: str | None,
    split: str | None,
    overlays: Collection[str],
    overrides: Mapping[str, Any],
    **fields: Any,
) -> None:
    suffix = out.suffix.lower()
    if suffix not in (*STILLS, *FILMS):
        raise RunwaySynthError(
            f"--out must end in {', '.join([*STILLS, *FILMS])}, not '{out.name}'"
        )
    if unknown := set(overlays) - set(OVERLAYS):
        raise RunwaySynthError(f"overlay '{min(unknown)}' is not one of {', '.join(OVERLAYS)}")
    samples, available, recipe = _open(source, config, split, overrides, fields)
    landing = revised(recipe) if recipe.get("sequence") is not None else None
    landing = landing if landing and landing.view.kind.rows_per_scene(landing) > 1 else None
    cameras, per_landing = (
        (landing.cameras, landing.view.kind.rows_per_scene(landing)) if landing else (1, rows)
    )
    if suffix in STILLS:
        span = per_landing * cameras
        span = min(span, available or span)
        picks = sorted({n * span // min(rows, span) for n in range(min(rows, span))})
        sheet = contact_sheet(samples(picks), overlays=overlays)
        with replacing(out) as file:
            Image.fromarray(sheet).save(file, STILLS[suffix], quality=90)
        return
    if not landing:
        raise RunwaySynthError(f"{source} holds single frames; a video needs the sequences recipe")
    frames = min(per_landing, available // cameras if available else per_landing)
    first, second = samples([0, cameras * (frames > 1)])
    width_px, step_s = first.size_wh[0], second.columns["time_s"] - first.columns["time_s"]
    width_px = film_width_px(out, frames, width_px)
    with mapped(
        lambda index: annotated(next(samples([index * cameras])), width_px, overlays),
        range(frames),
        None,
    ) as pictures:
        write_film(
            iter(tqdm(pictures, total=frames, unit="frame")),
            out,
            1 / (step_s or 1),
        )


def write_row(row: Row, out: Path) -> list[Path]:
    """Save a decoded row as its image, with its masks and its other columns beside it."""
    if out.suffix.lower() not in STILLS:
        raise RunwaySynthError(f"--out must end in {', '.join(STILLS)}, not '{out.name}'")
    paths = {"image": out, "depth": out.with_suffix(".depth.tiff")}
    paths |= {name: out.with_suffix(f".{name}.png") for name in ("mask", "marking_mask")}
    out.parent.mkdir(parents=True, exist_ok=True)
    for name, path in paths.items():
        if row[name]:
            row[name].save(path, quality=95) if name == "image" else row[name].save(path)
    labels = out.with_suffix(".json")
    labels.write_text(
        json.dumps({name: row[name] for name in row if name not in PICTURE_COLUMNS}, indent=1)
    )
    return [path for name, path in paths.items() if row[name]] + [labels]
