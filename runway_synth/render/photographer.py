"""Takes labelled pictures of one scene, from any viewpoint."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runway_synth.core.types import Row
from runway_synth.effects.photograph import Shot, photograph, seeing
from runway_synth.labels.captions import caption_of
from runway_synth.labels.columns import COLUMN_NAMES
from runway_synth.labels.hiding import Hiding
from runway_synth.labels.sample import Sample
from runway_synth.labels.visibility import fade
from runway_synth.render.labels import read_depth_m, read_labels
from runway_synth.render.lines import horizon, painted_lines
from runway_synth.render.renderer import render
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

    def take(self, viewpoint: Viewpoint, row_id: str) -> Sample:
        scene, camera = self.scene, viewpoint.camera
        rendering = render(scene, viewpoint, self._shot.masked)
        frame = rendering.frame
        photo = photograph(frame.radiance, rendering.spots, self._shot, camera, viewpoint.frame)
        sample = Sample(
            row_id,
            scene.airport,
            photo.image,
            camera=camera,
            columns=self._columns(viewpoint),
            horizon=horizon(camera),
        )
        sample, entries = read_labels(sample, scene, camera, rendering, photo.blocked)
        clear = np.ones(len(rendering.spots), bool)
        if photo.blocked is not None:
            clear = ~Hiding(sample, photo.blocked).covers(rendering.spots["pixel"])
        spots = {
            entry: rendering.spots[clear & (rendering.spot_runways == n)]
            for n, entry in entries.items()
        }
        depth_m = np.minimum(frame.depth_m, frame.solid_depth_m)
        sample = fade(sample, seeing(self._shot, camera, photo, depth_m, frame.rays, spots))
        traces_lines = scene.placer.view.traces_lines
        stage = {
            "name": "render",
            "switches": sorted(scene.switches),
            "sun_azimuth_deg": scene.conditions.sun_azimuth_deg,
        }
        return sample.through(
            stage,
            depth_m=read_depth_m(frame, photo) if self.with_depth else None,
            painted_lines=painted_lines(scene, camera, np.asarray(sample.marking_mask))
            if traces_lines
            else None,
            columns=sample.columns | {"caption": caption_of(sample.columns, sample.objects)},
        )
