PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
VLLM_VENV ?= .venv-vllm
# By default glibc hands each large tensor back to the system, and virtual machines are slow to map it again.
KEEP_MEMORY := MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=4000000000

.PHONY: docs install quickstart test test-slow test-soak test-vllm lint

install: $(INSTALLED)

# Development pins torch; setup.cfg gives users a range.
$(INSTALLED): setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

quickstart: $(INSTALLED)
	$(KEEP_MEMORY) $(BIN)/truthful-trl quickstart-replies $(ARGS)

PYTEST := $(KEEP_MEMORY) PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/pytest
ON_TWO_CORES := --numprocesses 2 --dist loadfile --no-loadscope-reorder

test: $(INSTALLED)
	$(PYTEST) $(ON_TWO_CORES) $(ARGS)

test-slow: $(INSTALLED)
	$(PYTEST) $(ON_TWO_CORES) -m slow $(ARGS)

test-soak: $(INSTALLED)
	$(PYTEST) -m soak $(ARGS)

$(VLLM_VENV)/installed: setup.cfg tests/real_vllm/build_env.sh
	tests/real_vllm/build_env.sh $(PYTHON) $(VLLM_VENV)
	touch $@

test-vllm: $(VLLM_VENV)/installed
	OMP_NUM_THREADS=1 $(VLLM_VENV)/bin/pytest tests/real_vllm $(ARGS)

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports --no-cache
