"""The settings of a diffusion model and its prompts. See docs/diffusion.md."""

from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from runway_synth.effects.framing import Framing
from runway_synth.recipe.values import Section

Text = Annotated[str, Field(max_length=2000)]
Control = Literal["canny", "edges", "depth", "segmentation"]
Mode = Literal["image", "text", "inpaint", "outpaint"]
PHRASED = ("weather", "lighting", "background", "season", "surface_state")
PHRASES = {
    "weather.clear": "clear sky",
    "weather.overcast": "overcast grey sky",
    "weather.mist": "(mist)1.2, haze",
    "weather.fog": "(dense fog)1.3, low visibility",
    "weather.rain": "heavy rain, dark clouds",
    "weather.snow": "falling snow",
    "lighting.day": "daylight",
    "lighting.dawn": "at dawn, low sun",
    "lighting.dusk": "at dusk, fading light",
    "lighting.night": "(at night)1.3, runway lights",
    "background.urban": "a city around the airport",
    "background.rural": "farmland and hedges",
    "background.coastal": "a coast and the sea",
    "background.mountainous": "mountains",
    "background.desert": "a desert",
    "background.forest": "a forest",
    "surface_state.dry": "dry pavement",
    "surface_state.wet": "wet pavement",
    "surface_state.snow": "snow on the ground",
}


def _listed(given: Any) -> Any:
    items = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [str(item) if isinstance(item, Path) else item for item in items]


ONE_OR_MORE = BeforeValidator(_listed)


class DiffusionSettings(Section):
    models = ("model", "controlnet", "lora", "few_step_lora", "textual_inversion")
    nested = ("phrases", "framing")
    model: str = "stabilityai/stable-diffusion-xl-base-1.0"
    controlnet: Annotated[tuple[str, ...], ONE_OR_MORE, Field(min_length=1, max_length=4)] = (
        "xinsir/controlnet-canny-sdxl-1.0",
    )
    control: Annotated[tuple[Control, ...], ONE_OR_MORE] = ("canny",)
    control_scale: Annotated[tuple[Annotated[float, Field(ge=0, le=2)], ...], ONE_OR_MORE] = (0.8,)
    lora: Annotated[tuple[str, ...], ONE_OR_MORE] = ()
    lora_scale: float = Field(default=1, ge=-4, le=4)
    textual_inversion: Annotated[tuple[str, ...], ONE_OR_MORE] = ()
    mode: Mode | None = None
    strength: float | None = Field(default=None, gt=0, le=1)
    preset: Literal["standard", "few_step"] = "standard"
    few_step_lora: str | None = None
    sampler: Literal["euler", "euler_ancestral", "dpm_solver", "unipc", "ddim", "lcm"] | None = None
    steps: int | None = Field(default=None, ge=1, le=500)
    guidance: float | None = Field(default=None, ge=0, le=30)
    prompt: Text = (
        "photo of an airport runway from a landing aircraft, $background, $lighting, $weather, "
        "$surface_state, $season, realistic, sharp"
    )
    negative_prompt: Text = "drawing, video game, render, text, watermark, blurry, extra runway"
    phrases: dict[str, Text] = {}
    prompts_per_template: int = Field(default=3, ge=1, le=1000)
    images_per_prompt: int = Field(default=1, ge=1, le=1000)
    framing: Framing | None = None
    max_side_px: int = Field(default=1344, ge=32, le=4096)

    @field_validator("prompt", "negative_prompt")
    @classmethod
    def _known_fields(cls, text: str) -> str:
        template = Template(text)
        if not template.is_valid() or set(template.get_identifiers()) - set(PHRASED):
            raise ValueError(f"a prompt can hold ${', $'.join(PHRASED)}, and $$ for a dollar sign")
        return text

    @field_validator("phrases")
    @classmethod
    def _known_phrases(cls, phrases: Mapping[str, str]) -> Mapping[str, str]:
        if unknown := [key for key in phrases if key not in PHRASES and "season." not in key]:
            raise ValueError(f"'{unknown[0]}' is not a column and its value, such as weather.fog")
        return phrases

    @model_validator(mode="after")
    def _one_map_each(self) -> Self:
        count = len(self.controlnet)
        if len(self.control) != count or len(self.control_scale) not in (1, count):
            raise ValueError(f"control and control_scale need an entry for each of {count} nets")
        if self.few_step_lora and self.preset != "few_step":
            raise ValueError("few_step_lora is for preset: few_step")
        return self

    def idle(self) -> tuple[str, ...]:
        return ("lora_scale",) * (not self.lora) + ("strength",) * (self.mode == "text")

    def mode_for(self, rendered: bool) -> Mode:
        return self.mode or ("image" if rendered else "text")
