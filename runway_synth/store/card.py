"""README.md: the card that tells `load_dataset` and the Hub what a dataset holds."""

import posixpath
import re
from pathlib import Path
from string import Template
from typing import Any

import yaml

from runway_synth.core.random_streams import digest
from runway_synth.labels.features import Feature, value
from runway_synth.store.manifest import COUNTED, DEPTH, PICTURE, REJECTED, Manifest, Split
from runway_synth.store.schema import declared

_FOOTER = "<!-- runway-synth card {}. Builds rewrite the text above and keep any notes below. -->\n"
_FOOTER_PATTERN = re.compile(re.escape(_FOOTER).replace(r"\{\}", "([0-9a-f]+)"))
_FILE = {"bytes": value("binary"), "path": value("string")}
_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B")


def _plain(text: str) -> str:
    """Users' words as Markdown that shows just those words."""
    return re.sub(r"[^\w .,;'/()-]|_", lambda match: f"&#{ord(match[0])};", " ".join(text.split()))


def _table(rows: list[list[Any]]) -> str:
    rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def _in_yaml(feature: Feature) -> dict[str, Any]:
    """A feature as dataset cards write it."""
    match feature.get("_type"):
        case "Value":
            return {"dtype": feature["dtype"]}
        case "Image":
            return {"dtype": "image"}
        case "ClassLabel":
            return {"class_label": {"names": dict(enumerate(feature["names"]))}}
        case "List":
            return {"list": _in_yaml(feature["feature"])}
    return {"struct": [{"name": name} | _in_yaml(member) for name, member in feature.items()]}


def _has_depth(split: Split) -> bool:
    return bool(split.counts(DEPTH)) or bool(split.origin.recipe.get("output", {}).get("depth"))


def _config_entry(
    name: str, splits: dict[str, Split], default: bool, on_hub: bool
) -> dict[str, Any]:
    # `datasets` keys its cache on this entry, not on the files, so it must change when they do.
    contents = digest(
        {name: [shard.sha256 for shard in split.shards] for name, split in splits.items()}
    )
    files = [
        {
            "split": name,
            "path": list(
                dict.fromkeys(
                    posixpath.dirname(shard.path) + "/part-*.parquet" for shard in split.shards
                )
            ),
        }
        for name, split in splits.items()
    ]
    entry = {"config_name": name, "description": f"contents {contents[:16]}", "data_files": files}
    own = {name: kind for s in splits.values() for name, kind in s.origin.columns.items()}
    schemas = {
        (shard.format_version, *s.origin.columns) for s in splits.values() for shard in s.shards
    }
    # The Hub's viewer fails on a whole row if one of its pictures is of floats.
    as_bytes = {"depth": _FILE} if on_hub and any(map(_has_depth, splits.values())) else {}
    if len(schemas) > 1 or as_bytes:
        # Told every column, `datasets` fills in nulls for those that some shards lack.
        entry["features"] = _in_yaml(declared(own) | as_bytes)["struct"]
    return entry | ({"default": True} if default else {})


def _counts(name: str, splits: dict[str, Split]) -> str:
    rows: list[list[Any]] = [
        ["", *(f"`{split}`" for split in splits)],
        ["**rows**", *(f"{s.rows:,}" for s in splits.values())],
    ]
    for column in (*COUNTED, REJECTED):
        tallies = [split.counts(column) for split in splits.values()]
        for word in sorted(set().union(*tallies)):
            rows.append([f"{column}: {_plain(word)}", *(f"{tally[word]:,}" for tally in tallies)])
    return f"### Config `{name}`\n\n{_table(rows)}"


def card_text(manifest: Manifest, dataset_id: str = "runway-synth", on_hub: bool = False) -> str:
    splits = [split for _, _, split in manifest.splits()]
    credits = sorted({credit for split in splits for credit in split.origin.credits})
    only_ours = not any(split.origin.imported for split in splits)
    predicted = all(split.origin.model_labelled for split in splits)
    config = next(iter(manifest.configs))
    metadata = {
        "pretty_name": "runway-synth",
        "license": "mit" if only_ours else "other",
        "task_categories": ["object-detection", "image-segmentation", "keypoint-detection"],
        "tags": ["aviation", "runway", "vision-based-landing", *["synthetic"] * only_ours],
        "annotations_creators": ["machine-generated" if only_ours or predicted else "found"],
        "size_categories": [
            _SIZES[min(max(len(str(sum(s.rows for s in splits))) - 3, 0), len(_SIZES) - 1)]
        ],
        "configs": [
            _config_entry(name, members, name == config, on_hub)
            for name, members in manifest.configs.items()
        ],
    }
    repainted = any(s.origin.inputs.keys() & {"models", "model", "model.path"} for s in splits)
    if repainted:
        metadata["license"] = "other"
    licence = (
        "Images that a model painted are also subject to that model's terms, and its data's."
        if repainted and only_ours
        else "Every image is procedural, and is released with its labels under the MIT licence."
        if only_ours
        else "Imported images and labels, and variants of them, stay under their owners' terms."
    )
    body = Template(Path(__file__).with_name("card_template.md").read_text("utf-8")).substitute(
        picture=PICTURE,
        dataset_id=dataset_id,
        config=config,
        split=next(iter(manifest.configs[config])),
        counts="\n\n".join(_counts(name, members) for name, members in manifest.configs.items()),
        licences="\n\n".join([licence, *(f"- {_plain(credit)}" for credit in credits)]),
    )
    text = f"---\n{yaml.safe_dump(metadata, sort_keys=False)}---\n\n{body}\n"
    return text + _FOOTER.format(digest(text)[:12])


def users_part(card: str) -> tuple[str, bool]:
    """The notes below a card's footer, and whether someone also changed the rest."""
    card = card.replace("\r\n", "\n")
    if footer := _FOOTER_PATTERN.search(card):
        return card[footer.end() :], digest(card[: footer.start()])[:12] != footer[1]
    return "", bool(card)
