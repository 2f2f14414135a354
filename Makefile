PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FOLDERS := cli dream hooks lint recall workspace

.PHONY: demo test coverage check bench

demo: $(VENV)/.installed
	@$(BIN)/nightkeep demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto $(PYTEST_ARGS)

coverage:
	$(MAKE) test PYTEST_ARGS="--cov --cov-fail-under=95"

bench: $(VENV)/.installed
	$(BIN)/python benchmarks/speed.py

check: $(VENV)/.installed-dev build/types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=build/types $(BIN)/lint-imports --no-cache

# The folders install as nightkeep.*, and static tools need to see them under that name.
build/types:
	mkdir -p $@/nightkeep
	touch $@/nightkeep/__init__.py
	for folder in $(FOLDERS); do ln -s ../../../$$folder $@/nightkeep/$$folder; done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/.installed
