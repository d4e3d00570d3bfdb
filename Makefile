# Each target installs what it needs into $(VENV). Only Python 3.11+ and make have to be there.
PYTHON ?= python3
VENV ?= .venv
# A bound for a new environment, such as DJANGO="django<6".
DJANGO ?= django
# Options for pytest, such as TESTS="tests/cms -x".
TESTS ?=

BIN := $(VENV)/bin
NODE_TOOLS := $(if $(shell command -v npm),node_modules/.installed)

.PHONY: help demo install test lint bench
.PRECIOUS: $(VENV)/.installed-%

help:
	@echo "make demo     serve the example site"
	@echo "make test     run the tests"
	@echo "make lint     run ruff, mypy and, with npm, eslint"
	@echo "make bench    compare the loop's cost with other frameworks"
	@echo "make install  only install what the tests need"

demo: $(VENV)/.installed-demo
	@$(BIN)/python manage.py demo

install: $(VENV)/.installed-test $(NODE_TOOLS)

test: install
	$(BIN)/python -m pytest $(TESTS)

# mypy reads the libraries that the optional parts import.
lint: install $(VENV)/.installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(if $(NODE_TOOLS),npm run --silent lint,@echo "No npm, so eslint did not run.")

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.loop

$(VENV)/.created:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed. Name one: make PYTHON=python3.11 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/.installed-%: pyproject.toml $(VENV)/.created
	@echo "Installing django-aitools[$*] into $(VENV). The first time takes a few minutes."
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]" "$(DJANGO)"
	@touch $@

node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund --loglevel=error
	@touch $@
