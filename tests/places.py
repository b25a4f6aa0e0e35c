"""A made-up airport and a flight to it, in each kind of file. Geodesy here is pyproj's."""

import json
import math
import struct
from datetime import UTC, datetime, timedelta

import numpy as np
import pyproj
from scipy.spatial.transform import Rotation

EARTH = pyproj.Geod(ellps="WGS84")
START = (46.5, 7.5)  # Where the pavement of runway 09 begins.
ELEVATION_M, LENGTH_M, DISPLACED_M = 457.2, 2000, 150
NOON = datetime(2026, 6, 21, 11, 30, tzinfo=UTC)


def place(along_m, right_m=0.0):
    """Latitude and longitude, from the start of the runway."""
    longitude, latitude, back = EARTH.fwd(START[1], START[0], 90, along_m)
    longitude, latitude, _ = EARTH.fwd(longitude, latitude, back - 90, right_m)
    return latitude, longitude


def _at(along_m, right_m=0.0):
    return "{:.9f} {:.9f}".format(*place(along_m, right_m))


APRON = [(600, 100), (1000, 100), (1000, 300), (600, 300)]
APT_DAT = f"""I
1100 Made up

1 1500 1 0 XAAA A field
100 45 2 1 0.25 1 2 1 09 {_at(0)} {DISPLACED_M} 60 3 8 0 0 27 {_at(LENGTH_M)} 0 0 2 0 0 1
100 30 3 0 0.25 0 0 0 09L {_at(400, -300)} 0 0 1 0 0 0 27R {_at(1000, -300)} 0 0 1 0 0 0
21 {_at(480, 50)} 3 90 3.5 09 PAPI
110 1 0.25 0 Apron
111 {_at(*APRON[0])}
111 {_at(*APRON[1])}
112 {_at(*APRON[2])} {_at(1000, 400)}
113 {_at(*APRON[3])}
120 Line
111 {_at(620, 150)} 1 101
115 {_at(980, 150)}
1300 {_at(800, 250)} 180 gate jets Stand

17 10 0 0 XHHH A helipad
102 H1 10 10 0 10 10 1 0 0 0 0

1 20 0 0 XBBB A strip
100 12 5 0 0.25 0 0 0 18 -33.000000 -70.0 0 0 0 0 0 0 36 -33.002000 -70.0 0 0 0 0 0 0
99
"""
WAYS = [
    ({"aeroway": "runway", "ref": "09/27", "width": "45", "ele": "457"}, [(LENGTH_M, 0), (900, 0)]),
    ({"aeroway": "runway", "ref": "09/27", "width": "45"}, [(DISPLACED_M, 0), (900, 0)]),
    ({"aeroway": "runway", "runway": "displaced_threshold"}, [(0, 0), (DISPLACED_M, 0)]),
    ({"aeroway": "apron"}, [*APRON, APRON[0]]),
    ({"aeroway": "taxiway"}, [(700, 0), (700, 120)]),
    (
        {"aeroway": "hangar", "height": "20"},
        [(700, 320), (800, 320), (800, 380), (700, 380), (700, 320)],
    ),
    ({"natural": "water"}, [(-1500, -300), (-900, -300), (-900, 300), (-1500, 300), (-1500, -300)]),
    ({"landuse": "forest"}, [(0, 900), (900, 900), (900, 1500), (0, 1500), (0, 900)]),
    ({"natural": "coastline"}, [(-9000, 2500), (12_000, 2500)]),
    ({"highway": "primary"}, [(-600, -900), (-600, 900)]),
    (
        {"aeroway": "aerodrome", "icao": "XAAA"},
        [(-100, -200), (2100, -200), (2100, 400), (-100, 400), (-100, -200)],
    ),
]


def write_osm(folder):
    """The same map as Overpass JSON, XML and PBF."""
    import osmium

    elements = [
        {
            "type": "way",
            "id": n,
            "tags": tags,
            "geometry": [
                dict(zip(("lat", "lon"), np.round(place(*p), 7), strict=True)) for p in points
            ],
        }
        for n, (tags, points) in enumerate(WAYS, 1)
    ]
    (folder / "map.json").write_text(json.dumps({"elements": elements}))
    nodes = {p: n for n, p in enumerate(dict.fromkeys(p for _, points in WAYS for p in points), 1)}
    for name in ("map.osm", "map.osm.pbf"):
        with osmium.SimpleWriter(folder / name) as writer:
            for point, number in nodes.items():
                writer.add_node(osmium.osm.mutable.Node(id=number, location=place(*point)[::-1]))
            for number, (tags, points) in enumerate(WAYS, 1):
                writer.add_way(
                    osmium.osm.mutable.Way(id=number, tags=tags, nodes=[nodes[p] for p in points])
                )
    return [folder / name for name in ("map.json", "map.osm", "map.osm.pbf")]


def heights_m(latitude, longitude):
    """A slope of 1% to the east, a mountain 6 km to the north, and the sea 8 km to the south."""
    east_m, north_m = (longitude - START[1]) * 76_760, (latitude - START[0]) * 111_160
    land_m = 400 + 0.01 * east_m + 1500 * np.exp(-((north_m - 6000) ** 2 + east_m**2) / 1500**2)
    return np.where(north_m < -8000, 0, np.maximum(land_m, 5))


def write_terrain(folder):
    """As an SRTM tile with a void, and as a GeoTIFF in UTM."""
    import rasterio

    steps = np.linspace(0, 1, 1201)
    tile = heights_m(47 - steps[:, None], 7 + steps).round().astype(">i2")
    tile[100:220, 100:220] = -32768
    tile.tofile(folder / "N46E007.hgt")
    east_m, north_m = np.meshgrid(
        345_000 + 100 * np.arange(800) + 50, 5_190_000 - 100 * np.arange(800) - 50
    )
    places = pyproj.Transformer.from_crs(32632, 4326).transform(east_m, north_m)
    grid = {"crs": "EPSG:32632", "transform": rasterio.Affine(100, 0, 345_000, 0, -100, 5_190_000)}
    with rasterio.open(
        folder / "utm.tif", "w", "GTiff", 800, 800, 1, dtype="float32", **grid
    ) as file:
        file.write(heights_m(*places).astype(np.float32), 1)
    return folder / "N46E007.hgt", folder / "utm.tif"


def write_small_terrain(path):
    import rasterio

    grid = {"crs": "EPSG:4326", "transform": rasterio.Affine(0.01, 0, 7.4, 0, -0.01, 46.6)}
    with rasterio.open(path, "w", "GTiff", 20, 20, 1, dtype="int16", **grid) as file:
        file.write(450 + np.arange(400, dtype=np.int16).reshape(20, 20) % 7, 1)


def flight(rate_hz=1.0, right_m=0.0, error_m=0.0):
    """Time, latitude, longitude, altitude, heading, pitch and roll. Touchdown is at 80 s."""
    rows = []
    for time_s in np.arange(0, 100, 1 / rate_hz):
        rolled_s = max(time_s - 80, 0)
        along_m = 450 + 40 * (time_s - 80) - 0.75 * rolled_s**2
        above_m = max(450 - along_m, 0) * math.tan(math.radians(3))
        attitude = (
            90 + 4 * (above_m > 0) * min(above_m / 30, 1),
            2.0,
            3 * math.sin(time_s / 5) * min(above_m / 30, 1),
        )
        rows.append(
            (time_s, *place(along_m, right_m), ELEVATION_M + 2 + above_m + error_m, *attitude)
        )
    return np.array(rows)


def as_csv(rows, header="time,lat,lon,alt_m,true_heading,pitch,roll"):
    return "\n".join([header, *(",".join(map(str, row[: header.count(",") + 1])) for row in rows)])


def as_garmin(rows, date="%Y-%m-%d"):
    lines = [
        "#airframe_info, log_version=1",
        "#yyy-mm-dd, hh:mm:ss",
        "Lcl Date, Lcl Time, UTCOfst, Latitude, Longitude, AltMSL, AltGPS, HDG, Pitch, Roll, "
        "MagVar",
    ]
    lines += [f"{NOON:{date}}, 13:00:00, +02:00, , , , , 0, 0, 0, 0"]
    for time_s, latitude, longitude, altitude_m, heading, pitch, roll in rows:
        local, feet = NOON + timedelta(hours=2, seconds=time_s), altitude_m / 0.3048
        lines += [
            f"{local:{date}, %H:%M:%S}, +02:00, {latitude}, {longitude}, "
            f"{feet}, {feet + 150}, "
            f"{heading - 7}, {pitch}, {roll}, 7"
        ]
    return "\n".join(lines)


def as_gpx(rows):
    points = "".join(
        f'<trkpt lat="{r[1]}" lon="{r[2]}"><ele>{r[3]}</ele>'
        f"<time>{NOON + timedelta(seconds=r[0]):%Y-%m-%dT%H:%M:%SZ}</time></trkpt>"
        for r in rows
    )
    return f'<?xml version="1.0"?><gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>'


def as_ulog(rows):
    def message(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    data = b"ULog\x01\x12\x35\x01" + bytes(8)
    data += message(
        "F", b"vehicle_global_position:uint64_t timestamp;double lat;double lon;float alt;"
    )
    data += message("F", b"vehicle_attitude:uint64_t timestamp;float[4] q;")
    for number, name in enumerate((b"vehicle_global_position", b"vehicle_attitude")):
        data += message("A", struct.pack("<BH", 0, number) + name)
    for row in rows:
        stamp, turn = round(row[0] * 1e6) + 1, Rotation.from_euler("ZYX", row[4:], degrees=True)
        data += message("D", struct.pack("<HQddf", 0, stamp, *row[1:4]))
        data += message("D", struct.pack("<HQ4f", 1, stamp, *turn.as_quat(scalar_first=True)))
    return data


def pixels_by_pyproj(corners, pose, size_wh, fov_deg):
    """Of (latitude, longitude, altitude) corners, from a LARD pose."""
    longitude, latitude, altitude_m, heading, tilt, roll = pose
    steps = (
        f"+proj=pipeline +step +proj=cart +ellps=WGS84 +step +proj=topocentric +ellps=WGS84 "
        f"+lon_0={longitude} +lat_0={latitude} +h_0={altitude_m}"
    )
    east, north, up = pyproj.Transformer.from_pipeline(steps).transform(
        *np.transpose(corners)[[1, 0, 2]]
    )
    ahead, right, down = (
        Rotation.from_euler("ZYX", (heading, tilt - 90, roll), degrees=True)
        .inv()
        .apply(np.c_[north, east, -up])
        .T
    )
    return np.c_[right, down] / ahead[:, None] * size_wh[1] / 2 / math.tan(
        math.radians(fov_deg / 2)
    ) + np.divide(size_wh, 2)


def threshold_miss_m(sample, latitude, longitude):
    """From where a row's own numbers put the target's threshold, to where a file has it."""
    east_m, north_m, _ = sample.runways[0].corners_world_m[:2].mean(0) - sample.camera.position_m
    # The world's north is that of the airport's middle.
    turn_deg = -np.degrees(sample.camera.position_m[0] / 6.38e6) * math.tan(math.radians(latitude))
    camera = sample.columns["longitude_deg"], sample.columns["latitude_deg"]
    found = EARTH.fwd(
        *camera,
        math.degrees(math.atan2(east_m, north_m)) - turn_deg,
        math.hypot(east_m, north_m) * 6.38e6 / (6.38e6 + sample.columns["altitude_m"]),
    )
    return EARTH.inv(*found[:2], longitude, latitude)[2]
