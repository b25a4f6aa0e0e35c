"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

Folder = Annotated[Path, Argument(metavar="DIR", help="A dataset folder.")]
Config = Annotated[str | None, Option(metavar="CONFIG", help="The config within the dataset.")]
Size = Annotated[str | None, Option(metavar="WxH", help="Image size; by default 1280x720.")]
Seed = Annotated[int | None, Option(help="By default 0.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in conditions.weather=fog."),
]
Workers = Annotated[int | None, Option(min=1, help="Processes; by default one for each core.")]
MODEL_HELP = "built-in, a folder of ours, or an Ultralytics or ONNX file."
Confidence = Annotated[float | None, Option(help="Fainter detections don't count; by default 0.4.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what was made otherwise.")]


def command_group(help: str) -> typer.Typer:
    return typer.Typer(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def pairs(texts: list[str] | None, option: str = "--set") -> dict[str, Any]:
    from runway_synth.recipe.loading import parse_assignments

    return parse_assignments(texts or (), option)


def given(**options: Any) -> dict[str, Any]:
    """Without those left unset, so that defaults stand once, in the library."""
    return {name: value for name, value in options.items() if value is not None}
