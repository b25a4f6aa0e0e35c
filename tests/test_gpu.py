"""What only a GPU can show, on random weights. `make gpu-check` runs these."""

import gc

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import runway_synth
from runway_synth import RunwaySynthError
from runway_synth.pipeline.pipeline import pipeline_for
from runway_synth.recipe.loading import load_recipe

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
GB = 2**30
NEAR = {"filter": False, "pose.distance_m": [60, 150], "pose.no_runway_share": 0}


def job_of(settings, name="diffusion", size=(160, 96)):
    return pipeline_for(load_recipe(name, NEAR | {"size": size} | settings), "train")


def pictures(settings, count=2, **options):
    return np.array([s.image for s in job_of(settings, **options).samples(range(count))], float)


@pytest.fixture(autouse=True)
def empty_gpu():
    gc.collect()
    torch.cuda.set_per_process_memory_fraction(1.0)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()


@pytest.fixture(scope="module")
def full_sdxl(tmp_path_factory):
    from diffusion_speed import random_sdxl

    return random_sdxl(tmp_path_factory.mktemp("full"), full=True)


@pytest.mark.parametrize("family", ["sd", "sdxl", "flux"])
@pytest.mark.parametrize("mode", ["image", "text", "inpaint"])
def test_half_precision_paints_alike_in_any_batch_and_with_offloading(tiny, family, mode):
    settings = tiny[family] | {"diffusion.mode": mode}
    usual = pictures(settings)
    spread = np.abs(usual[0] - usual[1]).mean()
    for change in ({"compute.batch_size": 1}, {"compute.offload": True}):
        assert np.abs(pictures(settings | change) - usual).mean() < 0.15 * spread


def test_a_compiled_model_paints_the_same(tiny):
    usual, compiled = (pictures(tiny["sdxl"] | {"compute.compile": on}) for on in (False, True))
    assert np.abs(compiled - usual).mean() < 0.15 * np.abs(usual[0] - usual[1]).mean()


@pytest.mark.parametrize(
    ("kind", "options"),
    [("cyclegan", {"paired": True}), ("cyclegan", {}), ("ddpm", {}), ("ddpm", {"mode": "joint"})],
)
def test_image_models_train_on_the_gpu_and_paint_as_on_the_processor(built, out, kind, options):
    reference = built if (kind, options) == ("cyclegan", {}) else None
    runway_synth.train_model(kind, built, out, reference=reference, steps=30, size=32, **options)
    assert torch.cuda.max_memory_allocated() > 0
    on_gpu, on_cpu = (
        pictures({"model.path": out, "model.steps": 3, "compute.device": device}, name="approach")
        for device in ("cuda", "cpu")
    )
    assert np.abs(on_gpu - on_cpu).mean() < 3 < on_cpu.std()


@pytest.mark.parametrize("task", [{}, {"column": "lighting"}])
def test_detectors_and_classifiers_train_and_score(built, resnet, out, task):
    report = runway_synth.evaluate_transfer(built, built, out, steps=20, backbone=resnet, **task)
    assert 0 <= report["metrics"][report["headline"]]["value"] <= 1
    assert torch.cuda.max_memory_allocated() > 0


def test_the_paint_finder_trains(built, resnet, out):
    runway_synth.train_model("paint", built, out, steps=5, backbone=resnet)
    assert all(w.float().isfinite().all() for w in load_file(out / "model.safetensors").values())


def test_a_full_size_lora_trains_within_12_gb_and_loads(full_sdxl, built, out):
    runway_synth.train_model("lora", built, out, model=full_sdxl["diffusion.model"], steps=8)
    print(f"LoRA at 1024 px: {torch.cuda.max_memory_allocated() / GB:.1f} GB")
    assert torch.cuda.max_memory_allocated() < 12 * GB
    layers = load_file(out / "pytorch_lora_weights.safetensors")
    assert all(layer.isfinite().all() for layer in layers.values())
    assert any(layer.any() for name, layer in layers.items() if "lora.up" in name)
    few_step = {"diffusion.preset": "few_step", "diffusion.few_step_lora": out}
    assert pictures(full_sdxl | few_step | {"diffusion.steps": 2}, 1).std() > 1


def test_a_small_gpu_halves_the_batch_and_then_asks_for_offloading(full_sdxl):
    def limit(gigabytes):
        torch.cuda.empty_cache()
        total = torch.cuda.get_device_properties(0).total_memory
        torch.cuda.set_per_process_memory_fraction(min(gigabytes * GB / total, 1.0))

    settings = full_sdxl | {"diffusion.steps": 2, "compute.batch_size": 16}
    job = job_of(settings)
    limit(14)
    assert len(list(job.samples(range(16)))) == 16 and job.batchers[0].batch_size < 16
    limit(9.6)
    with pytest.raises(RunwaySynthError, match=r"compute\.offload=true"):
        job.sample(0)
    del job
    gc.collect()
    assert pictures(settings | {"compute.offload": True}, 1).std() > 1


def test_the_full_size_benchmark_runs(full_sdxl):
    from diffusion_speed import compare

    assert len(compare(full_sdxl, rows=16)) == 3
