PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The tests start nightkeep thousands of times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

TOOLS := build/tools
LOWEST := build/lowest

.PHONY: demo test test-lowest test-openclaw coverage check check-github check-plugin bench model

demo: $(VENV)/.installed
	@$(BIN)/nightkeep demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto $(PYTEST_ARGS)

# The suite, on the oldest version of each library that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv $(LOWEST)
	grep -oE '[A-Za-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/python -m pip install --quiet --constraint $(LOWEST)/constraints.txt --editable '.[dev]'
	$(LOWEST)/bin/pytest -q -n auto $(PYTEST_ARGS)

test-openclaw: $(VENV)/.installed
	PATH="$(abspath $(BIN)):$$PATH" tests/openclaw/run

coverage:
	$(MAKE) test PYTEST_ARGS="--cov --cov-fail-under=95"

# WORKSPACES="DIR DIR" times copies of real repositories, and ROW_SECONDS is how long each row is repeated for.
bench: $(VENV)/.installed
	$(BIN)/python benchmarks/speed.py $(ROW_SECONDS:%=--seconds %) $(if $(WORKSPACES),--workspaces $(WORKSPACES))

# Refits dream's ranker. benchmarks/dream_train.py describes the LABELS file and the MIRRORS folder.
model: $(VENV)/.installed
	$(BIN)/python benchmarks/dream_train.py $(MIRRORS) $(LABELS) $(MODEL_ARGS)

check: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check-plugin: $(VENV)/.installed node_modules/.installed
	npm run --silent lint
	npm run --silent types
	PATH="$(abspath $(BIN)):$$PATH" npm test --silent

# Needs npm, and either actionlint or micromamba.
check-github: $(VENV)/.installed-dev $(TOOLS)/sarif-2.1.0.json
	test -x $(TOOLS)/conda/bin/actionlint || command -v actionlint || \
	  micromamba create --quiet --yes --prefix "$(abspath $(TOOLS))/conda" --channel conda-forge actionlint shellcheck
	PATH="$(abspath $(BIN)):$(abspath $(TOOLS))/conda/bin:$$PATH" .ci/validate $(TOOLS)/sarif-2.1.0.json

# The standard's schema, from Microsoft's SARIF tools.
$(TOOLS)/sarif-2.1.0.json:
	mkdir -p $(TOOLS)
	cd $(TOOLS) && tar -xzf "$$(npm pack --silent @microsoft/sarif-multitool-linux@5.7.0)" \
	  --strip-components=1 package/sarif-2.1.0.json

node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/.installed
