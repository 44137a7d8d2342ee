PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint envs/constraints.txt --editable

.PHONY: run test lint format bench check-gpu check-wheel check-restarts check-slurm

run: $(VENV)/installed
	$(BIN)/snakemake $(ARGS)

# Where Python may not write bytecode, each of the tests' processes would compile the package anew.
test: lint
	$(BIN)/python -m compileall -q gait
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

format: $(VENV)/installed-for-tests
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile rules

bench: $(VENV)/installed
	$(BIN)/python -m benchmarks $(ARGS)

check-wheel: $(VENV)/installed-for-tests
	bash scripts/check_install.sh wheel

check-gpu: $(VENV)/installed-for-tests
	@$(BIN)/python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "There is no GPU that PyTorch can use, so nothing was checked.")'
	$(BIN)/pytest tests/test_gpu.py tests/test_training.py
	$(BIN)/python -m benchmarks training sequences --out gpu-check.json

check-restarts: $(VENV)/installed
	$(BIN)/python scripts/check_restarts.py

check-slurm: $(VENV)/installed
	$(INSTALL) '.[slurm]'
	bash scripts/check_slurm.sh

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml envs/constraints.txt | $(BIN)/pip
	@$(BIN)/python scripts/install_torch.py $(TORCH)
	$(INSTALL) .
	touch $@

$(VENV)/installed-for-tests: pyproject.toml envs/constraints.txt | $(BIN)/pip
	@$(BIN)/python scripts/install_torch.py $(TORCH)
	$(INSTALL) '.[test]'
	touch $@ $(VENV)/installed
