PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
TESTS := pytest --numprocesses auto --maxprocesses 4 --dist loadfile
QUICK_TESTS = $(TESTS) -m "not slow and not network and not gpu" $(ARGS)
OTHER ?= python3.13
# The NumPy that MineRL pins has no wheels for a Python after 3.11.
OLD_PYTHON ?= $(PYTHON)

.PHONY: demo adapter policies tools test test-fast test-on docs lint format bench gpu install clean

# A small study on the suite: scripted against learned control, and the solver against a language model. See runs/demo.
demo: .venv/.llm
	$(BIN)/hewer compare demo --out runs/demo

# Makes the lessons, trains on them and replaces the shipped adapters. It resumes if stopped.
adapter: .venv/.dev
	$(BIN)/hewer train lora --out runs/lora
	$(BIN)/hewer train lora-generous --out runs/lora-generous
	$(BIN)/hewer train lora-varied --out runs/lora-varied
	cp runs/lora-varied/adapter/* hewer/llm/adapter/menu/
	$(BIN)/hewer train lora-play --out runs/lora-play
	cp runs/lora-play/adapter/* hewer/llm/adapter/
	$(BIN)/hewer train lora-bursts --out runs/lora-bursts
	cp runs/lora-bursts/adapter/* hewer/llm/adapter/bursts/
	$(BIN)/hewer train lora-explorer --out runs/lora-explorer
	cp runs/lora-explorer/adapter/* hewer/llm/adapter/explorer/
	$(BIN)/hewer train lora-team --out runs/lora-team
	cp runs/lora-team/adapter/* hewer/llm/adapter/team/

# Trains the visual policy from nothing on a CPU, and replaces the shipped one. It resumes if stopped.
# With glibc, the two settings keep large arrays off `mmap`, which makes training about a third quicker.
policies: export MALLOC_MMAP_THRESHOLD_ = 1073741824
policies: export MALLOC_TRIM_THRESHOLD_ = 4294967296
policies: .venv/.dev
	$(BIN)/hewer train eyes --out runs/eyes
	$(BIN)/hewer train dagger-visible --set eyes=runs/eyes --out runs/visible
	$(BIN)/hewer train dagger --set start_from=runs/visible --set teacher_share=0.2 --set rounds=156 --set actors=2 --out runs/policy
	$(BIN)/hewer train ppo-journeys --set start_from=runs/policy --out runs/tuned
	cp runs/tuned/policy.safetensors hewer/policies/visual/shipped/policy.safetensors

test: .venv/.dev tools
	$(BIN)/python -m $(TESTS) $(ARGS)

# The tests that are quick and download nothing.
test-fast: .venv/.dev
	HF_HUB_OFFLINE=1 $(BIN)/python -m $(QUICK_TESTS)

# The same on another Python, without PyTorch, as in `make test-on OTHER=python3.13`.
test-on:
	$(OTHER) -m venv --clear .tools/other
	.tools/other/bin/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[test]'
	HF_HUB_OFFLINE=1 .tools/other/bin/python -m $(QUICK_TESTS)

# Writes docs/reference/ from the code, and builds the manual in site/. A broken link fails it.
docs: .venv/.dev
	$(BIN)/python -m docs.tools.reference
	$(BIN)/python -m mkdocs build --strict

# MineRL's stand-in runs under a second interpreter, with the gym and NumPy that MineRL pins.
tools: .tools/oldgym/.made

.tools/oldgym/.made:
	$(OLD_PYTHON) -m venv .tools/oldgym
	-.tools/oldgym/bin/python -m pip install --quiet --only-binary numpy gym==0.23.1 'numpy<1.24' && touch $@

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bench: .venv/.dev .tools/craftax/.made
	$(BIN)/hewer bench --cold --craftax .tools/craftax/bin/python --out runs/bench

# Craftax has an interpreter of its own, because the pygame that it installs would overwrite pygame-ce.
.tools/craftax/.made:
	$(PYTHON) -m venv .tools/craftax
	.tools/craftax/bin/python -m pip install --quiet craftax==1.6.1
	touch $@

# On a machine with an NVIDIA GPU: checks its frames against the CPU's, times them, and times three training presets.
gpu: .venv/.dev
	$(BIN)/hewer bench --device cuda --out runs/gpu/bench
	$(BIN)/hewer train ppo --set start_from=null --set worlds=64 --out runs/gpu/plain
	$(BIN)/hewer train ppo --out runs/gpu/ppo
	$(BIN)/hewer train dagger --out runs/gpu/dagger

install: .venv/.dev

clean:
	rm -rf .venv build dist site *.egg-info .mypy_cache .ruff_cache .pytest_cache .import_linter_cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.llm: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[llm,plots,video]'
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/.llm
