"""The values that label columns take. Ids are stored, so these lists only ever grow."""

from enum import IntEnum

WEATHERS = ("clear", "overcast", "fog", "rain", "snow", "mist")
LIGHTINGS = ("day", "dawn", "dusk", "night")
BACKGROUNDS = ("urban", "rural", "coastal", "mountainous", "desert", "forest")
SEASONS = ("spring", "summer", "autumn", "winter")
SURFACE_STATES = ("dry", "wet", "snow")
RUNWAY_SURFACES = ("paved", "grass", "gravel", "dirt")
OCCLUSIONS = ("none", "partial", "heavy", "full")
CORNERS = ("near_left", "near_right", "far_right", "far_left")
LINES = ("left_edge", "right_edge", "centreline", "aiming_point_front", "threshold_rear", "papi")

# The visibility that defines each, from the first figure up to the second.
VISIBILITIES_M = {"fog": (0, 1000), "mist": (1000, 5000)}
LIGHT_COLOURS = ("white", "red", "green", "yellow", "blue")

# FOD-A's classes, under its own names.
DEBRIS_CLASSES = (
    *("AdjustableClamp", "AdjustableWrench", "Battery", "Bolt", "BoltNutSet", "BoltWasher"),
    *("ClampPart", "Cutter", "FuelCap", "Hammer", "Hose", "Label", "LuggagePart", "LuggageTag"),
    *("MetalPart", "MetalSheet", "Nail", "Nut", "PaintChip", "Pen", "PlasticPart", "Pliers"),
    *("Rock", "Screw", "Screwdriver", "SodaCan", "Tape", "Washer", "Wire", "Wood", "Wrench"),
)
CATEGORIES = ("runway", "threshold", "aiming", "aircraft", "debris", *DEBRIS_CLASSES)
RUNWAY, THRESHOLD, AIMING, AIRCRAFT, DEBRIS = range(5)
PAINTED = THRESHOLD, AIMING
AIRCRAFT_KINDS: tuple[str, ...] = (
    "light_aircraft",
    "business_jet",
    "turboprop",
    "narrow_body",
    "wide_body",
)
AIRCRAFT_KINDS += ("regional_jet", "military_transport", "fighter")


class Surface(IntEnum):
    """Ids in `mask`. Compare planes with `.value`, or NumPy widens them to 64 bits first."""

    BACKGROUND = 0
    RUNWAY = 1
    TAXIWAY = 2
    OTHER_PAVEMENT = 3
    DEBRIS = 4


class Marking(IntEnum):
    """Ids in `marking_mask`."""

    NONE = 0
    THRESHOLD = 1
    DESIGNATOR = 2
    CENTRELINE = 3
    AIMING_POINT = 4
    TOUCHDOWN_ZONE = 5
    SIDE_STRIPE = 6
    TAXIWAY_LINE = 7
    HOLDING_POSITION = 8
    THRESHOLD_BAR = 9
    ARROW = 10
    CHEVRON = 11
    TAXIWAY_EDGE = 12
    # Found by the line labeller, which can't tell one marking from another.
    YELLOW_PAINT = 13
    WHITE_PAINT = 14


class LampKind(IntEnum):
    """Those before STREET are airfield lights, whose names are stored in `lights`."""

    EDGE = 0
    THRESHOLD = 1
    END = 2
    CENTRELINE = 3
    TOUCHDOWN_ZONE = 4  # The last that lies on the runway, and so shows where it is.
    APPROACH = 5
    FLASHER = 6
    PAPI = 7
    TAXIWAY_EDGE = 8
    TAXIWAY_CENTRELINE = 9
    STREET = 10  # Lit after dark, and lights the ground below.
    GLINT = 11  # Lit after dark.


LIGHT_KINDS = tuple(kind.name.lower() for kind in LampKind if kind < LampKind.STREET)

# One palette serves both masks.
PALETTE = (
    *((0, 0, 0), (230, 60, 60), (70, 130, 240), (245, 190, 50), (60, 210, 120), (200, 90, 230)),
    *((60, 220, 230), (250, 240, 90), (250, 130, 40), (250, 160, 190), (160, 200, 90)),
    *((170, 120, 70), (150, 150, 250), (255, 120, 255), (120, 255, 200)),
)
