"""What stands on the ground, as tables that the renderer draws: patches, solids, trees, lamps."""

import math
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from runway_synth.core.types import Array, Row
from runway_synth.core.vocabulary import LampKind, Marking, Surface
from runway_synth.geometry.polygons import resampled, run_along
from runway_synth.scenes.assets.meshes import BLOCK, SHARED_MESHES, Model

if TYPE_CHECKING:
    from runway_synth.scenes.airport.runways import Strip


class Layer(IntEnum):
    """Drawing order of ground patches. Patches of one layer add up, so they meet seamlessly."""

    FIELD = 0
    FIELD_EDGE = 1
    ROAD = 2
    AIRFIELD = 3
    TURF = 4  # A grass runway. From here on, patches lie on the airfield's own surface.
    TURF_WEAR = 5
    VERGE = 6
    TAXIWAY = 7
    RELAID = 8
    RUNWAY = 9
    WEAR = 10
    PAINT = 11
    DEPOSIT = 12
    SHADE = 13
    CUTOUT = 14


PATCH = np.dtype(
    [
        ("corners_m", "f8", (4, 2)),
        ("albedo", "f4", 3),
        ("opacity", "f4"),
        ("layer", "u1"),
        ("surface", "u1"),
        ("marking", "u1"),
        ("instance", "u2"),
        ("runway_bit", "u2"),
    ],
    align=True,
)
SOLID = np.dtype(
    [
        ("base_m", "f8", 3),
        ("direction", "f4", 2),
        ("size_m", "f4", 3),
        ("albedo", "f4", (2, 3)),  # Body and trim: walls and roof, or fuselage and tail.
        ("windows", "f4"),
        ("wing_albedo", "f4"),
        ("mesh", "u2"),
        ("instance", "u2"),
    ],
    align=True,
)
TREE = np.dtype(
    [("base_m", "f4", 3), ("width_m", "f4"), ("height_m", "f4"), ("albedo", "f4", 3)]
    + [("shape", "u1"), ("stands_alone", "u1"), ("presence", "u1")],
    align=True,
)
LAMP = np.dtype(
    [
        ("position_m", "f8", 3),
        ("intensity_cd", "f4", 3),
        ("aim", "f4", 2),  # Zero for a lamp that shines all round.
        # A PAPI's angle in degrees, a flasher's phase, a mast's height in metres.
        ("setting", "f4"),
        ("kind", "u1"),
        ("runway", "i1"),
    ],
    align=True,
)


class Axis(NamedTuple):
    """Local coordinates on the ground: along a direction, and across to its right."""

    x_m: float
    y_m: float
    east: float
    north: float

    @classmethod
    def towards(cls, x_m: float, y_m: float, heading_deg: float) -> "Axis":
        heading = math.radians(heading_deg)
        return cls(x_m, y_m, math.sin(heading), math.cos(heading))

    @property
    def heading_deg(self) -> float:
        return math.degrees(math.atan2(self.east, self.north)) % 360

    @property
    def _basis(self) -> Array:
        return np.array((self.east, self.north, self.north, -self.east)).reshape(2, 2)

    def to_world(self, local_m: Any) -> Array:
        points = np.asarray(local_m, float)
        # Flat, since NumPy multiplies a stack of small matrices one by one.
        return (points.reshape(-1, 2) @ self._basis + (self.x_m, self.y_m)).reshape(points.shape)

    def to_local(self, world_m: Any) -> Array:
        return (np.asarray(world_m) - (self.x_m, self.y_m)) @ self._basis

    def moved(self, along_m: float, across_m: float = 0.0) -> "Axis":
        x_m, y_m, east, north = self
        x_m, y_m = x_m + along_m * east + across_m * north, y_m + along_m * north - across_m * east
        return Axis(x_m, y_m, east, north)

    def reversed(self) -> "Axis":
        return Axis(self.x_m, self.y_m, -self.east, -self.north)


def boxes(start_m: Any, end_m: Any, left_m: Any, right_m: Any) -> Array:
    """Rectangles as (n, 4, 2) local corners, near-left first. Arguments broadcast."""
    quads = np.empty((*np.broadcast(start_m, end_m, left_m, right_m).shape, 4, 2))
    quads[..., 0, 0] = quads[..., 1, 0] = start_m
    quads[..., 2, 0] = quads[..., 3, 0] = end_m
    quads[..., 0, 1] = quads[..., 3, 1] = left_m
    quads[..., 1, 1] = quads[..., 2, 1] = right_m
    return quads.reshape(-1, 4, 2)


def both_sides(local_m: Array) -> Array:
    """Points or quads together with their mirror images across the axis."""
    return np.concatenate([local_m, local_m * (1, -1)])


def grid(along_m: Any, across_m: Any) -> Array:
    """Every combination of the two, as (n, 2) local points."""
    points = np.empty((np.size(along_m), np.size(across_m), 2))
    points[..., 0], points[..., 1] = np.reshape(along_m, (-1, 1)), across_m
    return points.reshape(-1, 2)


def ribbon(path_m: Array, *bands_m: tuple[float, float]) -> Array:
    """Quads that follow a path, for each band of (left, right) offsets."""
    steps = np.diff(path_m, axis=0)
    steps /= np.hypot(*steps.T)[:, None]
    tangents = np.concatenate([steps[:1], steps[1:] + steps[:-1], steps[-1:]])
    normals = tangents[:, ::-1] * (-1, 1) / np.hypot(*tangents.T)[:, None]
    edges = path_m[:, None, None] + normals[:, None, None] * np.array(bands_m)[..., None]
    return np.concatenate([edges[:-1], edges[1:, :, ::-1]], axis=2).reshape(-1, 4, 2)


def join(tables: list[Array], dtype: np.dtype[Any]) -> Array:
    """np.concatenate without its slow field-by-field checks."""
    return np.frombuffer(bytearray().join(table.view("u1").data for table in tables), dtype)


class Instance(NamedTuple):
    """A labelled object other than a runway."""

    category: int
    runway: int | None = None
    kind: str | None = None


class Route(NamedTuple):
    """A taxiway's centreline in world metres, from the runway that it serves."""

    path_m: Array
    half_m: float
    strip: "Strip"
    parallel: bool


class Hold(NamedTuple):
    axis: Axis  # Towards the runway.
    half_m: float
    strip: "Strip"


class Apron(NamedTuple):
    axis: Axis
    length_m: float
    depth_m: float
    side: float  # 1 if it lies to the right of its axis, and -1 if to the left.


@dataclass
class Plan:
    """Collects an airport's parts. Heights are above the ground, which is shaped later."""

    patches: list[Array] = field(default_factory=list)
    grass: list[Array] = field(default_factory=list)  # Patches in tones of the season's grass.
    solids: list[Array] = field(default_factory=list)
    lamps: list[Array] = field(default_factory=list)
    instances: list[Instance] = field(default_factory=list)
    zones: list[tuple[float, ...]] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    aprons: list[Apron] = field(default_factory=list)
    stands: list[Axis] = field(default_factory=list)  # Those of a map, which has no `aprons`.
    outlying: list[Array] = field(default_factory=list)  # Solids that stand off the airfield.

    def copy(self) -> "Plan":
        return Plan(**{name: list(parts) for name, parts in vars(self).items()})

    def joined(self) -> "Plan":
        """With each kind of part in one table, which is quicker to use again and again."""
        kinds = {
            "patches": PATCH,
            "grass": PATCH,
            "solids": SOLID,
            "outlying": SOLID,
            "lamps": LAMP,
        }
        tables: Row = {name: [join(getattr(self, name), kind)] for name, kind in kinds.items()}
        return replace(self, **tables)

    def mow(self, axis: Axis, quads_m: Array, tones: Any, opacity: float) -> None:
        self.cover(axis, quads_m, Layer.AIRFIELD, tones, opacity)
        self.grass.append(self.patches.pop())

    def cover(
        self,
        axis: Axis,
        quads_m: Array,
        layer: Layer,
        albedo: Any,
        opacity: Any = 1.0,
        surface: Surface = Surface.BACKGROUND,
        marking: Marking = Marking.NONE,
    ) -> Array:
        patches = np.zeros(len(quads_m), PATCH)
        patches["corners_m"] = axis.to_world(quads_m)
        patches["albedo"], patches["opacity"] = albedo, opacity
        patches["layer"], patches["surface"], patches["marking"] = layer, surface, marking
        self.patches.append(patches)
        return patches

    def light(
        self,
        axis: Axis,
        points_m: Array,
        intensity_cd: Any,
        kind: LampKind,
        height_m: Any = 0.35,
        runway: int = -1,
        aimed: bool = False,
    ) -> Array:
        """Add lamps. Aimed ones face an aircraft that flies along the axis."""
        lamps = np.zeros(len(points_m), LAMP)
        lamps["position_m"][:, :2], lamps["position_m"][:, 2] = axis.to_world(points_m), height_m
        lamps["intensity_cd"], lamps["kind"], lamps["runway"] = intensity_cd, kind, runway
        lamps["setting"] = height_m if kind == LampKind.STREET else 0
        if aimed:
            lamps["aim"] = -axis.east, -axis.north
        self.lamps.append(lamps)
        return lamps

    def stand(
        self, axis: Axis, mesh: int, size_m: Any, albedo: Any, windows: float = 0, instance: int = 0
    ) -> Array:
        place = (axis.x_m, axis.y_m, 0), (axis.east, axis.north)
        self.solids.append(np.array([(*place, size_m, albedo, windows, 0, mesh, instance)], SOLID))
        return self.solids[-1]

    def stand_blocks(
        self,
        axis: Axis,
        places_m: Array,
        sizes_m: Any,
        tops: Array,
        turns_deg: Any = 0.0,
        base_m: Any = 0.0,
    ) -> None:
        """Boxes at (n, 2) local places, whose sides are darker than their (n, 3) tops."""
        blocks, headings = np.zeros(len(places_m), SOLID), np.radians(axis.heading_deg + turns_deg)
        blocks["base_m"][:, :2], blocks["base_m"][:, 2] = axis.to_world(places_m), base_m
        blocks["direction"][:, 0], blocks["direction"][:, 1] = np.sin(headings), np.cos(headings)
        blocks["size_m"], blocks["mesh"] = sizes_m, BLOCK
        blocks["albedo"][:, 0], blocks["albedo"][:, 1] = 0.6 * tops, tops
        self.solids.append(blocks)

    def add_model(self, model: Model) -> int:
        self.models.append(model)
        return SHARED_MESHES + len(self.models) - 1

    def new_instance(
        self, category: int, runway: int | None = None, kind: str | None = None
    ) -> int:
        self.instances.append(Instance(category, runway, kind))
        return len(self.instances)

    def keep_clear(self, axis: Axis, length_m: float, radius_m: float) -> None:
        """Keep hills, water, trees and towns this far from a stretch of an axis."""
        self.zones.append((*axis, length_m, radius_m))


def along_route(route: Route, share: float) -> Axis:
    run_m = run_along(route.path_m)
    here, ahead = resampled(route.path_m, run_m, share * (run_m[-1] - 2) + np.array([0, 2]))
    return Axis.towards(float(here[0]), float(here[1]), math.degrees(math.atan2(*(ahead - here))))
