"""Recipes and layout files, as users write them."""

import json
import re

import pytest
from helpers import cli, samples

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.geo.airports.reading import usable_idents
from runway_synth.recipe.airport import AirportSettings
from runway_synth.recipe.loading import load_recipe, parse_assignments
from runway_synth.recipe.values import dotted
from runway_synth.scenes.real.airport import real_airport

HEADER = (
    "airport_ident,length_ft,width_ft,surface,closed,le_ident,le_latitude_deg,le_longitude_deg,"
    "le_displaced_threshold_ft,he_ident,he_latitude_deg,he_longitude_deg"
)
RUNWAYS = "\n".join(
    [
        HEADER,
        "AAAA,7300,150,ASP,0,09,0.0,10.0,500,27,0.0,10.02",
        "AAAA,3630,100,Concrete,0,18,0.005,10.01,,36,-0.005,10.01",
        "BBBB,5000,100,ASPH-G,0,4,,,,22,,",
        "CCCC,6000,98,PEM,0,13L,,,,31R,,",
        "DDDD,6000,98,CON,0,13,,,,31,,",
        "HELI,80,80,ASP,0,H1,,,,,,",
        "TURF,5000,100,TURF,0,04,,,,22,,",
        "SHUT,5000,100,ASP,1,04,,,,22,,",
    ]
)


@pytest.fixture
def runways_csv(tmp_path):
    (tmp_path / "runways.csv").write_text(RUNWAYS)
    return tmp_path / "runways.csv"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"conditions.wether": "fog"}, "conditions: unknown key 'wether'; did you mean 'weather'"),
        ({"conditions.weather": "hail"}, "conditions.weather: 'hail' is not one of clear"),
        ({"conditions.weather": {"fog": -1}}, "conditions.weather: weights"),
        ({"conditions.weather.fog": 1}, "give a map whole"),
        (
            {"conditions.visibility_m": [900, 100]},
            r"conditions.visibility_m: a range is \[low, high\]",
        ),
        ({"conditions.visibility_m": float("nan")}, "conditions.visibility_m: nan is not a number"),
        (
            {"conditions.lighting": "night", "conditions.sun_elevation_deg": 40},
            "fits no chosen lighting",
        ),
        ({"pose.fov_deg": 200}, "pose.fov_deg: 200 is not a number from 10 to 110"),
        ({"airport.runways": 2.5}, "airport.runways: 2.5 is not a whole number"),
        ({"airport.file": "nowhere.csv"}, "airport.file: nowhere.csv is not a file"),
        ({"effects.cockpit": 2}, "effects.cockpit"),
        ({"size": "0x0"}, "size: 0x0 is outside the limits"),
        ({"size": "90000x90000"}, "size: 90000x90000 is outside the limits"),
        ({"size": "large"}, "size: 'large' is not WIDTHxHEIGHT"),
        ({"splits": {"night-fog": 5}}, "'night-fog' can't name a split"),
        ({"splits": {"train": 0}}, "splits.train"),
        ({"splits": {"train": 10**12}}, "splits.train"),
        ({"splits": {"train": 1, "Train": 1}}, "differ only in case"),
        ({"name": "../up"}, "'../up' can't be a name"),
        ({"sweep": {"colour": [1]}}, "unknown key 'colour'"),
        (
            {"sequence.frames": 9, "pose.distance_m": 5},
            "pose.distance_m is set, but nothing would use it",
        ),
    ],
)
def test_a_bad_setting_is_named_before_any_work(overrides, message, tmp_path):
    with pytest.raises(RunwaySynthError, match=message):
        runway_synth.build(out=tmp_path / "out", overrides=overrides)
    assert not (tmp_path / "out").exists()


def test_the_command_line_gives_one_line_and_no_traceback(tmp_path):
    result = cli("build", "--out", tmp_path / "out", "--set", "conditions.weather=hail")
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and "hail" in result.stderr


def test_set_takes_constants_ranges_and_weights():
    typed = [
        "conditions.visibility_m=[4e2,1500]",
        "conditions.weather={Rain: 1, fog: 3}",
        "seed=010",
    ]
    recipe = load_recipe("approach", parse_assignments(typed, "--set"))
    assert (recipe.conditions.visibility_m, recipe.conditions.weather, recipe.seed) == (
        (400, 1500),
        {"fog": 3, "rain": 1},
        10,
    )
    assert load_recipe(json.loads(json.dumps(recipe.to_dict()))) == recipe


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_recipe_file_reads_the_same_from_windows(encoding, tmp_path):
    text = "# Brouillard d'été\r\nextends: sequences\r\nsequence:\r\n  frames: 50\r\n"
    text += "conditions:\r\n  weather: FOG\r\n"
    (tmp_path / "r.yaml").write_bytes(text.encode(encoding))
    assert load_recipe(tmp_path / "r.yaml") == load_recipe(
        "sequences", {"sequence.frames": 50, "conditions.weather": "fog"}
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2", "'seed' is given twice"),
        ("seed: !!python/object/apply:os.getpid []", "can't be read"),
        ("a: &a [1, 1]\nb: [*a, *a]", "no aliases"),
        ("seed: " + "[" * 5000, "at most"),
        ("#" * 200_000, "larger than the limit"),
        ("", "holds no settings"),
    ],
    ids=range(6),
)
def test_an_unsafe_or_unclear_recipe_file_is_refused(text, message, tmp_path):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(RunwaySynthError, match=message):
        load_recipe(tmp_path / "r.yaml")


def read_layouts(path, idents=()):
    settings = AirportSettings(file=str(path), idents=idents)
    return [real_airport(settings, ident).layout for ident in usable_idents(path, settings.idents)]


def test_ourairports_layouts_keep_their_geometry(runways_csv):
    layouts = {layout.ident: layout for layout in read_layouts(runways_csv)}
    assert layouts.keys() == {"AAAA", "BBBB", "CCCC", "DDDD", "TURF"}
    assert layouts["TURF"].strips[0].surface == "grass"
    main, crossing = layouts["AAAA"].strips
    assert (main.length_m, main.width_m, main.displaced_m[0]) == pytest.approx(
        (2226.39, 45.72, 152.4)  # Its coordinates count, and not its rounded length.
    )
    assert (main.axis.heading_deg, crossing.axis.heading_deg) == pytest.approx((90, 180))
    assert main.axis.to_local(crossing.axis[:2]) == pytest.approx((1112.5, -553), abs=1)
    assert layouts["BBBB"].strips[0].designators == ("04", "22")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace(".", ",").encode("utf-8-sig"),
        lambda text: text.replace(",-", ",\u2212").encode(),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("Pistes d'été\n\n" + text.upper().replace("\n", "\n,,,\n")).encode("cp1252"),
    ],
)
def test_a_spreadsheets_copy_gives_the_same_layouts(save, runways_csv, tmp_path):
    (tmp_path / "saved.CSV").write_bytes(save(RUNWAYS))
    assert read_layouts(tmp_path / "saved.CSV") == read_layouts(runways_csv)


@pytest.mark.parametrize(
    ("cell", "message"), [('"7,300"', "line 2: the ',' in"), ("long", "line 2: length_ft 'long'")]
)
def test_an_unclear_number_names_its_line(cell, message, runways_csv):
    runways_csv.write_text(RUNWAYS.replace("7300", cell))
    with pytest.raises(RunwaySynthError, match=message):
        read_layouts(runways_csv)


def test_points_among_decimal_commas_are_not_taken_for_decimals(runways_csv):
    runways_csv.write_text(RUNWAYS.replace(",", ";").replace(".", ",").replace("7300", "7.300"))
    with pytest.raises(RunwaySynthError, match=r"line 2: the '\.' in length_ft"):
        read_layouts(runways_csv)


def test_lards_database_puts_the_threshold_at_c_and_d(tmp_path):
    def runway(*places):
        return {
            name: {"coordinate": {"latitude": lat, "longitude": lon}}
            for name, (lat, lon) in zip("ABCD", places, strict=True)
        }

    north, south = [(0.02, 0.0004), (0.02, 0)], [(0, 0), (0, 0.0004)]
    (tmp_path / "db.json").write_text(
        json.dumps({"LFXX": {"36": runway(*north, *south), "18": runway(*south, *north)}})
    )
    (layout,) = read_layouts(tmp_path / "db.json")
    (strip,) = layout.strips
    assert strip.designators == ("36", "18")
    assert (strip.axis.north, strip.length_m, strip.width_m) == pytest.approx(
        (1, 2211.5, 44.53), abs=0.1
    )
    (sample,) = samples({"airport.file": str(tmp_path / "db.json")})
    assert sample.group == sample.columns["airport"] == "LFXX"


def test_real_airports_never_span_splits(runways_csv, tmp_path):
    out = tmp_path / "out"
    options = {"size": "64x64", "overrides": {"airport.file": runways_csv}, "workers": 1}
    runway_synth.build(
        out=out, splits={"train": 6, "validation": 2, "test": 2, "extra": 2}, **options
    )
    assert runway_synth.verify(out) == 12
    assert str(tmp_path) not in (out / "manifest.json").read_text()
    with pytest.raises(RunwaySynthError, match="in both split 'extra' and split 'more'"):
        runway_synth.build(out=out, splits={"more": 2}, seed=5, **options)
    runways_csv.write_text(RUNWAYS.replace("7300", "7400"))
    with pytest.raises(RunwaySynthError, match=r"contents of airport\.file"):
        runway_synth.build(out=out, splits={"train": 6}, **options)


def test_a_named_airport_is_built_without_a_runway_that_has_no_place(tmp_path):
    header = "airport_ident,length_ft,width_ft,surface,le_ident,"
    header += "le_latitude_deg,le_longitude_deg,he_latitude_deg,he_longitude_deg\n"
    path = tmp_path / "runways.csv"
    path.write_text(header + "ZZZA,9843,148,CON,36L,10,20,10.0271,20\nZZZA,9900,148,CON,36R,,,,")
    with pytest.warns(UserWarning, match="runway 36R has no coordinates"):
        (layout,) = read_layouts(path, ["zzza"])
    assert [strip.designators[0] for strip in layout.strips] == ["36L"]


def test_a_built_in_name_takes_any_case():
    assert load_recipe({"extends": "GROUND"}) == load_recipe("Ground") == load_recipe("ground")


@pytest.mark.parametrize("value", ["word", 1e30, -1e30, [], [[1]], {"a": 1}, True])
def test_no_message_speaks_of_python_or_pydantic(value):
    keys = [
        key for key in dotted(load_recipe("variants", {"camera": {}}).to_dict()) if key != "stages"
    ]
    for key in [*keys, "airport", "cases"]:
        try:
            load_recipe("variants", {key: value})
        except RunwaySynthError as error:
            assert not re.search(
                r"Input should|valid |tuple|instance of|dictionary|can't be read, not", str(error)
            )


def test_the_help_lists_the_recipes():
    text = " ".join(cli("build", "--help").stdout.split())
    assert "approach, debris, diffusion, ground, overhead, sequences, variants" in text
