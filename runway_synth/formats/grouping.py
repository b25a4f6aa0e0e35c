"""Finds which imported pictures belong together, from their names, their metadata and their pixels.

A wrong link only makes a group larger, while a missed one leaks. So links are made in doubt, but
only sure ones may join pictures that the source puts in different splits.
"""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from runway_synth.core.splits import words_of
from runway_synth.core.tables import path_text
from runway_synth.core.thumbnails import SAME_SCENE, Partition, Thumbnails, find_copies, rows_by
from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.folders import is_generic, split_named_by
from runway_synth.formats.footage import FOOTAGE_RATIO, OTHER_TONES, Footage
from runway_synth.formats.frame_names import read_name

SESSION_GAP_S = 120
# Import links a little more than `verify` objects to, as it measures on quicker, rougher copies.
LEEWAY = 0.05
# Frames of one scene may differ this much in colour, as when a copy was made brighter.
SCENE_COLOURS = 25
# Loose pictures are shuffled frames if this share of them resemble another.
SHUFFLED_SHARE = 0.05
HOW_TO_NAME = (
    "Name the groups with --group-by: `folder`, `file` if the pictures are unrelated, or a pattern "
    "that finds the clip in each name, such as '(.+)_\\d+'. A rows.csv with the columns file_name "
    "and group does it too"
)


@dataclass(frozen=True)
class Member:
    """What is known of a picture. `path` is relative to the source."""

    path: Path
    checksum: str
    thumbnail: Array
    group: str | None = None
    split: str | None = None
    taken_s: float | None = None


@dataclass(frozen=True)
class Grouping:
    groups: list[str]
    evidence: list[str]  # What linked the pictures whose groups weren't given.
    unlinked: int  # Pictures that nothing links to another.
    shuffled: bool  # Whether there are frames among them whose clips can't be found.


def groups_by_rule(paths: Sequence[Path], rule: str) -> list[str]:
    """The groups that `--group-by` gives."""
    texts = [path_text(path.with_suffix("")) for path in paths]
    if rule in ("file", "folder"):
        return texts if rule == "file" else [path_text(path.parent) for path in paths]
    try:
        pattern = re.compile(rule)
    except re.error as error:
        raise RunwaySynthError(f"--group-by '{rule}' is no regular expression: {error}") from None
    found = [pattern.search(text.rpartition("/")[2]) or pattern.search(text) for text in texts]
    if None in found:
        raise RunwaySynthError(f"--group-by '{rule}' finds nothing in {texts[found.index(None)]}")
    return ["-".join(filter(None, match.groups())) or match[0] for match in found if match]


def _clip_folders(paths: Sequence[Path], split_folders: Collection[Path]) -> list[Path | None]:
    """Each picture's folder, if it has one with a name of its own that isn't everyone's."""
    parents = {path.parent for path in paths}
    names = {name for parent in parents for name in parent.parts}

    def own(folder: Path) -> Path | None:
        while folder.name and is_generic(folder.name):
            folder = folder.parent
        is_split = folder in split_folders or split_named_by(folder.name, names)
        return folder if folder.name and not is_split else None

    folders = {parent: own(parent) for parent in parents}
    shared_by_all = len(set(folders.values())) == 1
    return [None if shared_by_all else folders[path.parent] for path in paths]


class _Linker:
    def __init__(self, members: Sequence[Member], split_folders: Collection[Path]) -> None:
        self.members, self.sets = members, Partition(len(members))
        self.evidence: dict[str, None] = {}
        self.open = [row for row, member in enumerate(members) if member.group is None]
        self.folders = _clip_folders([member.path for member in members], split_folders)
        self.names = [read_name(path_text(member.path.stem)) for member in members]
        self.thumbnails = Thumbnails([member.thumbnail for member in members])
        self.footage = Footage(self.thumbnails)

    def link(self, rows: Sequence[int], evidence: str, sure: bool = False) -> None:
        for part in rows_by(sure or self.members[row].split or "" for row in rows):
            if len({self.sets.leader(rows[place]) for place in part}) > 1:
                self.sets.join(rows[place] for place in part)
                self.evidence[evidence] = None

    def sharing(self, keys: Iterable[Hashable]) -> list[list[int]]:
        """The open rows that share each key; `keys` has one for every row."""
        return rows_by(None if m.group else key for m, key in zip(self.members, keys, strict=True))

    def link_folders_and_copies(self) -> None:
        for rows in self.sharing(self.folders):
            self.link(rows, "folders")
        for rows in self.sharing(zip(self.folders, (n.original for n in self.names), strict=True)):
            # Two folders may well each hold a 0001.jpg, but a copy says that it is one.
            if any(
                self.names[row].original != self.members[row].path.stem.casefold() for row in rows
            ):
                self.link(rows, "names of copies", sure=True)

    def link_sessions(self) -> None:
        times = {row: self.members[row].taken_s or self.names[row].taken_s for row in self.open}
        timed = sorted((taken_s, row) for row, taken_s in times.items() if taken_s)
        for (before_s, first), (after_s, second) in itertools.pairwise(timed):
            if after_s - before_s <= SESSION_GAP_S:
                self.link((first, second), "times of capture")

    def _neighbours(self, run: list[int]) -> tuple[Array, Array]:
        """Consecutive pairs of a run, past its blank frames, and the steps in their numbers."""
        numbers = {row: self.names[row].number or 0 for row in run}
        shown = sorted(
            (row for row in run if not self.thumbnails.blank[row]), key=numbers.__getitem__
        )
        pairs = np.array(list(itertools.pairwise(shown)), int).reshape(-1, 2)
        return pairs, np.diff(np.array([numbers[row] for row in shown], float))

    def _runs(self) -> list[list[int]]:
        """Numbered pictures of one prefix. They span split folders unless their numbers repeat."""
        keys = [
            None if name.number is None else (folder and folder.name, name.prefix)
            for folder, name in zip(self.folders, self.names, strict=True)
        ]
        runs = []
        for rows in self.sharing(keys):
            places = {(self.names[row].number, self.members[row].path.parent) for row in rows}
            repeats = len({number for number, _ in places}) < len(places)
            parts = rows_by(repeats and self.members[row].path.parent for row in rows)
            runs += [[rows[place] for place in part] for part in parts]
        return runs

    def link_runs(self) -> None:
        runs = self._runs()
        neighbours = [self._neighbours(run) for run in runs]
        prefixes = {self.names[run[0]].prefix for run in runs if len(run) > 1}
        splits = np.array([member.split or "" for member in self.members])
        pairs = np.concatenate([np.empty((0, 2), int), *(pairs for pairs, _ in neighbours)])
        # A source may have dealt the frames of its clips out to its splits.
        dealt = self.footage.shown_by(pairs[np.not_equal(*splits[pairs].T)], self.open)
        for run, (pairs, steps) in zip(runs, neighbours, strict=True):
            name = self.names[run[0]]
            if self.folders[run[0]] or (name.says_clip and len(prefixes) > 1):
                self.link(run, "names of clips", sure=dealt)
            elif len(pairs) and (name.says_video or self.footage.shown_by(pairs, self.open)):
                order = sorted(run, key=lambda row: self.names[row].number or 0)
                starts = set(pairs[self.footage.cuts(pairs, steps), 1].tolist())
                for clip in np.split(order, [n for n, row in enumerate(order) if row in starts]):
                    self.link(clip.tolist(), "runs of numbered frames", sure=dealt)
        loose = [run for run in runs if self.names[run[0]].says_clip and not self.folders[run[0]]]
        if len(prefixes) > 1:
            for alike in rows_by(len(words_of(self.names[run[0]].prefix)) for run in loose):
                self._link_parts_of_clips([loose[place] for place in alike])

    def _link_parts_of_clips(self, runs: list[list[int]]) -> None:
        """In `cam1_flight07_0012`, find the field that names the flight, and link runs by it."""
        fields = list(zip(*(words_of(self.names[run[0]].prefix) for run in runs), strict=True))

        def merit(values: tuple[str, ...]) -> tuple[float, int]:
            pairs = [
                pair
                for places in rows_by(values)
                for first, second in itertools.pairwise(places)
                for pair in zip(runs[first], runs[second], strict=False)
            ]
            ratio = self.footage.ratio_to_strangers(
                np.reshape(pairs, (-1, 2)).astype(int), self.open
            )
            return -ratio if ratio < FOOTAGE_RATIO and len(set(values)) > 2 else -1, len(
                set(values)
            )

        if fields and any(len(run) > 1 for run in runs):
            for places in rows_by(max(fields, key=merit)):
                self.link([row for place in places for row in runs[place]], "names of clips")

    def link_pixels(self) -> float:
        """Returns the share of the pictures, loose until now, that resemble another."""
        leaders = self.sets.leaders()
        matches, sizes = list(self.thumbnails.matches(leaders)), Counter(leaders)
        checksums = [member.checksum for member in self.members]
        copies = find_copies(checksums, leaders, self.thumbnails, matches, LEEWAY)
        for rows in copies.telling:
            self.link(rows, "copies of one picture", sure=True)
        usable = set(self.open).difference(*copies.stock)
        loose, resembling = {row for row in usable if sizes[leaders[row]] == 1}, set[int]()
        for match in matches:
            pair = match[:2]
            if not usable.issuperset(pair) or match.colour_difference > SCENE_COLOURS:
                continue
            sure = match.likeness >= SAME_SCENE
            if sure or (
                loose.intersection(pair) and self.footage.tone_distance(*pair) < OTHER_TONES
            ):
                resembling.update(pair if len({*map(self.sets.leader, pair)}) > 1 else ())
                self.link(pair, "likeness", sure)
        return len(resembling & loose) / max(len(loose), 1)


def find_groups(members: Sequence[Member], split_folders: Collection[Path] = ()) -> Grouping:
    linker = _Linker(members, split_folders)
    for rows in rows_by(member.group for member in members):
        linker.sets.join(rows)
    linker.link_folders_and_copies()
    linker.link_sessions()
    linker.link_runs()
    resembling = linker.link_pixels()
    groups, unlinked = [""] * len(members), 0
    for rows in rows_by(linker.sets.leaders()):
        folders = (linker.folders[row] for row in rows)
        names = [members[row].group or "" for row in rows if members[row].group]
        names = names or [path_text(folder) for folder in folders if folder]
        # Without a name of its own, a group is named after its contents, like no other source's.
        kind = "image" if len(rows) == 1 else "scene"
        name = min(names or [f"{kind}-{members[row].checksum[:16]}" for row in rows])
        unlinked += len(rows) == 1 and not names
        for row in rows:
            groups[row] = name
    shuffled = resembling > SHUFFLED_SHARE and unlinked > 0.1 * len(members)
    return Grouping(groups, list(linker.evidence), unlinked, shuffled)
