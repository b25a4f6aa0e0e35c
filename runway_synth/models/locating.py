"""Finds a model by path or Hub id, and pins the version that was found."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from httpx2 import HTTPError
from huggingface_hub import get_cached_repo_tree, snapshot_download
from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError

from runway_synth.core.files import contents_digest, expanded
from runway_synth.errors import RunwaySynthError


@dataclass(frozen=True)
class Located:
    source: str  # What `from_pretrained` takes.
    name: str  # The same, without this machine's folders.
    revision: str  # A commit, or a digest of local files.
    configs: Path  # Holds at least the model's JSON files.
    on_hub: bool

    @property
    def pinned(self) -> dict[str, str]:
        return {"revision": self.revision} if self.on_hub else {}

    @property
    def variant(self) -> str | None:
        """Weights in half precision are half the download, and some copies hold no others."""
        if self.on_hub:
            names = [
                file.path for file in get_cached_repo_tree(self.source, revision=self.revision)
            ]
        else:
            names = [path.name for path in Path(self.source).rglob("*")]
        return "fp16" if any(".fp16." in name or ".fp16-" in name for name in names) else None

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Blames the model for a missing or damaged file."""
        try:
            yield
        except (OSError, ValueError, SafetensorError) as error:
            raise RunwaySynthError(f"{self.name} can't be loaded: {str(error)[:300]}") from None

    def to_row(self) -> dict[str, str]:
        return {"name": self.name, "revision": self.revision}


def locate(name: str, setting: str) -> Located:
    """`name` is a path, or a Hub id with an optional @revision. No weights are downloaded."""
    path = expanded(name)
    if path.exists():
        return Located(str(path.resolve()), path.resolve().name, contents_digest(path), path, False)
    repo_id, _, revision = name.partition("@")
    try:
        configs = Path(
            snapshot_download(repo_id, revision=revision or None, allow_patterns="*.json")
        )
    except (OSError, HTTPError, HFValidationError) as error:
        raise RunwaySynthError(
            f"{setting}: '{name}' is not a file or folder, and can't be had from the Hub "
            f"({str(error).strip().splitlines()[0]}). Name a local copy instead"
        ) from None
    return Located(repo_id, repo_id, configs.name, configs, True)
