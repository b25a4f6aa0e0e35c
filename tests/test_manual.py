"""The manual's commands, recipes and links are ones that the product takes."""

import re
import shlex

import numpy as np
import pytest
import reference
import typer
import yaml
from helpers import ROOT, stored_rows

from runway_synth.api import models
from runway_synth.cli.commands import app
from runway_synth.cli.options import pairs
from runway_synth.formats.films import write_film
from runway_synth.recipe.loading import load_recipe
from runway_synth.recipe.parts import STAGES, VIEWS, class_of
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Section

PAGES = [ROOT / "README.md", ROOT / "dataset_card.md", *sorted((ROOT / "docs").glob("*.md"))]


TUTORIAL = ROOT / "docs/tutorial.md"
# Fairoaks, as OurAirports lists it.
RUNWAYS_CSV = """airport_ident,length_ft,width_ft,surface,lighted,closed,\
le_ident,le_latitude_deg,le_longitude_deg,le_elevation_ft,le_heading_degT,le_displaced_threshold_ft,\
he_ident,he_latitude_deg,he_longitude_deg,he_elevation_ft,he_heading_degT,he_displaced_threshold_ft
EGTF,2667,89,asphalt,1,0,06,51.346092,-0.563647,78,59,174,24,51.34996,-0.5538,76,239,43
"""


def blocks(language, pages=PAGES):
    return [
        block
        for page in pages
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    ]


COMMANDS = [
    line
    for block in blocks("sh")
    for line in block.replace("\\\n", " ").splitlines()
    if line.startswith("runway-synth ") and "[" not in line
]


@pytest.fixture
def beside_a_calibration(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ost.yaml").write_text(blocks("yaml", [TUTORIAL])[0])


def test_every_command_parses_and_its_settings_are_valid(beside_a_calibration):
    assert len(COMMANDS) > 25
    for line in COMMANDS:
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)[1:]
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        given = command.make_context(line, words).params
        if command.name == "build":
            recipe = given["recipe"] or "approach"
            load_recipe("approach" if "." in recipe else recipe, pairs(given["settings"]))


@pytest.mark.parametrize("text", blocks("yaml", [page for page in PAGES if page != TUTORIAL]))
def test_every_recipe_loads(text, beside_a_calibration):
    assert load_recipe(yaml.safe_load(text)) != load_recipe()


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "dataset_card.md"])
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_setting_is_in_the_manual():
    guides = (path for path in (ROOT / "docs").glob("*.md") if path.name not in reference.PAGES)
    manual = "".join(path.read_text() for path in guides)
    sections = {class_of(entry).Settings for entry in (STAGES | VIEWS).values()}
    sections |= {s for s in Section.__subclasses__() if s.__module__.startswith("runway_synth")}
    names = {name for section in sections for name in section.known_keys()}
    assert Recipe in sections
    assert [name for name in names if not re.search(rf"[`.]{name}\b|\b{name}:", manual)] == []


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_is_what_the_code_gives(page):
    assert (ROOT / "docs" / page).read_text() == reference.PAGES[page]()


def test_the_tutorial_runs_from_end_to_end(resnet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RUNWAY_SYNTH_CACHE", str(tmp_path))
    monkeypatch.setattr(models, "BUILT_IN_ROWS", 4)
    monkeypatch.setattr(models, "BUILT_IN_TRAINING", {"steps": 1, "backbone": resnet})
    for text in blocks("yaml", [TUTORIAL]):
        (tmp_path / text.split()[1]).write_text(text.replace("test: 400", "test: 12"))
    (tmp_path / "runways.csv").write_text(RUNWAYS_CSV)
    write_film(iter(np.zeros((3, 720, 1280, 3), np.uint8)), tmp_path / "landing.mp4", 5)
    lines = "".join(blocks("sh", [TUTORIAL])).replace("--rows 600", "--rows 40").splitlines()
    for line in (line for line in lines if line.startswith("runway-synth ")):
        app(shlex.split(line)[1:], standalone_mode=False)
    made = ["sheet.png", "reports/pose/report.html", "reports/envelope/report.html", "flight.mp4"]
    assert [name for name in made if not (tmp_path / name).exists()] == []
    runways = [r for row in stored_rows(tmp_path / "my-field", "test") for r in row["runways"]]
    corners_m = np.array(runways[0]["corners_world_m"])
    assert np.linalg.norm(corners_m[2] - corners_m[1]) == pytest.approx(747, abs=5)
