PYTHON ?= python3
# Set TORCH to choose a build before the rest is installed, as in: make demo TORCH=torch==2.13.0
TORCH ?= torch
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/installed
	$(BIN)/graphbias run quickstart

test: .venv/installed-test
	$(BIN)/python -m pytest

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One job: make bench JOBS=predict
bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(JOBS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)"
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
