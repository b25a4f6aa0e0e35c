"""Prompts, composed from a row's condition columns."""

from string import Template

from runway_synth.core.types import Row
from runway_synth.models.diffusion.settings import PHRASED, PHRASES, DiffusionSettings


def compose(template: str, columns: Row, settings: DiffusionSettings) -> str:
    """An unknown column leaves no gap between the commas."""
    phrases = PHRASES | settings.phrases
    words = {
        name: phrases.get(f"{name}.{columns.get(name)}", columns.get(name) or "")
        for name in PHRASED
    }
    parts = Template(template).substitute(words).split(",")
    return ", ".join(filter(None, map(str.strip, parts)))
