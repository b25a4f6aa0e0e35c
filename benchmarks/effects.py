"""Each effect on a 1024x1024 picture, on one core, beside Albumentations."""

import math
import os
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from measuring import mean_ms

from runway_synth.core.memory import keep_freed_memory
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.effects.framing import warp_image
from runway_synth.effects.sensor import add_noise
from runway_synth.effects.windscreen import Veil, add_precipitation
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe
from runway_synth.recipe.recipe import Effects
from runway_synth.stages.variants.stage import Variants

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
import albumentations

SIZE = (1024, 1024)
NO_EFFECTS = {f"effects.{name}": False for name in Effects.model_fields}
PLAIN = NO_EFFECTS | {"conditions.weather": "clear", "conditions.lighting": "day"}
# Without its camera, a row is treated as a photo: its depth comes from its corners.
PHOTO = replace(
    pipeline_for(load_recipe("approach", PLAIN, size=SIZE), "train").sample(3), camera=None
)
IMAGE = PHOTO.image
Work = Callable[[int], object]


def whole_variant(changes: dict[str, object]) -> Work:
    """Everything that a row goes through but encoding: geometry, depth, effect and labels."""
    still = {"variants": {"flip": False, "roll_deg": 0, "zoom": 1, "shift": 0}}
    recipe = load_recipe("variants", {**PLAIN, **still, **changes})
    stage = Variants("variants", recipe.settings_of("variants"), recipe)
    return lambda number: stage.make(PHOTO, number, number)


def glare(number: int) -> None:
    veil = Veil(SIZE)
    veil.add_glare(np.array([300.0, 200.0]), np.ones(3), RandomStream(number))
    veil.apply(IMAGE.copy())


def precipitation(snow: bool) -> Work:
    return lambda number: add_precipitation(
        IMAGE.copy(), snow, 4000, np.array([512, 512]), RandomStream(number)
    )


def turn(_: int) -> Array:
    cos, sin = math.cos(0.3), math.sin(0.3)
    return warp_image(
        IMAGE,
        np.array(
            [[cos, sin, 512 * (1 - cos - sin)], [-sin, cos, 512 * (1 + sin - cos)], [0, 0, 1]]
        ),
        SIZE,
    )


def pad_rotate_inpaint(_: int) -> Array:
    def turned(plane: Array) -> Array:
        padded = cv2.copyMakeBorder(plane, 64, 64, 64, 64, cv2.BORDER_CONSTANT)
        matrix = cv2.getRotationMatrix2D((576, 576), math.degrees(0.3), 1)
        return cv2.warpAffine(padded, matrix, (1152, 1152))[64:-64, 64:-64]

    return cv2.inpaint(turned(IMAGE), 1 - turned(np.ones(SIZE, np.uint8)), 3, cv2.INPAINT_TELEA)


def peer(name: str) -> Work:
    transform = albumentations.Compose([getattr(albumentations, name)(p=1)], seed=0)
    return lambda _: transform(image=IMAGE)


def report() -> None:
    cv2.setNumThreads(1)
    keep_freed_memory()  # As every build does. It helps the peer too.
    falling = {"effects.precipitation": True}
    fog = whole_variant({"conditions.weather": "fog"})
    cases: dict[str, tuple[Work, Work, Work]] = {
        "fog": (fog, fog, peer("RandomFog")),
        "glare": (glare, whole_variant({"effects.glare": True}), peer("RandomSunFlare")),
        "noise": (
            lambda n: add_noise(IMAGE.copy(), 3, n),
            whole_variant({"effects.noise": True}),
            peer("ISONoise"),
        ),
        "rain": (
            precipitation(False),
            whole_variant({"conditions.weather": "rain", **falling}),
            peer("RandomRain"),
        ),
        "snow": (
            precipitation(True),
            whole_variant({"conditions.weather": "snow", **falling}),
            peer("RandomSnow"),
        ),
        "border fill": (
            turn,
            whole_variant({"variants.border": "fill", "variants.roll_deg": 17}),
            pad_rotate_inpaint,
        ),
    }
    for name, (effect, whole, theirs) in cases.items():
        effect_ms, whole_ms, their_ms = mean_ms(effect, 40), mean_ms(whole, 40), mean_ms(theirs, 12)
        print(
            f"{name}: peer {their_ms:.1f} ms; effect {effect_ms:.1f} ms "
            f"({their_ms / effect_ms:.1f}x); whole variant {whole_ms:.1f} ms "
            f"({their_ms / whole_ms:.1f}x)"
        )
