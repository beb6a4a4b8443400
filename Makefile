PYTHON ?= python3
# Set TORCH to choose a build before the rest is installed, as in: make demo TORCH=torch==2.13.0
TORCH ?= torch
BIN := .venv/bin

.PHONY: demo test lint bench ready-made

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
bench: .venv/installed
	$(BIN)/python -m benchmarks $(JOBS)

# Trains the two models that ship in the package. Their cards are in docs/ready-made.md.
ready-made: .venv/installed
	set -e; for name in stance bias; do \
		rm -rf runs/ready-$$name; \
		$(BIN)/graphbias run ready-$$name; \
		rm -rf graphbias/models/ready/$$name; \
		cp -r runs/ready-$$name/models/* graphbias/models/ready/$$name; \
	done

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)"
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
