PYTHON ?= python3
BIN := .venv/bin

.PHONY: book test lint bench lab pins axe

book: .venv/installed
	$(BIN)/tangents build

test: .venv/installed
	$(BIN)/pytest -n 2

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks

lab: .venv/installed
	$(BIN)/tangents lab

axe: .venv/installed
	npm install --no-save --no-package-lock --no-audit --no-fund --prefix .venv axe-core@4.14.1

pins: .venv/installed
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make pins" --quiet -o requirements.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12 ...")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt -e .
	touch $@
