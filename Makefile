PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
export UPSOLVE_HOME ?= $(CURDIR)/.upsolve

.PHONY: run test lint

run: .venv/installed
	@$(BIN)/upsolve demo
	@$(BIN)/upsolve serve --port $(PORT)

test: .venv/browser
	$(BIN)/pytest $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/upsolve makemigrations --check --dry-run

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev]"
	@touch $@

.venv/browser: .venv/installed
	command -v chromium || $(BIN)/playwright install chromium
	@touch $@
