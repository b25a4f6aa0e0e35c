PYTHON ?= python3
BIN = .venv/bin
# One tested release, so that every run checks the same thing.
TORCH = torch==2.14.1 torchvision==0.29.1

.PHONY: dataset corners test gpu-check format docs

dataset: .venv/core-installed
	$(BIN)/runway-synth build --out runway-synth
	$(BIN)/runway-synth preview runway-synth --out sheet.png

corners: .venv/evaluate-installed
	$(BIN)/runway-synth predict built-in "$${VIDEO:?name a video, as in make corners VIDEO=landing.mp4}" \
		--out predictions --film corners.mp4 --fps 10 --overwrite

test: .venv/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy runway_synth builders benchmarks
	$(BIN)/mypy --follow-imports=skip runway_synth.py
	$(BIN)/pytest --numprocesses 2 --dist worksteal

gpu-check: .venv/all-installed
	$(BIN)/python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "PyTorch finds no CUDA GPU")'
	$(BIN)/python -m pytest tests/test_gpu.py --verbose -rP --show-capture=stdout --durations=5 $(PYTEST_FLAGS)

format: .venv/all-installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: .venv/evaluate-installed
	$(BIN)/runway-synth build --out runway-synth --overwrite
	cp runway-synth/README.md dataset_card.md
	$(BIN)/python builders/gallery.py
	$(BIN)/python builders/reference.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core-installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/evaluate-installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet $(TORCH) --editable '.[evaluate]'
	touch $@ .venv/core-installed

.venv/all-installed: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet $(TORCH) --editable '.[diffusion,evaluate,geo,onnx,yolo,dev]'
	touch $@ .venv/core-installed .venv/evaluate-installed
