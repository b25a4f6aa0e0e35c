"""A film of model-labelled rows, with each runway's corners and the pose drawn on."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps
from tqdm.auto import tqdm

from runway_synth.core.files import expanded
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.collection import ImageSet
from runway_synth.formats.films import FILMS, film_width_px, write_film
from runway_synth.labels.drawing import PREDICTION_COLOUR, annotated, draw_corners
from runway_synth.labels.sample import Sample

STILLS_PER_S = 2.0
LEAST_WIDTH_PX, MOST_WIDTH_PX = 640, 1920


def check_film(film: Path, source: str | Path, frames: int) -> None:
    if film.suffix.lower() not in FILMS:
        raise RunwaySynthError(f"--film must end in {' or '.join(FILMS)}, not '{film.name}'")
    if expanded(film).resolve().is_relative_to(expanded(source).resolve()):
        raise RunwaySynthError(f"the film can't go to {film}, which is the source or lies in it")
    film_width_px(film, frames, MOST_WIDTH_PX)


def _caption(sample: Sample) -> str:
    columns = sample.columns
    if not sample.objects:
        return "nothing found"
    text = f"confidence {columns['confidence'][0]:.2f}"
    if not sample.camera:
        return text
    side = "right" if columns["offset_m"] >= 0 else "left"
    return (
        f"{text}   {columns['distance_m']:,.0f} m to go   {columns['height_m']:,.0f} m high   "
        f"{abs(columns['offset_m']):,.1f} m {side}"
    )


def _frame(sample: Sample, size_wh: tuple[int, int]) -> Array:
    picture, scale = annotated(sample, size_wh[0], ()), size_wh[0] / sample.size_wh[0]
    for label in sample.objects or ():
        corners = None if (own := sample.corners_of(label)) is None else own * scale
        draw_corners(picture, np.multiply(label.bbox, scale), corners, PREDICTION_COLOUR)
    if picture.shape[1::-1] != size_wh:
        picture = np.array(ImageOps.pad(Image.fromarray(picture), size_wh))
    height_px = max(size_wh[0] // 40, 18)
    picture[-height_px:] //= 3
    place = (height_px // 3, size_wh[1] - height_px // 3)
    font = cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(picture, _caption(sample), place, font, height_px / 42, (255,) * 3, 1, cv2.LINE_AA)
    return picture


def write_overlay_film(samples: ImageSet, out: Path) -> None:
    """Frames of a video keep their pace, and other pictures show for half a second each."""
    times_s = samples.rows.columns(["time_s"])["time_s"].to_numpy()
    steps_s = np.diff(times_s)[np.diff(times_s) > 0]
    width, height = samples.sample(0).size_wh
    width_px = film_width_px(out, len(samples), min(max(width, LEAST_WIDTH_PX), MOST_WIDTH_PX))
    size_wh = width_px, round(height * width_px / width)
    frames = (_frame(s, size_wh) for s in tqdm(samples, out.name, len(samples), unit="frame"))
    write_film(frames, out, 1 / float(steps_s.mean()) if len(steps_s) else STILLS_PER_S)
