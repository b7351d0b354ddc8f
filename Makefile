PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup run test lint bench gpu

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[cluster,dev]"
	touch $@

run: setup
	$(BIN)/streamlit run app.py

test: setup
# LightGBM's tests get a process without torch: together they crash on macOS.
	$(BIN)/pytest tests/models/boosting
	OMP_NUM_THREADS=1 $(BIN)/pytest --ignore tests/models/boosting --numprocesses 2 --dist loadfile

bench: setup
	$(BIN)/python -m benchmarks $(PARTS)

gpu: setup
	$(BIN)/python -m benchmarks gpu "commands:example module"
	$(BIN)/pytest -m gpu --ignore tests/models/boosting

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
