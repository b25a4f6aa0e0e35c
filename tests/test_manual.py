"""The manual's commands, recipes and links are ones that the product takes."""

import re
import shlex

import pytest
import typer
import yaml
from helpers import ROOT

from runway_synth.cli.commands import app
from runway_synth.cli.options import pairs
from runway_synth.recipe.loading import load_recipe
from runway_synth.recipe.parts import STAGES, VIEWS, class_of
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Section

PAGES = [ROOT / "README.md", ROOT / "dataset_card.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        block
        for page in PAGES
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    ]


COMMANDS = [
    line
    for block in blocks("sh")
    for line in block.replace("\\\n", " ").splitlines()
    if line.startswith("runway-synth ") and "[" not in line
]


def test_every_command_parses_and_its_settings_are_valid():
    assert len(COMMANDS) > 25
    for line in COMMANDS:
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)[1:]
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        given = command.make_context(line, words).params
        if command.name == "build":
            load_recipe(given["recipe"] or "approach", pairs(given["settings"]))


@pytest.mark.parametrize("text", blocks("yaml"))
def test_every_recipe_loads(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matrix = {"rows": 3, "cols": 3, "data": [500, 0, 320, 0, 500, 240, 0, 0, 1]}
    lens = {"distortion_model": "plumb_bob", "distortion_coefficients": {"data": [0] * 5}}
    calibration = {"image_width": 640, "image_height": 480, "camera_matrix": matrix} | lens
    (tmp_path / "ost.yaml").write_text(yaml.safe_dump(calibration))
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
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    sections = {class_of(entry).Settings for entry in (STAGES | VIEWS).values()}
    sections |= {s for s in Section.__subclasses__() if s.__module__.startswith("runway_synth")}
    names = {name for section in sections for name in section.known_keys()}
    assert Recipe in sections
    assert [name for name in names if not re.search(rf"[`.]{name}\b|\b{name}:", manual)] == []
