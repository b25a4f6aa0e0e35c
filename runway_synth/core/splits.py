"""What a split is for. Every guard, reader and writer asks here, and never reads a name itself."""

import re
from collections.abc import Iterable
from enum import StrEnum


class Role(StrEnum):
    """From the least to the most held out. The value is the usual name of such a split."""

    OTHER = "other"
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


ROLES = {
    **dict.fromkeys(("train", "training", "trainval", "trainset"), Role.TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "valset", "dev"), Role.VALIDATION),
    # `datasets` also takes "eval" for a test split.
    **dict.fromkeys(("test", "testing", "testset", "holdout", "heldout", "eval"), Role.TEST),
    "evaluation": Role.TEST,
}


def words_of(name: str) -> list[str]:
    """The lower-case words and numbers of `nightTest_02`, `hold-out` or `val2014`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    joined = re.sub(r"(?<=hold|held)[\W_]+(?=out)|(?<=train)[\W_]+(?=val(?![a-z]))", "", spaced)
    return re.findall(r"[^\W\d_]+|\d+", joined)


def most_held_out(roles: Iterable[Role]) -> Role:
    return max(roles, key=list(Role).index, default=Role.OTHER)


def role_of(split: str) -> Role:
    """The role of a split by any name: `TEST`, `holdout` and `night_test` are all test splits."""
    return most_held_out(ROLES[word] for word in words_of(split) if word in ROLES)


def with_role(splits: Iterable[str], role: Role) -> list[str]:
    return [split for split in splits if role_of(split) is role]
