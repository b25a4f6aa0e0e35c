"""Takes labelled pictures of one scene, from any viewpoint."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runway_synth.core.types import Row
from runway_synth.effects.photograph import Exposure, Shot, expose, photograph
from runway_synth.effects.seeing import seeing, standing_out
from runway_synth.geometry.camera import Camera
from runway_synth.labels.captions import caption_of
from runway_synth.labels.columns import COLUMN_NAMES
from runway_synth.labels.hiding import values_at
from runway_synth.labels.lights import renumbered
from runway_synth.labels.sample import Sample
from runway_synth.labels.visibility import Seeing, fade
from runway_synth.render.labels import read_depth_m, read_labels
from runway_synth.render.lines import horizon, painted_lines
from runway_synth.render.renderer import Rendering, render
from runway_synth.scenes.scene import Scene, Viewpoint

_POSE_COLUMNS = ("distance_m", "height_m", "yaw_deg", "pitch_deg", "roll_deg")


@dataclass(frozen=True)
class Photographer:
    scene: Scene
    with_depth: bool

    @cached_property
    def _shot(self) -> Shot:
        scene, view = self.scene, self.scene.placer.view
        return Shot(
            view.recipe.size,
            scene.conditions,
            scene.sky,
            scene.aim_px,
            view.airliner,
            scene.switches,
            scene.rng,
            idling=view.idling,
        )

    def _columns(self, viewpoint: Viewpoint) -> Row:
        scene, pose = self.scene, viewpoint.pose
        return (
            {name: value for name, value in vars(scene.conditions).items() if name in COLUMN_NAMES}
            | {name: getattr(pose, name) for name in _POSE_COLUMNS}
            | {"airport": scene.airport, "origin": "rendered", "scene": scene.number}
            | scene.placer.view.columns(pose, viewpoint.frame)
        )

    def _seeing(
        self, exposure: Exposure, rendering: Rendering, camera: Camera, entries: dict[int, int]
    ) -> Seeing:
        lights, blocked = rendering.lights, self._shot.blocked
        spots = rendering.spots[: len(lights)]
        shown = standing_out(exposure, spots, camera.packed.focal_px)
        if blocked is not None:
            shown &= ~values_at(blocked, lights["point"])
        lights, air = lights[shown], rendering.frame.haze_depth_m
        lights["runway"] = renumbered(lights["runway"], entries)
        return seeing(exposure, rendering.sky, camera, air, lights, spots["transmittance"][shown])

    def take(self, viewpoint: Viewpoint, row_id: str) -> Sample:
        scene, camera, shot = self.scene, viewpoint.camera, self._shot
        rendering = render(scene, viewpoint, shot.masked)
        frame = rendering.frame
        exposure = expose(frame.radiance, rendering.spots, shot, camera)
        # Labels are settled before the picture is taken, so no fault of the camera can change one.
        sample = Sample(
            row_id,
            scene.airport,
            np.broadcast_to(np.uint8(0), (*camera.size_wh[::-1], 3)),
            camera=camera,
            columns=self._columns(viewpoint),
            horizon=horizon(camera),
        )
        sample, entries = read_labels(sample, scene, camera, rendering, shot.blocked)
        sample = fade(sample, self._seeing(exposure, rendering, camera, entries))
        traces_lines = scene.placer.view.traces_lines
        return sample.through(
            {"name": "render", "switches": sorted(scene.switches)},
            picture=photograph(exposure, shot, camera, viewpoint.frame, frame.surface),
            depth_m=read_depth_m(frame, shot.blocked) if self.with_depth else None,
            painted_lines=painted_lines(scene, camera, np.asarray(sample.marking_mask))
            if traces_lines
            else None,
            columns=sample.columns | {"caption": caption_of(sample.columns, sample.objects)},
        )
