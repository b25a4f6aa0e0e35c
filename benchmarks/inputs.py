"""`inputs.py NAME FOLDER` makes what a case reads, from FOLDER/set."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from cases import TEST_ROWS

import runway_synth
from runway_synth.formats.alina import LABEL_FRAME_WH
from runway_synth.formats.collection import open_image_set
from runway_synth.labels.encoding import Encoding
from runway_synth.labels.sample import Sample
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe


def _samples(out: Path) -> Iterator[Sample]:
    samples = open_image_set(out.parent / "set")
    return (samples.sample(n, ("mask", "marking_mask")) for n in range(len(samples)))


def _write(path: Path, content: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def gard(out: Path) -> None:
    for sample in _samples(out):
        corners = np.array([(0.4, 0.8), (0.6, 0.8), (0.52, 0.5), (0.49, 0.5)]) * sample.size_wh
        labels = {"runwayLabel": corners.tolist(), "sourceImage": sample.group}
        _write(out / f"{sample.id}.png", Encoding("png").image(sample.image))
        _write(out / f"{sample.id}.json", json.dumps(labels))


def fs2020(out: Path) -> None:
    for sample in _samples(out):
        red = (np.asarray(sample.mask) == 1)[..., None] * np.array([255, 0, 0], np.uint8)
        _write(out / "train" / f"{sample.id}.jpg", bytes(sample.picture))
        _write(out / "labels/train" / f"{sample.id}.png", Encoding("png").image(red))


def alina(out: Path) -> None:
    for sample in _samples(out):
        size_wh = min(sample.size_wh, LABEL_FRAME_WH)
        paint = cv2.resize(
            np.asarray(sample.marking_mask), size_wh, interpolation=cv2.INTER_NEAREST
        )
        _write(out / f"{sample.id}.jpg", bytes(sample.picture))
        _write(out / f"{sample.id}.txt", "".join(f"{x} {y}\n" for y, x in np.argwhere(paint)))


def video(out: Path) -> None:
    out.mkdir()
    with av.open(out / "clip.mp4", "w") as clip:
        track = clip.add_stream("libx264", 2, {"preset": "ultrafast"})
        track.width, track.height = next(_samples(out)).size_wh
        for sample in _samples(out):
            clip.mux(track.encode(av.VideoFrame.from_ndarray(sample.image, "rgb24")))
        clip.mux(track.encode())


def results(out: Path) -> None:
    """Five detections near each labelled box."""
    rng = np.random.default_rng(0)
    coco = json.loads((out.parent / "coco/annotations/instances_train.json").read_text())
    found = [
        {name: note[name] for name in ("image_id", "category_id")}
        | {"bbox": np.abs(note["bbox"] + rng.normal(0, 2, 4)).tolist(), "score": rng.random()}
        for note in coco["annotations"] * 5
    ]
    _write(out, json.dumps(found))


def test(out: Path) -> None:
    runway_synth.build(out=out, splits={"test": TEST_ROWS}, size=next(_samples(out)).size_wh)


def gan(out: Path) -> None:
    """A single step, since the weights change no timing."""
    stored = out.parent / "set"
    runway_synth.train_model("cyclegan", stored, out, reference=stored, steps=1)


def paint(out: Path) -> None:
    runway_synth.train_model("paint", out.parent / "set", out, steps=1)


def detector(out: Path) -> None:
    runway_synth.train_model("detector", out.parent / "set", out, steps=10)


def airfield(out: Path) -> None:
    """An invented runway that points north, and a log of a landing on it."""
    _write(
        out / "runways.csv",
        "airport_ident,length_ft,width_ft,surface,le_ident,le_latitude_deg,le_longitude_deg,"
        "le_elevation_ft,he_ident,he_latitude_deg,he_longitude_deg,he_elevation_ft\n"
        "XBEN,7300,148,ASP,36,48.0,11.0,0,18,48.02,11.0,0\n",
    )
    lines = ["time_s,lat,lon,altitude_m"]
    for second in range(120):
        before_m = 65 * (90 - second) + max(second - 95, 0) ** 2
        height_m = 3 + 0.052 * max(before_m + 300, 0)
        lines.append(f"{second},{48 - before_m / 111_200},11.0,{height_m}")
    _write(out / "log.csv", "\n".join(lines))


def kernels(_: Path) -> None:
    """Fills their cache, so that no case pays for compiling."""
    recipe = load_recipe(
        "variants", {"variants.border": "fill", "effects.cockpit": 0.5}, size="96x64"
    )
    list(pipeline_for(recipe, "train").samples(range(100)))
    for name in ("approach", "ground", "debris", "overhead"):
        list(pipeline_for(load_recipe(name, size="96x64"), "train").samples(range(100)))


MAKERS: tuple[Callable[[Path], None], ...] = (
    gard,
    fs2020,
    alina,
    video,
    results,
    test,
    gan,
    paint,
    detector,
    airfield,
    kernels,
)

if __name__ == "__main__":
    name, folder = sys.argv[1], Path(sys.argv[2])
    if maker := {maker.__name__: maker for maker in MAKERS}.get(name):
        maker(folder / name)
    else:
        runway_synth.export_dataset(name, folder / "set", folder / name)
