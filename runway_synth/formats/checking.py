"""Reads every image and label of an import once, before anything is written."""

import hashlib
import json
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from runway_synth.core.random_streams import digest
from runway_synth.core.tables import read_bytes
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import Surface
from runway_synth.core.workers import mapped
from runway_synth.formats.entries import TAXIWAY, Entry
from runway_synth.formats.loading import load
from runway_synth.formats.pictures import Picture
from runway_synth.formats.source import LABEL_ERRORS, Source, fault_text
from runway_synth.formats.spool import Spool, Spooled
from runway_synth.labels.columns import PICTURE_COLUMNS, to_row
from runway_synth.labels.encoding import Encoding

FEWEST_ROWS_FOR_WORKERS = 300


@dataclass(frozen=True)
class Findings:
    checksum: str  # Of the image.
    fingerprint: str  # Of the labels.
    thumbnail: Array
    taken_s: float | None
    labelled: bool
    has_taxiway: bool


@dataclass(frozen=True)
class Checked:
    entry: Entry
    found: Findings
    labels: Spooled  # Its pickled row, without the image.


@dataclass(frozen=True)
class _Tasks(Sequence[tuple[Entry, bytes | None]]):
    """Spooled images are read only as their turn comes."""

    entries: Sequence[Entry]
    spool: Spool

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return list(_Tasks(self.entries[place], self.spool))
        entry = self.entries[place]
        return entry, entry.spooled and self.spool.read(entry.spooled)


def _check(
    kinds: Mapping[str, int], task: tuple[Entry, bytes | None]
) -> tuple[Findings, bytes] | str:
    """What an entry holds and its labels, or what is wrong with it."""
    entry, data = task
    try:
        data = data or read_bytes(entry.image)
        picture = Picture(data, entry.image)
        sample = load(entry, picture, kinds)
        thumbnail, row = picture.thumbnail(entry.band_px), to_row(sample, Encoding())
    except LABEL_ERRORS as error:
        return fault_text(entry.place, error)
    # Pixels stand for the masks, whose compressed bytes vary with the version of zlib.
    planes = [
        hashlib.sha256(plane.tobytes()).hexdigest()
        for plane in (sample.mask, sample.marking_mask)
        if plane is not None
    ]
    labels, notes = row | dict.fromkeys(PICTURE_COLUMNS), json.dumps(entry.notes, default=str)
    findings = Findings(
        hashlib.sha256(data).hexdigest(),
        digest(labels, planes, entry.band_px, notes),
        thumbnail,
        picture.taken_s,
        labelled=sample.objects is not None or sample.marking_mask is not None,
        has_taxiway=TAXIWAY in (entry.legend or {}).values()
        or (sample.mask is not None and bool(np.any(sample.mask == Surface.TAXIWAY.value))),
    )
    return findings, pickle.dumps(row)


def check_entries(source: Source, entries: list[Entry], workers: int | None) -> list[Checked]:
    """The sound entries. The faults of the others are added to the source's."""
    work, checked = partial(_check, source.category.kinds), []
    workers = workers if len(entries) > FEWEST_ROWS_FOR_WORKERS else 1
    with mapped(work, _Tasks(entries, source.spool), workers) as results:
        progress = tqdm(results, "check", len(entries), unit="image", leave=False)
        for entry, result in zip(entries, progress, strict=True):
            if isinstance(result, str):
                source.faults.append(result)
            else:
                checked.append(Checked(entry, result[0], source.spool.add(result[1])))
    return checked
