import os
import tempfile

# Set before `datasets` and `huggingface_hub` read them, and inherited by subprocesses.
_HOME = tempfile.TemporaryDirectory()
os.environ |= {"HF_HOME": _HOME.name, "HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
os.environ |= {"HF_UPDATE_DOWNLOAD_COUNTS": "0", "NO_ALBUMENTATIONS_UPDATE": "1"}
os.environ["HF_ENDPOINT"] = "http://127.0.0.1:9"  # No test may reach the real Hub.
os.environ |= {"RUNWAY_SYNTH_CACHE": _HOME.name, "OMP_NUM_THREADS": "1"}
os.environ.pop("HF_TOKEN", None)

import shutil  # noqa: E402

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

import runway_synth  # noqa: E402

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A small dataset that tests only read."""
    folder = tmp_path_factory.mktemp("built") / "runway-synth"
    splits = {"train": 24, "test": 6}
    runway_synth.build(
        out=folder, splits=splits, size=(256, 144), overrides={"output.depth": True}, workers=1
    )
    return folder


@pytest.fixture
def dataset(built, tmp_path):
    """A copy of it to change."""
    return shutil.copytree(built, tmp_path / "runway-synth")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def src(tmp_path):
    return tmp_path / "src"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Settings for a tiny model of each diffusion family."""
    import random_models
    import torch

    folder, settings = tmp_path_factory.mktemp("models"), {}
    for family in ("sd", "sdxl", "flux"):
        torch.manual_seed(0)
        pipeline, net = (
            random_models.flux()
            if family == "flux"
            else random_models.stable_diffusion(family == "sdxl")
        )
        names = random_models.save_as_published(pipeline, net, folder, family)
        settings[family] = names | {"diffusion.steps": 4}
    return settings


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), None)
        page, errors = playwright.chromium.launch(executable_path=path).new_page(), []
        page.on("pageerror", errors.append)
        yield page
        assert errors == []


@pytest.fixture(scope="session")
def resnet(tmp_path_factory):
    """The folder of a tiny untrained backbone."""
    import torch
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(0)
    shape = {"embedding_size": 8, "hidden_sizes": [16, 16, 32, 8], "depths": [1] * 4}
    folder = tmp_path_factory.mktemp("resnet")
    ResNetModel(ResNetConfig(layer_type="basic", **shape)).save_pretrained(folder)
    return str(folder)
