"""Follows a page of the manual as its reader would, but with a few small rows and tiny models."""

import configparser
import re
import shlex
import shutil
import socketserver
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import places
import stand_ins
import typer
import yaml
from helpers import ROOT, stored_rows
from sources import frame

import runway_synth
from runway_synth.api import models
from runway_synth.cli.commands import app
from runway_synth.cli.options import pairs
from runway_synth.formats.films import write_film
from runway_synth.labels.columns import from_row
from runway_synth.models.predictors.functions import of_function
from runway_synth.recipe.loading import load_recipe
from runway_synth.recipe.recipe import Recipe
from runway_synth.store.review import Review

MOST_ROWS, MOST_WIDTH_PX, FILM_FRAMES = 3, 320, 12
# What each function is given, whatever the page says.
SMALL = {
    "train_model": {"steps": 1},
    "evaluate_transfer": {"steps": 1},
    "evaluate_experiment": {"steps": 1},
    "evaluate_loop": {"steps": 1, "rounds": 1},
    "evaluate_envelope": {"rows": 20},
    "evaluate_quality": {"inception": None},
}
# These are parsed, and their recipes checked, but they aren't run.
ONLY_PARSED = (
    r"build diffusion",  # It needs downloaded weights.
    r"publish (?!.*--dry-run)",  # It needs the Hub.
    r"evaluate loop (?!.*--validation)",  # An untrained model has no envelope to steer by.
)
OTHER_PROGRAMS = ("python3 -m venv .venv && . .venv/bin/activate", "hf auth login")
# Fairoaks, as OurAirports lists it.
RUNWAYS_CSV = """airport_ident,length_ft,width_ft,surface,lighted,closed,\
le_ident,le_latitude_deg,le_longitude_deg,le_elevation_ft,le_heading_degT,le_displaced_threshold_ft,\
he_ident,he_latitude_deg,he_longitude_deg,he_elevation_ft,he_heading_degT,he_displaced_threshold_ft
EGTF,2667,89,asphalt,1,0,06,51.346092,-0.563647,78,59,174,24,51.34996,-0.5538,76,239,43
"""


def blocks_of(page):
    """The language and the text of each."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def _small_recipe(validate, settings):
    """The recipe is checked as it is written, and only then shrunk."""
    recipe = validate(settings)
    changes = {"splits": {name: min(rows, MOST_ROWS) for name, rows in recipe.splits.items()}}
    if not recipe.source.path:
        changes["size"] = np.divide(recipe.size, max(recipe.size[0] / MOST_WIDTH_PX, 1)).round()
        changes["size"] = changes["size"].tolist()
    if (landing := settings.get("sequence")) is not None and not landing.get("frame_rate_hz"):
        changes["sequence"] = landing | {"frames": FILM_FRAMES}
    return validate(settings | changes)


def _forcing(function, forced):
    return lambda *arguments, **options: function(*arguments, **options | forced)


def scale_down(patch, cache):
    patch.setattr(Recipe, "model_validate", partial(_small_recipe, Recipe.model_validate))
    for name, forced in SMALL.items():
        patch.setitem(vars(runway_synth), name, _forcing(getattr(runway_synth, name), forced))
    patch.setenv("RUNWAY_SYNTH_CACHE", str(cache))
    patch.setattr(models, "BUILT_IN_TRAINING", {"steps": 1})
    patch.setitem(models.FILES, ".onnx", lambda path: of_function(stand_ins.limited))
    patch.setattr(socketserver.BaseServer, "serve_forever", lambda server: None)


def _write_nice(folder):
    """The made-up airport and flight, moved three degrees south into the terrain tile of Nice."""
    nice = places.APT_DAT.replace("XAAA", "LFMN").replace(" 46.", " 43.")
    (folder / "apt.dat").write_text(nice.replace(" 09 ", " 04L ").replace(" 27 ", " 22R "))
    (folder / "landing.csv").write_text(places.as_csv(places.flight() - (0, 3, 0, 0, 0, 0, 0)))
    with zipfile.ZipFile(folder / "N43E007.hgt.zip", "w", zipfile.ZIP_DEFLATED) as tile:
        tile.writestr("N43E007.hgt", np.full((1201, 1201), places.ELEVATION_M, ">i2").tobytes())


def write_own_files(folder, resnet):
    """What the manual takes its reader to have."""
    import transformers

    runway_synth.build(out=folder / "runway-synth", overrides={"conditions.weather": "clear"})
    for split in ("train", "validation", "test"):
        row = stored_rows(folder / "runway-synth", split)[0]
        Review(folder / "runway-synth").decide(row, "accept")
    runway_synth.build(out=folder / "photos", seed=1, overrides={"pose.distance_m": 300})
    runway_synth.export_dataset("coco", folder / "photos", folder / "my-labels", classes=["runway"])
    runway_synth.import_dataset("coco", folder / "my-labels", folder / "real")
    shutil.copytree(folder / "real", folder / "fod")
    for clip in range(5):
        for number in range(2):
            frame(folder / f"my-footage/flight{clip}_{number:04d}.jpg", clip, number)
    pictures = [from_row(row).image for row in stored_rows(folder / "photos")]
    for name in ("landing.mp4", "taxi.mp4"):
        write_film(iter(pictures), folder / name, frames_per_s=1 / 15)
    tutorial = (text for _, text in blocks_of(ROOT / "docs/tutorial.md"))
    (folder / "ost.yaml").write_text(next(t for t in tutorial if t.startswith("# ost.yaml")))
    (folder / "runways.csv").write_text(RUNWAYS_CSV)
    (folder / "my-model.onnx").touch()
    (folder / "results.json").write_text("[]")
    _write_nice(folder)
    # A folder with a Hub model's name is used in its place.
    shutil.copytree(resnet, folder / "microsoft/resnet-18")
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 56}
    dino = transformers.Dinov2Model(transformers.Dinov2Config(**shape))
    dino.save_pretrained(folder / "facebook/dinov2-small")


def _parse(words):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    given = command.make_context(command.name, words).params
    if command.name == "build":
        splits = pairs(given["split"], "--split") or None
        load_recipe(given["recipe"] or "approach", pairs(given["settings"]), splits=splits)


def _runway_synth(*words):
    if any(re.match(pattern, " ".join(words)) for pattern in ONLY_PARSED):
        return _parse(list(words))
    assert not app(list(words), standalone_mode=False)


def _make(target, *variables):
    """Runs the target's own uses of runway-synth, and leaves its installing and testing aside."""
    (steps,) = re.findall(rf"^{target}:.*\n((?:\t.*\n)+)", (ROOT / "Makefile").read_text(), re.M)
    for name, value in (variable.split("=") for variable in variables):
        steps, uses = re.subn(rf"\$\${{{name}\b[^}}]*}}", value, steps)
        assert uses, f"make {target} takes no {name}"
    _follow_shell("\n".join(re.findall(r"\$\(BIN\)/(runway-synth (?:.*\\\n)*.*)", steps)))


def _pip(verb, package):
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    assert verb == "install" and package[2:-1] in setup["options.extras_require"]


def _accelerate(verb, *words):
    from accelerate.commands.launch import launch_command_parser

    launch = launch_command_parser().parse_args(["0" if w[0] == "$" else w for w in words])
    assert (verb, launch.module, launch.training_script) == ("launch", True, "runway_synth")
    _parse(launch.training_script_args)


def _python(script, *words):
    """Benchmarks take too long, so only their options are looked up."""
    source = (ROOT / script / "__main__.py").read_text()
    assert [word for word in words if word[:2] == "--" and f'"{word}"' not in source] == []


PROGRAMS = {
    "runway-synth": _runway_synth,
    "make": _make,
    "pip": _pip,
    "accelerate": _accelerate,
    "python": _python,
}


def _follow_shell(text):
    for line in text.replace("\\\n", " ").splitlines():
        if line not in OTHER_PROGRAMS:
            program, *words = shlex.split(line, comments=True)
            PROGRAMS[program](*words)


def _follow_yaml(text, out):
    """A file that names itself is saved for the page's commands. Any other is built."""
    if named := re.match(r"# (\S+)\n", text):
        return Path(named[1]).write_text(text)
    recipe = yaml.safe_load(text)
    assert load_recipe(recipe) != load_recipe()
    if recipe.get("extends") != "diffusion":
        runway_synth.build(recipe, out, splits=recipe.get("splits", {"train": MOST_ROWS}))
        assert runway_synth.verify(out, workers=1)


def follow(page):
    """In order, in the working folder. Returns the names that its Python defined."""
    names = {"__name__": "manual"}
    for number, (language, text) in enumerate(blocks_of(page)):
        assert language in ("sh", "yaml", "python", "text"), text
        if language == "sh":
            _follow_shell(text)
        elif language == "yaml":
            _follow_yaml(text, f"block{number}")
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
    return names
