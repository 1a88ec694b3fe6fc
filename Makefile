PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs notebooks bench model-checks

demo: .venv/.installed
	@mkdir -p out
	$(BIN)/npusim sweep fill_diagonal_v2 --platform a2 --dtype float32 --wrap \
		--shape 100000x100 --shape 20000x500 --shape 4096x4096 --out out/sweep.csv
	$(BIN)/npusim run fill_diagonal_v2 --platform a2 --shape 100000x100 --dtype float32 --wrap \
		--explain --plot out/timeline.png
	$(BIN)/npusim validate fill_diagonal_v2 --dtype float32 --l2 cold --jobs 2 --report out/thresholds.html
	@echo "Open out/timeline.png and out/thresholds.html."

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
