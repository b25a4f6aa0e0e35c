"""One scene, laid out once and rendered from any pose."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from numbers import Integral, Real
from typing import Any

from runway_synth.api.building import SizeLike, for_one_split
from runway_synth.core.random_streams import digest
from runway_synth.core.types import Row
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.columns import PICTURE_COLUMNS, to_row
from runway_synth.labels.encoding import Encoding, open_picture
from runway_synth.recipe.loading import RecipeLike, load_recipe, portable
from runway_synth.recipe.names import check_split_name
from runway_synth.sources.rendered import RenderedSource

LOWEST_EYE_M, MAX_RANGE_M = 0.2, 30_000


class SceneRenderer:
    """What `scene` returns."""

    def __init__(self, source: RenderedSource, index: int) -> None:
        self._source, self._index = source, index
        self._placer = source.photographer(index).scene.placer
        self.pose = self._placer.own_pose(source.recipe.locate(index).frame)

    def render(
        self,
        distance_m: float | None = None,
        offset_m: float | None = None,
        height_m: float | None = None,
        yaw_deg: float | None = None,
        pitch_deg: float | None = None,
        roll_deg: float | None = None,
    ) -> Row:
        """A row with all its labels, as `load_dataset` gives one, but never compressed.

        An argument that is left out keeps the value in `self.pose`, which is the row's own.
        With `camera.mount`, the pose is the aircraft's.

        Args:
            distance_m: Before the threshold, along the centreline; negative past it.
            offset_m: To the right of the centreline.
            height_m: Above the threshold.
            yaw_deg: To the right of the runway's heading.
            pitch_deg: Above the horizon.
            roll_deg: Right wing down.
        """
        given = {
            name: value for name, value in locals().items() if name != "self" and value is not None
        }
        for name, value in given.items():
            if not (isinstance(value, Real) and abs(float(value)) <= MAX_RANGE_M):
                raise RunwaySynthError(f"{name}: {value!r} is not a number within ±{MAX_RANGE_M:,}")
        pose = replace(self.pose, **{name: float(value) for name, value in given.items()})
        if (above_m := self._placer.clearance_m(pose)) < LOWEST_EYE_M:
            raise RunwaySynthError(
                "height_m: the camera would be in the ground there; it needs "
                f"{pose.height_m - above_m + LOWEST_EYE_M:.1f} m or more"
            )
        sample = self._source(self._index, pose)
        if pose != self.pose:  # No build holds this row, so it takes no row's id.
            sample = sample.child(f"p{digest(asdict(pose))[:10]}", "rendered")
        row = to_row(sample, Encoding("raw"))
        return row | {
            name: row[name] and open_picture(row[name]).copy() for name in PICTURE_COLUMNS
        }


def scene(
    recipe: RecipeLike = "approach",
    index: int = 0,
    split: str = "train",
    *,
    seed: int | None = None,
    size: SizeLike | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> SceneRenderer:
    """The airport, weather and camera of one row, to render from poses of your own.

    Args:
        recipe: A built-in name, a YAML file or a mapping. It may have no stage and no source.
        index: The row's number in its split.
        split: The split's name.
        seed: Replaces the recipe's.
        size: Replaces the recipe's, as (width, height) or "1280x720".
        overrides: Settings by dotted key, such as {"conditions.weather": "fog"}.

    Example:
        scene = runway_synth.scene("approach", index=7)
        row = scene.render(distance_m=900, offset_m=-12, height_m=60, pitch_deg=-4)
    """
    overrides = for_one_split(recipe, overrides, size=size)
    loaded = load_recipe(
        recipe, overrides, seed=seed, size=size, splits={check_split_name(split): 1}
    )
    if loaded.stages or loaded.source.path:
        raise RunwaySynthError(
            "a scene is only rendered, so its recipe can have no stage or source"
        )
    if not (isinstance(index, Integral) and index >= 0):
        raise RunwaySynthError(f"index: {index!r} is not a whole number from 0 up")
    portable(loaded)  # Names a missing file.
    return SceneRenderer(RenderedSource(loaded, check_split_name(split)), int(index))
