"""The signs and light fittings that a camera on the ground sees."""

import math
from collections.abc import Sequence

import numpy as np

from runway_synth.core.random_streams import RandomStream
from runway_synth.core.vocabulary import LampKind
from runway_synth.scenes.airport.glyphs import lettering
from runway_synth.scenes.airport.runways import Strip
from runway_synth.scenes.assets.meshes import Model
from runway_synth.scenes.assets.modelling import Piece, assemble
from runway_synth.scenes.plan import LAMP, Axis, Plan, along_route, boxes, join

RED, YELLOW, BLACK, WHITE = (0.5, 0.02, 0.02), (0.7, 0.48, 0.02), (0.015,) * 3, (0.85,) * 3
SIGN_LUMINANCE = 3.0  # Of white, in cd/m2.
SIGNS_WITHIN_M, FITTINGS_WITHIN_M = 400.0, 90.0
Panel = tuple[str, Sequence[float], Sequence[float]]  # Text, ground and ink.
_FITTING = (
    {"disc": [[0.3, 0], [0.3, 0.04], [0.05, 0.06], [0.05, 0.65]], "sides": 6, "material": "post"},
    {
        "disc": [[0.14, 0], [0.15, 0.2], [0.08, 0.35]],
        "sides": 6,
        "at": [0, 0, 0.65],
        "material": "lens",
    },
)


def _sign(panels: Sequence[Panel], lit: bool) -> tuple[Model, float]:
    """A board that faces backward, from (text, ground, ink) panels; and its width in metres."""
    cursor_m, shapes = 0.0, []
    for text, ground, ink in panels:
        glyphs = lettering(text, 0.5, 0.5)
        half_m = glyphs[..., 1].max() + 0.15
        for layer, (quads, albedo) in enumerate(
            ((boxes(0.36, 1.14, -half_m, half_m), ground), (glyphs, ink)), 1
        ):
            shapes.append((quads + (0, cursor_m + half_m), albedo, layer))
        cursor_m += 2 * half_m
    frame = [(0, -0.04, cursor_m + 0.04), (0.2, -0.04, cursor_m + 0.04)]
    parts = [
        {
            "plate": [(x, -a, -b) for x, a, b in frame],
            "thick": 0.86,
            "at": (0, 0, 0.32),
            "material": "case",
        }
    ]
    parts.append(
        {
            "disc": [[0.04, 0], [0.04, 0.32]],
            "sides": 4,
            "at": (0.1, -0.2, 0),
            "repeat": (2, 0, 0.4 - cursor_m),
            "material": "case",
        }
    )
    case = assemble(parts, {"case": {"albedos": [BLACK]}}, 0, RandomStream())
    faces, materials, layers = [case.faces], [case.materials], [0 * case.layers]
    for quads, albedo, layer in shapes:
        faces.append(np.stack([0 * quads[..., 0], -quads[..., 1], quads[..., 0]], axis=-1))
        materials.append(np.tile([*albedo, 0, 0, SIGN_LUMINANCE * lit, 0, 0], (len(quads), 1)))
        layers.append(np.full(len(quads), layer))
    model = Model(*map(np.concatenate, (faces, materials, layers)))
    return model._replace(faces=(model.faces + (0, cursor_m / 2, 0)) / cursor_m), cursor_m


def add_signs(
    plan: Plan, strips: tuple[Strip, ...], near: Axis, dark: bool, rng: RandomStream
) -> None:
    def stand(place: Axis, panels: Sequence[Panel]) -> None:
        point_m = np.array(place[:2])
        if math.dist(place[:2], near[:2]) < SIGNS_WITHIN_M and not any(
            s.holds(point_m, 10) for s in strips
        ):
            model, width_m = _sign(panels, dark)
            plan.stand(place, plan.add_model(model), (width_m,) * 3, 0)

    letter = rng.one_of("LCR")
    for number, (axis, half_m, strip) in enumerate(plan.holds, 1):
        # The threshold that lies to the left is named first.
        first_is_left = axis.to_local(strip.axis[:2])[1] < 0
        runway = "-".join(strip.designators[:: 1 if first_is_left else -1])
        for side in (-1, 1):
            panels = [(f"{letter}{number}", BLACK, YELLOW), (runway, RED, WHITE)]
            stand(axis.moved(0, side * (half_m + 9)), panels[::-side])
    for number, route in enumerate(plan.routes, 1):
        for share in (0.25, 0.5, 0.75) if route.parallel else ():
            place = along_route(route, share)
            place = place if rng.happens(0.5) else place.reversed()
            outward = float(np.sign(place.to_local(route.strip.axis[:2])[1]))
            stand(
                place.moved(0, -outward * (route.half_m + 8)),
                [(letter, BLACK, YELLOW), (f"{letter}{number + rng.integer(0, 5)}", YELLOW, BLACK)],
            )


def add_fittings(plan: Plan, near: Axis) -> None:
    """The posts and lenses of the edge lights that are close enough to be seen by day."""
    lamps = join(plan.lamps, LAMP)
    lamps = lamps[(lamps["kind"] <= LampKind.END) | (lamps["kind"] == LampKind.TAXIWAY_EDGE)]
    lamps = lamps[np.hypot(*(lamps["position_m"][:, :2] - near[:2]).T) < FITTINGS_WITHIN_M]
    tints = (
        0.6 * lamps["intensity_cd"] / lamps["intensity_cd"].max(1, keepdims=True, initial=1)
    ).round(1)
    meshes: dict[tuple[float, ...], int] = {}
    for lamp, tint in zip(lamps, map(tuple, tints), strict=True):
        if tint not in meshes:
            materials: dict[str, Piece] = {
                "post": {"albedos": [YELLOW]},
                "lens": {"albedos": [tint], "metal": 0.3},
            }
            meshes[tint] = plan.add_model(assemble(_FITTING, materials, 0, RandomStream()))
        x_m, y_m, _ = lamp["position_m"].tolist()
        plan.stand(Axis.towards(x_m, y_m, 0), meshes[tint], (0.4,) * 3, 0)
