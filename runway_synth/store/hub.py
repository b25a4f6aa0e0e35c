"""Publishing to the Hugging Face Hub, and reading a published manifest."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import dirname
from typing import Any

import httpx2
from huggingface_hub import (
    CommitOperation,
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    get_token,
)
from huggingface_hub.errors import (
    HfHubHTTPError,
    RepositoryNotFoundError,
)
from huggingface_hub.hf_api import RepoFile

from runway_synth.errors import RunwaySynthError
from runway_synth.store.card import card_text, users_part
from runway_synth.store.manifest import CARD, MANIFEST, PICTURE, SHARD_PATH, Manifest, check_splits
from runway_synth.store.verify import verify

_REPO_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
COMMIT_FILES = 50  # The Hub advises fewer than 100.
_REFUSALS = {
    401: "the repo doesn't exist or the token was refused; `hf auth login` sets one",
    403: "the token may not do this; check the namespace and the token's write access",
    404: "there is no such dataset, or it has no manifest.json",
    412: "someone changed the repo meanwhile; run the command again",
}


@dataclass(frozen=True)
class Publication:
    uploads: dict[str, int]  # Path and size in bytes.
    deletions: list[str]
    url: str | None  # None after a dry run.


@contextmanager
def _explained(repo_id: str) -> Iterator[None]:
    try:
        yield
    except (HfHubHTTPError, httpx2.TransportError, OSError, RuntimeError) as error:
        # Over LFS a failed upload arrives wrapped in a RuntimeError. Xet raises plain errors,
        # with the status in their text.
        cause = (error.__cause__ or error) if type(error) is RuntimeError else error
        said = re.search(r"\b(40[13])\b (?:Unauthorized|Forbidden)", str(cause))
        if isinstance(cause, HfHubHTTPError):
            status, message = cause.response.status_code, cause.server_message
        elif said:
            status, message = int(said[1]), None
        else:
            raise RunwaySynthError(
                f"lost the connection to the Hub for {repo_id}, or a transfer failed "
                f"({str(cause)[:200]}); run the command again to resume"
            ) from None
        reason = _REFUSALS.get(status, message or "try again later")
        raise RunwaySynthError(f"the Hub refused {repo_id} ({status}): {reason}") from None


def find_manifest(source: str | Path) -> Manifest:
    """The manifest of a dataset folder or, if there is no such folder, of a Hub dataset."""
    if Path(source).exists() or not _REPO_ID.fullmatch(str(source)):
        return Manifest.of(Path(source))
    with _explained(str(source)):
        return Manifest.read(
            Path(HfApi().hf_hub_download(str(source), MANIFEST, repo_type="dataset"))
        )


@dataclass(frozen=True)
class _Remote:
    manifest: Manifest
    files: dict[str, str | None] = field(default_factory=dict)  # With a large file's checksum.
    card: str = ""
    revision: str | None = None
    private: bool = True


def _read_remote(api: HfApi, repo_id: str) -> _Remote:
    try:
        info = api.dataset_info(repo_id)
    except RepositoryNotFoundError:
        return _Remote(Manifest())
    where: dict[str, Any] = {"repo_type": "dataset", "revision": info.sha}
    tree = api.list_repo_tree(repo_id, recursive=True, **where)
    files = {e.path: e.lfs.sha256 if e.lfs else None for e in tree if isinstance(e, RepoFile)}
    # Shards without a manifest are those of a first upload that was cut short.
    strangers = {path for path in files if not re.match(SHARD_PATH, path)} - {
        ".gitattributes",
        CARD,
    }
    if MANIFEST not in files and strangers:
        raise RunwaySynthError(
            f"{repo_id} holds data that runway-synth didn't publish; choose another name"
        )
    texts = {
        name: Path(api.hf_hub_download(repo_id, name, **where))
        for name in files.keys() & {MANIFEST, CARD}
    }
    manifest = Manifest.read(texts[MANIFEST]) if MANIFEST in texts else Manifest()
    card = texts[CARD].read_text("utf-8") if CARD in texts else ""
    return _Remote(manifest, files, card, info.sha, bool(info.private))


def _merged(local: Manifest, remote: Manifest, repo_id: str, overwrite: bool) -> Manifest:
    merged = remote.model_copy(deep=True)
    for config, name, split in local.splits():
        old = remote.configs.get(config, {}).get(name)
        if (
            old
            and not overwrite
            and (old.origin.identity != split.origin.identity or old.asked > split.asked)
        ):
            raise RunwaySynthError(
                f"{repo_id} already has other rows in split '{name}' of config '{config}'; pass "
                "--overwrite to replace them"
            )
        merged.put(config, name, split)
    check_splits(merged.origins())
    return merged


def _commits(
    contents: dict[str, Path | bytes], deletions: list[str], listed: set[str]
) -> Iterator[list[CommitOperation]]:
    """Readers see only the folders that the card has `listed`, so new ones wait unseen for it.

    What changes a listed folder comes last, so that it shares the card's commit if it fits.
    """
    shards = [path for path in contents if re.match(SHARD_PATH, path)]
    growing = {dirname(path) for path in shards} & listed
    early: list[CommitOperation] = [
        *(CommitOperationAdd(p, contents[p]) for p in shards if dirname(p) not in growing),
        # Before their replacements, or a reader could meet a row twice.
        *(CommitOperationDelete(path) for path in deletions if dirname(path) in growing),
        *(CommitOperationAdd(p, contents[p]) for p in shards if dirname(p) in growing),
        *(CommitOperationAdd(p, contents[p]) for p in contents if p not in shards),
    ]
    ends = range(len(early), 0, -COMMIT_FILES)[::-1]
    yield from (early[max(end - COMMIT_FILES, 0) : end] for end in ends)
    unlisted = [path for path in deletions if dirname(path) not in growing]
    for start in range(0, len(unlisted), COMMIT_FILES):
        yield [CommitOperationDelete(path) for path in unlisted[start : start + COMMIT_FILES]]


def publish(
    folder: str | Path,
    repo_id: str,
    public: bool = False,
    dry_run: bool = False,
    overwrite: bool = False,
) -> Publication:
    """Verify a dataset and add its splits to a Hub repo, with the card last.

    After a lost connection, a second call sends only the rest.

    Args:
        folder: The dataset's folder.
        repo_id: NAMESPACE/NAME.
        public: Let anyone see it.
        dry_run: Only list the files. Without a token, it lists them as for an empty repo.
        overwrite: Replace what is there, if it was made otherwise.

    Example:
        runway_synth.publish("my-set", "me/runways", dry_run=True)
    """
    folder, api = Path(folder), HfApi()
    if not _REPO_ID.fullmatch(repo_id) or re.search(r"--|\.\.|[.-]$", repo_id):
        raise RunwaySynthError(f"'{repo_id}' is not a repo id of the form NAMESPACE/NAME")
    if not (get_token() or dry_run):
        raise RunwaySynthError(
            "publishing needs a Hub token with write access: run `hf auth login`, or set HF_TOKEN"
        )
    verify(folder)
    local = Manifest.of(folder)
    with _explained(repo_id):
        remote = _read_remote(api, repo_id) if get_token() else _Remote(Manifest())
        if not (public or remote.private):
            raise RunwaySynthError(
                f"{repo_id} is public, so these rows would be too; pass --public to agree"
            )
        merged = _merged(local, remote.manifest, repo_id, overwrite)
        before = remote.manifest.shards()
        notes, edited = users_part(remote.card)
        # A new repo's card may hold just the licence chosen on the Hub's form.
        if edited and not overwrite and remote.card.rpartition("---")[2].strip():
            raise RunwaySynthError(
                f"the card of {repo_id} was edited on the Hub; pass --overwrite to replace it"
            )
        own_notes, _ = users_part((folder / CARD).read_text("utf-8"))
        notes = (
            own_notes
            if notes.strip() in own_notes
            else notes
            if own_notes.strip() in notes
            else notes + own_notes
        )
        contents: dict[str, Path | bytes] = {
            path: folder / path
            for path, shard in local.shards().items()
            if remote.files.get(path) != shard.sha256
            and (path not in remote.files or before.get(path) != shard)
        }
        if (folder / PICTURE).exists() and (
            PICTURE not in remote.files or merged.select() == local.select()
        ):
            contents[PICTURE] = folder / PICTURE
        contents |= {
            MANIFEST: merged.to_bytes(),
            CARD: (card_text(merged, repo_id, on_hub=True) + notes).encode(),
        }
        own_folders = tuple(f"data/{config}/{split}-" for config, split, _ in local.splits())
        stale = (
            path
            for path in remote.files
            if path in before or (path.startswith(own_folders) and re.match(SHARD_PATH, path))
        )
        deletions = sorted(set(stale) - merged.shards().keys())
        sizes = {
            path: len(c) if isinstance(c, bytes) else c.stat().st_size
            for path, c in contents.items()
        }
        if dry_run:
            return Publication(sizes, deletions, None)
        url = api.create_repo(repo_id, repo_type="dataset", private=not public, exist_ok=True)
        parent, message = remote.revision, f"Publish {', '.join(local.configs)}"
        for operations in _commits(contents, deletions, set(map(dirname, before))):
            options: dict[str, Any] = {"repo_type": "dataset", "parent_commit": parent}
            parent = api.create_commit(repo_id, operations, commit_message=message, **options).oid
        if public and remote.revision and remote.private:
            api.update_repo_settings(repo_id, private=False, repo_type="dataset")
    return Publication(sizes, deletions, str(url))
