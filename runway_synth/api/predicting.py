"""Runs a model over pictures, a video or a dataset, and stores what it finds as a dataset."""

import math
import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from runway_synth.api.importing import SHARD_ROWS, import_dataset
from runway_synth.api.models import ModelLike, open_model
from runway_synth.api.overlay_film import check_film, write_overlay_film
from runway_synth.core.files import expanded
from runway_synth.core.outcomes import Outcome
from runway_synth.core.types import Array, Row
from runway_synth.errors import RunwaySynthError
from runway_synth.formats import video
from runway_synth.formats.collection import ImageSet, open_image_set
from runway_synth.formats.folders import IMAGE_SUFFIXES
from runway_synth.geometry.lenses import Lens
from runway_synth.geometry.pose_solver import runway_axes, runway_corners_m
from runway_synth.labels.columns import to_row
from runway_synth.labels.encoding import Encoding
from runway_synth.labels.predicted import PREDICTED, PREDICTED_COLUMNS
from runway_synth.labels.sample import Sample
from runway_synth.models.detections import CONFIDENT, check_confidence
from runway_synth.models.predictors.labelling import labelled, posed
from runway_synth.models.predictors.outputs import with_corners
from runway_synth.models.predictors.predictor import Predictor
from runway_synth.pipeline.own_columns import conformed
from runway_synth.pipeline.runner import BuildReport, run
from runway_synth.recipe.loading import load_recipe
from runway_synth.recipe.names import check_config_name
from runway_synth.store.folder import DatasetFolder
from runway_synth.store.manifest import MANIFEST, MODEL_LABELLED, Manifest, Origin

EVERY_FRAME_PER_S = 1000.0


@dataclass(frozen=True)
class _Survey:
    """The lens and the runway that a pose needs: the user's, or else each row's own."""

    lens: Lens | None
    corners_m: Array | None

    def lens_for(self, sample: Sample) -> Lens | None:
        if not self.lens:
            return sample.camera.lens if sample.camera else None
        (width, height), (own_width, own_height) = sample.size_wh, self.lens.size_wh
        if abs(width * own_height - height * own_width) > max(own_width, own_height):
            raise RunwaySynthError(
                f"{sample.id} is {width}x{height}, which is not the shape of the calibration's "
                f"{own_width}x{own_height}"
            )
        return self.lens.resized(sample.size_wh)

    def corners_for(self, sample: Sample) -> Array | None:
        own_m = next((r.corners_world_m for r in sample.runways or () if r.is_target), None)
        if self.corners_m is not None or own_m is None:
            return self.corners_m
        threshold_m, axes = runway_axes(own_m)
        return np.asarray((own_m - threshold_m) @ axes.T)

    def check(self, sample: Sample) -> None:
        has_lens, has_runway = bool(self.lens_for(sample)), self.corners_for(sample) is not None
        if (self.lens and not has_runway) or (self.corners_m is not None and not has_lens):
            raise RunwaySynthError("a pose needs both --calibration and --runway")


def _lens_of(calibration: str | Path, camera: str | None, camera_model: str | None) -> Lens:
    given: Row = {"camera.calibration": calibration, "camera.model": camera_model}
    cameras = load_recipe(overrides=given).camera.calibration  # type: ignore[union-attr]
    named = [own for own in cameras if camera in (None, own.name)]
    if len(named) != 1:
        names = ", ".join(own.name for own in cameras)
        raise RunwaySynthError(f"{calibration} holds {names}; name one of them with --camera")
    return named[0].lens(None)


def _corners_of(runway: str | Sequence[float], rise_m: float) -> Array:
    words = re.split(r"\s*[xX\u00d7*]\s*", runway.strip()) if isinstance(runway, str) else runway
    try:
        width_m, length_m = sorted(float(str(word).removesuffix("m")) for word in words)
    except ValueError:
        width_m = length_m = math.nan
    if not (2 <= width_m <= 200 and 30 <= length_m <= 12_000):
        raise RunwaySynthError(
            f"runway: {runway!r} is not its length by its width in metres, such as 3000x45"
        )
    if not abs(rise_m) < 0.25 * length_m:
        raise RunwaySynthError(f"rise: no runway of {length_m:g} m rises by {rise_m:g} m")
    return runway_corners_m(length_m, width_m, rise_m)


@dataclass(frozen=True)
class _PredictionJob:
    split: str
    source: ImageSet
    predictor: Predictor
    confidence: float
    survey: _Survey
    origin: Origin
    base, kept = None, ()

    @property
    def rows(self) -> int:
        return len(self.source)

    @property
    def prepare(self) -> Callable[[int], Sample]:
        return self.source.sample

    def finish(self, prepared: Iterable[Sample]) -> Iterator[Outcome[Row]]:
        stage = {"name": "predict", "model": self.predictor.name, "labels": "model-labelled"}
        for sample in prepared:
            found = (d for d in self.predictor.detect(sample) if d.confidence >= self.confidence)
            made = labelled(sample, list(map(with_corners, found))).through(stage)
            lens, corners_m = self.survey.lens_for(sample), self.survey.corners_for(sample)
            made = posed(made, lens, corners_m) if lens and corners_m is not None else made
            yield Outcome(conformed(to_row(made, Encoding()), self.origin.columns))


def _job(
    source: ImageSet, predictor: Predictor, confidence: float, survey: _Survey
) -> _PredictionJob:
    ((split, stored),), lens = source.splits.items(), survey.lens
    settings = {
        "confidence": confidence,
        "lens": lens and [lens.model, lens.intrinsics.tolist(), lens.distortion.tolist()],
        "runway": None if survey.corners_m is None else survey.corners_m.tolist(),
    }
    credits = [text for text in stored.origin.credits if not text.startswith(MODEL_LABELLED)]
    origin = Origin(
        recipe={"predict": settings},
        generator="predict",
        inputs={"the model": predictor.fingerprint, "the source": source.fingerprint},
        imported=stored.origin.imported,
        credits=[*credits, f"{MODEL_LABELLED} {predictor.name}; no person has checked the labels"],
        groups=sorted(
            {*stored.origin.groups, *source.rows.columns(["group"])["group"].to_pylist()}
        ),
        columns={column.name: column.feature for column in PREDICTED_COLUMNS},
    )
    return _PredictionJob(split, source, predictor, confidence, survey, origin)


def _as_dataset(source: str | Path, scratch: Path, timing: Row) -> ImageSet:
    """Files go through `import`, which checks them, turns them upright and finds their groups."""
    path, format = expanded(source), None
    if path.exists() and not (path / MANIFEST).exists():
        suffixes = {file.suffix.lower() for file in (path.rglob("*") if path.is_dir() else [path])}
        formats = {"video": video.SUFFIXES, "imagefolder": IMAGE_SUFFIXES}
        found = [name for name in formats if suffixes & set(formats[name])]
        if len(found) != 1:
            held = (
                "both videos and pictures; name a file or a folder of one kind"
                if found
                else "no picture or video"
            )
            raise RunwaySynthError(f"{source} holds {held}")
        (format,) = found
    elif not path.exists() and ":" not in str(source):
        raise RunwaySynthError(f"{source} doesn't exist")
    if timing and format != "video":
        raise RunwaySynthError("a start, an end and a frame rate are for videos")
    if not format:
        return open_image_set(source)
    options: Row = {"frames_per_s": EVERY_FRAME_PER_S, "keep_duplicates": True} | timing
    import_dataset(format, path, scratch, **options)
    return open_image_set(scratch)


def predict(
    model: ModelLike,
    source: str | Path,
    out: str | Path,
    *,
    confidence: float = CONFIDENT,
    calibration: str | Path | None = None,
    camera: str | None = None,
    camera_model: str | None = None,
    runway: str | Sequence[float] | None = None,
    rise_m: float | None = None,
    film: str | Path | None = None,
    frames_per_s: float | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    name: str = PREDICTED,
    overwrite: bool = False,
) -> BuildReport:
    """Label pictures with a model, into a dataset that is marked as model-labelled.

    Args:
        model: `built-in`, a folder of ours, an Ultralytics or ONNX file, or a function.
        source: A picture, a video, a folder of either, or a dataset.
        out: The folder to write.
        confidence: Fainter detections are left out.
        calibration: The camera's OpenCV, ROS or Kalibr file. With `runway`, rows get a pose.
        camera: Which camera of that file, if it has several.
        camera_model: `pinhole` or `fisheye`, if that file doesn't say.
        runway: Its length from threshold to threshold and its width in metres, as "3000x45".
        rise_m: Its far threshold's height above its near one; by default 0, with a warning.
        film: An .mp4 or .gif to draw the predictions into.
        frames_per_s: How many frames of a video to take; by default, all.
        start_s: Where to start in a video.
        end_s: Where to stop.
        name: The config's name.
        overwrite: Replace what is there, if it was made otherwise.

    Example:
        runway_synth.predict("built-in", "landing.mp4", "predictions", film="corners.mp4")
    """
    check_confidence(confidence)
    if ((camera or camera_model) and not calibration) or (rise_m and not runway):
        raise RunwaySynthError("a camera goes with --calibration, and a rise with --runway")
    out, name = expanded(out), check_config_name(name)
    DatasetFolder(out).manifest()  # Refuses a folder of other files before any work.
    survey = _Survey(
        _lens_of(calibration, camera, camera_model) if calibration else None,
        _corners_of(runway, rise_m or 0) if runway else None,
    )
    timing = {"frames_per_s": frames_per_s, "start_s": start_s, "end_s": end_s}
    with tempfile.TemporaryDirectory() as scratch:
        timing = {key: value for key, value in timing.items() if value is not None}
        samples = _as_dataset(source, Path(scratch, "source"), timing)
        if samples.folder.resolve() == out.resolve() and samples.config == name:
            raise RunwaySynthError("that would replace the source; give another --out or --name")
        survey.check(samples.sample(0))
        if runway and rise_m is None:
            warnings.warn(
                "the runway is taken to be level; a slope of 1% would put heights out by 1% of "
                "the distance. --rise gives the far threshold's height above the near one",
                stacklevel=2,
            )
        if film:
            check_film(Path(film), source, len(samples))
        predictor = open_model(model, confidence)
        parts = (
            ImageSet(samples.folder, samples.config, {s: samples.splits[s]}) for s in samples.splits
        )
        jobs = [_job(part, predictor, confidence, survey) for part in parts]
        report = run(jobs, out, name, SHARD_ROWS, workers=1, overwrite=overwrite)
    if film and report.finished:
        stored = Manifest.of(out).select(name)
        made = ImageSet(out, name, {split: stored[split] for split in samples.splits})
        write_overlay_film(made, expanded(film))
    return report
