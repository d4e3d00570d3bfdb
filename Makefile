# Each target installs what it needs into $(VENV). Only Python 3.11+ and make have to be there.
PYTHON ?= python3
VENV ?= .venv
# A bound for a new environment, such as DJANGO="django<6".
DJANGO ?= django>=5.2
# RESOLUTION=lowest-direct gives a new environment the lower bounds of pyproject.toml.
RESOLUTION ?= highest
# Options for pytest, such as TESTS="tests/cms -x".
TESTS ?=
# How many processes run the tests.
JOBS ?= auto

# Where Python may not write bytecode, every process would compile Django anew.
export UV_COMPILE_BYTECODE ?= 1
unexport PYTHONDONTWRITEBYTECODE

BIN := $(VENV)/bin
NODE_TOOLS := $(if $(shell command -v npm),node_modules/.installed)
# Tests stay with their file and in their order, because neighbours share costly fixtures.
PYTEST := $(BIN)/python -m pytest --numprocesses $(JOBS) --dist loadfile --no-loadscope-reorder

.PHONY: help demo install test test-all lint docs screenshots bench
.PRECIOUS: $(VENV)/.installed-%

help:
	@echo "make demo      serve the example site"
	@echo "make test      run the quick tests, which need no browser or server"
	@echo "make test-all  also run those with Chromium, PostgreSQL, Redis and new installs"
	@echo "make lint      run ruff, the import linter, mypy and, with npm, eslint"
	@echo "make docs      write the reference tables from the code, and build the manual"
	@echo "make screenshots  take the manual's pictures again, with Chromium"
	@echo "make bench     compare the loop's cost with other frameworks"
	@echo "make install   only install what the tests need"

demo: $(VENV)/.installed-demo
	@$(BIN)/python manage.py demo

install: $(VENV)/.installed-test $(NODE_TOOLS)

test: $(VENV)/.installed-test
	$(PYTEST) -m "not slow" $(TESTS)

test-all: install
	$(PYTEST) $(TESTS)

# mypy reads the libraries that the optional parts import.
lint: install $(VENV)/.installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(if $(NODE_TOOLS),npm run --silent lint,@echo "No npm, so eslint did not run.")

docs: $(VENV)/.installed-docs
	$(BIN)/python -m docs.generate
	$(BIN)/sphinx-build --quiet --fresh-env --nitpicky --fail-on-warning docs dist/docs
	@echo "Open dist/docs/index.html"

screenshots: $(VENV)/.installed-test
	$(BIN)/python -m docs.screenshots

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.loop

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed. Name one: make PYTHON=python3.11 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv $(VENV)
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check "uv>=0.13"

$(VENV)/.installed-%: pyproject.toml | $(BIN)/uv
	@echo "Installing django-aitools[$*] into $(VENV). The first time takes a minute or two."
	@$(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python \
		--resolution $(RESOLUTION) --editable ".[$*]" "$(DJANGO)"
	@touch $@

node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund --loglevel=error
	@touch $@
