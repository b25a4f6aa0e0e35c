"""`runway-synth train KIND`: checks what was asked for, reads the data, and starts the loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field, ValidationError, field_validator

from runway_synth.core.files import expanded
from runway_synth.core.types import Row
from runway_synth.core.vocabulary import RUNWAY
from runway_synth.errors import RunwaySynthError, require
from runway_synth.formats.collection import ImageSet, lineage, open_to_learn_from
from runway_synth.labels.columns import from_row
from runway_synth.labels.encoding import open_picture
from runway_synth.labels.sample import Sample
from runway_synth.models.backbone import Backbone, pretrained
from runway_synth.models.box_classifier import DEFAULT_EMBEDDING
from runway_synth.models.diffusion.settings import DiffusionSettings
from runway_synth.models.locating import locate
from runway_synth.models.saving import write_lineage
from runway_synth.models.training.box_classifying import embedding_for
from runway_synth.models.training.crops import in_memory, labels_of, rows_to_read
from runway_synth.models.training.denoising import DenoisingTask
from runway_synth.models.training.loop import TrainingTask, fit, is_trained
from runway_synth.models.training.paint import PaintTask
from runway_synth.models.training.recognising import DetectorTask
from runway_synth.models.training.translating import TranslationTask
from runway_synth.recipe.values import Section, explain
from runway_synth.store.classes import classes_in, classes_named

CONDITIONED = ("weather", "lighting", "background")


class _Common(Section):
    seed: int = Field(default=0, ge=0, lt=2**63)
    steps: int = Field(default=3000, ge=1)
    batch_size: int = Field(default=16, ge=1, le=1024)
    learning_rate: float = Field(default=1e-3, gt=0, le=1)


class CycleganSettings(_Common):
    batch_size: int = Field(default=4, ge=1, le=1024)
    learning_rate: float = Field(default=4e-4, gt=0, le=1)
    size: int = Field(default=128, ge=32, le=1024, multiple_of=16)
    width: int = Field(default=32, ge=8, le=512)
    paired: bool = False


class DdpmSettings(_Common):
    size: int = Field(default=32, ge=16, le=512, multiple_of=8)
    width: int = Field(default=32, ge=8, le=512, multiple_of=8)
    mode: Literal["masks", "joint", "unconditional"] = "masks"


class LoraSettings(_Common):
    steps: int = Field(default=1000, ge=1)
    batch_size: int = Field(default=1, ge=1, le=64)
    learning_rate: float = Field(default=1e-4, gt=0, le=1)
    model: str = DiffusionSettings().model
    prompt: str = DiffusionSettings().prompt
    size: int = Field(default=1024, ge=32, le=2048, multiple_of=16)
    rank: int = Field(default=8, ge=1, le=256)
    on_cpu: bool = False


class PaintSettings(_Common):
    steps: int = Field(default=1500, ge=1)
    batch_size: int = Field(default=8, ge=1, le=1024)
    learning_rate: float = Field(default=2e-3, gt=0, le=1)
    backbone: str = "microsoft/resnet-18"


class DetectorSettings(Section):
    seed: int = Field(default=0, ge=0, lt=2**63)
    steps: int = Field(default=1500, ge=1)
    backbone: str = "microsoft/resnet-18"
    embedding: str = DEFAULT_EMBEDDING
    classes: tuple[str, ...] = ("runway",)

    @field_validator("classes", mode="before")
    @classmethod
    def _list_classes(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


KINDS: dict[str, type[Section]] = {
    "cyclegan": CycleganSettings,
    "ddpm": DdpmSettings,
    "detector": DetectorSettings,
    "lora": LoraSettings,
    "paint": PaintSettings,
}


@dataclass(frozen=True)
class _Masked(Sequence[Sample]):
    """Rows whose masks are decoded on each use, as they would fill the memory otherwise."""

    rows: list[Row]
    planes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, number: Any) -> Any:
        return from_row(self.rows[number], self.planes)


def _with_plane(samples: ImageSet, plane: str) -> _Masked:
    numbers = () if samples.files else rows_to_read(samples)
    rows = [row | {"depth": None} for number in numbers if (row := samples.rows[number])[plane]]
    if plane == "mask":
        rows = [row for row in rows if row["objects"] and RUNWAY in row["objects"]["category"]]
    if not rows:
        raise RunwaySynthError(
            f"no row of {samples.name} has a {plane}{' with a runway' * (plane == 'mask')}"
        )
    return _Masked(rows, (plane, "marking_mask"))


def _labels_known(rows: list[Row]) -> Row:
    """Which labels a model learns to paint, so that its rows keep no others."""
    ids = {
        int(n)
        for row in rows[:: len(rows) // 200 + 1]
        for n in np.flatnonzero(open_picture(row["mask"]).histogram()[:4])
    }
    return {
        "surfaces": sorted(ids),
        "markings": all(row["marking_mask"] for row in rows),
        "columns": {},
    }


def _classes(data: ImageSet, settings: Row) -> list[str]:
    present = [] if data.files else classes_in(data.folder, data.splits.values())
    return classes_named(settings["classes"], present)


def _task(kind: str, data: ImageSet, reference: ImageSet | None, settings: Row) -> TrainingTask:
    if kind == "detector":
        classes = _classes(data, settings)
        rows = [sample for sample in in_memory(data) if sample.objects is not None]
        if not any(labels_of(sample, classes) for sample in rows):
            raise RunwaySynthError(f"no row of {data.name} has an object of a class to detect")
        backbone = Backbone(pretrained(locate(settings["backbone"], "backbone")))
        return DetectorTask(
            backbone, [rows], classes, embedding_for(classes, settings["embedding"])
        )
    if kind == "paint":
        backbone = Backbone(pretrained(locate(settings["backbone"], "backbone")))
        return PaintTask(backbone, _with_plane(data, "marking_mask"), settings)
    if kind == "lora":
        # The pipelines take seconds to import.
        from runway_synth.models.diffusion.families import FLUX, check_fits_device, family_of
        from runway_synth.models.training.lora import LoraTask

        base = locate(settings["model"], "model")
        if (family := family_of(base, "model")) is FLUX:
            raise RunwaySynthError("train lora takes SD 1.5 or SDXL, not Flux")
        check_fits_device(base, "model", "cpu" if settings["on_cpu"] else "auto")
        return LoraTask(in_memory(data), base, family, settings)
    description = {
        "kind": kind,
        "size": settings["size"],
        "width": settings["width"],
        "columns": {},
    }
    if reference:
        return TranslationTask(
            in_memory(data), in_memory(reference), description | {"mode": "unpaired"}, settings
        )
    description["mode"] = mode = settings.get("mode", "masks")
    if mode == "unconditional":
        return DenoisingTask(in_memory(data), description, settings)
    masked = _with_plane(data, "mask")
    description |= _labels_known(masked.rows)
    if kind == "cyclegan":
        return TranslationTask(masked, None, description, settings)
    for name in CONDITIONED if mode == "masks" else ():
        description["columns"][name] = sorted({row[name] for row in masked.rows} - {None})
    return DenoisingTask(masked, description, settings)


def train_model(
    kind: str,
    data: str | Path,
    out: str | Path,
    *,
    reference: str | Path | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Path:
    """Train a model into a folder, or resume there.

    Args:
        kind: detector, cyclegan, ddpm, lora or paint.
        data: The set to learn from.
        out: The folder to write.
        reference: The pictures whose look an unpaired cyclegan learns.
        overwrite: Replace what is there, if it was made otherwise.
        settings: Those of the kind; docs/training.md lists them.

    Example:
        runway_synth.train_model("cyclegan", "my-set", "models/look", reference="my-footage")
    """
    if kind not in KINDS:
        raise RunwaySynthError(f"'{kind}' is not one of {', '.join(KINDS)}")
    if kind in ("ddpm", "lora"):
        require("diffusion", f"train {kind}")
    try:
        chosen = (
            KINDS[kind]
            .model_validate({k: str(v) if isinstance(v, Path) else v for k, v in settings.items()})
            .model_dump()
        )
        DiffusionSettings(prompt=chosen.get("prompt", ""))
    except ValidationError as error:
        raise RunwaySynthError(explain(error)) from None
    if bool(reference) != (kind == "cyclegan" and not chosen["paired"]):
        raise RunwaySynthError(
            "a reference is what unpaired cyclegan needs, and no other kind takes one"
        )
    sets = [open_to_learn_from(name) for name in (data, reference) if name]
    record = chosen | {
        "kind": kind,
        "data": [(samples.name, samples.fingerprint[:16]) for samples in sets],
    }
    record |= {
        name: locate(chosen[name], name).to_row()
        for name in ("model", "backbone")
        if name in chosen
    }
    name = record.pop("embedding", None)
    if name and (embedding := embedding_for(_classes(sets[0], chosen), str(name))):
        record["embedding"] = embedding.to_row()
    out = expanded(out)
    if not is_trained(out, record, overwrite):
        torch.manual_seed(chosen["seed"])
        task = _task(kind, sets[0], sets[1] if reference else None, chosen)
        credits = {
            credit
            for samples in sets
            for split in samples.splits.values()
            for credit in split.origin.credits
        }
        task.description = task.description | {"credits": sorted(credits)}
        fit(task, out, record)
    if kind == "detector":
        write_lineage(out, lineage(sets[0]))
    return out
