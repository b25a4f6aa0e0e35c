"""A dataset folder during a build: finished shards wait out of sight, then go live together."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from runway_synth.core.files import replacing, write_file
from runway_synth.core.outcomes import Outcome, Tally
from runway_synth.core.random_streams import digest
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.store.card import card_text, users_part
from runway_synth.store.manifest import (
    CARD,
    MANIFEST,
    PICTURE,
    REJECTED,
    Manifest,
    Origin,
    Shard,
    Split,
    check_splits,
)
from runway_synth.store.shards import StoredRows, card_picture, write_shard


@dataclass(frozen=True)
class SplitPlan:
    config: str
    split: str
    rows: int
    shard_rows: int
    origin: Origin
    base: Split | None = None  # The stored split that this one is made from.
    kept: Sequence[Shard] = ()  # Its shards that stay. With no rows either, the split is removed.

    @cached_property
    def folder(self) -> str:
        """Named after its contents, so that new shards never land on live ones."""
        key = digest(self.origin.identity, self.rows, self.shard_rows)[:12]
        return f"data/{self.config}/{self.split}-{key}"

    @cached_property
    def shards(self) -> dict[str, range]:
        starts = range(0, self.rows, self.shard_rows)
        return {
            f"{self.folder}/part-{number:07d}.parquet": range(
                start, min(start + self.shard_rows, self.rows)
            )
            for number, start in enumerate(starts)
        }


def _differences(old: Origin, new: Origin) -> str:
    before, after = old.settings, new.settings
    keys = [key for key in after | before if before.get(key) != after.get(key)]
    return "; ".join(f"{key} was {before.get(key)}, is now {after.get(key)}" for key in keys[:3])


class DatasetFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._private = root / ".runway-synth"
        self._staged = self._private / "staged"

    def manifest(self) -> Manifest:
        if (self.root / MANIFEST).exists():
            return Manifest.of(self.root)
        if self.root.exists() and not self.root.is_dir():
            raise RunwaySynthError(f"{self.root} is a file, not a folder")
        for name in (CARD, PICTURE):
            # Another rank may have published in the meantime; its manifest comes first.
            if (self.root / name).exists() and not (self.root / MANIFEST).exists():
                raise RunwaySynthError(
                    f"{self.root} holds a {name} but no {MANIFEST}, so it isn't ours to "
                    "replace; choose another folder"
                )
        return Manifest()

    def check(self, plans: Sequence[SplitPlan], overwrite: bool) -> None:
        """Refuse plans that would lose rows or leak between splits."""
        manifest = self.manifest()
        for plan in plans:
            old = manifest.configs.get(plan.config, {}).get(plan.split)
            if old == plan.base or (overwrite and not plan.base):
                continue
            if old is None or plan.base:
                raise RunwaySynthError(
                    f"split '{plan.split}' changed meanwhile; run the command again"
                )
            if old.origin.identity != plan.origin.identity:
                reason = f"made otherwise ({_differences(old.origin, plan.origin)})"
            elif old.asked > plan.rows:
                reason = f"of {old.asked:,} rows, not {plan.rows:,}"
            else:
                continue
            raise RunwaySynthError(
                f"{self.root} already has a split '{plan.split}' in config '{plan.config}', "
                f"{reason}. "
                "Pass --overwrite to replace it, or choose another --split, --name or --out"
            )
        origins = manifest.origins() | {(plan.config, plan.split): plan.origin for plan in plans}
        removed = {(plan.config, plan.split) for plan in plans if not (plan.rows or plan.kept)}
        check_splits({place: origins[place] for place in origins if place not in removed})

    @contextmanager
    def claimed(self, rank: int) -> Iterator[None]:
        """Every build has a rank 0, so two builds can't both hold their locks."""
        self._private.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._private / f"rank-{rank}.lock").acquire(blocking=False)
        except Timeout:
            raise RunwaySynthError(f"another build is writing to {self.root}") from None
        with lock:
            yield

    def _receipt(self, path: str) -> Shard | None:
        with suppress(FileNotFoundError):
            return Shard.model_validate_json((self._staged / f"{path}.json").read_bytes())
        return None

    def _sign(self, shard: Shard) -> None:
        write_file(self._staged / f"{shard.path}.json", shard.model_dump_json().encode())

    def missing(self, plan: SplitPlan, paths: Iterable[str]) -> list[str]:
        """Those of the plan's shards that no earlier run left whole."""
        old = self.manifest().configs.get(plan.config, {}).get(plan.split)
        reusable, start = {}, 0
        for shard in old.shards if old and old.origin.identity == plan.origin.identity else ():
            reusable[range(start, start + shard.asked)], start = shard, start + shard.asked
        needed = []
        for path in paths:
            receipt, live = self._receipt(path), reusable.get(plan.shards[path])
            if receipt and (
                receipt.matches(self._staged / path) or receipt.matches(self.root / path)
            ):
                continue
            (self._staged / f"{path}.json").unlink(missing_ok=True)
            if live and live.matches(self.root / live.path):
                if live.path != path:
                    with (
                        replacing(self._staged / path) as copy,
                        (self.root / live.path).open("rb") as source,
                    ):
                        shutil.copyfileobj(source, copy)
                    self._sign(live.model_copy(update={"path": path}))
            else:
                needed.append(path)
        return needed

    def stage(self, path: str, outcomes: Iterable[Outcome[Row]], origin: Origin) -> None:
        tally = Tally()
        shard = write_shard(tally.keep(outcomes), self._staged / path, path, origin.columns)
        shard.dropped = tally.dropped
        if tally.rejections:
            shard.counts[REJECTED] = dict(sorted(tally.rejections.items()))
        self._sign(shard)

    def commit(self, plans: list[SplitPlan]) -> bool:
        """Publish the plans if every shard is ready. False leaves that to a rank still at work."""
        with FileLock(self._private / "commit.lock"):
            manifest = self.manifest()
            before = manifest.shards()
            for plan in plans:
                shards = [
                    shard
                    for path in plan.shards
                    if (shard := self._receipt(path) or before.get(path))
                ]
                if len(shards) < len(plan.shards):
                    return False
                if not (shards := [*plan.kept, *shards]):
                    del manifest.configs[plan.config][plan.split]
                    continue
                split = Split(origin=plan.origin, shards=shards)
                Tally(split.rows, rejections=split.counts(REJECTED)).require_a_pass()
                manifest.put(plan.config, plan.split, split)
            # Noted first, so that a crash before they are deleted doesn't leave them for ever.
            ledger = self._private / "retired.json"
            retired = sorted(
                {*before, *(json.loads(ledger.read_bytes()) if ledger.exists() else ())}
            )
            write_file(ledger, json.dumps(retired).encode())
            for path in (
                path for plan in plans for path in plan.shards if (self._staged / path).exists()
            ):
                (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                (self._staged / path).replace(self.root / path)
            write_file(self.root / MANIFEST, manifest.to_bytes(), self._private)
            self._write_card(manifest)
            for path in set(retired) - set(manifest.shards()):
                if (self.root / path).resolve().is_relative_to(self.root.resolve() / "data"):
                    (self.root / path).unlink(missing_ok=True)
                    with suppress(OSError):  # Someone else's file keeps the folder.
                        (self.root / path).parent.rmdir()
            ledger.unlink()
            for plan in plans:
                self._tidy(plan)
            return True

    def _tidy(self, plan: SplitPlan) -> None:
        receipts = [self._staged / f"{path}.json" for path in plan.shards]
        # Where live shards stood in for staged ones, another rank may still be remaking them.
        busy = not all(receipt.exists() for receipt in receipts)
        for receipt in receipts:
            receipt.unlink(missing_ok=True)
        for folder in (self._staged / "data" / plan.config).glob(f"{plan.split}-*"):
            if not (busy and folder == self._staged / plan.folder):
                shutil.rmtree(folder, ignore_errors=True)

    def _write_card(self, manifest: Manifest) -> None:
        card = self.root / CARD
        old = card.read_bytes() if card.exists() else b""
        notes, edited = users_part(old.decode(errors="replace"))
        if edited:
            write_file(self.root / f"README.edited-{digest(old.hex())[:8]}.md", old, self._private)
        write_file(card, (card_text(manifest) + notes).encode(), self._private)
        first = next(iter(manifest.select().values()))
        shard = next(shard for shard in first.shards if shard.rows)
        # A damaged split that this build wasn't asked about only keeps its old picture.
        if shard.matches(self.root / shard.path):
            write_file(
                self.root / PICTURE,
                card_picture(StoredRows(self.root, [shard])),
                self._private,
            )
