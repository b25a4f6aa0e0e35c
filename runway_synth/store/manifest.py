"""manifest.json: what a dataset holds, how each split was made, and the checksum of each shard."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from runway_synth.core.files import checksum
from runway_synth.core.random_streams import digest
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.columns import FORMAT_VERSION
from runway_synth.labels.features import Feature
from runway_synth.recipe.names import ConfigName, SplitName
from runway_synth.recipe.values import dotted, explain

MANIFEST, CARD, PICTURE = "manifest.json", "README.md", "runway-synth.jpg"
SHARD_PATH = r"^data/[A-Za-z0-9_-]+/[A-Za-z0-9_-]+/part-[0-9]+\.parquet$"
MAX_SPLITS = 30  # The Hub viewer's limit for one config.
COUNTED = ("weather", "lighting", "background", "occlusion", "origin")

DEPTH = "depth"  # Among a shard's counts, if it has any: the rows that have depth.
MODEL_LABELLED = "Model-labelled by"  # How the credit of a model's labels starts.
REJECTED = "rejected"  # Among a shard's counts: the attempts that a filter refused, by reason.


class Shard(BaseModel):
    # The pattern keeps a manifest from elsewhere from naming any file but a shard.
    path: str = Field(pattern=SHARD_PATH)
    rows: int
    size_bytes: int
    sha256: str
    counts: dict[str, dict[str, int]]
    format_version: int = 1
    dropped: int = 0  # Rows that were asked for, but failed a filter on every attempt.

    @property
    def asked(self) -> int:
        return self.rows + self.dropped

    def matches(self, path: Path) -> bool:
        return (
            path.is_file()
            and path.stat().st_size == self.size_bytes
            and checksum(path) == self.sha256
        )


class Origin(BaseModel):
    """Everything that decides a split's rows."""

    recipe: dict[str, Any]
    generator: str
    inputs: dict[str, str] = {}  # Checksums of the files that were read.
    imported: bool = False  # Whether the pixels are, or derive from, someone else's.
    credits: list[str] = []
    groups: list[str] = []  # Those that might also turn up in another split.
    columns: dict[str, Feature] = {}  # Those that users' stages added.

    @property
    def settings(self) -> dict[str, Any]:
        """Dotted keys and their values, without those that leave each row as it is."""
        flat = {"generator": self.generator} | {
            f"contents of {key}": value for key, value in self.inputs.items()
        }
        # A file counts by its contents, not by its name.
        return flat | {
            key: value
            for key, value in dotted(self.recipe).items()
            if key == "stages" or key not in self.inputs
            if not key.startswith(("splits.", "shard_rows", "compute."))
        }

    @property
    def model_labelled(self) -> bool:
        """Whether `predict` made its labels, or those of the rows that it derives from."""
        return any(credit.startswith(MODEL_LABELLED) for credit in self.credits)

    @property
    def identity(self) -> str:
        return digest(self.settings)


class Split(BaseModel):
    origin: Origin
    shards: list[Shard] = Field(min_length=1)

    @property
    def rows(self) -> int:
        return sum(shard.rows for shard in self.shards)

    @property
    def asked(self) -> int:
        return sum(shard.asked for shard in self.shards)

    def counts(self, column: str) -> Counter[str]:
        return sum((Counter(shard.counts.get(column, {})) for shard in self.shards), Counter())


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    configs: dict[ConfigName, dict[SplitName, Split]] = {}  # The first is the default.

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise RunwaySynthError(
                    f"{path} has format version {stored['format_version']}; upgrade "
                    "runway-synth to read it"
                )
            return cls.model_validate(stored)
        except ValidationError as error:
            raise RunwaySynthError(f"{path} is damaged: {explain(error)}") from None
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
            raise RunwaySynthError(f"{path} is not a runway-synth manifest ({error})") from None

    @classmethod
    def of(cls, folder: Path) -> "Manifest":
        if not (folder / MANIFEST).is_file():
            raise RunwaySynthError(
                f"{folder} is not a finished runway-synth dataset: it has no {MANIFEST}"
            )
        return cls.read(folder / MANIFEST)

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"

    def splits(self) -> Iterator[tuple[str, str, Split]]:
        for config, splits in self.configs.items():
            for name, split in splits.items():
                yield config, name, split

    def shards(self) -> dict[str, Shard]:
        return {shard.path: shard for _, _, split in self.splits() for shard in split.shards}

    def select(self, config: str | None = None, split: str | None = None) -> dict[str, Split]:
        """The splits of a config (the default one, unless named), or just the named split."""
        config = config or next(iter(self.configs), "")
        if config not in self.configs:
            raise RunwaySynthError(f"there is no config '{config}', only {', '.join(self.configs)}")
        splits = self.configs[config]
        if split is not None and split not in splits:
            raise RunwaySynthError(
                f"config '{config}' has no split '{split}', only {', '.join(splits)}"
            )
        return splits if split is None else {split: splits[split]}

    def put(self, config: str, name: str, split: Split) -> None:
        self.format_version = FORMAT_VERSION
        self.configs.setdefault(config, {})[name] = split

    def origins(self) -> dict[tuple[str, str], Origin]:
        return {(config, name): split.origin for config, name, split in self.splits()}


def check_splits(origins: dict[tuple[str, str], Origin]) -> None:
    """Refuse a set of (config, split) that would leak, or that the Hub or a disk can't hold."""
    homes: dict[str, str] = {}
    names = defaultdict(set)
    for (config, split), origin in origins.items():
        names[config].add(split)
        for group in origin.groups:
            if homes.setdefault(group, split) != split:
                raise RunwaySynthError(
                    f"group '{group}' would be in both split '{homes[group]}' and split '{split}', "
                    "and splits never share one"
                )
    for spellings in (set(names), *names.values()):
        if len({name.lower() for name in spellings}) < len(spellings):
            raise RunwaySynthError(
                f"two of these names differ only in case: {', '.join(sorted(spellings))}"
            )
    if max(map(len, names.values()), default=0) > MAX_SPLITS:
        raise RunwaySynthError(
            f"a config holds at most {MAX_SPLITS} splits; give the rest another --name"
        )
    kinds: dict[tuple[str, str], Feature] = {}
    for (config, _), origin in origins.items():
        for column, kind in origin.columns.items():
            if kinds.setdefault((config, column), kind) != kind:
                raise RunwaySynthError(
                    f"column '{column}' would have two types in config '{config}'"
                )
