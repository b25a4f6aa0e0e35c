"""Airports and terrain from users' files, and unpaved strips."""

import gzip
import warnings

import numpy as np
import places
import pytest
from cameras import rows
from helpers import stored_rows
from hypothesis import example, given, settings
from hypothesis import strategies as st

import runway_synth
from runway_synth.core.random_streams import RandomStream
from runway_synth.core.vocabulary import LampKind, Marking
from runway_synth.errors import RunwaySynthError
from runway_synth.labels.checks import label_faults
from runway_synth.recipe.airport import AirportSettings
from runway_synth.recipe.loading import load_recipe
from runway_synth.scenes.airport.runways import sample_layout
from runway_synth.scenes.assets.meshes import TOWER
from runway_synth.scenes.land.terrain import height_at, survey, woodland
from runway_synth.scenes.plan import Layer
from runway_synth.sources.rendered import RenderedSource

FAIR = {
    "conditions.weather": "clear",
    "conditions.lighting": "day",
    "effects": False,
    "size": "320x192",
}
FAIR |= {"pose.no_runway_share": 0, "world.aircraft_on_runway": 0}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("places")
    (folder / "apt.dat").write_text(places.APT_DAT)
    return folder


@pytest.fixture(scope="module")
def field(folder):
    return {"airport.file": folder / "apt.dat", "airport.idents": "xaaa"}


def scene_of(overrides, index=0):
    recipe = load_recipe("approach", overrides, splits={"train": 1})
    return RenderedSource(recipe, "train").photographer(index).scene


def shown(overrides, count=1, name="approach"):
    return rows(overrides, count, name, splits={"train": 1})


@pytest.mark.parametrize(
    ("runway", "along_m", "right_m", "surface"),
    [(9, 150, 0, "paved"), ("27", 2000, 0, "paved"), ("27r", 1000, -300, "grass")],
)
def test_thresholds_lie_where_the_file_has_them(field, runway, along_m, right_m, surface):
    (sample,) = shown(FAIR | field | {"airport.runway": runway, "pose.distance_m": 3000})
    assert places.threshold_miss_m(sample, *places.place(along_m, right_m)) < 0.2
    assert sample.columns["surface"] == surface and label_faults(sample) == []
    # Over 3 km the Earth falls away from a level line.
    assert 0.3 < sample.columns["altitude_m"] - sample.columns["height_m"] - 457.2 < 1.5


def test_apt_dat_gives_lights_paint_and_curved_pavement(field):
    scene = scene_of(field)
    main, grass = scene.runways
    first, second = main.lights
    assert (main.scheme.category, main.blast_pads_m, grass.strip.surface) == (
        "precision",
        (60, 0),
        "grass",
    )
    assert (first.system, first.papi_deg, second.system, second.papi_m) == (
        "malsr",
        3.5,
        "none",
        None,
    )
    assert (first.papi_m, first.papi_across_m) == pytest.approx((330, 50), abs=0.1)
    assert {LampKind.CENTRELINE, LampKind.TAXIWAY_CENTRELINE} <= set(scene.lamps["kind"])
    assert LampKind.TOUCHDOWN_ZONE not in scene.lamps["kind"]
    apron_m = main.strip.axis.to_local(scene.patches["corners_m"][scene.patches["surface"] == 2])
    # The curve that leaves the corner with a handle of 100 m bulges by half of that.
    assert apron_m.reshape(-1, 2).max(0) == pytest.approx((1000, 350), abs=1)
    assert (scene.patches["marking"] == Marking.TAXIWAY_LINE).any()


@pytest.mark.parametrize(
    "save",
    [
        gzip.compress,
        lambda data: data.replace(b"\n", b"\r\n").replace(b" ", b" \t"),
        lambda data: data.decode().encode("utf-16"),
    ],
)
def test_apt_dat_reads_the_same_however_it_is_saved(field, tmp_path, save):
    (tmp_path / "copy").write_bytes(save(places.APT_DAT.encode()))
    assert np.array_equal(
        scene_of(field | {"airport.file": tmp_path / "copy"}).lamps, scene_of(field).lamps
    )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.integers(0, len(places.APT_DAT.split(" ")) - 1),
    st.sampled_from(["", "x", "-1", "0", "nan", "1e9", "\n", "113"]),
)
@example(place=19, word="nan")
def test_a_damaged_apt_dat_is_built_or_refused(tmp_path_factory, place, word):
    words = places.APT_DAT.split(" ")
    words[place] = word
    (path := tmp_path_factory.mktemp("damaged") / "apt.dat").write_text(" ".join(words))
    with warnings.catch_warnings(action="ignore"):
        try:
            assert (
                label_faults(
                    *shown(FAIR | {"airport.file": path, "airport.idents": "XAAA", "size": "64x48"})
                )
                == []
            )
        except RunwaySynthError as error:
            assert str(path) in str(error)


@pytest.mark.parametrize("latitude", ["46.497300946", "46.498649894", "46.496400875"])
def test_a_point_that_strays_far_from_its_pavement_or_line_is_refused(tmp_path, latitude):
    (tmp_path / "apt.dat").write_text(places.APT_DAT.replace(latitude, "4.6"))
    with pytest.raises(RunwaySynthError, match="km from the one beside it"):
        shown(FAIR | {"airport.file": tmp_path / "apt.dat", "airport.idents": "XAAA"})


def test_a_real_airport_is_one_place(field):
    first, *others = (
        scene_of(field | {"seed": n, "conditions.surface_state": "dry"}, n) for n in range(4)
    )
    for other in others:
        assert np.array_equal(other.patches["corners_m"], first.patches["corners_m"])
        assert np.array_equal(other.lamps["position_m"][:200], first.lamps["position_m"][:200])
        assert other.conditions.background == first.conditions.background
        assert other.landscape.terrain.origin == first.landscape.terrain.origin
    assert len({scene.conditions.sun_elevation_deg for scene in others}) == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"airport.runway": 12}, "only 09, 27, 09L, 27R"),
        ({"airport.idents": "XHHH"}, "has no runway"),
        ({"airport.idents": "XZZZ"}, "it has XAAA, XBBB, XHHH"),
        ({"conditions.time": "2026-06-21 12:00"}, "with its zone"),
    ],
)
def test_what_a_file_lacks_is_named(field, changes, message):
    with pytest.raises(RunwaySynthError, match=message):
        scene_of(field | changes)


def test_a_few_airports_need_no_shares_and_never_span_splits(field, tmp_path):
    with pytest.warns(UserWarning, match="only train and test"):
        assert list(load_recipe("approach", field | {"airport.idents": "XAAA, XBBB"}).splits) == [
            "train",
            "test",
        ]
    options = {"size": "64x48", "workers": 1, "splits": {"train": 2, "test": 2}}
    with pytest.raises(RunwaySynthError, match="in_every_split"):
        runway_synth.build(out=tmp_path, overrides=field, **options)
    runway_synth.build(out=tmp_path, overrides=field | {"airport.in_every_split": True}, **options)
    assert (
        runway_synth.verify(tmp_path) == 4 and stored_rows(tmp_path, "test")[0]["airport"] == "XAAA"
    )
    assert "GNU GPL" in (tmp_path / "README.md").read_text()
    both = field | {"airport.idents": ["XAAA", "XBBB"]}
    seen = [
        {
            row["airport"]
            for row in runway_synth.stream(split=split, n=4, size="64x48", overrides=both)
        }
        for split in ("train", "test")
    ]
    assert seen[0].isdisjoint(seen[1])


def test_openstreetmap_reads_the_same_in_its_three_formats(tmp_path):
    first, *others = (
        scene_of({"airport.file": path, "airport.runway": 9, "conditions.background": "rural"})
        for path in places.write_osm(tmp_path)
    )
    (strip,) = (runway.strip for runway in first.runways)
    assert (first.airport, strip.length_m, strip.width_m) == (
        "XAAA",
        pytest.approx(2000, abs=0.3),
        45,
    )
    assert strip.displaced_m[strip.designators.index("09")] == pytest.approx(150, abs=0.1)
    for other in others:
        np.testing.assert_allclose(
            other.patches["corners_m"], first.patches["corners_m"], atol=0.05
        )
    start, land = (
        strip.threshold(strip.designators.index("09")).moved(-150),
        first.landscape.terrain,
    )
    wet = [
        survey(land, *start.moved(*p)[:2])[2] < 0
        for p in ((-1200, 0), (-700, 0), (0, 2700), (0, 2300))
    ]
    assert wet == [True, False, True, False] and woodland(land, *start.moved(450, 1200)[:2]) > 0.9
    (hangar,) = first.solids[first.solids["size_m"][:, 2] == 20]
    assert start.to_local(hangar["base_m"][:2]) == pytest.approx((750, 350), abs=0.5)
    assert (first.patches["layer"] == Layer.ROAD).any()


@pytest.mark.filterwarnings("ignore:airport.terrain")
def test_terrain_gives_the_slope_the_mountain_and_the_sea(field, tmp_path):
    for path in places.write_terrain(tmp_path):
        scene = scene_of(field | {"airport.terrain": path, "airport.runway": 9})
        real, land, axis = (
            scene.placer.view.site.real,
            scene.landscape.terrain,
            scene.runways[0].strip.axis,
        )

        def altitude_m(*local_m):
            x, y = axis.moved(*local_m)[:2]  # noqa: B023
            return real.frame.to_geodetic((x, y, height_at(land, x, y)))[2]  # noqa: B023

        assert [altitude_m(m, 0) for m in (0, 2000)] == pytest.approx((400, 420), abs=0.6)
        assert altitude_m(0, -6000) == pytest.approx(1900, abs=15)
        assert (
            altitude_m(0, 20_000) == pytest.approx(0, abs=1)
            and survey(land, *axis.moved(0, 9000)[:2])[2] < 0
        )
        assert (
            survey(land, *axis.moved(0, 7000)[:2])[2] > 0
            and scene.conditions.background == "mountainous"
        )


def test_voids_and_missing_tiles_are_named(field, tmp_path):
    tile, _ = places.write_terrain(tmp_path)
    with pytest.warns(UserWarning, match="are voids, and were filled"):
        assert np.isfinite(
            scene_of(field | {"airport.terrain": tile}).landscape.terrain.measured.planes
        ).all()
    with pytest.raises(RunwaySynthError, match=r"no heights at XBBB, which lies in tile S3.W07"):
        scene_of(field | {"airport.terrain": tmp_path, "airport.idents": "XBBB"})
    with pytest.raises(RunwaySynthError, match="under its own name"):
        scene_of(field | {"airport.terrain": tile.rename(tmp_path / "alps.hgt")})


@pytest.mark.parametrize(
    ("ident", "time", "said", "sun_deg"),
    [
        ("XAAA", "2026-06-21T13:32:00+02:00", ("day", "summer"), (66.9, 180)),
        ("XAAA", "2026-03-20T17:37:00Z", ("dusk", "spring"), (0.5, 270)),
        ("XBBB", "2026-06-21T04:42:00Z", ("night", "winter"), (-80.4, 180)),
    ],
)
def test_a_time_places_the_sun(field, ident, time, said, sun_deg):
    found = scene_of(field | {"airport.idents": ident, "conditions.time": time}).conditions
    assert (found.lighting, found.season) == said
    assert (found.sun_elevation_deg, found.sun_azimuth_deg) == pytest.approx(sun_deg, abs=0.7)


@pytest.mark.parametrize("surface", ["grass", "gravel", "dirt"])
def test_an_unpaved_strip_stands_out_and_has_no_paint_and_no_tower(surface):
    strip = {
        "airport.surface": surface,
        "airport.length_m": 600,
        "pose.distance_m": 60,
        "conditions.surface_state": "dry",
    }
    for sample in shown(FAIR | strip, 3):
        assert sample.columns["surface"] == surface and not sample.marking_mask.any()
        on, light = sample.mask == 1, sample.image.astype(float)
        beside = (np.roll(on, 6, 1) | np.roll(on, -6, 1)) & ~on
        assert np.abs(light[on].mean(0) - light[beside].mean(0)).max() > 8
    assert TOWER not in scene_of(strip).solids["mesh"]


def test_default_airports_include_strips_down_to_100_m():
    strips = [
        sample_layout(AirportSettings(), "X", RandomStream(n), True).strips[0] for n in range(1500)
    ]
    unpaved = [strip for strip in strips if strip.surface != "paved"]
    assert 0.04 < len(unpaved) / 1500 < 0.1 and min(strip.length_m for strip in unpaved) < 200
    made = shown(FAIR | {"airport.length_m": 100}, 4) + shown(
        {"airport.length_m": 100, "sequence.frames": 4, "size": "96x64"}, 4, "sequences"
    )
    assert [label_faults(sample) for sample in made] == [[]] * 8 and made[0].objects


@pytest.mark.parametrize("name", ["ground", "debris", "overhead"])
def test_every_view_works_at_a_mapped_airport(field, name):
    assert [label_faults(sample) for sample in shown(field | {"size": "128x128"}, 4, name)] == [
        []
    ] * 4
