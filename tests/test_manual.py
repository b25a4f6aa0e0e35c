"""The manual's commands, recipes and examples work, and its links and reference are true."""

import ast
import inspect
import re
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pytest
import reader
import reference
from helpers import ROOT, stored_rows

import runway_synth
from runway_synth.recipe.parts import STAGES, VIEWS, class_of
from runway_synth.recipe.recipe import Recipe
from runway_synth.recipe.values import Section

PAGES = [ROOT / "README.md", ROOT / "dataset_card.md", *sorted((ROOT / "docs").glob("*.md"))]
# These have tests of their own: here, and for the architecture in test_seams.py.
TESTED_APART = ("README.md", "tutorial.md", "api.md", "architecture.md")
GUIDES = [page for page in PAGES if page.name not in TESTED_APART and reader.blocks_of(page)]


@pytest.fixture(scope="module")
def own_files(tmp_path_factory, resnet):
    folder, cache = tmp_path_factory.mktemp("own_files"), tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        reader.scale_down(patch, cache)
        reader.write_own_files(folder, resnet)
    return folder, cache


@pytest.fixture
def follow(own_files, tmp_path, monkeypatch):
    folder, cache = own_files
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "work"))
    reader.scale_down(monkeypatch, cache)
    return reader.follow


def missing(names):
    return [name for name in names if not Path(name).exists()]


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_every_guide_can_be_followed(page, follow):
    follow(page)
    shell = "".join(text for language, text in reader.blocks_of(page) if language == "sh")
    commands = re.findall(r"^runway-synth (.*)", shell.replace("\\\n", " "), re.MULTILINE)
    run = "\n".join(c for c in commands if not re.match("|".join(reader.ONLY_PARSED), c))
    assert missing(re.findall(r"--(?:out|film) (\S+)", run)) == []


def test_the_readme_can_be_followed(follow):
    shutil.rmtree("runway-synth")
    assert follow(ROOT / "README.md")["row"]["id"] == "approach-0-train-0000000"
    assert missing(["sheet.png", "corners.mp4"]) == []


def test_the_tutorial_can_be_followed(follow):
    follow(ROOT / "docs/tutorial.md")
    made = ["sheet.png", "reports/pose/report.html", "reports/envelope/report.html", "flight.mp4"]
    assert missing(made) == []
    runways = [r for row in stored_rows(Path("my-field"), "test") for r in row["runways"]]
    corners_m = np.array(runways[0]["corners_world_m"])
    assert np.linalg.norm(corners_m[2] - corners_m[1]) == pytest.approx(747, abs=5)


def test_every_example_of_the_api_calls_with_arguments_that_are_taken():
    blocks = (text for _, text in reader.blocks_of(ROOT / "docs/api.md"))
    examples = "".join(textwrap.dedent(text.partition("Example:\n")[2]) for text in blocks)
    calls = [node for node in ast.walk(ast.parse(examples)) if isinstance(node, ast.Call)]
    called = set()
    for call in calls:
        name = ast.unparse(call.func).removeprefix("runway_synth.")
        if name in runway_synth.__all__:
            keywords = {keyword.arg: keyword.value for keyword in call.keywords}
            inspect.signature(getattr(runway_synth, name)).bind(*call.args, **keywords)
            called.add(name)
    assert {"build", "predict", "Column"} <= called


def test_the_readmes_film_is_small():
    assert (ROOT / "docs/images/landing.webp").stat().st_size < 1_500_000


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
