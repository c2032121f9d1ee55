PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
# The tests need only PyTorch's CPU build: set PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu to get it.
TORCH ?= torch==2.13.0
BIN := $(VENV)/bin

.PHONY: run test lint lock

run: $(VENV)/.demo
	$(BIN)/wordvane demo --port $(PORT)

test: $(VENV)/.test
	$(BIN)/pytest

lint: $(VENV)/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lock: $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --extra demo --extra icu \
		--output-file requirements.lock pyproject.toml

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[demo]'
	touch $@

$(VENV)/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet '$(TORCH)' --editable '.[test,lint]'
	touch $@
