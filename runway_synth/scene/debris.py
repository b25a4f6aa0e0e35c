"""Foreign objects on the pavement, and the cameras that look for them."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import Image

from runway_synth.camera import Camera
from runway_synth.errors import RunwaySynthError
from runway_synth.jit import Array
from runway_synth.recipe_views import DebrisSettings
from runway_synth.scene.flight import Stance
from runway_synth.scene.meshes import Model, face_normals
from runway_synth.scene.modelling import assemble
from runway_synth.scene.plan import Axis, Layer, Plan, boxes
from runway_synth.scene.runways import Strip
from runway_synth.scene.taxiing import along_route
from runway_synth.scene.weathering import Paving
from runway_synth.seeding import Dice
from runway_synth.settings import as_weights
from runway_synth.vocabulary import CATEGORIES, DEBRIS, Surface

CUTOUT_TEXELS, MAX_CUTOUT_PIXELS = 72, 25_000_000
# Height in metres, degrees below the horizon, and the frame's width in lengths of the object.
VIEWPOINTS = {
    "handheld": ((0.25, 1.4), (55, 90), (2.6, 8)),
    "vehicle": ((0.7, 1.6), (24, 45), (5, 14)),
    "drone": ((1.8, 5), (60, 90), (6, 18)),
}
NARROWEST_DEG = 10.0


@dataclass(frozen=True)
class Cutout:
    """A user's picture of an object, as the colours of the texels that it fills."""

    kind: str
    quads: Array
    albedos: Array


Cutouts = dict[str, list[Cutout]]  # By class.


@dataclass(frozen=True)
class Item:
    name: str
    size_m: float
    cutout: Cutout | None = None


@cache
def catalogue() -> dict[str, Any]:
    return dict(yaml.safe_load(Path(__file__).with_name("debris.yaml").read_bytes()))


@lru_cache(maxsize=256)
def _read_cutout(path: Path, kind: str, changed_ns: int) -> Cutout:
    try:
        with Image.open(path, formats=("PNG", "WEBP")) as file:
            if file.width * file.height > MAX_CUTOUT_PIXELS:
                raise OSError(f"it has more than {MAX_CUTOUT_PIXELS:,} pixels")
            picture = file.convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise RunwaySynthError(f"debris.cutouts: {path} can't be read ({error})") from None
    alpha = picture.getchannel("A")
    if alpha.getextrema()[0] == 255 or not (
        box := alpha.point(lambda level: 255 * (level > 127)).getbbox()
    ):
        raise RunwaySynthError(
            f"debris.cutouts: {path} must be an object on a transparent background"
        )
    picture = picture.crop(box)
    picture.thumbnail((CUTOUT_TEXELS,) * 2, Image.Resampling.BOX)
    texels = np.asarray(picture) / 255
    rows, columns = np.nonzero(texels[..., 3] >= 0.5 * texels[..., 3].max())
    along, across = picture.height / 2 - rows, columns - picture.width / 2
    quads = boxes(along - 1, along, across, across + 1) / max(picture.size)
    return Cutout(kind, quads, 0.8 * texels[rows, columns, :3] ** 2.2)


def read_cutouts(folder: str) -> Cutouts:
    """A class is a subfolder of pictures, or one picture."""
    root, cutouts = Path(folder).expanduser(), Cutouts()
    for path in sorted(root.rglob("*")):
        parts = path.relative_to(root).parts
        if path.suffix.lower() in (".png", ".webp") and not any(
            part.startswith(".") for part in parts
        ):
            kind = parts[0] if len(parts) > 1 else path.stem
            if kind in CATEGORIES[:DEBRIS]:
                raise RunwaySynthError(
                    f"debris.cutouts: '{kind}' is no class of debris; rename {path}"
                )
            cutouts.setdefault(kind, []).append(_read_cutout(path, kind, path.stat().st_ctime_ns))
    if not cutouts:
        raise RunwaySynthError(f"debris.cutouts: {folder} is no folder of PNG or WebP pictures")
    return cutouts


def choose_items(settings: DebrisSettings, cutouts: Cutouts, dice: Dice) -> list[Item]:
    """At least one, which also sets the camera's distance when none is placed."""
    boosts = as_weights(settings.boost or {})
    weights = {
        name: weight * boosts.get(name, 1) for name, weight in as_weights(settings.classes).items()
    }
    items = []
    for _ in range(max(int(dice.fork("count").setting(settings.count, 1)), 1)):
        if cutouts and dice.happens(settings.cutout_share):
            name = dice.one_of(list(cutouts))
            items.append(
                Item(name, dice.setting(settings.cutout_size_m, 0.15), dice.one_of(cutouts[name]))
            )
        else:
            name = dice.weighted(weights)
            items.append(Item(name, dice.log_between(*catalogue()["classes"][name]["size_m"])))
    return items


def inspect_pavement(
    settings: DebrisSettings, items: list[Item], plan: Plan, strip: Strip, dice: Dice
) -> Stance:
    heights_m, depressions_deg, lengths = VIEWPOINTS[dice.setting(settings.viewpoint)]
    routes = [route for route in plan.routes if route.strip is strip]
    if routes and dice.happens(0.65):
        route = dice.one_of(routes)
        spot = along_route(route, dice.between(0, 1)).moved(
            0, dice.between(-1, 1) * (route.half_m - 1)
        )
    else:
        spot = strip.axis.moved(
            dice.between(0.02, 0.98) * strip.length_m, dice.between(-0.45, 0.45) * strip.width_m
        )
    sizes_m = [item.size_m for item in items]
    wide_m = (
        math.sqrt(max(sizes_m) * float(np.median(sizes_m)))
        * dice.log_between(*lengths)
        * len(items) ** 0.25
    )
    depression = math.radians(dice.between(*depressions_deg))
    height_m = float(np.clip(wide_m * dice.between(0.9, 1.6) * math.sin(depression), *heights_m))
    fov_deg = math.degrees(2 * math.atan(wide_m / 2 * math.sin(depression) / height_m))
    place = Axis.towards(spot.x_m, spot.y_m, dice.between(0, 360)).moved(
        -height_m / math.tan(depression)
    )
    return Stance(
        place,
        height_m,
        -math.degrees(depression),
        dice.around(4),
        min(max(fov_deg, NARROWEST_DEG), 70),
    )


def model_of(name: str, dice: Dice) -> Model:
    model = assemble(
        catalogue()["classes"][name]["parts"],
        catalogue()["materials"],
        dice.between(0, 1) ** 2,
        dice,
    )
    faces = model.faces * (1, dice.between(0.88, 1.14), dice.between(0.88, 1.14))
    return model._replace(faces=faces[:, ::-1] * (1, -1, 1) if dice.happens(0.5) else faces)


def _shade_beneath(plan: Plan, place: Axis, model: Model, size_m: float) -> None:
    """Where the object keeps the sky from the ground, which shows that it lies on it."""
    tops = model.faces[face_normals(model.faces)[:, 2] > 1e-7] * size_m
    reach_m = 0.5 * tops[..., 2].mean(1)[:, None, None] + 0.008 * size_m
    for angle in np.arange(7) * math.tau / 7:
        quads = tops[..., :2] * (1, -1) + reach_m * (math.cos(angle), math.sin(angle))
        plan.cover(place, quads, Layer.SHADE, 0, 0.085)


def _lay(plan: Plan, place: Axis, item: Item, dice: Dice) -> None:
    if item.cutout is None:
        model = model_of(item.name, dice)
        instance = plan.new_instance(CATEGORIES.index(item.name))
        plan.stand(place, plan.add_model(model), (item.size_m,) * 3, 0, instance=instance)
        return _shade_beneath(plan, place, model, item.size_m)
    quads, known = item.cutout.quads * item.size_m, item.name in CATEGORIES
    instance = (
        plan.new_instance(CATEGORIES.index(item.name))
        if known
        else plan.new_instance(DEBRIS, kind=item.name)
    )
    plan.cover(place, quads + 0.015 * item.size_m, Layer.SHADE, 0, 0.5)
    plan.cover(place, quads, Layer.CUTOUT, item.cutout.albedos, 1, Surface.DEBRIS)["instance"] = (
        instance
    )


def scatter(
    settings: DebrisSettings,
    items: list[Item],
    plan: Plan,
    paving: Paving,
    camera: Camera,
    height_m: float,
    dice: Dice,
) -> None:
    """Lay the items on pavement in view, apart from each other."""
    rays = camera.rays(np.empty((3, 40, 40), np.float32))[:, 5:35, 5:35].reshape(3, -1).T
    # From a cockpit, nearer ground is behind the cowling, and farther off nothing would show.
    rays = rays[(rays[:, 2] < -0.09) & ((rays[:, 2] > -0.25) | (camera.rotation[2, 2] < -0.35))]
    spots_m = camera.position_m[:2] + rays[:, :2] * height_m / -rays[:, 2:]
    spots_m = spots_m[paving.holds(spots_m)]
    laid: list[tuple[Array, float]] = []
    for number, item in enumerate(items if dice.fork("count").setting(settings.count, 1) else ()):
        free_m = spots_m
        for other_m, size_m in laid:
            free_m = free_m[np.hypot(*(free_m - other_m).T) > 0.62 * (item.size_m + size_m)]
        if len(free_m):
            own = dice.fork("item", number)
            spot_m = free_m[own.count(0, len(free_m) - 1)]
            laid.append((spot_m, item.size_m))
            _lay(
                plan,
                Axis.towards(float(spot_m[0]), float(spot_m[1]), own.between(0, 360)),
                item,
                own,
            )
