PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test coverage check bench

demo: $(VENV)/.installed
	@$(BIN)/nightkeep demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto $(PYTEST_ARGS)

coverage:
	$(MAKE) test PYTEST_ARGS="--cov --cov-fail-under=95"

bench: $(VENV)/.installed
	$(BIN)/python benchmarks/speed.py

check: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/.installed
