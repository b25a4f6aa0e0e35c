"""The default source: row numbers become rendered, labelled samples."""

from dataclasses import asdict, dataclass
from functools import cached_property

from runway_synth.effects.photograph import Shot, photograph
from runway_synth.recipe import Recipe
from runway_synth.render.labels import read_depth_m, read_labels
from runway_synth.render.renderer import render
from runway_synth.scene.real_layouts import layouts_for_split
from runway_synth.scene.runways import Layout
from runway_synth.scene.scene import sample_scene
from runway_synth.schema import Sample, caption_of, occlusion_of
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


@dataclass(frozen=True)
class RenderedSource:
    recipe: Recipe
    split: str

    @cached_property
    def layouts(self) -> tuple[Layout, ...]:
        return (
            layouts_for_split(self.recipe.airport, self.split) if self.recipe.airport.file else ()
        )

    @property
    def groups(self) -> list[str]:
        """Seeded airports are named after their split; only real ones could be in another."""
        return [layout.ident for layout in self.layouts]

    def __call__(self, index: int) -> Sample:
        recipe = self.recipe
        scene = sample_scene(recipe, self.split, index, self.layouts)
        airliner = scene.runways[scene.target[0]].strip.length_m > scene.dice.fork(
            "aircraft"
        ).between(1200, 3000)
        shot = Shot(
            scene.camera,
            scene.conditions,
            scene.sky,
            scene.aim_px,
            airliner,
            scene.switches,
            scene.dice,
            scene.frame or 0,
        )
        rendering = render(scene, shot.masked)
        photo = photograph(rendering.frame.radiance, rendering.spots, shot)
        labels = read_labels(scene, rendering, photo)
        columns = asdict(scene.conditions) | {
            name: getattr(scene.pose, name) for name in POSE_COLUMNS
        }
        columns |= {
            "view": "runway" if scene.pose.distance_m <= 0 else "approach",
            "occlusion": occlusion_of(labels.runways),
            "airport": scene.airport,
            "origin": "rendered",
            "caption": caption_of(
                columns, any(runway.visible_fraction for runway in labels.runways)
            ),
            "scene": scene.number,
            "frame_index": scene.frame,
            "time_s": None if scene.frame is None else scene.time_s,
        }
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
        )
