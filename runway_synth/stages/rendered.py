"""The default source: row numbers become rendered, labelled samples."""

from dataclasses import asdict, dataclass
from functools import cached_property

from runway_synth.effects.photograph import Shot, photograph
from runway_synth.recipe import Effects, Recipe
from runway_synth.recipe_files import load_recipe
from runway_synth.render.labels import read_depth_m, read_labels
from runway_synth.render.lines import horizon, painted_lines
from runway_synth.render.renderer import render
from runway_synth.scene.debris import Cutouts, read_cutouts
from runway_synth.scene.real_layouts import layouts_for_split
from runway_synth.scene.runways import Layout
from runway_synth.scene.scene import sample_scene
from runway_synth.schema import Row, Sample, caption_of, occlusion_of
from runway_synth.seeding import generator_version

POSE_COLUMNS = (
    "distance_m",
    "height_m",
    "lateral_angle_deg",
    "vertical_angle_deg",
    "yaw_deg",
    "pitch_deg",
    "roll_deg",
)


_CAMERA_FAULTS = (
    *("glare", "dirt", "reflections", "exposure_error", "colour_cast", "vignette", "blur"),
    *("sharpening", "noise", "compression"),
)


def template_recipe(recipe: Recipe) -> Recipe:
    """The recipe of the rendered parents. Variants and diffusion start from clean frames by day."""
    if not (recipe.diffusion or recipe.variants):
        return recipe
    faults = _CAMERA_FAULTS if recipe.diffusion else Effects.model_fields
    clean: Row = {f"effects.{name}": False for name in faults}
    clean |= {"conditions.weather": "clear", "conditions.lighting": "day", "output.depth": True}
    clean |= dict.fromkeys(("variants", "conditions.visibility_m", "conditions.sun_elevation_deg"))
    return load_recipe(recipe, clean | {"sweep": [], "quotas": []})


@dataclass(frozen=True)
class RenderedSource:
    recipe: Recipe
    split: str

    @cached_property
    def layouts(self) -> tuple[Layout, ...]:
        return (
            layouts_for_split(self.recipe.airport, self.split) if self.recipe.airport.file else ()
        )

    @cached_property
    def cutouts(self) -> Cutouts:
        debris = self.recipe.debris
        return read_cutouts(debris.cutouts) if debris and debris.cutouts else {}

    @property
    def groups(self) -> list[str]:
        """Seeded airports are named after their split; only real ones could be in another."""
        return [layout.ident for layout in self.layouts]

    def __call__(self, index: int) -> Sample:
        recipe = self.recipe
        scene = sample_scene(recipe, self.split, index, self.layouts, self.cutouts)
        shot = Shot(
            scene.camera,
            scene.conditions,
            scene.sky,
            scene.aim_px,
            scene.airliner,
            scene.switches,
            scene.dice,
            scene.frame or 0,
            idling=recipe.ground is not None,
        )
        rendering = render(scene, shot.masked)
        photo = photograph(rendering.frame.radiance, rendering.spots, shot)
        labels = read_labels(scene, rendering, photo)
        columns = asdict(scene.conditions) | {
            name: getattr(scene.pose, name) for name in POSE_COLUMNS
        }
        columns |= {
            "view": scene.view,
            "gsd_m": scene.gsd_m,
            "occlusion": occlusion_of(labels.runways),
            "airport": scene.airport,
            "origin": "rendered",
            "scene": scene.number,
            "frame_index": scene.frame,
            "time_s": scene.time_s if recipe.sequence else None,
        }
        if recipe.ground or recipe.debris or recipe.overhead:  # These are angles of an approach.
            columns |= dict.fromkeys(("lateral_angle_deg", "vertical_angle_deg"))
        columns["caption"] = caption_of(columns, labels.objects)
        provenance = {
            "recipe": recipe.name,
            "seed": recipe.seed,
            "split": self.split,
            "index": index,
            "generator": generator_version(),
            "parent": None,
            "stages": [
                {
                    "name": "render",
                    "switches": sorted(scene.switches),
                    "sun_azimuth_deg": scene.conditions.sun_azimuth_deg,
                }
            ],
        }
        return Sample(
            f"{recipe.name}-{recipe.seed}-{self.split}-{index:07d}",
            scene.airport,
            photo.image,
            labels.mask,
            labels.marking_mask,
            read_depth_m(rendering.frame, photo) if recipe.output.depth else None,
            labels.objects,
            labels.runways,
            scene.camera,
            columns,
            provenance,
            painted_lines(scene, labels.marking_mask) if recipe.ground else None,
            horizon(scene.camera),
        )
