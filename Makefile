PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs notebooks bench model-checks

demo: .venv/.installed
	@mkdir -p out
	@$(BIN)/npusim validate fill_diagonal_v2 --platform 310p --dtype float32 --jobs 2 \
		--emit out/rule.h --report out/study.html

test: .venv/.installed-test
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/.installed-test
	$(BIN)/python -m docs.figures

notebooks: .venv/.installed-test
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter-execute notebooks/*.ipynb

bench: .venv/.installed
	$(BIN)/python benchmarks/run.py

model-checks: .venv/.installed-test
	$(BIN)/python benchmarks/model_checks.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@
