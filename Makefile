PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: serve test lint bench-setup lock

serve: .venv/.runtime
	$(BIN)/semifit serve $(ARGS)

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers that the benchmarks run beside semifit; they need a C++ compiler.
bench-setup: .venv/.dev
	$(INSTALL) --constraint requirements-dev.lock --group bench

lock: $(BIN)/uv
	$(COMPILE) pyproject.toml --output-file requirements.lock
	$(COMPILE) pyproject.toml --group dev --constraint requirements.lock --output-file requirements-dev.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.runtime: requirements.lock pyproject.toml | $(BIN)/uv
	$(INSTALL) --requirement requirements.lock --editable .
	touch $@

.venv/.dev: requirements-dev.lock client/pyproject.toml .venv/.runtime
	$(INSTALL) --requirement requirements-dev.lock --editable client
	touch $@
