"""Says what became of every file of a source."""

from collections import defaultdict
from collections.abc import Sequence

from runway_synth.core.tables import path_text
from runway_synth.formats.checking import Checked
from runway_synth.formats.folders import IMAGE_SUFFIXES
from runway_synth.formats.source import READ, Source

LABELLED, UNLABELLED, FAULTY = "imported with labels", "imported without labels", "left out: faulty"
NAMES_SHOWN = 5


def fates_of_files(source: Source, rows: Sequence[Checked], format: str) -> dict[str, str]:
    """For each file, by its path in the source."""
    fates = {
        path: fate if fate == READ else f"left out: {fate}" for path, fate in source.fates.items()
    }
    for row in rows:
        entry = row.entry
        fates |= dict.fromkeys(filter(None, (entry.mask, entry.marking_mask)), READ)
        if not entry.spooled:
            fates[entry.image] = LABELLED if row.found.labelled else UNLABELLED
    for path in source.listing if source.path.exists() else ():
        if path in source.named:
            fates.setdefault(path, FAULTY)
        elif path.suffix.lower() in IMAGE_SUFFIXES:
            fates.setdefault(path, "left out: an image that no label names")
        else:
            fates.setdefault(path, f"left out: not a file of the {format} format")
    return {
        path_text(source.relative(path)): fate
        for path, fate in sorted(fates.items())
        if path.is_relative_to(source.root)
    }


def omissions(fates: dict[str, str]) -> list[str]:
    """A line for each reason to leave files out. Faults have lines of their own."""
    names = defaultdict(list)
    for name, fate in fates.items():
        if fate not in (READ, LABELLED, UNLABELLED, FAULTY):
            names[fate].append(name)
    return [
        f"{fate}: {', '.join(files[:NAMES_SHOWN])}"
        + f" and {len(files) - NAMES_SHOWN:,} more" * (len(files) > NAMES_SHOWN)
        for fate, files in names.items()
    ]
