"""The diffusion recipe, on real pipelines with tiny random weights."""

import inspect
import itertools
import json
import runpy
import shutil
import sys
from dataclasses import replace

import datasets
import diffusers
import numpy as np
import pytest
import torch
from helpers import BARE, ROOT, launch_two_ranks, painter_of, prepared, stored_rows
from safetensors.torch import save_file

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.labels.checks import label_faults
from runway_synth.labels.columns import from_row
from runway_synth.models.devices import device_for
from runway_synth.models.diffusion.families import Sampling
from runway_synth.models.diffusion.prompts import compose
from runway_synth.models.diffusion.settings import DiffusionSettings
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe
from runway_synth.stages.diffusion.controls import CONTROL_MAPS
from runway_synth.store.manifest import Manifest

SIZE = (150, 90)  # No multiple of 8.
UNFILTERED = {"filter": False, "pose.distance_m": [60, 150]}


def job_of(model, changes=None):
    return pipeline_for(
        load_recipe("diffusion", model | UNFILTERED | (changes or {}), size=SIZE), "train"
    )


def difference(first, second):
    return np.abs(first.image.astype(int) - second.image).mean()


@pytest.mark.parametrize("family", ["sd", "sdxl", "flux"])
@pytest.mark.parametrize("mode", ["image", "text", "inpaint"])
def test_control_prompt_and_seed_change_the_picture_but_the_batch_does_not(tiny, family, mode):
    job = job_of(tiny[family], {"diffusion.mode": mode})
    paint, given = painter_of(job), prepared(job)
    stage = given.model_inputs["stage"]
    variations = [
        {"controls": [255 - given.model_inputs["controls"][0]]},
        {"stage": stage | {"prompt": stage["prompt"][::-1].replace("(", "").replace(")", "")}},
        {"stage": stage | {"prompt": "a short one"}},
    ]
    others = [replace(given, model_inputs=given.model_inputs | change) for change in variations]
    first, retried, *changed = paint([given, given, *others], [0, 1, 0, 0, 0])
    assert difference(first, paint([given], [0])[0]) < 0.01
    assert min(difference(first, other) for other in [retried, *changed]) > 0.03
    assert first.size_wh == SIZE and label_faults(first) == []


@pytest.mark.parametrize("family", ["sd", "sdxl", "flux"])
def test_each_of_several_controlnets_reaches_its_own_row(tiny, family):
    nets = [tiny[family]["diffusion.controlnet"]] * 2
    job = job_of(
        tiny[family], {"diffusion.controlnet": nets, "diffusion.control": ["edges", "depth"]}
    )
    given = prepared(job)
    edges, depth = given.model_inputs["controls"]
    batch = [
        replace(given, model_inputs=given.model_inputs | {"controls": controls})
        for controls in ([edges, depth], [255 - edges, depth], [edges, 255 - depth])
    ]
    painted = painter_of(job)(batch, [0] * 3)
    assert min(difference(*pair) for pair in itertools.combinations(painted, 2)) > 0.03
    assert difference(painted[2], painter_of(job)(batch[2:], [0])[0]) < 0.01


@pytest.mark.parametrize("family", ["sd", "sdxl", "flux"])
def test_plain_prompts_embed_as_in_diffusers_and_weights_change_them(tiny, family):
    painter = painter_of(job_of(tiny[family]))
    pipeline = painter.pipeline
    with torch.no_grad():
        ours = painter.encoder.encode("thick fog", "blur")
        weighted = painter.encoder.encode("thick (fog)1.5", "blur")
        if family == "flux":
            theirs = pipeline.encode_prompt("thick fog", None, max_sequence_length=160)
        else:
            theirs = pipeline.encode_prompt(
                "thick fog",
                device="cpu",
                num_images_per_prompt=1,
                do_classifier_free_guidance=True,
                negative_prompt="blur",
            )
    names = (
        ["prompt_embeds", "pooled_prompt_embeds"]
        if family == "flux"
        else ["prompt_embeds", "negative_prompt_embeds", "pooled_prompt_embeds"]
    )
    for name, expected in zip(names, theirs, strict=False):
        torch.testing.assert_close(ours[name], expected, atol=1e-4, rtol=1e-4)
    assert not torch.allclose(ours["prompt_embeds"], weighted["prompt_embeds"], atol=1e-3)


def test_a_size_that_the_model_would_round_shifts_no_pixel(tiny):
    """The model must see the template's own pixels, at their own places."""
    job = job_of(tiny["sdxl"])
    seen, given = [], prepared(job)
    vae = painter_of(job).pipeline.vae
    vae.encoder.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    vae.decoder.register_forward_hook(lambda *_: seen[0])
    assert np.array_equal(painter_of(job)([given], [0])[0].image, given.image)


@pytest.mark.parametrize("family", ["sd", "sdxl"])
def test_a_textual_inversion_gives_its_word_a_meaning(tiny, family, tmp_path):
    pictures = []
    for seed in (0, 1):
        vectors = torch.randn(2, 2, 16, generator=torch.Generator().manual_seed(seed))
        state = (
            {"clip_l": vectors[0].clone(), "clip_g": vectors[1].clone()}
            if family == "sdxl"
            else {"x": vectors[0]}
        )
        (tmp_path / str(seed)).mkdir()
        save_file(state, path := tmp_path / str(seed) / "haze.safetensors")
        pictures.append(
            job_of(
                tiny[family], {"diffusion.textual_inversion": path, "diffusion.prompt": "in <haze>"}
            ).sample(0)
        )
    assert difference(*pictures) > 0.03


def test_prompts_follow_the_columns_and_the_users_phrases():
    settings = DiffusionSettings(phrases={"weather.fog": "pea soup"})
    columns = {"weather": "fog", "lighting": "day", "season": "winter"}
    assert (
        compose("$weather, $background, $season $lighting, $$5", columns, settings)
        == "pea soup, winter daylight, $5"
    )
    assert load_recipe("diffusion", {"diffusion.phrases.weather.fog": "x"}).stages[
        0
    ].settings.phrases == {"weather.fog": "x"}
    with pytest.raises(RunwaySynthError, match="a prompt can hold"):
        load_recipe("diffusion", {"diffusion.prompt": "$wether"})


def test_control_maps_show_the_labels(tiny):
    template = job_of(tiny["sd"]).source(0)
    runway = template.mask == 1
    border = np.zeros_like(runway)
    border[:, 1:] = runway[:, 1:] != runway[:, :-1]
    blank = replace(template, picture=np.zeros_like(template.image))
    assert CONTROL_MAPS["canny"](blank)[border].all()
    assert np.array_equal(CONTROL_MAPS["edges"](blank), CONTROL_MAPS["edges"](template))
    assert np.array_equal((CONTROL_MAPS["segmentation"](template) == (153, 255, 0)).all(2), runway)
    nearness = CONTROL_MAPS["depth"](template)[..., 0][runway]
    assert np.corrcoef(nearness, 1 / template.depth_m[runway])[0, 1] > 0.99


def test_inpainting_keeps_the_runway_and_outpainting_the_frame(tiny):
    for mode in ("inpaint", "outpaint"):
        job = job_of(tiny["sdxl"], {"diffusion.mode": mode})
        before, after = prepared(job), job.sample(0)
        changed = (before.image != after.image).any(2)
        assert not changed[after.mask == 1].any() and changed.mean() > 0.1
        assert label_faults(after) == []
    zoom = np.linalg.det(np.array(after.provenance["stages"][-1]["affine"])[:, :2])
    assert changed.mean() == pytest.approx(1 - abs(zoom), abs=0.12)


def test_a_build_stores_scores_and_provenance_and_two_ranks_agree(tiny, out, tmp_path):
    settings = tiny["sdxl"] | UNFILTERED | {"diffusion.images_per_prompt": 2}
    runway_synth.build("diffusion", out, splits={"train": 9}, size=SIZE, overrides=settings)
    assert runway_synth.verify(out) == 9
    rows = datasets.load_dataset(str(out), split="train")
    stages = [json.loads(text)["stages"][-1] for text in rows["provenance"]]
    assert set(rows["origin"]) == {"diffusion"} and None not in rows["edge_score"]
    assert len(set(rows["group"][:6])) == 1 and len({stage["seed"] for stage in stages}) == 9
    assert stages[0]["prompt"] == stages[1]["prompt"] and stages[0]["model"] == "sdxl"
    assert len(stages[0]["revision"]) == 16 and stages[0]["steps"] == 4
    stored = (out / "manifest.json").read_text() + "".join(rows["provenance"])
    assert str(tmp_path.parent) not in stored

    options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    launch_two_ranks(
        "build",
        "diffusion",
        "--out",
        tmp_path / "ranks",
        "--split",
        "train=9",
        "--size",
        "150x90",
        *options,
    )
    theirs = stored_rows(tmp_path / "ranks")
    assert [row["id"] for row in theirs] == list(rows["id"])
    for ours, other in zip(stored_rows(out), theirs, strict=True):
        assert difference(from_row(ours), from_row(other)) < 0.2


def test_a_model_that_paints_noise_fails_and_says_why(tiny, out):
    settings = tiny["sd"] | UNFILTERED | {"filter": {"retries": 1}, "diffusion.mode": "text"}
    with pytest.raises(RunwaySynthError, match=r"every row was rejected .*runway lost"):
        runway_synth.build(
            "diffusion", out, splits={"train": 3}, size=(256, 144), overrides=settings
        )
    assert not (out / "manifest.json").exists()


def test_inpainted_rows_pass_the_default_filter(tiny, out):
    settings = tiny["sd"] | {
        "diffusion.mode": "inpaint",
        "conditions.weather": "clear",
        "conditions.lighting": "day",
    }
    report = runway_synth.build(
        "diffusion", out, splits={"train": 4}, size=(320, 192), overrides=settings
    )
    assert report.rows == {"train": 4} and min(row["edge_score"] for row in stored_rows(out)) > 0.6


def test_stored_templates_keep_their_group_and_split(tiny, out, src):
    near = {
        "pose.distance_m": [60, 150],
        "conditions.weather": "clear",
        "conditions.lighting": "day",
    }
    runway_synth.build(out=src, splits={"test": 4}, size=SIZE, overrides=near)
    settings = tiny["sd"] | {
        "filter": False,
        "source.path": src,
        "diffusion.prompts_per_template": 2,
    }
    with pytest.raises(RunwaySynthError, match="never templates for training"):
        runway_synth.build("diffusion", out, splits={"train": 2}, overrides=settings)
    with pytest.raises(RunwaySynthError, match=r"no row is fit .*too small"):
        runway_synth.build("diffusion", out, overrides=settings | {"templates.min_width": 1})
    runway_synth.build("diffusion", out, overrides=settings)
    groups = {row["id"]: row["group"] for row in stored_rows(src, "test")}
    rows = stored_rows(out, "test")
    assert list(Manifest.of(out).select()) == ["test"] and runway_synth.verify(out) == len(rows)
    assert all(groups[json.loads(row["provenance"])["template"]] == row["group"] for row in rows)


def test_test_photos_imported_as_training_data_are_still_refused(tiny, built, tmp_path):
    runway_synth.export_dataset("coco", built, tmp_path / "coco", split="test")
    runway_synth.import_dataset("coco", tmp_path / "coco", tmp_path / "all", split="train")
    with pytest.raises(RunwaySynthError, match="was in its source's test split"):
        runway_synth.build(
            "diffusion", tmp_path / "out", overrides=tiny["sd"] | {"source.path": tmp_path / "all"}
        )


def test_faults_in_the_models_are_explained_before_any_work(tiny, out, monkeypatch):
    cases = {
        "can't be had from the Hub": {"diffusion.model": "nobody/nothing"},
        "is no ControlNet for sdxl": {"diffusion.controlnet": tiny["sd"]["diffusion.controlnet"]},
        "no readable model_index.json": {"diffusion.model": tiny["sd"]["diffusion.controlnet"]},
        "must be at least 1": {"diffusion.strength": 0.1},
        "an entry for each": {"diffusion.control": ["canny", "depth"]},
    }
    for message, change in cases.items():
        with pytest.raises(RunwaySynthError, match=message):
            runway_synth.build("diffusion", out, overrides=tiny["sdxl"] | change)
    monkeypatch.setattr("runway_synth.models.diffusion.families.MOST_PARAMETERS_ON_CPU", 1000)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(RunwaySynthError, match="there is no GPU"):
        runway_synth.build("diffusion", out, overrides=tiny["sdxl"])
    monkeypatch.setattr("runway_synth.errors.find_spec", lambda name: name != "diffusers")
    with pytest.raises(RunwaySynthError, match=r"needs diffusers.*diffusion extra"):
        runway_synth.build("diffusion", out, overrides=tiny["sdxl"])
    assert not out.exists()


def test_running_out_of_memory_halves_the_batch_and_changes_no_row(tiny):
    job = job_of(tiny["sd"], {"diffusion.prompt": "a runway"})
    expected = list(job.samples(range(4)))

    def limit_memory(_, given):
        if len(given[0]) > 2:  # Guidance doubles the batch.
            raise torch.OutOfMemoryError

    painter_of(job).pipeline.unet.register_forward_pre_hook(limit_memory)
    assert max(map(difference, job.samples(range(4)), expected)) < 0.01
    assert job.batchers[0].batch_size == 1


@pytest.mark.parametrize("mode", ["text", "image", "inpaint"])
def test_half_precision_survives_running_out_of_memory_while_decoding(tiny, mode, monkeypatch):
    settings = {"diffusion.prompt": "a runway", "diffusion.mode": mode}
    expected = list(job_of(tiny["sdxl"], settings).samples(range(2)))
    monkeypatch.setattr(
        "runway_synth.models.diffusion.pipelines.half_precision", lambda _: torch.float16
    )
    job, failures = job_of(tiny["sdxl"], settings), [torch.OutOfMemoryError]
    pipeline = painter_of(job).pipeline

    def fail_once(*_):
        if failures:
            raise failures.pop()

    pipeline.vae.decoder.register_forward_pre_hook(fail_once)
    monkeypatch.setattr(type(pipeline.vae), "to", None)  # Each cast would log a warning.
    painted = list(job.samples(range(2)))
    assert pipeline.unet.dtype == torch.float16 != pipeline.vae.dtype and not failures
    assert [s.id for s in painted] == [s.id for s in expected]
    assert all(sample.image.std() > 0.5 * expected[0].image.std() for sample in painted)


@pytest.mark.parametrize("family", ["sd", "sdxl", "flux"])
def test_by_default_a_model_is_sampled_as_its_own_pipeline_would(tiny, family):
    painter = painter_of(job_of(tiny[family], {"diffusion.steps": None}))
    plain = getattr(diffusers, f"{painter.models.family.name}Pipeline")
    defaults = inspect.signature(plain.__call__).parameters
    assert painter.models.sampling == Sampling(
        defaults["num_inference_steps"].default, defaults["guidance_scale"].default
    )


def test_the_few_step_preset_brings_its_lora_and_sampler(tiny, built, out):
    model = tiny["sdxl"]["diffusion.model"]
    runway_synth.train_model("lora", built, out, model=model, size=32, steps=2, learning_rate=0.05)
    preset = {"diffusion.preset": "few_step", "diffusion.steps": None}
    with pytest.raises(RunwaySynthError, match="lcm-lora-sdxl"):
        job_of(tiny["sdxl"], preset)
    job = job_of(tiny["sdxl"], preset | {"diffusion.few_step_lora": out})
    sample = job.sample(0)
    stage = sample.provenance["stages"][-1]
    assert (stage["sampler"], stage["steps"], stage["lora"][0]["name"]) == ("lcm", 8, "out")
    assert isinstance(painter_of(job).pipeline.scheduler, diffusers.LCMScheduler)
    alone = {"diffusion.sampler": "lcm", "diffusion.steps": 8, "diffusion.guidance": 1.5}
    assert difference(sample, job_of(tiny["sdxl"], alone).sample(0)) > 0.1


def test_union_nets_and_missing_weights_are_blamed_on_the_model(tiny, out, tmp_path):
    net = shutil.copytree(tiny["sdxl"]["diffusion.controlnet"], tmp_path / "net")
    settings = tiny["sdxl"] | {"diffusion.controlnet": net}
    next(net.glob("*.safetensors")).unlink()
    with pytest.raises(RunwaySynthError, match="net can't be loaded"):
        runway_synth.build("diffusion", out, splits={"train": 1}, size=SIZE, overrides=settings)
    config = json.loads((net / "config.json").read_text())
    (net / "config.json").write_text(json.dumps(config | {"num_control_type": 6}))
    with pytest.raises(RunwaySynthError, match="is a Union net"):
        runway_synth.build("diffusion", out, overrides=settings)


def test_an_apple_gpu_is_picked_where_there_is_no_other(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    assert (device_for().type, device_for("cpu").type) == ("mps", "cpu")
    with pytest.raises(RunwaySynthError, match="finds no such GPU"):
        device_for("cuda")


def test_streams_and_generate_give_the_same_rows(tiny, tmp_path):
    options = {"n": 3, "size": SIZE, "overrides": tiny["sd"] | UNFILTERED}
    stored = runway_synth.generate("diffusion", cache_dir=tmp_path, **options)
    assert [row["id"] for row in runway_synth.stream("diffusion", **options)] == list(stored["id"])


def test_the_builder_scripts_run(tiny, src, tmp_path, monkeypatch):
    def run_builder(name, *arguments):
        settings = tiny["sd"] | {
            "filter": False,
            "size": "96x64",
            "diffusion.prompts_per_template": 1,
            "diffusion.images_per_prompt": 1,
        }
        options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments), *options])
        runpy.run_path(str(ROOT / "builders" / f"{name}.py"), run_name="__main__")

    run_builder("rendered_diffusion", "--out", tmp_path / "own", "--rows", 2)
    assert runway_synth.verify(tmp_path / "own") == 6
    near = BARE | {"pose.distance_m": 200}
    runway_synth.build(out=src, splits={"train": 2}, size=(320, 192), overrides=near)
    runway_synth.export_dataset("lard", src, tmp_path / "lard")
    run_builder("gard_style", tmp_path / "lard", "--out", tmp_path / "gard")
    assert runway_synth.verify(tmp_path / "gard") == 2 + 6 + 6
