"""Takes labelled pictures of one scene, from any viewpoint."""

from functools import partial

import numpy as np

from runway_synth.core.types import Row
from runway_synth.effects.motion_blur import add_motion_blur
from runway_synth.effects.photograph import Exposure, Shot, expose, photograph
from runway_synth.effects.seeing import seeing, standing_out
from runway_synth.labels.captions import caption_of
from runway_synth.labels.columns import COLUMN_NAMES
from runway_synth.labels.hiding import values_at
from runway_synth.labels.lights import renumbered
from runway_synth.labels.sample import Sample
from runway_synth.labels.visibility import Seeing, fade
from runway_synth.recipe.camera import CameraSettings
from runway_synth.render.labels import read_depth_m, read_labels
from runway_synth.render.lines import horizon, painted_lines
from runway_synth.render.renderer import Rendering, render
from runway_synth.scenes.placer import Viewpoint
from runway_synth.scenes.scene import Scene

_POSE_COLUMNS = ("distance_m", "height_m", "yaw_deg", "pitch_deg", "roll_deg")


class Photographer:
    def __init__(self, scene: Scene, with_depth: bool) -> None:
        self.scene, self.with_depth = scene, with_depth
        self._shots: dict[int, Shot] = {}
        self._metered: tuple[object, Exposure] | None = None  # By the first camera of a rig.

    def _shot(self, viewpoint: Viewpoint) -> Shot:
        scene, placer, camera = self.scene, self.scene.placer, viewpoint.camera
        if viewpoint.number not in self._shots:
            first = placer.camera(placer.own_pose(0), None, viewpoint.number)
            self._shots[viewpoint.number] = Shot(
                camera.size_wh,
                scene.conditions,
                scene.sky,
                first.project(scene.aim_m)[0],
                placer.view.airliner,
                scene.switches,
                scene.rng,
                outside=camera.lens.outside,
                settings=placer.view.recipe.camera or CameraSettings(),
                idling=placer.view.idling,
                sensor_kind=placer.view.sensor,
            )
        return self._shots[viewpoint.number]

    def _columns(self, viewpoint: Viewpoint) -> Row:
        scene, placer = self.scene, self.scene.placer
        pose, site = placer.camera_pose(viewpoint), placer.view.site
        return (
            {name: value for name, value in vars(scene.conditions).items() if name in COLUMN_NAMES}
            | {name: getattr(pose, name) for name in _POSE_COLUMNS}
            | {"airport": scene.airport, "origin": "rendered", "scene": scene.number}
            | placer.aircraft_columns(viewpoint)
            | {"surface": site.strip.surface}
            | (site.real.place_columns(viewpoint.camera.position_m) if site.real else {})
            | placer.view.columns(pose, viewpoint.frame)
        )

    def _exposed(self, viewpoint: Viewpoint) -> tuple[Rendering, Exposure]:
        instant, leader, shot = (viewpoint.frame, viewpoint.pose), None, self._shot(viewpoint)
        if viewpoint.number:
            known = self._metered
            if known and known[0] == instant:
                leader = known[1]
            else:
                leader = self._exposed(self.scene.placer.viewpoint(*instant))[1]
        # Blur would draw unshaded pixels out from behind the cockpit.
        masked, with_depth = (None, True) if viewpoint.blur else (shot.masked, self.with_depth)
        rendering = render(self.scene, viewpoint, masked, with_depth)
        exposure = expose(
            rendering.frame.radiance, rendering.spots, shot, viewpoint.camera, leader=leader
        )
        if not viewpoint.number:
            self._metered = instant, exposure
        return rendering, exposure

    def _seeing(
        self,
        exposure: Exposure,
        rendering: Rendering,
        viewpoint: Viewpoint,
        entries: dict[int, int],
    ) -> Seeing:
        lights, blocked, camera = rendering.lights, self._shot(viewpoint).blocked, viewpoint.camera
        spots = rendering.spots[: len(lights)]
        shown = standing_out(exposure, spots, camera.packed.focal_px)
        if blocked is not None:
            shown &= ~values_at(blocked, lights["point"])
        lights, air = lights[shown], rendering.frame.haze_depth_m
        lights["runway"] = renumbered(lights["runway"], entries)
        return seeing(exposure, rendering.sky, camera, air, lights, spots["transmittance"][shown])

    def take(self, viewpoint: Viewpoint, row_id: str) -> Sample:
        scene, camera, shot = self.scene, viewpoint.camera, self._shot(viewpoint)
        rendering, exposure = self._exposed(viewpoint)
        frame = rendering.frame
        # Labels are settled before the picture is taken, so no fault of the camera can change one.
        sample = Sample(
            row_id,
            scene.group,
            np.broadcast_to(np.uint8(0), (*camera.size_wh[::-1], 3)),
            camera=camera,
            columns=self._columns(viewpoint),
            horizon=horizon(camera),
        )
        sample, entries = read_labels(sample, scene, camera, rendering, shot.blocked)
        sample = fade(sample, self._seeing(exposure, rendering, viewpoint, entries))
        blur = viewpoint.blur and partial(
            add_motion_blur,
            depth_m=np.minimum(frame.depth_m, frame.solid_depth_m),
            lens=camera.lens,
            motion=viewpoint.blur,
            exposure_s=shot.settings.exposure_s or 0,
        )
        traces_lines = scene.placer.view.traces_lines
        return sample.through(
            {"name": "render", "switches": sorted(scene.switches)},
            picture=photograph(exposure, shot, camera, viewpoint.frame, frame.surface, blur),
            depth_m=read_depth_m(frame, camera, shot.blocked, shot.depthless)
            if self.with_depth
            else None,
            painted_lines=painted_lines(scene, camera, np.asarray(sample.marking_mask))
            if traces_lines
            else None,
            columns=sample.columns | {"caption": caption_of(sample.columns, sample.objects)},
        )
