PYTHON ?= python3
BIN := .venv/bin

.PHONY: book test lint lint-js bench lab pins axe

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

lint-js: node_modules/installed
	npx eslint lib book tangents
	npx tsc

axe: node_modules/installed

pins: .venv/installed
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make pins" --quiet -o requirements.txt

node_modules/installed: package-lock.json
	npm ci --no-audit --no-fund
	touch $@

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12 ...")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt -e .
	touch $@
