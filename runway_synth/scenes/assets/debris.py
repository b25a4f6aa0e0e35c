"""Foreign objects, and how they are scattered on pavement."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import yaml
from PIL import Image

from runway_synth.core.files import expanded
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.types import Array
from runway_synth.core.vocabulary import CATEGORIES, DEBRIS, DEBRIS_CLASSES, Surface
from runway_synth.errors import RunwaySynthError
from runway_synth.geometry.camera import Camera
from runway_synth.recipe.values import Choice, Number, Section, Share, among, as_weights, within
from runway_synth.scenes.airport.weathering import Paving
from runway_synth.scenes.assets.faces import face_normals
from runway_synth.scenes.assets.meshes import Model
from runway_synth.scenes.assets.modelling import assemble
from runway_synth.scenes.plan import Axis, Layer, Plan, boxes

CUTOUT_TEXELS, MAX_CUTOUT_PIXELS = 72, 25_000_000
SHADE_COPIES = 11
WHOLE_SHARE = 0.8
# Height in metres, degrees below the horizon, and the frame's width in lengths of the object.
VIEWPOINTS = {
    "handheld": ((0.2, 1.4), (42, 90), (1.3, 10.0)),
    "vehicle": ((0.7, 1.6), (24, 45), (3, 14)),
    "drone": ((1.8, 5), (60, 90), (8, 44)),
}


class DebrisSettings(Section):
    paths = ("cutouts",)
    count: Annotated[Number | None, within(0, 12, whole=True)] = {
        0.0: 0.03, 1.0: 0.72, 2.0: 0.16, 3.0: 0.06, 4.0: 0.03,
    }  # fmt: skip
    classes: Annotated[Choice, among(DEBRIS_CLASSES)] = dict.fromkeys(sorted(DEBRIS_CLASSES), 1.0)
    boost: Annotated[Choice | None, among(DEBRIS_CLASSES, True)] = None
    viewpoint: Annotated[Choice, among(list(VIEWPOINTS))] = {
        "drone": 0.24, "handheld": 0.7, "vehicle": 0.06,
    }  # fmt: skip
    stretch: Annotated[Number | None, within(0.5, 2)] = {0.6: 0.1, 1.0: 0.5, 1.33: 0.15, 1.78: 0.25}
    cutouts: str | None = None
    cutout_share: Share = 0.5
    cutout_size_m: Annotated[Number | None, within(0.01, 3)] = (0.08, 0.25)

    def idle(self) -> tuple[str, ...]:
        return () if self.cutouts else ("cutout_share", "cutout_size_m")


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
    root, cutouts = expanded(folder), Cutouts()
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


def choose_items(settings: DebrisSettings, cutouts: Cutouts, rng: RandomStream) -> list[Item]:
    """At least one, which also sets the camera's distance when none is placed."""
    boosts = as_weights(settings.boost or {})
    weights = {
        name: weight * boosts.get(name, 1) for name, weight in as_weights(settings.classes).items()
    }
    items = []
    for _ in range(max(int(rng.fork("count").setting(settings.count, 1)), 1)):
        if cutouts and rng.happens(settings.cutout_share):
            name = rng.one_of(list(cutouts))
            items.append(
                Item(name, rng.setting(settings.cutout_size_m, 0.15), rng.one_of(cutouts[name]))
            )
        else:
            name = rng.weighted(weights)
            # Beside a large thing a tiny one would be a speck, so a few draws seek a closer match.
            for _ in range(3 * bool(items)):
                if abs(math.log(catalogue()["classes"][name]["size_m"][1] / items[0].size_m)) > 0.9:
                    name = rng.weighted(weights)
            items.append(Item(name, rng.log_between(*catalogue()["classes"][name]["size_m"])))
    return items


def model_of(name: str, wet: bool, rng: RandomStream) -> Model:
    parts, wear = rng.one_of(catalogue()["classes"][name]["shapes"]), rng.between(0.15, 1) ** 3
    model = assemble(parts, catalogue()["materials"], wear, rng, wet)
    faces = model.faces * (1, rng.log_between(0.8, 1.25), rng.between(0.88, 1.14))
    return model._replace(faces=faces[:, ::-1] * (1, -1, 1) if rng.happens(0.5) else faces)


def _shade_beneath(plan: Plan, place: Axis, model: Model, size_m: float) -> None:
    """Where the object keeps the sky from the ground, which shows that it lies on it."""
    tops = model.faces[face_normals(model.faces)[:, 2] > 1e-7] * size_m
    reach_m = 0.5 * tops[..., 2].mean(1)[:, None, None] + 0.008 * size_m
    # A spiral of copies, which fade outward as a soft shadow does.
    turns, shares = 2.4 * np.arange(SHADE_COPIES), np.linspace(0.2, 1.3, SHADE_COPIES)
    shifts = (shares * np.array([np.cos(turns), np.sin(turns)])).T[:, None, None]
    quads = tops[..., :2] * (1, -1) + reach_m * shifts
    plan.cover(place, quads.reshape(-1, 4, 2), Layer.SHADE, 0, 0.75 / SHADE_COPIES)


def _lay(plan: Plan, place: Axis, item: Item, wet: bool, rng: RandomStream) -> None:
    if item.cutout is None:
        model = model_of(item.name, wet, rng)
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
    wet: bool,
    rng: RandomStream,
) -> None:
    """Lay the items on pavement in view, apart from each other."""
    rays = camera.rays(np.empty((3, 26, 26), np.float32))[:, 2:24, 2:24].reshape(3, -1).T
    # From a cockpit, nearer ground is behind the cowling, and farther off nothing would show.
    rays = rays[(rays[:, 2] < -0.09) & ((rays[:, 2] > -0.25) | (camera.rotation[2, 2] < -0.35))]
    spots_m = camera.position_m[:2] + rays[:, :2] * height_m / -rays[:, 2:]
    spots_m = spots_m[paving.holds(spots_m)]
    ground_m = camera.position_m[2] - height_m
    laid: list[tuple[Array, float]] = []
    for number, item in enumerate(items if rng.fork("count").setting(settings.count, 1) else ()):
        free_m = spots_m
        for other_m, size_m in laid:
            free_m = free_m[np.hypot(*(free_m - other_m).T) > 0.62 * (item.size_m + size_m)]
        if len(free_m):
            own = rng.fork("item", number)
            # Mostly where all of it is in the frame, since a camera is aimed at what it finds.
            reach_m = 0.45 * item.size_m * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
            ends_m = (free_m[:, None] + reach_m).reshape(-1, 2)
            ends_px = camera.project(np.c_[ends_m, np.full(len(ends_m), ground_m)])
            whole = (np.abs(ends_px / camera.size_wh - 0.5) < 0.5).reshape(-1, 8).all(1)
            free_m = free_m[whole] if whole.any() and own.happens(WHOLE_SHARE) else free_m
            spot_m = free_m[own.integer(0, len(free_m) - 1)]
            laid.append((spot_m, item.size_m))
            _lay(
                plan,
                Axis.towards(float(spot_m[0]), float(spot_m[1]), own.between(0, 360)),
                item,
                wet,
                own,
            )
