"""A trained model as a folder: what it is in one JSON file, and its weights as safetensors."""

import json
import re
from collections.abc import Collection
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from runway_synth.core.files import expanded, write_file
from runway_synth.core.tables import read_json
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError

DESCRIPTION, WEIGHTS = "runway-synth-model.json", "model.safetensors"
LINEAGE = "trained-on.json"


def save_weights(network: torch.nn.Module, folder: Path) -> None:
    state = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    write_file(folder / WEIGHTS, save(state))


def describe(folder: Path, description: Row) -> None:
    """Written last, so that it marks a model as whole."""
    write_file(folder / DESCRIPTION, json.dumps(description, indent=1).encode())


def _todays_name(stored: str) -> str:
    """Models that 0.3.0 saved call their backbone a trunk."""
    return re.sub(r"^trunk\b", "backbone", stored)


def read_description(folder: str | Path, kinds: Collection[str]) -> Row:
    try:
        description = dict(json.loads((expanded(folder) / DESCRIPTION).read_bytes()))
    except (OSError, ValueError):
        raise RunwaySynthError(
            f"{folder} is not a finished runway-synth model: it has no readable {DESCRIPTION}"
        ) from None
    if description.get("kind") not in kinds:
        raise RunwaySynthError(
            f"{folder} holds a {description.get('kind')}, not a {' or '.join(kinds)}"
        )
    return {_todays_name(key): value for key, value in description.items()}


def load_weights(network: torch.nn.Module, folder: str | Path) -> None:
    try:
        state = load_file(expanded(folder) / WEIGHTS)
        network.load_state_dict({_todays_name(name): value for name, value in state.items()})
    except (OSError, RuntimeError, SafetensorError) as error:
        raise RunwaySynthError(f"{folder} has damaged weights: {str(error)[:200]}") from None
    network.eval()


def write_lineage(folder: Path, marks: Collection[str]) -> None:
    write_file(folder / LINEAGE, json.dumps(sorted(marks)).encode())


def read_lineage(folder: Path) -> list[str]:
    return list(read_json(folder / LINEAGE)) if (folder / LINEAGE).exists() else []
