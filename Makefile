PORT ?= 8000
# The first Python that is new enough. To choose one: make PYTHON=/path/to/python3
# The system's comes first if it can make a virtual environment: one that pyenv compiled takes up to 60% longer.
PYTHON ?= $(shell /usr/bin/python3 -c 'import ensurepip, sys; assert sys.version_info >= (3, 11); print(sys.executable)' \
	2>/dev/null || for name in python3 python3.11 python3.12 python3.13 python3.14; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN = .venv/bin
# uv keeps its cache in the user's home, which a service account may not have.
UV = $(BIN)/uv $(shell test -w "$$HOME" || echo --no-cache)
INSTALL = $(UV) pip install --quiet --python $(BIN)/python --compile-bytecode --constraints constraints.txt

.PHONY: help demo serve test test-trl lint install pins

help:
	@echo "make demo [PORT=8000]   run the site with example data"
	@echo "make serve [PORT=8000]  run the site with your own data"
	@echo "make test [ARGS=...]    run the tests"
	@echo "make test-trl           train a tiny model with TRL; TRL_PYTHON names a Python that has it"
	@echo "make lint               check style, types, imports and migrations"
	@echo "make install            only install $(BIN)/auditplatform"
	@echo "make pins [ARGS=-U]     bring constraints.txt in line with pyproject.toml"

demo serve: install
	@exec $(BIN)/auditplatform $@ --port $(PORT)

# Many tests start Python anew, and each would compile the whole project if no bytecode were kept.
test: .venv/installed-dev
	@$(BIN)/python -m tests.support.browser
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

test-trl: .venv/installed-dev
	$(BIN)/pytest -m trl tests/client $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/auditplatform makemigrations --check --dry-run

install: .venv/installed

pins: | $(BIN)/uv
	$(UV) pip compile --quiet pyproject.toml --extra dev --extra benchmarks --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt $(ARGS)

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing the Python packages into .venv." >&2
	@$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	@echo "Installing the tools for tests into .venv." >&2
	@$(INSTALL) --editable '.[dev]' --editable client
	@touch $@

# Debian's Python may lack the part of venv that brings pip; its own pip then does the one install.
$(BIN)/uv:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or newer is needed: make PYTHON=/path/to/python3" >&2; exit 1; }
	@echo "Making .venv." >&2
	@if "$(PYTHON)" -c 'import ensurepip' 2>/dev/null; then \
		"$(PYTHON)" -m venv .venv && $(BIN)/python -m pip install --quiet --constraint constraints.txt uv; \
	elif "$(PYTHON)" -c 'import pip' 2>/dev/null; then \
		"$(PYTHON)" -m venv --without-pip .venv && \
		"$(PYTHON)" -m pip --python $(BIN)/python install --quiet --constraint constraints.txt uv; \
	else \
		echo "This Python has no pip. On Debian or Ubuntu: sudo apt install python3-venv" >&2; exit 1; \
	fi
