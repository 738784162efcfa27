PYTHON ?= python3
BIN := .venv/bin
ARM_TARGETS ?= neon sve128 sve256

.PHONY: demo test test-bounds test-arm lint

demo: .venv/installed
	$(BIN)/threshnet landscape budding-yeast

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2

# Numba checks indices only in code that it compiles with this setting, hence the empty cache.
test-bounds: .venv/installed-dev
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && \
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$$cache" $(BIN)/pytest -q -n 2 --dist loadfile -m kernels

test-arm: $(BIN)/python
	PYTHON=$(BIN)/python .ci/arm $(ARM_TARGETS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
