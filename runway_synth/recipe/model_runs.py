"""Settings that the stages with a model share. See docs/diffusion.md."""

from typing import Any, Literal

from pydantic import Field, model_validator

from runway_synth.recipe.values import Section, Share


class Compute(Section):
    """How models run. None of this is part of what a row is, so a build may resume under others."""

    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    batch_size: int = Field(default=4, ge=1, le=256)
    compile: bool = False
    offload: bool = False


class TemplateSettings(Section):
    min_width: float = Field(default=0.04, ge=0, le=1)
    min_contrast: float = Field(default=0.12, ge=0, le=1)
    min_sharpness: float = Field(default=0.25, ge=0, le=1)
    min_brightness: float = Field(default=50, ge=0, le=255)


class FilterSettings(Section):
    paths = ("detector",)
    enabled: bool = True
    retries: int = Field(default=2, ge=0, le=20)
    min_likeness: float = Field(default=0.25, ge=-1, le=1)
    min_marking_score: float = Field(default=0.15, ge=-1, le=1)
    max_drift: float = Field(default=0.06, ge=0, le=1)
    max_extra_runway_score: float = Field(default=0.65, ge=0, le=1)
    min_condition_score: float = Field(default=1, ge=0)
    detector: str | None = None
    min_confidence: Share = 0.3

    @model_validator(mode="before")
    @classmethod
    def _read_switch(cls, given: Any) -> Any:
        return {"enabled": given} if isinstance(given, bool) else given
