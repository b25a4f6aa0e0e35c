"""Gives each group of an import its split, or refuses where that can't be done safely."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from runway_synth.core.random_streams import digest
from runway_synth.core.splits import Role, role_of, with_role
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.grouping import HOW_TO_NAME, Grouping

LEAST_OF_A_SHARE = 0.25


def splits_as_declared(
    groups: Sequence[str],
    declared: Sequence[str | None],
    homes: Mapping[str, str],
    notices: list[str],
) -> dict[str, str]:
    """The source's own splits. Groups that they divide are placed so as to keep their sizes."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for group, split in zip(groups, declared, strict=True):
        votes[group].update([split] if split else [])
    room = Counter(filter(None, declared))
    # What a source leaves out of its own training split may well be meant for testing.
    rest = Role.OTHER if with_role(room, Role.TRAIN) else Role.TRAIN
    chosen = {group: homes.get(group, str(rest)) for group in votes}
    voted = (group for group in votes if votes[group] and group not in homes)
    for group in sorted(
        voted, key=lambda g: (-max(votes[g].values()) / votes[g].total(), digest(g))
    ):
        tally = votes[group]
        most = max(tally, key=lambda split: (tally[split], role_of(split) is not Role.TRAIN))
        chosen[group] = (
            most if 2 * room[most] >= tally.total() else max(tally, key=room.__getitem__)
        )
        room[chosen[group]] -= tally.total()
    for split in set(with_role(room, Role.TEST)) - set(chosen.values()):
        raise RunwaySynthError(
            f"every picture of the source's split '{split}' belongs with pictures of another "
            "split, "
            f"so none would be left to test on. {HOW_TO_NAME}. Or give all one split with --split"
        )
    placed = [(split, chosen[group]) for group, split in zip(groups, declared, strict=True)]
    if strays := placed.count((None, Role.OTHER)):
        notices.append(f"{strays:,} images are in none of the source's splits, and went to 'other'")
    if moved := sum(split not in (None, home) for split, home in placed):
        notices.append(
            f"{moved:,} rows changed split, because the source's splits divided their groups"
        )
    return chosen


def splits_by_share(
    groups: Sequence[str],
    shares: Mapping[str, float],
    homes: Mapping[str, str],
    stored_rows: Mapping[str, int],
) -> dict[str, str]:
    """Each new group, in an order that looks random, goes to the split that lags the most."""
    sizes, filled = Counter(groups), Counter({split: stored_rows.get(split, 0) for split in shares})
    scale = (len(groups) + filled.total()) / sum(shares.values())
    chosen = {group: homes[group] for group in sizes if group in homes}
    for group, split in chosen.items():
        filled[split] += sizes[group]
    # Those too large for some split come first, while there is room.
    smallest = scale * min(shares.values())
    waiting = sorted(
        sizes.keys() - chosen.keys(), key=lambda g: (-max(sizes[g], smallest), digest(g))
    )
    for done, group in enumerate(waiting):
        room = {split: scale * share - filled[split] for split, share in shares.items()}
        empty = [split for split in shares if not filled[split]]
        roomy = [split for split in shares if room[split] >= 0.75 * sizes[group]]
        choices = (
            empty
            if len(waiting) - done <= len(empty)
            else roomy or [max(room, key=room.__getitem__)]
        )
        chosen[group] = min(
            choices, key=lambda split: (filled[split] / shares[split], -shares[split])
        )
        filled[chosen[group]] += sizes[group]
    return chosen


def check_division(
    grouping: Grouping, chosen: Mapping[str, str], shares: Mapping[str, float], notices: list[str]
) -> None:
    if grouping.shuffled:
        raise RunwaySynthError(
            "some pictures are frames of the same footage, but neither their names nor their "
            "pixels "
            f"show every clip, so a division would leak. {HOW_TO_NAME}"
        )
    sizes, total = Counter(grouping.groups), len(grouping.groups)
    filled = Counter(chosen[group] for group in grouping.groups)
    found = f", found by {' and '.join(grouping.evidence)}" if grouping.evidence else ""
    for split, share in shares.items():
        least = LEAST_OF_A_SHARE * total * share / sum(shares.values()) if found else 1
        if filled[split] < least:
            raise RunwaySynthError(
                f"split '{split}' would get {filled[split]:,} of {total:,} rows, because a group "
                "is "
                f"never divided: there are {len(sizes):,}{found}, and the largest has "
                f"{max(sizes.values()):,} rows. {HOW_TO_NAME}"
            )
    if found:
        notices.append(f"the {total:,} pictures form {len(sizes):,} groups{found}")
    if grouping.unlinked:
        notices.append(
            f"nothing links {grouping.unlinked:,} pictures to another, so they were divided "
            "singly; "
            "if they are frames of videos, name their groups with --group-by"
        )
