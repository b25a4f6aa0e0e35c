"""Gives imported images their groups and splits, so that no group spans two splits."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath

from runway_synth.formats.entries import split_named_in
from runway_synth.seeding import digest

_PLAIN_FOLDERS = {"", "images", "image", "img", "imgs", "jpegimages", "data", "frames", "frame"}


def default_group(name: str, checksum: str) -> str:
    """A folder with a name of its own is taken for a clip; otherwise each picture stands alone."""
    folder = PurePosixPath(name).parent
    if folder.name.lower() in ("frames", "frame", "images") and folder.parent.name:
        folder = folder.parent
    plain = folder.name.lower() in _PLAIN_FOLDERS or split_named_in(folder.name)
    return f"image-{checksum[:16]}" if plain else str(folder)


def merge_twins(groups: list[str], checksums: list[str]) -> list[str]:
    """Groups that hold the very same picture become one."""
    leaders: dict[str, str] = {}

    def leader(group: str) -> str:
        while leaders.get(group, group) != group:
            group = leaders[group]
        return group

    first_seen: dict[str, str] = {}
    for group, checksum in zip(groups, checksums, strict=True):
        first, second = sorted((leader(first_seen.setdefault(checksum, group)), leader(group)))
        leaders[second] = first
    return [leader(group) for group in groups]


def splits_by_majority(
    groups: list[str], named: list[str], homes: Mapping[str, str]
) -> dict[str, str]:
    """The source's own splits; a group that they divide goes where most of it was."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for group, split in zip(groups, named, strict=True):
        votes[group][split] += 1
    return {
        group: homes.get(group) or max(tally, key=lambda s: (tally[s], s != "train"))
        for group, tally in votes.items()
    }


def splits_by_share(
    groups: list[str],
    shares: Mapping[str, float],
    homes: Mapping[str, str],
    stored_rows: Mapping[str, int],
) -> dict[str, str]:
    """Each new group, in an order that looks random, goes to the split that lags the most."""
    sizes, filled = Counter(groups), Counter(stored_rows)
    chosen = {group: homes[group] for group in sizes if group in homes}
    for group in sorted(sizes.keys() - chosen.keys(), key=digest):
        chosen[group] = min(
            shares, key=lambda split: (filled[split] / shares[split], -shares[split])
        )
        filled[chosen[group]] += sizes[group]
    return chosen
