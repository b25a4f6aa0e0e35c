"""Draws the pictures in docs/images."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import BACKGROUNDS, DEBRIS, DEBRIS_CLASSES, LIGHTINGS, WEATHERS
from runway_synth.labels.drawing import USUAL_OVERLAYS, annotated, contact_sheet
from runway_synth.labels.sample import Sample
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.conditions import MINIMA
from runway_synth.recipe.loading import load_recipe

FOLDER = Path(__file__).parents[1] / "docs" / "images"
TILE_PX = 180
FILM_WIDTH_PX, FILM_FRAMES_PER_S = 720, 12
# A precision runway on a coast, through a faultless camera.
SHOWPIECE: Row = {
    "seed": 3,
    "size": "1200x540",
    "conditions": {"weather": "clear", "lighting": "day", "background": "coastal"},
    "airport": {"runways": 1, "length_m": 2600, "width_m": 45, "markings": "precision"},
    "airport.surface": "paved",
    "effects": False,
}


def scene(index: int, distance_m: float, cockpit: bool = False, **conditions: str) -> Sample:
    overrides = {
        "conditions": {"weather": "clear", "lighting": "day"} | conditions,
        "pose": {"distance_m": distance_m, "no_runway_share": 0, "fov_deg": 50, "pitch_deg": -4},
        "pose.yaw_deg": 2,
        "pose.lateral_angle_deg": 1,
        "pose.vertical_angle_deg": 4,
        "airport": {"surface": "paved", "length_m": 2600},
        "effects": {"cockpit": cockpit, "dirt": 0, "undercarriage": 0, "exposure_error": 0},
    }
    return pipeline_for(load_recipe("approach", overrides), "train").sample(index)


def save(name: str, pixels: Array) -> None:
    FOLDER.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(FOLDER / f"{name}.jpg", quality=85)


def captioned(tile: Array, text: str) -> Array:
    caption = np.full((22, tile.shape[1], 3), 22, np.uint8)
    cv2.putText(caption, text, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (235,) * 3, 1, cv2.LINE_AA)
    return np.vstack([tile, caption])


def debris_tile(name: str) -> Array:
    """One object of a class, close up, under its name."""
    alone = {
        "debris": {"classes": name, "count": 1, "viewpoint": "handheld"},
        "effects": {"blur": False, "exposure_error": False, "colour_cast": False},
    }
    calm = {"conditions": {"lighting": "day", "surface_state": "dry"}, "world.pavement_wear": False}
    rows = pipeline_for(
        load_recipe("debris", alone | calm, size="768x768", seed=len(name)), "train"
    )
    for sample in map(rows.sample, itertools.count()):
        boxes = [label.bbox for label in sample.objects or () if label.category >= DEBRIS]
        left, top, width, height = boxes[0] if boxes else (0, 0, 0, 0)
        side = round(1.25 * max(width, height))
        middle = np.array([left + width / 2, top + height / 2])
        if side > 0.7 * TILE_PX and (abs(middle - 384) + side / 2 < 384).all():  # Large and whole.
            break
    window = cv2.getRectSubPix(sample.image, (side, side), middle.tolist())
    return captioned(cv2.resize(window, (TILE_PX, TILE_PX), interpolation=cv2.INTER_AREA), name)


def minima_sheet() -> Array:
    """CAT I, II and III at decision height by day and by night, each above its labels."""
    steps = [
        {"minima": name, "height_m": limits.decision_height_m} for name, limits in MINIMA.items()
    ]
    straight = {"sweep": steps, "pose": {"yaw_deg": 0, "pitch_deg": -6, "fov_deg": 60}}
    straight |= {"effects": {"cockpit": False, "undercarriage": False, "dirt": False}}
    rows = []
    for lighting in ("day", "night"):
        recipe = load_recipe("approach", straight | {"conditions.lighting": lighting})
        shown = list(pipeline_for(recipe, "train").samples(range(3)))
        rows += [contact_sheet(shown, 3, 480, drawn) for drawn in ((), USUAL_OVERLAYS)]
    return np.vstack(rows)


def camera_sheets() -> None:
    """A picture for each recipe in docs/cameras.md."""
    fair = {"conditions": {"weather": "clear", "lighting": "day"}, "seed": 4}
    barrel = {"size": "960x540", "fx": 600, "fy": 590, "cx": 470, "cy": 280}
    barrel |= {"distortion": [-0.28, 0.08, 0.001, 0, 0]}
    fisheye = {
        "model": "fisheye",
        "size": "640x640",
        "fx": 200,
        "fy": 200,
        "cx": 319.5,
        "cy": 319.5,
    }
    left = {"size": "752x480", "fx": 460, "fy": 460, "cx": 375.5, "cy": 239.5}
    low = {"distance_m": 40, "height_m": 12, "yaw_deg": 14, "pitch_deg": -4}
    level = {"distance_m": 250, "yaw_deg": 0, "pitch_deg": 0}
    mount = {"position_m": [1.2, 0, 0.3], "pitch_deg": -15}
    sensor = {"colour": "mono", "exposure_s": 0.02, "shutter": "rolling"}

    def rows(
        camera: Row, more: Row, indices: Sequence[int] = (0,), name: str = "approach"
    ) -> list[Sample]:
        recipe = load_recipe(name, fair | {"camera": camera} | more)
        return list(map(pipeline_for(recipe, "train").sample, indices))

    start = {"sequence": {"start_m": 2500, "offset_m": 40}}
    for name, shown, overlays in (
        ("calibrated", rows({"calibration": barrel}, {"pose": low}), ("mask", "lines")),
        ("fisheye", rows({"calibration": fisheye}, {"pose": low}), ("mask", "lines")),
        ("mount", rows({}, {"pose": level}) + rows({"mount": mount}, {"pose": level}), ()),
        (
            "rig",
            rows({"calibration": [left, left | {"position_m": [1, 0, 0]}]}, {"pose": low}, (0, 1)),
            (),
        ),
        ("sensor", rows(sensor, {"pose": low}), ()),
        ("landing", rows({"colour": "mono"}, start, (40, 150, 195, 240), "sequences"), ()),
    ):
        save(f"camera-{name}", contact_sheet(shown, 2, 480 if len(shown) > 1 else 640, overlays))


def landing_film() -> None:
    """The README's film. It runs at over twice the true speed, to keep the file small."""
    flown = {"frames": 80, "start_m": 850, "duration_s": 17, "speed_m_s": 65, "turbulence": 0.6}
    recipe = load_recipe("sequences", SHOWPIECE | {"sequence": flown, "pose.fov_deg": 50})
    first, *others = (
        Image.fromarray(annotated(sample, FILM_WIDTH_PX, ("mask", "boxes", "corners")))
        for sample in pipeline_for(recipe, "train").samples(range(int(flown["frames"])))
    )
    # With kmax=1 each frame is coded whole, or blocks of earlier ones would linger.
    options: Row = {"duration": 1000 // FILM_FRAMES_PER_S, "loop": 0, "quality": 45, "kmax": 1}
    first.save(FOLDER / "landing.webp", save_all=True, append_images=others, **options)


def labels_sheet() -> Array:
    """One row under each kind of label in turn, for docs/schema.md."""
    pose = {"distance_m": 130, "height_m": 30, "yaw_deg": 3, "pitch_deg": -6, "fov_deg": 45}
    lit = {"pose": pose, "output.depth": True, "conditions.light_intensity": 1}
    sample, tiles = pipeline_for(load_recipe("approach", SHOWPIECE | lit), "train").sample(0), []
    for name, overlays in {
        "mask": ("mask",),
        "marking_mask": ("markings",),
        "objects and corners": ("boxes", "corners"),
        "lines and horizon": ("lines",),
        "lights": ("lights",),
        "depth": ("depth",),
    }.items():
        tiles.append(captioned(annotated(sample, 640, overlays), name))
    return np.vstack([np.hstack(tiles[n : n + 2]) for n in range(0, len(tiles), 2)])


def guide_sheets() -> None:
    """The sweep of docs/recipes.md, and the variants of docs/variants.md."""
    near = SHOWPIECE | {"pose.distance_m": 300, "size": "960x540"}
    sweep = {"lighting": ["day", "night"], "visibility_m": [500, 2000, 10_000]}
    swept = pipeline_for(load_recipe("approach", near | {"sweep": sweep}), "train")
    save("sweep", contact_sheet(swept.samples(range(6)), 3, 480, ()))
    usual = {key: near[key] for key in near if key not in ("conditions", "effects")}
    usual |= {"conditions.background": "coastal", "variants.count": 6}
    varied = pipeline_for(load_recipe("variants", usual), "train")
    save("variants", contact_sheet(varied.samples(range(6)), 3, 480, ("mask", "corners")))


def main() -> None:
    landing_film()
    save("labels", labels_sheet())
    guide_sheets()
    camera_sheets()
    save("minima", minima_sheet())
    tiles = [debris_tile(name) for name in DEBRIS_CLASSES]
    tiles.append(np.full_like(tiles[0], 22))
    save("debris-classes", np.vstack([np.hstack(tiles[n : n + 8]) for n in range(0, 32, 8)]))
    for name, columns, overlays in (
        ("ground", 3, ()),
        ("debris", 4, ("boxes",)),
        ("overhead", 4, ("boxes",)),
    ):
        samples = pipeline_for(load_recipe(name), "train").samples(range(12 if columns == 3 else 8))
        save(name, contact_sheet(samples, columns, 1440 // columns, overlays))
    for name, values, index in (
        ("weather", WEATHERS, 46),
        ("lighting", LIGHTINGS, 15),
        ("background", BACKGROUNDS, 14),
    ):
        samples = (
            scene(index, 500 if name == "weather" else 900, False, **{name: value})
            for value in values
        )
        save(name, contact_sheet(samples, 2 if len(values) == 4 else 3, 640, overlays=()))
    save(
        "default",
        contact_sheet(map(pipeline_for(load_recipe(), "train").sample, range(16)), overlays=()),
    )
    shown = [
        scene(41, 420, background="mountainous"),
        scene(24, 700, cockpit=True, background="coastal"),
        scene(15, 500, background="urban", weather="rain", lighting="night"),
    ]
    rows = [
        np.hstack([annotated(sample, 560, overlays) for sample in shown])
        for overlays in ((), ("mask", "boxes", "corners"))
    ]
    save("readme", np.vstack(rows))


if __name__ == "__main__":
    main()
