PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo adapter policies test lint format bench install clean

# The embedded language model plays Harvest on three generated worlds: videos, results and a report in runs/demo.
demo: .venv/.llm
	rm -rf runs/demo
	$(BIN)/hewer run harvest --set agent.planner=llm --seeds 0:3 --out runs/demo

# Makes the lessons, trains on them and replaces the shipped adapter. It resumes if stopped.
adapter: .venv/.llm
	$(BIN)/hewer train lora --out runs/lora
	$(BIN)/hewer train lora-generous --out runs/lora-generous
	$(BIN)/hewer train lora-varied --out runs/lora-varied
	cp runs/lora-varied/adapter/* hewer/llm/adapter/

# Trains the two visual policies and replaces the shipped ones. It resumes if stopped.
policies: .venv/.dev
	$(BIN)/hewer train dagger --out runs/pixels
	$(BIN)/hewer train dagger-visible --out runs/visible
	cp runs/pixels/policy.safetensors hewer/policies/visual/shipped/pixels.safetensors
	cp runs/visible/policy.safetensors hewer/policies/visual/shipped/visible.safetensors

test: .venv/.dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bench: .venv/.dev
	$(BIN)/hewer bench --cold

install: .venv/.dev

clean:
	rm -rf .venv build dist *.egg-info .mypy_cache .ruff_cache .pytest_cache .import_linter_cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.llm: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[llm]'
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/.llm
