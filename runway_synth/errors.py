"""The error that users are meant to read."""

from collections.abc import Mapping
from importlib.util import find_spec

_EXTRAS = {
    "torch": ("torch",),
    "train": ("torch", "accelerate", "transformers"),
    "diffusion": ("torch", "accelerate", "diffusers", "transformers", "peft", "compel"),
    "evaluate": (
        "torch",
        "timm",
        "transformers",
        "torchmetrics",
        "skimage",
        "matplotlib",
        "jinja2",
    ),
    "geo": ("shapely", "rasterio", "osmium", "pyulog", "gpxpy", "pygeomag"),
    "onnx": ("onnxruntime", "onnxscript"),
    "yolo": ("ultralytics",),
}


class RunwaySynthError(ValueError):
    """Bad input or a refused action. The message names the cause, and nothing was lost."""


def listed(heading: str, faults: list[str], shown: int = 20) -> str:
    more = [f"... and {len(faults) - shown:,} more"] * (len(faults) > shown)
    return "\n  ".join([heading, *faults[:shown], *more])


def tallied(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[n]:,} {n}" for n in sorted(counts, key=lambda n: -counts[n]))


def require(extra: str, purpose: str) -> None:
    if missing := [module for module in _EXTRAS[extra] if not find_spec(module)]:
        raise RunwaySynthError(
            f"{purpose} needs {', '.join(missing)}: install runway-synth with its {extra} extra, "
            f"as in pip install '.[{extra}]'"
        )
